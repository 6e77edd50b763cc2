"""A caller's options, checked and turned into a `Launch`."""

from __future__ import annotations

import contextlib
import functools
import logging
import os
import shlex
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Unpack, get_args

from meshkit._adapting.adapter import Adapter
from meshkit._base.errors import (
    InvalidOption,
    ProviderNotInstalled,
    SandboxUnavailable,
    Unsupported,
)
from meshkit._base.host_names import host_of_url, parse_host
from meshkit._runner.budget import NO_USAGE_REPORTED
from meshkit._runner.equipped import needs_equipping
from meshkit._runner.transports.child import has_program
from meshkit._schema.options import (
    LAUNCH_OPTIONS,
    Feature,
    Options,
    SandboxMode,
    StrPath,
)
from meshkit._system.process import filter_environment, find_program
from meshkit._system.sandbox import network_status, sandbox_status

if TYPE_CHECKING:
    from meshkit._schema.launch import Launch

log = logging.getLogger("meshkit")


class MemberOptions(Options, total=False):
    """What a host adds for a project member. Each is the `Launch` field of that name."""

    hidden: Sequence[StrPath] | None
    visible: Sequence[StrPath] | None
    read_only: Sequence[StrPath] | None
    private_conversations: StrPath | None
    preapproved: Mapping[str, Sequence[str]] | None


def describe_launch(adapter: Adapter, **options: Unpack[MemberOptions]) -> Launch:
    """Return enough of a launch to read history or ask for a version.

    The program needn't exist.
    """
    from meshkit._schema.launch import validate_launch  # Not before: pydantic is slow to import.

    if unknown := options.keys() - MemberOptions.__annotations__.keys():
        known = ", ".join(LAUNCH_OPTIONS)
        raise InvalidOption(f"there is no option {min(unknown)!r}; the options are {known}")
    if options.get("cwd") == "":  # As a path, it would stand for the current directory.
        raise InvalidOption("cwd is empty; leave it out to work in the current directory")
    fields = {name: value for name, value in options.items() if value is not None}
    fields["command"] = _command(adapter, options.get("command"))
    if not isinstance(env := options.get("env") or {}, Mapping):
        raise InvalidOption("env must map each name to its value, or to None to pass yours on")
    fields["env"] = filter_environment(adapter.provider.env, env)
    fields.setdefault("cwd", ".")
    if isinstance(file := fields.get("mcp_servers"), str | os.PathLike):
        from meshkit._schema.mcp_files import read_mcp_servers

        fields["mcp_servers"] = read_mcp_servers(file)
    # With no sandbox, conversations stay in the provider's store.
    if "private_conversations" in fields and (
        fields.get("sandbox") == "off" or not sandbox_status().enforced
    ):
        del fields["private_conversations"]
    launch = validate_launch(provider=adapter.name, **fields)
    if launch.private_conversations and not has_program(adapter, launch):
        return launch.model_copy(update={"private_conversations": None})
    return launch


def prepare_launch(adapter: Adapter, **options: Unpack[MemberOptions]) -> Launch:
    """Return a launch that is ready to start, or raise the reason why it isn't. This blocks."""
    launch = describe_launch(adapter, **options)
    if needs_equipping(launch):
        from meshkit._runner.own_tools.equipment import check_equipment

        check_equipment(adapter, launch)
    _require_features(adapter, launch)
    if launch.read_only:  # Nothing else would hold it.
        launch = launch.model_copy(update={"sandbox": "require"})
    if has_program(adapter, launch):
        require_program(adapter, launch)
    else:
        launch = _unconfined(launch)
    counts_calls = launch.budget is not None and launch.budget.tool_calls is not None
    if counts_calls and not launch.gate and "gate" in adapter.provider.features:
        launch = launch.model_copy(update={"gate": True, "gated_for_budget": True})
    if launch.mcp_servers:
        from meshkit._runner.mcp_servers import with_ready_servers

        launch = with_ready_servers(launch, options.get("env") or ())
    if launch.network is not None:
        _require_namespace(launch.sandbox)
        hosts = dict.fromkeys([*launch.network, *_provider_hosts(adapter, launch)])
        launch = launch.model_copy(update={"network": tuple(hosts), "sandbox": "require"})
    launch = launch.model_copy(update={"confined": _can_confine(launch.sandbox)})
    return adapter._call("working_roots", type(launch), launch=launch) or launch


def require_program(adapter: Adapter, launch: Launch) -> str:
    """Return the path of the launch's program, or raise how to get one."""
    if not launch.command:
        raise InvalidOption(
            f"{adapter.name} has no program of its own; name one with the command option"
        )
    if (path := find_program(launch, launch.command[0])) is None:
        hint = adapter.provider.install_hint
        raise ProviderNotInstalled(
            f"{launch.command[0]!r} is not on PATH, or can't be executed; "
            f"install it{f' ({hint})' if hint else ''} or name it with the command option"
        )
    return path


def _unconfined(launch: Launch) -> Launch:
    """Return the launch of an agent that has no program here, unless it must be confined."""
    why = f"{launch.provider} doesn't run as a program that meshkit starts, so it has no sandbox"
    if launch.network is not None:
        raise SandboxUnavailable(f"a network limit can't be enforced: {why}; drop the limit")
    if launch.sandbox == "require":
        raise SandboxUnavailable(f'roots can\'t be enforced: {why}; use sandbox="auto" to run it')
    if launch.sandbox == "auto":
        _warn_once(f"roots are advisory, not enforced: {why}")
    return launch.model_copy(update={"sandbox": "off"})


def _require_features(adapter: Adapter, launch: Launch) -> None:
    for option in LAUNCH_OPTIONS:
        feature = "output_schema" if option == "output_type" else option
        lacking = feature in get_args(Feature) and feature not in adapter.features
        if lacking and getattr(launch, option) != type(launch).model_fields[option].default:
            raise Unsupported(f"{adapter.name} doesn't support {option}; leave that option out")
    budget = launch.budget
    limits_usage = budget and (budget.tokens, budget.cost_usd) != (None, None)
    if limits_usage and not adapter.provider.reports_usage:
        raise Unsupported(f"{adapter.name} {NO_USAGE_REPORTED}")


def _command(adapter: Adapter, given: str | Sequence[StrPath] | None) -> list[str]:
    if isinstance(given, str) and not given.strip():
        raise InvalidOption("command is empty; name a program, or leave it out")
    if not given:
        default = adapter.provider.command
        return [adapter.name] if default is None else list(default)
    try:
        return shlex.split(given) if isinstance(given, str) else [os.fspath(arg) for arg in given]
    except (ValueError, TypeError) as exc:
        raise InvalidOption(f"command: {exc}") from None


def _require_namespace(mode: SandboxMode) -> None:
    if mode == "off":
        raise SandboxUnavailable("a network limit needs the sandbox; turn it on, or drop the limit")
    if not (status := network_status()).enforced:
        raise SandboxUnavailable(
            f"a network limit can't be enforced here: {status.reason}. {status.remedy}"
        )


def _provider_hosts(adapter: Adapter, launch: Launch) -> Iterator[str]:
    declared: Any = adapter._call("hosts", object, launch=launch)
    for text in declared or ():
        # These come from the user's settings, where the provider will complain of a bad one.
        with contextlib.suppress(ValueError):
            if isinstance(text, str):
                yield str(host_of_url(text) if "://" in text else parse_host(text))


def _can_confine(mode: SandboxMode) -> bool:
    if mode == "off":
        return False
    status = sandbox_status()
    if not status.enforced:
        why = f"{status.reason}. {status.remedy}"
        if mode == "require":
            raise SandboxUnavailable(f"roots can't be enforced here: {why}")
        _warn_once(f"roots are advisory, not enforced: {why}")
    return status.enforced


@functools.cache
def _warn_once(message: str) -> None:
    log.warning("%s", message)
