"""Each procedure can be passed, and not by an agent that ignores its consequences."""

import pandas as pd
import pytest
from matplotlib.figure import Figure
from scripted_learners import Impostor, Oblivious, Tracker, Trickster

from operantlab.agents import Organism
from operantlab.batch.studies.phenomena import Phenomenon, catalog, during, kept, rate, score
from operantlab.models import Chamber

PASSED_BY = {
    "partial_reinforcement": (Trickster, {"trick": "patience"}),
    "renewal": (Trickster, {"trick": "context"}),
    "contingency_degradation": ("etbd", {}),
    "ratio_against_interval": (Trickster, {"trick": "pacing"}),
    "spaced_responding": (Trickster, {"trick": "pacing", "gain": 2.5}),
    "fixed_interval_scallop": (Trickster, {"trick": "timing"}),
    "bouts": (Trickster, {"trick": "bouts"}),
    "demand": (Trickster, {"trick": "sating"}),
    "rapid_change": (Tracker, {"stay": 0.9}),
    "discounting": ("q", {}),
    "concurrent_chains": ("q", {"tau": 0.05}),
    "generalization": (Trickster, {"trick": "gradient"}),
    "peak_shift": (Trickster, {"trick": "gradient"}),
    "contrast": (Trickster, {"trick": "contrast"}),
    "momentum": ("q", {}),
    "resurgence": ("q", {}),
    "reinstatement": (Trickster, {"trick": "savings"}),
    "reacquisition": (Trickster, {"trick": "savings"}),
    "escape_and_avoidance": ("dyna", {}),
    "devaluation": ("dyna", {}),
}


def cell(kind, name, **keywords):
    (finding,) = score(kind, name, workers=1, progress=False, **keywords).findings.values()
    assert finding.criteria, finding.note
    return finding


@pytest.mark.parametrize("name", catalog())
def test_some_agent_shows_each_phenomenon(name):
    kind, parameters = PASSED_BY.get(name, (Tracker, {}))
    finding = cell(kind, name, **parameters)
    assert finding.verdict == "shows", finding.note


@pytest.mark.parametrize("manner", ["fixed", "drifting", "bouts"])
@pytest.mark.parametrize("name", catalog())
def test_an_agent_that_ignores_its_consequences_shows_nothing(name, manner):
    # One of these 90 cells may pass by chance. An artifact of the procedure passes on a second seed too.
    n = catalog()[name].organisms
    verdicts = (cell(Oblivious, name, manner=manner, organisms=n, seed=seed).verdict for seed in (1, 2))
    assert any(verdict in ("does not show", "unclear") for verdict in verdicts)


@pytest.mark.parametrize(
    ("name", "artifact"),
    [
        ("acquisition", "put off"),
        ("extinction", "climbing"),
        ("contingency_degradation", "full"),
        ("fixed_interval_scallop", "lapsing"),
        ("generalization", "central"),
        ("contrast", "filling"),
        ("momentum", "pausing"),
        ("renewal", "local"),
        ("reinstatement", "stalling"),
        ("punishment", "excited"),
    ],
)
def test_an_artifact_that_meets_the_other_criteria_fails_the_last(name, artifact):
    finding = cell(Impostor, name, artifact=artifact, organisms=192)
    assert {criterion.judged[0] for criterion in finding.criteria[:-1]} == {"shows"}
    assert finding.verdict == "does not show"


@pytest.mark.parametrize(
    ("name", "by", "lower", "higher"),
    [("partial_reinforcement", "condition", "partial", "continuous"), ("momentum", "component", 2, 1)],
)
def test_falling_to_one_floor_from_unequal_baselines_is_no_difference_in_persistence(name, by, lower, higher):
    finding = cell(Impostor, name, artifact="floor", organisms=384)
    rows = finding.rows.query("condition != 'untrained'")
    plain = (rate(rows[rows.phase == 2], by) / rate(rows[rows.phase == 1], by)).mean()
    assert plain[lower] - plain[higher] > 0.1
    effect, error = finding.criteria[0].estimate
    assert abs(effect) < 3 * error and finding.verdict in ("does not show", "unclear")


def test_the_share_kept_is_a_ratio_of_means_and_needs_a_baseline_above_the_operant_level():
    baseline = pd.Series([0.0, 10, 10, 10, 10, 20] * 4)
    assert kept(baseline * 0 + 4, baseline).mean() == pytest.approx(0.4)
    assert kept(baseline / 2, baseline).tolist() == [0.5] * 24
    assert kept(baseline, baseline - 10).isna().all()


@pytest.mark.parametrize("phenomenon", catalog().values(), ids=catalog())
def test_each_phenomenon_has_a_source_and_conditions_that_a_chamber_takes(phenomenon):
    assert phenomenon.source and phenomenon.method.count("\n\n")
    for condition in (phenomenon.experimental, phenomenon.control):
        assert len(Chamber(agent="q", **phenomenon.keywords(condition)).organisms) == 1 + phenomenon.yoked


@pytest.mark.parametrize(
    ("start", "end", "words"),
    [(130, 300, "130 lies inside"), (400, 600, "nothing was"), (100, 500, "end on tick 400")],
)
def test_a_window_must_hold_whole_blocks(start, end, words):
    model = Chamber("RI 10", "q", ticks=400, block=100, rng=1)
    model.run_model()
    assert during(model.blocks(), 100, 400).ticks.sum() == 300
    with pytest.raises(ValueError, match=words):
        during(model.blocks(), start, end)


class Presser(Organism):
    def emit(self, stimulus):
        return 0


class ShortTicks(Phenomenon):
    conditions = {"with a feeder": "FR 4 access 1 for 100", "without": "FR 4 for 100"}
    session = {"tick_seconds": 0.25, "block": 40}


def test_rates_and_their_figure_follow_the_tick_and_leave_out_the_feeder():
    rows = ShortTicks().run(Presser, 1, seed=1, workers=1)
    assert rate(rows, count="R1").loc[0].tolist() == [60, 60]
    ShortTicks().draw(rows, ax := Figure().subplots())
    assert ax.lines[0].get_xdata().max() == 100


def test_the_rows_of_a_phenomenon_have_their_sessions():
    class Richer(Phenomenon):
        conditions = {"rich": "VI 15 for 3 sessions of 150", "lean": "VI 120 for 2 sessions of 150"}

    rows = Richer().run("q", 2, seed=1, workers=1)
    assert (
        rows.groupby(["condition", "organism", "session"], observed=True).ticks.sum().tolist() == [150] * 10
    )
    with pytest.raises(ValueError, match="'lean' end on tick 300"):
        during(rows, 200, 400)
