"""Sessions, trials, levers and time, as an experimenter takes them for granted."""

import copy
import pickle

import mesa
import numpy as np
import pandas as pd
import pytest
from scripted import Scripted, reinforced, session

from operantlab.agents import Number, Organism, QLearner, jit
from operantlab.models import Chamber, Classroom, SocialModel
from operantlab.schedules import (
    FI,
    Between,
    Concurrent,
    Phase,
    Phases,
    Retracted,
    Schedule,
    ScheduleError,
    Ticks,
    Trials,
    parse,
)


def run(schedule, agent="etbd", **keywords):
    model = Chamber(schedule, agent, **{"rng": 1, "events": True} | keywords)
    model.run_model()
    return model


def presser(schedule, script="1", **keywords):
    return run(schedule, Scripted, script=script, **keywords)


def paid(model):
    return model.events().query("reinforcers > 0").tick.tolist()


def trials_of(model):
    """The log of the trials, with each tick's trial and its time in that trial."""
    log = model.events()
    lit = log.stimulus_name != "blackout"
    log = log.assign(trial=(lit & ~lit.shift(fill_value=False)).cumsum())[lit]
    return log.assign(time=log.groupby("trial").cumcount() + 1)


# Trials and components


def test_a_completed_trial_times_its_interval_from_its_own_start():
    log = trials_of(run("trials FI 30 ITI 10 completed limit 35"))
    assert log.query("reinforcers > 0").time.between(30, 35).all()
    assert 0 < log.reinforcers.sum() < log.trial.max()


def test_a_component_that_a_reinforcer_can_end_starts_its_fixed_time_and_ratio_again():
    log = trials_of(run("mix (FI 20) (EXT) every 60 or 1 reinforcers shuffled ICI 10"))
    assert log.query("reinforcers > 0").time.min() == 20
    assert reinforced("mult FR 5 EXT every 3 or 1 reinforcers", ticks=60) == []


def test_other_components_and_variable_times_pause():
    assert reinforced("mult FI 120 EXT", ticks=200) == [180]
    assert presser("mult VI 30 EXT every 5 or 1 reinforcers", ticks=12_000).totals().R1.sum() > 150


@pytest.mark.parametrize("agent", ["etbd", "q"])
def test_a_trial_that_needs_no_response_lasts_until_its_food(agent):
    log = trials_of(run("trials FT 8 ITI 60", agent, ticks=6800))
    assert log.query("reinforcers > 0").time.tolist() == [8] * 100


def test_a_half_done_ratio_or_tandem_starts_again_with_each_completed_trial():
    assert reinforced("trials FR 3 ITI 2 completed limit 2") == []
    assert reinforced("trials (tand FR 2 FT 3) ITI 1 completed limit 4") == []
    assert reinforced("trials FR 3 ITI 2", ticks=16) == [7, 16]


@pytest.mark.parametrize(
    ("iti", "lowest", "highest"), [("10 to 29", 10, 29), ("VT 20", 1, 80), ("(tand FT 10 VT 10)", 11, 50)]
)
def test_the_interval_between_trials_can_vary(iti, lowest, highest):
    gaps = np.diff(paid(presser(f"trials CRF ITI {iti} for 101 reinforcers"))) - 1
    assert (gaps.min(), gaps.max()) == (lowest, highest)
    assert gaps.mean() == pytest.approx(19.5 if "to" in iti else 20)


def test_probes_are_longer_unreinforced_trials_that_look_like_the_others():
    log = trials_of(presser("trials FI 5 ITI 3 completed probes 25% lasting 15", ticks=20_000))
    trials = log.groupby("trial").agg(
        time=("time", "max"), paid=("reinforcers", "sum"), link=("link", "first")
    )
    assert set(map(tuple, trials.to_numpy()[:-1].tolist())) == {(5, 1, 1), (15, 0, 2)}
    assert (trials.link == 2).mean() == pytest.approx(0.25, abs=0.03)
    assert log.stimulus.nunique() == 1


def test_a_trial_that_is_interrupted_does_not_become_a_probe():
    model = presser("mult (trials FI 5 completed probes 0.5 lasting 9) blackout every 2", ticks=8000)
    log = model.events().query("component == 1")
    trials = log.groupby(log.terminal.shift(fill_value=False).cumsum()).link.agg(["size", "min", "max"])
    assert set(map(tuple, trials.to_numpy()[:-1].tolist())) == {(5, 1, 1), (9, 2, 2)}


# The end of a run


@pytest.mark.parametrize("block", [7, 500])
def test_a_run_ends_when_its_procedure_does(block):
    model = run("VI 30 for 600 reinforcers then EXT for 5 sessions", n=2, block=block, events=False)
    sessions = model.sessions()
    assert sessions.R1.tolist() == [600, 0, 0, 0, 0, 0] * 2
    assert sessions.query("phase == 2").ticks.eq(600).all()
    assert model.finished
    assert model.tick == model.ticks == sessions.tick.max()
    assert run("VI 30 for 60 reinforcers then VI 30 for 60 reinforcers").totals().R1.tolist() == [60, 60]
    last = run("RI 10 until stable 3 then FR 3 for 50 reinforcers", "q", block=block)
    assert (last.totals().phase.tolist(), paid(last)[-1]) == ([1, 2], last.tick)


def test_only_a_longer_ticks_adds_extinction():
    assert presser("CRF for 5 reinforcers", ticks=12).totals().ticks.tolist() == [5, 7]
    model = presser("CRF for 5 reinforcers")
    model.ticks = 12
    model.run_model()
    assert model.totals().ticks.tolist() == [5, 7]


def test_a_last_phase_with_no_length_is_always_reached():
    def lengths(ratio):
        return run(f"FT {ratio} for 100 reinforcers then EXT", "q", events=False).totals().ticks.tolist()

    assert lengths(10) == [1000, 19_500]
    assert lengths(300) == [30_000, 20_500]


def test_a_run_of_unknown_length_fits_batch_run():
    (row,) = mesa.batch_run(Chamber, {"schedule": "FT 1000 for 5000 reinforcers", "agent": "q", "rng": 1})
    assert (row["R1"], row["tick"], row["finished"]) == (5000, 5_000_000, True)


def test_a_schedule_that_is_assigned_runs_in_full_and_ends_the_run():
    model = Chamber("RI 30", "q", rng=1)
    model.advance(100)
    model.schedule = "FT 100 for 300 reinforcers then EXT for 50"
    model.run_model()
    assert model.totals().ticks.tolist() == [100, 30_000, 50]


class Tiring(Organism):
    def emit(self, stimulus):
        return 0 if self.unique_id == 2 or self.model.tick < 3 else -1


def test_a_phase_does_not_wait_for_ever():
    model = Chamber(
        "CRF for 5 reinforcers then EXT for 4", jit(type("Idle", (Organism,), {"emit": lambda s, _: -1}))
    )
    with pytest.warns(UserWarning, match="No reinforcer came for 100,000 ticks.*agent 1 "):
        model.run_model()
    assert (model.tick, model.finished, model.running) == (100_000, False, False)
    with pytest.raises(RuntimeError, match="given up"):
        model.step()
    model = Chamber("CRF for 5 reinforcers then EXT for 4", Tiring, n=2)
    with pytest.warns(UserWarning, match="agent 1 "):
        model.run_model()
    assert model.totals().ticks.tolist() == [100_003, 5, 4]


def test_a_group_of_phases_is_repeated():
    once = 'a: FR {1 2} for 4 then b: EXT in "x) 2 times" for 2'
    assert parse(f"CRF for 1 then ({once}) 2 times") == parse(f"CRF for 1 then {once} then {once}")
    assert parse("((CRF for 1) 2 times then EXT for 1) repeated 2") == parse(
        " then ".join(["CRF for 1 then CRF for 1 then EXT for 1"] * 2)
    )
    room = Classroom("q", n=1, phases="(baseline for 3 then ignoring for 2) 2 times")
    room.run_model()
    assert room.totals().ticks.tolist() == [3, 2, 3, 2]
    with pytest.raises(ScheduleError, match="at most 1,000 phases"):
        parse("((CRF for 1 then EXT for 1) 400 times) 1000000000 times")


# Sessions


def test_each_session_starts_its_schedule_afresh():
    assert presser("PR 5 break 300 for 4 60-s sessions").sessions().breakpoint.tolist() == [20] * 4
    assert paid(presser("FR 7 for 2 sessions of 10")) == [7, 17]
    assert paid(presser("FI 4 for 2 sessions of 10", "." * 10 + "1" * 10)) == [14, 18]
    assert paid(presser("FR 9 delay 3 for 2 sessions of 10")) == []
    assert presser("mult CRF EXT every 4 for 2 sessions of 6").sessions().R1.tolist() == [4, 4]
    assert presser("conc CRF CRF COD 3 for 2 sessions of 2", "1122").sessions().changeovers.tolist() == [0, 0]


def test_a_session_ends_by_time_or_by_reinforcers():
    model = Chamber("CRF for 3 sessions of 10 or 4 reinforcers", Scripted, n=0)
    Scripted(model, "1"), Scripted(model, "1....")
    model.run_model()
    assert model.sessions()[["ticks", "R1"]].to_numpy().tolist() == [[4, 4]] * 3 + [[10, 2]] * 3
    late = presser("FR 2 delay 3 access 2 for 2 sessions of 1 reinforcer").sessions()
    assert late[["ticks", "R1", "feeder_ticks"]].to_numpy().tolist() == [[7, 1, 2]] * 2


def test_a_yoked_partners_session_ends_with_its_masters():
    sessions = run("RR 5 yoked for 3 sessions of 4 reinforcers", "q", n=4).sessions()
    assert sessions.query("yoked").tick.tolist() == sessions.query("not yoked").tick.tolist()
    assert sessions.R1.eq(4).all()


@pytest.mark.parametrize(
    ("length", "sessions"),
    [
        ("at least 5 sessions of 10 and", 5),
        ("5 to 9 10-s sessions or", 5),
        ("at least 1 and at most 9 sessions of 10", 2),
    ],
)
def test_a_criterion_waits_for_the_least_sessions(length, sessions):
    assert presser(f"CRF for {length} until stable 2").sessions().met.tolist() == [False] * (sessions - 1) + [
        True
    ]


class Sleeper(QLearner):
    def __init__(self, model):
        super().__init__(model)
        self.nights = []

    def rest(self, seconds):
        self.nights.append((self.model.tick, seconds))


@jit
class Forgetful(Organism):
    strength = 0.0

    def emit(self, stimulus):
        self.strength += self.tick_seconds
        return 0

    def rest(self, seconds):
        self.strength = -seconds


def test_time_passes_before_each_session_but_the_first_and_nowhere_else():
    model = run(
        "CRF for 2 sessions of 5 then EXT for 5 then EXT for 5 then EXT for 2 sessions of 5, 2 h apart",
        Sleeper,
    )
    assert model.organisms[0].nights == [(5, 86_400), (20, 7200), (25, 7200)]
    model.schedule = "CRF for 1 session of 5"
    model.run_model()
    assert model.organisms[0].nights[3:] == [(30, 86_400)]
    assert (
        run("CRF for 2 sessions of 5, 1 min apart", Forgetful, tick_seconds=0.5).organisms[0].strength == -55
    )


def test_appetite_recovers_between_sessions():
    def magnitudes(length):
        model = presser(f"CRF gives food for {length}", motivation="food satiation 0.5 recovery 1000000 min")
        return model.events().magnitude.round(3).tolist()

    assert magnitudes("2 sessions of 2, 1000000 min apart") == [1, 0.5, round(1 - 0.75 / np.e, 3), 0.362]
    assert magnitudes("2 then CRF gives food for 2") == [1, 0.5, 0.25, 0.125]


def test_a_social_models_sessions_start_afresh_too():
    class Room(SocialModel):
        behaviors, may_idle, agent, n = ("only",), False, Sleeper, 1

        def rule(self, group):
            return group.on_schedule("FR 3", "only")

    model = Room(phases="baseline for 3 sessions of 5")
    model.run_model()
    assert model.sessions().R1.tolist() == [1, 1, 1]
    assert model.organisms[0].nights == [(5, 86_400), (10, 86_400)]


class Pot(Schedule):
    pot, presses = np.zeros(1), 0
    carried, recorded = ("pot",), ("pot", "presses")

    def answer(self, behavior):
        self.pot = self.pot + 1
        self.presses += 1
        return 0


@pytest.mark.parametrize("kind", [Pot, jit(type("Pot", (Pot,), {}))])
def test_only_what_is_carried_goes_on(kind):
    sessions = presser(Phases(Phase(kind(), sessions=2, session=3), Phase(kind(), 4))).sessions()
    assert sessions.pot.tolist() == [3, 6, 10]
    assert (sessions.presses_1.tolist(), sessions.presses_2.tolist()) == ([3, 3, 3], [0, 0, 4])


def test_an_adjusted_delay_goes_on_from_session_to_session_at_any_tick():
    method = "trials adjusting delay step 0.5 every 5 for 3 sessions of 10"
    assert presser(method, "2", tick_seconds=0.5).sessions().adjusted_delay.tolist() == [0.5, 1, 1.5]


@pytest.mark.parametrize("schedule", ["adjusting amount standard 3", "trials conc (patch 0.01) EXT ITI 3"])
@pytest.mark.parametrize("copied", [lambda m: m, copy.deepcopy, lambda m: pickle.loads(pickle.dumps(m))])
def test_a_row_has_what_the_schedule_recorded_when_it_was_last_current(schedule, copied):
    method = f"{schedule} for 3 sessions of 50"
    model = Chamber(method, "q", rng=1, block=37)
    model.advance(60)
    model = copied(model)
    model.run_model()
    each_tick = run(method, "q", block=1).blocks().groupby("link").last()
    assert model.totals().iloc[:, -1].tolist() == each_tick.iloc[:, -1].tolist()


def test_each_progressive_ratio_has_its_own_breakpoint():
    totals = presser("conc (PR 1) (PR 20)", "12", ticks=130).totals()
    assert (totals.breakpoint_1.item(), totals.breakpoint_2.item()) == (10, 40)


# Levers and the feeder


@pytest.mark.parametrize("agent", ["q", "etbd", "roth_erev", Scripted])
def test_a_lever_is_there_from_its_first_schedule_until_it_is_retracted(agent):
    method = "VI 5 for 300 then conc EXT VI 5 for 3000 then EXT for 300 "
    method += "then conc retracted EXT for 300 then EXT for 300"
    extra = {"script": "12"} if agent is Scripted else {}
    pressed = run(method, agent, n=4, **extra).totals().groupby("phase")[["B1", "B2"]].sum() > 0
    assert pressed.B2.tolist() == [False, True, True, True, True]
    assert pressed.B1.tolist() == [True, True, True, False, True]


def test_organisms_in_different_phases_each_have_their_own_levers():
    model = run("RR 5 for 20 reinforcers then conc retracted RR 5 for 20 reinforcers", "q+melioration", n=5)
    totals = model.totals()
    assert totals.query("phase == 1").B2.sum() == totals.query("phase == 2").B1.sum() == 0
    assert (totals.R1 + totals.R2).eq(20).all()
    assert model.organisms[0].offered() == [1]


def test_a_lever_stays_in_a_new_context():
    totals = presser("conc CRF CRF in home for 10 then EXT in clinic for 10", "12").totals()
    assert totals.B2.tolist() == [5, 5]


def test_eating_stops_the_schedule_and_is_left_out_of_rates():
    model = presser("FI 5 access 3 for 1 session of 24")
    assert paid(model) == [5, 13, 21]
    (row,) = model.sessions().itertuples()
    assert (row.ticks, row.feeder_ticks, row.B1, row.B1_per_min) == (24, 9, 15, 60)
    assert model.totals(by=[]).feeder_ticks.item() == 9
    assert model.datacollector.get_agent_vars_dataframe().feeder_ticks.iloc[-1] == 9
    assert reinforced("conc (CRF access 1) (CRF access 3)", "1.2...", ticks=13) == [1, 3, 7, 9, 13]
    assert reinforced("trials CRF every 5 access 2", ticks=12) == [1, 6, 11]
    components = session("mult CRF FR 2 every 1 reinforcers access 2", ticks=7).events().component
    assert components.tolist() == [1, 1, 1, 2, 2, 2, 2]


# The length of a tick


@pytest.mark.parametrize(
    ("text", "tick"), [("conc VI 30 VI 60 COD 1.5-s", 0.5), ("FR 5 delay 0.25", 0.25), ("VI 0.3 LH 0.4", 0.2)]
)
def test_a_time_that_needs_a_shorter_tick_names_it(text, tick):
    with pytest.raises(ValueError, match=f"tick_seconds={tick}"):
        Chamber(text)
    assert Chamber(text, tick_seconds=tick).schedule == parse(text)


def test_times_are_seconds_unless_they_say_ticks():
    assert reinforced("FI 2", tick_seconds=0.25, ticks=20) == [8, 16]
    assert reinforced("FI 2 ticks", tick_seconds=0.25, ticks=6) == [2, 4, 6]
    assert FI("2 ticks") == FI(Ticks(2)) != FI(2) == FI("2 s")
    assert Trials("CRF", iti=Between(1, 2)) == Trials("CRF", iti="1 to 2") == parse("trials CRF ITI 1 to 2 s")
    assert parse("trials CRF ITI 1 to 2 min").iti == Between(60, 120)
    assert reinforced("FI 30", tick_seconds=0.39, ticks=100) == [77]
    sessions = presser("CRF for 2 sessions of 1 min then CRF for 8 ticks", tick_seconds=0.25).sessions()
    assert sessions[["ticks", "B1_per_min", "tick_seconds"]].to_numpy().tolist() == [[240, 240, 0.25]] * 2 + [
        [8, 240, 0.25]
    ]


def test_a_procedure_at_half_the_tick_is_one_of_twice_the_times():
    def method(k):
        return (
            f"mult (conc VI {4 * k} LH {k} (FR 3 delay {k} gives food) COD {k}) (avoid FR 1 warning {k} safe {k}) "
            f"(trials DRL {k} ITI {k} to {3 * k} limit {4 * k}) every {20 * k} ICI {k} access {k} "
            f"for 3 sessions of {90 * k}, 0 s apart"
        )

    short = run(method(1), tick_seconds=0.5, motivation="food satiation 0.2 recovery 10").events()
    long = run(method(2), motivation="food satiation 0.2 recovery 20").events()
    pd.testing.assert_frame_equal(short.drop(columns="tick_seconds"), long)
    assert long.reinforcers.sum() > 5


def test_a_bare_retracted_takes_out_every_lever():
    chamber = Chamber("conc CRF CRF for 200 then retracted for 200", agent="q", rng=1)
    chamber.run_model()
    totals = chamber.totals()
    assert (totals.B1 + totals.B2).tolist() == [200, 0]


def test_a_series_of_signalled_delays_can_start_at_none():
    assert parse("CRF delay {0 5} signalled for 50") == parse("CRF for 50 then CRF delay 5 signalled for 50")


def test_a_mean_with_a_fraction_of_a_tick_is_kept_to_the_last_digit():
    assert parse(f"RI {40 / 7}").in_ticks(1).value == 40 / 7


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("trials conc CRF retracted CRF ITI 1 forced 2", "none of them can be retracted"),
        ("trials CRF every 30 for 60 trials", "a length is a time or a number of reinforcers"),
        ("FR 5 for 12 daily sessions", "a day apart"),
    ],
)
def test_a_phrase_that_cannot_be_run_says_why(text, cause):
    with pytest.raises(ScheduleError, match=cause):
        parse(text)


@pytest.mark.parametrize("trials", ["trials CRF ITI 3", "trials chain CRF FT 2 ITI 3"])
def test_a_lever_that_is_left_from_an_earlier_phase_ends_a_trial(trials):
    log = presser(f"conc CRF CRF for 4 then {trials} for 8", "2").events()[4:]
    assert (log.stimulus_name == "blackout").tolist() == [False, True, True, True] * 2
    assert log.terminal.sum() == 2
    assert log.reinforcers.sum() == 0


def test_a_subclass_of_retracted_takes_its_lever_out():
    class Withdrawn(Retracted):
        pass

    totals = presser(Concurrent(Withdrawn(), "CRF"), "12", ticks=8).totals()
    assert totals[["B1", "B2"]].to_numpy().tolist() == [[0, 4]]


class Late(Schedule):
    seconds = Number(1, 0, 1000, "The delay")
    delay = 0.0

    def answer(self, behavior):
        self.delay = self.seconds
        return behavior == 0


@jit
class QuickLate(Late):
    pass


@pytest.mark.parametrize("kind", [Late, QuickLate])
def test_the_delay_of_a_users_schedule_is_kept_or_refused_as_a_built_in_one_is(kind):
    for seconds, tick in [(0.3, 0.1), (1.5, 0.5), (100.2, 1), (0, 1)]:
        own, built_in = (
            paid(presser(schedule, ticks=300, tick_seconds=tick))
            for schedule in (kind(seconds), f"CRF delay {seconds} signalled")
        )
        assert own == built_in != []
    for seconds in (0.4, 1.5):
        with pytest.raises(
            ValueError, match=f"delay of {seconds} s, which is no whole number of ticks of 1 s"
        ):
            presser(kind(seconds), ticks=10)


@pytest.mark.parametrize("schedule", ["adjusting amount", "adjusting delay"])
def test_the_default_times_of_an_adjusting_schedule_must_be_whole_ticks_too(schedule):
    with pytest.raises(ValueError, match=r"tick_seconds=0\.5"):
        Chamber(schedule, tick_seconds=3)


@pytest.mark.parametrize("block", [1, 7, 500])
@pytest.mark.parametrize("agent", ["q", Scripted])
@pytest.mark.parametrize(
    ("method", "ended"),
    [
        ("CRF yoked for 20 reinforcers then mult CRF EXT every 5 yoked for 20", 3),
        ("CRF for 10 then CRF yoked for 3 sessions of 10", 10),
        ("CRF for 10 then CRF yoked", 10),
    ],
)
def test_a_yoked_partners_run_ends_where_it_needs_a_master_that_was_removed(method, ended, agent, block):
    whole, broken = (Chamber(method, agent, n=4, ticks=100, block=block, rng=1) for _ in range(2))
    whole.run_model()
    broken.advance(3)
    broken.organisms[0].remove()
    with pytest.warns(
        UserWarning, match=f"master was removed, so the run of agent 2 ended on tick {ended}\\."
    ):
        broken.run_model()
    assert broken.totals().groupby("AgentID").ticks.sum().tolist() == [3, ended, 100, 100]
    others = (model.totals().query("AgentID > 2").reset_index(drop=True) for model in (whole, broken))
    pd.testing.assert_frame_equal(*others)


def test_a_run_is_over_when_its_only_master_is_removed():
    model = Chamber("CRF yoked for 20 reinforcers", Scripted, n=2, rng=1)
    model.advance(3)
    model.organisms[0].remove()
    with pytest.warns(UserWarning, match="master was removed"):
        model.run_model()
    assert model.tick == 3
