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
from meshkit.testing._model.dialect import Answer, Dialect, Json, openai_error
from meshkit.testing._model.script import Refusal, StreamBroken, broken_texts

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
        self.broken_texts: set[str] = set()


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    disable_nagle_algorithm = True
    protocol_version = "HTTP/1.1"  # Only with chunks can a client tell a break from an end.

    def handle(self) -> None:
        broken_texts.set(self.server.broken_texts)
        with suppress(ConnectionError):  # an interrupted provider hangs up at any point
            super().handle()

    def do_GET(self) -> None:
        self._send_json(404, openai_error(Refusal(404, "not scripted")))

    def do_POST(self) -> None:
        path = self.path.partition("?")[0]
        dialect = next((each for each in _DIALECTS if each.handles(path)), None)
        try:
            answer = self._answer(dialect, path)
        except Refusal as refusal:
            self._send_json(refusal.status, (dialect.error if dialect else openai_error)(refusal))
            return
        if isinstance(answer, dict):
            self._send_json(200, answer)
        else:
            self._send_events(answer)

    def log_message(self, format: str, *args: object) -> None:
        pass

    def end_headers(self) -> None:
        self.send_header("connection", "close")
        super().end_headers()

    def _answer(self, dialect: Dialect | None, path: str) -> Answer:
        body = self._read_json()
        headers = {name.lower(): value for name, value in self.headers.items()}
        self.server.model.requests.append(ModelRequest(path=self.path, headers=headers, body=body))
        if dialect is None:
            raise Refusal(404, "not scripted")
        try:
            return dialect.answer(path, body)
        except (AttributeError, LookupError, TypeError) as exc:
            raise Refusal(400, f"the request does not have this API's shape: {exc!r}") from exc

    def _read_json(self) -> Json:
        try:
            body = json.loads(b"".join(self._read_body()) or "{}")
        except ValueError as exc:
            raise Refusal(400, f"send the request as uncompressed JSON: {exc}") from exc
        if not isinstance(body, dict):
            raise Refusal(400, "send the request as a JSON object")
        return body

    def _read_body(self) -> Iterator[bytes]:
        if self.headers.get("transfer-encoding") != "chunked":
            yield self.rfile.read(int(self.headers.get("content-length", 0)))
            return
        while size := int(self.rfile.readline(), 16):
            yield self.rfile.read(size)
            self.rfile.readline()
        self.rfile.readline()

    def _send_json(self, status: int, body: Json) -> None:
        data = json.dumps(body).encode()
        self.send_response(status)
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
        except StreamBroken:
            time.sleep(_PAUSE_BEFORE_BREAK)
        else:
            self._send_chunk(b"")

    def _send_chunk(self, data: bytes) -> None:
        self.wfile.write(b"%x\r\n%b\r\n" % (len(data), data))
