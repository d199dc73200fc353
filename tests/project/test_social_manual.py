"""The social manual's models do what it says of them."""

import numpy as np
import pytest
from project.test_docs import ROOT, examples


def defined(page, *classes):
    """What the examples that have these classes define, without their runs."""
    namespace = {}
    for example in examples(ROOT / "docs" / page):
        if any(f"class {name}(" in example for name in classes):
            exec(example.split("\nmodel = ")[0], namespace)
    return namespace


@pytest.mark.parametrize("seed", range(1, 9))
def test_the_meadow_has_births_and_deaths_and_lasts(seed):
    model = defined("social-toolkit.md", "Pond", "Meadow")["Meadow"](ticks=1000, rng=seed)
    founders = len(model.organisms)
    model.run_model()
    assert founders < len(model.organisms) < model.totals().AgentID.nunique()


@pytest.mark.parametrize("defaults", [{}, {"gamma": 0}])
def test_the_default_learner_follows_the_rule_that_the_manual_states(defaults):
    game = type(
        "Game", (defined("social-tutorial.md", "Snowdrift")["Snowdrift"],), {"agent_defaults": defaults}
    )
    model = game(n=20, ticks=500, events=True, rng=1)
    model.run_model()
    values, gamma, explored = np.zeros((20, 2)), defaults.get("gamma", 0.95), []
    for step in model.events().sort_values("tick").itertuples():
        own = values[step.AgentID - 1]
        explored.append(own[step.behavior] < own.max())
        own[step.behavior] += 0.1 * (step.magnitude + gamma * own.max() - own[step.behavior])
    assert np.concatenate(model.agents.get("q_values")) == pytest.approx(values)
    assert np.mean(explored) == pytest.approx(0.1 / 2, abs=0.01)
