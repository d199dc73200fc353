import io

import pandas as pd
import pytest
from playwright.sync_api import expect

from operantlab.analysis import read_table
from operantlab.views.jobs import Job
from operantlab.views.pages.data import (
    MOST_BYTES,
    DataFile,
    columns_of,
    compare,
    findings,
    fits_table,
    guessed,
    law,
    misfit,
    sensitivities,
)

# Ada matches strictly. The other's response ratios are the square roots of the reinforcer ratios.
BIRDS = """Bird;left;right;food left;food right;phase
Ada;100;400;10;40;A
Ada;300;300;25;25;A
Ada;400;100;40;10;A
Ada;10;900;40;10;probe
<b>Bé</b>;200;400;10;40;A
<b>Bé</b>;300;300;25;25;A
<b>Bé</b>;400;200;40;10;A
"""
COLUMNS = {
    "Responses 1": "left",
    "Responses 2": "right",
    "Reinforcers 1": "food left",
    "Reinforcers 2": "food right",
}


def give(tab, name, data):
    tab.give("Data file", name, data)


def test_a_file_gets_each_subjects_fit_beside_the_agents(visit, tmp_path, monkeypatch):
    tab = visit("data")
    give(tab, "birds.csv", BIRDS.encode("cp1252"))
    expect(tab.page.get_by_role("alert")).to_contain_text("name its encoding with “Encoding”")
    tab.choose("Encoding", "Windows (cp1252)")
    for label, column in (COLUMNS | {"Keep rows where": "phase"}).items():
        tab.choose(label, column)
    tab.enter("Equals", "A")
    tab.ready()
    expect(tab.page.get_by_role("status")).to_have_text("birds.csv: 6 of 7 rows fitted", timeout=180_000)
    expect(tab.caption("Matching")).to_contain_text("<b>Bé</b>. Subject 0.50")
    tab.choose("Show", "Ada")
    expect(tab.caption("Matching")).to_contain_text("Ada. Subject 1.00, ETBD 0.")
    expect(tab.page.get_by_role("rowheader", name="<b>Bé</b>")).to_be_visible()
    expect(tab.page.get_by_text("Left out 1 row: not phase=A (row 5).")).to_be_visible()

    fits, made = tab.table("Fits CSV"), {}
    monkeypatch.chdir(tmp_path)
    (tmp_path / "birds.csv").write_bytes(BIRDS.encode("cp1252"))
    exec(tab.download("Python"), made)
    both = fits.merge(made["comparison"].fits, on=["subject", "agent"])
    assert len(both) == 6
    assert both["a_x"].tolist() == pytest.approx(both["a_y"].tolist())
    tab.press("Forget file")
    expect(tab.page.locator("body")).not_to_contain_text("Ada")


def test_a_file_over_the_limit_is_never_sent_and_one_at_the_limit_is_read(visit):
    tab = visit("data")
    tab.page.evaluate("""() => {
        const send = WebSocket.prototype.send;
        window.sent = 0;
        WebSocket.prototype.send = function (data) { (sent += data.length ?? data.byteLength), send.call(this, data); };
    }""")
    give(tab, "huge.csv", b"x" * (MOST_BYTES + 1))
    expect(tab.page.get_by_role("alert")).to_contain_text("huge.csv is over the limit of 10 MB")
    assert 0 < tab.page.evaluate("sent") < 100_000
    row = b"1,2,3,-4," + b"x" * 90 + b"\n"
    give(tab, "large.csv", (b"B1,B2,R1,R2,note\n" + row * (MOST_BYTES // 100))[:MOST_BYTES])
    expect(tab.page.get_by_role("alert")).to_contain_text("Row 2 has '-4' for R2")


def test_another_sheet_brings_its_own_columns_and_the_file_outlasts_a_reload(visit):
    tab, book = visit("data"), io.BytesIO()
    counts = pd.DataFrame({"B1": [1, 2, 4], "B2": 2, "R1": [1, 2, 4], "R2": 2})
    with pd.ExcelWriter(book) as writer:
        counts.rename(columns={"B1": "pecks"}).to_excel(writer, sheet_name="first", index=False)
        (0 * counts).to_excel(writer, sheet_name="second", index=False)
    give(tab, "birds.xlsx", book.getvalue())
    tab.enter("Sheet", "first")
    tab.choose("Responses 1", "pecks")
    expect(tab.page.get_by_role("status")).to_contain_text("3 of 3 rows fitted")
    tab.page.reload()
    expect(tab.page.get_by_role("status")).to_contain_text("3 of 3 rows fitted")
    tab.enter("Sheet", "second")
    expect(tab.page.get_by_role("status")).to_contain_text("0 of 3 rows fitted")
    expect(tab.field("Responses 1")).to_have_value("B1")


@pytest.mark.parametrize("name", ["Bird ID", "subject_no", "Rat #", "ID"])
def test_the_column_of_subjects_is_recognized(name):
    assert guessed(pd.DataFrame(columns=["rate", "B1", name]))["subject"] == name


def found_in(text):
    table = read_table(text.encode())
    found = compare(
        findings(DataFile(table, "file.csv", {}), columns_of(table).values), Job(lambda job: None)
    )
    law(found, found.subjects[0]), sensitivities(found), fits_table(found)
    return found


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("B1,B2,R1,R2,schedule\n" + "1,2,3,4,VI what\n" * 3, "No agents for all: Row 2, column schedule"),
        (
            "B1,B2,R1,R2,ticks,schedule\n"
            + "".join(f"1,2,3,4,99999,conc RI {k + 1} RI 9\n" for k in range(11)),
            "over 1,000,000",
        ),
        ("B1,B2,R1,R2\n0,0,0,0\n", "No agents for all"),
    ],
)
def test_where_agents_cannot_be_run_the_subject_stays_and_a_note_says_why(text, note):
    found = found_in(text)
    assert found.fits["agent"].tolist() == ["observed"]
    assert note in found.gaps["all"]


def timed(length, counts):
    schedules = ("conc VI 30 VI 240", "conc VI 60 VI 120", "conc VI 120 VI 60", "conc VI 240 VI 30")
    rows = (f"{schedule},{length},{row}" for schedule, row in zip(schedules, counts, strict=True))
    return "\n".join(["schedule,ticks,B1,B2,R1,R2", *rows])


BUSY = ("500,100,25,3", "400,200,14,7", "200,400,7,14", "100,500,3,25")
SLOW = ("50,10,12,2", "40,20,9,5", "20,40,5,9", "10,50,2,12")


@pytest.mark.parametrize(
    ("counts", "cause"),
    [(BUSY, "it would have responded 40 times a second"), (SLOW, "too few sessions of 15 seconds brought")],
)
def test_minutes_given_as_seconds_are_named_as_the_cause(counts, cause):
    gap = found_in(timed(15, counts)).gaps["all"]
    assert cause in gap
    assert gap.endswith("in seconds and not in minutes.")
    right = found_in(timed(900, counts))
    assert right.gaps == {}
    assert right.fits["a"].notna().sum() == 3


def test_agents_in_too_few_conditions_say_why_they_have_no_exponent():
    found = found_in("schedule,B1,B2,R1,R2\n" + "conc VI 20 VI 40,9,5,4,2\nconc VI 40 VI 20,5,9,2,4\n" * 2)
    assert found.gaps["all"].endswith("that takes 3 conditions, and there are 2.")


@pytest.mark.parametrize(
    ("header", "cause"),
    [
        ("AgentID,tick,behavior,reinforcers", "a log of events"),
        ("subject,trial,Choice,outcome", "a log of events or trials"),
        ("rat,ticks,b1,r1", "one key"),
        ("rat,ticks,B1_per_min,R1_per_hour", "one key"),
        ("rat,presses,pellets", "one key"),
    ],
)
def test_a_table_of_another_kind_is_told_what_it_is(header, cause):
    assert cause in misfit(pd.DataFrame(columns=header.split(",")))


def test_counts_under_other_names_are_not_taken_for_another_kind_of_table():
    assert misfit(read_table(BIRDS.encode())) == ""


def test_the_page_gives_the_cause_when_a_file_does_not_suit_it(visit):
    tab = visit("data")
    for name, text, cause in [
        ("log.csv", "AgentID,tick,behavior,reinforcers\n1,1,0,0\n", "a log of events"),
        ("birds.json", '[{"B1": 1, "B2": 2}]', "birds.json: this is JSON"),
        ("minutes.csv", timed(15, BUSY), "in seconds and not in minutes"),
    ]:
        give(tab, name, text.encode())
        expect(tab.page.get_by_role("alert")).to_contain_text(cause)
    tab.enter("Seed", "x")
    expect(tab.button("Fits CSV")).to_be_disabled()
    expect(tab.page.get_by_role("group", name="Take away")).to_contain_text("Correct “Seed” first.")


def test_a_column_with_too_many_subjects_is_refused():
    with pytest.raises(ValueError, match="id has 61 values"):
        found_in("id,B1,B2,R1,R2\n" + "".join(f"{k},1,2,3,4\n" for k in range(61)))
