"""A teacher prepares a run, keeps it, and gives it to a class."""

import io
import json
import re

import pandas as pd
from lab_browser import Tab
from matplotlib.image import imread
from playwright.sync_api import expect

from operantlab.models import Chamber


def test_a_link_opens_pythons_run_in_a_second_browser(visit, browser, lab):
    tab = visit("chamber").ready()
    tab.enter("Notation", "conc RI 20 RI 120")
    tab.enter("Mutation rate", 0.2)
    tab.enter("Seed", 42)
    expect(tab.page).to_have_url(f"{lab}/chamber?schedule=conc+RI+20+RI+120&mutation_rate=0.2&seed=42")
    with browser.new_context() as another:
        student = Tab(another.new_page(), lab, tab.page.url.removeprefix(f"{lab}/")).ready()
        expect(student.field("Right RI")).to_have_value("120")
        student.play_to(300)
        events = student.table("Events CSV")
    model = Chamber("conc RI 20 RI 120", mutation_rate=0.2, rng=42, ticks=len(events), events=True)
    model.run_model()
    pd.testing.assert_frame_equal(events, model.events(), check_dtype=False)


def test_a_class_watches_a_prepared_run_from_a_link_and_replays_it_at_the_same_speed(visit, lab):
    link = "chamber?agent=q&seed=2&tau@2=0.5&schedule@40=conc+RI+60+RI+30"
    tab = visit(link).ready()
    words, temperature = tab.page.locator(".lab-changes"), tab.field("Temperature τ")
    expect(words).to_have_text("2 changes are still to come. The next is after tick 2: Temperature τ 0.5")
    opening = temperature.input_value()
    tab.play_to(50, speed=5)
    expect(temperature).to_have_value("0.5")
    expect(tab.field("Left RI")).to_have_value("60")
    expect(tab.page).to_have_url(f"{lab}/{link}")
    tab.press("Reset")
    expect(words).to_contain_text("began afresh")
    expect(tab.page).to_have_url(f"{lab}/chamber?agent=q&schedule=conc+RI+60+RI+30&tau=0.5&seed=2")
    tab.page.reload()
    tab.press("Replay")
    expect(words).to_contain_text("2 changes are still to come")
    expect(temperature).to_have_value(opening)
    expect(tab.field("Speed")).to_have_value("5")


def test_the_run_outlasts_the_menu_back_and_a_reload_and_a_link_starts_afresh(visit, lab):
    tab = visit("chamber?seed=3").ready()
    tab.press("Step")
    tab.enter("FDF mean", 25)
    expect(tab.page).to_have_url(re.compile("fdf_mean@1=25"))

    def still_there():
        expect(tab.clock).to_have_text("Tick 1")
        expect(tab.field("FDF mean")).to_have_value("25")
        expect(tab.page).to_have_url(f"{lab}/chamber?seed=3&fdf_mean@1=25")

    for come_back in (tab.page.go_back, lambda: tab.go("Watch", "Chamber")):
        tab.go("Build", "Your model")
        expect(tab.page).to_have_url(f"{lab}/yours")
        come_back()
        still_there()
    tab.page.reload()
    still_there()
    tab.page.goto(f"{lab}/chamber?seed=3")
    expect(tab.clock).to_have_text("Tick 0")
    expect(tab.field("FDF mean")).to_have_value("40")


def test_files_saved_while_it_plays_describe_one_run_which_opens_again(visit):
    tab = visit("chamber?seed=8").ready()
    tab.press("Step")
    tab.enter("FDF mean", 25)
    tab.press("Play")
    tab.wait_for_tick(30)
    events, totals, run, made = tab.table("Events CSV"), tab.table("Totals CSV"), tab.download("Save run"), {}
    exec(tab.download("Python"), made)
    assert len(events) == totals["ticks"].sum() == made["model"].tick == json.loads(run)["tick"] == tab.tick

    tab.page.evaluate(
        """() => {
            const context = CanvasRenderingContext2D.prototype, write = context.fillText;
            window.texts = [];
            context.fillText = function (text, ...place) { texts.push(text), write.call(this, text, ...place); };
        }"""
    )
    assert imread(io.BytesIO(tab.download("Figure"))).shape[1] > 2000
    words = " ".join(tab.page.evaluate("texts"))
    for part in (
        "Responses (reinforcers)",
        "Notation: conc RI 30 RI 60",
        "FDF mean: 40",
        "Seed: 8",
        "tick 1, FDF mean: 25",
    ):
        assert part in words

    other = visit("chamber").ready()
    other.give("Open run", "chamber-run.json", run)
    expect(other.field("FDF mean")).to_have_value("25")
    pd.testing.assert_frame_equal(other.table("Events CSV"), events)


def test_play_goes_on_after_a_dropped_connection(visit):
    tab = visit("chamber").ready()
    tab.press("Play")
    tab.wait_for_tick(20)
    tab.page.evaluate("solara.debug.dropConnection()")
    tab.page.wait_for_function("solara.debug.reconnectCount > 0")
    tab.wait_for_tick(tab.tick + 50)
    tab.faults[:] = [fault for fault in tab.faults if "WebSocket is already in" not in fault]
    assert tab.table("Events CSV")["tick"].tolist() == list(range(1, tab.tick + 1))


def test_a_whole_task_can_be_done_by_keyboard(visit):
    tab = visit("")
    keys = tab.page.keyboard

    def reach(target):
        expect(target).to_be_visible()
        for _ in range(60):
            if target.evaluate("element => element === document.activeElement"):
                return
            keys.press("Tab")
        raise AssertionError(f"Tab never reaches {target}")

    reach(tab.button("Watch"))
    for key in ("Enter", "Tab", "Enter"):
        keys.press(key)
    reach(tab.ready().button("Step"))
    keys.press("Space")
    reach(tab.field("Left RI slider"))
    keys.press("ArrowRight")
    expect(tab.field("Notation")).to_have_value("conc RI 35 RI 60")
    reach(tab.button("Python"))
    with tab.page.expect_download() as saved:
        keys.press("Enter")
    assert b"pacer.advance(1)\nmodel.set(schedule='conc RI 35 RI 60')" in saved.value.path().read_bytes()
