import pytest

from meshkit_host._rules.teams import repeats, sessions
from meshkit_host._rules.teams.origin import stamp
from tests.host.hosting import refusal
from tests.host.puppet import say
from tests.support import wait_until

KEY = {"idempotency-key": "idem_000000000001"}


def session_of(api, session):
    return api.ok("GET", f"/v1/sessions/{session}")["session"]


def made_over(api, transport):
    def create(host):
        with host.database.write() as tx:
            origin = transport and stamp(transport, None)
            return sessions.create_session(tx, title="theirs", cwd=None, origin=origin)

    return api.inside(create)


def guarded_writes(api, session):
    runtime = api.start(session=session)
    return [
        api.post(f"/v1/sessions/{session}/messages", json={"text": "hi"}),
        api.post(f"/v1/sessions/{session}/branch", json={"origin": {"transport": "acp"}}),
        runtime.request("POST", "/input", {"input": "[]"}),
        runtime.request("POST", "/steer", {"input": "more"}),
    ], runtime


def test_sessions_are_filtered_and_paged(api):
    ids = {title: api.new_session(title=title) for title in ("100% done", "100 more", "Other")}
    api.ok("PATCH", f"/v1/sessions/{ids['Other']}", {"archived": True, "state": "paused"})

    def titles(**params):
        return {s["title"] for s in api.ok("GET", "/v1/sessions", **params)["sessions"]}

    assert titles(query="0%") == {"100% done"}
    assert titles(query="oTH") == titles(archived=True) == titles(state="paused") == {"Other"}
    assert titles(limit=2) | titles(offset=2) == set(ids)
    assert api.ok("GET", "/v1/sessions", limit=1)["total"] == 3


def test_a_stale_change_is_refused_however_quickly_it_follows(api):
    path = f"/v1/sessions/{api.new_session(cwd='/work')}"
    read = api.get(path)
    tag = {"if-match": read.headers["etag"]}
    assert tag["if-match"] == f'"{read.json()["session"]["updatedAt"]}"'
    assert api.patch(path, json={"title": "new"}, headers=tag).json()["session"]["cwd"] == "/work"
    assert refusal(api.patch(path, json={}, headers=tag)) == (412, "PRECONDITION_FAILED")
    assert "cwd" not in api.ok("PATCH", path, {"cwd": None, "title": None})["session"]


def test_a_repeated_key_gets_the_stored_reply(api):
    first, again = (api.post("/v1/sessions", json={"title": "a"}, headers=KEY) for _ in range(2))
    assert (again.status_code, again.json()) == (201, first.json())
    assert again.headers["idempotent-replayed"] == "true"
    assert "idempotent-replayed" not in first.headers
    other = api.post("/v1/sessions", json={"title": "b"}, headers=KEY)
    assert refusal(other) == (409, "IDEMPOTENCY_CONFLICT")
    assert api.ok("GET", "/v1/sessions")["total"] == 1


def test_a_key_expires(api, monkeypatch):
    monkeypatch.setattr(repeats, "KEPT_SECONDS", -1)
    first = api.post("/v1/sessions", json={"title": "a"}, headers=KEY).json()
    wait_until(lambda: api.post("/v1/sessions", json={"title": "a"}, headers=KEY).json() != first)
    assert api.ok("GET", "/v1/sessions")["total"] == 2


def test_a_key_outlasts_a_step_of_the_clock(api, monkeypatch):
    first = api.post("/v1/sessions", json={"title": "a"}, headers=KEY).json()
    real, rounds = repeats.Expiry.sweep, []

    def sweep(expiry):
        if not rounds:
            # Here, or a round that is under way might see the new time first.
            monkeypatch.setattr(repeats, "now", lambda: "2999-01-01T00:00:00.000Z")
            expiry._found_at -= repeats.KEPT_SECONDS  # A round is due just as the clock steps.
        rounds.append(real(expiry))

    monkeypatch.setattr(repeats.Expiry, "sweep", sweep)
    wait_until(lambda: len(rounds) > 1)
    assert api.post("/v1/sessions", json={"title": "a"}, headers=KEY).json() == first


def test_deleting_stops_runtimes_and_can_be_undone_for_a_while(api, runtime, monkeypatch):
    path = f"/v1/sessions/{runtime.session}"
    runtime.run(say("hello"))
    epoch = runtime.get("/connection")["observationEpoch"]
    with api.events(f"{path}/ui-stream") as stream:
        assert api.ok("DELETE", path) == {"deleted": True}
        assert [frame["kind"] for frame in stream] == ["snapshot"]
    assert api.get(path).status_code == runtime.request("GET", "").status_code == 404
    assert api.ok("GET", "/v1/mesh/session-summaries")["sessions"] == []
    assert api.ok("POST", f"{path}/undo-delete") == {"undone": True}
    assert runtime.view()["lifecycle"]["termination"]["kind"] == "stopped"
    assert api.inside(lambda host: host.journal.span(epoch)) != (1, 0)

    monkeypatch.setattr(sessions, "UNDO_SECONDS", 0)
    api.ok("DELETE", path)
    wait_until(lambda: api.inside(lambda host: host.journal.span(epoch)) == (1, 0))
    monkeypatch.undo()
    assert api.ok("POST", f"{path}/undo-delete") == {"undone": False}


def test_the_host_stamps_the_origin_from_hints_and_never_changes_it(api):
    default = {"surface": "web", "client": "monad-web", "transport": "http"}
    assert session_of(api, api.new_session())["origin"] == default
    hint = {"surface": "editor", "client": "zed", "clientVersion": "1"}
    session = api.new_session(origin=hint | {"transport": "acp", "instanceId": "x", "ext": {}})
    api.ok("PATCH", f"/v1/sessions/{session}", {"origin": {"client": "other"}})
    assert session_of(api, session)["origin"] == hint | {"transport": "http"}

    branch = api.ok("POST", f"/v1/sessions/{session}/branch")["sessionId"]
    assert session_of(api, branch)["origin"] == default
    for wrong in ({"client": "x" * 201}, {"clientVersion": "x" * 101}, {"surface": "fax"}):
        reply = api.post("/v1/sessions", json={"title": "a", "origin": wrong})
        assert refusal(reply) == (400, "VALIDATION")


@pytest.mark.parametrize("maker", ["acp", "channel", "automation"])
def test_http_may_watch_and_stop_but_not_write_to_anothers_session(api, maker):
    automated = maker == "automation"
    session = api.new_session(origin={"surface": maker}) if automated else made_over(api, maker)
    replies, runtime = guarded_writes(api, session)
    assert [refusal(reply) for reply in replies] == [(403, "FORBIDDEN")] * 4
    assert runtime.get("/connection")["state"] == "connected"
    assert runtime.post("/stop") == {"ok": True}


def test_a_session_with_no_origin_takes_any_transport(api):
    replies, _ = guarded_writes(api, made_over(api, None))
    assert [reply.status_code for reply in replies] == [200, 201, 200, 200]
