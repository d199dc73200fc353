"""A signalling game, in which a convention can emerge."""

from typing import Any, ClassVar

import numpy as np
from mesa.discrete_space import DiscreteSpace

from ....engine.parameters import Choice, Flag, Number
from .. import Group, Role, SocialModel, grid


class Signalling(SocialModel):
    """A sender sees where the food is and shows a color. A receiver sees only the color, and goes left or right.

    Both are paid 1 if the receiver finds the food. Nothing ties a color to a side but what they learn. The model
    reporter `success` is the share of rounds in which food was found, over about the last 100. `heard` has, for each
    receiver, the index of its sender in the last round.
    """

    roles: ClassVar = {
        "sender": Role(behaviors=("red", "green"), stimuli=("food left", "food right")),
        "receiver": Role(behaviors=("left", "right"), stimuli=("sees red", "sees green")),
    }
    agent = "roth_erev"
    agent_defaults: ClassVar = {"forgetting": 0, "experimentation": 0}  # the rule in its plainest form
    model_reporters: ClassVar = {"success": "success"}
    interventions = ("screened",)

    ticks = SocialModel.ticks.with_default(2000)
    food_left = Number(0.5, 0, 1, "Chance that the food is on the left")
    pairing = Choice(
        ("fixed", "random"), "Whether each sender keeps its receiver, or meets a new one each round"
    )
    screened = Flag(False, "A control: the receiver sees a color drawn at random, and not the sender's")

    success = 0.5
    heard = np.arange(0)

    def make_space(self) -> DiscreteSpace:
        return grid(self, columns=2)  # each sender beside its receiver

    def round(self, group: Group) -> Any:
        pairs = len(group.sender)
        food = self.rng.random(pairs) >= self.food_left
        color = group.sender.emit(food)
        self.heard = heard = self.rng.permutation(pairs) if self.pairing == "random" else np.arange(pairs)
        side = group.receiver.emit(self.rng.integers(2, size=pairs) if self.screened else color[heard] == 1)
        found = side == food[heard]
        self.success += (found.sum() / max(pairs, 1) - self.success) / 100
        return {"sender": found[heard.argsort()], "receiver": found}
