"""A group that decides between two options, on noisy outcomes and on one another's choices."""

from typing import Any, ClassVar

import numpy as np

from ....engine.parameters import Integer, Number
from .. import Group, SocialModel, Trait


class Decision(SocialModel):
    """Each member tries A or B and gets a noisy payoff of its own. The group's decision is the majority's choice.

    Members differ in how noisy their payoffs are. The least noisy is the best judge beforehand, though another may
    do better by luck. The model reporters `majority_right` and `best_right` say how often the majority and that
    member have chosen the better option since the warm-up. A tie counts as half right.
    """

    behaviors = ("A", "B")
    agent = "q"
    agent_defaults: ClassVar = {"gamma": 0, "tau": 0.2}
    model_reporters: ClassVar = {"majority_right": "majority_right", "best_right": "best_right"}

    n = Integer(15, 1, 1_000_000, "Members of each kind", slider=(1, 51, 2), fixed=True)
    ticks = SocialModel.ticks.with_default(1000)
    advantage = Number(
        0.3, -100, 100, "How much more A pays than B on average; below 0, B is better", slider=(-1, 1, 0.05)
    )
    conformity = Number(0, 0, 1, "Weight with which each copies another's choice, as if it had paid 1")
    sharing = Number(0, 0, 1, "Weight with which each learns from what another chose and really got")
    approval = Number(
        0, 0, 100, "What a member gains if all the others choose as it does", slider=(0, 2, 0.05)
    )

    noise = Trait(1.0, "Standard deviation of the member's payoffs, from 0.5 to 2")
    majority_right = best_right = 0.5

    def setup(self) -> None:
        super().setup()
        self.group.noise = 0.5 + 1.5 * self.group.ranks("noise")

    def rule(self, group: Group) -> Any:
        right = group.did("A" if self.advantage >= 0 else "B")
        group.observe(group.random_neighbors(), self.conformity, payoff=1)
        group.observe(group.random_neighbors(), self.sharing)
        rounds = self.tick + 1 - self.warmup
        if rounds > 0 and len(group):
            majority, best = (1 + np.sign(right.mean() - 0.5)) / 2, float(right[group.noise.argmin()])
            self.majority_right += (majority - self.majority_right) / rounds
            self.best_right += (best - self.best_right) / rounds
        agreeing = (np.where(right, right.sum(), (~right).sum()) - 1) / max(len(group) - 1, 1)
        luck = group.noise * self.rng.normal(size=len(group))
        return abs(self.advantage) * (right - 0.5) + luck + self.approval * agreeing
