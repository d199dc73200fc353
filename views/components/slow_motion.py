"""One tick, stage by stage. The tick on view is played on a copy, so a changed parameter redraws it at once."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

import solara
from mesa.visualization.utils import update_counter

from ...engine.compile.kernels import Array
from ..run import Event, OperantRun
from .layout import Tag

T = TypeVar("T")
LONGEST_SEARCH = 10_000


class Stages:
    """Where a run is within its next tick. The tick is really run when its last stage is left."""

    def __init__(self, run: OperantRun, names: Sequence[str]) -> None:
        self.run, self.names, self.now = run, names, 0

    def advance(self, stages: int) -> None:
        """Move on by this many stages."""
        ticks, self.now = divmod(self.now + stages, len(self.names))
        if ticks:
            self.run.advance(ticks)

    def finish(self) -> None:
        """Go to the last stage of this tick, or from there to the last stage of the next."""
        self.advance(len(self.names) - 1 - self.now or len(self.names))

    def skip_to_reinforcer(self, after: int = 1) -> None:
        """Go to the start of the first reinforced tick that is at least `after` ticks away, if one is near."""
        copy = self.run.copy_model()
        copy.advance(LONGEST_SEARCH)
        paid = copy.events()["reinforcers"].to_numpy()[after:]
        ticks, planned, self.now = after + int(paid.argmax()), self.run.planned, 0
        if planned and planned[0].tick <= self.run.tick + ticks:  # the copy knew nothing of that change
            ticks = planned[0].tick - self.run.tick
            self.run.advance(ticks)
            self.skip_to_reinforcer(max(after - ticks, 0))
        else:
            self.run.advance(ticks)


def StageStrip(stages: Stages, story: str, *more: solara.Element) -> solara.Element:
    """The names of the stages with the present one lit, and what happens in it."""
    current = ["step" if k == stages.now else "false" for k in range(len(stages.names))]
    items = [
        Tag("li", "", f"{k + 1}. {name}", **{"aria-current": current[k]})
        for k, name in enumerate(stages.names)
    ]
    return Tag(
        "div", "lab-panel lab-wide", Tag("ol", "lab-stages", *items), Tag("p", "lab-story", story), *more
    )


def use_preview(run: OperantRun, look: Callable[[OperantRun], T]) -> T:
    """A Solara hook: what `look` finds out about the run's next tick, found again when that changes."""
    update_counter.get()
    return solara.use_memo(lambda: look(run), [run, run.model.tick, len(run.changes)])


class Update(NamedTuple):
    """One step of a Q-learner, with every number read from the learner."""

    event: Event
    before: Array
    after: Array
    chances: Array
    future: float
    alpha: float
    gamma: float

    @classmethod
    def coming(cls, run: OperantRun) -> "Update":
        """The update that the run's first organism is about to make."""
        learner, (later, event) = run.model.organisms[0], next(run.ahead())
        values, following = learner.q_values, event["next_stimulus"]
        future = 0.0 if event["terminal"] else values[following, learner.offered(following)].max()
        chances = learner.probabilities(learner.stimulus)
        return cls(event, values, later.q_values, chances, future, learner.alpha, learner.gamma)

    def filled_in(self, name: str) -> str:
        """The update rule with this step's numbers."""
        cell = self.event["stimulus"], self.event["behavior"]
        old, reward = f"{self.before[cell]:.4f}", self.event["magnitude"]
        error = f"{reward:g} + {self.gamma:g} × {self.future:.4f} − {old}"
        return f"Q({name}) ← {old} + {self.alpha:g} × [{error}] = {self.after[cell]:.4f}"


def UpdateRule(filled_in: str) -> solara.Element:
    """The Q-learning rule, over a line with numbers in it."""
    rule = "Q(s, a) ← Q(s, a) + α × [r + γ × max Q(s′, a′) − Q(s, a)]"  # noqa: RUF001
    return Tag("div", "lab-rule", Tag("p", "", rule), Tag("p", "lab-numbers", filled_in))
