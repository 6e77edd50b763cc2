"""Each layout that Codex has written its rollouts in, as a small sample."""

import json

import pytest
from backports import zstd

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
from tests.adapters.codex.test_history import VARIANTS, paged, pointer, read, spent, texts

ASKED, ANSWERED = said("user", "List it"), said("assistant", "One file")
STARTED = event("task_started", turn_id="T")
OPENING, CALLED = ["turn-start", "user-message"], ["tool-call", "tool-result"]
CLOSING = ["assistant-message", "turn-end"]


def response(kind, **fields):
    return record("response_item", type=kind, **fields)


def shell(output):
    arguments = json.dumps({"command": ["bash", "-lc", "ls"]})
    return [
        response("function_call", name="shell", call_id="c", arguments=arguments),
        response("function_call_output", call_id="c", output=output),
    ]


def ran():
    command = ["/bin/bash", "-lc", "ls"]
    return item("CommandExecution", "c", command=command, status="completed", exit_code=0)


LAYOUTS = {
    "no-envelopes": (
        [
            {"id": uuid(1), "timestamp": "2025-08-01T00:00:00Z", "instructions": None},
            {"record_type": "state"},
            *(each["payload"] for each in (ASKED, *shell("a.txt"), ANSWERED)),
        ],
        [*OPENING, *CALLED, *CLOSING],
    ),
    "no-items": (
        turn(2, ASKED, event("user_message", message="List it"), *shell("a.txt"), ANSWERED),
        [*OPENING, *CALLED, *CLOSING],
    ),
    "compacted": (
        turn(2, ASKED, record("compacted", message="So far"), event("context_compacted"), ANSWERED),
        [*OPENING, "context-compaction", *CLOSING],
    ),
    "interrupted": (
        [STARTED, ASKED, *shell("aborted by user"), event("turn_aborted", turn_id="T")],
        [*OPENING, *CALLED, "turn-end"],
    ),
    "items-unfinished": (
        [
            STARTED,
            ASKED,
            item("UserMessage", "u", content=[{"type": "text", "text": "List it"}]),
            response("custom_tool_call", name="exec", call_id="s", input="tools.exec_command()"),
            ran(),
            response("custom_tool_call_output", call_id="s", output="Script completed"),
            tokens(70, 70),
        ],
        [*OPENING, *CALLED, "system"],
    ),
}


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_reads_the_same_however_it_was_saved(layout, variant, tmp_path):
    records, kinds = LAYOUTS[layout]
    (file := tmp_path / "sample.jsonl").write_bytes(VARIANTS[variant](lines(*records).encode()))
    events = mk.read_history("codex", file=file)
    assert [each.kind for each in events] == kinds
    assert texts(events, "user-message") == ["List it"]
    assert {(e.tool.kind, e.tool.command) for e in events if e.tool} <= {("search", "ls")}
    assert spent(events) == (70 if layout == "items-unfinished" else 0)


def test_an_older_files_calls_have_the_same_meanings():
    moving = "*** Update File: a\n*** Move to: b\n@@\n-old\n+new\n *** Add File: ../c\n+hi"
    patch = f"*** Begin Patch\n{moving}\n*** End Patch"
    plan = json.dumps({"plan": [{"step": "Look", "status": "in_progress"}]})
    records = [
        record("turn_context", model="gpt-5", cwd="/work/app"),
        *shell(json.dumps({"output": "a.txt\n", "metadata": {"exit_code": 0}}, separators=",:")),
        response("custom_tool_call", name="apply_patch", call_id="p", input=patch),
        response("function_call", name="update_plan", call_id="u", arguments=plan),
    ]
    store(1, *turn(2, ASKED, *records))
    events = {each.id: each for each in read(1)}
    assert (events["c"].tool.paths, events["c:result"].text) == (("/work/app",), "a.txt\n")
    assert events["p"].tool.paths == ("/work/app/a", "/work/app/b", "/work/c")
    assert [change.kind for change in events["p"].tool.changes] == ["move", "add"]
    assert events["p"].tool.changes[0].diff.endswith("-old\n+new\n")
    assert events[f"{uuid(2)}:checklist:0"].checklist == (mk.ChecklistItem("Look", "in_progress"),)
    assert events[f"{uuid(2)}:end"].model == "gpt-5"


def test_a_checklist_is_read_from_a_script_as_a_model_writes_it():
    source = "await tools.update_plan({plan: [{step: 'Mind the }', status: \"pending\"},]}); f({})"
    store(
        1,
        *turn(2, answer("a"), response("custom_tool_call", name="exec", call_id="s", input=source)),
    )
    assert [each.checklist[0].text for each in read(1) if each.checklist] == ["Mind the }"]


def compress(path):
    path.with_suffix(".jsonl.zst").write_bytes(zstd.compress(path.read_bytes()))
    path.unlink()


@pytest.mark.anyio
async def test_a_compressed_rollout_is_listed_read_and_forked_from(tmp_path):
    turns = [each for n in range(2, 6) for each in turn(n, ASKED, answer(f"m{n}", str(n)))]
    parent = store(1, *turns, cwd=str(tmp_path))
    store(7, *turn(8, answer("own", "8")), history_base=pointer(1, parent))
    compress(parent)
    assert texts(await paged(1, 3)) == ["2", "3", "4", "5"]
    assert texts(await paged(7, 3)) == ["2", "3", "4", "5", "8"]
    listed = mk.list_conversations("codex", cwd=tmp_path)
    assert [(each.ref, each.title) for each in listed] == [(uuid(1), "List it")]


def test_a_compressed_rollout_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr("meshkit_adapters.codex._rollouts.MAX_UNPACKED_BYTES", 100)
    compress(store(1, *turn(2)))
    with pytest.raises(mk.HistoryError, match="zstd -d"):
        read(1)


def test_bookkeeping_makes_no_event():
    kinds = ["additional_tools", "compaction", "compaction_trigger", "configuration_update"]
    notes = [record(kind) for kind in ("turn_context", "world_state", "token_usage_record")]
    store(1, *turn(2, *map(response, kinds), *notes, event("thread_settings_applied")))
    assert [each.kind for each in read(1)] == ["turn-start", "turn-end"]
