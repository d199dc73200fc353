"""Learning by observation. It is one mechanism for every kind of agent, and our own construction.

The observer's `learn` is called with what another did and got, as if it had been its own.
"""

import itertools
from typing import NamedTuple

import numpy as np

from ...engine.cohort import NO_OFFERS
from ...engine.compile.kernels import Array
from .roles import NumberedRole
from .turns import LEARNING, Turns


class Observation(NamedTuple):
    """Who learns from whose nth decision in this round."""

    nth: int
    observers: Array
    watched: Array
    payoffs: Array | None  # what the observers take the others to have got, if not what they did get


def learn_by_watching(observation: Observation, behaved: Array, under: Array, turns: Turns) -> None:
    """Let observers learn from those who `behaved` in a named way. The records and their own ticks stay as they are.

    `under` has the stimulus of each member's turn, or -1 if it had none.
    """
    members, seen = turns.members, behaved[observation.watched]
    pairs = np.array([observation.observers[seen], observation.watched[seen]])
    subjects, (observers, watched) = members.subjects, members.numbers[pairs]
    lessons = subjects.arrays.now.take(watched)
    if len(members.repertoire.main) > 1 and observation.nth == 0:
        roles = members.roles[pairs].T
        present = np.where(
            under[pairs[0]] >= 0, under[pairs[0]], subjects.arrays.now["next_stimulus"][observers]
        )
        for role, other in itertools.permutations(members.repertoire.main, 2):
            (across,) = ((role.number, other.number) == roles).all(axis=1).nonzero()
            _translate(lessons, across, present[across], role, other)
    lessons["observed"] = True
    if observation.payoffs is not None:
        payoffs = observation.payoffs[seen]
        lessons["magnitude"], lessons["punishment"] = np.maximum(payoffs, 0), np.maximum(-payoffs, 0)
    learning = turns.slates[0].marks[LEARNING]
    learning[:], learning[pairs[0]] = False, True
    turns.teach(np.ascontiguousarray(observers), lessons, len(lessons), slice(0, turns.size), NO_OFFERS)


def _translate(lessons: Array, which: Array, present: Array, role: NumberedRole, other: NumberedRole) -> None:
    """Put lessons from another role in the observers' own numbers, where they have a behavior of the same name."""
    behaviors = np.array([role.behaviors.get(name, -1) for name in other.behaviors.listed])
    stimuli = np.array([role.stimuli.get(name, -1) for name in other.stimuli.listed])
    shared = behaviors[lessons["behavior"][which]] >= 0
    which, present = which[shared], present[shared]
    lessons["behavior"][which] = behaviors[lessons["behavior"][which]]
    for field in ("stimulus", "next_stimulus"):
        same = stimuli[lessons[field][which] - other.first_stimulus]
        lessons[field][which] = np.where(same >= 0, role.first_stimulus + same, present)
