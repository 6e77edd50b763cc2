"""The tools by which a member writes to others and reads them."""

from collections.abc import Callable
from contextlib import suppress

import anyio
from anyio.to_thread import run_sync

from meshkit.hosting import open_folder
from meshkit.wire import Question, now
from meshkit_host._base.clock import shifted
from meshkit_host._base.errors import Invalid, RecordNotFound, StateConflict, StoreError
from meshkit_host._base.permissions import Permission
from meshkit_host._rules.messages import direct, questions
from meshkit_host._rules.messages.attachments import (
    StoredFile,
    content_file,
    get_attachment,
    storing,
)
from meshkit_host._rules.messages.fanout import author_of, running_input
from meshkit_host._rules.messages.intake import from_paths
from meshkit_host._rules.messages.pages import get_message, window
from meshkit_host._rules.messages.posting import deliver
from meshkit_host._rules.teams.bindings import BOUND
from meshkit_host._store.database import Transaction
from meshkit_host._store.tables.members import bindings
from meshkit_host._tools import shapes
from meshkit_host._tools.declaring import Reply, ToolUse, tool

ANSWER_PATIENCE = 45.0
"""Codex and others give up on a tool call after 60 s."""


@tool("POST", "/project/post", Permission.POST_MESSAGE)
async def project_post(call: ToolUse, post: shapes.Post) -> shapes.Posted:
    """Post to the session, where people and all members read it. Mention a colleague as @name to
    start its turn. Attachments are absolute paths. Once you post, your final answer isn't posted.
    """

    def publish(tx: Transaction, files: list[StoredFile]) -> shapes.Posted:
        session_id, reply_to = call.actor.session_id, post.reply_to_message_id
        message = deliver(
            tx, session_id, "assistant", post.text, call.producer, reply_to=reply_to, files=files
        )
        return shapes.Posted(message=message)

    return await _once_with_files(call, post, shapes.Posted, publish)


@tool("POST", "/project/read", Permission.READ_SESSION)
async def project_read(call: ToolUse, read: shapes.Read) -> shapes.Messages:
    """Read the session's latest messages, oldest first. Or read one by messageId, or those before,
    after or around a message's id."""
    session_id, cursors = (
        call.actor.session_id,
        read.model_dump(include={"before", "after", "around"}),
    )
    with call.transaction() as tx:
        if read.message_id:
            return shapes.Messages(messages=[get_message(tx, session_id, read.message_id)])
        return shapes.Messages(messages=window(tx, session_id, read.limit, **cursors).messages)


@tool("POST", "/project/ask", Permission.POST_MESSAGE)
async def project_ask(call: ToolUse, ask: shapes.Ask) -> shapes.Asked:
    """Ask the people in the session something that only they can settle. The answer starts a new
    turn for you, so don't poll. With blocking, this first waits up to 45 seconds for it."""
    actor, asked = call.actor, ask.questions
    if ask.question:
        asked = [Question(question=ask.question, options=ask.options)]

    def publish(tx: Transaction) -> shapes.Asked:
        text = "\n\n".join("\n- ".join([each.question, *each.options]) for each in asked)
        message = deliver(tx, actor.session_id, "assistant", text, call.producer, to=())
        opened = questions.open_clarification(tx, actor.session_id, actor.id, message.id, asked)
        request_id = ask.request_id or opened.id
        return shapes.Asked(request_id=request_id, clarification_id=opened.id, status="pending")

    reply = call.once(ask, shapes.Asked, publish)
    if ask.blocking:
        await _wait_for_answer(call, reply.clarification_id)
    with call.transaction() as tx:
        found = questions.get_clarification(tx, actor.session_id, reply.clarification_id)
    return reply.model_copy(update={"status": found.status, "answer": found.answer})


@tool("POST", "/agent/send", Permission.SEND_DIRECT)
async def agent_send(call: ToolUse, send: shapes.Send) -> shapes.Sent:
    """Send one colleague a message that the session doesn't see. It starts that colleague's turn.
    Answer such a message with this tool too."""

    def publish(tx: Transaction, files: list[StoredFile]) -> shapes.Sent:
        session_id = call.actor.session_id
        producer = author_of(tx, session_id, call.producer).producer
        recipient = colleague(tx, session_id, send.to)
        message, starts_turn = direct.send(tx, session_id, producer, recipient, send.text, files)
        return shapes.Sent(message=message, starts_turn=starts_turn)

    return await _once_with_files(call, send, shapes.Sent, publish)


@tool("POST", "/agent/read", Permission.READ_SESSION)
async def agent_read(call: ToolUse, read: shapes.ReadDirect) -> shapes.DirectMessages:
    """Read the latest direct messages between you and one colleague, oldest first."""
    actor, paging = call.actor, {"before": read.before, "after": read.after}
    with call.transaction() as tx:
        other = colleague(tx, actor.session_id, read.other)
        found = direct.read(tx, actor.session_id, actor.id, other, limit=read.limit, **paging)
    return shapes.DirectMessages.model_validate({"with": other, "messages": found})


@tool("POST", "/attachment/save", Permission.READ_SESSION)
async def attachment_save(call: ToolUse, save: shapes.Save) -> shapes.Saved:
    """Copy a message's attachment into your private folder, and get the path to read it at."""
    with call.transaction() as tx:
        file = get_attachment(tx, call.actor.session_id, save.attachment_id, reader=call.actor.id)
    source = await content_file(call.home, file)
    scope, name = call.scopes.runtime, file.name if file.name.strip(".") else "file"
    name = name.encode()[-255:].decode(errors="ignore")

    def write() -> None:
        with (
            open_folder(scope) as private,
            private.folder("attachments", create=True) as saved,
            saved.folder(save.attachment_id, create=True) as folder,
        ):
            # A copy and no link, or the member's edits would be everybody's.
            folder.replace(name, source.read_bytes())

    try:
        await run_sync(write)
    except OSError as exc:
        raise StateConflict(
            f"can't use {exc.filename} in {scope}: {exc.strerror}; mend it"
        ) from None
    return shapes.Saved(path=str(scope / "attachments" / save.attachment_id / name))


async def _once_with_files(
    call: ToolUse,
    content: shapes.Post | shapes.Send,
    shape: type[Reply],
    publish: Callable[[Transaction, list[StoredFile]], Reply],
) -> Reply:
    # A retry gets its reply even if the files have gone since.
    with call.transaction() as tx:
        if earlier := call.keyed(content).earlier_reply(tx, shape):
            return earlier
    files = await run_sync(from_paths, content.attachments, call.actor.reach)
    async with storing(call.home, call.database.identity, files) as stored:
        return call.once(content, shape, lambda tx: publish(tx, stored))


async def _wait_for_answer(call: ToolUse, clarification_id: str) -> None:
    with call.transaction(writing=True) as tx:
        turn = running_input(tx, call.actor.runtime_id)
        questions.await_until(tx, clarification_id, shifted(now(), ANSWER_PATIENCE))
    try:
        with anyio.move_on_after(ANSWER_PATIENCE):
            async for _ in call.database.notifier.changes(session_id := call.actor.session_id):
                with call.transaction() as tx:
                    found = questions.get_clarification(tx, session_id, clarification_id)
                    turn_is_over = running_input(tx, call.actor.runtime_id) != turn
                if found.status != "pending" or turn_is_over:
                    return
    finally:
        with suppress(StoreError), call.database.write() as tx:
            questions.await_until(tx, clarification_id, None)


def colleague(tx: Transaction, session_id: str, wanted: str) -> str:
    """Return the id of the member that a name or an id means.

    Those who have left count, so that what they wrote can still be read.
    """
    bound = tx.rows(BOUND.where(bindings.c.session_id == session_id))
    name = wanted.removeprefix("@").casefold()
    named = [member for member in bound if member.display_name.casefold() == name]
    found = [m for m in bound if m.id == wanted] or [m for m in named if not m.bar] or named
    if not found:
        raise RecordNotFound("this session has no such member; see session_members")
    if len(found) > 1:
        raise Invalid("several members have this name; give an id from session_members")
    return found[0].id
