"""Roles, turns, and whose decision a payoff is credited to."""

import copy
import pickle

import numpy as np
import pandas as pd
import pytest

from operantlab.agents import KINDS, Organism, QLearner
from operantlab.models import Norms, Outcome, Role, RuleError, Signalling, SocialModel


class Diarist(Organism):
    """Emits its role's second behavior, and keeps what it saw and got."""

    looks_ahead = False

    def __init__(self, model):
        super().__init__(model)
        self.turns, self.lessons = 0, []

    def emit(self, stimulus):
        self.turns += 1
        return 1

    def learn(self, consequence):
        self.lessons.append((self.antecedent, *consequence[:3], consequence.terminal))


def game(round_, roles=None, agent=Diarist, **keywords):
    roles = roles or {
        "seller": Role(2, behaviors=("low", "mid", "high"), stimuli=("poor", "good")),
        "buyer": Role(2, behaviors=("refuse", "buy"), stimuli=3),
    }
    kind = type("Market", (SocialModel,), {"roles": roles, "round": round_})
    return kind(agent, **{"ticks": 4, "events": True, "rng": 1} | keywords)


def trade(model, group):
    price = group.seller.emit("good")
    buys = group.buyer.emit(price, who=[True, False]) == 1
    return {"seller": 2 * buys, "buyer": -1 * buys}


def test_each_role_sees_the_last_and_is_paid_for_its_own_decision():
    model = game(trade)
    model.run_model()
    assert [o.lessons[:1] for o in model.organisms] == [
        [(1, 1, 2, 0, True)],
        [(1, 1, 0, 0, True)],
        [(3, 1, 0, 1, True)],
        [],
    ]
    table = model.totals()[["role", "stimulus_name", "ticks", "B_mid", "B_buy", "R2", "P5"]]
    assert table.to_numpy().tolist() == [
        ["seller", "seller good", 4, 4, 0, 4, 0],
        ["seller", "seller good", 4, 4, 0, 0, 0],
        ["buyer", "buyer 1", 4, 0, 4, 0, 4],
        ["buyer", "buyer 0", 0, 0, 0, 0, 0],
    ]
    assert model.percent("buy") == 100 and model.record().percent_mid.tolist()[:2] == [100, 100]


def test_nobody_acts_or_is_counted_out_of_turn():
    model = game(trade)
    model.run_model()
    assert [o.turns for o in model.organisms] == [4, 4, 4, 0]
    assert model.events().query("tick == 1").behavior_name.tolist() == ["mid", "mid", "buy"]
    assert model.group.behavior.tolist() == [1, 1, 4, -1]
    assert model.group.buyer.behavior.tolist() == [1, -1] and not model.group.did("other").any()


def test_two_decisions_in_a_round_are_credited_apart():
    roles = {
        "member": Role(1, ("give", "keep")),
        "judge": Role(behaviors=("spare", "fine"), played_by="member"),
    }

    def round_(model, group):
        group.member.emit(), group.judge.emit()
        return {"member": 5, "judge": -2}

    model = game(round_, roles)
    model.run_model()
    assert model.organisms[0].lessons[-2:] == [(0, 1, 5, 0, False), (1, 1, 0, 2, True)]
    assert model.events().query("tick == 4")[
        ["behavior_name", "magnitude", "punishment"]
    ].to_numpy().tolist() == [
        ["keep", 5, 0],
        ["fine", 0, 2],
    ]
    assert model.totals().changeovers.sum() == 0
    learners = game(round_, roles, "q", ticks=300, gamma=0, tau=100)
    learners.run_model()
    assert learners.organisms[0].q_values == pytest.approx(np.array([[5, 5], [-2, -2]]), abs=0.01)


def test_organisms_that_act_one_at_a_time_see_what_is_left_and_take_it_equally_often():
    class Commons(SocialModel):
        behaviors, stimuli = ("leave", "take"), ("there", "gone")

        def round(self, group):
            food, got = 1, np.zeros(len(group))
            for k in group.random_order():
                got[k] = food * group.emit(1 - food, who=k)
                food -= int(got[k])
            return got

    model = Commons(Diarist, n=3, ticks=600, rng=1)
    model.run_model()
    first = model.totals().query("stimulus_name == 'there'")
    assert (first.ticks == first.R2).all() and first.R2.sum() == 600
    assert first.R2.tolist() == pytest.approx([200] * 3, abs=40)


def test_a_rule_is_a_round_with_one_turn():
    class Ruled(SocialModel):
        behaviors = ("a", "b")

        def rule(self, group):
            return group.did("a") - 0.5

    class Played(SocialModel):
        behaviors = ("a", "b")

        def round(self, group):
            return (group.emit() == 0) - 0.5

    first, second = (kind("q", ticks=50, events=True, rng=1) for kind in (Ruled, Played))
    first.run_model(), second.run_model()
    pd.testing.assert_frame_equal(first.events(), second.events())
    assert set(first.events().punishment) == {0, 0.5}


def test_roles_can_move_at_once_under_a_rule_for_each_agent():
    class Pair(SocialModel):
        roles = {"a": Role(1, ("x", "y"), agent=Diarist), "b": Role(2, ("v", "w"), ("p", "q"), agent=Diarist)}

        def rule_for(self, agent, group):
            return (
                Outcome(group.neighbors("y", agent), stimulus="q")
                if agent.role == "b"
                else group.counts()["w"]
            )

    model = Pair(ticks=2)
    model.run_model()
    assert [o.lessons[1][:3] for o in model.organisms] == [(0, 1, 2), (2, 1, 1), (2, 1, 1)]


def test_an_organism_can_change_its_role_and_a_child_has_its_parents():
    model = game(lambda _, group: {name: getattr(group, name).emit() for name in ("seller", "buyer")})
    seller, _, buyer, _ = model.organisms
    seller.role, child = "buyer", buyer.spawn(role="seller", stimulus="good")
    grandchild = child.spawn()
    model.advance(1)
    assert model.group.seller.agents[1:] == [child, grandchild] and model.group.buyer.agents[0] is seller
    assert [o.lessons[0][0] for o in (seller, child, grandchild)] == [2, 1, 0]
    Diarist(model)
    with pytest.raises(RuleError, match="has no role"):
        model.advance(1)


@pytest.mark.parametrize(
    ("round_", "words"),
    [
        (lambda _, g: (g.seller.emit(), g.seller.emit()), "has had its turn"),
        (lambda _, g: (g.seller.emit(), {"buyer": 1})[1], "agent 3 as buyer, who had no turn"),
        (lambda _, g: {"seler": g.seller.emit()}, "no role 'seler'"),
        (lambda _, g: g.buyer.emit(3), "stimulus is 3"),
        (lambda _, g: g.buyer.emit("good"), "no stimulus 'good'"),
        (lambda _, g: g.buyer.emit(who=[0, 1]), "True or False"),
        (lambda _, g: g.emit(1), "its own stimuli"),
        (lambda _, g: {"buyer": Outcome(g.buyer.emit(), behavior=2)}, "behavior is 2"),
    ],
)
def test_a_faulty_round_is_named_and_counts_nothing(round_, words):
    model = game(round_)
    with pytest.raises(RuleError, match=f"Market.round, on tick 1: .*{words}"):
        model.step()
    assert model.totals().empty and not any(o.lessons for o in model.organisms)


@pytest.mark.parametrize(
    ("roles", "keywords", "words"),
    [
        ({"a": Role(1, ("x",))}, {"n": 3}, "every role has its own n"),
        ({"a": Role(1, ("x",)), "b": Role(behaviors=("y",), played_by="aa")}, {}, "Did you mean 'a'"),
        ({"agents": Role(1, ("x",))}, {}, "already has a meaning"),
        ([Role(1, ("x",))], {}, "a Role for each name"),
    ],
)
def test_faulty_roles_are_refused(roles, keywords, words):
    with pytest.raises((TypeError, ValueError), match=words):
        game(trade, roles, **keywords)


@pytest.mark.parametrize(
    "name", ["round", "roles", "update", "log", "grid", "group", "history", "state", "turn"]
)
@pytest.mark.parametrize("as_method", [False, True])
def test_a_users_ordinary_names_are_their_own(name, as_method):
    def rule(self, group):
        if not as_method:
            setattr(self, name, self.tick)
        return group.did("a") * (getattr(self, name)(1) if as_method else 1)

    attributes = {"behaviors": ("a",), "rule": rule} | ({name: lambda self, x: x} if as_method else {})
    learner = type("Learner", (QLearner,), {name: lambda self, x: x})
    model = type("Own", (SocialModel,), attributes)(learner, ticks=20, block=10, events=True)
    model.run_model()
    assert model.totals().R1.tolist() == model.totals().B1.tolist()


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda model: pickle.loads(pickle.dumps(model))])
def test_a_model_with_turns_can_be_copied_and_does_not_depend_on_its_blocks(duplicate):
    model, whole = (
        Norms(ticks=60, block=block, metapunishment=True, events=True, rng=1) for block in (7, 60)
    )
    model.step()
    twin = duplicate(model)
    twin.run_model(), whole.run_model()
    pd.testing.assert_frame_equal(twin.events(), whole.events())
    assert twin.events().groupby(["AgentID", "tick"]).size().max() == 3


@pytest.mark.parametrize("kind", ["q", "roth_erev", "etbd"])
def test_a_convention_emerges_unless_the_receiver_cannot_see_the_signal(kind):
    def success(**keywords):
        model = Signalling(KINDS[kind], ticks=1500, warmup=1000, rng=1, **keywords)
        model.run_model()
        return model.totals().filter(regex=r"^R\d").sum().sum() / 20 / 500

    assert success() > 0.65 and success(screened=True) == pytest.approx(0.5, abs=0.03)


def test_a_lesson_from_another_role_counts_for_the_behavior_and_stimulus_of_the_same_name():
    roles = {
        "expert": Role(1, behaviors=("wait", "pull"), stimuli=("dark", "light")),
        "pupil": Role(1, behaviors=("pull", "wait"), stimuli=("light", "dark")),
        "visitor": Role(1, behaviors=("pull", "leave")),
    }

    def demonstrate(model, group):
        group.expert.emit("light")
        group.observe(0)
        return {"expert": 3}

    model = game(demonstrate, roles, ticks=1)
    model.run_model()
    assert [o.lessons for o in model.organisms] == [[(s, b, 3, 0, True)] for s, b in [(1, 1), (2, 0), (4, 0)]]


def test_nobody_takes_a_turn_when_nobody_is_chosen():
    model = game(lambda model, group: 1 + group.emit(who=group.choose(False)))
    model.run_model()
    assert [o.turns for o in model.organisms] == [0] * 4


def test_marks_are_not_taken_for_whom_to_watch():
    with pytest.raises(RuleError, match="whom must be indices"):
        game(lambda model, group: group.observe(group.is_a("buyer"))).step()


@pytest.mark.parametrize("wrong", [3, -1, 1.5, np.nan])
def test_a_stimulus_is_checked_for_each_who_acts_and_for_no_other(wrong):
    def show(who):
        return game(
            lambda _, group: {"buyer": 0 * group.buyer.emit(np.array([1, wrong]), who=who)}, agent="q"
        )

    show([True, False]).step()
    with pytest.raises(RuleError, match=f"stimulus is {wrong}. It must be one of 0"):
        show([False, True]).step()


def haggle(model, group):
    price = group.seller.emit()
    vars(model).get("meanwhile", int)()
    buys = group.buyer.emit(price) == 1
    return {"seller": buys * price, "buyer": buys * (1.5 - price)}


@pytest.mark.parametrize("gamma", [0, 0.9])
def test_a_birth_that_is_refused_between_two_turns_changes_nothing(gamma):
    def refused():
        with pytest.raises(ValueError, match="initial_values"):
            QLearner(model, initial_values=[1] * 7)

    model, plain = (game(haggle, agent="q", ticks=40, gamma=gamma) for _ in range(2))
    model.meanwhile = refused
    model.run_model(), plain.run_model()
    assert model.organisms[0].q_values.any()
    assert [o.q_values.tolist() for o in model.organisms] == [o.q_values.tolist() for o in plain.organisms]


@pytest.mark.parametrize("gamma", [0, 0.9])
def test_a_round_that_fails_after_its_first_turn_goes_on_as_if_it_had_not(gamma):
    model, plain = (game(haggle, agent="q", ticks=40, gamma=gamma) for _ in range(2))
    model.advance(10)
    model.meanwhile = lambda: 1 / 0
    with pytest.raises(ZeroDivisionError):
        model.advance(1)
    del model.meanwhile
    model.run_model(), plain.run_model()
    pd.testing.assert_frame_equal(model.events(), plain.events())


def test_a_copy_keeps_the_lessons_that_wait():
    model = game(haggle, agent="q", ticks=40, gamma=0.9)
    model.advance(10)
    twin = copy.deepcopy(model)
    twin.run_model(), model.run_model()
    assert [o.q_values.tolist() for o in twin.organisms] == [o.q_values.tolist() for o in model.organisms]
