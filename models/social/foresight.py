"""Where organisms take turns, what follows a decision is known only at the next one. So a lesson can wait.

A lesson is a copy of a subject's tick.
"""

from typing import NamedTuple

import numpy as np

from ...engine.compile.kernels import Array, entry, kernel
from ...engine.compile.random import NEVER
from ...engine.state import SUBJECT
from .turns import ACTING, LEARNING, WHEN, Slate, Turns


class Lessons(NamedTuple):
    numbers: Array  # [member]
    waiting: Array  # [member]: the lesson that the next decision completes,
    waits: Array  # [member]: if there is one
    held: Array  # [decision, member]: the lessons of this round,
    when: Array  # [decision, member]: and the turn of each, or NEVER
    due: Array  # the lessons to teach now,
    learners: Array  # and the number of the subject that learns each
    marks: Array  # those of the first slate


@kernel
def make_due(lessons: Lessons, count: int, k: int, source: Array) -> None:
    lessons.due[count], lessons.learners[count], lessons.marks[LEARNING, k] = (
        source[k],
        lessons.numbers[k],
        True,
    )


def complete(lessons: Lessons, now: Array, marks: Array, first: int, last: int) -> int:
    """Make due the waiting lessons of those who are about to act, and return how many there are."""
    count = 0
    for k in range(first, last):
        lessons.marks[LEARNING, k] = False
        if marks[ACTING, k] and lessons.waits[k]:
            lesson, subject = lessons.waiting[k], now[lessons.numbers[k]]
            lesson.next_stimulus, lesson.offer, lessons.waits[k] = subject.next_stimulus, subject.offer, False
            make_due(lessons, count, k, lessons.waiting)
            count += 1
    return count


def hold(lessons: Lessons, now: Array, slate: Slate, nth: int, foresighted: Array) -> None:
    """Keep the lessons of the nth decision for those who look ahead, so that they do not learn them at once."""
    for k in range(lessons.numbers.size):
        if slate.marks[LEARNING, k] and foresighted[lessons.numbers[k]]:
            lessons.held[nth, k], lessons.when[nth, k] = now[lessons.numbers[k]], slate.notes[WHEN, k]
            slate.marks[LEARNING, k] = False


@kernel
def earliest(when: Array, k: int) -> int:
    """The decision of a member's first lesson that is still held, if it has any."""
    best = 0
    for nth in range(1, len(when)):
        if when[nth, k] < when[best, k]:
            best = nth
    return best


def release(lessons: Lessons) -> int:
    """Make each one's first held lesson due, if it is terminal or another has followed. Otherwise it waits."""
    count = 0
    for k in range(lessons.numbers.size):
        nth, lessons.marks[LEARNING, k] = earliest(lessons.when, k), False
        if lessons.when[nth, k] == NEVER:
            continue
        lesson, lessons.when[nth, k] = lessons.held[nth, k], NEVER
        following = earliest(lessons.when, k)
        is_followed = lessons.when[following, k] < NEVER
        if is_followed:
            lesson.next_stimulus = lessons.held[following, k].stimulus
        if is_followed or lesson.terminal:
            make_due(lessons, count, k, lessons.held[nth])
            count += 1
        else:
            lessons.waiting[k], lessons.waits[k] = lesson, True
    return count


class Foresight:
    """Keeps the last lesson of each organism that looks ahead, until its next decision."""

    def __init__(self, turns: Turns) -> None:
        self.turns, self.subjects = turns, turns.subjects
        self._lessons: Lessons | None = None

    def begin_turn(self, nth: int, first: int, last: int, by_number: bool) -> None:
        """Some of these members are about to make their nth decision, which completes any lesson that has waited."""
        turns, lessons = self.turns, self._current()
        if count := entry(complete)(lessons, self.subjects.arrays.now, turns.slates[nth].marks, first, last):
            turns.teach(lessons.learners, lessons.due, count, slice(first, last), turns.offers, by_number)

    def hold(self, nth: int) -> None:
        """Keep the lessons of the nth decision for those who look ahead."""
        subjects = self.subjects
        if subjects.foresighted is not None:
            self.turns.let_lessons_wait()
            entry(hold)(
                self._current(), subjects.arrays.now, self.turns.slates[nth], nth, subjects.foresighted
            )

    def end_round(self) -> None:
        """Teach, in each one's own order, the lessons that are terminal or that another decision has followed."""
        turns, lessons = self.turns, self._current()
        for _ in turns.decisions:
            if count := entry(release)(lessons):
                turns.teach(lessons.learners, lessons.due, count, slice(0, turns.size), turns.offers, True)

    def _current(self) -> Lessons:
        turns, members = self.turns, self.turns.members
        if self._lessons is None or self._lessons.marks is not turns.slates[0].marks:
            shape = len(turns.decisions), turns.size
            self._lessons = Lessons(
                members.numbers,
                members.column("waiting lesson", 0, SUBJECT),
                members.column("lesson waits", False, np.bool_),
                np.zeros(shape, SUBJECT),
                np.full(shape, NEVER, np.int64),
                np.zeros(turns.size, SUBJECT),
                np.zeros(turns.size, np.int64),
                turns.slates[0].marks,
            )
        return self._lessons
