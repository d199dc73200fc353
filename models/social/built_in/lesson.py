"""The contingencies of the classroom, compiled: the work, the neighbors, the teacher and the game."""

from typing import Any, NamedTuple

import numpy as np
from numba.extending import register_jitable

from ....engine.arrays import record
from ....engine.compile.kernels import SETTINGS, Array, deferred, implements, kernel
from ....engine.compile.random import below, uniform
from ....engine.contract import OTHER
from ....engine.state import NO_LOG, SubjectArrays
from ....schedules.machine import answer
from ....schedules.motivation import consume
from ....schedules.tables import Machine
from ..decisions import DID, GIVEN, PUNISHMENT, REINFORCEMENT, Decisions, judge
from ..neighborhood import Links, sum_neighbors
from ..roles import RuleError

# What a student did, as bits. Being on task and disrupting both count as doing anything.
NO_TURN, ANYTHING, ON_TASK, DISRUPTIVE = 0, 1, 2, 4
# The parts of a tick, as bits. They run one at a time where a subclass has the teacher's decision.
WORK_AND_PEERS, DECISION, ATTENTION_AND_GAME, WHOLE_TICK = 1, 2, 4, 7
# The acts, first to last, and the work.
NO_ACT, CHAT, REPRIMAND, PRAISE, DIFFERENTIAL_PRAISE, WORK = range(-1, 5)
EARNED, REGARDLESS, NO_PRIZE = range(3)
CLASS, LAPSES = range(2)

_SWITCHES = ("differential", "ignoring", "noncontingent", "game")
PLAN = record(
    **dict.fromkeys((*_SWITCHES, "game_marks"), np.bool_),
    **dict.fromkeys(("peer_attention", *(f"{name}_integrity" for name in _SWITCHES)), np.float64),
    **dict.fromkeys(("game_prize", "game_ticks", "attention", "parts"), np.int64),
)
TEACHER = record(
    act=np.int64,
    student=np.int64,  # the subject's number
    magnitude=np.float64,
    played=np.int64,
    owed=np.dtype((np.float64, WORK)),
)
STUDENT = record(
    member=np.int64,  # its place in the whole group
    on_task=np.int64,  # the codes that these two behaviors have in its role
    disruptive=np.int64,
    did=np.int64,
    seeks_attention=np.bool_,
    sensitive=np.bool_,
    team=np.int64,
)


class Running(NamedTuple):
    """A running schedule."""

    machine: Machine
    arrays: SubjectArrays
    numbers: Array
    reinforcer: int  # its kind


class Lesson(NamedTuple):
    plan: Array  # one PLAN: the classroom's parameters
    teacher: Array  # one TEACHER
    dice: Array  # [CLASS or LAPSES]: random streams
    students: Array  # [student]
    marks: Array  # [member], in this game
    disruptions: Array  # [member], in all
    teams: Array  # [marks or heads, team]: room to work in
    links: Links
    places: Array  # [member]
    loud: Array  # [member]: room to work in
    motives: Array  # [subject, kind of reinforcer]
    schedules: tuple[Any, ...]  # [CHAT ... WORK]


@implements(judge, Lesson)
def teach(lesson: Lesson, decisions: Decisions, tick: int) -> None:
    """Each student gets the largest of this tick's reinforcers, and all of its punishers."""
    parts = lesson.plan[0].parts
    for k in range(decisions.numbers.size):
        decisions.values[REINFORCEMENT, k] = decisions.values[PUNISHMENT, k] = lesson.loud[k] = 0.0
        decisions.acts[GIVEN, k] = 1 << REINFORCEMENT | 1 << PUNISHMENT
    note_behavior(lesson, decisions)
    if parts & WORK_AND_PEERS:
        let_work_pay(lesson, decisions, tick)
        let_peers_attend(lesson, decisions, tick)
    if parts & DECISION:
        let_teacher_decide(lesson, decisions, tick)
    if parts & ATTENTION_AND_GAME:
        let_teacher_attend(lesson, decisions, tick)
        if lesson.plan[0].game or lesson.teacher[0].played:
            play_game(lesson, decisions)


@kernel
def note_behavior(lesson: Lesson, decisions: Decisions) -> None:
    for student in lesson.students:
        code = decisions.acts[DID, student.member]
        on_task, disruptive = code == student.on_task, code == student.disruptive
        # A branch on random behavior would often be mispredicted.
        student.did = ANYTHING * (code != NO_TURN) | ON_TASK * on_task | DISRUPTIVE * disruptive
        lesson.loud[student.member] = disruptive


@kernel
def let_work_pay(lesson: Lesson, decisions: Decisions, tick: int) -> None:
    work = lesson.schedules[WORK]
    for k, number in enumerate(work.numbers):
        work.arrays.now[number].behavior = 0 if lesson.students[k].did & ON_TASK else OTHER
    consult(work, tick)
    for k, number in enumerate(work.numbers):
        magnitude, student = work.arrays.now[number].magnitude, lesson.students[k]
        if magnitude and student.did:
            reinforce(lesson, decisions, student.member, work.reinforcer, magnitude, tick)


@kernel
def let_peers_attend(lesson: Lesson, decisions: Decisions, tick: int) -> None:
    """Each neighbor who is also disrupting is one more chance of attention."""
    plan, loud = lesson.plan[0], lesson.loud
    sum_neighbors(lesson.links, lesson.places, loud)
    for student in lesson.students:
        if student.did & DISRUPTIVE:
            lesson.disruptions[student.member] += 1
            noticed = uniform(lesson.dice[CLASS]) >= (1 - plan.peer_attention) ** int(loud[student.member])
            if noticed and student.sensitive:
                reinforce(lesson, decisions, student.member, plan.attention, 1.0, tick)


@kernel
def let_teacher_decide(lesson: Lesson, decisions: Decisions, tick: int) -> None:
    """A tick on which the teacher is free and has a student for an act is a response on that act's schedule.

    An act that falls due while the teacher is busy, or has nobody to give it to, waits.
    """
    plan, teacher = lesson.plan[0], lesson.teacher[0]
    differential = follows(lesson, plan.differential, plan.differential_integrity)
    ignoring = follows(lesson, plan.ignoring, plan.ignoring_integrity) or differential
    planned = (
        follows(lesson, plan.noncontingent, plan.noncontingent_integrity),
        not ignoring,
        not differential,
        differential,
    )
    teacher.act = NO_ACT
    for act in range(WORK):
        schedule, wanted, students = lesson.schedules[act], (ANYTHING, DISRUPTIVE, ON_TASK, ON_TASK)[act], 0
        for student in lesson.students:
            students += student.did & wanted != 0
        free = planned[act] and teacher.act == NO_ACT and students > 0
        schedule.arrays.now[0].behavior = 0 if free and act != CHAT else OTHER
        consult(schedule, tick)
        teacher.owed[act] = (schedule.arrays.now[0].magnitude or teacher.owed[act]) if planned[act] else 0.0
        if free and teacher.owed[act]:
            k = nth_who(lesson.students, wanted, below(lesson.dice[CLASS], students))
            teacher.act, teacher.student = act, decisions.numbers[lesson.students[k].member]
            teacher.magnitude, teacher.owed[act] = teacher.owed[act], 0.0


@kernel
def let_teacher_attend(lesson: Lesson, decisions: Decisions, tick: int) -> None:
    """Attention reinforces, but a reprimand punishes a student who does not seek attention."""
    teacher = lesson.teacher[0]
    if teacher.act == NO_ACT:
        return
    for student in lesson.students:
        if decisions.numbers[student.member] != teacher.student:
            continue
        if teacher.act == REPRIMAND and not student.seeks_attention:
            decisions.values[PUNISHMENT, student.member] = teacher.magnitude
        else:
            kind = lesson.schedules[teacher.act].reinforcer
            reinforce(lesson, decisions, student.member, kind, teacher.magnitude, tick)


@deferred
def play_game(lesson: Lesson, decisions: Decisions) -> None:
    """A tick of the Good Behavior Game."""
    plan, teacher = lesson.plan[0], lesson.teacher[0]
    playing = follows(lesson, plan.game, plan.game_integrity)
    for student in lesson.students:
        if playing and student.did & DISRUPTIVE:
            lesson.marks[student.member] += 1
            decisions.values[PUNISHMENT, student.member] += plan.game_marks
    teacher.played += 1
    if teacher.played >= plan.game_ticks or not plan.game:
        if playing and plan.game_prize != NO_PRIZE:
            give_prizes(lesson, decisions)
        teacher.played = 0
        for k in range(lesson.marks.size):
            lesson.marks[k] = 0


@kernel
def give_prizes(lesson: Lesson, decisions: Decisions) -> None:
    """Reinforce the teams with the fewest marks a head or, as a control, a team drawn by lot."""
    marks, heads, fewest, last = lesson.teams[0], lesson.teams[1], np.inf, 0
    for team in range(marks.size):
        marks[team] = heads[team] = 0
    for student in lesson.students:
        marks[student.team] += lesson.marks[student.member]
        heads[student.team] += 1
    for student in lesson.students:
        fewest, last = min(fewest, marks[student.team] / heads[student.team]), max(last, student.team)
    drawn = below(lesson.dice[LAPSES], last + 1)
    for student in lesson.students:
        best = marks[student.team] / heads[student.team] == fewest
        wins = best if lesson.plan[0].game_prize == EARNED else student.team == drawn
        if wins and student.did:
            k = student.member
            decisions.values[REINFORCEMENT, k] = max(decisions.values[REINFORCEMENT, k], 1.0)


@kernel
def follows(lesson: Lesson, switched_on: bool, integrity: float) -> bool:
    """Whether an intervention is on and, on this occasion, carried out as planned."""
    return switched_on and uniform(lesson.dice[LAPSES]) < integrity


@kernel
def nth_who(students: Array, wanted: int, nth: int) -> int:
    k = -1
    while nth >= 0:
        k += 1
        nth -= students[k].did & wanted != 0
    return k


@kernel
def reinforce(lesson: Lesson, decisions: Decisions, k: int, kind: int, magnitude: float, tick: int) -> None:
    worth = consume(lesson.motives[decisions.numbers[k], kind], magnitude, tick)
    decisions.values[REINFORCEMENT, k] = max(decisions.values[REINFORCEMENT, k], worth)


@register_jitable(**SETTINGS)  # not a kernel, so that the apparatus is compiled only once
def consult(schedule: Running, tick: int) -> None:
    answer(schedule.machine, schedule.arrays, schedule.numbers, schedule.numbers[:0], tick, NO_LOG)
    for number in schedule.numbers:
        if schedule.arrays.now[number].punishment:
            raise RuleError("a schedule of the classroom gave a punisher. It can only reinforce.")
