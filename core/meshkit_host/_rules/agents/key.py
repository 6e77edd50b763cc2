"""The key to agents' secrets: putting it to use when the records open, and replacing a lost one."""

from pathlib import Path

import sqlalchemy as sa

from meshkit import InvalidOption
from meshkit.wire import now
from meshkit_host._base.errors import StoreError
from meshkit_host._base.home import KEY_FILE
from meshkit_host._rules.agents.secrets import split_off_secrets
from meshkit_host._rules.audit.log import HOST_SCOPE, record
from meshkit_host._store.database import Database, Transaction
from meshkit_host._store.encryption import Cipher
from meshkit_host._store.tables.agents import agents, key_checks
from meshkit_host._store.tables.attachments import attachments
from meshkit_host._store.tables.definitions import revisions
from meshkit_host._store.tables.plugins import ENCRYPTED, is_encrypted, plugin_records
from meshkit_host._store.tables.runtimes import runtimes

# The only records that a release stored in the clear, and that their plugin now has encrypted.
_CHANNELS = {"plugin": "webhook", "kind": "channels"}


def unlock(database: Database, home: Path) -> None:
    """Give the records their key, and encrypt their secrets if no host has yet.

    Raises `StoreError` if they were encrypted with a key that isn't in this home.
    """
    with database.write() as tx:
        if (cipher := existing_key(tx, home)) is None:
            _encrypt_all(tx, cipher := Cipher(home, create=True))
        check = tx.one(key_checks.select())
    database.cipher, database.identity = cipher, cipher.sign(check.sample)[:16]
    if not check.erased:  # It can't be part of a transaction, so after a crash it is still due.
        with database.failing_as("rewrite"):
            database.backend.erase_old_rows(agents, runtimes, plugin_records, attachments)
        with database.write() as tx:
            tx.execute(key_checks.update().values(erased=True))


def existing_key(tx: Transaction, home: Path) -> Cipher | None:
    """Return the key that the records are encrypted with, or None if they aren't yet."""
    if (check := tx.find(key_checks.select())) is None:
        return None
    (cipher := Cipher(home)).decrypt(check.sample)
    return cipher


def reset_key(tx: Transaction, home: Path) -> list[str]:
    """Drop what a lost key encrypted, so that the next host starts afresh with the home's.

    Returns the agents that lost something. They are disabled, since it may have restrained them.
    """
    try:
        existing_key(tx, home)
    except StoreError:
        if (home / KEY_FILE).exists():
            raise InvalidOption(
                f"{home / KEY_FILE} doesn't open these records; if theirs is lost for good, "
                "move this one aside and try again"
            ) from None
    else:
        raise InvalidOption("the key isn't lost, so nothing was changed")
    affected = tx.rows(agents.select().where(agents.c.secrets.is_not(None)).order_by(agents.c.name))
    for agent in affected:
        emptied = {"profile": agent.profile | {"enabled": False}, "secrets": None}
        tx.execute(agents.update().filter_by(name=agent.name).values(**emptied, updated_at=now()))
    tx.execute(runtimes.update().values(secrets=None))
    for row in tx.rows(plugin_records.select()):
        if is_encrypted(row.value):
            place = {"plugin": row.plugin, "kind": row.kind, "key": row.key}
            tx.execute(plugin_records.delete().filter_by(**place))
    tx.execute(key_checks.delete())
    names = [agent.name for agent in affected]
    record(tx, HOST_SCOPE, "host.reset-key", details={"disabled": names})
    return names


def _encrypt_all(tx: Transaction, cipher: Cipher) -> None:
    for agent in tx.rows(agents.select()):
        profile, secrets = split_off_secrets(cipher, agent.profile)
        own = agents.update().filter_by(name=agent.name)
        tx.execute(own.values(profile=profile, secrets=secrets))
    for runtime_id in tx.values(sa.select(runtimes.c.id)):  # One at a time, as plans are large.
        plan = tx.one(runtimes.select().filter_by(id=runtime_id)).plan
        plan["agent"], secrets = split_off_secrets(cipher, plan["agent"])
        if secrets:
            own = runtimes.update().filter_by(id=runtime_id)
            tx.execute(own.values(plan=plan, secrets=secrets))
    for row in tx.rows(plugin_records.select().filter_by(**_CHANNELS)):
        own = plugin_records.update().filter_by(**_CHANNELS, key=row.key)
        tx.execute(own.values(value={ENCRYPTED: cipher.encrypt(row.value)}))
    # A removed agent leaves its revisions, and attachments' contents were once in the records.
    ever_used = any(map(tx.count, (agents, revisions, plugin_records, attachments)))
    tx.execute(key_checks.insert().values(sample=cipher.encrypt({}), erased=not ever_used))
