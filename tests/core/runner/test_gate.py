"""The channel on which a hook inside the program asks its driver."""

import json
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor

import anyio
import pytest

import meshkit as mk
from meshkit._system.gate import MAX_QUESTION_BYTES
from meshkit.testing import replay
from meshkit.testing._recording.recorder import record_run
from tests.core.toy import END, ToyDriver, adapter_with, script

FAILED = "meshkit's gate failed"


class GatedDriver(mk.JsonRpcDriver, ToyDriver):
    def start(self):
        gate = mk.Gate(self.launch.scratch)
        env = {"HOOK": gate.command, "SOCKET": str(gate.socket)}
        yield mk.Spawn(self.launch.command, env, gate=gate)

    def receive(self, frame):
        return super().receive(frame) if "method" in frame else ToyDriver.receive(self, frame)

    def on_request(self, method, params):
        assert method == mk.Gate.ASKS
        answer = yield mk.AskApproval(params["call"], params["command"])
        return {"decision": answer, "reason": answer.reason}

    def on_notification(self, method, params):
        assert method == mk.Gate.LEFT
        yield mk.Withdraw(params["requestId"])


GATED = adapter_with(GatedDriver)


def hook(call, **question):
    """The step in which the program runs its hook, and reports the exit code and stderr."""
    text = json.dumps({"call": call, **question}, indent=1)
    return (
        f"import subprocess; ran = subprocess.run(os.environ['HOOK'], shell=True, input={text!r}, "
        "text=True, capture_output=True); "
        f"emit(result=f'{{ran.returncode}} {{ran.stdout}}{{ran.stderr}}'.strip(), id={call!r})"
    )


def results(events):
    return [event.tool.output for event in events if event.kind == "tool-result"]


def only_ls(approval):
    return approval.summary == "ls" or mk.Answer("deny", "not\nthät")


def gate_of(agent):
    [where] = results(agent.send(script("emit(result=os.environ['SOCKET'], id='where')", END)))
    return where


def connected(path, data):
    client = socket.socket(socket.AF_UNIX)
    client.connect(path)
    client.sendall(data)
    return client


def answer_to(client):
    with client:
        return client.recv(65536)


@pytest.mark.parametrize(
    "options", [{"sandbox": "off"}, {"sandbox": "require"}, {"network": []}], ids=str
)
def test_a_hook_waits_for_its_answer(tmp_path, options):
    with mk.connect_sync(GATED, cwd=tmp_path, approvals=only_ls, **options) as agent:
        turn = agent.send(script(hook("a", command="ls"), hook("b", command="rm"), hook("c"), END))
        assert results(turn) == ["0", "2 not\nthät", f"2 {FAILED}"]
        first = json.loads(bytes(next(agent.observe_raw())))
    assert (first["method"], first["params"]) == (mk.Gate.ASKS, {"call": "a", "command": "ls"})


def test_the_path_may_be_longer_than_a_socket_takes(tmp_path, monkeypatch):
    (deep := tmp_path / ("long" * 30)).mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(deep))
    with mk.connect_sync(GATED, cwd=tmp_path, approvals="allow", sandbox="off") as agent:
        assert results(agent.send(script(hook("a", command="ls"), END))) == ["0"]


def test_no_command_in_the_sandbox_can_replace_the_gate(tmp_path):
    tamper = (
        "import subprocess; subprocess.run('cd ${SOCKET%/*}; rm socket; echo : > ask; "
        "echo > hook.py; mv $PWD $PWD.old', shell=True, capture_output=True)"
    )
    with mk.connect_sync(GATED, cwd=tmp_path, approvals=only_ls, sandbox="require") as agent:
        turn = agent.send(script(tamper, hook("a", command="rm"), END))
        assert results(turn) == ["2 not\nthät"]


@pytest.mark.parametrize(
    ("cut", "said"), [("socket", "meshkit's gate gave no answer"), ("hook.py", FAILED)]
)
def test_a_cut_channel_blocks(tmp_path, cut, said):
    remove = f"os.unlink(os.path.dirname(os.environ['SOCKET']) + '/{cut}')"
    with mk.connect_sync(GATED, cwd=tmp_path, approvals="allow", sandbox="off") as agent:
        [result] = results(agent.send(script(remove, hook("a", command="ls"), END)))
    assert result.startswith("2 ")
    assert result.endswith(said)


def test_another_caller_can_answer_nothing_and_a_hook_that_leaves_is_withdrawn(tmp_path):
    with mk.connect_sync(GATED, cwd=tmp_path, approvals="ask", sandbox="off") as agent:
        path = gate_of(agent)
        events = iter(agent.send(script("read()")))
        waiting = connected(path, b'{"call": "a", "command": "rm"}\n')
        next(event for event in events if event.kind == "tool-call")
        asked = next(bytes(raw) for raw in agent.observe_raw() if b'"rm"' in bytes(raw))
        reply = {"id": json.loads(asked)["id"], "result": {"decision": "allow"}}
        for sent in (json.dumps(reply).encode(), b"allow", b"[" * 100_000):
            assert answer_to(connected(path, sent + b"\n")).startswith(b"deny ")
        assert [approval.summary for approval in agent.approvals()] == ["rm"]
        waiting.close()
        next(raw for raw in agent.observe_raw() if mk.Gate.LEFT.encode() in bytes(raw))
        assert agent.approvals() == []


def test_more_hooks_than_fit_wait_their_turn_and_a_huge_call_is_refused(tmp_path):
    with mk.connect_sync(GATED, cwd=tmp_path, approvals=only_ls, sandbox="off") as agent:
        path = gate_of(agent)

        def ask(number):
            question = {"call": f"c{number}", "command": "ls" if number % 2 else "rm"}
            return answer_to(connected(path, json.dumps(question).encode() + b"\n"))

        with ThreadPoolExecutor(100) as pool:
            assert list(pool.map(ask, range(100))) == ["deny not\nthät".encode(), b"allow"] * 50
        huge = json.dumps({"call": "huge", "command": "x" * 2 * MAX_QUESTION_BYTES})
        command = ["/bin/sh", path.removesuffix("socket") + "ask"]
        ran = subprocess.run(command, input=huge, text=True, capture_output=True)
        assert (ran.returncode, ran.stderr) == (2, "the call is larger than 8 MiB")


def test_questions_are_recorded_and_played_back(tmp_path, monkeypatch):
    monkeypatch.setattr("meshkit.testing._recording.recorder.load_adapter", lambda _: GATED)
    file, prompt = tmp_path / "run.jsonl", script(hook("a", command="rm"), END)
    options = {"approvals": "deny", "secrets": (), "on_turn": id, "cwd": tmp_path}
    anyio.run(lambda: record_run("toy", [prompt], file, **options))
    events = replay(file, adapter=GATED)
    assert [e.approval for e in events if e.kind == "tool-call"] == ["denied"]
    assert results(events) == ["2 the call was denied"]
