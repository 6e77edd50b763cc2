"""An input's life. Each step is committed before the thing that it allows is done.

queued → sent → running → ended
   │      ├────────┴────→ uncertain   its runtime ended, and no word of the turn's end was kept
   │      └→ failed                   the provider refused it
   └→ cancelled                       somebody withdrew it, or stopped the runtime
"""

from typing import Any, Literal, NamedTuple

import msgspec
import sqlalchemy as sa

from meshkit import Diagnostic, MeshkitError, Outcome, TurnInProgress
from meshkit.hosting import ProviderProcess, TurnState, diagnose
from meshkit.wire import Input, InputList, InputState, InputText, NewInput, new_id, now
from meshkit_host._base.errors import RecordNotFound, StateConflict, as_failure
from meshkit_host._store.database import Transaction
from meshkit_host._store.schema import part_of
from meshkit_host._store.tables.inputs import InputBrief, inputs
from meshkit_host._store.tables.runtimes import RuntimeRow

_PREVIEW = 200
_WITHOUT_PROMPT = part_of(inputs, InputBrief)


class Taken(NamedTuple):
    """An input on its way to the process. With a `control`, the prompt is only its label."""

    prompt: NewInput
    control: Literal["compact"] | None


def enqueue(
    tx: Transaction,
    row: RuntimeRow,
    prompt: NewInput,
    assigner_id: str | None = None,
    *,
    control: Literal["compact"] | None = None,
) -> Input:
    if tx.count(inputs, _of(row.id, "queued")) >= (limit := ProviderProcess.MAX_QUEUED):
        raise TurnInProgress(f"{limit} prompts are queued; wait for a turn to end")
    input_id, at = new_id("inp"), now()
    tx.execute(
        inputs.insert().values(
            id=input_id,
            session_id=row.session_id,
            runtime_id=row.id,
            state="queued",
            assigner_id=assigner_id,
            control=control,
            preview=prompt.input[:_PREVIEW],
            prompt=prompt.model_dump(mode="json"),
            created_at=at,
            updated_at=at,
        )
    )
    return get_input(tx, row.session_id, input_id)


def get_input(tx: Transaction, session_id: str, input_id: str) -> Input:
    """Find an input by its session, since it moves to the runtime that resumes its own."""
    if (row := tx.find(_WITHOUT_PROMPT.filter_by(id=input_id, session_id=session_id))) is None:
        raise RecordNotFound("this session has no such input")
    return _as_input(row)


def prompt_of(tx: Transaction, session_id: str, input_id: str) -> InputText:
    """Return the whole text of an input that the conversation doesn't have."""
    row = tx.find(inputs.select().filter_by(id=input_id, session_id=session_id))
    if row is None or row.prompt is None:
        raise RecordNotFound("this session keeps no such prompt; read the runtime's events")
    return InputText(input=row.prompt["input"])


def list_inputs(tx: Transaction, runtime_id: str, limit: int, before: str | None) -> InputList:
    query = _WITHOUT_PROMPT.filter_by(runtime_id=runtime_id).order_by(inputs.c.seq.desc())
    if before:
        anchor = sa.select(inputs.c.seq).filter_by(id=before).correlate(None)
        query = query.where(inputs.c.seq < anchor.scalar_subquery())
    rows = tx.rows(query.limit(limit + 1))
    return InputList(
        inputs=[_as_input(row) for row in reversed(rows[:limit])],
        next_cursor=rows[limit - 1].id if len(rows) > limit else None,
    )


def take_next(tx: Transaction, runtime_id: str) -> Taken | None:
    """Return the oldest queued prompt, which from now on counts as sent."""
    queued = inputs.select().where(_of(runtime_id, "queued")).order_by(inputs.c.seq)
    if (row := tx.find(queued.limit(1))) is None:
        return None
    _move(tx, inputs.c.id == row.id, "sent")
    return Taken(NewInput.model_validate(row.prompt), row.control)


def mark_running(tx: Transaction, runtime_id: str, turn: TurnState, cursor: str) -> str | None:
    """Give a prompted turn to the one input that is `sent`, and return that input's id."""
    moved = _move(tx, _of(runtime_id, "sent"), "running", turn_id=turn.id, cursor=cursor)
    return next(iter(moved), None)


def running_turn(tx: Transaction, runtime_id: str) -> str | None:
    """Return the id of the turn that the runtime's input is in, if any is."""
    query = sa.select(inputs.c.turn_id).where(_of(runtime_id, "running"))
    return next(iter(tx.values(query)), None)


def runs_control(tx: Transaction, runtime_id: str) -> bool:
    """Return whether the runtime's turn is a control's, and so had no prompt."""
    return bool(tx.count(inputs, _of(runtime_id, "running"), inputs.c.control.is_not(None)))


def mark_ended(
    tx: Transaction, runtime_id: str, outcome: Outcome, failure: Diagnostic | None
) -> str | None:
    end = {"outcome": outcome, "failure": msgspec.to_builtins(failure)}
    moved = _move(tx, _of(runtime_id, "running"), "ended", prompt=None, **end)
    return next(iter(moved), None)


def mark_failed(tx: Transaction, runtime_id: str, refusal: MeshkitError) -> Diagnostic:
    """Fail the one input that is `sent`, and return its failure."""
    error = as_failure(refusal)
    failure = msgspec.structs.replace(diagnose(refusal), message=error.message)
    why = {"error": error.model_dump(mode="json"), "failure": msgspec.to_builtins(failure)}
    _move(tx, _of(runtime_id, "sent"), "failed", prompt=None, **why)
    return failure


def mark_uncertain(tx: Transaction, runtime_id: str) -> list[str]:
    return _move(tx, _of(runtime_id, "sent", "running"), "uncertain")


def cancel_queued(tx: Transaction, row: RuntimeRow) -> None:
    _move(tx, _of(row.id, "queued"), "cancelled")


def withdraw(tx: Transaction, session_id: str, input_id: str) -> Input:
    """Cancel one queued input. Safe to repeat."""
    still_queued = (inputs.c.session_id == session_id) & (inputs.c.state == "queued")
    _move(tx, still_queued & (inputs.c.id == input_id), "cancelled")
    if (found := get_input(tx, session_id, input_id)).state != "cancelled":
        raise StateConflict("the provider has had this prompt already; interrupt its turn instead")
    return found


def hand_over(tx: Transaction, ended: RuntimeRow, successor: RuntimeRow) -> None:
    """Move queued input to a successor, but never out of the session that accepted it."""
    if ended.session_id == successor.session_id:
        _move(tx, _of(ended.id, "queued"), "queued", runtime_id=successor.id)


def _of(runtime_id: str, *states: InputState) -> sa.ColumnElement[bool]:
    return sa.and_(inputs.c.runtime_id == runtime_id, inputs.c.state.in_(states))


def _move(
    tx: Transaction, which: sa.ColumnElement[bool], state: InputState, **values: Any
) -> list[str]:
    update = inputs.update().where(which).values(state=state, updated_at=now(), **values)
    moved = tx.all(update.returning(inputs.c.id, inputs.c.session_id))
    for _, session_id in moved:
        tx.notify(session_id)
    return [input_id for input_id, _ in moved]


def _as_input(row: InputBrief) -> Input:
    return Input.model_validate(row._asdict() | {"mesh_session_id": row.runtime_id})
