"""Tables that hold sessions in order, rates or running totals."""

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from operantlab.analysis import fit_hyperbola, fit_matching
from operantlab.batch.calibration import calibrate, compare_agents
from operantlab.cli import main
from operantlab.models import Chamber

QUICK = {"candidates": 32, "workers": 1, "seed": 1}
COUNTS = ["B1", "B2", "R1", "R2", "changeovers"]
REVERSAL = "conc VI 5 VI 60 for 6 sessions of 300 then conc VI 60 VI 5 for 6 sessions of 300"


def sessions(schedule=REVERSAL, by=(), **parameters):
    model = Chamber(schedule, "q", rng=1, **parameters)
    model.finish()
    return model.sessions(by).assign(schedule=schedule)


@pytest.fixture(scope="module")
def learner():
    return sessions(alpha=0.005, tau=0.1, gamma=0, n=4)


def test_the_course_across_sessions_counts(learner):
    backward = learner.assign(session=np.where(learner["phase"] == 1, 7, 19) - learner["session"])
    right, wrong = (
        calibrate(table, "q", free={"alpha": (0.001, 1)}, tau=0.1, gamma=0, **QUICK)
        for table in (learner, backward)
    )
    assert right.estimates["estimate"][0] == pytest.approx(0.005, rel=0.3)
    assert wrong.estimates["estimate"][0] > 2 * right.estimates["estimate"][0]
    assert right.conditions["session"].tolist() == [*range(1, 13)] * 2
    assert right.plot().axes[0].get_xlabel() == "Session"


@pytest.mark.parametrize("kept", [range(1, 13), [5, 6, 11, 12]])
def test_sessions_may_be_numbered_within_each_phase_and_listed_in_any_order(learner, kept):
    table = learner[learner["session"].isin(kept)]
    other = table.assign(session=(table["session"] - 1) % 6 + 1)[::-1]
    first, second = (compare_agents(rows, "q", seed=1).conditions for rows in (table, other))
    pd.testing.assert_frame_equal(first, second)
    assert first["session"].tolist() == [*kept] * 2


@pytest.mark.parametrize("length", ["600", "40 reinforcers"])
@pytest.mark.parametrize("by", [(), "component"])
def test_an_agent_lives_through_the_same_sessions_and_components(by, length):
    table = sessions(
        f"mult (conc VI 5 VI 40) (conc VI 40 VI 5) every 50 for 3 sessions of {length}", by, n=20
    )
    observed, simulated = (rows for _, rows in compare_agents(table, "q", seed=1).conditions.groupby("agent"))
    assert simulated["ticks"].tolist() == pytest.approx(observed["ticks"].tolist(), rel=0.2)
    assert simulated["preference"].tolist() == pytest.approx(observed["preference"].tolist(), abs=0.06)


def test_sessions_whose_order_cannot_count_get_a_note(learner):
    assert not any("did not count" in note for note in compare_agents(learner, "q", seed=1).notes)
    assert "order did not count" in compare_agents(learner.assign(schedule="conc VI 5 VI 9"), "q").notes[0]


def test_rates_per_minute_give_what_their_counts_give(learner):
    counts = learner.drop(columns="changeovers")
    first, second = (
        compare_agents(table, "q", seed=1).conditions for table in (counts, counts.drop(columns=COUNTS[:4]))
    )
    pd.testing.assert_frame_equal(first, second)


def test_rates_under_the_names_of_counts_are_refused(learner):
    rates = learner.assign(**{name: learner[f"{name}_per_min"] for name in COUNTS[:4]})
    with pytest.raises(ValueError, match="If the numbers are rates"):
        calibrate(rates, "q")


@pytest.mark.parametrize("names", [COUNTS[:4], ["B1", "R1"]])
def test_counters_that_only_rise_are_refused_as_running_totals(names):
    steps = np.random.default_rng(1).integers(0, 2, (300, len(names)))
    with pytest.raises(ValueError, match="running totals"):
        calibrate(pd.DataFrame(steps.cumsum(axis=0), columns=names), "q")
    with pytest.raises(ValueError, match="running totals"):
        (fit_matching if "B2" in names else fit_hyperbola)(pd.DataFrame(steps.cumsum(axis=0), columns=names))


def test_the_side_bias_of_a_subject_is_found_by_default():
    table = pd.concat(
        sessions(f"conc RI {t} RI {100 - t} for 5000", side_bias=0.7, gamma=0.5) for t in (15, 35, 65, 85)
    )
    found = calibrate(table, "q", alpha=0.1, gamma=0.5, **QUICK).estimates.set_index("parameter")
    assert found.loc["side_bias", "estimate"] == pytest.approx(0.7, abs=0.25)


def test_the_command_takes_rates_that_are_chosen_by_name_as_rates():
    def estimates(names, rows):
        table = f"{names},ticks,schedule\n" + "".join(f"{b},{r},600,RI {t}\n" for b, r, t in rows)
        options = [
            "--agent",
            "q",
            "--free",
            "tau",
            "--candidates",
            "32",
            "--workers",
            "1",
            "--seed",
            "1",
            "--one-key",
        ]
        result = CliRunner().invoke(main, ["calibrate", "-", *options, *names.split(",")], input=table)
        assert result.exit_code == 0, result.output
        return result.stdout

    counts = [(400, 50, 10), (300, 20, 30), (150, 5, 120)]
    assert estimates("pecks/min,food/hr", [(b / 10, r * 6, t) for b, r, t in counts]) == estimates(
        "B1,R1", counts
    )
