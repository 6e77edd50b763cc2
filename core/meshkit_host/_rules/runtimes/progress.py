"""What a runtime has spent and changed so far, kept so that totals are live and a resume has it."""

from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from meshkit import ContextUse, InvalidOption, ProviderRejected, Unsupported, Usage
from meshkit.hosting import Carryover
from meshkit.wire import Termination
from meshkit_host._store.database import Transaction
from meshkit_host._store.tables.runtimes import RuntimeRow, runtimes

_REFUSALS = {kind.__name__ for kind in (InvalidOption, ProviderRejected, Unsupported)}


class Progress(NamedTuple):
    """Each field is the column of that name."""

    usage: Usage | None
    model: str | None
    context: ContextUse | None
    carryover: Carryover


def progress_of(row: RuntimeRow) -> Progress:
    """Return a runtime's progress as it was last kept."""
    stored = (row.usage, row.model, row.context, row.carryover or {})
    return msgspec.convert(stored, Progress)


def keep_progress(tx: Transaction, row: RuntimeRow, progress: Progress) -> None:
    """Store a runtime's progress. That is no change in its life, so its revision stays."""
    values = msgspec.to_builtins(progress._asdict())
    tx.execute(runtimes.update().filter_by(id=row.id).values(values))
    tx.notify(row.session_id)


def left_after(ending: Termination, carryover: Carryover, *, started: bool) -> Carryover:
    """Return what a runtime that ends so keeps for its resume.

    Stopping it takes back its remembered approvals. A model or an effort that may have been what
    kept it from starting is dropped, since only a runtime that runs can be given another.
    """
    if ending.kind == "stopped" and ending.error is None:
        return replace(carryover, remembered=frozenset())
    if not started and ending.error and ending.error.type in _REFUSALS:
        kept = {name: value for name, value in carryover.settings.items() if name == "mode"}
        return replace(carryover, settings=kept)
    return carryover
