"""The controls that have rules of their own."""

from meshkit._errors import MeshkitError, Unsupported
from meshkit._wire.runtimes import NewRuntime
from meshkit._wire.sessions import Transport
from meshkit_host._agents.rules import get_enabled_agent
from meshkit_host._errors import as_failure
from meshkit_host._host import Host
from meshkit_host._launches.inputs import gather
from meshkit_host._runtimes import records
from meshkit_host._runtimes.hosted import HostedRuntime
from meshkit_host._runtimes.plans import LaunchPlan
from meshkit_host._sessions.origin import require_authority
from meshkit_host._sessions.rules import get_session
from meshkit_host._store.database import Row


async def start(host: Host, new: NewRuntime) -> str:
    with host.database.read() as tx:
        get_session(tx, new.transcript_target_id)
        agent = get_enabled_agent(tx, new.agent_name)
        plan = LaunchPlan(
            agent=agent,
            inputs=gather(tx, agent),
            working_path=new.working_path,
            resume=new.provider_session_ref,
            fork=new.fork,
            output_schema=new.output_schema,
        )
    return await host.runtimes.start(new.transcript_target_id, plan, new.runtime_role)


async def steer(host: Host, runtime: Row, text: str, transport: Transport) -> None:
    with host.database.read() as tx:
        require_authority(get_session(tx, runtime.session_id), transport)
    await host.runtimes.get(runtime.id).process.steer(text)


async def stop(host: Host, runtime: Row) -> None:
    await host.runtimes.stop(runtime)
    with host.database.write() as tx:
        records.give_up(tx, records.get_runtime(tx, runtime.session_id, runtime.id))


async def interrupt(hosted: HostedRuntime) -> None:
    """A turn that won't end is ended with its runtime."""
    process = hosted.process
    try:
        await process.interrupt()
    except Unsupported:
        raise
    except MeshkitError as exc:
        await hosted.stop(as_failure(exc))
