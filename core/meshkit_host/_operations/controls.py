"""The controls that have rules of their own."""

from contextlib import suppress

from meshkit import MeshkitError, ProviderError, Unsupported
from meshkit.wire import (
    Configuration,
    ConversationSettings,
    Model,
    NewRuntime,
    error_named,
)
from meshkit_host._base.errors import IN_PROGRESS, StateConflict, StoreError, as_failure
from meshkit_host._base.permissions import Caller, Permission, authorize
from meshkit_host._host import Host
from meshkit_host._http.idempotency import Once
from meshkit_host._rules.agents.agents import get_enabled_agent
from meshkit_host._rules.agents.options import settings_of
from meshkit_host._rules.runtimes import lifecycle
from meshkit_host._rules.runtimes.launch_material import gather
from meshkit_host._rules.runtimes.launch_plans import LaunchPlan, plan_of
from meshkit_host._rules.runtimes.runtime_audit import record_control
from meshkit_host._rules.teams.origin import require_authority
from meshkit_host._rules.teams.sessions import get_session
from meshkit_host._store.database import Transaction
from meshkit_host._store.tables.runtimes import RuntimeRow


class _Admitted(Model):
    runtime_id: str


async def start(host: Host, new: NewRuntime, once: Once) -> str:
    """Start a runtime and return its id. A repeated request launches no second one."""

    def create(tx: Transaction) -> RuntimeRow:
        if once.key:  # The body names the session, so a repeat may name another project's.
            tx.lock(once.key)
        if once.earlier_reply(tx, _Admitted):
            raise _still_starting()
        runtime = lifecycle.create(tx, session_id, plan, new.runtime_role)
        once.keep(tx, _Admitted(runtime_id=runtime.id))
        return runtime

    with host.database.read() as tx:
        get_session(tx, session_id := new.transcript_target_id)
        if earlier := once.earlier_reply(tx, _Admitted):
            return _started(lifecycle.get_runtime(tx, session_id, earlier.runtime_id))
        agent = get_enabled_agent(tx, new.agent_name)
        plan = LaunchPlan(
            agent=agent,
            inputs=gather(tx, agent),
            working_path=new.working_path,
            resume=new.provider_session_ref,
            questions=new.questions,
            **new.model_dump(include=set(ConversationSettings.model_fields)),
        )
    prepared = await host.runtimes.prepare(session_id, plan)
    return await host.runtimes.launch(session_id, prepared, create)


def _started(runtime_row: RuntimeRow) -> str:
    if runtime_row.state == "starting":
        raise _still_starting()
    ending = lifecycle.termination_of(runtime_row)
    if ending and ending.error and not (ending.with_its_host or runtime_row.prompted):
        message = ending.error.message
        raise error_named(ending.error.type, message) or ProviderError(message)
    return runtime_row.id


def _still_starting() -> StateConflict:
    return StateConflict("this request is being carried out; ask again", code=IN_PROGRESS)


async def stop(host: Host, *unwanted: RuntimeRow) -> None:
    """Stop runtimes. One lost with its host then counts as stopped, so no client waits for it."""
    await host.runtimes.stop(*unwanted)
    with host.database.write() as tx:
        for runtime in unwanted:
            lifecycle.give_up(tx, lifecycle.get_runtime(tx, runtime.session_id, runtime.id))


async def interrupt(host: Host, runtime_row: RuntimeRow) -> None:
    """End the running turn. One that won't end is ended with its runtime."""
    process = (hosted := host.runtimes.get(runtime_row.id)).process
    # A full disk must not keep anybody from ending a turn.
    with suppress(StoreError), host.database.write() as tx:
        record_control(tx, runtime_row, "interrupt")
    try:
        await process.interrupt()
    except Unsupported:
        raise
    except MeshkitError as exc:
        await hosted.stop(as_failure(exc))


async def configure(
    host: Host, runtime_row: RuntimeRow, change: Configuration, caller: Caller
) -> None:
    """Change a runtime's settings. To lift its agent's own plan mode is to approve of that."""
    with host.database.read() as tx:
        require_authority(get_session(tx, runtime_row.session_id), caller.transport)
    if change.mode == "default" and settings_of(plan_of(runtime_row).agent).mode == "plan":
        authorize(caller, Permission.APPROVE)
    await host.runtimes.get(runtime_row.id).configure(change)
