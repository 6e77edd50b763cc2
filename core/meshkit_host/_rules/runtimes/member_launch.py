"""The one place where a member's launch is assembled.

Each layer overrides the one before: the agent, the member, its binding, and last what a runtime
froze when its conversation began. The result is frozen in the runtime's record.
"""

from pathlib import Path

from meshkit.wire import LaunchOverrides, Profile
from meshkit_host._rules.access.deciding import access_of
from meshkit_host._rules.agents.agents import get_enabled_agent
from meshkit_host._rules.agents.options import settings_of
from meshkit_host._rules.messages.prompts import about_checkout, briefing
from meshkit_host._rules.runtimes.launch_material import Inputs, gather
from meshkit_host._rules.runtimes.launch_plans import (
    LaunchPlan,
    MemberPlan,
    plan_of,
    plan_to_resume,
)
from meshkit_host._rules.teams.bindings import BoundRow, get_working
from meshkit_host._rules.teams.checkouts import checkout_of
from meshkit_host._rules.teams.folders import scopes_of
from meshkit_host._rules.teams.personal_notes import notes_for
from meshkit_host._store.database import Transaction
from meshkit_host._store.tables.runtimes import RuntimeRow


def plan_for_member(
    tx: Transaction,
    home: Path,
    session_id: str,
    member_id: str,
    *,
    fresh: bool = False,
    extra: str | None = None,
) -> LaunchPlan:
    """Plan a member's new conversation. Asked twice for one launch, it must answer the same."""
    bound = get_working(tx, session_id, member_id)
    scopes = scopes_of(home, bound.project_id, session_id, member_id, extra)
    agent = _overridden(get_enabled_agent(tx, bound.agent_name), bound)
    checkout = checkout_of(tx, home, bound)
    instructions = [briefing(bound, scopes), about_checkout(checkout), bound.custom_prompt]
    member = MemberPlan(
        project_id=bound.project_id,
        session_id=session_id,
        id=member_id,
        instructions="\n\n".join(filter(None, instructions)),
        fresh=fresh,
        extra=extra,
        checkout=checkout,
    )
    inputs = inputs_for_member(tx, bound)
    return LaunchPlan(agent=agent, working_path=str(checkout.folder), member=member, inputs=inputs)


def inputs_for_member(tx: Transaction, bound: BoundRow) -> Inputs:
    agent = _overridden(get_enabled_agent(tx, bound.agent_name), bound)
    role = [bound.role, access_of(tx, bound).permissions, bound.display_name, bound.custom_prompt]
    return gather(tx, agent, role=role, personal=notes_for(tx, bound))


def plan_to_resume_member(tx: Transaction, home: Path, row: RuntimeRow) -> LaunchPlan:
    member = plan_of(row).member
    assert member is not None
    current = plan_for_member(
        tx, home, member.session_id, member.id, fresh=member.fresh, extra=member.extra
    )
    resumed = plan_to_resume(row, current.agent)
    # A conversation that was taken over, and has had no turn here, still starts from the same.
    past = resumed.model_dump(include={"resume", "fork", "handover"}, by_alias=False)
    if resumed.conversation is None:
        return current.model_copy(update=past)
    # Providers file a conversation under its working directory, so that stays as it was.
    return current.model_copy(update=past | {"working_path": plan_of(row).working_path})


def _overridden(agent: Profile, member: BoundRow) -> Profile:
    """A member can narrow what its agent may do, and never widen it."""
    overrides, settings = LaunchOverrides(**member.launch_overrides), settings_of(agent)
    changes = {
        "model": overrides.model_id or overrides.model_name or settings.model,
        "reasoning_effort": overrides.reasoning_effort or settings.reasoning_effort,
        "sandbox": "require" if overrides.os_sandbox else settings.sandbox,
    }
    autopilot = agent.allow_autopilot and overrides.allow_autopilot is not False
    return agent.model_copy(
        update={
            "adapter_settings": settings.model_copy(update=changes),
            "allow_autopilot": autopilot,
        }
    )
