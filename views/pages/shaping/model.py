"""A chamber in which a person, or a schedule, shapes a lever press.

The scripts that users save import the model from this module, so it keeps its path.
"""

from typing import Any, ClassVar

import numpy as np

from ....engine.parameters import Choice, Integer, Parameter
from ....models import Chamber
from ....schedules import Schedule, With, parse

PRESS = (896, 959)  # the phenotypes that work the lever. Lower ones are further from it
AHEAD = 2  # ticks for which a reinforcer can be waiting
TRAINERS = {
    "you": "EXT",
    "percentile": f"percentile 70 window 9 toward {sum(PRESS) // 2}",
    "lever": "CRF",
}

# The phenotypes that the first population spans, and the animal. A few clones that mutate often stay close
# together, so each behavior is near the last. Bitwise recombination, which the runs and scripts of version 0.2
# have, gives two neighbors such as 511 and 512 children anywhere in the chamber.
ARRANGEMENTS: dict[str, tuple[range, dict[str, Any]]] = {
    "leaps": (range(400), {"mutation_sd": 40}),
    "steps": (
        range(200, 320),
        {
            "recombination": "cloning",
            "population_size": 14,
            "mutation_rate": 0.5,
            "mutation_sd": 17,
            "fdf_mean": 12,
        },
    ),
}


class Hand(Schedule):
    """A hand switch. It reinforces whatever is emitted on the ticks in `chosen`."""

    carried: ClassVar = ("chosen",)

    def __init__(self) -> None:
        super().__init__()
        self.chosen = np.zeros(AHEAD, np.int64)

    def answer(self, behavior: int) -> float:
        return float(self.tick in self.chosen)


class Shaping(Chamber):
    """One ETBD organism that begins far from the lever. `set(reinforce=tick)` reinforces that tick's behavior.

    The arrangement is our own. A phenotype stands for a place, so the two ends of the range are not neighbors,
    and a mutation is a small step.
    """

    behaviors = ("Press",)
    agent_defaults: ClassVar = {"classes": (PRESS,), "landscape": "flat", "mutation": "gaussian"}

    arrangement = Choice(ARRANGEMENTS, "How the animal gets about. The lab opens with steps", fixed=True)
    trainer = Choice(TRAINERS, "Who reinforces. The hand switch works with each of them")
    reinforce = Integer(None, 1, 10**15, "One of the next two ticks, whose behavior will be reinforced")

    def __init__(self, trainer: str = "you", **kwargs: Any) -> None:
        self._take_parameters(kwargs, ["arrangement"])
        start, parameters = ARRANGEMENTS[self.arrangement]
        super().__init__(
            Hand(), **parameters | kwargs
        )  # so that one seed gives every trainer the same animal
        self.trainer = trainer
        (animal,) = self.organisms
        size = animal.population_size
        animal.population = start.start + np.arange(size) * len(start) // size

    def _check_change(self, parameter: Parameter, value: Any) -> None:
        super()._check_change(parameter, value)
        if parameter.name == "reinforce" and not self.tick < (value or 0) <= self.tick + AHEAD:
            raise ValueError(f"reinforce must be tick {self.tick + 1} or {self.tick + AHEAD}, not {value}.")

    def _take_up(self, name: str) -> None:
        super()._take_up(name)
        if name == "trainer":
            self.schedule = With(Hand(), parse(TRAINERS[self.trainer]))
        elif name == "reinforce":
            hand = self._apparatus.own.running[0][0]
            hand.chosen[self.reinforce % AHEAD] = self.reinforce
