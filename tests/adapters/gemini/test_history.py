import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import meshkit as mk
from meshkit_adapters.gemini._log import Log
from tests.adapters.acp.fakes import outline, texts, tools
from tests.support import corpus

HEADER = {"sessionId": "abcdef12-0000", "projectHash": "h", "kind": "main"}
CONTEXT = {"id": "c", "type": "user", "content": [{"text": "<session_context>x</session_context>"}]}
SAVED_AS = {
    "as it is": lambda data: data,
    "CRLF": lambda data: data.replace(b"\n", b"\r\n"),
    "BOM": lambda data: b"\xef\xbb\xbf" + data,
    "blank lines": lambda data: b"\n" + data.replace(b"\n", b"\n\n"),
    "cut last line": lambda data: data.rstrip()[:-1],
}


def user(name, text):
    return {"id": name, "type": "user", "content": [{"text": text}]}


def reply(name, text, **fields):
    return {"id": name, "type": "gemini", "content": text, **fields}


def write(path, *records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{json.dumps(record)}\n" for record in (HEADER, *records)))
    return path


@pytest.fixture
def read(tmp_path):
    return lambda *records: mk.read_history("gemini", file=write(tmp_path / "a.jsonl", *records))


def test_the_last_write_wins_rewinds_apply_and_context_is_no_prompt(read):
    events = read(
        {"$set": {"messages": [CONTEXT]}},
        *(user("1", "one"), reply("2", "draft"), reply("2", "final")),
        *(user("3", "two"), reply("4", "gone"), {"$rewindTo": "3"}),
    )
    assert [(event.kind, event.text) for event in events] == [
        ("system", CONTEXT["content"][0]["text"]),
        ("turn-start", None),
        ("user-message", "one"),
        ("assistant-message", "final"),
        ("turn-end", None),
    ]


def test_an_old_file_of_one_object_reads_like_a_log_and_both_are_found(tmp_path):
    messages = [user("1", "one"), reply("2", "two")]
    project = Path.home() / ".gemini" / "tmp" / "project"
    log = write(project / "chats" / "session-1-abcdef12.jsonl", *messages)
    (project / ".project_root").write_text(str(tmp_path))
    old = HEADER | {"sessionId": "old", "messages": messages}
    log.with_name("session-0-old.json").write_text(json.dumps(old, indent=2))
    listed = mk.list_conversations("gemini", cwd=tmp_path)
    assert {(c.ref, c.title) for c in listed} == {("old", "one"), (HEADER["sessionId"], "one")}
    for conversation in listed:
        assert texts(mk.read_history("gemini", conversation.ref, cwd=tmp_path)) == ["two"]
    for ref in ("abcdef12", "abcdef12-9999", "*", "../chats/session-0-old"):
        with pytest.raises(mk.ConversationNotFound):
            mk.read_history("gemini", ref, cwd=tmp_path)


def test_a_prompt_of_only_a_picture_has_a_turn_of_its_own(read):
    picture = user("3", "") | {"content": [{"inlineData": {"mimeType": "image/png", "data": ""}}]}
    events = read(user("1", "one"), reply("2", "a"), picture, reply("4", "b"))
    assert (len(texts(events, "turn-end")), texts(events)) == (2, ["a", "b"])


def test_a_prompt_that_was_taken_back_keeps_its_id_to_itself(read):
    first = read(user("1", "go"), reply("2", "a"))
    again = read(
        user("1", "go"), {"$patch": {"removeIds": ["1"]}}, user("3", "go"), reply("4", "a")
    )
    assert texts(again, "user-message") == ["go"]
    assert not {event.id for event in first} & {event.id for event in again}


SUMMARY = [user("s", "<state_snapshot>so far"), reply("t", "Got it."), user("u", "one")]


@pytest.mark.parametrize(
    "compaction",
    [[{"$set": {"messages": SUMMARY}}], [*SUMMARY, {"$patch": {"removeIds": ["1", "2"]}}]],
    ids=["as a new list", "as a patch"],
)
def test_a_compaction_hides_no_turn_and_repeats_none(read, compaction):
    events = read(user("1", "one"), reply("2", "a"), *compaction, user("3", "two"), reply("4", "b"))
    assert (texts(events, "user-message"), texts(events)) == (["one", "two"], ["a", "b"])
    assert texts(events, "context-compaction") == ["<state_snapshot>so far"]


def test_thoughts_are_counted_as_output_and_a_running_turn_stays_open(read):
    tokens = {"input": 100, "output": 10, "cached": 20, "thoughts": 30}
    running = reply("4", "", toolCalls=[{"id": "c", "name": "ls", "status": "scheduled"}])
    events = read(user("1", "one"), reply("2", "a", tokens=tokens), user("3", "two"), running)
    assert [e.usage for e in events if e.usage] == [mk.Usage(140, 100, 40, 20, reasoning=30)]
    assert events[-1].kind == "tool-call"


def test_records_of_the_wrong_shape_are_reported_and_the_rest_is_read(read):
    broken = [reply("2", "", toolCalls=7), {"id": "3", "type": "new"}, {"what": 1}]
    events = read(user("1", "one"), *broken, reply("4", "fine"))
    assert (len(texts(events, "unknown")), texts(events)) == (3, ["fine"])


names = st.sampled_from("abcd")
edits = st.one_of(
    st.builds(user, names, st.text("xy", min_size=1, max_size=2)),
    st.builds(lambda name: {"$rewindTo": name}, names),
)


@given(st.lists(edits, max_size=20))
def test_folding_writes_and_rewinds_gives_what_a_plain_list_would(records):
    expected = []
    for record in records:
        ids = [message["id"] for message in expected]
        if record.get("$rewindTo") in ids:
            del expected[ids.index(record["$rewindTo"]) :]
        elif record.get("id") in ids:
            expected[ids.index(record["id"])] = record
        elif "id" in record:
            expected.append(record)
    log = Log([mk.HistoryEntry(b"", str(n), record) for n, record in enumerate(records)])
    assert [message.record for message in log.messages if message.state == "said"] == expected


@pytest.mark.parametrize("saved", SAVED_AS)
@pytest.mark.parametrize("entry", corpus("gemini"), ids=lambda entry: entry["file"].name)
def test_real_files_read_to_their_expected_values(entry, saved, tmp_path):
    (copy := tmp_path / entry["file"].name).write_bytes(SAVED_AS[saved](entry["file"].read_bytes()))
    if (saved, copy.suffix) == ("cut last line", ".json"):
        with pytest.raises(mk.HistoryError, match="cut short"):
            mk.read_history("gemini", file=copy)
        return
    events = mk.read_history("gemini", file=copy)
    found = {
        "first_user_text": texts(events, "user-message")[0][:60],
        "last_assistant_text": texts(events)[-1][:60],
        "tool_calls": len(tools(events, "tool-call")),
    }
    assert {key: found[key] for key in entry["expect"]} == entry["expect"]
    assert (texts(events, "unknown"), len(tools(events))) == ([], found["tool_calls"])
    assert outline(events) == outline(mk.read_history("gemini", file=entry["file"]))
