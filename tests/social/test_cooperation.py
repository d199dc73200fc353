"""Exact scores of fixed strategies, and what learners do against them."""

import networkx as nx
import pytest

from operantlab.batch.studies.cooperation import EXPLORING, SCORES, policy
from operantlab.models import Cooperation


def play(agent, **kwargs):
    model = Cooperation(agent, **{"n": 1, "ticks": 200, "rng": 1} | kwargs)
    model.run_model()
    return model


@pytest.mark.parametrize(("players", "scores"), SCORES.items())
def test_fixed_strategies_earn_their_exact_scores(players, scores):
    assert tuple(play(players).scores().score) == scores


@pytest.mark.parametrize(
    ("gamma", "best"), [(0.15, "defect"), (0.35, "alternate"), (0.6, "alternate"), (0.75, "cooperate")]
)
def test_the_discount_factor_decides_the_best_answer_to_tit_for_tat(gamma, best):
    model = play("q+tft", n=3, ticks=4000, gamma=gamma, **EXPLORING)
    assert {policy(learner) for learner in model.organisms[:3]} == {best}


@pytest.mark.parametrize("pairing", ["fixed", "random", "network"])
def test_tit_for_tat_players_cooperate_throughout(pairing):
    model = play("tft", n=10, pairing=pairing)
    assert (model.percent("cooperate"), model.mean_payoff) == (100, 3)


def test_noise_sets_tit_for_tat_feuding_and_pavlov_recovers():
    noisy = {"n": 100, "ticks": 1000, "warmup": 100, "noise": 0.05}
    assert play("tft", **noisy).mean_payoff == pytest.approx(2.25, abs=0.05)
    assert play("pavlov", **noisy).percent("cooperate") > 80


def test_on_a_network_a_player_earns_the_mean_of_its_games():
    graph = nx.path_graph(3)
    graph.add_node(3)
    model = Cooperation("allc+alld", ticks=10, graph=graph, rng=1)
    for node, player in enumerate(model.organisms):
        player.cell = model.space[node]
    model.run_model()
    assert model.scores().score.tolist() == [30, 15, 50, 0]
    assert model.totals(by=[]).payoff.tolist() == [30, 15, 50, 0]  # the fourth has nobody to play


def test_losses_punish():
    model = play("allc+alld", payoffs=[[-1, -3], [0, -2]])
    assert model.scores().score.tolist() == [-600, 0]
    assert model.totals(by=[]).P1.tolist() == [200, 0]


def test_the_two_sides_can_have_different_payoffs():
    assert play("allc+allc", column_payoffs="9/7/1/0").scores().payoff.tolist() == [3, 7]


def test_an_etbd_organism_always_makes_a_move_and_exploits_a_cooperator():
    model = play("etbd+allc", n=5, ticks=1000)
    assert model.organisms[0].probabilities().sum() == pytest.approx(1)
    assert model.totals(by=[]).B2[:5].mean() > 700


@pytest.mark.parametrize(
    ("keywords", "words"),
    [
        ({"agent": "tft", "n": 3}, "cannot be paired"),
        ({"payoffs": "5/3/1"}, "four numbers"),
        ({"payoffs": "5/3/1/nan"}, "a payoff must be"),
        ({"graph": nx.path_graph(3), "n": 10}, "3 nodes for 20 organisms"),
        ({"agent": "tf"}, "Did you mean 'tft'"),
    ],
)
def test_an_impossible_game_is_refused(keywords, words):
    with pytest.raises(ValueError, match=words):
        Cooperation(**keywords)


def test_an_odd_degree_is_refused_and_not_rounded_down():
    with pytest.raises(ValueError, match="degree must be even"):
        Cooperation(pairing="network", degree=3)
