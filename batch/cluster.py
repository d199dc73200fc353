"""Runs on a Dask cluster. Tasks and rows travel over the network, so no file system is shared."""

import pickle
import sys
import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from importlib.metadata import packages_distributions
from typing import Any

from .runs import Batch
from .workers import Task, Workers, modules_of


class Cluster(Workers):
    """The workers of a Dask scheduler, which itself repeats the tasks of any that it loses.

    Parameters
    ----------
    scheduler
        An address, a cluster or a client. A client is left open.
    code
        The classes and functions that tasks refer to. Modules of the user's own are sent along.
    """

    def __init__(self, scheduler: Any, code: Iterable[Any]) -> None:
        try:
            from distributed import Client
        except ImportError as error:
            raise ValueError("A scheduler needs Dask: pip install 'operantlab[cluster]'.") from error
        self._borrowed = isinstance(scheduler, Client)
        self._client = scheduler if self._borrowed else Client(scheduler, set_as_default=False)
        self._executor = self._client.get_executor(pure=False)
        self._threads, self._counted = 1, -float("inf")
        installed = {*packages_distributions(), *sys.stdlib_module_names, "operantlab", "__main__"}
        names = modules_of(code) & set(sys.modules)
        self._own_modules = [sys.modules[name] for name in names if name.split(".")[0] not in installed]

    def capacity(self, task: Callable[[], Task], seconds_left: float, brief: bool) -> int:
        if time.monotonic() - self._counted > 1:  # workers come and go
            self._threads, self._counted = sum(self._client.nthreads().values()), time.monotonic()
        # More tasks than threads hide the network's delay, and make an adaptive cluster grow.
        return 2 * max(self._threads, 1)

    def submit(self, task: Task) -> Future[Batch]:
        import cloudpickle

        for module in self._own_modules:
            cloudpickle.register_pickle_by_value(module)
        try:
            return self._executor.submit(_perform, cloudpickle.dumps(task))
        finally:
            for module in self._own_modules:
                cloudpickle.unregister_pickle_by_value(module)

    def close(self, abandoned: list[Future[Batch]]) -> None:
        for future in abandoned:
            future.cancel()
        if not self._borrowed:
            self._client.close()


def _perform(task: bytes) -> Batch:
    """Tasks travel as bytes so that the scheduler need not import the user's model."""
    return pickle.loads(task)()
