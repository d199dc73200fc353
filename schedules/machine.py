"""The environment's half of a tick: what follows each subject's behavior.

The response is counted, and is shown to each requirement of the current link. One that is met gives its consequence,
starts again, and may end the link. Between ticks, the machine turns to the next link, component or phase. Throughout,
`c` is a copy of the schedule, and `r` is a row of its requirements.
"""

from typing import Any

from ..engine.compile.kernels import Array, Record, deferred, kernel
from ..engine.compile.random import NEVER, below, geometric, uniform
from ..engine.compile.scalars import call_python, rarely, word_at
from ..engine.contract import OTHER
from ..engine.state import (
    BREAKPOINT,
    PUNISHERS,
    REINFORCERS,
    Log,
    SubjectArrays,
    close_tick,
    count_response,
    deliver,
)
from .base import AT_RANDOM, FREE, answer_at
from .motivation import consume
from .simple import (
    FIXED,
    HANDED_OVER,
    INTERVAL,
    LIST_LENGTH,
    NOTHING,
    OWN_ANSWER,
    PAUSE,
    PROGRESSIVE,
    RANDOM,
    RATIO,
    SPACED_RESPONSE,
    TIME,
    VARIABLE,
)
from .tables import NONE, STAY, UNCOUNTED, YOKED_FREE, Machine, Notes

WHOLE_LIST = 2**LIST_LENGTH - 1


@kernel
def answer(
    machine: Machine, arrays: SubjectArrays, numbers: Array, order: Array, tick: int, log: Log
) -> None:
    """Give each subject its consequence and its next stimulus.

    Subjects that share one copy of the schedule are served in a random order, which is written into `order`.
    Otherwise that array is empty.
    """
    if order.size:
        shuffle(machine.copies[0], numbers, order)
        numbers = order
        break_pauses(machine, arrays, numbers, tick)
    for number in numbers:
        consequate(machine, arrays, number, tick)
    for number in numbers:
        subject = arrays.now[number]
        copy = machine.copies[subject.copy]
        if rarely(tick >= copy.turns_at):
            turn(machine, subject.copy, tick)
        subject.next_stimulus = copy.stimulus
        if rarely(copy.cod > 1) and tick + 1 < subject.changed_over + copy.cod:
            subject.next_stimulus = copy.cod_stimulus
        subject.offer = copy.offer
        close_tick(subject, tick, log)


@kernel
def shuffle(copy: Record, numbers: Array, order: Array) -> None:
    for k in range(numbers.size):
        place = below(copy, k + 1)
        order[k] = order[place]
        order[place] = numbers[k]


@deferred
def break_pauses(machine: Machine, arrays: SubjectArrays, numbers: Array, tick: int) -> None:
    """Anyone's response ends a shared pause, before whoever is served first can be paid for it."""
    link = machine.links[machine.copies[0].link]
    for r in machine.members[link.first : link.last]:
        requirement, timer = machine.requirements[r], machine.timers[0, r]
        if requirement.waits_for == PAUSE and timer.running:
            for number in numbers:
                if arrays.now[number].behavior == requirement.alternative:
                    timer.due = tick + int(requirement.step)


@kernel
def consequate(machine: Machine, arrays: SubjectArrays, number: int, tick: int) -> None:
    """Count one subject's response, and give it what it has earned, now or earlier."""
    subject = arrays.now[number]
    copy = machine.copies[subject.copy]
    subject.segment = copy.segment
    if rarely(copy.apart):
        count_apart(machine, arrays, number, tick)
    else:
        count_response(arrays, number, tick)
    if rarely(tick >= machine.quiet_until[subject.copy, subject.behavior + 1]):  # see `set_quiet_times`
        apply_requirements(machine, arrays, number, tick)
    if rarely(subject.waiting > 0):
        deliver_delayed(machine, arrays, number, tick)


@kernel
def count_apart(machine: Machine, arrays: SubjectArrays, number: int, tick: int) -> None:
    """Count a response that is no choice among the usual keys: a move in a maze, a forced one, or a lone key's.

    It is a changeover only if it is free and differs from the last free one under the same stimulus.
    """
    subject = arrays.now[number]
    copy, last_key = machine.copies[subject.copy], subject.last_target
    free = copy.forced_to == FREE
    if not free and subject.behavior != OTHER:
        options = machine.offers[copy.offer] if machine.offers.size else arrays.options
        subject.behavior = forced_alternative(copy, options[copy.stimulus])
    subject.last_target = machine.choices[number, copy.stimulus] - 1 if free else OTHER
    count_response(arrays, number, tick)
    if free:
        machine.choices[number, copy.stimulus] = subject.last_target + 1
    subject.last_target = last_key


@kernel
def forced_alternative(copy: Record, offered: Array) -> int:
    """The alternative that a forced choice leads to."""
    alternative = copy.forced_to
    while alternative == AT_RANDOM or not offered[alternative + 1]:
        alternative = below(copy, offered.size - 1)
    return alternative


@deferred
def apply_requirements(machine: Machine, arrays: SubjectArrays, number: int, tick: int) -> None:
    """Show the subject's behavior to every requirement of the current link."""
    subject = arrays.now[number]
    c = subject.copy
    copy = machine.copies[c]
    link = machine.links[copy.link]
    past_cod = tick >= subject.changed_over + copy.cod
    just_started = NONE  # the next part of a tandem, which this response does not count for
    timers_moved = False
    for r in machine.members[link.first : link.last]:
        requirement, timer = machine.requirements[r], machine.timers[c, r]
        may_collect = past_cod or not requirement.obeys_cod
        if timer.running:
            if r == just_started or not applies(requirement, link, copy):
                continue
            due = timer.due
            if not meets(machine, subject, number, r, may_collect, tick):
                timers_moved |= timer.due != due
                continue
            if requirement.varies == PROGRESSIVE:
                raise_ratio(requirement, timer, arrays, number)
            # A punisher is no step toward the next link.
            if not (requirement.moves_on and timer.gives == PUNISHERS):
                settle(machine, c, number, r, tick)
                timer.running, just_started = False, requirement.successor
                restart(machine.requirements[just_started], machine.timers[c, just_started], copy, tick)
        elif is_owed(requirement, timer, subject, may_collect):
            timer.owed -= 1
        else:
            continue
        give(machine, arrays, number, r, tick)
        timers_moved = True
    if timers_moved:
        set_quiet_times(machine, c, link)


@kernel
def applies(requirement: Record, link: Record, copy: Record) -> bool:
    """Whether a running requirement is consulted, given what this tick has already ended."""
    if requirement.cycle:
        return link.between_trials
    if requirement.yields and copy.next_link != STAY:
        return False
    return not requirement.obeys_cod or min(copy.component_left, copy.session_left) > 0


@kernel
def meets(machine: Machine, subject: Record, number: int, r: int, may_collect: bool, tick: int) -> bool:
    """Move a running requirement on by one tick, and say whether the subject has met it."""
    c = subject.copy
    copy, requirement, timer = machine.copies[c], machine.requirements[r], machine.timers[c, r]
    link = machine.links[copy.link]
    if requirement.waits_for == HANDED_OVER:
        # On a shared schedule, others get it only if its earner has left.
        return tick >= timer.due if number == timer.earner else tick > timer.due
    if requirement.waits_for == OWN_ANSWER:
        return consult(requirement, timer, subject, copy.forced_to != FREE, may_collect, tick)
    dependent = link.dependent and requirement.main
    may_collect = may_collect and not (dependent and is_stopped(machine, c, link, timer))
    if not is_met(requirement, timer, copy, tick, subject.behavior == requirement.alternative, may_collect):
        return False
    if dependent:
        postpone_intervals(machine, c, link, tick - timer.due)
    hand_over(requirement, timer)
    return True


@kernel
def is_owed(requirement: Record, timer: Record, subject: Record, may_collect: bool) -> bool:
    """Whether a yoked partner now gets what its master has had: free, or for a response on that alternative."""
    if not timer.owed:
        return False
    return requirement.yoke == YOKED_FREE or (subject.behavior == timer.source and may_collect)


@kernel
def raise_ratio(requirement: Record, timer: Record, arrays: SubjectArrays, number: int) -> None:
    """Raise a progressive ratio. The one just met is the breakpoint so far, unless it earns punishers."""
    ratio = progress(requirement, timer)
    if not requirement.punishes:
        subject = arrays.now[number]
        subject.breakpoint = ratio
        counts = arrays.counts[number, subject.segment, requirement.alternative + 1]
        counts[BREAKPOINT] = max(counts[BREAKPOINT], ratio)


@kernel
def is_stopped(machine: Machine, c: int, link: Record, timer: Record) -> bool:
    """Under dependent scheduling, whether another alternative's reinforcer was set up first."""
    earliest = NEVER
    for r in machine.members[link.first : link.last]:
        if machine.requirements[r].waits_for == INTERVAL and machine.requirements[r].main:
            earliest = min(earliest, machine.timers[c, r].due)
    return earliest < timer.due


@kernel
def postpone_intervals(machine: Machine, c: int, link: Record, ticks: int) -> None:
    """Give the timers back the ticks for which they stood still."""
    for r in machine.members[link.first : link.last]:
        if machine.requirements[r].main:
            machine.timers[c, r].due += ticks


@kernel
def consult(
    requirement: Record, timer: Record, subject: Record, forced: bool, may_collect: bool, tick: int
) -> bool:
    """Ask a schedule's `answer`. If it gives anything, leave that consequence in its timer and return True."""
    behavior = subject.behavior - requirement.alternative
    behavior = behavior if 0 <= behavior < requirement.width else OTHER
    shown = OTHER if timer.held else behavior
    if timer.twin:
        magnitude, delay = answer_at(timer.twin, shown, tick, forced, subject.phenotype)
    else:
        magnitude, delay = call_python(timer.callback, (shown, tick, int(forced), subject.phenotype))
    if magnitude > 0 and shown != OTHER and not may_collect:
        if requirement.holds_through_cod:
            timer.held, timer.left = magnitude, int(delay + 0.5)
        return False
    if magnitude == 0:
        if not (timer.held and behavior != OTHER and may_collect):
            return False
        magnitude, delay, timer.held = timer.held, float(timer.left), 0.0
    hand_over(requirement, timer)
    timer.left = int(delay + 0.5)
    if timer.left and requirement.delay_row == NONE:
        raise ValueError(
            "only a schedule that gives the reinforcer, and has delay = 0 in its class, can set a delay."
        )
    if requirement.width > 1:
        timer.source = OTHER if behavior == OTHER else subject.behavior
    if magnitude < 0:
        timer.gives, timer.magnitude, timer.new_link = PUNISHERS, -magnitude, False
    elif not requirement.moves_on:
        timer.magnitude = magnitude
    return True


@kernel
def settle(machine: Machine, c: int, number: int, r: int, tick: int) -> None:
    """Decide what follows now that a requirement is met, and leave in its timer what is given on this tick.

    The consequence may be withheld by chance, or kept for the end of a signalled delay. The link may end.
    """
    copy, requirement, timer = machine.copies[c], machine.requirements[r], machine.timers[c, r]
    delay = timer.left if requirement.waits_for == OWN_ANSWER else requirement.delay
    withheld = requirement.probability < 1 and uniform(copy) >= requirement.probability
    if withheld:
        timer.gives, timer.magnitude, timer.new_link = UNCOUNTED, 0.0, False
    if requirement.delay_row != NONE and delay > 0:
        h = requirement.delay_row + max(timer.source - requirement.alternative, 0)
        held = machine.timers[c, h]
        hand_over(timer, held)
        held.due, held.earner = delay, number
        timer.gives, timer.magnitude, timer.new_link, timer.terminal = UNCOUNTED, 0.0, True, False
        copy.next_link, copy.turns_at = machine.requirements[h].link, tick
    elif requirement.then != STAY and not (withheld and requirement.moves_on):
        copy.next_link, copy.turns_at = requirement.then, tick
        if requirement.terminal:
            machine.places[c, machine.links[copy.link].component].trials += 1


@kernel
def give(machine: Machine, arrays: SubjectArrays, number: int, r: int, tick: int) -> None:
    """Give the consequence in a timer, now or after an unsignalled delay, and let it end the component or phase."""
    subject = arrays.now[number]
    c = subject.copy
    copy, requirement, timer = machine.copies[c], machine.requirements[r], machine.timers[c, r]
    magnitude = timer.magnitude
    if timer.named:
        magnitude = consume(machine.motives[number, timer.named], magnitude, tick)
    if timer.gives == UNCOUNTED:
        subject.magnitude += magnitude
    elif requirement.delay:
        keep_until(tick + requirement.delay, machine.delayed[number], timer, magnitude)
        subject.waiting += 1
    else:
        deliver(arrays, number, timer.source, timer.gives, magnitude, 1)
    subject.new_link |= timer.new_link
    subject.terminal |= timer.terminal
    if timer.gives == REINFORCERS:
        count_reinforcer(machine, copy, requirement.delay, timer.access, tick)
    if requirement.yoke and not is_partner(c) and c + 1 < machine.copies.size:
        owe(machine.timers[c + 1, r], timer, machine.quiet_until[c + 1])


@kernel
def count_reinforcer(machine: Machine, copy: Record, delay: int, access: int, tick: int) -> None:
    """Count a reinforcer that is earned on this tick toward the end of the component and of the session."""
    copy.paid_at = tick
    copy.component_left -= 1
    copy.session_left -= 1
    if access and not delay:
        begin_eating(copy, access, tick)
    if copy.session_left <= 0:
        waits = not delay or machine.phases[copy.phase].sessions > 0  # nothing arrives between sessions
        copy.session_ends = min(copy.session_ends, tick + delay + access if waits else tick)
    if min(copy.component_left, copy.session_left) <= 0:
        copy.turns_at = tick


@kernel
def begin_eating(copy: Record, access: int, tick: int) -> None:
    copy.eats_until, copy.turns_at = max(copy.eats_until, tick + access), tick


@kernel
def owe(partners: Record, masters: Record, quiet_until: Array) -> None:
    """Note in a yoked partner's timer that it is owed what is in its master's, if that is anything."""
    if masters.gives == UNCOUNTED and not (masters.magnitude > 0 or masters.new_link or masters.terminal):
        return
    hand_over(masters, partners)
    partners.owed += 1
    for k in range(quiet_until.size):
        quiet_until[k] = 0


@kernel
def hand_over(giver: Record, taker: Record) -> None:
    """Copy a consequence from a requirement or timer to a timer."""
    taker.gives, taker.magnitude, taker.source = giver.gives, giver.magnitude, giver.source
    taker.named, taker.new_link, taker.terminal = giver.named, giver.new_link, giver.terminal
    taker.access = giver.access


@kernel
def keep_until(arrival: int, delayed: Array, timer: Record, magnitude: float) -> None:
    """Put a consequence aside for the tick on which its unsignalled delay ends."""
    due = delayed[arrival % len(delayed), timer.source + 1, int(timer.gives == PUNISHERS)]
    due.magnitude += magnitude
    due.count += 1
    if timer.gives == REINFORCERS:
        due.access = max(due.access, timer.access)


@deferred
def deliver_delayed(machine: Machine, arrays: SubjectArrays, number: int, tick: int) -> None:
    """Deliver what arrives on this tick, whatever the subject is doing."""
    arrivals = machine.delayed[number, tick % machine.delayed.shape[1]]
    for k in range(len(arrivals)):
        for punishes in range(2):
            due = arrivals[k, punishes]
            if due.count:
                deliver(
                    arrays, number, k - 1, PUNISHERS if punishes else REINFORCERS, due.magnitude, due.count
                )
                arrays.now[number].waiting -= due.count
                if due.access:
                    begin_eating(machine.copies[arrays.now[number].copy], due.access, tick)
                due.magnitude, due.count, due.access = 0.0, 0, 0


@kernel
def is_partner(c: int | Array) -> Any:
    """Whether this copy is the second of a pair. Its master has the copy before it."""
    return c % 2 == 1


# When a simple requirement is met


@kernel
def is_met(
    requirement: Record, timer: Record, copy: Record, tick: int, responded: bool, may_collect: bool
) -> bool:
    """Move a running requirement on by one tick, on which its response did or did not occur."""
    if requirement.waits_for == INTERVAL:
        while tick >= timer.due + requirement.hold:  # that reinforcer was missed, and the next interval began
            restart(requirement, timer, copy, timer.due + requirement.hold - 1)
        return responded and may_collect and tick >= timer.due
    if requirement.waits_for == RATIO:
        timer.left -= responded  # with no branch, for speed: the processor cannot predict a response
        return responded and may_collect and timer.left <= 0 and tick <= timer.due
    if responded and requirement.waits_for in (SPACED_RESPONSE, PAUSE):
        in_time = timer.due <= tick < timer.due + requirement.hold
        timer.due = tick + int(requirement.step)
        return requirement.waits_for == SPACED_RESPONSE and in_time and may_collect
    return runs_by_itself(requirement) and tick >= timer.due


@kernel
def runs_by_itself(requirement: Record) -> bool:
    """Whether the requirement can be met without a response."""
    return requirement.waits_for >= TIME


@kernel
def first_effect(requirement: Record, timer: Record) -> int:
    """The first tick on which a response could matter to the requirement."""
    if (
        requirement.waits_for == INTERVAL
        or requirement.waits_for == TIME
        or requirement.waits_for == HANDED_OVER
    ):
        return timer.due
    return NEVER if requirement.waits_for == NOTHING else 0


@kernel
def restart(requirement: Record, timer: Record, copy: Record, tick: int) -> None:
    """Begin the requirement anew at the end of this tick."""
    if requirement.varies == RANDOM:  # a constant chance per tick or response makes the wait geometric
        size = geometric(copy, requirement.value)
    elif requirement.varies == FIXED:
        size = int(requirement.value)
    elif requirement.varies == VARIABLE:
        size = requirement.listed[draw_from_list(timer, copy)]
    else:
        timer.ratio = timer.ratio or requirement.value
        size = progressive_ratio(timer)
    timer.running, timer.left = True, size
    timer.due = tick + (requirement.hold if requirement.waits_for == RATIO else size)


@kernel
def draw_from_list(timer: Record, copy: Record) -> int:
    """A random place in a variable schedule's list. None comes again until all have been used."""
    if timer.drawn == WHOLE_LIST:
        timer.drawn = 0
    k = below(copy, LIST_LENGTH)
    while timer.drawn >> k & 1:
        k = below(copy, LIST_LENGTH)
    timer.drawn |= 1 << k
    return k


@kernel
def progress(requirement: Record, timer: Record) -> int:
    """Raise a progressive ratio that has been met, and return what it was."""
    met = progressive_ratio(timer)
    timer.ratio = min(timer.ratio * requirement.factor + requirement.step, 1e18)
    return met


@kernel
def progressive_ratio(timer: Record) -> int:
    return int(timer.ratio + 0.5)


# Moving from one link, component or phase to the next


def switch_on(machine: Machine, first: int, last: int, tick: int) -> None:
    """Start these copies of the schedule after this tick."""
    for c in range(first, last):
        copy = machine.copies[c]
        for r in range(machine.requirements.size):
            start(machine, c, r)
        for component in range(machine.components.size):
            machine.places[c, component].link = machine.components[component].first
        copy.phase = NONE
        enter(machine, c, begin_session(machine, c, tick), tick)


def end_phases(machine: Machine, copies: Array, tick: int) -> None:
    """Take these copies to their next phases after this tick."""
    for c in copies:
        copy = machine.copies[c]
        copy.session, copy.session_ends = NEVER, tick
        turn(machine, c, tick)


@deferred
def turn(machine: Machine, c: int, tick: int) -> None:
    """Leave the current link for whichever is next."""
    copy = machine.copies[c]
    link = machine.links[copy.link]
    component, is_over = link.component, tick >= copy.session_ends
    leave(machine, c, link, tick)
    if link.yoked and is_partner(c):
        is_over |= machine.copies[c - 1].sessions_over > copy.sessions_over
    elif link.yoked and c + 1 < machine.copies.size:
        machine.copies[c + 1].turns_at = tick
    if is_over:
        copy.sessions_over, copy.ended, machine.alarm[0] = copy.sessions_over + 1, copy.phase + 1, True
        component = begin_session(machine, c, tick)
    elif tick >= copy.eats_until and (tick >= copy.component_ends or copy.component_left <= 0):
        component = begin_component(machine, c, component, tick)
    enter(machine, c, component, tick)


@kernel
def leave(machine: Machine, c: int, link: Record, tick: int) -> None:
    """Pause the link's timers. If the link is done, note the next one as the component's place."""
    copy = machine.copies[c]
    done = copy.next_link != STAY
    for r in machine.members[link.first : link.last]:
        requirement, timer = machine.requirements[r], machine.timers[c, r]
        if done and requirement.rewinds:
            restart(requirement, timer, copy, tick)
            timer.running = requirement.starts
        timer.due -= tick
    if done:
        place, component = machine.places[c, link.component], machine.components[link.component]
        place.link = copy.next_link
        if place.link == component.first:
            place.in_trial = False
            for r in range(component.first_requirement, component.last_requirement):
                if machine.requirements[r].in_each_trial:
                    start_again(machine, c, r)
    if machine.notes.sources.size:
        take_notes(machine.notes, c, copy.link)


@kernel
def take_notes(notes: Notes, c: int, link: int) -> None:
    """Keep what the schedules record, for the row of the link that is being left."""
    for column in range(notes.sources.shape[1]):
        twin, offset = notes.sources[c, column, 0], notes.sources[c, column, 1]
        if twin:
            notes.values[c, link, column] = word_at(word_at(twin) + offset)
    if notes.in_python[0]:
        call_python(notes.in_python[0], (c, link))


@deferred
def start_again(machine: Machine, c: int, r: int) -> None:
    """Put a paused requirement back to its start, if it is a fixed time or a ratio. A variable one stays paused."""
    requirement, timer = machine.requirements[r], machine.timers[c, r]
    if not requirement.starts or (requirement.yoke and is_partner(c)):
        timer.running = False
    elif timer.running and requirement.varies == PROGRESSIVE:
        timer.left = progressive_ratio(timer)  # the time to its break goes on
    elif not timer.running or requirement.varies == FIXED:
        restart(requirement, timer, machine.copies[c], 0)


@kernel
def begin_session(machine: Machine, c: int, tick: int) -> int:
    """Begin the phase's next session, or else the next phase. Return the component."""
    copy = machine.copies[c]
    if copy.phase != NONE and copy.session < machine.phases[copy.phase].sessions:
        start_afresh(machine, c, machine.phases[copy.phase])
        copy.session += 1
    else:
        copy.phase, copy.phase_began, copy.session, copy.last_component = copy.phase + 1, tick, 1, NONE
    phase = machine.phases[copy.phase]
    copy.session_ends, copy.session_left = tick + phase.ticks, phase.reinforcers
    copy.paid_at = copy.eats_until = tick
    return begin_component(machine, c, NONE, tick)


@deferred
def start_afresh(machine: Machine, c: int, phase: Record) -> None:
    """Put all of a phase's timers, ratios and trials back to where they began."""
    copy = machine.copies[c]
    for k in range(phase.first, phase.last):
        component, place = machine.components[k], machine.places[c, k]
        place.link, place.trials, place.in_trial = component.first, 0, False
        place.visited &= phase.by_session
        for r in range(component.first_requirement, component.last_requirement):
            start(machine, c, r)
    if not phase.by_session:
        copy.last_component = NONE


@kernel
def start(machine: Machine, c: int, r: int) -> None:
    """Make a paused requirement as new."""
    requirement, timer = machine.requirements[r], machine.timers[c, r]
    timer.running, timer.ratio, timer.held, timer.drawn, timer.owed = False, 0.0, 0.0, 0, 0
    if requirement.starts and not (requirement.yoke and is_partner(c)):
        restart(requirement, timer, machine.copies[c], 0)


@kernel
def begin_component(machine: Machine, c: int, after: int, tick: int) -> int:
    """Begin the component that comes after this one, or with NONE a session's first. Return it."""
    copy = machine.copies[c]
    phase = machine.phases[copy.phase]
    if after != NONE and phase.blackout != NONE and after != phase.blackout:
        k = phase.blackout
    else:
        k = copy.last_component = next_component(machine, c, phase)
    component, place = machine.components[k], machine.places[c, k]
    copy.component_ends, copy.component_left = tick + component.ticks, component.reinforcers
    if component.reinforcers < NEVER:
        for r in range(component.first_requirement, component.last_requirement):
            start_again(machine, c, r)
        if not machine.links[place.link].between_trials:
            place.link, place.in_trial = component.first, False
    return k


@kernel
def next_component(machine: Machine, c: int, phase: Record) -> int:
    copy, places = machine.copies[c], machine.places[c]
    if not phase.shuffled:
        return copy.last_component + 1 if phase.first <= copy.last_component < phase.last - 1 else phase.first
    unvisited = 0
    for k in range(phase.first, phase.last):
        unvisited += not places[k].visited
    if unvisited == 0:
        for k in range(phase.first, phase.last):
            places[k].visited = False
    component = phase.first + below(copy, phase.last - phase.first)
    while places[component].visited:
        component = phase.first + below(copy, phase.last - phase.first)
    places[component].visited = True
    return component


@kernel
def enter(machine: Machine, c: int, component: int, tick: int) -> None:
    """Take up a component at the link where it was left. A yoked partner goes where its master is."""
    copy, place = machine.copies[c], machine.places[c, component]
    link = machine.links[place.link]
    copy.link, copy.forced_to, copy.next_link = place.link, link.forced_to, STAY
    if link.yoked and is_partner(c):
        master = machine.copies[c - 1]
        copy.link, copy.forced_to = master.link, master.forced_to
        copy.component_ends = copy.component_left = copy.session_left = NEVER
        copy.eats_until = tick
    elif tick < copy.eats_until and machine.components[component].feeder != NONE:
        copy.link, copy.forced_to = machine.components[component].feeder, FREE
    elif link.forced and place.trials % link.block < link.forced:
        trial = place.trials % link.block
        if trial == 0:
            place.opening = below(copy, link.width)
        copy.link, copy.forced_to = place.link + 1, (place.opening + trial) % link.width
    elif link.probes and not place.in_trial:
        place.in_trial = True
        if uniform(copy) < link.probes:
            copy.link = place.link = place.link + (2 if link.forced else 1)
    copy.turns_at = min(copy.eats_until if tick < copy.eats_until else copy.component_ends, copy.session_ends)
    link = machine.links[copy.link]
    copy.segment, copy.stimulus, copy.offer = link.segment, link.stimulus, link.offer
    copy.cod, copy.cod_stimulus, copy.apart = link.cod, link.cod_stimulus, link.apart
    for r in machine.members[link.first : link.last]:
        machine.timers[c, r].due += tick
    set_quiet_times(machine, c, link)


@kernel
def set_quiet_times(machine: Machine, c: int, link: Record) -> None:
    """Note for each behavior the first tick on which it could matter to any requirement.

    This is for speed. On most ticks a behavior can earn nothing, and one comparison then says so.
    """
    quiet_until = machine.quiet_until[c]
    alarm = NEVER  # the first tick on which something happens whatever the behavior is
    for k in range(quiet_until.size):
        quiet_until[k] = NEVER
    for r in machine.members[link.first : link.last]:
        requirement, timer = machine.requirements[r], machine.timers[c, r]
        if timer.running:
            k = requirement.alternative + 1
            quiet_until[k] = min(quiet_until[k], first_effect(requirement, timer))
            if runs_by_itself(requirement):
                alarm = min(alarm, timer.due)
        elif timer.owed:
            quiet_until[timer.source + 1] = 0
            if requirement.yoke == YOKED_FREE:
                alarm = 0
    if alarm < NEVER:
        for k in range(quiet_until.size):
            quiet_until[k] = min(quiet_until[k], alarm)
