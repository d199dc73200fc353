"""Run this file to take the manual's pictures of the lab again, and those on some cards of its Home page."""

import io
import sys
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

ROOT = Path(__file__).parents[1]
sys.path.append(str(ROOT / "tests"))
from lab_browser import LAPTOP, Tab, launch, serving  # noqa: E402

CARDS = {
    "signalling": "The pairs",
    "norms": "Everyone",
    "culture": "Everyone",
    "decision": "The group",
}


def save(png: bytes, path: str, width: int) -> None:
    image = Image.open(io.BytesIO(png)).convert("RGB")
    image.thumbnail((width, width), Image.Resampling.LANCZOS)
    image.quantize(256, Image.Quantize.FASTOCTREE).save(ROOT / path, optimize=True)


def page(tab: Tab, name: str) -> None:
    tab.page.evaluate("document.activeElement.blur(), scrollTo(0, 0)")
    tab.page.mouse.move(0, 0)
    tab.page.wait_for_timeout(1000)
    save(tab.page.screenshot(), f"docs/images/{name}.png", 2049)
    tab.page.close()


def card(tab: Tab, chart: str, name: str) -> None:
    tab.play_to(2500)
    save(tab.chart(chart).screenshot(), f"views/pictures/{name}.png", 490)
    tab.page.close()


with sync_playwright() as playwright, serving(ROOT / "examples" / "family.py") as address:
    context = launch(playwright).new_context(viewport=LAPTOP | {"height": 820}, device_scale_factor=1.5)
    context.set_default_timeout(120_000)

    def visit(path: str) -> Tab:
        return Tab(context.new_page(), address, path).ready()

    tab = visit("chamber")
    tab.play_to(5000)
    tab.enter("Left RI", 120)
    tab.play_to(7500)
    page(tab, "lab")

    tab = visit("generation")
    tab.press("Finish tick")
    page(tab, "lab-generation")

    tab = visit("shaping?trainer=percentile")
    tab.play_to(110, speed=3)
    page(tab, "lab-shaping")

    tab = visit("classroom")
    for end in (1000, 2000, 3000):
        tab.play_to(end, speed=5)
        tab.field("Planned ignoring").click()
    tab.play_to(4000, speed=5)
    page(tab, "classroom-page")

    for path, chart in CARDS.items():
        card(visit(path), chart, path)
    card(visit(""), "The group", "yours")

    board = Tab(context.new_page(), address, "phenomena").page.locator("table").first
    board.wait_for()
    box = board.bounding_box() or {}
    top = board.page.screenshot(clip=box | {"height": 0.55 * box["width"]})
    save(top, "views/pictures/phenomena.png", 490)
