"""Subjects keep one name, and a table of trials becomes a log."""

import pandas as pd
import pytest

from operantlab.analysis import fit_matching, read_table, select_counts
from operantlab.analysis.readers.trials import as_log
from operantlab.batch.calibration.records import records_of


def birds(other):
    names = ["Palomá", "Palomá", other, "Palomá"]
    return pd.DataFrame({"bird": names, "B1": [1, 2, 3, 4], "B2": 2, "R1": [1, 2, 4, 8], "R2": 2})


def test_an_accent_stored_in_two_ways_is_one_subject(tmp_path):
    table = birds("Paloma\u0301")
    table.to_csv(tmp_path / "birds.csv", index=False)
    table.to_excel(tmp_path / "birds.xlsx", index=False)
    for file in tmp_path.iterdir():
        assert len(fit_matching(select_counts(read_table(file), by="bird").table, by="bird")) == 1


@pytest.mark.parametrize("other", ["PALOMÁ", "Paloma\u0301", "Palomá "])
def test_two_spellings_of_a_subject_are_named(other):
    message = f"both .*{other}.* differ only in"
    with pytest.raises(ValueError, match=message):
        select_counts(birds(other), by="bird")
    with pytest.raises(ValueError, match=message):
        list(records_of(birds(other).assign(behavior=0, reinforcers=0), "bird", None, None))
    with pytest.warns(UserWarning, match=message):
        fit_matching(birds(other), by="bird")


@pytest.mark.parametrize("other", ["\uff14", "\u0664", "4\u200b"])
def test_a_number_in_other_digits_is_no_second_subject(other):
    table = read_table(f"bird,B1,B2,R1,R2\n4,1,2,3,4\n{other},2,3,4,5\n".encode())
    with pytest.raises(ValueError, match="differ only in"):
        select_counts(table, by="bird")
    with pytest.raises(ValueError, match="differ only in"):
        select_counts(table.assign(bird=[4, other]), by="bird")


@pytest.mark.parametrize("closing", ["Summe,71,31,70,16", "Mittel,23.7,10.3,23.3,5.3"])
def test_each_subjects_closing_sums_or_means_are_left_out_whatever_their_label(closing):
    days = ["a,10,10,5,5", "b,21,10,20,5", "c,40,11,45,6", closing]
    text = "bird,day,B1,B2,R1,R2\n" + "".join(f"{bird},{day}\n" for bird in (1, 2) for day in days)
    assert select_counts(read_table(text.encode()), by="bird").table["day"].tolist() == [*"abcabc"]


def test_a_last_session_that_lies_at_the_mean_is_kept():
    text = "B1,B2,R1,R2\n10,10,5,5\n20,10,20,5\n30,10,35,5\n20,10,20,5\n"
    assert len(select_counts(read_table(text.encode())).table) == 4


def test_choices_from_one_and_losses_need_no_recoding():
    ((_, _, record),) = records_of(
        pd.DataFrame({"Choice": [2, 1, 2], "outcome": [1, -1, 0]}), None, None, None
    )
    assert record.trials[["behavior", "magnitude", "punishment"]].tolist() == [
        (1, 1, 0),
        (0, 0, 1),
        (1, 0, 0),
    ]


@pytest.mark.parametrize(
    ("choices", "behaviors"),
    [
        (["right", "left", ""], [1, 0, -1]),
        ([1, -1, 1], [1, 0, 1]),
        ([1, 0, -1], [1, 0, -1]),
        (["10", "02", "NA"], [1, 0, -1]),
    ],
)
def test_named_columns_may_hold_any_labels(choices, behaviors):
    log = as_log(pd.DataFrame({"key": choices, "points": [5, -2, 0]}), "KEY", "points")
    assert log["behavior"].tolist() == behaviors
    assert log[["reinforcers", "magnitude", "punishment"]].to_numpy().tolist() == [
        [1, 5, 0],
        [0, 0, 2],
        [0, 0, 0],
    ]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"choice": [1, 2], "reward": 1}, "--outcome"),
        ({"choice": [1, 2], "outcome": [1, None]}, "Row 1 has a choice but no outcome"),
        ({"choice": ["1", "miss"], "outcome": 1}, "Row 1 has 'miss'"),
        ({"subject": ["a", "a", "Total"], "choice": [1, 2, 3], "outcome": 1}, "Row 2 is a summary"),
        ({"choice": ["left", "Left"], "outcome": 1}, "differ only in"),
    ],
)
def test_a_doubtful_trial_is_refused(columns, message):
    with pytest.raises(ValueError, match=message):
        as_log(pd.DataFrame(columns))
