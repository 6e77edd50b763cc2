"""Accepting input, and telling its sender what became of it."""

import anyio

from meshkit import OverBudget, ProviderRejected, Unsupported
from meshkit.hosting import ProviderProcess
from meshkit.wire import Input, NewInput, error_named
from meshkit_host._base.errors import RecordNotFound
from meshkit_host._base.permissions import Caller, as_assigner
from meshkit_host._host import Host
from meshkit_host._rules.budgets.charging import why_stopped
from meshkit_host._rules.runtimes import inputs
from meshkit_host._rules.runtimes.lifecycle import get_runtime
from meshkit_host._rules.runtimes.runtime_audit import record_control
from meshkit_host._rules.teams.origin import require_authority
from meshkit_host._rules.teams.sessions import get_session
from meshkit_host._store.database import Transaction
from meshkit_host._store.tables.runtimes import RuntimeRow


def accept(
    host: Host, tx: Transaction, runtime_row: RuntimeRow, prompt: NewInput, caller: Caller
) -> Input:
    """Queue a prompt. Once that has committed, `send` it."""
    _require_open(host, tx, runtime_row, caller)
    ProviderProcess.check_prompt(prompt.input)
    if prompt.images and "images" not in runtime_row.features:
        raise Unsupported(f"{runtime_row.provider} doesn't support images")
    record_control(tx, runtime_row, "input", prompt.input)
    return inputs.enqueue(tx, runtime_row, prompt, as_assigner(caller))


def accept_compaction(
    host: Host, tx: Transaction, runtime_row: RuntimeRow, caller: Caller
) -> Input:
    """Queue the turn that compacts the conversation. Once that has committed, `send` it."""
    _require_open(host, tx, runtime_row, caller)
    if "compact" not in runtime_row.controls:
        raise Unsupported(f"{runtime_row.provider} doesn't support compact")
    record_control(tx, runtime_row, "compact")
    return inputs.enqueue(tx, runtime_row, NewInput(input="/compact"), control="compact")


def withdraw(tx: Transaction, runtime_row: RuntimeRow, input_id: str) -> Input:
    """Cancel a queued input, and audit that once."""
    before = inputs.get_input(tx, runtime_row.session_id, input_id)
    if before.mesh_session_id != runtime_row.id:
        raise RecordNotFound("this runtime has no such input; list its inputs")
    if before.state == "queued":
        record_control(tx, runtime_row, "withdraw", details={"inputId": input_id})
    return inputs.withdraw(tx, runtime_row.session_id, input_id)


def _require_open(host: Host, tx: Transaction, runtime_row: RuntimeRow, caller: Caller) -> None:
    require_authority(get_session(tx, runtime_row.session_id, lock=True), caller.transport)
    host.runtimes.require_fit()
    (hosted := host.runtimes.get(runtime_row.id)).require_open()
    if (why := why_stopped(tx, runtime_row.id)) and not hosted.process.on_terminal:
        raise OverBudget(f"{why}; change the budget to go on")


async def send(host: Host, runtime_row: RuntimeRow, input_id: str) -> Input:
    """Send queued input, until the provider has it or it must wait. Raises if it was refused."""
    if hosted := host.runtimes.find(runtime_row.id):
        hosted.sender.wake()
        await hosted.sender.rest()
    with host.database.read() as tx:
        sent = inputs.get_input(tx, runtime_row.session_id, input_id)
    if error := sent.error:
        raise error_named(error.type, error.message, sent.failure) or ProviderRejected(
            error.message
        )
    return sent


async def await_idle(host: Host, runtime_row: RuntimeRow, seconds: float) -> bool:
    """Wait up to `seconds` for a runtime to be idle, and return whether it is."""
    if host.runtimes.views.termination(runtime_row):
        return True
    sender = host.runtimes.get(runtime_row.id).sender
    with anyio.move_on_after(seconds):
        await sender.wait_until_idle()
        return True
    return False


async def await_turn(host: Host, runtime_row: RuntimeRow, input_id: str, seconds: float) -> Input:
    """Wait up to `seconds` for an input to have a turn or no prospect of one, and return it."""
    with anyio.move_on_after(seconds):
        async for _ in host.database.notifier.changes(runtime_row.session_id):
            with host.database.read() as tx:
                found = inputs.get_input(tx, runtime_row.session_id, input_id)
                holder = get_runtime(tx, runtime_row.session_id, found.mesh_session_id)
            if found.state not in ("queued", "sent") or host.runtimes.views.termination(holder):
                break
    return found
