"""Runs on a Dask cluster. Tasks and rows travel over the network, so no file system is shared."""

import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from typing import Any

from .runs import Batch
from .snapshot import Snapshot
from .workers import Task, Workers


class Cluster(Workers):
    """The workers of a Dask scheduler, which itself repeats the tasks of any that it loses.

    Parameters
    ----------
    scheduler
        An address, a cluster or a client. A client is left open.
    ingredients
        The model, measure and levels that tasks refer to. The user's own code is sent along.
    """

    def __init__(self, scheduler: Any, ingredients: Iterable[Any]) -> None:
        try:
            from distributed import Client
        except ImportError as error:
            raise ValueError("A scheduler needs Dask: pip install 'operantlab[cluster]'.") from error
        self._snapshot = Snapshot(ingredients)
        self._borrowed = isinstance(scheduler, Client)
        self._client = scheduler if self._borrowed else Client(scheduler, set_as_default=False)
        self._executor = self._client.get_executor(pure=False)
        self._threads, self._counted = 1, -float("inf")

    def capacity(self, task: Callable[[], Task], seconds_left: float, brief: bool) -> int:
        if time.monotonic() - self._counted > 1:  # workers come and go
            self._threads, self._counted = sum(self._client.nthreads().values()), time.monotonic()
        # More tasks than threads hide the network's delay, and make an adaptive cluster grow.
        return 2 * max(self._threads, 1)

    def submit(self, task: Task) -> Future[Batch]:
        return self._executor.submit(self._snapshot.wrap(task))

    def close(self, abandoned: list[Future[Batch]]) -> None:
        for future in abandoned:
            future.cancel()
        if not self._borrowed:
            self._client.close()
