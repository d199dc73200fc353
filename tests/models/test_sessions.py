import copy
import io
from functools import partial

import mesa
import pandas as pd
import pytest
from click.testing import CliRunner
from scripted import Scripted

from operantlab.analysis import bouts, interresponse_times
from operantlab.batch import read_study, sweep
from operantlab.commands.run import run as run_command
from operantlab.models import Chamber, Pacer
from operantlab.schedules import Phase, Phases, ScheduleError, parse, reduced, stable


def responder(*counts):
    """A script with so many responses in each session of ten ticks."""
    return "".join("1" * n + "." * (10 - n) for n in counts)


def run(schedule, *scripts, **keywords):
    model = Chamber(schedule, Scripted, n=0, rng=1, **keywords)
    for script in scripts:
        Scripted(model, script)
    model.run_model()
    return model


@pytest.mark.parametrize("block", [1, 7, 500])
def test_a_phase_runs_for_its_sessions_with_rates_per_minute(block):
    model = run(
        "a: CRF for 3 sessions of 10 then b: EXT for 1 session of 0.5 min", responder(1, 2, 3), block=block
    )
    table = model.sessions()
    assert table[["session", "phase", "tick", "ticks", "B1", "R1"]].to_numpy().tolist() == [
        [1, 1, 10, 10, 1, 1],
        [2, 1, 20, 10, 2, 2],
        [3, 1, 30, 10, 3, 3],
        [4, 2, 60, 30, 6, 0],
    ]
    assert table.B1_per_min.tolist() == [6, 12, 18, 12]
    assert table.phase_name.tolist() == ["a", "a", "a", "b"]


def test_sessions_start_when_each_organisms_reinforcers_end_the_phase_before():
    model = run("CRF for 3 reinforcers then EXT for 2 sessions of 10 then CRF", "1", "1.", ticks=30)
    assert model.sessions().groupby("AgentID").ticks.agg(list).tolist() == [[3, 10, 10, 7], [5, 10, 10, 5]]


def test_conditions_alternate_by_session_and_a_label_covers_its_whole_session():
    schedule = "mult (rich: CRF in red) (lean: EXT in green) every {} for 4 sessions of 10"
    assert run(schedule.format("session"), "1").sessions().stimulus_name.tolist() == ["red", "green"] * 2
    model = run(schedule.format(5), "1")
    assert model.sessions().component_name.isna().all()
    split = model.sessions(by="component")
    assert split[["session", "R1"]].to_numpy().tolist() == [[s, r] for s in range(1, 5) for r in (5, 0)]


def test_each_organism_moves_on_when_it_is_stable_and_stops_after_the_last_phase():
    schedule = "CRF for 6 sessions of 10 or until stable 3 within 25 then EXT for 1 session of 10"
    model = run(schedule, responder(5), responder(3, 4, 5, 4), responder(1, 9))
    table = model.sessions()
    assert table.groupby("AgentID").phase.agg(list).tolist() == [[1] * 3 + [2], [1] * 4 + [2], [1] * 6 + [2]]
    assert table[table.met][["AgentID", "session"]].to_numpy().tolist() == [[1, 3], [2, 4]]
    assert [len(organism.heard) for organism in model.organisms] == [40, 50, 70]
    assert table.query("phase == 2").R1.sum() == 0


def test_a_model_is_finished_when_everyone_is_and_can_go_on_with_a_new_schedule():
    model = run("CRF until stable 2", "1", "1.")
    assert (model.tick, model.finished) == (1200, True)
    model.set(schedule="EXT", ticks=1205)
    model.run_model()
    assert model.sessions().ticks.tolist() == [600, 600, 5] * 2


def test_a_reduction_is_measured_from_the_named_baseline_of_the_named_behavior():
    def sessions_of_treatment(criterion):
        baseline = "fa: mult (test: CRF) (control: EXT) every session for 2 sessions of 10"
        script = responder(10, 0, 3, 2, 2, 1, 1, 0, 0, 0)
        model = run(
            f"{baseline} then EXT for 8 sessions of 10 or until {criterion}", script, behaviors=("hit",)
        )
        return len(model.sessions()) - 2

    assert sessions_of_treatment("reduced 80% of hit from test") == 3
    assert sessions_of_treatment("reduced 80") == 5
    assert sessions_of_treatment("reduced 80 over 1 from test") == 2


def test_a_users_criterion_sees_the_rows_of_the_table():
    seen = []

    def enough(sessions, earlier):
        seen.append(pd.concat([earlier, sessions]))
        return sessions.R1.sum() >= 7

    model = run(Phases("EXT for 15", Phase("CRF", session="10 s", until=enough)), "1..")
    table = model.sessions()
    assert table.R1.tolist() == [0, 4, 3]
    assert (
        seen[-1][["session", "B1_per_min"]].to_numpy().tolist()
        == table[["session", "B1_per_min"]].to_numpy().tolist()
    )
    for slip in (
        lambda sessions: sessions.B1 > 3,
        lambda sessions: sessions.B1.mean(),
        lambda sessions: None,
    ):
        with pytest.raises(TypeError, match="True or False"):
            run(Phase("CRF", session=10, until=slip), "1")


def test_conditions_that_alternate_are_each_judged_for_stability():
    schedule = "mult CRF EXT every session for 20 sessions of 10 or until stable 2"
    assert run(schedule, responder(9, 1)).sessions().met.tolist() == [False] * 3 + [True]
    assert len(run(schedule, responder(9, 5, 9, 1, 9, 1)).sessions()) == 6


def test_a_schedule_with_a_length_runs_in_full_when_it_follows_the_end():
    model = run("a: CRF for 2 sessions of 10", responder(9, 9, 5, 1, 1))
    model.schedule = "EXT for 9 sessions of 10 or until reduced 80 from a"
    model.run_model()
    assert model.sessions().B1.tolist() == [9, 9, 5, 1, 1]


def test_sessions_have_what_the_schedule_records_and_a_criterion_can_use_it():
    schedule = (
        "trials adjusting delay every 10 for 9 sessions of 20 or until stable 2 within 0 of adjusted_delay"
    )
    model = run(schedule, "2" * 60 + ("1" * 10 + "2" * 10) * 6, block=7)
    assert model.sessions().adjusted_delay.tolist() == [1, 2, 3, 3]
    choices = model.sessions(by="link").query("link == 1")
    assert choices.B2.tolist() == [2, 2, 2, 1]


def test_finish_gives_each_phase_the_recorded_value_that_run_model_does():
    models = [Chamber("patch 0.01 for 500 then patch 1 for 500", rng=1) for _ in range(2)]
    models[0].finish()
    models[1].run_model()
    assert models[0].totals().patch_value.nunique() == 2
    pd.testing.assert_frame_equal(*(model.totals() for model in models))


def test_a_study_file_and_the_command_give_the_table_of_sessions(tmp_path):
    schedule, names, study = "conc CRF EXT for 3 sessions of 20", "hit, ask nicely", tmp_path / "study.toml"
    study.write_text(
        f'model = "chamber"\nmeasure = "sessions"\n[parameters]\nschedule = "{schedule}"\nbehaviors = "{names}"'
    )
    swept = sweep(**read_study(study) | {"seed": 1}, progress=False)
    arguments = [schedule, "--sessions", "--set", f"behaviors={names}", "--seed", str(swept.seed[0])]
    printed = pd.read_csv(io.StringIO(CliRunner().invoke(run_command, arguments).stdout))
    columns = ["session", "B_hit", "B_ask_nicely_per_min"]
    assert len(printed) == 3
    assert printed[columns].to_numpy().tolist() == swept[columns].to_numpy().tolist()


def test_a_schedule_thins_by_steps():
    text = "thinning: FR {1 2 5} for 2 sessions of 10 then EXT"
    steps = [Phase(f"FR {n}", name="thinning", sessions=2, session=10) for n in (1, 2, 5)]
    assert parse(text) == Phases(*steps, "EXT")
    assert run(text, "1", ticks=60).sessions().R1.tolist() == [10, 10, 5, 5, 2, 2]


def test_a_shared_schedule_moves_on_when_all_meet_the_criterion():
    model = run(
        "CRF for 9 sessions of 10 or until stable 2", responder(5), responder(1, 9, 5, 5), shared=True
    )
    assert model.totals().ticks.tolist() == [40, 40]


def test_a_yoked_partner_moves_on_with_its_master():
    text = "CRF yoked for 9 sessions of 10 or until stable 2 then EXT for 10"
    model = Chamber(text, Scripted, n=2, rng=1)
    model.organisms[0].script = responder(1, 9, 5, 5)
    model.run_model()
    assert model.totals().ticks.tolist() == [40, 10, 40, 10]


def test_criteria_give_one_result_through_every_interface():
    keywords = {"schedule": "RI 5 for 9 sessions of 50 or until stable 2 then EXT until reduced 50", "n": 6}
    swept = sweep(Chamber, keywords, seed=1, progress=False, measure=Chamber.sessions)
    keywords["rng"] = int(swept.seed[0])
    model, paced = Chamber(**keywords), Chamber(**keywords, block=33)
    model.advance(70)
    twin = copy.deepcopy(model)
    Pacer(paced).advance(10**6)
    for each in (model, twin):
        each.run_model()
    table = model.sessions()
    assert table.groupby("AgentID").size().nunique() > 1
    for other in (swept[table.columns], twin.sessions(), paced.sessions()):
        pd.testing.assert_frame_equal(other, table, check_dtype=False)
    rows = mesa.batch_run(Chamber, keywords, display_progress=False)
    assert [row["B1"] for row in rows] == table.groupby("AgentID").B1.sum().tolist()
    assert all(row["finished"] for row in rows)


@pytest.mark.parametrize(
    "phase",
    [
        Phase("RI 5", sessions=3, session="2 min"),
        Phase("RI 5", until=stable(4, within=12.5, of="hand flap")),
        Phase("mult RI 5 EXT every session shuffled", sessions=5, until=reduced(90, 3, "B2", "no attention")),
    ],
)
def test_sessions_and_criteria_read_back(phase):
    assert parse(str(phase)) == phase


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("CRF until steady 3", "'stable' or 'reduced'"),
        ("CRF until stable 3 of prss", "Did you mean 'press'"),
        ("CRF until reduced 80", "needs a phase before"),
        ("a: CRF for 5 then EXT until reduced 80 from b", "named 'b'"),
        ("CRF for 5 then EXT until reduced 0.8", "write 80"),
        ("CRF for 100 or until stable 3", "in sessions"),
        ("mult (CRF for 2 sessions) EXT", "component"),
        ("mult CRF EXT every session for 100", "every session"),
        ("conc FR {1 2} FR {1 2 3} for 10", "as many"),
        ("FR {1 2} then EXT", "never ends"),
        ("FR {} for 10", "a number"),
    ],
)
def test_a_wrong_session_or_criterion_is_named(text, message):
    with pytest.raises((ScheduleError, ValueError), match=message):
        Chamber(text, behaviors=("press",))


@pytest.mark.parametrize("agent", ["q", Scripted])
def test_the_last_session_of_one_who_leaves_ends_when_it_leaves(agent):
    model = Chamber(
        "CRF for 4 sessions of 10", agent, n=2, **({"script": "1" * 40} if agent is Scripted else {})
    )
    model.advance(15)
    next(iter(model.organisms)).remove()
    model.run_model()
    assert model.sessions().tick.tolist() == [10, 15, 10, 20, 30, 40]


def test_a_short_session_weighs_less_in_the_baseline():
    # The baseline has 2 responses in 12 ticks. The mean of its two sessions' rates would be 5 in 10.
    method = "CRF for 2 sessions of 10 then EXT for 3 sessions of 10 or until reduced 0 over 1"
    assert run(method, responder(10, 0, 4, 1, 0), warmup=8).sessions().met.tolist() == [False] * 3 + [True]


@pytest.mark.parametrize(
    ("method", "ticks"),
    [("CRF for 5 sessions then EXT", 20_500), ("CRF for 50 sessions then EXT", 30_000 + 20_500)],
)
def test_the_run_reaches_a_last_phase_that_has_no_length(method, ticks):
    assert Chamber(method).ticks == ticks


def test_two_behaviors_cannot_share_a_column():
    with pytest.raises(ValueError, match="different name"):
        Chamber(behaviors="hand flap, hand_flap")


def test_the_command_gives_one_table_at_a_time():
    result = CliRunner().invoke(run_command, ["CRF", "--sessions", "--events"])
    assert result.exit_code == 2
    assert "Choose one" in result.output


def test_a_step_ends_on_one_tick_for_all_whenever_their_phases_end():
    method = "CRF for 5 sessions of 10 or until stable 2 within 0 then EXT for 4 sessions of 10"
    blocks = run(method, responder(3, 3), responder(1, 3, 3), block=25).blocks()
    assert blocks.groupby("Step").tick.unique().map(list).tolist() == [[25], [50], [70]]


def test_a_partial_function_as_a_criterion_is_named_without_its_address():
    def enough(sessions, count):
        return len(sessions) >= count

    phase = Phase("CRF", session=10, until=partial(enough, count=2))
    assert str(phase).endswith("until enough(count=2)")
    assert len(run(phase, "1").sessions()) == 2


@pytest.mark.parametrize("block", [1, 7, 500])
@pytest.mark.parametrize("by", [(), "component"])
def test_a_phase_without_sessions_ends_on_its_own_last_tick(block, by):
    method = "CRF for 30 then CRF for 4 reinforcers then mult CRF EXT every 5 for 20 then EXT"
    sessions = run(method, "1", ".1", ticks=100, warmup=10, block=block).sessions(by)
    ends = sessions.groupby("AgentID").tick.unique().map(list).tolist()
    assert ends == [[30, 34, 54, 100], [30, 38, 58, 100]]


def test_one_who_leaves_within_a_step_has_sessions_up_to_then():
    model = Chamber("CRF for 30 then EXT for 70", Scripted, n=2, rng=1)
    model.advance(45)
    model.organisms[0].remove()
    model.run_model()
    assert model.sessions().tick.tolist() == [30, 45, 30, 100]


@pytest.mark.parametrize("reach_the_end", [Chamber.run_model, lambda m: m.step(), lambda m: m.advance(300)])
def test_a_schedule_with_a_length_goes_on_after_the_end_however_that_was_reached(reach_the_end):
    model = Chamber("CRF for 300", Scripted, rng=1)
    reach_the_end(model)
    model.schedule = "EXT for 200"
    model.run_model()
    assert model.totals().ticks.tolist() == [300, 200]


def test_more_ticks_after_everyone_has_completed_are_refused_and_a_new_schedule_runs():
    model = run("CRF for 9 sessions of 10 or until stable 2", "1")
    model.ticks += 30
    with pytest.raises(ValueError, match="assign a new schedule"):
        model.run_model()
    model.schedule = "EXT"
    model.run_model()
    assert model.totals().ticks.tolist() == [20, 30]


@pytest.mark.parametrize("block", [1, 7, 500])
@pytest.mark.parametrize(
    "method",
    [
        "CRF for 4 sessions of 10",
        "CRF for 5 reinforcers then CRF for 15 then CRF for 2 sessions of 10",
        "CRF for 5 then CRF for 15 then EXT for 10 then CRF for 10",
    ],
)
@pytest.mark.parametrize(("warmup", "first"), [(3, 1), (19, 2), (20, 3), (25, 3)])
def test_a_warm_up_leaves_the_sessions_their_numbers(method, warmup, first, block):
    assert run(method, "1", warmup=warmup, block=block).sessions().session.tolist() == [*range(first, 5)]


def test_a_criterion_sees_the_numbers_of_sessions_after_a_warm_up():
    phase = Phase("CRF", session=10, until=lambda sessions: sessions.session.iloc[-1] == 4)
    assert run(phase, "1", warmup=20).sessions().session.tolist() == [3, 4]


@pytest.mark.parametrize("warmup", [0, 240, 300])
@pytest.mark.parametrize(
    "schedule",
    [
        "conc VI 20 VI 60 for 6 sessions of 2 min",
        "RI 10 for 4 sessions of 12 reinforcers then EXT for 50 then RI 5 for 2 sessions of 70",
    ],
)
def test_events_are_in_the_sessions_that_sessions_lists(schedule, warmup):
    model = Chamber(schedule, "q", n=3, warmup=warmup, events=True, rng=1)
    model.run_model()
    keys, events = ["AgentID", "session"], model.events()
    sessions = model.sessions().set_index(keys)
    counted = events[events.tick > warmup].groupby(keys)
    assert counted.size().to_dict() == sessions.ticks.to_dict()
    assert counted.tick.max().to_dict() == sessions.tick.to_dict()


def test_no_pause_or_visit_runs_through_the_night_even_in_the_warm_up():
    model = Chamber("conc VI 20 VI 60 for 6 sessions of 2 min", "q", warmup=240, events=True, rng=1)
    model.run_model()
    events = model.events()
    assert events.session.tolist() == ((events.tick - 1) // 120 + 1).tolist()
    assert len(interresponse_times(events)) == (events.behavior >= 0).sum() - 6
    visits = bouts(events)
    assert ((visits.start - 1) // 120 == (visits.end - 1) // 120).all()


@pytest.mark.parametrize(
    "go", [lambda m: m.advance(500), Chamber.run_model, Chamber.step, lambda m: Pacer(m).advance(5)]
)
@pytest.mark.parametrize("ticks", [None, 1000])
def test_a_schedule_after_the_end_runs_or_is_told_to_have_a_length(go, ticks):
    model = Chamber("conc VI 10 EXT for 1000", "q", ticks=ticks, rng=1)
    model.run_model()
    model.schedule = "EXT"
    with pytest.raises(ValueError, match="Give it a length"):
        go(model)
    model.schedule = "EXT for 500"
    model.run_model()
    model.run_model()
    assert model.tick == 1500
