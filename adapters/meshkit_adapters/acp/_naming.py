"""What to call an agent that meshkit knows only by its command."""

import re
from collections.abc import Sequence
from pathlib import PurePath

_LAUNCHER = re.compile(
    r"python[0-9.]*|node|deno|bunx?|np[mx]|pnpm|yarn|uvx?|pipx|(ba)?sh|env|run|exec|dlx|tool|\w+=.*"
)
_VERSION = re.compile(r"(?<=.)(@|==)[\w.]+$")


def program_name(command: Sequence[str]) -> str:
    """Return the program, or the package or script that a launcher such as `npx` is to run."""
    for position, word in enumerate(command):
        name = PurePath(word).name
        if not (word.startswith("-") or _LAUNCHER.fullmatch(name) or _LAUNCHER.fullmatch(word)):
            return _VERSION.sub("", word) if position else name
    return PurePath(command[0]).name if command else "acp"
