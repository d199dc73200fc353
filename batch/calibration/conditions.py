"""A subject's conditions: the schedule, the length and the counts of each.

A row of the subject's table may hold a whole session, or only a phase, a component, a link or a block of time.
Once checked, it has the form of an animal's: `ticks` and `feeder_ticks` are in seconds.
"""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from ...analysis.columns import (
    HOUR,
    Names,
    counts,
    duration_column,
    feeder_ticks,
    in_seconds,
    listed,
    rate_columns,
)
from ...analysis.groups import Groups
from ...analysis.pooling import refuse_running_totals
from ...analysis.readers.selection import find_column
from ...models import Chamber
from ...schedules import EXT, RI, Concurrent, Schedule, as_schedule
from ...schedules.program import program_of
from .rates import sessions_averaged, with_counts
from .subjects import with_names

MOST_ESTIMATED = 9
MOST_CONDITIONS = 200
COUNTS = ("B1", "B2", "R1", "R2", "changeovers", "feeder_ticks", "ticks")

PLACE = ["phase", "component", "link"]
SUBJECT = ("AgentID", "seed", "repetition")
Part = tuple[tuple[int, ...], ...]  # the phase, component and link of each link that some counts cover


def checked_counts(
    table: pd.DataFrame, schedule: str | None, ticks: int | None, by: Names = None, tick_seconds: float = 1
) -> tuple[pd.DataFrame, list[str]]:
    """The table with checked counts, a row for each session and component; and what had to be assumed."""
    table = with_names(table, [*COUNTS, "tick_seconds", "B3", "schedule", "session", "sessions", *PLACE], by)
    from_rates = bool(rate_columns(table)) and (ticks is not None or not duration_column(table))
    table = with_counts(table, ticks)
    if "B3" in table:
        raise ValueError("The table has a column B3, and calibration takes one or two alternatives.")
    needed = COUNTS[:4] if "B2" in table or "R2" in table else ("B1", "R1")
    found = {name: counts(table, name) for name in COUNTS[:-2] if name in needed or name in table}
    notes, duration = [], duration_column(table)
    averaged = sessions_averaged(table, found)
    if ticks is None and not duration:
        ticks = HOUR
        notes.append(f"The table has no ticks column, so each session was taken to last {HOUR:,} seconds.")
    if ticks is None:
        found["ticks"] = in_seconds(table, counts(table, duration))
    if "feeder_ticks" in table:
        found["feeder_ticks"] = in_seconds(table, feeder_ticks(table))
    table = table.assign(**found, averaged=averaged)
    if schedule is not None or "schedule" in table:
        table["schedule"] = _schedules(
            table[find_column(table, schedule or "schedule")], len(needed) // 2, tick_seconds
        )
    else:
        notes.append(
            "The table has no schedule column, so RI schedules with no changeover delay were estimated from "
            f"the obtained reinforcers, in at most {MOST_ESTIMATED} conditions for each subject."
        )
    refuse_running_totals(table, Groups.of(table, by), needed)
    length = None if ticks is None else Chamber.ticks.check(ticks)
    table = _joined(table, listed(by), list(dict.fromkeys([*found, "ticks"])), length, tick_seconds)
    if from_rates and (table["ticks"] != table["length"]).any():
        raise ValueError("Rates in the parts of a session need a column ticks, with each part's seconds.")
    if _loses_order(table, listed(by)):
        notes.append(
            "Sessions on one schedule were averaged, so their order did not count. To fit the course of learning, "
            "give every row the whole experiment as its schedule, as in 'VI 30 for 5 30-min sessions then EXT for "
            "3 30-min sessions', with its phase and session."
        )
    responses = table[[name for name in needed if name.startswith("B")]].sum(axis=1)
    usable = (
        table[[*needed, "ticks"]].notna().all(axis=1)
        & (responses > 0)
        & (seconds_to_respond(table) >= tick_seconds)
    )
    if not usable.any():
        raise ValueError("No row has responses, all its counts and a length of at least one tick.")
    if not usable.all():
        notes.append(f"Rows with an empty count, no responses or no length were left out: {(~usable).sum()}.")
    return table[usable.to_numpy()], notes


def _loses_order(rows: pd.DataFrame, by: list[Hashable]) -> bool:
    """Whether some phase has several numbered sessions that are not followed one by one."""
    if "session" not in rows or rows["course"].all():
        return False
    pooled = rows[rows["course"] == 0]
    keys = [pooled[name] for name in (*by, *SUBJECT, "schedule", "part") if name in pooled]
    return bool(pooled["session"].groupby(_numbered(*keys).to_numpy()).nunique().max() > 1)


def seconds_to_respond(rows: pd.DataFrame) -> pd.Series:
    """The time of checked rows that was not spent at the feeder."""
    return rows["ticks"] - rows.get("feeder_ticks", 0)


def condition_numbers(rows: pd.DataFrame) -> np.ndarray:
    """The condition of each row, from 0. Each phase, component and session of a course is one."""
    if "schedule" not in rows:
        return _alike(rows)
    return rows.groupby(["schedule", "course", "part"]).ngroup().to_numpy()


def conditions_of(rows: pd.DataFrame, numbers: np.ndarray, tick_seconds: float) -> pd.DataFrame:
    """One row per condition: its schedule, its number of `sessions` and their mean counts."""
    grouped = rows[[name for name in COUNTS if name in rows]].groupby(numbers)
    conditions = grouped.mean().assign(sessions=grouped.size())
    if "averaged" in rows:
        conditions["sessions"] = rows["averaged"].groupby(numbers).sum()
    if "course" in rows and rows["course"].any():
        conditions.insert(0, "session", rows["course"].groupby(numbers).first())
    different = len(rows[["schedule", "part"]].drop_duplicates()) if {"schedule", "part"} <= set(rows) else 0
    if different > MOST_CONDITIONS:
        raise ValueError(
            f"A subject has {different:,} different schedules and the limit is {MOST_CONDITIONS}. "
            "Select fewer rows, or name the column of subjects with by."
        )
    schedules = (
        rows["schedule"].groupby(numbers).first()
        if "schedule" in rows
        else conditions.apply(_estimated, axis=1, tick_seconds=tick_seconds)
    )
    conditions.insert(0, "schedule", list(schedules))
    return conditions.reset_index(drop=True)


def _schedules(cells: pd.Series, alternatives: int, tick_seconds: float) -> pd.Series:
    """Each cell as standard notation, so that two spellings of a schedule are one condition."""
    texts = {}
    for row, cell in cells.drop_duplicates().items():
        try:
            schedule = as_schedule(cell)
            offered = program_of(schedule, tick_seconds).options.shape[1] - 1
        except (ValueError, TypeError) as error:
            raise ValueError(f"Row {row}, column {cells.name}: {error}") from None
        if offered != alternatives:
            raise ValueError(
                f"Row {row}: the table has counts for {alternatives} alternatives, and '{schedule}' has "
                f"{offered}. Write two as in 'conc VI 30 VI 60'."
            )
        texts[cell] = str(schedule)
    return cells.map(texts)


def _alike(rows: pd.DataFrame) -> np.ndarray:
    """Equal groups of rows, in order of the share of reinforcers, or of their rate on a single schedule."""
    order = (rows["R1"] / (rows["R1"] + rows["R2"] if "R2" in rows else rows["ticks"])).fillna(0.5)
    return (order.rank(method="first").to_numpy(int) - 1) * min(MOST_ESTIMATED, len(rows)) // len(rows)


def _estimated(condition: pd.Series, tick_seconds: float) -> str:
    """The RI schedules on which these responses, spread evenly, would earn these reinforcers."""
    parts: list[Schedule] = []
    seconds = condition["ticks"] - condition.get("feeder_ticks", 0)
    for k in "12" if "B2" in condition else "1":
        responses, reinforcers = condition[[f"B{k}", f"R{k}"]]
        if not (reinforcers and responses):
            parts.append(EXT())
            continue
        # From one reinforcer to the next is the scheduled interval, and then the wait for a response.
        wait = max(seconds / responses - tick_seconds, 0)
        parts.append(RI(max(float(f"{seconds / reinforcers - wait:.3g}"), tick_seconds)))
    return str(Concurrent(*parts) if len(parts) > 1 else parts[0])


def links_of(schedule: Schedule | str, tick_seconds: float) -> pd.DataFrame:
    """The phase, component and link of each of a schedule's links."""
    return pd.DataFrame(
        [label[:3] for label in program_of(as_schedule(schedule), tick_seconds).segments], columns=PLACE
    )


def planned_sessions(schedule: str, tick_seconds: float) -> list[int]:
    """The sessions in each phase, if the schedule has sessions and their numbers are the same for everyone."""
    program = program_of(as_schedule(schedule), tick_seconds)
    phases = [phase for phase in program.written if phase and phase.until is None]
    planned = [phase.sessions or 1 for phase in phases]
    return planned if program.ends and len(phases) == len(program.written) and max(planned) > 1 else []


def _course(labels: pd.Series, subject: pd.Series, phase: pd.Series, planned: list[int]) -> pd.Series | int:
    """The number in the whole experiment of each row's session, or 0 if that cannot be told for every row."""
    course, numbers = pd.Series(0, labels.index), pd.to_numeric(labels, errors="coerce")
    for _, own in numbers.groupby(_numbered(subject, phase)):
        k = phase[own.index[0]]
        if pd.notna(k) and k not in range(1, len(planned) + 1):
            return 0
        before, count = (0, sum(planned)) if pd.isna(k) else (sum(planned[: int(k) - 1]), planned[int(k) - 1])
        order = pd.factorize(own, sort=True)[0] if own.notna().all() else pd.factorize(labels[own.index])[0]
        if order.min() == 0 and order.max() + 1 == count:
            course[own.index] = before + 1 + order
        elif own.isin(range(before + 1, before + count + 1)).all():
            course[own.index] = own.astype(int)
        elif own.isin(range(1, count + 1)).all():  # each phase counts from 1
            course[own.index] = before + own.astype(int)
        else:
            return 0
    return course


def places_in(rows: pd.DataFrame, schedule: Schedule, tick_seconds: float) -> pd.DataFrame:
    """The checked phase, component and link of rows on one schedule, or NaN where a row does not say."""
    texts, links = pd.Series(str(schedule), rows.index), links_of(schedule, tick_seconds)
    places = pd.DataFrame({name: _place(rows, name, texts, {str(schedule): links}) for name in PLACE})
    _part(str(schedule), places, links)
    return places


def _joined(
    table: pd.DataFrame, by: list[Hashable], counts: list[str], length: int | None, tick_seconds: float
) -> pd.DataFrame:
    """One row for each session, phase and component, with its links and blocks added up.

    `part` says which links a row covers, so that the same ones can be counted in a simulation, and `length`
    is that of its whole session. A given `length` is divided evenly among the rows of a session. `course` is the
    session's number in a schedule that has a set number of them, and otherwise 0.
    """
    if "schedule" not in table:
        for name in PLACE[1:]:
            if name in table and name not in by and table[name].nunique() > 1:
                raise ValueError(
                    f"The rows are {name}s of a compound schedule, which cannot be estimated from its "
                    "reinforcers. Add a column schedule that says what was in force."
                )
    rows = table.reset_index(drop=True)
    schedule = rows["schedule"] if "schedule" in rows else pd.Series("EXT", rows.index)
    links = {text: links_of(text, tick_seconds) for text in schedule.unique()}
    phase, component, link = (_place(rows, name, schedule, links) for name in PLACE)
    condition = [schedule, *(rows[name] for name in by if name in rows)]
    subject = [*condition, *(rows[name] for name in SUBJECT if name in rows)]
    course = pd.Series(0, rows.index)
    if "session" in rows and "session" not in by:
        who = _numbered(*subject)
        for (_, text), labels in rows["session"].groupby([_numbered(*condition), schedule]):
            if planned := planned_sessions(text, tick_seconds):
                course[labels.index] = _course(labels, who[labels.index], phase[labels.index], planned)
    rows["course"] = course
    subject.append(course)
    block = [rows["tick"]] if {"Step", "tick"} <= set(rows) and "ticks_counted" not in rows else []
    session = _numbered(
        *subject, rows.groupby(_numbered(*subject, phase, component, link, *block)).cumcount()
    )
    if length:
        rows["ticks"] = length / session.groupby(session).transform("size")
    rows["length"] = rows["ticks"].groupby(session).transform("sum")

    places = pd.concat([phase, component, link], axis=1)
    alike = _numbered(*condition, phase, component)
    parts = {k: _part(text, own, links[text]) for (k, text), own in places.groupby([alike, schedule])}
    rows["part"] = [parts[k] for k in alike]
    row = _numbered(session, phase, component)
    rows[counts] = (
        rows[counts].groupby(row).transform("sum").mask(rows[counts].isna().groupby(row).transform("any"))
    )
    return rows.set_axis(table.index)[~row.duplicated().to_numpy()]


def _numbered(*columns: pd.Series) -> pd.Series:
    """A number for each combination of values."""
    return columns[0].groupby([column.to_numpy() for column in columns], dropna=False, sort=False).ngroup()


def _place(rows: pd.DataFrame, name: str, schedule: pd.Series, links: dict[str, pd.DataFrame]) -> pd.Series:
    """Each row's phase, component or link, or NaN where the row covers all that its schedule has."""
    several = schedule.map({text: own[name].nunique() > 1 for text, own in links.items()})
    return rows.reindex(columns=[name])[name].astype(object).where(several)


def _part(schedule: str, places: pd.DataFrame, links: pd.DataFrame) -> Part:
    covered = pd.Series(False, links.index)
    for place in places.drop_duplicates().itertuples(index=False):
        named = {name: value for name, value in zip(PLACE, place, strict=True) if pd.notna(value)}
        found = (links[list(named)] == list(named.values())).all(axis=1)
        if not found.any():
            where = ", ".join(f"{name} {value}" for name, value in named.items())
            raise ValueError(
                f"A row is labeled {where}, and '{schedule}' has no such part. Number them from 1."
            )
        covered |= found
    return tuple(links[covered].itertuples(index=False, name=None))
