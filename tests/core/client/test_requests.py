import http.server
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager

import pytest

import meshkit as mk
from meshkit import client as api
from meshkit.client import SyncClient
from tests.core.client.serving import TOKEN
from tests.core.toy import END, script

SESSION = "ses_000000000000"


def test_the_host_is_found_by_argument_variable_or_home(host, tmp_path, monkeypatch):
    def found(*url, **token):
        with SyncClient(*url, **token) as client:
            return client.agents.get("demo").provider

    monkeypatch.setenv("MONAD_HOME", str(tmp_path))
    with pytest.raises(api.HostUnreachable, match="meshkit serve"):
        found()
    (tmp_path / "host.url").write_text(f"{host.url}\n")
    (tmp_path / "operator.token").write_text(f"\ufeff{TOKEN}\r\n")
    assert found() == "demo"
    (tmp_path / "host.url").write_text("nonsense")
    monkeypatch.setenv("MESHKIT_URL", f"{host.url}/")
    assert found() == "demo"
    monkeypatch.setenv("MESHKIT_TOKEN", "wrong")
    with pytest.raises(api.AccessDenied):
        found()
    monkeypatch.setenv("MESHKIT_URL", "nonsense")
    assert found(host.url, token=TOKEN) == "demo"


def test_this_homes_token_is_not_taken_for_another_machine(tmp_path, monkeypatch):
    monkeypatch.setenv("MONAD_HOME", str(tmp_path))
    (tmp_path / "operator.token").write_text(TOKEN)
    with pytest.raises(api.AccessDenied, match="MESHKIT_TOKEN"):
        api.Client("http://elsewhere.invalid")  # Making a client opens no connection.


@pytest.mark.parametrize("url", ["localhost:1", "ftp://localhost", "http://", "http://[::1]:99999"])
def test_a_malformed_url_is_refused(url):
    with pytest.raises(mk.InvalidOption, match="URL"):
        api.Client(url, token=TOKEN)


def test_a_host_that_was_never_there_is_reported_without_waiting():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        with SyncClient(url, token=TOKEN) as client, pytest.raises(api.HostUnreachable) as caught:
            client.agents.list()
    assert "no host answers" in str(caught.value)


def test_a_closed_client_says_so(host):
    with host.client() as client:
        pass
    with pytest.raises(api.HostError, match="closed"):
        client.agents.list()


def test_a_program_that_never_closes_its_client_still_exits(host):
    code = f"import meshkit.client as c; k = c.SyncClient({host.url!r}, token={TOKEN!r})"
    subprocess.run([sys.executable, "-c", f"{code}; k.agents.list()"], check=True, timeout=60)


def test_an_agents_name_stays_text_through_its_life(client):
    name = "a b?c#d%2F é"
    client.agents.put(name, provider="demo", env={"KEY": "secret"}, settings={"model": "m"})
    client.agents.disable(name)
    client.agents.save(client.agents.get(name).model_copy(update={"display_name": "Mine"}))
    (agent,) = (agent for agent in client.agents.list() if agent.name == name)
    assert (agent.enabled, agent.display_name, agent.adapter_settings.model) == (False, "Mine", "m")
    client.agents.enable(name)
    assert client.agents.auth_status(name).state == "authenticated"
    assert client.agents.usage(name).agent_name == name
    assert "demo" in [preset.provider for preset in client.agents.presets()]
    client.agents.remove(name)
    with pytest.raises(api.NotFound) as caught:
        client.agents.get(name)
    assert (caught.value.code, caught.value.request_id[:4]) == ("MESH_AGENT_NOT_FOUND", "req_")
    for unsendable in ("", "..", "../sessions"):
        with pytest.raises(mk.InvalidOption):
            client.agents.get(unsendable)


def test_an_invalid_request_names_the_field_and_not_its_value(client):
    with pytest.raises(mk.InvalidOption, match=r"env\.KEY") as caught:
        client.agents.put("bad", provider="demo", env={"KEY": "secret\0"})
    assert "secret" not in str(caught.value)


def test_sessions_hold_messages_branch_and_refuse_stale_changes(client):
    sessions = client.sessions
    session = sessions.create("first")
    frames = sessions.observe(session.id)
    assert next(frames).items == []
    first, _ = (sessions.post(session.id, text, generate=False) for text in ("a\u2028b", "c"))
    assert next(frames).item.parts[0].text == "a\u2028b"
    branch = sessions.branch(session.id, at=first)
    assert [message.text for message in sessions.messages(branch.id).messages] == ["a\u2028b"]
    read = sessions.get(session.id).updated_at
    assert sessions.update(session.id, title="second", unchanged_since=read).title == "second"
    with pytest.raises(api.Conflict):
        sessions.update(session.id, title="third", unchanged_since=read)
    sessions.remove(branch.id)
    with pytest.raises(api.NotFound):
        next(sessions.observe_state(branch.id))
    assert sessions.undo_remove(branch.id)


def test_attaching_leaves_the_runtime_and_its_approvals_alone(client, tmp_path):
    session, runtimes = client.sessions.create("shared").id, client.runtimes
    runtime = runtimes.start("puppet", session=session, cwd=tmp_path)
    with client.connect(runtime) as agent:
        turn = agent.send(script({"ask": "c1", "command": "rm x"}, "read()", END))
        assert any(event.approval == "pending" for event in turn)
    assert [found.pending_approval_count for found in runtimes.list(session=session)] == [1]
    with client.connect(runtime, approvals="allow"):
        assert turn.wait().outcome == "completed"
    runtimes.stop(runtime)
    assert runtime.id not in [found.id for found in runtimes.list()]
    assert runtime.id in [found.id for found in runtimes.list(ended=True)]
    assert runtimes.resume(runtime).lifecycle.state == "active"
    runtimes.stop(runtime)
    with pytest.raises(api.NotFound):
        runtimes.get(runtime.id, session=SESSION)


def test_a_policy_that_the_host_would_overrule_is_refused(client, tmp_path):
    client.agents.put("trusted", provider="puppet", settings={"approvals": "all"})
    refused = pytest.raises(mk.InvalidOption, match="'allow'")
    with refused, client.connect("trusted", cwd=tmp_path, approvals="deny"):
        pass
    assert "trusted" not in [runtime.agent_name for runtime in client.runtimes.list()]


@contextmanager
def impostor(*replies):
    """A client of a server that gives these replies in turn: status, media type and body."""
    waiting = list(replies)

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            status, media_type, body = waiting.pop(0)
            self.send_response(status)
            self.send_header("content-type", media_type)
            self.end_headers()
            self.wfile.write(body)

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            with SyncClient(f"http://127.0.0.1:{server.server_port}", token=TOKEN) as client:
                yield client
        finally:
            server.shutdown()


@pytest.mark.parametrize(
    "reply",
    [
        (200, "text/html", b"<html>"),
        (404, "text/html", b"<html>"),
        (302, "text/html", b""),
        (200, "application/json", b'{"agents": [{"name": 1}]}'),
        (200, "text/event-stream", b'data: {"kind": "snapshot"}\n\n'),
        (200, "text/event-stream", b"data: " + b"[" * 100_000 + b"\n\n"),
    ],
    ids=range(6),
)
def test_a_reply_outside_the_protocol_is_an_error(reply):
    with impostor(reply, reply) as client:
        with pytest.raises(api.InvalidReply):
            client.agents.list()
        with pytest.raises(api.InvalidReply):
            next(client.sessions.observe(SESSION))


def test_a_gateways_errors_are_waited_out():
    away = [(status, "text/html", b"<html>") for status in (502, 503, 504)]
    with impostor(*away, (200, "application/json", b'{"agents": []}')) as client:
        assert client.agents.list() == []
