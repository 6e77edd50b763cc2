"""The socket on which a hook inside a provider asks whether a tool call may run.

Nothing that comes over it is an answer. Each question gets an id that no other caller learns, and
the driver's reply goes to that one connection. So a command of the agent's that connects can only
put a question of its own, and hear the answer to that.
"""

from __future__ import annotations

import contextlib
import os
import re
import secrets
import shlex
import shutil
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import anyio
from anyio.abc import ByteStream
from anyio.streams.buffered import BufferedByteReceiveStream

from meshkit._base.errors import LaunchError
from meshkit._schema.effects import Gate
from meshkit._schema.framing import encode_frame, parse_record
from meshkit._system.sockets import SocketServer, interpreter

if TYPE_CHECKING:
    from meshkit._schema.launch import Launch

MAX_QUESTIONS = 64
MAX_QUESTION_BYTES = 8 * 1024 * 1024
_MAX_REASON_BYTES = 16 * 1024
_SECONDS_TO_ASK = 30
_ID_PREFIX = "meshkit-gate-"
_REPLY = re.compile(rb'\{(?:"jsonrpc":"2\.0",)?"id":"(%s\w+)"' % _ID_PREFIX.encode())
_HUNG_UP = (anyio.EndOfStream, anyio.IncompleteRead, anyio.BrokenResourceError, OSError)
_Deliver = Callable[[Sequence[bytes]], None]


class GateServer:
    """Make it before the program starts, `serve` while that runs, and then `close` it."""

    def __init__(self, gate: Gate) -> None:
        self._folder = gate.folder
        self._waiting: dict[str, _Question] = {}
        try:
            _write_hook(gate)
            self._server = SocketServer(gate.socket, MAX_QUESTIONS)
        except OSError as exc:
            raise LaunchError(
                f"can't make the gate's socket in {gate.folder} ({exc}); set TMPDIR"
            ) from exc

    def shown_to(self, launch: Launch) -> Launch:
        """Return the launch with the gate in its sandbox, where no command can replace it."""
        python = (Path(sys.base_prefix), interpreter())
        return launch.model_copy(
            update={"visible": (*launch.visible, self._folder), "read": (*launch.read, *python)}
        )

    def close(self) -> None:
        self._server.close()

    async def serve(self, deliver: _Deliver) -> None:
        """Deliver each question as a record, until cancelled."""
        await self._server.serve(lambda hook: self._attend(hook, deliver))

    def take_reply(self, data: bytes) -> bool:
        """Pass the driver's reply to the hook that waits for it. Return False for other writes."""
        if not (reply := _REPLY.match(data)):
            return False
        if question := self._waiting.pop(reply[1].decode(), None):
            question.answer = _as_answer(data)
            question.wait.cancel()
        return True

    async def _attend(self, hook: ByteStream, deliver: _Deliver) -> None:
        answer = await self._hear(hook, deliver)
        with contextlib.suppress(*_HUNG_UP):
            await hook.send(answer)

    async def _hear(self, hook: ByteStream, deliver: _Deliver) -> bytes:
        """Put the hook's question to the driver, and return what to answer."""
        name = _ID_PREFIX + secrets.token_hex(16)
        try:
            with anyio.fail_after(_SECONDS_TO_ASK):
                lines = BufferedByteReceiveStream(hook)
                params = parse_record(await lines.receive_until(b"\n", MAX_QUESTION_BYTES))
            record = encode_frame({"id": name, "method": Gate.ASKS, "params": params})
        except anyio.DelimiterNotFound:
            return b"deny the call is larger than %d MiB" % (MAX_QUESTION_BYTES >> 20)
        except (*_HUNG_UP, RecursionError):
            params = None
        if params is None:
            return b"deny the gate takes one line that holds a JSON object"
        question = self._waiting[name] = _Question()
        with question.wait:
            deliver([record])
            with contextlib.suppress(*_HUNG_UP):
                await hook.receive()
        if self._waiting.pop(name, None):
            deliver([encode_frame({"method": Gate.LEFT, "params": {"requestId": name}})])
        return question.answer


class _Question:
    def __init__(self) -> None:
        self.wait = anyio.CancelScope()
        self.answer = b"deny the question was withdrawn"


def _as_answer(reply: bytes) -> bytes:
    match parse_record(reply):
        case {"result": {"decision": "allow"}}:
            return b"allow"
        case {"result": {"reason": str(reason)}} if reason.strip():
            return b"deny " + reason.encode()[:_MAX_REASON_BYTES].decode(errors="ignore").encode()
        case {"result": _}:
            return b"deny the call was denied"
    return b"deny meshkit's gate failed"


def _write_hook(gate: Gate) -> None:
    gate.folder.mkdir(mode=0o700)
    program = shutil.copyfile(Path(__file__).with_name("gate_hook.py"), gate.folder / "hook.py")
    command = shlex.join([str(interpreter()), "-I", "-S", str(program)])
    if libraries := os.environ.get("LD_LIBRARY_PATH"):  # Some builds of Python need it to start.
        command = f"LD_LIBRARY_PATH={shlex.quote(libraries)} {command}"
    # Providers block a call on exit code 2 with something on stderr, and on little else.
    script = f'{command} && exit 0\n[ $? = 1 ] || echo "meshkit\'s gate failed" >&2\nexit 2\n'
    (gate.folder / "ask").write_bytes(os.fsencode(script))
