"""The manual summarizes every study, in the words that docs/validation.py writes."""

import runpy
from pathlib import Path

import pytest

from operantlab.batch.studies import Report, replicate, titles

DOCS = Path(__file__).parents[2] / "docs"
SCRIPT = runpy.run_path(str(DOCS / "validation.py"))
SUMMARIES = [
    (block[2], block[0])
    for page in DOCS.glob("*.md")
    for block in SCRIPT["BLOCK"].finditer(page.read_text(encoding="utf-8"))
    if "summary" in block[3].split()
]


@pytest.mark.parametrize("name", titles())
def test_each_study_has_one_summary(name):
    (text,) = (text for study, text in SUMMARIES if study == name)
    assert f"`operantlab replicate {name}`" in text


@pytest.mark.parametrize("name", ["concurrent_ratio", "devaluation"])
def test_a_summary_is_what_its_study_gives(name):
    assert SCRIPT["summary"](name, replicate(name)) in dict(SUMMARIES)[name], "Run docs/validation.py"


def test_a_summary_names_every_check_that_is_not_met():
    report = Report("A study.", seed=1, repetitions=1)
    report.compare("Met", 1, 1)
    report.observe("Only observed", 5)
    report.section("Details", folded=True)
    report.compare("Missed", 1, 2)
    report.expect("Undecided", [3], above=0)
    assert SCRIPT["summary"]("mine", report).splitlines() == [
        "`operantlab replicate mine` meets 1 of 2 published results and 0 of 1 own thresholds. It misses:",
        "",
        "- Missed: 2 (published result: 1).",
        "- Undecided: 3 (own threshold: above 0).",
    ]
