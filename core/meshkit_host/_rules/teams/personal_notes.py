"""The user's personal notes. A member gets only preferences, and those authorized for it."""

from meshkit.wire import NoteBody, PersonalNote, now
from meshkit_host._base.errors import Invalid, RecordNotFound, StateConflict
from meshkit_host._rules.audit.log import HOST_SCOPE, record
from meshkit_host._rules.teams.bindings import BoundRow
from meshkit_host._rules.teams.projects import get_project
from meshkit_host._rules.teams.sessions import get_session
from meshkit_host._store.database import Transaction
from meshkit_host._store.tables.definitions import personal_notes

MAX_NOTES = 100


def list_notes(tx: Transaction) -> list[PersonalNote]:
    rows = tx.rows(personal_notes.select().order_by(personal_notes.c.name))
    return [PersonalNote.model_validate(row._asdict()) for row in rows]


def put_note(tx: Transaction, name: str, note: NoteBody) -> PersonalNote:
    for audience in note.audiences:
        get_project(tx, audience.project_id)
        session_id = audience.session_id
        if session_id and get_session(tx, session_id).project_id != audience.project_id:
            raise Invalid(f"the session {session_id} is not in the project {audience.project_id}")
    tx.execute(personal_notes.delete().filter_by(name=name))
    if tx.count(personal_notes) >= MAX_NOTES:
        raise StateConflict(f"there can be at most {MAX_NOTES} personal notes; remove one first")
    kept = PersonalNote(name=name, updated_at=now(), **dict(note))
    tx.execute(personal_notes.insert().values(kept.model_dump(mode="json", by_alias=False)))
    record(tx, HOST_SCOPE, "personal.set", name, details=note.model_dump(exclude={"text"}))
    return kept


def delete_note(tx: Transaction, name: str) -> None:
    if not tx.execute(personal_notes.delete().filter_by(name=name)).rowcount:
        raise RecordNotFound(
            f"there is no personal note {name!r}; see `meshkit agent personal list`"
        )
    record(tx, HOST_SCOPE, "personal.remove", name)


def notes_for(tx: Transaction, bound: BoundRow) -> dict[str, str]:
    """Return the texts of the personal notes that a member is given, by name."""
    return {
        note.name: note.text
        for note in list_notes(tx)
        if note.preference
        or any(
            audience.project_id == bound.project_id
            and audience.session_id in (None, bound.session_id)
            and audience.agent_name in (None, bound.agent_name)
            for audience in note.audiences
        )
    }
