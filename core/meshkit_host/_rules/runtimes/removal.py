"""Removing the folders of what has been deleted. Folders go first, since only records name them."""

from pathlib import Path

import sqlalchemy as sa
from anyio.to_thread import run_sync

from meshkit.hosting import forget_group
from meshkit_host._rules.runtimes.launch_material import launches_folder
from meshkit_host._rules.teams.folders import (
    remove_folder,
    remove_project_folders,
    remove_session_folders,
)
from meshkit_host._rules.teams.projects import purge_project, ready_to_purge
from meshkit_host._store.database import Database
from meshkit_host._store.tables.sessions import sessions


async def remove_session_scopes(database: Database, home: Path, session_id: str) -> None:
    with database.read() as tx:
        project_id = tx.execute(sa.select(sessions.c.project_id).filter_by(id=session_id)).scalar()
    await run_sync(remove_folder, launches_folder(home, session_id))
    if project_id:
        await run_sync(forget_group, home, session_id)
        await run_sync(remove_session_folders, home, project_id, session_id)


async def purge_deleted_projects(database: Database, home: Path) -> None:
    with database.read() as tx:
        due = ready_to_purge(tx)
    for project_id in due:
        await run_sync(remove_project_folders, home, project_id)
        with database.write(project_id) as tx:
            purge_project(tx, project_id)
