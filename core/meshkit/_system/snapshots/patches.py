"""Making `FileChange`s, each with its unified diff, of what git has stored."""

import itertools
import os
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Literal

from meshkit._schema.tools import FileChange
from meshkit._schema.tracking import Edit, printable
from meshkit._system.sandbox.confined_git import ConfinedGit
from meshkit._system.snapshots.store import EMPTY_TREE, Store

MAX_DIFF_BYTES = 8 * 2**20
_LEFT_OUT = f"Left out, since the whole diff is over {MAX_DIFF_BYTES // 2**20} MiB\n"
_DIFF = (
    *("-c", "core.bigFileThreshold=2m", "diff-tree", "-r", "--find-renames"),
    *("--no-ext-diff", "--no-textconv"),
)
_KINDS: dict[str, Literal["add", "delete", "move"]] = {"A": "add", "D": "delete", "R": "move"}
_MODE_CHANGE = re.compile(r"^old mode \d+\nnew mode \d+\n", re.MULTILINE)


def diff_trees(
    git: ConfinedGit, before: str, after: str, paths: Sequence[str] = ()
) -> list[FileChange]:
    """Compare two trees or commits, perhaps in some paths only. This blocks.

    A file over 2 MiB counts as binary, and those that come after 8 MiB of diff are only named.
    """
    return list(_changes(git, [before, after, "--", *paths], printable))


def diff_edits(store: Store, edits: Sequence[Edit]) -> list[FileChange]:
    """Describe edits, of which several may be of one path."""
    # Each side becomes a tree, with a numbered folder for the first, second... edit of a path.
    seen: Counter[str] = Counter()
    entries, sides = [], set()
    for edit in edits:
        seen[edit.path] += 1
        for side, version in (("old", edit.old), ("new", edit.new)):
            if version:
                sides.add(side)
                entries.append(f"{version.mode} {version.blob}\t{side}/{seen[edit.path]:04}/")
                entries.append(f"{edit.path}\0")
    if not entries:
        return []
    store.local("comparison").unlink(missing_ok=True)
    git = store.git(index="comparison")
    git.run("update-index", "-z", "--index-info", given=os.fsencode("".join(entries)))
    tree = git.run("write-tree").decode().strip()
    before, after = (f"{tree}:{side}" if side in sides else EMPTY_TREE for side in ("old", "new"))
    changes = _changes(git, [before, after], lambda path: printable(path.partition("/")[2]))
    return sorted(changes, key=lambda change: change.path)


def _changes(
    git: ConfinedGit, compared: Sequence[str], shown: Callable[[str], str]
) -> Iterator[FileChange]:
    fields = iter(os.fsdecode(git.run(*_DIFF, "-z", "--name-status", *compared)).split("\0"))
    patch = git.run(*_DIFF, "--patch", *compared, limit=MAX_DIFF_BYTES)
    texts = f"\n{patch.decode(errors='replace')}".split("\ndiff --git ")[1:]
    sections = iter(texts[:-1] if len(patch) == MAX_DIFF_BYTES else texts)
    while letter := next(fields)[:1]:
        path = shown(next(fields))
        to = shown(next(fields)) if letter == "R" else None
        old, new = "/dev/null" if letter == "A" else path, "/dev/null" if letter == "D" else to
        # git shows a file that became a link as a deletion and an addition.
        own = list(itertools.islice(sections, 2 if letter == "T" else 1))
        diff = "".join(_diff(text, old, new or path) for text in own) if own else _LEFT_OUT
        yield FileChange(path, _KINDS.get(letter, "modify"), to, diff)


def _diff(section: str, old: str, new: str) -> str:
    """Put a tool call's plain header in place of git's."""
    header, at, hunks = f"{section.removesuffix(chr(10))}\n".partition("\n@@")
    mode = "".join(_MODE_CHANGE.findall(header))
    if hunks:
        return f"{mode}--- {old}\n+++ {new}{at}{hunks}"
    return mode + (f"Binary files {old} and {new} differ\n" if "\nBinary files " in header else "")
