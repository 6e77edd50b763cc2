"""What a runtime has spent and changed so far, kept so that totals are live and a resume has it."""

from typing import NamedTuple

import msgspec
import sqlalchemy as sa
from msgspec.structs import replace

from meshkit import ContextUse, Diagnostic, InvalidOption, ProviderRejected, Unsupported, Usage
from meshkit.hosting import Carryover
from meshkit.wire import Termination
from meshkit_host._rules.budgets.charging import charge
from meshkit_host._rules.budgets.standing import reason_to_stop
from meshkit_host._store.database import Transaction
from meshkit_host._store.prepared import prepared
from meshkit_host._store.tables.runtimes import RuntimeRow, runtimes

_KEEP = prepared(runtimes.update().filter_by(id=sa.bindparam("runtime_id")))
_REFUSALS = {kind.__name__ for kind in (InvalidOption, ProviderRejected, Unsupported)}


class Progress(NamedTuple):
    """Each field is the column of that name."""

    usage: Usage | None
    model: str | None
    unpriced: str | None
    retrying: Diagnostic | None
    context: ContextUse | None
    carryover: Carryover


def progress_of(row: RuntimeRow) -> Progress:
    """Return a runtime's progress as it was last kept."""
    stored = (row.usage, row.model, row.unpriced, row.retrying, row.context, row.carryover or {})
    return msgspec.convert(stored, Progress)


def keep_progress(tx: Transaction, row: RuntimeRow, progress: Progress) -> str | None:
    """Store a runtime's progress, and return why a budget now stops it, if one does.

    That is no change in its life, so its revision stays. Nothing else writes its usage.
    """
    over = charge(tx, row.id, progress.usage)
    values = msgspec.to_builtins(progress._asdict())
    tx.change(_KEEP, runtime_id=row.id, **values)
    tx.notify(row.session_id)
    return reason_to_stop(over, progress.unpriced)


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
