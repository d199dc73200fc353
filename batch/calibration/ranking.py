"""Ranking agents and baselines by their losses on data that they were not fitted to."""

from collections.abc import Collection

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.stats import t as t_distribution

from .space import CONFIDENCE


def rank(losses: pd.DataFrame, baselines: Collection[str], weights: ArrayLike | None = None) -> pd.DataFrame:
    """Order predictors by their mean loss, and say which of them the best one clearly leads.

    `losses` has a row for each held-out unit, such as a session, and a column for each predictor. Lower is
    better. Units count in proportion to `weights`, and one that lacks a predictor's loss is left out for all.

    Returns
    -------
    DataFrame
        A row for each `predictor`, best first: whether it is a `baseline`, its `held_out_loss`, how far it is
        `behind` the best, the `se` of that paired difference over units, whether the best's lead over it is
        `clear` (its 95% t interval lies above 0), and its `rank`. A tie goes to a baseline.
    """
    shares = np.ones(len(losses)) if weights is None else np.asarray(weights, float)
    usable = losses.notna().all(axis=1).to_numpy() & (shares > 0)
    if not usable.any():
        raise ValueError("Nothing can be ranked, because no held-out data has a loss for every predictor.")
    values, shares = losses.to_numpy(float)[usable], shares[usable] / shares[usable].sum()
    means, is_baseline = shares @ values, losses.columns.isin(list(baselines))
    order = np.lexsort((~is_baseline, means.round(12)))
    differences = values - values[:, order[:1]]
    behind, units = shares @ differences, len(values)
    se = np.full(len(means), np.nan)
    if units > 1:
        se = np.sqrt(shares**2 @ (differences - behind) ** 2 * units / (units - 1))
    clear = behind.round(12) > t_distribution.ppf((1 + CONFIDENCE) / 2, units - 1) * se
    table = pd.DataFrame(
        {
            "predictor": losses.columns,
            "baseline": is_baseline,
            "held_out_loss": means,
            "behind": behind,
            "se": se,
            "clear": clear,
        }
    )
    return table.iloc[order].assign(rank=np.arange(1, len(order) + 1)).reset_index(drop=True)


def verdict(ranked: pd.DataFrame) -> str:
    """What one subject's table from `rank` shows. If no agent beats a baseline, that comes first."""
    rows = ranked.to_dict("records")
    best, agents = rows[0], [row for row in rows if not row["baseline"]]
    baselines = [row for row in rows if row["baseline"]]
    if not agents:
        return f"No agent was ranked. The best baseline is {best['predictor']}."
    if best["baseline"]:
        lead = agents[0]
        return (
            f"No agent beats the best baseline, {best['predictor']}. The best agent is {lead['predictor']}, "
            f"which is behind by {margin(lead)}."
        )
    leads = [f"{row['predictor']} by {margin(row)}" for row in agents[1:2]]
    leads += [f"the best baseline, {row['predictor']}, by {margin(row)}" for row in baselines[:1]]
    if not leads:
        return f"Only {best['predictor']} was ranked."
    return f"The best agent is {best['predictor']}. It leads {', and '.join(leads)}."


def margin(row: dict) -> str:
    """How far a row of a ranking is behind the best, in words."""
    if np.isnan(row["se"]):
        return f"{row['behind']:.2g} (too few data to tell its error)"
    return f"{row['behind']:.2g} ({'beyond' if row['clear'] else 'within'} its error)"
