"""Agents beside the matching law, on conditions that neither was fitted to."""

import numpy as np
import pandas as pd
import pytest

from operantlab.batch.calibration import calibrate, compare_agents

from .test_calibrate import PAIRS, QUICK, subject

ALIKE = {"etbd": {"mutation_rate": 0.2}, "q": {"tau": 0.2}}
LOSSES = ["held_out_loss", "preference_loss"]


@pytest.fixture(scope="module")
def bird():
    return subject(tau=0.2)


def test_the_agent_that_made_the_data_outranks_another(bird):
    found = calibrate(bird, "etbd+q", free=["tau", "fdf_mean"], seed=1, **QUICK)
    ranks = found.ranking.set_index("predictor")
    assert ranks.loc["q", "rank"] < ranks.loc["etbd", "rank"]
    assert ranks["baseline"].to_dict() == {"q": False, "etbd": False, "matching law": True}
    assert repr(found).startswith(found.verdicts[0])


@pytest.mark.parametrize(("changeovers_of", "preference_of"), [("etbd", "q"), ("q", "etbd")])
def test_changeovers_decide_between_agents_that_predict_preference_about_as_well(
    changeovers_of, preference_of
):
    own, other = (subject(agent, **ALIKE[agent]) for agent in (changeovers_of, preference_of))
    responses = own["B1"] + own["B2"]
    share = 0.45 * own["B1"] / responses + 0.55 * other["B1"] / (other["B1"] + other["B2"])
    table = own.assign(B1=(share * responses).round(), B2=((1 - share) * responses).round())
    found = compare_agents(table, seed=2, **ALIKE["etbd"], **ALIKE["q"])
    ranks = found.ranking.set_index("predictor")
    assert ranks.loc[changeovers_of, "rank"] < ranks.loc[preference_of, "rank"]
    assert ranks.loc[preference_of, "preference_loss"] < ranks.loc[changeovers_of, "preference_loss"]
    assert f"On preference and changeovers it leads {preference_of}" in found.verdicts[0]
    # The law predicts no changeovers, so it differs from the best agent in preference alone.
    gap = ranks.loc["matching law", LOSSES] - ranks.loc[changeovers_of, LOSSES]
    assert gap["held_out_loss"] == pytest.approx(gap["preference_loss"])


def test_a_true_etbd_subject_is_told_from_a_q_learner_by_its_changeovers():
    found = calibrate(subject("etbd", mutation_rate=0.2), seed=1, candidates=64, workers=1)
    assert "The best agent is etbd." in found.verdicts[0]


def test_without_changeovers_the_loss_is_that_of_preference(bird):
    ranking = compare_agents(bird.drop(columns="changeovers"), seed=1).ranking
    assert ranking["held_out_loss"].equals(ranking["preference_loss"])


def test_no_agent_beats_the_matching_law_on_a_subject_that_obeys_it(bird):
    lawful = bird.assign(B1=(3000 * (bird["R1"] / bird["R2"]) ** 0.7).round(), B2=1000, bird="Ada")
    found = compare_agents(lawful, "q", "bird", seed=1, ticks=2000)
    assert found.verdicts[0].startswith("bird Ada: No agent beats")
    assert found.ranking.columns[0] == "bird"
    assert found.ranking["predictor"][0] == "matching law"
    assert found.ranking["preference_loss"][0] < 1e-6


def test_no_agent_beats_the_hyperbola_on_one_key_that_obeys_it():
    earned = np.array([5, 10, 20, 50, 100])
    table = pd.DataFrame({"B1": (800 * earned / (earned + 20)).round(), "R1": earned, "ticks": 1000})
    best = compare_agents(table, "q", seed=1).ranking.iloc[0]
    assert best["predictor"] == "hyperbola"
    assert best["held_out_loss"] < 1e-6


def test_a_condition_does_not_steer_its_own_prediction():
    # Only the last condition tells the temperature, since equal keys give indifference at any.
    table = subject(schedule=[*(f"conc RI {t} RI {t}" for t in (20, 30, 40)), "conc RI 5 RI 200"], tau=0.2)
    table.loc[:2, ["B1", "B2"]] = 5000
    losses, fits = [], []
    for share in (0.6, 0.9):
        table.loc[3, ["B1", "B2"]] = round(10_000 * share), round(10_000 * (1 - share))
        found = calibrate(table, "q", free="tau", measures="preference", seed=1, **QUICK)
        losses.append(found.ranking.set_index("predictor").loc["q", "held_out_loss"])
        fits.append(found.fits["preference_rmse"][1] ** 2)
    assert max(losses) > 0.005 > max(fits)


def test_agents_that_are_matched_on_changeovers_alone_are_still_ranked_on_preference(bird):
    found = calibrate(bird, "q", free="tau", measures="changeovers", seed=1, **QUICK)
    assert found.ranking.set_index("predictor").loc["q", "preference_loss"] < 0.002


def test_too_few_conditions_are_not_ranked_and_the_verdict_says_so(bird):
    found = compare_agents(bird[:3], "q", seed=1, ticks=500)
    assert found.ranking.empty
    assert "takes 4 conditions, and this subject has 3" in found.verdicts[0]
    assert len(found.plot().axes) == 2


def test_an_agents_pvaf_is_its_fit_to_the_subject():
    contrary = subject(schedule=PAIRS).rename(columns={"B1": "B2", "B2": "B1"})
    agent = compare_agents(contrary, "q", seed=1).fits.iloc[1]
    assert agent["pvaf"] < 0 < agent["matching_pvaf"]
