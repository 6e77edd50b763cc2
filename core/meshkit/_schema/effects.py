"""What a driver yields to make things happen. It may also yield any projector part."""

import base64
import mimetypes
import os
import shlex
from collections.abc import Generator, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

from meshkit._base.errors import InvalidOption, MeshkitError
from meshkit._schema.parts import Json, Part

Decision = Literal["allow", "deny", "cancel"]
MAX_IMAGE_BYTES = 20 * 1024 * 1024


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
    """Wait until the tool call `call` is answered. The `yield` gives an `Answer`."""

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


class Answer(str):
    """`"allow"`, `"deny"` or `"cancel"`, with the `reason` that was given, if any."""

    reason: str | None

    def __new__(cls, decision: Decision, reason: str | None = None) -> Self:
        answer = super().__new__(cls, decision)
        answer.reason = reason
        return answer


@dataclass(frozen=True)
class Image:
    """A picture to send with a prompt."""

    media_type: str
    data: bytes = field(repr=False)

    @classmethod
    def from_file(cls, path: str | os.PathLike[str]) -> Self:
        """Read a PNG, JPEG, GIF or WebP file of up to 20 MiB."""
        file = Path(path)
        media_type = "image/webp" if file.suffix == ".webp" else mimetypes.guess_type(file)[0]
        if media_type not in {"image/png", "image/jpeg", "image/gif", "image/webp"}:
            raise InvalidOption(f"{file} is not named as a PNG, JPEG, GIF or WebP image")
        try:
            with file.open("rb") as opened:
                data = opened.read(MAX_IMAGE_BYTES + 1)
        except OSError as exc:
            raise InvalidOption(f"can't read the image {file}: {exc.strerror}") from exc
        if not 0 < len(data) <= MAX_IMAGE_BYTES:
            raise InvalidOption(f"the image {file} is empty or larger than 20 MiB")
        return cls(media_type, data)

    @property
    def base64(self) -> str:
        return base64.b64encode(self.data).decode()


def load_images(images: Sequence[Image | str | os.PathLike[str]]) -> list[Image]:
    if isinstance(images, str | os.PathLike | Image):
        raise InvalidOption("images must be a list, even of one")
    try:
        return [image if isinstance(image, Image) else Image.from_file(image) for image in images]
    except (TypeError, ValueError):
        raise InvalidOption("images must be a list of paths or Image objects") from None


Effect = (
    Spawn
    | Write
    | Request
    | Reply
    | AskApproval
    | Withdraw
    | ConversationOpened
    | Sleep
    | Resize
    | Serving
    | Part
)
Steps = Generator[Effect, Any, Any]
