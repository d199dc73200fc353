"""A schedule at work on a stage's subjects."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..engine.arrays import check_size, grown, zeros
from ..engine.cast import emit_cast, learn_cast
from ..engine.compiling import Array, entry
from ..engine.stage import NO_LOG, Log, Stage
from .consequences import answer
from .program import Program
from .state import COPY, PARCEL, PLACE, TIMER, Machine
from .turns import switch_on

NO_ORDER = np.zeros(0, np.int64)


def live(
    cast: Any, machine: Machine, stage: Stage, seats: Array, order: Array, width: int, stop: int, log: Log
) -> None:
    """Run compiled organisms through tick `stop`, `width` of them at a time.

    A few at a time stay in the processor's cache and hide each other's waits. Organisms that interact must all
    go together.
    """
    for first in range(0, seats.size, width):
        last = min(first + width, seats.size)
        for tick in range(stage.subjects[seats[first]].tick + 1, stop + 1):
            emit_cast(cast, stage, first, last)
            answer(machine, stage, seats[first:last], order, tick, log)
            learn_cast(cast, stage, first, last)


class Apparatus:
    """The running state of a schedule: one copy for each seat, or one that all seats share."""

    machine: Machine

    def __init__(self, shared: bool) -> None:
        self.shared = shared
        self.seats = 0
        self._post = np.zeros((0, 1, 0, 2), PARCEL)

    def load(self, program: Program, cells: Sequence[int], stage: Stage, tick: int) -> None:
        """Start a program after this tick. `cells` says where each link is counted.

        The random streams go on, and delayed consequences that were already earned still arrive.
        """
        links = program.links.copy()
        links["cell"] = cells
        count = len(self.machine.copies) if self.seats else 0
        length = max(int(program.rules["delay"].max()) + 1, self._post.shape[1])
        behaviors = max(stage.options.shape[1], program.options.shape[1])
        post = zeros((self.seats, length, behaviors - 1 if length > 1 else 0, 2), PARCEL)
        arrivals = tick + np.arange(self._post.shape[1])
        post[:, arrivals % length, : self._post.shape[2]] = self._post[:, arrivals % len(arrivals)]
        machine = Machine(
            program.rules,
            links,
            program.components,
            program.phases,
            zeros((count,), COPY),
            zeros((count, len(program.rules)), TIMER),
            zeros((count, behaviors), np.int64),
            zeros((count, len(program.components)), PLACE),
            post,
        )
        if count:
            machine.copies["stream"] = self.machine.copies["stream"]
        self.machine, self._post = machine, post
        self._switch_on(stage, 0, 0, tick)

    def check_room(self, seats: int) -> None:
        """Refuse this many seats now, rather than after their organisms have been created."""
        check_size((seats, *self._post.shape[1:]), PARCEL)
        check_size((1 if self.shared else seats, len(self.machine.rules)), TIMER)

    def seat(self, streams: Sequence[np.uint64], stage: Stage, tick: int) -> None:
        """Take the next seats, whose copies start after this tick with these random streams."""
        old, first_seat, seats = self.machine, self.seats, self.seats + len(streams)
        first, count = len(old.copies), 1 if self.shared else seats
        self._post = grown(old.post, seats)
        copies = {name: grown(getattr(old, name), count) for name in ("copies", "timers", "gates", "places")}
        self.machine = old._replace(**copies, post=self._post)
        self.machine.copies["stream"][first:] = streams[: count - first]
        stage.subjects["copy"][first_seat:seats] = 0 if self.shared else np.arange(first_seat, seats)
        stage.subjects["tick"][first_seat:seats] = tick
        self.seats = seats
        self._switch_on(stage, first, first_seat, tick)

    def answer(self, stage: Stage, seats: Array, tick: int, log: Log = NO_LOG) -> None:
        """Give these subjects the consequences of the behaviors that the stage holds for this tick."""
        entry(answer)(self.machine, stage, seats, self._order(seats), tick, log)

    def run(self, group: Any, stage: Stage, width: int, stop: int, log: Log) -> None:
        """Run a group of compiled organisms through tick `stop`."""
        order = self._order(group.seats)
        entry(live, *group.kinds)(group.cast, self.machine, stage, group.seats, order, width, stop, log)

    def _order(self, seats: Array) -> Array:
        return np.zeros_like(seats) if self.shared else NO_ORDER

    def _switch_on(self, stage: Stage, first_copy: int, first_seat: int, tick: int) -> None:
        if self.seats:
            copies, subjects = self.machine.copies, stage.subjects[first_seat : self.seats]
            entry(switch_on)(self.machine, first_copy, len(copies), tick)
            subjects["next_stimulus"] = copies["stimulus"][subjects["copy"]]
            subjects["cell"] = copies["cell"][subjects["copy"]]
