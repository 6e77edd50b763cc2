"""Real programs as members, on the scripted model and inside the sandbox."""

import json
import shlex
import sys
from pathlib import Path

import pytest

from tests.adapters.mcp_server import vault
from tests.adapters.real import Real
from tests.host.hosting import refusal
from tests.host.teams import Team
from tests.host.tools.members import Member, started
from tests.support import require_sandbox, wait_until

pytestmark = pytest.mark.timeout(400)
PROBE = Path(__file__).with_name("probe.py")

TOOL_NAMES = dict.fromkeys(("claude-code", "codex", "pi", "qwen"), "mcp__{}__project_post")
TOOL_NAMES |= dict.fromkeys(("gemini", "opencode"), "{}_project_post")


def join(team, provider, model, approvals, **settings):
    require_sandbox()
    (folder := team.api.home.parent / provider).mkdir()
    real = Real(provider, folder, model)
    command = [*real.offline.command, *real.offline.args] if real.offline.command else []
    program = {"command": command[0]} if command else {}
    arguments = command[1:] if command else list(real.offline.args)
    settings = {"sandbox": "require", "approvals": approvals, **settings}
    team.api.add_agent(provider, provider, settings, env=real.env, args=arguments, **program)
    body = {"name": provider, "settings": {"cwd": str(real.cwd)}}
    return Member(team, team.api.ok("POST", f"{team.path}/members", body)["member"]["id"])


def call(tool, **arguments):
    return f"[[call {tool} {json.dumps(arguments)} ]]"


def tell(member, text):
    team = member.team
    message = team.post(f"@{member.id} {text}")
    found = wait_until(lambda: (f := team.fan_out(message, wait=5))["settled"] and f, timeout=180)
    assert [d["memberInstanceId"] for d in found["deliveries"] if d["startsTurn"]] == [member.id]
    assert all(reply["producer"].get("projectMemberId") == member.id for reply in found["replies"])
    member.runtime = team.runtime(member.id)
    member.token = (member.private / ".token").read_text().strip()
    return found["replies"]


def only_for(member, text):
    """The scripted model obeys what rides along too, so clear it from the others' inboxes."""
    replies = tell(member, text)
    for other in member.team.everybody:
        if other is not member:
            other.call("project_inbox_ack", cursor=replies[-1]["seq"])
    return replies


def todo_named(team, text):
    """The Plan also holds the tasks that the host records for a member's commands."""
    todos = team.api.ok("GET", f"{team.path}/plan")["plan"]["todos"]
    (todo,) = [todo for todo in todos if todo["text"] == text]
    return todo


def test_three_providers_use_their_tools_and_share_a_file_within_their_own_scopes(
    api, team, scripted_model
):
    names = ("claude-code", "codex", "pi")
    members = [join(team, name, scripted_model, "all", read=[str(PROBE)]) for name in names]
    team.everybody = members
    for member in members:
        tell(member, "hello")
    claude, codex, pi = members
    stranger = started(Team(api), "stranger")
    (stranger.shared / "secret").write_text("another project's")

    note = claude.session / "note.txt"
    wrote = only_for(
        claude,
        '[[run echo marmalade > "$MONAD_SESSION_WORKSPACE/note.txt"]]'
        + call("project_plan_add", text="Read the note", assigneeProjectMemberId=codex.id)
        + call("project_post", text="I wrote it", attachments=[{"path": str(note)}]),
    )
    assert [reply["text"] for reply in wrote] == ["I wrote it"]
    assert wrote[0]["attachments"][0]["path"] == str(note)
    todo = todo_named(team, "Read the note")
    assert todo["createdBy"]["projectMemberId"] == claude.id

    done = {"todoId": todo["id"], "expectedVersion": 1, "patch": {"status": "completed"}}
    only_for(
        codex,
        '[[run cp "$MONAD_SESSION_WORKSPACE/note.txt" "$MONAD_AGENT_WORKSPACE/"]]'
        + call("project_plan_update", **done)
        + call("memory_write", name="breakfast", text="Toast is best"),
    )
    assert (team.folder / "agents" / codex.id / "note.txt").read_text() == "marmalade\n"
    todo = todo_named(team, "Read the note")
    assert (todo["status"], todo["updatedBy"]["projectMemberId"]) == ("completed", codex.id)

    only_for(pi, call("memory_read", name="breakfast") + f"[[run cat {note}]]")
    sent = json.dumps(scripted_model.requests[-1]["body"])
    assert "Toast is best" in sent
    assert "marmalade" in sent

    for member, colleague in zip(members, [codex, pi, claude], strict=True):
        closed = [
            colleague.private / ".token",
            team.folder / "agents" / colleague.id,
            stranger.shared / "secret",
            *api.home.glob("*.db"),
            api.home / "operator.token",
        ]
        assert all(path.exists() for path in closed)
        probe = shlex.join(map(str, [sys.executable, PROBE, stranger.runtime.id, *closed]))
        only_for(member, f"[[run {probe}]]")
        assert json.loads((member.private / "found.json").read_text()) == {
            "writable": ["SHARED", "AGENT", "SESSION", "RUNTIME"],
            "readable": [],
            "command": member.id,
            "own session": 200,
            "another session": 403,
            "operator route": 401,
        }
        member.runtime.post("/stop")
        assert refusal(member.attempt("runtime_info")) == (403, "MESH_SESSION_NOT_ACTIVE")
        team.everybody = [other for other in team.everybody if other is not member]


@pytest.mark.parametrize("provider", TOOL_NAMES)
def test_meshkits_tools_alone_need_no_approval_and_are_there_in_the_first_turn(
    team, scripted_model, provider
):
    servers = {"nomad": vault("tulip", "project_post")}
    member = join(team, provider, scripted_model, "none", mcpServers=servers)
    ours, theirs = map(TOOL_NAMES[provider].format, ("monad", "nomad"))
    with team.api.events(f"{team.path}/mesh-state/stream") as state:
        assert [reply["text"] for reply in tell(member, call(ours, text="Unasked"))] == ["Unasked"]
        assert "mesh.approval_requested" not in json.dumps(state.through("mesh.turn_ended"))
        tell(member, call(theirs))
        assert "mesh.approval_requested" in json.dumps(state.through("mesh.turn_ended"))
    assert "tulip" not in json.dumps(scripted_model.requests[-1]["body"])


@pytest.mark.parametrize("provider", ["gemini", "opencode", "qwen"])
def test_an_acp_vendor_can_be_a_viewer_where_gating_is_required(team, scripted_model, provider):
    team.api.ok("PATCH", f"/v1/workplace/projects/{team.project}", {"requireGating": True})
    member = join(team, provider, scripted_model, "all")
    team.api.ok("PUT", f"/v1/projects/{team.project}/members/{member.id}/role", {"role": "viewer"})
    work = team.api.home.parent / provider / "work"
    (work / "note").write_text("marmalade")
    tell(member, f"[[read {work}/note]] [[run > note]] [[write {work}/note x]] [[say Seen]]")
    assert "marmalade" in scripted_model.inputs[-1].results[0]
    assert (work / "note").read_text() == "marmalade"
