"""The scripted model's HTTP server."""

import json
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any, TypedDict

from meshkit.testing._model import anthropic, gemini, openai_chat, openai_responses
from meshkit.testing._model.dialect import Answer, Dialect, HttpError, openai_error
from meshkit.testing._model.exchange import (
    ConnectionDropped,
    Failure,
    Json,
    ModelInput,
    RequestRefused,
    remember_in,
)
from meshkit.testing._model.failures import retry_after
from meshkit.testing._model.script import next_reply

_DIALECTS: tuple[Dialect, ...] = (anthropic, gemini, openai_chat, openai_responses)
# A client that learns of a break together with the text before it may discard that text unread.
_PAUSE_BEFORE_BREAK = 0.2


class ModelRequest(TypedDict):
    """One POST that the model was sent. Header names are in lower case."""

    path: str
    headers: dict[str, str]
    body: dict[str, Any]


@dataclass(frozen=True)
class ScriptedModel:
    """A running scripted model: where it listens, and what it was sent, oldest first."""

    url: str
    """The base URL, on loopback, under which it speaks every vendor's API."""
    requests: list[ModelRequest] = field(default_factory=list, repr=False)
    """Each request so far. The list grows while the model runs."""
    inputs: list[ModelInput] = field(default_factory=list, repr=False)
    """What each request gave the model, but for side requests, as for a title."""


@contextmanager
def scripted_model() -> Iterator[ScriptedModel]:
    """Serve a model on a free loopback port that does what the prompt's [[directives]] say."""
    with _Server() as server:
        # The argument is how long stopping may take.
        thread = threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True)
        thread.start()
        try:
            yield server.model
        finally:
            server.stopped = True
            server.shutdown()
            thread.join()


class _Server(ThreadingTCPServer):  # HTTPServer would look its own name up in DNS
    daemon_threads = True
    request_queue_size = 128

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.model = ScriptedModel(f"http://127.0.0.1:{self.server_address[1]}")
        self.stopped = False
        self.spent: set[str] = set()


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    disable_nagle_algorithm = True
    protocol_version = "HTTP/1.1"  # Only with chunks can a client tell a break from an end.
    may_break = False

    def handle(self) -> None:
        remember_in(self.server.spent)
        with suppress(ConnectionError):  # an interrupted provider hangs up at any point
            super().handle()

    def do_GET(self) -> None:
        self._send_json(404, openai_error(RequestRefused(404, "not scripted")))

    def do_POST(self) -> None:
        path = self.path.partition("?")[0]
        dialect = next((each for each in _DIALECTS if each.handles(path)), None)
        try:
            answer = self._answer(dialect, path)
        except RequestRefused as refusal:
            body = (dialect.error if dialect else openai_error)(refusal)
            answer = HttpError(refusal.status, body, retry_after(refusal.wait))
        except ConnectionDropped:
            self.close_connection = True
            return
        if isinstance(answer, HttpError):
            self._send_json(answer.status, answer.body, **answer.headers)
        elif isinstance(answer, dict):
            self._send_json(200, answer)
        else:
            self._send_events(answer)

    def log_message(self, format: str, *args: object) -> None:
        pass

    def end_headers(self) -> None:
        # Node takes a break in a connection that was to close for a malformed answer, and gives up.
        if not self.may_break:
            self.send_header("connection", "close")
        super().end_headers()

    def _answer(self, dialect: Dialect | None, path: str) -> Answer | HttpError:
        body = self._read_json()
        self.may_break = "[[break" in str(body)
        headers = {name.lower(): value for name, value in self.headers.items()}
        self.server.model.requests.append(ModelRequest(path=self.path, headers=headers, body=body))
        if dialect is None:
            raise RequestRefused(404, "not scripted")
        try:
            if fixed := dialect.aside(path, body):
                return fixed
            self.server.model.inputs.append(sent := dialect.read(path, body))
            return dialect.answer(path, body, next_reply(sent))
        except Failure as failure:
            return dialect.failure(failure, sent.model)
        except (AttributeError, LookupError, TypeError, ValueError) as exc:
            raise RequestRefused(
                400, f"the request does not have this API's shape: {exc!r}"
            ) from exc

    def _read_json(self) -> Json:
        try:
            body = json.loads(b"".join(self._read_body()) or "{}")
        except ValueError as exc:
            raise RequestRefused(400, f"send the request as uncompressed JSON: {exc}") from exc
        if not isinstance(body, dict):
            raise RequestRefused(400, "send the request as a JSON object")
        return body

    def _read_body(self) -> Iterator[bytes]:
        if self.headers.get("transfer-encoding") != "chunked":
            yield self.rfile.read(int(self.headers.get("content-length", 0)))
            return
        while size := int(self.rfile.readline(), 16):
            yield self.rfile.read(size)
            self.rfile.readline()
        self.rfile.readline()

    def _send_json(self, status: int, body: Json, /, **headers: str) -> None:
        data = json.dumps(body).encode()
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def _send_events(self, events: Iterator[bytes]) -> None:
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.send_header("transfer-encoding", "chunked")
        self.end_headers()
        try:
            for event in events:
                if self.server.stopped:
                    break
                self._send_chunk(event)
        except ConnectionDropped:
            time.sleep(_PAUSE_BEFORE_BREAK)
            self.close_connection = True
        else:
            self._send_chunk(b"")

    def _send_chunk(self, data: bytes) -> None:
        self.wfile.write(b"%x\r\n%b\r\n" % (len(data), data))
