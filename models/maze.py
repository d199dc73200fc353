"""Multi-step tasks on a graph of places, and the T-maze."""

from collections.abc import Container
from typing import Any

import pandas as pd

from ..agents import QLearner
from ..agents.kinds import Kinds
from ..engine.parameters import Choice
from ..engine.seeds import Seed
from ..schedules import Layout, Schedule, t_maze
from ..schedules.layout import FOOD
from .chamber import Chamber

_T_MAZE = ("food_left", "food_right", "arms")


class Maze(Chamber):
    """Organisms in a maze: one move each tick, and back to the start when a trial ends.

    Parameters
    ----------
    layout
        A `Layout`, the dictionary for one, or `Phases` of layouts. By default it is the T-maze, which
        `food_left`, `food_right` and `arms` describe; set those at any time with `model.set`. To change
        any other maze, assign a `Layout` to `model.schedule`.
    agent, n, ticks, rng, seed, **kwargs
        As for `Chamber`. In the records, `link` is the number of the place, from 1.
    """

    ticks = Chamber.ticks.with_default(600)
    food_left = FOOD.with_default(1)
    food_right = FOOD.with_default(0)
    arms = Choice(("free", "left", "right", "random"), "Which arm of the T-maze the organism enters")

    def __init__(
        self,
        layout: Any = None,
        agent: Kinds = "q",
        n: int = 1,
        ticks: int | None = None,
        rng: Seed = None,
        seed: Seed = None,
        **kwargs: Any,
    ) -> None:
        if layout is not None:
            _refuse_t_maze_values(kwargs)
        self._take_parameters(kwargs, _T_MAZE)
        if layout is None:
            layout = self._t_maze()
        elif not isinstance(layout, Schedule):
            layout = Layout(layout)
        super().__init__(layout, agent, n, ticks, rng=rng, seed=seed, **kwargs)

    def set(self, schedule: Any = None, **values: Any) -> None:
        """Change the maze and parameters from the next tick. A changed maze starts a new trial."""
        if values.keys() & _T_MAZE and (schedule is not None or self.schedule != self._t_maze()):
            _refuse_t_maze_values(values)
        super().set(schedule, **values)

    def q_table(self) -> pd.DataFrame:
        """The Q-learners' values: one row per agent, place and move."""
        layout: Any = self.schedule
        while not isinstance(layout, Layout):  # phases: they all have the places of the first
            layout = layout.parts[0] if hasattr(layout, "parts") else layout.schedule
        stimuli = {stimulus.name: k for k, stimulus in enumerate(self._stimuli.listed)}
        learners = [(agent, agent.q_values) for agent in self.organisms if isinstance(agent, QLearner)]
        rows = [
            (agent.unique_id, agent.kind, place, move.name, values[stimuli[place], k])
            for agent, values in learners
            for place, moves in layout.places
            for k, move in enumerate(moves)
        ]
        return pd.DataFrame(rows, columns=["AgentID", "kind", "place", "move", "value"])

    def _check_new_value(self, name: str, value: Any) -> None:
        super()._check_new_value(name, value)
        if name in _T_MAZE and self.schedule != self._t_maze():
            _refuse_t_maze_values([name])

    def _take_up(self, name: str) -> None:
        super()._take_up(name)
        if name in _T_MAZE and self.schedule != self._t_maze():
            self.schedule = self._t_maze()

    def _t_maze(self) -> Layout:
        return t_maze(self.food_left, self.food_right, self.arms)


def _refuse_t_maze_values(names: Container[str]) -> None:
    for name in _T_MAZE:
        if name in names:
            raise ValueError(
                f"{name} describes the built-in T-maze. Put food and forced moves in your Layout."
            )
