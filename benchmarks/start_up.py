"""Whole commands, from a cold and from a warm start."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator

import peers
from measure import Result, best, once

RUN = "from operantlab.cli import main; main(['run', 'conc RI 30 RI 60', {}])"
CLASSROOM = "from operantlab.models import Classroom; Classroom(rng=1).step()"


def python(code: str, **environment: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-c", code]
        subprocess.run(command, env=os.environ | environment, cwd=folder, check=True, capture_output=True)


def cold(code: str) -> float:
    """With an empty cache of compiled code."""
    with tempfile.TemporaryDirectory() as cache:
        return once(lambda: python(code, NUMBA_CACHE_DIR=cache))


def cases() -> Iterator[Result]:
    small = RUN.format("'--ticks=1000'")
    imports = best(lambda: python("import mesa, numba"))
    yield Result(
        "`operantlab run`, second start",
        best(lambda: python(small)),
        "`import mesa, numba`",
        imports,
        target="within 1.25×",
    )
    settings = peers.pyetbd_settings([(30, 60)], 1000)
    theirs = f"from pyetbd.experiment_runner import ExperimentRunner as R; R({settings}, log_progress=False).giddyup()"
    first = cold(theirs)
    yield Result(
        "`operantlab run`, first start",
        cold(small),
        "pyetbd's first start",
        first,
        target="within 3×, goal 1×",
    )
    yield Result("A `Classroom`, first start", cold(CLASSROOM), "pyetbd's first start", first)
    seconds = best(lambda: python(RUN.format("'--n=5000'")), 1) / (5000 * 20_500)
    yield Result("`operantlab run --n 5000`", seconds, "pyetbd", peers.pyetbd().seconds(), "tick")
