import re
import stat

import httpx
import pytest

import meshkit as mk
from meshkit_host._api.routing import router
from meshkit_host._base.permissions import Caller, Permission
from tests.host.hosting import in_thread, refusal
from tests.host.tools.members import PREFIX


def operations(api):
    """Without the agents' tools, which take a runtime's token and have refusals of their own."""
    paths = api.ok("GET", "/openapi.json")["paths"]
    found = [
        (method, re.sub(r"{\w+}", "x", path), operation["x-permission"])
        for path, methods in paths.items()
        for method, operation in methods.items()
        if operation.get("security") != [] and not path.startswith(PREFIX)
    ]
    assert len(found) > 50
    return found


def test_every_route_needs_the_token_before_it_reads_a_body(api):
    for method, path, _ in operations(api):
        for credential in ("", "Bearer wrong", f"Basic {api.token}", "Bearer é".encode()):
            reply = api.request(method, path, content="{", headers={"authorization": credential})
            assert refusal(reply) == (401, "UNAUTHORIZED"), path
            assert reply.json()["requestId"] == reply.headers["x-monad-request-id"]


@pytest.mark.slow
def test_every_route_refuses_a_caller_without_its_permission(api):
    for method, path, needed in operations(api):
        caller = Caller("somebody", frozenset(Permission) - {needed}, "http")
        api.inside(lambda host, c=caller: setattr(host.credentials, "identify", lambda _: c))
        assert refusal(api.request(method, path, json={})) == (403, "FORBIDDEN"), path


def test_a_route_cannot_be_declared_without_a_permission():
    async def careless(): ...

    with pytest.raises(TypeError, match="exactly one `needs`"):
        router("", "test").get("/careless")(careless)


def test_a_new_home_is_private(home):
    with in_thread(home) as api:
        api.start()
        for path in (home, *home.iterdir()):
            assert not stat.S_IMODE(path.stat().st_mode) & 0o077, path


def test_a_token_from_the_environment_is_not_written_down(home, monkeypatch):
    monkeypatch.setenv("MESHKIT_TOKEN", "from-the-environment")
    with in_thread(home) as api:
        assert api.ok("GET", "/health")["status"] == "ok"
        assert not (home / "operator.token").exists()


def test_a_token_file_may_come_from_any_editor_but_not_be_empty(home):
    home.mkdir()
    (home / "operator.token").write_bytes(b"\xef\xbb\xbfsesame\r\n\r\n")
    with in_thread(home) as api:
        assert api.get("/health", headers={"authorization": "Bearer sesame"}).is_success
    (home / "operator.token").write_text("\n")
    with pytest.raises(mk.InvalidOption, match=r"delete .*operator\.token"), in_thread(home):
        pass


def test_host_and_origin_must_be_known(home):
    allowed = {"allowed_hosts": ["Agents.test"], "allowed_origins": ["https://app.test"]}
    with in_thread(home, **allowed) as api:

        def status(**headers):
            return api.get("/health", headers=headers).status_code

        for name in ("localhost:1", "[::1]:1", "agents.test"):
            assert status(host=name) == status(host=name, origin=f"http://{name}") == 200
        for name in ("other.test", "127.0.0.1.other.test", "[", ""):
            assert status(host=name) == 403
        for origin in ("https://other.test", "null", "http://127.0.0.1:1"):
            assert status(origin=origin) == 403
        asking = {"origin": "https://app.test", "access-control-request-method": "POST"}
        preflight = api.options("/v1/sessions", headers=asking)
        assert preflight.headers["access-control-allow-origin"] == "https://app.test"


def test_a_body_past_the_limit_is_refused_with_or_without_a_length(home):
    with in_thread(home, max_body=1000) as api:
        for content in (b" " * 1001, iter([b" " * 600] * 2)):
            reply = api.post("/v1/sessions", content=content)
            assert refusal(reply) == (413, "PAYLOAD_TOO_LARGE")


def test_runtimes_and_subscribers_have_limits(home):
    with in_thread(home, max_runtimes=1, max_subscribers=1) as api:
        runtime = api.start()
        assert refusal(api.try_start()) == (429, "RATE_LIMITED")
        with runtime.events("/stream/raw") as held:
            assert refusal(runtime.request("GET", "/stream/raw")) == (429, "RATE_LIMITED")
            runtime.post("/stop")
            assert list(held) == []
        assert api.try_start().is_success
        assert runtime.request("GET", "/stream/raw").is_success


@pytest.mark.parametrize(
    "body", [b"{", b'{"title": "\\udcb2"}', b'{"title": 5}', b"[" * 100_000, b"\xff"], ids=len
)
def test_a_bad_body_is_a_validation_error(api, body):
    reply = api.post("/v1/sessions", content=body, headers={"content-type": "application/json"})
    assert refusal(reply) == (400, "VALIDATION")


def test_a_validation_error_says_where_and_quotes_nothing(api):
    agent = {"name": "ada", "provider": "puppet", "env": {"KEY": ["hunter2"]}}
    reply = api.put("/v1/mesh/agents/ada", json={"agent": agent})
    assert reply.json()["details"]["issues"][0].startswith("body.agent.env.KEY: ")
    assert "hunter2" not in reply.text
    assert "application/json" in api.post("/v1/sessions", data={"title": "a"}).text


def test_an_unknown_route_gets_the_same_shape_of_error(api):
    assert refusal(httpx.get(f"{api.url}/nowhere")) == (404, "NOT_FOUND")
    assert refusal(api.put("/v1/sessions")) == (405, "METHOD_NOT_ALLOWED")
