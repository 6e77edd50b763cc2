"""A small sample of each way in which a version of Claude Code has stored a conversation."""

import pytest

from tests.adapters.claude_code import frames as f
from tests.adapters.claude_code.test_history import SAVED_AS, read, store
from tests.adapters.real import outline

PICTURE = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AA=="}}
TASK = {"type": "tool_use", "id": "t", "name": "Task", "input": {"prompt": "count"}}
SPENT = {"input_tokens": 7, "output_tokens": 2}
REJECTED = [{"type": "tool_result", "tool_use_id": "t", "content": "No.", "is_error": True}]
SAMPLES = {
    "a subagent in the same file, and no stop reasons": (
        [
            *(f.user("ask"), f.assistant([TASK], stop=None)),
            f.user("count", isSidechain=True, uuid="s"),
            f.assistant("three", stop=None, isSidechain=True, parentUuid="s"),
            *(f.tool_result("t"), f.assistant("answer", stop=None)),
        ],
        ["ask", "Task", "t: three", "Task completed", "answer", "completed"],
    ),
    "a picture in the prompt, and a summary in the middle": (
        [
            f.user([PICTURE, {"type": "text", "text": "ask"}]),
            *({"type": "summary", "summary": "A title"}, f.assistant("answer")),
        ],
        ["ask", "answer", "completed"],
    ),
    "a denial and an interrupt in the user's role": (
        [
            *(f.user("ask"), f.tool_use("t")),
            f.user(REJECTED, toolUseResult="User rejected tool use"),
            f.user("[Request interrupted by user for tool use]"),
        ],
        ["ask", "Bash", "Bash declined", "aborted"],
    ),
    "a compaction before the command that caused it": (
        [
            f.system("compact_boundary", compactMetadata={"trigger": "manual"}),
            f.user("so far", isCompactSummary=True),
            f.user("<local-command-caveat>Ignore these.</local-command-caveat>", isMeta=True),
            f.user("<command-name>/compact</command-name>"),
            f.user("<local-command-stdout>Compacted</local-command-stdout>"),
        ],
        ["/compact", "so far", "Compacted", "completed"],
    ),
    "bookkeeping, and a message that was replaced": (
        [
            *(f.user("ask"), {"type": "relocated", "relocatedCwd": "/new"}),
            *(f.system("per_turn_effort_changed"), f.assistant("wrong", uuid="w")),
            f.assistant("answer", supersedesUuids=["w"]),
        ],
        ["ask", "answer", "completed"],
    ),
}


@pytest.mark.parametrize("name", SAMPLES)
def test_a_sample_reads_the_same_however_it_is_saved(name, tmp_path):
    records, expected = SAMPLES[name]
    data = (file := store(tmp_path / "a.jsonl", *records)).read_bytes()
    for how, save in SAVED_AS.items():
        file.write_bytes(save(data))
        assert outline(read(file)) == expected, how


def test_a_subagents_own_file_is_found_by_the_id_in_its_result(tmp_path):
    own = [f.user("count", agentId="a1"), f.assistant("three", agentId="a1", usage=SPENT)]
    store(tmp_path / "a/subagents/agent-a1.jsonl", *own)
    done = f.tool_result("t", toolUseResult={"agentId": "a1"})
    records = [f.user("ask"), f.assistant([TASK]), done, f.assistant("answer", usage=SPENT)]
    events = read(store(tmp_path / "a.jsonl", *records))
    assert outline(events) == ["ask", "Task", "t: three", "Task completed", "answer", "completed"]
    assert events[-1].usage.total == 18


def test_a_last_turn_with_no_stored_end_keeps_its_tokens(tmp_path):
    events = read(store(tmp_path / "a.jsonl", f.user("ask"), f.tool_use("t", usage=SPENT)))
    assert [event.usage.total for event in events if event.usage] == [9]
