"""The plan, the inbox and the audit, for the operator and for an observer."""

import re

import pytest
from playwright.sync_api import expect

from meshkit.client import SyncClient
from tests.host.cli.commands import meshkit
from tests.host.cli.team.driving import record
from tests.host.rules.audit.audited import Audited
from tests.host.rules.governance.launching import Desk
from tests.host.rules.governance.working import join, latest, naming
from tests.host.teams import Team

pytestmark = pytest.mark.slow

# What an observer may press only changes what the page shows.
ONLY_SHOWING = re.compile(
    r"Skip to|Actions for|\w+ actions|\w+ theme|Sign out|Details|Show raw|Verify"
)


def test_work_is_accepted_in_the_inbox_and_shows_as_it_does_in_status(api, console, monkeypatch):
    monkeypatch.setenv("MONAD_HOME", str(api.home))
    team = Team(api)
    team.add("ada")
    console.go("sessions", team.id, "plan")
    console.press("New mission")
    console.submit("Add mission", Title="Fair prices")
    console.press("New task")
    console.dialog.get_by_label("at a checkpoint").check()
    fields = {"Criteria": "None is negative", "Mission": "Fair prices", "Assignee": "ada"}
    console.submit("Add task", Task="Check the list", **fields)
    console.press("New task")
    console.submit("Add task", Task="Tell the customer")
    console.choose("Check the list", "Finish")

    console.go("inbox")
    checkpoint = console.request("ada waits at a checkpoint")
    expect(checkpoint).to_contain_text("None is negative")
    console.press("Accept…", checkpoint)
    console.submit("Accept", Reason="I read it")
    expect(console.main).to_contain_text("Nothing waits for you")

    team.say("[[say Here]]")
    api.add_agent("ada", "demo", {"instructions": "Be brief."})
    told = record("status", "shop/work")
    console.go("sessions", team.id, "plan")
    lanes = {"pending": "Pending", "completed": "Done"}
    assert [task["status"] for task in told["tasks"]] == ["completed", "pending"]
    for task in told["tasks"]:
        lane = console.main.get_by_role("region", name=lanes[task["status"]])
        expect(lane.locator(".task .verbatim")).to_have_text([task["text"]])
    expect(console.main.locator(".task")).to_have_count(len(told["tasks"]))
    console.press("Check the list")
    expect(console.dialog).to_contain_text("Accepted at its checkpoint by operator")

    console.go("sessions", team.id, "members")
    notice = console.main.locator(".member .notice p")
    expect(notice).to_contain_text("Fresh is recommended")
    assert notice.inner_text() in " ".join(meshkit("status", "shop/work").stdout.split())
    console.press("Fresh…")
    console.submit("Start fresh")
    expect(notice).to_be_hidden()


def test_reviews_proposals_and_pauses_are_answered_in_the_inbox(api, console):
    with SyncClient(api.url, token=api.token) as client:
        desk = Desk(api, client)
        ada, cora = join(desk, "ada"), join(desk, "cora", "coordinator")
        task = client.tasks.add(desk.id, "Mend the till", assignee=ada.id, review=True)
        cora.call("mission_add", title="Rewrite it all")
        ada.call("decision_add", text="No coins", affects=[task.id], deviation=True)
        console.go("inbox")

        mission = console.request("cora proposes a mission")
        expect(mission).to_contain_text("Rewrite it all")
        console.press("Decline", mission)
        expect(mission).to_be_hidden()
        assert [each.status for each in client.missions.list(desk.id)] == ["declined"]

        decision = console.request("ada proposes a decision")
        expect(decision).to_contain_text("Approving it pauses 1 task")
        console.press("Approve", decision)
        console.press("End the pause…", paused := console.request("ada has a paused task"))
        console.submit("End the pause", Reason="It takes cards")
        expect(paused).to_be_hidden()
        assert latest(desk, task).pause is None

        client.members.remove(desk.id, cora.id)
        ada.call("task_add_evidence", text="It rang twice", **naming(desk, task))
        ada.call("task_move", move="finish", **naming(desk, task))
        console.press("Accept…", console.request("ada waits for a review"))
        console.submit("Accept", Reason="It rings")
        expect(console.main).to_contain_text("Nothing waits for you")
        assert latest(desk, task).status == "completed"


def test_editing_a_task_changes_only_what_was_edited(api, console):
    team, criteria = Team(api), ["It rings\nand opens", " It adds up "]
    with SyncClient(api.url, token=api.token) as client:
        task = client.tasks.add(team.id, "Mend the till", criteria=criteria)
        console.go("sessions", team.id, "plan")
        console.choose("Mend the till", "Edit")
        console.submit("Save")
        assert client.tasks.list(team.id) == [task]

        console.choose("Mend the till", "Edit")
        console.dialog.get_by_label("at a checkpoint").check()
        console.submit("Save", Task="Mend both tills")
        [edited] = client.tasks.list(team.id)
        assert (edited.text, edited.checkpoint) == ("Mend both tills", True)
        assert edited.criteria == criteria


def test_an_uncertain_action_is_settled_in_the_inbox_and_the_audit_has_the_evidence(api, console):
    team = Audited(api)
    ada = team.add("ada")
    team.begin_a_long_command(ada)
    team.runtime(ada).post("/stop")
    console.go("inbox")
    request = console.request("ada used shell, and its effect is unknown")
    expect(request.locator("pre")).to_have_text("echo once >> half; sleep 100")
    console.press("Resolve…", request)
    console.submit("Resolve", Effect="It took effect in part", Evidence="The file has one line")
    expect(request).to_be_hidden()

    console.go("sessions", team.id, "audit")
    console.main.get_by_role("button", name=re.compile("shell.*Resolved")).click()
    expect(console.main.locator(".account")).to_contain_text("The file has one line")
    console.press("Verify")
    expect(console.main.locator(".notice.good")).to_contain_text("is intact")


def test_an_observers_controls_are_disabled_and_the_host_refuses_them(api, visit, monkeypatch):
    monkeypatch.setenv("MONAD_HOME", str(api.home))
    team = Audited(api)
    ada = team.add("ada", agent={"approvals": "ask"})
    team.post("[[run touch made]]")
    approval = team.approval(ada)
    console = visit().sign_in(meshkit("open", "--observer").stdout.strip())
    runtime = ("sessions", team.id, "runtimes", team.runtime(ada).id)
    places = {
        ("sessions", team.id): "Allow",
        runtime: "Interrupt",
        ("sessions", team.id, "plan"): "New task",
        ("projects", team.project, "board"): "New card",
        ("agents",): "Add agent",
        ("inbox",): "Deny",
    }
    for place, control in places.items():
        console.go(*place)
        expect(console.button(control)).to_be_disabled()
        expect(console.page.locator("textarea:enabled")).to_have_count(0)
        enabled = console.page.locator(".button:enabled:visible").evaluate_all(
            "buttons => buttons.map(button => button.ariaLabel ?? button.innerText)"
        )
        assert [name for name in enabled if not ONLY_SHOWING.match(name)] == []
    console.press("Actions for work")
    expect(console.page.locator(":popover-open button:disabled")).to_have_count(3)
    console.page.keyboard.press("Escape")

    console.button("Allow").evaluate("button => { button.disabled = false; button.click(); }")
    expect(console.page.locator(".toast")).to_contain_text("needs the permission runtime.approve")
    assert team.approval(ada) == approval

    meshkit("open", "--revoke")
    expect(console.title).to_have_text("Sign in to meshkit")
