"""The tools that really act: the shell, files and MCP servers."""

import contextlib
import json
import os
import signal
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from .wire import Json, encode, new_id

_MOST_OUTPUT = 1024 * 1024


class Failure(Exception):
    """The step can't be done."""


class Result(NamedTuple):
    output: str
    status: str = "completed"
    exit_code: int | None = None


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


def run(command: str, interruption: Interruption) -> Result:
    # A file, since a child left in the background would hold a pipe open.
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(
            ["/bin/sh", "-c", command],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            process_group=0,
        )
        with interruption.killing(process):
            code = process.wait()
        text = os.pread(output.fileno(), _MOST_OUTPUT, 0).decode(errors="replace")
    return Result(text, "failed" if code else "completed", code)


def read(path: str) -> Result:
    with Path(path).open(encoding="utf-8", errors="replace") as file:
        return Result(file.read(_MOST_OUTPUT))


def write(path: str, content: str) -> Result:
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(content, encoding="utf-8")
    return Result(f"Wrote {path}")


class McpServer:
    """A server on stdio. It starts at first use, and again if it has ended."""

    def __init__(self, name: str, settings: Json) -> None:
        self.name = name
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
        text = "\n".join(block["text"] for block in result.get("content", ()) if "text" in block)
        return Result(text, "failed" if result.get("isError") else "completed")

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
        hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
        self._request("initialize", hello, interruption)
        _send(process, {"method": "notifications/initialized"})
        return process

    def _exchange(self, process: subprocess.Popen[bytes], method: str, params: Json) -> Any:
        key = new_id("request")
        _send(process, {"id": key, "method": method, "params": params})
        for line in process.stdout or ():
            with contextlib.suppress(ValueError):
                match json.loads(line):
                    case {"id": answered, "result": result} if answered == key:
                        return result
                    case {"id": answered, "error": {"message": message}} if answered == key:
                        raise Failure(f"the MCP server {self.name} refused {method}: {message}")
        raise EOFError("it ended without an answer")


def _send(process: subprocess.Popen[bytes], frame: Json) -> None:
    assert process.stdin is not None
    process.stdin.write(encode(frame))
    process.stdin.flush()
