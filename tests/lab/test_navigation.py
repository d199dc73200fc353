"""Back, Forward and mistyped addresses."""

import re

import pytest
import solara
from playwright.sync_api import expect

from operantlab.views.app import nearest_page
from operantlab.views.jobs import Job
from operantlab.views.pages.phenomena import PhenomenaPage
from operantlab.views.tabs import MOST_EARLIER, BrowserTab


def test_an_entry_keeps_its_state_a_link_gets_a_new_one_and_the_menu_leads_to_the_latest():
    tab = BrowserTab()
    first, second = tab.visit("a", "chamber", "seed=1"), tab.visit("b", "chamber", "seed=2")
    assert (first.query, second.query) == ("seed=1", "seed=2")
    assert tab.visit("c", "chamber", "") is second
    assert tab.visit("a", "chamber", "seed=1&tau=3") is first
    assert tab.visit("d", "chamber", "") is first
    assert tab.visit("e", "chamber", "", anew=True) not in (first, second)


def test_the_oldest_run_is_let_go_and_starts_again_from_its_address():
    tab, job = BrowserTab(), Job(lambda job: None)
    maze, oldest = tab.visit("maze", "maze", ""), tab.visit("oldest", "chamber", "seed=0")
    oldest.kept["job"] = (), job
    for seed in range(MOST_EARLIER + 1):
        assert not job.cancelled.is_set()
        tab.visit(str(seed), "chamber", f"seed={seed}")
    assert job.cancelled.is_set()
    assert tab.visit("maze", "maze", "") is maze
    assert tab.visit("oldest", "chamber", "seed=9").query == "seed=9"


@pytest.mark.parametrize(
    ("path", "title"),
    [
        ("chambre", "Chamber"),
        ("CHAMBER", "Chamber"),
        ("chamber/more/parts", "Chamber"),
        ("pages/foraging.html", "Foraging"),
        ("chamber&seed=3", "Chamber"),
        ("t-maze", "T-maze"),
        ("zzz", None),
    ],
)
def test_a_mistyped_address_has_a_nearest_page(path, title):
    assert getattr(nearest_page(path), "title", None) == title


def test_a_cell_opens_in_a_notebook_too():
    box, context = solara.render(PhenomenaPage.component()(), handle_error=False)

    def within(widget):
        return [widget, *(inner for child in getattr(widget, "children", []) for inner in within(child))]

    [board] = [widget for widget in within(box) if hasattr(widget, "board")]
    board.vue_pick({"phenomenon": "extinction", "agent": "q"})
    assert [widget.children for widget in within(box) if getattr(widget, "tag", "") == "h1"] == [
        ["Extinction"]
    ]
    context.close()


def test_a_mistyped_address_shows_the_menu_and_leads_on_with_its_settings(visit):
    tab = visit("Chambre/2?seed=5")
    expect(tab.page.get_by_role("heading")).to_have_text("The lab has no page “Chambre/2”")
    expect(tab.button("Watch")).to_be_visible()
    tab.page.get_by_role("main").get_by_role("link", name="Chamber").click()
    expect(tab.ready().field("Seed")).to_have_value("5")
    expect(tab.page).to_have_title("Chamber")


def test_back_and_forward_return_to_each_links_settings_and_run(visit, lab):
    tab = visit("chamber?seed=3").ready()
    entries = tab.page.evaluate("history.length")
    tab.press("Step")
    tab.enter("FDF mean", 25)
    expect(tab.page).to_have_url(re.compile("fdf_mean"))
    tab.page.evaluate("new Promise(done => (document.onscroll = () => done(), scrollTo(0, 50)))")
    assert tab.page.evaluate("history.length") == entries
    tab.page.evaluate("history.replaceState(null, '')")  # as when the address changes during a reload
    tab.page.reload()
    expect(tab.clock).to_have_text("Tick 1")
    tab.page.goto(f"{lab}/chamber?seed=4")
    expect(tab.ready().field("Seed")).to_have_value("4")
    for move, seed, mean, tick in ((tab.page.go_back, "3", "25", 1), (tab.page.go_forward, "4", "40", 0)):
        move()
        expect(tab.field("Seed")).to_have_value(seed)
        expect(tab.field("FDF mean")).to_have_value(mean)
        expect(tab.clock).to_have_text(f"Tick {tick}")


def test_back_from_a_phenomenon_returns_to_the_board_and_its_verdict_can_be_saved(visit):
    tab = visit("phenomena")
    cell = tab.button("Acquisition, ETBD: shows")
    cell.dblclick()
    tab.ready().enter("Seed", 2)
    expect(tab.page).to_have_url(re.compile("seed=2"))
    tab.page.go_back()
    expect(cell).to_be_focused()
    tab.page.go_forward()
    expect(tab.field("Seed")).to_have_value("2")
    word = tab.page.locator(".lab-verdict")
    expect(word).to_be_visible(timeout=90_000)
    verdict = tab.table("Verdict CSV").iloc[0]
    assert (verdict["verdict"], verdict["seed"]) == (word.inner_text().lower(), 2)
    assert f"{verdict['estimate']:.3g} ± " in tab.page.locator(".lab-groups").inner_text()
    assert tab.table("Groups CSV")["organism"].nunique() == verdict["organisms"]
    figure = tab.download("Verdict figure").decode()
    assert f"Acquisition: {verdict['verdict']} with" in figure and "Agent: ETBD; Seed: 2." in figure
