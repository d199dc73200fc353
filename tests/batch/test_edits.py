"""A stored sweep goes on only with the code and the constants that it began with."""

import pytest

from operantlab.batch import sweep

NOTEBOOK = """
import dataclasses, enum, functools, pathlib, numpy as np, pandas as pd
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

@dataclasses.dataclass
class Costs:
    effort: float

class Side(enum.Enum):
    LEFT = 21

class Recorder:
    def __init__(self):
        self.notes = 0

    def note(self):
        self.notes += 1

SETTINGS = {"folder": pathlib.Path("data"), "costs": Costs(22), "curve": np.log1p, "side": Side.LEFT}
ROUND, DOUBLE = functools.partial(round, ndigits=23), np.vectorize(lambda x: 24 * x)
RECORDER = Recorder()

class Child(QLearner):
    gamma = 0.8

class Home(SocialModel):
    behaviors, agent = ("rest", "work"), (Child, QLearner)
    patience, visits, diary = 10, 0, []
    values, ticks_so_far = [25, 0], 0

    def rule(self, group):
        global calls
        calls += 1
        Home.visits += 1
        LOG.append(calls)
        self.diary.append(calls)
        SEEN[calls] = PAYOFFS, WEIGHTS, PRICES, LEAN, SPREAD, LOOP
        self.patience -= 1
        self.rate = rate
        self.values = list(self.values)
        self.values[1] = SETTINGS, ROUND, DOUBLE
        self.__class__.ticks_so_far += 1
        RECORDER.note()
        return Outcome(reinforcement=1)

def measure_with(limits):
    return lambda model: {"limit": limits[0]}

measure = measure_with([11])
"""


def run_cells(source):
    exec(source, notebook := {"__name__": "__main__"})
    return notebook


def go_on(notebook, out, repetitions, **more):
    options = {"seed": 1, "measure": notebook["measure"], "workers": 1, "progress": False, "out": out}
    return sweep(notebook["Home"], {"ticks": 2, "n": 1}, repetitions, **options, **more)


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
        ("= 21", "= 210", "Side"),
        ("(22)", "(220)", "Home"),
        ("np.log1p", "np.sqrt", "Home"),
        ("=23", "=3", "Home"),
        ("24 *", "240 *", "Home"),
        ("[25,", "[250,", "Home"),
        ("[11]", "[12]", "lambda"),
    ],
)
def test_an_edited_constant_is_refused_wherever_it_is_kept(tmp_path, old, new, edited):
    go_on(run_cells(NOTEBOOK), tmp_path, 1)
    with pytest.raises(ValueError, match=f"different version of .*{edited}"):
        go_on(run_cells(NOTEBOOK.replace(old, new)), tmp_path, 2)


def test_logs_counters_and_comments_are_no_edits(tmp_path):
    notebook = run_cells(NOTEBOOK)
    assert [len(go_on(notebook, tmp_path, n)) for n in (1, 2, 3)] == [1, 2, 3]
    assert notebook["LOG"] == notebook["Home"].diary == [1, 2, 3, 4, 5, 6]
    explained = NOTEBOOK.replace("global calls", "'A docstring.'\n        global calls  # a comment\n")
    assert len(go_on(run_cells(explained), tmp_path, 4)) == 4


SCORER = """
class Scorer:
    def __init__(self, weights):
        self.weights = weights

    def __call__(self, model):
        return {"score": self.weights[0] + 31}

scorer = Scorer([32])
"""


@pytest.mark.parametrize("measure", ["measure = scorer", "measure = scorer.__call__"])
@pytest.mark.parametrize("number", ["31", "32"])
def test_an_edit_to_an_object_that_measures_is_refused(tmp_path, measure, number):
    for repetitions in (1, 2):
        go_on(run_cells(NOTEBOOK + SCORER + measure), tmp_path, repetitions)
    with pytest.raises(ValueError, match="different"):
        go_on(run_cells(NOTEBOOK + SCORER.replace(number, "0") + measure), tmp_path, 3)


def test_an_edited_lambda_can_be_trusted(tmp_path):
    go_on(run_cells(NOTEBOOK), tmp_path, 1)
    edited = run_cells(NOTEBOOK.replace("limits[0]", "limits[-1]"))
    with pytest.raises(ValueError, match="different version of the measure"):
        go_on(edited, tmp_path, 2)
    assert len(go_on(edited, tmp_path, 2, trust_edits=True)) == 2
