"""A recording stays playable, though the driver has since learnt further requests."""

from meshkit.testing import replay
from tests.adapters.codex.fakes import completed, message, started
from tests.adapters.codex.rollouts import lines


def step(kind, frame):
    return {"step": kind, "at": 0, "data": lines(frame)}


def exchange(key, method, result):
    return [
        step("wrote", {"id": key, "method": method}),
        step("read", {"id": key, "result": result}),
    ]


def test_a_recording_from_before_the_gate_plays(tmp_path):
    header = {"provider": "codex", "command": ["codex"], "cwd": "/gone", "scratch": "/gone"}
    steps = [
        *exchange(1, "initialize", {}),
        step("wrote", {"method": "initialized"}),
        *exchange(2, "account/read", {}),
        *exchange(3, "thread/start", {"thread": {"id": "main"}}),
        {"step": "called", "at": 0, "method": "send", "arguments": ["hi"]},
        *exchange(4, "turn/start", {}),
        *(step("read", frame) for frame in (started(), message("m", "hello"), completed())),
    ]
    (file := tmp_path / "old.jsonl").write_text(lines({"recording": 1, **header}, *steps))
    events = [(event.id, event.text, event.reason) for event in replay(file)]
    assert events == [("T:start", None, None), ("m", "hello", None), ("T:end", None, "completed")]
