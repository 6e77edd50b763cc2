"""The keys and the size of a runtime on a terminal."""

from contextlib import suppress

from meshkit import Unsupported
from meshkit.wire import TerminalSize
from meshkit_host._base.errors import StoreError
from meshkit_host._base.permissions import Caller
from meshkit_host._host import Host
from meshkit_host._rules.runtimes.runtime_audit import record_control
from meshkit_host._rules.teams.origin import require_authority
from meshkit_host._rules.teams.sessions import get_session
from meshkit_host._store.tables.runtimes import RuntimeRow

_CTRL_C = "\x03"


async def press(host: Host, runtime_row: RuntimeRow, keys: str, caller: Caller) -> None:
    """Type keys. The audit gets who begins to type and who enters a line.

    It never gets the keys, which may be a password. The raw view has what the program echoed.
    """
    process = (hosted := host.runtimes.get(runtime_row.id)).process
    _require(runtime_row, "keys")
    if keys == _CTRL_C:
        # A full disk must not keep anybody from ending a command.
        with suppress(StoreError), host.database.write() as tx:
            record_control(tx, runtime_row, "interrupt")
    else:
        with host.database.read() as tx:
            require_authority(get_session(tx, runtime_row.session_id), caller.transport)
        if hosted.typist != caller.id or "\r" in keys or "\n" in keys:
            with host.database.write() as tx:
                record_control(tx, runtime_row, "keys")
            hosted.typist = caller.id
    await process.press(keys)


async def resize(host: Host, runtime_row: RuntimeRow, size: TerminalSize) -> None:
    """Size a terminal, and tell whoever watches its session."""
    await host.runtimes.get(runtime_row.id).process.resize(size.cols, size.rows)
    with suppress(StoreError), host.database.write() as tx:
        tx.notify(runtime_row.session_id)


def size_of(host: Host, runtime_row: RuntimeRow) -> TerminalSize:
    cols, rows = host.runtimes.get(runtime_row.id).process.size
    _require(runtime_row, "resize")
    return TerminalSize(cols=cols, rows=rows)


def _require(runtime_row: RuntimeRow, control: str) -> None:
    if control not in runtime_row.controls:
        raise Unsupported(f"{runtime_row.provider} doesn't support {control}")
