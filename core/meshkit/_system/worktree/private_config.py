"""A private copy of each of git's config files that the sandbox keeps read-only.

git saves its config by renaming a new file over it, which a mount prevents. But it follows a link
first. So a link to the copy is mounted over the file, inside the sandbox alone.
"""

import io
import stat
import time
from pathlib import Path

from meshkit._system.sandbox.git import Git
from meshkit._system.worktree import config
from meshkit._system.worktree.config import Keys
from meshkit._system.worktree.files import Files
from meshkit._system.worktree.findings import Findings
from meshkit._system.worktree.record import Record, Version
from meshkit._system.worktree.scan import Watched
from meshkit._system.worktree.watchers import Watcher

_LOCK_TRIES = 20


def make_copies(watcher: Watcher) -> tuple[Path, Path]:
    """Make the folder of the copies, which the agent writes, and that of the links to them."""
    copies, links, bases = (watcher.folder / name for name in ("copies", "links", "bases"))
    for folder in (copies, links, bases):
        folder.mkdir()
    for number in map(str, range(len(watcher.configs))):
        (links / number).symlink_to(copies / number)
        for folder in (copies, bases):
            (folder / number).touch()
    return copies, links


def links_of(watcher: Watcher) -> dict[str, str]:
    """For each config file, the link to mount over it."""
    return {path: f"{watcher.folder}/links/{n}" for n, path in enumerate(watcher.configs)}


def merge_back(watcher: Watcher, record: Record, git: Git, findings: Findings) -> None:
    """Save the harmless keys that the agent changed, set the others aside, and renew the copies."""
    with Files([*watcher.scope.roots, f"{watcher.folder}/copies"]) as files:
        for number, real in enumerate(watcher.configs):
            copy, base = f"{watcher.folder}/copies/{number}", watcher.folder / f"bases/{number}"
            before, after = base.read_bytes(), files.read(copy)
            if after != before and files.status(copy):
                _merge(real, before, after, watcher, record, files, git, findings)
            content = files.read(real)
            if content != after or not files.status(copy):
                files.write(copy, io.BytesIO(content), 0o600)
            if content != before:
                base.write_bytes(content)


def _merge(
    real: str,
    before: bytes,
    after: bytes,
    watcher: Watcher,
    record: Record,
    files: Files,
    git: Git,
    findings: Findings,
) -> None:
    old, new = config.parse(git, before), config.parse(git, after)
    whole, refused = None, None
    if old is None or new is None:
        whole = Version(stat.S_IFREG | 0o644, record.keep(io.BytesIO(after)))
    else:
        changed = config.changes(old, new)
        present = config.parse(git, files.read(real)) or {}
        refused = config.harmful(changed, present, real, watcher.scope.roots)
        harmless = {key: values for key, values in changed.items() if key not in refused}
        try:
            if harmless:
                save_keys(real, harmless, record, files, git)
        except OSError:
            refused = changed
    if whole or refused:
        watched = Watched("config", str(Path(real).parent))
        record.set_aside(findings.batch, real, watched, whole, refused, None)
        record.commit()
        findings.add("set aside", real, refused or ())


def save_keys(path: str, keys: Keys, record: Record, files: Files, git: Git) -> None:
    """Change keys in a config file, waiting a moment for any git that is writing it."""
    for tries_left in reversed(range(_LOCK_TRIES)):
        try:
            with files.git_lock(path):
                content = config.with_changes(git, files.read(path), keys, record.folder)
                files.overwrite(path, content)
                return
        except FileExistsError:
            if not tries_left:
                raise
            time.sleep(0.05)
