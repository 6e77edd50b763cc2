"""The MCP server and the command, which both follow from the table of tools."""

import json
import subprocess
import sys

import anyio
from mcp import Client, StdioServerParameters

from meshkit_host._base.roles import ROLES
from meshkit_host._tools.table import TOOLS
from meshkit_host.cli import main

SERVER = "meshkit_host._relay.mcp_server"
OFFERED = [name for name, tool in TOOLS.items() if tool.permission in ROLES["contributor"]]


def test_the_official_client_lists_and_calls_the_tools(team, ada):
    async def use():
        server = {"command": sys.executable, "args": ["-m", SERVER], "env": ada.environment}
        async with Client(StdioServerParameters(**server)) as client:
            listed = (await client.list_tools()).tools
            calls = [("project_post", {"text": "Über"}), ("project_post", {}), ("missing", {})]
            return listed, [await client.call_tool(*call) for call in calls]

    listed, (posted, empty, missing) = anyio.run(use)
    assert [tool.name for tool in listed] == OFFERED
    assert all(tool.description and tool.input_schema["type"] == "object" for tool in listed)
    assert "$ref" not in json.dumps([tool.input_schema for tool in listed])
    assert json.loads(posted.content[0].text)["message"] == team.messages()[-1]
    assert (posted.is_error, empty.is_error, missing.is_error) == (False, True, True)
    assert "give text or attachments" in empty.content[0].text


def test_the_server_loads_none_of_the_host():
    script = f"import sys, {SERVER}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"fastapi", "sqlalchemy", "httpx", "msgspec", "pydantic"} & set(loaded)


def test_the_command_lists_and_calls_the_tools(team, ada, monkeypatch, capsys):
    def run(*arguments):
        return main(["tool", *arguments]), "".join(capsys.readouterr())

    code, output = run("runtime_info")
    assert (code, "MONAD_SERVER_URL is not set" in output) == (2, True)
    for name, value in ada.environment.items():
        monkeypatch.setenv(name, value)
    assert "agent_read(before?, after?, limit?, with)" in run()[1]
    assert [tool["name"] for tool in json.loads(run("--json")[1])] == OFFERED
    assert json.loads(run("memory_delete", "--schema")[1])["inputSchema"]["required"] == ["name"]
    code, output = run("project_post", '{"text": "By hand"}')
    assert (code, json.loads(output)["message"]) == (0, team.messages()[-1])
    assert [run("project_post", bad)[0] for bad in ("{", "[]", "{}")] == [2, 2, 1]
    ada.runtime.post("/stop")
    code, output = run("runtime_info")
    assert (code, "MESH_SESSION_NOT_ACTIVE" in output) == (1, True)


def test_a_person_answers_on_the_command_line(api, team, ada, monkeypatch, capsys):
    monkeypatch.setenv("MONAD_HOME", str(api.home))
    ask = {"requestId": "q", "question": "Which \x1b[2Jone?", "options": ["red"]}
    question = ada.call("project_ask", **ask)["clarificationId"]
    assert main(["questions", "shop/work"]) == 0
    listed = capsys.readouterr().out
    assert listed.startswith(f"{question}  ada\n")
    assert "- red" in listed
    assert "\x1b" not in listed
    assert main(["questions", "shop/work", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["projectMemberId"] == ada.id
    answer = ["answer", "shop/work", question]
    assert [main([*answer, *rest]) for rest in ([], ["red"], ["--dismiss"])] == [2, 0, 1]
    assert ada.call("project_ask", **ask)["answer"] == "red"
