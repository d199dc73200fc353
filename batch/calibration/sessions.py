"""Virtual organisms in a subject's conditions, and the measures on which the two are compared."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from ...models import Chamber
from ...schedules import as_schedule
from ...schedules.program import program_of
from ..plan import seeds
from ..sweeps import sweep
from .conditions import (
    COUNTS,
    PLACE,
    condition_numbers,
    conditions_of,
    links_of,
    planned_sessions,
    seconds_to_respond,
)
from .space import Space
from .subjects import Key, title

LONGEST = 100_000  # ticks; behavior is long steady by then
PATIENCE = 3  # times as long as the subject took, in which an agent may finish sessions that reinforcers end
SHORTER_TICKS = (1, 0.5, 0.25, 0.1, 0.05, 0.01, 0.001)


class Measure(NamedTuple):
    """A ratio of counts, the column that it needs, and a transformation that stabilizes its variance."""

    label: str
    needs: str
    of: Callable[[pd.DataFrame], pd.Series]
    stabilize: Callable[[np.ndarray], np.ndarray]


def _responses(table: pd.DataFrame) -> pd.Series:
    return table["B1"] + table.get("B2", 0)


def _angle(share: np.ndarray) -> np.ndarray:
    """Unlike a log ratio, this is finite at exclusive preference."""
    return np.arcsin(np.sqrt(np.minimum(share, 1)))


MEASURES = {
    "preference": Measure("B1 / (B1 + B2)", "B2", lambda t: (t["B1"] / _responses(t)).fillna(0.5), _angle),
    "changeovers": Measure(
        "Changeovers per response",
        "changeovers",
        lambda t: (t["changeovers"] / _responses(t)).where(_responses(t) > 0, 0),
        _angle,
    ),
    "rate": Measure(
        "Responses per second", "ticks", lambda t: _responses(t) / seconds_to_respond(t), np.sqrt
    ),
}


def measures_for(key: Key, rows: pd.DataFrame, asked: list[str] | None) -> list[str]:
    """The measures that were asked for, or by default those of choice that a subject's rows allow."""
    if asked is None:
        if "B2" not in rows:
            return ["rate"]
        return ["preference", "changeovers"] if "changeovers" in rows else ["preference"]
    for name in asked or [""]:
        if name not in MEASURES:
            raise ValueError(f"A measure must be one of {', '.join(MEASURES)}, not {name!r}.")
        needed = MEASURES[name].needs
        if needed not in rows:
            raise ValueError(
                f"The measure {name} needs counts in a column {needed}, and {title(key)} has none."
            )
    return list(dict.fromkeys(asked))


def too_fast(key: Key, conditions: pd.DataFrame, tick_seconds: float) -> str:
    """Why no agent can reach a subject's response rate, if that is so."""
    rate = MEASURES["rate"].of(conditions).max()
    if round(rate * tick_seconds, 9) <= 1:
        return ""
    shorter = next((length for length in SHORTER_TICKS if length * rate < 1), SHORTER_TICKS[-1])
    return (
        f"The rate of {title(key)} reaches {rate:.3g} responses a second, and an agent responds at most once in a "
        f"tick of {tick_seconds:g} s. Give tick_seconds={shorter} (--tick-seconds {shorter}) or less."
    )


def measured(table: pd.DataFrame, names: list[str]) -> np.ndarray:
    """The measures of each row with their variance stabilized, with shape (rows, measures)."""
    return np.column_stack([MEASURES[name].stabilize(MEASURES[name].of(table).to_numpy()) for name in names])


def condition_means(rows: pd.DataFrame, numbers: np.ndarray, names: list[str]) -> pd.DataFrame:
    """Each condition's mean of these stabilized measures, over the rows that have them."""
    return pd.DataFrame(measured(rows, names), columns=names).groupby(numbers).mean()


@dataclass(frozen=True)
class Sessions:
    """How a subject's conditions are simulated: each with new organisms, for as long as its sessions last."""

    conditions: pd.DataFrame
    links: pd.DataFrame  # the `schedule`, `session` (0 for all) and place of each link in each `condition`
    lengths: pd.DataFrame  # the `ticks` and `warmup` of a session, by schedule
    measures: list[str]
    lawful: str  # the measure that the baseline predicts
    observed: pd.DataFrame  # each condition's stabilized mean of the measures and of that one, or NaN
    repeats: np.ndarray  # [condition, measure]: how many sessions are in that mean
    workers: int | None
    tick_seconds: float

    @classmethod
    def of(
        cls, rows: pd.DataFrame, measures: list[str], warmup: int, workers: int | None, tick_seconds: float
    ) -> Self:
        """The conditions of a subject's checked rows."""
        numbers = condition_numbers(rows)
        conditions, grouped = conditions_of(rows, numbers, tick_seconds), rows.groupby(numbers)
        parts = zip(conditions["schedule"], grouped["course"].first(), grouped["part"].first(), strict=True)
        links = pd.DataFrame(
            [
                (k, schedule, course, *place)
                for k, (schedule, course, part) in enumerate(parts)
                for place in part
            ],
            columns=["condition", "schedule", "session", *PLACE],
        )
        longest = grouped["length"].mean().groupby(conditions["schedule"]).max()
        followed = set(links["schedule"][links["session"] > 0])
        lengths = [
            _course(schedule, length, tick_seconds)
            if schedule in followed
            else _session(schedule, length, warmup, tick_seconds)
            for schedule, length in longest.items()
        ]
        each = pd.DataFrame(measured(rows, measures))
        lawful = "preference" if "B2" in rows else "rate"
        return cls(
            conditions,
            links,
            pd.DataFrame(lengths),
            measures,
            lawful,
            condition_means(rows, numbers, list(dict.fromkeys([*measures, lawful]))),
            each.notna().mul(rows["averaged"].to_numpy(), axis=0).groupby(numbers).sum().to_numpy(),
            workers,
            tick_seconds,
        )

    def run(self, space: Space, candidates: Sequence[Mapping[str, Any]], n: int, seed: int) -> pd.DataFrame:
        """The counts of n organisms for each candidate and condition, in that order."""
        sessions = self.lengths.to_dict("records")
        common = {"agent": space.kind, "n": n, "tick_seconds": self.tick_seconds, **space.fixed}
        runs = [common | dict(values) | session for values in candidates for session in sessions]
        # A seed for each run, so that the errors of neighboring candidates average out.
        design = [run | {"rng": rng} for run, rng in zip(runs, seeds(seed, len(runs)), strict=True)]
        followed = self.links["schedule"][self.links["session"] > 0]
        measure = _by_session if len(followed) else Chamber.totals
        table = sweep(Chamber, design, seed=seed, workers=self.workers, progress=False, measure=measure)
        names = [name for name in self.conditions if name in COUNTS]
        table = table.reindex(columns=["schedule", *PLACE, *names]).assign(
            session=np.where(table["schedule"].isin(followed), table.get("session", 0), 0),
            candidate=pd.factorize(table["seed"])[0] // len(sessions),
            organism=pd.factorize(table["AgentID"])[0],
        )
        counts = table.merge(self.links).groupby(["candidate", "condition", "organism"])[names].sum()
        everyone = pd.MultiIndex.from_product([range(len(candidates)), self.conditions.index, range(n)])
        counts = counts.reindex(everyone, fill_value=0).reset_index(drop=True)
        schedules = self.conditions["schedule"].to_numpy()[everyone.get_level_values(1)]
        counts["ticks"] = counts["ticks"].clip(lower=counts.get("feeder_ticks", 0) + 1)
        seconds = counts.filter(["ticks", "feeder_ticks"]) * self.tick_seconds
        course = self.links.groupby("condition")["session"].first().to_numpy()[everyone.get_level_values(1)]
        return counts.assign(schedule=schedules, course=course, **seconds)


def _by_session(model: Chamber) -> pd.DataFrame:
    return model.sessions(by=PLACE[1:])


def _course(schedule: str, seconds: float, tick_seconds: float) -> dict[str, Any]:
    """An experiment of several sessions of about so many seconds, lived through from its start."""
    ticks = program_of(as_schedule(schedule), tick_seconds).ticks
    guess = PATIENCE * sum(planned_sessions(schedule, tick_seconds)) * seconds / tick_seconds
    return {"schedule": schedule, "ticks": ticks or round(guess), "warmup": 0}


def _session(schedule: str, seconds: float, warmup: int, tick_seconds: float) -> dict[str, Any]:
    """A schedule in phases is lived through from its start, and any other has a warm-up first."""
    length = seconds / tick_seconds
    if links_of(schedule, tick_seconds)["phase"].max() > 1:
        return {
            "schedule": schedule,
            "ticks": program_of(as_schedule(schedule), tick_seconds).ticks or round(length),
            "warmup": 0,
        }
    return {"schedule": schedule, "ticks": min(round(length), LONGEST) + warmup, "warmup": warmup}
