"""The live lab. Its charts take a model, as Mesa's components do, and also work in SolaraViz and Jupyter."""

from .charts import CumulativeRecord, Preference, Responses
from .course import GroupRecord, OwnRecord
from .insides import Inside, NextBehavior
from .space import Space

__all__ = [
    "CumulativeRecord",
    "GroupRecord",
    "Inside",
    "NextBehavior",
    "OwnRecord",
    "Preference",
    "Responses",
    "Space",
]
