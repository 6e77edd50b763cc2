"""A small sample of each way in which a version of Pi has stored a conversation."""

import json

import pytest

from tests.adapters.pi.support import assistant, user
from tests.adapters.pi.test_history import HEADER, VARIANTS, read
from tests.adapters.real import outline


def said(*messages):
    return [{"type": "message", "message": message} for message in messages]


def chain(entries, parents=()):
    """Each entry follows the one before, but for those that `parents` gives another."""
    parents = {n: str(n - 1) if n else None for n in range(len(entries))} | dict(parents)
    return [entry | {"id": str(n), "parentId": parents[n]} for n, entry in enumerate(entries)]


ONE, TWO = said(user("one", 1), assistant("1", 2)), said(user("two", 3), assistant("2", 4))
THREE = said(user("three", 5), assistant("3", 6))
CALL = {"type": "toolCall", "id": "t", "name": "bash", "arguments": {"command": "false"}}
FAILED = {"role": "toolResult", "toolCallId": "t", "content": "", "isError": True, "timestamp": 3}
THOUGHT = {"type": "thinking", "thinking": "hm"}
SAMPLES = {
    "no ids": ([*ONE, *TWO], ["one", "1", "completed", "two", "2", "completed"]),
    "an abandoned branch": (
        chain([*ONE, *TWO, *THREE], {4: "1"}),
        ["one", "1", "completed", "three", "3", "completed"],
    ),
    "a compaction between turns": (
        chain([*ONE, {"type": "compaction", "summary": "so far"}, *TWO]),
        ["one", "1", "so far", "completed", "two", "2", "completed"],
    ),
    "an interrupt during thought": (
        chain(said(user("one", 1), assistant("", 2, "aborted", content=[THOUGHT]))),
        ["one", "hm", "aborted"],
    ),
    "a failed call": (
        chain([*said(user("one", 1), assistant("", 2, "toolUse", content=[CALL]), FAILED), TWO[1]]),
        ["one", "bash", "bash failed", "2", "completed"],
    ),
}


@pytest.mark.parametrize("name", SAMPLES)
def test_a_sample_reads_the_same_however_it_is_saved(name, tmp_path):
    entries, expected = SAMPLES[name]
    data = HEADER + "".join(f"{json.dumps(entry)}\n" for entry in entries).encode()
    for how, save in VARIANTS.items():
        assert outline(read(tmp_path / "a.jsonl", save(data))) == expected, how
