"""Settled history, read from rollout files with no program installed."""

import os

import anyio
import pytest
from hypothesis import given
from hypothesis import strategies as st

import meshkit as mk
from tests.adapters.codex.rollouts import (
    answer,
    event,
    item,
    lines,
    record,
    said,
    store,
    tokens,
    turn,
    uuid,
)
from tests.support import corpus

VARIANTS = {
    "plain": lambda data: data,
    "crlf": lambda data: data.replace(b"\n", b"\r\n"),
    "bom": lambda data: b"\xef\xbb\xbf" + data,
    "blank-lines": lambda data: b"\n" + data.replace(b"\n", b"\n\n"),
    "cut-last-line": lambda data: data + b'{"type":"event_msg","payl',
}


def read(moment):
    return mk.read_history("codex", uuid(moment))


def spent(events):
    return sum(each.usage.total for each in events if each.usage)


def texts(events, kind="assistant-message"):
    return [each.text for each in events if each.kind == kind]


def spawn(call, child):
    return item("CollabAgentToolCall", call, tool="spawn_agent", receiver_thread_ids=[uuid(child)])


def pointer(moment, path):
    return {"thread_id": uuid(moment), "end_byte_offset": path.stat().st_size}


async def paged(moment, limit):
    history = mk.open_history("codex", uuid(moment))
    page = await history.page(limit=limit)
    events = list(page.events)
    while page.next_cursor:
        page = await history.page(before=page.next_cursor, limit=limit)
        events[:0] = page.events
    return events


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("entry", corpus("codex"), ids=lambda entry: entry["file"].stem)
def test_real_transcripts_read_to_their_expected_values(entry, variant, tmp_path):
    file = tmp_path / "copy.jsonl"
    file.write_bytes(VARIANTS[variant](entry["file"].read_bytes()))
    events = mk.read_history("codex", file=file)
    found = {
        "first_user_text": texts(events, "user-message")[0][:60],
        "last_assistant_text": texts(events)[-1][:60],
        "tool_calls": len(texts(events, "tool-call")),
    }
    assert {key: found[key] for key in entry["expect"]} == entry["expect"]
    assert texts(events, "unknown") == []
    shells = [each.tool for each in events if each.tool and each.tool.name == "shell"]
    assert all(tool.command and tool.kind in ("execute", "read", "search") for tool in shells)


def test_a_half_written_line_waits_and_a_garbage_line_is_reported():
    path = store(1, event("task_started", turn_id="T"), answer("a", "one"))
    second = lines(answer("b", "two"))
    with path.open("a", buffering=1) as file:
        print(second[:30], end="", file=file, flush=True)
        assert [each.kind for each in read(1)] == ["turn-start", "assistant-message"]
        file.write(second[30:] + "garbage\n" + lines(answer("c", "three")))
    assert texts(read(1)) == ["one", "two", "three"]
    assert len(texts(read(1), "unknown")) == 1


def test_a_fork_that_copies_its_parent_spends_only_its_own_tokens():
    shared = [
        *turn(2, tokens(100, 100), tokens(100, 100)),
        *turn(3, tokens(100, 100), tokens(150, 50)),
    ]
    store(1, *shared)
    store(4, *shared, *turn(5, tokens(150, 50), tokens(180, 30)), forked_from_id=uuid(1))
    assert (spent(read(1)), spent(read(4))) == (150, 30)


def test_a_fork_from_before_turns_had_ids_spends_only_its_own_tokens():
    copied = [said("user", "one"), tokens(150, 150), said("assistant", "a")]
    own = [said("user", "two"), tokens(180, 30), said("assistant", "b")]
    own = [each | {"timestamp": "2026-01-02T03:05:00.000Z"} for each in own]
    store(2, *copied, *own, forked_from_id=uuid(1), timestamp=copied[0]["timestamp"])
    assert (texts(read(2)), spent(read(2))) == (["a", "b"], 30)


def test_a_fork_that_points_at_its_parent_shows_it_only_up_to_the_fork():
    parent = store(1, *turn(2, answer("a", "shared"), tokens(150, 150)))
    own = turn(4, tokens(150, 150), answer("b", "own"), tokens(180, 30))
    fork = store(3, *own, history_base=pointer(1, parent))
    store(6, history_base=pointer(3, fork))
    with parent.open("a") as file:
        file.write(lines(*turn(5, answer("c", "later"))))
    assert (texts(read(3)), spent(read(3))) == (["shared", "own"], 30)
    assert (texts(read(6)), spent(read(6))) == (["shared", "own"], 0)
    parent.unlink()
    assert texts(read(3)) == ["own"]
    assert "Earlier turns can't be shown" in texts(read(3), "system")[0]


def test_subagents_nest_without_the_context_that_they_were_given():
    store(1, *turn(2, spawn("outer", 3), spawn("lost", 9), tokens(100, 100)))
    copied = turn(2, said("user", "the parent's prompt"))
    own = turn(4, spawn("inner", 5), answer("a"), tokens(10, 10))
    store(3, *copied, *own, forked_from_id=uuid(1))
    store(5, *turn(6, answer("b"), spawn("loop", 1), tokens(1, 1)))
    events = read(1)
    parents = {each.id: each.parent_id for each in events}
    assert [parents[name] for name in ("inner", "a", "b")] == ["outer", "outer", "inner"]
    assert parents[f"{uuid(9)}:gap"] == "lost"
    assert (spent(events), texts(events, "user-message")) == (111, [])
    assert len(texts(events, "turn-end")) == 1


def test_a_file_with_no_turn_marks_has_a_turn_for_each_prompt():
    context = said("user", "<environment_context>here</environment_context>")
    exchange = [said("user", "ok"), said("assistant", "fine")]
    store(1, context, *exchange, *exchange)
    one_turn = ["turn-start", "user-message", "assistant-message", "turn-end"]
    assert [each.kind for each in read(1)] == ["system", *one_turn, *one_turn]
    assert anyio.run(paged, 1, 1) == read(1)


def test_a_turn_that_a_crash_cut_short_ends_when_the_next_begins():
    store(1, *turn(2)[:1], *turn(3))
    assert [each.reason for each in read(1) if each.reason] == ["aborted", "completed"]


@given(st.lists(st.lists(st.integers(0, 3), max_size=3), max_size=5), st.integers(1, 6))
def test_pages_of_any_size_give_the_same_events_and_count_each_token_once(turns, limit):
    records, total, last = [], 0, 0
    for moment, amounts in enumerate(turns, 2):
        inside = [answer(f"m{moment}")]
        for amount in amounts:
            total, last = total + amount, amount or last
            inside.append(tokens(total, last))
        records += turn(moment, *inside)
    store(1, *records)
    events = anyio.run(paged, 1, limit)
    assert (events, spent(events)) == (read(1), total)


FIELDS = ["id", "turn_id", "call_id", "content", "role", "output", "error", "command", "name"]
FIELDS += ["changes", "tool", "kind", "message", "text", "total_token_usage", "input_tokens"]
KINDS = ["item_completed", "task_started", "task_complete", "turn_aborted", "token_count"]
KINDS += ["message", "function_call", "function_call_output", "reasoning", "UserMessage"]
KINDS += ["CommandExecution", "FileChange", "CollabAgentToolCall", "SubAgentActivity"]
JUNK = st.recursive(
    st.none() | st.integers(-1, 9) | st.sampled_from(["", "user", "assistant", "spawn_agent"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(FIELDS), inner),
    max_leaves=4,
)
TYPED = st.fixed_dictionaries({"type": st.sampled_from(KINDS)} | dict.fromkeys(FIELDS, JUNK))


@given(st.sampled_from(["event_msg", "response_item"]), TYPED, TYPED, JUNK)
def test_a_malformed_record_costs_no_other(kind, payload, inner, info):
    store(1, *turn(2, record(kind, **payload, item=inner, info=info)), *turn(3, answer("a", "end")))
    assert texts(read(1))[-1] == "end"


@pytest.mark.anyio
async def test_the_latest_page_of_a_huge_history_reads_only_its_end(monkeypatch):
    path = store(1, *turn(2, said("user", "first")))
    with path.open("r+") as file:
        file.seek(500 * 1024 * 1024)
        file.write("\n")
        for moment in range(3, 100):
            file.write(lines(*turn(moment, answer(f"m{moment}"), tokens(moment, 1))))
    sizes, pread = [], os.pread

    def watch(descriptor, size, offset):
        sizes.append(size)
        return pread(descriptor, size, offset)

    monkeypatch.setattr(os, "pread", watch)
    page = await mk.open_history("codex", uuid(1)).page()
    assert page.events[-2].id == "m99"
    assert 0 < sum(sizes) < 4 * 1024 * 1024


@pytest.mark.parametrize("ref", ["*", "../sessions", uuid(2), uuid(1)[-12:]])
def test_a_ref_is_never_a_pattern_or_a_path(ref):
    store(1, *turn(2))
    with pytest.raises(mk.ConversationNotFound):
        mk.read_history("codex", ref)


def test_a_file_that_codex_has_only_just_made_counts_as_not_stored():
    store(1).write_text('{"timestamp"')
    with pytest.raises(mk.ConversationNotFound, match="nothing"):
        read(1)


def test_what_cannot_be_read_is_an_error(tmp_path):
    path = store(1, *turn(2))
    path.rename(path.with_suffix(".jsonl.zst"))
    with pytest.raises(mk.HistoryError, match="can't unpack"):
        read(1)
    (other := tmp_path / "other.jsonl").write_text(lines({"type": "user", "uuid": "u"}))
    with pytest.raises(mk.HistoryError, match="no Codex conversation"):
        mk.read_history("codex", file=other)


def test_listing_gives_this_directorys_conversations_without_subagents(tmp_path):
    context = said("user", "# AGENTS.md instructions for here")
    store(1, *turn(2, context, said("user", "Fix\nthe bug")), cwd=str(tmp_path))
    store(3, *turn(4), cwd="/elsewhere")
    store(5, *turn(6), cwd=str(tmp_path), source={"subagent": {}})
    store(7).write_bytes(b"\xff\xfe")
    listed = mk.list_conversations("codex", cwd=tmp_path)
    assert [(each.ref, each.title) for each in listed] == [(uuid(1), "Fix the bug")]
