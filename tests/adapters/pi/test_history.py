import json
import tempfile
from datetime import UTC, datetime
from pathlib import Path

import anyio
import pytest
from hypothesis import given
from hypothesis import strategies as st

import meshkit as mk
from tests.adapters.pi.support import assistant, comparable, texts, user
from tests.adapters.real import of_kind
from tests.support import corpus

HEADER = b'{"type": "session", "version": 3, "id": "ref", "cwd": "/"}\n'
VARIANTS = {
    "plain": lambda data: data,
    "crlf": lambda data: data.replace(b"\n", b"\r\n"),
    "bom": lambda data: b"\xef\xbb\xbf" + data,
    "blank lines": lambda data: b"\n" + data.replace(b"\n", b"\n\n"),
    "cut last line": lambda data: data + b'{"type": "message", "id": "cu',
    "no last newline": lambda data: data.rstrip(),
}


def line(number, parent, message):
    stored = datetime.fromtimestamp(number, UTC).isoformat()
    entry = {"type": "message", "id": str(number), "parentId": parent and str(parent)}
    return json.dumps(entry | {"timestamp": stored, "message": message}).encode() + b"\n"


def exchange(number, parent, typed_at=None):
    """A prompt that is stored at second `number`, and its answer a second later."""
    prompt = line(number, parent, user(f"ask {number}", typed_at or number * 1000))
    return prompt + line(number + 1, number, assistant(f"say {number}", number * 1000))


def read(file, data):
    file.write_bytes(data)
    return mk.read_history("pi", file=file)


async def paged(file, limit):
    history, timeline = mk.open_history("pi", file=file), mk.Timeline()
    timeline.prepend(await history.page(limit=limit))
    while timeline.earlier:
        timeline.prepend(await history.page(before=timeline.earlier, limit=limit))
    return timeline.events


@given(st.lists(st.tuples(st.integers(0, 2), st.booleans()), max_size=25), st.integers(1, 9))
def test_pages_of_any_size_give_the_last_branch_with_steers_inside_their_turns(steps, limit):
    data, branch = HEADER, []
    for index, (back, steers) in enumerate(steps):
        number, branch = 2 * index + 1, branch[: max(0, len(branch) - back // 2)]
        parent = branch[-1][0] + 1 if branch else None
        steers = steers and parent is not None
        data += exchange(number, parent, parent * 1000 - 1 if steers else None)
        branch.append((number, steers))
    with tempfile.TemporaryDirectory() as folder:
        events = read(file := Path(folder, "file.jsonl"), data)
        assert comparable(anyio.run(paged, file, limit)) == comparable(events)
    assert texts(events, "user-message") == [f"ask {number}" for number, _ in branch]
    turns = sum(not steers for _, steers in branch)
    assert [event.reason for event in of_kind(events, "turn-end")] == ["completed"] * turns


def test_a_half_written_line_waits_and_a_garbage_line_is_reported(tmp_path):
    file = tmp_path / "file.jsonl"
    first, second = line(1, None, user("one", 1000)), line(2, 1, assistant("two", 2000))
    assert [e.text for e in read(file, HEADER + first + second[:40])] == [None, "one"]
    events = read(file, HEADER + first + second + b"garbage\n" + line(3, 2, user("three", 3000)))
    said = [e.text for e in events if e.kind.endswith("message")]
    assert said == ["one", "two", "three"]
    assert len(of_kind(events, "unknown")) == 1


def test_a_broken_entry_hides_nothing_before_it(tmp_path):
    data = HEADER + exchange(1, None) + line(3, 2, user("lost", 3000))[:50] + b"\n" + exchange(5, 3)
    assert texts(read(tmp_path / "file.jsonl", data), "user-message") == ["ask 1", "ask 5"]


def test_a_missing_entry_is_reported(tmp_path):
    events = read(tmp_path / "file.jsonl", HEADER + exchange(1, None) + exchange(5, 4))
    assert "gap" in texts(events, "unknown")[0]


@pytest.mark.parametrize("data", [b"", b'{"type": "user"}\n', HEADER.decode().encode("utf-16")])
def test_a_file_that_is_not_pis_is_refused(tmp_path, data):
    with pytest.raises(mk.HistoryError, match="session header"):
        read(tmp_path / "file.jsonl", data)


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("sample", corpus("pi"), ids=lambda sample: sample["file"].name)
def test_real_files_read_to_their_expected_values(sample, variant, tmp_path):
    events = read(tmp_path / "file.jsonl", VARIANTS[variant](sample["file"].read_bytes()))
    found = {
        "first_user_text": texts(events, "user-message")[0][:60],
        "last_assistant_text": texts(events, "assistant-message")[-1][:60],
        "tool_calls": len(of_kind(events, "tool-call")),
    }
    assert sample["expect"].items() <= found.items()
    assert not of_kind(events, "unknown")
    assert len(of_kind(events, "turn-end")) == len(of_kind(events, "user-message"))
    for tool in (event.tool for event in of_kind(events, "tool-call")):
        assert tool.kind != "other"
        assert tool.command or tool.paths
    assert all(event.model for event in of_kind(events, "turn-end"))
