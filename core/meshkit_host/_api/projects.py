"""The routes of projects."""

from typing import Annotated

from fastapi import Header, Query, Response

from meshkit.wire import (
    Deleted,
    NewProjectSession,
    NewSession,
    OperationSource,
    Project,
    ProjectChange,
    ProjectCreated,
    ProjectList,
    ProjectMove,
    ProjectOrder,
    ProjectReply,
    SessionCreated,
    SessionList,
    SessionState,
)
from meshkit_host._api.routing import ThisHost, needs, router
from meshkit_host._base.permissions import Caller, Permission
from meshkit_host._base.tasks import give_way
from meshkit_host._http.idempotency import Once
from meshkit_host._operations.checkouts import require_folder_to_clone, unmerged_warnings
from meshkit_host._operations.folder_changes import apply_folders
from meshkit_host._operations.usage import with_usage
from meshkit_host._rules.teams import projects
from meshkit_host._rules.teams.origin import stamp
from meshkit_host._rules.teams.project_sessions import create_project_session
from meshkit_host._rules.teams.sessions import etag, list_sessions
from meshkit_host._store.tables.members import members

routes = router("/v1", "projects")
_PROJECTS = "/workplace/projects"
_PROJECT = "/workplace/projects/{project_id}"
_READ = [needs(Permission.READ_PROJECTS)]
_MANAGE = [needs(Permission.MANAGE_PROJECTS)]
_Limit = Annotated[int, Query(ge=1, le=1000)]
_Offset = Annotated[int, Query(ge=0, lt=2**31)]


@routes.post(_PROJECTS, status_code=201)
async def create_project(
    caller: Annotated[Caller, needs(Permission.MANAGE_PROJECTS)],
    host: ThisHost,
    once: Once,
    body: NewSession,
) -> ProjectCreated:
    def create() -> ProjectCreated:
        made = projects.create_project(
            tx, title=body.title, cwd=body.cwd, origin=_stamp(caller, body)
        )
        return ProjectCreated(project_id=made)

    with host.database.write() as tx:
        return once(tx, ProjectCreated, create)


@routes.get(_PROJECTS)
async def list_projects(
    caller: Annotated[Caller, needs(Permission.READ_PROJECTS, sifts=True)],
    host: ThisHost,
    archived: bool | None = None,
    state: SessionState | None = None,
    limit: _Limit = 50,
    offset: _Offset = 0,
) -> ProjectList:
    with host.database.read() as tx:
        return projects.list_projects(
            tx, place=caller.place, archived=archived, state=state, limit=limit, offset=offset
        )


@routes.post(f"{_PROJECTS}/reorder", dependencies=_MANAGE)
async def move_project(host: ThisHost, body: ProjectMove) -> ProjectOrder:
    with host.database.write() as tx:
        return ProjectOrder(order_revision=projects.move_project(tx, body))


@routes.get(_PROJECT, dependencies=_READ)
async def get_project(host: ThisHost, project_id: str, response: Response) -> ProjectReply:
    with host.database.read() as tx:
        return _tagged(projects.get_project(tx, project_id), response)


@routes.patch(_PROJECT, dependencies=_MANAGE)
async def change_project(
    host: ThisHost,
    project_id: str,
    body: ProjectChange,
    response: Response,
    if_match: Annotated[str | None, Header()] = None,
) -> ProjectReply:
    """Change a project. Archiving it, or a state other than `active`, stops its runtimes.

    A new `cwd` goes to the sessions that had the old one too.
    """
    with host.database.write() as tx:
        project = projects.change_project(tx, project_id, body, if_match=if_match)
    if "cwd" in body.model_fields_set:
        unmoved = await apply_folders(host, members.c.project_id == project_id)
        project = project.model_copy(update={"needs_fresh": unmoved})
    return _tagged(project, response)


@routes.delete(_PROJECT, dependencies=_MANAGE)
async def delete_project(host: ThisHost, project_id: str) -> Deleted:
    """Delete a project with its sessions, members and scopes. Its `cwd` is left alone."""
    warnings = await unmerged_warnings(host, members.c.project_id == project_id)
    await host.make_room()
    deleted = False
    while not deleted:
        with host.database.write() as tx:
            session_ids, deleted = projects.delete_project(tx, project_id)
        for session_id in session_ids:
            await host.runtimes.stop_session(session_id)
        await give_way()
    return Deleted(warnings=warnings)


@routes.post("/projects/{project_id}/sessions", status_code=201)
async def create_session_in_project(
    caller: Annotated[Caller, needs(Permission.CREATE_SESSION)],
    host: ThisHost,
    once: Once,
    project_id: str,
    body: NewProjectSession,
) -> SessionCreated:
    def create() -> SessionCreated:
        session_id = create_project_session(
            tx,
            project_id,
            title=body.title,
            cwd=body.cwd,
            origin=_stamp(caller, body),
            checkout=body.checkout,
        )
        return SessionCreated(session_id=session_id)

    if body.checkout == "own":
        with host.database.read() as tx:
            folder = body.cwd or projects.get_project(tx, project_id).cwd
        await require_folder_to_clone(host, folder)
    with host.database.write() as tx:
        return once(tx, SessionCreated, create)


@routes.get("/projects/{project_id}/sessions")
async def list_sessions_in_project(
    caller: Annotated[Caller, needs(Permission.LIST_SESSIONS, sifts=True)],
    host: ThisHost,
    project_id: str,
    archived: bool | None = None,
    limit: _Limit = 50,
    offset: _Offset = 0,
) -> SessionList:
    with host.database.read() as tx:
        projects.get_project(tx, project_id)
        page = list_sessions(
            tx,
            project_id=project_id,
            place=caller.place,
            archived=archived,
            limit=limit,
            offset=offset,
        )
        return page.model_copy(update={"sessions": with_usage(tx, page.sessions)})


def _stamp(caller: Caller, body: NewSession) -> OperationSource:
    origin = stamp(caller.transport, body.origin, instance_id=caller.instance_id)
    # Only an editor or a channel names its own client here.
    return origin.model_copy(update={"client": "workplace"} if caller.transport == "http" else {})


def _tagged(project: Project, response: Response) -> ProjectReply:
    response.headers["etag"] = etag(project.updated_at)
    return ProjectReply(project=project)
