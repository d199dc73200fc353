"""What a row says about roles, traits and time is true of its counts."""

import pytest

from operantlab.models import Role, SocialModel, Trait


class Growing(SocialModel):
    roles = {"child": Role(1, behaviors=("play",)), "adult": Role(1, behaviors=("work",))}
    agent = "q"
    model_reporters = {"clock": "tick"}
    age = Trait(0)

    def round(self, group):
        group.emit()
        group.age += 1
        if self.tick == 4:
            group.child.agents[0].role = "adult"
        if self.tick == 24:
            group.agents[1].remove()
        return 0


@pytest.fixture(params=[7, 10, 500])
def grown(request):
    phases = "baseline for 2 sessions of 10 then later: tau=2 for 2 sessions of 10"
    model = Growing(phases=phases, block=request.param, rng=1)
    model.run_model()
    return model


def test_counts_stand_under_the_role_in_which_they_were_made(grown):
    for table in (grown.totals(), grown.totals(by=[]), grown.blocks(), grown.record(), grown.sessions()):
        counts = table[table.AgentID == 1].groupby("role")[["B_play", "B_work"]].sum()
        assert counts.to_dict("index") == {
            "child": {"B_play": 5, "B_work": 0},
            "adult": {"B_play": 0, "B_work": 35},
        }


def test_counts_that_span_two_roles_say_so_in_mesas_table(grown):
    roles = grown.datacollector.get_agent_vars_dataframe().role.unstack()
    assert roles.iloc[0, 0] == "child"
    assert (roles.iloc[-1] == "several").tolist() == [True, False]


def test_a_row_has_the_traits_with_which_its_phase_or_session_ended(grown):
    phases, sessions = (t[t.role == "adult"] for t in (grown.totals(), grown.sessions()))
    assert phases.age.tolist() == [20, 40, 20, 25] and phases.clock.tolist()[:3] == [20, 40, 20]
    assert sessions.age.tolist() == [10, 20, 30, 40, 10, 20, 25]


def test_decisions_in_turns_are_not_taken_for_minutes(grown):
    assert not [name for name in grown.sessions() if name.endswith("_per_min")]


@pytest.mark.parametrize("name", ["phase", "B1", "Step", "tick", "time", "pos"])
def test_a_trait_cannot_take_a_name_that_the_records_or_the_model_use(name):
    with pytest.raises(TypeError, match=f"{name} already has a meaning"):
        type("Named", (Growing,), {name: Trait(1)})()


def test_two_behaviors_cannot_share_a_column():
    with pytest.raises(ValueError, match="would share a column"):
        type("Alike", (SocialModel,), {"behaviors": ("go on", "go_on")})("q")
