"""Every route and agent tool, with every role. The walk comes from the application itself."""

import re
from dataclasses import dataclass

import pytest
from fastapi.routing import iter_route_contexts

from meshkit_host import Settings
from meshkit_host._api.routing import is_guarded
from meshkit_host._app import HostApp
from meshkit_host._base.permissions import Permission
from meshkit_host._tools.table import TOOLS
from tests.host.hosting import refusal
from tests.host.rules.audit.audited import Audited
from tests.host.tools.members import PREFIX, started
from tests.support import REPOSITORY

# Each of these is a static file, or checks a credential of its own.
PUBLIC = {
    "GET /",
    "GET /console",
    "GET /console/{name:path}",
    "POST /v1/console/sign-in",
    "POST /v1/webhooks/{name}/messages",
}
PLACES = {"project_id", "session_id", "transcriptTargetId"}
pytestmark = [pytest.mark.slow, pytest.mark.timeout(400)]


def documented_roles():
    page, held, roles = (REPOSITORY / "docs/governance.md").read_text(), set(), {}
    for role in ("viewer", "contributor", "reviewer", "coordinator", "owner"):
        (row,) = re.findall(rf"^\| `{role}` \|.*", page, re.MULTILINE)
        roles[role] = held = held | set(re.findall(r"`(\w+\.[\w-]+)`", row))
    return roles


ROLES = documented_roles()


@dataclass
class Operation:
    method: str
    path: str
    permission: str
    parameters: set

    def send(self, client, ids):
        """The status and the text of the reply, or of a stream's first event."""
        path = re.sub(r"{(\w+)}", lambda found: ids.get(found[1], "x"), self.path)
        query = {name: ids[name] for name in self.parameters & ids.keys() if name not in self.path}
        body = None if self.method == "GET" else {}
        with client.stream(self.method, path, params=query, json=body) as reply:
            if "event-stream" not in reply.headers.get("content-type", ""):
                return reply.status_code, reply.read().decode(errors="replace")
            lines = (line for line in reply.iter_lines() if line.startswith("data:"))
            return reply.status_code, next(lines, "")


def operations(api):
    found = [
        Operation(
            method.upper(),
            path,
            declared["x-permission"],
            {parameter["name"] for parameter in declared.get("parameters", ())},
        )
        for path, methods in api.ok("GET", "/openapi.json")["paths"].items()
        for method, declared in methods.items()
        if f"{method.upper()} {path}" not in PUBLIC and not path.startswith(PREFIX)
    ]
    assert any("kanban" in operation.path for operation in found), "the plugins didn't load"
    return sorted(found, key=lambda operation: operation.method != "GET")


def ids_in(team, member):
    """Of a session in which the member has run a command."""
    delivery = team.deliveries()[0]
    return {
        **dict.fromkeys(("project_id", "projectId"), team.project),
        **dict.fromkeys(("session_id", "sessionId", "transcriptTargetId"), team.id),
        **dict.fromkeys(("member_id", "holder_id"), member),
        "runtime_id": team.runtime(member).id,
        "delivery_id": delivery["id"],
        "message_id": delivery["triggerMessageId"],
        "input_id": team.runtime(member).get("/inputs")["inputs"][0]["id"],
        "evidence_id": team.calls()[0]["evidence"][-1]["id"],
    }


def at_work(team, name="ada"):
    member = team.add(name)
    team.tell(member, "[[run echo done]]")
    return ids_in(team, member)


def test_every_route_declares_a_permission_or_is_known_to_be_public(home):
    app, public = HostApp(Settings(home=home))._api, set()
    for found in iter_route_contexts(app.routes):
        route = found.original_route
        assert is_guarded(route), route
        if (permission := route.openapi_extra.get("x-permission")) is None:
            public |= {f"{method} {found.path}" for method in route.methods}
        else:
            assert permission in set(Permission)
            assert route.include_in_schema, f"the walks below would miss {found.path}"
    assert public == PUBLIC


def test_the_roles_are_those_that_the_docs_give(api):
    listed = api.ok("GET", "/v1/roles")["roles"]
    assert {role["name"]: set(role["permissions"]) for role in listed} == ROLES


def test_every_route_lets_in_exactly_the_roles_that_hold_its_permission(api, team):
    ids, walk = at_work(team), operations(api)
    for role, held in ROLES.items():
        with team.holder(role) as client:
            for operation in walk:
                status, text = operation.send(client, ids)
                seen = role, operation, status, text
                if operation.permission not in held:
                    assert status == 403, seen
                elif operation.parameters & PLACES:
                    assert f"needs the permission {operation.permission}" not in text, seen
                    assert status != 401, seen
                assert status < 500, seen


def test_every_tool_serves_exactly_the_roles_that_hold_its_permission(api, team):
    ada = started(team, "ada")
    routed = {path for path in api.ok("GET", "/openapi.json")["paths"] if path.startswith(PREFIX)}
    assert routed == {PREFIX + tool.path for tool in TOOLS.values()} | {f"{PREFIX}/tools"}
    refused = []
    for role, held in ROLES.items():
        team.set_role(ada.id, role)
        offered = {tool["name"] for tool in ada.request("GET", f"{PREFIX}/tools").json()["tools"]}
        assert offered == {name for name, tool in TOOLS.items() if tool.permission in held}
        for name in TOOLS:
            reply = ada.attempt(name)
            if name in offered:
                assert reply.status_code in (200, 400, 404, 409), (role, name, reply.text)
            else:
                assert refusal(reply) == (403, "FORBIDDEN"), (role, name)
                refused.append(name)
    recorded = [one["tool"] for one in team.records() if one["authorization"] == "none"]
    assert recorded == refused


@pytest.mark.parametrize("apart", ["another project", "another session"])
def test_no_route_reaches_outside_a_tokens_place(api, team, apart):
    neighbour = Audited(api, team.project if apart == "another session" else None)
    theirs, ours = at_work(team), at_work(neighbour, "bob")
    in_project = {"project_id", "projectId", "member_id", "holder_id"}
    shared = in_project if apart == "another session" else set()
    private = {name: value for name, value in theirs.items() if name not in shared}
    own_place = {name: ours[name] for name in PLACES}
    kept_to = {"sessionId": neighbour.id} if shared else {}
    before = team.verify()["head"], team.messages(), team.runtime(theirs["member_id"]).view()
    with neighbour.holder("owner", conversations=True, **kept_to) as client:
        for operation in operations(api):
            # Their ids alone, and then theirs under a project and a session of its own.
            for ids in (theirs, theirs | own_place):
                status, text = operation.send(client, ids)
                named = {ids[name] for name in operation.parameters & ids.keys() - {"sessionId"}}
                if named & set(private.values()):
                    assert status in (400, 403, 404), (operation, status, text)
                assert [one for one in private.values() if one in text] == [], (operation, text)
    after = team.verify()["head"], team.messages(), team.runtime(theirs["member_id"]).view()
    assert after == before


def test_no_route_shows_a_conversation_to_any_role_without_a_grant(api, team):
    ada = team.add("ada", agent={"approvals": "ask"})
    team.tell(ada, "[[say Here]]")
    (team.cwd / "diary").write_text("what-she-read")
    private = "[[think what-she-thought]] [[read diary]] [[write note what-she-would-write]]"
    team.runtime(ada).post("/input", {"input": private})
    team.approval(ada)
    ids, reads = ids_in(team, ada), [one for one in operations(api) if one.method == "GET"]

    def seen_by(client):
        texts = "".join(operation.send(client, ids)[1] for operation in reads)
        return set(re.findall(r"what-she-([a-z-]+)", texts))

    for role in ROLES:
        with team.holder(role) as client:
            # Nobody can answer an approval without seeing it.
            assert seen_by(client) == ({"would-write"} if role == "owner" else set()), role
    with team.holder("viewer") as client:
        grant = {"readerId": client.id, "projectMemberId": ada}
        api.ok("POST", f"{team.path}/conversation-grants", grant)
        assert seen_by(client) == {"read", "thought", "would-write"}


@pytest.mark.parametrize("stream", ["ui-stream", "mesh-state/stream"])
def test_a_stream_tells_a_viewer_that_an_approval_waits_but_not_what_it_asks(team, stream):
    ada = team.add("ada", agent={"approvals": "ask"})
    team.tell(ada, "[[say Here]]")
    with team.holder("viewer") as viewer, viewer.events(f"{team.path}/{stream}") as events:
        next(events)
        team.runtime(ada).post("/input", {"input": "[[write note private]]"})
        seen = str(events.through("requestId"))
    assert "A tool call waits for approval" in seen
    assert "private" not in seen
