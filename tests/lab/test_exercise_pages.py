"""The Shaping, Clinic and Phenomena pages in a browser."""

import re

from lab_browser import PHONE
from playwright.sync_api import expect

from operantlab.agents import KINDS

COUNT_CLOCKS = """() => {
    window.clocks = new Set();
    const look = () => document.querySelectorAll("[role=timer]").forEach((clock) => clocks.add(clock));
    new MutationObserver(look).observe(document.body, { childList: true, subtree: true });
}"""


def tab_to(tab, name, key="Tab"):
    for _ in range(40):
        tab.page.keyboard.press(key)
        if tab.page.evaluate("document.activeElement.innerText.trim()") == name:
            return
    raise AssertionError(f"Tab does not reach {name}")


def test_the_space_bar_reinforces_the_behavior_on_view_or_at_first_the_one_before(visit):
    tab = visit("shaping").ready()
    # The test sets the time.
    tab.page.evaluate("window.time = performance.now(); performance.now = () => time")
    tab.press("Step")
    expect(tab.clock).to_have_text("Tick 1")
    tab.page.evaluate("time += 600")
    tab.page.keyboard.press("Space")  # with the focus still on Step
    expect(tab.caption("The chamber")).to_contain_text("and is reinforced")
    for tick in range(2, 9):
        tab.press("Step")
        expect(tab.clock).to_have_text(f"Tick {tick}")
        expect(tab.caption("The chamber")).not_to_contain_text("reinforced")
        if tick == 5:
            tab.page.evaluate("time += 200")
            tab.page.get_by_role("button", name="Reinforce").click()
    assert tab.table("Events CSV").query("reinforcers > 0")["tick"].tolist() == [1 + 2, 5 + 1]
    assert tab.page.url.endswith("/shaping?seed=1")


def test_the_space_bar_reinforces_after_any_button_or_menu_and_the_scores_stay(visit):
    tab = visit("shaping").ready()
    keyboard, rat = tab.page.keyboard, tab.caption("The chamber")
    scores = tab.page.get_by_role("list", name="Scores with this rat").get_by_role("listitem")
    tab.press("New seed")
    expect(tab.field("Seed")).not_to_have_value("1")
    seed = tab.ready().field("Seed").input_value()
    keyboard.press("Space")
    expect(rat).to_contain_text("and is reinforced")
    expect(tab.field("Seed")).to_have_value(seed)
    for tick in (1, 2):
        tab.press("Step")
        expect(tab.clock).to_have_text(f"Tick {tick}")
    tab.press("Reset")
    expect(rat).to_have_text(re.compile("^At tick 2 (?!.*reinforced)"))
    tab.field("Trainer").focus()
    tab.choose("Trainer", "Presses only")
    expect(tab.page).to_have_url(re.compile("trainer=lever"))
    keyboard.press("Space")
    expect(rat).to_contain_text("and is reinforced")
    tab.press("Step")
    expect(scores).to_have_text(
        [
            "Presses only. Not shaped yet in 1 tick, with 0 reinforcers.",
            "You. Not shaped in 2 ticks, with 1 reinforcer.",
        ]
    )


def test_the_space_bar_still_reinforces_after_a_setting_was_changed(visit):
    tab = visit("shaping").ready()
    tab.enter("Mutation rate", 0.2)
    expect(tab.page).to_have_url(re.compile("mutation_rate=0.2"))
    tab.page.keyboard.press("Space")
    expect(tab.caption("The chamber")).to_contain_text("and is reinforced")
    expect(tab.field("Mutation rate")).to_have_value("0.2")


def test_a_case_is_solved_by_keyboard_and_the_truth_comes_last(visit):
    tab = visit("clinic?analysis_sessions=2").ready()
    expect(tab.page.locator(".lab-idle")).to_have_count(0)
    keyboard, panel = tab.page.keyboard, tab.page.locator(".lab-questions")
    for name, then in (
        ("Play", "What is the function"),
        ("Escape", "Which treatment"),
        ("Teach asking for a break", "Baseline"),
    ):
        tab.field("Speed").fill("0" if then == "Baseline" else "3")  # slowly, to leave time for Pause
        tab_to(tab, name, "Shift+Tab" if name == "Play" else "Tab")
        keyboard.press("Enter")
        expect(panel).to_contain_text(then)
        expect(panel).not_to_contain_text("truth")
    expect(tab.button("Pause")).to_be_focused()
    keyboard.press("Enter")
    expect(tab.page.locator(".lab-player")).not_to_have_attribute("aria-busy", "true")
    paused_at = tab.clock.inner_text()
    tab.page.reload()
    expect(tab.ready().clock).to_have_text(paused_at)
    tab.field("Speed").fill("3")
    tab.press("Play")  # it would be Pause, had the case gone on by itself
    expect(panel).to_contain_text("The truth: escape. You named it.", timeout=90_000)
    assert {"Analysis", "Training", "Requests"} <= {
        text for text, _ in tab.written_on("The client’s sessions")
    }
    assert tab.page.url.endswith("/clinic?analysis_sessions=2&seed=1")
    tab.page.reload()
    expect(panel).to_contain_text("The truth: escape")
    tab.press("Replay")
    expect(tab.clock).to_have_text("Session 0 of the assessment")
    tab.press("Play")
    expect(tab.clock).to_have_text(re.compile(r"^Session \d+, the end$"), timeout=90_000)
    tab_to(tab, "Next client")
    keyboard.press("Enter")
    expect(panel).to_contain_text("Press Play")


def test_a_cell_of_the_scoreboard_plays_beside_its_control_and_a_slider_changes_its_verdict(visit):
    tab = visit("phenomena")
    tab.button("Acquisition, ETBD: shows").focus()
    tab.page.keyboard.press("ArrowDown")
    tab.page.evaluate(COUNT_CLOCKS)
    tab.page.keyboard.press("Enter")
    expect(tab.ready().clock).to_have_text("Tick 6,000, the end", timeout=90_000)
    expect(tab.chart("Control: Continued")).to_be_visible()
    expect(tab.page.locator(".lab-verdict")).to_have_text("Shows")
    assert tab.page.evaluate("clocks.size") == 1  # the page was built once
    expect(tab.page.locator(".lab-groups > div > p").first).to_contain_text("Shows")  # where a paragraph was
    tab.enter("FDF mean", 100_000)  # reinforcers no longer select anything
    expect(tab.page.locator(".lab-verdict")).to_have_text("Does not show")
    tab.go("Analyze", "Data")
    tab.go("Analyze", "Phenomena")
    expect(tab.clock).to_have_text("Tick 6,000, the end")
    assert tab.page.url.endswith("?phenomenon=extinction&agent=etbd&seed=1&fdf_mean@6000=100000")
    tab.press("Back to the scoreboard")
    expect(tab.page.get_by_role("table", name="Scoreboard")).to_be_visible()


def test_a_low_cell_opens_in_view_on_a_phone_and_the_way_back_leads_to_its_button(visit):
    tab = visit("phenomena", PHONE)
    cell = tab.page.get_by_role("button", name="Devaluation, ETBD")
    cell.click()
    expect(tab.ready().clock).to_be_in_viewport()
    expect(tab.page.locator(".lab-player .lab-play")).to_be_focused()
    tab.press("Back to the scoreboard")
    expect(cell).to_be_focused()
    expect(cell).to_be_in_viewport()


def test_only_the_score_of_the_fitted_agent_is_called_a_fit(visit):
    tab = visit("phenomena")
    expect(tab.page.get_by_role("columnheader").filter(has_text="fitted")).to_have_text("Expectancy (fitted)")
    scores = dict(zip(KINDS, tab.page.locator(".lab-scores td").all_inner_texts()[1:], strict=True))
    assert [kind for kind, score in scores.items() if score.endswith("a fit")] == ["expectancy"]
    assert int(scores["etbd"]) == tab.page.get_by_role("button", name="ETBD: shows").count()
