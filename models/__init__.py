"""Mesa models that join organisms to an environment."""

from ..agents.strategies import AlwaysCooperate, AlwaysDefect, Pavlov, Strategy, TitForTat
from .base import OperantModel
from .chamber import Chamber
from .classroom import Classroom
from .cooperation import Cooperation
from .foraging import Foraging
from .maze import Layout, Maze, t_maze
from .social import Outcome, RuleError, ScheduleText, SocialModel, Society, grid, network

MODELS: dict[str, type[OperantModel]] = {
    "chamber": Chamber,
    "maze": Maze,
    "classroom": Classroom,
    "cooperation": Cooperation,
    "foraging": Foraging,
}
"""The built-in models, by the names that study files use."""

__all__ = [
    "MODELS",
    "AlwaysCooperate",
    "AlwaysDefect",
    "Chamber",
    "Classroom",
    "Cooperation",
    "Foraging",
    "Layout",
    "Maze",
    "OperantModel",
    "Outcome",
    "Pavlov",
    "RuleError",
    "ScheduleText",
    "SocialModel",
    "Society",
    "Strategy",
    "TitForTat",
    "grid",
    "network",
    "t_maze",
]
