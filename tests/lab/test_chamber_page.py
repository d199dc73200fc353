import base64
import io
import json
import re
from urllib.parse import urlencode

import numpy as np
import pytest
from lab_browser import PHONE
from matplotlib.image import imread
from playwright.sync_api import expect

from operantlab.analysis.colors import ALTERNATIVES
from operantlab.models import Chamber

BLUE = ALTERNATIVES[0]


def test_play_makes_the_record_grow_and_pause_step_and_reset_work(visit):
    tab = visit("chamber").ready()
    empty = tab.ink("Cumulative record", BLUE)
    tab.play_to(1000)
    assert tab.ink("Cumulative record", BLUE) > empty + 50
    expect(tab.caption("Preference")).to_contain_text("% of responses")
    paused = tab.tick
    tab.button("Step").press("Enter")
    expect(tab.clock).to_have_text(f"Tick {paused + 1:,}")
    tab.press("Reset")
    expect(tab.clock).to_have_text("Tick 0")


def test_play_goes_on_after_an_answer_that_these_controls_did_not_ask_for(visit):
    tab = visit("chamber").ready()
    # When the browser builds the controls again, the answer to the old ones' last request goes to the new ones.
    tab.page.locator(".lab-player").evaluate("player => player.__vue__.ask({ number: 7, count: 3 })")
    expect(tab.clock).to_have_text("Tick 3")
    tab.play_to(100)
    assert tab.tick >= 100


def test_changes_apply_without_a_reset_and_the_take_away_repeats_them(visit):
    tab = visit("chamber").ready()
    tab.play_to(300)
    changed = tab.tick
    tab.enter("Notation", "conc EXT RI 5")
    tab.field("Mutation rate slider").press("ArrowRight")
    expect(tab.page).to_have_url(re.compile(f"mutation_rate@{changed}=0.105"))
    tab.play_to(changed + 1000)

    events, script, made = tab.table("Events CSV"), tab.download("Python"), {}
    exec(script, made)
    assert b"mutation_rate=0.105" in script
    assert events["tick"].max() == tab.tick
    assert set(events.query(f"tick > {changed} and reinforcers > 0")["source"]) == {1}
    assert events["behavior"].tolist() == made["events"]["behavior"].tolist()
    picture = imread(io.BytesIO(tab.download("Figure")))
    assert picture.shape[1] > 2000
    assert (picture[..., :3] < 0.5).any()


def test_the_labels_of_changes_do_not_cover_each_other(visit):
    tab = visit("chamber").ready()
    for interval in range(11, 17):
        tab.press("Step")
        tab.enter(*(("FDF mean", interval) if interval % 2 else ("Left RI", interval)))
    expect(tab.field("Notation")).to_have_value("conc RI 16 RI 60")
    rows = [y for text, y in tab.written_on("Cumulative record") if text.startswith(("FDF", "conc"))]
    assert len(set(rows)) == len(rows) > 2


def test_bad_input_gets_a_message_beside_its_control_and_the_run_survives(visit):
    tab = visit("chamber").ready()
    tab.press("Step")
    for label, text, message in [
        ("Notation", "conc RI 30 <b>RJ</b> 60", "<b>RJ</b>"),
        ("Mutation rate", "10", "For 10%, write 0.1"),
        ("Seed", "-1", "Seed must be a whole number"),
    ]:
        tab.enter(label, text)
        expect(tab.alert(label)).to_contain_text(message)
    tab.press("Step")
    expect(tab.clock).to_have_text("Tick 2")
    tab.press("Default settings")
    expect(tab.page.get_by_role("alert")).to_have_count(0)
    expect(tab.field("Notation")).to_have_value("conc RI 30 RI 60")


def test_a_schedule_that_needs_a_new_organism_waits_for_reset(visit):
    tab = visit("chamber").ready()
    tab.press("Step")
    tab.enter("Notation", "conc" + " RI 20" * 5)
    expect(tab.page.get_by_role("alert")).to_contain_text("Press Reset")
    expect(tab.clock).to_have_text("Tick 1")
    tab.press("Reset")
    expect(tab.caption("Cumulative record")).to_contain_text("Key 5 0 (0)")
    expect(tab.page.get_by_role("alert")).to_have_count(0)


def test_each_tab_has_its_own_model_and_two_kinds_run_side_by_side(visit):
    other, tab = visit("chamber", PHONE).ready(), visit("chamber").ready()
    tab.enter("FDF mean", 20)
    tab.choose("Second kind", "Q-learning")
    tab.chart("Q-learning: Q-values").wait_for(timeout=180_000)
    tab.ready().play_to(40_000, speed=8)
    assert tab.ink("ETBD: Population", BLUE) > 0
    assert tab.ink("Q-learning: Q-values", BLUE) > 50
    other.press("Step")
    expect(other.clock).to_have_text("Tick 1")
    expect(other.field("FDF mean")).to_have_value("40")


def test_one_drag_of_a_slider_is_one_change(visit):
    tab = visit("chamber").ready()
    tab.play_to(50, speed=4)
    tab.field("Speed").fill("5")
    tab.press("Play")
    box, mouse = tab.field("Left RI slider").bounding_box(), tab.page.mouse
    mouse.move(box["x"] + 40, box["y"] + 9)
    mouse.down()
    for x in range(60, 200, 30):
        mouse.move(box["x"] + x, box["y"] + 9)
        tab.wait_for_tick(tab.tick + 110)
    mouse.up()
    tab.press("Pause")
    tab.field("Whole run").check()
    schedule = f"conc RI {tab.field('Left RI').input_value()} RI 60"
    expect(tab.field("Notation")).to_have_value(schedule)
    tab.play_to(tab.tick + 1)
    assert tab.table("Totals CSV")["schedule"].tolist() == ["conc RI 30 RI 60", schedule]
    assert [change["value"] for change in json.loads(tab.download("Save run"))["changes"]] == [schedule]
    assert [
        text for text, _ in tab.written_on("Cumulative record") if text.startswith(("conc", "Phase"))
    ] == [schedule]


def test_the_same_charts_play_in_stock_solaraviz_at_full_speed_and_in_a_narrow_window(visit):
    tab = visit("solaraviz").ready()
    record = tab.caption("Cumulative record")
    tab.page.get_by_role("slider").first.press("Home")
    for _ in range(4):
        tab.press("▶")
        expect(record).not_to_have_text(record.inner_text())
        tab.press("❚❚")
    tab.press("Reset")
    expect(record).to_contain_text("Left 0 (0), Right 0 (0)")
    expect(tab.page.locator("body")).not_to_contain_text("Too many renders")
    tab.page.set_viewport_size({"width": 800, "height": 700})
    expect(tab.button("Step")).to_be_hidden()  # the drawer slides shut
    tab.page.locator(".v-app-bar__nav-icon").click()
    tab.press("Step")
    expect(record).not_to_contain_text("Left 0 (0), Right 0 (0)")
    tab.page.mouse.click(700, 150)
    expect(tab.button("Step")).to_be_hidden()


def test_an_experiment_in_sessions_ends_by_its_criterion_and_names_stay_text(visit):
    method = '"<b>A</b>": conc CRF CRF in "=1+1" for 9 sessions of 20 or until stable 3'
    tab = visit("chamber?" + urlencode({"agent": "q", "schedule": method})).ready()
    tab.press("Play")
    expect(tab.clock).to_contain_text("the end")
    sessions = tab.table("Sessions CSV")
    assert sessions["ticks"].sum() == int(re.search(r"\d+", tab.clock.inner_text())[0])
    assert sessions[["phase_name", "stimulus_name"]].iloc[0].tolist() == ["<b>A</b>", "'=1+1"]


def test_a_schedule_is_checked_and_drawn_at_the_chosen_length_of_tick(visit):
    tab = visit("chamber").ready()
    tab.enter("Notation", "conc VI 30 VI 60 COD 1.5")
    expect(tab.alert("Notation")).to_contain_text("Set “Tick length (s)” to 0.5.")
    tab.enter("Tick length (s)", 0.25)
    expect(tab.clock).to_have_text("Tick 0 (0 s)")
    tab.enter("Notation", "conc VI 30 VI 60 COD 1.5")
    expect(tab.alert("Notation")).to_have_count(0)
    tab.play_to(400)
    expect(tab.clock).to_have_text(f"Tick {tab.tick:,} ({tab.tick // 4:,} s)")
    expect(tab.caption("Preference")).to_contain_text("last 750 s")
    assert "Seconds" in [text for text, _ in tab.written_on("Cumulative record")]


FOUR = ["FR 20", "VR 20", "FI 30", "VI 30"]


def marks_on(tab, title):
    """A chart's axes, and the coordinates of each of its marks."""
    plot = json.loads(tab.chart(title).evaluate("canvas => canvas.closest('figure').__vue__.plot"))
    for mark in plot["marks"]:
        mark |= {name: np.frombuffer(base64.b64decode(text)) for name, text in mark["at"].items()}
    return plot


@pytest.mark.parametrize("agent", ["q", "etbd"])
def test_the_four_records_are_those_of_four_plain_chambers_on_one_scale(visit, agent):
    tab = visit(f"chamber?agent={agent}").ready()
    tab.choose("Preset", "FR, VR, FI and VI")
    expect(tab.chart("VI 30")).to_be_visible()
    expect(tab.clock).to_have_text("Tick 0")
    tab.play_to(900)
    end, saved, made = tab.tick, tab.table("Events CSV"), {}
    exec(tab.download("Python"), made)
    assert made["events"]["behavior"].tolist() == saved["behavior"].tolist()
    for number, schedule in enumerate(FOUR, 1):
        alone = Chamber(schedule, agent, ticks=end, rng=1, events=True)
        alone.run_model()
        events, plot = alone.events(), marks_on(tab, schedule)
        assert saved.query(f"chamber == {number}")["behavior"].tolist() == events["behavior"].tolist()
        assert (plot["x"]["low"], plot["x"]["high"], plot["y"]["high"]) == (
            end - 300,
            end,
            pytest.approx(112),
        )
        pen, pips = plot["marks"][0], plot["marks"][2]
        assert pen["y"].tolist() == ((events["behavior"] == 0).cumsum() % 100).tail(300).tolist()
        assert pips["x"].tolist() == events.tail(300).query("reinforcers > 0")["tick"].tolist()
    tab.enter("Notation", "FR 5 | | FI 5")
    expect(tab.alert("Notation")).to_contain_text("up to 4 schedules")
    tab.choose("Preset", "One key")
    expect(tab.chart("Cumulative record")).to_be_visible()
    expect(tab.clock).to_have_text("Tick 0")


def test_a_change_reaches_every_chamber_and_a_saved_run_of_several_opens_again(visit):
    tab = visit("chamber?" + urlencode({"agent": "q+etbd", "schedule": "RI 5|RI 5|FR 2"})).ready()
    tab.play_to(200)
    tab.enter("Temperature τ", 5)
    tab.play_to(tab.tick + 300)
    events, run, end = tab.table("Events CSV"), tab.download("Save run"), tab.tick
    first, second, third = (rows["behavior"].tolist() for _, rows in events.groupby("chamber"))
    assert first == second != third
    expect(tab.chart("ETBD: FR 2")).to_be_visible()
    tab.press("Default settings")
    expect(tab.chart("Cumulative record")).to_be_visible()
    tab.give("Open run", "chamber-run.json", run)
    expect(tab.clock).to_have_text(f"Tick {end:,}")
    assert tab.table("Events CSV").equals(events)


def test_the_curve_of_the_expectancy_organism_is_its_own(visit):
    tab = visit("chamber?agent=expectancy&schedule=FI+30").ready()
    expect(tab.field("Timing")).to_be_visible()
    tab.play_to(3000, speed=7)
    alone = Chamber("FI 30", "expectancy", ticks=tab.tick, rng=1)
    alone.run_model()
    organism, (curve, *_, present) = alone.organisms[0], marks_on(tab, "What it expects")["marks"]
    assert curve["y"] == pytest.approx(organism.expected_over_time(curve["x"])[:, 0])
    assert present["x"].tolist() == [organism.seconds_since_reinforcer]
