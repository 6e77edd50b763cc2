"""A long session is copied and removed in steps, with the same result as in one."""

import os

from meshkit_host._base.errors import StoreError
from meshkit_host._rules.messages import branching
from meshkit_host._rules.teams import projects, sessions
from meshkit_host._running import removing
from tests.host.hosting import require_sqlite, sql
from tests.host.teams import Team
from tests.support import wait_until


def test_a_branch_has_every_message_reply_and_attachment(api, monkeypatch):
    monkeypatch.setattr(branching, "_COPIED_AT_ONCE", 2)
    team = Team(api)
    posted = [team.post("first")]
    for name in "abcde":
        upload = {"name": name, "text": name}
        posted.append(team.post(name, replyToMessageId=posted[0], attachments=[upload]))
    branch = api.ok("POST", f"{team.path}/branch", {"atMessageId": posted[-2]})["sessionId"]
    first, *rest = Team(api, team.project, branch).messages()
    assert [(one["text"], one["replyToMessageId"]) for one in rest] == [
        (name, first["id"]) for name in "abcd"
    ]
    listed = api.ok("GET", f"/v1/sessions/{branch}/attachments")["attachments"]
    assert [one["name"] for one in listed] == [*"dcba"]


def test_a_branch_that_is_cut_off_is_never_seen_and_is_removed(api, monkeypatch):
    async def cut_off():
        raise StoreError("the disk is full")

    monkeypatch.setattr(branching, "_COPIED_AT_ONCE", 1)
    monkeypatch.setattr(branching, "give_way", cut_off)
    team = Team(api)
    team.post("first")
    team.post("second")
    assert api.post(f"{team.path}/branch").status_code == 503
    assert [one["id"] for one in api.ok("GET", "/v1/sessions")["sessions"]] == [team.id]
    assert sql(api.home, "SELECT count(*) FROM messages") == [(3,)]
    monkeypatch.setattr(sessions, "UNDO_SECONDS", -2 * branching._ABANDONED_SECONDS)
    wait_until(lambda: sql(api.home, "SELECT id FROM sessions") == [(team.id,)])
    assert len(team.messages()) == 2


def test_a_project_is_deleted_with_all_of_its_sessions(api, monkeypatch):
    monkeypatch.setattr(projects, "_DELETED_AT_ONCE", 2)
    other, project = Team(api), Team(api).project
    for _ in range(3):
        Team(api, project)
    api.ok("DELETE", f"/v1/workplace/projects/{project}")
    assert [one["id"] for one in api.ok("GET", "/v1/sessions")["sessions"]] == [other.id]
    assert api.get(f"/v1/workplace/projects/{project}").status_code == 404


def test_the_audit_verifies_while_its_session_is_half_removed(api):
    team = Team(api)
    team.add("ada")
    team.say("[[run echo tea]]")
    assert sql(api.home, "DELETE FROM audit_evidence WHERE scope = :id RETURNING id", id=team.id)
    assert not api.ok("GET", f"{team.path}/audit/verify")["intact"]
    api.ok("DELETE", team.path)
    assert api.ok("GET", f"{team.path}/audit/verify")["intact"]


def test_a_removed_session_gives_its_room_back_and_takes_no_others(api, monkeypatch):
    def size():
        return sum(file.stat().st_size for file in api.home.glob("*.db*"))

    require_sqlite("PostgreSQL sees to its own files")
    monkeypatch.setattr(sessions, "UNDO_SECONDS", 0)
    monkeypatch.setattr(removing, "_ROWS_AT_ONCE", 7)
    long, short = Team(api), Team(api)
    short.post("Keep this")
    for _ in range(40):
        long.post(os.urandom(45_000).hex())
    assert size() > 3_600_000
    api.ok("DELETE", long.path)
    wait_until(lambda: size() < 1_500_000)
    assert [message["text"] for message in short.messages()] == ["Keep this"]
