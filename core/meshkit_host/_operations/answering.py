"""Answering a question: one that a member posted, or one that an agent's provider waits for."""

from collections.abc import Sequence

from meshkit import QuestionExpired
from meshkit.wire import MAX_TEXT, Clarification, NewMessage
from meshkit_host._base.fibers import lane
from meshkit_host._base.permissions import Caller
from meshkit_host._host import Host
from meshkit_host._rules.messages import posting, questions
from meshkit_host._rules.runtimes.lifecycle import get_runtime
from meshkit_host._rules.runtimes.runtime_audit import record_control
from meshkit_host._rules.teams.origin import require_authority
from meshkit_host._rules.teams.sessions import get_session
from meshkit_host._store.tables.runtimes import RuntimeRow


def answer_clarification(
    host: Host, session_id: str, clarification_id: str, reply: str | Sequence[str], caller: Caller
) -> Clarification:
    """Answer a question in the inbox, and return it as it then stands."""
    with host.database.write() as tx:
        pending = questions.get_pending(tx, session_id, clarification_id)
        if not (pending.asked and pending.mesh_session_id):
            message = NewMessage(text=_as_text(reply), reply_to_message_id=pending.message_id)
            posting.post(tx, session_id, message, caller)
            return questions.get_clarification(tx, session_id, pending.id)
        runtime_row = get_runtime(tx, session_id, pending.mesh_session_id)
    chosen = questions.chosen_in(reply, pending.asked) if isinstance(reply, str) else reply
    with lane(runtime_row.id):
        host.runtimes.require_here(runtime_row)
        answer_agent(host, runtime_row, pending.asked.id, chosen, caller)
    with host.database.read() as tx:
        return questions.get_clarification(tx, session_id, pending.id)


def answer_agent(
    host: Host,
    runtime_row: RuntimeRow,
    question_id: str,
    reply: str | Sequence[str] | None,
    caller: Caller,
    reason: str | None = None,
) -> None:
    """Give an answer to the provider that waits for it. A secret one goes nowhere else.

    Call it in the runtime's lane, so that the question can't close between record and answer.
    """
    hosted = host.runtimes.find(runtime_row.id)
    waiting = hosted.questions if hosted else []
    question = next((one for one in waiting if one.id == question_id), None)
    if hosted is None or question is None:
        raise QuestionExpired("no such question is open; it was answered, withdrawn or expired")
    process = hosted.process
    chosen = process.check_answer(question, reply)
    text = _as_text(chosen) if chosen and not question.secret else None
    if chosen and question.secret:
        host.database.secrets.add(runtime_row.id, chosen)
    with host.database.write() as tx:
        require_authority(get_session(tx, runtime_row.session_id, lock=True), caller.transport)
        if pending := questions.find_asked(tx, runtime_row.id, question_id):
            record_control(tx, runtime_row, "answer" if chosen else "decline", text)
            if chosen:
                questions.mark_answered(tx, pending, text)
            if text and text.strip():
                posted = NewMessage(
                    text=text, reply_to_message_id=pending.message_id, generate=False
                )
                posting.post(tx, runtime_row.session_id, posted, caller)
        elif runtime_row.member_id:  # A reply or a dismissal came first, and is on its way.
            raise QuestionExpired("this question has just been answered or dismissed")
    process.answer(question_id, chosen, reason)


def _as_text(reply: str | Sequence[str]) -> str:
    return (reply if isinstance(reply, str) else "\n".join(reply))[:MAX_TEXT]
