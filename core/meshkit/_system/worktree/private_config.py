"""A private copy of each of git's config files that the sandbox keeps read-only.

git saves its config by renaming a new file over it, which a mount prevents. But it follows a link
first. So a link to the copy is mounted over the file, inside the sandbox alone.
"""

import io
import os
import stat
import subprocess
import sys
import time
from pathlib import Path

from meshkit._system.process.tree import helper_command
from meshkit._system.process.watchdog import processes
from meshkit._system.sandbox.git import Git
from meshkit._system.worktree import config
from meshkit._system.worktree.config import Keys
from meshkit._system.worktree.files import Files
from meshkit._system.worktree.findings import Findings
from meshkit._system.worktree.record import Record, Version
from meshkit._system.worktree.scan import Watched
from meshkit._system.worktree.watchers import Watcher

_PATIENCE = 10
_LOCK_TRIES = 20


class Unlinkable(Exception):
    """The links can't be mounted, and the config stays read-only. The text says why."""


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


class Links:
    """The links in the sandbox that the bubblewrap `pid` makes."""

    def __init__(self, watcher: Watcher, pid: int) -> None:
        self._bubblewrap = pid
        self._inside: int | None = None
        self._links = {
            path: f"{watcher.folder}/links/{n}" for n, path in enumerate(watcher.configs)
        }

    def mount(self) -> None:
        """Mount those that are missing: all at first, later any whose file was replaced."""
        if self._inside is None:
            self._inside = self._wait_for_sandbox()
        if missing := self.missing():
            pairs = [path for file in missing for path in (self._links[file], file)]
            argv, env = helper_command(Path(__file__).with_name("link_mount.py"))
            try:
                done = subprocess.run(
                    [*argv, str(self._inside), *pairs],
                    stdin=subprocess.DEVNULL,
                    capture_output=True,
                    cwd="/",
                    env=env,
                    errors="replace",
                    timeout=_PATIENCE,
                )
            except (OSError, subprocess.TimeoutExpired) as exc:
                raise Unlinkable(f"{sys.executable} did not run") from exc
            if done.returncode and self.missing():
                raise Unlinkable(done.stderr.strip().rpartition("\n")[2] or "the mount failed")

    def missing(self) -> list[str]:
        """The files that the sandbox sees without a link. Empty once it has ended."""
        missing = []
        for path in self._links if self._inside else ():
            try:
                if not stat.S_ISLNK(os.lstat(f"/proc/{self._inside}/root{path}").st_mode):
                    missing.append(path)
            except PermissionError:
                if Path(f"/proc/{self._inside}/ns/mnt").is_symlink():
                    missing.append(path)
            except OSError:
                continue
        return missing

    def _wait_for_sandbox(self) -> int:
        """The sandbox's first process, which has a child once its mounts are made. 0 if gone."""
        deadline, pause = time.monotonic() + _PATIENCE, 0.01
        while time.monotonic() < deadline:
            parents = {pid: parent for pid, parent, _ in processes()}
            if self._bubblewrap not in parents:
                return 0
            for parent in parents.values():
                if parents.get(parent) == self._bubblewrap:
                    return parent
            time.sleep(pause := min(2 * pause, 0.5))
        raise Unlinkable("the sandbox's processes can't be seen")
