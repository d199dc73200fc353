import socket
import sys
from pathlib import Path

from click.testing import CliRunner
from lab_browser import LAPTOP, PHONE, serving
from playwright.sync_api import expect

from operantlab.cli import main
from operantlab.views.pages import all_pages

PAGES = [page for page in all_pages() if page.blurb]
PROJECTOR = {"width": 1024, "height": 768}


def test_home_has_a_picture_card_that_leads_to_each_page_and_all_fit_each_screen(visit):
    tab = visit("")
    page = tab.page
    for card in PAGES:
        page.get_by_role("link", name="operantlab", exact=True).click()
        link = page.locator(".lab-cards a", has_text=card.blurb)
        expect(link.locator("img")).not_to_have_js_property("naturalWidth", 0)
        link.evaluate("card => card.scrollIntoView({behavior: 'instant'})")
        link.press("Enter")
        expect(page.locator(".lab-here")).to_have_text(card.title)
        assert page.evaluate("scrollY") == 0, "a page opens at its top, however far down its card was"
        expect(page.locator(".lab-page, .lab-stock, .lab-home pre:first-of-type")).to_be_visible(
            timeout=180_000
        )
        expect(page.locator(".lab-waiting")).to_have_count(0, timeout=180_000)
        expect(page.locator(".lab-trouble")).to_have_count(0)
        for size in (LAPTOP, PROJECTOR, PHONE):
            page.set_viewport_size(size)
            page.wait_for_function("document.documentElement.scrollWidth <= innerWidth")
            expect(page.locator(".lab-menu button").last).to_be_in_viewport()


def test_the_scoreboard_shows_every_agent_on_a_projector(visit):
    tab = visit("phenomena")
    for size in (LAPTOP, {"width": 1280, "height": 720}, PROJECTOR):
        tab.page.set_viewport_size(size)
        expect(tab.page.get_by_role("columnheader").last).to_be_in_viewport(ratio=0.99)


def test_solara_run_serves_the_lab_too(visit):
    command = [sys.executable, "-m", "solara", "run", Path(__file__).parents[2] / "server.py"]
    with serving("--host", "127.0.0.1", "--no-check-version", command=command) as address:
        tab = visit("chamber", address=address).ready()
        tab.press("Step")
        expect(tab.clock).to_have_text("Tick 1")
        tab.page.close()


def test_a_port_in_use_gets_a_plain_message():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = CliRunner().invoke(main, ["serve", "--port", str(taken.getsockname()[1])])
    assert result.exit_code == 1
    assert "is in use" in result.output
