"""Turning rates into counts, and telling counts from means."""

import numpy as np
import pandas as pd

from ...analysis.columns import HOUR, counts, rate_columns, seconds_counted


def with_counts(table: pd.DataFrame, ticks: int | None = None) -> pd.DataFrame:
    """The table with a whole count, such as B1, for each that it has only as a rate, such as B1_per_min."""
    rates = rate_columns(table)
    if not rates:
        return table
    seconds = ticks or seconds_counted(table)
    if seconds is None:
        seconds = HOUR
    return table.assign(
        **{name: np.round(counts(table, rate) * seconds / unit) for name, (rate, unit) in rates.items()}
    )


def sessions_averaged(table: pd.DataFrame, found: dict[str, np.ndarray]) -> np.ndarray:
    """How many sessions are behind each row. Fractions are means only if the table says so, since rates look alike."""
    fractions = [name for name, values in found.items() if (values % 1 > 0).any()]
    if not fractions:
        return np.ones(len(table), int)
    if "sessions" not in table:
        raise ValueError(
            f"{fractions[0]} holds fractions, so it is not a count. If the numbers are rates, call their columns "
            "B1_per_min, R1_per_min (or R1_per_hour) and so on. If they are means over sessions, add a column "
            "sessions that says over how many."
        )
    return np.fmax(counts(table, "sessions"), 1)
