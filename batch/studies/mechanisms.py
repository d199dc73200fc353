"""Which idea of the expectancy organism explains which finding.

The organism is scored on the thirty phenomena at its defaults, and then with each mechanism switched off in turn.
A phenomenon is lost if it was shown, and now clearly is not. The organism is ours, and its defaults were tuned on
these phenomena with every mechanism on. So a loss shows that this organism needs the idea at these settings, and
not that animals do.
"""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from operantlab.analysis.colors import ALTERNATIVES
from operantlab.batch.studies import Report
from operantlab.batch.studies.phenomena import score

OFF = {
    "timing": 0,
    "spacing": 0,
    "recency": 0,
    "habit": 0,
    "spread": 0,
    "contingency": 0,
    "foresight": 0,
    "patience": 0,
    "satiation": 0,
    "persistence": 0,
    "steepness": 1,
}


def run(repetitions: int | None = None, seed: int = 1) -> Report:
    def verdicts(**parameters: Any) -> pd.Series:
        board = score("expectancy", organisms=repetitions, seed=seed, **parameters)
        return board.table().set_index("phenomenon")["verdict"]

    def listed(chosen: pd.Series) -> str:
        return ", ".join(chosen.index[chosen]).replace("_", " ")

    whole = verdicts()
    grid = pd.DataFrame({f"{name}={off}": verdicts(**{name: off}) for name, off in OFF.items()})
    shown = whole == "shows"
    lost, unclear = ~grid[shown].isin(["shows", "unclear"]), grid[shown] == "unclear"
    losses = [(off, (grid[off] == "shows").sum(), listed(lost[off]), listed(unclear[off])) for off in grid]
    report = Report(__doc__, seed, repetitions or "each procedure's own")
    report.observe("Phenomena shown with every mechanism on", [shown.sum()])
    report.observe("Phenomena that are lost without one or another mechanism", [lost.any(axis=1).sum()])
    draw(
        lost,
        unclear,
        report.figure("losses", "What is lost when one mechanism is switched off.", panel=(7, 5)),
    )
    table = pd.DataFrame(losses, columns=["setting", "shown", "lost", "unclear"])
    report.table("losses", table, "How many phenomena each setting shows, and which it loses.")
    report.table("verdicts", grid.assign(defaults=whole), "Every verdict.")
    return report


def draw(lost: pd.DataFrame, unclear: pd.DataFrame, ax: Axes) -> None:
    """A column for each setting, and a row for each phenomenon that some setting affects."""
    affected = lost.index[(lost | unclear).any(axis=1)]
    for label, cells, fill in (("Lost", lost, ALTERNATIVES[0]), ("Unclear", unclear, "white")):
        rows, columns = cells.loc[affected].to_numpy().nonzero()
        ax.scatter(columns, rows, s=70, facecolor=fill, edgecolor=ALTERNATIVES[0], label=label, zorder=2)
    ax.set_xticks(range(lost.shape[1]), lost.columns, rotation=40, ha="right", rotation_mode="anchor")
    ax.set_yticks(range(len(affected)), [name.replace("_", " ").capitalize() for name in affected])
    ax.invert_yaxis()
    ax.grid(color="0.9")
    ax.legend(frameon=False, loc="center left", bbox_to_anchor=(1, 0.5))


if __name__ == "__main__":
    print(run().write("mechanisms"))
