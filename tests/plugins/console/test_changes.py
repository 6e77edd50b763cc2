"""Reviewing, undoing and merging what members changed."""

import pytest
from playwright.sync_api import expect

from tests.host.checkouts.repositories import LINES, git, new_repository
from tests.host.teams import Team
from tests.plugins.console.test_accessibility import check

pytestmark = pytest.mark.slow


def test_a_turn_is_reviewed_file_by_file_and_undone_unless_later_work_is_in_the_way(api, console):
    shop = new_repository(api.workspace / "shop")
    team = Team(api, cwd=str(shop))
    team.add("ada")
    console.go("sessions", team.id, "changes")
    expect(console.main).to_contain_text("No changes")
    team.say("[[run sed -i 's/line 7$/seven/' cart.py; seq 5000 > long.txt; rm lib/tax.py]]")
    diff = console.main.get_by_role("region", name="Diff")
    cart = diff.get_by_role("group", name="cart.py")
    expect(cart.locator(".line.removed")).to_have_text("-line 7")
    expect(cart.locator(".line.added")).to_have_attribute("data-after", "7")
    expect(diff.get_by_role("group", name="lib/tax.py")).to_contain_text("Deleted")
    (last := diff.locator(".line.added").last).scroll_into_view_if_needed()
    expect(last).to_have_text("+5000")
    expect(diff.get_by_role("button", name="long.txt")).to_be_in_viewport()

    team.say("[[run echo later > long.txt]]")
    turns = console.main.locator(".turns a")
    expect(turns).to_have_count(2)
    turns.last.click()
    expect(turns.last).to_be_focused()
    diff.get_by_role("button", name="long.txt Added +5,000").click()
    check(console)
    console.press("Undo…")
    expect(console.dialog.get_by_role("alert")).to_contain_text("long.txt")
    expect(console.button("Undo", console.dialog)).to_be_disabled()
    console.press("Go back")

    console.press("Undo cart.py…")
    expect(console.dialog.locator(".line.added")).to_have_text("+line 7")
    assert (shop / "cart.py").read_text() != LINES
    check(console)
    console.submit("Undo")
    assert (shop / "cart.py").read_text() == LINES
    assert not (shop / "lib/tax.py").exists()
    expect(turns.first).to_contain_text("Undo: cart.py")
    assert console.page.evaluate("document.activeElement.closest('main') !== null")


def test_the_work_in_an_own_checkout_is_reviewed_and_merged(api, console):
    shop = new_repository(api.workspace / "shop")
    team = Team(api, cwd=str(shop), checkout="own")
    team.add("ada")
    team.say("[[write till.py pass]]")
    console.go("sessions", team.id, "changes")
    expect(console.main.locator(".line.added")).to_have_text("+pass")
    console.press("Merge…")
    expect(console.dialog).to_contain_text("till.py")
    check(console)
    console.submit("Merge", **{"Commit message": "Add the till"})
    expect(console.page.locator(".toast")).to_contain_text("Merged 1 file into main")
    expect(console.page.locator("main:focus-within")).to_be_visible()
    assert (shop / "till.py").read_text() == "pass"
    assert "Add the till" in git(shop, "log", "--format=%s")

    console.link("Audit").click()
    console.main.locator(".entry", has_text="Turn change ada till.py").click()
    console.link("See the diff").click()
    expect(console.main.get_by_role("heading", name="A turn of ada")).to_be_visible()
