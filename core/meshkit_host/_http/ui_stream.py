"""A session as a screen shows it: items, and the stream that keeps them current."""

from meshkit.wire import (
    ApprovalItem,
    Clarification,
    ClarificationItem,
    Message,
    MessageItem,
    PendingApproval,
    SystemItem,
    TextPart,
    UiFrame,
    UiItem,
    UiPage,
    UiRemove,
    UiSnapshot,
    UiTarget,
    UiUpsert,
)
from meshkit_host._base.permissions import Caller
from meshkit_host._base.sse_format import Chunks, sse_event
from meshkit_host._http.session_feeds import SessionFeeds
from meshkit_host._rules.audit.session_events import latest_event, resume_point
from meshkit_host._rules.messages.pages import Window, get_message, newest_message, window
from meshkit_host._rules.messages.questions import pending_questions
from meshkit_host._rules.runtimes.approval_visibility import pending_as_shown
from meshkit_host._store.database import Transaction
from meshkit_host._store.tables.events import SessionEventRow

SNAPSHOT_MESSAGES = 80


def ui_page(found: Window) -> UiPage:
    items: list[UiItem] = [_message_item(message) for message in found.messages]
    return UiPage(items=items, older_cursor=found.older, newer_cursor=found.newer)


def ui_stream(feeds: SessionFeeds, caller: Caller, session_id: str, cursor: str | None) -> Chunks:
    """Stream a session's messages as items for a user interface.

    It always opens with a replacing snapshot, so the cursor is only checked.
    """
    with feeds.database.read() as tx:
        page = ui_page(window(tx, session_id, SNAPSHOT_MESSAGES))
        resume_point(tx, session_id, cursor)
        latest = latest_event(tx, session_id)
        approvals = enumerate(pending_as_shown(tx, caller, session_id), 1)
        waiting: list[UiItem] = [_approval_item(tx, session_id, *one) for one in approvals]
        waiting += [_question_item(tx, asked) for asked in pending_questions(tx, session_id)]
    snapshot = UiSnapshot(
        cursor=latest.id,
        items=[*page.items, *waiting],
        oldest_cursor=page.older_cursor,
        has_more=page.older_cursor is not None,
    )
    return feeds.follow(caller, latest, _render, _encode(snapshot))


def _render(tx: Transaction, event: SessionEventRow, approval: PendingApproval | None) -> bytes:
    item: UiItem
    match event.type:
        case "message.created":
            item = _message_item(get_message(tx, event.session_id, event.payload["messageId"]))
        case "mesh.approval_requested" if approval:
            item = _approval_item(tx, event.session_id, event.seq, approval)
        case "mesh.approval_resolved":
            target = UiTarget(kind="approval", id=event.payload["requestId"])
            return _encode(UiRemove(cursor=event.id, target=target))
        case "clarification.requested":
            item = _question_item(tx, Clarification.model_validate(event.payload))
        case "clarification.resolved":
            target = UiTarget(kind="clarification", id=event.payload["id"])
            return _encode(UiRemove(cursor=event.id, target=target))
        case _:
            return b""
    return _encode(UiUpsert(cursor=event.id, item=item))


def _encode(frame: UiFrame) -> bytes:
    return sse_event(frame.kind, frame, frame.cursor)


def _message_item(message: Message) -> MessageItem | SystemItem:
    producer, seq = message.producer, _place(message)
    if message.role == "system":
        return SystemItem(
            id=message.id,
            seq=seq,
            text=message.text,
            delivery_id=producer.delivery_id,
            reply_to_message_id=message.reply_to_message_id,
            created_at=message.created_at,
        )
    return MessageItem(
        id=message.id,
        seq=seq,
        role="user" if message.role == "user" else "assistant",
        parts=[TextPart(text=message.text)],
        attachments=message.attachments,
        replyable=message.role in ("user", "assistant"),
        producer=producer,
        agent_name=producer.agent_name,
        agent_display_name=producer.agent_display_name,
        mesh_session_id=producer.mesh_session_id,
        delivery_id=producer.delivery_id,
        reply_to_message_id=message.reply_to_message_id,
        created_at=message.created_at,
    )


def _approval_item(
    tx: Transaction, session_id: str, rank: int, approval: PendingApproval
) -> ApprovalItem:
    seq = _place(newest_message(tx, session_id), rank)
    return ApprovalItem(id=approval.request_id, seq=seq, approval=approval)


def _question_item(tx: Transaction, asked: Clarification) -> ClarificationItem:
    seq = _place(get_message(tx, asked.session_id, asked.message_id), 1)
    return ClarificationItem(id=asked.id, seq=seq, clarification=asked)


def _place(message: Message | None, rank: int = 0) -> str:
    """Return an item's `seq`: text that sorts it at a message, or by `rank` after that."""
    at = f"{message.created_at}:{message.seq:012}" if message else "0"
    return f"{at}:{rank:012}" if rank else at
