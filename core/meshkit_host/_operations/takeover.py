"""Giving a member a conversation that was begun in the provider's own program.

The original is only read. The member carries on from a copy among its private conversations, or
from an account of it where its provider can't use one.
"""

import re
import shutil
from contextlib import suppress

from anyio.to_thread import run_sync

from meshkit import (
    Adapter,
    Event,
    HistoryError,
    Launch,
    LaunchError,
    Unsupported,
    list_conversations,
    read_history,
)
from meshkit.wire import Profile, TakenOver, Takeover, TakeoverReview
from meshkit_host._base.errors import StateConflict
from meshkit_host._host import Host
from meshkit_host._rules.agents.agents import get_enabled_agent
from meshkit_host._rules.agents.options import program_options
from meshkit_host._rules.agents.revisions import digest
from meshkit_host._rules.audit.log import record
from meshkit_host._rules.runtimes import lifecycle
from meshkit_host._rules.runtimes.launch_plans import Prepared
from meshkit_host._rules.runtimes.member_launch import plan_for_member
from meshkit_host._rules.teams.bindings import get_working
from meshkit_host._store.database import Transaction
from meshkit_host._store.tables.runtimes import RuntimeRow

_SHOWN = 500


async def review(host: Host, agent_name: str, ref: str) -> TakeoverReview:
    with host.database.read() as tx:
        agent = get_enabled_agent(tx, agent_name)
    return await run_sync(lambda: _review(host.providers.adapter(agent.provider), agent, ref))


async def take_over(host: Host, session_id: str, member_id: str, wish: Takeover) -> TakenOver:
    """Launch the member on the reviewed conversation. No turn begins."""

    def create(tx: Transaction) -> RuntimeRow:
        _require_unbegun(tx, session_id, member_id)
        row = lifecycle.create(tx, session_id, plan, "managed-project-agent")
        facts = {"provider": row.provider, "reviewed": wish.reviewed, "method": method}
        record(
            *(tx, session_id, "conversation.take-over", wish.ref),
            member_id=member_id,
            runtime_id=row.id,
            details=facts | {"prompts": found.prompt_count},
        )
        return row

    with host.database.read() as tx:
        unused = _require_unbegun(tx, session_id, member_id)
        plan = plan_for_member(tx, host.settings.home, session_id, member_id)
    if (found := await review(host, plan.agent.name, wish.ref)).digest != wish.reviewed:
        raise StateConflict("this is not the review of the conversation as it now is; review again")
    await host.runtimes.end(unused)
    past = await run_sync(_way_to_carry_on, await host.runtimes.prepare(session_id, plan), found)
    plan, method = plan.model_copy(update=past), "handover" if "handover" in past else "copy"
    prepared = await host.runtimes.prepare(session_id, plan)
    runtime_id = await host.runtimes.launch(session_id, prepared, create)
    return TakenOver.model_validate({"mesh_session_id": runtime_id, "method": method})


def _require_unbegun(tx: Transaction, session_id: str, member_id: str) -> str | None:
    """Return the member's current runtime, if any. Raise if that has had a turn."""
    bound = get_working(tx, session_id, member_id)
    row = lifecycle.get_runtime(tx, session_id, bound.runtime_id) if bound.runtime_id else None
    if row and row.prompted:
        raise StateConflict(
            f"{bound.display_name} has a conversation in this session already; "
            "add a member of another name for this one"
        )
    return bound.runtime_id


def _review(adapter: Adapter, agent: Profile, ref: str) -> TakeoverReview:
    events = read_history(adapter, ref, **program_options(agent, "/"))
    prompts, answers = (_texts(events, kind) for kind in ("user-message", "assistant-message"))
    return TakeoverReview(
        agent_name=agent.name,
        provider=agent.provider,
        ref=ref,
        prompt_count=len(prompts),
        first_prompt=prompts[0][:_SHOWN] if prompts else None,
        last_answer=answers[-1][:_SHOWN] if answers else None,
        digest=_digest(events),
    )


def _texts(events: list[Event], kind: str) -> list[str]:
    return [event.text or "" for event in events if event.kind == kind and not event.parent_id]


def _digest(events: list[Event]) -> str:
    return digest([[event.kind, event.text] for event in events])[:16]


def _way_to_carry_on(prepared: Prepared, found: TakeoverReview) -> dict[str, object]:
    """Return the fields of the launch plan, having made the copy that they name. This blocks."""
    adapter, launch, ref = prepared.adapter, prepared.launch, found.ref
    options = program_options(prepared.plan.agent, str(launch.cwd))
    forks, private = "fork" in adapter.features, launch.private_conversations
    copy: dict[str, object] = {"resume": ref, "fork": forks}
    if forks and not private:
        return copy
    with suppress(HistoryError, Unsupported):
        # A provider that can't fork resumes a conversation only where that was held.
        if private and (forks or any(c.ref == ref for c in list_conversations(adapter, **options))):
            _copy_files(launch, ref)
            copied = read_history(adapter, ref, private_conversations=private, **options)  # type: ignore[call-arg]
            if _digest(copied) == found.digest:
                return copy
    return {"handover": (found.provider, ref)}


def _copy_files(launch: Launch, ref: str) -> None:
    """Copy what the provider's store has under the conversation's id to the private one."""
    named = re.compile(rf"(^|[/_-]){re.escape(ref)}($|[/._-])")
    for folder in launch.conversation_folders:
        store = launch.cwd / folder
        for file in store.rglob("*"):
            inside = file.relative_to(store)
            if named.search(str(inside)) and file.is_file() and not file.is_symlink():
                try:
                    (copy := launch.stored_at(folder) / inside).parent.mkdir(
                        parents=True, exist_ok=True
                    )
                    shutil.copy2(file, copy)
                except OSError as exc:
                    raise LaunchError(f"can't copy {file}: {exc.strerror}") from exc
