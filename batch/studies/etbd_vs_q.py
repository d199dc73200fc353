"""ETBD beside Q-learning on the same schedules: which results tell them apart.

This study is our own. Both kinds have their default parameters, so a difference belongs to these two models as
their sources set them, not to every setting of each theory. A measure tells them apart if the middle 90% of the
two kinds' organisms do not overlap, so that one subject's data would be enough.
"""

import pandas as pd

from operantlab import analysis
from operantlab.batch import sweep
from operantlab.batch.studies import Report
from operantlab.models import Chamber

PAIRS = [(t, 140 - t) for t in range(20, 121, 10)]
PROCEDURES = {
    "concurrent": [f"conc RI {a} RI {b}" for a, b in PAIRS],
    "magnitude": [f"conc RI {a} mag 2 RI {b}" for a, b in PAIRS],
    "delay": [f"conc RI {a} RI {b} COD 2" for a, b in PAIRS],
    "single": [f"RI {t}" for t in (1, 2, 3, 5, 8, 10, 18, 25, 68, 112, 200)],
    "ratio": ["conc RR 5 RR 10"],
}
SUBJECT = ["kind", "AgentID"]
NAMES = {"etbd": "ETBD", "q": "Q-learning"}


def run(repetitions: int = 20, seed: int = 1) -> Report:
    report = Report(__doc__, seed, repetitions)
    procedure = {schedule: name for name, schedules in PROCEDURES.items() for schedule in schedules}
    design = {
        "schedule": list(procedure),
        "agent": "etbd+q",
        "n": repetitions,
        "ticks": 25_000,
        "warmup": 5000,
    }
    counts = sweep(Chamber, design, seed=seed)
    data = dict(list(counts.groupby(counts.schedule.map(procedure))))
    subjects = measures(data)

    report.section("Side by side")
    low, high = (subjects.groupby("kind").quantile(q).T for q in (0.05, 0.95))
    apart = (low.etbd > high.q) | (low.q > high.etbd)
    for measure, values in subjects.items():
        for kind, name in NAMES.items():
            report.observe(f"{measure}: {name}", values[kind])
    table = subjects.groupby("kind").median().T.assign(tells_apart=apart).rename_axis("measure")
    report.table("side_by_side", table, "The medians, and whether each measure tells the kinds apart.")
    report.table("subjects", subjects, "Each organism's measures.")
    caption = "All organisms of each kind, pooled."
    matching, changeovers, single = report.figure("etbd_vs_q", caption, 3, panel=(3.9, 3.6))
    analysis.plot_matching(data["concurrent"], by="kind", ax=matching)
    analysis.plot_changeover_profile(data["concurrent"], by="kind", ax=changeovers)
    analysis.plot_hyperbola(data["single"], by="kind", ax=single)

    lists = ["; ".join(apart.index[apart == answer]) or "none" for answer in (True, False)]
    report.section("What tells them apart", "These do: {}.\n\nThese do not: {}.".format(*lists))
    for kind, name in NAMES.items():
        exponents = subjects.loc[kind, "Exponent a"]
        report.compare(f"{name} has the exponent of animals, to within 0.1", 0.8, exponents, within=0.1)
    return report


def measures(data: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """One row for each organism, and one column for each measure."""
    fits = {
        name: analysis.fit_matching(data[name], SUBJECT).set_index(SUBJECT) for name in list(PROCEDURES)[:3]
    }
    profile = analysis.changeover_profile(data["concurrent"], SUBJECT).set_index(SUBJECT)
    hyperbola = analysis.fit_hyperbola(data["single"], SUBJECT).set_index(SUBJECT)
    total = data["concurrent"].groupby(SUBJECT)[["B1", "B2", "changeovers"]].sum()
    ratio = data["ratio"].set_index(SUBJECT)
    return pd.DataFrame(
        {
            "Exponent a": fits["concurrent"].a,
            "Bias log b": fits["concurrent"].log_b,
            "Variance that matching accounts for": fits["concurrent"].pvaf,
            "Peak changeovers per 500 ticks": profile.co_max,
            "Responses per changeover": (total.B1 + total.B2) / total.changeovers,
            "Bias log b for a double reinforcer": fits["magnitude"].log_b,
            "Change in a with a changeover delay of 2": fits["delay"].a - fits["concurrent"].a,
            "Variance that the hyperbola accounts for": hyperbola.pvaf,
            "Share on RR 5 against RR 10": ratio.B1 / (ratio.B1 + ratio.B2),
        }
    )


if __name__ == "__main__":
    print(run().write("etbd_vs_q"))
