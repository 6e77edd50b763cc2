"""Budgets on the usage page and in the inbox, and members' turns among the messages."""

import pytest
from playwright.sync_api import expect

from tests.host.running.budgeting import limit
from tests.host.teams import Team
from tests.plugins.console.test_accessibility import check

pytestmark = pytest.mark.slow


def test_a_budget_is_set_stops_work_and_is_raised_from_the_session(api, console):
    team = Team(api)
    team.add("ada", agent={"model": "demo-priced"})
    team.say("[[run true]]" * 9)
    console.go("usage")
    expect(console.main.locator(".figures")).to_contain_text("1,100")
    console.press("Set a budget")
    console.refused("Set", Tokens="1,5")
    expect(console.dialog.get_by_label("Tokens")).to_have_accessible_description(
        "Give a whole number, such as 500,000."
    )
    check(console)
    console.submit("Set", For="Member: ada", Tokens="1,210")
    card = console.main.locator(".budget")
    expect(card).to_contain_text("Nearly spent")
    expect(card).to_contain_text("Tokens: 1,100 of 1,210110 left")
    check(console)

    team.say("[[say last]]")
    console.go("inbox")
    expect(console.request("ada has spent its budget")).to_contain_text("0 left")
    check(console)
    console.go("sessions", team.id)
    console.write("[[say carried]] [[say on]]")
    expect(console.log).to_contain_text("Work waits, since the member ada has spent its budget")
    expect(console.main.locator(".member")).to_contain_text("Over budget")
    console.press("Change the budget")
    console.submit("Save", Tokens="")
    expect(console.log.locator(".message").last.get_by_text("on", exact=True)).to_be_visible()
    expect(console.request("ada has spent its budget")).to_be_hidden()


def test_editing_a_budget_undoes_no_change_that_was_made_meanwhile(api, console):
    team = Team(api)
    limit(team, "project", maxTokens=1000, maxCostUsd=5, per="day")
    console.go("usage")
    console.press("Change the daily budget of shop")
    console.dialog.get_by_label("Tokens").fill("2000")
    limit(team, "project", maxCostUsd=7, per="day")
    console.submit("Save")
    [budget] = api.ok("GET", "/v1/budgets")["budgets"]
    assert (budget["maxTokens"], budget["maxCostUsd"]) == (2000, 7)
    expect(console.button("Change the daily budget of shop")).to_be_focused()

    console.press("Set a budget")
    console.refused("Set", Period="Each day, from midnight UTC", Tokens="1")
    expect(console.dialog).to_contain_text("has a budget for that period already")


def test_an_answer_streams_into_the_session_and_its_calls_stay_folded_with_it(api, console):
    team, gate = Team(api), api.workspace / "go"
    ada = team.add("ada")
    console.go("sessions", team.id)
    team.post("[[run echo mar''malade]] [[slow 100000]]")
    running = console.request("ada is answering")
    expect(running).to_contain_text("0 1 2 ")
    expect(running).not_to_contain_text("marmalade")
    running.get_by_role("button", name="Run").click()
    expect(running).to_contain_text("marmalade")
    team.runtime(ada).post("/interrupt")
    expect(running).to_be_hidden()

    wait = f"until [ -e {gate} ]; do sleep 0.05; done"
    team.post(f"[[say <b>Looking</b>]] [[run echo to''ast]] [[run {wait}]] [[say Finished]]")
    expect(running).to_contain_text("Running")
    console.page.reload()
    expect(running).to_contain_text("<b>Looking</b>")
    check(console)
    gate.touch()
    expect(running).to_be_hidden()
    answer = console.log.locator(".message").last
    console.press("2 tool calls", answer)
    answer.get_by_role("button", name="Run").first.click()
    expect(answer).to_contain_text("toast")
    expect(answer).to_contain_text("Finished")
    check(console)

    team.post("again\n" * 600)
    long = console.log.locator(".message", has_text="Scroll to read them all").first
    assert long.bounding_box()["height"] < 600
