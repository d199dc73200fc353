"""Where organisms and their environment meet: each subject's current tick, and the counts so far.

A subject's `number` is its row here. A `segment` is a part of the procedure that is counted apart, such as one
component of one phase.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .arrays import record
from .compile.kernels import Array, Record, kernel
from .compile.memory import prefetch
from .compile.random import NEVER
from .compile.scalars import either
from .contract import OTHER

# Two are no sums: a behavior's largest progressive ratio that was completed, and the tick on which it last occurred.
RESPONSES, REINFORCERS, PUNISHERS, CHANGEOVERS, BREAKPOINT, LAST_TICK = MEASURES = range(6)

SUBJECT = record(
    row=np.int64,  # in the state of the subject's kind
    copy=np.int64,  # of the schedule
    column=np.int64,  # of the event log
    tick=np.int64,  # the last one completed
    sessions=np.int64,  # completed so far
    segment=np.int64,
    stimulus=np.int64,
    behavior=np.int64,
    phenotype=np.int64,  # the form of that behavior, or -1 if the subject's kind has none
    magnitude=np.float64,
    punishment=np.float64,
    reinforcers=np.int32,
    source=np.int32,
    next_stimulus=np.int64,
    last_target=np.int64,
    changed_over=np.int64,  # the tick of the last changeover
    waiting=np.int64,  # delayed consequences on their way
    breakpoint=np.int64,  # the last progressive ratio completed
    offer=np.int32,  # which table of options it has, where there are several
    terminal=np.bool_,
    new_link=np.bool_,
    observed=np.bool_,
)
EVENT = record(
    magnitude=np.float64,
    punishment=np.float64,
    stimulus=np.int32,
    next_stimulus=np.int32,
    segment=np.int32,
    behavior=np.int16,
    reinforcers=np.int16,
    source=np.int16,
    terminal=np.bool_,
    new_link=np.bool_,
    written=np.bool_,
)
NEW_SUBJECT = np.zeros((), SUBJECT)
NEW_SUBJECT["behavior"] = NEW_SUBJECT["source"] = NEW_SUBJECT["last_target"] = OTHER
NEW_SUBJECT["phenotype"] = -1
NEW_SUBJECT["changed_over"] = -NEVER


class SubjectArrays(NamedTuple):
    now: Array  # [number]: the current tick, as a SUBJECT
    options: Array  # [stimulus, behavior + 1]: whether the behavior is on offer
    counts: Array  # [number, segment, behavior + 1, measure]: the fresh counts, which are in no row of the records yet
    payoffs: Array  # [number, segment, part]: the same for the payoff, which only social models count


@dataclass
class Clock:
    """A model's time, for all of its parts to read."""

    tick: int = 0  # the last one completed


class Log(NamedTuple):
    events: Array  # [tick - start - 1, column]; empty when the log is off
    start: int


NO_LOG = Log(np.zeros((0, 0), EVENT), 0)


def empty_arrays(options: Array) -> SubjectArrays:
    """Arrays with no subjects yet."""
    counts = np.zeros((0, 1, options.shape[1], len(MEASURES)), np.int64)
    return SubjectArrays(np.zeros(0, SUBJECT), options, counts, np.zeros((0, 1, 2)))


@kernel
def prepare_to_count(arrays: SubjectArrays, number: int, segment: int, behavior: int) -> None:
    """Fetch these counts and their payoff early. With many organisms and stimuli, they are seldom in the cache."""
    counts = arrays.counts[number, segment, behavior + 1]
    prefetch(counts, RESPONSES)
    prefetch(counts, LAST_TICK)
    prefetch(arrays.payoffs[number, segment], 0)


@kernel
def count_response(arrays: SubjectArrays, number: int, tick: int) -> None:
    """Count the subject's behavior, and start its consequence from nothing."""
    subject = arrays.now[number]
    behavior, last = subject.behavior, subject.last_target
    # Other behavior between two target responses neither is a changeover nor resets one.
    changeover = (behavior != OTHER) & (last != OTHER) & (behavior != last)
    subject.last_target = last if behavior == OTHER else behavior
    subject.changed_over = either(changeover, tick, subject.changed_over)
    counts = arrays.counts[number, subject.segment, behavior + 1]
    counts[RESPONSES] += 1
    counts[CHANGEOVERS] += changeover
    counts[LAST_TICK] = tick
    subject.magnitude = subject.punishment = 0.0
    subject.reinforcers, subject.source, subject.terminal, subject.new_link = 0, OTHER, False, False


@kernel
def deliver(
    arrays: SubjectArrays, number: int, source: int, measure: int, magnitude: float, count: int
) -> None:
    """Add REINFORCERS or PUNISHERS, arranged by the alternative `source`, to the subject's consequence."""
    subject = arrays.now[number]
    arrays.counts[number, subject.segment, source + 1, measure] += count
    if measure == PUNISHERS:
        subject.punishment += magnitude
    else:
        subject.magnitude += magnitude
        subject.reinforcers += count
        subject.source = source


@kernel
def count_payoff(arrays: SubjectArrays, number: int) -> None:
    """Add the subject's reinforcement less its punishment to its payoff.

    That is kept in two parts. The coarse ones add up without rounding, so a total does not depend on the blocks.
    """
    subject = arrays.now[number]
    payoff, parts = subject.magnitude - subject.punishment, arrays.payoffs[number, subject.segment]
    coarse = np.rint(payoff * 2.0**24) * 2.0**-24
    parts[0] += coarse
    parts[1] += payoff - coarse


@kernel
def close_tick(subject: Record, tick: int, log: Log) -> None:
    """Mark the subject's tick as done, and log it if the log is on."""
    subject.tick = tick
    if log.events.size:
        event = log.events[tick - log.start - 1, subject.column]
        event.stimulus, event.behavior, event.segment = subject.stimulus, subject.behavior, subject.segment
        event.magnitude, event.punishment = subject.magnitude, subject.punishment
        event.reinforcers, event.source = subject.reinforcers, subject.source
        event.next_stimulus, event.terminal, event.written = subject.next_stimulus, subject.terminal, True
        event.new_link = subject.new_link
