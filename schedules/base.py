"""What every schedule is: an immutable value with a text form, which unfolds into links."""

import copy
import inspect
import math
from dataclasses import dataclass, field
from enum import Enum, IntEnum, auto
from functools import cached_property
from numbers import Real
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import numpy as np

from ..engine.compile.jit import Compilable, Operations
from ..engine.contract import OTHER
from ..engine.parameters import Flag, HasParameters, Integer, Number, Parameter, parameters_of, suggestion
from .names import quoted

if TYPE_CHECKING:
    from .times import Time

MOST_TICKS = 10**12
MOST_SIMPLE = 10_000
MOST_ALTERNATIVES = 256
ROUNDING = 0.01  # the share by which a fixed time may grow to fill its last tick
OPERATIONS = Operations(
    provides=("answer", "rng", "tick", "tick_seconds", "forced", "phenotype", "delay", "alternatives")
)

MAGNITUDE = Number(1, 0, 10**6, "Size of a reinforcer or punisher", exclude=0)
COUNT = Integer(None, 1, MOST_TICKS, "A number of ticks, responses or reinforcers")
_ALTERNATIVES = Integer(1, 0, MOST_ALTERNATIVES, "The number of alternatives that a schedule answers")
FLAG = Flag(False, "An option of a schedule")

LEARNED = -1.0  # as a conditioned reinforcer: the organism learns what the next link is worth
FREE, AT_RANDOM, IN_TURN = -1, -2, -3  # what a link forces, where that is not one alternative
ANY = -2  # as a contingency's alternative: each one that is on offer, also from an earlier phase

# An unnamed stimulus is known by the number of its link or, in a signalled delay, by that and the alternative.
Looks = int | tuple[object, int]


class Ticks(float):
    """A time that is given in ticks, and so changes with their length. It never equals a number of seconds."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Ticks) and float(self) == float(other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash((float(self), "ticks"))

    def __repr__(self) -> str:
        return f"{spell(float(self))} ticks"


class NotInTicks(ValueError):
    """A time that ticks of this length cannot keep."""


def whole_ticks(exact: float) -> float:
    """The ticks that a fixed time takes, or -1 if no number is near. Rounding down would pay early."""
    ticks = float(math.ceil(exact * (1 - 1e-14) - 1e-9))
    return ticks if ticks <= exact * (1 + ROUNDING) + 1e-9 else -1.0


class Word(NamedTuple):
    """An option in the notation: the keyword that it sets, and what follows it in the text."""

    keyword: str
    takes: str = "number"  # or "time", "times" that can vary, "share", "length", "name" or "nothing"
    after: str | None = None  # a keyword that must have come before it


class Level(IntEnum):
    """How schedules nest, from the inside out."""

    SIMPLE = auto()
    TANDEM = auto()
    LAYERED = auto()
    COMPOUND = auto()
    COMPONENT = auto()
    PROCEDURE = auto()
    YOKED = auto()
    PHASE = auto()


class Schedule(HasParameters, Compilable):
    """What follows behavior. `str(schedule)` is its notation, and `parse` reads that back.

    For a schedule of your own, subclass it, declare its parameters as class attributes, and write `answer`. Each
    organism gets its own copy, whose `answer` is called on every tick on which it is in force. Add `@jit` to
    compile it. It nests with the built-in schedules as an object; only they can be read from text.

    Attributes
    ----------
    alternatives
        How many alternatives it answers: 1, unless the class sets another number or declares a parameter.
    tick, tick_seconds, forced, phenotype
        For `answer` to read: the model's tick and its length, whether this is a forced trial, and the phenotype
        that an ETBD organism emitted, or -1.
    delay
        If the class has this attribute, what `answer` returns comes after a signalled delay of so many seconds.
        Like any fixed time, they must come to whole ticks.
    recorded
        The names of attributes that become columns of the records.
    carried
        The names of NumPy arrays that all schedules of this class share on one alternative, so that they
        carry over from one session, phase or component to the next. Everything else is its own in each phase and
        component, and starts afresh in each session.
    holds_through_cod
        Whether a reinforcer that a response earns during a changeover delay waits for the first response after it,
        as on a ratio or interval schedule. Until then, `answer` sees only other behavior. If False, or with several
        alternatives, it is lost, as on DRL.
    """

    alternatives: Any = 1
    recorded: ClassVar[tuple[str, ...]] = ()
    carried: ClassVar[tuple[str, ...]] = ()
    holds_through_cod: ClassVar[bool] = True
    delay: Any = 0
    tick = 0
    tick_seconds = 1.0
    forced: Any = False  # some built-in kinds have an option of this name
    phenotype = -1

    _operations = OPERATIONS
    _retracts = False  # whether it takes its lever out
    _in_use = False  # whether the values have become part of a model or of another schedule
    _probability: Any = 1  # the chance that an earned consequence is really given
    _entropy: list[int] | None = None
    _goes_on: ClassVar[tuple[str, ...]] = ()  # attributes that last from session to session within one phase
    _shared_arrays: tuple[tuple[str, np.ndarray], ...] = ()  # those that a running copy carries

    symbol: ClassVar[str]
    # What follows the symbol in the notation: "nothing", a "number", a "time", one "schedule" or several
    # "schedules". Then come its words.
    _takes: ClassVar[str] = "nothing"
    _words: ClassVar[dict[str, Word]] = {}
    _times: ClassVar[
        dict[str, tuple["Time", str]]
    ] = {}  # its attributes that are times, and what errors call them
    _level = Level.SIMPLE
    _size = 1  # the simple schedules in it

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        cls.symbol = vars(cls).get("symbol", cls.__name__)
        if cls.answer is not Schedule.answer and "__init__" in vars(cls):
            _, *arguments = inspect.signature(cls.__init__).parameters.values()
            for name in (a.name for a in arguments if a.kind not in (a.VAR_KEYWORD, a.VAR_POSITIONAL)):
                if name not in parameters_of(cls):
                    raise TypeError(
                        f"seeds and sweeps know a schedule by its parameters, so declare {name} in {cls.__name__}, "
                        f'as in {name} = Number(1, 0, 100, "What it means").'
                    )

    def __init__(self, *values: Any, **named: Any) -> None:
        declared, called = parameters_of(type(self)), type(self).__name__
        if type(self).answer is Schedule.answer:
            raise TypeError(f"{called} needs a method answer(self, behavior) that returns a magnitude.")
        given = dict(zip(declared, values, strict=False))
        if len(values) > len(declared) or given.keys() & named.keys():
            raise TypeError(
                f"{called} takes one value for each of its parameters: {', '.join(declared) or 'none'}."
            )
        for name, value in (given | named).items():
            if name not in declared:
                fix = suggestion(name, declared) or f" It has: {', '.join(declared) or 'none'}."
                raise TypeError(f"{called} has no parameter {name!r}.{fix}")
            vars(self)[name] = declared[name].check(value)

    def answer(self, behavior: int) -> float | None:
        """Return the magnitude of the reinforcer for this tick: 0 or None for none, and below 0 for a punisher.

        `behavior` counts this schedule's own alternatives from 0, and is -1 for anything else.
        """

    @cached_property
    def rng(self) -> np.random.Generator:
        """This copy's own NumPy generator."""
        if self._entropy is None:
            raise TypeError(
                "a schedule has no rng until it runs in a model. Draw in answer, not in __init__."
            )
        return np.random.default_rng(self._entropy)

    def links(self) -> list["Link"]:
        """The states that the schedule can be in, starting with the first."""
        if self._level > Level.SIMPLE:
            raise ValueError(f"{self.symbol} cannot stand here. Put it outside the other schedules.")
        self._put_in_use()
        return [Link((Contingency(0 if self.alternatives else OTHER, self),))]

    def unlabelled(self) -> "Schedule":
        """The same schedule without the names of its phases and components, which must not change a seed."""
        return self

    def in_ticks(self, tick_seconds: float) -> Self:
        """The schedule that does in ticks of one second what this one does in ticks of this length."""
        if type(self).answer is not Schedule.answer:
            return self  # it reads tick_seconds for itself
        other = copy.copy(self)
        for name, value in vars(self).items():
            if isinstance(value, Schedule):
                other._set(**{name: value.in_ticks(tick_seconds)})
            elif name == "parts":
                other._set(parts=tuple(part.in_ticks(tick_seconds) for part in value))
            elif name in self._times:
                time, called = self._times[name]
                other._set(**{name: time.in_ticks(value, tick_seconds, called.format(self.symbol))})
        return other

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Schedule)
            and type(other) is type(self)
            and other._identity() == self._identity()
        )

    def __hash__(self) -> int:
        self._put_in_use()
        return hash(str(self))

    def __str__(self) -> str:
        values = {name: getattr(self, name) for name in parameters_of(type(self))}
        return (
            f"{type(self).__name__}({', '.join(f'{name}={_text(value)}' for name, value in values.items())})"
        )

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_in_use"}

    def __repr__(self) -> str:
        return f"<{self}>"

    def _identity(self) -> tuple[object, ...]:
        return str(self), *filter(callable, (getattr(self, name) for name in parameters_of(type(self))))

    def _put_in_use(self) -> None:
        _ALTERNATIVES.check(self.alternatives, f"{type(self).__name__}.alternatives")
        vars(self)["_in_use"] = True

    def _check_change(self, parameter: Parameter, value: Any) -> None:
        if self._in_use:
            raise AttributeError(
                f"a schedule cannot be changed once it is in use. Make another, as in "
                f"model.schedule = {type(self).__name__}({parameter.name}={value!r})."
            )

    @property
    def _has_delays(self) -> bool:
        """Whether its consequences can come after a signalled delay."""
        return "delay" in vars(self) or any(
            "delay" in vars(base) for base in type(self).__mro__ if base is not Schedule
        )

    def _last_tick(self) -> int:
        return self.tick - 1

    def _answer_in_python(self, behavior: int, tick: int, forced: int, phenotype: int) -> "Answer":
        self.tick, self.forced, self.phenotype = tick, bool(forced), phenotype
        magnitude = self.answer(behavior)
        if not (magnitude is None or isinstance(magnitude, float | int | np.bool_ | Real)):
            raise TypeError(f"{type(self).__name__}.answer must return a number, not {magnitude!r:.80}.")
        for name, shared in self._shared_arrays:
            if vars(self)[name] is not shared:  # as after self.pot = self.pot + 1
                np.copyto(shared, vars(self)[name])
                vars(self)[name] = shared
        return checked_answer(float(magnitude or 0), float(self.delay), self.tick_seconds)

    def _as_part(self) -> str:
        """The notation inside another schedule's."""
        return f"({self})" if self._level > Level.SIMPLE else str(self)

    def _spelled(self, *arguments: "Schedule | float") -> str:
        """The usual notation: the symbol, then its parts or its number, and then the options."""
        parts = [part._as_part() if isinstance(part, Schedule) else spell(part) for part in arguments]
        return " ".join([self.symbol, *parts, *self._options()])

    def _options(self) -> list[str]:
        """The notation of the options that differ from their defaults."""
        declared = getattr(self, "__dataclass_fields__", None) or parameters_of(type(self))
        words = []
        for word, (keyword, takes, _) in self._words.items():
            value = getattr(self, keyword)
            if value == declared[keyword].default:
                continue
            words.append(word)
            if isinstance(value, Schedule):
                words.append(value._as_part())
            elif takes != "nothing":
                words.append(quoted(value) if takes == "name" else spell(value))
        return words

    @property
    def _steps(self) -> tuple["Schedule", ...]:
        """The requirements that a simple or tandem schedule has, in order."""
        return (self,)

    def _all_links(self) -> list["Link"]:
        """The links of all components."""
        return self.links()

    def _set(self, **values: Any) -> None:
        for name, value in values.items():
            object.__setattr__(self, name, value)

    def _check_times(self) -> None:
        for name, (time, called) in self._times.items():
            if not isinstance(getattr(self, name), Schedule):
                self._set(**{name: time.check(getattr(self, name), called.format(self.symbol))})

    def _set_size(self, size: int, unit: str) -> None:
        if size > MOST_SIMPLE:
            raise ValueError(f"{self.symbol} can hold at most {MOST_SIMPLE:,} {unit} in all, not {size:,}.")
        self._set(_size=size)


class Stimulus(NamedTuple):
    """Something that an organism can tell apart. One with no name is known by its `place` in the schedule."""

    name: str | None = None
    position: float | None = None
    place: tuple[int, Looks, bool] | None = None  # component, link, and whether a changeover delay is running


class Purpose(Enum):
    """What a contingency is for. On each tick, contingencies are consulted in this order."""

    MAIN = auto()  # earns the reinforcer, or the next link
    ADDED = auto()  # laid over the main ones, and independent of them
    PUNISHER = auto()
    SHOCK = auto()  # a punisher that no response produces. It is cancelled on a tick that has ended the link.
    CLOCK = auto()  # gives nothing, and only ends the link
    CYCLE = auto()  # a clock that runs through a whole trial, and can end only the interval after it


@dataclass(frozen=True)
class Contingency:
    """A simple or tandem schedule at work on one alternative, or on none, and what meeting it does."""

    alternative: int
    schedule: Schedule
    purpose: Purpose = Purpose.MAIN
    then: int | None = None  # the link that it leads to
    conditioned: float | None = None  # if given, a reinforcer of this size replaces the real one
    counted: bool = True
    terminal: bool = False
    rewinds: bool = False  # whether it starts over when its link ends, instead of pausing
    in_each_trial: bool = False  # whether its fixed times and ratios start again with each trial
    access: float = 0  # the time that its reinforcer takes to eat
    postponement: float | None = None  # how far a response puts off a DRO, if not by its own value
    tag: object = field(default_factory=object)  # links whose contingencies have one tag share that timer

    @property
    def alternatives(self) -> range:
        """The alternatives that it puts on offer."""
        return range(max(self.alternative, 0), self.alternative + self.schedule.alternatives)


@dataclass(frozen=True)
class Link:
    """One state of a schedule, which has its own stimulus."""

    contingencies: tuple[Contingency, ...]
    concurrent: bool = False
    cod: float = 0
    signal_cod: bool = False
    dependent: bool = False
    forced_to: int = FREE  # the alternative that any target response is turned into
    place: bool = False  # whether it is a place in a maze, with moves of its own and no other behavior
    stimulus: Stimulus | None = None  # if it is named
    looks: Looks | None = None  # set where an unnamed stimulus is not known by the link's own number
    between_trials: bool = False
    # So many forced trials, which take the next link, and then so many free ones.
    block: tuple[int, int] = (0, 0)
    probes: float = 0  # the share of free trials that take the link after the forced trials' instead
    feeder: bool = False  # whether it is the time of eating

    @property
    def width(self) -> int:
        """The number of alternatives up to the last that it offers."""
        return max([0, *(contingency.alternatives.stop for contingency in self.contingencies)])

    @property
    def retracted(self) -> set[int]:
        """The alternatives that it withdraws."""
        return {each.alternative for each in self.contingencies if each.schedule._retracts}

    @property
    def offered(self) -> set[int]:
        """The alternatives that it gives a schedule."""
        return {k for contingency in self.contingencies for k in contingency.alternatives} - self.retracted


def spell(number: float) -> str:
    """The shortest text that reads back as the number."""
    return repr(number).removesuffix(".0")


def _text(value: object) -> str:
    """The value in words that are the same in every process."""
    if isinstance(value, float):
        return spell(value)
    return getattr(value, "__qualname__", None) or repr(
        value.tolist() if isinstance(value, np.ndarray) else value
    )


# How the machine calls an `answer` method, and what that may return.


class Answer(NamedTuple):
    magnitude: float
    delay: float  # in ticks


class BadAnswer(ValueError):
    """The magnitude and the delay that were refused."""

    def __str__(self) -> str:
        return (
            f"answer returned {self.args[0]} with a delay of {self.args[1]}. It must return a magnitude from "
            "-1,000,000 to 1,000,000, and the delay must be a number of seconds from 0."
        )


class BadDelay(NotInTicks):
    """A delay that an `answer` asked for, and the length of the ticks that cannot keep it."""

    def __str__(self) -> str:
        return (
            f"answer set a delay of {self.args[0]:g} s, which is no whole number of ticks of {self.args[1]:g} s. "
            "Give the chamber a shorter tick_seconds, or round the delay in answer, as in "
            "self.delay = round(seconds / self.tick_seconds) * self.tick_seconds."
        )


def checked_answer(magnitude: float, delay: float, tick_seconds: float) -> Answer:
    if not (abs(magnitude) <= 1e6 and 0 <= delay <= 1e12):
        raise BadAnswer(magnitude, delay)
    ticks = whole_ticks(delay / tick_seconds) if magnitude else 0.0
    if ticks < 0:
        raise BadDelay(delay, tick_seconds)
    return Answer(magnitude, ticks)


@OPERATIONS.add
def answer_at(self: Any, behavior: int, tick: int, forced: bool, phenotype: int) -> Answer:
    self.tick, self.forced, self.phenotype = tick, forced, phenotype
    magnitude = self.answer(behavior)
    return checked_answer(0.0 if magnitude is None else magnitude * 1.0, self.delay * 1.0, self.tick_seconds)
