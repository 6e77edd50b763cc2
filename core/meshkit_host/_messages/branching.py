"""A new session that starts from another's messages."""

from meshkit._wire.sessions import NewBranch, Transport
from meshkit_host._errors import Invalid
from meshkit_host._messages.ingress import copy_transcript
from meshkit_host._messages.pages import get_message
from meshkit_host._sessions.origin import require_authority, stamp
from meshkit_host._sessions.rules import create_session, get_session
from meshkit_host._store.database import Transaction


def branch(tx: Transaction, session_id: str, new: NewBranch, transport: Transport) -> str:
    parent = get_session(tx, session_id)
    require_authority(parent, transport)
    last = get_message(tx, session_id, new.at_message_id) if new.at_message_id else None
    if last and last.role != "user":
        raise Invalid("atMessageId must name a user's message")
    title = parent.title if new.title is None else new.title
    branch_id = create_session(tx, title=title, cwd=parent.cwd, origin=stamp(transport, new.origin))
    copy_transcript(tx, session_id, branch_id, last)
    return branch_id
