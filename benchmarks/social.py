"""Social models, beside the same models in plain Mesa and beside the chamber. Those with turns are in `turns`."""

import math
from collections.abc import Iterator

import mesa
import numpy as np
from measure import Job, Result, once, peak, side_by_side
from mesa.discrete_space import CellAgent, OrthogonalVonNeumannGrid

from operantlab.agents import jit
from operantlab.models import Chamber, Classroom, Cooperation, Foraging, SocialModel, Trait, grid

STEPS = np.array([(0, 0), (1, 0), (-1, 0), (0, 1), (0, -1)])
LIFE = 200  # ticks, after which a grazer leaves one child and dies


class Crowd(SocialModel):
    """Now and then, a neighbor who is also waving reinforces a wave."""

    behaviors = ("wave", "nod")
    agent = "q"
    may_idle = False

    def make_space(self):
        return grid(self)

    def rule(self, group):
        return group.did("wave") & (self.rng.random(len(group)) < 0.02 * group.neighbors("wave"))


@jit
class CrowdByAgent(Crowd):
    rule = SocialModel.rule

    def rule_for(self, agent, group):
        return group.did("wave", agent) and self.rng.random() < 0.02 * group.neighbors("wave", agent)


class Herd(SocialModel):
    """Grazers move, eat grass that regrows, and are replaced by their children."""

    behaviors = ("stay", "east", "west", "north", "south")
    agent = "q"
    may_idle = False
    age = Trait(0)

    def setup(self):
        super().setup()
        self.group.age = np.arange(self.n) % LIFE

    def make_space(self):
        return grid(self, 50, 50, torus=True, layers={"grass": 1})

    def rule(self, group):
        group.move(*STEPS[group.behavior].T)
        eaten, grass = group.take("grass", 1), group.layer("grass")
        grass[:] = np.minimum(grass + 0.05, 1)
        group.age += 1
        for k in np.flatnonzero(group.age >= LIFE):
            group.agents[k].spawn(mutation={"alpha": 0.01})
            group.agents[k].remove()
        return eaten


class PlainLearner(CellAgent):
    """A softmax Q-learner with one state, as a Mesa modeler would write it."""

    def __init__(self, model, cell, actions, alpha=0.1, age=0):
        super().__init__(model)
        self.cell, self.values, self.alpha, self.age = cell, [0.0] * actions, alpha, age

    def choose(self):
        best = max(self.values)
        weights = [math.exp((value - best) / 0.1) for value in self.values]
        (self.action,) = self.random.choices(range(len(weights)), weights)

    def learn(self, reward):
        self.values[self.action] += self.alpha * (reward + 0.95 * max(self.values) - self.values[self.action])

    def meet(self):
        waving = sum(other.action == 0 for other in self.cell.neighborhood.agents)
        self.learn(self.action == 0 and self.random.random() < 0.02 * waving)

    def graze(self):
        self.choose()
        if self.action:
            self.cell = self.cell.connections[self.model.steps_by_action[self.action]]
        self.learn(self.cell.grass)
        self.cell.grass, self.age = 0, self.age + 1
        if self.age >= LIFE:
            PlainLearner(self.model, self.cell, 5, abs(self.alpha + self.random.gauss(0, 0.01)))
            self.remove()


class PlainCrowd(mesa.Model):
    def __init__(self, n, rng):
        super().__init__(rng=rng)
        columns = math.ceil(math.sqrt(1.5 * n))
        self.space = OrthogonalVonNeumannGrid((columns, math.ceil(n / columns)), random=self.random)
        for cell in list(self.space.all_cells)[:n]:
            PlainLearner(self, cell, 2)

    def step(self):
        self.agents.do("choose")
        self.agents.do("meet")


class PlainHerd(mesa.Model):
    steps_by_action = tuple(map(tuple, STEPS.tolist()))

    def __init__(self, n, rng):
        super().__init__(rng=rng)
        self.space = OrthogonalVonNeumannGrid((50, 50), torus=True, random=self.random)
        self.grass = self.space.create_property_layer("grass", 1.0).data
        for k, cell in enumerate(list(self.space.all_cells)[:n]):
            PlainLearner(self, cell, 5, age=k % LIFE)

    def step(self):
        self.agents.shuffle_do("graze")
        self.grass[:] = np.minimum(self.grass + 0.05, 1)


def whole_run(kind, n, ticks):
    """Building a model and running it."""
    if issubclass(kind, SocialModel):
        return Job(lambda: kind(n=n, ticks=ticks, rng=1).run_model(), ticks)

    def run():
        model = kind(n, rng=1)
        for _ in range(ticks):
            model.step()

    return Job(run, ticks)


def ticking(kind, n, ticks, **keywords):
    """Steps of a model that is already built."""
    return Job(kind(agent="etbd", n=n, ticks=10**12, block=ticks, rng=1, **keywords).step, n * ticks)


AGAINST_MESA = (
    ("24 agents on a grid, NumPy rule", Crowd, PlainCrowd, 24, 5000, "6×"),
    ("The same with a per-agent rule under @jit", CrowdByAgent, PlainCrowd, 24, 5000, "20×"),
    ("1,000 agents", Crowd, PlainCrowd, 1000, 2000, "30×"),
    ("1,000 agents who move, with births and deaths", Herd, PlainHerd, 1000, 500, "5×"),
)


def cases(ticks: int = 500, most: int = 30_000) -> Iterator[Result]:
    for case, ours, plain, n, length, target in AGAINST_MESA:
        ours, theirs = whole_run(ours, n, length), whole_run(plain, n, length)
        yield side_by_side(case, ours, "plain Mesa", theirs, "tick", target, seconds=10)

    chamber = ticking(Chamber, 1000, ticks)
    yield side_by_side(
        "The default Classroom",
        ticking(Classroom, 24, 20 * ticks),
        "Chamber",
        chamber,
        "tick",
        "within 6×",
        3,
    )
    for kind in (Classroom, Foraging, Cooperation):
        case = f"{kind.__name__}, 1,000 agents"
        yield side_by_side(case, ticking(kind, 1000, ticks), "Chamber", chamber, "tick", seconds=3)

    def generations(length):
        Herd(n=200, ticks=length, rng=1).run_model()

    yield Result(
        "200 agents who are replaced, 10,000 ticks",
        once(lambda: generations(10_000)) / 10_000,
        "the same for 1,000 ticks",
        once(lambda: generations(1000)) / 1000,
        "tick",
        peak(lambda: generations(10_000)),
        "the same",
    )

    def crowd(n):
        Classroom(agent="etbd", n=n, ticks=100, rng=1).run_model()

    yield Result(
        f"Classroom, building {most:,} agents and 100 ticks",
        once(lambda: crowd(most)) / most,
        f"the same for {most // 10:,}",
        once(lambda: crowd(most // 10)) / (most // 10),
        "agent",
        peak(lambda: crowd(most)),
        "linear",
    )
