"""What a runtime is launched with: resolved first, then frozen in its record."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, cast

from meshkit import Adapter, Launch
from meshkit.hosting import Limits, MemberOptions, Program, load_prices
from meshkit.wire import ConversationSettings, Model, Profile, new_id
from meshkit_host._base.errors import StateConflict
from meshkit_host._relay.bytecode import compile_server
from meshkit_host._relay.relay import SERVER_NAME
from meshkit_host._rules.agents.options import launch_options, program_options, settings_of
from meshkit_host._rules.agents.providers import Providers
from meshkit_host._rules.agents.secrets import split_off_secrets, with_secrets
from meshkit_host._rules.messages.intake import Reach
from meshkit_host._rules.runtimes.checkout_launch import checkout_options
from meshkit_host._rules.runtimes.launch_material import (
    FOLDER_VARIABLE,
    Inputs,
    has_files,
    launches_folder,
)
from meshkit_host._rules.runtimes.other_projects import folders_to_veil
from meshkit_host._rules.teams.checkouts import CheckoutPlan
from meshkit_host._rules.teams.folders import Scopes, scopes_of
from meshkit_host._store.database import Transaction
from meshkit_host._store.tables.runtimes import RuntimeRow


class MemberPlan(Model):
    """What a project's member is launched with, besides its agent's settings."""

    project_id: str
    session_id: str
    id: str
    instructions: str
    """They follow the agent's. A provider that takes none gets them all with its first turn."""
    fresh: bool = False
    extra: str | None = None
    checkout: CheckoutPlan | None = None

    @property
    def read_only(self) -> bool:
        return bool(self.checkout and self.checkout.read_only)

    def scopes(self, home: Path) -> Scopes:
        return scopes_of(home, self.project_id, self.session_id, self.id, self.extra)


class LaunchPlan(ConversationSettings):
    """All that a runtime is launched with, as its record keeps it."""

    agent: Profile
    working_path: str
    resume: str | None = None
    member: MemberPlan | None = None
    inputs: Inputs
    questions: Literal["ask"] | None = None

    @property
    def asks_questions(self) -> bool:
        """Whether its agent's questions wait for an answer. A member's always do."""
        return self.member is not None or self.questions == "ask"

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
    inputs_folder: Path | None = None
    """Where its own copy of its inputs goes once it is admitted."""
    owed_instructions: str | None = None
    """Those of a member whose provider takes none."""


def plan_of(row: RuntimeRow) -> LaunchPlan:
    """Return a runtime's plan, whose agent lacks its variables, arguments and MCP servers."""
    return LaunchPlan.model_validate(row.plan)


def plan_with_secrets(tx: Transaction, row: RuntimeRow) -> LaunchPlan:
    """Return a runtime's plan, with the whole agent as it was launched."""
    agent = with_secrets(tx.cipher, row.plan["agent"], row.secrets)
    return plan_of(row).model_copy(update={"agent": agent})


def plan_columns(tx: Transaction, plan: LaunchPlan) -> dict[str, object]:
    """Return the values that store a plan in its runtime's row."""
    document = plan.model_dump(mode="json")
    document["agent"], secrets = split_off_secrets(tx.cipher, document["agent"])
    return {"plan": document, "secrets": secrets}


def plan_to_resume(row: RuntimeRow, agent: Profile) -> LaunchPlan:
    """The runtime's conversation, with the agent as it now is."""
    remedy = "launch it with Fresh" if row.member_id else "start a new runtime"
    if agent.provider != row.provider:
        raise StateConflict(f"{agent.name!r} no longer runs {row.provider}; {remedy}")
    plan = plan_of(row).model_copy(update={"agent": agent})
    if not row.prompted:
        return plan  # Nothing was said, and most providers store nothing before that.
    if row.conversation is None:
        raise StateConflict(f"the provider never named this conversation; {remedy}")
    carried_on = {"resume": row.conversation, "fork": False, "handover": None}
    return plan.model_copy(update=carried_on)


def prepare(
    plan: LaunchPlan, providers: Providers, home: Path, session_id: str, taken: Sequence[str]
) -> Prepared:
    """Check a plan, and raise whatever would stop it from starting. This blocks.

    `taken` has the host's working directories, of which a member sees only its own.
    """
    adapter = providers.adapter(plan.agent.provider)
    load_prices()  # Or its first usage would load them on the event loop.
    own = plan.model_dump(include={"resume", *ConversationSettings.model_fields}, by_alias=False)
    options = cast(MemberOptions, {**launch_options(plan.agent, plan.working_path), **own})
    folder = launches_folder(home, session_id) / new_id("launch")
    instructions = _instructions(plan, folder)
    owed = plan.member is not None and "instructions" not in adapter.provider.features
    options["instructions"] = None if owed else instructions
    if plan.member:
        options |= _member_options(plan.member, options, adapter, home)
        if checkout := plan.member.checkout:
            options |= checkout_options(checkout, Path(plan.working_path), options, home)
        if plan.conversation and not Path(plan.working_path).is_dir():
            raise StateConflict(
                f"its conversation began in {plan.working_path}, which is gone; "
                "put that folder back, or launch it with Fresh"
            )
    launch = _hiding(home, Program.prepare(adapter, **options).launch)
    if copied := has_files(plan.agent, plan.inputs):
        variables = launch.env | {FOLDER_VARIABLE: str(folder)}
        launch = launch.model_copy(update={"env": variables, "visible": (*launch.visible, folder)})
    grant = limits = None
    if plan.member:
        launch = launch.model_copy(update={"veiled": (*launch.veiled, *folders_to_veil(taken))})
        program = Program(adapter, launch)
        roots, closed = program.attachable()
        grant = Grant(
            plan.member.scopes(home).runtime / ".token", Reach(roots=roots, closed=closed)
        )
        limits = program.limits()
    return Prepared(
        plan,
        adapter,
        launch,
        grant,
        limits,
        inputs_folder=folder if copied else None,
        owed_instructions=instructions if owed else None,
    )


def prepare_history(plan: LaunchPlan, providers: Providers, home: Path) -> Prepared:
    """Enough to read the conversation, though its program or folder may be gone. This blocks."""
    adapter = providers.adapter(plan.agent.provider)
    cwd = plan.working_path if Path(plan.working_path).is_dir() else "/"
    options = cast(MemberOptions, program_options(plan.agent, cwd))
    if plan.member:
        (scopes := plan.member.scopes(home)).create()
        options["private_conversations"] = scopes.conversations
        options["sandbox"] = settings_of(plan.agent).sandbox or "auto"
    launch = Program.describe(
        adapter, **options | {"resume": plan.resume, "fork": plan.fork}
    ).launch
    return Prepared(plan, adapter, _hiding(home, launch))


def _instructions(plan: LaunchPlan, folder: Path) -> str | None:
    soul = settings_of(plan.agent).instructions
    own = plan.member.instructions if plan.member else None
    return "\n\n".join(filter(None, [soul, *plan.inputs.paragraphs(folder), own])) or None


def _member_options(
    member: MemberPlan, own: MemberOptions, adapter: Adapter, home: Path
) -> MemberOptions:
    """What a member's plan adds to its agent's `own` options, as far as the provider takes it."""
    for name in cast(dict[str, object], own.get("mcp_servers") or {}):
        # Some providers join a server's name and a tool's with one "_", so these could pose.
        if re.sub("[^a-z0-9]", "_", f"{name}_".lower()).startswith(f"{SERVER_NAME}_"):
            raise StateConflict(
                f"the MCP server name {name!r} is kept for meshkit's tools; rename it"
            )
    (scopes := member.scopes(home)).create()
    compile_server()
    return MemberOptions(
        roots=[*scopes.roots, *(own.get("roots") or ())],
        env={**(own.get("env") or {}), **scopes.variables},
        private_conversations=scopes.conversations,
        gate="gate" in adapter.provider.features,
    )


def _hiding(home: Path, launch: Launch) -> Launch:
    return launch.model_copy(update={"hidden": (*launch.hidden, home)})
