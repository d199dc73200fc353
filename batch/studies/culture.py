"""Whether a group's practice outlives its founders.

Four Q-learners are taught a practice that costs each of them, and the group is then paid only when all keep it. One
member is replaced every 100 rounds, so the last founder leaves 400 rounds after the teaching. The measure is the
percent of choices that keep the practice from 801 to 2,800 rounds after it.

If the practice is handed down and kept up by its bonus, later generations should keep it more than in two controls.
In one, the bonus is offered but the founders were never taught. In the other, they were taught but the bonus ends with
the teaching. Paying the bonus regardless is no control, because a newcomer then mostly sticks with whatever it tried
first. This is our own construction, and its results are about the model and not about people.
"""

import pandas as pd

from operantlab.analysis.colors import ALTERNATIVES
from operantlab.batch import sweep
from operantlab.batch.studies import Report
from operantlab.models import Culture

TEACHING, AFTER, BLOCK = 200, 2800, 100
TRADITION = "taught and paid"
CONDITIONS: dict[str, dict] = {
    TRADITION: {"teaching": TEACHING, "ticks": TEACHING + AFTER},
    "never taught": {"teaching": 0, "ticks": AFTER},
    "bonus ended": {"teaching": TEACHING, "phases": f"baseline for {TEACHING} then bonus=0 for {AFTER}"},
}
WATCHING = {0: "Without watching", 1: "With watching"}


def course(model: Culture) -> pd.DataFrame:
    """The percent of choices that kept the practice in each block, by the rounds since the teaching."""
    blocks = model.blocks(by=[]).groupby("Step")[["B_practice", "ticks"]].sum()
    return pd.DataFrame(
        {"round": blocks.index * BLOCK - model.teaching, "kept": 100 * blocks.B_practice / blocks.ticks}
    ).reset_index(drop=True)


def run(repetitions: int = 100, seed: int = 1) -> Report:
    report = Report(__doc__, seed, repetitions)
    design = {"observation": list(WATCHING), "block": BLOCK}
    blocks = pd.concat(
        sweep(Culture, design | condition, repetitions, seed, measure=course).assign(history=name)
        for name, condition in CONDITIONS.items()
    )
    late = blocks[blocks["round"] > 800].groupby(["observation", "history", "repetition"]).kept.mean()
    for observation, title in WATCHING.items():
        kept = late[observation, TRADITION]
        report.expect(f"{title}: percent kept by later generations, {TRADITION}", kept, above=50)
        for control in list(CONDITIONS)[1:]:
            report.expect(f"{title}: {TRADITION} less {control}", kept - late[observation, control], above=0)
    gain = late[1, TRADITION] - late[0, TRADITION]
    report.expect(f"{TRADITION.capitalize()}: watching less not watching", gain, above=0)

    caption = "The dashed line marks the last founder's leaving."
    axes = report.figure("generations", caption, 2, panel=(3.9, 3.2), sharey=True)
    means = blocks.groupby(["observation", "history", "round"]).kept.mean()
    for ax, (observation, title) in zip(axes, WATCHING.items(), strict=True):
        for name, color in zip(CONDITIONS, ALTERNATIVES, strict=False):
            ax.plot(means[observation, name], color=color, label=name.capitalize())
        ax.axvline(400, color="gray", linestyle="--", linewidth=0.9)
        ax.set(title=title, xlabel="Rounds since the teaching", ylim=(0, 102))
    axes[0].set_ylabel("Percent keeping the practice")
    axes[0].legend(frameon=False)
    report.table("groups", late.to_frame(), "Each group's later generations.")
    return report


if __name__ == "__main__":
    print(run().write("culture"))
