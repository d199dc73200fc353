"""Schedules and mazes as environments for other libraries' agents. It needs Gymnasium."""

from typing import Any

import numpy as np

from ...agents import Consequence, Organism
from ...engine.compile.kernels import Array
from ...engine.contract import OTHER
from ...engine.subjects import Subjects
from ...schedules import Schedule
from ...schedules.procedures import DARK
from ...schedules.program import program_of
from ..base import records_of
from ..chamber import Chamber
from .conventions import check_render_mode, final_records

try:
    import gymnasium
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        "Environments need Gymnasium. Install it with: uv pip install gymnasium"
    ) from error


class Puppet(Organism):
    """Does what it is told, and keeps what followed."""

    told = OTHER
    consequence: Consequence

    def emit(self, stimulus: int) -> int:
        return self.told

    def learn(self, consequence: Consequence) -> None:
        self.consequence = consequence


class ScheduleEnv(gymnasium.Env[Any, Any]):
    """A schedule or maze as a Gymnasium environment, in which one step is one tick.

    The observation is the stimulus's number, and the reward is the reinforcer's magnitude less the punisher's.
    Action k is alternative k. Where a stimulus offers fewer than two alternatives, one further action is other
    behavior, which pays nothing by itself. So does an alternative that is not on offer. `info["action_mask"]` and
    `action_masks()` say which actions are.

    An episode terminates with a trial, as in a maze, and `reset()` then goes on to the next trial. The step that
    ends a trial also waits out the blackout after it. An episode is truncated when the run ends, and that step's
    `info` has the tables "totals", "sessions" and, with `events=True`, "events", as lists of rows for `pd.DataFrame`.
    Any other `reset` begins a new run.

    Parameters
    ----------
    schedule
        A schedule, its notation, or a maze's `Layout`.
    ticks
        Length of the run, as for `Chamber`.
    render_mode
        Only None, since there is nothing to draw.
    **kwargs
        Further arguments of `Chamber`, such as `events=True`.

    Attributes
    ----------
    model
        The session's Chamber, with its records.
    """

    def __init__(
        self,
        schedule: Schedule | str = "conc RI 30 RI 60",
        ticks: int | None = None,
        *,
        render_mode: str | None = None,
        **kwargs: Any,
    ) -> None:
        check_render_mode(render_mode)
        if taken := kwargs.keys() & {"agent", "n", "rng", "seed"}:
            raise TypeError(
                f"ScheduleEnv has no {min(taken)}. It holds one subject, and reset(seed=...) seeds it."
            )
        self._settings = {"schedule": schedule, "ticks": ticks, "agent": Puppet, **kwargs}
        self._begin(0)
        options = program_of(self.model.schedule, self.model.tick_seconds).options
        self._alternatives, self._may_go_on = options.shape[1] - 1, False
        actions = self._actions = self._alternatives + bool(options[:, 0].any())
        self._places = np.roll(np.arange(self._alternatives + 1), -1)[
            :actions
        ]  # of the actions in the options
        self.observation_space = gymnasium.spaces.Discrete(len(options))
        self.action_space = gymnasium.spaces.Discrete(actions)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[int, dict[str, Any]]:
        """Begin an episode."""
        super().reset(seed=seed)
        if seed is not None or not self._may_go_on:
            self._begin(int(self.np_random.integers(2**32)) if seed is None else seed)
        self._may_go_on = False
        return self._puppet.stimulus, self._info()

    def step(self, action: int) -> tuple[int, float, bool, bool, dict[str, Any]]:
        """Live one tick."""
        if not self.action_space.contains(action):
            raise ValueError(f"action must be a whole number from 0 to {self._actions - 1}, not {action!r}.")
        if self.model.has_ended:
            raise RuntimeError("the session has ended. Call reset() for a new one.")
        is_on_offer = action < self._alternatives and self._offered()[action + 1]
        reward = self._live(int(action) if is_on_offer else OTHER)
        terminal = bool(self._puppet.consequence.terminal)
        while terminal and self._is_dark() and not self.model.has_ended:
            reward += self._live(OTHER)
        over, info = self.model.has_ended, self._info()
        self._may_go_on = terminal and not over
        if over:
            info |= final_records(self.model)
        return self._puppet.stimulus, reward, terminal, over, info

    def action_masks(self) -> Array:
        """Whether each action is on offer now."""
        return self._offered()[self._places]

    def _offered(self) -> Array:
        """Whether other behavior is on offer now, and then each alternative."""
        return Subjects.of(self.model).options_of(0)[self._puppet.stimulus]

    def _live(self, behavior: int) -> float:
        """Emit a behavior for one tick, and return the reward."""
        self._puppet.told = behavior
        self.model.advance(1)
        return float(self._puppet.consequence.magnitude - self._puppet.consequence.punishment)

    def _is_dark(self) -> bool:
        return records_of(self.model).labels.stimuli[self._puppet.stimulus] == DARK.name

    def _begin(self, seed: int) -> None:
        self.model = Chamber(**self._settings, rng=seed)
        self._puppet: Any = self.model.organisms[0]

    def _info(self) -> dict[str, Any]:
        return {"action_mask": self.action_masks().astype(np.int8)}
