import json
from pathlib import Path

import pytest

import meshkit as mk
from tests.adapters.acp.fakes import texts


def record(name, kind, text="", **fields):
    return {"uuid": name, "type": kind, "message": {"parts": [{"text": text}]}, **fields}


def store(ref, cwd, *records):
    path = Path.home() / ".qwen" / "projects" / "-w---" / "chats" / f"{ref}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    lines = (json.dumps(r | {"sessionId": ref, "cwd": str(cwd)}) for r in records)
    path.write_text("\ufeff" + "\r\n\r\n".join(lines) + '\r\n{"cut', encoding="utf-8")
    return path


def test_rewinds_apply_and_only_typed_prompts_open_turns(tmp_path):
    path = store(
        "s",
        tmp_path,
        record("1", "user", "one"),
        record("2", "user", "faster", subtype="mid_turn_user_message"),
        record("3", "user", "a task ended", subtype="notification"),
        record("4", "assistant", "a", usageMetadata={"totalTokenCount": 1}),
        record("5", "user", "gone"),
        record("6", "system", subtype="rewind", parentUuid="4"),
        record("7", "system", subtype="chat_compression"),
        {"uuid": "8", "type": "assistant"},
    )
    events = mk.read_history("qwen", file=path)
    assert texts(events, "user-message") == ["one", "faster"]
    assert [event.kind for event in events] == [
        *("turn-start", "user-message", "user-message", "system", "assistant-message"),
        *("context-compaction", "unknown", "turn-end"),
    ]


def test_projects_that_share_a_folder_are_told_apart_and_a_ref_is_no_pattern(tmp_path):
    for ref, name in (("a", "日本"), ("b", "中国")):
        (tmp_path / name).mkdir()
        store(ref, tmp_path / name, record("1", "user", name))
    listed = mk.list_conversations("qwen", cwd=tmp_path / "中国")
    assert [(c.ref, c.title) for c in listed] == [("b", "中国")]
    for ref in ("*", "../chats/a"):
        with pytest.raises(mk.ConversationNotFound):
            mk.read_history("qwen", ref)


def test_a_background_result_after_a_turn_opens_one_of_its_own(tmp_path):
    spent = {"usageMetadata": {"totalTokenCount": 1}}
    asked = [record("1", "user", "one"), record("2", "assistant", "started", **spent)]
    told = record("3", "user", "a task ended", subtype="notification")
    path = store("s", tmp_path, *asked, told, record("4", "assistant", "it worked", **spent))
    assert [event.kind for event in mk.read_history("qwen", file=path)[3:]] == [
        *("turn-end", "turn-start", "system", "assistant-message", "turn-end")
    ]
