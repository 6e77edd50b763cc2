"""The table of runtimes' inputs."""

from typing import Literal

from sqlalchemy import Index

from meshkit import Outcome
from meshkit.wire import InputState
from meshkit_host._store.schema import Document, Json, Row, column, declare, serial
from meshkit_host._store.tables.runtimes import runtimes
from meshkit_host._store.tables.sessions import sessions


class InputBrief(Row):
    """An input without its prompt, which may be large."""

    seq: int = serial()
    id: str = column(unique=True)
    session_id: str = column(owner=sessions.c.id, index=True)
    runtime_id: str = column(owner=runtimes.c.id, index=True)
    state: InputState
    assigner_id: str | None
    """Its sender, if that held `work.assign` as it sent it."""
    turn_id: str | None = column(Document)
    cursor: str | None
    outcome: Outcome | None
    error: Json | None
    failure: Json | None
    control: Literal["compact"] | None
    preview: str = column(Document)
    created_at: str
    updated_at: str


class InputRow(InputBrief):
    """A prompt for a runtime, from its acceptance to the end of its turn."""

    prompt: Json | None
    """The whole `NewInput`, until its turn has ended and the conversation has it."""


inputs = declare("inputs", InputRow, Index(None, "runtime_id", "state"))
