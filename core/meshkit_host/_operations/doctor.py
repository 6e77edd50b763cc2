"""Looking a host's set-up over, whether or not it runs. Nothing is made, migrated or mended."""

import importlib.metadata
import os
import shutil
import sqlite3
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Any

import anyio
import httpx
import sqlalchemy as sa
from alembic.script import ScriptDirectory

from meshkit import MeshkitError, provider_status, sandbox_status
from meshkit.client import locate
from meshkit.wire import TOKEN_FILE, URL_FILE, Profile
from meshkit_host._base.home import JOURNAL_FILE, KEY_FILE, MOVED_FOLDER, RECORDS_FILE
from meshkit_host._base.open_files import files_allowed, files_needed
from meshkit_host._base.settings import MIB, Settings
from meshkit_host._operations.findings import Finding, lost_attachments, lost_folders
from meshkit_host._rules.agents.agents import list_agents
from meshkit_host._rules.agents.checks import without_effect
from meshkit_host._rules.agents.key import existing_key
from meshkit_host._rules.agents.options import program_options
from meshkit_host._rules.audit.verifying import verify
from meshkit_host._store import snapshots
from meshkit_host._store.database import Database, migration_config, revision_of
from meshkit_host._store.opening import open_database, require_whole
from meshkit_host._store.tables.audit import audit_chains, audit_records

_LOW_SPACE, _NO_SPACE = 1024 * MIB, 64 * MIB
_CONNECTIONS_PER_HOST = 4
_RESTORE = "move the home aside, and `meshkit restore` a backup"


def examine(settings: Settings) -> Iterator[Finding]:
    yield from _home(settings.home)
    yield _host(settings.home)
    yield _sandbox()
    yield _open_files(settings)
    try:
        yield from _stores(settings)
    except MeshkitError as exc:
        yield _from_error("database", exc, "check MESHKIT_DATABASE")


def _from_error(subject: str, error: MeshkitError, remedy: str) -> Finding:
    """Turn an error into a finding, with the remedy that it ends in, if it has one."""
    cause, separator, own = str(error).rpartition("; ")
    return Finding(subject, "problem", *((cause, own) if separator else (own, remedy)))


def _home(home: Path) -> Iterator[Finding]:
    if not home.exists():
        yield Finding("home", "ok", f"{home} will be made when a host first starts")
        return
    token, key = home / TOKEN_FILE, home / KEY_FILE
    if not home.is_dir() or not os.access(home, os.R_OK | os.W_OK | os.X_OK):
        remedy = "run as the host's user, or set MONAD_HOME"
        yield Finding("home", "problem", f"{home} is no folder that this user can write", remedy)
        return
    if token.exists() and token.stat().st_mode & 0o077:
        yield Finding("home", "problem", "others may read the token", f"chmod 600 {token}")
    elif key.exists() and key.stat().st_mode & 0o077:
        yield Finding("home", "problem", "others may read the key", f"chmod 600 {key}")
    elif home.stat().st_mode & 0o077:
        yield Finding("home", "warning", f"others may look into {home}", f"chmod 700 {home}")
    else:
        yield Finding("home", "ok", str(home))
    free = shutil.disk_usage(home).free
    detail = f"{free // MIB:,} MiB free"
    if free >= _LOW_SPACE:
        yield Finding("disk", "ok", detail)
    else:
        remedy = "make room, as with `meshkit clean-up`: a runtime that can't record is stopped"
        yield Finding("disk", "problem" if free < _NO_SPACE else "warning", detail, remedy)


def _host(home: Path) -> Finding:
    if not (os.environ.get("MESHKIT_URL") or os.path.lexists(home / URL_FILE)):
        return Finding("host", "ok", "none is running")
    try:
        address = locate()
    except MeshkitError as exc:
        return _from_error("host", exc, "check MESHKIT_URL")
    url, headers = address.url, {"authorization": f"Bearer {address.token}"}
    try:
        reply = httpx.get(f"{url}/health", headers=headers, trust_env=not address.is_local)
        answer = dict(reply.json())
    except (httpx.HTTPError, ValueError, TypeError):
        remedy = "read its log for why it stopped, and start it again with `meshkit serve`"
        return Finding("host", "problem", f"no host answers at {url}", remedy)
    if reply.status_code == httpx.codes.UNAUTHORIZED:
        return Finding("host", "problem", f"{url} refuses the token", "check MESHKIT_TOKEN")
    if not reply.is_success:
        detail = f"{url} answers {reply.status_code}: {answer.get('error')}"
        return Finding("host", "problem", detail, "read its log")
    if (version := answer.get("version")) != importlib.metadata.version("meshkit"):
        detail = f"{url} runs meshkit {version}, which isn't the one installed here"
        return Finding("host", "warning", detail, "restart it")
    return Finding("host", "ok", f"meshkit {version} at {url}")


def _sandbox() -> Finding:
    if (status := sandbox_status()).enforced:
        return Finding("sandbox", "ok", "roots are enforced")
    detail = f"roots are advisory, and members can read the operator's token: {status.reason}"
    return Finding("sandbox", "warning", detail, status.remedy)


def _open_files(settings: Settings) -> Finding:
    limit, needed = files_allowed(settings), files_needed(settings)
    if limit == needed:
        return Finding("open files", "ok", "the limit is enough for a full host")
    detail = f"the hard limit is {limit:,}, and a full host needs about {needed:,}"
    return Finding("open files", "warning", detail, "raise `ulimit -Hn`, or systemd's LimitNOFILE")


def _stores(settings: Settings) -> Iterator[Finding]:
    require_whole(home := settings.home)
    has_files = os.path.lexists(home / RECORDS_FILE)
    if settings.database and has_files:
        remedy = "to bring its records along, `meshkit move` them to a new database; or remove it"
        yield Finding("database", "warning", f"{home / RECORDS_FILE} is not in use", remedy)
    if not (settings.database or has_files or os.path.lexists(home / MOVED_FOLDER)):
        yield Finding("database", "ok", "SQLite; there are no records yet")
        return
    if not settings.database and has_files and shutil.disk_usage(home).free < MIB:
        # SQLite needs room even to read, and without it sound files would seem damaged.
        yield Finding("database", "warning", "it can't be checked on a full disk", "make room")
        return
    if not settings.database and has_files and (damage := [*_damaged_files(home)]):
        yield from damage
        return
    with closing(open_database(settings)) as database:
        with database.failing_as("open"), database.backend.read() as connection:
            revision = revision_of(connection)
            migrations = ScriptDirectory.from_config(migration_config(connection))
            server = [*_server(connection)] if database.server else []
        yield from server
        name = database.backend.name
        if revision is None:
            yield Finding("database", "ok", f"{name} has no records yet")
        elif revision not in {script.revision for script in migrations.walk_revisions()}:
            detail = f"{name} was written by a newer meshkit"
            yield Finding("database", "problem", detail, "upgrade meshkit")
        elif revision != migrations.get_current_head():
            remedy = "run `meshkit backup`, then start the host, which upgrades it"
            yield Finding("database", "warning", f"{name} is from an older meshkit", remedy)
        else:
            yield Finding("database", "ok", name)
            yield from anyio.run(_audit, database)
            yield from lost_attachments(database, home)
            yield from lost_folders(database, home)
            yield from _agents(database, home)


def _damaged_files(home: Path) -> Iterator[Finding]:
    for path in (home / RECORDS_FILE, home / JOURNAL_FILE):
        try:
            with closing(snapshots.open_existing(path)) as file:
                (verdict,) = file.execute("PRAGMA quick_check(1)").fetchone()
        except sqlite3.Error as exc:
            verdict = str(exc)
        if verdict != "ok":
            yield Finding("database", "problem", f"{path} can't be used: {verdict}", _RESTORE)


def _server(connection: sa.Connection) -> Iterator[Finding]:
    def ask(query: str) -> object:
        return connection.exec_driver_sql(query).scalar()

    for setting in ("fsync", "synchronous_commit"):
        if ask(f"SHOW {setting}") == "off":
            detail = f"{setting} is off, so a crash can lose what was acknowledged"
            yield Finding("server", "warning", detail, f"set {setting} = on")
    if ask("SHOW autovacuum") == "off":
        detail = "autovacuum is off, so the space of old output is never used again"
        yield Finding("server", "warning", detail, "set autovacuum = on")
    if ask("SELECT pg_is_in_recovery() OR current_setting('default_transaction_read_only')::bool"):
        yield Finding("server", "problem", "it is read-only", "name the primary in the URL")
    if not ask("SELECT has_schema_privilege(current_schema, 'CREATE')"):
        remedy = "make the role the database's owner"
        yield Finding("server", "problem", "this role may not create tables", remedy)
    driver: Any = connection.connection.driver_connection
    if not driver.pgconn.used_password:
        detail = "it asked for no password, so agents may be able to connect too"
        yield Finding("server", "warning", detail, "require scram-sha-256 in pg_hba.conf")
    used = "SELECT sum(numbackends) FROM pg_stat_database"
    if ask(f"SELECT current_setting('max_connections')::int - ({used}) < {_CONNECTIONS_PER_HOST}"):
        detail = "it has too few connections left for another host"
        yield Finding("server", "warning", detail, "raise max_connections")


async def _audit(database: Database) -> list[Finding]:
    with database.read() as tx:
        every = sa.union(sa.select(audit_chains.c.scope), sa.select(audit_records.c.scope))
        scopes = sorted(scope for (scope,) in tx.all(every))
    verdicts = {scope: await verify(database, scope) for scope in scopes}
    remedy = "compare it with a backup, and find out who can write to the database"
    broken = [
        Finding("audit", "problem", f"in {scope}, {verdict.problems[0]}", remedy)
        for scope, verdict in verdicts.items()
        if not verdict.intact
    ]
    records = sum(verdict.records for verdict in verdicts.values())
    return broken or [Finding("audit", "ok", f"{records:,} records are intact")]


def _agents(database: Database, home: Path) -> list[Finding]:
    with database.read() as tx:
        database.cipher = existing_key(tx, home)
        if database.cipher is None:
            remedy = "start the host, which makes one and encrypts agents' secrets"
            return [Finding("database", "warning", "the records have no key yet", remedy)]
        agents = list_agents(tx)
    with ThreadPoolExecutor(max_workers=8) as pool:
        findings = list(pool.map(_agent, [agent for agent in agents if agent.enabled]))
    return findings + [
        Finding(f"agent {agent.name}", "warning", detail, remedy)
        for agent in agents
        for detail, remedy in without_effect(agent)
    ]


def _agent(agent: Profile) -> Finding:
    subject = f"agent {agent.name}"
    try:
        status = provider_status(agent.provider, **program_options(agent, "/"))
    except MeshkitError as exc:
        return _from_error(subject, exc, "install its adapter, or edit the agent")
    if not status.installed:
        remedy = status.install_hint or "install it, or give the agent a --command"
        return Finding(subject, "problem", f"the program of {status.name} isn't on PATH", remedy)
    if status.sign_in.state == "unauthenticated":
        remedy = f"meshkit login {status.name}"
        return Finding(subject, "problem", f"{status.name} is signed out", remedy)
    return Finding(subject, "ok", f"{status.name} {status.version or ''}".strip())
