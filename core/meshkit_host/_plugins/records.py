"""A plugin's records. One table holds them all, so a plugin has no SQL and no migrations."""

from collections.abc import AsyncIterator, Callable
from typing import Any, Generic, TypeVar

import sqlalchemy as sa
from pydantic import BaseModel

from meshkit import InvalidOption
from meshkit_host._store.database import Database, Transaction
from meshkit_host._store.tables.plugins import ENCRYPTED, is_encrypted, plugin_records

Record = TypeVar("Record", bound=BaseModel)
MAX_KEY = 512


class Records(Generic[Record]):
    """Records of one kind, by key. Each call is one short transaction, durable once it returns."""

    def __init__(
        self, database: Database, plugin: str, kind: str, shape: type[Record], *, encrypted: bool
    ) -> None:
        self._database = database
        self._owner = {"plugin": plugin, "kind": kind}
        self._topic = f"{plugin} {kind}"
        self._shape = shape
        self._encrypted = encrypted

    def get(self, key: str) -> Record | None:
        with self._database.read() as tx:
            row = tx.find(plugin_records.select().filter_by(**self._at(key)))
            return self._shape.model_validate(_opened(tx, row.value)) if row else None

    def items(self, prefix: str = "") -> list[tuple[str, Record]]:
        """Return the records whose key starts with `prefix`, in the order of their keys."""
        # LIKE ignores case on SQLite, and order follows the locale on PostgreSQL.
        start = sa.func.substr(plugin_records.c.key, 1, len(prefix)) == _checked(prefix)
        with self._database.read() as tx:
            rows = tx.rows(plugin_records.select().filter_by(**self._owner).where(start))
            values = {row.key: _opened(tx, row.value) for row in rows}
        return [(key, self._shape.model_validate(values[key])) for key in sorted(values)]

    def add(self, key: str, record: Record) -> bool:
        """Store a new record. Returns False, and changes nothing, if the key is taken."""
        insert = plugin_records.insert().values(**self._at(key))
        try:
            with self._database.write(self._topic) as tx:
                tx.execute(insert.values(value=self._sealed(tx, _dumped(record))))
                tx.notify(self._topic)
        except sa.exc.IntegrityError:
            return False
        return True

    def update(self, key: str, change: Callable[[Record], Record]) -> Record | None:
        """Replace a record with `change(record)` while nobody else can. None if there is none.

        `change` may raise to leave it as it is. It must not use the host.
        """
        at = self._at(key)
        with self._database.write(self._topic) as tx:
            if not (row := tx.find(plugin_records.select().filter_by(**at).with_for_update())):
                return None
            record = change(self._shape.model_validate(before := _opened(tx, row.value)))
            if (after := _dumped(record)) != before:
                value = self._sealed(tx, after)
                tx.execute(plugin_records.update().filter_by(**at).values(value=value))
                tx.notify(self._topic)
        return record

    def remove(self, key: str) -> bool:
        """Remove a record, and return whether it was there."""
        with self._database.write(self._topic) as tx:
            if removed := tx.execute(plugin_records.delete().filter_by(**self._at(key))).rowcount:
                tx.notify(self._topic)
        return bool(removed)

    def changes(self) -> AsyncIterator[None]:
        """Yield at once, and then after any changes, until the host closes."""
        return self._database.notifier.changes(self._topic)

    def _at(self, key: str) -> dict[str, str]:
        return self._owner | {"key": _checked(key)}

    def _sealed(self, tx: Transaction, value: Any) -> Any:
        if self._encrypted or is_encrypted(value):  # A plain one mustn't pass for encrypted.
            return {ENCRYPTED: tx.cipher.encrypt(value)}
        return value


def _opened(tx: Transaction, stored: Any) -> Any:
    return tx.cipher.decrypt(stored[ENCRYPTED]) if is_encrypted(stored) else stored


def _dumped(record: BaseModel) -> Any:
    return record.model_dump(mode="json", by_alias=True)


def _checked(key: str) -> str:
    if len(key) > MAX_KEY or not key.isprintable():
        raise InvalidOption(f"a name or key is at most {MAX_KEY} printable characters")
    return key
