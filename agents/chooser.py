"""What agents that choose among actions have in common."""

import math

import numpy as np

from ..engine.compile.kernels import Array
from ..engine.contract import OTHER, Consequence
from ..engine.parameters import Choice, Number
from .organism import Organism
from .table import Table


class BadWeight(ValueError):
    """What `weight` returned, and for which stimulus and behavior."""

    def __str__(self) -> str:
        weight, stimulus, behavior = self.args
        return (
            f"weight({stimulus}, {behavior}) returned {weight:g}. A weight must be a finite number from 0 up. "
            "To choose by a value that can be negative, return max(value, 0) or math.exp(value)."
        )


class Chooser(Organism):
    """An agent that gives each action a `weight`, and draws one in proportion. Write `weight` and `learn`.

    With a single alternative there would be nothing to choose, and a response rate would mean nothing. So
    there it can also do something else, which now and then pays by itself.
    """

    other_behavior = Choice(
        ("auto", "always", "never"),
        "Whether other behavior is an action; auto: where one alternative is on offer",
    )
    background = Number(
        0.02,
        0,
        1,
        "Chance that other behavior pays 1 by itself",
        slider=(0, 0.2, 0.005),
        needs={"other_behavior": ("auto", "always")},
    )
    _weights = Table(by="behavior")  # private, because `weights` is a natural name for a subclass's own state

    def weight(self, stimulus: int, behavior: int) -> float:
        """How strongly the agent tends to a behavior, from 0 up."""
        return 1.0

    def emit(self, stimulus: int = 0) -> int:
        self.antecedent = stimulus
        point, passed = self._weigh_to_choose(stimulus) * self.rng.random(), 0.0
        for behavior in range(len(self._weights) - 1):
            passed += self._weights[behavior]
            if point < passed:
                return behavior
        return OTHER

    def probabilities(self, stimulus: int = 0) -> Array:
        """The chance of each alternative on the next tick. What is left of 1 is other behavior."""
        total = self._weigh_to_choose(stimulus)
        return self._weights[:-1] / (total or 1.0)

    def actions(self) -> range:
        """All behaviors, from other behavior to the last alternative."""
        return range(OTHER, len(self._weights) - 1)

    def available(self, stimulus: int, behavior: int) -> bool:
        """Whether a behavior is one of the agent's actions under the stimulus."""
        if behavior != OTHER or self.other_behavior == "auto":
            return self._options[stimulus, behavior + 1]
        return self.other_behavior == "always" or not self._options[stimulus, 1:].any()  # as in a blackout

    def weigh(self, stimulus: int) -> float:
        """Fill `_weights` and return their sum. If nothing available has a weight, all weigh the same."""
        total = 0.0
        for behavior in self.actions():
            weight = self.weight(stimulus, behavior) if self.available(stimulus, behavior) else 0.0
            if not 0 <= weight < math.inf:
                raise BadWeight(weight, stimulus, behavior)
            self._weights[behavior] = weight
            total += np.float64(weight)
        if total == 0:
            for behavior in self.actions():
                self._weights[behavior] = self.available(stimulus, behavior)
                total += self._weights[behavior]
        return total

    def _weigh_to_choose(self, stimulus: int) -> float:
        return self.weigh(stimulus)

    def reward(self, consequence: Consequence) -> float:
        """Reinforcement less punishment, with the background reinforcement of other behavior."""
        reward = consequence.magnitude - consequence.punishment
        if consequence.behavior == OTHER and self.rng.random() < self.background:
            reward += 1
        return reward
