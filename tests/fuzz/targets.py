"""Each target takes bytes, and raises only if meshkit mishandles them."""

import hashlib
import importlib
import io
import itertools
from contextlib import suppress
from pathlib import Path

import msgspec

import meshkit as mk
from meshkit._reading.history import _decode
from meshkit._reading.stretches import from_hook
from meshkit._runner.options import describe_launch
from meshkit._schema.framing import LineFramer, Oversize, TerminalFramer
from meshkit_adapters import acp
from tests.fuzz.mutation import words_of

SEEDS = Path(__file__).with_name("seeds")
_UUID = "00000000-0000-7000-8000-000000000000"
# Where each provider keeps a conversation, under its home. OpenCode's reader takes an export.
STORES = {
    "claude-code": f".claude/projects/{{dashed}}/{_UUID}.jsonl",
    "codex": f".codex/sessions/rollout-0-{_UUID}.jsonl",
    "demo": ".meshkit-demo/conversations/demo_000000000000.jsonl",
    "gemini": ".gemini/tmp/{hashed}/chats/session-0.jsonl",
    "opencode": "export.json",
    "pi": ".pi/agent/sessions/-{dashed}--/0.jsonl",
    "qwen": ".qwen/projects/p/chats/0.jsonl",
}
NAMES = ["cursor", "framing", *STORES]
_SEEDS_CWD = Path("/project")
_PLACES = {
    "dashed": str(_SEEDS_CWD).replace("/", "-"),
    "hashed": hashlib.sha256(bytes(_SEEDS_CWD)).hexdigest(),
}


def make(name, folder):
    """The target of this name, which may write in `folder`."""
    if name in STORES:
        return HistoryReader(name, folder)
    return Cursors(folder) if name == "cursor" else framing


def seeds(name):
    return [file.read_bytes() for file in sorted((SEEDS / name).iterdir())]


def framing(data):
    """The first two bytes choose the size of a read and the limit on a record."""
    size, limit = (1 + byte for byte in data[:2].ljust(2, b"\0"))
    stream = data[2:]

    def records(framer):
        reads = (stream[start : start + size] for start in range(0, len(stream), size))
        return [*itertools.chain.from_iterable(map(framer.feed, reads)), *framer.finish()]

    lines = io.BytesIO(stream).readlines()
    expected = [line if len(line) <= limit + 2 else Oversize(len(line), limit) for line in lines]
    assert records(LineFramer(limit)) == expected
    pieces = records(TerminalFramer())
    assert b"".join(pieces) == stream
    assert "".join(p.decode(errors="replace") for p in pieces) == stream.decode(errors="replace")
    for line in lines:
        if (frame := mk.parse_record(line)) is not None:
            assert type(frame) is dict
            msgspec.json.encode(frame)


class Cursors:
    """A cursor is refused or survives being written. Its token then goes to each paged reader."""

    def __init__(self, folder):
        self.readers = [HistoryReader(name, folder) for name in ("claude-code", "codex", "pi")]
        for reader in self.readers:
            reader.store(seeds(reader.adapter.name)[0])

    def __call__(self, data):
        # As a command line decodes it.
        text = data.decode(errors="surrogateescape")
        try:
            cursor = mk.parse_cursor(text)
            assert mk.parse_cursor(str(cursor)) == cursor
            token, _ = _decode(text)
        except mk.InvalidCursor:
            return
        for reader in self.readers if token else ():
            with suppress(mk.InvalidCursor):
                reader.stretch("events", token, 1)


class HistoryReader:
    """A file is refused as a `HistoryError`, or else it is listed, projected and paged in full."""

    def __init__(self, provider, folder):
        self.adapter = mk.load_adapter(provider)
        package = importlib.import_module(f"meshkit_adapters.{provider.replace('-', '_')}")
        self.words = words_of(package, acp)
        launch = describe_launch(self.adapter, cwd=folder)
        self.launch = launch.model_copy(update={"cwd": _SEEDS_CWD, "env": {"HOME": str(folder)}})
        self.file = folder / STORES[provider].format_map(_PLACES)
        self.file.parent.mkdir(parents=True, exist_ok=True)

    def __call__(self, data):
        self.store(data)
        for conversation in self.conversations():
            msgspec.json.encode([conversation.ref, conversation.title])
            assert isinstance(conversation.title, str | None)
        try:
            whole = self.read("records", 10**6)
        except mk.HistoryError:
            return
        assert self.read("records", 5) == whole
        events = self.read("events", 10**6)
        msgspec.json.decode(msgspec.json.encode(events), type=list[mk.Event])

    def store(self, data):
        if self.adapter.name == "opencode":
            data = b'{"info":{"id":"ses_0"},"messages":[%b]}' % b",".join(data.splitlines())
        self.file.write_bytes(data)

    def conversations(self):
        return self.adapter._call("conversations", object, launch=self.launch)

    def stretch(self, view, token, limit):
        return from_hook(self.adapter, self.launch, self.file, view, token, limit)

    def read(self, view, limit):
        items, tokens = [], [""]
        while tokens[-1] is not None:
            stretch = self.stretch(view, tokens[-1], limit)
            assert stretch.earlier not in tokens, "the pages never end"
            items[:0] = stretch.items.values()
            tokens.append(stretch.earlier)
        return items
