"""Events as a person reads them, whether they stream or come from history."""

import itertools
import json
import os
import sys
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TextIO

import meshkit as mk
from meshkit_host.cli._diffs import diff_lines
from meshkit_host.cli._output import write
from meshkit_host.cli._safety import safe_line

_REMEMBERED = 1000
_PREVIEW_LINES = 6
_PREVIEW_WIDTH = 160
_DEEPEST = 8
_DIFF_LINES = 60
_SEVERITY_STYLES = {"warning": "yellow", "error": "red"}


@dataclass
class _Seen:
    event: mk.Event
    depth: int
    printed: list[str] = field(default_factory=list)
    carriage_return: str = ""
    """Held back, since the next piece may make a CRLF of it."""
    rewritten: bool = False


class Transcript:
    """Prints the assistant's text to `answers`, and all else to `progress`.

    Print nothing else without `end_line`. With `prompts`, it shows what the user said too.
    """

    def __init__(self, answers: TextIO, progress: TextIO, *, prompts: bool = False) -> None:
        self._answers = answers
        self._progress = progress
        self._prompts = prompts
        self._one_screen = os.path.sameopenfile(answers.fileno(), progress.fileno())
        self._seen: OrderedDict[str, _Seen] = OrderedDict()
        self._open_line: dict[TextIO, str] = {}
        self._latest: str | None = None

    def apply(self, operation: mk.Operation) -> None:
        match operation:
            case mk.Upsert(event):
                self.show(event)
            case mk.Append(event_id, text) if seen := self._seen.get(event_id):
                self._seen.move_to_end(event_id)
                if not (seen.depth or seen.rewritten or seen.event.tool):
                    self._stream(seen, text)
            case mk.Remove(event_id) if (seen := self._seen.pop(event_id, None)) and seen.printed:
                self._block(seen, "The agent took back what it said above.", "yellow")

    def show(self, event: mk.Event) -> None:
        if (seen := self._seen.get(event.id)) is None:
            parent = self._seen.get(event.parent_id or "")
            depth = min(parent.depth + 1, _DEEPEST) if parent else int(event.parent_id is not None)
            seen = self._seen[event.id] = _Seen(event, depth)
            if len(self._seen) > _REMEMBERED:
                self._seen.popitem(last=False)
        seen.event = event
        if event.kind in ("assistant-message", "reasoning"):
            self._text(seen)
        elif event.kind == "tool-call":
            # Some providers name a call before they know its arguments.
            if event.approval or (event.tool and event.tool.input):
                self._call(seen)
        elif not (seen.printed or event.streaming):
            self._other(seen)

    def end_line(self, stream: TextIO | None = None) -> None:
        """Finish the line of streaming text that would run into `stream`, by default stderr."""
        for opened in list(self._open_line):
            if self._one_screen or opened is (stream or sys.stderr):
                del self._open_line[opened]
                write(opened, "")

    def _text(self, seen: _Seen) -> None:
        event = seen.event
        text, printed = event.text or "", "".join(seen.printed)
        # Subagents speak at the same time, and a screen is redrawn. Both are shown once final.
        seen.rewritten = not text.startswith(printed)
        if event.streaming and (seen.depth or seen.rewritten):
            return
        kept = len(printed)
        if seen.rewritten:
            kept = _length_of_shared_lines(printed, text)
            self.end_line(self._destination(seen)[0])
        seen.printed = [text[:kept]]
        if seen.depth and text[kept:].strip():
            self._block(seen, text[kept:], self._destination(seen)[1])
            seen.printed = [text]
        elif not seen.depth:
            self._stream(seen, text[kept:])
        stream = self._destination(seen)[0]
        if not event.streaming and self._open_line.get(stream) == event.id:
            self.end_line(stream)

    def _destination(self, seen: _Seen) -> tuple[TextIO, str | None]:
        if seen.event.kind == "reasoning":
            return self._progress, "dim italic"
        return self._answers, None

    def _stream(self, seen: _Seen, piece: str) -> None:
        if not piece:
            return
        seen.printed.append(piece)
        piece = seen.carriage_return + piece
        seen.carriage_return = "\r" if piece.endswith("\r") else ""
        if not (piece := piece.removesuffix("\r")):
            return
        stream, style = self._destination(seen)
        if self._open_line.get(stream) != seen.event.id:
            self.end_line(stream)
        write(stream, piece, style=style, end="")
        self._latest = seen.event.id
        if piece.endswith("\n"):
            self._open_line.pop(stream, None)
        else:
            self._open_line[stream] = seen.event.id

    def _call(self, seen: _Seen) -> None:
        if not seen.printed and (tool := seen.event.tool):
            self._block(seen, f"● {safe_line(tool.name, 80)} {_subject(tool)}", "cyan")

    def _changes(self, seen: _Seen, changes: Sequence[mk.FileChange]) -> None:
        lines = diff_lines(changes)
        for line, style in itertools.islice(lines, _DIFF_LINES):
            self._block(seen, _preview(line) or " ", style, first="  │ ")
        if more := sum(1 for _ in lines):
            self._block(seen, f"… and {more:,} more", "dim", first="  │ ")

    def _result(self, seen: _Seen, tool: mk.Tool) -> None:
        if call := self._seen.get(tool.call_id or ""):
            self._call(call)
            if call.event.tool and tool.status == "completed":
                self._changes(call, call.event.tool.changes)
        verdict = [] if tool.status in (None, "completed") else [str(tool.status)]
        verdict += [f"exit {tool.exit_code}"] if tool.exit_code else []
        style = "red" if verdict else "dim"
        if self._latest != tool.call_id:
            verdict.insert(0, safe_line(tool.name, 80))
        output = _preview(seen.event.text or ("" if tool.images else _as_text(tool.output)))
        verdict += [f"{len(tool.images)} picture(s)"] if tool.images else []
        text = ": ".join(filter(None, [", ".join(verdict), output])) or "done"
        self._block(seen, text, style, first="  └ ")

    def _other(self, seen: _Seen) -> None:
        event, problem = seen.event, seen.event.diagnostic
        text = event.text or ""
        style = _SEVERITY_STYLES[problem.severity] if problem else "dim"
        match event.kind:
            case "user-message" if seen.depth:
                self._block(seen, _preview(text), "dim", first="> ")
            case "user-message" if self._prompts:
                self._block(seen, text, "bold", first="> ")
            case "tool-result" if event.tool:
                self._result(seen, event.tool)
            case "context-compaction":
                self._block(seen, "The context was compacted.", "dim", first="· ")
            case "system" if event.checklist is not None:
                self._block(seen, text or "The checklist is empty.", None, first="  ")
            case "system" if event.question:
                self._block(seen, text, "bold yellow", first="? ")
            case "system" if text:
                self._block(seen, text if problem else _preview(text), style, first="· ")
            case "unknown":
                cause = problem.message if problem else "a record that meshkit doesn't know"
                self._block(seen, _preview(f"{cause}: {text}"), style, first="· ")
            case "turn-end":
                self.end_line(self._answers)
                if ending := describe_ending(event):
                    self._block(seen, ending, "red" if problem else "yellow")
                if self._prompts:
                    write(self._progress, "")

    def _block(self, seen: _Seen, text: str, style: str | None, *, first: str = "") -> None:
        self.end_line(self._progress)
        indent = "    " * seen.depth
        body = text.rstrip().replace("\n", f"\n{indent}{' ' * len(first)}")
        write(self._progress, f"{indent}{first}{body}", style=style)
        seen.printed.append(text)
        self._latest = seen.event.id


def describe_ending(end: mk.Event) -> str | None:
    """Return why a turn ended, unless it completed."""
    match end.reason:
        case "error":
            failure = end.diagnostic or mk.Diagnostic("error", "the turn failed")
            when = failure.retry_at and f"{failure.retry_at.astimezone():%Y-%m-%d %H:%M:%S %Z}"
            return f"error: {failure.message}" + (f"\nTry again at {when}." if when else "")
        case "aborted":
            return "The turn was interrupted."
        case "length":
            return "The answer was cut at the model's length limit."
        case "content-filter":
            return "The provider's content filter stopped the answer."
    return None


def _length_of_shared_lines(old: str, new: str) -> int:
    pairs = zip(old.split("\n")[:-1], new.split("\n")[:-1], strict=False)
    return sum(len(line) + 1 for line, _ in itertools.takewhile(lambda p: p[0] == p[1], pairs))


def _subject(tool: mk.Tool) -> str:
    """Return what a call is about, on one line."""
    if tool.command is not None or (tool.paths and tool.kind != "search"):
        text = tool.command or " ".join(map(_shorter, tool.paths))
    elif isinstance(tool.input, dict) and tool.kind != "other":
        text = " ".join(value for value in tool.input.values() if isinstance(value, str))
    else:
        text = _as_text(tool.input or None)
    return safe_line(text[: 10 * _PREVIEW_WIDTH], _PREVIEW_WIDTH)


def _shorter(path: str) -> str:
    return path.removeprefix(f"{Path.cwd()}/")


def _as_text(value: object) -> str:
    return (
        value
        if isinstance(value, str)
        else ""
        if value is None
        else json.dumps(value, ensure_ascii=False)
    )


def _preview(text: str) -> str:
    text = text.strip("\r\n").replace("\r\n", "\n")
    lines = [
        line if len(line) <= _PREVIEW_WIDTH else f"{line[:_PREVIEW_WIDTH]}…"
        for line in text.split("\n", _PREVIEW_LINES)[:_PREVIEW_LINES]
    ]
    more = text.count("\n") + 1 - len(lines)
    return "\n".join([*lines, f"… and {more:,} more"] if more else lines)
