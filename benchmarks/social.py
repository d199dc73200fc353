"""Social models with ETBD organisms, beside the chamber and pyetbd."""

from collections.abc import Iterator

import peers
from measure import Result, best, once, peak

from operantlab.models import Chamber, Classroom, Cooperation, Foraging, SocialModel, grid


class Crowd(SocialModel):
    """Now and then, a neighbor who is also waving reinforces a wave. It pays about as often as the chamber."""

    behaviors = ("wave", "nod")

    def make_space(self):
        return grid(self)

    def rule(self, group):
        return group.did("wave") & (self.rng.random(len(group)) < 0.02 * group.neighbors("wave"))


class CrowdByAgent(Crowd):
    rule = SocialModel.rule

    def rule_for(self, agent, group):
        return group.did("wave", agent) and self.random.random() < 0.02 * group.neighbors("wave", agent)


def per_tick(kind, n, ticks, **keywords):
    """Seconds per agent-tick, in steps of a model that is already built."""
    model = kind(agent="etbd", n=n, ticks=10 * ticks, block=ticks, rng=1, **keywords)
    return best(model.step) / (n * ticks)


def cases(ticks: int = 2000, most: int = 100_000) -> Iterator[Result]:
    chamber = per_tick(Chamber, 1000, ticks)
    for kind, limit in ((Crowd, 2), (Classroom, 3), (Foraging, 3), (Cooperation, 3)):
        case = f"{'A simple NumPy rule' if kind is Crowd else kind.__name__}, 1,000 agents"
        seconds = per_tick(kind, 1000, ticks)
        yield Result(case, seconds, "Chamber", chamber, "tick", target=f"within {limit}×")
    # Nearly every round of the game is reinforced, and selecting parents is the costly part of ETBD.
    rich = per_tick(Chamber, 1000, ticks, schedule="conc CRF CRF", **{
        name: Cooperation.agent_defaults[name] for name in ("classes", "fdf_mean")
    })  # fmt: skip
    yield Result("Cooperation, 1,000 agents", seconds, "Chamber, every tick reinforced", rich, "tick")

    for case, kind, target in (
        ("A class of 24", Classroom, "15×"),
        ("A per-agent rule, 24 agents", CrowdByAgent, "5×"),
    ):
        yield Result(case, per_tick(kind, 24, ticks), "pyetbd", peers.pyetbd(), "tick", target=target)

    for kind in (Classroom, Foraging, Cooperation):

        def job(n, kind=kind):
            kind(agent="etbd", n=n, ticks=100, rng=1).run_model()

        yield Result(
            f"{kind.__name__}, building {most:,} agents and 100 ticks",
            once(lambda: job(most)) / most,
            f"the same for {most // 10:,}",
            once(lambda: job(most // 10)) / (most // 10),
            "agent",
            peak(lambda: job(most)),
            "linear",
        )
