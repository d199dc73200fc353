"""A schedule as data: flat tables that one compiled machine runs, so that no schedule needs compiling.

Phases hold components, components hold links, and links list the requirements in force.
A simple schedule is one requirement, and a tandem is one for each of its parts.
"""

from typing import Any, NamedTuple

import numpy as np

from ..engine.arrays import record
from ..engine.compile.kernels import Array
from ..engine.compile.random import STREAM
from .simple import LIST_LENGTH

STAY = NONE = -1  # in place of a link, requirement or component
UNCOUNTED = 0  # what a requirement gives when it gives neither REINFORCERS nor PUNISHERS
NOT_YOKED, YOKED_FREE, YOKED_INTERVAL = range(3)

CONSEQUENCE = {  # what meeting a requirement gives
    "gives": np.int64,
    "magnitude": np.float64,
    "named": np.int64,  # the kind of reinforcer, or 0 if it has no name
    "source": np.int64,  # the alternative for which it is counted
    "new_link": np.bool_,  # whether it is a change of link whose worth the organism learns
    "terminal": np.bool_,
    "access": np.int64,  # the ticks that it takes to eat
}
REQUIREMENT = record(
    alternative=np.int64,
    width=np.int64,  # how many alternatives a schedule's `answer` answers, from that one on
    waits_for=np.int64,
    varies=np.int64,
    value=np.float64,
    step=np.float64,  # of a progressive ratio, or by which a response postpones a DRL or DRO
    factor=np.float64,
    hold=np.int64,  # a limited hold, or the time to a progressive ratio's break
    successor=np.int64,  # the requirement that starts when this one is met: itself, or the next of a tandem
    **CONSEQUENCE,
    probability=np.float64,
    delay=np.int64,
    delay_row=np.int64,  # the requirement that times its signalled delay, if it has one
    link=np.int64,  # for the timing of a signalled delay, the link in which that runs
    then=np.int64,  # the link that meeting it leads to
    yoke=np.int64,
    starts=np.bool_,  # whether it is in force from the start
    main=np.bool_,
    punishes=np.bool_,  # whether it is part of a schedule of punishment or of shocks
    obeys_cod=np.bool_,
    holds_through_cod=np.bool_,  # of a schedule with an `answer`
    yields=np.bool_,  # whether it is passed over on a tick that has ended its link
    moves_on=np.bool_,  # whether its consequence is the next link or step, and nothing that it gives
    cycle=np.bool_,  # whether it can be met only between trials
    rewinds=np.bool_,
    in_each_trial=np.bool_,  # whether it starts again with each trial
    listed=(np.int64, LIST_LENGTH),
)
LINK = record(
    first=np.int64,  # its requirements are members[first:last]
    last=np.int64,
    component=np.int64,
    segment=np.int64,
    stimulus=np.int64,
    cod=np.int64,
    cod_stimulus=np.int64,
    forced_to=np.int64,
    width=np.int64,
    forced=np.int64,  # so many trials of each block take the next link instead of this one
    block=np.int64,
    probes=np.float64,  # the chance that a free trial takes the link after those
    offer=np.int64,  # which of the tables of options is its phase's
    dependent=np.bool_,
    apart=np.bool_,  # whether its responses are no choice among the usual keys, for counting changeovers
    between_trials=np.bool_,
    yoked=np.bool_,
)
COMPONENT = record(
    first=np.int64,  # its links
    last=np.int64,
    first_requirement=np.int64,
    last_requirement=np.int64,
    phase=np.int64,
    ticks=np.int64,
    reinforcers=np.int64,
    feeder=np.int64,  # the link in which a reinforcer is eaten, or NONE
)
PHASE = record(
    first=np.int64,  # its components
    last=np.int64,
    blackout=np.int64,  # the component that comes between the others, or NONE
    ticks=np.int64,  # these two end each session, or the phase if it has no sessions
    reinforcers=np.int64,
    sessions=np.int64,
    shuffled=np.bool_,
    by_session=np.bool_,  # whether each session takes the next component
)


def table(rows: list[dict[str, Any]], dtype: np.dtype) -> Array:
    """The rows as an array. A field that a row leaves out is 0."""
    return np.array([tuple(row.get(name, 0) for name in dtype.names or ()) for row in rows], dtype)


# The state of a running schedule. A `copy` is one chamber's worth, used by one subject or shared by all.
COPY = record(
    stream=STREAM,
    link=np.int64,
    # The current link's own, copied here because every tick needs them:
    segment=np.int64,
    stimulus=np.int64,
    cod=np.int64,
    cod_stimulus=np.int64,
    forced_to=np.int64,
    apart=np.bool_,
    turns_at=np.int64,  # the tick after which the link, component or phase changes
    next_link=np.int64,
    component_ends=np.int64,
    component_left=np.int64,  # reinforcers
    phase=np.int64,
    phase_began=np.int64,
    session=np.int64,  # of that phase, from 1. A phase without sessions is run as one
    session_ends=np.int64,
    session_left=np.int64,
    sessions_over=np.int64,  # in all phases
    ended=np.int64,  # 1 + the phase in which a session has ended since Python last looked, or 0
    paid_at=np.int64,  # the tick of the session's last reinforcer, or of its start
    eats_until=np.int64,
    offer=np.int64,
    last_component=np.int64,  # the one before a blackout between components
)
TIMER = record(
    due=np.int64,  # a tick while the requirement's link is on, and ticks to go while it is off
    left=np.int64,  # responses to go, or the delay that an `answer` has asked for
    **CONSEQUENCE,
    earner=np.int64,  # the subject for whom a consequence is held
    owed=np.int64,  # consequences that a yoked partner has still to get
    twin=np.int64,  # the address of a schedule with an `answer`, if it is compiled
    callback=np.int64,  # or else that of its method
    ratio=np.float64,  # the current progressive ratio
    held=np.float64,  # what an `answer` gave during a changeover delay
    drawn=np.int32,  # one bit for each value of a variable schedule's list that this round has used
    running=np.bool_,
)
PLACE = record(
    link=np.int64,
    trials=np.int64,  # completed
    opening=np.int64,  # the alternative of this block's first forced trial
    visited=np.bool_,
    in_trial=np.bool_,  # whether it has been settled if this trial is a probe
)
DELAYED = record(magnitude=np.float64, count=np.int64, access=np.int64)


class Notes(NamedTuple):
    """What the schedules with an `answer` had recorded when each link was last left."""

    sources: Array  # [copy, column]: a twin's address and the place of the value in it, or 0 for `in_python`
    values: Array  # [copy, link, column]: the words that were there
    in_python: Array  # one address: of the function that notes the other columns, or 0 if there are none


class Machine(NamedTuple):
    requirements: Array
    members: Array
    links: Array
    components: Array
    phases: Array
    copies: Array  # [copy]
    timers: Array  # [copy, requirement]
    quiet_until: Array  # [copy, behavior + 1]: before this tick, the behavior can meet no requirement
    places: Array  # [copy, component]: where it was left, and whether this round has had it
    choices: Array  # [number, stimulus]: 1 + the last alternative chosen there, in links that count it apart
    motives: Array  # [number, kind of reinforcer]
    delayed: Array  # [number, tick of arrival modulo its length, source + 1, 0 reinforcers or 1 punishers]
    offers: Array  # [table, stimulus, behavior + 1]: the options of each phase; empty if all have the same
    alarm: Array  # one flag, which is raised when a session ends
    notes: Notes
