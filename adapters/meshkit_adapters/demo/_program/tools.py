"""The tools that really act: the shell, files and MCP servers."""

import base64
import codecs
import contextlib
import json
import os
import signal
import subprocess
import tempfile
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from .wire import Json, Wire, encode, new_id

_MOST_OUTPUT = 1024 * 1024
_PICTURES = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".gif": "gif", ".webp": "webp"}


class Failure(Exception):
    """The step can't be done. `details` go into the frame that ends the turn."""

    def __init__(self, cause: str, **details: object) -> None:
        super().__init__(cause)
        self.details = details


class Result(NamedTuple):
    output: str
    status: str = "completed"
    exit_code: int | None = None
    images: tuple[tuple[str, str], ...] = ()
    """The media type and base64 text of each."""


class Interruption(threading.Event):
    """Setting it also kills the process that is being waited for."""

    _process: subprocess.Popen[bytes] | None = None

    def set(self) -> None:
        super().set()
        if process := self._process:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)

    @contextlib.contextmanager
    def killing(self, process: subprocess.Popen[bytes]) -> Iterator[None]:
        self._process = process
        if self.is_set():
            self.set()
        try:
            yield
        finally:
            self._process = None


def run(command: str, interruption: Interruption, show: Callable[[str], None]) -> Result:
    # A file, since a child left in the background would hold a pipe open.
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(
            ["/bin/sh", "-c", command],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            process_group=0,
        )
        decode, shown = codecs.getincrementaldecoder("utf-8")("replace").decode, 0
        with interruption.killing(process):
            while (code := _exit_code(process)) is None:
                if new := os.pread(output.fileno(), _MOST_OUTPUT - shown, shown):
                    shown += len(new)
                    show(decode(new))
        text = os.pread(output.fileno(), _MOST_OUTPUT, 0).decode(errors="replace")
    return Result(text, "failed" if code else "completed", code)


def _exit_code(process: subprocess.Popen[bytes]) -> int | None:
    with contextlib.suppress(subprocess.TimeoutExpired):
        return process.wait(0.1)
    return None


def read(path: str) -> Result:
    file = Path(path)
    if (kind := _PICTURES.get(file.suffix)) and file.stat().st_size <= _MOST_OUTPUT:
        return Result("", images=((f"image/{kind}", base64.b64encode(file.read_bytes()).decode()),))
    with file.open(encoding="utf-8", errors="replace") as opened:
        return Result(opened.read(_MOST_OUTPUT))


def text_before(path: str) -> str | None:
    """The text of a file that is about to change, if it is an ordinary one."""
    with contextlib.suppress(OSError, ValueError):
        if (file := Path(path)).is_file() and file.stat().st_size <= _MOST_OUTPUT:
            return file.read_bytes().decode(errors="replace")
    return None


def write(path: str, content: str) -> Result:
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(content, encoding="utf-8")
    return Result(f"Wrote {path}")


def edit(path: str, old: str, new: str) -> Result:
    if not old or old not in (text := Path(path).read_bytes().decode()):
        raise Failure(f"{path} doesn't hold {old!r}")
    Path(path).write_bytes(text.replace(old, new, 1).encode())
    return Result(f"Edited {path}")


def delete(path: str) -> Result:
    Path(path).unlink()
    return Result(f"Deleted {path}")


def move(path: str, to: str) -> Result:
    Path(path).rename(to)
    return Result(f"Moved {path} to {to}")


class McpServer:
    """A server on stdio. It starts at first use, and again if it has ended."""

    def __init__(self, name: str, settings: Json, wire: Wire) -> None:
        self.name = name
        self._wire = wire
        self._settings = settings
        self._process: subprocess.Popen[bytes] | None = None
        self._lock = threading.RLock()

    def tools(self, interruption: Interruption) -> list[str]:
        names: list[str] = []
        params: Json = {}
        while True:
            page = self._request("tools/list", params, interruption)
            names += [tool["name"] for tool in page["tools"]]
            if not page.get("nextCursor"):
                return names
            params = {"cursor": page["nextCursor"]}

    def call(self, tool: str, arguments: Json, interruption: Interruption) -> Result:
        result = self._request("tools/call", {"name": tool, "arguments": arguments}, interruption)
        blocks = result.get("content", ())
        text = "\n".join(block["text"] for block in blocks if "text" in block)
        images = tuple((b["mimeType"], b["data"]) for b in blocks if b.get("type") == "image")
        return Result(text, "failed" if result.get("isError") else "completed", images=images)

    def _request(self, method: str, params: Json, interruption: Interruption) -> Any:
        with self._lock:
            try:
                process = self._process or self._start(interruption)
                with interruption.killing(process):
                    return self._exchange(process, method, params)
            except (OSError, EOFError) as exc:
                self._process = None
                raise Failure(f"the MCP server {self.name} failed: {exc}") from exc

    def _start(self, interruption: Interruption) -> subprocess.Popen[bytes]:
        self._process = process = subprocess.Popen(
            [self._settings["command"], *self._settings["args"]],
            env=os.environ | self._settings["env"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            process_group=0,
        )
        client = {"name": "meshkit-demo", "version": "1"}
        hello: Json = {"protocolVersion": "2025-06-18", "clientInfo": client}
        hello["capabilities"] = {"elicitation": {}}
        self._request("initialize", hello, interruption)
        _send(process, {"method": "notifications/initialized"})
        return process

    def _exchange(self, process: subprocess.Popen[bytes], method: str, params: Json) -> Any:
        key = new_id("request")
        _send(process, {"id": key, "method": method, "params": params})
        for line in process.stdout or ():
            with contextlib.suppress(ValueError):
                match json.loads(line):
                    case {"id": asked, "method": "elicitation/create", "params": form}:
                        message, schema = form.get("message", ""), form.get("requestedSchema")
                        filled = self._wire.ask("form", message=message, schema=schema)
                        _send(process, {"id": asked, "result": filled})
                    case {"id": answered, "result": result} if answered == key:
                        return result
                    case {"id": answered, "error": {"message": message}} if answered == key:
                        raise Failure(f"the MCP server {self.name} refused {method}: {message}")
        raise EOFError("it ended without an answer")


def _send(process: subprocess.Popen[bytes], frame: Json) -> None:
    assert process.stdin is not None
    process.stdin.write(encode(frame))
    process.stdin.flush()
