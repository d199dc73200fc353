"""Extinction and resurgence.

A target response is reinforced, then extinguished while an alternative is reinforced, and then nothing is
reinforced. In animals the target returns for a while: it resurges. The procedure and its values are our own.

A rise alone proves little, because any behavior may rise when the alternative stops paying. So a control group
never has the target reinforced: resurgence is the rise beyond theirs. A third group has plain extinction. The
Q-learners have other behavior as a third action, so that they can stop responding.
"""

from operantlab.analysis import plot_acquisition
from operantlab.batch import sweep
from operantlab.batch.studies import Report
from operantlab.models import Chamber

PHASE, BLOCK = 3000, 100
GROUPS = {
    "resurgence": ["conc RI 10 EXT", "conc EXT RI 10", "conc EXT EXT"],
    "never reinforced": ["conc EXT EXT", "conc EXT RI 10", "conc EXT EXT"],
    "plain extinction": ["conc RI 10 EXT", "conc EXT EXT", "conc EXT EXT"],
}
NAMES = {"etbd": "ETBD", "q": "Q-learning"}


def run(repetitions: int = 100, seed: int = 1) -> Report:
    report = Report(__doc__, seed, repetitions)
    groups = {
        " then ".join(f"{s} for {PHASE} ticks" for s in phases): name for name, phases in GROUPS.items()
    }
    design = {"schedule": list(groups), "agent": "etbd+q", "other_behavior": "always", "block": BLOCK}
    blocks = sweep(Chamber, design | {"n": repetitions}, seed=seed, measure=Chamber.blocks)
    blocks = blocks.assign(group=blocks.schedule.map(groups), Target=blocks.B1, Alternative=blocks.B2)

    caption = f"Responses per {BLOCK} ticks, with 95% intervals. Vertical lines divide the phases."
    rows = report.figure("resurgence", caption, 3, 2, panel=(3.7, 2.8), sharex=True, sharey="row")
    for axes, (kind, name) in zip(rows, NAMES.items(), strict=True):
        own = blocks[blocks.kind == kind]
        target = own.pivot(index="AgentID", columns=["tick", "group"], values="B1").T.sort_index()
        # The mean rate in the 500 ticks before each of these moments, by organism and group.
        trained, extinguished, test = (
            target.loc[end - 499 : end].groupby("group").mean().T
            for end in (PHASE, 2 * PHASE, 2 * PHASE + 500)
        )
        fall, rise = extinguished - trained, test - extinguished
        report.section(name, f"Changes in target responses per {BLOCK} ticks, between windows of 500 ticks.")
        report.expect(f"{name}: extinction lowers the target", fall["plain extinction"], below=0)
        report.expect(f"{name}: so does reinforcing the alternative", fall["resurgence"], below=0)
        report.expect(f"{name}: the target rises in the test", rise["resurgence"], above=0)
        beyond = rise["resurgence"] - rise["never reinforced"]
        report.expect(f"{name}: it rises more than if it had never been reinforced", beyond, above=0)

        for ax, group in zip(axes, GROUPS, strict=True):
            plot_acquisition(own[own.group == group], y=["Target", "Alternative"], ax=ax)
            ax.set(title=f"{name}, {group}", ylabel="Responses")
            for tick in (PHASE, 2 * PHASE):
                ax.axvline(tick, color="gray", linewidth=0.8)
            ax.label_outer()
            ax.get_legend().set_visible(ax is rows[0, 2])
    means = blocks.groupby(["kind", "group", "phase", "tick"])[["Target", "Alternative"]].mean()
    report.table("rates", means, "Mean responses in each block.")
    return report


if __name__ == "__main__":
    print(run().write("resurgence"))
