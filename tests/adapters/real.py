"""Real provider programs on the scripted model, and the checks that hold for any of them."""

import importlib
import inspect
from contextlib import suppress

import msgspec
import psutil
import pytest

import meshkit as mk
from tests.support import provider_path, wait_until

PROGRAMS = {"claude-code": "claude"}


class Real:
    """One provider's real program, with its own home and working directory under `folder`."""

    def __init__(self, provider, folder, model):
        path = provider_path(PROGRAMS.get(provider, provider))
        self.provider, self.model, self.folder = provider, model, folder.resolve()
        self.home, self.cwd = self.make("home"), self.make("work")
        hooks = importlib.import_module(f"meshkit_adapters.{provider.replace('-', '_')}")
        given = {"home": self.home, "model_url": model.url}
        taken = inspect.signature(hooks.meshkit_offline).parameters
        self.offline = hooks.meshkit_offline(**{name: given[name] for name in taken})
        self.env = {"PATH": path, "HOME": str(self.home), **self.offline.env}

    def make(self, name):
        (self.folder / name).mkdir(exist_ok=True)
        return self.folder / name

    @property
    def program(self):
        """The options of `read_history`, `list_conversations` and `provider_status`."""
        return {"cwd": str(self.cwd), "env": self.env, "command": [*self.offline.command] or None}

    def options(self, *, env=(), args=(), **options):
        extra = {"env": self.env | dict(env), "args": [*self.offline.args, *args]}
        return self.program | extra | options

    def connect(self, **options):
        return mk.connect_sync(self.provider, **self.options(**options))

    def processes(self):
        """The command lines of the running processes that have this home."""
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.environ().get("HOME") == str(self.home):
                    found.append(process.cmdline())
        return found


def of_kind(events, kind):
    return [event for event in events if event.kind == kind]


def outline(events):
    """A word or two for each event but a turn's start. A subagent's begin with its call's id."""

    def brief(event):
        if event.kind == "tool-result":
            return f"{event.tool.name} {event.tool.status}"
        return event.tool.name if event.tool else event.text or event.reason

    shown = (event for event in events if event.kind != "turn-start")
    return [f"{e.parent_id}: {brief(e)}" if e.parent_id else brief(e) for e in shown]


def changed_lines(call):
    """The lines that a tool call or an approval adds and removes, with their signs."""
    lines = (line for change in call.changes for line in change.diff.split("\n")[2:])
    return [line for line in lines if line.startswith(("+", "-"))]


def wait_for_text(turn):
    """Return once the turn's answer has begun to stream."""
    for operation in turn.operations():
        if isinstance(operation, mk.Upsert) and operation.event.kind == "assistant-message":
            return
    raise AssertionError(f"the turn ended without text: {turn.error}")


def read_turns(stream, count):
    """The events of `agent.events()` up to the end of `count` more turns."""
    events = []
    while len(of_kind(events, "turn-end")) < count:
        events.append(next(stream))
    return events


def content(event):
    """What an event says, without when and where it was seen, or what was only decided live."""
    tool = event.tool and msgspec.structs.replace(event.tool, duration_ms=None)
    meaning = (event.model, event.checklist, event.mode, event.diagnostic and event.diagnostic.code)
    return (
        event.id,
        event.kind,
        event.text,
        tool,
        event.reason,
        event.output,
        event.streaming,
        meaning,
    )


def by_speaker(events, ignore):
    """A subagent runs beside its parent, so only the order within each is defined."""
    speakers = {}
    for event in events:
        if not ignore(event):
            speakers.setdefault(event.parent_id, []).append(content(event))
    return speakers


def assert_history_agrees(agent, live, *, earlier=(), ignore=lambda event: False):
    """History is `earlier` and then `live`, in id, order and content, and the timeline joins them.

    `ignore` picks the events that only one side can have.
    """
    expected = by_speaker([*earlier, *live], ignore)
    assert expected

    def stored():
        return by_speaker(agent.history(), ignore)

    # A program may report a turn's end before it has flushed its file.
    with suppress(pytest.fail.Exception):
        wait_until(lambda: stored() == expected, timeout=10)
    assert stored() == expected
    assert by_speaker(agent.timeline().events, ignore) == expected
