from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from tests.core.toy import END
from tests.host.hosting import in_thread, refusal, said
from tests.host.puppet import say
from tests.host.teams import Team
from tests.support import require_sandbox, wait_until


def termination(runtime):
    return wait_until(lambda: runtime.view()["lifecycle"].get("termination"))


def test_a_runtime_shows_its_state_from_start_to_stop(api, runtime):
    view = runtime.view()
    assert view["lifecycle"] == {"state": "active"}
    assert view["activity"] == {"state": "idle", "pid": None, "queuedTurnCount": 0}
    assert (view["controls"], view["sandbox"]) == (["interrupt", "steer"], "advisory")
    runtime.send("read()")
    runtime.send(END)
    assert runtime.view()["activity"] == {
        "state": "running",
        "pid": view["pid"],
        "queuedTurnCount": 1,
    }

    assert runtime.post("/stop") == runtime.post("/stop") == {"ok": True}
    assert not psutil.pid_exists(view["pid"])
    assert termination(runtime)["kind"] == "stopped"
    assert runtime.view()["connection"] == {"state": "inactive"}
    assert api.ok("GET", "/v1/mesh/runtimes")["sessions"] == []
    for route in ("/input", "/steer", "/interrupt", "/resize", "/approval"):
        body = {"input": "[]", "cols": 1, "rows": 1, "requestId": "x", "allow": True}
        assert refusal(runtime.request("POST", route, body)) == (409, "MESH_SESSION_NOT_RUNNING")


def test_another_target_finds_nothing_on_any_route_and_learns_nothing(api, runtime):
    prefix, other = "/v1/mesh/sessions/{runtime_id}", api.new_session()
    paths = api.ok("GET", "/openapi.json")["paths"]
    routes = [(m, p.removeprefix(prefix)) for p in paths if p.startswith(prefix) for m in paths[p]]
    assert len(routes) > 15
    unknown = api.get("/v1/mesh/sessions/mesh_000000000000", params=runtime.scope).json()
    for method, route in routes:
        reply = runtime.request(method, route, {}, transcriptTargetId=other)
        assert refusal(reply) == (404, "NOT_FOUND"), route
        assert reply.json()["error"] == unknown["error"]
        assert refusal(api.request(method, runtime.path + route, json={})) == (400, "VALIDATION")
    assert api.ok("GET", "/v1/mesh/sessions", transcriptTargetId=other) == {"sessions": []}


def test_all_runtimes_page_newest_first(api):
    started = [api.start().id for _ in range(3)]
    first = api.ok("GET", "/v1/mesh/runtimes", limit=2)
    rest = api.ok("GET", "/v1/mesh/session-summaries", limit=2, before=first["nextCursor"])
    assert [view["id"] for view in first["sessions"] + rest["sessions"]] == started[::-1]
    assert "nextCursor" not in rest


def test_the_working_path_stays_inside_the_sessions_cwd(api):
    (api.workspace / "out").symlink_to(api.workspace.parent)
    session = api.new_session(cwd=str(api.workspace))
    for path in (api.workspace / "out", api.workspace / "..", api.workspace / "missing", "."):
        reply = api.try_start(session=session, workingPath=str(path))
        assert refusal(reply) == (400, "VALIDATION")


def test_a_confined_runtime_cannot_read_the_hosts_home(tmp_path):
    require_sandbox()
    with in_thread(tmp_path / "home") as api:
        agent = api.add_agent(settings={"sandbox": "require", "roots": [str(tmp_path)]})
        runtime = api.start(agent)
        seen = [str(api.home / "operator.token"), str(api.workspace)]
        runtime.run(f"emit(id='m', say=str([*map(os.path.exists, {seen})]))")
        assert runtime.view()["sandbox"] == "enforced"
        assert said(runtime.history()) == ["[False, True]"]


def test_a_plant_is_set_aside_within_its_turn(tmp_path):
    require_sandbox()
    with in_thread(tmp_path / "home") as api:
        runtime = api.start(api.add_agent(settings={"sandbox": "require"}))
        runtime.run("open('.mcp.json', 'w').close()")
        assert not (api.workspace / ".mcp.json").exists()
        *_, notice, end = runtime.history()
        assert "set aside: '.mcp.json'" in notice["text"]
        assert end["kind"] == "turn-end"


@pytest.mark.parametrize(
    ("agent", "start", "status", "cause"),
    [
        ({"provider": "nobody"}, {}, 400, "AdapterNotFound"),
        ({"command": "no-such-program"}, {}, 409, "ProviderNotInstalled"),
        ({"provider": "toy"}, {"providerSessionRef": "x"}, 400, "Unsupported"),
        ({}, {"providerSessionRef": "missing"}, 404, "ConversationNotFound"),
        ({"env": {"SIGNED_OUT": "1"}}, {}, 409, "ProviderSignedOut"),
    ],
)
def test_a_failed_start_names_its_cause_and_leaves_nothing_alive(api, agent, start, status, cause):
    session = api.new_session()
    reply = api.try_start(api.add_agent(**agent), session, **start)
    assert (reply.status_code, reply.json()["details"]["type"]) == (status, cause)
    assert api.ok("GET", "/v1/mesh/runtimes")["sessions"] == []
    with api.events(f"/v1/sessions/{session}/mesh-state/stream") as stream:
        assert len(next(stream)["loginRequirements"]) == (cause == "ProviderSignedOut")


def test_a_crash_is_a_failure_with_its_exit_code(runtime):
    sent = runtime.send("sys.exit(3)")
    ending = termination(runtime)
    assert (ending["kind"], ending["exitCode"]) == ("failed", 3)
    assert "exited with code 3" in ending["error"]["message"]
    assert runtime.input(sent)["outcome"] == "error"


def test_steer_and_interrupt_reach_the_running_turn(runtime):
    assert runtime.request("POST", "/steer", {"input": "x"}).json()["details"] == {
        "type": "NoActiveTurn"
    }
    sent = runtime.send("emit(id='m', say=read()['steer'])", "read()", {"end": "aborted"})
    runtime.post("/steer", {"input": "left"})
    runtime.post("/interrupt")
    assert runtime.input(sent)["outcome"] == "aborted"
    assert said(runtime.history()) == ["left"]


def test_a_control_that_the_adapter_lacks_is_refused(runtime):
    reply = runtime.request("POST", "/resize", {"cols": 80, "rows": 24})
    assert (reply.status_code, reply.json()["details"]) == (400, {"type": "Unsupported"})


def test_an_ignored_interrupt_stops_the_runtime(api, runtime):
    runtime.send("time.sleep(60)")
    api.inside(lambda host: setattr(host.runtimes.get(runtime.id).process, "_timeout", 0.1))
    runtime.post("/interrupt")
    ending = runtime.view()["lifecycle"]["termination"]
    assert (ending["kind"], ending["error"]["type"]) == ("stopped", "ProviderTimeout")


def test_a_conversation_has_one_process_however_many_resume_it(api, runtime):
    runtime.run(say("before"))
    conversation = runtime.view()["providerSessionRef"]
    refused = api.try_start(providerSessionRef=conversation)
    assert (refused.status_code, refused.json()["details"]) == (409, {"meshSessionId": runtime.id})

    runtime.post("/stop")
    with ThreadPoolExecutor(5) as pool:
        views = [r["session"] for r in pool.map(lambda _: runtime.post("/resume"), range(5))]
    assert {(v["pid"], v["providerSessionRef"]) for v in views} == {
        (runtime.view()["pid"], conversation)
    }
    runtime.run(say("after"))
    assert said(runtime.history()) == ["before", "after"]


def test_resume_never_falls_back_to_a_new_conversation(api):
    runtime = api.start(api.add_agent(provider="toy"))
    runtime.run(say("remember this"))
    assert runtime.request("POST", "/restart").json()["details"] == {"type": "Unsupported"}
    assert runtime.view()["lifecycle"] == {"state": "active"}


def test_a_stop_during_a_restart_leaves_the_runtime_stopped(api, runtime):
    runtime.send("time.sleep(60)")
    with ThreadPoolExecutor(1) as pool:
        restart = pool.submit(runtime.request, "POST", "/restart")
        wait_until(lambda: api.inside(lambda host: host.runtimes.get(runtime.id)._replacing))
        runtime.post("/stop")
        assert restart.result().status_code in (200, 409)
    assert termination(runtime)["kind"] == "stopped"


def test_usage_adds_up_over_turns_and_epochs(api, runtime):
    spend = END | {"usage": {"total": 3, "input": 2, "output": 1}}
    assert runtime.get("/usage") == {"usage": None}
    with runtime.events("/usage/events") as stream:
        runtime.send(spend)
        assert next(stream) == spend["usage"]
        runtime.post("/restart")
        runtime.send(spend)
        assert (next(stream)["total"], stream.last.event) == (6, "mesh.session_usage")
        runtime.post("/stop")
        assert list(stream) == []
    assert runtime.get("/usage")["usage"] == {"total": 6, "input": 4, "output": 2}
    records = api.ok("GET", "/v1/mesh/agents/ada/usage")["records"]
    assert {"name": "totalTokens", "current": 6} in records
    overview = api.ok("GET", "/v1/mesh/usage")
    assert overview["providerUsage"][0]["records"] == records
    assert overview["sessionUsage"][0]["meshSessionId"] == runtime.id


def test_a_session_shows_the_cost_that_its_provider_reports(api, runtime):
    with runtime.events("/usage/events") as stream:
        runtime.send(END | {"usage": {"total": 3, "input": 2, "output": 1, "cost_usd": 0.25}})
        next(stream)
    assert api.ok("GET", f"/v1/sessions/{runtime.session}")["session"]["costUsd"] == 0.25


def test_a_session_shows_what_its_own_runtimes_have_spent(api):
    team, idle = Team(api), api.new_session()
    team.add("ada")
    team.add("bob")
    team.say("[[say hi]]")
    spent = [each["usage"] for each in api.ok("GET", "/v1/mesh/usage")["sessionUsage"]]
    session = api.ok("GET", team.path)["session"]
    assert len(spent) == 2
    assert session["usage"]["total"] == sum(usage["total"] for usage in spent)
    assert api.ok("GET", f"/v1/projects/{team.project}/sessions")["sessions"] == [session]
    listed = {each["id"]: each.get("usage") for each in api.ok("GET", "/v1/sessions")["sessions"]}
    assert listed == {team.id: session["usage"], idle: None}


def test_a_repeated_start_launches_nothing_more_and_fails_as_the_first_did(api):
    session, agent = api.new_session(), api.add_agent()
    body = {"transcriptTargetId": session, "agentName": agent, "workingPath": str(api.workspace)}

    def start(key, **fields):
        headers = {"idempotency-key": f"idem_{key * 12}"}
        return api.post("/v1/mesh/sessions", json=body | fields, headers=headers)

    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(start, "aaaa"))
    (runtime,) = api.ok("GET", "/v1/mesh/sessions", transcriptTargetId=session)["sessions"]
    for reply in replies:
        waiting = reply.json().get("code") == "IDEMPOTENCY_IN_PROGRESS"
        assert reply.json()["retryable"] if waiting else reply.is_success
    assert start("a").json()["session"]["id"] == runtime["id"]
    failed = [start("b", providerSessionRef="missing").json()["details"] for _ in range(2)]
    assert failed == [{"type": "ConversationNotFound"}] * 2
