"""The tools' arguments and results. A description here is read by a model."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator
from pydantic.json_schema import SkipJsonSchema

from meshkit.wire import (
    MAX_FILES,
    MAX_TEXT,
    NO_NUL,
    ClarificationStatus,
    FileReference,
    Maybe,
    Message,
    MessageId,
    Model,
    Ok,
    Options,
    Question,
    QuestionText,
    TodoDraft,
    TodoPatch,
    Version,
    id_pattern,
)

_Name = Annotated[str, Field(pattern=NO_NUL, min_length=1, max_length=512)]
Member = Annotated[_Name, Field(description="A colleague's id or name.")]
_Limit = Annotated[int, Field(ge=1, le=200)]
_NoteName = Annotated[
    str,
    Field(
        pattern=r"^[a-z0-9][a-z0-9_-]{0,99}$",
        description="The note's name, in a-z, 0-9, _ and -, such as build-steps.",
    ),
]


class Arguments(Model):
    session_id: SkipJsonSchema[str | None] = Field(default=None, exclude=True)
    """It chooses nothing. A call that names another session than the token's is refused."""


class Repeatable(Arguments):
    request_id: Maybe[_Name] = Field(
        default=None, description="Only to retry a call without doubling it."
    )


class _Content(Repeatable):
    text: Annotated[str, Field(max_length=MAX_TEXT)] = ""
    attachments: list[FileReference] = Field(default=[], max_length=MAX_FILES)

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if not (self.text.strip() or self.attachments):
            raise ValueError("give text or attachments")
        return self


class Post(_Content):
    reply_to_message_id: Maybe[MessageId] = None


class Send(_Content):
    to: Member


class Ask(Repeatable):
    question: Maybe[QuestionText] = None
    options: Options = Field(default=[], description="Answers to suggest for `question`.")
    questions: list[Question] = Field(default=[], max_length=10)
    blocking: bool = False

    @model_validator(mode="after")
    def _asks_one_way(self) -> Self:
        if (self.question is None) == (not self.questions):
            raise ValueError("give either question or questions")
        if self.options and self.questions:
            raise ValueError("options go with question; each of questions has its own")
        return self


class _Paging(Arguments):
    before: Maybe[MessageId] = None
    after: Maybe[MessageId] = None
    limit: _Limit = 20


class Read(_Paging):
    message_id: Maybe[MessageId] = None
    around: Maybe[MessageId] = None

    @model_validator(mode="after")
    def _reads_one_way(self) -> Self:
        if self.message_id and (self.before or self.after or self.around):
            raise ValueError("give only one of messageId, before, after and around")
        return self


class ReadDirect(_Paging):
    other: Member = Field(alias="with")


class Acknowledge(Arguments):
    cursor: Maybe[Annotated[int, Field(ge=0, lt=2**63)]] = None


class Save(Arguments):
    attachment_id: Annotated[str, Field(pattern=id_pattern("att"))]


class AddTodo(TodoDraft, Repeatable):
    pass


class DeleteTodo(Repeatable):
    todo_id: _Name
    expected_version: Version


class UpdateTodo(DeleteTodo):
    patch: TodoPatch


class ReadMemory(Arguments):
    name: Maybe[_NoteName] = None


class DeleteNote(Arguments):
    name: _NoteName


class WriteNote(DeleteNote):
    text: Annotated[str, Field(min_length=1, max_length=MAX_TEXT)]
    summary: Maybe[Annotated[str, Field(max_length=200)]] = Field(
        default=None, description="For the index."
    )
    append: bool = False


class Posted(Ok):
    message: Message


class Sent(Posted):
    direct: Literal[True] = True
    starts_turn: bool
    """False past the hop limit, when it waits for the colleague's next turn."""


class Asked(Ok):
    request_id: str
    clarification_id: str
    status: ClarificationStatus
    answer: Maybe[str] = None


class Messages(Model):
    messages: list[Message]


class DirectMessages(Messages):
    other: str = Field(alias="with")


class InboxItem(Model):
    seq: int
    addressed: bool
    """False for one that is only context."""
    operator_guidance: Maybe[str] = None
    message: Message


class _InboxState(Model):
    session_id: str
    cursor: int
    pending_inbox_count: int


class MemberInbox(_InboxState):
    items: list[InboxItem]


class Acknowledged(_InboxState, Ok):
    pass


class Saved(Model):
    path: str


class Colleague(Model):
    id: str
    display_name: str
    status: Literal["online", "offline"]


class Colleagues(Model):
    members: list[Colleague]


class RuntimeInfo(Model):
    project_id: str
    session_id: str
    project_member_id: str
    mesh_session_id: str
    display_name: str
    role: str
    last_delivered_seq: int
    last_visible_seq: int
    pending_inbox_count: int
    workspaces: dict[str, str]


class MemoryText(Model):
    text: str


class ToolEntry(Model):
    name: str
    description: str
    input_schema: dict[str, Any]
    method: str
    path: str
    permission: str


class ToolList(Model):
    tools: list[ToolEntry]
