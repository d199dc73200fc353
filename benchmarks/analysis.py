"""The matching fit beside the pandas operations that any analysis of the same table must pay for."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from measure import Result, best, peak

from operantlab.analysis import fit_matching


def counts(groups: int, conditions: int) -> pd.DataFrame:
    """A table of subjects that undermatch."""
    rng = np.random.default_rng(1)
    reinforcers = rng.integers(20, 400, (2, groups * conditions))
    responses = rng.poisson(20 * reinforcers**0.8)
    columns = dict(zip(["B1", "B2", "R1", "R2"], [*responses, *reinforcers], strict=True))
    return pd.DataFrame({"subject": np.repeat(np.arange(groups), conditions), **columns})


def cases() -> Iterator[Result]:
    """Many small groups, then one large table."""
    many = counts(10_000, 11)
    yield Result(
        "fit_matching, 10,000 groups of 11 conditions",
        best(lambda: fit_matching(many, by="subject")),
        "pandas groupby sum",
        best(lambda: many.groupby("subject").sum()),
        peak_bytes=peak(lambda: fit_matching(many, by="subject")),
        target="at most 20 times the baseline",
    )
    large = counts(1_000, 1_000)
    with TemporaryDirectory() as folder:
        large.to_csv(file := Path(folder, "counts.csv"), index=False)
        yield Result(
            "fit_matching, a million rows in 1,000 groups",
            best(lambda: fit_matching(large, by="subject")),
            "pandas.read_csv",
            best(lambda: pd.read_csv(file)),
            peak_bytes=peak(lambda: fit_matching(large, by="subject")),
            target="at most 3 times the baseline",
        )
