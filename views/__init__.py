"""The live lab. Its charts take a model, as Mesa's components do, and also work in SolaraViz and Jupyter."""

from .charts import CumulativeRecord, Preference, Responses
from .insides import Inside, NextBehavior

__all__ = ["CumulativeRecord", "Inside", "NextBehavior", "Preference", "Responses"]
