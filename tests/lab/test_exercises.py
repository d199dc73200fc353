"""The models behind the Shaping, Clinic and Phenomena pages."""

import re

import numpy as np
import pandas as pd
import pytest

from operantlab.batch.studies.phenomena import catalog, stored
from operantlab.models import Chamber
from operantlab.schedules import Schedule
from operantlab.views.jobs import Job
from operantlab.views.live import LiveRun
from operantlab.views.pages import clinic, phenomena, shaping
from operantlab.views.pages.clinic.model import Client
from operantlab.views.pages.phenomena import judge
from operantlab.views.pages.phenomena.model import Demonstration
from operantlab.views.pages.shaping import coming
from operantlab.views.pages.shaping.model import PRESS, Shaping
from operantlab.views.pages.shaping.scores import ALLOWED, Score, Scores, shaped_at
from operantlab.views.run import OperantRun
from operantlab.views.run_files import reopen, saved, script

SEEDS = range(81, 121)  # the arrangement was designed on others


def presses(model):
    return (model.events()["behavior"] == 0).to_numpy()


def opened(setup, query=""):
    live = LiveRun(setup, query)
    live.job.ended.wait()
    assert not live.trouble
    return live


class Person(Schedule):
    """Sees places roughly, misses one chance in five, and in another five answers so late that it hits the next."""

    def __init__(self):
        super().__init__()
        self.seen, self.owed = np.zeros(9), False

    def answer(self, behavior):
        place = self.phenotype + 15 * (self.rng.random() - 0.5) * 12**0.5  # an SD of 15
        better = behavior == 0 or (place < PRESS[0] and (place > self.seen).sum() >= 7)
        self.seen[self.tick % 9] = place
        luck, owed = self.rng.random(), self.owed
        self.owed = better and luck > 0.8
        return float(owed or (better and 0.2 < luck <= 0.8))


def trained(trainer, seed):
    """The tick at which a rat met the goal, or 0, and its place at each tick until then."""
    model = Shaping("you" if trainer == "person" else trainer, arrangement="steps", rng=seed, events=True)
    if trainer == "person":
        model.schedule = Person()
    (rat,), places = model.organisms, []
    for _ in range(ALLOWED):
        model.advance(1)
        places.append(rat.emitted)
    tick = shaped_at(presses(model))
    return tick, np.array(places[: tick or None])


@pytest.mark.parametrize("trainer", ["you", "lever"])
def test_without_successive_approximations_a_rat_seldom_gets_there_and_it_does_not_leap(trainer):
    ticks, places = zip(*(trained(trainer, seed) for seed in SEEDS), strict=True)
    assert np.count_nonzero(ticks) <= 2
    steps = np.concatenate([abs(np.diff(path)) for path in places])
    assert np.median(steps) < 1024 / 25 and np.quantile(steps, 0.99) < 1024 / 4 and steps.max() < 1024 / 2


@pytest.mark.parametrize("trainer", ["percentile", "person"])
def test_with_successive_approximations_a_rat_comes_nearer_by_steps_within_minutes(trainer):
    ticks, places = zip(*(trained(trainer, seed) for seed in SEEDS), strict=True)
    assert np.count_nonzero(ticks) >= 38 and np.median(ticks) < 360
    gains = np.diff([[quarter.mean() for quarter in np.array_split(path, 4)] for path in places])
    assert (gains > 0).all(axis=1).sum() >= 36  # nearer in each quarter of its training than in the last
    assert max(abs(np.diff(path)).max() for path in places) < 1024 / 4


def test_a_script_of_the_second_version_has_the_rat_that_it_was_saved_with():
    model = Shaping(trainer="you", rng=1, ticks=800, events=True)
    model.run_model()
    assert shaped_at(presses(model)) == 750


def test_the_scores_of_one_rat_stand_side_by_side_and_agree_with_the_events():
    live, scores = opened(shaping.ShapingPage.setup, "trainer=percentile"), Scores()
    assert scores.beside(live.run) == (None, [])
    live.run.advance(700)
    tick = shaped_at(presses(live.model))
    first = Score("Percentile schedule", True, tick, live.model.events()["reinforcers"][:tick].sum())
    assert scores.beside(live.run) == (first, [])
    live.start_with({"trainer": "lever"})
    assert scores.beside(live.run) == (None, [first])
    live.run.advance(700)
    second = Score("Presses only", False, ALLOWED, 0)
    assert scores.beside(live.run) == (second, [first])
    for another in ({"seed": 2}, {"mutation_sd": 30}, {"arrangement": "leaps"}):
        live.start_with(another)
        assert scores.beside(live.run) == (None, [])
    live.start_with({"trainer": "percentile"})
    live.run.advance(5)  # an attempt that is given up does not replace a better one
    scores.beside(live.run)
    live.start_with({})
    assert scores.beside(live.run) == (None, [first, second])


def test_a_score_names_all_who_trained():
    live, scores = opened(shaping.ShapingPage.setup), Scores()

    def after(name, value):
        live.run.set(name, value)
        live.run.advance(2)
        return scores.beside(live.run)[0].trainer

    assert after("trainer", "you") == "Nobody"
    scores.credit(live.run, 3)
    assert after("reinforce", 3) == "You"
    live.run.set("trainer", "lever")  # for no tick
    assert after("trainer", "percentile") == "You + Percentile schedule"
    assert after("mutation_sd", 30) == "You + Percentile schedule (animal changed)"
    reopen(live, "shaping", saved(live, "shaping").encode(), Job(lambda job: None))
    assert scores.beside(live.run)[0].trainer == "A recorded hand + Percentile schedule (animal changed)"


def test_the_goal_is_ten_presses_among_twenty_behaviors():
    assert shaped_at(np.array([1, 0] * 20)) == 19
    assert shaped_at(np.array([1, 0, 0] * 20)) == shaped_at(np.array([])) == 0


def test_a_reinforcer_goes_to_the_behavior_that_was_on_view_even_if_the_trainer_changes():
    run = OperantRun(Shaping, {"arrangement": "steps", "rng": 1})
    run.advance(5)
    shown = coming(run).phenotypes[0]
    run.set("reinforce", 6)
    run.set("reinforce", 7)
    run.set("trainer", "lever")
    run.advance(1)
    assert run.model.organisms[0].emitted == shown
    run.advance(5)
    assert run.model.events().query("reinforcers > 0")["tick"].tolist() == [6, 7]
    with pytest.raises(ValueError, match="tick 12 or 13, not 11"):
        run.set("reinforce", 11)


def test_reinforcers_are_in_a_saved_run_and_its_script_but_not_in_the_address():
    live, other = opened(shaping.ShapingPage.setup), opened(shaping.ShapingPage.setup, "reinforce=1")
    assert "no setting 'reinforce'" in other.notice
    for tick in (3, 9):
        live.run.advance(tick - 2 - live.run.tick)
        live.run.set("reinforce", tick)
    live.run.advance(30)
    reopen(other, "shaping", saved(live, "shaping").encode(), Job(lambda job: None))
    exec(script(live.run), scripted := {})
    assert live.model.events()["reinforcers"].sum() == 2
    pd.testing.assert_frame_equal(other.model.events(), live.model.events())
    pd.testing.assert_frame_equal(scripted["events"], live.model.events())
    assert other.query() == "seed=1"


def test_clients_have_every_function_and_no_address_can_ask_for_one():
    assert {Client(rng=seed).function for seed in range(20)} == set(Client.function.choices)
    live = opened(clinic.ClinicPage.setup, "function=escape")
    assert "no setting 'function'" in live.notice
    assert live.query() == "seed=1"


def test_only_the_treatment_that_matches_the_function_teaches_requests_and_a_saved_case_reopens():
    requests = {}
    for plan in ("attention", "escape"):
        live, other = opened(clinic.ClinicPage.setup), opened(clinic.ClinicPage.setup)
        with pytest.raises(ValueError, match="only between"):
            live.run.set("answer", plan)
        live.run.advance(10**6)
        assert live.model.awaits_plan
        live.run.set("answer", plan)
        live.run.set("plan", plan)
        live.run.advance(10**6)
        sessions = live.model.sessions()
        assert live.model.closed and sessions["phase_name"].iloc[-1] == "renewal"
        assert ("You named it" in clinic.debriefing(live.model, sessions)[0]) == (plan == live.model.function)
        requests[plan == live.model.function] = sessions.query("phase_name == 'training'")[
            "B_request_per_min"
        ].mean()
        reopen(other, "clinic", saved(live, "clinic").encode(), Job(lambda job: None))
        pd.testing.assert_frame_equal(other.model.sessions(), sessions)
    assert requests[True] > 3 * requests[False]


def debriefed(seed, plan=None, **keywords):
    """The debriefing of a case, and the rates of problem behavior in each phase, from the client's events."""
    client = Client(rng=seed, events=True, **keywords)
    client.run_model()
    client.set(answer=client.function)
    client.set(plan=plan or client.function)
    client.run_model()
    sessions, problem = client.sessions(), presses(client).reshape(-1, 600).sum(axis=1) / 10
    rates = {name: problem[rows] for name, rows in sessions.groupby("phase_name").indices.items()}
    return " ".join(clinic.debriefing(client, sessions)), rates


def test_a_right_treatment_that_relapses_is_told_with_its_fall_and_the_cause():
    told, rates = debriefed(4)
    assert "In 4 sessions of training, problem behavior fell from 22.9 a minute in baseline to 0.0" in told
    assert f"it resurged, and reached {rates['resurgence'].max():.1f}" in told
    assert "makes its own reinforcer" in told and "reinforced for 0 of 3 requests" in told
    wrong, _ = debriefed(4, "attention")
    assert "wrong function" in wrong and not re.search("fell|resurged|renewed", wrong)


@pytest.mark.parametrize(
    ("agent", "integrity", "seed"),
    [
        ("etbd", 1, 1),
        ("etbd", 1, 5),
        ("etbd", 0.8, 11),
        ("q", 1, 1),
        ("expectancy", 1, 1),
        ("expectancy", 1, 4),
    ],
)
def test_each_verdict_of_a_debriefing_is_true_of_the_events(agent, integrity, seed):
    told, rates = debriefed(seed, agent=agent, integrity=integrity)
    high = {name: rate > rates["baseline"].mean() / 5 for name, rate in rates.items()}
    worked = not high["training"][-2:].any()
    assert f"from {rates['baseline'].mean():.1f} a minute in baseline to {rates['training'][-1]:.1f}" in told
    assert ("fell" in told) == ("missed its goal" not in told) == worked
    assert ("came back in thinning" in told) == (worked and high["thinning"][-1])
    assert ("resurged" in told) == (worked and not high["thinning"][-1] and high["resurgence"].any())
    assert ("renewed" in told) == (worked and not high["retraining"][-1] and high["renewal"].any())
    assert ("therapist had a 20% chance" in told) == (integrity < 1)


def test_both_conditions_are_those_of_a_plain_chamber_and_a_slider_acts_on_both():
    live = opened(phenomena.PhenomenaPage.setup, "phenomenon=extinction&seed=4")
    live.run.advance(250)
    live.change("mutation_rate", 0.3)
    live.run.advance(10**6)
    for condition in ("extinction", "continued"):
        plain = Chamber(**catalog()["extinction"].keywords(condition), rng=4)
        plain.advance(250)
        plain.set(mutation_rate=0.3)
        plain.run_model()
        assert (
            live.model.totals().query("condition == @condition")["B1"].tolist()
            == plain.totals()["B1"].tolist()
        )


@pytest.mark.parametrize("name", catalog())
def test_every_procedure_runs_to_its_end_beside_its_control(name):
    run, found = OperantRun(Demonstration, {"phenomenon": name, "rng": 1}), catalog()[name]
    run.advance(10**6)
    assert list(run.model.subjects) == list(dict.fromkeys([found.experimental, found.control]))
    assert all(organism.model.finished for organism in run.model.subjects.values())


def test_a_cell_that_is_opened_gets_the_effect_on_the_scoreboard():
    row = stored().set_index(["phenomenon", "agent"]).loc["extinction", "etbd"]
    found = judge("extinction", "etbd", 1).finding.row()
    assert (found["verdict"], found["effect"]) == (row["verdict"], pytest.approx(row["effect"], rel=1e-3))
