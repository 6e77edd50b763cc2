"""What a runtime is launched with: resolved first, then frozen in its record."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from meshkit._adapter import Adapter
from meshkit._launch import Launch
from meshkit._limits import Limits, limits_of
from meshkit._options import MemberOptions, describe_launch, prepare_launch
from meshkit._wire.agents import Profile
from meshkit._wire.base import Model
from meshkit_host._agents.options import launch_options, program_options, settings_of
from meshkit_host._agents.providers import Providers
from meshkit_host._attachments.intake import Reach
from meshkit_host._errors import Conflict
from meshkit_host._projects.scopes import Scopes, scopes_of
from meshkit_host._store.database import Row
from meshkit_host._tools.bytecode import compile_server
from meshkit_host._tools.relay import SERVER_NAME


class MemberPlan(Model):
    """What a project's member is launched with, besides its agent's settings."""

    project_id: str
    session_id: str
    id: str
    instructions: str
    """They include the agent's. A provider that takes none gets them with its first turn."""

    def scopes(self, home: Path) -> Scopes:
        return scopes_of(home, self.project_id, self.session_id, self.id)


class LaunchPlan(Model):
    agent: Profile
    working_path: str
    resume: str | None = None
    fork: bool = False
    output_schema: dict[str, Any] | None = None
    member: MemberPlan | None = None

    @property
    def conversation(self) -> str | None:
        """The one that it continues, if any."""
        return None if self.fork else self.resume


@dataclass(frozen=True)
class Grant:
    """Where a member's token goes, and which files it lets the runtime attach."""

    token_file: Path
    reach: Reach


@dataclass(frozen=True)
class Prepared:
    plan: LaunchPlan
    adapter: Adapter
    launch: Launch
    grant: Grant | None = None
    limits: Limits | None = None
    """A member's, for the audit."""


def plan_of(runtime: Row) -> LaunchPlan:
    return LaunchPlan.model_validate(runtime.plan)


def plan_to_resume(runtime: Row, agent: Profile) -> LaunchPlan:
    """The runtime's conversation, with the agent as it now is."""
    if agent.provider != runtime.provider:
        raise Conflict(f"{agent.name!r} no longer runs {runtime.provider}; start a new runtime")
    plan = plan_of(runtime).model_copy(update={"agent": agent})
    if not runtime.prompted:
        return plan  # Nothing was said, and most providers store nothing before that.
    if runtime.conversation is None:
        raise Conflict("the provider never named this conversation; start a new runtime")
    return plan.model_copy(update={"resume": runtime.conversation, "fork": False})


def prepare(plan: LaunchPlan, providers: Providers, home: Path) -> Prepared:
    """Raises whatever would stop it from starting. This blocks."""
    adapter = providers.adapter(plan.agent.provider)
    options: MemberOptions = {
        **launch_options(plan.agent, plan.working_path),
        "resume": plan.resume,
        "fork": plan.fork,
        "output_schema": plan.output_schema,
    }
    if plan.member:
        options |= _member_options(plan.member, options, adapter, home)
    launch = _hiding(home, prepare_launch(adapter, **options))
    grant = plan.member and Grant(plan.member.scopes(home).runtime / ".token", Reach.of(launch))
    return Prepared(plan, adapter, launch, grant, plan.member and limits_of(launch))


def prepare_history(plan: LaunchPlan, providers: Providers, home: Path) -> Prepared:
    """Enough to read the conversation, though its program or folder may be gone. This blocks."""
    adapter = providers.adapter(plan.agent.provider)
    cwd = plan.working_path if Path(plan.working_path).is_dir() else "/"
    options: MemberOptions = {**program_options(plan.agent, cwd)}
    if plan.member:
        (scopes := plan.member.scopes(home)).create()
        options["private_conversations"] = scopes.conversations
        options["sandbox"] = settings_of(plan.agent).sandbox or "auto"
    launch = describe_launch(adapter, **options | {"resume": plan.resume, "fork": plan.fork})
    return Prepared(plan, adapter, _hiding(home, launch))


def _member_options(
    member: MemberPlan, own: MemberOptions, adapter: Adapter, home: Path
) -> MemberOptions:
    """What a member's plan adds to its agent's `own` options, as far as the provider takes it."""
    for name in own.get("mcp_servers") or ():
        # Some providers join a server's name and a tool's with one "_", so these could pose.
        if f"{name}_".lower().replace("-", "_").startswith(f"{SERVER_NAME}_"):
            raise Conflict(f"the MCP server name {name!r} is kept for meshkit's tools; rename it")
    (scopes := member.scopes(home)).create()
    compile_server()
    return MemberOptions(
        roots=[*scopes.roots, *(own.get("roots") or ())],
        env={**(own.get("env") or {}), **scopes.variables},
        instructions=member.instructions if "instructions" in adapter.provider.features else None,
        private_conversations=scopes.conversations,
        gate="gate" in adapter.provider.features,
    )


def _hiding(home: Path, launch: Launch) -> Launch:
    return launch.model_copy(update={"hidden": (*launch.hidden, home)})
