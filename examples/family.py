"""A parent and a child shape each other's behavior. Run this file for a sweep, or `operantlab serve family.py`."""

import numpy as np

from operantlab.agents import Number, QLearner
from operantlab.batch import sweep
from operantlab.models import Outcome, SocialModel, grid


class Child(QLearner):
    gamma = 0.8


class Parent(QLearner):
    gamma = 0.0


class Family(SocialModel):
    behaviors = ("ask", "whine", "give")
    stimuli = ("quiet", "asked", "whined")  # what the child just did; both can see it
    agent = (Child, Parent)
    warmth = Number(0.1, 0, 1, "How much it reinforces a parent to grant a polite request")

    def make_space(self):
        return grid(self, columns=2)  # each child beside its parent

    def rule(self, group):
        child, partner, gives = group.is_a(Child), group.fixed_pairs(), group.did("give")
        relief = np.array([0, self.warmth, 1])[group.stimulus]  # giving in ends the whining
        request = group.did("ask") + 2 * group.did("whine")
        return Outcome(
            reinforcement=np.where(child, gives[partner], gives * relief),
            punishment=np.where(child, 0.2 * group.did("whine"), 0.4 * gives),  # effort
            stimulus=np.where(child, request, request[partner]),
        )


if __name__ == "__main__":
    table = sweep(Family, {"warmth": [0, 0.25, 0.5, 0.75, 1], "warmup": 5000}, repetitions=3, seed=1)
    print(table[table.kind == "Child"].groupby("warmth")[["B1", "B2"]].mean())
