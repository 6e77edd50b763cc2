"""Makes a diff from the arguments of a tool that writes a file or replaces text in one."""

from __future__ import annotations

import os
import stat
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from meshkit._base.home import monad_home
from meshkit._schema.tools import FileChange

if TYPE_CHECKING:
    from meshkit._schema.launch import Launch

MAX_FILE_BYTES = 2 * 1024 * 1024
_MAX_REPLACEMENTS = 100
_KEPT = "(The existing file is unchanged.)"


@dataclass(frozen=True)
class FileEdit:
    """What a call asks for one file: its whole `content`, or `replacements` of old text by new."""

    path: str
    content: str | None = None
    replacements: Sequence[tuple[str, str]] = ()
    everywhere: bool = False
    """Whether each occurrence of an old text is replaced, and not just the first."""

    def outline(self, result: str = "") -> FileChange:
        """Return the change as the arguments alone tell it: the new text, or the bare passages.

        A whole file counts as new, unless the call's `result` has a `denial` that says otherwise.
        """
        if self.content is not None:
            return FileChange.between(self.path, "" if _KEPT in result else None, self.content)
        old, new = ("".join(_whole_lines(p[side]) for p in self.replacements) for side in (0, 1))
        return FileChange.between(self.path, old, new)

    def applied_to(self, before: str | None) -> FileChange:
        """Return the change to a file with this text, or the outline if the edit doesn't fit it."""
        after = self.content if before is None or self.content is not None else self._edited(before)
        return self.outline() if after is None else FileChange.between(self.path, before, after)

    def preview(self, launch: Launch) -> FileChange:
        """Return the change to the file as it is now. This reads the disk.

        meshkit can read more than the agent may. So a file outside the roots, a hidden or special
        one, and one over 2 MiB get the outline.
        """
        return self.applied_to(_text_in_roots(launch, self.path))

    def denial(self, reason: str, launch: Launch) -> str:
        """Return the reason to give the model for refusing this. This reads the disk.

        It says if a file would have been overwritten, which history has no other way to know.
        """
        overwrites = self.content is not None and _text_in_roots(launch, self.path) is not None
        return f"{reason} {_KEPT}" if overwrites else reason

    def _edited(self, text: str) -> str | None:
        if len(self.replacements) > _MAX_REPLACEMENTS:
            return None
        for old, new in self.replacements:
            if old not in text:  # Tools match a model's LF against the file's CRLF.
                old, new = old.replace("\n", "\r\n"), new.replace("\n", "\r\n")
            count = text.count(old) if self.everywhere else int(old in text)
            if not (old and count) or len(text) + count * len(new) > 2 * MAX_FILE_BYTES:
                return None
            text = text.replace(old, new, count)
        return text


def _whole_lines(passage: str) -> str:
    return passage if passage.endswith("\n") or not passage else f"{passage}\n"


def _text_in_roots(launch: Launch, path: str) -> str | None:
    try:
        real = Path(os.path.realpath(launch.cwd / path))
        if not _may_show(launch, real):
            return None
        with open(real, "rb", opener=_without_waiting) as file:
            # The agent may have put a link on the way since, so ask what was really opened.
            opened = Path(f"/proc/self/fd/{file.fileno()}")
            swapped = opened.is_symlink() and opened.readlink() != real
            if swapped or not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
                return None
            data = file.read(MAX_FILE_BYTES + 1)
    except (OSError, ValueError):
        return None
    return data.decode(errors="replace") if len(data) <= MAX_FILE_BYTES else None


def _may_show(launch: Launch, real: Path) -> bool:
    """Whether the nearest folder around it that the launch names is a root."""
    roots = {path.resolve() for path in (launch.cwd, *launch.roots)}
    hidden = {(launch.cwd / path).resolve() for path in (*launch.hidden, monad_home())}
    hidden |= {launch.home.resolve()} - roots
    nearest = next((path for path in (real, *real.parents) if path in roots | hidden), None)
    return nearest in roots - hidden


def _without_waiting(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_NONBLOCK | os.O_NOFOLLOW)
