"""The tables of agents' definitions and the user's personal notes."""

from sqlalchemy import PrimaryKeyConstraint

from meshkit.wire import DefinitionKind, RevisionState
from meshkit_host._store.schema import Document, Json, Row, column, declare


class RevisionBrief(Row):
    """A revision without its content, which may be large."""

    kind: DefinitionKind
    name: str
    number: int
    state: RevisionState
    current: bool
    based_on: int
    removal: bool
    sha256: str
    description: str | None = column(Document)
    """A skill's, so that a launch can list it without reading its files."""
    author: str
    created_at: str
    decided_by: str | None
    decided_at: str | None


class RevisionRow(RevisionBrief):
    """A numbered revision of an agent's definition, of shared instructions or of a skill."""

    content: Json | None


revisions = declare("revisions", RevisionRow, PrimaryKeyConstraint("kind", "name", "number"))


class PersonalNoteRow(Row):
    """A note of the user's, which the members in its audiences are launched with."""

    name: str = column(primary_key=True)
    text: str = column(Document)
    preference: bool
    audiences: list[Json]
    updated_at: str


personal_notes = declare("personal_notes", PersonalNoteRow)
