"""Schedules with one requirement on one alternative."""

import math
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, ClassVar

import numpy as np

from ..engine.parameters import Integer, Number
from .base import FLAG, MAGNITUDE, MOST_TICKS, Contingency, Link, Schedule, Ticks, Word, spell
from .names import checked_name
from .notation import written
from .times import DURATION, Time

# What a requirement waits for. From TIME on, it can be met without a response.
# HANDED_OVER is the end of a signalled delay, and OWN_ANSWER is whatever an `answer` method decides.
NOTHING, RATIO, INTERVAL, SPACED_RESPONSE, TIME, PAUSE, HANDED_OVER, OWN_ANSWER = range(8)
# How its size varies from one reinforcer to the next.
FIXED, RANDOM, VARIABLE, PROGRESSIVE = range(4)

LIST_LENGTH = 20
LONGEST_DELAY = 10_000

_MEAN = Number(1, 1, MOST_TICKS, "Mean of a requirement")
_WHOLE = Integer(1, 1, MOST_TICKS, "Size of a requirement")
_DELAY = Time(0, "From earning a consequence to getting it", zero=True, most=LONGEST_DELAY)
_FIXED_TIME, _MEAN_TIME = Time(1, "A fixed time"), Time(1, "A mean time", mean=True)
PROBABILITY = Number(1, 0, 1, "Chance that an earned consequence is really given")
_STEP = Number(None, 0, MOST_TICKS, "Added to a progressive ratio after each reinforcer")
_FACTOR = Number(None, 1, 1000, "Multiplies a progressive ratio after each reinforcer")


@dataclass(frozen=True, repr=False)
class Simple(Schedule):
    """One requirement.

    Parameters
    ----------
    value
        Its size or mean, in responses or seconds. A time can also be text, such as "2 min" or "30 ticks".
    magnitude
        Size of the reinforcer.
    delay
        Seconds from earning the reinforcer to getting it. The schedule starts again at once, unless `signalled`.
    signalled
        Whether the delay has a stimulus of its own, during which the schedule and the other alternatives pause.
    probability
        The chance that an earned reinforcer is really given. The schedule starts again either way.
    hold
        Limited hold, for interval schedules and DRL: the seconds for which a reinforcer stays available.
    gives
        The name of the reinforcer, such as "attention". A model's `motivation` says what it is worth.
    """

    value: float
    _: KW_ONLY
    magnitude: float = 1
    delay: float = 0
    signalled: bool = False
    probability: float = 1
    hold: float | None = None
    gives: str | None = None

    waits_for: ClassVar[int]
    varies: ClassVar[int] = FIXED
    _takes = "time"
    _words: ClassVar = {
        "LH": Word("hold", "time"),
        "mag": Word("magnitude"),
        "delay": Word("delay", "time"),
        "signalled": Word("signalled", "nothing", after="delay"),
        "p": Word("probability"),
        "gives": Word("gives", "name"),
    }

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        cls._times = {"delay": (_DELAY, "the delay"), "hold": (DURATION, "a limited hold"), **cls._times}
        cls._times.pop("value", None)
        if cls._takes == "time":
            cls._times["value"] = _FIXED_TIME if cls.varies == FIXED else _MEAN_TIME, "the value of {}"

    def __post_init__(self) -> None:
        self._check_times()
        if self._takes != "time":
            size = _MEAN if self.varies in (RANDOM, VARIABLE) else _WHOLE
            self._set(value=size.check(self.value, f"the value of {self.symbol}"))
        self._set(
            magnitude=MAGNITUDE.check(self.magnitude, "magnitude"),
            # A delay of 0 has no signal, so that a series of delays can start at 0.
            signalled=FLAG.check(self.signalled, "signalled") and bool(self.delay),
            probability=PROBABILITY.check(self.probability, "the probability"),
            gives=None if self.gives is None else checked_name(self.gives, "a reinforcer"),
        )
        if self.waits_for == NOTHING and (self.gives or self.probability < 1):
            raise ValueError(
                "EXT gives nothing. Put gives and p right after each schedule that they are for."
            )
        if self.hold and self.waits_for not in (INTERVAL, SPACED_RESPONSE):
            raise ValueError(f"a limited hold needs FI, VI, RI or DRL, not {self.symbol}.")

    def __str__(self) -> str:
        return self._spelled() if self._takes == "nothing" else self._spelled(self.value)

    @property
    def _probability(self) -> float:
        return self.probability

    @property
    def _has_delays(self) -> bool:
        return self.signalled

    def links(self) -> list[Link]:
        return [Link((Contingency(0, self),))]

    def listed(self) -> list[int]:
        """The values that a variable schedule takes in turn, once its times are in ticks."""
        return fleshler_hoffman(self.value)


def fleshler_hoffman(mean: float) -> list[int]:
    """The twenty values of a variable schedule (Fleshler & Hoffman, 1962), in whole ticks or responses.

    They are rounded so that none is below 1 and their mean stays as asked, to within 1/40.
    """
    left = np.arange(LIST_LENGTH + 1.0)[::-1]
    exact = mean * (1 + np.log(LIST_LENGTH) + np.diff(left * np.log(np.maximum(left, 1))))
    values = np.maximum(np.round(exact), 1)
    while excess := values.sum() - round(mean * LIST_LENGTH):
        if excess > 0:
            values[np.argmax(np.where(values > 1, values - exact, -np.inf))] -= 1
        else:
            values[np.argmin(values - exact)] += 1
    return values.astype(np.int64).tolist()


@written()
@dataclass(frozen=True, repr=False)
class EXT(Simple):
    """Extinction: nothing is reinforced."""

    value: float = field(default=1, init=False)
    waits_for = NOTHING
    _takes = "nothing"


@written()
class Retracted(EXT):
    """No lever. The alternative is not on offer, until a later phase gives it a schedule."""

    symbol, _retracts = "retracted", True


@written()
@dataclass(frozen=True, repr=False)
class CRF(Simple):
    """Continuous reinforcement: every response is reinforced."""

    value: float = field(default=1, init=False)
    waits_for = RATIO
    _takes = "nothing"


@written()
class FR(Simple):
    """Fixed ratio: every n-th response is reinforced."""

    waits_for, _takes = RATIO, "number"


@written()
class VR(Simple):
    """Variable ratio: the ratios are a shuffled Fleshler-Hoffman list with mean n."""

    waits_for, varies, _takes = RATIO, VARIABLE, "number"


@written()
class RR(Simple):
    """Random ratio: each response is reinforced with probability 1/n."""

    waits_for, varies, _takes = RATIO, RANDOM, "number"


@written()
@dataclass(frozen=True, repr=False, kw_only=True)
class PR(Simple):
    """Progressive ratio: the ratio starts at n and grows after each reinforcer.

    Parameters
    ----------
    step
        Added each time. By default it is n, which gives n, 2n, 3n ...
    factor
        Multiplies the ratio each time instead.
    break_after
        The schedule ends once this many seconds pass without a reinforcer. The last ratio completed is the
        organism's `breakpoint`.
    """

    step: float | None = None
    factor: float | None = None
    break_after: float | None = None

    waits_for, varies, _takes = RATIO, PROGRESSIVE, "number"
    _words: ClassVar = {
        "step": Word("step"),
        "factor": Word("factor"),
        "break": Word("break_after", "time"),
    } | Simple._words
    _times: ClassVar = {"break_after": (DURATION, "the time after break")}

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.step is not None and self.factor is not None:
            raise ValueError("PR grows by a step or by a factor. Give one of them.")
        self._set(
            step=_STEP.check(self.step, "step"),
            factor=_FACTOR.check(self.factor, "factor"),
        )


@written()
class FI(Simple):
    """Fixed interval: the first response at least t seconds after the last reinforcer is reinforced."""

    waits_for = INTERVAL


@written()
class VI(Simple):
    """Variable interval: the intervals are a shuffled Fleshler-Hoffman list with mean t."""

    waits_for, varies = INTERVAL, VARIABLE


@written()
class RI(Simple):
    """Random interval: reinforcers are set up at random, every t seconds on average, and held until collected."""

    waits_for, varies = INTERVAL, RANDOM


@written()
class FT(Simple):
    """Fixed time: a reinforcer every t seconds, whatever the organism does."""

    waits_for = TIME


@written()
class VT(Simple):
    """Variable time: as FT, with a shuffled Fleshler-Hoffman list of mean t."""

    waits_for, varies = TIME, VARIABLE


@written(after="to")
@dataclass(frozen=True, repr=False)
class Between(VT):
    """Times that are evenly spread from one to another, in shuffled order, as for an interval between trials."""

    longest: float = 1
    symbol = "a range"
    _times: ClassVar = {"longest": (_FIXED_TIME, "the end of {}")}

    def __post_init__(self) -> None:
        super().__post_init__()
        if isinstance(self.value, Ticks) != isinstance(self.longest, Ticks) or self.value >= self.longest:
            raise ValueError(
                f"a range goes from a shorter time to a longer one in the same unit, and {self} does not."
            )

    def __str__(self) -> str:
        return f"{spell(self.value)} to {spell(self.longest)}"

    def listed(self) -> list[int]:
        return np.linspace(math.ceil(self.value), self.longest, LIST_LENGTH).round().astype(np.int64).tolist()


@written()
class RT(Simple):
    """Random time: reinforcers at random, every t seconds on average, whatever the organism does."""

    waits_for, varies = TIME, RANDOM


@written()
class DRL(Simple):
    """Differential reinforcement of low rates: a response t seconds or more after the last is reinforced."""

    waits_for = SPACED_RESPONSE


@written()
class DRO(Simple):
    """Differential reinforcement of other behavior: a reinforcer after each t seconds without the response."""

    waits_for = PAUSE
