"""What the scripted model answers, whatever API it is asked through.

The newest user prompt carries directives in double brackets, which docs/scripted-model.md lists.
A tool call ends a reply; the rest follows once its result is back.
"""

import itertools
import re
from collections.abc import Iterator

from meshkit.testing._model import tools
from meshkit.testing._model.exchange import (
    ConnectionDropped,
    Failure,
    ModelInput,
    Reply,
    RequestRefused,
    Speech,
    first_time,
)

CAUSES = (
    *("signed-out", "rate-limited", "quota-exhausted", "overloaded"),
    *("context-full", "model-not-found", "network"),
)
_OPENING = re.compile(r"\[\[(\w+) ?")
# The last two of a run of brackets, so that a directive may end in a list or in another directive.
_CLOSING = re.compile(r"\]\](?!\])")
_MOST_SLOW_PIECES = 1_000_000
_LONGEST_WAIT = 30 * 86400


def next_reply(sent: ModelInput) -> Reply:
    """The reply that is due: from after the last answered tool call up to the next."""
    steps, answered = _steps(sent), 0
    while answered < len(sent.results) and (step := next(steps, None)):
        answered += tools.calls(step[0], sent)
    speech: list[Speech] = []
    for verb, rest in steps:
        if tools.calls(verb, sent):
            call = tools.call(verb, rest, sent)
            return Reply([] if call.search else speech, call)
        if verb == "weigh":
            continue  # The dialect reads it, in any part of the request.
        if verb not in ("fail", "retry"):
            speech.append(_speech(verb, rest, sent))
        elif verb == "fail" or first_time(f"retry {answered} {rest} {sent.prompt}"):
            raise _failure(verb, rest)
    return Reply(speech or [Speech("done")])


def _steps(sent: ModelInput) -> Iterator[tuple[str, str]]:
    for verb, rest in _directives(sent.prompt):
        if verb != "loop":
            yield verb, rest
            continue
        if not any(tools.calls(inner, sent) for inner, _ in _directives(rest)):
            raise RequestRefused(400, "[[loop]] takes a tool call, as in [[loop [[run echo {n}]]]]")
        for number in itertools.count(1):
            yield from _directives(rest.replace("{n}", str(number)))


def _directives(prompt: str) -> Iterator[tuple[str, str]]:
    position = 0
    while (opening := _OPENING.search(prompt, position)) and (
        closing := _CLOSING.search(prompt, opening.end())
    ):
        yield opening[1], prompt[opening.end() : closing.start()]
        position = closing.end()


def _speech(verb: str, rest: str, sent: ModelInput) -> Speech:
    match verb:
        case "recall":
            return Speech("remembered" if rest in sent.earlier else "unknown")
        case "slow":
            count = _number(verb, rest, 0, _MOST_SLOW_PIECES)
            return Speech("".join(f"{n} " for n in range(count)), verb)
        case "plan":
            return Speech(f"<proposed_plan>\n{rest}\n</proposed_plan>")
        case "model":
            return Speech(sent.model)
        case "effort":
            return Speech(sent.effort or "none")
        case "images":
            return Speech(" ".join(str(len(image)) for image in sent.images) or "none")
        case "result":
            return Speech(sent.results[-1] if sent.results else "none")
    return Speech(rest, verb)


def _failure(verb: str, rest: str) -> Exception:
    cause, _, seconds = rest.strip().partition(" ")
    wait = _number(verb, seconds, 0, _LONGEST_WAIT) if seconds else None
    if cause == "network":
        return ConnectionDropped()
    if cause in CAUSES:
        return Failure(cause, wait)
    status = _number(verb, cause, 400, 599, f", or one of {', '.join(CAUSES)}")
    return RequestRefused(status, "scripted failure", wait)


def _number(verb: str, text: str, least: int, most: int, otherwise: str = "") -> int:
    if re.fullmatch(r"\s*[0-9]{1,9}\s*", text) and least <= int(text) <= most:
        return int(text)
    raise RequestRefused(
        400, f"[[{verb}]] takes a number from {least} to {most}, not {text!r}{otherwise}"
    )
