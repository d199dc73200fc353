"""`operantlab read` and `operantlab fit`, as typed."""

import io

import pandas as pd
import pytest
from click.testing import CliRunner
from medpc_files import CODES, session

from operantlab import analysis
from operantlab.cli import main
from operantlab.commands.terminal import show

READ = ["read", "-", "--array", "A", *(f"--code={code}={meaning}" for code, meaning in CODES.items())]
# Bird a: B1/B2 = 2 (R1/R2) ** 0.5. Bird b matches exactly.
TABLE = """Bird;phase;left;right;food L;food R
a;x;20;10;5;5
a;x;40;10;20;5
a;x;60;10;45;5
a;x;0;10;0;5
a;y;1;99;45;5
b;x;1;2;1;2
b;x;3;1;3;1
b;x;5;5;2;2
"""
FIT = ["fit", "-", "--by", "bird", "--responses", "left", "right", "--reinforcers", "food l", "food r"]


def run(arguments, text):
    return CliRunner().invoke(main, arguments, input=text)


def test_fit_prints_each_subject_and_says_what_it_left_out():
    result = run([*FIT, "--where", "phase=x"], TABLE)
    fits = pd.read_csv(io.StringIO(result.stdout), index_col="Bird")
    assert fits.loc["a", ["a", "b", "conditions", "dropped"]].tolist() == pytest.approx([0.5, 2, 3, 1])
    assert fits.loc["b", "a"] == pytest.approx(1)
    assert result.stderr.splitlines() == [
        "Left out 1 row: not phase=x (row 6).",
        "Left out 1 row: a zero count, which has no logarithm (row 5).",
    ]


def test_fit_saves_the_figure(tmp_path):
    assert run([*FIT, "--plot", str(tmp_path / "fit.png")], TABLE).exit_code == 0
    assert (tmp_path / "fit.png").read_bytes().startswith(b"\x89PNG")


def test_fit_takes_what_read_prints():
    sessions = [["1.120"] * n**2 + ["2.130"] + ["3.540"] * n + ["4.640"] for n in (1, 2, 3)]
    table = run(READ, "".join(map(session, sessions))).stdout
    assert run(["fit", "-", "--by", "subject"], table).stdout.splitlines()[1].startswith("007,")
    assert pd.read_csv(io.StringIO(run(["fit", "-"], table).stdout))["a"].item() == pytest.approx(2)


def test_fit_gives_one_key_the_hyperbola_with_its_zeros(tmp_path):
    rows = "".join(f"{2 * 100 * r / (r + 10)},{2 * r},1000\n" for r in (0, 5, 10, 40, 90))
    for options, header in [([], "B1,R1,ticks"), (["--one-key", "pecks", "food"], "pecks,food,Ticks")]:
        result = run(["fit", "-", *options, "--plot", str(tmp_path / "a.png")], f"{header}\n{rows}")
        fit = pd.read_csv(io.StringIO(result.stdout))
        assert fit.loc[0, ["k", "r_e", "conditions"]].tolist() == pytest.approx([100, 10, 5])
        assert "per 500 ticks" in result.stderr and "Left out" not in result.stderr


def test_a_name_survives_read_and_fit_through_a_file_for_excel(tmp_path):
    sessions = [["1.120"] * n**2 + ["2.130"] + ["3.540"] * n + ["4.640"] for n in (1, 2, 3)]
    counts, fits = tmp_path / "counts.csv", tmp_path / "fits.csv"
    run([*READ, "--out", str(counts)], "".join(map(session, sessions)).replace("007", "Güero Δ1"))
    run(["fit", str(counts), "--by", "subject", "--out", str(fits)], "")
    assert fits.read_text("utf-8").startswith("\ufeffsubject,") and "Güero Δ1,2" in fits.read_text("utf-8")


def test_read_prints_events_in_seconds_and_warns_apart_from_them():
    result = run([*READ, "--events", "--time-unit", "0.1"], session(["25.120"]))
    assert result.stdout.splitlines()[1].startswith("1,2.5,0,0,-1,")
    assert result.stderr.startswith("Warning: Array A has no event with the code '130'")


@pytest.mark.parametrize(
    ("arguments", "text", "message"),
    [
        (FIT, TABLE.replace("40", "-40"), "Row 3 has '-40' for left"),
        ([*FIT, "--where", "phase"], TABLE, "COLUMN=VALUE"),
        ([*READ, "--code", "120=B2"], "", "two meanings"),
        (READ, TABLE, "Start Date"),
        ([*READ, "--array", "B=B1"], "", "'A' has no meaning"),
        (["read", "-", "--array", "B=B1", "--code", "1=B1"], "", "either an array for each kind"),
        (["fit", "-"], "B1,R1,ticks\n1,2,\n3,4,\n", "--time-unit"),
    ],
)
def test_bad_input_ends_with_a_message(arguments, text, message):
    result = run(arguments, text)
    assert result.exit_code != 0
    assert message in result.stderr


def test_a_subject_named_like_a_formula_stays_text_in_a_pipe():
    result = run(FIT, TABLE.replace("\nb;", "\n=1+1;"))
    assert set(pd.read_csv(io.StringIO(result.stdout)).Bird) == {"a", "'=1+1"}


def test_fit_takes_what_run_prints():
    sessions = [run(["run", f"conc RI {t} RI {140 - t}", "--seed=1"], "").stdout for t in (20, 70, 120)]
    table = pd.concat(pd.read_csv(io.StringIO(session)) for session in sessions)
    fit = pd.read_csv(io.StringIO(run(["fit", "-"], table.to_csv(index=False)).stdout))
    assert 0.7 < fit.a.item() < 0.95


@pytest.mark.parametrize(("name", "message"), [("figure", "must end in"), ("none/a.png", "no folder")])
def test_a_figure_that_cannot_be_saved_is_refused_before_the_work(tmp_path, name, message):
    for command in ("fit", "calibrate"):
        result = run([command, *FIT[1:], "--plot", str(tmp_path / name)], TABLE)
        assert message in result.stderr and not result.stdout


def test_a_terminal_shows_large_values_in_full(monkeypatch, capsys):
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    show(pd.DataFrame({"aic": [12345.6, 12348.2, 0.123456]}))
    assert capsys.readouterr().out.split() == ["aic", "12345.6", "12348.2", "0.1235"]


def test_running_out_of_memory_is_a_message(monkeypatch):
    monkeypatch.setattr("operantlab.analysis.readers.tables.load", lambda *_: bytes(2**62))
    assert "not enough memory" in run(FIT, TABLE).stderr


RATES = "".join(
    f"{90 * r / (r + 25)},{r},{ticks}\n" for r, ticks in [(5, 3600), (20, 2700), (80, 1800), (300, 600)]
)


@pytest.mark.parametrize(
    ("names", "named"),
    [("B1_per_min,R1_per_hour", True), ("B1_per_min,R1_per_hour", False), ("resp/min,rft/hr", True)],
)
def test_fit_takes_rates_as_rates_beside_a_column_of_ticks(names, named):
    options = ["--one-key", *names.split(",")] if named else []
    result = run(["fit", "-", *options], f"{names},ticks\n{RATES}")
    assert pd.read_csv(io.StringIO(result.stdout)).loc[0, ["k", "r_e"]].tolist() == pytest.approx([90, 25])
    assert "k is per min, and r_e is per hour" in result.stderr


def test_a_rate_keeps_its_unit_in_fits_and_figures_unless_another_is_asked_for():
    table = pd.read_csv(io.StringIO(f"B1_per_min,R1_per_hour,ticks\n{RATES}"))
    names = {"responses": "B1_per_min", "reinforcers": "R1_per_hour"}
    for fit, expected in [
        (analysis.fit_hyperbola(table, **names), [90, 25]),
        (analysis.fit_hyperbola(table, **names, per=3600), [5400, 25]),
        (analysis.fit_hyperbola(analysis.select_counts(table, ["B1"], ["R1"]).table, per=3600), [5400, 25]),
    ]:
        assert fit.loc[0, ["k", "r_e"]].tolist() == pytest.approx(expected)
    ax = analysis.plot_hyperbola(table, **names)
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("Reinforcers per hour", "Responses per min")


def test_fit_takes_no_ratio_of_two_units():
    result = run(["fit", "-"], "B1_per_min,B2_per_hour,R1,R2\n1,2,3,4\n2,1,4,3\n5,1,6,1\n")
    assert "different units" in result.stderr
