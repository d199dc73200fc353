"""The classroom's effects, and the controls which show that they come from the contingencies."""

import numpy as np
import pandas as pd
import pytest

from operantlab.agents import QLearner
from operantlab.batch.studies.classroom import likeness
from operantlab.models import Classroom


def run(agent="q", ticks=2000, warmup=1000, rng=1, **kwargs):
    model = Classroom(agent, ticks=ticks, warmup=warmup, rng=rng, **kwargs)
    model.run_model()
    return model


def disruption(*args, **kwargs):
    return run(*args, **kwargs).percent("disruptive")


def test_the_default_class_is_24_students_on_a_6_by_4_grid_and_a_teacher():
    model = Classroom(rng=1)
    assert model.space.dimensions == (6, 4)
    assert [len(cell.agents) for cell in model.space.all_cells] == [1] * 24
    assert model.teacher in model.agents
    assert model.students().seeks_attention.sum() == 18


def test_disruption_takes_hold_by_default():
    model = Classroom(rng=1)
    model.advance(20)
    early = model.percent("disruptive")
    model.advance(3000)
    assert model.percent("disruptive") > 1.5 * early


@pytest.mark.parametrize("agent", ["etbd", "q"])
def test_abab_reverses(agent):
    phases = " then ".join(["baseline for 2000 then differential for 1000"] * 2)
    record = run(agent, None, 0, phases=phases).record()
    last = record[record.tick == record.groupby("phase").tick.transform("max")]
    a1, b1, a2, b2 = last.groupby("phase").percent_disruptive.mean()
    assert min(a1, a2) > 2.5 * max(b1, b2)


@pytest.mark.parametrize("intervention", Classroom.interventions)
def test_an_intervention_with_zero_integrity_is_baseline(intervention):
    def counts(**kwargs):
        return run(ticks=450, warmup=0, **kwargs).totals(by=[])

    pd.testing.assert_frame_equal(counts(**{intervention: True, f"{intervention}_integrity": 0}), counts())
    assert not counts(**{intervention: True}).equals(counts())


def test_half_integrity_gives_part_of_the_effect():
    full, half, none = (
        disruption(ignoring=True, ignoring_integrity=p, attention_seekers=1) for p in (1, 0.5, 0)
    )
    assert full + 5 < half < none - 5


def test_the_teacher_attends_to_at_most_one_student_a_tick():
    model = run(ticks=500, warmup=0, work="EXT", peer_attention=0, noncontingent=True, events=True)
    events = model.events()
    assert (events.reinforcers + events.punishment).groupby(events.tick).sum().max() == 1


def test_a_reprimand_reinforces_attention_seekers_and_punishes_the_rest():
    model = run(warmup=0, peer_attention=0)
    counts, seeks = model.totals(by=[]), model.seeks_attention
    assert ((counts.R2 > 0) == seeks).all() and ((counts.P2 > 0) == ~seeks).all()


def test_neighbors_are_alike_only_through_peer_attention():
    assert likeness(run(ticks=6000, block=25, peer_attention=0.05)) > 0.07
    assert abs(likeness(run(ticks=6000, block=25, peer_attention=0))) < 0.05


def test_seating_matters_only_through_peer_attention():
    def sensitive(seating, peers):
        model = run(seating=seating, peer_sensitive=1 / 3, peer_attention=peers)
        return model.totals(by=[]).B2[model.sensitive].mean()

    assert sensitive("together", 0.09) > 1.1 * sensitive("apart", 0.09)
    assert sensitive("together", 0) == sensitive("apart", 0)


def test_reseating_parts_the_most_disruptive_and_is_undone():
    model = run(ticks=500, warmup=0)
    worst = np.isin(np.arange(24), np.argsort(-model.totals(by=[]).B2.to_numpy(), kind="stable")[:8])
    seats = model.students()
    model.set(reseating=True, ticks=600)
    model.advance(1)
    assert not model.group.neighbors(worst)[worst].any()
    model.set(reseating=False)
    model.advance(1)
    pd.testing.assert_frame_equal(model.students(), seats)


def test_the_games_marks_work_and_its_delayed_prize_does_no_more_than_one_given_regardless():
    earned, regardless = (
        disruption(game=True, game_marks=False, game_prize=p) for p in ("earned", "regardless")
    )
    assert earned == pytest.approx(regardless, abs=3)
    assert disruption(game=True, game_prize="none") < earned / 10


def test_the_prize_goes_to_the_team_with_fewer_disruptions():
    quiet = {"work": "EXT", "praise": "EXT", "reprimand": "EXT", "peer_attention": 0}
    model = run(ticks=200, warmup=0, game=True, game_marks=False, **quiet)
    teams = model.totals(by=[]).assign(prizes=lambda t: t.R1 + t.R2 + t.R_other).groupby(model.team).sum()
    assert teams.sort_values("B2").prizes.tolist() == [12, 0]


def test_a_students_own_defaults_outrank_the_classrooms():
    class Hasty(QLearner):
        alpha = 0.5

    student = Classroom(Hasty, rng=1).organisms[0]
    assert (student.alpha, student.gamma) == (0.5, 0)


def test_a_faulty_schedule_is_refused_and_changes_nothing():
    model = Classroom(rng=1)
    with pytest.raises(ValueError, match="praise must be a schedule"):
        model.set(ignoring=True, praise="RX 3")
    assert not model.ignoring


def test_a_baseline_cannot_silently_have_the_intervention_on():
    phases = "baseline for 10 then game for 10"
    with pytest.raises(ValueError, match="it would be on in the phase 'baseline' too"):
        Classroom(game=True, phases=phases)
    assert Classroom(ignoring=True, phases=phases).ignoring
    assert not Classroom(game=True, phases="game=False for 10 then game for 10").game


def test_settings_joined_by_and_are_told_of_the_plus():
    with pytest.raises(ValueError, match=r"join settings with \+"):
        Classroom(phases="game and ignoring for 10 min")


def test_the_log_of_a_class_has_its_sessions():
    model = Classroom(phases="baseline for 3 sessions of 20 then game for 30", warmup=20, events=True, rng=1)
    model.run_model()
    assert model.events().groupby("session").tick.max().to_dict() == {1: 20, 2: 40, 3: 60, 4: 90}
    assert model.sessions().groupby("session").tick.max().to_dict() == {2: 40, 3: 60, 4: 90}


def test_a_change_between_steps_leaves_a_row_for_every_block():
    model = Classroom(ticks=200, block=25, rng=1)
    for _ in range(4):
        model.step()
    model.set(game=True)
    model.run_model()
    assert model.record().query("AgentID == 1").phase_name.tolist() == ["baseline"] * 4 + ["game"] * 4
