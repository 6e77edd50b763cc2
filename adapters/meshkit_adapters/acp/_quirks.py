"""Where an agent departs from ACP in ways that a few values describe."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import meshkit as mk

from . import _failures
from ._projector import AcpProjector
from ._usage import Scope


@dataclass(frozen=True, kw_only=True)
class AcpQuirks:
    """How an agent departs from ACP.

    Some agents send their own remarks as if the model had said them. Each pattern is a regular
    expression for the whole of such a chunk.
    """

    usage: Scope | None = None
    """Whether a prompt's answer counts the `turn` or the `session`. None means to work it out."""
    estimates_context: bool = False
    """Its `used` is no count of the model's, and so is left out."""
    drops_images: bool = False
    """It offers to take pictures, and doesn't pass them on."""
    error: str | None = None
    """The last chunk of a turn that failed. The first group is the cause."""
    retry: str | None = None
    """The reply so far is void, and the model is asked again."""
    compacted: str | None = None
    """The answer to `/compact`, if that worked."""
    notice: str | None = None
    """A remark between the model's messages."""


class RemarksProjector(AcpProjector):
    """Tells an agent's own remarks from the words of its model."""

    def __init__(self, quirks: AcpQuirks) -> None:
        super().__init__()
        self._quirks = quirks
        self._suspect: re.Match[str] | None = None
        """A chunk that is an error if the turn ends on it, and the model's text if not."""
        self._compacting_now = False

    def begin(self, prompt: str) -> list[mk.Part]:
        self._suspect = None  # A replay that isn't shown has no end.
        self._compacting_now = prompt.split()[:1] == ["/compact"]
        return super().begin(prompt)

    def update(self, update: mk.Json) -> Sequence[mk.Part]:
        match update:
            case {"sessionUpdate": "agent_message_chunk", "content": {"text": str(text)}}:
                parts = self._release()
                remark = self._remark(text)
                return [*parts, *(super().update(update) if remark is None else remark)]
            case {"sessionUpdate": "agent_thought_chunk" | "tool_call"}:
                return [*self._release(), *super().update(update)]
        return super().update(update)

    def end(
        self,
        outcome: mk.Outcome = "completed",
        error: str | None = None,
        code: mk.FailureCode | None = None,
        retry_at: datetime | None = None,
    ) -> list[mk.Part]:
        if self._suspect and outcome == "completed":
            cause, self._suspect = self._suspect[1], None
            return super().end("error", cause, _failures.code_of(None, cause))
        return [*self._release(), *super().end(outcome, error, code, retry_at)]

    def _remark(self, text: str) -> list[mk.Part] | None:
        def fits(pattern: str | None) -> re.Match[str] | None:
            return re.fullmatch(pattern, text, re.DOTALL) if pattern else None

        quirks = self._quirks
        if fits(quirks.retry):
            return [*self.take_back(), mk.Notice(text, severity="warning")]
        if self._compacting_now and fits(quirks.compacted):
            return self.compacted()
        # A replay's chunk is a whole message, and has no remarks but errors.
        if fits(quirks.notice) and not (self._replay or self._text_kind):
            return [mk.Notice(text)]
        self._suspect = fits(quirks.error)
        return [] if self._suspect else None

    def _release(self) -> list[mk.Part]:
        held, self._suspect = self._suspect, None
        return self.text(held[0]) if held else []
