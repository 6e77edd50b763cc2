"""Agents, which the wire calls Profiles, and the providers behind them."""

import difflib
from typing import Annotated, Literal

from pydantic import AfterValidator, ConfigDict, Field, JsonValue, field_validator
from pydantic.alias_generators import to_camel

from meshkit._base.host_names import parse_host
from meshkit._schema.fields import BudgetField
from meshkit._schema.mcp import McpServer
from meshkit._schema.offers import Mode
from meshkit._schema.options import SandboxMode
from meshkit.wire._base import NO_NUL, AbsolutePath, Label, Maybe, Model, NoEffect, PermissionNames

MASK = "********"
"""Stands for a secret in replies. Sent back, it keeps the stored value."""

AGENT_NAME = r"^\.*[^./\\:\x00-\x1f\x7f][^/\\:\x00-\x1f\x7f]*$"
AgentName = Annotated[str, Field(pattern=AGENT_NAME, max_length=128)]
DEFINITION_NAME = r"^[a-z0-9][a-z0-9_-]{0,63}$"
DefinitionNames = Annotated[
    list[Annotated[str, Field(pattern=DEFINITION_NAME)]], Field(max_length=32)
]
ApprovalMode = Literal["ask", "reads", "edits", "all", "none"]
AuthState = Literal["authenticated", "unauthenticated", "unknown"]
PROGRAM = r"^[^\s\x00;&|<>$`'\"\\(){}*?!]+$"
_Program = Annotated[str, Field(pattern=PROGRAM, max_length=4096)]
_Argument = Annotated[str, Field(pattern=NO_NUL)]
_Variable = Annotated[str, Field(pattern=r"^[^=\x00]+$")]
_HomeOrAbsolutePath = Annotated[str, Field(pattern=r"^[/~][^\x00]*$", max_length=4096)]
_Host = Annotated[str, AfterValidator(lambda text: str(parse_host(text)))]


class AdapterSettings(Model):
    """The options of `meshkit.connect` that an agent keeps.

    The host refuses any other key. One that an earlier release stored is kept, to no effect.
    """

    model_config = ConfigDict(extra="allow")

    model: Maybe[Label] = None
    reasoning_effort: Maybe[Label] = None
    mode: Maybe[Mode] = None
    instructions: Maybe[_Argument] = None
    roots: Maybe[list[AbsolutePath]] = None
    read: Maybe[list[_HomeOrAbsolutePath]] = None
    """`~` is the home of the host's user."""
    approvals: Maybe[ApprovalMode] = None
    """The default is `ask`. With `reads` and `edits`, the other calls ask."""
    approval_timeout: Maybe[Annotated[float, Field(gt=0, le=30 * 86400)]] = None
    sandbox: Maybe[SandboxMode] = None
    network: Maybe[Literal["open"] | list[_Host]] = None
    """The hosts that it may reach besides its model's. The default is `open`."""
    mcp_servers: Maybe[dict[str, McpServer]] = None


class ConversationSettings(Model):
    """The launch options that are given for one conversation, and not stored with its agent."""

    fork: bool = False
    handover: Maybe[tuple[Label, Label]] = None
    """A provider, and a conversation that it keeps on the host, to start from."""
    budget: Maybe[BudgetField] = None
    output_schema: Maybe[dict[str, JsonValue]] = None


class Profile(Model):
    """An agent: a provider, and what it is launched with."""

    name: AgentName
    provider: Annotated[Label, Field(min_length=1)]
    command: Maybe[_Program] = None
    """Replaces the provider's own program."""
    args: Maybe[list[_Argument]] = None
    """They follow `command` directly. With no `command`, they are the provider's own flags."""
    env: Maybe[dict[_Variable, _Argument | None]] = Field(default=None, repr=False)
    """Null passes on the host's own value."""
    enabled: bool = True
    display_name: Maybe[Label] = None
    product_icon: Maybe[Label] = None
    allow_autopilot: bool = True
    """If false, the `approvals` `all` and `edits` count as `ask`."""
    ceiling: Maybe[PermissionNames] = None
    """The most that it may do as a member, whatever its role."""
    shared_instructions: Maybe[DefinitionNames] = None
    skills: Maybe[DefinitionNames] = None
    approval_ownership: Literal["provider-owned"] = "provider-owned"
    adapter_settings: Maybe[AdapterSettings] = None
    model_options: Maybe[list[Label]] = None
    """These and `reasoning_efforts` are choices for clients to offer. They restrict nothing."""
    reasoning_efforts: Maybe[list[Label]] = None
    capabilities: NoEffect[dict[str, JsonValue]] = None


class AgentBody(Model):
    """One agent, as it is stored and read."""

    agent: Profile

    @field_validator("agent", mode="before")
    @classmethod
    def _has_no_stray_setting(cls, given: object) -> object:
        """The protocol lets an agent carry other keys, so only evident mistakes are refused."""
        fields, settings = _keys_of(Profile), _keys_of(AdapterSettings)
        for key in given.keys() - fields if isinstance(given, dict) else ():
            if key in settings:
                raise ValueError(f"{key!r} belongs in adapterSettings")
            if meant := difflib.get_close_matches(str(key)[:200], fields, n=1, cutoff=0.85):
                raise ValueError(f"there is no field {key!r}; did you mean {meant[0]!r}?")
        return given


def _keys_of(shape: type[Model]) -> set[str]:
    return {*shape.model_fields, *map(to_camel, shape.model_fields)}


class AgentChange(Model):
    """What is given replaces the agent's own, and null clears it.

    Of `adapterSettings` too, only the keys that are given change.
    """

    provider: Maybe[Annotated[Label, Field(min_length=1)]] = None
    command: _Program | None = None
    args: list[_Argument] | None = None
    env: dict[_Variable, _Argument | None] | None = Field(default=None, repr=False)
    allow_autopilot: Maybe[bool] = None
    adapter_settings: Maybe[dict[Label, JsonValue]] = Field(default=None, repr=False)


class AgentList(Model):
    agents: list[Profile]


class InvitableAgent(Model):
    name: str
    provider: str
    enabled: bool
    allow_autopilot: bool
    display_name: Maybe[str] = None
    product_icon: Maybe[str] = None
    model_options: Maybe[list[str]] = None
    reasoning_efforts: Maybe[list[str]] = None
    source: Literal["configured"] = "configured"


class InvitableAgentList(Model):
    agents: list[InvitableAgent]


class Preset(Model):
    """A provider that the host has an adapter for."""

    id: str
    label: str
    provider: str
    product_icon: str
    command: str
    args: list[str]
    install_hint: str
    install_url: str
    """`about:blank` if the adapter names none: the protocol requires a URL."""
    installed: bool
    resolved_bin_path: Maybe[str] = None
    capabilities: Maybe[dict[str, bool | str]] = None
    """The protocol's `auth`, `events`, `resume` and `approval`, and true for each other feature."""
    problem: Maybe[str] = None
    """Why its adapter can't be loaded."""


class PresetList(Model):
    presets: list[Preset]


class AuthStatus(Model):
    agent_name: str
    provider: str
    state: AuthState
    output: str
    checked_at: str
    method: Maybe[Literal["subscription", "key"]] = None
    problem: Maybe[str] = None
    """Why its program wouldn't run."""
