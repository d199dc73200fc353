"""Read MED-PC data files as counts, or as an event log like the simulator's."""

import re
import warnings
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..columns import two_spellings
from .files import Source, decode, listing, load
from .medpc_format import (
    FEEDER_OFF,
    Codes,
    EventLayout,
    Meanings,
    Session,
    highest,
    layout_of,
    split_sessions,
)
from .medpc_stimuli import Stretches

_HEADER = {
    "subject": "Subject",
    "date": "Start Date",
    "start": "Start Time",
    "experiment": "Experiment",
    "group": "Group",
    "box": "Box",
    "program": "Msn",
}


class _Record(NamedTuple):
    file: str
    session: Session
    times: np.ndarray
    codes: np.ndarray

    @property
    def last(self) -> float:
        """The time of the last event, in the file's unit."""
        return float(self.times.max(initial=0))

    @property
    def program(self) -> str:
        """The name of the program that ran it, or else that of the file."""
        return self.session.header.get("Msn") or self.file

    def __str__(self) -> str:
        return f"{self.file}: the session at line {self.session.line}"


def read_medpc(
    source: Source | list[Source],
    array: str | Mapping[str, str],
    codes: Codes | None = None,
    *,
    code_array: str | None = None,
    code_factor: int | None = None,
    events: bool = False,
    time_unit: float | None = None,
    intervals: bool = False,
    name: str | None = None,
    encoding: str = "utf-8",
) -> pd.DataFrame:
    """Read the sessions of MED-PC data files, in the annotated or the stripped format.

    Comments, unused zeros, a negative marker that opens an array and the end mark -987.987 are no events.
    A warning names a code that never occurs, and a session that is left out because it lacks an array or
    repeats another. Each subject's sessions are put in order of their start, and numbered from 1.

    Parameters
    ----------
    source
        A path, the file's bytes or a binary stream, or a list of them.
    array
        The letter of the array that holds the events, by default as `time.code`. If each kind of event has
        its own array of times, what each array means: `{"B": "B1", "C": "B2", "D": "R1", "E": "R2"}`.
    codes
        What each event code means: `{120: "B1", 130: "B2", 540: "R1", 640: "R2"}`. B is a response, R a
        reinforcer and P a punisher. A bare R or P belongs to whichever response came last. Several codes may
        share a meaning, and other codes are ignored. S1, S2, ... turn on the stimulus of a component, which
        lasts until the next one or a "blackout". Time at the feeder runs to "feeder_off" from "feeder_on", or
        from the reinforcer if no code means that.
    code_array
        The letter of the array of codes, if `array` holds only their times.
    code_factor
        If each value is the code times a factor plus the time, that factor, such as 10000.
    events
        Give the event log instead of the counts.
    time_unit
        Seconds per unit of time. By default it is whichever of 1, 0.1, 0.01 and 0.001 puts a session's last
        event in the last third of the time between the header's start and end. Sessions that end earlier
        follow others of their program. Where that does not settle it, `ticks` is empty and a log is refused.
    intervals
        Each time counts from the previous event in its array, not from the start of the session.
    name
        What to call the file in messages and in the `file` column.
    encoding
        Of the file.

    Returns
    -------
    pandas.DataFrame
        One row per session, with its header, B1, B2, ..., R1, R2, ..., `changeovers` and `ticks`
        (seconds to the last event). If that is a response with no consequence, the subject may have stopped early.
        The session then lasts as long as its header shows, by the measure of the others of its program, and no
        longer than the longest of them. With `events`, one row per response, with `tick` in seconds and one
        `AgentID` per session. A reinforcer is on the row of the last response on its alternative, or of a
        nearer one logged up to 20 ms after it. With no such response it has its own row, with `behavior` -1.
        Codes for stimuli give a row of counts for each `component` of a session, and codes for the feeder add
        `feeder_ticks`. In the log, a row with `behavior` -1 ends each meal and blackout.
    """
    layout = layout_of(array, codes, code_array, code_factor, intervals)
    if time_unit is not None and not 1e-9 <= time_unit <= 3600:
        raise ValueError(f"The time unit is {time_unit}; expected seconds per unit, such as 0.01 or 1.")
    files = (load(one, name) for one in (source if isinstance(source, list) else [source]))
    records = [record for data, file in files for record in _records(data, file, encoding, layout)]
    if not records:
        raise ValueError("No file was given. Expected at least one MED-PC file.")
    records = _by_date(_distinct(records))
    if codes:
        _check_codes(records, layout)
    times = [_in_order(record, strict=events) for record in records]
    rows: list[dict[str, object]] = []
    parts = []
    units = _units(records, time_unit, strict=events)
    for record, ordered, unit, length in zip(records, times, units, _lengths(records, units), strict=True):
        header = {column: record.session.header.get(key, "") for column, key in _HEADER.items()}
        rows.append({"file": record.file, **header})
        log, stretches = _log_of(ordered, record.codes, layout.meanings, unit, length)
        if events:
            parts.append(_events_of(log, stretches))
        else:
            parts.append(_counts_of(log, stretches, layout.meanings, timed=bool(unit or not record.last)))
        unowned = np.count_nonzero(log["alternative"] < 0)
        if unowned and not events:
            _warn(f"{record} has {unowned} consequence(s) before any response, in no column.")
        if stretches.component[0] == stretches.blackout and (log["stretch"] == 0).any():
            _warn(f"{record} has events before any stimulus is on. They are counted as a blackout's.")
    return _table(pd.DataFrame(rows), parts, layout.meanings, events)


def _warn(message: str) -> None:
    warnings.warn(message, stacklevel=4)


def _records(data: bytes, file: str, encoding: str, layout: EventLayout) -> Iterator[_Record]:
    try:
        sessions = split_sessions(decode(data, encoding))
        letters = sorted({letter for session in sessions for letter in session.arrays})
        if absent := [array for array in layout.arrays if array not in letters]:
            raise ValueError(
                f"there is no array {absent[0]!r}. The arrays are {listing(letters, 26) or 'missing'}."
            )
        for session in sessions:
            if absent := [array for array in layout.arrays if array not in session.arrays]:
                _warn(f"{file}: the session at line {session.line} has no array {absent[0]} and is left out.")
            else:
                yield _Record(file, session, *layout.events(session))
    except ValueError as error:
        raise ValueError(f"{file}: {error}") from None


def _distinct(records: list[_Record]) -> list[_Record]:
    """Each session once, though its file was given twice or it was copied into another."""
    firsts: dict[tuple[object, ...], _Record] = {}
    for record in records:
        header = map(record.session.header.get, _HEADER.values())
        first = firsts.setdefault((*header, record.times.tobytes(), record.codes.tobytes()), record)
        if first is not record:
            _warn(f"{record} repeats the one at line {first.session.line} of {first.file} and is left out.")
    return list(firsts.values())


def _by_date(records: list[_Record]) -> list[_Record]:
    """Sort each subject's sessions by their start. The subjects keep the places that they had in the list."""
    subjects = [record.session.header.get("Subject", "") for record in records]
    places = np.argsort(subjects, kind="stable")
    orders = {tuple(np.lexsort((times, subjects))) for times in _starts([r.session for r in records])}
    if len(set(subjects)) == len(subjects) or tuple(places) in orders:
        return records
    dates = listing(dict.fromkeys(record.session.header["Start Date"] for record in records), 6)
    if not orders:
        _warn(f"Not all of the dates {dates} can be read, so the sessions are numbered in the order given.")
        return records
    if len(orders) > 1:
        raise ValueError(
            f"The sessions are not in order of time, and their dates ({dates}) may have the month or the day "
            "first. Give each subject's files from the earliest to the latest."
        )
    order = orders.pop()
    return [records[order[rank]] for rank in np.argsort(places)]


def _check_codes(records: list[_Record], layout: EventLayout) -> None:
    seen = set(np.concatenate([record.codes for record in records]).tolist())
    if absent := sorted(layout.meanings.keys() - seen):
        message = f"Array {layout.arrays[-1]} has no event with the code {listing(absent)}."
        message += f" It has {listing(sorted(seen), 40) or 'none'}."
        if seen and len(absent) == len(layout.meanings):
            raise ValueError(
                f"{message} If those are fractions of a second, see the other layouts in --help."
            )
        _warn(message)


def _in_order(record: _Record, strict: bool) -> np.ndarray:
    """Times that never fall. Counts survive a clock that goes back; an event log does not."""
    falls = np.flatnonzero(np.diff(record.times) < 0)
    if len(falls):
        message = (
            f"{record} goes back in time, from {record.times[falls[0]]} to {record.times[falls[0] + 1]}. "
            "If each time counts from the previous event, add --intervals."
        )
        if strict:
            raise ValueError(message)
        _warn(message)
    return np.maximum.accumulate(record.times)


def _units(records: list[_Record], given: float | None, strict: bool) -> list[float | None]:
    """Each session's unit of time: the given one, with a loose check, or the one that the headers settle."""
    durations = [_duration(record.session) for record in records]
    if given:
        for record, seconds in zip(records, durations, strict=True):
            if seconds and record.last and not seconds / 8 <= record.last * given <= seconds * 1.5 + 5:
                _warn(
                    f"{record} lasted {seconds:g} s by its header, but {record.last * given:g} s at a time "
                    f"unit of {given:g} s. Check --time-unit."
                )
        return [given] * len(records)
    programs = [record.program for record in records]
    units = _settled_units([record.last for record in records], durations, programs)
    if unsettled := [record for record, unit in zip(records, units, strict=True) if record.last and not unit]:
        message = (
            f"{unsettled[0]} has no start and end times that settle its unit of time. "
            "Give the seconds in one unit, as in --time-unit 0.1 for tenths."
        )
        if strict:
            raise ValueError(message)
        _warn(f"{message} Without it, ticks is empty in {len(unsettled)} session(s).")
    return units


def _lengths(records: list[_Record], units: list[float | None]) -> list[float]:
    """The seconds that each session lasted by its header, or 0 where that cannot be told.

    A header also covers the wait before and after a session. The least such wait in the program's sessions is taken
    off, and none is taken to outlast the latest event in any of them.
    """
    sessions = pd.DataFrame(
        [(r.last * (unit or np.nan), _duration(r.session)) for r, unit in zip(records, units, strict=True)],
        columns=["last", "header"],
        dtype=float,
    )
    programs = sessions.assign(wait=sessions["header"] - sessions["last"]).groupby(
        np.array([r.program for r in records])
    )
    lengths = sessions["header"] - programs["wait"].transform("min").clip(lower=0)
    return np.minimum(lengths, programs["last"].transform("max")).fillna(0).round(9).tolist()


# What a header's clock tells: when a session began, and the unit of its times, which no file states

UNITS = (1, 0.1, 0.01, 0.001)
# Events that fill this much of a session settle its unit. It is over a half, so that a unit of 0.02 is not
# taken for 0.01.
_FILLED = 2 / 3
_LONGEST_DAYS = 7  # More may be one night, in a file that writes the day before the month.


def _starts(sessions: Sequence[Session]) -> Iterator[list[str]]:
    """When each session began, as text that sorts by time, under each way of reading dates that fits them all."""
    dates = [re.sub(r"[.-]", "/", session.header["Start Date"]) for session in sessions]
    dates = [re.sub(r"/\d\d(\d\d)$", r"/\1", date) for date in dates]
    times = [session.header.get("Start Time", "").zfill(8) for session in sessions]
    for form in ("%m/%d/%y", "%d/%m/%y", "%Y/%m/%d"):
        with suppress(ValueError):
            yield [f"{datetime.strptime(date, form)} {time}" for date, time in zip(dates, times, strict=True)]


def _duration(session: Session) -> float | None:
    """The seconds from the header's start to its end, if it gives them."""
    try:
        dates = [session.header[f"{end} Date"] for end in ("Start", "End")]
        start, end = (
            datetime.strptime(session.header[f"{end} Time"], "%H:%M:%S") for end in ("Start", "End")
        )
        days = 0
        if dates[0] != dates[1]:
            first, last = (datetime.strptime(date[:6] + date[-2:], "%m/%d/%y") for date in dates)
            days = (last - first).days
    except (KeyError, ValueError):
        return None
    seconds = (end - start).total_seconds() + 86_400 * days
    return seconds if seconds > 0 and days <= _LONGEST_DAYS else None


def _settled_units(
    last_times: Sequence[float], durations: Sequence[float | None], programs: Sequence[Hashable]
) -> list[float | None]:
    """Each session's unit in seconds, or None where it would be a guess.

    For each session, take the largest unit that puts its last event within its duration. A session whose events
    then fill most of that duration is evidence for the unit. A session gets its unit if all the evidence from
    the same program is for that one.
    """
    candidates: list[float | None] = []
    evidence: dict[Hashable, set[float]] = {program: set() for program in programs}
    for last, seconds, program in zip(last_times, durations, programs, strict=True):
        unit = next((unit for unit in UNITS if seconds and last * unit <= 1.02 * seconds + 1), None)
        candidates.append(unit)
        if unit and seconds and last * unit >= _FILLED * seconds:
            evidence[program].add(unit)
    return [
        unit if evidence[program] == {unit} else None
        for unit, program in zip(candidates, programs, strict=True)
    ]


# Coded events as a log like the simulator's, and logs as tables

# A program may log a reinforcer ahead of the response that earned it, by up to a cycle or two of its clock.
_LOGGING_LAG = 0.02

Log = dict[str, np.ndarray]


def _log_of(
    times: np.ndarray, codes: np.ndarray, meanings: Meanings, unit: float | None, length: float
) -> tuple[Log, Stretches]:
    """A row for each response, with its consequences, and for each lone consequence; and the stretches they lie in."""
    seconds = np.round(times * float(unit or 1), 9)  # Without a unit they only put the events in order.
    letter, alternative = np.full(len(codes), ""), np.full(len(codes), -1)
    for code, meaning in meanings.items():
        if meaning[0] in ("B", "R", "P"):
            letter[codes == code], alternative[codes == code] = meaning
    lag = _LOGGING_LAG if unit else 0
    response = letter == "B"
    consequences = np.flatnonzero((letter == "R") | (letter == "P"))
    owner = np.arange(len(codes))  # the event on whose row each event is logged
    for side in np.unique(alternative[consequences]):
        earned = consequences[alternative[consequences] == side]
        candidates = np.flatnonzero(response & ((alternative == side) | (side < 0)))
        owner[earned] = _earning_responses(seconds, earned, candidates, lag)
    alternative = np.where(alternative < 0, alternative[owner], alternative)
    paid, punished = np.flatnonzero(letter == "R"), np.flatnonzero(letter == "P")
    source = np.full(len(codes), -1)
    source[owner[paid]] = alternative[paid]
    log = {
        "tick": seconds,
        "behavior": np.where(response, alternative, -1),
        "reinforcers": np.bincount(owner[paid], minlength=len(codes)),
        "source": source,
        "punishment": np.bincount(owner[punished], minlength=len(codes)),
        "alternative": alternative,
    }
    followed = (log["reinforcers"] > 0) | (log["punishment"] > 0)
    end = seconds.max(initial=0)
    if response[seconds >= end - lag].all():  # any other event may be what ended the session
        end = max(end, length)
    stretches = Stretches.of(seconds, codes, meanings, lag + 1e-9, end)
    log["stretch"] = stretches.at(seconds, followed, lag + 1e-9)
    return {column: values[response | followed] for column, values in log.items()}, stretches


def _earning_responses(
    seconds: np.ndarray, consequences: np.ndarray, responses: np.ndarray, lag: float
) -> np.ndarray:
    """For each consequence the response before it, or a nearer one logged just after, or else itself."""
    times = np.concatenate([[-np.inf], seconds[responses], [np.inf]])
    before = np.searchsorted(responses, consequences)
    since, until = seconds[consequences] - times[before], times[before + 1] - seconds[consequences]
    chosen = before + ((until < since) & (until <= lag + 1e-9))
    return np.where(chosen > 0, np.concatenate([[0], responses])[chosen], consequences)


def _counts_of(log: Log, stretches: Stretches, meanings: Meanings, timed: bool) -> Log:
    """A session's counts, in a row for each component that it had. No changeover runs from one to the next."""
    component, size = stretches.component[log["stretch"]], stretches.blackout + 1
    responded = log["behavior"] >= 0
    weights = {"B": responded, "R": log["reinforcers"]}
    if any(letter == "P" for letter, _ in meanings.values()):
        weights["P"] = log["punishment"]
    counts: Log = {"component": np.arange(size) + 1, "stimulus_name": stretches.names[:size]}
    for letter, weight in weights.items():
        for k in range(highest(meanings, "B", "R", "P")):
            counts[f"{letter}{k + 1}"] = np.bincount(
                component, weight * (log["alternative"] == k), size
            ).astype(np.int64)
    presentation = stretches.presentation[log["stretch"]]
    changed = (np.diff(log["behavior"][responded]) != 0) & (np.diff(presentation[responded]) == 0)
    counts["changeovers"] = np.bincount(component[responded][1:][changed], minlength=size)

    def seconds(lengths: np.ndarray) -> np.ndarray:
        return np.bincount(stretches.component, lengths, size).round(9) if timed else np.full(size, np.nan)

    counts["ticks"] = seconds(stretches.lengths)
    counts["feeder_ticks"] = seconds(stretches.lengths * stretches.feeder)
    had = np.union1d(stretches.component[stretches.lengths > 0], component)
    return {name: values[had if len(had) else stretches.component] for name, values in counts.items()}


def _events_of(log: Log, stretches: Stretches) -> Log:
    """A session's log with the columns of a model's `events()`, and a row at the end of each meal and blackout."""
    unseen = stretches.unseen(log["stretch"])
    ends = {"tick": stretches.ends[unseen], "stretch": unseen, "behavior": -1, "source": -1}
    log = {name: np.append(values, np.full(len(unseen), ends.get(name, 0))) for name, values in log.items()}
    order = np.lexsort((log["stretch"], log["tick"]))
    log = {name: values[order] for name, values in log.items()}
    stimulus = stretches.stimulus[log["stretch"]]
    return {
        **{column: log[column] for column in ("tick", "behavior", "reinforcers", "source")},
        "magnitude": log["reinforcers"].astype(float),
        "punishment": log["punishment"].astype(float),
        "stimulus": stimulus,
        "next_stimulus": np.append(stimulus[1:], stimulus[-1:]),
        "terminal": np.zeros(len(order), bool),
        "new_link": np.zeros(len(order), bool),
        "phase": np.ones(len(order), np.int64),
        "component": stretches.component[log["stretch"]] + 1,
        "link": stretches.feeder[log["stretch"]] + 1,
        "stimulus_name": stretches.names[stimulus],
    }


def _table(sessions: pd.DataFrame, parts: list[Log], meanings: Meanings, events: bool) -> pd.DataFrame:
    """All the sessions' counts or logs, with their headers, less the columns of which the codes say nothing."""
    if message := two_spellings(sessions["subject"]):
        _warn(message)
    sessions.insert(1, "session", sessions.groupby("subject").cumcount() + 1)
    table = pd.DataFrame({column: np.concatenate([part[column] for part in parts]) for column in parts[0]})
    owner = np.repeat(np.arange(len(parts)), [len(part["component"]) for part in parts])
    headers = sessions.iloc[owner].reset_index(drop=True)
    signalled, fed = highest(meanings, "S") > 0, (FEEDER_OFF, -1) in meanings.values()
    if events:
        table.insert(0, "AgentID", owner + 1)
        table = pd.concat([table, headers[["subject", "session", "date"]]], axis=1)
        return table if signalled or fed else table.drop(columns="stimulus_name")
    if not signalled:
        table = table.drop(columns=["component", "stimulus_name"])
    if not fed:
        table = table.drop(columns="feeder_ticks")
    return pd.concat([headers, table], axis=1)
