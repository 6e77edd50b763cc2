"""Steering a turn once, however often the request is repeated.

No transaction can hold a provider's word, so the key is taken before the steer goes out, and the
outcome is kept after it.
"""

from contextlib import suppress

from meshkit import MeshkitError, ProviderError
from meshkit.wire import Failure, Model, Transport, error_named
from meshkit_host._base.errors import IN_PROGRESS, StateConflict, StoreError, as_failure
from meshkit_host._host import Host
from meshkit_host._rules.runtimes.runtime_audit import record_control
from meshkit_host._rules.teams.origin import require_authority
from meshkit_host._rules.teams.repeats import Once
from meshkit_host._rules.teams.sessions import get_session
from meshkit_host._store.tables.runtimes import RuntimeRow


class _Steer(Model):
    under_way_in: str | None = None
    """The epoch whose process has yet to answer."""
    error: Failure | None = None


async def steer(
    host: Host, runtime_row: RuntimeRow, text: str, transport: Transport, once: Once
) -> None:
    """Add text to the running turn. A repeat sends nothing, and ends as the first try did."""
    with host.database.write() as tx:
        require_authority(get_session(tx, runtime_row.session_id), transport)
        if earlier := once.earlier_reply(tx, _Steer):
            _end_as_before(earlier, runtime_row)
            return
        process = host.runtimes.get(runtime_row.id).process
        record_control(tx, runtime_row, "steer", text)
        once.keep(tx, _Steer(under_way_in=process.epoch.id))
    try:
        await process.steer(text)
    except MeshkitError as exc:
        _keep_outcome(host, once, _Steer(error=as_failure(exc)))
        raise
    _keep_outcome(host, once, _Steer())


def _keep_outcome(host: Host, once: Once, outcome: _Steer) -> None:
    if once.key:
        with suppress(StoreError):  # This caller still hears it, and no repeat is sent.
            host.database.persist(lambda tx: once.amend(tx, outcome))


def _end_as_before(earlier: _Steer, runtime_row: RuntimeRow) -> None:
    if error := earlier.error:
        raise error_named(error.type, error.message) or ProviderError(error.message)
    if earlier.under_way_in is None:
        return
    if earlier.under_way_in == runtime_row.epoch and runtime_row.state != "terminal":
        raise StateConflict("this request is being carried out; ask again", code=IN_PROGRESS)
    raise StateConflict("its runtime ended during this steer, which it may or may not have had")
