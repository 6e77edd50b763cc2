"""What a tool call does, in the same words for every provider."""

from collections.abc import Iterator
from typing import Any, Literal, Self

import msgspec

from meshkit._schema.images import Image
from meshkit._schema.shape import Shape

ToolKind = Literal[
    "read",
    "search",
    "edit",
    "delete",
    "move",
    "execute",
    "fetch",
    "think",
    "switch_mode",
    "subagent",
    "question",
    "other",
]
"""Writing a new file is an `edit`."""

_CONTEXT = 3
# difflib takes quadratic time, so a longer stretch of changed lines is shown as replaced whole.
_MAX_COMPARED_LINES = 2000


class FileChange(Shape, frozen=True):
    """What happens to one file, with a unified diff. `to` is where a `move` puts it."""

    path: str
    kind: Literal["add", "modify", "delete", "move"]
    to: str | None = None
    diff: str = ""

    @classmethod
    def between(
        cls, path: str, before: str | None, after: str | None, to: str | None = None
    ) -> Self:
        """Describe a change from the text before and after it. None means that no file is there.

        An adapter that knows only the passage that is replaced may give just that.
        """
        old = "/dev/null" if before is None else path
        new = "/dev/null" if after is None else to or path
        hunks = "".join(_hunks(_lines(before or ""), _lines(after or "")))
        diff = hunks and f"--- {old}\n+++ {new}\n{hunks}"
        if before is None or after is None:
            return cls(path, "add" if before is None else "delete", None, diff)
        return cls(path, "move" if to else "modify", to, diff)


class Tool(Shape, frozen=True):
    """A tool call or its result. Both carry the same `call_id`, `kind`, `command` and `paths`.

    `name`, `input` and `output` are the provider's own. The rest mean the same for every provider.
    """

    name: str
    call_id: str | None = None
    input: Any = None
    output: Any = None
    cwd: str | None = None
    status: str | None = None
    exit_code: int | None = None
    duration_ms: int | None = None
    # A plain default would be left off the wire.
    kind: ToolKind = msgspec.field(default_factory=lambda: "other")
    command: str | None = None
    """For `execute`: the shell text as the model wrote it."""
    paths: tuple[str, ...] = ()
    """Every path that the call names, absolute, with `..` and links resolved. Empty is unknown."""
    changes: tuple[FileChange, ...] = ()
    """On a call: what it does to each file."""
    images: tuple[Image, ...] = ()
    """On a result: its pictures."""


def _lines(text: str) -> list[str]:
    # str.splitlines would also split at form feeds and the like, which patch doesn't.
    *whole, last = text.split("\n")
    ending = [f"{last}\n\\ No newline at end of file\n"] if last else []
    return [f"{line}\n" for line in whole] + ending


def _hunks(old: list[str], new: list[str]) -> Iterator[str]:
    import difflib  # A launch that edits nothing shouldn't pay for it.

    head = _shared(old, new)
    tail = _shared(old[head:][::-1], new[head:][::-1])
    skipped, dropped = max(0, head - _CONTEXT), max(0, tail - _CONTEXT)
    old, new = old[skipped : len(old) - dropped], new[skipped : len(new) - dropped]
    if max(len(old), len(new)) <= _MAX_COMPARED_LINES:
        groups = list(difflib.SequenceMatcher(None, old, new).get_grouped_opcodes(_CONTEXT))
    else:
        lead, trail = head - skipped, tail - dropped
        old_end, new_end = len(old) - trail, len(new) - trail
        groups = [
            [
                ("equal", 0, lead, 0, lead),
                ("replace", lead, old_end, lead, new_end),
                ("equal", old_end, len(old), new_end, len(new)),
            ]
        ]
    for group in groups:
        (_, old_start, _, new_start, _), (_, _, old_end, _, new_end) = group[0], group[-1]
        before = _range(skipped + old_start, old_end - old_start)
        yield f"@@ -{before} +{_range(skipped + new_start, new_end - new_start)} @@\n"
        for how, old_from, old_to, new_from, new_to in group:
            sign = " " if how == "equal" else "-"
            yield from (sign + line for line in old[old_from:old_to])
            if how != "equal":
                yield from (f"+{line}" for line in new[new_from:new_to])


def _shared(ours: list[str], theirs: list[str]) -> int:
    """Return how many lines both begin with."""
    differing = (index for index, (a, b) in enumerate(zip(ours, theirs, strict=False)) if a != b)
    return next(differing, min(len(ours), len(theirs)))


def _range(start: int, length: int) -> str:
    return str(start + 1) if length == 1 else f"{start + bool(length)},{length}"
