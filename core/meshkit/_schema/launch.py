"""What one runtime is started with."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    Field,
    InstanceOf,
    ValidationError,
    field_validator,
    model_validator,
)

from meshkit._base.errors import InvalidOption
from meshkit._base.host_names import parse_host
from meshkit._schema.fields import Argument, BudgetField, Checked, Variable, problems_in
from meshkit._schema.mcp import McpServer
from meshkit._schema.offers import Mode
from meshkit._schema.options import SandboxMode
from meshkit._schema.tracking import Tracking


def _absolute(path: Path) -> Path:
    # Path.expanduser raises for an unknown user, and Path.absolute keeps "..".
    return Path(os.path.abspath(os.path.expanduser(path)))  # noqa: PTH100, PTH111


def _existing(path: Path) -> Path:
    if not os.path.exists(absolute := _absolute(path)):  # noqa: PTH110 - this one never raises
        raise ValueError(f"{str(path)!r} does not exist; create it or leave it out")
    return absolute


def _directory(path: Path) -> Path:
    real = Path(os.path.expanduser(path)).resolve()  # noqa: PTH111
    if not real.is_dir():
        problem = "is not a directory" if real.exists() else "does not exist"
        raise ValueError(f"{str(path)!r} {problem}; create it or name another directory")
    return real


_Directory = Annotated[Path, AfterValidator(_directory)]
# These follow a flag on the provider's command line, where a leading dash would make them one.
_Name = Annotated[str, Field(pattern=r"^[^-\x00][^\x00]*$", max_length=1024)]


class Launch(Checked):
    """Everything that an adapter needs to start its program: the caller's options, checked.

    Hooks and drivers are given one. It is frozen, so a hook returns a changed `model_copy`. Most
    fields are the `Options` of the same names, with `cwd` and `roots` as real paths. The rest are
    filled in by meshkit, by a host, or by the adapter's roots hook.
    """

    provider: str
    """The adapter's name."""
    command: tuple[Argument, ...] = ()
    """The program and its leading arguments. The adapter adds its own after them."""
    args: tuple[Argument, ...] = ()
    """The provider's own flags, passed through."""
    cwd: _Directory
    roots: tuple[_Directory, ...] = ()
    """Directories that are writable besides `cwd`."""
    read: tuple[Annotated[Path, AfterValidator(_existing)], ...] = ()
    """Files and directories that the sandbox shows read-only, though it would hide them."""
    env: dict[Variable, Argument] = Field(default={}, repr=False)
    """The program's whole environment, already filtered."""

    model: _Name | None = None
    reasoning_effort: _Name | None = None
    mode: Mode = "default"
    instructions: Argument | None = None
    mcp_servers: dict[str, McpServer] = Field(default={})
    """Each is a plain command or an HTTP URL, with its variables put in."""
    output_schema: dict[str, Any] | None = None
    """A driver finds an object at its root. meshkit checks the answer that the driver reports."""
    output_type: Any = Field(default=None, exclude=True)
    """A driver finds its schema in `output_schema`."""
    tools: tuple[Callable[..., Any], ...] = Field(default=(), exclude=True)
    """A driver finds them as one of `mcp_servers`, and in `preapproved`."""
    budget: BudgetField | None = None
    resume: _Name | None = None
    """The conversation to continue, or to copy if `fork` is set."""
    fork: bool = False
    handover: tuple[_Name, _Name] | None = None
    """The provider and the conversation to start from. A driver needs to do nothing about it."""
    handover_account: str | None = Field(default=None, repr=False)
    """What meshkit adds to the first prompt for `handover`."""
    gate: bool = False
    """Every tool call must ask first. Those that otherwise wouldn't ask as `routine`."""
    gated_for_budget: bool = False
    """Whether `gate` is on only to count calls, so that routine ones reach no policy."""
    track_changes: bool = False
    tracking: InstanceOf[Tracking] | None = Field(default=None, exclude=True)
    """A host's place for the snapshots, and whose turns they are."""

    sandbox: SandboxMode = "auto"
    network: tuple[str, ...] | None = None
    """The hosts that the program can reach, or None if the network is open."""
    confined: bool = False
    """Whether meshkit enforces the roots. If not, the provider's own sandbox should stay on."""
    scratch: Path | None = None
    """The runtime's private temporary directory, set once it starts. It holds `Spawn.files`."""
    state: tuple[Path, ...] = ()
    """Directories that the provider must be able to write, named by its roots hook."""
    own_home: str | None = None
    """For a program whose folders are unknown, its name. In the sandbox its HOME is then writable,
    and meshkit keeps what it writes there under that name."""
    protected: tuple[Path, ...] = ()
    """Paths that stay read-only inside writable ones, since they would run code later."""
    hidden: tuple[Path, ...] = ()
    """Directories that the runtime can't read, but for its roots inside them."""
    veiled: tuple[Path, ...] = ()
    """Directories that are hidden as HOME is: what the launch needs of them still shows."""
    visible: tuple[Path, ...] = ()
    """Files, sockets and directories that are read-only, even inside a hidden one or a root."""
    read_only: tuple[_Directory, ...] = ()
    """Directories that can't be written, nor their repositories, even as `cwd` or a root."""
    conversation_folders: tuple[Path, ...] = ()
    """Where the provider stores conversations, named by its roots hook. Each has its own name."""
    private_conversations: _Directory | None = None
    """Holds what the sandbox puts in place of each of `conversation_folders`."""
    preapproved: dict[str, tuple[str, ...]] = Field(default={})
    """For each of `mcp_servers`, the tools that are allowed with nobody asked."""
    warnings: tuple[str, ...] = ()
    """What was left out of the options, or has no effect. Each is a notice in the first turn."""

    @property
    def preapproved_names(self) -> frozenset[str]:
        """The preapproved tools, by the names that `AskApproval.tool` gives MCP tools."""
        servers = self.preapproved.items()
        return frozenset(f"mcp__{server}__{tool}" for server, tools in servers for tool in tools)

    def stored_at(self, folder: Path) -> Path:
        """Return where a conversation folder really is, for reading from outside the sandbox."""
        if self.private_conversations is None:
            return folder
        return self.private_conversations / self.provider / folder.name

    @property
    def home(self) -> Path:
        """The home directory as the program sees it."""
        return Path(self.env.get("HOME") or Path.home())

    @field_validator("network", mode="before")
    @classmethod
    def _is_open_or_a_list(cls, given: object) -> object:
        if isinstance(given, str) and given != "open":
            raise ValueError('give "open" or a list of hosts')
        return None if given == "open" else given

    @field_validator("network")
    @classmethod
    def _names_hosts(cls, hosts: tuple[str, ...] | None) -> tuple[str, ...] | None:
        return hosts and tuple(str(parse_host(host)) for host in hosts)

    @model_validator(mode="after")
    def _forks_something(self) -> Self:
        if self.fork and self.resume is None:
            raise ValueError("fork needs resume=<the conversation to copy>")
        return self

    @model_validator(mode="after")
    def _has_one_past(self) -> Self:
        if self.handover and self.resume is not None:
            raise ValueError("give handover or resume, not both: a handover starts a conversation")
        return self

    @model_validator(mode="after")
    def _asks_for_one_shape(self) -> Self:
        if self.output_type is not None and self.output_schema is not None:
            raise ValueError("give output_type or output_schema, not both")
        return self


def validate_launch(**fields: object) -> Launch:
    """Return the launch with these fields, or raise `InvalidOption` with all that is wrong."""
    try:
        return Launch.model_validate(fields)
    except ValidationError as exc:
        raise InvalidOption(problems_in(exc)) from None


def revised_launch(launch: Launch, settings: dict[str, Any]) -> Launch:
    """Return the launch with other settings, or raise `InvalidOption` with what is wrong."""
    checked = validate_launch(provider=launch.provider, cwd="/", **settings)
    return launch.model_copy(update={name: getattr(checked, name) for name in settings})
