"""Interventions in a simulated classroom, with their controls.

Twenty-four students are on task, disruptive or otherwise off task. The work, the teacher and disrupting neighbors
reinforce them, and an intervention changes only those contingencies. The classroom is our own construction, so
nothing here has a published value, and the results are about the model and not about children.
"""

from typing import Any

import numpy as np
import pandas as pd

from operantlab.analysis import plot_multiple_baseline, plot_phases
from operantlab.batch import sweep
from operantlab.batch.studies import Report
from operantlab.models import Classroom

AGENTS = {"etbd": "ETBD", "q": "Q"}
SESSION = {"ticks": 3000, "warmup": 1000, "block": 50}
PRIZE = {"game": True, "game_marks": False}
ONE_THIRD = {"peer_sensitive": 1 / 3}
CONDITIONS: dict[str, dict[str, Any]] = {
    "baseline": {},
    "differential reinforcement": {"differential": True},
    "planned ignoring": {"ignoring": True},
    "planned ignoring, half integrity": {"ignoring": True, "ignoring_integrity": 0.5},
    "planned ignoring, zero integrity": {"ignoring": True, "ignoring_integrity": 0},
    "noncontingent attention": {"noncontingent": True},
    "reseating": {"phases": "baseline for 700 then reseating for 2300"},
    "game": {"game": True},
    "game, marks only": {"game": True, "game_prize": "none"},
    "game, prize only": PRIZE,
    "game, prize regardless": PRIZE | {"game_prize": "regardless"},
    "no peer attention": {"peer_attention": 0},
    "together": ONE_THIRD | {"seating": "together"},
    "apart": ONE_THIRD | {"seating": "apart"},
    "together, keen peers": ONE_THIRD | {"seating": "together", "peer_attention": 0.3},
    "apart, keen peers": ONE_THIRD | {"seating": "apart", "peer_attention": 0.3},
    "together, no peer attention": ONE_THIRD | {"seating": "together", "peer_attention": 0},
    "apart, no peer attention": ONE_THIRD | {"seating": "apart", "peer_attention": 0},
}
LABEL = "Disruptive (% of ticks)"


def likeness(model: Classroom) -> float:
    """How much more two students' disruption correlates from block to block if they are neighbors."""
    series = model.record().pivot_table("percent_disruptive", "tick", "AgentID")
    seats = model.students()[["column", "row"]].to_numpy()
    distance, correlation = abs(seats[:, None] - seats).sum(axis=2), series.corr().to_numpy()
    return float(np.nanmean(correlation[distance == 1]) - np.nanmean(correlation[distance > 1]))


def measure(model: Classroom) -> dict[str, float]:
    """Disruption in the class and among its peer-sensitive students, and the likeness of neighbors."""
    totals = model.totals().groupby("AgentID")[["B2", "ticks"]].sum()[model.sensitive].sum()
    return {
        "disruptive": model.percent("disruptive"),
        "sensitive": 100 * totals.B2 / totals.ticks,
        "likeness": likeness(model),
    }


def run(repetitions: int = 10, seed: int = 1) -> Report:
    report = Report(__doc__, seed, repetitions)
    design = [SESSION | values | {"agent": agent} for values in CONDITIONS.values() for agent in AGENTS]
    runs = sweep(Classroom, design, repetitions, seed, measure=measure)
    runs = runs[["agent", "repetition", "disruptive", "sensitive", "likeness"]]
    runs.insert(0, "condition", np.repeat(list(CONDITIONS), len(AGENTS) * repetitions))
    draw_designs(report, seed)
    for agent, title in AGENTS.items():
        report.section(
            f"{title} students", "Differences are in percent of ticks, between runs with the same seed."
        )
        judge(report, runs[runs.agent == agent].pivot(index="repetition", columns="condition"))
    report.section("All conditions")
    whole_class = runs[~runs.condition.str.startswith(("together", "apart"))]
    means = whole_class.pivot_table("disruptive", "condition", "agent", sort=False).rename(columns=AGENTS)
    report.table(
        "disruption", means.round(1), "Mean percent of ticks spent disrupting, in ticks 1,001 to 3,000."
    )
    report.table("runs", runs, "Each run.")
    return report


def judge(report: Report, runs: pd.DataFrame) -> None:
    """The effects and controls for one kind of student."""
    level, sensitive = runs["disruptive"], runs["sensitive"]
    change = level.sub(level["baseline"], axis=0)
    report.observe("Disruption in baseline", level["baseline"])
    for name in ("differential reinforcement", "planned ignoring", "game", "game, marks only"):
        report.expect(f"Change under {name}", change[name], below=0)
    for name in (
        "planned ignoring, half integrity",
        "noncontingent attention",
        "reseating",
        "game, prize only",
    ):
        report.observe(f"Change under {name}", change[name])
    report.compare(
        "Control: change with zero integrity", 0, change["planned ignoring, zero integrity"], basis="exact"
    )
    report.observe(
        "Control: earned prize less prize regardless",
        level["game, prize only"] - level["game, prize regardless"],
    )
    report.observe("Extra correlation between neighbors", runs["likeness"]["baseline"])
    report.compare(
        "Control: extra correlation between neighbors with no peer attention",
        0,
        runs["likeness"]["no peer attention"],
        basis="ours",
        sd=0.06,
    )
    report.observe(
        "Eight peer-sensitive students, apart less together", sensitive["apart"] - sensitive["together"]
    )
    keen = sensitive["apart, keen peers"] - sensitive["together, keen peers"]
    report.expect("Disruption seated apart less together, when peers attend with chance 0.3", keen, below=0)
    alone = sensitive["apart, no peer attention"] - sensitive["together, no peer attention"]
    report.compare("Control: seating with no peer attention", 0, alone, basis="exact")


def draw_designs(report: Report, seed: int) -> None:
    """A reversal for each kind of student, and a multiple baseline across three classes."""
    abab = " then ".join(
        ["Baseline: baseline for 4000 then Differential reinforcement: differential for 2400"] * 2
    )
    axes = report.figure(
        "abab", "A reversal in one class of each kind. A session is 400 ticks.", 1, 2, panel=(8, 2.8)
    )
    records = [sessions(agent, abab, seed) for agent in AGENTS]
    for ax, record, title in zip(axes, records, AGENTS.values(), strict=True):
        plot_phases(record, x="Session", y=LABEL, phase="phase_name", ax=ax)
        ax.text(1.01, 0.5, title, transform=ax.transAxes, va="center")
    report.table("students", pd.concat(records), "Each student's own record in the reversal.")

    starts = (3200, 5200, 7200)
    plans = [f"Baseline: baseline for {t} then Planned ignoring: ignoring for {10_000 - t}" for t in starts]
    tiers = pd.concat(
        sessions("etbd", plan, seed + k).assign(tier=f"Class {k + 1}") for k, plan in enumerate(plans)
    )
    axes = report.figure(
        "multiple_baseline", "Three ETBD classes.", 1, 3, panel=(8, 1.7), sharex=True, sharey=True
    )
    plot_multiple_baseline(tiers, "tier", x="Session", y=LABEL, phase="phase_name", axes=list(axes))


def sessions(agent: str, phases: str, seed: int) -> pd.DataFrame:
    """Each student's record in sessions of 400 ticks."""
    model = Classroom(agent, phases=phases, block=400, rng=seed)
    model.run_model()
    return model.record().rename(columns={"Step": "Session", "percent_disruptive": LABEL})


if __name__ == "__main__":
    print(run().write("classroom"))
