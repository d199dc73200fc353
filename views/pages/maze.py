"""The T-maze page: value spreads backward from the food, one move each trial."""

import numpy as np
import solara
from mesa.visualization.utils import update_counter

from ...agents import QLearner
from ...analysis.colors import ALTERNATIVES, GROUPS
from ...engine.compile.kernels import Array
from ...models import Maze
from ..components.charts import TimeCourse, q_values, sampled
from ..components.controls import Controls, Seed
from ..components.layout import Group, Hint, Tag
from ..components.player import Player
from ..components.plot import DOTTED, INK, Axis, Chart, Plot
from ..components.slow_motion import Update, UpdateRule
from ..page import LivePage
from ..run import OperantRun
from ..settings import Options
from ..setups import Setup
from ..tabs import use_kept

MOVES = 3  # in a trial
ARMS = {"left": "Left", "right": "Right", "random": "Random", "free": "The rat chooses"}
# Each move as (place, alternative): its name, its color, where its value is written, and where it leaves the rat.
PATHS = {
    (0, 0): ("Start", GROUPS[1], (0.65, 1.2), (0, 2.0)),
    (1, 0): ("Stem", INK, (0.65, 2.9), (0, 4.0)),
    (2, 0): ("Left arm", ALTERNATIVES[0], (-2.5, 4.85), (-1.5, 4.0)),
    (2, 1): ("Right arm", ALTERNATIVES[1], (0.65, 4.85), (1.5, 4.0)),
}
START_BOX, FLOOR, FUR, FOOD = (0, 0.6), "#e4e9ee", "#52606d", "#8a5a00"


class Walk:
    """A run in the maze that keeps the numbers of its last move."""

    def __init__(self, run: OperantRun) -> None:
        self.run = run
        self.last: Update | None = None

    def advance(self, moves: int) -> None:
        """Make this many moves."""
        self.run.advance(moves - 1)
        self.last = Update.coming(self.run)
        self.run.advance(1)

    def finish(self, trials: int = 1) -> None:
        """Go on to the end of this many trials."""
        self.advance(MOVES * trials - self.run.model.organisms[0].stimulus)


def last_move(run: OperantRun) -> tuple[int, int] | None:
    """The place and the alternative of the last move, unless a change to the maze has put the rat back since."""
    rat = run.model.organisms[0]
    past = TimeCourse(run.model, rat)
    place, behavior = (int(past.lately(name, 1).argmax()) for name in ("stimulus", "behavior"))
    return (place, behavior - 1) if run.tick and rat.stimulus == (place + 1) % MOVES else None


def trials_done(run: OperantRun) -> int:
    """How many times the rat has entered an arm."""
    return int(run.history.whole["stimulus"][:, run.history.columns(None), MOVES - 1].sum())


def _maze(model: Maze, move: tuple[int, int] | None) -> Plot:
    plot = Plot("The maze", Axis(None, -3, 3), Axis(None, -0.1, 5.2), equal=True)
    plot.boxes(((-0.5, -2.8), (0.5, 2.8)), ((0, 3.5), (4, 4.5)), FLOOR)
    plot.line(
        (-0.5, -0.5, -2.8, -2.8, 2.8, 2.8, 0.5, 0.5, -0.5), (0, 3.5, 3.5, 4.5, 4.5, 3.5, 3.5, 0, 0), FUR
    )
    plot.text(-0.65, (0.6, 2.0), ["Start box", "Stem"], FUR, align="right")
    for x, food in ((-2.4, model.food_left), (2.4, model.food_right)):
        plot.dots(x, 4, FOOD, size=min(4 + 5 * food**0.5, 14), shape="dot" if food else "ring")
        plot.text(x, 3.2, [f"r = {food:g}"], FUR)
    values = model.organisms[0].q_values
    for path, (name, _, place, _) in PATHS.items():
        plot.text(*place, [f"{name}: Q = {values[path]:.3f}"], align="left", size=13, bold=path == move)
    _draw_rat(plot, PATHS[move][3] if move else START_BOX)
    return plot


def _draw_rat(plot: Plot, place: tuple[float, float]) -> None:
    heading = np.sign(place[0]) or 1j

    def at(*points: complex) -> tuple[Array, Array]:
        """Points given along and across the rat, as places in the maze."""
        turned = complex(*place) + heading * np.array(points)
        return turned.real, turned.imag

    plot.line(*at(-0.2, -0.38 + 0.06j, -0.48 + 0.17j, -0.5 + 0.3j), GROUPS[1])
    plot.dots(*at(0.17 + 0.15j, 0.17 - 0.15j), GROUPS[1], size=4)
    for along, size in ((-0.1, 11), (0.02, 10), (0.18, 7.5), (0.28, 5), (0.36, 2.5)):
        plot.dots(*at(along), FUR, size=size)


def _values_by_trial(run: OperantRun) -> Plot:
    model, rat, done = run.model, run.model.organisms[0], trials_done(run)
    past = TimeCourse(model, rat)
    ticks, values = sampled(past, rat, q_values, every=1)
    ends = np.append(0, past["stimulus"][:, MOVES - 1].cumsum())
    ends += done - ends[-1]  # the trials that were done by each edge
    whole = (ticks == 0) | (past.bins.width > 1) | np.isin(ticks, past.edges[1:][np.diff(ends) > 0])
    trials = np.append(np.interp(ticks[whole], past.edges, ends), done + rat.stimulus / MOVES)
    values = np.concatenate([values[whole], values[-1:]])
    best = max(model.food_left, model.food_right)
    limits = (rat.gamma**2 * best, rat.gamma * best, model.food_left, model.food_right)
    span = (trials[0], max(trials[-1], 20))
    plot = Plot("Q-values", Axis("Trial", *span), Axis("Value", 0, 1.08 * max(best, values.max(), 0.1)))
    for ((place, k), (name, color, *_)), limit in zip(PATHS.items(), limits, strict=True):
        plot.line(span, limit, color, dash=DOTTED, width=1.3)
        plot.line(trials, values[:, place, k], color, label=name)
        plot.dots(trials[-1], values[-1, place, k], color)
    for tick, text in past.changes().items():
        if tick > ticks[0]:
            plot.phase_line(float(np.interp(tick, past.edges, ends)), text)
    return plot


@solara.component
def _Panels(walk: Walk) -> solara.Element:
    update_counter.get()
    last, move = walk.last, last_move(walk.run)
    if move is None:
        numbers = "The rat is in the start box."
    elif last and last.event["tick"] == walk.run.tick:
        numbers = last.filled_in(PATHS[move][0].lower())
    else:
        numbers = "The numbers are filled in at the next move."
    limits = "Dotted: the limits if both arms are entered. r in an arm, γ max r at the stem, γ² max r at the start."
    return Tag(
        "div",
        "lab-through",
        Chart(_maze(walk.run.model, move), "Each Q is the value of the move that starts there.", 345),
        Chart(_values_by_trial(walk.run), limits, 328),
        Tag("div", "lab-panel lab-wide", UpdateRule(numbers)),
    )


class MazePage(LivePage):
    """A Q-learning rat in the T-maze."""

    name, title, order, group = "maze", "T-maze", 40, "Learn"
    blurb = "A rat learns three moves, and value spreads back from the food."
    lead = "Three moves lead to food. Watch its value work back to the start."
    notice = (
        "The arm gains value on trial 1, the stem on trial 2 and the start box on trial 3.",
        "Each move away from the food discounts its value once more.",
    )
    tries = (
        "Choose random arms. Half the trials find nothing, yet the stem reaches the same value.",
        "Move the food to the right arm while the rat keeps going left.",
    )
    setup = Setup(
        Maze,
        {
            "alpha": QLearner.alpha.with_default(0.3),
            "gamma": QLearner.gamma.with_default(0.9),
            "arms": Options(ARMS, Maze.arms.meaning),
        },
        ["food_left", "food_right"],
        labels={"arms": "Arm entered", "food_left": "Food in left arm", "food_right": "Food in right arm"},
        prepare=lambda run: setattr(run.history, "shows_whole", True),  # the first trials are the lesson
    )

    def __init__(self) -> None:
        super().__init__()
        self.walk = use_kept("walk", lambda: Walk(self.run), [self.run])

    def bar(self) -> solara.Element:
        return Player(
            self.live,
            3,
            step="Next move",
            unit="moves",
            advance=self.walk.advance,
            actions={"Finish trial": self.walk.finish, "Ten trials": lambda: self.walk.finish(10)},
            clock=lambda run: f"Trials: {trials_done(run):,}",
        )

    def charts(self) -> list[solara.Element]:
        return [_Panels(self.walk)]

    def controls(self) -> list[solara.Element]:
        return [
            Group("Rat", *Controls(self.live, ["alpha", "gamma"])),
            Group(
                "Maze",
                *Controls(self.live, ["arms", "food_left", "food_right"]),
                Hint("A change to the maze begins a new trial. The rat keeps its values."),
            ),
            Group("Run", *Seed(self.live)),
        ]
