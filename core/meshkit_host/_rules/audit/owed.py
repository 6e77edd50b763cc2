"""Audit records that couldn't be written when they were due, and are written later.

Stopping and revoking must work on a full disk or a broken audit. Their records then wait in the
home, where they outlive the host, or in memory if that disk is the full one.
"""

import itertools
import json
import logging
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path

from meshkit.wire import ActionOutcome, Actor, new_id, now
from meshkit_host._base.errors import StoreError
from meshkit_host._base.home import write_private
from meshkit_host._base.logs import report
from meshkit_host._rules.audit.actors import Acting, acting
from meshkit_host._rules.audit.log import append, if_possible
from meshkit_host._rules.audit.reading import latest_step
from meshkit_host._store.database import Database, Transaction
from meshkit_host._store.schema import Json

OWED_FOLDER = "owed-audit"


def entry(
    scope: str,
    operation: str,
    target: str,
    *,
    by: Acting | None = None,
    outcome: ActionOutcome = "completed",
    member_id: str | None = None,
    runtime_id: str | None = None,
    details: Mapping[str, str | None] | None = None,
) -> Json:
    """Describe a record as `log.record` does. It may wait in a file, so give it no secrets."""
    actor, authorization = by or acting()
    fields = {
        "action_id": new_id("act"),
        "actor": actor.model_dump(mode="json"),
        "operation": operation,
        "target": target,
        "authorization": authorization,
        "outcome": outcome,
        "member_id": member_id,
        "mesh_session_id": runtime_id,
        "details": details,
    }
    return {"scope": scope, "at": now(), "fields": fields}


def record_or_owe(tx: Transaction, due: Json) -> None:
    """Write an `entry` now, or else let the transaction commit without it and owe it."""
    with if_possible(tx):
        _append(tx, due["scope"], due["fields"])
        return
    tx.owed.append(due)


class OwedRecords:
    """Keeps what a host's transactions owe. Any host that shares the home may write it."""

    def __init__(self, database: Database, home: Path) -> None:
        self._database = database
        self._folder = home / OWED_FOLDER
        prefix = new_id("owed")
        self._names = (f"{prefix}-{number:012}.json" for number in itertools.count())
        self._unsaved: dict[str, Json] = {}
        database.keep_owed = self._keep

    def write(self) -> None:
        """Write what the audit now takes, in the order in which this host came to owe it."""
        self._keep(())
        closed: set[str] = set()
        for name, due in [*self._saved(), *self._unsaved.items()]:
            if due["scope"] in closed:
                continue
            try:
                self._database.persist(partial(_append_late, due=due), due["scope"])
            except StoreError:
                closed.add(due["scope"])
                continue
            if not self._unsaved.pop(name, None):
                (self._folder / name).unlink(missing_ok=True)

    def _keep(self, owed: Iterable[Json]) -> None:
        for due in owed:
            self._unsaved[next(self._names)] = due
            report("an audit record is put off", level=logging.WARNING, scope=due["scope"])
        with suppress(OSError):  # This disk is full too, so the next round tries again.
            for name, due in list(self._unsaved.items()):
                self._folder.mkdir(mode=0o700, exist_ok=True)
                write_private(self._folder / name, json.dumps(due))
                del self._unsaved[name]

    def _saved(self) -> Iterator[tuple[str, Json]]:
        for file in sorted(self._folder.glob("*.json")):
            with suppress(FileNotFoundError):  # Another host has just written it.
                yield file.name, json.loads(file.read_bytes())


def _append_late(tx: Transaction, due: Json) -> None:
    scope, fields = due["scope"], due["fields"]
    if latest_step(tx, scope, fields["action_id"]) is None:
        details = {**(fields["details"] or {}), "happenedAt": due["at"]}
        _append(tx, scope, fields | {"details": details})


def _append(tx: Transaction, scope: str, fields: Json) -> None:
    append(tx, scope, fields | {"actor": Actor.model_validate(fields["actor"])})
