"""What a member asks of the people in its session."""

from typing import Annotated, Literal

from pydantic import Field

from meshkit.wire._base import Maybe, Model

ClarificationStatus = Literal["pending", "answered", "dismissed"]
QuestionText = Annotated[str, Field(min_length=1, max_length=4096)]
Options = Annotated[list[Annotated[str, Field(min_length=1, max_length=200)]], Field(max_length=10)]


class Question(Model):
    question: QuestionText
    options: Options = Field(default_factory=list)


class Clarification(Model):
    """A person's reply to the message `messageId` answers it."""

    id: str
    session_id: str
    project_member_id: str
    message_id: str
    questions: list[Question]
    status: ClarificationStatus
    answer: Maybe[str] = None
    created_at: str


class ClarificationReply(Model):
    clarification: Clarification


class ClarificationList(Model):
    """Those that are pending, oldest first."""

    clarifications: list[Clarification]


class AnswerBody(Model):
    answer: Annotated[str, Field(min_length=1, max_length=100_000)]
