"""What a phenomenon is written with: its class, its criteria, and the usual measures and figures."""

import inspect
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import cycle
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from ....agents import Organism
from ....analysis.colors import GROUPS
from ....analysis.columns import Names, in_seconds, listed, seconds_counted
from ....analysis.figures.axes import GUIDE, MARKERS, literal
from ....models import Chamber
from ....models.base import records_of
from ....schedules import Schedule
from ...reports import AGREES, MARGIN, MISS, UNDECIDED, Result, mean_and_error
from ...sweeps import sweep

SHOWS, DOES_NOT_SHOW, OPPOSITE, UNCLEAR = "shows", "does not show", "opposite", "unclear"
RATE = 1.0  # the least change in responses per minute that matters
SHARE = 0.05  # the same for a proportion

PER_MINUTE = "Responses per minute"
MOST_MARKERS = 12


@dataclass(frozen=True)
class Expectation:
    """One thing that must hold for a phenomenon to be shown.

    Parameters
    ----------
    measure
        What was measured, in words.
    values
        One value for each organism, most often its difference from a control. NaN where there is none.
    least, most
        The smallest mean that matters, which is above zero, and the largest that counts.
    """

    measure: str
    values: ArrayLike
    least: float
    most: float = math.inf

    def __post_init__(self) -> None:
        if not 0 < self.least < self.most:
            raise ValueError(
                f"least must be above 0 and below most, not {self.least!r}. For a fall, subtract the other way."
            )

    @cached_property
    def estimate(self) -> tuple[float, float]:
        """The mean and its standard error. They are NaN if most organisms gave no value."""
        values = np.atleast_1d(np.asarray(self.values, float))
        return mean_and_error(values, None) if np.isfinite(values).mean() >= 0.5 else (math.nan, math.nan)

    @property
    def spread(self) -> float:
        """The standard deviation between organisms."""
        return self.estimate[1] * math.sqrt(np.isfinite(np.asarray(self.values, float)).sum())

    @property
    def borderline(self) -> bool:
        """Whether a threshold is so near the mean that other organisms might fall on its other side."""
        mean, error = self.estimate
        return min(abs(abs(mean) - self.least), abs(mean - self.most)) < MARGIN * error

    @cached_property
    def judged(self) -> tuple[str, str]:
        """The verdict on this criterion alone, and its reason. It fails only by more than its error."""
        mean, error = self.estimate
        if math.isnan(mean):
            return DOES_NOT_SHOW, "most organisms gave no value"
        low, high = mean - MARGIN * error, mean + MARGIN * error
        if low > 0 and self.least <= mean <= self.most:
            return SHOWS, ""
        if high < 0 and mean <= -self.least:
            return OPPOSITE, "in the opposite direction"
        if high < self.least:
            return DOES_NOT_SHOW, "too small"
        if low > self.most:
            return DOES_NOT_SHOW, "too large"
        return UNCLEAR, "too noisy to tell"

    def result(self, agent: str) -> Result:
        """The criterion as a line of a report."""
        verdict, reason = self.judged
        expected = f"at least {self.least:g}" if self.most == math.inf else f"{self.least:g} to {self.most:g}"
        word = {SHOWS: AGREES, UNCLEAR: UNDECIDED}.get(verdict, MISS)
        return Result(f"{agent}: {self.measure}", "ours", expected, *self.estimate, word, reason)


def verdict_of(criteria: Sequence[Expectation]) -> tuple[str, str]:
    """The verdict on a phenomenon, whose first criterion is its effect, and the criterion that decided against it."""
    effect, *others = verdicts = [criterion.judged[0] for criterion in criteria]
    if effect == OPPOSITE and not {DOES_NOT_SHOW, UNCLEAR} & set(others):
        return OPPOSITE, ""
    for failing, verdict in (({DOES_NOT_SHOW, OPPOSITE}, DOES_NOT_SHOW), ({UNCLEAR}, UNCLEAR)):
        for criterion, own in zip(criteria, verdicts, strict=True):
            if own in failing:
                return verdict, f"{criterion.measure}: {criterion.judged[1]}"
    return SHOWS, ""


class Phenomenon:
    """Subclass this, describe the method in the docstring, set `conditions` and write `criteria`.

    Attributes
    ----------
    conditions
        The schedule of each condition, by name. Each condition gets its own new organisms. The first is the
        experimental one.
    control
        The name of the control condition: by default the last.
    yoked
        Whether the two conditions are the masters and the partners of one yoked schedule.
    session
        Further keywords of `Chamber`, such as `ticks`, `warmup`, `block`, `events` and `tick_seconds`.
    organisms
        How many there are in each condition.
    name, family, source
        Its name in tables and commands, by default from the class's; its group; and where it was reported.
    involves
        What the procedure has that a published theory may not cover: "one key", "free reinforcers",
        "punishers", "signals", "new stimuli" or "positions". A verdict that then rests on a learning rule
        of ours is marked.
    """

    name: ClassVar[str]
    family: ClassVar[str] = "Your own"
    source: ClassVar[str] = ""
    involves: ClassVar[tuple[str, ...]] = ()
    conditions: ClassVar[Mapping[str, Schedule | str]] = {}
    control: ClassVar[str] = ""
    yoked: ClassVar[bool] = False
    session: ClassVar[Mapping[str, Any]] = {}
    organisms: ClassVar[int] = 32

    def __init_subclass__(cls) -> None:
        cls.name = vars(cls).get("name") or re.sub(r"(?<=[a-z\d])(?=[A-Z])", "_", cls.__name__).lower()
        if "conditions" in vars(cls) and "control" not in vars(cls):
            cls.control = list(cls.conditions)[-1]

    def measure(self, model: Chamber) -> pd.DataFrame:
        """The rows of one finished condition, with a column `AgentID`. By default they are its blocks, by `session`."""
        return records_of(model).table(by_step=True, by=None, by_session=True)

    def criteria(self, rows: pd.DataFrame) -> Iterable[Expectation]:
        """What must hold, given all rows with their `condition` and `organism`. The first is the effect."""
        raise NotImplementedError(f"{type(self).__name__} needs a method criteria(self, rows).")

    def draw(self, rows: pd.DataFrame, ax: Axes) -> None:
        """Draw one agent's rows. By default this is the response rate of each condition over time."""
        plot_course(rows, ax)

    @property
    def title(self) -> str:
        """The name, as a heading."""
        return self.name.replace("_", " ").capitalize()

    @property
    def method(self) -> str:
        """The finding and the procedure, in words."""
        return inspect.cleandoc(type(self).__doc__ or "")

    @property
    def experimental(self) -> str:
        """The name of the experimental condition."""
        return next(iter(self.conditions))

    def keywords(self, condition: str, n: int = 1) -> dict[str, Any]:
        """The keywords of a `Chamber` that runs a condition with n organisms, or with n yoked pairs."""
        return {
            "schedule": self.conditions[condition],
            "block": 100,
            **self.session,
            "n": 2 * n if self.yoked else n,
        }

    def run(
        self, agent: type[Organism] | str, n: int, seed: int, workers: int | None = None, **parameters: Any
    ) -> pd.DataFrame:
        """The measured rows of n organisms in each condition. Organisms are numbered from 0 in each."""
        names = {str(schedule): name for name, schedule in self.conditions.items()}
        schedules_needed = len(self.conditions) // 2 if self.yoked else len(self.conditions)
        if not names or len(names) != schedules_needed:
            raise ValueError(f"{type(self).__name__} needs conditions, each with a schedule of its own.")
        design = [self.keywords(name, n) | parameters | {"agent": agent} for name in names.values()]
        rows = sweep(Chamber, design, seed=seed, workers=workers, measure=self.measure, progress=False)
        number, order = rows["AgentID"] - 1, list(self.conditions)
        if self.yoked:
            return rows.assign(condition=pd.Categorical.from_codes(number % 2, order), organism=number // 2)
        return rows.assign(condition=pd.Categorical(rows["schedule"].map(names), order), organism=number)


def during(rows: pd.DataFrame, start: int, end: int) -> pd.DataFrame:
    """The blocks that end after tick `start`, up to tick `end`. Both must lie between blocks of the run."""
    ends = rows["tick"]
    for edge in (start, end):
        if ((ends - rows["ticks"] < edge) & (edge < ends)).any():
            raise ValueError(
                f"tick {edge:,} lies inside a block. Choose another, or give the session a shorter block."
            )
    chosen = rows[(ends > start) & (ends <= end)]
    if chosen.empty:
        raise ValueError(f"nothing was counted from tick {start:,} to tick {end:,}.")
    conditions = ends.groupby(rows["condition"], observed=True) if "condition" in rows else [(None, ends)]
    for name, own in conditions:
        if own.max() < end:
            whose = "the rows" if name is None else f"the rows of {name!r}"
            raise ValueError(
                f"{whose} end on tick {own.max():,}, before tick {end:,}. End the window sooner, or lengthen the run."
            )
    return chosen


def rate(rows: pd.DataFrame, by: Names = "condition", count: str = "B1") -> pd.DataFrame:
    """Responses per minute, or another `count` per minute, with a column for each value of `by`.

    Time at the feeder is left out.
    """
    seconds = seconds_counted(rows)
    if seconds is None:
        raise ValueError("a rate needs rows with a column 'ticks'.")
    sums = _sums(rows.assign(seconds=seconds), by, [count, "seconds"])
    return (60 * sums[count] / sums["seconds"]).unstack(listed(by))


def share(rows: pd.DataFrame, by: Names = "condition") -> pd.DataFrame:
    """The first alternative's share of the responses, with a column for each value of `by`."""
    sums = _sums(rows, by, ["B1", "B2"])
    return (sums["B1"] / (sums["B1"] + sums["B2"])).unstack(listed(by))


def kept(test: pd.Series, baseline: pd.Series) -> pd.Series:
    """The share of what training added that is left in a test. Both are rates less the operant level.

    The mean is the ratio of the two means, since one organism's baseline may be near zero. Each organism's value
    carries its part of the error of both (the delta method). All are NaN if training added nothing clear.
    """
    added, error = mean_and_error(baseline.to_numpy(float), None)
    if not added > MARGIN * error:
        return test * math.nan
    ratio = test.mean() / added
    return ratio + (test - ratio * baseline) / added


def _sums(rows: pd.DataFrame, by: Names, counts: list[str]) -> pd.DataFrame:
    return rows.groupby(["organism", *listed(by)], observed=True)[counts].sum()


def plot_means(table: pd.DataFrame, ax: Axes, x: str = "", y: str = PER_MINUTE) -> None:
    """Draw a table from `rate` or `share`. With two levels of columns, each value of the first gets a line."""
    names = table.columns.unique(0) if table.columns.nlevels > 1 else [None]
    for name, color, marker in zip(names, cycle(GROUPS), cycle(MARKERS)):
        own = table if name is None else table[name].sort_index(axis=1)
        places, mean, error = list(own.columns), own.mean(), own.sem().fillna(0)
        label = None if name is None else literal(name)
        if isinstance(places[0], str):
            ax.bar([literal(place) for place in places], mean, 0.6, yerr=error, color=color, label=label)
            continue
        ax.plot(
            places, mean, color=color, marker=marker if len(places) <= MOST_MARKERS else "", ms=4, label=label
        )
        ax.fill_between(places, mean - error, mean + error, color=color, alpha=0.2, linewidth=0)
        ax.locator_params(axis="x", nbins=5)
    ax.set(xlabel=x, ylabel=y)
    low, high = ax.get_ylim()
    ax.set_ylim(min(low, 0), high + 0.06 * abs(high))


def plot_course(rows: pd.DataFrame, ax: Axes, by: str = "condition") -> None:
    """Draw the rate in each block, with a line where a phase ends."""
    rows = rows.assign(time=in_seconds(rows, rows["tick"].to_numpy()))
    plot_means(rate(rows, [by, "time"]), ax, "Time (s)")
    for end in rows.groupby("phase")["time"].max().iloc[:-1]:
        ax.axvline(end, **GUIDE)
