"""What each member did and got in a round, and the kernels that count it and end the round."""

from typing import Any, NamedTuple

from ...engine.cohort import emit_all, learn_all
from ...engine.compile.kernels import Array, kernel
from ...engine.compile.memory import CACHED_BYTES
from ...engine.contract import OTHER
from ...engine.state import (
    PUNISHERS,
    REINFORCERS,
    Log,
    SubjectArrays,
    close_tick,
    count_payoff,
    count_response,
    deliver,
    prepare_to_count,
)
from .roles import BEHAVIORS, FIRST_STIMULUS, IN_MODEL, STIMULI

# The rows of `Decisions.values`, which are the fields of an Outcome.
REINFORCEMENT, PUNISHMENT, STIMULUS, BEHAVIOR, TERMINAL = FIELDS = range(5)
# The rows of `Decisions.acts`. DID is 0 before a member's turn, and then its behavior + ACTED.
# CUED says whether the round showed a stimulus, OFFER is the table of options, and GIVEN has a bit for each field.
DID, UNDER, CUED, OFFER, GIVEN = ACTS = range(5)
ACTED = 2
# `progress` has the last tick that is done, the last to do, and whether behavior waits for its consequences.
DONE, STOP, WAITING = range(3)
NO_FAULT = -1
LARGEST = 1e12
RECENT_TICKS = 100
OVERALL, RECENT = range(2)  # a count since the warm-up, and one that fades over RECENT_TICKS


class Decisions(NamedTuple):
    """One decision of each member in a round, and what follows it. Behaviors and stimuli are the role's own."""

    numbers: Array  # [member]
    roles: Array  # [member]
    acts: Array  # [DID ... GIVEN, member]
    values: Array  # [field, member]
    codes: Array  # [role]: the repertoire's
    tally: Array  # [OVERALL or RECENT, role, the model's behavior + 1]


@kernel
def note(now: Array, decisions: Decisions, indices: Any, cued: bool) -> None:
    """Write down what these members have just emitted."""
    for k in indices:
        subject = now[decisions.numbers[k]]
        decisions.acts[DID, k], decisions.acts[UNDER, k] = subject.behavior + ACTED, subject.stimulus
        decisions.acts[CUED, k] = cued


@kernel
def first_fault(decisions: Decisions) -> int:
    """The flat index of the first value that is impossible, or NO_FAULT."""
    acts, values, size = decisions.acts, decisions.values, decisions.numbers.size
    for k in range(size):
        given, acted, codes = acts[GIVEN, k], acts[DID, k] > 0, decisions.codes[decisions.roles[k]]
        if given >> REINFORCEMENT & 1 and not is_magnitude(values[REINFORCEMENT, k], -LARGEST, acted):
            return REINFORCEMENT * size + k
        if given >> PUNISHMENT & 1 and not is_magnitude(values[PUNISHMENT, k], 0.0, acted):
            return PUNISHMENT * size + k
        if given >> STIMULUS & 1 and not is_code(values[STIMULUS, k], 0, codes[STIMULI]):
            return STIMULUS * size + k
        if given >> BEHAVIOR & 1 and not is_code(values[BEHAVIOR, k], OTHER, codes[BEHAVIORS]):
            return BEHAVIOR * size + k
        if given >> TERMINAL & 1 and not is_code(values[TERMINAL, k], 0, 2):
            return TERMINAL * size + k
    return NO_FAULT


@kernel
def is_magnitude(value: float, lowest: float, acted: bool) -> bool:
    """Any but 0 needs a decision to be credited to."""
    return lowest <= value <= LARGEST and (acted or value == 0)


@kernel
def is_code(value: float, lowest: int, end: int) -> bool:
    return lowest <= value < end and value == int(value)


@kernel
def settle(arrays: SubjectArrays, decisions: Decisions, nth: int, tick: int, log: Log) -> int:
    """Count each member's nth decision and give it its consequence. If there is a fault, change nothing."""
    fault = first_fault(decisions)
    if fault != NO_FAULT:
        return fault
    size = decisions.numbers.size
    if nth == 0:
        for role in range(decisions.tally.shape[1]):
            recent = decisions.tally[RECENT, role]
            for k in range(recent.size):
                recent[k] = recent[k] * (1 - 1 / RECENT_TICKS) if recent[k] > 1e-100 else 0.0
    for k in range(size):
        subject, given = arrays.now[decisions.numbers[k]], decisions.acts[GIVEN, k]
        if given >> STIMULUS & 1:
            first = decisions.codes[decisions.roles[k], FIRST_STIMULUS]
            subject.next_stimulus = first + int(decisions.values[STIMULUS, k])
        if decisions.acts[DID, k]:
            subject.column = nth * size + k
            consequate(arrays, decisions, k, nth, tick, log)
    return NO_FAULT


@kernel
def consequate(arrays: SubjectArrays, decisions: Decisions, k: int, nth: int, tick: int, log: Log) -> None:
    """Count one member's response, and deliver what the rule gave it."""
    acts, values = decisions.acts, decisions.values
    number, given = decisions.numbers[k], acts[GIVEN, k]
    subject = arrays.now[number]
    if given >> BEHAVIOR & 1:
        acts[DID, k] = int(values[BEHAVIOR, k]) + ACTED
    own, role, last_target = acts[DID, k] - ACTED, decisions.roles[k], subject.last_target
    subject.segment = subject.stimulus = acts[UNDER, k]
    subject.behavior = behavior = decisions.codes[role, IN_MODEL + own + 1]
    if nth:  # a decision in a further role is no changeover
        subject.last_target = OTHER
    count_response(arrays, number, tick)
    if nth:
        subject.last_target = last_target
    decisions.tally[OVERALL, role, behavior + 1] += 1
    decisions.tally[RECENT, role, behavior + 1] += 1
    payoff = values[REINFORCEMENT, k] if given >> REINFORCEMENT & 1 else 0.0
    punishment = max(-payoff, 0.0) + (values[PUNISHMENT, k] if given >> PUNISHMENT & 1 else 0.0)
    if payoff > 0:
        deliver(arrays, number, behavior, REINFORCERS, payoff, 1)
    if punishment > 0:
        deliver(arrays, number, behavior, PUNISHERS, punishment, 1)
    if payoff > 0 or punishment > 0:
        count_payoff(arrays, number)
    subject.terminal, subject.offer = given >> TERMINAL & 1 > 0 and values[TERMINAL, k] != 0, acts[OFFER, k]
    close_tick(subject, tick, log)
    subject.behavior = own


@kernel
def end_trials(now: Array, decisions: Decisions, nth: int) -> None:
    """Where a round shows each stimulus anew, one who learns at once cannot know the next. Its trial ends here."""
    for k in range(decisions.numbers.size):
        said = decisions.acts[GIVEN, k] & (1 << STIMULUS | 1 << TERMINAL)
        if decisions.acts[DID, k] and (decisions.acts[CUED, k] or nth) and not said:
            now[decisions.numbers[k]].terminal = True


def judge(state: Any, decisions: Decisions, tick: int) -> None:
    """A compiled rule: fill in the values and GIVEN. Each kind of rule `implements` this for its own state."""
    raise NotImplementedError("only compiled code can call this")


def judge_once(state: Any, decisions: Decisions, tick: int) -> None:
    judge(state, decisions, tick)


@kernel
def all_behave(by_kind: Any, arrays: SubjectArrays, decisions: Decisions) -> None:
    """The one turn of a simultaneous round, where all organisms are compiled."""
    emit_all(by_kind, arrays, None, 0, decisions.numbers.size)
    note(arrays.now, decisions, range(decisions.numbers.size), False)
    if arrays.counts.nbytes > CACHED_BYTES:
        for k in range(decisions.numbers.size):
            behavior = decisions.codes[decisions.roles[k], IN_MODEL + decisions.acts[DID, k] - ACTED + 1]
            prepare_to_count(arrays, decisions.numbers[k], decisions.acts[UNDER, k], behavior)


@kernel
def all_learn(by_kind: Any, arrays: SubjectArrays, decisions: Decisions, progress: Array, log: Log) -> int:
    """End such a round, and note the progress. If there is a fault, change nothing."""
    fault = settle(arrays, decisions, 0, progress[DONE] + 1, log)
    if fault == NO_FAULT:
        progress[DONE], progress[WAITING] = progress[DONE] + 1, False
        learn_all(by_kind, arrays, None, 0, decisions.numbers.size)
    return fault


def live(
    by_kind: Any, state: Any, arrays: SubjectArrays, decisions: Decisions, progress: Array, log: Log
) -> int:
    """Run compiled organisms under a compiled rule, through the tick STOP or to a fault."""
    fault = NO_FAULT
    while progress[DONE] < progress[STOP] and fault == NO_FAULT:
        all_behave(by_kind, arrays, decisions)
        progress[WAITING] = True
        judge(state, decisions, progress[DONE] + 1)
        fault = all_learn(by_kind, arrays, decisions, progress, log)
    return fault
