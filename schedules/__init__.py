"""What follows behavior: schedules, their combinations and their notation."""

from .base import Schedule
from .compound import Chain, Concurrent, Punished, Tandem
from .notation import ScheduleError, parse
from .sequences import Mixed, Multiple, Phase, Phases
from .simple import CRF, DRL, DRO, EXT, FI, FR, FT, PR, RI, RR, RT, VI, VR, VT, fleshler_hoffman

__all__ = [
    "CRF", "DRL", "DRO", "EXT", "FI", "FR", "FT", "PR", "RI", "RR", "RT", "VI", "VR", "VT",
    "Chain", "Concurrent", "Mixed", "Multiple", "Phase", "Phases", "Punished", "Schedule", "ScheduleError",
    "Tandem", "fleshler_hoffman", "parse",
]  # fmt: skip
