import pandas as pd
import pytest

from operantlab.analysis import bouts, interresponse_times

LOG = pd.DataFrame(
    {
        "tick": range(1, 10),
        "behavior": [0, 0, -1, 0, 1, -1, -1, 1, 0],
        "reinforcers": [0, 1, 1, 1, 0, 0, 0, 1, 0],
    }
)


def test_other_behavior_does_not_end_a_visit():
    found = bouts(LOG)[["behavior", "start", "end", "duration", "responses", "reinforcers"]]
    assert found.to_numpy().tolist() == [[0, 1, 4, 3, 3, 2], [1, 5, 8, 3, 2, 1], [0, 9, 9, 0, 1, 0]]


def test_a_pause_ends_a_bout_whether_or_not_other_behavior_is_logged():
    assert bouts(LOG, pause=1).responses.tolist() == [2, 1, 1, 1, 1]
    real = LOG[LOG.behavior >= 0].assign(tick=lambda log: log.tick / 10)
    assert bouts(real, pause=0.2).responses.tolist() == [3, 1, 1, 1]


def test_an_interresponse_time_runs_from_the_previous_target_response():
    times = interresponse_times(LOG)
    assert times.irt.tolist() == [1, 2, 1, 3, 1]
    assert times.changeover.tolist() == [False, False, True, False, True]


@pytest.mark.parametrize("analysis", [bouts, interresponse_times])
def test_interleaved_subjects_are_kept_apart(analysis):
    found = analysis(pd.concat([LOG.assign(AgentID=7), LOG.assign(AgentID=3)]).sort_values("tick"))
    expected = pd.concat([analysis(LOG.assign(AgentID=subject)) for subject in (3, 7)], ignore_index=True)
    pd.testing.assert_frame_equal(found, expected)


@pytest.mark.parametrize("analysis", [bouts, interresponse_times])
def test_a_log_without_responses_gives_an_empty_table(analysis):
    assert analysis(LOG.assign(behavior=-1)).empty
    assert analysis(LOG[:0].assign(AgentID=1)).empty


def test_sessions_run_together_are_refused_until_named():
    sessions = pd.concat([LOG.assign(day=1), LOG.assign(day=2)])
    with pytest.raises(ValueError, match="Time runs backward"):
        bouts(sessions)
    assert bouts(sessions, by="day").day.tolist() == [1, 1, 1, 2, 2, 2]


def test_a_fractional_behavior_is_refused():
    with pytest.raises(ValueError, match="Row 0 needs"):
        interresponse_times(LOG.assign(behavior=0.5))
