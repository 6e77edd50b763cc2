"""The routes that launch and stop members, and hand over control of a runtime."""

from typing import Annotated

from meshkit.wire import (
    Concurrency,
    ControlGrant,
    ControlRequest,
    LaunchList,
    LaunchRequest,
    LaunchResult,
    LaunchStatus,
    Ok,
    Stopped,
)
from meshkit_host._api.routing import ThisHost, needs, router
from meshkit_host._api.runtime_scope import RUNTIME_PATH, ControlToken, ThisRuntime
from meshkit_host._base.permissions import Caller, Permission
from meshkit_host._operations import launch
from meshkit_host._rules.runtimes import control_lease
from meshkit_host._rules.runtimes.launch_status import session_launches, status_of
from meshkit_host._running.hosted import not_running

routes = router("", "launches")
_MEMBER = "/v1/sessions/{session_id}/members/{member_id}"
_READ = [needs(Permission.READ_SESSION)]
_CONTROL = [needs(Permission.CONTROL)]


@routes.post(f"{_MEMBER}/launch")
async def launch_member(
    caller: Annotated[Caller, needs(Permission.LAUNCH)],
    host: ThisHost,
    session_id: str,
    member_id: str,
    body: LaunchRequest,
    token: ControlToken = None,
) -> LaunchResult:
    """Resume, or Fresh. Resuming one that runs changes nothing, and gives `already-active`."""
    return await launch.launch(host, caller, session_id, member_id, body, token)


@routes.post(f"{_MEMBER}/stop", dependencies=_CONTROL)
async def stop_member(
    host: ThisHost, session_id: str, member_id: str, token: ControlToken = None
) -> Stopped:
    """Stop a member's runtimes in this session. Safe to repeat."""
    return Stopped(mesh_session_ids=await launch.stop(host, session_id, member_id, token))


@routes.put(f"{_MEMBER}/concurrency", dependencies=[needs(Permission.MANAGE_MEMBERS)])
async def set_concurrency(
    host: ThisHost, session_id: str, member_id: str, body: Concurrency
) -> Concurrency:
    with host.database.write() as tx:
        launch.set_concurrency(tx, session_id, member_id, body.limit)
    return body


@routes.get("/v1/sessions/{session_id}/launches", dependencies=_READ)
async def list_launches(host: ThisHost, session_id: str) -> LaunchList:
    """List the launch of each runtime that runs, or is a member's current one."""
    with host.database.read() as tx:
        return LaunchList(launches=session_launches(tx, host.runtimes.views, session_id))


@routes.get(f"{RUNTIME_PATH}/launch", dependencies=_READ)
async def get_launch(host: ThisHost, runtime_row: ThisRuntime) -> LaunchStatus:
    """Return what a runtime was launched with, and whether that is still current."""
    with host.database.read() as tx:
        return status_of(tx, host.runtimes.views, runtime_row.session_id, runtime_row.id)


@routes.post(f"{RUNTIME_PATH}/control")
async def take_control(
    caller: Annotated[Caller, needs(Permission.CONTROL)],
    host: ThisHost,
    runtime_row: ThisRuntime,
    body: ControlRequest,
    token: ControlToken = None,
) -> ControlGrant:
    """Take control of a runtime. From now on, a control needs the token in `x-meshkit-control`."""
    if runtime_row.state == "terminal":
        raise not_running()
    with host.database.write() as tx:
        return control_lease.take(tx, runtime_row, caller.id, body, token)


@routes.post(f"{RUNTIME_PATH}/control/renew", dependencies=_CONTROL)
async def renew_control(host: ThisHost, runtime_row: ThisRuntime, token: ControlToken = None) -> Ok:
    with host.database.write() as tx:
        control_lease.renew(tx, runtime_row, token)
    return Ok()


@routes.post(f"{RUNTIME_PATH}/control/release", dependencies=_CONTROL)
async def release_control(
    host: ThisHost, runtime_row: ThisRuntime, token: ControlToken = None
) -> Ok:
    with host.database.write() as tx:
        control_lease.release(tx, runtime_row, token)
    return Ok()
