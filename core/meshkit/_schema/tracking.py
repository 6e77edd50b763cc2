"""What is kept of a turn whose changes to its folder were tracked."""

import os
from collections.abc import Sequence
from pathlib import Path

import msgspec

_MOST_NAMED = 10


class Author(msgspec.Struct, frozen=True):
    """Whose turns they are. A `group`, such as a session, is listed and forgotten together."""

    group: str
    member: str
    runtime: str | None = None


class Tracking(msgspec.Struct, frozen=True):
    """How a host has a launch tracked: which folder, in the snapshots of which home, as whose."""

    home: Path
    folder: Path
    author: Author


class Version(msgspec.Struct, frozen=True, array_like=True):
    """A file or a link at one moment: git's mode for it, and the id of its content."""

    mode: str
    blob: str


class Edit(msgspec.Struct, frozen=True, array_like=True):
    """One path before and after. None means that no file is there."""

    path: str
    old: Version | None
    new: Version | None
    private: bool = False
    """Whether only its owner could read the old file, which git's modes don't say."""


class Overwrite(msgspec.Struct, frozen=True):
    """Files in which a turn did away with what a colleague had changed and not committed."""

    colleague: Author
    paths: list[str]


class TrackedTurn(msgspec.Struct, frozen=True, kw_only=True):
    """What a turn did to its folder. An undo is kept as one too, with `undoes`."""

    id: str
    author: Author | None
    """None for an embedded agent."""
    started_at: str
    ended_at: str = ""
    turn_id: str | None = None
    undoes: str | None = None
    edits: list[Edit] = []
    overlapped: bool = False
    """Whether another turn, or an undo, ran in the folder meanwhile."""
    pulled: bool = False
    """Whether it pulled, merged or rebased, so that its edits have other commits' too."""
    ran_tools: bool = True
    """Whether it called a tool that can change a file."""
    overwrote: list[Overwrite] = []
    left_out: list[str] = []
    """Files that changed, but were too large or unreadable."""

    @property
    def paths(self) -> list[str]:
        """The paths of its edits, as valid text."""
        return [printable(edit.path) for edit in self.edits]


def printable(path: str) -> str:
    """Return a path with an escape for each byte that isn't UTF-8."""
    return os.fsencode(path).decode(errors="backslashreplace")


def name_paths(paths: Sequence[str]) -> str:
    """Name the first few paths for a sentence, and count the rest."""
    rest = len(paths) - _MOST_NAMED
    named = ", ".join(repr(printable(path)) for path in paths[:_MOST_NAMED])
    return f"{named} and {rest:,} more" if rest > 0 else named
