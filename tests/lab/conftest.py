import os

import pytest
from lab_browser import LAPTOP, Tab, launch, serving
from playwright.sync_api import Error, expect, sync_playwright

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        try:
            browser = launch(playwright)
        except Error:
            if os.environ.get("CI"):
                raise
            pytest.skip("no browser: run `playwright install chromium`, or set OPERANTLAB_BROWSER to one")
        yield browser
        browser.close()


@pytest.fixture(scope="session")
def lab():
    with serving() as address:
        yield address


@pytest.fixture(scope="module")
def context(browser):
    """One browser profile for a file's tests, so that Solara's scripts are fetched and parsed once."""
    with browser.new_context() as context:
        yield context


@pytest.fixture
def visit(context, request):
    """Opens a page in a new tab. The test fails on a console error or a request to any other server."""
    tabs = []

    def visit(path, size=LAPTOP, address=None):
        page = context.new_page()
        page.set_viewport_size(size)
        tabs.append(Tab(page, address or request.getfixturevalue("lab"), path))
        return tabs[-1]

    yield visit
    for tab in tabs:
        tab.page.close()
    assert [fault for tab in tabs for fault in tab.faults] == []
