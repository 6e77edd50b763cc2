"""Builds rollout files."""

import json
from pathlib import Path


def uuid(moment):
    """Codex's ids sort by the time that they were made."""
    return f"{moment:08x}-0000-7000-8000-000000000000"


def record(kind, /, **payload):
    return {"timestamp": "2026-01-02T03:04:05.000Z", "type": kind, "payload": payload}


def event(kind, **fields):
    return record("event_msg", type=kind, **fields)


def item(kind, name, **fields):
    return event("item_completed", item={"type": kind, "id": name, **fields})


def answer(name, text="hi"):
    return item("AgentMessage", name, content=[{"type": "Text", "text": text}])


def said(role, text):
    block = {"type": "output_text" if role == "assistant" else "input_text", "text": text}
    return record("response_item", type="message", role=role, content=[block])


def tokens(total, last):
    counts = {"total_token_usage": total, "last_token_usage": last}
    return event("token_count", info={key: {"input_tokens": n} for key, n in counts.items()})


def turn(moment, *records):
    name = uuid(moment)
    return [event("task_started", turn_id=name), *records, event("task_complete", turn_id=name)]


def lines(*records):
    return "".join(json.dumps(each) + "\n" for each in records)


def store(moment, *records, **header):
    """Write the thread `uuid(moment)` into the Codex home."""
    folder = Path.home() / ".codex/sessions/2026/01/02"
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"rollout-2026-01-02T03-04-05-{uuid(moment)}.jsonl"
    path.write_text(lines(record("session_meta", id=uuid(moment), **header), *records))
    return path
