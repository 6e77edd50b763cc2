"""The user's own git settings as the sandbox has them: no credentials, and no signing."""

import contextlib
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from meshkit._system.sandbox.mounts import Mounts
from meshkit._system.sandbox.places import Places
from meshkit._system.sandbox.redaction import names_a_secret, without_credentials

UNSIGNED = "'commit.gpgsign=false' 'tag.gpgsign=false' 'push.gpgsign=false'"
"""A value for GIT_CONFIG_PARAMETERS, which outranks every file."""

# Other programs keep their tokens in sections of their own, so git's are listed.
_KEPT = re.compile(
    r"(user|author|committer|core|init|safe|alias|add|advice|am|apply|blame|branch|checkout|clean"
    r"|clone|color|column|commit|diff|feature|fetch|filter|format|gc|gpg|grep|i18n|index|lfs|log"
    r"|merge|notes|pack|pretty|protocol|pull|push|rebase|rerere|revert|stash|status|submodule|tag"
    r"|url|worktree)\..*|http\.(.*\.)?(sslcainfo|sslverify|version|postbuffer)"
)
_NAMES_A_FILE = (
    *("core.excludesfile", "core.attributesfile", "core.hookspath"),
    *("commit.template", "init.templatedir", "http.sslcainfo"),
)
_MAX_INCLUDE_DEPTH = 10


class GitIdentity:
    """Reads the user's git settings. `folder` takes the copies of the files that they include."""

    def __init__(self, places: Places, env: dict[str, str], folder: Path) -> None:
        self._places, self._env, self._folder = places, env, folder
        expand = places.home.expand
        self.needs = [expand(f"$XDG_CONFIG_HOME/git/{name}") for name in ("ignore", "attributes")]
        """The files that the settings name."""
        sources = ("$XDG_CONFIG_HOME/git/config", "$GIT_CONFIG_GLOBAL|~/.gitconfig")
        self.copies = {
            path: "".join(self._copy(path, 0)) for path in map(expand, sources) if path.is_file()
        }
        """The text to put in place of each file."""

    def cannot_sign(self, mounts: Mounts) -> bool:
        """Whether a root's commits or tags are to be signed with a key that is out of reach."""
        trees = [path for path in self._places.work_trees if os.path.lexists(path / ".git")]
        for folder in dict.fromkeys(trees or self._places.roots[:1]):
            settings = dict(self._list(folder))
            wanted = (settings.get(f"{kind}.gpgsign", "false") for kind in ("commit", "tag"))
            if all(value.lower() in ("false", "no", "off", "0", "") for value in wanted):
                continue
            if settings.get("gpg.format") == "ssh":
                key = self._path(settings.get("user.signingkey", "").removesuffix(".pub"), folder)
                has_key = key.is_file() and mounts.is_there(key.resolve())
                if not (has_key or self._env.get("SSH_AUTH_SOCK")):
                    return True
            elif not mounts.is_granted(self._places.home.expand("$GNUPGHOME|~/.gnupg").resolve()):
                return True
        return False

    def _copy(self, path: Path, depth: int) -> Iterator[str]:
        real = self._places.links.trusted(path)
        if real is None or depth > _MAX_INCLUDE_DEPTH or not os.path.isfile(real):  # noqa: PTH113
            return
        for name, value in self._list(Path("/"), "--file", str(real)):
            if re.fullmatch(r"include(if\..*)?\.path", name):
                included = "".join(self._copy(self._path(value, path.parent), depth + 1))
                descriptor, copy = tempfile.mkstemp(dir=self._folder)
                with os.fdopen(descriptor, "wb") as file:
                    file.write(os.fsencode(included))
                yield _entry(name.replace(":./", f":{real.parent}/", 1), copy)
            elif _is_harmless(name, value):
                if name in _NAMES_A_FILE and not self._places.links.is_suspect(real):
                    self.needs.append(self._path(value, (self._places.roots or [path.parent])[0]))
                yield _entry(name, value)

    def _path(self, value: str, base: Path) -> Path:
        return self._places.home.path / value[2:] if value.startswith("~/") else base / value

    def _list(self, cwd: Path, *options: str) -> Iterator[tuple[str, str]]:
        # By our PATH, since this runs outside the sandbox.
        if (git := shutil.which("git", path=os.defpath) or shutil.which("git")) is None:
            return
        with contextlib.suppress(subprocess.TimeoutExpired):
            names = ("XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL")
            listing = subprocess.run(
                [git, "config", *options, "--list", "-z"],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                cwd=cwd,
                env={"HOME": str(self._places.home.path)}
                | {name: self._env[name] for name in names if name in self._env},
                timeout=10,
            )
            for item in filter(None, os.fsdecode(listing.stdout).split("\0")):
                name, has_value, value = item.partition("\n")
                yield name, value if has_value else "true"


def _is_harmless(name: str, value: str) -> bool:
    return (
        _KEPT.fullmatch(name) is not None
        and (name == "user.signingkey" or not names_a_secret(name.rpartition(".")[2]))
        and all(without_credentials(text) == text for text in (name, value))
        and not value.startswith("!")  # A shell command could hold anything.
    )


def _entry(name: str, value: str) -> str:
    section, _, rest = name.partition(".")
    subsection, dot, key = rest.rpartition(".")
    header = f"{section} {_quote(subsection)}" if dot else section
    return f"[{header}]\n\t{key} = {_quote(value)}\n"


def _quote(text: str) -> str:
    return '"' + re.sub(r'["\\]', r"\\\g<0>", text).replace("\n", "\\n") + '"'
