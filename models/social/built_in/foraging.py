"""A group that shares patches of food."""

import math
from functools import lru_cache
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from mesa.discrete_space import DiscreteSpace

from ....agents.kinds import Kinds
from ....engine.compile.kernels import Array
from ....engine.parameters import Integer, Not, Number
from ....engine.seeds import Seed
from ....schedules import Concurrent, parse
from ..contingency import ScheduleText
from ..group import Group
from ..model import SocialModel
from ..rounds import Outcome
from ..spaces import grid

MOST_PATCHES = 8
LANES, CROWD = 30, 100  # rows of the field, and foragers in a row before there are more rows


class Patches(ScheduleText):
    """A concurrent schedule, each of whose alternatives is a patch."""

    expected = f"a concurrent schedule of 2 to {MOST_PATCHES} patches, such as 'conc RI 2 RI 4'"

    def check(self, value: Any, name: str | None = None) -> str:
        text = super().check(value, name)
        schedule = parse(text)
        if not isinstance(schedule, Concurrent) or len(schedule.parts) > MOST_PATCHES:
            raise ValueError(self.complaint(value, name))
        if schedule != Concurrent(*schedule.parts):
            raise ValueError(
                self.complaint(value, name, " Leave out its options; travel is the cost of changing.")
            )
        return text

    def check_change(self, old: Any, new: Any) -> None:
        if len(_parts(old)) != len(_parts(new)):
            raise ValueError(f"this model has {len(_parts(old))} patches. Build a new model to use {new!r}.")


class Foraging(SocialModel):
    """Foragers choose a patch on each tick: they feed if they are in it, and otherwise set out for it.

    Each reinforcer goes to one of those feeding in its patch. A forager's stimulus is the patch that it is in or
    on the way to. The results are about the model and not about birds.

    It takes the keywords of `SocialModel`, and the parameters below. The model reporters `foragers1`, `food1`,
    `ability1`, `foragers2` ... are those of `distribution()`.
    """

    may_idle = False
    space: Any
    agent_defaults: ClassVar = {"fdf_mean": 20, "mutation_rate": 0.05, "tau": 0.02}

    n = SocialModel.n.with_default(30)
    patches = Patches("conc RI 2 RI 4", "The schedule on which each patch yields food")
    travel = Integer(2, 0, 10**6, "Time from one patch to another", unit="ticks", slider=(0, 30, 1))
    strong = Number(
        0.5, 0, 1, "Share of the foragers who are strong competitors", needs={"advantage": Not(1)}
    )
    advantage = Number(
        1,
        1,
        1000,
        "How many times likelier a strong one is to get an item",
        slider=(1, 10, 0.5),
        needs={"strong": Not(0)},
    )

    def __init__(
        self,
        agent: Kinds | None = None,
        *,
        ticks: int | None = None,
        rng: Seed = None,
        seed: Seed = None,
        **kwargs: Any,
    ) -> None:
        self._take_parameters(kwargs, ["patches"])
        self.condition = self.patches
        self.behaviors = tuple(f"patch {k + 1}" for k in range(len(_parts(self.patches))))
        self.stimuli = (
            *(f"in {name}" for name in self.behaviors),
            *(f"to {name}" for name in self.behaviors),
        )
        self._visits = np.zeros((2, len(self.stimuli)))  # forager-ticks under each stimulus, and by ability
        self._food = np.zeros(len(self.behaviors))
        super().__init__(agent, ticks=ticks, rng=rng, seed=seed, **kwargs)

    def setup(self) -> None:
        super().setup()
        patches = len(self.behaviors)
        self.group.show(np.arange(len(self.group)) % patches)
        measures = [(name, k) for name in ("foragers", "food", "ability") for k in range(patches)]
        self.add_reporters(
            {f"{name}{k + 1}": [_report, [self, name, k]] for name, k in measures}, in_tables=False
        )

    def make_space(self) -> DiscreteSpace:
        """A field with a column for each patch and a path between each two. A forager keeps to its row."""
        foragers = max(len(self.organisms), 1)
        return grid(self, 2 * len(self.behaviors) - 1, max(min(foragers, LANES), math.ceil(foragers / CROWD)))

    def rule(self, group: Group) -> Outcome:
        place, choice, patches = group.stimulus, group.behavior, len(self.behaviors)
        ability = None if self.advantage == 1 else self.ability
        food, feeding = np.zeros(len(group)), np.where(choice == place, place, patches)
        feeders = np.bincount(feeding, minlength=patches).tolist()
        for patch, schedule in enumerate(_parts(self.patches)):
            item = group.on_schedule(schedule, feeders[patch] > 0, self.behaviors[patch])
            if item and feeders[patch]:
                here = feeding == patch
                food[group.choose(here if ability is None else here * ability)] = item
                if self.tick >= self.warmup:
                    self._food[patch] += item
        if self.tick >= self.warmup:
            present = np.bincount(place, minlength=2 * patches)
            self._visits[0] += present
            self._visits[1] += present if ability is None else np.bincount(place, ability, 2 * patches)

        arrival = group.trait("arrival")
        (leaving,) = ((choice != place) & (choice >= 0) & (place < patches)).nonzero()
        place[leaving], arrival[leaving] = choice[leaving] + patches, self.tick + self.travel
        place[arrival == self.tick] %= patches
        return Outcome(food, stimulus=place)

    @property
    def ability(self) -> Array:
        """Each forager's competitive weight: `advantage` for the strong, and 1 for the rest."""
        return np.where(self.group.ranks("strength") < self.strong, self.advantage, 1.0)

    def distribution(self) -> pd.DataFrame:
        """For each patch since the warm-up: its mean foragers, their summed ability, and the food taken."""
        measures = self._measures()
        return pd.DataFrame(measures, index=pd.RangeIndex(1, len(self.behaviors) + 1, name="patch"))

    def collect(self) -> None:
        self._update_cells()
        super().collect()

    def _live(self, stop: int) -> None:
        super()._live(stop)
        self._update_cells()  # a run can pause here, within a step

    def _update_cells(self) -> None:
        """The rule goes by the foragers' stimuli, because moving Mesa agents on every tick would be slow."""
        group, patches, field = self.group, len(self.behaviors), self.space
        columns = [*range(0, 2 * patches, 2), 1, *range(1, 2 * patches - 1, 2)]
        for forager, place in zip(group, group.stimulus.tolist(), strict=True):
            cell = field[columns[place], forager.subject_index % field.height]
            if forager.cell is not cell:
                forager.cell = cell

    def _measures(self) -> dict[str, Array]:
        foragers, ability = self._visits[:, : len(self.behaviors)] / max(self.tick - self.warmup, 1)
        return {"foragers": foragers, "food": self._food.copy(), "ability": ability}


def _report(model: Foraging, name: str, patch: int) -> float:
    return float(model._measures()[name][patch])


@lru_cache
def _parts(patches: str) -> tuple[str, ...]:
    return tuple(map(str, parse(patches).parts))  # type: ignore[attr-defined]
