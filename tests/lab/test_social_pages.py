import re
from itertools import combinations

import pytest
from lab_browser import PHONE
from playwright.sync_api import expect

from operantlab.analysis.colors import ALTERNATIVES
from operantlab.views.components.plot import Axis, Plot

BLUE, ORANGE = ALTERNATIVES[:2]


def percent(tab, chart, words):
    return int(re.search(rf"(\d+)% {words}", tab.caption(chart).inner_text())[1])


def repeated_by_its_script(tab):
    events, made = tab.table("Events CSV"), {}
    exec(tab.download("Python"), made)
    return events["behavior"].tolist() == made["events"]["behavior"].tolist()


def test_a_switch_turns_the_class_round_without_a_reset_and_the_script_repeats_it(visit):
    tab = visit("classroom").ready()
    tab.play_to(1000)
    assert percent(tab, "Everyone", "disruptive") > 5
    assert min(tab.ink("The class", BLUE), tab.ink("The class", ORANGE)) > 50
    switched = tab.tick
    tab.field("Differential reinforcement").press("Space")
    tab.play_to(switched + 2000)
    events = tab.table("Events CSV")
    assert events.query("phase_name == 'differential'")["tick"].min() == switched + 1
    totals = tab.table("Totals CSV")
    assert totals["phase_name"].unique().tolist() == ["baseline", "differential"]
    assert totals["B_disruptive"].sum() == (events["behavior_name"] == "disruptive").sum()
    disruptive = 100 * (events["behavior"] == 1).groupby(events["tick"]).mean()
    assert percent(tab, "Everyone", "disruptive") == pytest.approx(disruptive.tail(100).mean(), abs=0.51)
    assert disruptive.tail(500).mean() < disruptive.loc[:switched].mean() / 2  # wherever Pause landed
    assert repeated_by_its_script(tab)

    tab.choose("Watch", "No. 7, ETBD")
    own = events.query("AgentID == 7").tail(100)
    expect(tab.caption("No. 7")).to_contain_text(f": {(own['behavior'] == 0).sum()}% on task")
    tab.enter("Of each kind", 5000)
    expect(tab.alert("Of each kind")).to_contain_text("The lab goes up to 60")
    assert tab.tick == events["tick"].max()


def test_a_short_horizon_ends_cooperation_and_players_can_sit_on_a_network(visit):
    tab = visit("cooperation", PHONE).ready()
    tab.play_to(800)
    before = percent(tab, "Q-learning: all 10", "cooperate")
    tab.enter("Discount factor γ", 0)
    tab.enter("Payoffs T/R/P/S", "5/3")
    expect(tab.alert("Payoffs T/R/P/S")).to_contain_text("four numbers")
    tab.play_to(tab.tick + 800)
    assert percent(tab, "Q-learning: all 10", "cooperate") < before - 15
    tab.choose("Pairing", "network")
    expect(tab.clock).to_have_text("Tick 0")
    tab.ready().press("Step")
    expect(tab.caption("The players")).to_contain_text(re.compile(r"Now: \d+ cooperate"))
    assert tab.page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


def test_foragers_follow_the_food_when_the_patches_change(visit):
    tab = visit("foraging").ready()
    tab.play_to(600)
    before = percent(tab, "Group matching", "of foragers")
    tab.enter("Patches", "conc EXT RI 2")
    tab.play_to(tab.tick + 2000)
    assert percent(tab, "Group matching", "of food") == 0
    assert percent(tab, "Group matching", "of foragers") < before - 15
    assert sum(map(int, re.findall(r"(\d+) (?:in|on)", tab.caption("The field").inner_text()))) == 30


def test_a_value_that_a_new_model_refuses_gets_the_models_message_and_the_run_stays(visit):
    tab = visit("cooperation?agent=tft").ready()
    tab.press("Step")
    tab.enter("Of each kind", 7)
    expect(tab.alert("Of each kind")).to_contain_text("7 players cannot be paired")
    expect(tab.field("Of each kind")).to_have_value("7")
    expect(tab.clock).to_have_text("Tick 1")
    tab.enter("Of each kind", 8)
    expect(tab.caption("The players")).to_contain_text("8 organisms")
    expect(tab.page.get_by_role("alert")).to_have_count(0)


def test_a_group_models_page_plays_and_a_scale_lost_in_rounding_does_not_freeze_it(visit):
    tab = visit("decision").ready()
    tab.play_to(100)
    expect(tab.caption("Right so far")).to_contain_text("least noisy member")
    tab.chart("Right so far").evaluate(
        """canvas => {
            const chart = canvas.closest("figure").__vue__, plot = JSON.parse(chart.plot);
            Object.assign(plot.y, {low: 1.25, high: 1.2500000000000002});
            chart.plot = JSON.stringify(plot);
        }"""
    )
    assert not [text for text, _ in tab.written_on("Right so far") if text.startswith("0.2")]


def test_a_crowded_charts_texts_stay_inside_it_and_apart_and_the_latest_change_keeps_its_label(visit):
    long = "a name that goes on for much too long " * 3
    plot = Plot(f"Title {long}", Axis(f"Across {long}", 0, 100), Axis("", -0.5, 1.5, ["Short", long]))
    for k in range(12):
        plot.line((0, 100), 0, label=f"Line {k} of the twelve")
        plot.phase_line(40 + 2 * k, f"Change {k}")
    written = (
        visit("decision", PHONE)
        .ready()
        .chart("Right so far")
        .evaluate(
            """(canvas, plot) => {
                let chart = canvas.closest("figure").__vue__;
                while (!chart.plot) chart = chart.$children[0];
                chart.plot = plot;
                const c = document.createElement("canvas").getContext("2d"), texts = [];
                c.fillText = (text, x, y, most = Infinity) => {
                    const width = Math.min(c.measureText(text).width, most);
                    const left = x - width * {left: 0, center: 0.5, right: 1}[c.textAlign];
                    texts.push([text, left, left + width, y]);
                };
                return canvas.paint(c, 300, 170), texts;
            }""",
            plot.json(),
        )
    )
    assert all(left > -1 and right < 302 and 0 < y < 170 for _, left, right, y in written), written
    for (one, left, right, y), (other, start, end, at) in combinations(written, 2):
        assert right <= start or end <= left or abs(y - at) >= 11, (one, other)
    texts = [text for text, *_ in written]
    assert "Change 11" in texts and any(re.fullmatch(r"\+\d+ more", text) for text in texts)
