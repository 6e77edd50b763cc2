"""No setting of an agent or a member is accepted and then ignored."""

import json
from pathlib import Path

import pytest

import meshkit as mk
from meshkit.wire import Profile
from meshkit_host._rules.agents.checks import check_settings, without_effect
from meshkit_host.cli._definitions.skill_folder import read_skill
from tests.adapters.mcp_server import vault
from tests.host.cli.commands import meshkit
from tests.host.cli.team.driving import record, refusal


@pytest.mark.parametrize(("key", "meant"), [("netwrok", "network"), ("sandbx", "sandbox")])
def test_a_misspelt_setting_is_refused(client, key, meant):
    with pytest.raises(mk.InvalidOption, match=f"'{key}' .did you mean '{meant}'"):
        client.agents.put("cy", provider="demo", settings={key: []})


def test_a_stored_misspelling_is_named_and_blocks_no_edit():
    stored = Profile(name="cy", provider="demo", adapterSettings={"netwrok": []})
    check_settings(stored.model_copy(update={"enabled": False}), stored)
    ((detail, remedy),) = without_effect(stored)
    assert "'netwrok'" in detail
    assert remedy == "meshkit agent edit cy --unset netwrok"


def test_an_agent_keeps_paths_to_read_and_the_servers_of_a_file(client, tmp_path):
    Path("notes").touch()
    server = vault("${KEY}") | {"type": "stdio", "timeout": 5}
    Path("mcp.json").write_text(json.dumps({"servers": {"my.vault": server}}))
    add = ["agent", "add", "cy", "--provider", "demo", "--env", "KEY=plum"]
    assert "'/no/such/path' does not exist" in refusal(*add, "--read", "/no/such/path", code=2)

    added = record(*add, "--read", "notes", "--mcp-config", "mcp.json")["adapterSettings"]

    assert added["read"] == [str(tmp_path / "notes")]
    with client.connect("cy", approvals="allow") as agent:
        assert [
            e.tool.output for e in agent.send("[[call reveal]]") if e.kind == "tool-result"
        ] == ["plum"]
    assert "'my.vault', no effect: timeout" in meshkit("doctor").stdout
    unset = record("agent", "edit", "cy", "--unset", "read", "--unset", "mcp-config")
    assert unset["adapterSettings"] == {}


@pytest.mark.parametrize("newline", ["\r\n", "\r"])
def test_a_skill_is_taken_as_people_write_it(tmp_path, capfd, newline):
    text = "\n---\nname: pdf\ndescription: Use when: a PDF\n  is named\n---\nSteps\n"
    (tmp_path / "SKILL.md").write_text(text, encoding="utf-8-sig", newline=newline)
    (tmp_path / "logo.png").write_bytes(b"\x89PNG\0")
    skill = read_skill(tmp_path, None)
    assert (skill.description, skill.files) == ("Use when: a PDF is named", {"SKILL.md": text})
    assert "logo.png is left out" in capfd.readouterr().err
