import re
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import solara
from lab_browser import serving
from playwright.sync_api import expect

from operantlab.agents import KINDS
from operantlab.views import Reporters
from operantlab.views.collected import reporters_table
from operantlab.views.components.reporters import _agent_series
from operantlab.views.live import LiveRun
from operantlab.views.mistakes import MODEL_FILE
from operantlab.views.pages.yours import EXAMPLE, load_pages
from operantlab.views.run_files import script
from operantlab.views.space import scene_of

FILES = Path(__file__).parent / "files"
NURSERY, MARKET, STUBBORN = (
    (FILES / f"{name}.py").read_text(encoding="utf-8") for name in ("nursery", "market", "stubborn")
)
EVERY = """
from operantlab.agents import Integer
from operantlab.schedules import Schedule

class Every(Schedule):
    n = Integer(2, 1, 10, "Ticks between reinforcers")

    def answer(self, behavior):
        return float(self.tick % self.n == 0)
"""
EXAMPLES = Path(__file__).parents[2] / "examples"
FAMILY = (EXAMPLES / "family.py").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    (file := tmp_path_factory.mktemp("models") / "my model.py").touch()
    with serving(file) as address:
        yield file, address


@pytest.fixture
def serve(server, visit):
    """Puts text into the served file, and opens its page."""

    def serve(text, query=""):
        server[0].write_text(text, encoding="utf-8")
        return visit(query, address=server[1])

    return serve


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Gives the live run of a file with this text, without a browser, or what is wrong with the file."""

    def load(text):
        (file := tmp_path / "mine.py").write_text(text, encoding="utf-8")
        monkeypatch.setenv(MODEL_FILE, str(file))
        monkeypatch.syspath_prepend(tmp_path)
        if isinstance(found := load_pages(file), str):
            return found
        live = LiveRun(found[-1].setup)
        live.job.ended.wait()
        return live.trouble or live

    return load


def play_to_the_end(tab):
    tab.field("Speed").fill("6")
    tab.press("Play")
    expect(tab.clock).to_contain_text("the end")


def test_a_model_with_arrivals_and_its_own_steps_does_what_python_does(serve):
    tab = serve(NURSERY).ready()
    play_to_the_end(tab)
    model, made = runpy.run_path(FILES / "nursery.py")["Nursery"](rng=1, events=True), {}
    model.run_model()
    exec(tab.download("Python"), made)
    assert tab.tick == made["model"].tick == 300
    pd.testing.assert_frame_equal(made["totals"], model.totals())
    columns = ["AgentID", "tick", "behavior"]
    pd.testing.assert_frame_equal(tab.table("Events CSV")[columns], model.events()[columns])
    assert not [text for text, _ in tab.written_on("Everyone") if text.startswith("−")]
    expect(tab.caption("Population")).to_have_text("Now: 10 Kid")
    expect(tab.caption("Kids")).to_have_text("Tick 300: 9")
    expect(tab.caption("Naps, mean")).to_be_visible()
    expect(tab.field("Watch").locator("option")).to_have_text([f"No. {k}, Kid" for k in range(7, 17)])
    expect(tab.field("Praise")).to_have_value("0.00137174")


def test_reset_and_new_seed_read_an_edited_file_and_keep_the_settings(serve, server):
    tab = serve(FAMILY, "?warmth=0.5").ready()
    tab.press("Step")
    server[0].write_text(FAMILY.replace("self.warmth", "self.wramth"), encoding="utf-8")
    tab.press("Reset")
    expect(tab.page.get_by_role("alert")).to_contain_text(re.compile(r"my model.py, line \d+: Attr.*wramth"))
    server[0].write_text(FAMILY.replace('"ask"', '"beg"'), encoding="utf-8")
    tab.press("Reset")
    expect(tab.page.get_by_role("alert")).to_have_count(0)
    tab.press("Step")
    expect(tab.caption("The group")).to_contain_text(re.compile(r"\d+ beg, \d+ whine, \d+ refuse"))
    expect(tab.field("Warmth")).to_have_value("0.5")
    server[0].write_text(FAMILY.replace('"ask"', '"plead"'), encoding="utf-8")
    tab.enter("Warmth", 0.6)
    tab.press("Step")
    expect(tab.clock).to_have_text("Tick 2")  # a change that needs no new model leaves the run alone
    tab.press("New seed")
    expect(tab.clock).to_have_text("Tick 0")
    tab.ready().press("Step")
    expect(tab.caption("The group")).to_contain_text(re.compile(r"\d+ plead"))
    expect(tab.field("Seed")).not_to_have_value("1")


def test_each_model_of_a_file_keeps_its_run_and_has_its_own_link(serve):
    both = f"{FAMILY}\n{EXAMPLE}"
    tab = serve(both, "?wage=0.7").ready()
    tab.press("Step")
    expect(tab.clock).to_have_text("Tick 1")
    tab.press("Family")
    tab.enter("Warmth", 0.6)
    expect(tab.page).to_have_url(re.compile(r"/\?class=Family&warmth=0.6&seed=1$"))
    other = serve(both, "?" + tab.page.url.partition("?")[2]).ready()
    expect(other.field("Warmth")).to_have_value("0.6")
    expect(other.page.get_by_role("alert")).to_have_count(0)
    tab.press("Copycats")
    expect(tab.field("Wage")).to_have_value("0.7")
    expect(tab.clock).to_have_text("Tick 1")
    expect(tab.page).to_have_url(re.compile(r"/\?class=Copycats&wage=0.7&seed=1$"))


def test_a_plain_mesa_model_has_its_controls_portrayal_layer_and_reporters(serve):
    tab, made = serve(MARKET).ready(), {}
    tab.enter("Number of traders", 12)
    expect(tab.caption("The group")).to_have_text("Now: 12 Trader")
    play_to_the_end(tab)
    assert tab.tick == 20
    assert tab.ink("The group", "#ff0000") > 500
    assert any(text.startswith("Corn") for text, _ in tab.written_on("The group"))
    exec(tab.download("Python"), made)
    harvest = made["model"].datacollector.model_vars["harvest"]
    table = tab.table("Reporters CSV")
    assert table["harvest"].tolist() == pytest.approx(harvest) and table["Step"].tolist() == list(range(21))
    expect(tab.caption("Wealth, mean")).to_have_text(
        f"Step 20: {made['model'].agents.agg('wealth', sum) / 12:.4g}"
    )


def test_an_agent_of_your_own_gets_a_chamber(serve):
    tab, made = serve(STUBBORN, "?bias=1").ready(), {}
    tab.play_to(100)
    expect(tab.caption("Cumulative record")).to_contain_text(f"Left {tab.tick:,} (")
    exec(tab.download("Python"), made)
    assert made["totals"][["kind", "B1"]].to_numpy().tolist() == [["Stubborn", tab.tick]]
    expect(tab.caption("Variables")).to_have_text(f"Now: tries = {tab.tick:.3g}")
    tab.choose("Agent", "Q-learning")
    expect(tab.chart("Q-values")).to_be_visible(timeout=180_000)


def test_an_agent_that_times_shows_what_it_expects_and_one_that_is_fitted_says_so(serve):
    tab = serve((FILES / "waiter.py").read_text(encoding="utf-8"), "?schedule=FR+30").ready()
    expect(tab.caption("What it expects")).to_have_text("No reinforcer has come yet.")
    expect(tab.page.locator(".lab-controls")).to_contain_text("a fit, not a prediction")
    tab.play_to(100)
    for _ in range(2):
        waited = tab.tick % 30
        expect(tab.caption("What it expects")).to_have_text(f"Now, after {waited} s: Key {waited / 100:.3f}")
        assert "Now" in [text for text, _ in tab.written_on("What it expects")]
        following = tab.tick + 1
        tab.press("Step")
        tab.wait_for_tick(following)
    tab.choose("Agent", "Q-learning")
    expect(tab.chart("Q-values")).to_be_visible(timeout=180_000)
    expect(tab.page.locator(".lab-controls")).not_to_contain_text("a fit")


def test_a_schedule_of_your_own_gets_a_chamber_with_its_parameters(load):
    live, made = load(EVERY), {}
    live.enter("schedule_n", "4")
    live.job.ended.wait()
    live.run.advance(100)
    exec(script(live.run, live.setup.imports), made)
    assert live.query() == "schedule_n=4&seed=1"
    assert made["model"].events()["reinforcers"].sum() == live.model.events()["reinforcers"].sum() == 25


def test_a_schedule_that_the_file_builds_opens_with_its_values_in_the_controls(load):
    live = load(EVERY + "\nfrom operantlab.models import Chamber\nmodel = Chamber(Every(n=5))")
    live.run.advance(100)
    assert (live.value("schedule_n"), live.model.events()["reinforcers"].sum()) == (5, 20)


def test_roles_that_all_have_their_own_number_leave_no_control_for_it(load):
    assert "n" in load(FAMILY).parameters
    assert "n" not in load(FAMILY.replace("Role(", "Role(3, ")).parameters


@pytest.mark.parametrize("name", ["schelling", "boltzmann", "wolf_sheep"])
def test_a_mesa_model_with_brains_is_played_and_its_script_repeats_it(load, name):
    live, made = load((EXAMPLES / "brains" / f"{name}.py").read_text(encoding="utf-8")), {}
    live.run.advance(3)
    exec(script(live.run, live.setup.imports), made)
    assert made["model"].datacollector.model_vars == live.model.datacollector.model_vars
    assert np.isfinite(scene_of(live.model, "").x).sum() == len(live.model.agents) > 0
    assert len(live.parameters) > 3


def test_a_plain_models_kind_of_brain_is_a_choice_and_its_reports_are_at_their_steps(load):
    live = load(
        MARKET.replace("rng=None", "rng=None, kind='q'").replace(
            "        self.datacollector.collect(self)\n", "", 1
        )
    )
    live.run.advance(3)
    box, charts = solara.render(Reporters(live.model), handle_error=False)
    assert [chart.caption[:7] for chart in box.children[0].children] == ["Step 3:"] * 2
    assert set(live.parameters["kind"].choices) == set(KINDS)
    charts.close()


def test_a_served_model_that_collects_before_it_steps_is_dated_by_the_step_before(load):
    collect = "        self.datacollector.collect(self)\n"
    run = load(
        MARKET.replace(collect, "").replace("        self.agents.sh", f"{collect}        self.agents.sh")
    ).run
    run.advance(3)
    assert reporters_table(run.model)["Step"].tolist() == [0, 1, 2]


def test_a_model_that_stops_itself_ends_where_it_does_in_python(load):
    stopping = NURSERY.replace(
        "        return group.did", "        self.running = self.tick < 70\n        return group.did"
    )
    run = load(stopping).run
    while not run.finished:
        run.advance(7)
    model = type(run.model)(rng=1)
    model.run_model()
    pd.testing.assert_frame_equal(run.model.totals(), model.totals())
    assert run.tick < 300


def test_the_example_on_the_invitation_runs(load):
    run = load(EXAMPLE).run
    run.advance(100)
    assert run.model.totals()["R1"].sum() > 0


@pytest.mark.parametrize("tail", ["", "\nNursery().run_model()\n"], ids=["served", "run by the file"])
@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("def make_space(self):", "def make_space(self)"),
        ("* self.praise\n", "* self.priase\n"),
        ("return group.did", "group.did"),
        ("* self.praise\n", "[:2]\n"),
        ("return group.did", "return Outcome(0, punishment=-1.0) or group.did"),
        ("def rule(", "def rules("),
    ],
)
def test_a_mistake_is_named_with_its_line_in_the_users_file_and_in_the_terminal(
    load, capsys, right, wrong, tail
):
    text = NURSERY.replace("import SocialModel", "import Outcome, SocialModel")
    line = text[: text.index(right)].count("\n") + 1
    assert load(text.replace(right, wrong) + tail).startswith(f"mine.py, line {line}: ")
    assert "Traceback" in capsys.readouterr().err


def test_a_mistake_in_a_compiled_method_is_named_with_its_own_line(load):
    text = EVERY.replace("import Schedule", "import Schedule, jit").replace("class E", "@jit\nclass E")
    assert re.match(r"mine.py, line 10: CompileError: [^\n]*self.m\b", load(text.replace("self.n", "self.m")))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("from operantlab.models import Classroom", "mine.py defines no model"),
        ("\nimport nupmy", "mine.py, line 2: ModuleNotFoundError: No module named 'nupmy'"),
        (
            "from operantlab.models import Classroom\nclass A(Classroom):\n    def __init__(self): ...",
            "A.__init__ must take **kwargs",
        ),
        (
            "import mesa\nclass A(mesa.Model):\n    def __init__(self, simulator): ...",
            "The lab cannot play A",
        ),
        ("raise SystemExit(3)", "mine.py, line 1: SystemExit: 3"),
    ],
)
def test_a_file_without_a_usable_model_gets_a_message(load, text, message):
    assert load(text).startswith(message)


@pytest.mark.parametrize(
    "declaration",
    [
        'behaviors = "share"',
        'behaviors = ("share", "share")',
        'agent = "qq"',
        "n = -1",
        "ticks = 0.5",
        'agent_defaults = {"alpah": 0.1}',
        'agent_defaults = {"alpha": 7}',
        'model_reporters = {"kids": "nobody"}',
        'agent_reporters = {"naps": "nobody"}',
        'stimuli = "light"',
        'interventions = ("prise",)',
        'time = Number(1, 0, 2, "How long")',
    ],
)
def test_a_mistake_in_a_declaration_is_named_with_its_line(load, declaration):
    text = NURSERY.replace("\n\n    def make_space", f"\n    {declaration}\n\n    def make_space")
    line = text[: text.rindex(declaration)].count("\n") + 1
    assert load(text).startswith(f"mine.py, line {line}: ")


ASKING = """
import mesa

class Shop(mesa.Model):
    def __init__(self, shelves, size, reward=2, stock=50, gamma=0.1, rule=min, rng=None):
        super().__init__(rng=rng)
        self.given = shelves, size, reward, stock, rule

model_params = {
    "stock": {"type": "Select", "value": 50, "values": [10, 50, 200]},
    "rule": {"type": "Select", "value": min, "values": [min, max]},
}
"""


def test_arguments_take_fractions_and_listed_values_and_required_ones_are_asked_for(load):
    live, made = load(ASKING), {}
    for name, text in {
        "shelves": "3",
        "size": "(4, 5)",
        "reward": "2.5",
        "stock": "200",
        "rule": "max",
    }.items():
        entered(live, name, text)
    exec(script(live.run, live.setup.imports), made)
    linked = LiveRun(live.setup, live.query())
    linked.job.ended.wait()
    assert live.model.given == made["model"].given == linked.model.given == (3, (4, 5), 2.5, 200, max)
    assert live.parameters["stock"].choices == ("10", "50", "200")
    assert live.label("gamma") == "Gamma"


def test_the_page_asks_for_required_arguments_and_then_starts(serve):
    tab = serve(ASKING, "?size=4")
    expect(tab.page.get_by_role("alert")).to_have_text("To start the model, type a value for: Shelves.")
    tab.enter("Shelves", 3)
    tab.ready().press("Step")
    expect(tab.clock).to_have_text("Step 1")


def test_a_menu_goes_back_to_what_is_in_use_each_time_that_the_model_fails_on_a_choice(serve):
    tab = serve(MARKET.replace("rng=None):", "rng=None, kind='q'):\n        {'q': 1}[kind]")).ready()
    for _ in range(2):
        tab.choose("Kind", "SARSA")
        expect(tab.field("Kind")).to_have_value("q")
        expect(tab.page.get_by_role("alert")).to_contain_text("KeyError: 'sarsa'")
    tab.press("Reset")
    expect(tab.page.get_by_role("alert")).to_have_count(0)
    expect(tab.field("Kind")).to_have_value("q")


def test_a_required_argument_that_a_subclass_supplies_is_not_asked_for(load):
    live = load(
        f"{ASKING}\nclass Kiosk(Shop):\n    def __init__(self, **rest): super().__init__(shelves=1, **rest)"
    )
    assert entered(live, "size", "small") == "small" and live.model.given[:2] == (1, "small")


@pytest.mark.parametrize("kind", ["sarsa", "wsls"])
def test_schellings_residents_have_the_brain_that_the_menu_shows(load, kind):
    live = load((EXAMPLES / "brains" / "schelling.py").read_text(encoding="utf-8"))
    assert entered(live, "kind", kind) == kind
    assert {resident.brain.organisms[0].kind for resident in live.model.agents} == {kind}


HUNT = """
import networkx as nx
from operantlab.models import Role, SocialModel, grid, network

class Hunt(SocialModel):
    behaviors = ("stag", "hare")
    agent = "q"
    {}

    def rule_for(self, agent, group):
        return agent.behavior
"""


def entered(live, name, text):
    live.enter(name, text)
    live.job.ended.wait()
    assert (live.errors, live.trouble) == ({}, "")
    return live.value(name)


def test_a_parameter_that_may_be_none_can_be_set_and_cleared(load):
    live = load(HUNT.format(""))
    assert live.applies("tau") and live.value("tau") is None
    live.run.advance(5)
    assert entered(live, "tau", "0.5") == live.model.organisms[-1].tau == 0.5
    assert entered(live, "tau", "none") is live.model.organisms[-1].tau is None
    assert live.query() == "seed=1&tau@5=0.5&tau@5=none"
    assert live.checked({"tau": "none"}) == live.checked({"tau": None}) == ({"tau": None}, [])
    assert live.checked({"alpha": "none"})[1]


def test_a_counted_population_has_no_control_for_n(load):
    live = load(HUNT.format('agent = "7 q + 3 etbd"'))
    assert len(live.model.organisms) == 10 and not live.applies("n")
    assert entered(live, "agent", "q") == "q" and entered(live, "n", 4) == len(live.model.organisms) == 4
    entered(live, "agent", "7 q + 3 etbd")
    assert len(live.model.organisms) == 10


def test_each_role_has_a_control_for_a_parameter_that_one_of_them_sets(load):
    live = load(HUNT.format('roles = {"old": Role(2, alpha=0.02), "young": Role(2)}'))
    assert not live.applies("alpha") and live.value("old.alpha") == 0.02
    entered(live, "young.alpha", 0.4)
    live.run.advance(5)
    entered(live, "old.alpha", 0.3)
    repeated = {}
    exec(script(live.run, live.setup.imports), repeated)
    for model in (live.model, repeated["model"]):
        assert [organism.alpha for organism in model.organisms] == [0.3, 0.3, 0.4, 0.4]


@pytest.mark.parametrize(("space", "n"), [("network(self, nx.path_graph(34))", 34), ("grid(self)", 10)])
def test_n_follows_the_space_and_places_get_no_chart(load, space, n):
    live = load(HUNT.format(f"def make_space(self): return {space}"))
    live.run.advance(1000)
    assert live.value("n") == len(live.model.organisms) == n
    assert _agent_series(live.model) == {}


def test_solaraviz_can_be_stopped_after_use_threads_was_changed_during_play(visit):
    tab = visit("solaraviz").ready()
    record = tab.caption("Cumulative record")
    tab.page.get_by_role("slider").first.press("Home")
    for _ in range(2):
        tab.press("▶")
        expect(record).not_to_have_text(record.inner_text())
        tab.page.get_by_text("Use Threads").click()
        expect(tab.button("▶")).to_be_visible()
        expect(record).not_to_contain_text("Left 0 (0), Right 0 (0)")
    tab.press("Reset")
    for step in range(3):
        expect(
            tab.page.get_by_text(f"Step: {step}", exact=True).or_(
                tab.page.get_by_text(f"Time: {40.0 * step}", exact=True)
            )
        ).to_be_visible()
        tab.press("Step")
