"""`meshkit agent`."""

import os
import shlex
from pathlib import Path
from typing import Annotated, Any

import typer

from meshkit.client import Client, NotFound, build
from meshkit.hosting import read_text
from meshkit.wire import AdapterSettings, AgentDefinition, ApprovalMode, Profile
from meshkit_host.cli._definitions import shared
from meshkit_host.cli._definitions.options import (
    FIELDS,
    CeilingOption,
    InstructionsOption,
    SkillsOption,
    definition_fields,
)
from meshkit_host.cli._definitions.personal import personal
from meshkit_host.cli._definitions.revisions import (
    ProposeOption,
    add_revision_commands,
    print_revision,
)
from meshkit_host.cli._errors import CommandError, UsageError
from meshkit_host.cli._launch_flags import FLAGS, Given, as_options, with_launch_flags
from meshkit_host.cli._output import JsonOption, note, print_json, print_text
from meshkit_host.cli._remote.arguments import changes, require_a_change
from meshkit_host.cli._remote.connecting import with_client
from meshkit_host.cli._remote.printing import print_fields, print_indented, print_list, print_result

app = typer.Typer(help="An agent is a provider, and what it is launched with.")

_Name = Annotated[str, typer.Argument(metavar="NAME", help="The agent's name.")]
_PROVIDER = typer.Option("--provider", metavar="P", help="`meshkit providers` lists them.")
_Soul = Annotated[Path | None, typer.Option(metavar="FILE", help="Its standing instructions.")]
_Approve = Annotated[
    ApprovalMode | None,
    typer.Option(help="Which tools run. With reads and edits, the rest asks. By default, ask."),
]
# Here --instructions names shared instructions, and --soul gives the agent's own.
_SETTINGS = [
    name for name in FLAGS if name in AdapterSettings.model_fields and name != "instructions"
]
_UNSETTABLE = {"soul": "instructions"} | {FLAGS[name].name[2:]: name for name in _SETTINGS}
_PLAINLY_SHOWN = [name for name in _SETTINGS if name not in ("model", "network", "roots")]
_with_agent_flags = with_launch_flags([*_SETTINGS, "env", "command"])


@app.command()
@_with_agent_flags
@with_client
async def add(
    client: Client,
    name: _Name,
    provider: Annotated[str, _PROVIDER],
    soul: _Soul = None,
    instructions: InstructionsOption = None,
    skills: SkillsOption = None,
    ceiling: CeilingOption = None,
    approve: _Approve = None,
    *,
    flags: Given,
    as_json: JsonOption = False,
) -> None:
    """Add an agent."""
    settings = _settings(soul, approve, flags)
    program, values = _program(flags.get("command")), _values(flags)
    if any(agent.name == name for agent in await client.agents.list()):
        raise CommandError(f"there is an agent named {name!r}; change it with `meshkit agent edit`")
    await check_provider(client, provider, own_program=not program)
    fields = program | await definition_fields(client, instructions, skills, ceiling)
    await client.agents.save(
        build(
            Profile, name=name, provider=provider, env=values, adapter_settings=settings, **fields
        )
    )
    print_result(await client.agents.get(name), f"Added the agent {name}", as_json=as_json)


@app.command("list")
@with_client
async def list_(client: Client, as_json: JsonOption = False) -> None:
    """List the agents."""
    empty = "There are no agents. Add one: meshkit agent add NAME --provider demo"
    print_list(await client.agents.list(), _row, empty=empty, as_json=as_json)


@app.command()
@with_client
async def show(client: Client, name: _Name, as_json: JsonOption = False) -> None:
    """Show an agent. The values of its variables are never shown."""
    agent = await find_agent(client, name)
    if as_json:
        print_json(agent)
        return
    settings = _settings_of(agent)
    history = await client.definitions.revisions("agent", name)
    more = {
        **{FLAGS[name].name[2:]: _shown(getattr(settings, name)) for name in _PLAINLY_SHOWN},
        "revision": next((one.number for one in history if one.current), None),
        "proposed": ", ".join(str(one.number) for one in history if one.state == "proposed"),
        "instructions": ", ".join(agent.shared_instructions or ()),
        "skills": ", ".join(agent.skills or ()),
        "ceiling": None if agent.ceiling is None else " ".join(agent.ceiling) or "nothing",
        "sandbox": settings.sandbox or "auto",
        "network": _network(settings.network),
        "roots": shlex.join(settings.roots or ()),
        "env": ", ".join(agent.env or ()),
        "command" if agent.command else "flags": shlex.join(
            [*filter(None, [agent.command]), *(agent.args or ())]
        ),
    }
    print_fields(_row(agent) | more)
    if settings.instructions:
        print_text("soul")
        print_indented(settings.instructions)


@app.command()
@_with_agent_flags
@with_client
async def edit(
    client: Client,
    name: _Name,
    provider: Annotated[str | None, _PROVIDER] = None,
    soul: _Soul = None,
    instructions: InstructionsOption = None,
    skills: SkillsOption = None,
    ceiling: CeilingOption = None,
    approve: _Approve = None,
    *,
    flags: Given,
    unset: Annotated[
        list[str] | None,
        typer.Option(metavar="WHAT", help="An option's name, such as soul, or env.NAME."),
    ] = None,
    enabled: Annotated[
        bool | None, typer.Option("--enable/--disable", help="Disabling stops it everywhere.")
    ] = None,
    propose: ProposeOption = False,
    as_json: JsonOption = False,
) -> None:
    """Change an agent, from its next launch on. --env adds, and other lists are replaced."""
    others = (provider, approve, enabled, flags or None)
    require_a_change(soul, instructions, skills, ceiling, unset, *others)
    if propose and (any(o is not None for o in others) or {*(unset or ())} - {"soul", *FIELDS}):
        raise UsageError("only the soul, instructions, skills and ceiling can be proposed")
    agent = await find_agent(client, name)
    defined: dict[str, Any] = {}
    settings, values = _settings_of(agent).model_dump(by_alias=False), dict(agent.env or {})
    program: dict[str, Any] = {"command": agent.command, "args": agent.args}
    for what in unset or ():
        if what == "command":
            program = {}
        elif what in FIELDS:
            defined[FIELDS[what]] = None
        elif what in _UNSETTABLE:
            settings.pop(_UNSETTABLE[what], None)
        elif what in (_settings_of(agent).model_extra or ()):
            settings.pop(what, None)
        elif what.startswith("env.") and what[4:] in values:
            del values[what[4:]]
        else:
            known = ", ".join([*_UNSETTABLE, *FIELDS, "command", *(f"env.{key}" for key in values)])
            raise UsageError(f"can't unset {what!r}; choose from {known}")
    program = _program(flags.get("command")) or program
    if provider is not None:
        await check_provider(client, provider, own_program=not program.get("command"))
    changed = {
        "command": None,
        "args": None,
        "env": values | _values(flags),
        "adapter_settings": settings | _settings(soul, approve, flags),
        **program,
        **defined | await definition_fields(client, instructions, skills, ceiling),
        **changes(provider=provider, enabled=enabled),
    }
    edited = build(Profile, **agent.model_dump(by_alias=False) | changed)
    if propose:
        own = {field: getattr(edited, field) for field in FIELDS.values()}
        content = AgentDefinition(soul=_settings_of(edited).instructions, **own)
        revision = await client.definitions.revise(name, content, approve=False)
        print_revision(revision, as_json=as_json)
        return
    await client.agents.save(edited)
    print_result(await client.agents.get(name), f"Changed the agent {name}", as_json=as_json)


@app.command()
@with_client
async def remove(client: Client, name: _Name, as_json: JsonOption = False) -> None:
    """Remove an agent. Its members are stopped, and can't work until it is added again."""
    agent = await find_agent(client, name)
    await client.agents.remove(name)
    print_result(agent, f"Removed the agent {name}", as_json=as_json)


add_revision_commands(app, "agent")
app.add_typer(shared.instructions, name="instructions", no_args_is_help=True)
app.add_typer(shared.skill, name="skill", no_args_is_help=True)
app.add_typer(personal, name="personal", no_args_is_help=True)


async def find_agent(client: Client, name: str) -> Profile:
    try:
        return await client.agents.get(name)
    except NotFound:
        raise CommandError(f"no agent is named {name!r}; see `meshkit agent list`") from None


def _settings_of(agent: Profile) -> AdapterSettings:
    return agent.adapter_settings or AdapterSettings()


def _shown(value: object) -> object:
    """Return a setting as `show` prints it. Of a mapping, which may hold secrets, only the keys."""
    return shlex.join(map(str, value)) if isinstance(value, list | dict) else value


def _network(hosts: str | list[str] | None) -> str:
    return ", ".join(["its model", *hosts]) if isinstance(hosts, list) else "open"


def _row(agent: Profile) -> dict[str, object]:
    settings = _settings_of(agent)
    return {
        "name": agent.name,
        "provider": agent.provider,
        "model": settings.model,
        "approve": settings.approvals or "ask",
        "state": "enabled" if agent.enabled else "disabled",
    }


def _settings(soul: Path | None, approve: str | None, flags: Given) -> dict[str, Any]:
    options = as_options({name: flags[name] for name in flags.keys() & _SETTINGS})
    return changes(
        instructions=read_text("the soul", soul) if soul else None,
        approvals=approve,
        **{name: _for_the_host(value) for name, value in options.items()},
    )


def _for_the_host(value: object) -> object:
    """Return the value with its paths made absolute, since the host has another directory."""
    if isinstance(value, list):
        return [_for_the_host(item) for item in value]
    if not isinstance(value, Path):
        return value
    if value.is_absolute():
        return str(value)
    if not (path := Path(os.path.expanduser(value))).exists():  # noqa: PTH111 - it never raises
        raise UsageError(f"{value} does not exist; create it first")
    return str(path if path.is_absolute() else path.resolve())


def _values(flags: Given) -> dict[str, str | None]:
    """Return the variables of `--env`, with the caller's own values, which the host lacks."""
    given = as_options({"env": flags.get("env", [])})["env"]
    if unset := [name for name, value in given.items() if value is None and name not in os.environ]:
        raise UsageError(f"the variable {unset[0]} is not set; export it, or give NAME=VALUE")
    return {name: os.environ[name] if value is None else value for name, value in given.items()}


def _program(command: str | None) -> dict[str, Any]:
    if command is None:
        return {}
    try:
        program, *args = shlex.split(command)
    except ValueError:
        raise UsageError('--command takes "PROGRAM ARGS", quoted as for a shell') from None
    return {"command": str(Path(program).absolute()) if "/" in program else program, "args": args}


async def check_provider(client: Client, provider: str, *, own_program: bool) -> None:
    presets = {preset.provider: preset for preset in await client.agents.presets()}
    if (preset := presets.get(provider)) is None:
        raise UsageError(f"the host has no provider {provider!r}; it has {', '.join(presets)}")
    if preset.problem:
        note(f"warning: {preset.problem}", style="yellow")
    elif own_program and not preset.command:
        raise UsageError(f"{provider} has no program of its own; name one with --command")
    elif own_program and not preset.installed:
        hint = preset.install_hint
        note(f"warning: {preset.command} isn't on the host's PATH. {hint}", style="yellow")
