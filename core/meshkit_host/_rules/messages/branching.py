"""A new session that starts from another's messages."""

from meshkit.wire import NewBranch
from meshkit_host._base.errors import Invalid
from meshkit_host._base.permissions import Caller
from meshkit_host._rules.messages.pages import get_message
from meshkit_host._rules.messages.posting import copy_transcript
from meshkit_host._rules.teams.origin import require_authority, stamp
from meshkit_host._rules.teams.sessions import create_session, get_session
from meshkit_host._store.database import Transaction


def branch(tx: Transaction, session_id: str, new: NewBranch, caller: Caller) -> str:
    parent = get_session(tx, session_id)
    require_authority(parent, caller.transport)
    last = get_message(tx, session_id, new.at_message_id) if new.at_message_id else None
    if last and last.role != "user":
        raise Invalid("atMessageId must name a user's message")
    title = parent.title if new.title is None else new.title
    origin = stamp(caller.transport, new.origin, instance_id=caller.instance_id)
    branch_id = create_session(tx, title=title, cwd=parent.cwd, origin=origin)
    copy_transcript(tx, session_id, branch_id, last)
    return branch_id
