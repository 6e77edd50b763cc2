"""The launch options. Each is declared here once, as a typed keyword with an `Option`.

The feature checks, the flags of `run`, `record` and `agent`, the line that resumes a run,
recordings and the manual's table are all derived from these declarations. To add an option:

1. Declare it below. If an adapter has to support it, list its name in `Feature` too.
2. Give `Launch` a field of that name, which checks the value.
3. For a host to take it, give a field of that name to `AdapterSettings` or, if it belongs to one
   conversation, to `ConversationSettings`. Both are in `wire/_agents.py`.

Then run `scripts/option-table`. Nothing here imports pydantic, so that `import meshkit` stays fast.
"""

import functools
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypedDict

from meshkit._base.errors import InvalidOption
from meshkit._base.user_files import read_json_object
from meshkit._schema.budget import Budget
from meshkit._schema.offers import Mode

if TYPE_CHECKING:
    from meshkit._schema.mcp import McpServer

StrPath = str | os.PathLike[str]
SandboxMode = Literal["auto", "require", "off"]
Feature = Literal[
    "approvals",
    "fork",
    "gate",
    "images",
    "instructions",
    "mcp_servers",
    "mode",
    "model",
    "output_schema",
    "questions",
    "reasoning_effort",
    "resume",
    "tools",
]
"""What an adapter can say that it supports. An option named here is refused unless it does.

With `mcp_servers` come `tools` and `output_schema`, which meshkit supplies.
"""


@dataclass(frozen=True)
class Flag:
    """How the command line gives an option."""

    name: str
    metavar: str | None = None
    type: Any = str
    """What the command line parses. A list makes the flag repeatable, and `bool` a switch."""
    convert: Callable[[Any], Any] | None = None
    """Turns what was parsed into the option's value, as by reading the file that it names."""


@dataclass(frozen=True)
class Option:
    """What a launch option means, and how it is given."""

    summary: str
    """One sentence, for `--help` and the manual."""
    flag: Flag | None = None
    details: str = ""
    """What the manual adds, in Markdown."""
    secret: bool = False
    """Whether its value may hold a credential, and so stays out of recordings."""


def _variables(settings: Sequence[str]) -> dict[str, str | None]:
    parts = [setting.partition("=") for setting in settings]
    if not all(name for name, _, _ in parts):
        raise InvalidOption("--env takes NAME or NAME=VALUE")
    return {name: value if equals else None for name, equals, value in parts}


def _mcp_servers(file: Path) -> object:
    from meshkit._schema.mcp_files import read_mcp_servers  # It imports pydantic.

    return read_mcp_servers(file)


def _handover(given: str) -> tuple[str, str]:
    provider, _, ref = given.partition(":")
    if not (provider and ref):
        raise InvalidOption("--handover takes PROVIDER:REF")
    return provider, ref


class ProgramOptions(TypedDict, total=False):
    """Which program runs, where, and with which variables."""

    cwd: Annotated[
        StrPath,
        Option("The working directory.", Flag("--cwd", "DIR", Path), "Default: the current one."),
    ]
    command: Annotated[
        str | Sequence[StrPath] | None,
        Option(
            "A program to run in place of the provider's.",
            Flag("--command", '"PROGRAM ARGS"'),
            "The adapter still adds its flags.",
        ),
    ]
    env: Annotated[
        Mapping[str, str | None] | None,
        Option(
            "Variables to set, or to pass on.",
            Flag("--env", "NAME[=VALUE]", list[str], _variables),
            "A value of `None` passes yours on. Few are inherited otherwise.",
            secret=True,
        ),
    ]


class ConversationOptions(TypedDict, total=False):
    """The options that a host takes for each conversation. The others are its agent's."""

    output_schema: Annotated[
        Mapping[str, Any] | None,
        Option(
            "A JSON Schema for the answer.",
            Flag(
                "--output-schema",
                "FILE",
                Path,
                functools.partial(read_json_object, "the output schema"),
            ),
            "The answer is then `turn.output`. See [typed answers](own-tools.md#typed-answers).",
        ),
    ]
    budget: Annotated[
        Budget | None,
        Option(
            "Bounds on tokens, cost, tool calls and time.",
            details="The flags are `--max-tokens`, `--max-cost`, `--max-tool-calls` and "
            "`--max-seconds`. See [budgets](spending.md#budgets).",
        ),
    ]
    resume: Annotated[
        str | None,
        Option(
            "A conversation to carry on.",
            Flag("--resume", "REF"),
            "It is the `agent.conversation` of an earlier run. "
            "If it is missing, `ConversationNotFound` is raised.",
        ),
    ]
    fork: Annotated[
        bool,
        Option("Carry on in a copy of the resumed conversation.", Flag("--fork", type=bool)),
    ]
    handover: Annotated[
        tuple[str, str] | None,
        Option(
            "Start from an account of another provider's conversation.",
            Flag("--handover", "PROVIDER:REF", convert=_handover),
            "Give `(provider, ref)`. See [handing over](#handing-over).",
        ),
    ]


class Options(ProgramOptions, ConversationOptions, total=False):
    """The keywords that `connect` takes for a launch. None stands for the default."""

    args: Annotated[
        Sequence[str] | None,
        Option("The provider's own flags.", details="On the command line they follow `--`."),
    ]
    roots: Annotated[
        Sequence[StrPath] | None,
        Option("More directories that the agent may write in.", Flag("--root", "DIR", list[Path])),
    ]
    read: Annotated[
        Sequence[StrPath] | None,
        Option(
            "Files and directories that the agent may read, though the sandbox would hide them.",
            Flag("--read", "PATH", list[Path]),
            "Each must exist. `~` is your home.",
        ),
    ]
    sandbox: Annotated[
        SandboxMode,
        Option(
            "Whether the roots are enforced.",
            Flag("--sandbox", type=SandboxMode),
            "Default: `auto`. `agent.sandbox` says whether they are `enforced` or `advisory`. "
            "See [the sandbox](sandbox.md).",
        ),
    ]
    network: Annotated[
        Literal["open"] | Sequence[str] | None,
        Option(
            "The only hosts that the agent may reach, besides its model's.",
            Flag("--allow-host", "HOST", list[str]),
            'Default: `"open"`. See [limiting the network](network.md).',
        ),
    ]
    model: Annotated[
        str | None, Option("The model, by the provider's name for it.", Flag("--model", "NAME"))
    ]
    reasoning_effort: Annotated[
        str | None,
        Option("How hard the model reasons, such as low or high.", Flag("--effort", "LEVEL")),
    ]
    mode: Annotated[
        Mode | None,
        Option(
            "With `plan`, the agent proposes and changes nothing.",
            Flag("--mode", type=Mode),
            "Leaving it is an approval of the kind `switch_mode`.",
        ),
    ]
    instructions: Annotated[
        str | None, Option("Text to add to the system prompt.", Flag("--instructions", "TEXT"))
    ]
    mcp_servers: Annotated[
        "Mapping[str, McpServer | Mapping[str, Any]] | StrPath | None",
        Option(
            "MCP servers, which give the agent more tools.",
            Flag("--mcp-config", "FILE", Path, _mcp_servers),
            "Give them by name, or give [a file of them](cli.md#mcp-servers).",
            secret=True,
        ),
    ]
    tools: Annotated[
        Sequence[Callable[..., Any]] | None,
        Option(
            "Your own functions, plain or async, for the agent to call.",
            details="See [your own tools](own-tools.md).",
        ),
    ]
    output_type: Annotated[
        Any,
        Option(
            "A type for the answer, in place of `output_schema`.",
            details="`turn.output` is then an instance of it.",
        ),
    ]
    gate: Annotated[
        bool,
        Option("Ask for approval of every tool call, also those that would run unasked."),
    ]
    track_changes: Annotated[
        bool,
        Option(
            "Snapshot the working directory around each turn.",
            details="That gives `turn.changes` and `agent.undo(turn)`. The flag is `--diff`. "
            "See [changes and undo](changes.md).",
        ),
    ]


def _declared_in(keywords: type) -> Mapping[str, Option]:
    annotations = keywords.__annotations__.items()
    return MappingProxyType({name: annotation.__metadata__[0] for name, annotation in annotations})


LAUNCH_OPTIONS = _declared_in(Options)
"""Every launch option, by its keyword."""
