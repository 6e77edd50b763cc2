"""An MCP file and an output schema, as people write them, on the real programs."""

import json

import pytest

from tests.adapters.mcp_server import vault
from tests.adapters.real import Real, of_kind

# Each program has one of these forms for its own variables.
TOKEN = "a ${HOME} b $HOME c {env:HOME} d ${NONE:-x} e $$ {file:none} %HOME% \\$ f"


@pytest.mark.parametrize("provider", ["claude-code", "codex", "gemini", "opencode", "pi", "qwen"])
def test_a_server_gets_its_variable_as_it_was_passed(provider, tmp_path, scripted_model, caplog):
    real = Real(provider, tmp_path, scripted_model)
    server = vault("${MY_TOKEN}") | {"timeout": 5, "cwd": str(real.make("work/a b"))}
    # The shell joins the variable and an argument, so that the tool shows both.
    joining = ["-c", 'SECRET=$SECRET$0 exec "$@"', "${MY_TOKEN}", server["command"]]
    servers = {
        "my.vault": server | {"command": "sh", "args": [*joining, *server["args"]]},
        "absent": {"command": "no-such-program"},
    }
    (file := tmp_path / "mcp.json").write_text(f"// Ours\n{json.dumps({'servers': servers})}")

    with real.connect(mcp_servers=file, env={"MY_TOKEN": TOKEN}, approvals="allow") as agent:
        results = of_kind(agent.send("[[call reveal]]"), "tool-result")

    (result,) = [
        each for each in results if each.tool.name != "tool_search"
    ]  # Qwen loads it first.
    assert TOKEN * 2 in result.tool.output
    assert "'my.vault', no effect: timeout" in caplog.text
    assert "'absent' is left out" in caplog.text


@pytest.mark.parametrize(
    "draft",
    ["https://json-schema.org/draft/2020-12/schema", "http://json-schema.org/draft-04/schema#"],
)
def test_claude_code_holds_an_answer_to_a_schema_of_any_draft(draft, tmp_path, scripted_model):
    schema = {
        "$schema": draft,
        "type": "object",
        "properties": {"count": {"$ref": "#/$defs/count"}, "$schema": {"type": "string"}},
        "$defs": {"count": {"type": "integer"}},
    }
    calls = [f'[[call StructuredOutput {{"count": {count}}}]]' for count in ('"many"', 3)]
    with Real("claude-code", tmp_path, scripted_model).connect(output_schema=schema) as agent:
        turn = agent.send(" ".join(calls))
        statuses = [event.tool.status for event in of_kind(turn, "tool-result")]
    assert (statuses, turn.output) == (["failed", "completed"], {"count": 3})
