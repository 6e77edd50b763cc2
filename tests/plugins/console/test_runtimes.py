"""Watching a runtime, and steering it."""

import sys

import pytest
from playwright.sync_api import expect

from tests.host.puppet import until_exists
from tests.host.teams import Team
from tests.plugins.console.browsing import link_to
from tests.support import wait_until

pytestmark = pytest.mark.slow


def numbered(start, end):
    return f"for n in range({start}, {end}): emit(say=f'line {{n}}', id=f'm{{n}}')"


def test_a_long_timeline_holds_only_its_end_and_pages_back_with_no_gap(api, console, tmp_path):
    runtime = api.start()
    runtime.run(numbered(0, 150))
    console.watch(runtime)
    lines = console.events("assistant-message")
    expect(lines.last).to_have_text("line 149")
    runtime.send(numbered(150, 450), until_exists(tmp_path / "go"), numbered(450, 460))
    expect(lines.last).to_have_text("line 449")
    assert lines.count() <= 200

    console.scroll_back_to(lines.get_by_text("line 0", exact=True))
    (tmp_path / "go").touch()
    expect(lines).to_have_text([f"line {number}" for number in range(460)])
    expect(lines.first).to_be_in_viewport()
    console.press("Jump to latest")
    expect(lines.last).to_be_in_viewport()


def test_a_member_is_launched_steered_taken_over_stopped_and_started_fresh(api, console, visit):
    team = Team(api)
    ada = team.add("ada")
    console.go("sessions", team.id)
    console.choose("ada", "Launch")
    console.link("ada").click()
    console.write("[[think Let me see]] [[subagent [[run echo inner]]]] [[slow 3000]]")
    expect(console.events("reasoning")).to_contain_text("Let me see")
    expect(console.log.locator(".nested .tool-call .output")).to_have_text("inner")
    console.press("Show raw frames", console.events("reasoning"))
    expect(console.events("reasoning").locator(".raw").last).to_contain_text("{")
    console.press("Interrupt")
    expect(console.events("turn-end")).to_contain_text("Turn interrupted")
    expect(console.button("Interrupt")).to_be_disabled()

    runtime, gate = team.runtime(ada), api.workspace / "gate"
    console.write(f"[[run until [ -e {gate} ]; do sleep 0.05; done]] [[say Unsteered]]")
    expect(console.button("Steer")).to_be_visible()
    console.write("[[say Steered]]")
    gate.touch()
    expect(console.events("turn-end")).to_have_count(2)
    expect(console.events("assistant-message").last).to_have_text("Steered")

    other = visit().sign_in(link_to(api))
    other.watch(runtime)
    console.press("Take control")
    expect(other.button("Stop")).to_be_disabled()
    assert runtime.request("POST", "/stop").status_code == 409
    other.press("Take control")
    other.submit("Take control")
    expect(console.main.get_by_role("textbox")).to_be_disabled()
    other.press("Stop")
    console.press("Fresh…")
    console.submit("Start fresh")
    wait_until(lambda: console.page.evaluate("location.hash").endswith(team.runtime(ada).id))
    assert team.runtime(ada).id != runtime.id


def test_the_providers_page_says_what_is_missing_and_signs_an_agent_in(api, console):
    api.add_agent("ada", "puppet", command=sys.executable)
    console.link("Providers", console.nav).click()
    claude = console.main.locator("article", has_text="Claude Code")
    expect(claude).to_contain_text("Not installed")
    expect(claude).to_contain_text("npm install")
    expect(console.main).to_contain_text("Roots are")
    console.press("Sign in")
    expect(console.dialog).to_contain_text("Paste the code")
    console.dialog.get_by_role("textbox").fill("1234")
    console.page.keyboard.press("Enter")
    expect(console.dialog).to_contain_text("Signed in.")
    console.press("Close")
    expect(console.main.locator(".signed")).to_have_text("adaSigned in")


def test_diffs_checklists_questions_streamed_results_and_failures_read_as_such(api, console):
    team, gate = Team(api), api.workspace / "gate"
    ada = team.add("ada", agent={"approvals": "ask"})
    team.post(
        "[[todo x Look | Mend]] [[ask Colour? | red | blue]] [[secret Password?]] "
        f"[[write a.txt pear]] [[run echo early; until [ -e {gate} ]; do sleep 0.05; done]] "
        "[[fail 429 60]]"
    )
    console.go("inbox")
    console.press("blue", console.request("ada has a question"))
    console.press("Answer…", console.request("ada asks for a secret"))
    console.page.locator("input[type=password]").fill("hunter22")
    console.submit("Send")
    edit = console.main.locator(".request", has=console.page.locator(".line.added"))
    expect(edit.locator(".line.added")).to_have_text("+pear")
    console.press("Allow", edit)
    console.press("Allow", console.main.locator(".request", has_text="echo early"))

    console.watch(team.runtime(ada))
    expect(console.events("system").first).to_contain_text("☑ Look\n☐ Mend")
    expect(console.log).to_contain_text("Answered: blue")
    expect(console.log).to_contain_text("Answered: (secret)")
    running = console.events("tool-call").last
    expect(running.locator(".output")).to_have_text("early")
    expect(running).to_contain_text("Running")
    gate.touch()
    expect(running).to_contain_text("Done")
    expect(console.events("turn-end")).to_contain_text("Rate limited:")
