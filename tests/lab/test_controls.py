"""A control shows the value in use, or plainly shows what was refused."""

import re

import pytest
import solara
from playwright.sync_api import expect

from operantlab.agents import KINDS
from operantlab.engine.parameters import Integer, Number
from operantlab.views.components.controls import Control, Intervals
from operantlab.views.live import LiveRun
from operantlab.views.pages import all_pages
from operantlab.views.pages.chamber import LiveChamber
from operantlab.views.settings import Entry, Settings, as_text

SETUPS = {page.name: page.setup for page in all_pages() if hasattr(page, "setup")}


def settled(live):
    live.job.ended.wait()
    return live


def fields(*controls):
    """What the browser is given for these controls, by label."""
    box, context = solara.render(solara.Div(children=list(controls)), handle_error=False)
    widgets, found = [box], {}
    for widget in widgets:
        widgets += getattr(widget, "children", [])
        if hasattr(widget, "field"):
            found[widget.field["label"]] = widget.field
    context.close()
    return found


def field_of(settings, name):
    return fields(Control(settings, name))[settings.label(name)]


def reaches(field):
    return field["slider"][0] <= float(field["value"]) <= field["slider"][1]


@pytest.mark.parametrize("page", SETUPS)
def test_every_slider_reaches_its_value_and_offers_nothing_that_is_refused(page):
    live = settled(LiveRun(SETUPS[page]))
    shown = {name: field_of(live, name) for name in live.parameters if live.applies(name)}
    sliders = {name: field for name, field in shown.items() if "slider" in field}
    assert sliders
    for name, field in sliders.items():
        assert reaches(field), name
        for end in field["slider"][:2]:
            assert live.read(name, end) == end


def test_every_slider_reaches_a_value_that_is_typed_or_comes_from_a_link():
    offers = [setup.offer({}) for setup in SETUPS.values()]
    offers += [LiveChamber.setup.offer({"agent": kind}) for kind in KINDS]
    numbers, beyond = {p for offer in offers for p in offer.values() if isinstance(p, Number)}, 0
    for parameter in numbers:
        for value in (parameter.low, parameter.high):
            typed, linked = (Settings(lambda given, parameter=parameter: {"x": parameter}) for _ in range(2))
            typed.enter("x", as_text(value))
            linked.follow(typed.query())
            for settings in (typed, linked):
                if "slider" in (field := field_of(settings, "x")):
                    assert reaches(field), parameter.meaning
                    beyond += not parameter.slider[0] <= field["value"] <= parameter.slider[1]
    assert beyond > 20
    chamber = Settings(LiveChamber.setup.offer)
    chamber.follow("schedule=conc+RI+2+RI+900")
    assert [field["slider"][:2] for field in fields(*Intervals(chamber)).values()] == [(2, 180), (5, 900)]


def test_a_count_goes_up_to_a_default_beyond_its_slider_and_a_slider_stops_before_an_excluded_end():
    offered = {
        "size": Integer(200, 1, 10**6, "", slider=(1, 50, 1)),
        "rate": Number(0.5, 0, 1, "", exclude=0),
    }
    settings = Settings(lambda given: offered)
    settings.follow("size=10")
    settings.enter("size", 200)
    assert (settings.errors, settings.value("size")) == ({}, 200)
    settings.enter("size", 201)
    assert "goes up to 200" in settings.errors["size"]
    assert field_of(settings, "rate")["slider"] == (0.01, 1, 0.01)


def test_a_number_that_was_typed_is_shown_with_all_its_digits():
    settings = Settings(LiveChamber.setup.offer)
    settings.enter("fdf_mean", "1234.567")
    assert field_of(settings, "fdf_mean")["value"] == 1234.567


def test_mending_one_field_takes_the_entry_that_it_had_made_wrong():
    live = settled(LiveRun(LiveChamber.setup))
    live.enter("schedule", "conc VI 30 VI 60 COD 1.5")
    field = field_of(settled(live), "schedule")
    assert (field["value"], field["refused"]) == ("conc RI 30 RI 60", "conc VI 30 VI 60 COD 1.5")
    assert field["error"].endswith("Set “Tick length (s)” to 0.5.")
    live.enter("tick_seconds", 0.5)
    assert (settled(live).errors, live.value("schedule")) == ({}, "conc VI 30 VI 60 COD 1.5")


def test_an_error_stays_until_its_own_parameter_is_set_by_any_control():
    live = settled(LiveRun(LiveChamber.setup))
    live.run.advance(1)
    live.enter("schedule", "conc RJ")
    live.enter("fdf_mean", 25)
    assert list(settled(live).errors) == ["schedule"]
    live.take("Left RI", Entry("schedule", "45", lambda: "conc RI 45 RI 60"))
    assert (settled(live).errors, live.value("schedule")) == ({}, "conc RI 45 RI 60")


def test_both_kinds_are_tagged_as_restarting():
    tagged = fields(Control(settled(LiveRun(LiveChamber.setup)), "agent"))
    assert {label: field["restarts"] for label, field in tagged.items()} == {
        "Agent": True,
        "Second kind": True,
    }


def test_a_field_and_its_slider_show_what_is_in_use_after_a_refusal_a_reload_and_a_reset(visit):
    tab = visit("chamber?fdf_mean=1000.5").ready()
    field, slider = tab.field("FDF mean"), tab.field("FDF mean slider")
    expect(slider).to_have_value("1000.5")
    slider.press("Home")
    expect(tab.page).to_have_url(re.compile("fdf_mean=5&"))
    slider.press("End")
    expect(field).to_have_value("1000.5")
    for text in ("42.5", "42,50"):  # the second changes nothing
        tab.enter("FDF mean", text)
        expect(field).to_have_value("42.5")
    tab.enter("FDF mean", -3)
    for then in (tab.page.reload, lambda: tab.press("Reset")):
        expect(tab.alert("FDF mean")).to_contain_text("Still in use: 42.5")
        expect(field).to_have_value("-3")
        expect(slider).to_have_value("42.5")
        then()
    expect(field).to_have_value("42.5")
    expect(tab.page.get_by_role("alert")).to_have_count(0)
