"""A lab server and a browser to visit it, for the tests and the benchmark."""

import io
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

import pandas as pd
from playwright.sync_api import expect

LAPTOP, PHONE = {"width": 1366, "height": 768}, {"width": 390, "height": 844}
PATIENCE = 180  # seconds: the first model of each kind has to compile
OPERANTLAB = [sys.executable, "-c", "from operantlab.cli import main; main()"]


def launch(playwright):
    """The browser that OPERANTLAB_BROWSER names, or Chromium on the PATH, or else Playwright's own."""
    found = map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))
    path = os.environ.get("OPERANTLAB_BROWSER") or next(filter(None, found), None)
    if "firefox" in os.path.basename(path or "").lower():  # an ordinary Firefox, not Playwright's build
        return playwright.firefox.launch(channel="moz-firefox", executable_path=path)
    return playwright.chromium.launch(executable_path=path)


@contextmanager
def serving(*arguments, command=(*OPERANTLAB, "serve"), **options):
    """Run a server on a free port, and give its address."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    server = subprocess.Popen([*command, *map(str, arguments), "--no-open", "--port", str(port)], **options)
    try:
        deadline = time.monotonic() + PATIENCE
        while not listening(port):
            assert server.poll() is None and time.monotonic() < deadline, "the server did not start"
            time.sleep(0.1)
        yield f"http://127.0.0.1:{port}"
    finally:
        server.kill()
        server.wait()


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Tab:
    """A page of the lab as a user meets it. `faults` gathers console errors and requests that leave the server."""

    def __init__(self, page, address, path):
        self.page, self.faults = page, []
        page.on("console", lambda message: message.type == "error" and self.faults.append(message.text))
        page.on("pageerror", lambda error: self.faults.append(str(error)))
        page.route(lambda url: not url.startswith(address), self._refuse)
        page.goto(f"{address}/{path}")

    def _refuse(self, route):
        self.faults.append(f"asked for {route.request.url}")
        route.abort()

    def ready(self):
        """Wait until the model is built and drawn."""
        expect(self.page.locator("canvas[aria-label]").first).to_be_visible(timeout=PATIENCE * 1000)
        expect(self.page.locator(".lab-waiting")).to_have_count(0, timeout=PATIENCE * 1000)
        return self

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def press(self, name):
        self.button(name).click()

    def field(self, label):
        return self.page.get_by_label(label, exact=True)

    def enter(self, label, text):
        """Type key by key, since Firefox does not count a text that a script filled in as a change."""
        field = self.field(label)
        field.select_text()
        field.press("Delete")
        field.press_sequentially(str(text))
        field.press("Enter")

    def choose(self, label, option):
        self.field(label).select_option(label=option)

    def go(self, group, title):
        """Open another page through the menu."""
        self.press(group)
        self.page.locator(".lab-pages:visible a", has=self.page.get_by_text(title, exact=True)).click()
        expect(self.page.locator(".lab-here")).to_have_text(title)

    def alert(self, label):
        """The message beside a control."""
        return self.page.locator(".lab-field", has=self.field(label)).get_by_role("alert")

    def give(self, label, name, data):
        self.field(label).set_input_files({"name": name, "mimeType": "text/plain", "buffer": data})

    def table(self, label):
        """The CSV file that a button saves."""
        return pd.read_csv(io.BytesIO(self.download(label)))

    def written_on(self, title):
        """The texts on a chart, with the height of each."""
        return self.chart(title).evaluate(
            """canvas => {
                const c = document.createElement("canvas").getContext("2d"), texts = [];
                c.fillText = (text, x, y) => texts.push([text, y]);
                return canvas.paint(c, canvas.clientWidth, canvas.clientHeight), texts;
            }"""
        )

    @property
    def clock(self):
        return self.page.get_by_role("timer")

    @property
    def tick(self):
        """The first number on the clock."""
        return int(self.clock.inner_text().split()[1].replace(",", ""))

    def wait_for_tick(self, tick):
        self.page.wait_for_function(
            "tick => +document.querySelector('[role=timer]').innerText.split(' ')[1].replaceAll(',', '') >= tick",
            arg=tick,
        )

    def play_to(self, tick, speed=6):
        """Play at a notch of the speed slider until this tick has passed, and pause."""
        self.field("Speed").fill(str(speed))
        self.press("Play")
        self.wait_for_tick(tick)
        self.press("Pause")
        expect(self.page.locator(".lab-player")).not_to_have_attribute("aria-busy", "true")

    def chart(self, title):
        return self.page.get_by_role("img", name=title, exact=True)

    def caption(self, title):
        return self.page.locator("figure", has=self.chart(title)).locator("figcaption")

    def ink(self, title, color):
        """How many pixels of a chart have this color."""
        return self.chart(title).evaluate(
            """(canvas, [r, g, b]) => {
                const d = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data;
                let count = 0;
                for (let i = 0; i < d.length; i += 4)
                    count += d[i + 3] > 99 && Math.hypot(d[i] - r, d[i + 1] - g, d[i + 2] - b) < 9;
                return count;
            }""",
            list(bytes.fromhex(color[1:])),
        )

    def download(self, label):
        """The bytes of the file that a button saves."""
        with self.page.expect_download() as saved:
            self.press(label)
        return saved.value.path().read_bytes()
