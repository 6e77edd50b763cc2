"""The environment that tests run in: nothing of the developer's accounts or agents is in it."""

import hashlib
import os
import sysconfig
from contextlib import suppress
from pathlib import Path

AGENT_PROGRAMS = {"claude", "cline", "codex", "copilot", "gemini", "opencode", "pi", "qwen"}
KEPT_NAMES = {"CI", "LANG", "LOGNAME", "MESHKIT_SHARED", "TERM", "TMPDIR", "TZ", "USER"}
KEPT_PREFIXES = ("COVERAGE_", "LC_", "PYTEST_")


def isolated(environment, mirrors):
    """The harmless variables, and a PATH with this Python first and no agent program."""
    kept = {
        name: value
        for name, value in environment.items()
        if name in KEPT_NAMES or name.startswith(KEPT_PREFIXES)
    }
    home = Path(environment.get("HOME", "/nonexistent"))
    # What lives in the real home (version managers, their shims) doesn't work without it.
    folders = [Path(sysconfig.get_path("scripts"))] + [
        folder
        for folder in map(Path, os.get_exec_path(environment))
        if folder.is_absolute() and (home == Path("/") or not folder.is_relative_to(home))
    ]
    path = dict.fromkeys(str(_without_agents(folder, mirrors)) for folder in folders)
    return kept | {"PATH": os.pathsep.join(path)}


def _without_agents(folder, mirrors):
    """An agent may sit beside git in /usr/bin, so such a folder gives way to links to the rest."""
    if not any(os.path.lexists(folder / program) for program in AGENT_PROGRAMS):
        return folder
    mirror = mirrors / hashlib.sha256(bytes(folder)).hexdigest()[:12]
    mirror.mkdir(parents=True, exist_ok=True)
    for program in folder.iterdir():
        if program.name not in AGENT_PROGRAMS:
            with suppress(FileExistsError):
                (mirror / program.name).symlink_to(program)
    return mirror
