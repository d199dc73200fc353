"""The manual's examples run and give their pinned results, and its tables say what the code declares."""

import json
import re
import sys
from collections import Counter
from pathlib import Path

import matplotlib.pyplot as plt
import mesa
import pandas as pd
import pytest
from project.pins import assert_pinned, tables_of

from operantlab import agents
from operantlab.agents import Brain
from operantlab.agents.kinds import parameter_table
from operantlab.models import OperantModel
from operantlab.models.environments import ScheduleEnv
from operantlab.schedules import parse

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md")), ROOT / "examples" / "chapter.ipynb"]


def examples(page):
    text = page.read_text(encoding="utf-8")
    if page.suffix == ".ipynb":
        return ["".join(cell["source"]) for cell in json.loads(text)["cells"] if cell["cell_type"] == "code"]
    return re.findall(r"^```python\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def results_in(value):
    """The tables of a model, of an environment's model, of a brain, of a sweep or of `batch_run`."""
    if isinstance(value, pd.DataFrame):
        return {"sweep": value} if "seed" in value.attrs else {}
    if isinstance(value, list) and value and isinstance(value[0], dict) and "RunId" in value[0]:
        return {"batch run": value}
    if isinstance(value, Brain):
        return {"probabilities": [value.probabilities(stimulus) for stimulus in value.stimuli]}
    if isinstance(value, ScheduleEnv):  # the example draws its actions without a seed
        return {}
    model = getattr(value, "model", value)
    return tables_of(model) if isinstance(model, mesa.Model) and hasattr(model, "datacollector") else {}


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_the_examples_of_a_page_run_in_order_and_give_the_pinned_tables(page, tmp_path, monkeypatch):
    run_model, made = OperantModel.run_model, {}

    def run_and_keep(model):
        """An example may run a model without giving it a name."""
        if sys._getframe(1).f_code.co_filename == page.name:
            made.setdefault(id(model), (f"{block} {type(model).__name__}", model))
        run_model(model)

    monkeypatch.setattr(OperantModel, "run_model", run_and_keep)
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "__main__"}
    for block, example in enumerate(examples(page), 1):
        exec(compile(example, page.name, "exec"), namespace)
        for name, value in namespace.items():
            made.setdefault(id(value), (f"{block} {name}", value))
    plt.close("all")

    tables, seen = {}, Counter()
    for name, value in made.values():
        seen[name] += 1
        label = f"block {name}" if seen[name] == 1 else f"block {name} {seen[name]}"
        tables |= {f"{label}, {title}": table for title, table in results_in(value).items()}
    assert_pinned(page.name, tables)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#\s]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_examples_in_the_table_of_schedules_are_schedules():
    text = (ROOT / "docs" / "schedules.md").read_text(encoding="utf-8")
    written = re.findall(r"`([^`]+)`", " ".join(re.findall(r"^\| ([^|]+)", text, re.MULTILINE)))
    assert len({parse(example) for example in written}) > 60


def listed_parameters():
    """The name, default and meaning in each row of the manual's tables of agents' parameters."""
    text = "".join((ROOT / "docs" / page).read_text(encoding="utf-8") for page in ("agents.md", "etbd.md"))
    tables = re.findall(r"^\| Parameter \|.*\n.*\n((?:\|.*\n)+)", text, re.MULTILINE)
    return {tuple(cell.strip(" `") for cell in row.split("|")[1:-1]) for row in "".join(tables).splitlines()}


def test_the_tables_of_parameters_say_what_the_agents_declare():
    declared = {(r.name, str(r.default), r.meaning) for r in parameter_table().itertuples()}
    assert listed_parameters() - declared == set()


def test_every_parameter_is_in_a_table_or_on_the_reference_page():
    """The reference page shows what the exported classes declare themselves, and nothing that they inherit."""
    exported = [getattr(agents, name) for name in agents.__all__]
    on_reference = {name for each in exported if isinstance(each, type) for name in vars(each)}
    in_tables = {name for name, _, _ in listed_parameters()}
    assert set(parameter_table()["name"]) - on_reference - in_tables == set()
