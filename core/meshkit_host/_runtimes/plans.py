"""What a runtime is launched with: resolved first, then frozen in its record."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from meshkit._adapter import Adapter
from meshkit._launch import Launch
from meshkit._options import Options, describe_launch, prepare_launch
from meshkit._wire.agents import Profile
from meshkit._wire.base import Model
from meshkit_host._agents.options import launch_options, program_options
from meshkit_host._agents.providers import Providers
from meshkit_host._errors import Conflict
from meshkit_host._store.database import Row


class LaunchPlan(Model):
    agent: Profile
    working_path: str
    resume: str | None = None
    fork: bool = False
    output_schema: dict[str, Any] | None = None

    @property
    def conversation(self) -> str | None:
        """The one that it continues, if any."""
        return None if self.fork else self.resume


@dataclass(frozen=True)
class Prepared:
    plan: LaunchPlan
    adapter: Adapter
    launch: Launch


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
    options: Options = {
        **launch_options(plan.agent, plan.working_path),
        "resume": plan.resume,
        "fork": plan.fork,
        "output_schema": plan.output_schema,
    }
    return Prepared(plan, adapter, _hiding(home, prepare_launch(adapter, **options)))


def prepare_history(plan: LaunchPlan, providers: Providers, home: Path) -> Prepared:
    """Enough to read the conversation, though its program or folder may be gone. This blocks."""
    adapter = providers.adapter(plan.agent.provider)
    cwd = plan.working_path if Path(plan.working_path).is_dir() else "/"
    options = program_options(plan.agent, cwd)
    launch = describe_launch(adapter, resume=plan.resume, fork=plan.fork, **options)
    return Prepared(plan, adapter, _hiding(home, launch))


def _hiding(home: Path, launch: Launch) -> Launch:
    return launch.model_copy(update={"hidden": (*launch.hidden, home)})
