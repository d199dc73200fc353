"""A run with its changes: in a link, in a file and replayed, and where it ends."""

import gc
import json
import random
import weakref

import mesa
import numpy as np
import pandas as pd
import pytest
import solara

from operantlab.batch.studies.phenomena import catalog
from operantlab.engine.parameters import Number
from operantlab.models import Chamber
from operantlab.views.components.player import Player
from operantlab.views.history import SAMPLES
from operantlab.views.jobs import Job
from operantlab.views.links import TOO_LONG
from operantlab.views.live import NEEDS_RESET, LiveRun
from operantlab.views.pages.chamber import LiveChamber
from operantlab.views.pages.clinic import ClinicPage
from operantlab.views.pages.phenomena.model import Demonstration
from operantlab.views.pages.shaping import ShapingPage
from operantlab.views.run import OperantRun
from operantlab.views.run_files import ANOTHER_RUN, reopen, saved, script
from operantlab.views.setups import Setup

LINK = "agent=q&seed=2&tau@30=0.5&schedule@70=conc+RI+5+RI+9"


def settled(live):
    live.job.ended.wait()
    assert not live.trouble
    return live


def visit(query="agent=q", setup=LiveChamber.setup):
    return settled(LiveRun(setup, query))


def enter(live, name, text):
    live.enter(name, text)
    settled(live)


def opened(text, setup=LiveChamber.setup):
    live = visit("agent=q" if "agent" in setup.own else "", setup)
    reopen(live, "page", text.encode(), Job(lambda job: None))
    return live


def player(live, **keywords):
    """What the play controls send to the browser."""
    box, context = solara.render(Player(live, **keywords), handle_error=False)
    sent = box.children[0].frame | box.children[0].setup
    context.close()
    return sent


def scripted(live):
    made = {}
    exec(script(live.run), made)
    return made["model"]


def test_a_link_holds_the_changes_and_makes_each_at_its_tick_however_it_is_played():
    teacher, python = visit("agent=q&seed=2"), Chamber(agent="q", rng=2, events=True)
    for ticks, name, value in [(30, "tau", 0.5), (40, "schedule", "conc RI 5 RI 9")]:
        teacher.run.advance(ticks)
        enter(teacher, name, value)
        python.advance(ticks)
        python.set(**{name: value})
    python.advance(30)
    assert teacher.query() == LINK
    for stride in (1, 100):
        student = visit(LINK)
        while student.run.tick < 100:
            assert (student.value("tau") == 0.5) == ("tau" in student.given) == (student.run.tick >= 30)
            student.run.advance(stride)
        pd.testing.assert_frame_equal(student.model.events(), python.events())
        assert (student.query(), student.run.history.marks) == (LINK, teacher.run.history.marks)


def test_replay_keeps_the_changes_and_reset_says_that_it_has_dropped_them():
    live = visit(LINK)
    assert player(live)["changes"].startswith("2 changes are still to come. The next is after tick 30: Temp")
    live.run.advance(100)
    first = live.model.events()
    assert player(live)["changes"].startswith("Replay repeats this run")
    live.reset()
    assert (settled(live).value("tau"), live.plan.changes) == (0.5, [])
    assert "began afresh" in player(live)["changes"]
    for _ in range(2):
        live.replay()
        assert (settled(live).run.tick, live.query()) == (0, LINK)
        live.run.advance(100)
        pd.testing.assert_frame_equal(live.model.events(), first)


def test_a_users_change_joins_those_to_come_and_a_restart_keeps_those_that_still_apply():
    live = visit(LINK)
    live.run.advance(50)
    enter(live, "alpha", "0.4")
    assert live.query() == LINK.replace("&schedule", "&alpha@50=0.4&schedule")
    assert opened(saved(live, "page")).query() == live.query()
    enter(live, "agent", "etbd")
    assert (live.run.tick, live.query()) == (0, "agent=etbd&seed=2&schedule@70=conc+RI+5+RI+9")
    assert "After tick 30: This page has no setting 'tau'" in live.notice


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("tau@soon=1", "write a whole number"),
        ("tau@-1=1", "write a whole number"),
        ("tau@" + "9" * 5000 + "=1", "write a whole number"),
        ("tau@5=-1", "After tick 5: Temperature τ must be"),
        ("seed@5=3", "Seed can be set only at the start"),
        ("ticks@5=9", "no setting 'ticks'"),
        ("schedule@5=conc+RI+5+RI+5+COD+1.5", "Tick length"),
    ],
    ids=lambda text: text[:12],
)
def test_a_faulty_change_in_a_link_is_left_out_with_its_cause(change, message):
    live = visit(f"{LINK}&{change}")
    assert message in live.notice
    assert live.query() == LINK


def test_a_link_to_a_run_with_too_many_changes_says_so():
    live = visit()
    for _ in range(800):
        live.run.advance(1)
        live.change("tau", 0.25)
    assert len(live.query()) < 8100
    assert TOO_LONG in visit(live.query()).notice


def test_reinforcers_given_by_hand_are_replayed_from_a_file_until_the_user_takes_over():
    live = visit("", ShapingPage.setup)
    for _ in range(3):
        live.run.set("reinforce", live.run.tick + 1)
        live.run.advance(5)
    again = opened(saved(live, "page"), ShapingPage.setup)
    again.replay()
    settled(again).run.advance(15)
    pd.testing.assert_frame_equal(again.model.events(), live.model.events())
    assert (again.notice, again.query()) == ("", "seed=1")
    again.replay()
    settled(again).run.set("reinforce", 2)
    assert not again.run.planned


def test_a_replayed_case_goes_on_into_its_treatment_and_does_not_tell_it_beforehand():
    live = visit("agent=q&analysis_sessions=2", ClinicPage.setup)
    live.run.advance(10**6)
    live.run.set("answer", "escape")
    live.run.set("plan", "escape")
    live.run.advance(10**6)
    again = opened(saved(live, "page"), ClinicPage.setup)
    assert not player(again, playing=True)["playing"]
    again.replay()
    assert "escape" not in settled(again).query() + player(again)["changes"]
    again.run.advance(10**6)
    pd.testing.assert_frame_equal(again.model.sessions(), live.model.sessions())


def test_a_page_plays_by_itself_only_the_first_time_that_it_shows_a_run():
    live = visit()
    assert [player(live, playing=True)["playing"] for _ in range(2)] == [True, False]


def q_values(organism):
    return organism.q_values


def test_an_opened_run_has_the_samples_of_its_whole_past_for_every_organism():
    live = visit(f"{LINK}&n=2")
    live.run.advance(9000)
    run, python = opened(saved(live, "page")).run, visit(f"{LINK}&n=2").run
    ticks, _ = run.history.samples.of(run.model.organisms[0], q_values, whole=False)
    assert ticks.tolist() == list(range(6000, 9001, 20))
    ticks, values = run.history.samples.of(run.model.organisms[1], q_values, whole=True)
    assert ticks[0] == 0
    assert np.diff(ticks).max() <= 2 * 9000 / SAMPLES
    for tick, value in zip(ticks, values, strict=True):
        python.advance(int(tick) - python.tick)
        assert value.tolist() == python.model.organisms[1].q_values.tolist()


def test_a_run_that_nobody_holds_is_freed():
    run = OperantRun(Chamber, {"agent": "q"})
    run.advance(5)
    run.history.samples.of(run.model.organisms[0], q_values, whole=True)
    held = weakref.ref(run)
    del run
    gc.collect()
    assert held() is None


class Walkers(mesa.Model):
    stride, draw = 1, None

    def __init__(self, speed=1, rng=None):
        super().__init__(rng=rng)
        if speed == 2:
            raise KeyError("no such speed")
        mesa.Agent(self)

    def step(self):
        for agent in self.agents:
            agent.distance = self.stride * (self.draw or self.random.random)()


WALKERS = Setup(Walkers, {"speed": Number(1, 0, 9, "How fast")}, always={})


@pytest.mark.parametrize(("name", "value"), [("stride", 2), ("draw", staticmethod(random.random))])
def test_a_saved_run_of_an_edited_or_unseeded_model_says_that_it_is_another(monkeypatch, name, value):
    live = visit("", WALKERS)
    live.run.advance(5)
    assert opened(saved(live, "page"), WALKERS).notice == ""
    monkeypatch.setattr(Walkers, name, value)
    assert opened(saved(live, "page"), WALKERS).notice == ANOTHER_RUN


def test_a_saved_run_whose_counts_differ_says_that_it_is_another():
    live = visit(LINK)
    live.run.advance(500)
    text = saved(live, "page")
    assert opened(text).notice == ""
    assert opened(text.replace('"seed": 2', '"seed": 3')).notice == ANOTHER_RUN


ENDING = ["RI 5 for 200 then EXT for 100", "RI 5 for 20 reinforcers", "RI 5 for 3 sessions of 50"]


@pytest.mark.parametrize("schedule", ENDING)
@pytest.mark.parametrize("start", [0, 37])
def test_a_run_stops_where_python_ends_its_procedure_and_goes_on_with_a_new_one(schedule, start):
    live, python = visit("agent=q&n=2"), Chamber(*[] if start else [schedule], agent="q", n=2, rng=1)
    live.run.advance(start)
    enter(live, "schedule", schedule)
    live.run.advance(5000)
    if start:
        python.advance(start)
        python.schedule = schedule
    python.run_model()
    assert live.run.finished
    for model in (live.model, scripted(live)):
        assert (model.tick, model.has_ended) == (python.tick, True)
        pd.testing.assert_frame_equal(model.totals(), python.totals())
    enter(live, "schedule", "RI 9")
    live.run.advance(30_000)
    assert live.run.tick == python.tick + 30_000
    for model in (scripted(live), opened(saved(live, "page")).model):
        pd.testing.assert_frame_equal(model.blocks(), live.model.blocks())


def test_a_run_in_format_1_that_outlasted_its_schedule_opens_whole_also_when_saved_again():
    settings = {"agent": "q", "schedule": ENDING[0], "seed": 7}
    text = json.dumps(
        {"format": 1, "rules": 2, "page": "page", "settings": settings, "changes": [], "tick": 450}
    )
    python = Chamber(ENDING[0], "q", rng=7, ticks=450)
    python.run_model()
    for _ in range(2):
        live = opened(text)
        pd.testing.assert_frame_equal(live.model.totals(), python.totals())
        text = saved(live, "page")
    assert (live.notice, json.loads(text)["format"]) == ("", 2)


def test_the_tables_name_the_schedule_of_each_phase_and_the_past_stays_as_it_was():
    live = visit()
    live.run.advance(50)
    before = {name: live.run.history.recent[name].copy() for name in ("behavior", "chosen", "paid")}
    for schedule in ("RI 7", "conc RI 20 RI 40 RI 80"):
        enter(live, "schedule", schedule)
    live.run.advance(50)
    totals = live.run.with_schedules(live.model.totals())
    assert totals["schedule"].tolist() == ["conc RI 30 RI 60", "conc RI 20 RI 40 RI 80"]
    for name, sums in before.items():
        assert (live.run.history.recent[name][:50, :, :3] == sums).all()
    assert [mark.label for mark in live.run.history.marks] == ["conc RI 20 RI 40 RI 80"]


@pytest.mark.parametrize(
    ("name", "text"), [("agent", "q+etbd"), ("n", "2"), ("tau", "0.3"), ("schedule", "FR 2 | FR 3")]
)
@pytest.mark.parametrize("query", ["agent=q", "agent=q&schedule=RI+5|RI+9"])
def test_only_a_control_that_says_so_restarts(query, name, text):
    live = visit(query)
    live.run.advance(5)
    says = live.restarts(name)
    enter(live, name, text)
    assert (live.run.tick == 0) == says


def test_reset_takes_a_refused_value_only_while_its_control_says_so():
    live = visit()
    live.run.advance(5)
    enter(live, "schedule", "FR 2 | FR 3")
    assert (live.errors, live.value("schedule")) == ({"schedule": NEEDS_RESET}, "conc RI 30 RI 60")
    enter(live, "schedule", "FR")
    live.reset()
    assert settled(live).value("schedule") == "conc RI 30 RI 60"


def test_any_error_from_a_new_value_goes_beside_its_control_and_the_run_can_go_on():
    live = visit("", WALKERS)
    enter(live, "speed", "2")
    assert "no such speed" in live.errors["speed"]
    assert live.value("speed") == 1


def test_the_log_of_a_control_chamber_is_trimmed_too(monkeypatch):
    monkeypatch.setattr("operantlab.views.run.MOST_LOGGED_TICKS", 100)
    name = next(name for name, one in catalog().items() if not one.yoked and one.control != one.experimental)
    run = OperantRun(Demonstration, {"phenomenon": name, "agent": "q", "rng": 1})
    run.advance(500)
    assert [len(Chamber.events(chamber)) for chamber in run.model.chambers] == [100, 100]
