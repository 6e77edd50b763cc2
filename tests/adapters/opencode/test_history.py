import json
from pathlib import Path

import pytest

import meshkit as mk

TOKENS = {"input": 70, "output": 6, "reasoning": 4, "cache": {"read": 20, "write": 10}}


def message(name, role, *parts, **info):
    numbered = [{"id": f"{name}.{n}", **part} for n, part in enumerate(parts)]
    return {"info": {"id": name, "role": role, **info}, "parts": numbered}


def text(words, **fields):
    return {"type": "text", "text": words, **fields}


def test_an_export_reads_with_each_replys_usage_and_a_cut_one_is_refused(tmp_path):
    step = {"type": "step-finish", "tokens": TOKENS, "cost": 0.25}
    messages = [
        message("1", "user", text("one"), text("a file's text", synthetic=True)),
        message("2", "assistant", text("a"), step, finish="tool-calls"),
        message("3", "user", {"type": "compaction", "auto": True}),
        message("4", "assistant", {"type": "new"}, text("b"), step, finish="stop"),
    ]
    export = tmp_path / "export.json"
    export.write_text("\ufeff" + json.dumps({"info": {"id": "s"}, "messages": messages}, indent=2))
    events = mk.read_history("opencode", file=export)
    assert [(event.kind, event.text) for event in events[1:-1]] == [
        ("user-message", "one"),
        ("system", "a file's text"),
        ("assistant-message", "a"),
        ("context-compaction", None),
        ("unknown", "new"),
        ("assistant-message", "b"),
    ]
    assert events[-1].usage == mk.Usage(220, 200, 20, 40, 20, 8, 0.5)
    export.write_bytes(export.read_bytes()[:-9])
    with pytest.raises(mk.HistoryError, match="cut short"):
        mk.read_history("opencode", file=export)


def test_a_missing_database_has_no_conversations_and_a_damaged_one_is_an_error():
    assert mk.list_conversations("opencode") == []
    with pytest.raises(mk.ConversationNotFound):
        mk.read_history("opencode", "s")
    (folder := Path.home() / ".local" / "share" / "opencode").mkdir(parents=True)
    (folder / "opencode.db").write_text("not a database" * 20)
    with pytest.raises(mk.HistoryError, match="opencode export"):
        mk.read_history("opencode", "s")


def test_a_retried_reply_and_a_summary_are_not_answers(tmp_path):
    start, step = {"type": "step-start"}, {"type": "step-finish", "tokens": TOKENS}
    messages = [
        message("1", "user", text(">", ignored=True), text("/etc is odd")),
        message("2", "assistant", start, text("al"), start, text("all"), step, finish="stop"),
        message("3", "user", {"type": "compaction"}),
        message("4", "assistant", text("so far"), step, summary=True, finish="stop"),
    ]
    (export := tmp_path / "a.json").write_text(
        json.dumps({"info": {"id": "s"}, "messages": messages})
    )
    events = mk.read_history("opencode", file=export)
    assert [event.text for event in events if event.text] == ["/etc is odd", "all", "/compact"]
