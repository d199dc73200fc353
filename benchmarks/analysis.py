"""The analyses beside a pandas operation that any analysis of the same table must pay for."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from measure import Job, Result, best, peak, side_by_side

from operantlab import analysis
from operantlab.analysis import fit_matching
from operantlab.models import Chamber


def counts(groups: int, conditions: int) -> pd.DataFrame:
    """A table of subjects that undermatch."""
    rng = np.random.default_rng(1)
    reinforcers = rng.integers(20, 400, (2, groups * conditions))
    responses = rng.poisson(20 * reinforcers**0.8)
    columns = dict(zip(["B1", "B2", "R1", "R2"], [*responses, *reinforcers], strict=True))
    return pd.DataFrame({"subject": np.repeat(np.arange(groups), conditions), **columns})


def cases() -> Iterator[Result]:
    many = counts(10_000, 11)
    yield side_by_side(
        "fit_matching, 10,000 groups of 11 conditions",
        Job(lambda: fit_matching(many, by="subject")),
        "pandas groupby sum",
        Job(lambda: many.groupby("subject").sum()),
        target="within 20×",
    )
    some = counts(1_000, 11).assign(ticks=20_000, changeovers=lambda table: table.B1 * table.B2 // 5000)
    residuals = analysis.matching_residuals(some, by="subject")
    model = Chamber(n=50, ticks=20_000, events=True, rng=1)
    model.finish()
    events = model.events()[["AgentID", "tick", "behavior", "reinforcers"]]
    for case, function, table, by in [
        ("fit_matching, 2,000 resamples", partial(fit_matching, bootstrap=2000), some, "subject"),
        ("fit_hyperbola", analysis.fit_hyperbola, some, "subject"),
        ("changeover_profile", analysis.changeover_profile, some, "subject"),
        ("residual_tests", analysis.residual_tests, residuals, "subject"),
        ("bouts", analysis.bouts, events, "AgentID"),
        ("interresponse_times", analysis.interresponse_times, events, "AgentID"),
    ]:
        job = partial(function, table, by=by)
        baseline = best(lambda table=table, by=by: table.groupby(by).sum(), seconds=1)
        case = f"{case}, {len(table):,} rows in {table[by].nunique():,} groups"
        yield Result(case, best(job, 1, 1), "pandas groupby sum", baseline, peak_bytes=peak(job))
