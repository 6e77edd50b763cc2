"""What a driver yields to make things happen. It may also yield any projector part."""

import shlex
from collections.abc import Generator, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

from meshkit._base.errors import MeshkitError
from meshkit._schema.events import Usage
from meshkit._schema.offers import ContextUse
from meshkit._schema.parts import Json, Part
from meshkit._schema.questions import AgentQuestion


@dataclass(frozen=True)
class Gate:
    """A channel on which a hook or plugin inside the program asks whether a tool call may run.

    Make it with `launch.scratch`, and give it to `Spawn`. Each question reaches the driver as a
    JSON-RPC request for the method `ASKS`, whose params are what the hook sent. Only the result
    `{"decision": "allow"}` allows. Any other denies, with its `reason` if it has one.

    The agent's commands can ask too, so an answer must count for nothing but its own question.
    """

    ASKS: ClassVar[str] = "meshkit/gate"
    LEFT: ClassVar[str] = "meshkit/gate/left"
    """The notification that a hook has stopped waiting. `Withdraw` its `requestId`."""

    scratch: Path | None

    @property
    def folder(self) -> Path:
        """The folder of the socket and the hook's program, which is read-only in the sandbox."""
        return (self.scratch or Path()) / "gate"

    @property
    def command(self) -> str:
        """The shell command for a hook, which asks with the JSON object on its stdin.

        It exits 0 if the call is allowed. On a denial or any failure it exits 2, and says why on
        stderr.
        """
        return shlex.join(["/bin/sh", str(self.folder / "ask")])

    @property
    def socket(self) -> Path:
        """The Unix socket for a plugin, which writes a JSON object as one line and reads to EOF.

        The answer is `allow`, or `deny` with a space and the reason.
        """
        return self.folder / "socket"


@dataclass(frozen=True)
class Spawn:
    """Start the program. This is the first thing that `Driver.start` yields."""

    argv: Sequence[str]
    env: Mapping[str, str] = field(default_factory=dict, repr=False)
    """Variables to set besides `launch.env`."""
    files: Mapping[str, str] = field(default_factory=dict, repr=False)
    """Text files to write first, by their names under `launch.scratch`."""
    terminal: bool = False
    """Run it on a PTY. Each frame is then `{"output": text}`, for whatever one read brought."""
    gate: Gate | None = None
    """Open this channel for the program's hooks. A program on a terminal can't have one."""


@dataclass(frozen=True)
class Write:
    """Send a dict as one JSON line, or bytes as they are."""

    frame: Json | bytes


@dataclass(frozen=True)
class Request:
    """Send a frame, and wait for the `Reply` with this key. Its value is that of the `yield`."""

    key: Hashable
    frame: Json


@dataclass(frozen=True)
class Reply:
    """Resume the `Request` with this key, or raise `error` there."""

    key: Hashable
    value: Any = None
    error: MeshkitError | str | None = None


@dataclass(frozen=True)
class AskApproval:
    """Wait until the tool call `call` is answered. The `yield` gives an `Answer`.

    The approval's kind, command, paths and changes are the call's. Yield a `ToolCall` with those of
    this very request first, so that a policy judges what will really run.
    """

    call: str
    summary: str
    """Exactly what will run, for the person who decides."""
    tool: str = "tool"
    """The tool's name and input, used if the projector hasn't shown the call yet.

    Name an MCP tool `mcp__SERVER__TOOL`, and nothing else so: `Launch.preapproved` goes by it.
    """
    input: Any = None
    key: Hashable = None
    """What `Withdraw` calls this question."""
    outlives_turn: bool = False
    """Keep it open after the turn's end, as a background subagent needs."""
    writes: bool = True
    """Set it to False only for a tool that can change nothing, whatever its input."""
    routine: bool = False
    """It asks only because of `Launch.gate`. If allowed, the provider may still ask as usual."""


@dataclass(frozen=True)
class AskQuestions:
    """Put the agent's questions to the caller, and wait until each is answered.

    The `yield` gives a list with an item for each question: a tuple of the chosen labels or of the
    free text, or None if it was declined or nobody is there to ask.
    """

    questions: Sequence[AgentQuestion]
    key: Hashable = None
    """What `Withdraw` calls these questions."""


@dataclass(frozen=True)
class Spending:
    """Report all that the running turn has spent so far, after each request to the model.

    Budgets act on it, and it stands for the turn's usage if `TurnEnded` gives none. Leave out what
    a `Notice` reports for a subagent. Between turns it counts only while there is work in the
    background, and says what the next turn's end will report of that.
    """

    usage: Usage
    model: str | None = None


@dataclass(frozen=True)
class ModelInUse:
    """Name the model by its vendor's id: during `start` if that is known, and when it changes.

    A cost limit is refused for a model that has no known price, unless the provider has `priced` it
    and reports each turn's cost.
    """

    id: str
    priced: bool = False


@dataclass(frozen=True)
class Withdraw:
    """The provider no longer wants an answer. The generator that asked is closed."""

    key: Hashable


@dataclass(frozen=True)
class ConversationOpened:
    """Report the provider's id for this conversation, which `resume` takes."""

    ref: str


@dataclass(frozen=True)
class Sleep:
    """Wait, while other frames go on arriving."""

    seconds: float


@dataclass(frozen=True)
class Resize:
    """Set the size of the program's terminal."""

    columns: int
    rows: int


@dataclass(frozen=True)
class Serving:
    """Makes `key` the default key of the approvals that this generator goes on to ask for."""

    key: Hashable


Effect = (
    Spawn
    | Write
    | Request
    | Reply
    | AskApproval
    | AskQuestions
    | Spending
    | ModelInUse
    | ContextUse
    | Withdraw
    | ConversationOpened
    | Sleep
    | Resize
    | Serving
    | Part
)
Steps = Generator[Effect, Any, Any]
