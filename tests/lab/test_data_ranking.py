"""The Data page ranks the agents as the command does."""

import pandas as pd
import pytest
from playwright.sync_api import expect

from operantlab.analysis import read_table, select_counts
from operantlab.batch.calibration import calibrate
from operantlab.views.pages.data import DataFile, columns_of, findings

BIRD = """bird,schedule,ticks,B1,B2,R1,R2,Changeovers
4,conc VI 10 VI 80,900,500,140,80,10,110
4,conc VI 20 VI 40,900,380,250,42,20,160
4,conc VI 40 VI 20,900,260,370,21,40,150
4,conc VI 80 VI 10,900,150,480,11,78,100
"""


def test_the_page_gives_the_ranking_of_calibrate_with_its_verdict(visit):
    tab = visit("data")
    tab.give("Data file", "bird.csv", BIRD.encode())
    tab.enter("Seed", "3")
    tab.ready()
    expect(tab.page.get_by_role("status")).to_have_text("bird.csv: 4 of 4 rows fitted", timeout=180_000)
    tab.press("Rank the agents")
    found = calibrate(select_counts(read_table(BIRD.encode()), by="bird").table, by="bird", seed=3, workers=1)
    expect(tab.page.get_by_text(found.verdicts[0].removeprefix("bird "))).to_be_visible(timeout=180_000)
    pd.testing.assert_frame_equal(tab.table("Ranking CSV").iloc[:, 1:], found.ranking.iloc[:, 1:])


TOTALLED = "bird,day,B1,B2,R1,R2\n" + "".join(
    f"{bird},day {k},{100 * k},200,{10 * k},20\n" for bird in (4, 54) for k in (1, 2, 4)
)


@pytest.mark.parametrize("total", [",Total", "Total,", ","])
@pytest.mark.parametrize("decimal", [None, ".", ","])
def test_numbered_birds_keep_their_names_beside_a_row_of_totals(total, decimal):
    table = read_table(f"{TOTALLED}{total},1400,1200,140,120\n".encode(), decimal=decimal)
    assert findings(DataFile(table, "birds.csv", {}), columns_of(table).values).subjects == ["4", "54"]


def test_chosen_columns_and_the_birds_names_stay_when_the_decimal_mark_is_set(visit):
    tab = visit("data")
    tab.give("Data file", "birds.csv", f"{TOTALLED},Total,1400,1200,140,120\n".replace("B1", "left").encode())
    expect(tab.page.get_by_role("status")).to_have_text(
        "birds.csv: 7 rows. Choose a column for: Responses 1."
    )
    tab.choose("Responses 1", "left")
    tab.choose("Decimal", "Point")
    tab.ready()
    expect(tab.page.get_by_role("status")).to_have_text("birds.csv: 6 of 7 rows fitted", timeout=180_000)
    expect(tab.page.get_by_role("rowheader")).to_have_text(["4", "54"])
    expect(tab.field("Responses 1")).to_have_value("left")
    assert tab.page.get_by_role("button", name="Rank the agents").evaluate(
        "b => b.scrollWidth <= b.clientWidth"
    )


def test_rates_become_counts_in_sessions_of_the_chosen_length():
    table = read_table(b"B1_per_min,B2_per_min,R1_per_hour,R2_per_hour,seconds\n30.5,10,40,20,1800\n")
    found = findings(DataFile(table, "rates.csv", {}), columns_of(table).values | {"ticks": "seconds"})
    assert found.rows[["B1", "B2", "R1", "R2"]].iloc[0].tolist() == [915, 300, 20, 10]


def test_running_totals_are_not_fitted():
    table = pd.DataFrame({"B1": range(1, 30), "B2": range(3, 32), "R1": range(2, 31), "R2": 2})
    with pytest.raises(ValueError, match="running totals"):
        findings(DataFile(table, "counters.csv", {}), columns_of(table).values)
