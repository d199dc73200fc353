"""Whatever runs many models: sweeps, their designs and their storage."""

from .designs import Design, sample
from .forecast import Estimate, estimate
from .plan import seeds
from .pyetbd_run import pyetbd_table
from .runner import SweepError, sweep
from .spreadsheets import csv_text, export
from .storage import load
from .study_files import read_study, study_text

__all__ = [
    "Design",
    "Estimate",
    "SweepError",
    "csv_text",
    "estimate",
    "export",
    "load",
    "pyetbd_table",
    "read_study",
    "sample",
    "seeds",
    "study_text",
    "sweep",
]
