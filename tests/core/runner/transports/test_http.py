"""HTTP with server-sent events, to a remote server and to one that meshkit starts."""

import json
import sys
import threading

import pytest

import meshkit as mk
from meshkit._runner.transports import http_client
from meshkit._system.network import doorman
from tests.core.runner.transports import server as server_program
from tests.core.runner.transports.helpers import adapter, finished
from tests.core.toy import END
from tests.support import require_sandbox

pytestmark = pytest.mark.anyio
COMMAND = [sys.executable, "-I", "-S", server_program.__file__]


class Poster(mk.HttpDriver):
    path = "/prompt/{}"

    def send(self, text):
        yield mk.TurnStarted()
        yield self.request("POST", self.path, "../a b?", body=json.loads(text))

    def on_event(self, name, data):
        if "end" in data:
            yield mk.TurnEnded(data["end"])


def says(*words):
    return [word if word == "drop" else {"say": word, "id": word} for word in words]


async def play(agent, *events):
    turn = await agent.send(json.dumps([*events, END]))
    return turn, [event.text async for event in turn if event.kind == "assistant-message"]


@pytest.fixture
def server():
    with server_program.Server(secret="key") as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.due.put("drop")
        server.shutdown()


def remote(server, driver=Poster, key="key", events="/events"):
    headers = {"Authorization": f"Bearer {key}"}
    return adapter(lambda: mk.RemoteHttp(server.url, events=events, headers=headers), driver)


def local(secret="SECRET", command=COMMAND, port="PORT"):
    return adapter(
        lambda: mk.LocalHttp(events="/events", port=port, secret=secret), Poster, command
    )


async def test_a_dropped_stream_is_resumed_from_its_last_whole_event(server, tmp_path):
    async with mk.connect(remote(server), cwd=tmp_path) as agent:
        turn, said = await play(agent, *says("a", "drop", "語", "drop", "drop", "c"))
        assert agent.sandbox == "advisory"
    assert (turn.outcome, said) == ("completed", ["a", "語", "c"])
    assert server.resumed_from == ["1", "2", "2"]
    assert server.paths == ["/prompt/%2E%2E%2Fa%20b%3F"]


@pytest.mark.parametrize(("lack", "cause"), [("ids", "no ids"), ("resumes", "HTTP 410")])
async def test_a_stream_that_cannot_be_resumed_fails_the_turn(server, tmp_path, lack, cause):
    setattr(server, lack, False)
    async with mk.connect(remote(server), cwd=tmp_path) as agent:
        turn, said = await play(agent, *says("a", "drop", "b"))
    assert (turn.outcome, said) == ("error", ["a"])
    assert "dropped" in turn.error
    assert cause in turn.error


async def test_a_server_that_stays_away_is_given_up(server, tmp_path, monkeypatch):
    monkeypatch.setattr(http_client, "_RETRY_PAUSES", (0, 0))
    async with mk.connect(remote(server), cwd=tmp_path) as agent:
        turn, _ = await play(agent, *says("a", "drop", "drop", "drop"))
    assert "2 tries to resume it failed" in turn.error


async def test_an_endless_event_is_refused(server, tmp_path, monkeypatch):
    monkeypatch.setattr(http_client, "MAX_RECORD_BYTES", 1000)
    async with mk.connect(remote(server), cwd=tmp_path) as agent:
        turn, _ = await play(agent, *says("x" * 2000))
    assert "a record of over 1,000 bytes" in turn.error


async def test_a_response_may_be_the_stream(server, tmp_path):
    class Streamed(Poster):
        path = "/streamed"

    async with mk.connect(remote(server, Streamed, events=None), cwd=tmp_path) as agent:
        turn, said = await play(agent, *says("a", "b"))
    assert (turn.outcome, said) == ("completed", ["a", "b"])


async def test_a_refused_request_fails_only_its_turn(server, tmp_path):
    async with mk.connect(remote(server), cwd=tmp_path) as agent:
        assert "far answered HTTP 422" in (await finished(agent, '"refuse"')).error
        assert (await play(agent))[0].outcome == "completed"


async def test_no_request_leaves_the_server(server, tmp_path):
    class Elsewhere(Poster):
        path = f"{server.url}/prompt"

    async with mk.connect(remote(server, Elsewhere), cwd=tmp_path) as agent:
        assert "must begin with one slash" in (await finished(agent, "[]")).error
    assert server.paths == []


async def test_a_wrong_key_is_named_as_the_cause_and_never_quoted(server, tmp_path):
    with pytest.raises(mk.ProviderSignedOut, match="HTTP 401") as raised:
        async with mk.connect(remote(server, key="hunter2"), cwd=tmp_path):
            pass
    assert "hunter2" not in str(raised.value)


async def test_a_server_in_the_sandbox_answers_until_it_dies(tmp_path):
    require_sandbox()
    async with mk.connect(local(), cwd=tmp_path) as agent:
        assert agent.sandbox == "enforced"
        assert (await play(agent, *says("a", "b")))[1] == ["a", "b"]
        assert (await finished(agent, '"exit"')).outcome == "error"


needs_landlock = pytest.mark.skipif(not doorman.can_close_ports(), reason="it needs Linux 6.7")


@needs_landlock
async def test_a_command_reaches_other_servers_and_not_the_one_that_runs_it(server, tmp_path):
    require_sandbox()
    env = {"OTHER_PORT": str(server.server_port)}
    async with mk.connect(local(), cwd=tmp_path, env=env) as agent:
        turn = await agent.send('"call yourself"')
        own, other = [event.text async for event in turn if event.kind == "assistant-message"]
    assert ("PermissionError" in own, other) == (True, "connected")


@needs_landlock
async def test_a_server_that_takes_another_port_is_refused(tmp_path):
    require_sandbox()
    with pytest.raises(mk.LaunchError, match="ignored the port in --port"):
        async with mk.connect(local(port="--port"), cwd=tmp_path):
            pass


async def test_a_port_that_cannot_be_closed_is_refused_or_warned_of(tmp_path, monkeypatch, caplog):
    require_sandbox()
    monkeypatch.setattr(doorman, "can_close_ports", lambda: False)
    with pytest.raises(mk.SandboxUnavailable, match="Landlock"):
        async with mk.connect(local(), cwd=tmp_path, sandbox="require"):
            pass
    async with mk.connect(local(), cwd=tmp_path):
        assert "answer their own approvals" in caplog.text


async def test_a_server_that_anybody_could_drive_is_refused(tmp_path):
    with pytest.raises(mk.LaunchError, match="any user of this machine could drive it"):
        async with mk.connect(local(secret="IGNORED"), cwd=tmp_path):
            pass


async def test_a_server_that_never_listens_is_quoted(tmp_path):
    command = ["sh", "-c", "echo no port; echo is free >&2; exit 4"]
    with pytest.raises(mk.ProviderExited, match=r"(?s)code 4.*no port.*is free"):
        async with mk.connect(local(command=command), cwd=tmp_path):
            pass


async def test_a_server_is_reached_under_a_network_limit(tmp_path):
    require_sandbox()
    async with mk.connect(local(), cwd=tmp_path, network=[]) as agent:
        for words in (["a", "b"], ["c"]):
            turn, said = await play(agent, *says(*words))
            assert (turn.outcome, said) == ("completed", words)
