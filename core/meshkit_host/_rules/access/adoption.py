"""Moving a standalone session into a project, after a review of what it holds.

Only the session's own row changes. Its origin, messages, runtimes and journal stay as they were,
and no old runtime becomes a member's.
"""

import hashlib

from meshkit.wire import AdoptedRuntime, Adoption, AdoptionReview, Session
from meshkit_host._base.clock import later_than
from meshkit_host._base.errors import StateConflict
from meshkit_host._rules.access.issuing import list_tokens
from meshkit_host._rules.audit.log import record
from meshkit_host._rules.audit.session_events import append_event, latest_event
from meshkit_host._rules.teams.projects import get_project
from meshkit_host._rules.teams.sessions import get_session, require_open_project
from meshkit_host._store.database import Transaction
from meshkit_host._store.tables.messages import messages
from meshkit_host._store.tables.runtimes import runtimes
from meshkit_host._store.tables.sessions import sessions


def review(tx: Transaction, session_id: str, project_id: str) -> AdoptionReview:
    session, project = get_session(tx, session_id), get_project(tx, project_id)
    if session.project_id is not None:
        raise StateConflict("this session is in a project already, and can't move to another")
    require_open_project(project)
    own = runtimes.select().filter_by(session_id=session_id).order_by(runtimes.c.seq)
    found = AdoptionReview(
        session_id=session_id,
        title=session.title,
        cwd=session.cwd,
        project_id=project_id,
        project_title=project.title,
        message_count=tx.count(messages, messages.c.session_id == session_id),
        runtimes=[
            AdoptedRuntime(
                **row._asdict(),
                working_path=row.plan["workingPath"],
                running=row.state != "terminal",
            )
            for row in tx.rows(own)
        ],
        readers=[token.name for token in list_tokens(tx, project_id) if not token.session_id],
        digest=latest_event(tx, session_id).id,
    )
    # The event's id goes into the digest, so whatever happens in the session voids a review.
    digest = hashlib.sha256(found.model_dump_json().encode()).hexdigest()[:16]
    return found.model_copy(update={"digest": digest})


def adopt(tx: Transaction, session_id: str, adoption: Adoption) -> Session:
    project_id = get_project(tx, adoption.project_id, lock=True).id
    updated_at = later_than(get_session(tx, session_id, lock=True).updated_at)
    found = review(tx, session_id, project_id)
    if any(runtime.running for runtime in found.runtimes):
        raise StateConflict("a runtime of this session is running; stop it, and review again")
    if found.digest != adoption.reviewed:
        raise StateConflict("this is not the review of the session as it now is; review it again")
    move = sessions.update().filter_by(id=session_id)
    tx.execute(move.values(project_id=project_id, updated_at=updated_at))
    append_event(tx, session_id, "session.updated")
    details = {"reviewed": found.digest, "messages": found.message_count}
    record(tx, session_id, "session.adopt", project_id, details=details)
    return get_session(tx, session_id)
