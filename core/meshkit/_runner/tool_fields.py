"""The neutral fields of a tool call or its result, from what an adapter says of it."""

import base64
import os
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from msgspec.structs import replace

from meshkit._schema.images import Image
from meshkit._schema.parts import ToolCall, ToolResult
from meshkit._schema.tools import FileChange, Tool

MAX_DEPTH = 100
MAX_PATHS = 1000
_MAX_PATH_LENGTH = 4096
# These lead somewhere else for each process, so meshkit can't tell where they take the agent.
_OWN_TO_A_PROCESS = ("/proc/", "/dev/fd/")


def revised_call(known: Tool, part: ToolCall, cwd: str | None) -> Tool:
    """Return the call with what the part adds. `cwd` is the launch's."""
    tool = replace(
        known,
        name=part.name or known.name,
        input=known.input if part.input is None else shallow(part.input),
        cwd=part.cwd or known.cwd,
        kind=part.kind or known.kind,
        command=known.command if part.command is None else part.command,
    )
    if part.paths is None and part.changes is None:
        return tool
    if isinstance(part.paths, str):
        raise TypeError("a call's paths must be a list, even of one")
    base = os.path.join(cwd or "", tool.cwd or "")  # noqa: PTH118 - Path would drop a trailing "/."
    changes = known.changes if part.changes is None else tuple(part.changes)
    named = [(path, tool.kind in ("move", "delete")) for path in part.paths or ()]
    for change in changes:
        ends = [change.path] if change.to is None else [change.path, change.to]
        named += [(path, change.kind in ("move", "delete")) for path in ends]
    if len(named) > MAX_PATHS or not all(_can_resolve(base, path) for path, _ in named):
        return replace(tool, paths=(), changes=changes)
    earlier = known.paths if part.paths is None else ()
    reached = [end for path, unlinks in named for end in _reached(base, path, unlinks=unlinks)]
    return replace(
        tool,
        paths=tuple(dict.fromkeys([*earlier, *reached])),
        changes=tuple(_resolved(base, change) for change in changes),
    )


def result_of(call: Tool, part: ToolResult) -> tuple[Tool, str | None]:
    """Return the result of a call, and its plain text if the part has any."""
    text, images = _content(part.output)
    tool = replace(
        running(call),
        output=shallow(part.output),
        status=part.status,
        exit_code=part.exit_code,
        duration_ms=part.duration_ms,
        images=tuple(images if part.images is None else part.images),
    )
    return tool, text if part.text is None else part.text


def running(call: Tool) -> Tool:
    """Return the result of a call that hasn't ended."""
    return Tool(call.name, call.call_id, kind=call.kind, command=call.command, paths=call.paths)


def shallow(value: Any) -> Any:
    """Refuse nesting that would overflow the stack of whoever encodes or reads it later."""
    level = [value]
    for _ in range(MAX_DEPTH):
        level = [
            child
            for item in level
            if isinstance(item, dict | list)
            for child in (item.values() if isinstance(item, dict) else item)
        ]
        if not level:
            return value
    return f"(nested more than {MAX_DEPTH} deep; see the raw view)"


def _can_resolve(base: str, path: object) -> bool:
    if not isinstance(path, str) or not 0 < len(path) <= _MAX_PATH_LENGTH:
        return False
    whole = os.path.normpath(os.path.join(base, path))  # noqa: PTH118
    usable = whole.startswith("/") and "\0" not in base + path
    return usable and not f"/{whole.lstrip('/')}".startswith(_OWN_TO_A_PROCESS)


def _reached(base: str, path: str, *, unlinks: bool) -> Iterable[str]:
    """Return each place that a path may mean, the likeliest first.

    The kernel takes `link/..` from where the link leads, and most providers from where it lies.
    Moving or deleting a link changes the link, though some providers write through it too.
    """
    whole = os.path.join(base, path)  # noqa: PTH118
    for spelling in dict.fromkeys([whole, os.path.normpath(whole)]):
        folder, name = os.path.split(spelling)
        if unlinks and name not in ("", ".", ".."):
            yield os.path.join(os.path.realpath(folder), name)  # noqa: PTH118
        yield os.path.realpath(spelling)


def _resolved(base: str, change: FileChange) -> FileChange:
    def place(path: str) -> str:
        return next(iter(_reached(base, path, unlinks=change.kind in ("move", "delete"))))

    return replace(change, path=place(change.path), to=change.to and place(change.to))


def _content(output: Any) -> tuple[str | None, list[Image]]:
    """Return the text and the pictures of an output that is text, or MCP's content blocks."""
    blocks = output.get("content") if isinstance(output, dict) else output
    if not isinstance(blocks, list):
        return (blocks if isinstance(blocks, str) else None), []
    texts, images = [], []
    for block in blocks:
        match block:
            case {"type": "text", "text": str(text)} | {"resource": {"text": str(text)}}:
                texts.append(text)
            case {"type": "image", "mimeType": str(media_type), "data": str(data)}:
                with suppress(ValueError):  # It stays in `output`, as the provider gave it.
                    images.append(Image(media_type, base64.b64decode(data)))
    return "\n".join(texts) if texts else None, images
