"""Who answers the agent's questions, and which answers fit."""

import logging
from collections.abc import Awaitable, Callable, Sequence
from typing import Literal

import anyio

from meshkit._base.callbacks import CallbackFailed, call_back
from meshkit._base.errors import InvalidOption
from meshkit._schema.questions import AgentQuestion

QuestionReply = str | Sequence[str] | None
"""An option's label, a list of them, free text, or None to decline."""
QuestionPolicy = (
    Callable[[AgentQuestion], QuestionReply | Awaitable[QuestionReply]] | Literal["ask"] | None
)
Chosen = tuple[str, ...] | None
MAX_ANSWER_LENGTH = 100_000
log = logging.getLogger("meshkit")


def check_question_policy(policy: QuestionPolicy) -> None:
    if not callable(policy) and policy not in ("ask", None):
        raise InvalidOption('questions must be a function, "ask" or None')


def as_chosen(question: AgentQuestion, reply: QuestionReply) -> Chosen:
    """Return a reply as drivers take it, or raise `InvalidOption` if it doesn't fit."""
    if reply is None:
        return None
    chosen = tuple(reply) if isinstance(reply, list | tuple) else (reply,)
    texts = tuple(text for text in chosen if isinstance(text, str) and text)
    if not texts or len(texts) < len(chosen):
        raise InvalidOption("an answer must be text, a list of labels, or None to decline")
    if sum(map(len, texts)) > MAX_ANSWER_LENGTH:
        raise InvalidOption(f"an answer may have at most {MAX_ANSWER_LENGTH:,} characters")
    if len(texts) > 1 and not question.multiple:
        raise InvalidOption("this question takes one answer")
    labels = [option.label for option in question.options]
    if labels and not question.free_text and not set(texts) <= set(labels):
        raise InvalidOption(f"the answer must be one of: {', '.join(labels)}")
    return texts


async def reply_to(
    policy: QuestionPolicy, question: AgentQuestion, timeout: float | None
) -> tuple[Chosen, str | None]:
    """Return the policy's answer, and why there is none if it wasn't the caller's choice.

    With "ask" somebody else gives it, and this returns only when the time is up.
    """
    if policy is None:
        return None, "nobody is there to answer"
    with anyio.move_on_after(timeout):
        if not callable(policy):
            await anyio.sleep_forever()
            raise AssertionError
        try:
            return as_chosen(question, await call_back(policy, question)), None
        except InvalidOption as exc:
            return None, f"the function's answer didn't fit: {exc}"
        except CallbackFailed:
            log.exception("the function that answers questions failed")
            return None, "the function that answers questions failed"
    return None, "nobody answered in time"
