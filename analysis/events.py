"""What an event log shows: bouts, interresponse times, and choice from one reinforcer to the next.

Times are in seconds. A tick is one second, unless the log has a column `tick_seconds`. No length of time
includes the rows whose `stimulus_name` is "feeder".
"""

from functools import cached_property

import numpy as np
import pandas as pd

from .columns import Names, column, counts, in_seconds, listed, numbers, positive, present
from .fits.least_squares import notes
from .groups import NAMED, Groups
from .pooling import at_feeder, in_blackout


class Records:
    """A checked event log, divided into records: the rows of one subject, or of one subject in one group of `by`.

    With `across_parts`, a record goes on through its phases and components even if `by` names them.

    Attributes
    ----------
    tick, seconds, behavior
        Of every row.
    groups
        The record that each row belongs to.
    """

    def __init__(self, events: pd.DataFrame, by: Names, across_parts: bool = False) -> None:
        tick, behavior = numbers(events, "tick"), numbers(events, "behavior", least=-1)
        wrong = np.isnan(tick) | (behavior % 1 != 0)
        if wrong.any():
            raise ValueError(
                f"Row {events.index[wrong.argmax()]} needs a tick and a whole-numbered behavior: "
                "the alternative from 0, or -1 for other behavior. Correct or drop the row."
            )
        self.events, self.tick, self.behavior = events, tick, behavior.astype(int)
        self.seconds = in_seconds(events, tick)
        names = [*listed(by), *present(events, "AgentID")]
        whole_run = [name for name in names if str(name).removesuffix("_name") not in (*NAMED, "link")]
        self.groups = self._across_parts = Groups.of(events, whole_run)
        if names != whole_run and not across_parts:
            self.groups = Groups.of(events, names)
        backward = pd.Series(tick).groupby(self.groups.codes).diff().to_numpy() < 0
        if backward.any():
            raise ValueError(
                f"Time runs backward at row {events.index[backward.argmax()]}. If the log holds several "
                "sessions or subjects, name their column with by=; otherwise sort it by tick."
            )

    @cached_property
    def responses(self) -> np.ndarray:
        """The row numbers of the target responses, record after record."""
        rows = np.flatnonzero(self.behavior >= 0)
        return rows[np.argsort(self.groups.codes[rows], kind="stable")]

    def sources(self) -> np.ndarray:
        """The alternative that paid each row's reinforcers: the log's `source`, if it has one, or the behavior."""
        if "source" not in self.events:
            return self.behavior
        return np.nan_to_num(numbers(self.events, "source", least=-1), nan=-1).astype(int)

    @cached_property
    def periods(self) -> np.ndarray:
        """A number for each row, which changes with the subject, session, phase or component, and at missing ticks."""
        labels = present(self.events, "session", "phase", "phase_name", "component", "component_name")
        record, part = self._across_parts.codes, Groups.of(self.events, labels).codes
        order = np.argsort(record, kind="stable")
        begins = np.diff([record[order], part[order]], prepend=-1).any(axis=0)
        steps = np.diff(self.tick[order])
        if self._has_every_tick(order, steps):
            begins[1:] |= steps > 1
        period = np.empty_like(order)
        period[order] = begins.cumsum()
        return period

    def seconds_without_feeder(self) -> np.ndarray:
        """Each row's time on a clock that stops at the feeder. A row there covers the time since the row before."""
        eating = at_feeder(self.events)
        if not eating.any():
            return self.seconds
        period = self.periods
        eaten = pd.Series(self.seconds).groupby(period).diff().fillna(0).where(eating, 0)
        return self.seconds - eaten.groupby(period).cumsum().to_numpy()

    def interresponse(self) -> tuple[np.ndarray, np.ndarray]:
        """The rows of the responses that begin and that end each interresponse time.

        The subject could respond, and was observed, all the way from one to the other.
        """
        period, rows = self.periods, self.responses
        away = in_blackout(self.events) | at_feeder(self.events)
        breaks = pd.Series(away).groupby(period).cumsum().to_numpy()
        unbroken = ~np.diff([self.groups.codes[rows], period[rows], breaks[rows]]).any(axis=0)
        unbroken &= ~away[rows[:-1]]
        return rows[:-1][unbroken], rows[1:][unbroken]

    def behaviors(self, rows: np.ndarray) -> dict[str, np.ndarray]:
        """The column `behavior` of these rows, with `behavior_name` if the log has it."""
        found = {"behavior": self.behavior[rows]}
        if present(self.events, "behavior_name"):
            found["behavior_name"] = column(self.events, "behavior_name").to_numpy()[rows]
        return found

    def _has_every_tick(self, order: np.ndarray, steps: np.ndarray) -> bool:
        """Whether the log goes tick by tick, with rows in which nothing happened, and not from event to event."""
        idle = self.behavior < 0
        for name in present(self.events, "reinforcers", "punishment"):
            idle &= ~(numbers(self.events, name) > 0)
        ends_a_stretch = (in_blackout(self.events) | at_feeder(self.events))[order[1:]] & (steps != 1)
        idle[order[1:][ends_a_stretch]] = False
        return bool(idle.any() and 2 * np.count_nonzero(steps == 1) > len(steps))


def bouts(events: pd.DataFrame, by: Names = None, *, pause: float | None = None) -> pd.DataFrame:
    """Divide each record into runs of responses on one alternative.

    A run ends with its session, phase or component, and at a gap in a log that has a row for every tick. Time at
    the feeder counts toward neither a pause nor a duration.

    Parameters
    ----------
    events
        An event log with ``tick``, ``behavior`` and ``reinforcers``, each record in order of time.
    by
        Columns that separate records, such as the session. ``AgentID`` always does, if present.
    pause
        A bout also ends when more than this many seconds pass between responses; the length of a tick allows
        no other behavior in a simulated bout. By default no pause ends one, so bouts are visits.

    Returns
    -------
    DataFrame
        One row per bout: ``behavior`` (the alternative, from 0), the times of its first and last response
        (``start``, ``end``), ``duration`` between them, its length in ``responses``, and the
        ``reinforcers`` on those responses' rows. A record's last bout is cut short by the record's end.
    """
    if pause is not None and not pause > 0:
        raise ValueError(f"pause must be a positive number of seconds, or None; got {pause!r}.")
    records = Records(events, by)
    rows = records.responses
    groups, time = records.groups.take(rows), records.seconds_without_feeder()[rows]
    begins = np.diff([groups.codes, records.periods[rows], records.behavior[rows]], prepend=-1).any(axis=0)
    if pause is not None:
        begins[1:] |= np.diff(time) > pause * (1 + 1e-9)  # Decimal times are not exact in binary.
    first = np.flatnonzero(begins)
    lengths = np.diff(first, append=len(time))
    last = first + lengths - 1
    earned = np.add.reduceat(np.nan_to_num(counts(events, "reinforcers")[rows]), first)
    return groups.take(first).rows_table(
        {
            **records.behaviors(rows[first]),
            "start": records.seconds[rows[first]],
            "end": records.seconds[rows[last]],
            "duration": time[last] - time[first],
            "responses": lengths,
            "reinforcers": earned.astype(int),
        }
    )


def interresponse_times(events: pd.DataFrame, by: Names = None) -> pd.DataFrame:
    """The time from each target response to the next, on whichever alternative.

    No time runs across a meal at the feeder, a blackout, a change of session, phase or component, or a gap in a log
    that has a row for every tick. A log of responses alone shows neither meals nor gaps.

    Parameters
    ----------
    events
        An event log with ``tick`` and ``behavior``, each record in order of time.
    by
        Columns that separate records; ``AgentID`` always does, if present. For the times within each
        alternative, pass the rows of that alternative alone.

    Returns
    -------
    DataFrame
        One row per response that ends such a time: ``tick``, ``behavior``, ``irt`` (seconds since the
        previous response), ``changeover`` (whether that was on another alternative) and, if the log has
        ``reinforcers``, ``after_reinforcer`` (whether that was reinforced).
    """
    records = Records(events, by)
    earlier, later = records.interresponse()
    paid = {}
    if present(events, "reinforcers"):
        paid["after_reinforcer"] = counts(events, "reinforcers")[earlier] > 0
    clock = {"tick": records.tick[later]}
    if present(events, "tick_seconds") and "tick_seconds" not in listed(by):
        clock["tick_seconds"] = numbers(events, "tick_seconds")[later]
    return records.groups.take(later).rows_table(
        {
            **clock,
            **records.behaviors(later),
            "irt": records.seconds[later] - records.seconds[earlier],
            "changeover": records.behavior[later] != records.behavior[earlier],
            **paid,
        }
    )


# Log survivor functions, and the model of bouts and pauses behind them

FEWEST_TIMES = 20
MOST_STRAYS = 0.05  # as a share of the times
SPARSER = 10  # strays are at least this many times sparser than the times just above them
ON_THE_CLOCK = 0.9  # the share of the times, commonest first, from which the clock's step is taken


def log_survivor(events: pd.DataFrame, by: Names = None) -> pd.DataFrame:
    """The proportion of interresponse times that last at least each length.

    The times are those of `interresponse_times` that are not ``after_reinforcer``, so none includes eating even
    if the log does not show the feeder. Long times are scarce if components are short.

    Parameters
    ----------
    events
        An event log. For one alternative's times, pass the rows of that alternative alone.
    by
        Columns whose groups are treated apart. The times of all the AgentIDs in a group are pooled.

    Returns
    -------
    DataFrame
        One row per group and distinct ``irt``: how many ``times`` had that length, and ``surviving``.
    """
    groups, irts = _unreinforced_times(events, by)
    tally = pd.DataFrame({"group": groups.codes, "irt": irts}).groupby(["group", "irt"]).size()
    codes, times = tally.index.get_level_values("group").to_numpy(), tally.to_numpy()
    shorter = tally.groupby("group").cumsum().to_numpy() - times
    results = {
        "irt": tally.index.get_level_values("irt"),
        "times": times,
        "surviving": 1 - shorter / groups.sizes[codes],
    }
    return Groups(codes, groups.keys).rows_table(results)


def fit_bouts(events: pd.DataFrame, by: Names = None) -> pd.DataFrame:
    """Fit two states to the interresponse times by maximum likelihood, after Shull, Gaynor and Grimes (2001).

    The proportion that last t beyond the shortest is ``(1 - p) exp(-w t) + p exp(-b t)``. The likelihood
    allows for the steps of the clock, so whole ticks do not bias it. The parameters are those of
    `log_survivor`.

    A few times that lie well below the rest, as from a switch that bounces, are left out as strays. They are at
    most 5% of the times, and at least ten times sparser than the times just above them. A clock that is too
    coarse to time the responses within a bout lowers ``within_rate``.

    Returns
    -------
    DataFrame
        One row per group: ``within_rate`` (w, per second), ``initiation_rate`` (b), ``bout_length`` (1 / p, in
        responses), the ``shortest`` time that was fitted, the number of ``times``, how many of them were
        ``strays``, ``delta_bic`` and ``note``. ``delta_bic`` is the BIC of a single state less that of two.
        Unless it is positive there is no evidence of bouts, and the estimates are NaN.
    """
    groups, irts = _unreinforced_times(events, by)
    fitted = [_without_strays(irts[rows]) for rows in groups.rows()]
    fits = np.array([_two_states(times) for times in fitted]).reshape(-1, 4)
    sizes = np.array([len(times) for times in fitted], dtype=int)
    delta_bic = fits[:, 3]
    within, initiation, pauses = np.where(delta_bic > 0, fits[:, :3].T, np.nan)
    reasons = {
        f"too few interresponse times: needs {FEWEST_TIMES}": sizes < FEWEST_TIMES,
        "no evidence of bouts: one state fits as well as two": ~(delta_bic > 0),
    }
    return groups.table(
        {
            "within_rate": within,
            "initiation_rate": initiation,
            "bout_length": 1 / pauses,
            "shortest": np.array([times[0] if len(times) else np.nan for times in fitted]),
            "times": groups.sizes,
            "strays": groups.sizes - sizes,
            "delta_bic": delta_bic,
            "note": notes(reasons),
        }
    )


def _unreinforced_times(events: pd.DataFrame, by: Names) -> tuple[Groups, np.ndarray]:
    """The interresponse times that follow an unreinforced response, each with the group in which it began."""
    records = Records(events, by, across_parts=True)
    earlier, later = records.interresponse()
    kept = ~(counts(events, "reinforcers")[earlier] > 0)
    irts = (records.seconds[later] - records.seconds[earlier]).round(9)
    return Groups.of(events, by).take(earlier[kept]), irts[kept]


def _without_strays(irts: np.ndarray) -> np.ndarray:
    """The times in order, from the point at which they set in.

    Under the model, times are densest at the very start. So for each possible start, the times below it are
    counted against those in an equally wide stretch above it. The start with the sharpest rise is taken, if the
    rise is beyond chance by BIC.
    """
    irts = np.sort(irts)
    starts = np.unique(irts[: int(MOST_STRAYS * len(irts)) + 1])[1:]
    if not len(starts):
        return irts
    below = np.searchsorted(irts, starts)
    above = np.searchsorted(irts, (2 * starts - irts[0]).round(9)) - below
    even = (below + above) / 2
    gain = np.where(above >= SPARSER * below, below * np.log(below / even) + above * np.log(above / even), 0)
    return irts[below[gain.argmax()] :] if gain.max() > np.log(len(irts)) else irts


def _clock_step(lengths: np.ndarray, times: np.ndarray) -> float:
    """The least difference between the common lengths. A bounce leaves a rare length between the clock's steps."""
    order = np.argsort(-times, kind="stable")
    common = np.searchsorted(times[order].cumsum(), ON_THE_CLOCK * times.sum()) + 1
    return np.diff(np.sort(lengths[order[: max(common, 3)]])).min()


def _two_states(irts: np.ndarray) -> tuple[float, float, float, float]:
    """The fast and slow rates, the slow state's share, and the gain in BIC over one state."""
    from scipy.optimize import minimize

    lengths, times = np.unique(irts, return_counts=True)
    if len(irts) < FEWEST_TIMES or len(lengths) < 2:
        return np.nan, np.nan, np.nan, np.nan
    waits, step = lengths - lengths[0], _clock_step(lengths, times)
    single = np.log1p(step / np.average(waits, weights=times)) / step

    def log_chances(rate: float) -> np.ndarray:
        """Of ending in the clock's step that begins at each wait."""
        return np.log(-np.expm1(-rate * step)) - rate * waits

    def cost(logs: np.ndarray) -> float:
        first, second, odds = np.exp(logs)
        mixed = np.logaddexp(log_chances(single * first), log_chances(single * second) + logs[2])
        return -np.average(mixed, weights=times) + np.log1p(odds)

    starts = [(1, -1, 0), (3, -1, -1), (0.5, -3, -4)]
    searches = (minimize(cost, start, bounds=[(-12, 12)] * 3, tol=1e-12) for start in starts)
    best = min(searches, key=lambda search: search.fun)
    first, second, odds = np.exp(best.x)
    gain = -2 * (len(irts) * best.fun + times @ log_chances(single)) - 2 * np.log(len(irts))
    slow_share = (odds if second < first else 1) / (1 + odds)
    return single * max(first, second), single * min(first, second), slow_share, gain


# Choice between two alternatives: preference pulses and response trees

LONGEST_SEQUENCE = 12


def preference_pulses(
    events: pd.DataFrame, by: Names = None, *, length: int = 20, width: float | None = None
) -> pd.DataFrame:
    """Preference at each moment after a reinforcer, until the next one or the end of the component.

    Parameters
    ----------
    events
        An event log of choice between alternatives 1 and 2, which its ``behavior`` numbers 0 and 1.
    by
        Columns whose groups are treated apart. The responses of all the AgentIDs in a group are pooled.
    length
        How many responses, or bins of time, to follow.
    width
        Count in bins of this many seconds, and not response by response. Time at the feeder is left out.

    Returns
    -------
    DataFrame
        One row per group, ``source`` (the alternative that paid, from 0) and ``after`` (the response's place
        from 1, or the end of the bin in seconds): ``B1``, ``B2`` and their base-10 ``log_ratio``, which is NaN
        where either is zero.
    """
    if not length >= 1 or not (width is None or 0 < width < np.inf):
        raise ValueError(
            f"length must be 1 or more, and width positive or None; got {length!r} and {width!r}."
        )
    groups, choices, reinforcers = _choices(events, by)
    choices = choices[choices["earned"] > 0]
    last = reinforcers.iloc[choices["last"]]
    if width is None:
        place = choices.groupby("last").cumcount().to_numpy() + 1
    else:
        elapsed = choices["time"].to_numpy() - last["time"].to_numpy()
        place = np.ceil((elapsed / width).round(9)).clip(min=1)
    choices = choices.assign(source=last["source"].to_numpy(), after=place * (width or 1))
    return _preference(groups, choices[(place <= length) & (choices["source"] >= 0)], ["source", "after"])


def response_tree(
    events: pd.DataFrame, by: Names = None, *, depth: int = 3, from_start: bool = False
) -> pd.DataFrame:
    """Preference between reinforcers, for each sequence of the alternatives that gave the last few.

    Parameters
    ----------
    events, by
        As for `preference_pulses`. No sequence runs across a change of session, phase or component, or a gap.
    depth
        The longest sequence, up to 12.
    from_start
        Follow only the first reinforcers of each component, as in studies of rapid change. By default every
        run of reinforcers counts, wherever it begins.

    Returns
    -------
    DataFrame
        One row per group, ``depth`` and ``sequence``, with ``B1``, ``B2`` and ``log_ratio``. The sequence "1 2 2"
        is a reinforcer from alternative 1 and then two from alternative 2, and 0 stands for a free reinforcer.
        The root, "", has all the responses, or with `from_start` those before any reinforcer.
    """
    if depth not in range(1, LONGEST_SEQUENCE + 1):
        raise ValueError(f"depth must be a whole number from 1 to {LONGEST_SEQUENCE}; got {depth!r}.")
    groups, choices, reinforcers = _choices(events, by)
    between = choices.groupby(["group", "last", "earned"], as_index=False)[["B1", "B2"]].sum()
    sources, levels = (reinforcers["source"] + 1).astype(str).tolist(), []
    for level in range(depth + 1):
        reached = between[between["earned"] == level] if from_start else between[between["earned"] >= level]
        sequences = [" ".join(sources[last + 1 - level : last + 1]) for last in reached["last"]]
        levels.append(reached.assign(depth=level, sequence=pd.array(sequences, dtype=object)))
    return _preference(groups, pd.concat(levels), ["depth", "sequence"])


def _choices(events: pd.DataFrame, by: Names) -> tuple[Groups, pd.DataFrame, pd.DataFrame]:
    """The groups of `by`, the responses on alternatives 1 and 2, and the reinforcers, record after record.

    For each response, `last` is the row of the reinforcer before it among the reinforcers, and `earned` is the
    number of reinforcers so far in its component.
    """
    records = Records(events, by, across_parts=True)
    behavior = records.behavior
    if behavior.max(initial=0) > 1 and 0 not in behavior:
        raise ValueError(
            f"behavior goes up to {behavior.max()} and is never 0, but preference is between behaviors 0 and 1. "
            "Number the alternatives from 0, with -1 for other behavior."
        )
    groups = Groups.of(events, by)
    log = pd.DataFrame({"period": records.periods, "group": groups.codes})
    log = log.assign(time=records.seconds_without_feeder(), B1=behavior == 0, B2=behavior == 1)
    log = log.assign(paid=counts(events, "reinforcers") > 0, source=records.sources())
    log = log.sort_values("period", kind="stable")
    # A response comes before the reinforcer on its own row.
    log["earned"] = log["paid"].groupby(log["period"]).cumsum() - log["paid"]
    log["last"] = log["paid"].cumsum() - log["paid"] - 1
    return groups, log[log["B1"] | log["B2"]], log[log["paid"]]


def _preference(groups: Groups, choices: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """The responses summed for each group and value of the keys, with their log ratio."""
    sums = choices.groupby(["group", *keys], as_index=False)[["B1", "B2"]].sum()
    log_ratio = np.log10(positive(numbers(sums, "B1")) / positive(numbers(sums, "B2")))
    return Groups(sums.pop("group").to_numpy(), groups.keys).rows_table({**sums, "log_ratio": log_ratio})
