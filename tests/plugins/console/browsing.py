"""Debian's Chromium, and the console in one of its tabs."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from tests.support import TOOLS, require, wait_until

PATIENCE_MS = 60_000
DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 360, "height": 740}
_AXE = TOOLS / "console" / "node_modules" / "axe-core" / "axe.min.js"
_SERIOUS_VIOLATIONS = """async () => (await axe.run({resultTypes: ["violations"]})).violations
    .filter(({impact}) => impact === "serious" || impact === "critical")
    .flatMap(({id, nodes}) => nodes.map(({html}) => `${id}: ${html}`))"""

expect.set_options(timeout=PATIENCE_MS)


def find_chromium():
    return shutil.which("chromium") or shutil.which("chromium-browser")


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        flags = ["--disable-gpu", "--renderer-process-limit=2"]
        yield playwright.chromium.launch(executable_path=find_chromium(), args=flags)


def link_to(api, **fields):
    return api.url + api.ok("POST", "/v1/console/links", fields)["path"]


class Console:
    """It finds things as a person does: by role and by name."""

    def __init__(self, page):
        self.page, self.faults = page, []
        self.main, self.nav = page.get_by_role("main"), page.locator("nav")
        self.dialog, self.log = page.get_by_role("dialog"), page.get_by_role("log")
        self.title = page.locator("h1").first
        page.on("pageerror", lambda error: self.faults.append(error.stack))
        page.on("console", self._heard)

    def _heard(self, message):
        # Such as a breach of the content security policy. A failed request is the page's to handle.
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            self.faults.append(message.text)

    def sign_in(self, link):
        self.page.goto(link)
        self.root = link.partition("#")[0]
        expect(self.nav).to_be_attached()
        return self

    def another_tab(self):
        tab = Console(self.page.context.new_page())
        tab.root, tab.faults = self.root, self.faults
        return tab

    def go(self, *path):
        self.page.goto(f"{self.root}#/{'/'.join(path)}")

    def watch(self, runtime):
        self.go("sessions", runtime.session, "runtimes", runtime.id)

    def button(self, name, within=None):
        return (within or self.page).get_by_role("button", name=name, exact=True)

    def link(self, name, within=None):
        return (within or self.main).get_by_role("link", name=name, exact=True)

    def press(self, name, within=None):
        self.button(name, within).click()

    def choose(self, subject, action, within=None):
        """From the menu beside something."""
        self.press(f"Actions for {subject}", within or self.main)
        self.press(action, self.page.locator(":popover-open"))

    def field(self, name):
        return self.dialog.get_by_label(name, exact=True)

    def _fill_in(self, confirm, fields):
        for name, value in fields.items():
            field = self.field(name)
            if field.evaluate("field => field.tagName") == "SELECT":
                field.select_option(label=value)
            else:
                field.fill(value)
        self.press(confirm, self.dialog)

    def submit(self, confirm, **fields):
        self._fill_in(confirm, fields)
        expect(self.dialog).to_be_hidden()

    def refused(self, confirm, **fields):
        """Submits a form that stays open, and says why."""
        self._fill_in(confirm, fields)
        self._drawn()
        expect(self.button(confirm, self.dialog)).to_have_attribute("aria-busy", "false")
        expect(self.dialog.get_by_role("alert").first).to_be_visible()

    def write(self, text):
        box = self.main.locator(".composer textarea")
        box.fill(text)
        box.press("Enter")
        expect(box).to_have_value("")

    def events(self, kind):
        return self.log.locator(f".event.{kind}")

    def request(self, name):
        """The card of something that waits for a person."""
        return self.main.get_by_role("article", name=name)

    def scroll_back_to(self, oldest):
        def reached():
            self.main.locator(".scroll").evaluate("box => box.scrollTo(0, -box.scrollHeight)")
            return oldest.count()

        wait_until(reached)
        reached()

    def _drawn(self):
        self.page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")

    def settle(self):
        """Waits until nothing is loading, or still to be formatted."""
        self._drawn()
        expect(self.page.locator(".skeleton, .formatted.plain")).to_have_count(0)

    def serious_violations(self):
        require(_AXE.exists(), "axe is not installed; run scripts/install-console-tools")
        if not self.page.evaluate("'axe' in window"):
            self.page.evaluate(_AXE.read_text())
        return self.page.evaluate(_SERIOUS_VIOLATIONS)
