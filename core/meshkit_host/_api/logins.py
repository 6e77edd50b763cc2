"""The routes of a provider's sign-in."""

from typing import Annotated

from fastapi import Depends, Query

from meshkit.wire import InputText, Login, LoginReply, Ok, TerminalSize
from meshkit_host._api.routing import ThisHost, needs, router
from meshkit_host._base.permissions import Permission
from meshkit_host._http.openapi import streams
from meshkit_host._http.sse import EventStream
from meshkit_host._rules.agents.agents import get_agent
from meshkit_host._running.login_terminal import LoginTerminal

routes = router("/v1/mesh", "sign-in")
_SIGN_IN = [needs(Permission.SIGN_IN)]
_PATH = "/auth-sessions/{login_id}"


async def _terminal(
    host: ThisHost, login_id: str, control_token: Annotated[str, Query(alias="controlToken")]
) -> LoginTerminal:
    return host.logins.attend(login_id, control_token)


_ThisTerminal = Annotated[LoginTerminal, Depends(_terminal)]


@routes.post("/agents/{name}/auth/start", dependencies=_SIGN_IN)
async def start_login(host: ThisHost, name: str) -> LoginReply:
    """Run the provider's own sign-in on a terminal."""
    with host.database.read() as tx:
        agent = get_agent(tx, name)
    return LoginReply(session=await host.logins.start(agent))


@routes.get(_PATH, dependencies=_SIGN_IN)
async def get_login(terminal: _ThisTerminal) -> LoginReply:
    return LoginReply(session=terminal.login)


@routes.get(f"{_PATH}/events", dependencies=_SIGN_IN, **streams(Login))
async def stream_login(host: ThisHost, terminal: _ThisTerminal) -> EventStream:
    return EventStream(host.subscribers, terminal.stream())


@routes.post(f"{_PATH}/input", dependencies=_SIGN_IN)
async def type_into_login(terminal: _ThisTerminal, body: InputText) -> Ok:
    """Type keys into a sign-in, exactly as given. Enter is a carriage return."""
    await terminal.process.send(body.input.encode())
    return Ok()


@routes.post(f"{_PATH}/resize", dependencies=_SIGN_IN)
async def resize_login(terminal: _ThisTerminal, body: TerminalSize) -> Ok:
    terminal.process.resize(body.cols, body.rows)
    return Ok()


@routes.post(f"{_PATH}/heartbeat", dependencies=_SIGN_IN)
async def keep_login(_: _ThisTerminal) -> Ok:
    """Keep a sign-in going. One that gets no request for two minutes is stopped."""
    return Ok()


@routes.post(f"{_PATH}/stop", dependencies=_SIGN_IN)
async def stop_login(terminal: _ThisTerminal) -> Ok:
    await terminal.stop()
    return Ok()
