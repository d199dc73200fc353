"""Mesa models that join organisms to an environment."""

from .base import OperantModel
from .chamber import Chamber
from .maze import Layout, Maze, t_maze

MODELS: dict[str, type[OperantModel]] = {"chamber": Chamber, "maze": Maze}
"""The built-in models, by the names that study files use."""

__all__ = ["MODELS", "Chamber", "Layout", "Maze", "OperantModel", "t_maze"]
