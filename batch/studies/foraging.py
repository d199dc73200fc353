"""The ideal free distribution as group matching.

Thirty foragers share two patches. In an ideal free distribution the ratio of foragers equals the ratio of food,
so that group matching has a slope of 1. Baum & Kraft (1998) found undermatching, a lower slope, in a flock of
pigeons. This model is our own construction and does not copy their apparatus, so only the direction is compared.
The results are about the model and not about birds.
"""

import pandas as pd

from operantlab.analysis import fit_matching, plot_matching
from operantlab.batch import sweep
from operantlab.batch.studies import Report
from operantlab.models import Foraging

PATCHES = [f"conc RI {a} RI {b}" for a, b in ((2, 12), (2, 4), (3, 3), (4, 2), (12, 2))]
AGENTS = {"etbd": "ETBD", "q": "Q-learning", "melioration": "Melioration", "wsls": "Win-stay, lose-shift"}
SESSION = {"patches": PATCHES, "ticks": 2500, "warmup": 1000}
FORAGERS, ABILITY, FOOD = ((f"{name}1", f"{name}2") for name in ("foragers", "ability", "food"))


def distribution(model: Foraging) -> dict[str, float]:
    """The foragers, food and ability in each patch, as one row."""
    return {f"{name}{patch}": value for (patch, name), value in model.distribution().stack().items()}


def run(repetitions: int = 10, seed: int = 1) -> Report:
    report = Report(__doc__, seed, repetitions)
    flocks = sweep(Foraging, SESSION | {"agent": list(AGENTS)}, repetitions, seed, measure=distribution)
    fits = fit_matching(flocks, ["agent", "repetition"], FORAGERS, FOOD)
    axes = report.figure("group_matching", "All flocks of each kind.", 2, 2, sharex=True, sharey=True)
    for ax, (agent, title) in zip(axes.flat, AGENTS.items(), strict=True):
        report.expect(
            f"{title}: slope of group matching", fits.a[fits.agent == agent], below=1, basis="published"
        )
        plot_matching(flocks[flocks.agent == agent], responses=FORAGERS, reinforcers=FOOD, ax=ax)
        ax.set(title=title, xlabel="log food ratio", ylabel="log forager ratio")
    report.table("fits", fits, "Each flock's fit.")

    report.section(
        "Travel and unequal competitors",
        "With an advantage, half the flock is three times as likely to get an item.",
    )
    slopes = {(AGENTS[agent], "default"): a for agent, a in fits.groupby("agent", sort=False).a}
    changes = [{"travel": 0}, {"travel": 10}, {"advantage": 3}]
    for agent in ("etbd", "q"):
        for change in changes:
            table = sweep(
                Foraging, SESSION | change | {"agent": agent}, repetitions, seed, measure=distribution
            )
            ((name, value),) = change.items()
            counted = {f"{name} {value}": FORAGERS} | (
                {"the same, by ability": ABILITY} if name == "advantage" else {}
            )
            for label, columns in counted.items():
                slopes[AGENTS[agent], label] = fit_matching(table, "repetition", columns, FOOD).a
                report.observe(f"{AGENTS[agent]}, {label}: slope", slopes[AGENTS[agent], label])
    means = pd.Series({key: a.mean() for key, a in slopes.items()}).round(2).rename_axis(["agent", "flock"])
    table = means.reset_index(name="a").pivot_table("a", "flock", "agent", sort=False)
    report.table("slopes", table, "Mean slopes over five pairs of patches, in ticks 1,001 to 2,500.")
    report.table("flocks", flocks, "Each session.")
    return report


if __name__ == "__main__":
    print(run().write("foraging"))
