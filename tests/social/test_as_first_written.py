"""The obvious code for a social model gives the result that a modeler expects."""

import copy

import mesa
import networkx as nx
import numpy as np
import pandas as pd
import pytest

from operantlab.agents import Brain, Flag, Number, Organism, QLearner, jit
from operantlab.batch import sweep
from operantlab.engine.mesa_internals import HAS_EVENTS
from operantlab.models import (
    Chamber,
    Classroom,
    Cooperation,
    Outcome,
    Role,
    RuleError,
    SocialModel,
    grid,
    network,
)

PAYOFFS = np.array([[3, 0], [5, 1]])
needs_events = pytest.mark.skipif(not HAS_EVENTS, reason="Mesa has scheduled events from 3.5")


class Game(SocialModel):
    behaviors = ("C", "D")
    agent = "q"

    def rule(self, group):
        return PAYOFFS[group.behavior, group.behavior[group.fixed_pairs()]]


class Family(SocialModel):
    roles = {
        "parent": Role(2, behaviors=("yes", "no"), alpha=0.02),
        "child": Role(2, behaviors=("yes", "no"), may_idle=True),
    }
    agent = "q"

    def round(self, group):
        return {"parent": group.parent.emit() == 0, "child": group.child.emit() == 1}


def like(base, **attributes):
    return type("Mine", (base,), attributes)


def ran(model):
    model.run_model()
    return model


@pytest.mark.parametrize("agent", ["q", "etbd", "roth_erev"])
def test_nobody_idles_unless_the_model_or_the_role_says_so(agent):
    assert ran(Game(agent, ticks=100, rng=1)).percent("other") == 0
    for said in ({"may_idle": True}, {"other": "rest"}, {"behaviors": ("C",)}):
        model = ran(like(Game, **said)(agent, ticks=100, rng=1))
        assert model.percent(model.other) > 0
    family = ran(Family(agent if agent == "q" else None, ticks=100, rng=1))
    assert family.percent("other", role="parent") == 0 < family.percent("other", role="child")


def test_an_etbd_organism_idles_only_in_a_role_that_may():
    roles = {"busy": Role(2, ("a", "b")), "free": Role(2, ("a", "b"), may_idle=True)}
    model = ran(like(SocialModel, roles=roles, rule=lambda *_: 0)(ticks=100, rng=1))
    assert model.percent("other", role="busy") == 0 and model.percent("other", role="free") > 50


def test_each_row_has_its_own_percent_and_payoff_in_every_table():
    model = ran(Cooperation("allc+alld", n=2, ticks=40, warmup=10, block=7, rng=1))
    keywords = {"agent": "allc+alld", "n": 2, "ticks": 40, "warmup": 10}
    batch = pd.DataFrame(mesa.batch_run(Cooperation, keywords | {"rng": 1}, display_progress=False))
    for table in (model.totals(by=[]), model.sessions(), batch, sweep(Cooperation, keywords, progress=False)):
        assert table.percent_cooperate.tolist() == [100, 100, 0, 0]
        assert table.payoff.tolist() == [0, 0, 150, 150]
    assert set(batch.group_percent_cooperate) == {50} and model.blocks().payoff.sum() == 300


def test_the_payoff_is_reinforcement_less_punishment_at_any_block():
    noisy = like(Game, rule=lambda self, group: Outcome(self.rng.normal(size=len(group)), punishment=0.1))
    models = [ran(noisy(ticks=300, block=block, events=True, rng=1)) for block in (7, 300)]
    events = models[0].events()
    assert models[0].totals().equals(models[1].totals())
    expected = (events.magnitude - events.punishment).groupby(events.AgentID).sum()
    assert models[0].totals().payoff.tolist() == pytest.approx(expected.tolist(), abs=1e-10)


def test_a_users_own_payoff_keeps_its_column():
    assert set(ran(Game(ticks=5, agent_reporters={"payoff": "kind"})).totals().payoff) == {"q"}


@pytest.mark.parametrize("model", [Game, Chamber])
@pytest.mark.parametrize("agent", ["7 q + 3 etbd", {QLearner: 7, "etbd": 3}, ["7q", "3 ETBD"]])
def test_a_population_says_how_many_there_are_of_each_kind(model, agent):
    assert model(agent=agent).agents.get("kind") == ["q"] * 7 + ["etbd"] * 3
    with pytest.raises(TypeError, match="n=5 would have no effect"):
        model(agent=agent, n=5)


def test_a_count_is_refused_where_it_would_be_ignored():
    with pytest.raises(ValueError, match="only a model takes a number"):
        Brain("3 q", ["a", "b"])


def test_a_role_has_its_own_parameters_through_keywords_set_phases_births_and_a_change_of_role():
    model = Family(alpha=0.5, phases="child.alpha=0.9 for 5 then baseline for 5", rng=1)
    parent, _, child, _ = model.organisms
    assert (parent.alpha, child.alpha, parent.spawn().alpha, child.spawn().alpha) == (0.02, 0.9, 0.02, 0.9)
    model.run_model()
    assert model.agents.get("alpha") == [0.02, 0.02, 0.5, 0.5, 0.02, 0.5]
    model.set(alpha=0.2, role="parent")
    child.role = "parent"
    assert model.agents.get("alpha") == [0.2, 0.2, 0.2, 0.5, 0.2, 0.5]
    model.set(alpha=0.3)
    assert {*model.agents.get("alpha"), parent.spawn(inherit=None).alpha} == {0.3}


def test_a_sweep_varies_one_roles_parameter_or_number():
    design = {"parent.alpha": [0, 0.5], "child.n": 1, "ticks": 300}
    table = sweep(Family, design, seed=1, progress=False)
    assert table.role.tolist() == ["parent", "parent", "child"] * 2
    yes = table[table.role == "parent"].groupby("parent.alpha").percent_yes.mean()
    assert yes[0] == pytest.approx(50, abs=8) and yes[0.5] > 85


@pytest.mark.parametrize(
    ("keywords", "words"),
    [
        ({"parnet.alpha": 0.1}, "Did you mean 'parent'"),
        ({"parent.alpah": 0.1}, "Did you mean 'alpha'"),
        ({"agent": "7 q + 3 etbd"}, "has n=2, but its agent names 10"),
        ({"parent.alpha": 7}, "parent.alpha must be"),
        ({"child.alpha": 0.1, "alpha": 0.2}, "every role has its own alpha"),
    ],
)
def test_a_value_for_a_role_is_checked(keywords, words):
    with pytest.raises((TypeError, ValueError), match=words):
        Family(**keywords)


def test_no_kind_gets_the_hubs_and_the_records_say_where_each_is():
    graph, degrees = nx.barabasi_albert_graph(100, 2, seed=1), []
    for seed in range(20):
        table = ran(Cooperation("allc+alld", graph=graph, ticks=3, rng=seed)).totals()
        degrees.append(table.node.map(dict(graph.degree)).groupby(table.kind).mean())
        assert table.groupby("AgentID").node.nunique().eq(1).all() and table.node.nunique() == 100
    assert np.mean(degrees, axis=0) == pytest.approx([3.92, 3.92], abs=0.3)


def test_a_roomy_grid_is_filled_at_random_and_draws_nothing_from_the_models_stream():
    model = like(Game, make_space=lambda self: grid(self, 20, 20))(n=20, ticks=1, rng=1)
    table = ran(model).totals()
    assert table.cell_x.nunique() > 8 and table.cell_y.nunique() > 8
    assert [*zip(table.cell_x, table.cell_y, strict=True)] == [o.cell.coordinate for o in model.organisms]
    assert model.rng.random() == Game(rng=1).rng.random()


@pytest.mark.parametrize("graph", [nx.karate_club_graph(), nx.path_graph(5)])
def test_a_network_has_one_organism_on_each_node(graph):
    club = like(Game, make_space=lambda self: network(self, graph))
    for agent in ("q", "q+etbd"):
        assert sorted(o.cell.coordinate for o in club(agent).organisms) == list(graph)
    with pytest.raises(ValueError, match="nodes for 40 organisms"):
        club(n=40)


@jit
class QuickGame(SocialModel):
    behaviors = ("C", "D")
    agent = "q"

    def rule_for(self, agent, group):
        return 1 + group.agents[group.fixed_pairs()[group.index(agent)]].behavior


@pytest.mark.parametrize("kind", [Game, QuickGame])
def test_the_odd_one_out_sits_the_round_out(kind):
    model = ran(kind(n=3, ticks=20, rng=1))
    assert model.totals().ticks.tolist() == [20, 20, 0] and not model.organisms[2].q_values.any()


def test_whoever_has_no_partner_is_not_paid_but_one_with_nobody_to_watch_plays():
    def space(model):
        return network(model, nx.disjoint_union(nx.path_graph(2), nx.empty_graph(1)))

    def watch(model, group):
        group.observe(group.random_neighbors())
        return 1

    def payoffs(rule):
        return ran(like(Game, make_space=space, rule=rule)(ticks=30, rng=1)).totals().payoff

    assert payoffs(lambda _, group: group.random_neighbors() >= 0).tolist() == [30, 30, 0]
    assert payoffs(lambda _, group: group.random_pairs() >= 0).sum() == 60
    assert payoffs(watch).tolist() == [30, 30, 30]


class Savings(SocialModel):
    """Saving pays nothing now, and makes the next round a rich one."""

    behaviors, stimuli, agent = ("spend", "save"), ("poor", "rich"), "q"

    def round(self, group):
        rich = group.trait("rich", False, bool)
        saves = group.emit(rich) == 1
        payoff, rich[:] = ~saves + 5 * rich, saves
        return payoff


def test_gamma_acts_where_the_round_shows_the_stimulus():
    saving = [ran(Savings(ticks=3000, warmup=2000, rng=1, **k)).percent("save") for k in ({}, {"gamma": 0.6})]
    assert saving[0] < 15 and saving[1] > 85


@pytest.mark.parametrize("order", [("member", "judge"), ("judge", "member")])
def test_each_decision_looks_ahead_to_the_next_as_plain_q_learning_does(order):
    def round_(model, group):
        for role in order:
            getattr(group, role).emit(model.rng.integers(2), who=bool(model.rng.random() < 0.8))
        ended = Outcome(group.member.behavior + 1, terminal=model.tick % 7 == 0)
        return {"member": ended, "judge": -2 * (group.judge.behavior + 1)}

    roles = {"member": Role(1, ("a", "b"), 2), "judge": Role(None, ("c", "d"), 2, played_by="member")}
    model = ran(like(SocialModel, roles=roles, round=round_)("q", gamma=0.9, ticks=80, events=True, rng=1))
    events = model.events().assign(late=lambda e: (e.stimulus >= 2) == (order[1] == "judge"))
    steps, values = [*events.sort_values(["tick", "late"]).itertuples()], np.zeros((4, 2))
    for step, following in zip(steps, [*steps[1:], None], strict=True):
        if following or step.terminal:
            future = 0 if step.terminal else values[following.stimulus].max()
            at = step.stimulus, step.behavior % 2
            values[at] += 0.1 * (step.magnitude - step.punishment + 0.9 * future - values[at])
    assert model.organisms[0].q_values == pytest.approx(values)


class Planner(Organism):
    def __init__(self, model):
        super().__init__(model)
        self.steps = []

    def emit(self, stimulus):
        return self.offered(stimulus)[-1]

    def learn(self, consequence):
        self.steps.append((self.antecedent, consequence.next_stimulus, consequence.terminal))


def test_an_agent_of_your_own_is_told_the_stimulus_that_really_followed():
    model = ran(Savings(Planner, n=1, ticks=3, events=True))
    assert model.organisms[0].steps == [(0, 1, False), (1, 1, False)]
    assert model.events().next_stimulus.tolist()[:2] == [1, 1]


@pytest.mark.parametrize("agent", ["q", "etbd", "bush_mosteller", Planner])
def test_a_turn_can_offer_each_organism_only_some_behaviors(agent):
    def round_(model, group):
        offered = [[True, False, False], [False, True, True]] if model.tick % 2 else ["a", "b"]
        return group.emit(offered=offered) >= 0

    market = like(SocialModel, behaviors=("a", "b", "c"), round=round_)
    events = ran(market(agent, n=2, ticks=60, events=True, rng=1)).events()
    odd, even = events[events.tick % 2 == 1], events[events.tick % 2 == 0]
    assert set(odd.behavior) <= {0, 1} and set(even[even.AgentID == 1].behavior) == {0}
    assert set(even[even.AgentID == 2].behavior) <= {1, 2}


@pytest.mark.parametrize(
    ("offered", "words"), [([], "offered nothing"), (["E"], "no behavior"), ([True], "each")]
)
def test_an_impossible_offer_is_refused(offered, words):
    with pytest.raises(RuleError, match=words):
        like(Savings, round=lambda _, group: group.emit(offered=offered))().step()


@pytest.mark.parametrize("unit", [0.001, 1, 1000])
def test_default_learners_mostly_take_the_better_payoff_in_any_unit(unit):
    sure = like(Game, rule=lambda _, group: unit * np.where(group.did("C"), 10, 5))
    assert ran(sure(n=50, rng=1)).percent("C") > 70


class Alarm:
    def __init__(self, model):
        self.model, self.ticks = model, []

    def ring(self):
        self.ticks.append(self.model.tick)


@needs_events
@pytest.mark.parametrize("kind", [Game, Chamber, Classroom])
def test_mesas_clock_counts_ticks_and_a_step_stays_a_block(kind):
    from mesa.time import Schedule

    model, alone = kind(ticks=2000, rng=1), ran(kind(ticks=2000, rng=1))
    alarm = Alarm(model)
    model.schedule_event(alarm.ring, at=100)
    model.schedule_recurring(alarm.ring, Schedule(interval=700, start=500))
    model.run_for(10)
    assert (model.tick, model.time) == (10, 10)
    model.run_until(510)
    model.run_model()
    assert alarm.ticks == [100, 500, 1200, 1900] and model.totals().equals(alone.totals())
    assert alone.datacollector.get_agent_vars_dataframe().index.unique("Step").tolist() == [0, 1, 2, 3, 4]


@needs_events
def test_a_rule_can_schedule_an_event_and_an_event_can_stop_the_run():
    def rule(model, group):
        if model.tick == 4:
            model.schedule_event(model.stop, after=3)
        return 0

    model = ran(like(Game, rule=rule, stop=lambda self: setattr(self, "running", False))())
    assert model.tick == 7


@needs_events
def test_run_for_outlasts_the_usual_length_and_not_one_that_was_given():
    usual, given = Chamber(), Chamber(ticks=50)
    usual.run_for(30_000), given.run_for(100)
    assert (usual.tick, given.tick) == (30_000, 50)


class Paid(Game):
    def rule(self, group):
        return group.on_schedule("RR 2", "C")


@pytest.mark.parametrize(
    "make",
    [Game, Paid, QuickGame, Classroom, Chamber, lambda **k: Chamber("RR 3", "melioration", shared=True, **k)],
)
def test_copies_with_other_seeds_are_other_branches(make):
    model = make(ticks=600, rng=1)
    model.advance(200)

    def branch(seed):
        twin = copy.deepcopy(model)
        twin.reset_rng(seed)
        return ran(twin).totals()

    assert branch(2).equals(branch(2)) and not branch(2).equals(branch(3))


def test_a_branch_reseeds_the_schedules_too():
    for model in (
        Chamber("RR 2", Planner, ticks=900, rng=1),
        like(Paid, behaviors=("C",))(Planner, n=1, rng=1),
    ):
        model.advance(10)
        earned = set()
        for seed in range(4):
            twin = copy.deepcopy(model)
            twin.reset_rng(seed)
            twin.advance(800)
            earned.add(twin.organisms[0].R1)
        assert len(earned) > 1


def test_a_schedule_pauses_through_a_phase_that_does_not_use_it():
    def rule(model, group):
        return group.on_schedule("FR 15", "C") if model.paying else 0

    job = like(SocialModel, behaviors=("C",), paying=Flag(False, "Whether it pays"), rule=rule)
    events = ran(
        job(Planner, n=1, phases="paying for 10 then baseline for 10 then paying for 10", events=True)
    ).events()
    assert events.tick[events.magnitude > 0].tolist() == [25]


def test_a_reporter_for_a_class_has_its_subclasses():
    model = ran(Game(n=2, ticks=1000, agenttype_reporters={Organism: {"rate": "alpha"}}))
    table = model.datacollector.get_agenttype_vars_dataframe(Organism)
    assert table.index.tolist() == [(step, agent) for step in range(3) for agent in (1, 2)]


@pytest.mark.parametrize("name", ["time", "steps", "seed", "rng"])
def test_a_parameter_cannot_take_a_name_that_mesa_assigns(name):
    with pytest.raises(TypeError, match=f"{name} already has a meaning"):
        like(Game, **{name: Number(1, 0, 9, "Mine")})


def test_the_default_block_grows_only_where_the_records_would_be_huge():
    big = like(Game, behaviors=tuple("abcdefghijklmno"), stimuli=tuple(map(str, range(225))))
    assert big(n=100, ticks=2_000_000).block == 200_000
    assert big(n=100, ticks=5000).block == Game(n=1000).block == 500
