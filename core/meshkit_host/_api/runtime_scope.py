"""Every route of one runtime finds it here, within the session that the request names."""

from typing import Annotated

from fastapi import Depends, Header, Query

from meshkit.wire import CONTROL_HEADER, id_pattern
from meshkit_host._api.routing import ThisHost
from meshkit_host._rules.runtimes.control_lease import require_control
from meshkit_host._rules.runtimes.lifecycle import get_runtime
from meshkit_host._store.tables.runtimes import RuntimeRow

RUNTIME_PATH = "/v1/mesh/sessions/{runtime_id}"
TargetId = Annotated[str, Query(alias="transcriptTargetId", pattern=id_pattern("ses"))]


async def _runtime(host: ThisHost, runtime_id: str, session_id: TargetId) -> RuntimeRow:
    with host.database.read() as tx:
        return get_runtime(tx, session_id, runtime_id)


ThisRuntime = Annotated[RuntimeRow, Depends(_runtime)]


async def _owned(host: ThisHost, runtime_row: ThisRuntime) -> RuntimeRow:
    host.runtimes.require_here(runtime_row)
    return runtime_row


OwnedRuntime = Annotated[RuntimeRow, Depends(_owned)]
"""For a route that needs the process. While that runs on another host, the request goes there."""
ControlToken = Annotated[str | None, Header(alias=CONTROL_HEADER)]


async def _controlled(
    host: ThisHost, runtime_row: OwnedRuntime, token: ControlToken = None
) -> RuntimeRow:
    if runtime_row.state != "terminal":
        with host.database.read() as tx:
            require_control(tx, runtime_row.id, token)
    return runtime_row


ControlledRuntime = Annotated[RuntimeRow, Depends(_controlled)]
"""For a control, which is refused to all but the connection that has taken the runtime."""
