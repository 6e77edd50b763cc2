"""Stands in for a vendor whose refresh tokens work once, in front of the scripted model."""

import json
import ssl
import subprocess
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

import httpx

HOSTS = ("platform.claude.com", "api.anthropic.com", "oauth2.googleapis.com")


class Vendor(ThreadingHTTPServer):
    """Only `access-N` and `refresh-N` are valid, where N is the number of refreshes so far.

    It is also an HTTPS proxy that answers for `HOSTS` itself, since a program may not let its
    token's address be changed.
    """

    def __init__(self, model, folder):
        super().__init__(("127.0.0.1", 0), Handler)
        self.model, self.refreshes, self.quota = model, 0, {}
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self.certificate, key = folder / "vendor.pem", folder / "vendor.key"
        names = f"subjectAltName={','.join(f'DNS:{host}' for host in HOSTS)}"
        make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
        files = ["-addext", names, "-keyout", key, "-out", self.certificate]
        subprocess.run([*make.split(), *files], check=True, capture_output=True)
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.tls.load_cert_chain(self.certificate, key)

    def limit_quota(self, status, resets):
        """Say in each later answer how a subscription's five hours stand, as Anthropic does."""
        at = str(int(resets.timestamp()))
        window = {"5h-utilization": "0.95", "5h-reset": at, "5h-surpassed-threshold": "0.9"}
        self.quota = {"status": status, "reset": at, "representative-claim": "five_hour", **window}


@contextmanager
def token_vendor(model, folder):
    with Vendor(model, folder) as vendor:
        threading.Thread(target=vendor.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield vendor
        finally:
            vendor.shutdown()


class Handler(BaseHTTPRequestHandler):
    def do_CONNECT(self):
        self.send_response(200)
        self.end_headers()
        with (
            suppress(OSError),
            self.server.tls.wrap_socket(self.request, server_side=True) as inner,
        ):
            Handler(inner, self.client_address, self.server)

    def do_GET(self):
        self.answer(404, b"{}")

    def do_POST(self):
        vendor, body = self.server, self.rfile.read(int(self.headers["content-length"] or 0))
        if self.path.endswith("/token"):
            self.refresh(json.loads(body) if body[:1] == b"{" else dict(parse_qsl(body.decode())))
        elif self.headers["authorization"] != f"Bearer access-{vendor.refreshes}":
            self.answer(401, b'{"error": {"type": "authentication_error", "message": "expired"}}')
        elif self.path == "/tokeninfo" or self.path.startswith("/v1internal:"):
            self.code_assist(self.path.partition(":")[2], body)
        else:
            reply = httpx.post(vendor.model.url + self.path, content=body, trust_env=False)
            self.answer(reply.status_code, reply.content, reply.headers["content-type"])

    def code_assist(self, method, body):
        """Answer as Google's service for a signed-in Gemini does: it wraps the model's API."""
        if not method.startswith("streamGenerateContent"):
            account = {"currentTier": {"id": "standard-tier"}, "cloudaicompanionProject": "project"}
            self.answer(200, json.dumps(account | {"scope": "all", "expires_in": 3600}).encode())
            return
        asked = json.loads(body)
        url = f"{self.server.model.url}/v1beta/models/{asked['model']}:{method}"
        lines = httpx.post(url, json=asked["request"], trust_env=False).text.splitlines()
        pieces = (line.removeprefix("data:") for line in lines if line.startswith("data:"))
        wrapped = "".join(f'data: {{"response": {piece}}}\n\n' for piece in pieces)
        self.answer(200, wrapped.encode(), "text/event-stream")

    def refresh(self, grant):
        vendor = self.server
        if grant["refresh_token"] != f"refresh-{vendor.refreshes}":
            self.answer(400, b'{"error": "invalid_grant"}')
            return
        vendor.refreshes += 1
        tokens = {f"{kind}_token": f"{kind}-{vendor.refreshes}" for kind in ("access", "refresh")}
        about = {"expires_in": 3600, "token_type": "Bearer", "scope": "user:inference user:profile"}
        self.answer(200, json.dumps(tokens | about).encode())

    def answer(self, status, body, kind="application/json"):
        self.send_response(status)
        for name, value in self.server.quota.items():
            self.send_header(f"anthropic-ratelimit-unified-{name}", value)
        self.send_header("content-type", kind)
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
