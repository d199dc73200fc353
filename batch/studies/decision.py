"""When a group beats its least noisy member, and when it herds.

Fifteen Q-learners choose between two options for 1,000 rounds, of which the last 500 are counted. The majority is
compared with the member whose payoffs are least noisy. Members learn alone, which is the control, or copy each
other's choices, or learn from each other's real payoffs. To test for herding, the options change places after round
400. This is our own construction, and its results are about the model and not about people.
"""

import pandas as pd

from operantlab.analysis.colors import ALTERNATIVES
from operantlab.batch import sweep
from operantlab.batch.studies import Report
from operantlab.models import Decision

WORLDS: dict[str, dict] = {
    "Steady": {},
    "Reversed": {"phases": "baseline for 400 then advantage=-0.3 for 600"},
}
FACTORS: dict[str, list[float]] = {
    "conformity": [0, 0.1, 0.25, 0.5, 1],
    "approval": [0, 0.25, 0.5, 0.75, 1, 1.5],
    "sharing": [1],
}
WAYS = {"learn alone": ("conformity", 0), "share payoffs": ("sharing", 1), "copy choices": ("conformity", 1)}
AXES = {"conformity": "Weight of copying", "approval": "Approval for agreeing"}


def outcome(model: Decision) -> dict[str, float]:
    """How often the majority and the least noisy member were right."""
    return {"majority": model.majority_right, "best": model.best_right}


def run(repetitions: int = 30, seed: int = 1) -> Report:
    report = Report(__doc__, seed, repetitions)

    def groups_under(design: dict) -> pd.DataFrame:
        return sweep(Decision, design | {"warmup": 500}, repetitions, seed, measure=outcome)

    groups = pd.concat(
        {
            (world, factor): groups_under(values | {factor: levels})
            .rename(columns={factor: "level"})
            .set_index(["level", "repetition"])[["majority", "best"]]
            for world, values in WORLDS.items()
            for factor, levels in FACTORS.items()
        },
        names=["world", "factor"],
    ).sort_index()

    steady = {way: groups.loc["Steady", *condition] for way, condition in WAYS.items()}
    for way, right in steady.items():
        measure = f"Share right when they {way}: majority less the least noisy member"
        lead = right.majority - right.best
        if way == "copy choices":
            report.observe(measure, lead)
        else:
            report.expect(measure, lead, above=0)
    report.observe(
        "Majority's share right: copying choices less learning alone",
        steady["copy choices"].majority - steady["learn alone"].majority,
    )

    report.section("After the options change places")
    after, reversal = "Majority's share right after the reversal", groups.loc["Reversed"].majority
    report.expect(f"{after}, when they learn alone", reversal["conformity", 0], above=0.5)
    report.expect(f"{after}, when they share payoffs", reversal["sharing", 1], above=0.5)
    report.expect(f"{after}, when they copy choices", reversal["conformity", 1], below=0.5)

    report.section(
        "Exploratory conditions",
        """Do groups herd if their members explore less, or gain approval by choosing as the others do? These
        conditions were not planned beforehand, and have no expectations.""",
    )
    firm = groups_under(WORLDS["Reversed"] | {"tau": 0.05, "conformity": [0, 1]})
    for weight, way in enumerate(("learn alone", "copy choices")):
        right = firm.majority[firm.conformity == weight]
        report.observe(f"{after}, when they {way} at temperature 0.05 (exploratory)", right)
    for approval in FACTORS["approval"][1:]:
        report.observe(f"{after}, with approval of {approval} (exploratory)", reversal["approval", approval])

    means = groups.groupby(["world", "factor", "level"]).mean()
    caption = "How often the better option is chosen. The results for approval are exploratory."
    axes = report.figure("herding", caption, 2, sharey=True, panel=(4.2, 3.2))
    for ax, (factor, label) in zip(axes, AXES.items(), strict=True):
        for world, line in zip(WORLDS, ("o--", "o-"), strict=True):
            for measure, name, color in zip(
                means, ("Majority", "Least noisy member"), ALTERNATIVES, strict=False
            ):
                shares = means.loc[world, factor][measure]
                ax.plot(shares, line, color=color, markersize=4, label=f"{name}, {world.lower()} world")
        ax.set(xlabel=label, ylim=(0, 1.03))
    axes[0].set_ylabel("Share of rounds right")
    axes[0].legend(frameon=False, handlelength=3)
    report.table("means", means, "The mean of each condition.")
    return report


if __name__ == "__main__":
    print(run().write("decision"))
