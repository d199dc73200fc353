"""One session gives one table in every layout, and no time comes from a guessed unit."""

import io
from string import ascii_uppercase

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from operantlab.analysis import read_medpc
from operantlab.cli import main

# Seconds and codes: 1 and 2 are responses, 3 and 4 their reinforcers.
EVENTS = [(1.5, 1), (6.2, 1), (6.2, 3), (14, 2), (20.4, 1), (33.3, 2), (33.3, 4), (47.1, 2), (55.5, 1)]
CODES = {1: "B1", 2: "B2", 3: "R1", 4: "R2"}
TIMES = {letter: [t for t, c in EVENTS if c == code] for letter, code in zip("BCDE", CODES, strict=True)}
MEANINGS = dict(zip("BCDE", CODES.values(), strict=True))


def annotated(end="09:01:00", end_date="05/06/25", program="p", start="09:00:00", **arrays):
    text = f"Start Date: 05/06/25\nEnd Date: {end_date}\nSubject: r8\nStart Time: {start}\nEnd Time: {end}\n"
    text += f"MSN: {program}\n"
    for letter, values in arrays.items():
        text += f"{letter}:\n" + "".join(f"{i}: {value:.3f}\n" for i, value in enumerate(values))
    return text


def stripped(**arrays):
    variables = [arrays.get(letter, [0]) for letter in ascii_uppercase]
    header = [5, 6, 25, 5, 6, 25, "r8", 0, 0, 1, 9, 0, 0, 9, 1, 0, 22, 4, ".3"]
    return "".join(f"{line}\n" for part in (header, map(len, variables), *variables) for line in part)


def options(name, meanings):
    return " ".join(f"--{name} {key}={meaning}" for key, meaning in meanings.items())


TIME_CODES = [round(t * 10) + c / 10 for t, c in EVENTS]
HUNDREDS = "--array A " + options("code", {100 * code: meaning for code, meaning in CODES.items()})
CODE_FIRST = annotated(A=[10_000 * c + t for t, c in EVENTS])
LAYOUTS = {
    "time.code in tenths": (annotated(A=TIME_CODES), HUNDREDS),
    "an array for each event": (
        annotated(**{k: [*v, 0, 0] for k, v in TIMES.items()}),
        options("array", MEANINGS),
    ),
    "intervals for each event": (
        annotated(**{k: np.diff(v, prepend=0) for k, v in TIMES.items()}),
        options("array", MEANINGS) + " --intervals",
    ),
    "paired arrays": (
        annotated(T=[t for t, _ in EVENTS] + [0], E=[c for _, c in EVENTS] + [0]),
        "--array T --code-array E " + options("code", CODES),
    ),
    "the code in front": (CODE_FIRST, "--array A --code-factor 10000 " + options("code", CODES)),
    "stripped": (stripped(**{k: [-1, *v] for k, v in TIMES.items()}), options("array", MEANINGS)),
    "stripped time.code": (stripped(A=TIME_CODES), HUNDREDS),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_counts_and_log(layout):
    text, arguments = LAYOUTS[layout]

    def read(*more):
        both = text + text.replace("r8", "r9")
        result = CliRunner().invoke(main, ["read", "-", *arguments.split(), *more], input=both)
        assert not result.stderr
        return pd.read_csv(io.StringIO(result.stdout))

    columns = ["subject", "date", "B1", "B2", "R1", "R2", "changeovers", "ticks"]
    assert read()[columns].to_numpy().tolist() == [
        [rat, "05/06/25", 4, 3, 1, 1, 4, 55.5] for rat in ("r8", "r9")
    ]
    log = read("--events").query("AgentID == 2")
    assert log["tick"].tolist() == [1.5, 6.2, 14, 20.4, 33.3, 47.1, 55.5]
    assert log["source"].tolist() == [-1, 0, -1, -1, 1, -1, -1]


def ticks(*sessions, **options):
    return read_medpc("".join(sessions).encode(), {"B": "B1"}, **options)["ticks"].tolist()


@pytest.mark.parametrize("last", [55, 550, 5500, 55_000])
def test_the_headers_duration_settles_the_unit(last):
    assert ticks(annotated(B=[last])) == [55]


def test_a_session_may_run_past_midnight():
    assert ticks(annotated("00:00:30", "05/07/25", start="23:59:30", B=[550])) == [55]


def test_a_session_in_which_the_subject_stops_early_lasts_as_long_as_others_of_its_program():
    assert ticks(annotated(B=[550]), annotated(B=[200]), annotated(B=[])) == [55, 55, 55]


def test_a_session_is_as_short_as_its_header_shows_and_no_longer_for_a_late_stop():
    short, late = (
        annotated("10:00:30", start="10:00:00", B=[100]),
        annotated("10:05:00", start="10:00:00", B=[540]),
    )
    assert ticks(annotated("10:01:00", start="10:00:00", B=[550]), short, late, time_unit=0.1) == [55, 25, 55]


def test_a_session_that_ends_on_a_reinforcer_keeps_its_own_length():
    data = (annotated(B=[100, 550], D=[100]) + annotated(B=[200], D=[200])).encode()
    assert read_medpc(data, {"B": "B1", "D": "R1"})["ticks"].tolist() == [55, 20]


@pytest.mark.parametrize(
    "sessions",
    [
        [annotated(B=[200])],
        [annotated(B=[2750])],  # fiftieths of a second
        [annotated(end="", B=[550])],
        [annotated(B=[550]), annotated(B=[5500])],
        [annotated(B=[550]), annotated(program="other", B=[200])],
    ],
)
def test_an_unsettled_unit_gives_counts_without_ticks_and_no_log(sessions):
    with pytest.warns(UserWarning, match="ticks is empty"):
        assert np.isnan(ticks(*sessions)[-1])
    with pytest.raises(ValueError, match="--time-unit"):
        ticks(*sessions, events=True)


@pytest.mark.parametrize(
    ("message", "text", "arguments"),
    [
        ("--code-factor 10000", CODE_FIRST, {"array": "A", "codes": {500: "B1", 200: "B2"}}),
        (
            "3 codes for the 2 times",
            annotated(T=[1, 2], E=[1, 1, 2]),
            {"array": "T", "codes": CODES, "code_array": "E"},
        ),
        ("swapped", annotated(T=[1.5], E=[1]), {"array": "E", "codes": CODES, "code_array": "T"}),
        ("array B .* goes back in time", annotated(B=[5, 3]), {"array": {"B": "B1"}}),
        ("line 9 holds '-3.000'", annotated(B=[5, -3]), {"array": {"B": "B1"}}),
        ("cut short", stripped(**TIMES)[:-4], {"array": MEANINGS}),
        (
            "should open the next session",
            stripped(**TIMES).replace("20.4\n", "20.4\n21\n"),
            {"array": MEANINGS},
        ),
    ],
)
def test_a_file_that_does_not_fit_the_named_layout_is_refused(message, text, arguments):
    with pytest.raises(ValueError, match=message):
        read_medpc(text.encode(), **arguments)


@pytest.mark.parametrize("value", ["12.50100000000000001", "12.50099999999999944", "12,501000000000001"])
def test_a_stripped_value_may_carry_a_floats_noise(value):
    data = stripped(A=["3.501", value]).encode()
    assert read_medpc(data, "A", {501: "B1"}, time_unit=1)[["B1", "ticks"]].to_numpy().tolist() == [[2, 12]]
    assert read_medpc(data, {"A": "B1"}, time_unit=1)["ticks"].tolist() == [12.501]


def test_each_subjects_sessions_are_numbered_from_one():
    files = [
        annotated(B=[50], start=start, end="").replace("r8", rat).encode()
        for start in ("09:00:00", "10:00:00")
        for rat in ("r8", "r9")
    ]
    log = read_medpc(files, {"B": "B1"}, time_unit=1, events=True)
    assert (log["session"].tolist(), log["AgentID"].tolist()) == ([1, 1, 2, 2], [1, 2, 3, 4])
    assert read_medpc(files, {"B": "B1"}, time_unit=1)["session"].tolist() == [1, 1, 2, 2]
