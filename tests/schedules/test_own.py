"""Schedules written as one method: a user's, in Python and compiled, and the built-in ones."""

import copy
import pickle

import numpy as np
import pandas as pd
import pytest
from scripted import Scripted, reinforced, session

from operantlab.agents import ETBDOrganism, Integer, Number
from operantlab.batch import sweep
from operantlab.models import Chamber
from operantlab.schedules import (
    EXT,
    FR,
    FT,
    Chain,
    Concurrent,
    Escape,
    Multiple,
    Phase,
    Phases,
    Punished,
    Schedule,
    ScheduleError,
    Tandem,
    Trials,
    With,
    Yoked,
    jit,
    parse,
)


class Ratio(Schedule):
    n = Integer(2, 1, 100, "Responses for each reinforcer")
    count = 0

    def answer(self, behavior):
        self.count += behavior == 0
        return behavior == 0 and self.count % self.n == 0


class Gamble(Schedule):
    stake = Number(1, 0, 10, "What can be won or lost")
    alternatives, delay, winnings = 2, 0, 0
    streaks = [0, 0]
    recorded = ("winnings",)

    def answer(self, behavior):
        if behavior < 0:
            return None
        self.streaks[behavior] += 1
        self.delay = self.streaks[behavior] % 3
        result = self.stake / 2 if self.rng.random() < 0.3 + 0.4 * behavior else -self.stake
        self.winnings += result
        return result


@jit
class QuickGamble(Gamble):
    def __str__(self):
        return str(Gamble(self.stake))  # the seed follows from a schedule's text


NESTINGS = [
    lambda s: s,
    lambda s: Concurrent("FI 2", s, cod=2),
    lambda s: Tandem("FI 3", s, s),
    lambda s: Chain(s, s),
    lambda s: Punished("CRF", s),
    lambda s: With(FT(4), s),
    lambda s: Multiple(s, EXT, s, ticks=4),
    lambda s: Phases(Phase(s, reinforcers=3), s),
    lambda s: Trials(Concurrent(s, s), iti=1),
    lambda s: Escape(s, safe=2),
    lambda s: Yoked(Concurrent(s, EXT), "interval"),
]


@pytest.mark.parametrize("nested", NESTINGS)
def test_a_ratio_of_ones_own_does_what_the_built_in_one_does_wherever_it_is_nested(nested):
    script = "11.1" if "conc" not in str(nested(FR(1))) else "11.122222"
    ours, theirs = (session(nested(s), script, 60, n=2).events() for s in (Ratio(1), FR(1)))
    pd.testing.assert_frame_equal(ours, theirs)
    ours, theirs = (session(nested(s), script, 60, n=2).events() for s in (Ratio(3), FR(3)))
    pd.testing.assert_frame_equal(ours, theirs)
    assert ours.reinforcers.any()


@pytest.mark.parametrize("holds", [True, False])
def test_a_reinforcer_of_ones_own_waits_out_a_changeover_delay_as_a_ratios_does(holds):
    own = type("Own", (Ratio,), {"holds_through_cod": holds})(3)
    ours, theirs = (session(Concurrent(s, EXT, cod=2), "12121112", 300).events() for s in (own, FR(3)))
    assert ours.equals(theirs) == holds
    assert (ours.reinforcers.sum() < theirs.reinforcers.sum()) != holds


def gambling(kind, **keywords):

    return Chamber(Concurrent("RI 9", kind(stake=2)), "q", n=3, ticks=400, block=100, rng=1, **keywords)


def totals(model):
    model.run_model()
    return model.totals()


@pytest.mark.parametrize("shared", [False, True])
def test_jit_changes_no_count(shared):
    plain, quick = (gambling(kind, shared=shared) for kind in (Gamble, QuickGamble))
    assert quick._apparatus.machine.timers["twin"].any()
    assert not plain._apparatus.machine.timers["twin"].any()
    pd.testing.assert_frame_equal(totals(plain), totals(quick), check_dtype=False)
    assert plain.totals(by=[]).winnings.nunique() == (1 if shared else 3)
    assert (plain.totals()[["R2", "R3", "P2", "P3"]].sum() > 0).all()


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda model: pickle.loads(pickle.dumps(model))])
@pytest.mark.parametrize("kind", [Gamble, QuickGamble])
def test_a_copy_goes_on_as_the_original_does(kind, duplicate):
    model = gambling(kind)
    model.step()
    twin = duplicate(model)
    pd.testing.assert_frame_equal(totals(model), totals(twin))


def test_a_sweep_tells_the_levels_apart_and_gives_each_models_own_result():
    rows = sweep(
        Chamber, {"schedule": [Ratio(2), Ratio(5)], "agent": "q", "ticks": 300}, seed=1, progress=False
    )
    assert rows.schedule.tolist() == ["Ratio(n=2)", "Ratio(n=5)"]
    assert rows.R1.tolist() == (rows.B1 // [2, 5]).tolist()


class Faulty(Schedule):
    result = Number(1, -1e9, 1e9, "What it returns on the third tick")

    def answer(self, behavior):
        if self.result == 0:
            return 1 / (self.tick - 3)
        return self.result * (self.tick == 3)


@pytest.mark.parametrize("kind", [Faulty, jit(type("QuickFaulty", (Faulty,), {}))])
@pytest.mark.parametrize(("result", "error"), [(0, ZeroDivisionError), (1e9, ValueError)])
def test_a_fault_in_the_method_stops_the_run(kind, result, error):
    model = Chamber(kind(result), "q", rng=1)
    model.advance(2)
    with pytest.raises(error):
        model.advance(1)


def own(**members):
    return type("Mine", (Schedule,), members)


@pytest.mark.parametrize(
    ("slip", "message"),
    [
        (lambda: own()(), "needs a method answer"),
        (lambda: Ratio(m=3), "no parameter 'm'"),
        (lambda: Ratio(0), "from 1 to 100"),
        (lambda: Ratio(1, 2), "one value for each"),
        (lambda: own(answer=lambda self, b: 0, __init__=lambda self, size: None), "declare size"),
        (lambda: session(own(answer=lambda self, b: "yes")()), "must return a number"),
        (lambda: session(own(answer=lambda self, b: np.nan)()), "returned nan"),
        (lambda: session(own(answer=lambda self, b: 0, alternatives=1.5)()), "Mine.alternatives"),
        (lambda: session(own(answer=lambda self, b: setattr(self, "delay", 2) or 1)()), "delay = 0"),
        (lambda: setattr(session(Ratio()).schedule, "n", 3), "Make another"),
        (lambda: session("percentile 50"), "no phenotype"),
    ],
)
def test_a_slip_is_named(slip, message):
    with pytest.raises((TypeError, ValueError, AttributeError), match=message):
        slip()


@pytest.mark.parametrize(
    "text", ["lag 2", "percentile 50 alternatives 4 toward 9", "patch 5", "adjusting dlay"]
)
def test_an_impossible_built_in_one_is_refused(text):
    with pytest.raises(ScheduleError):
        parse(text)


@pytest.mark.parametrize(
    ("schedule", "script", "expected"),
    [
        ("lag 1", "11.2.21", [1, 4, 7]),
        ("lag 2 alternatives 3", "1213.1223", [1, 2, 4, 7, 9]),
        ("lag 1 sequence 2", "1212.2111", [2, 7, 9]),
        ("conc EXT (lag 1)", "212133", [1, 5]),
    ],
)
def test_a_lag_pays_for_what_differs_from_the_last_n(schedule, script, expected):
    assert reinforced(schedule, script, len(script)) == expected


@pytest.mark.parametrize(("goal", "expected"), [("", [4, 6, 7]), ("toward 1", [5, 8])])
def test_a_percentile_schedule_pays_for_bettering_the_median_of_the_window(goal, expected):
    paid = reinforced(f"percentile 50 window 3 alternatives 9 {goal}", "35461782", 8)
    assert [tick for tick in paid if tick > 3] == expected


@pytest.mark.parametrize("percent", [0, 30, 50, 90])
def test_a_percentile_schedule_records_that_percentile_of_the_window(percent):
    model = session(f"percentile {percent} window 4 alternatives 9", "354617", 6)
    assert model.totals().criterion.item() == pytest.approx(np.percentile([4, 6, 1, 7], percent))


@pytest.mark.parametrize("script", ["2", "1.231.3"])
def test_a_percentile_schedule_keeps_its_rate_for_an_organism_that_does_not_change(script):
    events = session("percentile 75 window 19 alternatives 3", script, 2000).events().query("behavior >= 0")
    assert events.reinforcers.mean() == pytest.approx(0.25, abs=0.04)


class Watched(ETBDOrganism):
    def emit(self, stimulus):
        return super().emit(stimulus)


def test_a_percentile_schedule_shapes_the_phenotype():
    for goal in (200, 800):
        model = Chamber(f"percentile 70 toward {goal}", n=5, ticks=2000, rng=1)
        model.run_model()
        assert np.median([organism.population for organism in model.organisms]) == pytest.approx(goal, abs=60)
    in_python = Chamber("percentile 70 toward 200", Watched, ticks=50, rng=1)
    assert totals(in_python).equals(
        totals(Chamber(in_python.schedule, ticks=50, rng=1)).assign(kind="Watched")
    )


def test_a_delay_adjusts_after_two_like_free_choices():
    script = "2..2..2...1.1.1.2.."
    model = session("adjusting delay standard 1 start 2", script, len(script), block=1)
    paid = model.events().query("reinforcers > 0")
    assert dict(zip(paid.tick, paid.magnitude, strict=True)) == {
        3: 3,
        6: 3,
        10: 3,
        12: 1,
        14: 1,
        16: 1,
        19: 3,
    }
    assert "".join(map(str, model.blocks().adjusted_delay)) == "2223333333333322222"


def test_forced_trials_adjust_nothing():
    model = session("trials (adjusting delay start 1) forced 2 free 0", "2", 50)
    assert model.totals(by=[])[["adjusted_delay"]].iloc[0].tolist() == [1]
    assert model.organisms[0].R1 > 10


def test_an_amount_adjusts_against_each_choice():
    model = session("adjusting amount large 8 standard 2 step 0.5", "112..1", 6)
    assert model.events().magnitude.tolist() == [4, 2, 0, 0, 8, 2]
    assert model.totals(by=[]).adjusted_amount.tolist() == [1]


def test_a_patch_recovers_depletes_and_keeps_its_value_into_later_phases_and_schedules():
    def patches(left, right):
        return f"conc (patch {left} depletion 0.3) (patch {right} depletion 0.3)"

    model = Chamber(
        f"{patches(0.1, 0.2)} for 3 then {patches(0, 0.05)}", Scripted, script="1112.2", block=1, rng=1
    )
    for tick in range(6):
        if tick == 5:
            model.schedule = patches(0.5, 0)
        model.step()
    values = model.blocks()[["patch_value_1", "patch_value_2"]].to_numpy().T
    assert values == pytest.approx(np.array([[0.5, 0.3, 0.1, 0.1, 0.1, 0.6], [0.9, 1, 1, 0.7, 0.75, 0.45]]))


def test_a_patch_pays_with_its_value_and_bonus():
    assert len(reinforced("patch 0.2 depletion 1 bonus 0.1", ticks=3000)) / 3000 == pytest.approx(
        0.3, abs=0.03
    )


@pytest.mark.parametrize(
    "text",
    ["lag 1", "percentile 0 alternatives 2", "adjusting delay", "adjusting amount standard 0", "patch 1"],
)
def test_a_schedule_that_follows_behavior_takes_a_probability_and_a_named_reinforcer(text):
    def events(words, **keywords):
        model = Chamber(f"{text} {words}", Scripted, n=0, ticks=400, events=True, rng=1, **keywords)
        Scripted(model, "1" if text == "patch 1" else "12")
        model.run_model()
        return model.events()

    plain = events("")
    assert plain.reinforcers.sum() == 400
    assert 70 < events("p 0.25").reinforcers.sum() < 130
    halved = events("gives food", motivation="food value 0.5")
    assert halved.magnitude.tolist() == (plain.magnitude / 2).tolist()


class Bank(Schedule):
    balance = np.zeros(1)
    carried, recorded = ("balance",), ("balance",)

    def answer(self, behavior):
        self.balance[0] += 1
        return 0


@pytest.mark.parametrize("block", [7, 500])
def test_a_phase_records_the_value_with_which_it_ended(block):
    model = Chamber(Phases(Phase(Bank(), ticks=100), Phase(Bank(), ticks=300)), Scripted, block=block, rng=1)
    model.advance(150)
    model.begin_phase()
    model.advance(50)
    model.schedule = Bank()
    model.run_model()
    assert model.totals().balance.tolist() == model.sessions().balance.tolist() == [100, 150, 200, 400]


def test_a_phase_before_a_schedule_was_assigned_has_nothing_that_it_records():
    model = Chamber("CRF for 20 then EXT", Scripted, ticks=100, rng=1)
    model.advance(40)
    model.schedule = Bank()
    model.run_model()
    for table in (model.totals(), model.sessions()):
        assert table.balance.fillna(-1).tolist() == [-1, -1, 60]


@pytest.mark.parametrize("shared", [False, True])
def test_a_phase_that_reinforcers_end_records_the_same_values_with_any_block(shared):
    def values(block):
        method = "patch 0.01 for 8 reinforcers then patch 0.5 for 30 reinforcers then patch 0.1"
        model = Chamber(method, "q", n=3, ticks=1500, block=block, shared=shared, rng=1)
        model.run_model()
        return model.sessions()[["tick", "patch_value"]].assign(total=model.totals().patch_value)

    pd.testing.assert_frame_equal(values(500), exact := values(1))
    assert len(exact) == 9 and exact.patch_value.nunique() > 1
