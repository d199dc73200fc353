"""The whole 2008 paper, start-up and figures included, beside pyetbd on as many generations."""

import subprocess
import sys
from collections.abc import Iterator
from tempfile import TemporaryDirectory

import peers
from measure import Result, best

from operantlab.batch.studies import published


def generations() -> int:
    first, second, third = (published(f"mcdowell2008_table{k}") for k in (1, 2, 3))
    return (len(first) + len(second) + int(third.repetitions.sum())) * 11 * 20_500


def cases() -> Iterator[Result]:
    with TemporaryDirectory() as folder:
        command = [
            sys.executable,
            "-c",
            "from operantlab.cli import main; main()",
            "replicate",
            "mcdowell2008",
        ]
        seconds = best(
            lambda: subprocess.run([*command, "--out", folder], check=True, capture_output=True), 2
        )
    theirs = peers.pyetbd().seconds() * generations()
    yield Result("replicate mcdowell2008, all cores", seconds, "pyetbd, extrapolated", theirs, target="200×")
