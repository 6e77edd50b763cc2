"""What the host accepts, it acts on: states, folders and addressees."""

import re
from pathlib import Path

import pytest

from tests.host.hosting import refusal
from tests.host.rules.governance.governed import is_running
from tests.support import wait_until


def addressed(desk, message):
    found = desk.settle(message)
    own = [one for one in found["deliveries"] if one["triggerMessageId"] == message]
    notices = [one["text"] for one in found["replies"] if one["role"] == "system"]
    return [one["memberInstanceId"] for one in own if one["startsTurn"]], notices


@pytest.mark.parametrize("whose", ["session", "project"])
def test_any_state_but_active_stops_members_and_refuses_work_until_it_is_active_again(desk, whose):
    ada = desk.add("ada")
    path = desk.path if whose == "session" else f"/v1/workplace/projects/{desk.project}"
    desk.resume(ada)
    for state in ("paused", "completed", "cancelled", "failed"):
        desk.api.ok("PATCH", path, {"state": state})
        assert not is_running(desk, ada)
        for route in ("messages", "tasks", f"members/{ada}/launch"):
            reply = desk.api.post(f"{desk.path}/{route}", json={"text": "Hello"})
            assert refusal(reply) == (409, "CONFLICT")
            assert f"this {whose} is {state}; reopen it" in reply.json()["error"]
    desk.api.ok("PATCH", path, {"state": "active"})
    assert desk.ask(ada, "[[say Back]]") == "Back"


@pytest.mark.parametrize("whose", ["project", "session", "member"])
@pytest.mark.slow
def test_a_new_folder_holds_for_members_that_have_not_begun_and_names_the_rest(desk, whose):
    old, new, api = desk.api.workspace / "old", desk.api.workspace / "new", desk.api
    old.mkdir(), new.mkdir()
    project = f"/v1/workplace/projects/{desk.project}"
    api.ok("PATCH", project, {"cwd": str(old)})
    begun, launched, absent = members = [desk.add(name) for name in ("ada", "bob", "cy")]
    desk.tell(begun, "[[run touch before]]")
    desk.resume(launched)
    if whose == "member":
        replies = [desk.change(member, workingDirectoryOverride=str(new)) for member in members]
    else:
        path = project if whose == "project" else desk.path
        replies = [api.ok("PATCH", path, {"cwd": str(new)})[whose]]
    (unmoved,) = (one for reply in replies for one in reply.get("needsFresh", ()))
    assert (unmoved["projectMemberId"], unmoved["workingPath"]) == (begun, str(old))
    assert unmoved["message"] in api.ok("GET", f"{desk.path}/status")["warnings"]

    desk.fresh(begun)
    for member in (begun, launched, absent):
        desk.tell(member, f"[[run touch {member}]]")
    assert {path.name for path in new.glob("pmem_*")} == set(members)
    assert (old / "before").exists()
    assert unmoved["message"] not in api.ok("GET", f"{desk.path}/status")["warnings"]


def test_a_session_with_a_folder_of_its_own_keeps_it_when_its_projects_changes(desk):
    desk.api.ok("PATCH", desk.path, {"cwd": "/own"})
    desk.api.ok("PATCH", f"/v1/workplace/projects/{desk.project}", {"cwd": "/new"})
    assert desk.api.ok("GET", desk.path)["session"]["cwd"] == "/own"


def test_a_mistyped_mention_starts_nobody_and_a_reply_only_its_author(desk):
    ada, bob = desk.add("ada"), desk.add("bob")
    notice = "No member is called @adda, so this started no turn. You can mention ada, bob."
    assert addressed(desk, desk.post("@adda hello")) == ([], [notice])
    to, (notice,) = addressed(desk, desk.post("@adda @bob [[say Hello]]"))
    assert (to, notice.split(".")[0]) == ([bob], "No member is called @adda")
    bobs = desk.messages()[-1]["id"]
    assert addressed(desk, desk.post("[[say Yes]]", replyToMessageId=bobs)) == ([bob], [])
    assert addressed(desk, desk.post("@ada [[say Hm]]", replyToMessageId=bobs)) == ([ada, bob], [])
    for text in ("@all [[say Hi]]", "Is `@property` right? [[say Yes]]"):
        assert addressed(desk, desk.post(text)) == ([ada, bob], [])


def test_a_members_near_miss_is_pointed_out_and_its_other_signs_are_not(desk):
    ada, _ = desk.add("ada"), desk.add("robert")
    _, (notice,) = addressed(desk, desk.post("[[say @robrt use @property]]", to=[ada]))
    assert notice.startswith("No member is called @robrt, so this started no turn")


def test_usage_totals_keep_what_deleted_sessions_and_projects_spent(desk, monkeypatch):
    def totals():
        agent = desk.api.ok("GET", "/v1/mesh/agents/ada/usage")
        (overall,) = desk.api.ok("GET", "/v1/mesh/usage")["providerUsage"]
        assert overall["records"] == agent["records"]
        return agent["records"]

    ada = desk.add("ada")
    other = desk.beside(ada)
    for session in (desk, other):
        session.ask(ada, "hello")
    spent = totals()
    assert spent[0]["current"] > 0
    desk.api.ok("DELETE", other.path)
    assert totals() == spent
    monkeypatch.setattr("meshkit_host._rules.teams.sessions.UNDO_SECONDS", 0)
    desk.api.ok("DELETE", f"/v1/workplace/projects/{desk.project}")
    wait_until(lambda: not desk.sql("SELECT id FROM sessions"))
    assert totals() == spent


def test_the_manual_lists_exactly_the_fields_that_are_marked_deprecated(desk):
    schemas = desk.api.ok("GET", "/openapi.json")["components"]["schemas"].values()
    fields = (field for schema in schemas for field in schema.get("properties", {}).items())
    marked = {name for name, field in fields if field.get("deprecated")}
    page = (Path(__file__).parents[4] / "docs" / "http.md").read_text()
    table = page.partition("## Fields with no effect")[2].partition("\n## ")[0]
    first_cells = " ".join(re.findall(r"^\|([^|]*)", table, re.MULTILINE))
    assert set(re.findall(r"`(\w+)`", first_cells)) == marked
