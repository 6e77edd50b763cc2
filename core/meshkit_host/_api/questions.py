"""The routes of members' questions."""

from typing import Annotated

from meshkit.wire import AnswerBody, ClarificationList, ClarificationReply, Producer
from meshkit_host._api.routing import ThisHost, needs, router
from meshkit_host._base.permissions import Caller, Permission
from meshkit_host._operations import answering
from meshkit_host._rules.access.holders import name_of
from meshkit_host._rules.messages import posting, questions
from meshkit_host._rules.teams.sessions import get_session

routes = router("/v1/sessions/{session_id}/clarifications", "questions")


@routes.get("", dependencies=[needs(Permission.READ_SESSION)])
async def list_clarifications(host: ThisHost, session_id: str) -> ClarificationList:
    with host.database.read() as tx:
        get_session(tx, session_id)
        return ClarificationList(clarifications=questions.pending_questions(tx, session_id))


@routes.post("/{clarification_id}/answer")
async def answer_clarification(
    caller: Annotated[Caller, needs(Permission.POST_MESSAGE)],
    host: ThisHost,
    session_id: str,
    clarification_id: str,
    body: AnswerBody,
) -> ClarificationReply:
    """Answer a question, and post the answer as a reply to its message, unless it is a secret."""
    answered = answering.answer_clarification(
        host, session_id, clarification_id, body.answer, caller
    )
    return ClarificationReply(clarification=answered)


@routes.delete("/{clarification_id}", dependencies=[needs(Permission.MANAGE_SESSION)])
async def dismiss_clarification(
    host: ThisHost, session_id: str, clarification_id: str
) -> ClarificationReply:
    """Close a question with no answer. The member hears of that with its next turn."""
    with host.database.write() as tx:
        dismissed = questions.dismiss(tx, session_id, clarification_id)
        news = f"{name_of(tx, dismissed.project_member_id)}'s question will get no answer."
        host_notice = Producer(kind="system", subsystem="questions")
        posting.deliver(
            tx, session_id, "system", news, host_notice, reply_to=dismissed.message_id, to=()
        )
    return ClarificationReply(clarification=dismissed)
