"""Next-response prediction, scored on data that no predictor was fitted to."""

from typing import Any

import numpy as np
import pandas as pd

from ...analysis.columns import Names
from ...engine.parameters import Number
from ..designs import whole_number
from .likelihood import deviance_of, enough_choices, has_likelihood
from .records import COPIES, Record, records_of
from .search import best_point
from .space import Free, spaces_of
from .subjects import named

LAPSE = 0.01  # of every forecast is spread evenly, so that one confident miss does not cost infinity
_HOLDOUT = Number(0.3, 0, 1, "Share of the responses that is held out", exclude=0)


def predict_responses(
    events: pd.DataFrame,
    agent: Any = "etbd+q",
    by: Names = None,
    *,
    holdout: float = _HOLDOUT.default,
    free: Free = None,
    schedule: Any = None,
    copies: int = COPIES,
    seed: int = 0,
    **fixed: Any,
) -> pd.DataFrame:
    """Score agents and two baselines at predicting each subject's next response.

    Reinforcement learners and the baselines are fitted to the first part of a record. Every agent then
    replays the whole record, learning as it goes, and is scored on the rest. Agents without a likelihood,
    such as ETBD, keep their default or `fixed` parameters, and with `free=[]` all do.

    `holdout` is the share of responses, at the end of the record, that is scored. `agent`, `free` and `fixed`
    are as for `calibrate`, and the other arguments as for `replay`.

    Returns
    -------
    DataFrame
        A row for each subject and `predictor`: `accuracy` (a tie earns its share), `log_loss` in bits per
        response (lower is better), the number of responses `held_out`, and the `fitted` parameters.
    """
    spaces, holdout = spaces_of(agent, free, fixed), _HOLDOUT.check(holdout, "holdout")
    copies, results = whole_number("copies", copies, 1, 10_000), []
    for space in spaces:
        if free is not None and space.ranges and not has_likelihood(space):
            raise ValueError(
                f"{', '.join(space.ranges)} cannot be fitted here, because {space.kind.kind} has no likelihood. "
                "Calibrate it on other sessions, and set the values."
            )
    for key, _, record in records_of(events, by, schedule):
        choices = record.choices
        split = enough_choices(key, len(choices) - max(round(holdout * len(choices)), 1))
        known, scores = Record(record.trials[: record.scored[split]], record.options), []
        for space in spaces:
            values = {}
            if has_likelihood(space):
                values = space.at(best_point(deviance_of(known, space, seed), len(space.ranges)))
            forecast = record.forecast(space, values, record.copies_for(space, copies, seed), seed)[split:]
            fitted = " ".join(f"{name}={value:.3g}" for name, value in values.items())
            scores.append(_score(space.kind.kind, forecast, forecast, choices[split:], fitted))
        scores += _baselines(choices, split, record.options.shape[1] - 1 - record.first)
        results.append(named(key, pd.DataFrame(scores)))
    return pd.concat(results, ignore_index=True)


def _baselines(choices: np.ndarray, split: int, count: int) -> list[dict[str, Any]]:
    known, later = choices[:split], choices[split:]
    last = choices[split - 1 : -1, None] == np.arange(count)
    stay = np.mean(known[1:] == known[:-1])
    repeat = np.where(last, stay, (1 - stay) / (count - 1))
    rates = np.broadcast_to(np.bincount(known, minlength=count) / split, last.shape)
    return [
        _score("repeat the last response", last, repeat, later, f"stay={stay:.3g}"),
        _score("base rate", rates, rates, later, ""),
    ]


def _score(
    name: str, ranks: np.ndarray, chances: np.ndarray, choices: np.ndarray, fitted: str
) -> dict[str, Any]:
    """Accuracy of guessing the choice of the highest rank, and the log loss of the chances."""
    made = np.arange(len(choices)), choices
    guesses = ranks == ranks.max(axis=1, keepdims=True)
    return {
        "predictor": name,
        "accuracy": np.mean(guesses[made] / guesses.sum(axis=1)),
        "log_loss": -np.log2((1 - LAPSE) * chances[made] + LAPSE / chances.shape[1]).mean(),
        "held_out": len(choices),
        "fitted": fitted,
    }
