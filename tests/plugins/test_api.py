"""The plugin API, as a stranger's plugin meets it."""

import logging
import threading
from types import SimpleNamespace
from typing import Annotated

import anyio
import httpx
import pytest
from fastapi import APIRouter, Request
from pydantic import BaseModel, Field

from meshkit.client import AccessDenied, Conflict, UiUpsert
from meshkit_host import plugins
from meshkit_host._base.errors import ConnectionDropped
from meshkit_host.plugins import OPERATOR, Caller, Permission, ThisHost, hookimpl, needs, public
from tests.host.hosting import PATIENCE, in_thread, refusal

Reader = Annotated[Caller, needs(Permission.LIST_SESSIONS)]
GUEST = Caller("guest", frozenset({Permission.LIST_SESSIONS, Permission.POST_MESSAGE}), "channel")


class Count(BaseModel):
    value: int


class Essay(BaseModel):
    text: str = Field(max_length=2_000_000)


def plugin(*hooks):
    return SimpleNamespace(**{hook.__name__: hookimpl(hook) for hook in hooks})


def counter(prefix):
    routes = plugins.router(prefix, "counter")

    @routes.post("/count", dependencies=[public()])
    async def count(host: ThisHost, key: str = "visits") -> Count:
        counts = host.records("counts", Count)
        counts.add(key, Count(value=0))
        return counts.update(key, lambda old: Count(value=old.value + 1))

    @routes.get("/keys", dependencies=[public()])
    async def keys(host: ThisHost, start: str) -> list[str]:
        return [key for key, _ in host.records("counts", Count).items(start)]

    @routes.post("/say/{session}")
    async def say(caller: Reader, host: ThisHost, session: str) -> str:
        async with host.client(caller) as client:
            return await client.sessions.post(session, caller.id)

    @routes.post("/clash", dependencies=[public()])
    async def clash() -> None:
        raise Conflict("it is taken")

    @routes.post("/essay", dependencies=[public()], include_in_schema=False)
    async def essay(body: Essay) -> int:
        return len(body.text)

    def meshkit_routes():
        return [routes]

    return plugin(meshkit_routes)


async def meshkit_identify(request: Request):
    if (badge := request.cookies.get("badge")) == "expired":
        raise AccessDenied("the badge has expired")
    return GUEST if badge == "guest" else None


@pytest.fixture
def api(home):
    with in_thread(home, plugins={"a": counter("/a"), "badges": plugin(meshkit_identify)}) as api:
        yield api


def stranger(api, method, path, badge=None, **options):
    headers = {"cookie": f"badge={badge}"} if badge else {}
    return httpx.request(method, api.url + path, headers=headers, verify=False, **options)


def test_only_a_public_route_needs_no_credential(api):
    assert stranger(api, "POST", "/a/count").json() == {"value": 1}
    assert refusal(stranger(api, "POST", "/a/say/x")) == (401, "UNAUTHORIZED")
    paths = api.ok("GET", "/openapi.json")["paths"]
    assert paths["/a/count"]["post"]["security"] == []
    assert paths["/a/say/{session}"]["post"]["x-permission"] == "sessions.list"


def test_a_plugins_credential_gives_its_callers_permissions_and_no_more(api):
    assert stranger(api, "GET", "/v1/sessions", "guest").status_code == 200
    assert refusal(stranger(api, "GET", "/health", "guest")) == (403, "FORBIDDEN")
    assert refusal(stranger(api, "GET", "/v1/sessions", "other")) == (401, "UNAUTHORIZED")
    assert stranger(api, "GET", "/health", "expired").json()["error"] == "the badge has expired"


def test_a_plugin_acts_under_the_hosts_rules_and_passes_on_its_refusals(api):
    session = api.new_session()
    api.ok("POST", f"/a/say/{session}")
    refused = stranger(api, "POST", f"/a/say/{session}", "guest")
    assert refusal(refused) == (403, "FORBIDDEN")
    assert "made over http" in refused.json()["error"]
    assert refusal(api.post("/a/say/ses_000000000000")) == (404, "NOT_FOUND")
    assert refusal(api.post("/a/clash")) == (409, "CONFLICT")
    messages = api.ok("GET", f"/v1/sessions/{session}/messages")["messages"]
    assert [message["text"] for message in messages] == ["operator"]


def test_records_outlive_the_host_and_belong_to_one_plugin(home):
    both = {"a": counter("/a"), "b": counter("/b")}
    with in_thread(home, plugins=both) as api:
        api.ok("POST", "/a/count")
    with in_thread(home, plugins=both) as api:
        assert [api.ok("POST", f"/{name}/count")["value"] for name in "ab"] == [2, 1]


def test_a_prefix_is_literal_and_a_key_is_bounded(api):
    for key in ("a%2", "a%1", "A%3", "ab"):
        api.ok("POST", "/a/count", key=key)
    assert api.ok("GET", "/a/keys", start="a%") == ["a%1", "a%2"]
    for key in ("\0", "k" * 513):
        assert refusal(api.post("/a/count", params={"key": key})) == (400, "VALIDATION")


def test_background_work_follows_a_stream_and_is_restarted_and_cancelled(home, caplog):
    tries, heard, cancelled = [], threading.Event(), threading.Event()

    async def meshkit_run(host):
        tries.append(host)
        if len(tries) == 1:
            raise ValueError("not yet")
        try:
            async with host.client(OPERATOR) as client:
                session = await client.sessions.create("watched")
                async for frame in client.sessions.observe(session.id):
                    if isinstance(frame, UiUpsert):
                        heard.set()
                    else:
                        await client.sessions.post(session.id, "hello")
        except anyio.get_cancelled_exc_class():
            cancelled.set()
            raise

    with in_thread(home, plugins={"watcher": plugin(meshkit_run)}):
        assert heard.wait(PATIENCE)
    assert cancelled.is_set()
    (failure,) = errors(caplog)
    assert (failure.fields["plugin"], failure.exc_info[0]) == ("watcher", ValueError)


def test_background_work_that_loses_the_database_is_restarted_with_no_error(home, caplog):
    tries, restarted = [], threading.Event()

    async def meshkit_run(host):
        tries.append(host)
        if len(tries) == 1:
            async with anyio.create_task_group():
                raise ConnectionDropped("the server closed the connection")
        restarted.set()

    with in_thread(home, plugins={"watcher": plugin(meshkit_run)}):
        assert restarted.wait(PATIENCE)
    assert errors(caplog) == []


def errors(caplog):
    return [record for record in caplog.records if record.levelno >= logging.ERROR]


def broken_plugins():
    unguarded = APIRouter()
    unguarded.get("/open")(lambda: None)

    async def failing(request):
        raise KeyError("oops")

    def hook(**hooks):
        return SimpleNamespace(**{name: hookimpl(code) for name, code in hooks.items()})

    return {
        "it has no hook": object(),
        "ZeroDivisionError": hook(meshkit_routes=lambda: 1 / 0),
        "meshkit_host.plugins.router": hook(meshkit_routes=lambda: [unguarded]),
        "meshkit_rutes": hook(meshkit_rutes=lambda: None),
        "colour": hook(meshkit_routes=lambda colour: []),
        "`async def`": hook(meshkit_run=lambda: None),
        "_failing": hook(meshkit_identify=failing),
    }


def test_a_broken_plugin_is_logged_with_its_cause_and_harms_no_other(home, caplog):
    broken = broken_plugins()
    with in_thread(home, plugins=broken | {"badges": plugin(meshkit_identify)}) as api:
        assert stranger(api, "GET", "/v1/sessions", "guest").status_code == 200
        assert api.get("/open").status_code == 404
    logged = {record.fields["plugin"]: record for record in errors(caplog)}
    assert logged.keys() == broken.keys()
    assert logged.pop("_failing").exc_info[0] is KeyError
    for cause, record in logged.items():
        assert cause in record.fields["cause"]


def test_installed_plugins_are_found_and_can_be_left_out(home, tmp_path, monkeypatch, caplog):
    (info := tmp_path / "site" / "gone-1.0.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text("Name: gone\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[meshkit.plugins]\ngone = no_such_module\n")
    monkeypatch.syspath_prepend(info.parent)
    for given in ({}, {"gone": None}):
        with in_thread(home, plugins=given) as api:
            assert api.ok("GET", "/health")["status"] == "ok"
    (failure,) = errors(caplog)
    assert "no_such_module" in failure.fields["cause"]


def test_a_field_keeps_its_own_bound_on_a_route_that_the_document_leaves_out(api):
    assert api.post("/a/essay", json={"text": "a" * 2_000_000}).json() == 2_000_000
    assert refusal(api.post("/a/essay", json={"text": "a" * 2_000_001}))[0] == 400
