import re
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from operantlab.batch import csv_text, read_study, sweep
from operantlab.views.jobs import Job
from operantlab.views.pages.sweep import (
    MODEL,
    Levels,
    Study,
    SweepSettings,
    factors_of,
    measures_of,
    sweep_charts,
)


def swept(query):
    settings = SweepSettings()
    settings.follow(f"repetitions=1&ticks=300&warmup=100&{query}")
    assert settings.notice == ""
    return Study.of(settings).run(Job(lambda job: None))


def test_the_study_file_makes_the_table_that_the_page_shows(visit, tmp_path):
    tab = visit("sweep?repetitions=3").ready()
    status = tab.page.get_by_role("status")
    expect(tab.chart("Heat map")).to_be_visible()
    tab.enter("First values", "0.1, 7")
    expect(tab.alert("First values")).to_contain_text("For 7%, write 0.07")
    files = tab.page.get_by_role("group", name="Take away")
    expect(files).to_contain_text("Correct “First values” first. Mutation rate must be")
    expect(files.locator("button:enabled")).to_have_text(["Copy link"])
    tab.enter("First values", "0.1, 0.3")
    tab.choose("And", "Nothing")
    tab.page.get_by_text("Fixed settings", exact=True).click()
    tab.enter("FDF mean", 25)
    expect(files).to_contain_text("The study file has the present settings")
    assert b"fdf_mean = 25" in tab.download("Study file")
    assert b"fdf_mean=[10.0, 20.0, 40.0, 80.0]" in tab.download("Python")
    assert len(tab.table("Table CSV")) == 6 * 4 * 3
    tab.button("Run").dblclick()
    expect(status).to_have_text("Finished 6 runs.")
    expect(tab.caption("By Mutation rate")).to_contain_text("over 6 runs")
    (tmp_path / "study.toml").write_bytes(tab.download("Study file"))
    again = sweep(**read_study(tmp_path / "study.toml"), workers=1, progress=False)
    assert set(again["fdf_mean"]) == {25}
    assert tab.download("Table CSV") == csv_text(again).encode("utf-8-sig")

    tab.enter("Schedule", "conc RJ")
    expect(status).to_have_text("Correct “Schedule”, then run.")
    tab.choose("Vary", "Schedule")
    expect(status).to_have_text("Press Run for these settings.")

    tab.choose("Model", "Classroom")
    tab.enter("Repetitions", 50)
    tab.enter("Ticks", 20_000)
    tab.press("Run")
    expect(tab.page.get_by_role("alert")).to_contain_text("the lab runs up to 4,000,000")
    assert b'model = "classroom"\nrepetitions = 50' in tab.download("Study file")
    tab.enter("Ticks", 2000)
    tab.press("Run")
    expect(status).to_contain_text("of 300 runs", timeout=180_000)
    tab.press("Cancel")
    expect(status).to_contain_text("Cancelled after")
    done = int(re.search(r"\d+", status.inner_text())[0])
    assert len(tab.table("Table CSV")) == 24 * done < 24 * 300
    expect(tab.page.locator(".lab-charts")).to_contain_text(
        f"Cancelled after {done} of 300 runs. Repetitions"
    )


def test_a_cancelled_sweep_says_what_ran_under_its_chart_and_in_its_files():
    settings = SweepSettings()
    settings.follow("ticks=300&warmup=100&repetitions=50&second=&first_values=0.1, 0.2, 0.3")
    whole = Study.of(settings).run(Job(lambda job: None))
    assert whole.in_words(settings).startswith("Repetitions: 50. Model: chamber; Agent: ETBD")
    part = replace(whole, table=whole.table.head(57).copy())
    part.table.attrs["complete"] = False
    for text in (part.in_words(settings), part.text(), part.script()):
        assert "Cancelled after 57 of 150 runs. Repetitions: 7 to 50, in 2 of 3 conditions." in text
        assert "Repetitions: 50" not in text


def test_none_can_be_fixed_and_the_script_repeats_it():
    study, made = swept("model=norms&first=alpha&first_values=0.1&tau=none"), {"__name__": "__main__"}
    assert study.fixed["tau"] is None
    exec(study.script().replace("seed=1", "seed=1, workers=1"), made)
    assert csv_text(made["table"]) == csv_text(study.table)


def test_the_expectancy_agent_opens_with_a_parameter_of_its_own():
    study = swept("agent=expectancy")
    assert list(study.factors) == ["learning_rate"]
    assert study.table["learning_rate"].nunique() == 5


def test_the_word_second_in_a_message_is_not_taken_for_a_control():
    assert SweepSettings().reworded("the first tick of a second") == "the first tick of a second"


def test_all_interventions_are_compared_on_one_chart_and_in_the_files(tmp_path):
    study, made = swept("model=classroom&peer_attention=0.2"), {"__name__": "__main__"}
    scores = study.by_run(measures_of(study)["Disruptive (%)"])
    game = study.table.query("game")
    counted = study.fixed["ticks"] - study.fixed["warmup"]
    assert scores["game"].item() == pytest.approx(100 * game["B_disruptive"].mean() / counted)
    assert len(scores) == 6
    assert len(sweep_charts(scores, study.factors, "Disruptive (%)")) == 1
    (tmp_path / "study.toml").write_text(study.text(), encoding="utf-8")
    exec(study.script().replace("seed=1", "seed=1, workers=1"), made)
    again = sweep(**read_study(tmp_path / "study.toml"), workers=1, progress=False)
    assert csv_text(again) == csv_text(study.table) == csv_text(made["table"])


@pytest.mark.parametrize("model", MODEL.choices)
def test_every_model_opens_with_a_sweep_that_has_all_its_measures(model):
    study = swept(f"model={model}")
    assert measures_of(study)
    for measure, values in measures_of(study).items():
        assert values.notna().any()
        assert len(sweep_charts(study.by_run(values), study.factors, measure)) == len(study.factors)


@pytest.mark.parametrize("model", MODEL.choices)
def test_the_levels_suggested_for_any_parameter_are_accepted(model):
    settings = SweepSettings()
    settings.change("model", model)
    for agent in getattr(settings.parameters.get("agent"), "choices", [None]):
        for name, parameter in factors_of(model, agent).items():
            levels = Levels(name, parameter)
            assert levels.levels(levels.default)


def test_rates_are_of_the_ticks_that_an_organism_lived():
    study = swept(
        "agent=q&schedule=conc CRF CRF for 9 sessions of 50 or until stable 3&ticks=1000&first_values=0.1"
    )
    assert study.table["tick"].max() < 1000
    assert set(measures_of(study)["Responses per 500 ticks"]) == {500}


def test_shares_count_every_key_and_rates_leave_out_the_warm_up():
    study = swept("agent=q&first=schedule&first_values=conc RI 9 RI 9 RI 9; CRF&second=")
    measures, responses = measures_of(study), study.table[["B1", "B2", "B3"]].sum(axis=1)
    assert (
        measures["Responses on the first key (%)"].tolist() == (100 * study.table["B1"] / responses).tolist()
    )
    assert measures["Responses per 500 ticks"].tolist() == pytest.approx(responses * 500 / 200)
