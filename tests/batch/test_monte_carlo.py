"""Each Monte Carlo example against its known answer. Tolerances are four standard errors."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest
from scipy import stats


def example(name):
    path = Path(__file__).parents[2] / "examples" / "monte_carlo" / f"{name}.py"
    return SimpleNamespace(**runpy.run_path(str(path)))


def share(known, trials):
    return pytest.approx(known, abs=4 * (known * (1 - known) / trials) ** 0.5)


def test_a_dry_spell_is_as_rare_as_the_geometric_distribution_says():
    estimate, (low, high) = example("rare_event").dry_spell(2000)
    assert estimate == share(0.9**40, 2000)
    assert stats.binom.cdf(round(estimate * 2000), 2000, high) == pytest.approx(0.025)
    assert low < estimate


def test_the_bootstrap_recovers_the_binomial_standard_error():
    result = example("bootstrap").reinforcers(400)
    assert result.standard_error == pytest.approx(3 / 20, rel=0.15)
    assert sum(result.confidence_interval) / 2 == pytest.approx(10, abs=4 * 3 / 20)


def test_repetitions_stop_near_the_number_that_theory_asks_for():
    mean, reached, repetitions = example("precision").reinforcers(0.25)
    assert reached <= 0.25
    assert mean == pytest.approx(10, abs=0.5)
    assert repetitions == pytest.approx((1.96 * 3 / 0.25) ** 2, rel=0.3)


def test_simulated_power_is_that_of_the_noncentral_t():
    power = example("power")
    assert power.richer_ratio(6, 300) == share(power.known_power(6), 300)


def test_model_recovery_is_that_of_the_equivalent_f_test():
    recovery = example("recovery")
    for criterion, matrix in recovery.confusion(600).items():
        for law in recovery.LAWS:
            assert matrix.generalized[law] == share(recovery.known_share(law, criterion), 600)


def test_sobol_indices_are_those_of_the_ishigami_function():
    indices = example("sensitivity").ishigami(512)
    assert indices["first"].tolist() == pytest.approx([0.314, 0.442, 0], abs=0.08)
    assert indices["total"].tolist() == pytest.approx([0.558, 0.442, 0.244], abs=0.08)
