"""What a member asks of the people in its session, and any agent of whoever runs it."""

from typing import Annotated, Literal

from pydantic import Field

from meshkit.wire._base import Maybe, Model, QuestionField

ClarificationStatus = Literal["pending", "answered", "dismissed"]
QuestionText = Annotated[str, Field(min_length=1, max_length=4096)]
Options = Annotated[list[Annotated[str, Field(min_length=1, max_length=200)]], Field(max_length=10)]
_Text = Annotated[str, Field(min_length=1, max_length=100_000)]
_Reply = _Text | Annotated[list[_Text], Field(min_length=1, max_length=1000)]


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
    mesh_session_id: Maybe[str] = None
    asked: Maybe[QuestionField] = None
    """The question in full, if the member put it through its provider. That runtime waits."""


class ClarificationReply(Model):
    clarification: Clarification


class ClarificationList(Model):
    """Those that are pending, oldest first."""

    clarifications: list[Clarification]


class AnswerBody(Model):
    answer: _Reply
    """Text, or a list of labels."""


class QuestionList(Model):
    """A runtime's questions that wait."""

    questions: list[QuestionField]


class QuestionAnswer(Model):
    question_id: Annotated[str, Field(min_length=1, max_length=1024)]
    answer: _Reply | None = Field(default=None, repr=False)
    """A label, a list of them, free text, or null to decline."""
    reason: Maybe[Annotated[str, Field(max_length=4096)]] = None
    """Why it is declined, if that was nobody's choice."""
