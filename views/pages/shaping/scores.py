"""How each trainer did with a rat. The scores outlast their runs, so that they can stand side by side."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from ....engine.compile.kernels import Array
from ...run import OperantRun

GOAL, OUT_OF = 10, 20  # presses among consecutive behaviors
ALLOWED = 500  # ticks. Given hours, even a rat that nobody trains wanders to the lever
TRAINER_NAMES = {"you": "You", "percentile": "Percentile schedule", "lever": "Presses only"}
ANIMAL = ("fdf_mean", "mutation_rate", "mutation_sd")


class Score(NamedTuple):
    """Who trained, and the ticks and reinforcers until the goal was met or, if it was not, so far."""

    trainer: str
    shaped: bool
    ticks: int
    reinforcers: int

    def rank(self) -> tuple[bool, int]:
        """Lower is better. Of two attempts that did not succeed, the longer tells more."""
        return not self.shaped, self.ticks if self.shaped else -self.ticks


def shaped_at(presses: Array) -> int:
    """The first tick that completes the goal, given whether each tick had a press, or else 0."""
    met = np.convolve(presses, np.ones(OUT_OF))[: len(presses)] >= GOAL if len(presses) else presses
    return int(met.argmax()) + 1 if met.any() else 0


class Scores:
    """The best score of each trainer with each rat. A rat is a seed and the parameters that it began with."""

    def __init__(self) -> None:
        self._best: dict[tuple[object, ...], dict[str, Score]] = {}
        self._given: WeakKeyDictionary[OperantRun, set[int]] = WeakKeyDictionary()
        self._run: OperantRun | None = None
        self._score: Score | None = None

    def credit(self, run: OperantRun, tick: int) -> None:
        """Note that the person at this page reinforced a tick, and not a file or a link that is being played."""
        self._given.setdefault(run, set()).add(tick)

    def beside(self, run: OperantRun) -> tuple[Score | None, list[Score]]:
        """The score of the run on view, if it has one, and the others of its rat."""
        if run is not self._run:
            if self._run and self._score:
                best, last = self._best.setdefault(_rat(self._run), {}), self._score
                best[last.trainer] = min(best.get(last.trainer, last), last, key=Score.rank)
            self._run, self._score = run, None
        if run.tick and not run.history.recent.start:  # later, the first ticks are no longer kept singly
            self._score = self._scored(run)
        return self._score, [
            score for score in self._best.get(_rat(run), {}).values() if score != self._score
        ]

    def _scored(self, run: OperantRun) -> Score:
        recent, column = run.history.recent, run.history.columns(run.model.organisms[0])[0]
        shaped = shaped_at(recent["behavior"][:ALLOWED, column, 1])
        end = shaped or min(run.tick, ALLOWED)
        reinforcers = round(recent["magnitude"][:end, column].sum())  # each has a size of 1
        return Score(self._trainers(run, end), bool(shaped), end, reinforcers)

    def _trainers(self, run: OperantRun, end: int) -> str:
        """Everyone who had a part in the first `end` ticks."""
        changes = [change for change in run.changes if change.tick < end]
        by_hand = {c.value for c in changes if c.name == "reinforce" and c.value in range(end + 1)}
        yours = self._given.get(run, set())
        in_force = {0: run.at_start["trainer"]} | {c.tick: c.value for c in changes if c.name == "trainer"}
        names = [TRAINER_NAMES[str(name)] for name in dict.fromkeys(in_force.values()) if name != "you"]
        if by_hand - yours:
            names.insert(0, "A recorded hand")
        if by_hand & yours:
            names.insert(0, TRAINER_NAMES["you"])
        who = " + ".join(names) or "Nobody"
        return f"{who} (animal changed)" if any(change.name in ANIMAL for change in changes) else who


def _rat(run: OperantRun) -> tuple[object, ...]:
    return run.model.seed, run.model.arrangement, *(run.at_start[name] for name in ANIMAL)
