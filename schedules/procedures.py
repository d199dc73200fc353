"""Ways to present whole schedules: as components that take turns, in discrete trials, or to yoked pairs."""

import copy
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, ClassVar, Self

from ..engine.contract import OTHER
from ..engine.parameters import Choice, Integer, Number
from .base import (
    ANY,
    COUNT,
    FLAG,
    IN_TURN,
    MOST_TICKS,
    Contingency,
    Level,
    Link,
    Purpose,
    Schedule,
    Stimulus,
    Ticks,
    Word,
    spell,
)
from .compound import bare, checked_part, checked_parts
from .notation import EVERY_SESSION, YOKES, as_schedule, read_times, written
from .phases import Phase, Phases, spell_length
from .simple import CRF, EXT, FT, NOTHING, PAUSE, TIME, Simple
from .times import DURATION

COMPONENT_SECONDS = 60
_COMPONENT = "the length of a component"
DARK = Stimulus("blackout")
_TRIALS = Integer(0, 0, 10**6, "A number of trials")
_SHARE = Number(0, 0, 1, "Share of the trials that are probes")
_YOKE = Choice(YOKES, "What the partner gets")


@dataclass(frozen=True, repr=False, init=False)
class Components(Schedule):
    """Components that take turns. Each one's timers and counts pause while it is off.

    In a component that a reinforcer can end, fixed times and ratios start again instead.

    Parameters
    ----------
    *parts
        The components. One that is a `Phase` has its own length.
    ticks, seconds, reinforcers
        The length of a component, whichever comes first; a minute if none is given. With `ticks="session"`,
        each lasts one session of its phase.
    shuffled
        Whether each round takes the components in a new random order.
    ici
        The intercomponent interval: seconds of blackout after each. The records have it as one more component.
    """

    parts: tuple[Schedule, ...]
    time: Any  # or EVERY_SESSION
    reinforcers: int | None
    shuffled: bool
    ici: float | None
    _takes, _level = "schedules", Level.PROCEDURE
    _words: ClassVar = {
        "every": Word("ticks", "length"),
        "shuffled": Word("shuffled", "nothing"),
        "ICI": Word("ici", "time"),
    }
    _times: ClassVar = {"ici": (DURATION, "the intercomponent interval")}

    def __init__(
        self,
        *parts: Schedule | str,
        ticks: int | str | None = None,
        reinforcers: int | None = None,
        shuffled: bool = False,
        ici: float | str | None = None,
        seconds: float | str | None = None,
    ) -> None:
        if ticks is not None and seconds is not None:
            raise ValueError("give the length of a component in ticks or in seconds, not in both.")
        if ticks is None:
            time = DURATION.check(
                COMPONENT_SECONDS if seconds is reinforcers is None else seconds, _COMPONENT
            )
        else:
            time = ticks if ticks == EVERY_SESSION else Ticks(COUNT.check(ticks, "a component's ticks"))
        self._set(
            parts=checked_parts(self, parts, Level.PHASE, named=True),
            time=time,
            reinforcers=COUNT.check(reinforcers, "a component's reinforcers"),
            shuffled=FLAG.check(shuffled, "shuffled"),
            ici=ici,
        )
        self._check_times()
        for component in self.components():
            inner = bare(component.schedule)
            if inner._level > Level.COMPONENT:
                raise ValueError(
                    f"{inner.symbol} inside {self.symbol} is not supported. Put one mult or mix round all components."
                )
            if isinstance(self, Mixed) and inner is not component.schedule:
                raise ValueError(
                    "nothing tells the components of a mix apart. To name their stimuli, use mult."
                )

    def components(self, in_sessions: bool = True) -> list[Phase]:
        """Each component with its length, in a phase that has sessions or has none."""
        if any(isinstance(part, Phases) for part in self.parts):
            raise ValueError(f"phases inside {self.symbol} are not supported. Put the phases outside it.")
        if any(isinstance(part, Phase) and part.sessions for part in self.parts):
            raise ValueError(
                "a component has no sessions or criterion. Give them to the phase that it is in."
            )
        if self.time == EVERY_SESSION and (not in_sessions or self.ici):
            raise ValueError(
                "'every session' needs a phase with sessions, as in 'for 12 sessions', and no ICI."
            )
        usual: dict[str, Any] = {
            "seconds": Ticks(MOST_TICKS) if self.time == EVERY_SESSION else self.time,
            "reinforcers": self.reinforcers,
        }
        parts = [part if isinstance(part, Phase) else Phase(part, **usual) for part in self.parts]
        return [part if part.ends else replace(part, **usual) for part in parts]

    def _all_links(self) -> list[Link]:
        return [link for component in self.components() for link in component.schedule.links()]

    def unlabelled(self) -> Schedule:
        unnamed = copy.copy(self)
        unnamed._set(parts=tuple(part.unlabelled() for part in self.parts))
        return unnamed

    def in_ticks(self, tick_seconds: float) -> Self:
        other = super().in_ticks(tick_seconds)
        if self.time not in (None, EVERY_SESSION):
            ticks = DURATION.in_ticks(self.time, tick_seconds, _COMPONENT)
            is_usual = (ticks, self.reinforcers) == (COMPONENT_SECONDS, None)
            other._set(time=ticks if is_usual else Ticks(ticks))
        return other

    def __str__(self) -> str:
        words = [self.symbol, *(part._as_part() for part in self.parts)]
        if (self.time, self.reinforcers) != (COMPONENT_SECONDS, None):
            words += [
                "every",
                EVERY_SESSION if self.time == EVERY_SESSION else spell_length(self.time, self.reinforcers),
            ]
        if self.shuffled:
            words.append("shuffled")
        if self.ici:
            words.append(f"ICI {spell(self.ici)}")
        return " ".join(words)


@written()
class Multiple(Components):
    """Components that take turns, each under its own stimulus. See `Components` for the options."""

    symbol = "mult"


@written()
class Mixed(Components):
    """Components that take turns with nothing to tell them apart. See `Components` for the options."""

    symbol = "mix"


@written()
@dataclass(frozen=True, repr=False)
class Blackout(Schedule):
    """A time when no alternative is on offer. Its stimulus is named "blackout"."""

    symbol, _level = "blackout", Level.COMPONENT

    def __str__(self) -> str:
        return self.symbol

    def _as_part(self) -> str:
        return self.symbol

    def links(self) -> list[Link]:
        return [Link((), stimulus=DARK)]


@written()
@dataclass(frozen=True, repr=False)
class Trials(Schedule):
    """Discrete trials. Each is one response, with any chain or signalled delay that the response sets going.

    Ratios go on counting from trial to trial, and timers pause between trials, unless trials are `completed`.
    Learners credit nothing that comes after a trial to it.

    Parameters
    ----------
    schedule
        What a trial's response meets.
    iti
        The intertrial interval: seconds of blackout after each trial. To let it vary, give a schedule of times, such
        as "VT 60" or `Between(40, 80)`.
    every
        Seconds from the start of one trial to the start of the next, so that a longer delay means a shorter
        blackout. A trial that overruns is followed by one tick of blackout.
    limit
        Seconds after which a trial with no response, or none that meets the schedule, is given up.
    completed
        Whether a trial goes on until its schedule is met, however many responses that takes. Fixed times and ratios
        then start again with each trial. Trials of a schedule that needs no response are always completed.
    probes, lasting
        The chance that a free trial is a probe, and how long a probe lasts, which can vary as the ITI can. A probe
        looks like any other trial, and nothing in it is reinforced. In the records it is the link after the forced
        trials', or link 2 if there are none.
    forced, free
        Trials come in blocks of so many forced ones, and then so many free ones; by default as many of each. Forced
        trials take the alternatives in turn, from a random first one, and any response is turned into that
        alternative. They are link 2 in the records, under the same stimulus as free trials.
    """

    schedule: Schedule
    _: KW_ONLY
    iti: Any = None
    every: float | None = None
    limit: float | None = None
    completed: bool = False
    forced: int = 0
    free: int | None = None
    probes: float = 0
    lasting: Any = None

    symbol, _takes, _level = "trials", "schedule", Level.COMPONENT
    _words: ClassVar = {
        "ITI": Word("iti", "times"),
        "every": Word("every", "time"),
        "limit": Word("limit", "time"),
        "completed": Word("completed", "nothing"),
        "forced": Word("forced"),
        "free": Word("free"),
        "probes": Word("probes", "share"),
        "lasting": Word("lasting", "times"),
    }
    _times: ClassVar = {
        "iti": (DURATION, "the ITI"),
        "every": (DURATION, "the time after every"),
        "limit": (DURATION, "the limit of a trial"),
        "lasting": (DURATION, "the length of a probe"),
    }

    def __post_init__(self) -> None:
        self._set(
            schedule=checked_part(self, self.schedule, Level.COMPOUND, "Put it outside the trials."),
            completed=FLAG.check(self.completed, "completed"),
            forced=_TRIALS.check(self.forced, "forced"),
            free=None if self.free is None else _TRIALS.check(self.free, "free"),
            probes=_SHARE.check(self.probes, "the share of probes"),
            iti=_checked_times(self.iti),
            lasting=_checked_times(self.lasting),
        )
        self._check_times()
        if bool(self.probes) != bool(self.lasting):
            raise ValueError("probes need a share and a length, as in 'probes 25% lasting 90-s'.")
        self._set(_size=self.schedule._size)
        first = self.schedule.links()[0]
        if any(contingency.purpose is Purpose.SHOCK for contingency in first.contingencies):
            raise ValueError("escape and avoidance keep their own time, so they cannot be put in trials.")
        if not first.offered:
            raise ValueError(f"a trial needs an alternative, and '{self.schedule}' has none.")
        if self.iti and self.every:
            raise ValueError("trials take an ITI or a fixed length with every. Give one of them.")
        if self.forced and first.retracted:
            raise ValueError(
                "forced trials take every alternative in turn, so none of them can be retracted."
            )
        if (self.forced and first.width < 2) or (self.free is not None and not self.forced):
            raise ValueError(
                "blocks of trials need forced ones and two alternatives, as in 'forced 2 free 2'."
            )

    def __str__(self) -> str:
        return self._spelled(self.schedule)

    def links(self) -> list[Link]:
        links = self.schedule.links()
        gap = bool(self.forced) + bool(self.probes)  # these have links of their own, right after the first
        after = len(links) + gap if self.iti or self.every else 0  # the link that follows a trial
        cycle = (Contingency(OTHER, FT(self.every), Purpose.CYCLE, then=0),) if self.every else ()
        completed = self.completed or _needs_no_response(links[0])

        def in_trials(contingency: Contingency) -> Contingency:
            contingency = replace(contingency, in_each_trial=completed)
            if contingency.then:
                return replace(contingency, then=contingency.then + gap)
            if contingency.purpose is Purpose.MAIN:
                return replace(contingency, then=after, terminal=True)
            return contingency

        def ending(alternative: int, schedule: Schedule, rewinds: bool = False) -> Contingency:
            return Contingency(alternative, schedule, Purpose.CLOCK, after, terminal=True, rewinds=rewinds)

        first, *later = [
            replace(link, contingencies=(*map(in_trials, link.contingencies), *cycle), looks=k)
            for k, link in enumerate(links)
        ]
        ends = [] if completed else [ending(ANY, CRF())]
        if self.limit:
            ends.append(ending(OTHER, FT(self.limit), rewinds=True))
        first = replace(first, contingencies=(*first.contingencies, *ends))
        block = (self.forced, self.forced if self.free is None else self.free)
        links = [replace(first, block=block, probes=self.probes)]
        if self.forced:
            links.append(replace(first, forced_to=IN_TURN, cod=0, signal_cod=False))
        if self.probes:
            unpaid = [Contingency(alternative, EXT()) for alternative in sorted(first.offered)]
            links.append(replace(first, contingencies=(*unpaid, ending(OTHER, _timer(self.lasting)), *cycle)))
        links += later
        if after:
            interval = (Contingency(OTHER, _timer(self.iti), Purpose.CLOCK, then=0),) if self.iti else cycle
            links.append(Link(interval, stimulus=DARK, between_trials=True))
        return links


def _checked_times(times: Any) -> Any:
    """One time as it is, or a schedule that only waits, from itself or its notation."""
    if isinstance(times, str) and not times.strip()[:1].isalpha():
        return read_times(times)
    if not isinstance(times, Schedule | str):
        return times
    schedule = as_schedule(times)
    for step in schedule._steps:
        if not (isinstance(step, Simple) and step.waits_for == TIME and not step._options()):
            raise ValueError(
                f"a time that varies is written as 'VT 60', 'RT 60' or '40 to 80', not as '{schedule}'."
            )
    return schedule


def _timer(times: Schedule | float) -> Schedule:
    return times if isinstance(times, Schedule) else FT(times)


def _needs_no_response(link: Link) -> bool:
    """Whether what the link pays for is time, or a pause."""
    main = [contingency for contingency in link.contingencies if contingency.purpose is Purpose.MAIN]
    waits = {getattr(contingency.schedule._steps[0], "waits_for", None) for contingency in main} - {NOTHING}
    return bool(waits) and waits <= {TIME, PAUSE}


@written(after="yoked")
@dataclass(frozen=True, repr=False)
class Yoked(Schedule):
    """A schedule for pairs of organisms. The first of each pair is the master, and the second is yoked to it.

    The master meets the schedule. Its partner sees the same stimuli and changes components and phases with it.

    Parameters
    ----------
    schedule
        The master's schedule.
    by
        With "free", the partner gets each of the master's consequences on the same tick, whatever it does. With
        "interval", each waits for the partner's next response on that alternative. With "punishers", the partner
        earns its own reinforcers on the schedule, and gets the master's punishers free.
    """

    schedule: Schedule
    by: str = YOKES[0]
    symbol, _level = "yoked", Level.YOKED

    def __post_init__(self) -> None:
        self._set(
            schedule=checked_part(
                self, self.schedule, Level.PROCEDURE, "Write 'yoked' before 'in' and 'for'."
            ),
            by=_YOKE.check(self.by, "by"),
        )
        self._set(_size=self.schedule._size)
        contingencies = [
            contingency for link in self.schedule._all_links() for contingency in link.contingencies
        ]
        if self.by != "free" and any(
            o.then is not None or o.access or o.schedule._steps[-1]._has_delays for o in contingencies
        ):
            raise ValueError(
                f"with 'yoked {self.by}' the partner earns reinforcers itself, so it cannot follow the master through "
                "links, trials, signalled delays or eating. Write 'yoked' alone."
            )
        if self.by == "punishers" and not any(
            contingency.purpose in (Purpose.PUNISHER, Purpose.SHOCK) for contingency in contingencies
        ):
            raise ValueError("'yoked punishers' needs punishers, as in 'RI 30 punish RR 10 yoked punishers'.")

    def __str__(self) -> str:
        return f"{self.schedule} yoked" if self.by == "free" else f"{self.schedule} yoked {self.by}"

    def unlabelled(self) -> Schedule:
        return Yoked(self.schedule.unlabelled(), self.by)

    def _all_links(self) -> list[Link]:
        return self.schedule._all_links()
