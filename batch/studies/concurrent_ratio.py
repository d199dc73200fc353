"""Concurrent ratio schedules: preference grows with the difference between the ratios.

An ETBD organism chooses between RR 5 and a larger ratio. On ratio schedules every response on the leaner side
is a loss, and animals come to respond almost only on the richer side. We take that as a share above 0.9.
"""

from itertools import pairwise

from operantlab.analysis.colors import ALTERNATIVES, OTHER
from operantlab.batch import sweep
from operantlab.batch.studies import Report
from operantlab.models import Chamber

RATIOS = [5, 6, 10, 25, 100]


def run(repetitions: int = 200, seed: int = 1) -> Report:
    report = Report(__doc__, seed, repetitions)
    ratios = {f"conc RR 5 RR {ratio}": ratio for ratio in RATIOS}
    design = {"schedule": list(ratios), "n": repetitions, "ticks": 20_500, "warmup": 500}
    counts = sweep(Chamber, design, seed=seed)
    counts = counts.assign(ratio=counts.schedule.map(ratios), share=counts.B1 / (counts.B1 + counts.B2))
    share = counts.pivot(index="AgentID", columns="ratio", values="share")

    report.compare("Share on RR 5 against RR 5", 0.5, share[5])
    for smaller, larger in pairwise(RATIOS):
        report.observe(f"Share on RR 5 against RR {larger}", share[larger])
        report.expect(f"Its rise from RR {smaller} to RR {larger}", share[larger] - share[smaller], above=0)
    report.expect("Nearly exclusive preference against RR 100, as in animals", share[100], above=0.9)

    ax = report.figure("preference", "Each organism's share of responses on RR 5, and the mean.")
    ax.plot(counts.ratio, counts.share, ".", color=OTHER, alpha=0.2)
    ax.plot(share.mean(), "o-", color=ALTERNATIVES[0])
    ax.set(xscale="log", xlabel="The other ratio", ylabel="Share of responses on RR 5", ylim=(0.3, 1))
    ax.set_xticks(RATIOS, map(str, RATIOS))
    ax.minorticks_off()
    report.table("counts", counts, "Each session's totals.")
    return report


if __name__ == "__main__":
    print(run().write("concurrent_ratio"))
