"""How well agents and the matching law predict a subject's counts in conditions that they were not fitted to."""

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd
from scipy import optimize
from scipy.special import expit

from ...analysis.fits.matching import hyperbola
from .conditions import seconds_to_respond
from .ranking import margin, rank, verdict
from .sessions import MEASURES, Sessions

FEWEST_TO_RANK = 4  # a baseline's two parameters are then fitted to at least three conditions
MOST_FOLDS = 10
LEAST_NOISE = 1e-6  # a variance, so that a measure which an agent predicts exactly cannot outweigh all others
BASELINES = {"preference": "matching law", "rate": "hyperbola"}


def held_out(predict: Callable[[np.ndarray], np.ndarray], conditions: int) -> np.ndarray:
    """Each condition's values as predicted from others. `predict` fits to a mask of conditions and predicts all."""
    folds = np.arange(conditions) % MOST_FOLDS
    predicted = np.array([predict(folds != fold) for fold in np.unique(folds)])
    return predicted[folds, np.arange(conditions)]


def ranking_of(sessions: Sessions, predictions: Mapping[str, np.ndarray]) -> tuple[pd.DataFrame, str]:
    """The agents and the baseline by their squared errors, and what that shows in words.

    An agent's predictions have the shape of `sessions.observed`.
    """
    lawful, baseline = sessions.lawful, BASELINES[sessions.lawful]
    squares = {agent: (sessions.observed - own) ** 2 for agent, own in predictions.items()}
    shared = pd.DataFrame({agent: own[lawful] for agent, own in squares.items()})
    shared[baseline] = (_baseline(sessions) - sessions.observed[lawful]) ** 2
    noise = pd.DataFrame([own.mean() for own in squares.values()]).min() + LEAST_NOISE
    weights = (noise[lawful] / noise.drop(lawful)).to_dict()
    if not weights:
        ranked = rank(shared, [baseline])
        return ranked.assign(**{f"{lawful}_loss": ranked["held_out_loss"]}), verdict(ranked)

    further = pd.DataFrame(
        {agent: own[list(weights)].mul(weights).sum(axis=1) for agent, own in squares.items()}
    )
    best, *others = rank(shared[list(squares)] + further, []).to_dict("records")
    further[baseline] = further[best["predictor"]]  # so these two differ only in what both predict
    ranked = rank(shared + further, [baseline])
    ranked[f"{lawful}_loss"] = ranked["predictor"].map(shared.mean())

    words = []
    if rank(shared, [baseline])["baseline"][0]:
        words.append(f"No agent beats the {baseline} on {lawful}.")
    words.append(f"The best agent is {best['predictor']}.")
    if others:
        measures = " and ".join([lawful, *weights])
        words.append(f"On {measures} it leads {others[0]['predictor']} by {margin(others[0])}.")
    ahead, behind = rank(shared[[best["predictor"], baseline]], [baseline]).to_dict("records")
    place = "is behind" if ahead["baseline"] else "leads"
    words.append(f"On {lawful} alone it {place} the {baseline} by {margin(behind)}.")
    return ranked, " ".join(words)


def _baseline(sessions: Sessions) -> np.ndarray:
    """The baseline's held-out predictions, stabilized."""
    curve = (_matching_law if sessions.lawful == "preference" else _hyperbola)(sessions.conditions)
    observed, stabilize = sessions.observed[sessions.lawful].to_numpy(), MEASURES[sessions.lawful].stabilize

    def predict(fitted: np.ndarray) -> np.ndarray:
        found = optimize.least_squares(lambda p: (stabilize(curve(p)) - observed)[fitted], np.zeros(2))
        return stabilize(curve(found.x))

    return held_out(predict, len(observed))


def _matching_law(conditions: pd.DataFrame) -> Callable[[np.ndarray], np.ndarray]:
    """Preference as a function of the exponent and the log of bias."""
    # Half a reinforcer on each side gives a ratio to a condition in which one key never paid.
    first, second = ((conditions[name] * conditions["sessions"]).to_numpy() + 0.5 for name in ("R1", "R2"))
    return lambda p: expit(p[0] * np.log(first / second) + p[1])


def _hyperbola(conditions: pd.DataFrame) -> Callable[[np.ndarray], np.ndarray]:
    """Response rate as a function of the logs of k, and of r_e over the mean rate of reinforcement."""
    earned = (conditions["R1"] / seconds_to_respond(conditions)).to_numpy()
    usual = earned.mean() or 1
    return lambda p: hyperbola(earned / usual, *np.exp(p.clip(-30, 30)))
