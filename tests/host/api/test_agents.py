import pytest

from tests.host.hosting import refusal, said

AGENT = "/v1/mesh/agents/ada"
MASK = "********"


def test_an_agent_is_kept_listed_disabled_and_deleted(api):
    api.add_agent(displayName="Ada", settings={"model": "small"})
    agent = api.ok("GET", AGENT)["agent"]
    assert agent["adapterSettings"] == {"sandbox": "off", "model": "small"}
    assert api.ok("GET", "/v1/mesh/agents") == {"agents": [agent]}
    assert api.ok("GET", "/v1/mesh/invitable-agents")["agents"][0]["displayName"] == "Ada"

    assert api.ok("POST", f"{AGENT}/disable") == {"ok": True}
    assert api.ok("GET", "/v1/mesh/invitable-agents") == {"agents": []}
    assert refusal(api.try_start("ada")) == (409, "CONFLICT")
    api.ok("POST", f"{AGENT}/enable")
    assert api.try_start("ada").is_success

    api.ok("DELETE", AGENT)
    assert refusal(api.get(AGENT)) == refusal(api.try_start("ada")) == (404, "MESH_AGENT_NOT_FOUND")


def test_secrets_are_masked_and_a_mask_sent_back_keeps_the_value(api, monkeypatch):
    monkeypatch.setenv("PASSED", "ours")
    monkeypatch.setenv("WITHHELD", "ours")
    servers = {"docs": {"url": "http://localhost/mcp", "headers": {"x-key": "hunter2"}}}
    api.add_agent(env={"KEY": "hunter2", "PASSED": None}, settings={"mcpServers": servers})
    assert "hunter2" not in api.get(AGENT).text + api.get("/v1/mesh/agents").text

    agent = api.ok("GET", AGENT)["agent"]
    assert agent["env"] == {"KEY": MASK, "PASSED": None}
    api.ok("PUT", AGENT, {"agent": agent})
    del agent["adapterSettings"]["mcpServers"]
    api.ok("PUT", AGENT, {"agent": agent})
    runtime = api.start("ada")
    runtime.run("emit(id='m', say=str([*map(os.getenv, ['KEY', 'PASSED', 'WITHHELD'])]))")
    assert said(runtime.history()) == ["['hunter2', 'ours', None]"]

    agent["env"]["NEW"] = MASK
    assert "env.NEW is masked" in api.put(AGENT, json={"agent": agent}).json()["error"]


@pytest.mark.parametrize(
    "wrong", [{"name": "bob"}, {"command": "sh -c x"}, {"command": "a;b"}, {"args": ["\0"]}]
)
def test_a_wrong_profile_is_refused(api, wrong):
    reply = api.put(AGENT, json={"agent": {"name": "ada", "provider": "puppet"} | wrong})
    assert refusal(reply) == (400, "VALIDATION")


def test_presets_say_what_is_installed(api):
    api.ok("POST", "/v1/mesh/agents/refresh")
    presets = {p["id"]: p for p in api.ok("GET", "/v1/mesh/agents/presets")["presets"]}
    assert presets["puppet"]["installed"]
    assert presets["puppet"]["capabilities"]["resume"] == "structured"
    assert presets["demo"]["capabilities"]["auth"] == "pty"
    assert presets["terminal"]["installUrl"] == "about:blank"
    assert presets["terminal"]["capabilities"] == {
        "auth": "none",
        "events": "paged",
        "resume": "none",
        "approval": "provider-owned",
    }
    assert not presets["claude-code"]["installed"]
    assert presets["claude-code"]["installHint"]
