"""A run that an earlier version saved must open whole for ever.

Each folder in `released/` was written by that version, with the totals and events that the run had there.
"""

import json
import time
from contextlib import suppress
from pathlib import Path

import pandas as pd
import pytest
from lab_browser import PATIENCE
from playwright.sync_api import TimeoutError as BrowserTimeout

RELEASED = Path(__file__).with_name("released")
CHANGED_BY_LATER_RULES = {"clinic"}  # its sessions now start afresh, a day apart


def saved_again(tab, tick):
    """The file that the page saves, once it has reached this tick. Not every page has a clock to wait for."""
    give_up = time.monotonic() + PATIENCE
    while time.monotonic() < give_up:
        tab.page.wait_for_timeout(300)
        # While the page repeats the run, the button does nothing.
        with suppress(BrowserTimeout):
            with tab.page.expect_download(timeout=3000) as download:
                tab.press("Save run")
            if not download.value.suggested_filename.endswith(".json"):
                continue  # the buttons moved under the pointer as the run opened
            run = json.loads(download.value.path().read_bytes())
            if run["tick"] == tick:
                return run
    pytest.fail("the run was not opened")


@pytest.mark.parametrize("page", ["chamber", "classroom", "clinic", "maze", "norms", "shaping"])
def test_a_run_saved_by_the_second_version_opens_with_its_changes_and_its_results(visit, page):
    folder = RELEASED / "0.2"
    file = folder / f"{page}-run.json"
    saved = json.loads(file.read_bytes())
    tab = visit(page).ready()
    tab.give("Open run", file.name, file.read_bytes())

    reopened = saved_again(tab, saved["tick"])
    settings = saved["settings"] | ({"arrangement": "leaps"} if page == "shaping" else {})
    assert (reopened["settings"], reopened["changes"]) == (settings, saved["changes"])

    if page not in CHANGED_BY_LATER_RULES:
        totals = pd.read_csv(folder / f"{page}-totals.csv").assign(seed=saved["settings"]["seed"])
        now = tab.table("Totals CSV")
        if "criterion" in totals:  # version 0.2 left it empty in a row that was saved inside a step
            assert pd.notna(now["criterion"].iloc[-1])
            totals.loc[totals.index[-1], "criterion"] = now["criterion"].iloc[-1]
        added = now.filter(regex="^(payoff|percent_.+|cell_[xy]|schedule)$").columns.difference(
            totals.columns
        )
        pd.testing.assert_frame_equal(now.drop(columns=added), totals)
        # Where organisms take turns, a decision now looks ahead to the next one, in whichever role.
        redefined = ["next_stimulus", "terminal"] if page == "norms" else []
        events = pd.read_csv(folder / f"{page}-events.csv.gz").drop(columns=redefined)
        pd.testing.assert_frame_equal(tab.table("Events CSV").drop(columns=redefined), events)
