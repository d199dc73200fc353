"""What a served model's page draws, against the same model run in Python."""

import base64
import inspect
import json
import runpy
from collections import Counter
from functools import partial
from pathlib import Path

import mesa
import mesa.examples
import networkx as nx
import numpy as np
import pytest
import solara
from matplotlib import colormaps
from matplotlib.colors import to_hex, to_rgb
from mesa import discrete_space
from mesa import space as older
from mesa.experimental import continuous_space
from mesa.visualization.backends import AltairBackend

from operantlab.engine.mesa_internals import HAS_EVENTS
from operantlab.models import Pacer
from operantlab.views import Reporters, Space
from operantlab.views.collected import reporters_table, take_step
from operantlab.views.live import LiveRun
from operantlab.views.pages.yours import load_pages
from operantlab.views.space import scene_of

MESAS = Path(mesa.examples.__file__).parent
EVOLUTION = Path(__file__).parents[2] / "examples" / "evolution.py"


@pytest.fixture(autouse=True)
def quiet(monkeypatch):
    """One of Mesa's apps would switch on its log for all later tests."""
    monkeypatch.setattr("mesa.mesa_logging.log_to_stderr", lambda *args: None)


def drawn(element):
    """The caption and marks of each chart by its title. A remark is under its own words."""
    box, context = solara.render(solara.Div(children=[element]), handle_error=False)
    widgets, found = [box], {}
    for widget in widgets:
        widgets += getattr(widget, "children", [])
        if isinstance(widget, str):
            found[widget] = None
        elif hasattr(widget, "plot"):
            plot = json.loads(widget.plot)
            for mark in plot["marks"]:
                mark |= {name: np.frombuffer(base64.b64decode(text)) for name, text in mark["at"].items()}
            found[plot["title"]] = widget.caption, plot["marks"]
    context.close()
    return found


def picture(model, portrayal=None):
    return drawn(Space(model, agent_portrayal=portrayal))["The group"]


def dots(marks):
    """The x, y and color of each agent, from the lowest to the one on top."""
    agents = [mark for mark in marks if mark["kind"] == "dots" and mark["shape"] != "ring"]
    return [(x, y, mark["colors"][0]) for mark in agents for x, y in zip(mark["x"], mark["y"], strict=True)]


def curve(chart):
    line = next(mark for mark in chart[1] if mark["kind"] == "line")
    return line["x"].tolist(), line["y"].tolist()


def served(example, steps=5):
    """The model on the page of one of Mesa's apps, its portrayal, and the same model as Python runs it."""
    (page,) = load_pages(MESAS / example / "app.py")
    live = LiveRun(page.setup)
    live.job.ended.wait()
    assert live.trouble == ""
    live.run.advance(steps)
    kind, values = type(live.model), {k: v for k, v in live.values.items() if k != "seed"}
    takes = inspect.signature(kind.__init__).parameters
    values["seed" if "seed" in takes else "rng"] = 1
    if "scenario" in takes:
        held = {name: values.pop(name) for name in list(values) if name not in takes}
        values["scenario"] = type(live.model.scenario)(**held)
    twin = kind(**values)
    for _ in range(steps):
        twin.step()
    return live.model, page.portrayal, twin


def assert_same_reporters(model, twin):
    charts = {title.lower(): chart for title, chart in drawn(Reporters(model)).items()}
    for name, values in twin.datacollector.model_vars.items():
        first = twin.steps + 1 - len(values)
        assert curve(charts[name.lower().replace("_", " ")]) == (list(range(first, twin.steps + 1)), values)


def look_of(portrayal, agent):
    look = portrayal(agent)
    return look if isinstance(look, dict) else vars(look)


WOLF_SHEEP = pytest.param(
    "advanced/wolf_sheep", marks=pytest.mark.skipif(not HAS_EVENTS, reason="it needs a simulator")
)


@pytest.mark.parametrize(
    "example", [WOLF_SHEEP, "advanced/epstein_civil_violence", "basic/conways_game_of_life"]
)
def test_mesas_grids_have_each_agent_in_its_cell_and_color(example):
    model, portrayal, twin = served(example, steps=2)
    shown = Counter((round(x), round(y), color) for x, y, color in dots(picture(model, portrayal)[1]))
    assert shown == Counter((*a.cell.coordinate, to_hex(look_of(portrayal, a)["color"])) for a in twin.agents)
    if hasattr(twin, "datacollector"):
        assert_same_reporters(model, twin)


def test_schellings_two_kinds_keep_the_colors_of_their_pictures():
    model, portrayal, twin = served("basic/schelling")
    caption, marks = picture(model, portrayal)
    shown = {(x, y): int(to_rgb(color)[0] > to_rgb(color)[2]) for x, y, color in dots(marks)}
    assert shown == {agent.cell.coordinate: agent.type for agent in twin.agents}
    assert caption.endswith("Markers that the lab lacks are drawn as dots")
    assert_same_reporters(model, twin)


def test_boltzmanns_wealth_is_a_scale_with_a_key():
    model, portrayal, twin = served("basic/boltzmann_wealth_model", steps=20)
    marks, wealth = picture(model, portrayal)[1], twin.agents.get("wealth")
    shown = sorted((round(x), round(y), to_rgb(color)[1]) for x, y, color in dots(marks))
    true = sorted((*a.cell.coordinate, colormaps["viridis"](a.wealth / max(wealth))[1]) for a in twin.agents)
    assert np.array(shown) == pytest.approx(np.array(true), abs=0.03)
    key = [mark["label"] for mark in marks if "label" in mark]
    assert (key[0], key[-1]) == ("0", str(max(wealth)))
    assert_same_reporters(model, twin)
    assert curve(drawn(Reporters(model))["Wealth, mean"])[1] == [1] * 21


def test_boids_are_where_they_fly():
    model, portrayal, twin = served("basic/boid_flockers")
    true = [(*boid.position, to_hex(look_of(portrayal, boid)["color"])) for boid in twin.agents]
    assert sorted(dots(picture(model, portrayal)[1])) == sorted(true)


def links_between(model, marks):
    """The links of a picture, each as the agents at its ends."""
    scene, line = scene_of(model, ""), next(mark for mark in marks if mark["kind"] == "line")
    at = {(x, y): agent for agent, x, y in zip(scene.agents, scene.x, scene.y, strict=True)}
    ends = np.column_stack([line["x"], line["y"]]).reshape(-1, 3, 2)[:, :2]
    return [[at[tuple(end)] for end in link] for link in ends]


def test_the_virus_is_drawn_on_its_network(monkeypatch):
    monkeypatch.setattr(nx, "erdos_renyi_graph", partial(nx.erdos_renyi_graph, seed=3))  # Mesa gives it none
    # The app draws itself as it loads, which fails in Mesa 3.3 with pandas 3.
    monkeypatch.setattr(AltairBackend, "draw_agents", lambda *args, **kwargs: None)
    model, portrayal, twin = served("basic/virus_on_network")
    marks, scene = picture(model, portrayal)[1], scene_of(model, "")
    true = [to_hex(look_of(portrayal, agent)["color"]) for agent in twin.agents]
    assert sorted(dots(marks)) == sorted(zip(scene.x, scene.y, true, strict=True))
    links = {frozenset(agent.cell.coordinate for agent in link) for link in links_between(model, marks)}
    assert links == set(map(frozenset, model.grid.G.edges)) != set()
    assert_same_reporters(model, twin)


def test_a_network_grid_is_drawn_with_its_links():
    model = mesa.Model()
    model.net = older.NetworkGrid(nx.path_graph(4))
    for node in (2, 0, 3, 1):
        model.net.place_agent(mesa.Agent(model), node)
    links = links_between(model, picture(model)[1])
    assert [[agent.pos for agent in link] for link in links] == [[0, 1], [1, 2], [2, 3]]


def on_cell(space, model):
    discrete_space.CellAgent(model).cell = list(space.all_cells)[-1]


def at_pos(space, model):
    space.place_agent(mesa.Agent(model), (2, 1))


def at_position(space, model):
    continuous_space.ContinuousSpaceAgent(space, model).position = [2, 1, 3][: len(space.dimensions)]


def cells(*sizes):
    return lambda random: discrete_space.OrthogonalMooreGrid(sizes, random=random)


def expanse(dimensions):
    return lambda random: continuous_space.ContinuousSpace([[0, 5]] * dimensions, random=random)


@pytest.mark.parametrize(
    ("make", "place", "where", "said"),
    [
        (cells(3, 2, 4), on_cell, (2, 1), "Only the first 2 of its 3 dimensions are drawn. "),
        (cells(3), on_cell, (2, 0), ""),
        (expanse(3), at_position, (2, 1), "Only the first 2 of its 3 dimensions are drawn. "),
        (expanse(1), at_position, (2, 0), ""),
        (lambda _: older.ContinuousSpace(5, 5, False), at_pos, (2, 1), ""),
        (lambda _: older.MultiGrid(4, 3, False), at_pos, (2, 1), ""),
    ],
)
def test_each_kind_of_space_has_its_agent_in_place_and_says_what_it_leaves_out(make, place, where, said):
    model = mesa.Model()
    model.world = make(model.random)
    place(model.world, model)
    mesa.Agent(model)
    caption, marks = picture(model)
    assert [(x, y) for x, y, _ in dots(marks) if np.isfinite(x)] == [where]
    assert caption.partition(". ")[2] == f"{said}1 without a place is not drawn"


def test_a_voronoi_grid_keeps_its_shape():
    model, points = mesa.Model(), [(0, 0), (4, 0), (0, 2), (3, 3)]
    model.grid = discrete_space.VoronoiGrid(points, random=model.random)
    for cell in model.grid.all_cells:
        cell.capacity = None
        discrete_space.CellAgent(model).cell = cell
    scene = scene_of(model, "")
    assert np.column_stack([scene.x, scene.y]) * 4 / scene.x.max() == pytest.approx(np.array(points))


def test_no_space_and_a_portrayal_that_fails_are_named():
    model = mesa.Model()
    mesa.Agent(model)
    caption, marks = picture(model, lambda agent: agent.colour)
    assert "none of Mesa’s spaces" in caption and caption.endswith("no attribute 'colour'")
    assert len(dots(marks)) == 1


class Walker(mesa.Agent):
    walked = 0


class Runner(Walker):
    pass


class Walk(mesa.Model):
    """Each agent's `walked` is the number of steps that it has taken."""

    def __init__(self, first=False, every=1, at_once=False):
        super().__init__()
        self.first, self.every = first, every
        Walker(self), Runner(self)
        self.records = mesa.DataCollector(
            {"far": lambda model: model.agents.agg("walked", max), "mood": lambda model: "fine"},
            {"walked": "walked"},
            {Runner: {"twice": lambda agent: 2 * agent.walked}},
        )
        if at_once:
            self.records.collect(self)

    def step(self):
        if self.first and (self.steps - 1) % self.every == 0:
            self.records.collect(self)
        for agent in self.agents:
            agent.walked += 1
        if not self.first and self.steps % self.every == 0:
            self.records.collect(self)


@pytest.mark.parametrize(
    ("settings", "steps", "caption"),
    [
        ({}, range(1, 43), "Step 42: 42"),
        ({"at_once": True}, range(43), "Step 42: 42"),
        ({"first": True}, range(42), "Last read at step 41: 41"),
        ({"every": 10}, range(10, 42, 10), "Last read at step 40: 40"),
        ({"every": 10, "first": True}, range(0, 42, 10), "Last read at step 40: 40"),
    ],
)
def test_each_collection_is_at_its_true_step_in_the_charts_and_the_table(settings, steps, caption):
    model, steps = Walk(**settings), list(steps)
    for _ in range(42):
        take_step(model)
    charts, table = drawn(Reporters(model)), reporters_table(model)
    assert table["Step"].tolist() == table["far"].tolist() == steps
    assert curve(charts["Far"]) == curve(charts["Walked, mean"]) == (steps, steps)
    assert curve(charts["Twice, mean of Runner"]) == (steps, [2 * step for step in steps])
    assert charts["Far"][0] == caption
    assert "No numbers to chart: Mood." in charts


def test_a_model_that_counts_its_own_steps_and_has_its_own_generator_is_dated_too():
    class Older(Walk):
        def step(self):
            self.steps += 1
            super().step()

    model = Older()
    model.rng = np.random.RandomState(1)
    for _ in range(3):
        take_step(model)
    charts = drawn(Reporters(model))
    assert curve(charts["Walked, mean"]) == ([1, 2, 3], [1, 2, 3]) and charts["Far"][0] == "Step 3: 3"


def test_a_mean_is_of_the_living_and_newborns_are_counted_and_an_old_reading_says_so():
    model = runpy.run_path(EVOLUTION)["Evolution"](rng=1, events=True)
    pacer = Pacer(model)
    pacer.advance(300)
    age = f"{model.group.age.mean():.4g}"
    assert drawn(Reporters(model))["Age, mean"][0] == f"Tick 300: {age}"
    while not (newborn := np.count_nonzero(model.group.age == 0)) or model.tick == 300:
        pacer.advance(1)
    assert drawn(Reporters(model))["Age, mean"][0] == f"Last read at tick 300: {age}"
    caption, marks = picture(model)
    assert caption.endswith(f", {newborn} just arrived") and marks[-1]["label"] == "just arrived"
    assert sum(int(word) for word in caption.split() if word.isdecimal()) == len(model.organisms)
