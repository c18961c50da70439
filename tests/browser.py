"""Opening reports in the headless Chromium on the PATH. Tests that use this belong to the slow tier."""

import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest

WIDE, NARROW = 1280, 390
OVERLAPS = Path(__file__).with_name("overlaps.js").read_text("utf-8")


class Report:
    """An open report. `page` is Playwright's; `errors` and `requests` gather for as long as it is open."""

    def __init__(self, page, path):
        self.page, self.errors, self.requests = page, [], []
        address = Path(path).resolve().as_uri()
        page.on("console", lambda message: message.type == "error" and self.errors.append(message.text))
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        page.on("dialog", lambda dialog: (self.errors.append(f"dialog: {dialog.message}"), dialog.dismiss()))
        local = (address, "data:", "blob:")
        page.on("request", lambda request: request.url.startswith(local) or self.requests.append(request.url))
        page.set_default_timeout(150_000)
        page.goto(address)
        self.settle()

    def settle(self):
        """Wait until nothing is left to draw."""
        self.page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
        self.page.wait_for_selector("body[data-ready]")

    def unfold(self):
        self.page.get_by_role("button", name="Unfold all").click()
        self.settle()

    def overlaps(self):
        """Each pair of texts or controls that overlap, and each that is cut off."""
        return self.page.evaluate(OVERLAPS)

    def figure(self, title):
        """The chart or table with this title, below the opening."""
        return self.page.locator("details figure").filter(
            has=self.page.locator("h3").and_(self.page.get_by_text(title, exact=True))
        )

    def export(self, title, button):
        """The text that a figure's button SVG, CSV or LaTeX saves."""
        self.page.wait_for_timeout(120)  # Chromium drops downloads past ten a second
        with self.page.expect_download() as download:
            self.figure(title).locator(".bar button", has_text=button).click()
        return Path(download.value.path()).read_bytes().decode("utf-8-sig")

    def column(self, title, number):
        """The texts in a table's column, from the top."""
        return self.figure(title).locator(f"tbody td:nth-child({number + 1})").all_text_contents()

    def undrawn(self):
        """The titles of charts in which no line, point, bar or heat map is drawn."""
        return self.page.evaluate(
            """() => [...document.querySelectorAll("figure.chart")]
                .filter((chart) => !chart.closest("details:not([open])"))
                .filter((chart) => !chart.querySelector(".cartesianlayer :is(.trace path[d], .hm image)"))
                .map((chart) => chart.querySelector("h3").textContent)"""
        )

    def resize(self, width):
        self.page.set_viewport_size({"width": width, "height": 800})
        self.settle()

    def check_opening(self, printed):
        """It fits the first screen and 80 words, has one plot, and says what the command `printed`."""
        header = self.page.locator("header")
        box = header.bounding_box()
        assert box["y"] + box["height"] <= 800
        assert len(" ".join(header.locator("p:not(.kind), figcaption").all_text_contents()).split()) <= 80
        assert header.locator(".js-plotly-plot").count() == self.page.locator(".js-plotly-plot").count() == 1
        for text in header.locator(".verdict, .note p, .checks strong, dt, dd, th, td").all_text_contents():
            assert text in printed
        for width in (WIDE, NARROW):
            self.resize(width)
            assert self.overlaps() == []

    def check(self):
        """No console error, no request, every figure drawn, and nothing wider than the window."""
        self.settle()
        assert self.errors == []
        assert self.requests == []
        assert self.undrawn() == []
        assert self.page.evaluate("document.documentElement.scrollWidth <= innerWidth")


@contextmanager
def open_report(path, width=WIDE, unfolded=True):
    """Yield the `Report` in this file once it is drawn, offline, and `check` it when the block ends."""
    playwright = pytest.importorskip("playwright.sync_api")
    chromium = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not chromium:
        pytest.skip("needs Chromium on the PATH")
    with playwright.sync_playwright() as driver, driver.chromium.launch(executable_path=chromium) as browser:
        report = Report(browser.new_page(viewport={"width": width, "height": 800}, offline=True), path)
        if unfolded:
            report.unfold()
        yield report
        report.check()
