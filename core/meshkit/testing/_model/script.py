"""What the scripted model answers, whatever API it is asked through.

The newest user prompt carries directives in double brackets, done in order:

    [[say TEXT]]         stream TEXT in several pieces
    [[think TEXT]]       stream TEXT as reasoning
    [[run COMMAND]]      call the provider's shell tool
    [[write PATH TEXT]]  call the provider's file-writing tool
    [[call NAME JSON]]   call the offered tool whose name ends in NAME
    [[slow N]]           stream N pieces, ten a second
    [[break TEXT]]       stream half of TEXT and drop the connection; asked again, say all of it
    [[recall WORD]]      say "remembered" if WORD was sent before this prompt, else "unknown"
    [[fail STATUS]]      answer with that HTTP status

A tool call ends a reply; the rest follows once its result is back.
With no directive left the model says "done".
"""

import json
import re
import time
from collections.abc import Iterator
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

_OPENING = re.compile(r"\[\[(\w+) ?")
# The last two of a run of brackets, so that JSON may end in a list.
_CLOSING = re.compile(r"\]\](?!\])")
_MOST_SLOW_PIECES = 1_000_000

broken_texts: ContextVar[set[str]] = ContextVar("broken_texts")
"""The texts whose stream the model that serves this request has broken already."""


class StreamBroken(Exception):
    """Drop the connection in the middle of the answer."""


class Refusal(Exception):
    """Answer with an HTTP error."""

    def __init__(self, status: int, message: str) -> None:
        self.status = status
        self.message = message


@dataclass(frozen=True)
class Conversation:
    """A request, reduced to what the script needs."""

    prompt: str = ""
    earlier: str = ""
    tool_results: int = 0


@dataclass(frozen=True)
class Step:
    """One directive, ready to be put in a vendor's shape."""

    verb: str
    text: str = ""
    arguments: dict[str, Any] = field(default_factory=dict)

    @property
    def calls_tool(self) -> bool:
        return self.verb in ("run", "write", "call")

    def pieces(self) -> Iterator[str]:
        """The text as it streams, at the step's pace."""
        pieces = re.findall(r"\S+\s*|\s+", self.text)
        if self.verb == "break" and self.text not in broken_texts.get():
            broken_texts.get().add(self.text)
            yield from pieces[: (len(pieces) + 1) // 2]
            raise StreamBroken
        for piece in pieces:
            yield piece
            if self.verb == "slow":
                time.sleep(0.1)


def next_reply(conversation: Conversation) -> list[Step]:
    """The steps of the reply that is due. Only the last may call a tool."""
    replies: list[list[Step]] = [[]]
    for verb, rest in _directives(conversation.prompt):
        step = _step(verb, rest, conversation)
        replies[-1].append(step)
        if step.calls_tool:
            replies.append([])
    reply = replies[min(conversation.tool_results, len(replies) - 1)]
    for step in reply:
        if step.verb == "fail":
            raise Refusal(_number(step.verb, step.text, 400, 599), "scripted failure")
    return reply or [Step("say", "done")]


def _directives(prompt: str) -> Iterator[tuple[str, str]]:
    position = 0
    while (opening := _OPENING.search(prompt, position)) and (
        closing := _CLOSING.search(prompt, opening.end())
    ):
        yield opening[1], prompt[opening.end() : closing.start()]
        position = closing.end()


def _step(verb: str, rest: str, conversation: Conversation) -> Step:
    head, _, tail = rest.partition(" ")
    match verb:
        case "recall":
            return Step("say", "remembered" if rest in conversation.earlier else "unknown")
        case "slow":
            count = _number(verb, rest, 0, _MOST_SLOW_PIECES)
            return Step(verb, "".join(f"{n} " for n in range(count)))
        case "write":
            return Step(verb, arguments={"path": head, "content": tail})
        case "call":
            return Step(verb, head, _call_arguments(head, tail))
    return Step(verb, rest)


def _number(verb: str, text: str, least: int, most: int) -> int:
    if re.fullmatch(r"\s*[0-9]{1,9}\s*", text) and least <= int(text) <= most:
        return int(text)
    raise Refusal(400, f"[[{verb}]] takes a number from {least} to {most}, not {text!r}")


def _call_arguments(name: str, text: str) -> dict[str, Any]:
    try:
        arguments = json.loads(text or "{}")
    except ValueError as exc:
        raise Refusal(400, f"[[call {name}]] takes a JSON object: {exc}") from exc
    if not isinstance(arguments, dict):
        raise Refusal(400, f"[[call {name}]] takes a JSON object, not {text!r}")
    return arguments
