"""The questions that an agent puts through its provider. A member's go to its session's inbox."""

from msgspec.structs import replace

from meshkit import AgentQuestion
from meshkit.wire import MAX_TEXT, Producer, Question
from meshkit_host._base.errors import Forbidden
from meshkit_host._base.permissions import Permission
from meshkit_host._rules.access.deciding import member_as_caller
from meshkit_host._rules.audit.redaction import redact
from meshkit_host._rules.audit.session_events import append_event
from meshkit_host._rules.messages import questions
from meshkit_host._rules.messages.posting import deliver
from meshkit_host._store.database import Transaction
from meshkit_host._store.tables.runtimes import RuntimeRow

_BRIEF_TEXT, _BRIEF_LABEL, _BRIEF_OPTIONS = 4096, 200, 10
_SECRET = "The answer is a secret. Give it in the inbox or with `meshkit answer`, not in a reply."


def open_question(tx: Transaction, row: RuntimeRow, question: AgentQuestion) -> str | None:
    """Tell the session that a question waits. For a member's, return its clarification's id."""
    _announce(tx, row, "mesh.question_requested", question)
    return _put_in_inbox(tx, row, row.member_id, question) if row.member_id else None


def close_question(tx: Transaction, row: RuntimeRow, question: AgentQuestion) -> None:
    """Tell the session that a question no longer waits."""
    _announce(tx, row, "mesh.question_resolved", question)
    questions.withdraw_asked(tx, row.id, question.id)


def _put_in_inbox(tx: Transaction, row: RuntimeRow, member_id: str, question: AgentQuestion) -> str:
    session_id = row.session_id
    if Permission.POST_MESSAGE not in member_as_caller(tx, session_id, member_id).permissions:
        raise Forbidden("this member may not post to its session")
    # It may quote an earlier secret answer.
    question = replace(question, text=redact(question.text, tx.secrets))
    asks = question.text.strip() or question.header.strip() or "?"
    labels = [option.label for option in question.options if option.label]
    text = "\n- ".join([asks, *labels]) + (f"\n\n{_SECRET}" if question.secret else "")
    producer = Producer(kind="mesh-agent", mesh_session_id=row.id)
    message = deliver(tx, session_id, "assistant", text[:MAX_TEXT], producer, to=())
    options = [label[:_BRIEF_LABEL] for label in labels[:_BRIEF_OPTIONS]]
    brief = Question(question=asks[:_BRIEF_TEXT], options=options)
    return questions.open_clarification(
        tx, session_id, member_id, message.id, [brief], runtime_id=row.id, asked=question
    ).id


def _announce(tx: Transaction, row: RuntimeRow, kind: str, question: AgentQuestion) -> None:
    # Not all who read these events may read the conversation, so the text stays out.
    about = {"meshSessionId": row.id, "provider": row.provider, "questionId": question.id}
    append_event(tx, row.session_id, kind, about)
