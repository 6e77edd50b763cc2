"""What a runtime's view and the inbox say of calls, prompts, settings and questions."""

import base64
import json

import pytest
from playwright.sync_api import expect

from tests.host.rules.audit.audited import Audited, use
from tests.plugins.console.test_accessibility import check
from tests.support import wait_until

pytestmark = pytest.mark.slow

PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="  # noqa: E501


def test_calls_prompts_and_settings_show_as_they_are(api, console):
    (api.workspace / "dot.png").write_bytes(base64.b64decode(PIXEL))
    (api.workspace / "list.txt").write_text("apple\npear\n")
    runtime = api.start(api.add_agent("ada", "demo", {"approvals": "ask"}), questions="ask")
    console.watch(runtime)
    console.write("Do NOT run this:\n\nPlease\n> rm -rf build")
    expect(console.events("user-message")).to_contain_text("Do NOT run this:")
    expect(console.events("turn-end")).to_have_count(1)

    console.write("[[read dot.png]] [[edit list.txt pear plum]] [[ask **Go** on? | yes | no]]")
    calls, edit = console.events("tool-call"), console.request("ada wants to use")
    expect(calls.first.locator("img")).to_have_js_property("naturalWidth", 1)
    expect(edit.locator(".diff .line")).to_have_text(["@@ -1,2 +1,2 @@", "apple", "-pear", "+plum"])
    expect(edit.locator(".line.added")).to_have_attribute("data-after", "2")
    console.main.get_by_label("Wait for the turn to end").check()
    for text in ("[[say Withdrawn]]", "[[say Kept]] " + "pad " * 100 + "the end"):
        console.write(text)
    queue = console.main.locator(".queue li")
    console.press("Withdraw", queue.first)
    expect(queue).to_have_count(1)
    check(console)
    console.press("Allow", edit)
    expect(calls.nth(1).locator("button.line strong")).to_have_text("Edit")
    question = console.request("ada has a question")
    expect(question.locator(".markdown strong")).to_have_text("Go")
    console.press("yes", question)
    expect(console.events("assistant-message").last).to_have_text("Kept")
    expect(console.events("user-message")).to_have_count(3)

    console.write("[[run seq 30000]] [[run seq 30000]] [[fail 429 60]]")
    console.press("Allow for this runtime")
    expect(console.events("turn-end").last).to_contain_text("Turn failed")
    calls.last.locator("button.line").click()
    expect(calls.last.locator(".output")).to_contain_text("30000")
    assert calls.last.bounding_box()["height"] < 600

    settings = console.main.get_by_role("group", name="Model and context")
    expect(settings.get_by_role("meter")).not_to_have_attribute("value", "0")
    settings.get_by_role("button").first.click()
    console.settle()
    check(console)
    console.dialog.get_by_label("Mode", exact=True).select_option("plan")
    console.submit("Save", **{"Reasoning effort": "High"})
    expect(settings.get_by_role("button").first).to_contain_text("High · Plan mode")
    expect(settings.get_by_role("button").first).to_be_focused()
    assert runtime.view()["configured"] == {"reasoningEffort": "high", "mode": "plan"}
    console.press("Compact")
    expect(console.events("context-compaction")).to_be_visible()
    expect(console.events("turn-end")).to_have_count(5)

    console.write("[[slow 3000]]")
    expect(console.button("Queue")).to_be_visible()
    console.write("Never mind " + "pad " * 100 + "the end")
    expect(queue).to_have_count(1)
    console.press("Stop")
    expect(console.dialog).to_contain_text("1 queued prompt will never be sent")
    console.submit("Stop")
    queue.get_by_role("button", name="Never sent").click()
    expect(queue).to_contain_text("the end")


def test_what_holds_a_member_up_is_settled_in_its_own_view(api, console):
    team = Audited(api)
    ada = team.add("ada")
    team.begin_a_long_command(ada)
    console.watch(team.runtime(ada))
    expect(console.events("user-message").locator(".preview")).to_contain_text("[[run echo once")
    console.press("Interrupt")
    expect(console.events("turn-end")).to_contain_text("Turn interrupted")
    assert console.page.evaluate("document.activeElement.closest('main') !== null")

    escalate = use("action_escalate", actionId=team.uncertain()["id"], reason="I can't tell")
    console.write(f"[[run touch next]] {escalate}")
    expect(console.events("tool-call").nth(1).locator(".badge")).to_have_text("Refused")
    uncertain = console.request("ada used shell, and its effect is unknown")
    expect(uncertain).to_contain_text("ada escalated it:I can't tell")
    expect(console.events("turn-end")).to_have_count(2)
    check(console)
    console.press("Accept the risk…", uncertain)
    console.submit("Accept the risk", Why="It only appends")
    expect(uncertain).to_be_hidden()
    console.go("inbox")
    expect(uncertain).to_contain_text("operator accepted the risk:It only appends")
    expect(console.button("Accept the risk…")).to_have_count(0)

    questions = [{"question": "Which?\n\n- one\n- two", "options": ["one", "two"]}]
    questions.append({"question": "Why?"})
    team.post(f"[[run touch next]] [[call project_ask {json.dumps({'questions': questions})} ]]")
    asking = console.request("ada has questions")
    expect(asking.locator(".markdown li")).to_have_text(["one", "two"])
    assert (team.cwd / "next").exists()
    console.press("Answer…", asking)
    console.dialog.get_by_role("radio", name="two").check()
    console.press("Send", console.dialog)
    expect(console.dialog.get_by_role("alert")).to_have_text("Give an answer.")
    check(console)
    console.submit("Send", Answer="It is even")
    wait_until(lambda: "1. two\n2. It is even" in [one["text"] for one in team.messages()])
