"""Emitting and learning for many subjects at once.

A `cast` is a tuple of `Part`s, one for each compiled kind that takes part.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from numba.extending import overload

from .compiling import SETTINGS, Array, kernel
from .contract import Consequence, emit, learn, weigh
from .stage import Stage


class Part(NamedTuple):
    state: Any
    seats: Array


@kernel
def emit_part(part: Part, stage: Stage, first: int, last: int) -> None:
    """Have the subjects in `part.seats[first:last]` behave."""
    for k in range(first, min(last, part.seats.size)):
        subject = stage.subjects[part.seats[k]]
        subject.stimulus = subject.next_stimulus
        subject.behavior = emit(part.state, subject.row, stage.options, subject.stimulus)


@kernel
def learn_part(part: Part, stage: Stage, first: int, last: int) -> None:
    """Have the subjects in `part.seats[first:last]` learn from their consequences."""
    for k in range(first, min(last, part.seats.size)):
        s = stage.subjects[part.seats[k]]
        consequence = Consequence(s.behavior, s.magnitude, s.punishment, s.next_stimulus, s.terminal)
        learn(part.state, s.row, stage.options, s.stimulus, consequence)


def _for_each_part(action: Any) -> Callable[[Any, Stage, int, int], None]:
    """The action over a cast. Its parts differ in type, so the loop is unrolled as a recursion."""

    def each(cast: Any, stage: Stage, first: int, last: int) -> None:
        raise NotImplementedError("only compiled code can call this")

    def only(cast: Any, stage: Stage, first: int, last: int) -> None:
        action(cast[0], stage, first, last)

    def several(cast: Any, stage: Stage, first: int, last: int) -> None:
        action(cast[0], stage, first, last)
        each(cast[1:], stage, first, last)

    overload(each, jit_options={"forceinline": True, **SETTINGS}, strict=False)(
        lambda cast, *_: only if len(cast) == 1 else several
    )
    return each


emit_cast = _for_each_part(emit_part)
learn_cast = _for_each_part(learn_part)


def weigh_one(state: Any, i: int, options: Array, stimulus: int) -> None:
    weigh(state, i, options, stimulus)
