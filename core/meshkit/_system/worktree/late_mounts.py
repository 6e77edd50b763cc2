"""Mounts that are made once the sandbox runs: those of links, and those that the kernel drops.

It drops one whenever the file under it is replaced from outside, as editors and git do.
"""

import os
import stat
import subprocess
import sys
import time
from pathlib import Path

from meshkit._system.process.tree import helper_command
from meshkit._system.process.watchdog import children_of

_PATIENCE = 10


class Unmountable(Exception):
    """The mounts can't be made. The text says why."""


class LateMounts:
    """Those in the sandbox that the bubblewrap `pid` makes.

    `sources` has for each path the link to mount over it, or itself to make it read-only.
    """

    def __init__(self, sources: dict[str, str], pid: int) -> None:
        self._bubblewrap = pid
        self._inside: int | None = None
        self._sources = sources
        self.paths = list(sources)

    def mount(self) -> None:
        """Mount those that are missing: all at first, later any whose file was replaced."""
        if self._inside is None:
            self._inside = self._wait_for_sandbox()
        if missing := self.missing():
            pairs = [path for file in missing for path in (self._sources[file], file)]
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
                raise Unmountable(f"{sys.executable} did not run") from exc
            if done.returncode and self.missing():
                raise Unmountable(done.stderr.strip().rpartition("\n")[2] or "the mount failed")

    def missing(self) -> list[str]:
        """The paths that lack their mount. Empty once it has ended."""
        missing = []
        for path in self._sources if self._inside else ():
            try:
                if not self._is_mounted(path):
                    missing.append(path)
            except PermissionError:
                if Path(f"/proc/{self._inside}/ns/mnt").is_symlink():
                    missing.append(path)
            except OSError:
                continue
        return missing

    def _is_mounted(self, path: str) -> bool:
        entry = os.open(f"/proc/{self._inside}/root{path}", os.O_PATH | os.O_NOFOLLOW)
        try:
            if self._sources[path] == path:
                return bool(os.fstatvfs(entry).f_flag & os.ST_RDONLY)
            return stat.S_ISLNK(os.fstat(entry).st_mode)
        finally:
            os.close(entry)

    def _wait_for_sandbox(self) -> int:
        """The sandbox's first process, which has a child once its mounts are made. 0 if gone."""
        deadline, pause = time.monotonic() + _PATIENCE, 0.01
        while time.monotonic() < deadline:
            if not Path(f"/proc/{self._bubblewrap}").exists():
                return 0
            for first in filter(children_of, children_of(self._bubblewrap)):
                return first
            time.sleep(pause := min(2 * pause, 0.5))
        raise Unmountable("the sandbox's processes can't be seen")
