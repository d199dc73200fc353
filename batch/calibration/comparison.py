"""Subjects beside agents on the same schedules."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd
from tqdm.auto import tqdm

from ...analysis.columns import Names, listed
from ...analysis.fits.matching import fit_matching
from ...analysis.readers.files import listing
from ...engine.seeds import choose_seed
from ...models import Chamber
from .conditions import checked_counts, condition_numbers, conditions_of
from .held_out import BASELINES, FEWEST_TO_RANK, ranking_of
from .sessions import MEASURES, Sessions, condition_means, measures_for, too_fast
from .space import Agents, Space, spaces_of
from .subjects import OBSERVED, agents_tick, named, subjects_of, title

if TYPE_CHECKING:
    from matplotlib.figure import Figure

WARMUP = 500
ORGANISMS = 20
MOST_SUBJECTS = 1000
FEWEST_CONDITIONS = 3


class Found(NamedTuple):
    """What a search gives: the estimates, and a way to predict each condition from the others."""

    estimates: pd.DataFrame
    held_out: Callable[[], np.ndarray]


Search = Callable[[Sessions, Space, int], Found]


@dataclass(frozen=True, repr=False)
class Comparison:
    """Subjects beside agents. Every table starts with the `by` columns. The `agent` "observed" is a subject.

    Attributes
    ----------
    ranking
        Each `predictor`, best first, by its `held_out_loss` on conditions that it was not fitted to. The matching
        law is among them as the `baseline`. Each is `behind` the best by an amount with a standard error `se`,
        and `clear` says whether that is beyond its error. The loss covers every measure that was matched, and
        `preference_loss` (on one key, `rate_loss`) is the part that the baseline predicts. For the rest, the
        baseline takes the best agent's loss. A subject with under four conditions has no rows.
    verdicts
        What the ranking shows, in words, for each subject in order.
    fits
        The matching law (`a`, `log_b`, `matching_pvaf`) as fitted to each subject and to each agent's own counts.
        `pvaf` is always a fit to the subject: on its own row the matching law's, and on an agent's row the share
        of the variance in the subject's preference (on one key, rate) between conditions that the agent accounts
        for. Each measure also has the agent's root mean square error, such as `preference_rmse`.
    estimates
        Each calibrated `parameter` with its `estimate`, its 95% interval from `low` to `high`, whether it is
        `identified`, and a `note`. Empty if nothing was searched.
    conditions
        Each condition's `schedule`, mean counts per session and measures, with `ticks` in seconds. The middle
        95% of the single sessions is in columns such as `preference_low` and `preference_high`.
    notes
        What had to be assumed and what should be checked, as sentences.
    """

    fits: pd.DataFrame
    estimates: pd.DataFrame
    conditions: pd.DataFrame
    by: list[Hashable]
    measures: list[str]
    notes: list[str]
    seed: int
    ranking: pd.DataFrame
    verdicts: list[str]

    def table(self) -> pd.DataFrame:
        """The fits, with a row for each estimate."""
        if self.estimates.empty:
            return self.fits
        return self.fits.merge(self.estimates, "left", [*self.by, "agent"])

    def plot(self) -> "Figure":
        """Observed against simulated behavior: a panel for each subject and measure, and one for its ranking."""
        from .figure import plot_comparison  # matplotlib and seaborn are slow to import

        return plot_comparison(self.conditions, self.ranking, self.by, self.measures)

    def __repr__(self) -> str:
        filled = [table for table in (self.ranking, self.fits, self.estimates) if not table.empty]
        tables = (table.to_string(index=False, float_format="{:.3g}".format, na_rep="") for table in filled)
        return "\n\n".join(
            ["\n".join(self.verdicts), *tables, "\n".join([*self.notes, f"The seed was {self.seed}."])]
        )


def compare_agents(
    table: pd.DataFrame,
    agent: Agents = "etbd+q",
    by: Names = None,
    *,
    schedule: str | None = None,
    ticks: int | None = None,
    tick_seconds: float | None = None,
    warmup: int = WARMUP,
    seed: int | None = None,
    **parameters: Any,
) -> Comparison:
    """Put each subject's matching fit beside those of agents on the same schedules. Nothing is searched.

    It runs in this process. The arguments are those of `calibrate`.
    """
    spaces = spaces_of(agent, (), parameters)
    return compare(
        table, spaces, by, schedule=schedule, ticks=ticks, tick_seconds=tick_seconds, warmup=warmup, seed=seed
    )


def compare(
    table: pd.DataFrame,
    spaces: list[Space],
    by: Names,
    *,
    schedule: str | None,
    ticks: int | None,
    tick_seconds: float | None,
    warmup: int,
    seed: int | None,
    measures: str | Iterable[str] | None = None,
    workers: int | None = 1,
    search: Search | None = None,
    progress: bool = False,
) -> Comparison:
    """Simulate each kind of agent in each subject's conditions, at the values that `search` finds."""
    seed, warmup = choose_seed(None, seed), Chamber.warmup.check(warmup)
    tick_seconds = agents_tick(table, tick_seconds)
    table, notes = checked_counts(table, schedule, ticks, by, tick_seconds)
    subjects = [(key, rows.dropna(axis=1, how="all")) for key, rows in subjects_of(table, by)]
    asked = None if measures is None else [str(name) for name in listed(measures)]
    if len(subjects) > MOST_SUBJECTS:
        raise ValueError(f"by={by!r} makes {len(subjects):,} subjects and the limit is {MOST_SUBJECTS:,}.")
    plans = [
        (key, rows, Sessions.of(rows, measures_for(key, rows, asked), warmup, workers, tick_seconds))
        for key, rows in subjects
    ]
    for key, _, plan in plans:
        reason = too_fast(key, plan.conditions, tick_seconds)
        if reason and "rate" in plan.measures:
            raise ValueError(reason)
        if reason and search:
            notes.append(reason)
    if few := [title(key) for key, _, plan in plans if len(plan.conditions) < FEWEST_CONDITIONS]:
        notes.append(
            f"Too few conditions to compare matching fits, under {FEWEST_CONDITIONS}: {listing(few)}."
        )
    bare = [title(key) for key, _, plan in plans if plan.measures == ["preference"]]
    if search and bare and not asked:
        notes.append(f"With no counts in a column changeovers, only preference was matched: {listing(bare)}.")
    used = list(dict.fromkeys(name for *_, plan in plans for name in plan.measures))
    empty = table["changeovers"].isna().sum() if "changeovers" in used else 0
    if empty:
        notes.append(f"Rows with no count of changeovers were left out of that measure only: {empty}.")
    fits, estimates, conditions, opposed, rankings, verdicts = [], [], [], [], [], []
    for key, rows, sessions in tqdm(plans, unit="subject", leave=False) if progress else plans:
        names, predictions = sessions.measures, {}
        can_rank = len(sessions.conditions) >= FEWEST_TO_RANK
        observed = _summary(rows, condition_numbers(rows), sessions)
        fits.append(named(key, _fit(OBSERVED, rows, sessions)))
        conditions.append(named(key | {"agent": OBSERVED}, observed))
        for space in spaces:
            values, found = {}, None
            if search and space.ranges:
                found = search(sessions, space, seed)
                values = dict(zip(found.estimates["parameter"], found.estimates["estimate"], strict=True))
                estimates.append(named(key, found.estimates))
            organisms = sessions.run(space, [values], ORGANISMS, seed)
            numbers = np.arange(len(organisms)) // ORGANISMS
            simulated = _summary(organisms, numbers, sessions)
            if can_rank and found:
                predictions[space.kind.kind] = found.held_out()
            elif can_rank:  # to an agent that was fitted to nothing, every condition is new
                means = condition_means(organisms, numbers, list(sessions.observed))
                predictions[space.kind.kind] = means.to_numpy()
            errors = {f"{n}_rmse": np.sqrt(np.mean((simulated[n] - observed[n]) ** 2)) for n in names}
            pvaf = _pvaf(observed[sessions.lawful], simulated[sessions.lawful])
            fits.append(named(key, _fit(space.kind.kind, organisms, sessions).assign(pvaf=pvaf, **errors)))
            conditions.append(named(key | {"agent": space.kind.kind}, simulated))
            if "R2" in rows and _richer_key(observed) @ _richer_key(simulated) < 0:
                opposed.append(title(key))
        if can_rank:
            ranked, words = ranking_of(sessions, predictions)
            rankings.append(named(key, ranked))
        else:
            words = _too_few(sessions)
        verdicts.append(f"{title(key)}: {words}" if key else words)
    if opposed:
        notes.append(
            "Check that the keys are in the order of the schedule's text. The key that paid an agent more "
            f"mostly paid less on the same schedule for: {listing(list(dict.fromkeys(opposed)))}."
        )
    return Comparison(
        _stacked(fits),
        _stacked(estimates),
        _stacked(conditions),
        listed(by),
        used,
        notes,
        seed,
        _stacked(rankings),
        verdicts,
    )


def _too_few(sessions: Sessions) -> str:
    return (
        f"The agents were not ranked. To predict each condition from the others, beside the "
        f"{BASELINES[sessions.lawful]}, takes {FEWEST_TO_RANK} conditions, and this subject has "
        f"{len(sessions.conditions)}."
    )


def _pvaf(observed: pd.Series, simulated: pd.Series) -> float:
    """The share of the subject's variance between conditions that an agent accounts for. It can be below 0."""
    if len(observed) < FEWEST_CONDITIONS or np.ptp(observed) < 1e-12:
        return np.nan
    return float(1 - np.mean((simulated - observed) ** 2) / observed.var(ddof=0))


def _stacked(tables: list[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()


def _summary(rows: pd.DataFrame, numbers: np.ndarray, sessions: Sessions) -> pd.DataFrame:
    """Each condition's mean counts and measures, with the spread of the measures between sessions."""
    summary = conditions_of(rows, numbers, sessions.tick_seconds)
    for name in map(str, sessions.observed):
        each = MEASURES[name].of(rows).groupby(numbers)
        summary[name] = each.mean()
        summary[f"{name}_low"], summary[f"{name}_high"] = each.quantile(0.025), each.quantile(0.975)
    return summary


def _richer_key(conditions: pd.DataFrame) -> pd.Series:
    """1 where the first key paid more, -1 where the second did, and 0 within two standard errors of even."""
    first, second = (conditions[name] * conditions["sessions"] for name in ("R1", "R2"))
    return np.sign(first - second).mask(abs(first - second) <= 2 * np.sqrt(first + second), 0)


def _fit(agent: str, rows: pd.DataFrame, sessions: Sessions) -> pd.DataFrame:
    # In one condition, a line through an agent's sessions would fit only their noise.
    if "B2" not in rows or (agent != OBSERVED and len(sessions.conditions) < FEWEST_CONDITIONS):
        return pd.DataFrame({"agent": [agent]})
    fit = fit_matching(rows)[["a", "log_b", "pvaf"]]
    return named({"agent": agent}, fit.assign(matching_pvaf=fit["pvaf"]))
