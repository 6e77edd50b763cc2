"""Every view of `meshkit demo`: light on a desktop, and dark on a phone."""

import json

import pytest
from playwright.sync_api import expect

from tests.host.cli.team.driving import in_background
from tests.plugins.console.browsing import DESKTOP, PHONE

pytestmark = pytest.mark.slow

TOO_WIDE = """() => [...document.querySelectorAll("html, main, .sheet, .scroll, dialog")]
    .filter(box => box.scrollWidth > box.clientWidth).map(box => box.cloneNode().outerHTML)"""


def check(console):
    console.settle()
    for size, theme in ((PHONE, "dark"), (DESKTOP, "light")):
        console.page.set_viewport_size(size)
        console.page.emulate_media(color_scheme=theme)
        assert console.serious_violations() == [], (console.page.url, theme)
        assert console.page.evaluate(TOO_WIDE) == [], (console.page.url, size)


@pytest.mark.timeout(400)
def test_no_view_has_a_serious_violation_or_is_wider_than_a_phone(visit):
    with in_background("demo", "--json") as process:
        demo = json.loads(process.stdout.readline())
        try:
            walk_through(visit(), demo)
        finally:
            process.terminate()
            process.wait()


def walk_through(console, demo):
    console.sign_in(demo["links"][0])
    expect(console.request("bob wants to use shell")).to_be_visible()
    check(console)
    console.press("Add")
    console.dialog.get_by_text("Program and environment").click()
    check(console)
    console.page.keyboard.press("Escape")
    expect(console.button("Add")).to_be_focused()
    console.link("Plan").click()
    expect(console.main.locator(".task").first).to_be_visible()
    check(console)
    console.link("Audit").click()
    console.main.locator(".entry", has_text="grep").click()
    check(console)

    console.link("Members").click()
    console.link("ada").click()
    expect(console.events("turn-end")).to_be_visible()
    check(console)
    console.link("shop", console.nav).click()
    expect(console.link("Board")).to_be_visible()
    check(console)
    console.link("Board").click()
    check(console)
    for name in ("Inbox", "Agents", "Providers", "Usage"):
        console.nav.get_by_role("link", name=name).click()
        expect(console.title).to_have_text(name)
        check(console)

    console.page.set_viewport_size(PHONE)
    expect(console.nav).to_be_hidden()
    console.press("Projects and sessions")
    console.nav.get_by_role("link", name="prices").click()
    expect(console.nav).to_be_hidden()
    console.press("Allow")
    expect(console.log).to_contain_text("Thank you, Bob.")
