"""A program under a network limit, against loopback servers that these tests start."""

import contextlib
import json
import os
import shlex
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest

import meshkit as mk
from meshkit._system.network import namespace, proxy, routes
from tests.adapters.real import Real, of_kind
from tests.support import require_sandbox

PRELUDE = """
import os, socket, urllib.error, urllib.request

def get(url, data=None, **headers):
    try:
        return urllib.request.urlopen(urllib.request.Request(url, data, headers)).read().decode()
    except urllib.error.HTTPError as error:
        return error.code
    except OSError:
        return "unreachable"

def call_proxy():
    return socket.create_connection(("127.0.0.1", int(os.environ["https_proxy"].split(":")[2])))

def raw(text):
    with call_proxy() as connection:
        connection.sendall(text.encode())
        return connection.makefile().read()

def tunnel(host):
    return raw(f"CONNECT {host} HTTP/1.1\\r\\nHost: x\\r\\n\\r\\nGET /inner HTTP/1.0\\r\\n\\r\\n")
"""


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.seen.append((self.command, self.path, self.headers))
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(body or b"served")

    do_POST = do_GET

    def do_CONNECT(self):
        self.do_GET()
        self.rfile.readline()

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.seen, server.address = [], f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(autouse=True)
def looked_up(monkeypatch):
    """Every name leads to loopback, but those that only an upstream proxy would know."""
    require_sandbox()
    names = []

    async def resolve(name):
        names.append(name)
        if name.startswith("remote."):
            raise socket.gaierror
        return ["127.0.0.1"]

    monkeypatch.setattr(routes, "resolve", resolve)
    return names


@pytest.fixture
def limited(tmp_path):
    """Have the demo agent run some Python, and give its `result` and the warnings."""

    def run(network, code, **options):
        save = "import json; json.dump(result, open('result', 'w'))"
        (tmp_path / "script.py").write_text(f"{PRELUDE}\n{code}\n{save}")
        options = {"cwd": tmp_path, "approvals": "allow", "network": network, **options}
        with mk.connect_sync("demo", **options) as agent:
            events = list(agent.send(f"[[run {shlex.quote(sys.executable)} -S script.py]]"))
        assert (tmp_path / "result").exists(), of_kind(events, "tool-result")
        return json.loads((tmp_path / "result").read_text()), warnings_in(events)

    return run


def warnings_in(events):
    return [e.text for e in events if e.diagnostic and "network limit" in (e.text or "")]


def test_allowed_hosts_answer_and_others_are_refused_and_named_once(limited, server, looked_up):
    port = server.server_port
    code = f"""result = [
        get("http://a.good.test:{port}/path?q=1", Host="bad.test"),
        len(get("http://a.good.test:{port}/", b"x" * 3_000_000)),
        tunnel("a.good.test:{port}")[-6:],
        get("http://bad.test:{port}/private-path"),
        tunnel("bad.test:{port}")[:12],
    ]"""
    result, warnings = limited(["*.good.test", server.address], code, env={"no_proxy": "unrelated"})
    assert result == ["served", 3_000_000, "served", 403, "HTTP/1.1 403"]
    assert warnings == ["the network limit refused bad.test"]
    assert [path for _, path, _ in server.seen] == ["/path?q=1", "/", "/inner"]
    assert server.seen[0][2]["Host"] == f"a.good.test:{port}"
    assert "bad.test" not in looked_up


def test_an_allowed_name_cannot_lead_to_an_unlisted_loopback_server(limited, server):
    code = f"result = get('http://good.test:{server.server_port}')"
    result, [warning] = limited(["good.test"], code, env={"NO_PROXY": "*", "no_proxy": "*"})
    assert (result, server.seen) == (403, [])
    assert "good.test, which resolves to a local or private address" in warning


@pytest.mark.parametrize(
    ("listed", "expected"),
    [
        ("other.test", "unreachable"),
        ("127.0.0.1:{}", "served"),
        ("localhost:{}", "served"),
        ("127.0.0.1", "served"),
    ],
)
def test_the_real_loopback_needs_listing_and_the_agents_own_works(
    limited, server, listed, expected
):
    code = f"""
import http.server, threading
own = http.server.HTTPServer(("127.0.0.1", 0), http.server.BaseHTTPRequestHandler)
threading.Thread(target=own.serve_forever, daemon=True).start()
result = [get("http://{server.address}"), get(f"http://localhost:{{own.server_port}}")]
"""
    assert limited([listed.format(server.server_port)], code) == ([expected, 501], [])


def test_the_users_proxy_carries_allowed_hosts_alone_and_its_password_stays_out(limited, server):
    code = """result = [
        get("http://remote.test/a"), tunnel("remote.test:443")[-6:], get("http://remote.bad.test"),
        get("http://local.test"), "sesame" in str(os.environ),
    ]"""
    env = dict.fromkeys(["http_proxy", "HTTPS_PROXY"], f"http://me:sesame@{server.address}")
    result, _ = limited(["remote.test", "local.test"], code, env=env)
    assert result == ["served", "served", 403, 403, False]
    assert [
        (method, path, headers["Proxy-Authorization"]) for method, path, headers in server.seen
    ] == [
        ("GET", "http://remote.test/a", "Basic bWU6c2VzYW1l"),
        ("CONNECT", "remote.test:443", "Basic bWU6c2VzYW1l"),
    ]


def test_a_socks_proxy_is_refused_at_launch(limited):
    with pytest.raises(mk.InvalidOption, match="ALL_PROXY"):
        limited([], "", env={"ALL_PROXY": "socks5://127.0.0.1:1"})


def test_bad_requests_are_declined_and_reports_are_bounded(limited):
    code = r"""
requests = [
    "nonsense\r\n\r\n",
    "GET / HTTP/1.1\r\nHost: a.test\r\n\r\n",
    "CONNECT a.test HTTP/1.1\r\nHost: x\r\n\r\n",
    "GET http://a.test/ HTTP/1.1\r\nHost: x\r\nLong: " + "x" * 100_000 + "\r\n\r\n",
    "HEAD http://0.test/ HTTP/1.1\r\nHost: x\r\n\r\n",
]
result = [raw(text)[9:12] for text in requests], list({get(f"http://{n}.test") for n in range(40)})
"""
    result, warnings = limited([], code)
    assert result == [["400", "400", "400", "431", "403"], [403]]
    assert len(warnings) == 21
    assert "more hosts" in warnings[-1]


def test_connections_past_the_bound_wait_their_turn(limited, monkeypatch):
    monkeypatch.setattr(proxy, "_CONNECTIONS", 2)
    code = r"""
import select
first, second, third = (call_proxy() for _ in range(3))
third.sendall(b"nonsense\r\n\r\n")
early = select.select([third], [], [], 0.3)[0]
first.close()
result = [len(early), third.recv(12).decode()]
"""
    assert limited([], code)[0] == [0, "HTTP/1.1 400"]


def test_a_visible_socket_connects_and_a_system_services_does_not(limited, monkeypatch):
    home, run = Path(os.environ["MONAD_HOME"]), Path.home() / "run"
    monkeypatch.setattr(namespace, "_RUN", run)
    paths = [home / "sock", run / "docker.sock"]
    code = f"""result = []
for folder, name in {[(str(path.parent), path.name) for path in paths]}:
    path = f"/proc/self/fd/{{os.open(folder, os.O_RDONLY)}}/{{name}}"
    result.append(socket.socket(socket.AF_UNIX).connect_ex(path) == 0)
"""
    with contextlib.ExitStack() as stack:
        for path in paths:
            path.parent.mkdir()
            with contextlib.chdir(path.parent):
                stack.enter_context(socket.create_server(path.name, family=socket.AF_UNIX))
        assert limited([], code, visible=paths[:1], read=[run])[0] == [True, False]
        assert limited("open", code, visible=paths[:1], read=[run])[0] == [True, True]


def test_the_command_line_takes_hosts_and_shows_a_refusal(server, tmp_path):
    code = f"open('result', 'w').write(get('http://{server.address}')); get('http://bad.test')"
    (tmp_path / "script.py").write_text(PRELUDE + code)
    prompt = f"[[run {shlex.quote(sys.executable)} -S script.py]]"
    command = [sys.executable, "-m", "meshkit_host.cli", "run", "demo", prompt, "--approve", "all"]
    done = subprocess.run(
        [*command, "--allow-host", server.address], cwd=tmp_path, capture_output=True, text=True
    )
    assert "the network limit refused bad.test" in done.stderr
    assert (tmp_path / "result").read_text() == "served"


@pytest.mark.anyio
@pytest.mark.parametrize(
    "anyio_backend", [("asyncio", {"use_uvloop": True}), "trio"], ids=["uvloop", "trio"]
)
async def test_the_proxy_serves_on_other_loops(anyio_backend, server, tmp_path):
    code = f"print(get('http://{server.address}'), tunnel('{server.address}')[-6:], get('http://no.test'))"
    (tmp_path / "script.py").write_text(PRELUDE + code)
    options = {"cwd": tmp_path, "approvals": "allow", "network": [server.address]}
    async with mk.connect("demo", **options) as agent:
        turn = await agent.send(f"[[run {shlex.quote(sys.executable)} -S script.py]]")
        events = [event async for event in turn]
    assert "served served 403" in of_kind(events, "tool-result")[0].tool.output


@pytest.mark.parametrize("provider", ["claude-code", "codex", "pi"])
def test_a_real_program_reaches_its_model_through_the_proxy_and_nothing_else(
    provider, tmp_path, scripted_model, server, looked_up
):
    # By name, since loopback would be reached without the proxy variables.
    named = SimpleNamespace(url=scripted_model.url.replace("127.0.0.1", "model.test"))
    real = Real(provider, tmp_path, named)
    code = f"print(get('http://{server.address}'), get('http://bad.test'))"
    (real.cwd / "script.py").write_text(PRELUDE + code)
    model_address = scripted_model.url.removeprefix("http://")
    with real.connect(network=[model_address], approvals="allow") as agent:
        events = list(agent.send(f"[[run {shlex.quote(sys.executable)} -S script.py]]"))
    assert "unreachable 403" in str(of_kind(events, "tool-result")[0].tool.output)
    assert "the network limit refused bad.test" in warnings_in(events)
    assert "model.test" in looked_up
    assert server.seen == []
