"""Running git on what an agent wrote, where it can reach nothing else."""

import functools
import math
import os
import selectors
import shutil
import subprocess
import tempfile
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from meshkit._base.errors import GitFailed
from meshkit._system.sandbox.bubblewrap import network_status, sandbox_status

_MOST_QUOTED = 500
_PIECE = 2**16
_SYSTEM = ("/usr", "/bin", "/lib", "/lib32", "/lib64", "/nix/store", "/etc/ld.so.cache")
_ISOLATION = (
    *("--unshare-user-try", "--unshare-pid", "--unshare-ipc"),
    *("--die-with-parent", "--new-session", "--cap-drop", "ALL"),
    *("--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp"),
)
_SETTINGS = {
    "core.hooksPath": os.devnull,
    "core.fsmonitor": "false",
    "gc.auto": "0",
    "maintenance.auto": "false",
}
_ENV = {
    "HOME": "/nonexistent",
    "LC_ALL": "C",
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_ATTR_NOSYSTEM": "1",
    "GIT_TEMPLATE_DIR": "",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_CONFIG_PARAMETERS": " ".join(f"'{key}={value}'" for key, value in _SETTINGS.items()),
}


@dataclass(frozen=True, kw_only=True)
class ConfinedGit:
    """git, offline, with only the system's programs and the real paths in `read` and `write`.

    It has nobody's global config, and runs no hook or fsmonitor. A repository's own config can
    still name a filter, so work on an agent's files from a git directory of your own.
    Where bubblewrap doesn't work, git runs with the same settings and no sandbox.
    """

    read: Sequence[Path] = ()
    write: Sequence[Path] = ()
    hidden: Sequence[Path] = ()
    """Folders in those that look empty. The deepest path above a file decides."""
    cwd: Path = Path("/")
    env: Mapping[str, str] = field(default_factory=dict)
    """Variables to add, such as `GIT_DIR`."""
    timeout: float | None = 300

    def run(
        self,
        *arguments: str | Path,
        given: bytes = b"",
        ok: Collection[int] = (0,),
        limit: int | None = None,
    ) -> bytes:
        """Return git's output. This blocks, and raises `GitFailed` unless its exit code is `ok`.

        With a `limit`, git is stopped once it has written so many bytes.
        """
        git = _find_git(os.environ.get("PATH", ""), tuple(map(str, (*self.read, *self.write))))
        try:
            with tempfile.TemporaryFile() as stdin, tempfile.TemporaryFile() as stderr:
                stdin.write(given)
                stdin.seek(0)
                with subprocess.Popen(
                    [*self._sandbox(git), git, *arguments],
                    stdin=stdin,
                    stdout=subprocess.PIPE,
                    stderr=stderr,
                    cwd=self.cwd,
                    env={**_ENV, "PATH": f"{git.parent}:{os.defpath}", **self.env},
                ) as process:
                    output = self._output_of(process, limit)
                stderr.seek(max(0, stderr.seek(0, os.SEEK_END) - _MOST_QUOTED))
                said = stderr.read().decode(errors="replace").strip()
        except OSError as exc:
            raise GitFailed(f"can't run git in {self.cwd}: {exc.strerror}") from exc
        if (code := process.returncode) not in ok and len(output) != limit:
            said = said or f"exit code {code}"
            raise GitFailed(f"git failed: {said}", exit_code=code, output=output)
        return output

    def _output_of(self, process: subprocess.Popen[bytes], limit: int | None) -> bytes:
        assert process.stdout is not None
        output, end = bytearray(), time.monotonic() + (self.timeout or math.inf)
        with selectors.PollSelector() as selector:
            selector.register(process.stdout, selectors.EVENT_READ)
            while limit is None or len(output) < limit:
                if not selector.select(self.timeout and end - time.monotonic()):
                    process.kill()
                    raise GitFailed(f"git took more than {self.timeout} seconds")
                if not (piece := os.read(process.stdout.fileno(), _PIECE)):
                    return bytes(output)
                output += piece
        process.kill()
        return bytes(output[:limit])

    def _sandbox(self, git: Path) -> list[str]:
        offline = network_status().enforced
        if not (offline or sandbox_status().enforced):
            return []
        rules: dict[Path, tuple[str, ...]] = {path: ("--ro-bind", str(path)) for path in self.read}
        rules |= {path: ("--bind", str(path)) for path in self.write}
        rules |= {path: ("--tmpfs",) for path in self.hidden if path.is_dir()}
        return [
            shutil.which("bwrap") or "bwrap",
            *_ISOLATION,
            *(["--unshare-net"] if offline else []),
            *_system_mounts(git),
            *(word for path, how in sorted(rules.items()) for word in (*how, str(path))),
            *("--chdir", str(self.cwd), "--"),
        ]


def _system_mounts(git: Path) -> Iterator[str]:
    installed = [] if any(map(git.is_relative_to, _SYSTEM)) else [str(git.parent.parent)]
    for path in (*_SYSTEM, *installed):
        yield from ("--ro-bind-try", path, path)


@functools.lru_cache(maxsize=256)
def _find_git(search_path: str, untrusted: tuple[str, ...]) -> Path:
    """Find the system's git, or else one on PATH that no agent can have put there."""
    for folder in (*os.defpath.split(os.pathsep), *search_path.split(os.pathsep)):
        if folder.startswith("/") and (found := shutil.which("git", path=folder)):
            git = Path(found).resolve()
            if not any(map(git.is_relative_to, untrusted)):
                return git
    raise GitFailed("git is not on PATH; install it")
