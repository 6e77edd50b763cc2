"""Stored conversations."""

import json
import shutil
from pathlib import Path
from uuid import uuid4

import anyio
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

import meshkit as mk
from tests.adapters.claude_code import frames as f
from tests.adapters.real import content, of_kind
from tests.support import corpus

SAVED_AS = {
    "clean": lambda data: data,
    "crlf": lambda data: data.replace(b"\n", b"\r\n"),
    "bom": lambda data: b"\xef\xbb\xbf" + data,
    "blank lines": lambda data: b"\n" + data.replace(b"\n", b"\n\n"),
    "cut last line": lambda data: data + b'{"type":"user","message":{"content":"cu',
}


def lines(*records):
    return "".join(f"{json.dumps(record)}\n" for record in records)


def store(file, *records):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(lines(*records))
    return file


def read(file):
    return mk.read_history("claude-code", file=file)


def texts(events):
    return [event.text for event in events if event.text and not event.tool]


async def paged(file, limit):
    history, events, before = mk.open_history("claude-code", file=file), [], None
    while True:
        page = await history.page(before=before, limit=limit)
        events[:0] = page.events
        if (before := page.next_cursor) is None:
            return events


@pytest.fixture
def file(tmp_path):
    return tmp_path / "conversation.jsonl"


def test_lossy_folder_names_neither_hide_nor_mix_conversations(tmp_path):
    base, refs = tmp_path.resolve(), {}
    prefix = "".join(c if c.isalnum() else "-" for c in str(base))
    folders = {"my_app.v2 x": "-my-app-v2-x", "日本": "---", "中国": "---", "🙂": "---"}
    for name, folder in folders.items():
        (base / name).mkdir()
        refs[name] = str(uuid4())
        stored = Path.home() / ".claude/projects" / (prefix + folder) / f"{refs[name]}.jsonl"
        store(stored, {"type": "mode"}, f.user(f"in {name}", cwd=str(base / name)))
    for name, ref in refs.items():
        listed = mk.list_conversations("claude-code", cwd=base / name)
        assert [(found.ref, found.title) for found in listed] == [(ref, f"in {name}")]
        assert texts(mk.read_history("claude-code", ref)) == [f"in {name}"]


def test_a_half_written_record_waits_and_a_garbage_line_is_reported(file):
    second = lines(f.assistant("two"))
    file.write_text(lines(f.user("one")) + second[:30])
    assert texts(read(file)) == ["one"]
    file.write_text(f"{file.read_text()}{second[30:]}garbage\n{lines(f.user('three'))}")
    assert texts(read(file)) == ["one", "two", "a line that is not a JSON object", "three"]


def test_compaction_and_parallel_calls_lose_nothing(file):
    calls = [f.tool_use(call, message="m") for call in "ab"]
    results = [
        f.tool_result(c, parentUuid=call["uuid"]) for c, call in zip("ab", calls, strict=True)
    ]
    store(
        file,
        *(f.user("one"), f.assistant("1"), f.user("two"), f.assistant("2")),
        f.system("compact_boundary"),
        *(f.user("three", parentUuid="gone"), *calls, *results, f.assistant("3")),
    )
    events = read(file)
    assert texts(events) == ["one", "1", "two", "2", "three", "3"]
    assert len(of_kind(events, "context-compaction")) == 1
    assert [event.id for event in of_kind(events, "tool-result")] == ["a:result", "b:result"]
    assert [event.reason for event in of_kind(events, "turn-end")] == ["completed"] * 3


def test_a_messages_usage_is_counted_once(file):
    usages = [{"input_tokens": 100, "output_tokens": output} for output in (1, 1, 40)]
    store(file, f.user("hi"), *(f.assistant("part", message="m", usage=u) for u in usages))
    assert [event.usage for event in read(file) if event.usage] == [mk.Usage(140, 100, 40)]


def test_a_lone_surrogate_is_repaired_in_events_and_kept_in_records(file):
    store(file, f.user("hi"), f.tool_use("t"), f.tool_result("t", "a\udcb2b"))
    assert read(file)[-1].tool.output == "a\ufffdb"
    records = anyio.run(mk.open_history("claude-code", file=file).records)
    assert b"".join(map(bytes, records)) == file.read_bytes()


def test_a_turn_ends_only_once_something_shows_that_it_has(file):
    unfinished = [f.user("one"), f.tool_use("t")]
    assert of_kind(read(store(file, *unfinished)), "turn-end") == []
    (end,) = of_kind(read(store(file, *unfinished, f.user("two"))), "turn-end")
    assert end.reason == "aborted"
    assert (
        read(store(file, f.user("one"), f.assistant("cut", stop="max_tokens")))[-1].reason
        == "length"
    )


def test_the_latest_page_of_a_huge_history_reads_only_its_end(file):
    with file.open("w") as opened:
        opened.write(lines(f.user("first")))
        opened.seek(500_000_000)  # A hole, so the test needs no disk.
        opened.write("\n")
        for n in range(2000):
            opened.write(lines(f.user(f"ask {n}"), f.assistant(f"answer {n}")))
    history = mk.open_history("claude-code", file=file)
    anyio.run(history.page)  # Modules load now, and not while we count.

    def bytes_read():
        return psutil.Process().io_counters().read_chars

    before = bytes_read()
    page = anyio.run(history.page)
    assert 0 < bytes_read() - before < 1_000_000
    assert texts(page.events)[-2:] == ["ask 1999", "answer 1999"]


PIECES = {
    "prompt": lambda n: [f.user(f"ask {n}")],
    "answer": lambda n: [f.assistant(f"answer {n}")],
    "tool": lambda n: [f.tool_use(f"t{n}"), f.tool_result(f"t{n}")],
    "steer": lambda n: [
        {"type": "attachment", "attachment": {"type": "queued_command", "prompt": f"steer {n}"}}
    ],
    "interrupt": lambda n: [f.user("[Request interrupted by user]")],
    "error": lambda n: [f.assistant("API Error", isApiErrorMessage=True)],
    "notification": lambda n: [f.user("ended", origin={"kind": "task-notification"})],
    "compact": lambda n: [
        f.system("compact_boundary", compactMetadata={"trigger": "manual"}),
        f.user("summary", isCompactSummary=True),
        f.user("<command-name>/compact</command-name>"),
        f.user("<local-command-stdout>Compacted</local-command-stdout>"),
    ],
    "noise": lambda n: [{"type": "api-request"}],
}


@given(st.lists(st.sampled_from(sorted(PIECES)), max_size=20), st.integers(1, 6))
def test_pages_of_any_size_give_the_same_whole_turns(tmp_path_factory, kinds, limit):
    kinds = ["prompt", *kinds, "prompt", "answer"]
    records = [record for n, kind in enumerate(kinds) for record in PIECES[kind](n)]
    file = store(tmp_path_factory.getbasetemp() / "paged.jsonl", *records)
    whole = read(file)
    assert list(map(content, anyio.run(paged, file, limit))) == list(map(content, whole))
    marks = [event.id for event in whole if event.kind in ("turn-start", "turn-end")]
    assert marks[1::2] == [start.replace(":start", ":end") for start in marks[::2]]
    assert len(of_kind(whole, "user-message")) == sum(
        map(kinds.count, ["prompt", "steer", "compact"])
    )


KEYS = st.sampled_from(
    [
        *("type", "message", "content", "id", "text", "tool_use_id", "usage", "attachment"),
        *("origin", "kind", "uuid", "isSidechain", "subtype", "parent_tool_use_id", "name"),
    ]
)
WORDS = st.sampled_from(["user", "assistant", "system", "text", "tool_use", "tool_result", ""])
VALUES = st.recursive(
    WORDS | st.none() | st.integers(0, 2),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=4),
)


@given(st.sampled_from([f.user, f.assistant]), VALUES, st.dictionaries(KEYS, VALUES, max_size=3))
def test_a_malformed_record_never_hides_the_others(tmp_path_factory, make, body, fields):
    records = [f.user("before"), make(body) | fields, f.user("after")]
    shown = texts(read(store(tmp_path_factory.getbasetemp() / "malformed.jsonl", *records)))
    assert (shown[0], shown[-1]) == ("before", "after")


@pytest.mark.parametrize("entry", corpus("claude-code"), ids=lambda entry: entry["file"].name)
def test_the_corpus_reads_to_its_expected_values_however_it_is_saved(entry, tmp_path):
    source = entry["file"]
    if (subagents := source.with_suffix("")).is_dir():
        shutil.copytree(subagents, tmp_path / subagents.name)
    clean = read(source)
    own = [event for event in clean if event.parent_id is None]
    found = {
        "first_user_text": of_kind(own, "user-message")[0].text[:60],
        "last_assistant_text": of_kind(own, "assistant-message")[-1].text[:60],
        "tool_calls": len(of_kind(own, "tool-call")),
    }
    assert entry["expect"].items() <= found.items()
    assert of_kind(clean, "unknown") == []
    for tool in (event.tool for event in of_kind(clean, "tool-call")):
        assert (tool.kind == "execute") == (tool.name == "Bash") == bool(tool.command)
        assert (tool.name in ("Edit", "Write")) == any(change.diff for change in tool.changes)
        assert tool.paths or tool.kind not in ("read", "edit")
    assert any(event.model for event in clean)
    delegations = {e.id for e in of_kind(own, "tool-call") if e.tool.name in ("Agent", "Task")}
    assert {event.parent_id for event in clean} == {None, *delegations}
    for name, save in SAVED_AS.items():
        (tmp_path / source.name).write_bytes(save(source.read_bytes()))
        assert list(map(content, read(tmp_path / source.name))) == list(map(content, clean)), name
