"""Starting the fake ACP agent, and writing its scripts."""

import json
import sys
from pathlib import Path

import meshkit as mk

LOADS = {"loadSession": True}
RESUMES = {"sessionCapabilities": {"resume": {}}}
WITH_PLUGIN = {"banner": '{"method": "_meshkit/holding", "params": {}}\n'}
OPTIONS = [
    {"optionId": "always", "kind": "allow_always"},
    {"optionId": "never", "kind": "reject_always"},
    {"optionId": "yes", "kind": "allow_once"},
    {"optionId": "no", "kind": "reject_once"},
]


def command(**settings):
    program = Path(__file__).with_name("fake_agent.py")
    return [sys.executable, "-I", "-S", str(program), json.dumps(settings)]


def connect(cwd, settings=None, provider="acp", **options):
    argv = command(**settings or {})
    return mk.connect_sync(provider, command=argv, cwd=cwd, sandbox="off", **options)


def run(agent, *steps):
    return list(agent.send(json.dumps(steps)))


def received(cwd, method=None):
    """The agent's requests of one method or, by default, the answers that it got."""
    frames = map(json.loads, (cwd / "received.jsonl").read_text().splitlines())
    return [frame for frame in frames if frame.get("method") == method]


def say(text, update="agent_message_chunk", **fields):
    return {"sessionUpdate": update, "content": {"type": "text", "text": text}, **fields}


def think(text):
    return say(text, "agent_thought_chunk")


def call(name, /, **fields):
    return {"sessionUpdate": "tool_call", "toolCallId": name, "kind": "execute", **fields}


def finish(name, text="ok", status="completed"):
    content = [{"type": "content", "content": {"type": "text", "text": text}}]
    fields = {"toolCallId": name, "status": status, "content": content}
    return {"sessionUpdate": "tool_call_update", **fields}


def permission(name, options=OPTIONS, **fields):
    params = {"sessionId": "S", "toolCall": {"toolCallId": name, **fields}, "options": options}
    return {"method": "session/request_permission", "params": params}


def outline(events):
    """What must be equal live and in history."""
    return [
        (e.id, e.kind, e.text, e.parent_id, e.tool and (e.tool.name, e.tool.status), e.reason)
        for e in events
    ]


def texts(events, kind="assistant-message"):
    return [event.text for event in events if event.kind == kind]


def tools(events, kind="tool-result"):
    return [event.tool for event in events if event.kind == kind]
