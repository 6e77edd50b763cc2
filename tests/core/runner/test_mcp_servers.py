"""MCP servers, from files as other programs write them to what an adapter is given."""

import json

import pytest

import meshkit as mk
from meshkit._runner.options import prepare_launch

CAT = mk.McpServer(command="cat", args=["-u"], env={"TOKEN": "s3cret"})
WEB = mk.McpServer(url="https://example.org/mcp", headers={"Authorization": "Bearer s3cret"})
FILES = {
    "claude.json": """{"mcpServers": {
        "cat": {"type": "stdio", "command": "cat", "args": ["-u"], "env": {"TOKEN": "${TOKEN}"}},
        "web": {"type": "http", "url": "${BASE:-https://example.org}/mcp",
                "headers": {"Authorization": "Bearer ${TOKEN}"}},
        "off": {"command": "cat", "env": {"A": "${UNSET}"}, "disabled": true}}}""",
    "vs-code.json": """{ // Shared with the team
        "inputs": [{"id": "key", "type": "promptString"}],
        "servers": {
          "cat": {"command": "cat", "args": ["-u",], "env": {"TOKEN": "${env:TOKEN}", "N": null}},
          /* in the cloud */
          "web": {"url": "https://example.org/mcp",
                  "headers": {"Authorization": "Bearer ${input:TOKEN}"}},
        }}""",
    "gemini.json": """{"theme": "dark", "mcp": {"allowed": ["cat"]}, "mcpServers": {
        "cat": {"command": "cat", "args": ["-u"], "env": {"TOKEN": "$TOKEN"}},
        "web": {"httpUrl": "https://example.org/mcp",
                "headers": {"Authorization": "Bearer $TOKEN"}}}}""",
    "opencode.jsonc": """{"mcp": {
        "cat": {"type": "local", "command": ["cat", "-u"], "enabled": true,
                "environment": {"TOKEN": "{env:TOKEN}"}},
        "web": {"type": "remote", "url": "https://example.org/mcp",
                "headers": {"Authorization": "Bearer {env:TOKEN}"}},
        "off": {"type": "local", "command": ["cat"], "enabled": false}}}""",
    "config.toml": """model = "any"
        [mcp_servers.cat]
        command = "cat"
        args = ["-u"]
        env_vars = ["TOKEN"]
        [mcp_servers.web]
        url = "https://example.org/mcp"
        bearer_token_env_var = "TOKEN"
        """,
}


def ready(servers, **options):
    launch = prepare_launch(mk.load_adapter("demo"), mcp_servers=servers, sandbox="off", **options)
    assert launch.warnings == ()
    return launch.mcp_servers


@pytest.mark.parametrize("name", FILES)
def test_every_programs_file_gives_the_same_servers(name, tmp_path, caplog):
    (file := tmp_path / name).write_text(FILES[name], encoding="utf-8-sig", newline="\r\n")
    assert ready(file, env={"TOKEN": "s3cret"}) == {"cat": CAT, "web": WEB}
    assert caplog.text == ""


@pytest.mark.parametrize("name", FILES)
def test_a_variable_that_was_not_passed_is_refused_by_name(name, tmp_path, monkeypatch):
    monkeypatch.setenv("TOKEN", "s3cret")
    (file := tmp_path / name).write_text(FILES[name])
    with pytest.raises(mk.InvalidOption, match=r"'cat' needs TOKEN.*--env TOKEN"):
        ready(file)
    assert ready(file, env={"TOKEN": None})["cat"] == CAT


def test_what_the_provider_inherits_is_not_put_in(monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", "http://user:s3cret@localhost")
    with pytest.raises(mk.InvalidOption, match="needs HTTPS_PROXY"):
        ready({"web": {"url": "https://example.org/?${HTTPS_PROXY}"}})


@pytest.mark.parametrize(
    ("written", "given"),
    [
        ("${A}${A}", "${B}${B}"),
        ("$${A}", "${A}"),
        ("$A $$ ${A%x} pa$$word", "$A $$ ${A%x} pa$$word"),
        ("${EMPTY:-x}${EMPTY}${NONE:-}${env:NONE:-y}", "xy"),
        ("${userHome}${/}x", "/h/x"),
    ],
)
def test_a_value_is_expanded_once(written, given):
    env = {"A": "${B}", "B": "twice", "EMPTY": "", "HOME": "/h"}
    assert ready({"s": {"command": "cat", "args": [written]}}, env=env)["s"].args == (given,)


def test_what_cannot_start_or_has_no_effect_is_named_and_the_rest_start(tmp_path, caplog):
    lost = {
        "absent": {"command": "no-such-program"},
        "homeless": {"command": "cat", "cwd": "no/such/folder"},
        "asks": {"command": "cat", "env": {"KEY": "${input:key}"}},
        "socket": {"type": "ws", "url": "ws://localhost/?s3cret"},
        "bad-url": {"url": "http://[s3cret"},
        "empty": {},
        "text": "cat",
        "list": {"command": "cat", "env": ["KEY=s3cret"]},
    }
    kept = {"a.b": {"command": "cat", "timeout": 5, "args": [80]}, "a_b": {"command": "cat"}}
    (file := tmp_path / "mcp.json").write_text(json.dumps({"mcpServers": lost | kept}))

    launch = prepare_launch(mk.load_adapter("demo"), mcp_servers=file, sandbox="off")

    assert {name: server.args for name, server in launch.mcp_servers.items()} == {
        "a_b_": ("80",),
        "a_b": (),
    }
    told = "\n".join([caplog.text, *launch.warnings])
    assert [name for name in lost if f"{name!r} is left out" not in told] == []
    assert "'a.b', no effect: timeout" in told
    assert "s3cret" not in told


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"mcpServers": {\n"a": {"comm', "line 2"),
        ('{"mcpServers": []}', "must have the form"),
        ("\n", "is empty"),
    ],
)
def test_a_file_that_describes_nothing_is_refused_with_the_cause(text, cause, tmp_path):
    (file := tmp_path / "mcp.json").write_text(text)
    with pytest.raises(mk.InvalidOption, match=cause):
        ready(file)
