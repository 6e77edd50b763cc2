"""How long a silence means that the program is done. That depends on what it showed last."""

import math
import re
from collections import deque
from collections.abc import Mapping

import meshkit as mk

_PROMPT = r"(?:[>$#\u276f\u203a\u00bb]|(?<!\d)%|^\.\.\.|^\(\w+\)|\[\d+\]:) "
_QUESTION = re.compile(r"[>$:?)\]] ?\Z")
_AFTER_KNOWN_PROMPT = 0.05
_AFTER_NEW_PROMPT = 0.3
_REMEMBERED_PROMPTS = 32


class Pacing:
    def __init__(self, env: Mapping[str, str]) -> None:
        self.quiet = _seconds(env, "MESHKIT_TERMINAL_QUIET", 2)
        self.patience = _seconds(env, "MESHKIT_TERMINAL_PATIENCE", 30)
        given = env.get("MESHKIT_TERMINAL_PROMPT")
        self._given = bool(given)
        self._known: deque[str] = deque(maxlen=_REMEMBERED_PROMPTS)
        try:
            self._ending = re.compile(rf"(?:{given}) *\Z" if given else rf"{_PROMPT}\Z")
        except re.error as exc:
            raise mk.InvalidOption(
                f"MESHKIT_TERMINAL_PROMPT is not a regular expression: {exc.msg}"
            ) from exc

    @property
    def prompts(self) -> bool:
        """Whether this program shows a prompt when it is ready."""
        return self._given or bool(self._known)

    def prompt_in(self, line: str) -> str:
        """The prompt that ends this line, if one does. Output with no newline may precede it."""
        known = max((p for p in self._known if line.endswith(p)), key=len, default="")
        return known or (line if self._ending.search(line) else "")

    def learn(self, line: str) -> str:
        if (prompt := self.prompt_in(line)) and prompt not in self._known:
            self._known.append(prompt)
        return prompt

    def looks_done(self, line: str, *, answered: bool) -> bool:
        asks = not self._given and _QUESTION.search(line)
        return bool(self.prompt_in(line) or asks or (answered and not self.prompts))

    def silence(self, line: str, *, answered: bool) -> float:
        """The seconds of silence that end a turn when the cursor stands after `line`."""
        if prompt := self.prompt_in(line):
            return _AFTER_KNOWN_PROMPT if prompt in self._known else _AFTER_NEW_PROMPT
        return self.quiet if self.looks_done(line, answered=answered) else self.patience


def _seconds(env: Mapping[str, str], name: str, default: float) -> float:
    try:
        seconds = float(env.get(name) or default)
    except ValueError:
        seconds = math.nan
    if not seconds > 0:
        raise mk.InvalidOption(f"{name} must be a number of seconds above 0, such as {default}")
    return seconds
