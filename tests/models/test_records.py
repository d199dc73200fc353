import gc
import tracemalloc

import mesa
import pandas as pd
import pytest
from scripted import Scripted

from operantlab.agents import Number, QLearner
from operantlab.batch import sweep
from operantlab.models import Chamber, Classroom, Cooperation, Role, SocialModel


def through_both(model, **keywords):
    design = {name: [value] for name, value in keywords.items()}
    yield pd.DataFrame(mesa.batch_run(model, design | {"rng": 1}, display_progress=False))
    yield sweep(model, design, seed=1, progress=False)


@pytest.mark.parametrize(
    ("schedule", "empty", "kept"),
    [
        ("RI 10 for 200 then EXT for 200", "phase", "component"),
        ("mult RI 10 EXT every 200", "component", "phase"),
    ],
)
def test_no_row_says_that_extinction_gave_reinforcers(schedule, empty, kept):
    for rows in through_both(Chamber, schedule=schedule, ticks=400, agent="q"):
        assert rows.R1.item() > 0
        assert rows[empty].isna().all()
        assert rows[kept].item() == 1


def test_a_label_is_kept_for_as_long_as_it_covers_the_counts():
    model = Classroom("q", n=2, phases="baseline for 20 then ignoring for 20", block=10, rng=1)
    model.run_model()
    table = model.datacollector.get_agent_vars_dataframe().xs(model.organisms[0].unique_id, level="AgentID")
    assert table.phase_name.fillna("").tolist() == ["", "baseline", "baseline", "", ""]
    assert "phase_name" not in model.datacollector.get_model_vars_dataframe()
    assert model.totals().phase_name.tolist() == ["baseline", "ignoring"] * 2


def test_a_new_schedule_begins_a_phase():
    model = Chamber("CRF for 70 then FR 2 for 1000 then EXT", Scripted, ticks=130, events=True)
    model.advance(100)
    model.schedule = "FR 3"
    model.schedule = "FR 5"
    model.begin_phase("lean")
    model.advance(20)
    model.begin_phase()
    model.finish()
    expected = [[1, 70, 70], [2, 30, 15], [3, 20, 4], [4, 10, 2]]
    assert model.totals()[["phase", "ticks", "R1"]].to_numpy().tolist() == expected
    assert model.blocks()[["phase", "ticks", "R1"]].to_numpy().tolist() == expected
    assert model.events().groupby("phase").size().tolist() == [70, 30, 20, 10]
    assert model.totals().phase_name.fillna("").tolist() == ["", "", "lean", ""]
    assert model.events().query("phase_name == 'lean'").tick.tolist() == list(range(101, 121))


def test_rows_can_be_pooled_and_keep_only_the_labels_that_are_true_of_them():
    model = Chamber("mult CRF FR 2 every 10 for 40 then EXT for 5", Scripted)
    model.run_model()
    assert model.totals(by="phase").drop(columns=["AgentID", "kind"]).to_dict("list") == {
        "phase": [1, 2],
        "ticks": [40, 5],
        "B1": [40, 5],
        "R1": [30, 0],
        "changeovers": [0, 0],
    }
    assert model.totals(by=[]).ticks.item() == 45
    with pytest.raises(ValueError, match="split by phase, component, link"):
        model.totals(by="day")


class Turnover(SocialModel):
    behaviors, may_idle, agent = ("only",), False, "q"
    agent_reporters = {"age": lambda organism: organism.B1}

    def rule(self, group):
        if self.tick % 10 == 9:
            group.agents[0].remove()
            QLearner(self)
        return 0


def test_everyone_who_lived_is_counted_through_every_interface():
    for rows in through_both(Turnover, n=4, ticks=1000):
        assert (rows.B1.sum(), rows.present.sum(), len(rows)) == (4000, 4, 104)
        # Who leaves in a rule reports before that tick is counted.
        assert (rows.B1 - rows.age).between(0, 1).all()


def test_social_rows_are_split_by_stimulus_and_named():
    model = Cooperation("tft+alld", n=1, ticks=10, events=True, rng=1)
    model.run_model()
    first = model.totals().query("kind == 'tft'")
    assert first[["stimulus_name", "B_cooperate", "B_defect"]].to_numpy().tolist() == [
        ["first", 1, 0],
        ["CD", 0, 1],
        ["DD", 0, 8],
    ]
    assert model.record().percent_defect.tolist() == [90, 100]
    assert model.events().behavior_name[:2].tolist() == ["cooperate", "defect"]


def test_each_phase_has_its_own_breakpoint():
    model = Chamber("PR 5 for 40 then PR 2 for 10", Scripted)
    model.run_model()
    assert model.totals().breakpoint.tolist() == model.blocks().breakpoint.tolist() == [15, 4]


def test_a_users_reporters_are_in_every_table_and_a_table_calls_no_function():
    calls = []
    model = Classroom(
        "q", n=1, ticks=25, block=10, rng=1, agent_reporters={"tau": "tau"},
        model_reporters={"calls": lambda model: calls.append(0) or model.tick},
    )  # fmt: skip
    model.step()
    model.set(tau=0.5)
    model.step()
    model.advance(5)
    before = len(calls)
    for table in (model.blocks(), model.record()):
        assert table.tau.tolist() == [0.04, 0.5, 0.5]
        assert table.calls.fillna(0).tolist() == [10, 20, 0]
    assert model.totals().tau.item() == 0.5
    assert len(calls) == before


def test_agenttype_reporters_and_tables_work_as_in_mesa():
    model = Chamber(
        agent="etbd+q", ticks=10, agenttype_reporters={QLearner: {"tau": "tau"}}, tables={"notes": ["text"]}
    )
    model.datacollector.add_table_row("notes", {"text": "calm"})
    model.run_model()
    assert model.datacollector.get_agenttype_vars_dataframe(QLearner).tau.tolist() == [0.1, 0.1]
    assert model.datacollector.get_table_dataframe("notes").text.tolist() == ["calm"]


def test_counts_are_zero_during_the_warm_up_whatever_the_block():
    class Counting(Scripted):
        def learn(self, consequence):
            self.heard.append(self.B1)

    model = Chamber("CRF", Counting, ticks=6, warmup=3)
    model.run_model()
    assert model.organisms[0].heard == [0, 0, 0, 1, 2, 3]


def memory_of(build):
    gc.collect()
    tracemalloc.start()
    model = build()
    model.run_model()
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    return held


@pytest.mark.parametrize(
    "build",
    [
        lambda size: Turnover(n=20, ticks=10 * size, block=10, events=True, rng=1),
        lambda size: Chamber(" then ".join(["RI 5 for 10"] * size), "q", n=5, block=10, rng=1),
    ],
)
def test_memory_grows_no_faster_than_the_session(build):
    build(2).run_model()
    assert memory_of(lambda: build(300)) < 6 * memory_of(lambda: build(75))


def test_an_organisms_parameter_assigned_to_any_model_is_refused():
    class Own(QLearner):
        p = Number(0.5, 0, 1, "Anything")

    class Box(Chamber):
        def __init__(self, tau=0.3):
            super().__init__(agent=Own, tau=tau)
            self.tau = tau

    for name in ("p", "tau", "alpha"):
        with pytest.raises(AttributeError, match=rf"model.set\({name}=1\)"):
            setattr(Box(), name, 1)


def test_agent_defaults_work_in_a_chamber():
    box = type("Box", (Chamber,), {"agent_defaults": {"tau": 2, "alpha": 0.5}})
    assert box(agent="q", alpha=0.2).agents.get(["tau", "alpha"]) == [[2, 0.2]]


@pytest.mark.parametrize("build", [lambda: Chamber(agent="q", n=3), lambda: Classroom("q", n=3)])
@pytest.mark.parametrize("leave", [lambda m, a: m.agents.remove(a), lambda m, a: m.deregister_agent(a)])
def test_an_organism_that_is_taken_from_the_models_agents_leaves(build, leave):
    model = build()
    model.advance(10)
    leave(model, gone := model.organisms[0])
    model.advance(10)
    gone.remove()
    assert model.totals().ticks.tolist() == [10, 20, 20]
    assert gone.cell is None
    assert gone not in model.agents_by_type[QLearner]
    model.agents.add(gone)
    with pytest.raises(ValueError, match="Create a new organism"):
        model.advance(1)


def test_what_an_organism_would_ignore_is_refused():
    import copy

    organism = Chamber(agent="q").organisms[0]
    with pytest.raises(AttributeError, match="can only be read"):
        organism.B1 = 0
    with pytest.raises(TypeError, match="share its state"):
        copy.copy(organism)
    with pytest.raises(AttributeError, match="Did you mean 'gamma'"):
        type("Own", (QLearner,), {"gama": 0.8})
    own = type("Own", (QLearner,), {"gamma2": 0.8, "gama": 0.5, "step": lambda self: self.gama})
    assert own.gamma.default == 0.95


def test_a_parameter_is_checked_on_a_plain_mesa_agent_too():
    agent = type("Plain", (mesa.Agent,), {"p": Number(0.5, 0, 1, "Anything")})(mesa.Model())
    agent.p += 0.25
    assert agent.p == 0.75
    with pytest.raises(ValueError, match="from 0 to 1"):
        agent.p = 2


@pytest.mark.parametrize("block", [7, 100])
def test_a_row_has_the_reports_from_its_own_end(block):
    reporters = {"model_reporters": {"now": lambda m: m.tick}, "agent_reporters": {"so_far": lambda o: o.B1}}
    chamber = Chamber(
        "CRF for 2 sessions of 15 then EXT for 1 sessions of 20", Scripted, block=block, **reporters
    )
    chamber.run_model()
    assert chamber.totals()[["now", "so_far"]].to_numpy().tolist() == [[30, 30], [50, 50]]
    room = Classroom("q", n=1, phases="baseline for 30 then ignoring for 20", block=block, **reporters)
    room.run_model()
    assert room.totals().now.tolist() == [30, 50]


class Lecture(SocialModel):
    roles = {"speaker": Role(behaviors=("talk", "pause")), "guest": Role(behaviors=("ask", "leave"))}
    agent = "q"
    agent_reporters = {"twice": lambda agent: 2 * agent.unique_id}

    def round(self, group):
        group.speaker.emit()
        return {"speaker": 1}


def test_one_who_never_has_a_turn_has_a_row_of_zeros_unless_it_has_only_just_come():
    model = Lecture(n=1, ticks=20, rng=1)
    assert model.totals().empty
    for _ in range(2):
        model.advance(10)
        model.populate(QLearner, 1, "guest")
    model.collect()
    totals = model.totals()
    assert totals.role.tolist() == ["speaker", "guest", "guest"]
    assert totals.ticks.tolist() == totals.payoff.tolist() == [20, 0, 0]
    assert totals.twice.tolist() == [2, 4, 6]


@pytest.mark.parametrize("table", [Chamber.totals, Chamber.sessions])
def test_a_sweep_that_merges_steps_gives_the_tables_of_one_that_takes_them_all(table):
    design = {"schedule": ["trials adjusting delay ITI 10 for 3 sessions of 700", "mult RI 5 EXT"], "n": 2}
    merged, stepped = (
        sweep(Chamber, design, seed=1, workers=1, progress=False, measure=measure)
        for measure in (table, lambda model: table(model))
    )
    pd.testing.assert_frame_equal(merged, stepped)
