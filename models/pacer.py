"""Running a model a few ticks at a time, with exactly the result of `run_model`."""

import threading
import weakref
from queue import SimpleQueue
from typing import TYPE_CHECKING

from ..engine.compile.random import NEVER
from ..engine.parameters import Integer

if TYPE_CHECKING:
    from .base import OperantModel

TICKS = Integer(0, 0, 10**15, "A number of ticks")


class Pacer:
    """Takes a model's own steps, as `run_model` does, and can pause after any tick within one.

    The live lab plays models in this way. Unlike `model.advance`, it calls your `step`, your agents' `step` and
    your reporters, and it stops when `running` is False. While the model is paused, read it and use `model.set`.
    """

    def __init__(self, model: "OperantModel") -> None:
        self.model = model
        self._thread = _Steps(model)
        self._thread.start()
        weakref.finalize(self, self._thread.orders.put, None)

    @property
    def finished(self) -> bool:
        """Whether the model has stopped. One that is told to stop still completes its step."""
        return self.model.has_ended or not (self.model.running or self.model.is_taking_steps)

    def advance(self, ticks: int) -> None:
        """Run this many ticks, or until the model stops."""
        stop = self.model.tick + TICKS.check(ticks, "ticks")
        if self.model.has_ended:
            self.model._check_run_until(stop)
        self._thread.orders.put(stop)
        if error := self._thread.answers.get():
            raise error


def next_pause(model: "OperantModel") -> int:
    """Wait until the model may go on, and return the tick after which it must ask again."""
    thread = threading.current_thread()
    if not isinstance(thread, _Steps) or thread.model is not model:
        return NEVER
    while model.tick >= thread.until:
        thread.hand_back(None)
    return thread.until


class _Abandoned(BaseException):
    """Unwinds a step that nobody will resume."""


class _Steps(threading.Thread):
    """A step cannot be left and resumed, so it runs on this thread, which takes turns with the caller's."""

    def __init__(self, model: "OperantModel") -> None:
        super().__init__(daemon=True)
        self.model, self.until = model, 0
        self.orders: SimpleQueue[int | None] = SimpleQueue()
        self.answers: SimpleQueue[BaseException | None] = SimpleQueue()

    def run(self) -> None:
        try:
            self._wait()
            while True:
                try:
                    self.model.take_steps()
                except (Exception, SystemExit, KeyboardInterrupt) as error:
                    self.hand_back(error)
                else:
                    self.hand_back(None)
        except _Abandoned:
            del self.model

    def hand_back(self, error: BaseException | None) -> None:
        self.answers.put(error)
        self._wait()

    def _wait(self) -> None:
        until = self.orders.get()
        if until is None:
            raise _Abandoned
        self.until = until
