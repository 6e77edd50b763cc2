"""Git's config as keys: which of them an agent may change, and how to write them."""

import os
import re
import tempfile
from collections.abc import Iterable
from pathlib import Path

from meshkit._system.sandbox.git import Git
from meshkit._system.worktree.files import is_within

Keys = dict[str, list[str]]
"""Each key's values. In a change, a key with none is one that is removed."""

_ORDINARY = re.compile(
    r"""branch\..+\.(merge|rebase|description|vscode-merge-base|gh-merge-base)
    | remote\..+\.(fetch|tagopt|prune|gh-resolved)
    | submodule\.(.+\.)?active | submodule\..+\.branch
    | (user|author|committer)\.(name|email)
    | core\.sparsecheckout(cone)? | index\.sparse | extensions\.worktreeconfig
    | pull\.(rebase|ff) | push\.(default|autosetupremote) | fetch\.prune
    | lfs\.repositoryformatversion""",
    re.VERBOSE,
)
# `init` and `clone` write these. In a repository that exists, a change could break it.
_FOUNDING = re.compile(
    r"""core\.(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|symlinks
        |precomposeunicode|autocrlf|eol)
    | extensions\.(objectformat|refstorage|relativeworktrees)
    | remote\..+\.(mirror|promisor|partialclonefilter)
    | (commit|tag)\.gpgsign | init\.defaultbranch | gc\.auto | maintenance\.auto""",
    re.VERBOSE,
)
_REMOTE_NAME = re.compile(r"branch\..+\.(remote|pushremote)")
_REMOTE_URL = re.compile(r"(remote|submodule)\..+\.url")
# Any other scheme, or `NAME::`, runs a helper program, and ssh takes a leading dash for an option.
_PLAIN_URL = re.compile(r"((https?|ssh|git|file)://)?(?!-|.*(::|://|@-))[^\x00-\x1f]+")


def parse(git: Git, content: bytes) -> Keys | None:
    """The keys of one file, without what it includes. None if git can't read it."""
    if not content:
        return {}
    listing = git.run("config", "--file", "-", "--no-includes", "--list", "-z", given=content)
    if listing is None:
        return None
    keys: Keys = {}
    for item in filter(None, os.fsdecode(listing).split("\0")):
        key, has_value, value = item.partition("\n")
        keys.setdefault(key, []).append(value if has_value else "true")
    return keys


def changes(before: Keys, after: Keys) -> Keys:
    return {key: after.get(key, []) for key in before | after if before.get(key) != after.get(key)}


def harmful(
    changed: Keys, present: Keys, path: str, roots: Iterable[str], *, new: bool = False
) -> Keys:
    """The part of a change that could run a program, or send something to another place.

    `present` is what the file at `path` holds without the change. `new` says that there was none.
    """
    git_dir = Path(path).parent

    def is_submodule_tree(key: str, values: list[str]) -> bool:
        if key != "core.worktree" or git_dir.name == ".git":
            return False
        return all(is_within(os.path.realpath(git_dir / value), roots) for value in values)

    return {
        key: values
        for key, values in changed.items()
        if not (_is_harmless(key, values, present, founding=new) or is_submodule_tree(key, values))
    }


def _is_harmless(key: str, values: list[str], present: Keys, *, founding: bool) -> bool:
    if _REMOTE_URL.fullmatch(key):
        is_new = not values or present.get(key, values) == values
        return is_new and all(map(_PLAIN_URL.fullmatch, values))
    if _REMOTE_NAME.fullmatch(key):
        return all(map(_PLAIN_URL.fullmatch, values))
    if key == "core.repositoryformatversion" and values == ["1"]:
        return True  # A sparse checkout and a partial clone raise it.
    return bool(_ORDINARY.fullmatch(key) or (founding and _FOUNDING.fullmatch(key)))


def with_changes(git: Git, content: bytes, changed: Keys, folder: Path) -> bytes:
    """`content` with the keys changed, and its comments kept. `folder` takes a temporary file."""
    present = parse(git, content) or {}
    with tempfile.TemporaryDirectory(dir=folder) as temporary:
        file = Path(temporary, "config")
        file.write_bytes(content)
        added: dict[str, list[str]] = {}
        for key, values in changed.items():
            if present.get(key, []) == values:
                continue
            if key in present:
                edit = ["--replace-all", "--", key, values[0]] if values else ["--unset-all", key]
                if git.run("config", "--file", str(file), *edit) is None:
                    raise OSError(f"git can't change {key!r}")
                values = values[1:]
            section, _, name = key.rpartition(".")
            for value in values:
                added.setdefault(section, []).append(f"\t{name} = {_quoted(value)}\n")
        content = file.read_bytes()
    if added and content and not content.endswith(b"\n"):
        content += b"\n"
    sections = (_heading(section) + "".join(lines) for section, lines in added.items())
    return content + os.fsencode("".join(sections))


def _heading(section: str) -> str:
    name, has_subsection, subsection = section.partition(".")
    return f'[{name} "{_escaped(subsection)}"]\n' if has_subsection else f"[{name}]\n"


def _quoted(value: str) -> str:
    if re.fullmatch(r"[\w@%+=:,./*~-]+", value):
        return value
    return '"{}"'.format(_escaped(value).replace("\n", "\\n"))


def _escaped(text: str) -> str:
    return text.replace("\\", "\\\\").replace('"', '\\"')
