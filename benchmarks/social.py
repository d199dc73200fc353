"""Social models with ETBD organisms, beside the chamber and pyetbd."""

from collections.abc import Iterator

import peers
from measure import Job, Result, once, peak, side_by_side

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


def ticking(kind, n, ticks, **keywords):
    """Steps of a model that is already built."""
    return Job(kind(agent="etbd", n=n, ticks=10**12, block=ticks, rng=1, **keywords).step, n * ticks)


def cases(ticks: int = 500, most: int = 100_000) -> Iterator[Result]:
    chamber = ticking(Chamber, 1000, ticks)
    for kind, limit in ((Crowd, 2), (Classroom, 3), (Foraging, 3), (Cooperation, 3)):
        case = f"{'A simple NumPy rule' if kind is Crowd else kind.__name__}, 1,000 agents"
        yield side_by_side(case, ticking(kind, 1000, ticks), "Chamber", chamber, "tick", f"within {limit}×")
    # Nearly every round of the game is reinforced, and selecting parents is the costly part of ETBD.
    like_the_game = {name: Cooperation.agent_defaults[name] for name in ("classes", "fdf_mean")}
    rich = ticking(Chamber, 1000, ticks, schedule="conc CRF CRF", **like_the_game)
    yield side_by_side(
        case, ticking(Cooperation, 1000, ticks), "Chamber, every tick reinforced", rich, "tick"
    )

    for case, kind, target in (
        ("A class of 24", Classroom, "15×"),
        ("A per-agent rule, 24 agents", CrowdByAgent, "5×"),
    ):
        yield side_by_side(case, ticking(kind, 24, 4 * ticks), "pyetbd", peers.pyetbd(), "tick", target)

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
