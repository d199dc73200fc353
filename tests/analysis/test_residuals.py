import numpy as np
import pandas as pd
import pytest
from pytest import approx

from operantlab.analysis import binomial_test, false_alarm_rates, matching_residuals, residual_tests


def examined(n, bend=0.0):
    x = np.tile(np.linspace(-1, 1, 11), n)
    y = 0.8 * x + bend * x**2 + np.random.default_rng(5).normal(0, 0.03, len(x))
    table = pd.DataFrame({"fit": np.repeat(np.arange(n), 11), "B1": 10**y, "B2": 1, "R1": 10**x, "R2": 1})
    return residual_tests(matching_residuals(table.sample(frac=1, random_state=0), "fit"), "fit")


def test_the_statistics_are_taken_in_order_of_predicted_value():
    table = pd.DataFrame({"predicted": range(6), "residual": [1, 2, -1, -3, -1, 2]})
    row = residual_tests(table.iloc[[3, 0, 5, 1, 4, 2]]).iloc[0]
    assert [row.signs, row.runs, row.lag1] == approx([3, 3, (2 - 2 + 3 + 3 - 2) / 20])


def test_true_lines_raise_false_alarms_at_the_measured_rates_and_no_more_than_the_level():
    tests, rates = examined(1000), false_alarm_rates(11).set_index("test").rate
    assert rates.tolist() == approx([0.033, 0.039, 0.05, 0.105], abs=0.004)
    for name in ("signs", "runs", "lag1"):
        assert (tests[f"p_{name}"] <= 0.05).mean() == approx(rates[name], abs=0.02)
    assert tests.nonrandom.mean() == approx(rates["any"], abs=0.03)
    assert binomial_test(tests).simulated_rate[0] == approx(rates["any"], abs=0.01)


def test_a_bend_in_the_data_is_detected():
    tests = examined(30, bend=0.4)
    assert tests.nonrandom.mean() > 0.9
    assert binomial_test(tests).p[0] < 1e-10


def test_39_nonrandom_fits_of_330_have_the_papers_probability():
    tests = pd.DataFrame({"nonrandom": np.arange(330) < 39, "alpha": 0.05, "false_alarms": 0.1})
    result = binomial_test(tests).iloc[0]
    assert result.nominal_rate == approx(0.1426, abs=5e-5)
    assert result.p == approx(0.91, abs=0.005)


@pytest.mark.parametrize(("residual", "reason"), [([1, -1, 1], "too few"), ([0] * 8, "exact")])
def test_residuals_that_cannot_be_tested_say_why_and_are_not_counted(residual, reason):
    tests = residual_tests(pd.DataFrame({"predicted": range(len(residual)), "residual": residual}))
    assert reason in tests.note[0]
    assert binomial_test(tests).fits[0] == 0


def test_a_level_given_in_percent_is_refused():
    with pytest.raises(ValueError, match=r"such as 0\.05"):
        false_alarm_rates(alpha=5)
