"""The far end of a webhook channel. It signs and verifies with the standard's own library."""

import json
import threading
import time
import uuid
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

import httpx
from standardwebhooks import Webhook

from tests.support import wait_until


class Attempt(NamedTuple):
    headers: dict
    body: bytes
    status: int
    at: float


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        status = self.server.statuses.pop(0) if self.server.statuses else self.server.status
        self.server.attempts.append(Attempt(dict(self.headers), body, status, time.monotonic()))
        self.send_response(status)
        self.send_header("location", "/elsewhere")
        self.end_headers()

    def log_message(self, *_):
        pass


class Receiver(ThreadingHTTPServer):
    """It answers with each of `statuses`, and after those with `status`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/replies"
        self.attempts, self.statuses, self.status = [], [], 200

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def texts_through(self, last):
        """The texts that it accepted, once this one is among them."""

        def texts():
            return [json.loads(one.body)["text"] for one in self.attempts if one.status == 200]

        wait_until(lambda: last in texts())
        return texts()


class Channel:
    def __init__(self, api, project, receiver, name="chat", **settings):
        body = {"name": name, "project": project, "replyUrl": receiver.url, **settings}
        self.api, self.name = api, name
        self.secret = api.ok("POST", "/v1/webhooks", body)["secret"]

    def sign(self, fields, *, id=None, age=0):
        body, id = json.dumps(fields), id or uuid.uuid4().hex
        at = datetime.fromtimestamp(int(time.time()) - age, UTC)
        headers = {
            "webhook-id": id,
            "webhook-timestamp": str(int(at.timestamp())),
            "webhook-signature": Webhook(self.secret).sign(id, at, body),
        }
        return headers, body

    def post(self, headers, body):
        url = f"{self.api.url}/v1/webhooks/{self.name}/messages"
        return httpx.post(url, headers=headers, content=body, verify=False, timeout=30)

    def send(self, text, id=None, **fields):
        reply = self.post(*self.sign({"text": text, **fields}, id=id))
        assert reply.status_code == 202, reply.text
        return reply.json()
