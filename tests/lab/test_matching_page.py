"""The Matching page names what ran, and keeps what was set."""

import pytest
from playwright.sync_api import expect

from operantlab.views.pages.matching import MatchingSettings

FORM = "Write each pair as left/right, with commas between pairs: 20/60, 30/30, 60/20."


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("20/60", "Give from 3 to 12 pairs, each only once."),
        ("20 60, 30/30, 60/20", FORM),
        ("20:60, 30:30, 60:20", FORM),
        ("20/, 30/30, 60/20", FORM),
    ],
)
def test_a_message_about_the_pairs_reads_as_it_was_written(text, message):
    settings = MatchingSettings()
    settings.enter("pairs", text)
    assert settings.errors == {"pairs": message}


def test_each_experiment_keeps_its_settings_and_comes_with_its_own_agent():
    settings = MatchingSettings()
    settings.follow("n=7&mutation_rate=0.3&seed=5")
    before = settings.study()
    settings.enter("agent", "expectancy")
    assert not settings.study().has_own_agent
    settings.enter("experiment", "Q-learning")
    assert [settings.value(name) for name in ("agent", "n", "seed")] == ["q", 100, 5]
    settings.enter("experiment", "ETBD")
    assert settings.study() == before
    settings.enter("experiment", "Q-learning")
    settings.restore()
    settings.enter("experiment", "ETBD")
    assert settings.value("n") == 20


def test_another_agents_results_do_not_stand_under_the_name_of_etbd(visit):
    tab = visit("matching?n=3&mutation_rate=0.3").ready()
    ran, notes = tab.page.locator(".lab-clock"), tab.page.locator(".lab-notes")
    expect(tab.button("ETBD")).to_have_attribute("aria-pressed", "true")
    tab.choose("Agent", "Q-learning")
    expect(ran).to_have_text("Q-learning, 20,000 ticks, seed 1", timeout=180_000)
    expect(tab.page.locator("[aria-pressed=true]")).to_have_count(0)
    expect(notes).not_to_contain_text("It undermatches")
    assert b"agent='q'" in tab.download("Python")
    tab.press("ETBD")
    expect(ran).to_have_text("ETBD, 20,000 ticks, seed 1")
    expect(notes).to_contain_text("It undermatches")
    expect(tab.field("Mutation rate")).to_have_value("0.3")
    expect(tab.caption("Spread of exponents")).to_contain_text("of 3 organisms")
