"""Every analysis of conditions refuses the same running totals."""

import numpy as np
import pandas as pd
import pytest

from operantlab.analysis import changeover_profile, fit_matching, matching_residuals


@pytest.mark.parametrize("analysis", [fit_matching, matching_residuals, changeover_profile])
def test_running_totals_are_refused_and_each_sessions_own_counts_are_not(analysis):
    counts = np.random.default_rng(1).integers(1, 50, (8, 5))
    sessions = pd.DataFrame(counts, columns=["B1", "B2", "R1", "R2", "changeovers"])
    assert len(analysis(sessions))
    with pytest.raises(ValueError, match="never fall over 8 rows, so they are running totals"):
        analysis(sessions.cumsum())
