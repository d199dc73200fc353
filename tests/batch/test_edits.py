"""A stored sweep goes on only with the code and the constants that it began with."""

import pytest

from operantlab.batch import sweep

NOTEBOOK = """
import numpy as np, pandas as pd
from scipy import stats
from operantlab.agents import QLearner
from operantlab.models import Outcome, SocialModel
from operantlab.schedules import RI

PAYOFFS = {"rest": [0, 1], "work": [2, 3]}
WEIGHTS, PRICES = np.array([4, 5]), pd.Series([6, 7])
LEAN, SPREAD = RI(80), stats.uniform(0, 9)
LOG, SEEN, calls, rate = [], {}, 0, 0.25
LOOP = []
LOOP.append(LOOP)

class Child(QLearner):
    gamma = 0.8

class Home(SocialModel):
    behaviors, agent = ("rest", "work"), (Child, QLearner)
    patience, visits, diary = 10, 0, []

    def rule(self, group):
        global calls
        calls += 1
        Home.visits += 1
        LOG.append(calls)
        self.diary.append(calls)
        SEEN[calls] = PAYOFFS, WEIGHTS, PRICES, LEAN, SPREAD, LOOP
        self.patience -= 1
        self.rate = rate
        return Outcome(reinforcement=1)

def measure_with(limits):
    return lambda model: {"limit": limits[0]}

measure = measure_with([11])
"""


def run_cells(source):
    exec(source, notebook := {"__name__": "__main__"})
    return notebook


def go_on(notebook, out, repetitions):
    options = {"seed": 1, "measure": notebook["measure"], "workers": 1, "progress": False, "out": out}
    return sweep(notebook["Home"], {"ticks": 2, "n": 1}, repetitions, **options)


@pytest.mark.parametrize(
    ("old", "new", "edited"),
    [
        ("[2, 3]", "[2, 30]", "Home"),
        ("[4, 5]", "[4, 50]", "Home"),
        ("[6, 7]", "[6, 70]", "Home"),
        ("RI(80)", "RI(8)", "Home"),
        ("(0, 9)", "(0, 90)", "Home"),
        ("0.25", "0.5", "Home"),
        ("= 10, 0", "= 100, 0", "Home"),
        ("(Child, QLearner)", "(QLearner, Child)", "Home"),
        ("gamma = 0.8", "gamma = 0.9", "Child"),
        ("[11]", "[12]", "lambda"),
    ],
)
def test_an_edited_constant_is_refused_wherever_it_is_kept(tmp_path, old, new, edited):
    go_on(run_cells(NOTEBOOK), tmp_path, 1)
    with pytest.raises(ValueError, match=f"different version of {edited}"):
        go_on(run_cells(NOTEBOOK.replace(old, new)), tmp_path, 2)


def test_logs_counters_and_comments_are_no_edits(tmp_path):
    notebook = run_cells(NOTEBOOK)
    assert [len(go_on(notebook, tmp_path, n)) for n in (1, 2, 3)] == [1, 2, 3]
    assert notebook["LOG"] == notebook["Home"].diary == [1, 2, 3, 4, 5, 6]
    assert len(go_on(run_cells(NOTEBOOK.replace("global calls", "global calls  # a\n")), tmp_path, 4)) == 4
