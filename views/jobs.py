"""Work in the background, which goes on while its tab shows another page."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import solara

from .settings import Settings
from .tabs import refresh, use_kept, use_page_state

LOOK_EVERY = 0.25  # seconds between two pictures of a job's progress
Request = TypeVar("Request")
Result = TypeVar("Result")


class Job:
    """Calls `work(job)` on a thread of its own, once the job `after` has ended.

    Attributes
    ----------
    result, error
        What the work returned or raised. It may set `result` earlier, to show what it has so far.
    progress
        Whatever the work sets, to say how far it is.
    cancelled
        An event that long work should look at now and then.
    """

    def __init__(self, work: Callable[["Job"], object], after: "Job | None" = None) -> None:
        self.result: Any = None
        self.progress: Any = None
        self.error: BaseException | None = None
        self.cancelled, self.ended = threading.Event(), threading.Event()
        threading.Thread(target=self._run, args=(work, after and after.ended), daemon=True).start()

    @property
    def busy(self) -> bool:
        """Whether the work has yet to end."""
        return not self.ended.is_set()

    def cancel(self) -> None:
        """Ask the work to stop."""
        self.cancelled.set()

    def _run(self, work: Callable[["Job"], object], turn: threading.Event | None) -> None:
        try:
            if turn:
                turn.wait()
            if not self.cancelled.is_set():
                self.result = work(self)
        except (Exception, SystemExit) as error:  # a user's model may raise anything
            self.error = error
        finally:
            self.ended.set()


def use_progress(job: Job, redraw: Callable[[], object] = refresh) -> bool:
    """A Solara hook that draws the page again while a job works, and when it ends. It says whether it is busy."""
    busy, left = job.busy, threading.Event()

    def follow() -> None:
        ended = False
        while not ended:
            ended = job.ended.wait(LOOK_EVERY)
            if left.is_set():
                return
            redraw()

    def start() -> Callable[[], None]:
        if busy:
            threading.Thread(target=follow, daemon=True).start()
        return left.set

    solara.use_effect(start, [job])
    return busy


def use_job(
    name: str,
    work: Callable[[Job], object],
    dependencies: Sequence[object],
    redraw: Callable[[], object] = refresh,
) -> tuple[Job, bool]:
    """A Solara hook: the job for these dependencies, and whether it is busy. The job before it is cancelled.

    `redraw` is called from another thread. Beside a model that plays, give one that leaves its charts alone.
    """
    _, before = use_page_state().kept.get(name, ((), None))
    job = use_kept(name, lambda: Job(work, before), dependencies)
    return job, use_progress(job, redraw)


@dataclass(frozen=True)
class Outcome(Generic[Request, Result]):
    """A result with the request that gave it. Its labels and files come from these two, never from the controls.

    Attributes
    ----------
    job, busy
        The latest job, which may be working on a later request.
    ran, result
        The request and what it gave, or None until there is a result.
    """

    job: Job
    busy: bool
    ran: Request | None
    result: Result | None


def use_outcome(
    name: str, request: Request | None, work: Callable[[Request, Job], Result | None], keep: bool = False
) -> Outcome[Request, Result]:
    """A Solara hook: what `work` gives for a request. A request of None asks for nothing.

    With `keep`, a result stays until a later request has given another.
    """
    job, busy = use_job(name, lambda job: None if request is None else work(request, job), [request])
    latest: list[Any] = use_kept(f"{name} outcome", lambda: [None, None], [] if keep else [job])
    if job.result is not None:
        latest[:] = request, job.result
    return Outcome(job, busy, *latest)


def to_correct(*controls: Settings) -> str:
    """Why nothing can be run or saved, if a control shows an entry that was refused and so is not in use."""
    for settings in controls:
        for name, cause in settings.errors.items():
            return f"Correct “{settings.label(name)}” first. {cause}"
    return ""
