"""How a benchmark is measured: ours beside a baseline, in the same run.

Each other module here has a function `cases()` that yields `Result`s; `python benchmarks` prints them all.
"""

import time
import tracemalloc
from collections.abc import Callable
from dataclasses import dataclass


@dataclass
class Result:
    """One comparison. Both times are seconds for the same unit of work."""

    case: str
    seconds: float
    baseline: str
    baseline_seconds: float
    unit: str = "run"
    peak_bytes: int | None = None
    target: str = ""


@dataclass
class Job:
    """Something to time, and how many units of work one run of it does."""

    run: Callable[[], object]
    units: int = 1

    def seconds(self) -> float:
        """For one unit."""
        return best(self.run) / self.units


def best(job: Callable[[], object], repeats: int = 3, seconds: float = 3.0) -> float:
    """Seconds that one job takes."""
    return by_turns([job], repeats, seconds)[0]


def by_turns(jobs: list[Callable[[], object]], repeats: int, seconds: float) -> list[float]:
    """Seconds that each job takes, after a run that warms the caches.

    It is the least of `repeats` turns, or of as many as fill `seconds`: other work on the machine only ever adds.
    """
    for job in jobs:
        job()
    turns: list[list[float]] = []
    while len(turns) < repeats or sum(map(sum, turns)) < seconds:
        turns.append([once(job) for job in jobs])
    return [min(times) for times in zip(*turns, strict=True)]


def side_by_side(
    case: str,
    ours: Job,
    baseline: str,
    theirs: Job,
    unit: str = "run",
    target: str = "",
    seconds: float = 8.0,
) -> Result:
    """Run two jobs by turns, so that a slow spell of the machine meets both, and keep the best time of each."""
    first, second = by_turns([ours.run, theirs.run], 3, seconds)
    return Result(case, first / ours.units, baseline, second / theirs.units, unit, peak(ours.run), target)


def once(job: Callable[[], object]) -> float:
    """Seconds that one run of the job takes."""
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def peak(job: Callable[[], object]) -> int:
    """The most bytes that Python and NumPy held at once for the job, in this process."""
    tracemalloc.start()
    try:
        job()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
