"""The run behind a page, without a browser."""

import json
import re
from unittest.mock import ANY
from urllib.parse import urlencode

import numpy as np
import pandas as pd
import pytest
import solara
from hypothesis import given, settings
from hypothesis import strategies as st
from mesa.visualization.utils import force_update

from operantlab.agents import KINDS, ETBDOrganism, Organism
from operantlab.models import Chamber
from operantlab.views import CumulativeRecord, Inside, NextBehavior, Preference, Responses
from operantlab.views.history import history_of
from operantlab.views.live import LiveRun
from operantlab.views.pages.chamber import PRESETS, LiveChamber
from operantlab.views.run import MOST_LOGGED_TICKS, MOST_STEPS, OperantRun
from operantlab.views.run_files import reopen, saved, script
from operantlab.views.settings import ORGANISMS, read
from operantlab.views.setups import OPEN_ENDED

FORMAT_1 = """{"format": 1, "rules": 2, "page": "chamber", "settings": {"agent": "q", "seed": 7},
"changes": [{"tick": 10, "name": "tau", "value": 0.5}], "tick": 30}"""


def settled(live):
    live.job.ended.wait()
    return live


def chamber(query="", **entered):
    live = LiveRun(LiveChamber.setup, query)
    for name, text in entered.items():
        live.enter(name, text)
    return settled(live)


def opened(text):
    live = chamber("agent=q")
    live.begin(lambda job: reopen(live, "chamber", text.encode(), job))
    return settled(live)


def drawn(model):
    """Every chart of the model as widgets, made as Jupyter makes them: with no Solara server."""
    charts = [chart(model) for chart in (CumulativeRecord, Inside, NextBehavior, Preference, Responses)]
    return solara.render(solara.Column(children=charts), handle_error=False)


def test_the_script_and_the_saved_file_repeat_a_run_with_its_changes():
    live = chamber("agent=etbd%2Bq&n=2&seed=5")
    _, charts = drawn(live.model)
    for ticks, name, text in [
        (777, "schedule", "conc VI 20 VI 90 COD 2"),
        (8000, "tau", "0.05"),
        (123, "fdf", "uniform"),
    ]:
        live.run.advance(ticks)
        live.enter(name, text)
        settled(live)
    live.run.advance(5)
    charts.close()
    made, again = {}, opened(saved(live, "chamber"))
    exec(script(live.run), made)
    assert len(made["events"]) == 4 * 8905
    pd.testing.assert_frame_equal(made["events"], live.model.events())
    pd.testing.assert_frame_equal(again.model.events(), live.model.events())
    assert (again.query(), again.run.history.marks) == (live.query(), live.run.history.marks)


def test_a_run_saved_in_format_1_still_opens():
    live = opened(FORMAT_1)
    assert (live.run.tick, live.value("tau"), live.model.seed) == (30, 0.5, 7)


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("{", "", "not a run that the lab saved"),
        ("0.5}", "0.5,}", "look at line 2"),
        ('"format": 1', '"format": 3', "newer operantlab"),
        ('"chamber"', '"maze"', "belongs to the page 'maze'"),
        ('"tick": 30', '"tick": -3', "not a run that the lab saved"),
        ('"tick": 30', '"tick": 1e400', "not a run that the lab saved"),
        ('"tick": 30', '"tick": 10000000000', "repeats up to"),
        ('"q"', '"os.py:system"', "Agent must be one of"),
        ('"tau"', '"ticks"', "no setting 'ticks'"),
        ("0.5}", '0.5}, {"tick": 9, "name": "tau", "value": 1}', "not a run that the lab saved"),
        ('"tau"', "[]", "not a run that the lab saved"),
        ("0.5", "-1", "Temperature τ must be"),
    ],
)
def test_a_faulty_saved_run_gets_a_message_and_the_present_run_stays(right, wrong, message):
    live = opened(FORMAT_1.replace(right, wrong))
    assert message in live.notice
    assert (live.run.tick, live.model.seed) == (0, 1)


ODD = st.sampled_from(
    ["", "0", "1", "-1", "0.3", "1e400", "nan", "on", "q", "<b>", "=1+1", "'\"", "RI 5", "٣"]
)
NAMES = st.sampled_from(
    ["seed", "rng", "n", "tau", "alpha", "schedule", "ticks", "shared", "policy", "", "__class__"]
)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers(-2, 50) | st.floats() | ODD | NAMES,
    lambda parts: st.lists(parts, max_size=2) | st.dictionaries(NAMES, parts, max_size=2),
    max_leaves=3,
)


@given(st.lists(st.tuples(NAMES, ODD | st.text(max_size=6)), max_size=3))
@settings(max_examples=30, derandomize=True)
def test_any_address_opens_a_run_whose_own_address_opens_the_same(pairs):
    live = chamber(urlencode([("agent", "q"), *pairs]))
    again = chamber(live.query())
    assert (live.trouble, again.notice, again.values) == ("", "", live.values)


@given(st.sampled_from(re.findall(r'(?<=: )(?:\d[\d.]*|"\w+"|\[.*\]|{.*?})', FORMAT_1)), JSON)
@settings(max_examples=60, derandomize=True)
def test_a_saved_run_with_any_value_changed_is_repeated_or_refused(right, wrong):
    text = FORMAT_1.replace(f": {right}", f": {json.dumps(wrong)}", 1)
    live = opened(text)
    refused = live.notice.startswith("The run was not opened.")
    assert (live.job.error, live.trouble) == (None, "")
    assert live.run.tick == (0 if refused else json.loads(text)["tick"])
    assert not re.search("object|unhashable|not supported|operand", live.notice)


@pytest.mark.parametrize("typed", ["wsls+q", "wsls%2Bq", "wsls+%2B+q"])
def test_any_two_kinds_can_be_named_in_an_address(typed):
    assert [organism.kind for organism in chamber(f"agent={typed}").model.organisms] == ["wsls", "q"]


def test_an_accent_that_is_pasted_as_two_characters_is_read_as_one():
    assert chamber(agent="q", schedule="gu\u0308ero: RI 5").value("schedule") == "güero: RI 5"


def test_preference_in_concurrent_chains_is_that_of_the_initial_links():
    model = Chamber("conc (chain VI 30 FI 5) (chain VI 30 FI 20)", "q", events=True, rng=1)
    model.advance(2000)
    left = model.events().query("stimulus == 0 and behavior >= 0")["behavior"].eq(0).mean()
    box, charts = drawn(model)
    assert f" {left:.0%} of choices" in box.children[0].children[3].caption
    charts.close()


def test_the_record_keeps_a_key_that_a_later_schedule_lacks():
    model = Chamber(agent="q", events=True, rng=1)
    model.advance(100)
    model.set(schedule="DRL 10")
    model.advance(100)
    box, charts = drawn(model)
    assert f"Right, withdrawn, {model.organisms[0].B2} (" in box.children[0].children[0].caption
    charts.close()


def test_settings_typed_before_the_first_tick_give_pythons_run_in_any_order():
    schedule, expected = "conc RI 5 RI 9", Chamber("conc RI 5 RI 9", ticks=300, rng=4)
    expected.run_model()
    later = chamber(schedule=schedule, seed="4")
    later.run.advance(1)
    later.reset()
    for live in (chamber(schedule=schedule, seed="4"), chamber(seed="4", schedule=schedule), settled(later)):
        live.run.advance(300)
        pd.testing.assert_frame_equal(live.model.totals(), expected.totals())


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("mutaton_rate=0.2", "Did you mean 'mutation_rate'"),
        ("tau=0.2", "no setting 'tau'"),
        ("n=100000", "goes up to 20"),
        ("agent=model.py:Mine", "Agent must be one of"),
        ("schedule=" + "RI+1+" * 200, "500 characters"),
        ("events=off", "no setting 'events'"),
    ],
    ids=lambda text: text[:12],
)
def test_an_address_is_checked_like_anything_typed(query, message):
    live = chamber(f"{query}&seed=3")
    assert message in live.notice
    assert live.query() == "seed=3"


def test_an_endless_run_stays_small_and_its_sums_and_script_cover_all_of_it():
    run = OperantRun(Chamber, OPEN_ENDED | {"agent": "q", "rng": 1})
    for _ in range(15):
        run.advance(70_001)
    ticks, rat, made = run.model.events()["tick"], run.model.organisms[0], {}
    assert ticks.tolist() == list(range(run.forgotten + 1, 1_050_016))
    assert len(ticks) <= MOST_LOGGED_TICKS
    assert len(run.model.blocks()) < 2.5 * MOST_STEPS
    whole = run.history.whole
    assert len(whole) <= 512
    assert whole["behavior"][:, run.history.columns(rat)].sum(axis=(0, 1)).tolist() == [0, rat.B1, rat.B2]
    exec(script(run), made)
    pd.testing.assert_frame_equal(made["totals"], run.model.totals())


@given(st.lists(st.integers(0, 9000), max_size=8))
@settings(max_examples=15)
def test_the_history_is_the_event_log_summed_however_it_is_read(stretches):
    model = Chamber("conc RI 5 RI 9", "q", n=30, ticks=10**6, events=True, rng=1)
    for ticks in [1, *stretches]:
        model.advance(ticks)
        history = history_of(model)
    left = (model.events()["behavior"] == 0).to_numpy().reshape(-1, 30)
    for bins in (history.recent, history.whole):
        for who, made in ((None, left.sum(axis=1)), (model.organisms[3], left[:, 3])):
            expected = np.diff(np.append(0, made.cumsum())[bins.edges()])
            assert bins["behavior"][:, history.columns(who)[0], 1].tolist() == expected.tolist()
    assert (history.whole.start, history.whole.end, history.recent.end) == (0, model.tick, model.tick)


def test_charts_follow_a_model_and_leave_its_log_to_its_owner():
    model = Chamber(events=True, rng=1)
    box, charts = drawn(model)
    model.step()
    force_update()
    rat = model.organisms[0]
    assert f"Left {rat.B1} ({rat.R1})" in box.children[0].children[0].caption
    assert len(model.events()) == 500
    charts.close()


@pytest.mark.parametrize("agent", ["etbd", "q"])
def test_every_preset_can_follow_every_other_and_be_drawn(agent):
    run = OperantRun(Chamber, {"agent": agent, "rng": 1})
    box, charts = drawn(run.model)
    for schedule in PRESETS:
        run.set("schedule", schedule, schedule)
        run.history.shows_whole ^= True
        run.advance(700)
        force_update()
        assert f" {run.model.organisms[0].B1:,} (" in box.children[0].children[0].caption
    charts.close()


@pytest.mark.parametrize("agent", KINDS)
def test_every_kind_of_agent_can_be_chosen_and_drawn(agent):
    live = chamber(agent=agent)
    live.run.advance(50)
    box, charts = drawn(live.model)
    assert (live.errors, live.model.organisms[0].kind) == ({}, agent)
    assert f"Left {live.model.organisms[0].B1} (" in box.children[0].children[0].caption
    charts.close()


def test_an_organism_in_plain_python_is_drawn():
    class Stubborn(Organism):
        def emit(self, stimulus):
            return 0

    model = Chamber(agent=Stubborn, events=True, rng=1)
    model.advance(40)
    box, charts = drawn(model)
    assert "Left 40 " in box.children[0].children[0].caption
    charts.close()


@pytest.mark.parametrize(
    ("parameter", "entered", "message"),
    [
        (ETBDOrganism.mutation_rate, "10", "For 10%, write 0.1"),
        (ETBDOrganism.mutation_rate, "nan", "must be a number"),
        (ETBDOrganism.fdf_mean, "forty", "not 'forty'"),
        (ETBDOrganism.fdf_mean, "1,500", "without a comma"),
        (KINDS["dyna"].planning_steps, "10000", "goes up to 50"),
        (ORGANISMS, "1000000", "goes up to 20"),
        (ORGANISMS, "9" * 5000, "500 characters"),
    ],
    ids=lambda value: str(value)[:12] if isinstance(value, str) else "",
)
def test_a_control_refuses_what_is_wrong_or_too_much(parameter, entered, message):
    with pytest.raises(ValueError, match=message):
        read(parameter, entered, "value")


def test_a_control_takes_a_decimal_comma():
    assert [read(ETBDOrganism.fdf_mean, text, "value") for text in ("0,125", "12,5")] == [0.125, 12.5]


def test_only_responses_made_while_two_levers_were_in_count_as_choices():
    run = OperantRun(
        Chamber,
        {
            "schedule": "VI 5 for 200 then conc EXT VI 5 for 300 then conc VI 5 retracted",
            "agent": "q",
            "rng": 1,
        },
    )
    run.advance(700)
    chosen = run.history.recent["chosen"][:, run.history.columns(None)].sum(axis=(1, 2))
    assert chosen.tolist() == [0] * 200 + [1] * 300 + [0] * 200


def test_the_history_counts_the_ticks_at_the_feeder():
    run = OperantRun(Chamber, {"schedule": "VI 5 access 2", "agent": "q", "tick_seconds": 0.5, "rng": 1})
    run.advance(500)
    eating = run.history.recent["eating"][:, run.history.columns(None)].sum()
    assert eating == run.model.totals()["feeder_ticks"].sum() > 0


def test_a_run_that_was_given_up_stops_and_says_why():
    run = OperantRun(Chamber, OPEN_ENDED | {"schedule": "EXT for 1 reinforcers", "agent": "q"})
    with pytest.warns(UserWarning, match="No reinforcer came"):
        run.advance(10**6)
    assert run.finished
    assert run.clock() == "Tick 100,000, no reinforcer came"


def caption_of(chart, model):
    _, context = solara.render(chart(model), handle_error=False)
    return context.find(caption=ANY).widget.caption


def test_preference_takes_both_shares_from_the_phases_that_have_a_choice():
    live = chamber(urlencode({"schedule": "VI 10 for 600 then conc VI 60 VI 10 for 600"}))
    live.run.advance(1200)
    choice = live.model.totals(by="phase").iloc[1]
    responses, reinforcers = choice.B1 / (choice.B1 + choice.B2), choice.R1 / (choice.R1 + choice.R2)
    assert caption_of(Preference, live.model).endswith(
        f"{responses:.0%} of choices, {reinforcers:.0%} of reinforcers"
    )


def test_the_charts_say_that_a_key_has_been_withdrawn():
    live = chamber()
    live.run.advance(300)
    live.enter("schedule", "EXT")
    settled(live).run.advance(300)
    assert caption_of(CumulativeRecord, live.model).count("withdrawn") == 1
    assert " only. Last " in caption_of(Preference, live.model)


def test_a_message_about_schedules_keeps_that_word():
    assert "a schedule such as" in chamber(schedule="con VI 10 EXT").errors["schedule"]
