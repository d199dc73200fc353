"""Rapidly changing reinforcer ratios, after Davison & Baum (2000).

Seven unsignalled components, with ratios from 27:1 to 1:27, come in random order and last ten reinforcers each.
Pigeons' sensitivity rises with each reinforcer and levels off after about eight. Nothing signals a component,
so we expect it to start near zero.

Here reinforcers are scheduled dependently, one every 10 ticks overall. There is no changeover delay and no
blackout between components. The expectations are the pattern, not the pigeons' values.

Two things can make the first value negative. Choice carries over from the last component, which is seldom the
same one. And a wait for the first reinforcer holds more responses when it is spent on the wrong side.
"""

import pandas as pd

from operantlab.analysis import fit_matching, plot_acquisition
from operantlab.batch import sweep
from operantlab.batch.studies import Report
from operantlab.models import Chamber

RATIOS = [27, 9, 3, 1, 1 / 3, 1 / 9, 1 / 27]
COMPONENTS = [f"(conc RI {10 * (1 + 1 / ratio):g} RI {10 * (1 + ratio):g} dependent)" for ratio in RATIOS]
SCHEDULE = f"mix {' '.join(COMPONENTS)} every 10 reinforcers shuffled"
NAMES = {"etbd": "ETBD", "q": "Q-learning"}


def by_successive_reinforcer(model: Chamber) -> pd.DataFrame:
    """The responses in each component, by how many of its reinforcers came before them."""
    events = model.events()
    events = events.assign(
        reinforcer=(events.groupby("AgentID").reinforcers.cumsum() - events.reinforcers) % 10,
        B1=events.behavior == 0,
        B2=events.behavior == 1,
    )
    return events[events.tick > 5000].groupby(["component", "reinforcer"])[["B1", "B2"]].sum()


def run(repetitions: int = 20, seed: int = 1) -> Report:
    report = Report(__doc__, seed, repetitions)
    design = {"schedule": SCHEDULE, "agent": list(NAMES), "ticks": 80_000, "events": True}
    counts = sweep(Chamber, design, repetitions, seed, measure=by_successive_reinforcer)
    # Sensitivity is to the arranged ratio: before the first reinforcer there is no obtained one.
    counts = counts.assign(R1=[RATIOS[k - 1] for k in counts.component], R2=1).drop(columns="schedule")
    fits = fit_matching(counts, by=["agent", "repetition", "reinforcer"])

    for kind, name in NAMES.items():
        a = fits[fits.agent == kind].pivot(index="repetition", columns="reinforcer", values="a")
        report.compare(f"{name}: a before the first reinforcer, to within 0.1", 0, a[0], within=0.1)
        report.observe(f"{name}: a after nine reinforcers", a[9])
        report.expect(f"{name}: a rises from none to nine", a[9] - a[0], above=0)
        early, late = a[4] - a[0], a[9] - a[5]
        report.expect(
            f"{name}: it levels off (gain from 0 to 4 less that from 5 to 9)", early - late, above=0
        )

    ax = report.figure("sensitivity", "Mean sensitivity, with 95% intervals.", panel=(5, 3.5))
    plot_acquisition(fits.assign(agent=fits.agent.map(NAMES)), by="agent", x="reinforcer", y="a", ax=ax)
    ax.axhline(0, color="gray", linestyle="--", linewidth=0.8)
    ax.set(xlabel="Reinforcers so far in the component", ylabel="Sensitivity a", xticks=range(10))
    report.table("fits", fits, "Each organism's fit after each successive reinforcer.")
    report.table("counts", counts, "The responses behind the fits.")
    return report


if __name__ == "__main__":
    print(run().write("davison_baum"))
