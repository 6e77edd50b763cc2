"""Whether bubblewrap works here, and the command line that confines a program."""

from __future__ import annotations

import contextlib
import functools
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from meshkit._base.errors import InvalidOption, SandboxUnavailable
from meshkit._base.host_names import AllowList
from meshkit._system.network.namespace import behind_bridge
from meshkit._system.sandbox.git_identity import UNSIGNED
from meshkit._system.sandbox.hints import Hints
from meshkit._system.sandbox.ledger import has_ledger, recording
from meshkit._system.sandbox.mounts import Mounts
from meshkit._system.sandbox.own_home import mount_own_home
from meshkit._system.sandbox.placeholders import Placeholders
from meshkit._system.sandbox.places import Places, find_places
from meshkit._system.sandbox.plan import furnish, plan_mounts, protect
from meshkit._system.sandbox.stand_ins import StandIns

if TYPE_CHECKING:
    from meshkit._schema.launch import Launch

_ISOLATION = (
    *("--unshare-user-try", "--unshare-pid", "--unshare-ipc"),
    *("--die-with-parent", "--cap-drop", "ALL"),
)
_APPARMOR_SWITCH = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
_APPARMOR_REMEDY = (
    "let bubblewrap make user namespaces: sudo apt install apparmor-profiles && sudo cp "
    "/usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/ && "
    "sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict"
)
_GIT_OVERRIDES = "GIT_CONFIG_PARAMETERS"
_CACHES = {
    "XDG_CACHE_HOME": "",
    "PIP_CACHE_DIR": "pip",
    "UV_CACHE_DIR": "uv",
    "npm_config_cache": "npm",
    "YARN_CACHE_FOLDER": "yarn",
    "BUN_INSTALL_CACHE_DIR": "bun",
    "GOCACHE": "go-build",
    "GOMODCACHE": "go-mod",
}


@dataclass(frozen=True)
class SandboxStatus:
    """Whether this machine enforces roots. If it doesn't: why, and what to do about it."""

    enforced: bool
    reason: str | None = None
    remedy: str | None = None


def sandbox_status() -> SandboxStatus:
    """Try bubblewrap. This blocks for a moment, once for each value of PATH."""
    return _status()


def network_status() -> SandboxStatus:
    """Try bubblewrap with a network namespace, which some containers forbid on its own."""
    return _status("--unshare-net")


def _status(*options: str) -> SandboxStatus:
    if sys.platform != "linux":
        return SandboxStatus(
            False,
            "bubblewrap runs only on Linux",
            "run meshkit in a Linux virtual machine or container to enforce the roots",
        )
    try:
        return _try_bubblewrap(os.environ.get("PATH", os.defpath), *options)
    except (OSError, subprocess.TimeoutExpired) as exc:
        # This may pass, so it isn't cached.
        problem = exc.strerror if isinstance(exc, OSError) else "it did not answer"
        return SandboxStatus(
            False, f"bubblewrap can't be run ({problem})", "try again, or reinstall bubblewrap"
        )


@functools.cache
def _try_bubblewrap(search_path: str, *options: str) -> SandboxStatus:
    bwrap = shutil.which("bwrap", path=search_path)
    if bwrap is None:
        return SandboxStatus(
            False,
            "bubblewrap (bwrap) is not on PATH",
            "install it: sudo apt install bubblewrap, or sudo dnf install bubblewrap",
        )
    trial = _trial(bwrap, *options, *Mounts().arguments())
    if trial.returncode == 0:
        return SandboxStatus(True)
    said = trial.stderr.strip()[-300:] or f"exit code {trial.returncode}"
    if _APPARMOR_SWITCH.exists() and _APPARMOR_SWITCH.read_text().strip() == "1":
        return SandboxStatus(False, f"AppArmor stops bubblewrap ({said})", _APPARMOR_REMEDY)
    return SandboxStatus(
        False,
        f"bubblewrap can't start ({said})",
        "allow user namespaces: check the sysctl user.max_user_namespaces, and in a container "
        "its seccomp, AppArmor and /proc restrictions",
    )


@dataclass(frozen=True)
class Confinement:
    """The arguments and variables that run a program in the sandbox, and what to tell its user."""

    argv: list[str]
    env: dict[str, str]
    hints: Hints


def confine(
    launch: Launch,
    argv: list[str],
    env: dict[str, str],
    private: Path,
    placeholders: Placeholders,
    resources: contextlib.ExitStack,
    *,
    terminal: bool,
    through: Sequence[str] = (),
) -> Confinement:
    """Prepare the sandbox for `argv`.

    `private` is an empty folder for its /tmp and caches. It and `resources` must last as long as
    the program does. `through` is a command of ours that goes before `argv`.
    """
    bwrap = shutil.which("bwrap")
    if bwrap is None:
        raise SandboxUnavailable("bubblewrap (bwrap) is not on PATH; install it")
    bwrap, cache = str(Path(bwrap).absolute()), private / "cache"
    try:
        cache.mkdir()
        places = find_places(launch)
        for folder in dict.fromkeys(places.writable) if has_ledger() else ():
            resources.enter_context(recording(folder))
        mounts = plan_mounts(launch, argv, env, places, private)
        can_overlay = functools.partial(_can_overlay, bwrap)
        stand_ins = StandIns(private, resources)
        git = furnish(mounts, launch, argv, env, places, private, stand_ins, can_overlay)
        protect(mounts, launch, places, placeholders)
        mount_own_home(mounts, launch, places.home.path)
        unsigned = git.cannot_sign(mounts)
    except OSError as exc:
        raise InvalidOption(
            f"can't prepare the sandbox ({exc}); check that path and its permissions"
        ) from exc
    hints = Hints(mounts, places.home.path, launch.cwd)
    hints.opening += _unfollowed_links(places, mounts)
    if unsigned:
        hints.opening.append("the sandbox has no signing key, so the agent's commits are unsigned")
        env = env | {_GIT_OVERRIDES: f"{env.get(_GIT_OVERRIDES, '')} {UNSIGNED}".lstrip()}
    # A terminal must become the program's own inside, where ^C can't reach bubblewrap.
    session = ["--", _find_setsid(), "-c"] if terminal else ["--new-session", "--"]
    options = [*_ISOLATION, *mounts.arguments(), "--chdir", str(launch.cwd)]
    argv = [*through, *argv]
    if launch.network is not None:
        options.append("--unshare-net")
        argv, env = behind_bridge(AllowList(launch.network), launch.scratch or private, argv, env)
    env = env | _redirections(launch, env, mounts, cache)
    return Confinement([bwrap, *options, *session, *argv], env, hints)


def _unfollowed_links(places: Places, mounts: Mounts) -> Iterator[str]:
    for link, (target, flag) in places.unfollowed.items():
        if not (mounts.is_granted(target) if flag == "--root" else mounts.is_there(target)):
            yield (
                f"the sandbox doesn't follow {str(link)!r} to {str(target)!r}, since an agent may "
                "have made that link; if it is yours, make it again while no agent runs, or grant "
                f"its target with {flag}"
            )


@functools.lru_cache(maxsize=64)
def _can_overlay(bwrap: str, folder: Path) -> bool:
    """Whether an overlay works on this folder. Older bubblewraps and kernels have none."""
    mounts = Mounts()
    mounts.overlay(folder)
    with contextlib.suppress(subprocess.TimeoutExpired):
        return _trial(bwrap, *mounts.arguments()).returncode == 0
    return False


def _trial(bwrap: str, *options: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        [bwrap, *_ISOLATION, *options, "--", "/bin/sh", "-c", ":"],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        env={},
        errors="replace",
        timeout=30,
    )


def _find_setsid() -> str:
    setsid = shutil.which("setsid", path=os.defpath) or shutil.which("setsid")
    if setsid is None:
        raise SandboxUnavailable("a terminal in the sandbox needs setsid; install util-linux")
    return setsid


def _redirections(
    launch: Launch, env: dict[str, str], mounts: Mounts, cache: Path
) -> dict[str, str]:
    """Variables that send caches and temporary files to where they can be written."""
    wanted = {name: str(cache / folder) for name, folder in _CACHES.items()}
    usual_cache = Path(env.get("XDG_CACHE_HOME") or launch.home / ".cache")
    if any(path.is_relative_to(usual_cache) for path in launch.state):
        del wanted["XDG_CACHE_HOME"]  # The provider would lose sight of its state.
    if "TMPDIR" in env:
        wanted["TMPDIR"] = "/tmp"
    return {
        name: value
        for name, value in wanted.items()
        if not (env.get(name) and mounts.is_granted((launch.cwd / env[name]).resolve()))
    }
