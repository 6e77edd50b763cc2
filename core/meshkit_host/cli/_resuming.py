"""The line that resumes a run, and the private files that keep secrets out of it."""

import contextlib
import json
import os
import secrets
import shlex
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec

from meshkit.hosting import monad_home, read_text
from meshkit_host.cli._errors import UsageError

SAVED = "--saved"
_KEPT_SECONDS = 30 * 86400


def resume_line(provider: str, conversation: str, flags: Sequence[tuple[str, Any]]) -> str:
    """Return the command that carries on the conversation with these flags, from any directory.

    Each flag comes with what it parsed to. The name `--` stands for the provider's own.
    """
    shown: list[str] = []
    private: list[str] = []
    for name, parsed in sorted(flags, key=lambda flag: flag[0] == "--"):
        if name == "--":
            private += ["--", *parsed] if parsed else []
            continue
        values = parsed if isinstance(parsed, list) else [parsed]
        # A repeated flag stays together, since its order can matter.
        words = private if any(_may_be_secret(name, value) for value in values) else shown
        words += [word for value in values for word in _words(name, value)]
    saved = [SAVED, str(_save(private))] if private else []
    return shlex.join(["meshkit", "run", provider, "--resume", conversation, *shown, *saved])


def with_saved(arguments: Sequence[str]) -> tuple[list[str], list[str]]:
    """Return meshkit's arguments and the provider's, with those of `--saved FILE` among them."""
    own, providers = _split(arguments)
    for at, word in enumerate(own):
        if word.startswith(f"{SAVED}="):
            own[at : at + 1] = word.split("=", 1)
            break
    if SAVED not in own[:-1]:
        return own, providers
    file = Path(own[(at := own.index(SAVED)) + 1])
    text = read_text("the saved options", file)
    try:
        saved = msgspec.json.decode(text, type=list[str])
    except msgspec.DecodeError:
        raise UsageError(f"{file} is not a file that `meshkit run` saved") from None
    saved_own, saved_providers = _split(saved)
    # They come first, so that a flag that is typed overrides a saved one.
    return [*saved_own, *own[:at], *own[at + 2 :]], [*saved_providers, *providers]


def _split(arguments: Sequence[str]) -> tuple[list[str], list[str]]:
    cut = arguments.index("--") if "--" in arguments else len(arguments)
    return list(arguments[:cut]), list(arguments[cut + 1 :])


def _may_be_secret(name: str, value: object) -> bool:
    """Return whether an option may be a secret, and so must not be printed.

    A variable's value may be, and so may free text. What can't be pasted is kept too.
    """
    text = str(value)
    free = isinstance(value, str) and (name == "--instructions" or "=" in text or " " in text)
    return free or not text.isprintable()


def _words(name: str, value: Any) -> Iterator[str]:
    if isinstance(value, Path):
        value = Path(os.path.expanduser(value)).absolute()  # noqa: PTH111 - it never raises
    elif name == "--command" and (words := shlex.split(value)) and "/" in words[0]:
        program = Path(os.path.expanduser(words[0])).absolute()  # noqa: PTH111
        value = shlex.join([str(program), *words[1:]])
    if value is True:
        yield name
    else:
        yield from [f"{name}={value}"] if str(value).startswith("-") else [name, str(value)]


def _save(arguments: Sequence[str]) -> Path:
    """Write the arguments where only the user can read them, and remove those long unused."""
    (folder := monad_home() / "resume").mkdir(mode=0o700, parents=True, exist_ok=True)
    content = json.dumps(arguments).encode()
    file = None
    for old in folder.iterdir():
        with contextlib.suppress(OSError):
            if old.stat().st_size == len(content) and old.read_bytes() == content:
                (file := old).touch()
            elif old.stat().st_mtime < time.time() - _KEPT_SECONDS:
                old.unlink()
    if file is None:
        # The name is random: a digest of the content would let a weak secret be guessed.
        (file := folder / f"{secrets.token_hex(6)}.json").touch(0o600, exist_ok=False)
        file.write_bytes(content)
    return file
