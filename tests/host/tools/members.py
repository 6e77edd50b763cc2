"""A running member, and plain HTTP over the socket with its token."""

import httpx

from meshkit_host._relay.relay import socket_address
from meshkit_host._tools.table import TOOLS
from tests.host.hosting import PATIENCE

PREFIX = "/v1/internal/native-agent"


class Member:
    def __init__(self, team, member_id):
        self.team, self.id = team, member_id
        self.shared, self.session = team.folder / "shared", team.folder / "sessions" / team.id
        self.private = team.folder / "runtime" / team.id / member_id

    def start(self):
        assert self.team.say(f"@{self.id} [[say Here]]") == ["Here"]
        self.runtime = self.team.runtime(self.id)
        self.token = (self.private / ".token").read_text().strip()
        return self

    @property
    def headers(self):
        return {"authorization": f"Bearer {self.token}", "x-monad-mesh-session-id": self.runtime.id}

    @property
    def environment(self):
        return {
            "MONAD_SERVER_URL": f"unix://{self.socket}",
            "MONAD_MESH_SESSION_ID": self.runtime.id,
            "MONAD_AGENT_TOKEN_FILE": str(self.private / ".token"),
        }

    @property
    def socket(self):
        return self.team.api.inside(lambda host: host.cluster.socket_file)

    def request(self, method, path, body=None, headers=()):
        with socket_address(self.socket) as address:
            transport = httpx.HTTPTransport(uds=address, verify=False)
            with httpx.Client(transport=transport, timeout=PATIENCE) as client:
                sent = self.headers | dict(headers)
                return client.request(method, f"http://localhost{path}", json=body, headers=sent)

    def attempt(self, tool, /, headers=(), **arguments):
        method = TOOLS[tool].method
        body = arguments if method == "POST" else None
        return self.request(method, PREFIX + TOOLS[tool].path, body, headers)

    def call(self, tool, /, **arguments):
        __tracebackhide__ = True
        reply = self.attempt(tool, **arguments)
        assert reply.is_success, reply.text
        return reply.json()


def started(team, name, **settings):
    return Member(team, team.add(name, **settings)).start()
