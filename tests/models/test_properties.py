"""Any schedule with any agent. CI also runs this file with Numba's bounds checks on."""

import copy

import numpy as np
import pandas as pd
import pytest
import strategies
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scripted import Scripted

from operantlab.agents import KINDS, ETBDOrganism
from operantlab.models import Chamber
from operantlab.models.chamber import apparatus_of
from operantlab.schedules import Phase, Phases
from operantlab.schedules.program import program_of

ETBD = strategies.parameters(
    ETBDOrganism,
    bits=st.integers(3, 16),
    classes=st.just("0-1 2-2 4-6 7-7"),
    population_size=st.integers(2, 300) | st.sampled_from([1024, 10_000]),
)


@pytest.mark.parametrize("agent", ["etbd", "q", "melioration", "wsls"])
@settings(max_examples=60)
@given(data=st.data(), first=strategies.schedules, second=strategies.schedules, shared=st.booleans())
def test_the_log_the_counts_and_every_block_size_agree(agent, data, first, second, shared):
    parameters = data.draw(ETBD if agent == "etbd" else strategies.parameters(KINDS[agent]))
    shared &= not (program_of(first).shocks or program_of(second).shocks)
    model = Chamber(first, agent, n=2, ticks=120, shared=shared, rng=1, events=True, **parameters)
    twin = copy.deepcopy(model)
    for each, block in ((model, 60), (twin, data.draw(st.sampled_from([1, 4, 15])))):
        each.block = block
        while each.tick < 60:
            each.step()
        each.schedule = second
        each.run_model()
    events, totals = model.events(), model.totals()
    pd.testing.assert_frame_equal(events, twin.events())
    assert len(events) == totals.ticks.sum() == twin.blocks().ticks.sum() == 240
    assert events.reinforcers.sum() == totals.filter(regex=r"^R(\d|_other)").to_numpy().sum()
    assert (events.behavior >= 0).sum() == totals.filter(regex=r"^B\d").to_numpy().sum()
    for organism in model.organisms:
        chances = organism.probabilities(organism.stimulus)
        assert (chances >= 0).all()
        assert chances.sum() <= 1 + 1e-9
        if agent == "etbd":
            assert organism.populations.max() < 2**organism.bits
        if agent == "q":
            assert np.isfinite(organism.q_values).all()


@settings(max_examples=30)
@given(st.integers(1, 9), st.integers(0, 50), st.integers(0, 50), st.booleans())
def test_no_reinforcer_is_made_or_lost_on_its_way(ratio, delay, next_delay, shared):
    model = Chamber(f"FR {ratio} delay {delay}", "q", n=3, ticks=200, shared=shared, rng=1)
    model.advance(100)
    responses = model.totals().B1
    model.schedule = f"conc EXT delay {next_delay} EXT"
    model.finish()
    assert model.totals().R1.sum() == (responses.sum() // ratio if shared else (responses // ratio).sum())


@settings(max_examples=60)
@given(strategies.experiments, st.sampled_from([1, 7]), st.integers(0, 2))
def test_each_session_counts_its_own_stretch_of_the_log(experiment, block, warmup):
    motivation = "food satiation 0.3 recovery 5" if "food" in str(experiment) else None
    model = Chamber(experiment, "q", n=2, warmup=warmup, motivation=motivation, rng=1, events=True)
    assume(warmup < experiment.parts[0].session)
    twin = copy.deepcopy(model)
    twin.block = block
    twin.run_model()
    model.run_model()
    sessions, events = model.sessions(), model.events()
    pd.testing.assert_frame_equal(sessions, twin.sessions())
    assert sessions.ticks.sum() == (events.tick > warmup).sum()
    for _, row in sessions.iterrows():
        own = events[
            (events.AgentID == row.AgentID) & events.tick.between(row.tick - row.ticks + 1, row.tick)
        ]
        assert set(own.phase) == {row.phase}
        if free := row.ticks - row.get("feeder_ticks", 0):
            assert row.B1_per_min == pytest.approx(60 * (own.behavior == 0).sum() / free)
        else:  # a session that was spent at the feeder has no rate
            assert pd.isna(row.B1_per_min)
        assert row.filter(regex=r"^R(\d+|_other)$").sum() == own.reinforcers.sum()


short_phases = st.lists(strategies.short_phase(strategies.procedure), min_size=1, max_size=3)


@settings(max_examples=80)
@given(short_phases, strategies.procedure, st.sampled_from(["q", "melioration", "wsls", "roth_erev"]))
def test_a_later_phase_never_changes_an_earlier_one(earlier, later, agent):
    logs = []
    for ending in ([], [later]):
        model = Chamber("blackout", agent, rng=1, events=True)  # the first schedule names the random streams
        model.schedule = Phases("blackout for 1", *earlier, *ending)
        apparatus_of(model).machine.copies["stream"] = 1  # every phase has drawn its first requirement
        model.advance(300)
        log = model.events().query(f"phase <= {len(earlier) + 1}")
        logs.append(log[["tick", "phase", "link", "behavior", "stimulus", "magnitude", "punishment"]])
    pd.testing.assert_frame_equal(*logs)


@settings(max_examples=80)
@given(
    st.sampled_from(["FI {}", "FT {}", "DRL {}", "DRO {}", "tand FR 2 FI {}", "chain FR 2 FI {}"]),
    st.integers(2, 12),
    st.sampled_from(
        [
            "trials ({}) ITI 1 to 4 completed limit {}",
            "mix ({}) EXT every {} or 1 reinforcers shuffled ICI 2",
            "mult ({}) blackout every {} or 2 reinforcers",
            "{} for 20 sessions of {}",
        ]
    ),
    st.integers(1, 25),
    st.text("1.", min_size=1, max_size=9),
    st.sampled_from([1, 0.5, 0.25]),
)
def test_no_fixed_time_pays_early(schedule, time, setting, length, script, tick):
    text = setting.format(schedule.format(time), length)
    model = Chamber(text, Scripted, script=script, tick_seconds=tick, rng=1, events=True)
    model.advance(500)
    log = model.events()
    dark = log.get("stimulus_name", pd.Series("", log.index)) == "blackout"
    starts = log.tick[dark | (log.reinforcers > 0) | ("session" in text) & (log.tick % (length / tick) == 0)]
    for paid in log.tick[log.reinforcers > 0]:
        assert (paid - max([0, *starts[starts < paid]])) * tick >= time


@settings(max_examples=60)
@given(
    short_phases,
    st.sampled_from(["RR 3 for 4 reinforcers", "VT 9 for 2 sessions of 3 reinforcers"]),
    st.integers(0, 3),
)
def test_every_phase_that_was_written_is_run_and_no_other(phases, waiting, place):
    phases.insert(place, waiting)
    model = Chamber(Phases(*phases), "q", n=3, rng=1)
    model.run_model()
    written = list(range(1, len(phases) + 1))
    assert model.totals().groupby("AgentID").phase.unique().map(list).tolist() == [written] * 3
    assert model.finished
    assert model.tick == model.sessions().tick.max()


@settings(max_examples=60)
@given(short_phases, st.sampled_from([1, 7, 33]), st.booleans(), st.sampled_from(["q", "q+etbd", Scripted]))
def test_block_size_changes_no_table_that_is_not_about_blocks(phases, block, reports, agent):
    assume(agent != "q+etbd" or max(program_of(phase).options.shape[1] for phase in phases) <= 9)
    reporters = {"model_reporters": {"now": lambda m: m.tick}, "agent_reporters": {"last": "behavior"}}
    procedure, tables = Phases(*phases, Phase("EXT", 3)), []
    for each in (500, block):
        model = Chamber(procedure, agent, n=2, block=each, rng=1, events=True, **reporters if reports else {})
        model.run_model()
        tables.append(
            [model.totals(), model.totals("phase"), model.sessions(), model.sessions("link"), model.events()]
        )
    for one, other in zip(*tables, strict=True):
        pd.testing.assert_frame_equal(one, other)
