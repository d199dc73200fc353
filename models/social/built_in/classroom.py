"""A classroom in which the work, the teacher and the neighbors all reinforce."""

import itertools
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, NamedTuple

import mesa
import numpy as np
import pandas as pd
from mesa.discrete_space import Cell, DiscreteSpace

from ....agents import ETBDOrganism, Organism
from ....engine.arrays import record
from ....engine.compile.kernels import Array
from ....engine.compile.random import STREAM
from ....engine.parameters import Choice, Flag, Integer, Number, parameters_of
from ....schedules.motivation import Motivation
from ..contingency import Contingency, ScheduleText, program_for_rule
from ..decisions import ACTED, LARGEST, PUNISHMENT, REINFORCEMENT
from ..group import NOBODY, Group
from ..model import CompiledRule, SocialModel, repertoire_of
from ..roles import Names, NumberedRole, RuleError
from ..rounds import Outcome, Rounds
from ..spaces import grid
from .lesson import (
    ATTENTION_AND_GAME,
    DECISION,
    NO_ACT,
    PLAN,
    STUDENT,
    TEACHER,
    WHOLE_TICK,
    WORK_AND_PEERS,
    Lesson,
    Running,
)

CLASS_SIZE = 24
IN_GAME = {"game": True}
ATTENTION = "attention"
SCHEDULES = ("chat", "reprimand", "praise", "differential_praise", "work")
ACTS = ("chat", "reprimand", "praise", "praise")
ACT_NAMES = Names("act of the teacher", ACTS[:-1])
NEEDED = ("on task", "disruptive")
MAGNITUDE = Number(1, 0, LARGEST, "Size of the teacher's attention")


class Attention(NamedTuple):
    """What the teacher does, and to which member of the group."""

    act: str
    student: Any
    magnitude: float = 1.0


def _integrity(switch: str, intervention: str) -> Number:
    meaning = f"Chance that the teacher carries out {intervention} on each occasion"
    return Number(1, 0, 1, meaning, needs={switch: True})


class Classroom(SocialModel):
    """Students on a grid who are on task, disruptive or otherwise off task, and one `teacher`.

    This is our own construction, not a replication, and its results are about the model and not about children.
    It takes the keywords of `SocialModel`, and each parameter below as a keyword, in `set` and in `phases`.

    A subclass can add `behaviors` in any order, and replace `attend`. If it has `roles`, the students are those whose
    role has the behaviors "on task" and "disruptive".
    """

    behaviors: Sequence[str] = NEEDED
    other = "off task"
    space: Any
    interventions = ("differential", "ignoring", "noncontingent", "reseating", "game")
    agent_defaults: ClassVar = {
        "fdf_mean": 20,
        "mutation_rate": 0.05,
        "start": "random",
        "alpha": 0.02,
        "gamma": 0,
        "tau": 0.04,
    }

    n = Integer(None, 0, 1_000_000, "Students of each kind; 24 in all", slider=(2, 60, 1), fixed=True)
    work = ScheduleText("RI 30", "How the work itself reinforces being on task")
    praise = ScheduleText("RR 10", "How often the teacher praises, over ticks with someone on task")
    reprimand = ScheduleText("RR 2", "How often the teacher reprimands, over ticks with someone disrupting")
    attention_seekers = Number(
        0.75, 0, 1, "Share of students whom a reprimand reinforces; it punishes the rest"
    )
    peer_attention = Number(
        None, 0, 1, "Chance that a disrupting neighbor attends to a disruption; 0.1, or 0.03 without ETBD",
        slider=(0, 0.3, 0.01),
    )  # fmt: skip
    peer_sensitive = Number(1, 0, 1, "Share of students whom peer attention reinforces")
    seating = Choice(("random", "together", "apart"), "Where the peer-sensitive students sit", fixed=True)
    motivation = Motivation(None, "How attention satiates and recovers, as in 'attention satiation 0.1'")

    differential = Flag(False, "Differential reinforcement: no reprimands, and richer praise")
    differential_praise = ScheduleText(
        "CRF", "How often the teacher praises under differential reinforcement", needs={"differential": True}
    )
    differential_integrity = _integrity("differential", "differential reinforcement")
    ignoring = Flag(False, "Planned ignoring: no reprimands")
    ignoring_integrity = _integrity("ignoring", "planned ignoring")
    noncontingent = Flag(False, "Noncontingent attention: the teacher chats with a student drawn by lot")
    chat = ScheduleText(
        "FT 5", "When the teacher gives noncontingent attention", needs={"noncontingent": True}
    )
    noncontingent_integrity = _integrity("noncontingent", "noncontingent attention")
    reseating = Flag(False, "Reseating: those who have disrupted most are seated apart")
    reseated = Number(1 / 3, 0, 0.5, "Share of the class that is seated apart", needs={"reseating": True})
    reseating_integrity = _integrity("reseating", "reseating")
    game = Flag(False, "The Good Behavior Game")
    teams = Integer(2, 1, 1000, "Teams in the game", slider=(1, 6, 1), needs=IN_GAME)
    game_marks = Flag(True, "In the game, each disruption gets a punishing mark at once", needs=IN_GAME)
    game_prize = Choice(
        ("earned", "regardless", "none"), "The prize goes to the best team, to any, or to none", needs=IN_GAME
    )
    game_ticks = Integer(
        200, 1, 10**9, "Time between prizes", unit="ticks", slider=(10, 1000, 10), needs=IN_GAME
    )
    game_integrity = _integrity("game", "the game")

    def setup(self) -> None:
        if not self._student_roles():
            raise ValueError(
                f"{type(self).__name__} needs students who have the behaviors 'on task' and 'disruptive'. "
                "Keep both names, and add your own beside them."
            )
        if self.n is None:
            self.n = CLASS_SIZE // len(self._student_kinds())
        self.peer_attention = self._peer_chance()
        super().setup()
        self.teacher = Teacher(self, self._rounds)
        self._check_motivation(self.motivation)
        self._seat_students()

    def make_space(self) -> DiscreteSpace:
        return grid(self)

    def rule(self, group: Group) -> Outcome:
        """The contingencies are compiled, in `lesson.py`. A subclass can change what this returns."""
        judge = self.teacher.judge
        if not self._has_own_teacher():
            return Outcome(*judge(WHOLE_TICK)[:2])
        before = judge(WORK_AND_PEERS)
        self.teacher.decide(self.attend, group)
        after = judge(ATTENTION_AND_GAME)
        return Outcome(np.maximum(before[REINFORCEMENT], after[REINFORCEMENT]), after[PUNISHMENT])

    def attend(self, group: Group) -> tuple[Any, ...] | None:
        """The teacher's decision on this tick: None, (act, student) or (act, student, magnitude).

        The act is "reprimand", "praise" or "chat", and the student is an agent, its index in the group, or NOBODY.
        This one follows the teacher's schedules, and the interventions `differential`, `ignoring` and `noncontingent`.
        """
        return self.teacher.follow_plan()

    @property
    def team(self) -> Array:
        """Each student's team, from 0."""
        return (self._ranks("team") * self.teams).astype(int)

    @property
    def seeks_attention(self) -> Array:
        """Whether a reprimand reinforces each student."""
        return self._ranks("teacher") < self.attention_seekers

    @property
    def sensitive(self) -> Array:
        """Whether peer attention reinforces each student."""
        return self._ranks("peers") < self.peer_sensitive

    def students(self) -> pd.DataFrame:
        """One row for each student: AgentID, kind, column, row, team, seeks_attention and sensitive."""
        rows = [(student.unique_id, student.kind, *student.cell.coordinate) for student in self._students()]
        table = pd.DataFrame(rows, columns=["AgentID", "kind", "column", "row"])
        return table.assign(
            team=self.team + 1, seeks_attention=self.seeks_attention, sensitive=self.sensitive
        )

    def _compiled_rule(self) -> CompiledRule | None:
        return self.teacher if self._is_ruled_by(Classroom) and not self._has_own_teacher() else None

    def _has_own_teacher(self) -> bool:
        return getattr(self.attend, "__func__", None) is not Classroom.attend

    def _student_roles(self) -> list[NumberedRole]:
        return [role for role in repertoire_of(self).main if set(NEEDED) <= set(role.behaviors.listed)]

    def _student_kinds(self) -> list[type[Organism]]:
        return [kind for role in self._student_roles() for kind in self._kinds_in(role.name)]

    def _student_groups(self) -> list[Group]:
        return [getattr(self.group, role.name) if role.name else self.group for role in self._student_roles()]

    def _students(self) -> list[Organism]:
        return [student for group in self._student_groups() for student in group]

    def _ranks(self, name: str) -> Array:
        return np.concatenate([group.ranks(name) for group in self._student_groups()])

    def _check_new_value(self, name: str, value: Any) -> None:
        if name == "motivation":
            self._check_motivation(value)

    def _check_motivation(self, motivation: str | None) -> None:
        named = [program_for_rule(getattr(self, name)).reinforcers for name in SCHEDULES if motivation]
        self._rounds.contingencies.motives.check(motivation, [ATTENTION, *itertools.chain(*named)])

    def _take_up(self, name: str) -> None:
        super()._take_up(name)
        self.teacher.replan()

    def _reseed(self) -> None:
        super()._reseed()
        self.teacher.reseed()

    def _peer_chance(self) -> float:
        if self.peer_attention is not None:
            return self.peer_attention
        return 0.1 if any(issubclass(kind, ETBDOrganism) for kind in self._student_kinds()) else 0.03

    def _seat_students(self) -> None:
        students, space = self._students(), self.space
        order = np.argsort(self._ranks("peers" if self.seating == "together" else "seat"))
        for k, cell in zip(order, space.all_cells, strict=False):
            students[k].cell = cell
        if self.seating == "apart":
            seat_apart([students[k] for k in np.flatnonzero(self.sensitive)], space)


class Teacher(mesa.Agent):
    """Attends to at most one student a tick, and carries out the interventions."""

    model: Classroom

    def __init__(self, model: Classroom, rounds: Rounds) -> None:
        super().__init__(model)
        self._rounds = rounds
        self._state = np.zeros(1, TEACHER)
        self._state["act"] = NO_ACT
        self._dice = np.zeros(2, record(stream=STREAM))
        self._schedules: dict[str, Contingency] = {}
        self.reseed()
        self._session = 0
        self._usual_seats: dict[Organism, Cell | None] | None = None
        self._lesson: tuple[Any, Lesson] | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_lesson": None}  # it holds views, which a copy would cut off from their arrays

    @property
    def act(self) -> str | None:
        """What the teacher did on the last tick: "reprimand", "praise", "chat" or None."""
        act = self._state["act"].item()
        return None if act == NO_ACT else ACTS[act]

    @property
    def student(self) -> Any:
        """To whom the teacher did it, or None."""
        return self.act and self._rounds.subjects.present.get(self._state["student"].item())

    def reseed(self) -> None:
        """Start the random streams. Lapses have their own, so a plan that is never followed changes no other draw."""
        subjects = self._rounds.subjects
        self._dice["stream"] = [subjects.seeds.stream(purpose, 0) for purpose in ("class", "lapses")]
        self._lapses = subjects.seeds.generator("lapses")
        for contingency in self._schedules.values():
            contingency.reseed(subjects)

    def replan(self) -> None:
        """Take note that a parameter of the classroom has changed."""
        self._lesson = None

    def run(self, stop: int) -> None:
        """Teach through this tick without leaving compiled code."""
        self._rounds.run_compiled(self._lesson_for(WHOLE_TICK), stop)

    def judge(self, parts: int) -> Array:
        """The fields of the outcome that these parts of the present tick give."""
        return self._rounds.judge(self._lesson_for(parts))

    def follow_plan(self) -> Attention | None:
        """Make the compiled decision."""
        self.judge(DECISION)
        if self.act is None:
            return None
        return Attention(self.act, self.model.group.index(self.student), self._state["magnitude"].item())

    def decide(self, attend: Callable[[Group], Any], group: Group) -> None:
        """Check and take up the decision that a subclass makes."""
        self._state["act"] = NO_ACT
        decision = attend(group)
        if decision is not None and not (isinstance(decision, tuple) and len(decision) in (2, 3)):
            raise RuleError(f"attend must return None or a pair such as ('praise', 0), not {decision!r:.80}.")
        if decision is None or decision[1] is NOBODY:
            self._state["act"] = NO_ACT
            return
        act, student, magnitude = Attention(*decision)
        code, member = ACT_NAMES[str(act)], group.index(student)
        if member not in self.lesson().students["member"]:
            raise RuleError(f"attend chose agent {group.agents[member].unique_id}, who is not a student.")
        if act != self.act:  # praise that the plan gave stays on its own schedule, of which there are two
            self._state["act"] = code
        self._state["student"] = self._rounds.members.numbers[member]
        self._state["magnitude"] = MAGNITUDE.check(magnitude, "the magnitude from attend")

    def _lesson_for(self, parts: int) -> Lesson:
        lesson = self.lesson()
        lesson.plan["parts"] = parts
        return lesson

    def lesson(self) -> Lesson:
        """The state of the class, as its compiled contingencies take it."""
        rounds = self._rounds
        if self._session != rounds.contingencies.session:
            self._session, self._schedules, self._lesson = rounds.contingencies.session, {}, None
        if self._lesson is None:
            self._arrange_seats()
        places, motives = rounds.neighborhood.places(), rounds.contingencies.motives
        now = (rounds.members.numbers, rounds.neighborhood.links, motives.array)
        if self._lesson is None or any(old is not new for old, new in zip(self._lesson[0], now, strict=True)):
            lesson = self._prepare(places)
            self._lesson = (*now[:2], motives.array), lesson
        return self._lesson[1]

    def _prepare(self, places: Array) -> Lesson:
        room, group, subjects = self.model, self.model.group, self._rounds.subjects
        plan, declared, motives = (
            np.zeros(1, PLAN),
            parameters_of(type(room)),
            self._rounds.contingencies.motives,
        )
        for name in set(PLAN.names or ()) & declared.keys():
            plan[name] = (
                room._peer_chance()
                if name == "peer_attention"
                else declared[name].encode(getattr(room, name))
            )
        plan["attention"] = motives.kind(ATTENTION)
        students = self._roll()
        numbers = self._rounds.members.numbers[students["member"]]
        schedules = tuple(self._running(name, numbers if name == "work" else None) for name in SCHEDULES)
        return Lesson(
            plan,
            self._state,
            self._dice,
            students,
            group.trait("marks"),
            group.trait("disruptions"),
            np.zeros((2, room.teams)),
            self._rounds.neighborhood.links,
            places,
            np.zeros(len(group)),
            motives.update(room.motivation, len(subjects.arrays.now), room.tick),
            schedules,
        )

    def _roll(self) -> Array:
        """A record for each student."""
        room, rounds = self.model, self._rounds
        parts = []
        for role in room._student_roles():
            members = rounds.everyone[rounds.members.span_of(role)]
            part = np.zeros(len(members), STUDENT)
            part["member"] = members
            part["on_task"], part["disruptive"] = (role.behaviors[name] + ACTED for name in NEEDED)
            parts.append(part)
        students = np.concatenate(parts, dtype=STUDENT)
        students["seeks_attention"], students["sensitive"] = room.seeks_attention, room.sensitive
        students["team"] = room.team
        return students

    def _running(self, name: str, numbers: Array | None) -> Running:
        room, schedule = self.model, getattr(self.model, name)
        if name not in self._schedules or self._schedules[name].schedule != schedule:
            self._schedules[name] = Contingency(schedule, False, name, room.tick)
        contingency = self._schedules[name]
        contingency.clock = room.tick
        contingency.serve(numbers, self._rounds.subjects)
        kind = self._rounds.contingencies.motives.kind(
            contingency.reinforcer or (ATTENTION if numbers is None else None)
        )
        return Running(contingency.apparatus.machine, contingency.arrays, contingency.places, kind)

    def _arrange_seats(self) -> None:
        """Reseat the class when that is switched on, and undo it when it is switched off."""
        room, group = self.model, self.model.group
        if room.reseating and self._usual_seats is None:
            self._usual_seats = {student: student.cell for student in group}
            members = self._roll()["member"]
            order = np.argsort(-group.trait("disruptions")[members], kind="stable")
            worst = members[order[: round(room.reseated * len(members))]]
            seat_apart(
                [group.agents[k] for k in worst if self._lapses.random() < room.reseating_integrity],
                room.space,
            )
        elif not room.reseating and self._usual_seats is not None:
            for student in group:
                student.cell = self._usual_seats.get(student, student.cell)
            self._usual_seats = None


def seat_apart(students: list[Any], space: DiscreteSpace) -> None:
    """Move students to the black squares of a checkerboard, where none is next to another, by swapping seats."""
    moving = set(students)
    black = (cell for cell in space.all_cells if sum(cell.coordinate) % 2 == 0)
    free = [cell for cell in black if moving.isdisjoint(cell.agents)]
    on_white = [student for student in students if sum(student.cell.coordinate) % 2]
    for student, cell in zip(on_white, free, strict=False):
        for classmate in list(cell.agents):
            classmate.cell = student.cell
        student.cell = cell
