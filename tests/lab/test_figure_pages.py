"""The chapter's figures: they open with its values and show the simulator's own numbers."""

import re

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from operantlab.analysis import fit_matching
from operantlab.models import Chamber
from operantlab.views.components.slow_motion import Stages, Update
from operantlab.views.internals import reinforcers_waiting
from operantlab.views.pages.generation import _selection_story, coming_tick
from operantlab.views.pages.matching import Pairs
from operantlab.views.run import OperantRun


def numbers(text):
    return [float(number) for number in re.findall(r"\d+\.?\d*", text)]


@pytest.mark.parametrize("recombination", ["bitwise", "crossover", "cloning"])
def test_the_generation_on_view_is_the_one_that_then_happens(recombination):
    run, selected = (
        OperantRun(Chamber, {"schedule": "conc RI 2 RI 2", "recombination": recombination, "rng": 1}),
        0,
    )
    for _ in range(15):
        step = coming_tick(run).generation
        run.advance(1)
        fathers, mothers = step.before[step.fathers], step.before[step.mothers]
        assert np.array_equal(step.after, run.model.organisms[0].population)
        assert np.array_equal(step.children, fathers & step.masks | mothers & ~step.masks)
        selected += step.fitness is not None
    assert selected


@pytest.mark.parametrize(("origin", "mean"), [("midpoint", 40), ("midpoint", 0.5), ("emitted", 5)])
def test_the_words_about_fitness_match_the_numbers(origin, mean):
    run = OperantRun(Chamber, {"fitness_from": origin, "fdf_mean": mean, "rng": 1})
    Stages(run, ["only"]).skip_to_reinforcer()
    tick = coming_tick(run)
    target, near = numbers(_selection_story(tick).replace("None", "0"))
    apart = np.abs(tick.generation.before.astype(int) - target)
    assert np.minimum(apart, 1024 - apart).tolist() == tick.generation.fitness.tolist()
    # A linear FDF ends at three times its mean.
    assert near == np.sum(tick.generation.fitness - 0.5 < 3 * mean)


def test_a_reinforcer_waits_on_the_left_while_the_right_schedule_is_changed():
    run = OperantRun(Chamber, {"agent": "q", "rng": 1})
    while not (run.tick and reinforcers_waiting(run.model)[0]):
        run.advance(1)
    run.set("schedule", "conc RI 30 RI 90")
    assert reinforcers_waiting(run.model)[0]


def test_a_trial_on_view_pays_what_was_waiting_and_its_arithmetic_holds():
    run = OperantRun(Chamber, {"schedule": "conc RI 3 RI 6", "agent": "q", "rng": 1})
    for _ in range(40):
        update = Update.coming(run)
        assert update.event["reinforcers"] == reinforcers_waiting(run.model)[update.event["behavior"]]
        old, alpha, reward, gamma, future, _, new = numbers(update.filled_in("Left"))
        assert old + alpha * (reward + gamma * future - old) == pytest.approx(new, abs=2e-4)
        run.advance(1)
    assert run.model.organisms[0].q_values.min() > 0


@pytest.mark.parametrize(
    "text", ["", "20/60", "20 60, 30/30, 60/20", "20/60, 20/60, 60/20", "0/60, 30/30, 60/20"]
)
def test_pairs_that_cannot_be_fitted_are_refused(text):
    with pytest.raises(ValueError, match=r"pairs|An interval must be"):
        Pairs.numbers(text)


def test_pairs_may_be_apart_by_spaces_and_end_in_a_comma():
    assert Pairs.numbers("20 / 60 30/30, 60/20,") == [(20, 60), (30, 30), (60, 20)]


def test_one_generation_opens_on_a_reinforced_tick_and_redraws_it_for_a_change(visit):
    tab = visit("generation").ready()
    story = tab.page.locator(".lab-story")
    expect(story).to_contain_text("emitted: phenotype")
    tab.press("Next stage")
    expect(story).to_contain_text("It is reinforced")
    tab.press("Finish tick")
    tick = tab.tick
    tab.enter("Mutation rate", 1)
    expect(story).to_contain_text("100 of the children have one bit flipped")
    tab.press("Next stage")
    expect(tab.clock).to_have_text(f"Tick {tick + 1}")


def test_one_trial_fills_in_the_rule_and_the_explorer_gives_the_chapters_chance(visit):
    tab = visit("trial").ready()
    tab.press("Next reinforcer")
    tab.press("Finish trial")
    expect(tab.page.locator(".lab-numbers")).to_contain_text(
        "0.0000 + 0.1 × [1 + 0.95 × 0.0000 − 0.0000] = 0.1000"
    )
    expect(tab.caption("Softmax explorer")).to_contain_text("P(Left) = 0.582")
    tab.enter("Explorer’s τ", 0.5)
    expect(tab.caption("Softmax explorer")).to_contain_text("P(Left) = 0.516")


def test_the_rat_learns_backward_and_the_stem_reaches_its_asymptote_under_random_arms(visit):
    tab = visit("maze").ready()
    rule = tab.page.locator(".lab-numbers")
    tab.press("Finish trial")
    expect(rule).to_have_text("Q(left arm) ← 0.0000 + 0.3 × [1 + 0.9 × 0.0000 − 0.0000] = 0.3000")
    tab.press("Next move")
    tab.press("Next move")
    expect(rule).to_have_text("Q(stem) ← 0.0000 + 0.3 × [0 + 0.9 × 0.3000 − 0.0000] = 0.0810")
    for food in (2, 1):
        tab.enter("Food in left arm", food)
        tab.press("Next move")
    expect(rule).to_contain_text("Q(start)")
    marks = [text for text, _ in tab.written_on("Q-values") if text.startswith("Food")]
    assert sorted(marks) == ["Food in left arm 1", "Food in left arm 2"]
    tab.choose("Arm entered", "Random")
    expect(rule).to_have_text("The rat is in the start box.")
    tab.press("Ten trials")
    expect(tab.clock).to_have_text("Trials: 11")
    tab.play_to(300, speed=8)
    for label in ("Finish trial", "Next move", "Next move"):
        tab.press(label)
    expect(rule).to_have_text(re.compile(r"Q\(stem\).* = 0\.9000"))


def test_matching_shows_the_chapters_results_and_its_script_makes_the_same_table(visit):
    tab = visit("matching").ready()
    spread = tab.caption("Spread of exponents")
    a, _, low, high, _ = numbers(tab.caption("The matching law").inner_text())
    assert a - 0.3 < low < a < high < a + 0.3
    tab.enter("Pairs of RI, left/right", "20/60, 30")
    expect(tab.page.get_by_role("alert")).to_contain_text("left/right")
    expect(tab.button("Python")).to_be_disabled()
    tab.enter("Pairs of RI, left/right", "20/60, 30/30, 60/20")
    tab.enter("Organisms", 7)
    expect(spread).to_contain_text("7 of 7 organisms")
    made = {}
    exec(tab.download("Python"), made)
    pd.testing.assert_frame_equal(tab.table("Counts CSV"), made["table"], check_dtype=False)
    expect(spread).to_contain_text(
        f"Median a = {fit_matching(made['table'], by='AgentID')['a'].median():.2f}"
    )

    tab.press("Q-learning")
    expect(spread).to_contain_text("of 100 organisms", timeout=180_000)
    assert numbers(spread.inner_text())[0] == pytest.approx(0.44, abs=0.03)
    tab.press("500 sessions")
    assert numbers(tab.caption("Choice").inner_text()) == pytest.approx([0.568, 0.667], abs=0.01)
