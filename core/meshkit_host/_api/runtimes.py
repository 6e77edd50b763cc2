"""The routes that start, steer and stop runtimes."""

from typing import Annotated

from fastapi import Query

from meshkit.wire import (
    NO_NUL,
    InputText,
    Keys,
    NewRuntime,
    Ok,
    RuntimeList,
    RuntimeReply,
    StateFrame,
    TerminalSize,
)
from meshkit_host._api.routing import ThisHost, needs, router
from meshkit_host._api.runtime_scope import (
    RUNTIME_PATH,
    ControlledRuntime,
    OwnedRuntime,
    TargetId,
    ThisRuntime,
)
from meshkit_host._base.permissions import Caller, Permission
from meshkit_host._host import Host
from meshkit_host._http.cursors import ResumeCursor
from meshkit_host._http.idempotency import Once
from meshkit_host._http.openapi import streams
from meshkit_host._http.sse import EventStream
from meshkit_host._http.state_stream import state_stream
from meshkit_host._operations import controls, steering, terminals

routes = router("", "runtimes")
_READ = [needs(Permission.READ_SESSION)]
_Lister = Annotated[Caller, needs(Permission.LIST_SESSIONS, sifts=True)]
_LAUNCH = [needs(Permission.LAUNCH)]
_CONTROL = [needs(Permission.CONTROL)]
_Limit = Annotated[int, Query(ge=1, le=1000)]
_Before = Annotated[str | None, Query(pattern=NO_NUL)]


@routes.post("/v1/mesh/sessions", dependencies=_LAUNCH)
async def start_runtime(host: ThisHost, once: Once, body: NewRuntime) -> RuntimeReply:
    """Start a runtime, and reply once its provider is ready."""
    return _reply(host, body.transcript_target_id, await controls.start(host, body, once))


@routes.get("/v1/mesh/sessions", dependencies=_READ)
async def list_session_runtimes(host: ThisHost, session_id: TargetId) -> RuntimeList:
    with host.database.read() as tx:
        return RuntimeList(sessions=host.runtimes.views.in_session(tx, session_id))


@routes.get("/v1/mesh/runtimes")
async def list_live_runtimes(
    caller: _Lister, host: ThisHost, limit: _Limit = 100, before: _Before = None
) -> RuntimeList:
    with host.database.read() as tx:
        return host.runtimes.views.page(tx, limit, before, place=caller.place, alive=True)


@routes.get("/v1/mesh/session-summaries")
async def list_all_runtimes(
    caller: _Lister, host: ThisHost, limit: _Limit = 100, before: _Before = None
) -> RuntimeList:
    with host.database.read() as tx:
        return host.runtimes.views.page(tx, limit, before, place=caller.place, alive=False)


@routes.get("/v1/sessions/{session_id}/mesh-state/stream", **streams(StateFrame))
async def stream_mesh_state(
    caller: Annotated[Caller, needs(Permission.READ_SESSION)],
    host: ThisHost,
    session_id: str,
    cursor: ResumeCursor,
) -> EventStream:
    chunks = state_stream(host.session_feeds, host.runtimes.views, caller, session_id, cursor)
    return EventStream(host.subscribers, chunks)


@routes.get(RUNTIME_PATH, dependencies=_READ)
async def get_runtime(host: ThisHost, runtime_row: ThisRuntime) -> RuntimeReply:
    return _reply(host, runtime_row.session_id, runtime_row.id)


@routes.post(f"{RUNTIME_PATH}/resume", dependencies=_LAUNCH)
async def resume_runtime(host: ThisHost, runtime_row: ThisRuntime) -> RuntimeReply:
    """Carry on an ended runtime's conversation, in a new epoch. A running one is left as it is."""
    await host.runtimes.resume(runtime_row)
    return _reply(host, runtime_row.session_id, runtime_row.id)


@routes.post(f"{RUNTIME_PATH}/restart", dependencies=_LAUNCH)
async def restart_runtime(host: ThisHost, runtime_row: ControlledRuntime) -> RuntimeReply:
    """Resume a runtime, replacing any running process. Open streams go on in the new epoch."""
    await host.runtimes.resume(runtime_row, restart=True)
    return _reply(host, runtime_row.session_id, runtime_row.id)


@routes.post(f"{RUNTIME_PATH}/steer")
async def steer_turn(
    caller: Annotated[Caller, needs(Permission.CONTROL)],
    host: ThisHost,
    runtime_row: ControlledRuntime,
    once: Once,
    body: InputText,
) -> Ok:
    await steering.steer(host, runtime_row, body.input, caller.transport, once)
    return Ok()


@routes.post(f"{RUNTIME_PATH}/interrupt", dependencies=_CONTROL)
async def interrupt_turn(host: ThisHost, runtime_row: ControlledRuntime) -> Ok:
    """Interrupt the turn, and wait for its end. If it won't end, the runtime is stopped."""
    await controls.interrupt(host, runtime_row)
    return Ok()


@routes.post(f"{RUNTIME_PATH}/resize", dependencies=_CONTROL)
async def resize_terminal(host: ThisHost, runtime_row: ControlledRuntime, body: TerminalSize) -> Ok:
    await terminals.resize(host, runtime_row, body)
    return Ok()


@routes.get(f"{RUNTIME_PATH}/size", dependencies=_READ)
async def get_terminal_size(host: ThisHost, runtime_row: OwnedRuntime) -> TerminalSize:
    return terminals.size_of(host, runtime_row)


@routes.post(f"{RUNTIME_PATH}/keys")
async def press_keys(
    caller: Annotated[Caller, needs(Permission.CONTROL)],
    host: ThisHost,
    runtime_row: ControlledRuntime,
    body: Keys,
) -> Ok:
    """Type keys on a terminal, in a turn or between turns."""
    await terminals.press(host, runtime_row, body.keys, caller)
    return Ok()


@routes.post(f"{RUNTIME_PATH}/stop", dependencies=_CONTROL)
async def stop_runtime(host: ThisHost, runtime_row: ControlledRuntime) -> Ok:
    """End the process and all that it started, and cancel queued input. Safe to repeat."""
    await controls.stop(host, runtime_row)
    return Ok()


def _reply(host: Host, session_id: str, runtime_id: str) -> RuntimeReply:
    with host.database.read() as tx:
        return RuntimeReply(session=host.runtimes.views.one(tx, session_id, runtime_id))
