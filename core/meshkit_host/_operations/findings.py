"""What `doctor` reports, and its checks that the files which the records name are there."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import sqlalchemy as sa

from meshkit_host._operations.folder_changes import needing_fresh
from meshkit_host._rules.messages.attachments import MEND
from meshkit_host._rules.teams.bindings import get_bound
from meshkit_host._rules.teams.sessions import CLOSED_BECAUSE, PRESENT
from meshkit_host._store import contents
from meshkit_host._store.database import Database
from meshkit_host._store.tables.attachments import attachments
from meshkit_host._store.tables.projects import projects
from meshkit_host._store.tables.sessions import sessions


@dataclass(frozen=True)
class Finding:
    subject: str
    state: Literal["ok", "warning", "problem"]
    detail: str
    remedy: str | None = None
    """Given unless it is ok."""


def lost_attachments(database: Database, home: Path) -> list[Finding]:
    """Read every content, and name each attachment whose file is missing or damaged."""
    named = sa.select(attachments.c.name, sessions.c.title).join_from(attachments, sessions)
    with database.read() as tx:
        digests = tx.values(sa.select(attachments.c.sha256).distinct())
    findings = []
    for sha256 in digests:
        try:
            contents.check(home, sha256)
        except contents.Unusable as exc:
            with database.read() as tx:  # Only now, since a host may have just removed it.
                uses = tx.all(named.where(attachments.c.sha256 == sha256, PRESENT).distinct())
            file = contents.path_of(home, sha256)
            for name, title in sorted(uses):
                detail = f"the content of {name!r} in the session {title!r}, {file}, {exc}"
                findings.append(Finding("attachments", "problem", detail, MEND))
    return findings or [Finding("attachments", "ok", f"{len(digests):,} files are intact")]


def lost_folders(database: Database, home: Path) -> Iterator[Finding]:
    """Name the open sessions and their members that a moved home or folder has left behind."""
    listed = sa.select(*sessions.c["id", "title", "cwd"]).outerjoin_from(sessions, projects)
    listed = listed.where(PRESENT, CLOSED_BECAUSE.is_(None), projects.c.id.is_not(None))
    with database.read() as tx:
        found = tx.all(listed.order_by(sessions.c.seq))
    for session_id, title, cwd in found:
        if cwd and _is_gone(cwd):
            detail = f"the session {title!r} works in {cwd}, which is gone"
            yield Finding("folders", "problem", detail, "put it back, or change the session's cwd")
        with database.read() as tx:
            left = [
                (get_bound(tx, session_id, old.project_member_id).display_name, old.working_path)
                for old in needing_fresh(tx, home, session_id)
            ]
        for name, folder in left:
            detail = f"in the session {title!r}, the conversation of {name} began in {folder}"
            if _is_gone(folder):
                remedy = "put that folder back, or launch the member with --fresh"
                yield Finding("folders", "problem", f"{detail}, which is gone", remedy)
            else:
                remedy = "launch the member with --fresh, to move it to its present folder"
                yield Finding("folders", "warning", f"{detail}, and still works there", remedy)


def _is_gone(folder: str) -> bool:
    return not os.path.isdir(folder)  # noqa: PTH112 - Path's can raise.
