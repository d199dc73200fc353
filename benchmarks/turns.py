"""Social models in which organisms take turns, beside the same models in plain Mesa. Building is included."""

import runpy
from collections.abc import Iterator
from pathlib import Path

import mesa
from measure import Result, side_by_side
from mesa.discrete_space import CellAgent, OrthogonalVonNeumannGrid
from social import whole_run

from operantlab.models import Role, SocialModel

Family = runpy.run_path(str(Path(__file__).parents[1] / "examples" / "family.py"))["Family"]


class Trust(SocialModel):
    """An investor may trust a trustee, who has a turn only then. Investors see how their last round went."""

    roles = {
        "investor": Role(behaviors=("keep", "trust"), stimuli=("not repaid", "repaid"), gamma=0.9),
        "trustee": Role(behaviors=("pocket", "repay")),
    }
    agent = "q"
    repaid = False

    def round(self, group):
        trusts = group.investor.emit(self.repaid) == 1
        self.repaid = group.trustee.emit(who=trusts) == 1
        return {"investor": 2.0 * self.repaid - trusts, "trustee": 3.0 * trusts - 2.0 * self.repaid}


class PlainPlayer(CellAgent):
    """An epsilon-greedy Q-learner, as a Mesa modeler would write it."""

    def __init__(self, model, states, actions, cell=None):
        super().__init__(model)
        self.cell, self.values, self.state = cell, [[0.0] * actions for _ in range(states)], 0

    def choose(self, state):
        self.state, values = state, self.values[state]
        if self.random.random() < 0.1:
            self.action = self.random.randrange(len(values))
        else:
            best = max(values)
            self.action = self.random.choice([k for k, value in enumerate(values) if value == best])
        return self.action

    def learn(self, target):
        values = self.values[self.state]
        values[self.action] += 0.1 * (target - values[self.action])


class PlainChild(PlainPlayer):
    def step(self):
        request = self.choose(0)
        gives = self.parent.choose(request) == 1
        self.learn(gives - 0.2 * (request == 2))
        self.parent.learn(gives * ((0, self.model.warmth, 1)[request] - 0.4))


class PlainFamily(mesa.Model):
    warmth = 0.1

    def __init__(self, n, rng):
        super().__init__(rng=rng)
        self.space = OrthogonalVonNeumannGrid((2, n), random=self.random)
        for row in range(n):
            PlainChild(self, 1, 3, self.space[0, row]).parent = PlainPlayer(self, 3, 2, self.space[1, row])

    def step(self):
        self.agents_by_type[PlainChild].do("step")


class PlainInvestor(PlainPlayer):
    repaid = False

    def step(self):
        trusts = self.choose(self.repaid) == 1
        self.repaid = trusts and self.trustee.choose(0) == 1
        self.learn(2.0 * self.repaid - trusts + 0.9 * max(self.values[self.repaid]))
        if trusts:
            self.trustee.learn(3.0 - 2.0 * self.repaid)


class PlainTrust(mesa.Model):
    def __init__(self, n, rng):
        super().__init__(rng=rng)
        for _ in range(n):
            PlainInvestor(self, 2, 2).trustee = PlainPlayer(self, 1, 2)

    def step(self):
        self.agents_by_type[PlainInvestor].do("step")


def cases(ticks: int = 10_000) -> Iterator[Result]:
    for name, ours, plain, targets in (
        ("The tutorial's Family", Family, PlainFamily, ("1×", "5×", "30×")),
        ("A trust game, with who= and gamma", Trust, PlainTrust, ("", "", "")),
    ):
        for pairs, target in zip((1, 10, 500), targets, strict=True):
            # Plain Mesa builds so quickly that a shorter run of the largest costs the same for each round.
            theirs = whole_run(plain, pairs, ticks if pairs < 100 else ticks // 20)
            case = f"{name}, {2 * pairs:,} organisms"
            yield side_by_side(case, whole_run(ours, pairs, ticks), "plain Mesa", theirs, "round", target, 2)
