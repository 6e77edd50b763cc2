"""Masking a tape, reading a recording's file, and playing its sleeps back."""

import itertools
import json
import time

import anyio
import pytest
from hypothesis import given
from hypothesis import strategies as st

import meshkit as mk
from meshkit.testing import replay
from meshkit.testing._recording.masking import Masker
from meshkit.testing._recording.recorder import record_run
from meshkit.testing._recording.tape import Received
from tests.core.toy import TOY, ToyDriver, adapter_with

KEY = "sk-ant-" + "a1B2" * 8
TEXT = f"Use {KEY} or hunter2 in /home/alice/app, not /home/alicia; ask al@example.org now"
MASKED = "Use [masked] or [masked] in /home/user/app, not /home/alicia; ask [masked] now"
CUTS = st.sets(st.integers(1, len(TEXT) - 1))
LINES = [
    {"recording": 1, "provider": "toy", "command": ["toy"], "cwd": "/gone", "scratch": "/gone"},
    {"step": "called", "at": 0, "method": "send", "arguments": ["hi"]},
    {"step": "read", "at": 0, "data": '{"id":"m","say":"hello"}\n'},
    {"step": "exited", "at": 0, "code": 1},
]
FILE = "".join(f"{json.dumps(line)}\n" for line in LINES)


def mask(records):
    tape = Masker(["hunter2"], ["/home/alice"]).tape([Received(0, data) for data in records])
    return [step.data for step in tape]


def mask_frames(frames):
    return [json.loads(data) for data in mask(f"{json.dumps(f)}\n".encode() for f in frames)]


def pieces(cuts):
    return [TEXT[a:b] for a, b in itertools.pairwise([0, *sorted(cuts), len(TEXT)])]


@given(CUTS)
def test_secrets_are_masked_however_two_messages_are_split_and_interleaved(cuts):
    frames = []
    for piece in pieces(cuts):
        frames += [
            {"id": "ours", "delta": {"text": piece}},
            {"id": "other", "delta": {"text": " "}},
        ]
    masked = mask_frames(frames)
    assert "".join(f["delta"]["text"] for f in masked if f["id"] == "ours") == MASKED


@given(CUTS)
def test_secrets_are_masked_however_a_terminal_splits_them(cuts):
    assert b"".join(mask(piece.encode() for piece in pieces(cuts))).decode() == MASKED


def test_a_growing_snapshot_never_shows_much_of_a_secret():
    masked = mask_frames({"so_far": f"is {KEY} ok"[:size]} for size in range(1, len(KEY) + 7))
    assert KEY[:8] not in json.dumps(masked)


def test_keys_secret_fields_and_folder_names_are_masked():
    frame = {"/home/alice/a": 1, "accessToken": "x", "file": "projects/-home-alice-app", "n": 2}
    assert mask_frames([frame]) == [
        {"/home/user/a": 1, "accessToken": "[masked]", "file": "projects/-home-user-app", "n": 2}
    ]


def test_a_record_with_no_secret_keeps_its_bytes():
    records = [b'{ "a": 1.50, "b": "\\u00e9" }\r\n', b"\xff not JSON\n"]
    assert mask(records) == records


@pytest.mark.parametrize("text", [FILE, "\ufeff" + FILE.replace("}\n", "}\r\n\r\n"), FILE.rstrip()])
def test_a_recording_replays_however_it_was_saved(text, tmp_path):
    (file := tmp_path / "run.jsonl").write_text(text, newline="")
    _, message, end = replay(file, adapter=TOY)
    assert (message.text, end.reason) == ("hello", "error")


@pytest.mark.parametrize(
    ("data", "says"),
    [(FILE[:-9].encode(), "line 4"), (b"", "is empty"), (FILE.encode("utf-16"), "not UTF-8")],
)
def test_a_damaged_recording_names_the_cause(data, says, tmp_path):
    (file := tmp_path / "run.jsonl").write_bytes(data)
    with pytest.raises(mk.InvalidOption, match=says):
        replay(file, adapter=TOY)


class SleepyDriver(ToyDriver):
    def send(self, text):
        yield mk.TurnStarted()
        yield mk.Sleep(1)
        yield mk.Message("nap", "awake")


@pytest.mark.parametrize(
    ("woke", "order"),
    [
        ({"sleep": 0, "seconds": 1}, ["hello", "awake"]),
        ({"sleep": 0, "seconds": 4}, ["awake", "hello"]),
        ({"sleep": 7, "seconds": 1}, ["awake", "hello"]),
    ],
    ids=["taped", "another length", "another sleep"],
)
def test_a_sleep_ends_where_it_was_taped_or_else_by_the_clock(woke, order, tmp_path):
    header, send, read, _ = LINES
    lines = [header, send, read | {"at": 2}, {"step": "woke", "at": 5, **woke}]
    (file := tmp_path / "run.jsonl").write_text("\n".join(map(json.dumps, lines)))
    events = replay(file, adapter=adapter_with(SleepyDriver))
    assert [event.text for event in events if event.kind == "assistant-message"] == order


@pytest.mark.anyio
async def test_a_terminal_run_on_a_busy_machine_replays_as_it_went(tmp_path):
    async def make_every_timer_late():
        while True:
            time.sleep(0.03)
            await anyio.sleep(0.001)

    file, turns = tmp_path / "run.jsonl", []
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(make_every_timer_late)
        await record_run(
            "terminal",
            ["echo one", "echo two"],
            file,
            approvals="deny",
            secrets=(),
            on_turn=turns.append,
            command=["sh"],
            cwd=tmp_path,
        )
        tasks.cancel_scope.cancel()
    events = replay(file)
    answers = [event.text for event in events if event.kind == "assistant-message"]
    assert answers == [turn.text for turn in turns] == ["one", "two"]
    assert [event.reason for event in events if event.kind == "turn-end"] == ["completed"] * 2


@pytest.mark.anyio
async def test_a_turn_that_meshkit_failed_replays_as_failed(tmp_path):
    await record_run(
        "demo",
        ["[[loop [[run true]]]]"],
        file := tmp_path / "run.jsonl",
        approvals="allow",
        secrets=(),
        on_turn=lambda _: None,
        cwd=tmp_path,
        budget=mk.Budget(tool_calls=2),
    )
    end = replay(file)[-1]
    assert (end.reason, end.diagnostic.code) == ("error", "over-budget")
