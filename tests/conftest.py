import os

from hypothesis import HealthCheck, settings

os.environ.setdefault("MPLBACKEND", "Agg")

# The first example of a test may compile a kernel, so no deadline can hold.
settings.register_profile(
    "operantlab", deadline=None, derandomize=True, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("operantlab")
