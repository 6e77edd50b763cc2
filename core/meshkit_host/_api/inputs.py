"""The routes of a runtime's input."""

from typing import Annotated

from fastapi import Query

from meshkit.wire import Idleness, Input, InputList, InputReply, InputText, NewInput, id_pattern
from meshkit_host._api.routing import ThisHost, needs, router
from meshkit_host._api.runtime_scope import (
    RUNTIME_PATH,
    ControlledRuntime,
    OwnedRuntime,
    ThisRuntime,
)
from meshkit_host._base.permissions import Caller, Permission
from meshkit_host._http.idempotency import Once
from meshkit_host._operations import input
from meshkit_host._rules.runtimes import inputs

routes = router(RUNTIME_PATH, "inputs")
_OBSERVE = [needs(Permission.OBSERVE)]


@routes.post("/input")
async def send_input(
    caller: Annotated[Caller, needs(Permission.CONTROL)],
    host: ThisHost,
    runtime_row: ControlledRuntime,
    once: Once,
    body: NewInput,
) -> InputReply:
    """Begin a turn, or queue behind the one that is running. The input is on disk by the reply."""
    with host.database.write() as tx:
        accepted = once(tx, Input, lambda: input.accept(host, tx, runtime_row, body, caller))
    return InputReply(input=await input.send(host, runtime_row, accepted.id))


@routes.post("/compact")
async def compact_conversation(
    caller: Annotated[Caller, needs(Permission.CONTROL)],
    host: ThisHost,
    runtime_row: ControlledRuntime,
    once: Once,
) -> InputReply:
    """Compact the conversation, in a turn that queues as a prompt's does."""
    with host.database.write() as tx:
        accepted = once(tx, Input, lambda: input.accept_compaction(host, tx, runtime_row, caller))
    return InputReply(input=await input.send(host, runtime_row, accepted.id))


@routes.get("/inputs", dependencies=_OBSERVE)
async def list_inputs(
    host: ThisHost,
    runtime_row: ThisRuntime,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
    before: Annotated[str | None, Query(pattern=id_pattern("inp"))] = None,
) -> InputList:
    with host.database.read() as tx:
        return inputs.list_inputs(tx, runtime_row.id, limit, before)


@routes.get("/inputs/{input_id}", dependencies=_OBSERVE)
async def get_input(
    host: ThisHost,
    runtime_row: ThisRuntime,
    input_id: str,
    wait: Annotated[float, Query(ge=0, le=60)] = 0,
) -> InputReply:
    """Return an input and how far it has come.

    With `wait`, holds the reply for up to that many seconds, until the input's turn starts.
    """
    return InputReply(input=await input.await_turn(host, runtime_row, input_id, wait))


@routes.get("/inputs/{input_id}/prompt", dependencies=_OBSERVE)
async def get_input_prompt(host: ThisHost, runtime_row: ThisRuntime, input_id: str) -> InputText:
    """Return an input's whole text. It is kept until the conversation has it."""
    with host.database.read() as tx:
        return inputs.prompt_of(tx, runtime_row.session_id, input_id)


@routes.delete("/inputs/{input_id}", dependencies=[needs(Permission.CONTROL)])
async def withdraw_input(
    host: ThisHost, runtime_row: ControlledRuntime, input_id: str
) -> InputReply:
    """Cancel an input that is still queued. Safe to repeat."""
    with host.database.write() as tx:
        return InputReply(input=input.withdraw(tx, runtime_row, input_id))


@routes.get("/idle", dependencies=_OBSERVE)
async def get_idleness(
    host: ThisHost, runtime_row: OwnedRuntime, wait: Annotated[float, Query(ge=0, le=60)] = 0
) -> Idleness:
    """Return whether a runtime is idle.

    With `wait`, holds the reply for up to that many seconds, until the runtime is idle.
    """
    return Idleness(idle=await input.await_idle(host, runtime_row, wait))
