"""Drives the page in Chromium, as a user would."""

import re
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.servers import program

AXE = Path(__file__).parents[2] / "node_modules/axe-core/axe.min.js"
FLAGS = (
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
    "--enable-unsafe-swiftshader",
    "--use-fake-device-for-media-stream",
    "--use-fake-ui-for-media-stream",
)
FADES_ENDED = """Promise.allSettled(
    document.getAnimations().filter(one => one instanceof CSSTransition).map(one => one.finished)
)"""

PATIENCE_MILLISECONDS = 60_000

expect.set_options(timeout=PATIENCE_MILLISECONDS)


@contextmanager
def chromium(microphone):
    """`microphone` is a WAV file, which is read each time a recording starts."""
    if not AXE.exists():
        pytest.skip("axe-core is not installed: run `npm ci`")
    flags = [*FLAGS, f"--use-file-for-fake-audio-capture={microphone}"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"), args=flags)


@contextmanager
def visit(browser, url, **device):
    """A visit fails on a console error that was not taken out of `errors`, or a foreign request."""
    with browser.new_context(base_url=url, reduced_motion="reduce", **device) as context:
        context.set_default_timeout(PATIENCE_MILLISECONDS)
        yield (user := User(context.new_page()))
    assert not user.errors, user.errors
    assert all(address.removeprefix("blob:").startswith(url) for address in user.requests)


class User:
    def __init__(self, page):
        self.page, self.errors, self.requests, self.sent = page, [], [], []
        self.tiles, self.details = page.locator(".tile"), page.get_by_role("dialog")
        self.builder = page.get_by_role("region", name="Query builder")
        page.on("console", self._note_error)
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        page.on("request", lambda request: self.requests.append(request.url))
        page.on("websocket", lambda socket: socket.on("framesent", self.sent.append))

    def _note_error(self, said):
        if said.type == "error":
            self.errors.append(f"{said.text} at {said.location['url']}")

    def open(self, route=""):
        self.page.goto(f"/#/{route}")
        return self

    def press(self, name, within=None):
        (within or self.page).get_by_role("button", name=name, exact=True).click()

    def choose(self, name):
        self.page.get_by_role("radio", name=name, exact=True).last.check()

    def type_words(self, words):
        self.page.get_by_role("searchbox").fill(words)
        self.page.keyboard.press("Enter")

    def pick(self, button, *paths):
        with self.page.expect_file_chooser() as chooser:
            self.press(button)
        chooser.value.set_files(paths)

    def drop(self, zone, *paths):
        """From the desktop, which is more than a script's own events can do."""
        session = self.page.context.new_cdp_session(self.page)
        data = {"items": [], "files": list(map(str, paths)), "dragOperationsMask": 1}
        place = {"x": 9, "y": 9}
        for step in ("dragEnter", "dragOver", "drop"):
            session.send("Input.dispatchDragEvent", {"type": step, "data": data, **place})
            if step == "dragEnter":
                expect(target := self.page.get_by_text(zone)).to_be_visible()
                place = {axis: target.bounding_box()[axis] for axis in "xy"}

    def drag(self, target, *places):
        """Through places that are fractions of the target's width and height."""
        target.scroll_into_view_if_needed()
        box = target.bounding_box()
        for step, (x, y) in enumerate(places):
            self.page.mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"])
            if not step:
                self.page.mouse.down()
        self.page.mouse.up()

    def swipe_left(self, target):
        session, box = self.page.context.new_cdp_session(self.page), target.bounding_box()
        for step, across in [("touchStart", 0.8), ("touchMove", 0.2), ("touchEnd", None)]:
            fingers = [{"x": across * box["width"], "y": box["y"] + 50}] if across else []
            session.send("Input.dispatchTouchEvent", {"type": step, "touchPoints": fingers})

    def record(self, seconds):
        self.press("Record", self.builder)
        expect(self.builder.locator(".level + .time")).not_to_have_text(
            re.compile(rf"0:0[0-{seconds - 1}]")
        )
        self.press("Stop")
        expect(self.builder.locator(".wave")).to_be_visible()

    def results(self):
        """The names on the tiles, once the search has ended."""
        expect(self.page.locator(".grid")).to_have_attribute("aria-busy", "false")
        if (sort := self.page.get_by_role("button", name="late results")).is_visible():
            sort.click()
        return self.tiles.locator(".name").all_text_contents()

    def tile(self, name):
        return self.tiles.filter(has=self.page.get_by_title(name, exact=True))

    def audit(self):
        if not self.page.evaluate("'axe' in window"):
            self.page.evaluate(AXE.read_text())
        # Tiles are dimmed during a slow search and then fade back, which is low contrast to axe.
        expect(self.page.locator(".grid.stale:visible")).to_have_count(0)
        self.page.evaluate(FADES_ENDED)
        found = self.page.evaluate("axe.run({resultTypes: ['violations']})")["violations"]
        faults = [
            (node["html"], node["failureSummary"])
            for one in found
            if one["impact"] in ("serious", "critical")
            for node in one["nodes"]
        ]
        assert not faults, faults
        root = self.page.locator("html")
        assert root.evaluate("root => root.scrollWidth <= root.clientWidth")
