"""Signing the real Codex in, with dummy tokens and a stand-in for the vendor."""

import base64
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

import meshkit as mk
from tests.adapters.codex.app_server import app_server
from tests.adapters.codex.steps import configure, put
from tests.support import require_sandbox

ACCOUNT = {"https://api.openai.com/auth": {"chatgpt_plan_type": "pro", "chatgpt_account_id": "a"}}


def token(**claims):
    return f"e30.{base64.urlsafe_b64encode(json.dumps(claims).encode()).decode().strip('=')}.x"


def tokens(number, expires=4_000_000_000):
    return {
        "id_token": token(email="someone@example.com", **ACCOUNT),
        "access_token": token(exp=expires, number=number),
        "refresh_token": f"refresh-{number}",
    }


class Refreshes(BaseHTTPRequestHandler):
    """Takes each refresh token once."""

    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"])).decode()
        if fresh := f"refresh-{self.server.issued}" in body:
            self.server.issued += 1
        spent = {"error": {"code": "refresh_token_reused"}}
        self.send_response(200 if fresh else 401)
        self.end_headers()
        self.wfile.write(json.dumps(tokens(self.server.issued) if fresh else spent).encode())

    def do_GET(self):
        self.send_error(404)

    def log_message(self, *_):
        pass


@pytest.fixture
def vendor(codex):
    with HTTPServer(("127.0.0.1", 0), Refreshes) as server:
        server.issued = 0
        url = f"http://127.0.0.1:{server.server_port}"
        codex.env["CODEX_REFRESH_TOKEN_URL_OVERRIDE"] = f"{url}/oauth/token"
        configure(codex, f'chatgpt_base_url = "{codex.model.url}"')
        configure(codex, features="enable_request_compression = false")
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        yield server
        server.shutdown()


def require_account(codex):
    config = codex.home / ".codex/config.toml"
    key = 'env_key = "SCRIPTED_API_KEY"'
    config.write_text(config.read_text().replace(key, "requires_openai_auth = true"))


def status(codex, **env):
    return mk.provider_status("codex", **codex.program | {"env": codex.env | env}).sign_in


def bearer(codex):
    request = next(r for r in reversed(codex.model.requests) if r["path"].endswith("/responses"))
    return request["headers"]["authorization"].removeprefix("Bearer ")


def test_sign_in_states(codex):
    assert status(codex) == mk.SignIn("authenticated", "key", "the model provider scripted")
    assert "needs SCRIPTED_API_KEY" in status(codex, SCRIPTED_API_KEY="").detail

    require_account(codex)
    assert status(codex).state == "unauthenticated"
    with pytest.raises(mk.ProviderSignedOut, match="meshkit login codex"), codex.connect():
        pass

    put(auth := codex.home / ".codex/auth.json", {"OPENAI_API_KEY": "sk-dummy-key-for-a-test"})
    assert status(codex) == mk.SignIn("authenticated", "key")
    put(auth, {"tokens": tokens(0), "last_refresh": "2999-01-01T00:00:00Z"})
    assert status(codex).method == "subscription"


@pytest.mark.parametrize(
    ("sandbox", "folder"), [("require", "dotfiles"), ("require", "."), ("off", "dotfiles")]
)
def test_a_refresh_through_a_linked_file_leaves_codex_signed_in(codex, vendor, sandbox, folder):
    require_sandbox()
    require_account(codex)
    expired = tokens(0, expires=1) | {"account_id": "a"}
    real = codex.home / folder / "codex-auth.json"
    put(real, {"tokens": expired, "last_refresh": "2020-01-01T00:00:00Z"})
    (link := codex.home / ".codex/auth.json").symlink_to(real)
    neighbours = [real.with_name("token"), real.with_name("keys") / "key"]
    for file in neighbours:
        put(file, "hidden-word")
    with codex.connect(sandbox=sandbox, approvals="allow") as agent:
        assert agent.send(f"[[run cat {' '.join(map(str, neighbours))}]]").wait().text == "done"
    assert ("hidden-word" in str(codex.model.requests)) == (sandbox == "off")
    assert (vendor.issued, bearer(codex)) == (1, tokens(1)["access_token"])
    assert link.is_symlink()

    with app_server(codex) as request:
        assert request("getAuthStatus", refreshToken=True)["authMethod"] == "chatgpt"
    assert json.loads(real.read_text())["tokens"]["refresh_token"] == "refresh-2"


def test_a_link_that_an_agent_made_opens_no_folder(codex):
    require_sandbox()
    put(real := codex.home / "private/auth.json", {"tokens": tokens(0)})
    for command in f"ln -s {real} ~/.codex/auth.json", f"touch {real.parent}/made":
        with codex.connect(approvals="allow") as agent:
            agent.send(f"[[run {command}]]").wait()
    assert (codex.home / ".codex/auth.json").is_symlink()
    assert list(real.parent.iterdir()) == [real]


@pytest.mark.parametrize("stored", [None, {"OPENAI_API_KEY": "sk-stored"}])
def test_the_key_in_the_variable_is_used_and_never_stored(codex, stored):
    require_account(codex)
    if stored:
        put(codex.home / ".codex/auth.json", stored)
    assert status(codex, CODEX_API_KEY="sk-passing").state == "authenticated"
    with codex.connect(env={"CODEX_API_KEY": "sk-passing"}) as agent:
        assert agent.send("hi").wait().text == "done"
    assert bearer(codex) == "sk-passing"
    files = [path for path in codex.home.rglob("*") if path.is_file() and not path.is_symlink()]
    assert [path for path in files if b"sk-passing" in path.read_bytes()] == []
    auth = codex.home / ".codex/auth.json"
    assert (json.loads(auth.read_text()) if auth.exists() else None) == stored


@pytest.mark.parametrize("network", ["open", []])
def test_a_hidden_keyring_is_named_with_a_remedy_that_works(codex, network):
    require_sandbox()
    require_account(codex)
    configure(codex, 'cli_auth_credentials_store = "keyring"')
    with pytest.raises(mk.ProviderSignedOut, match=r"desktop keyring.* or set CODEX_API_KEY"):
        codex.connect(network=network).__enter__()
    with codex.connect(network=network, env={"CODEX_API_KEY": "sk-passing"}) as agent:
        assert agent.send("hi").wait().text == "done"
