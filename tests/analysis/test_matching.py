import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy import stats

from operantlab.analysis import compare_fits, fit_hyperbola, fit_matching, matching_residuals

pytestmark = pytest.mark.filterwarnings("error")


def subjects(n=1, a=0.8, b=1.2, noise=0.05, seed=0):
    ratio = np.tile(np.geomspace(1 / 6, 6, 11), n)
    error = 10 ** np.random.default_rng(seed).normal(0, noise, len(ratio))
    columns = {"B1": 500 * b * ratio**a * error, "B2": 500.0, "R1": 50 * ratio, "R2": 50.0}
    return pd.DataFrame({"subject": np.repeat(np.arange(n), 11), **columns})


def test_an_exact_power_function_gives_back_its_exponent_and_bias():
    fit = fit_matching(subjects(noise=0)).iloc[0]
    assert [fit.a, fit.b, fit.log_b, fit.pvaf] == approx([0.8, 1.2, np.log10(1.2), 1])
    assert (fit.conditions, fit.dropped, fit.note) == (11, 0, "")


@settings(max_examples=20, deadline=None, derandomize=True, database=None)
@given(st.floats(-2, 2), st.floats(0.1, 10), st.integers(0, 1000))
def test_every_group_agrees_with_scipy_in_any_row_order(a, b, seed):
    table = subjects(3, a, b, seed=seed).sample(frac=0.9, random_state=seed)
    for fit in fit_matching(table, by="subject").itertuples():
        own = table[table.subject == fit.subject]
        x, y = np.log10(own.R1 / own.R2), np.log10(own.B1 / own.B2)
        line = stats.linregress(x, y)
        assert [fit.a, fit.log_b, fit.pvaf] == approx([line.slope, line.intercept, line.rvalue**2])
        assert [fit.a_se, fit.log_b_se] == approx([line.stderr, line.intercept_stderr])
        errors = y - line.intercept - line.slope * x
        deviance = -2 * stats.norm.logpdf(errors, scale=errors.std(ddof=0)).sum()
        assert [fit.aic, fit.bic] == approx([deviance + 4, deviance + 2 * np.log(len(own))])


def test_a_condition_with_a_zero_or_missing_count_is_left_out_and_counted():
    table = subjects()
    table.loc[0, "B1"], table.loc[1, "R2"], table.loc[2, "B2"] = 0, 0, np.nan
    fit = fit_matching(table).iloc[0]
    assert (fit.conditions, fit.dropped) == (8, 3)
    assert fit.a == approx(fit_matching(table[3:]).a[0])


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        (subjects()[:2], "too few conditions"),
        (subjects().assign(R1=0), "too few conditions"),
        (subjects().assign(B2=0), "exclusive preference"),
        (subjects().assign(R2=lambda table: table.R1 / 3), "no variation in the reinforcer"),
    ],
)
def test_a_fit_that_cannot_be_made_says_why_and_spares_the_others(bad, reason):
    fits = fit_matching(pd.concat([bad, subjects().assign(subject=1)]), by="subject")
    assert reason in fits.note[0]
    assert fits.loc[0, ["a", "b", "pvaf", "a_se", "aic"]].isna().all()
    assert fits.a[1] == approx(fit_matching(subjects()).a[0])


def test_an_indifferent_subject_has_no_sensitivity_and_no_variance_to_account_for():
    fit = fit_matching(subjects(a=0, noise=0)).iloc[0]
    assert fit.a == approx(0) and np.isnan(fit.pvaf) and "no variation in the response" in fit.note


def test_groups_may_be_index_levels_categories_or_missing():
    table = subjects(3).assign(kind=pd.Categorical(np.repeat(["q", None, "e"], 11), ["e", "q", "unused"]))
    fits = fit_matching(table.set_index("subject"), by=["kind", "subject"])
    assert fits.subject.tolist() == [2, 0, 1]
    assert fits.a.tolist() == approx(fit_matching(table, by="subject").a[[2, 0, 1]].tolist())


def test_an_empty_table_has_no_groups():
    assert fit_matching(subjects()[:0], by="subject").empty
    assert "too few" in fit_matching(subjects()[:0]).note[0]


def test_rate_and_magnitude_exponents_agree_with_a_multiple_regression():
    table = subjects().assign(M1=np.random.default_rng(1).uniform(1, 4, 11), M2=2)
    table["B1"] *= (table.M1 / table.M2) ** 0.68
    design = np.column_stack([np.ones(11), np.log10(table.R1 / table.R2), np.log10(table.M1 / table.M2)])
    expected, rss, *_ = np.linalg.lstsq(design, np.log10(table.B1 / table.B2))
    errors = np.sqrt(np.diag(np.linalg.inv(design.T @ design)) * rss / 8)
    fit = fit_matching(table, magnitudes=("M1", "M2"))
    assert fit.loc[0, ["log_b", "a", "a_magnitude"]].tolist() == approx(expected)
    assert fit.loc[0, ["log_b_se", "a_se", "a_magnitude_se"]].tolist() == approx(errors)
    assert compare_fits({"rate": fit_matching(table), "both": fit}).weight[1] > 0.99


def test_magnitudes_confounded_with_rates_cannot_be_fitted():
    fit = fit_matching(subjects().assign(M1=lambda table: table.R1**2, M2=1), magnitudes=("M1", "M2"))
    assert np.isnan(fit.a[0]) and "no variation" in fit.note[0]


def test_bootstrap_intervals_cover_the_true_values_about_95_times_in_100():
    fits = fit_matching(subjects(600), by="subject", bootstrap=400)
    for name, true in {"a": 0.8, "b": 1.2}.items():
        assert ((fits[f"{name}_low"] < true) & (true < fits[f"{name}_high"])).mean() == approx(0.95, abs=0.03)


def test_a_bootstrap_repeats_for_a_seed_and_needs_five_conditions():
    first, again, other = (fit_matching(subjects(), bootstrap=200, rng=rng).a_low[0] for rng in (1, 1, 2))
    assert first == again != other
    short = fit_matching(subjects()[:4], bootstrap=200).iloc[0]
    assert np.isfinite(short.a) and np.isnan(short.a_low) and "interval" in short.note


def test_residuals_are_the_distances_from_each_subjects_line():
    rows = matching_residuals(subjects(2), by="subject").merge(fit_matching(subjects(2), by="subject"))
    line = rows.a * rows.log_reinforcer_ratio + rows.log_b
    assert rows.residual.tolist() == approx((np.log10(rows.B1 / rows.B2) - line).tolist())
    assert (rows.standardized**2).sum() == approx(2 * 9)


def test_fits_of_different_dependent_variables_or_conditions_are_not_ranked():
    table = subjects()
    for other in (fit_hyperbola(table, exponentiated=True), fit_matching(table[1:])):
        ranked = compare_fits({"matching": fit_matching(table), "other": other})
        assert ranked.note.str.contains("different dependent").all()
        assert ranked[["delta_aic", "delta_bic", "weight"]].isna().all(axis=None)


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (subjects().rename(columns={"B1": "b1"}), {}, "no column 'B1'. Did you mean 'b1'"),
        (subjects(), {"by": "subjcet"}, "Did you mean 'subject'"),
        (subjects().assign(B2=-1), {}, "'B2' holds '-1' in row 0"),
        (subjects().assign(B2="many"), {}, "'B2' holds 'many'"),
        (subjects().assign(R2=np.inf), {}, "'R2' holds 'inf'"),
        (subjects(), {"responses": "B1"}, "two different columns"),
        (subjects().assign(a=1), {"by": "a"}, "Cannot group by 'a'"),
        (subjects(), {"bootstrap": True}, "number of resamples"),
        (subjects(), {"bootstrap": 200, "confidence": 95}, "such as 0.95"),
    ],
)
def test_bad_input_is_named(table, options, message):
    with pytest.raises(ValueError, match=message):
        fit_matching(table, **options)


def test_rows_that_are_not_a_dataframe_are_refused_with_the_fix():
    with pytest.raises(TypeError, match=r"pd\.DataFrame"):
        fit_matching([{"B1": 1}])


def test_fitting_loads_no_plotting_or_simulation_library():
    heavy = "{'matplotlib', 'seaborn', 'scipy.stats', 'mesa', 'numba'}"
    code = f"import sys, operantlab.analysis; print(sorted({heavy} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
