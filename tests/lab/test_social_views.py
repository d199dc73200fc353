import base64
import json

import networkx as nx
import numpy as np
import pytest
import solara
from matplotlib.colors import to_hex
from mesa.discrete_space import CellAgent, HexGrid
from mesa.visualization import SolaraViz, SpaceRenderer

from operantlab.analysis.colors import ALTERNATIVES
from operantlab.models import (
    Chamber,
    Classroom,
    Cooperation,
    Foraging,
    Maze,
    Norms,
    Signalling,
    SocialModel,
    grid,
    network,
)
from operantlab.views import CumulativeRecord, Inside, Preference, Reporters, Responses
from operantlab.views.components.charts import TimeCourse
from operantlab.views.components.group_charts import GroupRecord, KindRecord, OwnRecord, Payoffs, Population
from operantlab.views.components.slow_motion import Stages
from operantlab.views.history import MOST_FOLLOWED, history_of
from operantlab.views.pages.maze import last_move
from operantlab.views.pages.social import (
    ClassroomPage,
    Codes,
    CooperationPage,
    CulturePage,
    DecisionPage,
    ForagingPage,
    NormsPage,
    Patches,
    SignallingPage,
)
from operantlab.views.run import Change, OperantRun
from operantlab.views.space import Space, portray, scene_of


class Crowd(SocialModel):
    behaviors = ("work", "play")
    agent = "q"

    def rule(self, group):
        return group.did("work")


def captions(element):
    def under(widget):
        if hasattr(widget, "caption"):
            return [widget.caption]
        parts = [*getattr(widget, "children", ()), *getattr(widget, "items", ())]  # Mesa's grid has items
        return [caption for part in parts for caption in under(part)]

    box, context = solara.render(element, handle_error=False)
    found = under(box)
    context.close()
    return found


def marks(element, kind):
    box, context = solara.render(element, handle_error=False)
    found = [mark for mark in json.loads(box.children[0].plot)["marks"] if mark["kind"] == kind]
    context.close()
    return [
        mark | {axis: np.frombuffer(base64.b64decode(mark["at"][axis])) for axis in mark["at"]}
        for mark in found
    ]


def test_the_time_series_is_the_percent_of_the_last_100_ticks_in_the_event_log():
    model = Classroom(events=True, rng=1)
    model.advance(345)
    events, course = model.events(), TimeCourse(model)
    expected = [
        100 * (events.query(f"{t} - 100 < tick <= {t}")["behavior"] == 1).mean() for t in course.ticks
    ]
    assert course.ticks[-1] == 345
    made = course["behavior"]
    assert 100 * course.moving(made[:, 2], made.sum(axis=1)) == pytest.approx(expected)


def test_the_foragers_are_in_their_cells_when_a_run_pauses_within_a_step():
    run = OperantRun(Foraging, {"agent": "q", "block": 500, "rng": 1})
    run.advance(403)
    assert captions(Patches(run.model, None, 200)) == ["Now: 18 in patch 1, 12 in patch 2, 0 on the way"]
    assert [len(run.model.space[0, k].agents) for k in range(30)] == (run.model.group.stimulus == 0).tolist()


@pytest.mark.parametrize("tick", [7, 100, 500])
def test_keeping_the_practice_is_the_share_of_the_last_100_rounds(tick):
    run = OperantRun(CulturePage.setup.model, {"block": 20, "rng": 1})
    run.advance(tick)
    kept = run.model.events().groupby("tick")["behavior"].max().tail(100) == 0
    chart = CulturePage.own_charts[-1]
    assert captions(chart(run.model, None, 200)) == [f"Last 100 ticks: {kept.mean():.0%}"]
    assert marks(chart(run.model, None, 200), "line")[0]["y"][-1] == pytest.approx(kept.mean())


def three_keys(agent, *schedules):
    """A run that has had each schedule for 100 ticks, with its chart of what is inside the organism on view."""
    run = OperantRun(Chamber, {"schedule": schedules[0], "agent": agent, "rng": 1})
    captions(Inside(run.model))
    run.advance(100)
    for schedule in schedules[1:]:
        run.set("schedule", schedule, "Changed")
        run.advance(100)
    return run.model


TWO, THREE = "conc RI 5 RI 10", "conc RI 5 RI 10 RI 5"


def test_a_populations_past_keeps_its_target_classes_when_a_key_is_added():
    (before,), (past, since) = (
        marks(Inside(three_keys("etbd", *run)), "heat") for run in ([TWO], [TWO, THREE])
    )
    assert past["colors"] == before["colors"] != since["colors"]
    assert ALTERNATIVES[2] in {*since["colors"]} - {*past["colors"]}
    assert past["x"].tolist() == [0, 100] and since["x"].tolist() == [100, 200]


@pytest.mark.parametrize("agent", ["q", "melioration"])
@pytest.mark.parametrize("schedules", [(TWO, THREE), (THREE, TWO)])
def test_the_past_stays_when_a_key_comes_or_goes(agent, schedules):
    before, after = three_keys(agent, schedules[0]), three_keys(agent, *schedules)
    for chart, lines in ((Inside, 3), (Preference, 1)):
        for old, new in zip(marks(chart(before), "line")[:lines], marks(chart(after), "line"), strict=False):
            assert new["y"][: len(old["y"])] == pytest.approx(old["y"], nan_ok=True)
    assert (
        sum(len(bars["x"]) for bars in marks(Responses(after), "dots") if bars.get("shape") == "bar") == 200
    )


def test_the_rat_is_where_the_events_leave_it_however_the_run_got_there():
    run = OperantRun(Maze, {"arms": "right", "rng": 1})
    places = [last_move(run)]
    for _ in range(4):
        run.advance(1)
        places.append(last_move(run))
    run.set("food_left", 2)
    assert [*places, last_move(run)] == [None, (0, 0), (1, 0), (2, 1), (0, 0), None]


def test_next_reinforcer_finds_one_in_a_replay_whose_schedule_is_about_to_change():
    run = OperantRun(Chamber, {"schedule": "FT 10", "agent": "q", "rng": 1})
    run.plan([Change(5, "schedule", "FT 30", "Changed")])
    Stages(run, ["only"]).skip_to_reinforcer()
    assert run.tick == 34 and next(run.ahead())[1]["reinforcers"] == 1


def test_each_kind_has_its_own_payoff():
    model = Cooperation(agent="allc+alld", payoffs="5/3/1/-2", events=True, rng=1)
    model.advance(130)
    assert captions(Payoffs(model)) == ["Last 100 ticks: Always cooperate -2.00, Always defect 5.00"]


def test_a_kinds_record_leaves_the_other_kinds_out():
    model = Cooperation(agent="allc+alld", events=True, rng=1)
    model.advance(10)
    assert captions(KindRecord(model, model.organisms[-1])) == ["Last 100 ticks: 0% cooperate, 100% defect"]


def test_a_long_reversal_is_whole_on_the_chart_and_in_the_events_with_a_line_for_each_change():
    run = OperantRun(Classroom, {"ticks": 10**6, "rng": 1})
    for changes in (["ignoring", True], ["peer_attention", 0.2], ["ignoring", False]):
        run.advance(4200)
        run.set(*changes, "Changed")
    run.set("game_marks", False, "Too")
    run.advance(4200)
    for chart in (GroupRecord, CumulativeRecord):
        lines = [(mark["x"][0], mark["text"]) for mark in marks(chart(run.model), "rule")]
        assert lines == [(0, "baseline"), (4200, "ignoring"), (8400, "Changed"), (12600, "baseline, Too")]
    assert marks(GroupRecord(run.model), "line")[0]["x"][[0, -1]] == pytest.approx([0, 16_800], abs=100)
    assert len(run.model.events()) == 24 * 16_800


def test_kinds_other_agents_layers_and_hexagons_are_drawn_and_told_apart():
    def make_space(model):
        space = HexGrid((4, 4), random=model.random)
        space.create_property_layer("grass", default_value=2.0)
        for organism in model.organisms:
            organism.cell = space[0, 0]
        type("Feeder", (CellAgent,), {})(model).cell = space[2, 2]
        return space

    model = type("Placed", (Crowd,), {"make_space": make_space})("q+sarsa", events=True, rng=1)
    dots = marks(Space(model), "dots")
    key = {mark["label"]: mark["shape"] for mark in dots if "label" in mark}
    drawn = {shape: sum(len(m["x"]) for m in dots if m["shape"] == shape) for shape in key.values()}
    assert [drawn[key[name]] for name in ("Q-learning", "SARSA", "Feeder")] == [10, 10, 1]
    assert min(mark["size"] for mark in dots) > 3
    assert [len(mark["x"]) for mark in marks(Space(model), "hexagons")] == [16, 16]
    assert [mark["label"] for mark in marks(Space(model), "boxes") if "label" in mark] == ["Grass, up to 2"]


def test_with_roles_a_percent_is_of_its_own_turns_and_a_payoff_is_for_each_member():
    model = Norms(events=True, rng=1)
    model.advance(100)
    events = model.events()
    turns = events["behavior_name"].value_counts()
    (record,), (payoff,) = captions(GroupRecord(model)), captions(Payoffs(model))
    assert f"{turns['fine'] / (turns['fine'] + turns['spare']):.0%} fine," in record
    assert payoff.endswith(f" {(events['magnitude'] - events['punishment']).sum() / (20 * 100):.2f}")


def test_a_role_that_has_had_no_turn_is_left_out_of_the_record():
    model = Norms(events=True, rng=1)
    model.advance(10)
    assert [mark["label"] for mark in marks(GroupRecord(model), "line")] == ["give", "keep", "fine", "spare"]
    assert "judge" not in captions(GroupRecord(model))[0]


def test_a_behavior_that_is_called_red_is_red_and_no_other_is():
    key = {m["label"]: m["colors"][0] for m in marks(Space(Signalling(events=True)), "dots") if "label" in m}
    assert [key[name] for name in ("red", "green", "left", "right")] == [
        "#D55E00",
        "#009E73",
        *ALTERNATIVES[:2],
    ]


def test_a_mean_that_varies_only_by_rounding_gets_the_scale_of_a_constant():
    model = Crowd(
        events=True, block=1, model_reporters={"third": lambda model: 0.3 + 1e-16 * (model.tick % 2)}
    )
    model.step()
    box, context = solara.render(Reporters(model), handle_error=False)
    scale = json.loads(box.children[0].children[0].plot)["y"]
    context.close()
    assert (scale["low"], scale["high"]) == pytest.approx((0.15, 0.45))


@pytest.mark.parametrize(
    "page", [SignallingPage, NormsPage, CulturePage, DecisionPage], ids=lambda page: page.setup.model.__name__
)
def test_the_group_models_are_drawn_with_two_kinds(page):
    for agent in ("etbd+q", "q+roth_erev", "expectancy+q"):
        run = OperantRun(page.setup.model, {"agent": agent, "n": 3, "block": 5, "rng": 1})
        run.advance(10)
        charts = page.own_charts or (Space, KindRecord, OwnRecord, Payoffs)
        found = captions(
            solara.Column(children=[chart(run.model, run.model.organisms[-1], 200) for chart in charts])
        )
        assert len(found) == 4 and "nan" not in "".join(found)


def test_the_codes_on_the_chart_are_those_that_the_senders_use():
    model = Signalling(events=True, rng=1)
    model.advance(2000)
    sent = model.events().query("tick > 1500 and stimulus == 0").groupby("AgentID")["behavior_name"]
    red = sent.agg(lambda colors: (colors == "red").mean())
    assert marks(Codes(model, None, 200), "dots")[0]["x"] == pytest.approx(red.to_numpy(float), abs=0.1)


def test_a_roles_record_has_only_its_own_behaviors():
    model = Signalling(events=True, rng=1)
    model.advance(10)
    assert [mark["label"] for mark in marks(KindRecord(model, model.organisms[-1]), "line")] == [
        "left",
        "right",
    ]


def test_groups_follow_a_change_of_role_and_a_life_that_no_chart_saw():
    model = Signalling(n=3, events=True, rng=1)
    history_of(model)
    child = model.organisms[0].spawn()
    child.remove()
    del child
    model.advance(20)
    model.organisms[0].role, model.organisms[-1].role = "receiver", "sender"
    model.advance(1)
    model.organisms[1].role = "receiver"
    assert history_of(model).present(model) == {"Sender": 2, "Receiver": 4}


def test_newcomers_take_over_the_columns_of_the_dead():
    model = Crowd(n=MOST_FOLLOWED, events=True, rng=1)
    for _ in range(30):
        model.advance(2)
        model.organisms[0].remove()
        (newcomer,) = model.populate(model.kinds[0], 1)
        history = history_of(model)
    model.advance(7)
    assert set(history.followed) == {organism.subject_index for organism in model.organisms}
    assert TimeCourse(model, newcomer)["behavior"].sum() == 7
    assert captions(Population(model)) == [f"Now: {MOST_FOLLOWED} Q-learning"]


def crowded_network(model):
    space = network(model, nx.path_graph("abc"))
    for k, organism in enumerate(model.organisms):
        organism.cell = space["abc"[k % 3]]
    return space


@pytest.mark.parametrize(
    "space",
    [lambda m: None, grid, lambda m: grid(m, 2, 1), crowded_network],
    ids=["none", "grid", "crowded grid", "crowded network"],
)
def test_every_organism_has_a_place_of_its_own_inside_the_picture(space):
    scene = scene_of(type("Placed", (Crowd,), {"make_space": space})(rng=1), "")
    assert len(set(zip(scene.x, scene.y, strict=True))) == 10
    assert scene.plot.x.low < scene.x.min() and scene.x.max() < scene.plot.x.high
    assert scene.plot.y.low < scene.y.min() and scene.y.max() < scene.plot.y.high


def test_the_charts_follow_organisms_that_join_and_leave():
    model = type("Placed", (Crowd,), {"make_space": grid})(n=2, events=True, rng=1)
    model.advance(5)
    leaver, stayer = model.organisms
    leaver.remove()
    (newcomer,) = model.populate(type(stayer), 1)
    for watched in (leaver, newcomer):
        charts = [chart(model, watched) for chart in (Space, GroupRecord, OwnRecord)]
        assert len(captions(solara.Column(children=charts))) == 3
    stayer.remove()
    newcomer.remove()
    model.advance(200)
    assert captions(Space(model)) == ["Now: 0 work, 0 play"]


@pytest.mark.filterwarnings("ignore:Passing parameters to render")  # Mesa 3.3 has no other way
@pytest.mark.parametrize("kind", [Classroom, Cooperation, Foraging])
def test_each_model_shows_in_stock_solaraviz_with_our_charts_and_mesas_own_space(kind):
    settings = {"events": True, "block": 20, "rng": 1}
    model = kind(**settings)
    model.step()
    renderer = SpaceRenderer(model, backend="matplotlib").render(portray)
    drawn = {to_hex(color).upper() for dots in renderer.canvas.collections for color in dots.get_facecolors()}
    assert drawn & set(ALTERNATIVES) == {ALTERNATIVES[k] for k in model.group.behavior if k >= 0}
    space, record = captions(SolaraViz(model, renderer, [Space, GroupRecord], model_params=settings))
    first = model.behaviors[0]
    assert space.startswith(f"Now: {model.group.counts()[first]} {first}")
    assert record.startswith(f"Last 100 ticks: {model.percent(first):.0f}% {first}")


@pytest.mark.parametrize(
    ("page", "settings"),
    [
        (ClassroomPage, {"agent": "etbd+q", "n": 1}),
        (CooperationPage, {"agent": "tft", "n": 2, "payoffs": "0/-1/-2/-3"}),
        (CooperationPage, {"agent": "etbd+tft", "n": 100, "pairing": "network"}),
        (SignallingPage, {"n": 1}),
        (SignallingPage, {"n": 100, "pairing": "random"}),
        (ForagingPage, {"n": 1, "patches": "conc" + " RI 5" * 8}),
    ],
)
def test_the_pages_draw_their_smallest_and_largest_groups(page, settings):
    run = OperantRun(page.setup.model, settings | {"rng": 1})
    for ticks in (0, 1, 2000):
        run.model.advance(ticks)
        charts = [chart(run.model, run.model.organisms[-1], 200) for chart in page.own_charts]
        found = captions(solara.Column(children=charts))
        assert len(found) == 4 and "nan" not in "".join(found)
