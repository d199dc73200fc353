import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.optimize import curve_fit

from operantlab.analysis import changeover_profile, compare_fits, fit_hyperbola

pytestmark = pytest.mark.filterwarnings("error")
RATES = np.array([0, 2, 4, 8, 15, 30, 60, 120, 250.0])


def herrnstein(rate, k, r_e, a=1):
    return k * rate**a / (rate**a + r_e**a)


def single(a=1, noise=0):
    error = np.random.default_rng(0).normal(0, noise, len(RATES))
    return pd.DataFrame({"R1": RATES, "B1": np.abs(herrnstein(RATES, 266, 22, a) + error)})


@pytest.mark.parametrize("unit", [1e-4, 1, 1e4])
def test_an_exact_hyperbola_is_recovered_in_any_unit(unit):
    fit = fit_hyperbola(single() * unit).iloc[0]
    assert [fit.k, fit.r_e, fit.pvaf] == approx([266 * unit, 22 * unit, 1])


@pytest.mark.parametrize("names", [["k", "r_e"], ["k", "r_e", "a"]])
def test_hyperbola_estimates_and_errors_agree_with_curve_fit(names):
    table = single(a=0.8, noise=3)
    expected, covariance = curve_fit(herrnstein, table.R1, table.B1, [250, 20, 1][: len(names)])
    fit = fit_hyperbola(table, exponentiated="a" in names).iloc[0]
    assert fit[names].tolist() == approx(expected, rel=1e-4)
    assert fit[[f"{name}_se" for name in names]].tolist() == approx(np.sqrt(np.diag(covariance)), rel=1e-3)


def test_counts_from_sessions_of_unequal_length_become_rates():
    ticks = 500 * np.arange(1, 10)
    table = single().mul(ticks / 500, axis=0).assign(ticks=ticks)
    assert fit_hyperbola(table).k[0] == approx(266)
    assert fit_hyperbola(table, per=50).k[0] == approx(26.6)


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        (single()[:2], "too few"),
        (single().assign(R1=5), "no variation in the reinforcement"),
        (single().assign(B1=0), "no variation in the response"),
        (single().assign(B1=3 * RATES), "does not level off"),
        (single().assign(B1=300 - RATES), "does not rise"),
    ],
)
def test_a_hyperbola_that_cannot_be_fitted_says_why_and_spares_the_others(bad, reason):
    fits = fit_hyperbola(pd.concat([bad, single()], keys=[0, 1], names=["rat", "row"]), by="rat")
    assert reason in fits.note[0] and fits.loc[0, ["k", "pvaf", "aic"]].isna().all()
    assert fits.k[1] == approx(266)


def test_information_criteria_prefer_the_exponent_only_where_there_is_one():
    table = pd.concat([single(1, 0.5), single(0.6, 0.5), single()[:3]], keys=range(3), names=["rat", "row"])
    fits = {"plain": fit_hyperbola(table, "rat"), "power": fit_hyperbola(table, "rat", exponentiated=True)}
    ranked = compare_fits(fits, by="rat")
    assert ranked[ranked.delta_bic == 0].equation.tolist() == ["plain", "power"]
    assert ranked.weight[1] / ranked.weight[0] == approx(np.exp((ranked.aic[0] - ranked.aic[1]) / 2))
    assert ranked.note[4] == "not comparable: a fit is missing"
    with pytest.raises(ValueError, match="Pass the by="):
        compare_fits(fits)


def profile(curve):
    p = np.linspace(0.1, 0.9, 9)
    return pd.DataFrame({"R1": 200 * p, "R2": 200 * (1 - p), "changeovers": 40 * curve(p), "ticks": 20_000})


def test_the_changeover_profile_gives_the_vertex_and_its_rise_per_500_ticks():
    table = profile(lambda p: 5 - 10 * (p - 0.4) ** 2)
    table.loc[9] = [0, 0, 3, 20_000]
    fit = changeover_profile(table).iloc[0]
    assert [fit.co_max, fit.delta_co, fit.vertex, fit.pvaf] == approx([5, 1.6, 0.4, 1])
    assert (fit.dropped, fit.note) == (1, "")


@pytest.mark.parametrize(
    ("table", "reason"),
    [
        (profile(lambda p: 1 + (p - 0.5) ** 2), "opens upward"),
        (profile(lambda p: 9 - (p - 2) ** 2), "outside"),
        (profile(lambda p: 0 * p), "no vertex"),
        (profile(np.sqrt).iloc[[0, 0, 3, 3]], "no variation"),
        (profile(np.sqrt)[:3], "too few"),
    ],
)
def test_a_profile_without_a_peak_says_so(table, reason):
    assert reason in changeover_profile(table).note[0]
