"""Conversations on disk. The first record names the directory, and the rest are frames as sent."""

import contextlib
import json
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from .wire import NO_SUCH_CONVERSATION, Json, Refusal, encode, new_id

_REF = re.compile(r"demo_[0-9a-f]{12}")


def folder(home: Path) -> Path:
    return home / ".meshkit-demo" / "conversations"


def find(conversations: Path, ref: str) -> Path | None:
    """A ref comes from outside, so it is checked before it becomes part of a path."""
    path = conversations / f"{ref}.jsonl"
    return path if _REF.fullmatch(ref) and path.is_file() else None


class Store:
    def __init__(self, resume: str | None, *, fork: bool) -> None:
        source = find(folder(Path.home()), resume) if resume else None
        if resume and source is None:
            raise Refusal(NO_SUCH_CONVERSATION, "no such conversation")
        stored = source.read_bytes() if source else b""
        whole_lines = stored[: stored.rfind(b"\n") + 1]
        self.ref = resume if resume and not fork else new_id("demo")
        self.texts: list[str] = []
        """All that was said, which is what the agent remembers."""

        folder(Path.home()).mkdir(mode=0o700, parents=True, exist_ok=True)
        self._file = (folder(Path.home()) / f"{self.ref}.jsonl").open("ab", buffering=0)
        if self.ref == resume:
            self._file.truncate(len(whole_lines))
        else:
            self.add("opened", {"cwd": str(Path.cwd())})
            self._file.write(whole_lines.partition(b"\n")[2])
        self._take_up(whole_lines)

    def add(self, method: str, params: Json) -> Json:
        at = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
        frame = {"method": method, "params": params, "at": at}
        self._file.write(encode(frame))
        self._remember(params)
        return frame

    def _remember(self, params: Json) -> None:
        self.texts += [str(params[key]) for key in ("text", "output") if params.get(key)]

    def _take_up(self, lines: bytes) -> None:
        unended = None
        for method, params in _frames(lines):
            self._remember(params)
            if method.startswith("turn/"):
                unended = params.get("id") if method == "turn/started" else None
        if unended:
            cause = "the demo stopped in the middle of this turn"
            self.add("turn/ended", {"id": unended, "outcome": "error", "error": cause})


def _frames(lines: bytes) -> Iterator[tuple[str, Json]]:
    for line in lines.splitlines():
        with contextlib.suppress(ValueError):
            match json.loads(line):
                case {"method": str(method), "params": dict(params)}:
                    yield method, params
