import hashlib
import stat

import pytest

from meshkit_host._rules.teams.bindings import change_binding
from meshkit_host._tools.table import TOOLS
from tests.host.hosting import in_thread, refusal, sql
from tests.host.teams import Team
from tests.host.tools.members import PREFIX, Member, started

INVALID = (403, "INVALID_NATIVE_AGENT_TOKEN")
NOT_ACTIVE = (403, "MESH_SESSION_NOT_ACTIVE")


def test_the_token_is_in_a_private_file_and_the_records_hold_only_its_hash(api, ada):
    assert stat.S_IMODE((ada.private / ".token").stat().st_mode) == 0o600
    stored = b"".join(path.read_bytes() for path in api.home.glob("*.db*"))
    stored += repr(sql(api.home, "SELECT * FROM runtime_tokens")).encode()
    assert hashlib.sha256(ada.token.encode()).hexdigest().encode() in stored
    assert ada.token.encode() not in stored


def test_every_tool_refuses_any_token_but_that_of_the_runtime_named(api, team, ada):
    elsewhere = Team(api, team.project)
    elsewhere.bind(ada.id)
    twin, standalone = Member(elsewhere, ada.id).start(), api.start(api.add_agent("solo"))
    cases = [
        ({"authorization": f"Bearer {api.token}"}, INVALID),
        ({"authorization": ""}, INVALID),
        ({"x-monad-mesh-session-id": twin.runtime.id}, INVALID),
        ({"x-monad-mesh-session-id": standalone.id}, (403, "NOT_MANAGED_MESH_AGENT")),
        ({"x-monad-mesh-session-id": ""}, (403, "NOT_MANAGED_MESH_AGENT")),
    ]
    for tool in TOOLS:
        assert [refusal(ada.attempt(tool, headers)) for headers, _ in cases] == [
            e for _, e in cases
        ]
    assert refusal(ada.attempt("project_post", text="x", sessionId=elsewhere.id)) == (
        403,
        "FORBIDDEN",
    )
    theirs = elsewhere.messages()[0]["id"]
    assert refusal(ada.attempt("project_read", messageId=theirs)) == (400, "VALIDATION")


@pytest.mark.slow
def test_no_other_route_takes_a_runtimes_token(api, team, ada):
    paths = api.ok("GET", "/openapi.json")["paths"]
    guarded = [
        (method, path.replace("{session_id}", team.id))
        for path, operations in paths.items()
        for method, operation in operations.items()
        if "x-permission" in operation and not path.startswith(PREFIX)
    ]
    assert len(guarded) > 50
    assert {ada.request(method, path).status_code for method, path in guarded} == {401}
    assert api.get(f"{team.path}/messages", headers=ada.headers).status_code == 401


def test_a_token_dies_with_its_process_and_a_resume_makes_another(team, ada):
    ada.runtime.post("/stop")
    assert refusal(ada.attempt("project_post", text="from beyond")) == NOT_ACTIVE
    resumed = Member(team, ada.id).start()
    assert resumed.runtime.id == ada.runtime.id
    assert refusal(ada.attempt("runtime_info")) == INVALID
    assert resumed.call("runtime_info")["projectMemberId"] == ada.id
    team.api.ok("DELETE", f"{team.path}/members/{ada.id}")
    assert refusal(resumed.attempt("runtime_info")) == NOT_ACTIVE


def test_a_replaced_runtime_is_told_so(api, team, ada):
    ada.runtime.post("/stop")

    def replace(host):
        with host.database.write() as tx:
            change_binding(tx, team.id, ada.id, runtime_id=None)

    api.inside(replace)
    assert Member(team, ada.id).start().runtime.id != ada.runtime.id
    assert refusal(ada.attempt("runtime_info")) == (403, "MESH_SESSION_NOT_CURRENT")


def test_a_link_in_place_of_the_token_is_replaced_and_not_followed(api, team, ada):
    ada.runtime.post("/stop")
    (ada.private / ".token").unlink()
    (ada.private / ".token").symlink_to(api.home / "operator.token")
    assert Member(team, ada.id).start().token != api.token
    assert (api.home / "operator.token").read_text().strip() == api.token


def test_tools_work_in_a_home_too_deep_for_a_socket_address(tmp_path):
    (deep := tmp_path / ("d" * 150)).mkdir()
    with in_thread(deep / "home") as api:
        team = Team(api)
        ada = started(team, "ada")
        assert team.say('@ada [[call project_post {"text": "Through"}]]') == ["Through"]
        socket = ada.socket
    assert not socket.exists()


def test_a_server_whose_tools_could_pose_as_meshkits_is_refused(team):
    team.add("ada", agent={"mcpServers": {"monad-project": {"command": "true"}}})
    assert "'monad-project' is kept for meshkit's tools" in team.say("hello")[0]
