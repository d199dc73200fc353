"""A schedule written out as tables, with the names of its parts.

`_Builder` walks down through phases, components and links. `_Requirements` adds the rows that each link needs.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np

from ..engine.compile.kernels import Array
from ..engine.compile.random import NEVER
from ..engine.contract import OTHER
from ..engine.state import PUNISHERS, REINFORCERS
from .base import (
    ANY,
    IN_TURN,
    LEARNED,
    Contingency,
    Link,
    Looks,
    NotInTicks,
    Purpose,
    Schedule,
    Stimulus,
    spell,
)
from .compound import Access, In, bare
from .notation import EVERY_SESSION, is_written
from .phases import Phase, Phases
from .procedures import Blackout, Components, Multiple, Yoked
from .simple import (
    EXT,
    FT,
    HANDED_OVER,
    OWN_ANSWER,
    PAUSE,
    PR,
    PROGRESSIVE,
    TIME,
    VARIABLE,
    Simple,
)
from .tables import (
    COMPONENT,
    LINK,
    NONE,
    NOT_YOKED,
    PHASE,
    REQUIREMENT,
    STAY,
    UNCOUNTED,
    YOKED_FREE,
    YOKED_INTERVAL,
    table,
)

Row = dict[str, Any]  # of a table, by field
FEEDER = Stimulus("feeder")
_SHORTER_TICKS = (0.5, 0.25, 0.2, 0.1, 0.05, 0.025, 0.02, 0.01, 0.005, 0.002, 0.001)
_THROUGHOUT = (Purpose.ADDED, Purpose.PUNISHER, Purpose.CYCLE)  # these go on from link to link


class Segment(NamedTuple):
    """Where a link lies in the procedure. Phases, components and links count from 1."""

    phase: int
    component: int
    link: int
    phase_name: str | None
    component_name: str | None
    stimulus: int


class Own(NamedTuple):
    """Where a program has a schedule with an `answer`."""

    row: int  # among the requirements
    alternative: int
    schedule: Schedule


@dataclass(frozen=True, eq=False)
class Program:
    requirements: Array
    members: Array  # the requirements of each link, one link after another
    links: Array
    components: Array
    phases: Array
    offers: Array  # [table, stimulus, behavior + 1]: the options. Phases with other levers have other tables
    segments: tuple[Segment, ...]  # one for each link
    stimuli: tuple[Stimulus, ...]  # in order of first appearance
    own: tuple[Own, ...]  # the schedules that are written as a method
    reinforcers: tuple[str | None, ...]  # their names, by the numbers in the requirements
    written: tuple[Phase | None, ...]  # each phase in ticks, or None for a bare schedule
    condition: str  # the text that names its random streams

    @cached_property
    def options(self) -> Array:
        """What any phase has on offer, by stimulus and behavior + 1."""
        return self.offers.any(axis=0)

    @property
    def ends(self) -> bool:
        """Whether its last phase has a length. The tables then have one more phase, of extinction."""
        return len(self.phases) > len(self.written)

    @cached_property
    def ticks(self) -> int | None:
        """The most ticks that all phases can take, if each has a time."""
        lengths = [phase.most_ticks if phase else None for phase in self.written]
        return sum(filter(None, lengths)) if all(lengths) else None

    @cached_property
    def counts_reinforcers(self) -> bool:
        """Whether reinforcers can end a phase or session, so that nobody knows beforehand when it will."""
        return any(phase and phase.reinforcers for phase in self.written)

    def run_length(self, usual: int) -> int:
        """That length or else the usual one, which is added to the known lengths if they would fill it."""
        return self.ticks or (usual + self.known_ticks if self.known_ticks >= usual else usual)

    @cached_property
    def known_ticks(self) -> int:
        """The ticks of the phases that no reinforcers can end."""
        return sum(phase.most_ticks or 0 for phase in self.written if phase and not phase.reinforcers)

    def renumbered(self, numbers: Array, stimuli: int) -> "Program":
        """The same program for a model that has so many stimuli, among which its own have these numbers."""
        if stimuli == len(numbers) and (numbers == np.arange(stimuli)).all():
            return self
        links, offers = (
            self.links.copy(),
            np.zeros((len(self.offers), stimuli, self.offers.shape[2]), np.bool_),
        )
        links["stimulus"], links["cod_stimulus"] = numbers[links["stimulus"]], numbers[links["cod_stimulus"]]
        offers[:, :, 0], offers[:, numbers] = True, self.offers
        segments = tuple(
            segment._replace(stimulus=numbers.item(segment.stimulus)) for segment in self.segments
        )
        return replace(self, links=links, offers=offers, segments=segments)

    @cached_property
    def opening_stimuli(self) -> Array:
        """The stimuli that the first phase shows."""
        opening = self.links[self.components["phase"][self.links["component"]] == 0]
        return np.union1d(opening["stimulus"], opening["cod_stimulus"])

    @cached_property
    def progressive(self) -> frozenset[int]:
        """The alternatives that have a progressive ratio of reinforcement."""
        rows = self.requirements
        return frozenset(rows["alternative"][(rows["varies"] == PROGRESSIVE) & ~rows["punishes"]].tolist())

    @cached_property
    def positions(self) -> Array:
        """The position of each stimulus, or NaN where it has none."""
        return np.array([stimulus.position for stimulus in self.stimuli], float)

    @cached_property
    def yoked(self) -> bool:
        """Whether organisms go through it in pairs."""
        return bool(self.links["yoked"].any())

    @cached_property
    def shocks(self) -> bool:
        """Whether it has the shocks of escape or avoidance."""
        return bool((self.requirements["punishes"] & self.requirements["yields"]).any())

    @cached_property
    def in_notation(self) -> bool:
        """Whether all its schedules are built in, so that its text reads back."""
        return all(is_written(type(own.schedule)) for own in self.own)

    @cached_property
    def columns(self) -> frozenset[str]:
        """Which of the records' optional columns it calls for."""
        rows, users = self.requirements, not self.in_notation
        called_for = {
            "P1": rows["punishes"].any() or users,
            "R_other": ((rows["source"] == OTHER) & (rows["gives"] != UNCOUNTED)).any() or users,
            "yoked": self.yoked,
            "feeder_ticks": (self.components["feeder"] != NONE).any(),
        }
        return frozenset(name for name, needed in called_for.items() if needed)


def check_pairs(program: Program, counts: Iterable[int]) -> None:
    """Refuse a yoked schedule unless the organisms of each kind, which number so many, make whole pairs."""
    if not program.yoked:
        return
    for count in counts:
        if count % 2:
            raise ValueError(
                f"a yoked schedule runs pairs of a master and its partner, so n must be even, not {count}."
            )


@lru_cache(maxsize=256)
def program_of(schedule: Schedule, tick_seconds: float = 1) -> Program:
    """The tables of a schedule, for ticks of this length. Models share them, so nothing may write to them."""
    schedule, builder = in_ticks(schedule, tick_seconds), _Builder()
    phases = list(schedule.parts) if isinstance(schedule, Phases) else [schedule]
    for phase in phases:
        builder.add_phase(phase)
    if isinstance(phases[-1], Phase) and phases[-1].ends:
        builder.add_extinction()
    offers = builder.finish()
    links = table(builder.links, LINK)
    # Responses on a lone key, in a procedure that has several keys elsewhere, are no choice among those.
    links["apart"] |= (offers[links["offer"], links["stimulus"], 1:].sum(axis=1) < 2) & (offers.shape[2] > 2)
    return Program(
        table(builder.requirements.rows, REQUIREMENT),
        np.array(builder.requirements.members, np.int64),
        links,
        table(builder.components, COMPONENT),
        table(builder.phases, PHASE),
        offers,
        tuple(builder.segments),
        tuple(builder.stimuli.listed),
        tuple(builder.requirements.own),
        tuple(builder.requirements.reinforcers),
        tuple(phase if isinstance(phase, Phase) else None for phase in phases),
        str(schedule.unlabelled()),
    )


def in_ticks(schedule: Schedule, tick_seconds: float) -> Schedule:
    """The schedule with its times in ticks. If those are too long for it, the error names a length that would do."""
    try:
        return schedule.in_ticks(tick_seconds)
    except NotInTicks as error:
        for shorter in (length for length in _SHORTER_TICKS if length < tick_seconds):
            with suppress(ValueError):
                schedule.in_ticks(shorter)
                break
        else:
            raise NotInTicks(f"{error} Round it to whole ticks.") from None
        raise NotInTicks(f"{error} Give the chamber tick_seconds={shorter}.") from None


def _unwrapped(schedule: Schedule) -> tuple[Schedule, str | None, Row]:
    """A schedule, its name, and the fields that say when it ends."""
    if not isinstance(schedule, Phase):
        return schedule, None, {"ticks": NEVER, "reinforcers": NEVER}
    if schedule.schedule is None:
        raise ValueError(f"the phase '{schedule}' has no schedule. Only a social model can run it.")
    ends = {"ticks": int(schedule.time or NEVER), "reinforcers": schedule.reinforcers or NEVER}
    return schedule.schedule, schedule.name, ends


class _Shown(NamedTuple):
    stimulus: int
    link: Link
    opens: bool  # whether its component begins with it


class _Builder:
    def __init__(self) -> None:
        self.requirements = _Requirements()
        self.links: list[Row] = []
        self.components: list[Row] = []
        self.phases: list[Row] = []
        self.segments: list[Segment] = []
        self.stimuli = Stimuli()
        self.shown: list[list[_Shown]] = []  # by phase
        self.contents: list[tuple[list[Link], str | None]] = []  # each component's links and yoke
        self.yoke: str | None = None  # of the phase that is being added
        self.in_step = True  # whether the two of a pair reach that phase on the same tick

    def add_phase(self, phase: Schedule) -> None:
        whole, name, ends = _unwrapped(phase)
        schedule, self.yoke = bare(whole), None
        if isinstance(schedule, Yoked):
            if not self.in_step:
                raise ValueError(
                    "a pair must begin a yoked phase together, so end the unyoked ones before it by ticks or sessions."
                )
            self.yoke, schedule = schedule.by, schedule.schedule
        self.in_step &= bool(self.yoke) or (
            ends["reinforcers"] == NEVER and not getattr(phase, "until", None)
        )
        access = schedule if isinstance(schedule, Access) else None
        schedule, sessions = access.schedule if access else schedule, getattr(phase, "sessions", None) or 0
        span = {
            "first": len(self.components),
            "blackout": NONE,
            "sessions": sessions,
            **ends,
        }
        self.shown.append([])
        parts: Sequence[Schedule] = [schedule]
        if isinstance(schedule, Components):
            parts = schedule.components(sessions > 0)
            span.update(shuffled=schedule.shuffled, by_session=schedule.time == EVERY_SESSION)
        span["last"] = span["first"] + len(parts)
        if isinstance(schedule, Components) and schedule.ici:
            parts, span["blackout"] = [*parts, Phase(Blackout(), int(schedule.ici))], span["last"]
        for k, component in enumerate(parts):
            part, label, its_ends = _unwrapped(component)
            signal = k if isinstance(schedule, Multiple) else 0
            links = access.timed(part.links()) if access else part.links()
            links = whole.named(links, signal) if isinstance(whole, In) else links
            where = Segment(len(self.phases) + 1, k + 1, 0, name, label, 0)
            self.add_component(_with_feeder(_with_delays(links)), where, signal, its_ends)
        self.phases.append(span)

    def add_extinction(self) -> None:
        """Add a phase with no end, under the stimulus with which the last one began. It has that phase's levers."""
        first = self.links[self.components[self.phases[-1]["first"]]["first"]]
        stimulus, (_, _, ends) = self.stimuli.listed[first["stimulus"]], _unwrapped(EXT())
        self.yoke = None
        self.shown.append([])
        self.add_component(
            [Link((), stimulus=stimulus)], Segment(len(self.phases) + 1, 1, 0, None, None, 0), 0, ends
        )
        count = len(self.components)
        self.phases.append({"first": count - 1, "last": count, "blackout": NONE, **ends})

    def add_component(self, links: list[Link], where: Segment, signal: int, ends: Row) -> None:
        first = len(self.links)
        self.contents.append((links, self.yoke))
        for k, link in enumerate(links):
            position = k if link.looks is None else link.looks
            stimulus = self.stimulus(link, (signal, position, False), k == 0)
            self.segments.append(where._replace(link=k + 1, stimulus=stimulus))
            self.links.append(
                {
                    "component": len(self.components),
                    "stimulus": stimulus,
                    "cod_stimulus": self.stimulus(link, (signal, position, link.signal_cod), k == 0),
                    "cod": link.cod,
                    "forced_to": link.forced_to,
                    "width": link.width,
                    "forced": link.block[0],
                    "block": sum(link.block),
                    "probes": link.probes,
                    "dependent": link.dependent,
                    "apart": link.place or link.forced_to == IN_TURN,
                    "between_trials": link.between_trials,
                    "yoked": bool(self.yoke),
                }
            )
        feeder = len(self.links) - 1 if links[-1].feeder else NONE
        self.components.append(
            {"first": first, "last": len(self.links), "phase": len(self.phases), "feeder": feeder, **ends}
        )

    def finish(self) -> Array:
        """Add the requirements, which can depend on the levers that are there. Return the tables of options."""
        offers, of_phase = self.offers()
        for component, (links, yoke) in zip(self.components, self.contents, strict=True):
            rows, offer = self.links[component["first"] : component["last"]], of_phase[component["phase"]]
            links = [
                _on_levers(link, offers[offer, row["stimulus"]])
                for link, row in zip(links, rows, strict=True)
            ]
            component["first_requirement"] = len(self.requirements.rows)
            for row, members in zip(
                rows, self.requirements.add(links, component["first"], yoke), strict=True
            ):
                row.update(first=members.start, last=members.stop, offer=offer)
            component["last_requirement"] = len(self.requirements.rows)
        return offers

    def stimulus(self, link: Link, place: tuple[int, Looks, bool], opens: bool) -> int:
        named = link.stimulus
        if named and place[2]:
            named = Stimulus(f"{named.name}, changeover delay")
        number = self.stimuli.number(named or Stimulus(place=place))
        self.shown[-1].append(_Shown(number, link, opens))
        return number

    def offers(self) -> tuple[Array, Array]:
        """The different tables of options, and which of them each phase has.

        Under each stimulus, a lever stays from the first phase that gives it a schedule until one retracts it. A
        stimulus that a later phase brings in finds the levers that the phase before had.
        """
        levers: dict[int, set[int]] = {}  # by stimulus
        in_chamber: set[int] = set()
        changes = []
        for shown in self.shown:
            given: dict[int, set[int]] = defaultdict(set)
            for stimulus, link, opens in shown:
                is_chamber = opens and link.width and not link.place
                before = levers.get(stimulus, in_chamber if is_chamber else set())
                is_bare = link.retracted and link.width == 1  # like a bare EXT, it holds for every lever
                levers[stimulus] = set() if is_bare else before - link.retracted
                given[stimulus] |= link.offered
            changes.append({stimulus: levers[stimulus] | offered for stimulus, offered in given.items()})
            levers |= changes[-1]
            at_start = [levers[stimulus] for stimulus, link, opens in shown if opens and not link.place]
            in_chamber = set().union(*at_start) or in_chamber
        return _tables_of(changes, [each for shown in self.shown for each in shown])


def _on_levers(link: Link, options: Array) -> Link:
    """The link with each contingency on ANY alternative written out, for its own and for all that are on offer."""
    contingencies: list[Contingency] = []
    for each in link.contingencies:
        if each.alternative == ANY:
            levers = range(max(link.width, int(np.flatnonzero(options)[-1])))
            contingencies += [replace(each, alternative=k, tag=(each.tag, ANY, k)) for k in levers]
        else:
            contingencies.append(each)
    return replace(link, contingencies=tuple(contingencies))


def _tables_of(changes: list[dict[int, set[int]]], shown: list[_Shown]) -> tuple[Array, Array]:
    """The tables for these levers, by phase and stimulus. Until its first phase, a stimulus has that phase's levers."""
    stimuli, width = 1 + max(each.stimulus for each in shown), max(1, *(each.link.width for each in shown))
    places = [each.stimulus for each in shown if each.link.place]
    levers = {stimulus: own for change in reversed(changes) for stimulus, own in change.items()}
    tables: list[Array] = []
    of_phase = []
    for change in changes:
        if not tables or any(levers[stimulus] != own for stimulus, own in change.items()):
            levers |= change
            options = np.zeros((stimuli, width + 1), np.bool_)
            for stimulus, own in levers.items():
                options[stimulus, [k + 1 for k in own]] = True
            options[:, 0] = options.sum(axis=1) <= 1
            options[places, 0] = False
            tables.append(options)
        of_phase.append(len(tables) - 1)
    return np.array(tables), np.array(of_phase)


class Stimuli:
    """Stimuli in order of first appearance, which gives them their numbers. One name is one stimulus."""

    def __init__(self) -> None:
        self.listed: list[Stimulus] = []
        self._numbers: dict[object, int] = {}

    def number(self, stimulus: Stimulus) -> int:
        """The number of the stimulus. If it is new it is added, and if it had no position it takes this one."""
        k = self._numbers.setdefault(stimulus.name or stimulus.place, len(self.listed))
        if k == len(self.listed):
            self.listed.append(stimulus)
        elif stimulus.position is not None:
            if self.listed[k].position is not None:
                self._check_position(stimulus, k)
            self.listed[k] = stimulus
        return k

    def numbers_for(self, stimuli: Iterable[Stimulus]) -> tuple[Array, list[Stimulus]]:
        """The numbers that a later schedule's stimuli would have, and those of them that are new. Nothing is added."""
        numbers: list[int] = []
        new: list[Stimulus] = []
        for stimulus in stimuli:
            k = self._numbers.get(stimulus.name or stimulus.place, len(self.listed) + len(new))
            if k < len(self.listed):
                self._check_position(stimulus, k)
            else:
                new.append(stimulus)
            numbers.append(k)
        return np.array(numbers, np.int64), new

    def _check_position(self, stimulus: Stimulus, k: int) -> None:
        before = self.listed[k].position
        if stimulus.position not in (None, before):
            had = "no position" if before is None else f"the position {spell(before)}"
            raise ValueError(
                f"the stimulus {stimulus.name!r} already has {had}, so it cannot be at {stimulus.position:g}. "
                "One name is one stimulus: give each position a name of its own."
            )


class _SignalledDelay(FT):
    """Times a signalled delay, and then gives the consequence that was earned at its start."""

    waits_for = HANDED_OVER


def _with_delays(links: list[Link]) -> list[Link]:
    """The links, and after them one for each signalled delay, in which only its own alternative is on offer."""
    delays: list[Link] = []
    for k, link in enumerate(links):
        if link.forced_to == IN_TURN:  # forced trials use the delays of the free ones
            continue
        for contingency in link.contingencies:
            if not contingency.schedule._steps[-1]._has_delays:
                continue
            for key in contingency.alternatives or [OTHER]:
                then = k if contingency.then is None else contingency.then
                delay = replace(
                    contingency,
                    alternative=key,
                    schedule=_SignalledDelay(1),
                    then=then,
                    tag=(contingency.tag, key),
                )
                going_on = [
                    o
                    for o in link.contingencies
                    if o.purpose in _THROUGHOUT and o.alternative in (key, OTHER)
                ]
                name = link.stimulus and Stimulus(f"{link.stimulus.name}, delay {key + 1}")
                delays.append(Link((delay, *going_on), stimulus=name, looks=(link.looks or k, key)))
    return links + delays


def _with_feeder(links: list[Link]) -> list[Link]:
    """The links and, if a reinforcer takes time to eat, one more for that. Only the clock of the trials runs in it."""
    contingencies = [contingency for link in links for contingency in link.contingencies]
    if not any(o.access and o.counted and o.purpose in (Purpose.MAIN, Purpose.ADDED) for o in contingencies):
        return links
    clocks = {o.tag: o for o in contingencies if o.purpose is Purpose.CYCLE}
    return [*links, Link(tuple(clocks.values()), stimulus=FEEDER, feeder=True)]


class _Requirements:
    """The requirements of a whole schedule, and the list in which each link finds its own."""

    def __init__(self) -> None:
        self.rows: list[Row] = []
        self.members: list[int] = []
        self.own: list[Own] = []
        self.reinforcers: dict[str | None, int] = {None: 0}

    def add(self, links: list[Link], first_link: int, yoke: str | None) -> list[range]:
        """Add the requirements of one component. Return each link's place in `members`."""
        rows: dict[object, range] = {}  # by tag
        places = []
        for k, link in enumerate(links):
            start = len(self.members)
            for contingency in sorted(link.contingencies, key=lambda contingency: contingency.purpose.value):
                if contingency.tag not in rows:
                    rows[contingency.tag] = self._add_contingency(contingency, first_link, yoke)
                    self.rows[-1]["link"] = first_link + k
                self.members += rows[contingency.tag]
            places.append(range(start, len(self.members)))
        for contingency in (contingency for link in links for contingency in link.contingencies):
            if held := rows.get((contingency.tag, contingency.alternative)):
                self.rows[rows[contingency.tag][-1]].update(delay_row=held[0])
        return places

    def _add_contingency(self, contingency: Contingency, first_link: int, yoke: str | None) -> range:
        first, purpose = len(self.rows), contingency.purpose
        punishes = purpose in (Purpose.PUNISHER, Purpose.SHOCK)
        reinforces = purpose in (Purpose.MAIN, Purpose.ADDED)
        for step in contingency.schedule._steps:
            if not isinstance(step, Simple):
                self.own.append(Own(len(self.rows), contingency.alternative, step))
            self.rows.append(
                _requirement(step)
                | {
                    "probability": step._probability,
                    "alternative": contingency.alternative,
                    "source": OTHER if purpose is Purpose.SHOCK else contingency.alternative,
                    "successor": len(self.rows) + 1,
                    "starts": len(self.rows) == first,
                    "main": purpose is Purpose.MAIN,
                    "punishes": punishes,
                    "obeys_cod": reinforces,
                    "yields": purpose not in _THROUGHOUT,
                    "cycle": purpose is Purpose.CYCLE,
                    "rewinds": contingency.rewinds,
                    "in_each_trial": contingency.in_each_trial,
                    "yoke": _yoke(yoke, punishes, step),
                    "gives": UNCOUNTED,
                    "moves_on": True,
                    "then": STAY,
                    "delay_row": NONE,
                }
            )
        last = self.rows[-1]
        last.update(
            successor=first, terminal=contingency.terminal, step=contingency.postponement or last["step"]
        )
        if contingency.then is not None:
            last["then"] = first_link + contingency.then
        if punishes or reinforces:
            if punishes:
                last["gives"] = PUNISHERS
            elif contingency.counted:
                last["gives"] = REINFORCERS
            delay, magnitude = (step.delay, step.magnitude) if isinstance(step, Simple) else (0, 0)
            last.update(moves_on=contingency.conditioned is not None, delay=delay, access=contingency.access)
            last["magnitude"] = (
                magnitude if contingency.conditioned is None else max(contingency.conditioned, 0)
            )
            last["named"] = self.reinforcers.setdefault(getattr(step, "gives", None), len(self.reinforcers))
            last["new_link"] = contingency.conditioned == LEARNED
        return range(first, len(self.rows))


def _requirement(simple: Schedule) -> Row:
    if not isinstance(simple, Simple):
        holds = simple.holds_through_cod and simple.alternatives == 1
        return {"waits_for": OWN_ANSWER, "width": simple.alternatives, "step": 0, "holds_through_cod": holds}
    row = {
        "waits_for": simple.waits_for,
        "varies": simple.varies,
        "value": simple.value,
        "step": simple.value,
        "hold": simple.hold or NEVER,
        "listed": simple.listed() if simple.varies == VARIABLE else 0,
    }
    if isinstance(simple, PR):
        step = simple.value if simple.step is simple.factor is None else simple.step
        row.update(step=step or 0, factor=simple.factor or 1, hold=simple.break_after or NEVER)
    return row


def _yoke(by: str | None, punishes: bool, step: Schedule) -> int:
    if by is None or (by == "punishers" and not punishes):
        return NOT_YOKED
    needs_no_response = isinstance(step, Simple) and step.waits_for in (TIME, PAUSE)
    return YOKED_INTERVAL if by == "interval" and not needs_no_response else YOKED_FREE
