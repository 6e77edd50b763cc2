"""The console shows what is so, offers only what will work, and warns before a loss."""

import re

import pytest
from playwright.sync_api import expect

from tests.host.rules.audit.audited import Audited
from tests.host.rules.governance.launching import Desk
from tests.host.rules.governance.working import join
from tests.host.teams import Team, new_project
from tests.plugins.console.browsing import PHONE, link_to

pytestmark = pytest.mark.slow


def focus_is_kept(console):
    expect(console.page.locator("body :focus")).to_have_count(1)


def test_it_shows_what_is_so(api, client, console, tmp_path):
    desk = Desk(api, client)
    cora = join(desk, "cora", "coordinator")
    cora.call("mission_add", title="Fair prices")
    mission = client.missions.answer(client.missions.list(desk.id)[0], approve=True).mission
    change = {"expectedVersion": mission.version, "patch": {"title": "Low prices"}}
    cora.call("mission_change", missionId=mission.id, **change)
    console.go("inbox")
    expect(console.request("proposes a change")).to_contain_text("PausesNothing")

    typed = "See src/__init__.py and C:\\dir\\_x\n> rm -rf build \u202e"
    api.ok("POST", f"/v1/sessions/{desk.id}/messages", {"text": typed, "generate": False})
    console.go("sessions", desk.id)
    expect(console.log).to_contain_text(typed.replace("\u202e", "⟨U+202E⟩"))

    (program := tmp_path / "program").write_text("#!/bin/sh\nexit 1\n")
    program.chmod(0o755)
    api.add_agent("crashes", "demo", command=str(program))
    api.add_agent("missing", "demo", command=str(tmp_path / "nothing"))
    api.add_agent("tame", "demo", {"approvals": "all"}, allowAutopilot=False)
    console.go("agents")
    rows = console.main.get_by_role("listitem")
    expect(rows.filter(has_text="crashes")).to_contain_text("fails when it is asked")
    expect(rows.filter(has_text="missing")).to_contain_text("isn't installed")
    expect(rows.filter(has_text="tame")).to_contain_text("Asks before it acts")

    console.go("providers")
    checked = console.main.locator(".signed", has_text="crashes")
    expect(checked).to_contain_text("Can't run")
    program.write_text("#!/bin/sh\necho 1.0\n")
    console.press("Check again")
    expect(checked).not_to_contain_text("Can't run")

    project = client.sessions.get(desk.id).project_id
    api.ok("PATCH", f"/v1/workplace/projects/{project}", {"archived": True})
    console.go("sessions", desk.id)
    expect(console.main.locator(".trail")).to_contain_text("Project archived")
    expect(console.main.get_by_role("textbox")).to_be_disabled()
    console.go()
    expect(console.main).to_contain_text("Put a team of agents to work")


def test_no_step_is_a_dead_end_or_a_silent_loss_and_each_keeps_the_focus(api, client, console):
    new_project(api, title="other")
    team = Team(api)
    first = client.tasks.add(team.id, "Order flour", review=True)
    client.missions.add(team.id, "Fresh bread")
    console.go("sessions", team.id, "plan")
    console.choose("Order flour", "Start")
    expect(console.main.get_by_role("region", name="In progress")).to_contain_text("Order flour")
    expect(console.button("Actions for Order flour")).to_be_focused()
    console.choose("Order flour", "Finish")
    console.submit("Hand in", Evidence="It is ordered")
    assert client.tasks.get(team.id, first.id).status == "in_review"
    focus_is_kept(console)
    console.press("Order flour")
    expect(console.button("Accept…")).to_be_disabled()
    console.page.keyboard.press("Escape")

    console.press("Fresh bread")
    console.press("Cancel mission")
    expect(console.dialog).to_contain_text("can't be reopened")
    assert client.missions.list(team.id)[0].status == "approved"
    console.submit("Cancel mission")
    assert client.missions.list(team.id)[0].status == "cancelled"
    focus_is_kept(console)

    console.choose("shop", "Move down", console.nav)
    expect(console.nav.locator("strong")).to_have_text(["other", "shop"])
    expect(console.button("Actions for shop")).to_be_focused()
    console.choose("work", "Delete", console.nav)
    expect(console.dialog).to_contain_text("the files that its agents wrote are deleted")
    console.press("Go back")
    console.choose("shop", "Delete", console.nav)
    console.submit("Delete project")
    expect(console.title).to_have_text("other")
    focus_is_kept(console)

    console.page.set_viewport_size(PHONE)
    console.press("Projects and sessions")
    console.press("Actions for other", console.nav)
    expect(console.button("Edit")).to_be_visible()
    console.page.keyboard.press("Escape")
    expect(console.button("Edit")).to_be_hidden()
    expect(console.button("Projects and sessions")).to_have_attribute("aria-expanded", "true")

    api.add_agent("ada", "demo", {"instructions": "Be brief."})
    console.page.goto(link_to(api, observer=True))
    expect(console.title).to_have_text("This link is for an observer")
    console.press("Become an observer")
    expect(console.nav).to_contain_text("Observer")
    console.go("agents")
    console.press("ada")
    expect(console.dialog).to_contain_text("Be brief.")


def test_the_sidebar_lists_sessions_past_the_first_page(api, console):
    api.new_session(title="oldest")

    def crowd(route):
        """As if a thousand archived sessions were newer."""
        reply = route.fetch(url=re.sub(r"offset=\d+", "offset=0", route.request.url)).json()
        if "offset=0" in route.request.url:
            one = reply["sessions"][0] | {"archived": True}
            reply["sessions"] = [one | {"id": f"ses_{n:012}"} for n in range(1000)]
        route.fulfill(json=reply)

    console.page.route("**/v1/sessions?*", crowd)
    console.page.reload()
    expect(console.button("Show archived")).to_be_visible()
    expect(console.link("oldest", console.nav)).to_be_visible()
    console.page.unroute_all(behavior="ignoreErrors")


def test_an_audit_record_can_be_found_read_and_linked_to(api, client, console):
    team = Audited(api)
    team.add("ada")
    team.add("bob")
    team.tell("ada", "[[run echo \u202eeno\nnotes]] [[run false]]")  # The prompt quotes each line.
    task = client.tasks.add(team.id, "Paint the door", checkpoint=True)
    cited = {"text": "It fails", "actions": [team.calls()[-1]["actionId"]], "expectedVersion": 1}
    api.ok("POST", f"{team.path}/tasks/{task.id}/evidence", cited)
    entries = console.main.locator(".entry")

    def choose(name, option):
        console.main.get_by_label(name, exact=True).select_option(label=option)

    console.go("sessions", team.id, "audit")
    console.main.get_by_role("searchbox").fill("SHELL echo")
    expect(entries).to_have_text([re.compile("shell echo ⟨U\\+202E⟩eno ↵ > notes")])
    expect(console.main.get_by_role("searchbox")).to_be_focused()
    choose("Member", "bob")
    expect(console.main).to_contain_text("Nothing matches")
    console.link("Clear").click()
    expect(console.main.get_by_role("searchbox")).to_have_value("")
    choose("Task", "Paint the door")
    expect(entries).to_have_text([re.compile("Task evidence"), re.compile("Task add")])
    choose("Task", "Any task")
    choose("Outcome", "Failed")
    expect(entries).to_have_text([re.compile("shell false")])
    console.page.reload()
    expect(entries).to_have_text([re.compile("shell false")])
    entries.click()
    link = console.link("Link to this record").get_attribute("href")

    console.go("sessions", team.id, "plan")
    console.press("Paint the door")
    console.dialog.get_by_role("link", name="shell false").click()
    expect(console.main.locator(".account")).to_contain_text("Exit code1")
    assert console.page.url.endswith(link)

    console.link("All actions").click()
    console.press("Verify")
    expect(console.main.locator(".head code")).to_have_text(head := team.verify()["head"])
    console.press("Verify a head…")
    console.submit("Verify", Head=head)
    expect(console.main.locator(".notice.good")).to_contain_text("holds your head")
    expect(console.main).not_to_contain_text("pmem_")
    team.drop_the_guard()
    team.sql("UPDATE audit_records SET body = '{' WHERE scope = :scope AND seq = 2")
    console.page.reload()
    expect(console.main.get_by_role("alert")).to_contain_text("are left out: 2")
    console.press("Verify")
    expect(console.main).to_contain_text("Record 2 has been changed")

    console.go("projects", team.project, "audit")
    expect(entries.last).to_contain_text("Project create shop")
    console.link("Host audit", console.nav).click()
    expect(entries.last).to_contain_text("ada")
