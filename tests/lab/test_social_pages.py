import io
import re
from pathlib import Path

import pandas as pd
import pytest
from lab_browser import PHONE, serving
from playwright.sync_api import expect

from operantlab.analysis.colors import ALTERNATIVES

BLUE, ORANGE = ALTERNATIVES[:2]
FAMILY = (Path(__file__).parents[2] / "examples" / "family.py").read_text(encoding="utf-8")


def percent(tab, chart, words):
    return int(re.search(rf"(\d+)% {words}", tab.caption(chart).inner_text())[1])


def alert(tab, label):
    return tab.page.locator(".lab-field", has=tab.field(label)).get_by_role("alert")


def repeated_by_its_script(tab):
    events, made = pd.read_csv(io.BytesIO(tab.download("Events CSV"))), {}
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
    events = pd.read_csv(io.BytesIO(tab.download("Events CSV")))
    assert events.query("phase == 2")["tick"].min() == switched + 1
    disruptive = 100 * (events["behavior"] == 1).groupby(events["tick"]).mean()
    assert percent(tab, "Everyone", "disruptive") == pytest.approx(disruptive.tail(100).mean(), abs=0.51)
    assert disruptive.tail(500).mean() < disruptive.loc[:switched].mean() / 2  # wherever Pause landed
    assert repeated_by_its_script(tab)

    tab.choose("Watch", "No. 7, ETBD")
    own = events.query("AgentID == 7").tail(100)
    expect(tab.caption("No. 7")).to_contain_text(f": {(own['behavior'] == 0).sum()}% on task")
    tab.enter("Of each kind", 5000)
    expect(alert(tab, "Of each kind")).to_contain_text("The lab goes up to 60")
    assert tab.tick == events["tick"].max()


def test_a_short_horizon_ends_cooperation_and_players_can_sit_on_a_network(visit):
    tab = visit("cooperation", PHONE).ready()
    tab.play_to(800)
    before = percent(tab, "Everyone", "cooperate")
    tab.enter("Discount factor γ", 0)
    tab.enter("Payoffs T/R/P/S", "5/3")
    expect(alert(tab, "Payoffs T/R/P/S")).to_contain_text("four numbers")
    tab.play_to(tab.tick + 800)
    assert percent(tab, "Everyone", "cooperate") < before - 15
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


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """A model file, which the server reads again on each visit, and the server's address."""
    file = tmp_path_factory.mktemp("models") / "my model.py"
    file.write_text(FAMILY, encoding="utf-8")
    with serving(file) as address:
        yield file, address


def test_serving_a_file_opens_its_model_with_space_controls_and_plots(visit, served):
    file, address = served
    file.write_text(FAMILY, encoding="utf-8")
    tab = visit("", address=address).ready()
    expect(tab.page.get_by_role("heading", name="Family")).to_be_visible()
    tab.play_to(100)
    tab.enter("Warmth", 1)
    tab.play_to(tab.tick + 100)
    expect(tab.caption("The group")).to_contain_text(re.compile(r"\d+ ask, \d+ whine, \d+ give"))
    assert b"warmth=1.0" in tab.download("Python")
    assert repeated_by_its_script(tab)


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("def make_space(self):", "def make_space(self)", r"my model.py, line \d+: SyntaxError"),
        ("self.warmth", "self.wramth", r"my model.py, line \d+: AttributeError: .*wramth"),
    ],
)
def test_a_mistake_in_a_model_file_is_named_with_its_line(visit, served, right, wrong, message):
    file, address = served
    file.write_text(FAMILY.replace(right, wrong), encoding="utf-8")
    tab = visit("", address=address)
    expect(tab.page.get_by_role("alert")).to_contain_text(re.compile(message))
    expect(tab.page.locator("body")).not_to_contain_text("Traceback")
