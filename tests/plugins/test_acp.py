"""`meshkit acp`, driven by the official ACP SDK. Each process serves several prompts."""

import asyncio

import acp
import pytest
from acp import schema

from meshkit_plugins.acp import _hooks
from tests.host.hosting import refusal
from tests.host.teams import Team, new_project
from tests.plugins.editor import editor_of
from tests.plugins.projects import sessions_of, staffed_project

pytestmark = pytest.mark.anyio


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.mark.slow
async def test_an_editor_sees_a_turn_answers_its_approvals_and_cancels_it(api):
    staffed_project(api, "bob", title="elsewhere")
    project = staffed_project(api, "ada", approvals="ask", cwd=str(api.workspace))
    (cwd := api.workspace / "src").mkdir()
    async with editor_of(api) as editor:
        session = await editor.open(cwd)
        (record,) = sessions_of(api, project)
        origin = {"surface": "editor", "client": "zed", "clientVersion": "1.2", "transport": "acp"}
        assert (record["id"], record["origin"], record["cwd"]) == (session, origin, str(cwd))

        script = "[[think hmm]] [[run echo one | tee allowed]] [[say all is well]]"
        assert await editor.prompt(session, script) == "end_turn"
        assert (editor.text("agent_thought_chunk"), editor.text()) == ("hmm", "all is well")
        (call,), (asked,) = editor.of("tool_call"), editor.asked
        result = editor.of("tool_call_update")[-1]
        assert call.tool_call_id == asked.tool_call_id == result.tool_call_id
        assert (asked.title, asked.kind) == ("echo one | tee allowed", "execute")
        assert (result.status, result.content[0].content.text.strip()) == ("completed", "one")

        assert await editor.prompt(session, "[[ask Colour? | red]] [[ask Why?]]") == "end_turn"
        assert editor.asked[-1].title == "Colour?"
        said = Team(api, project, session).messages()
        assert [one["text"] for one in said if one["role"] == "user"][-1] == "red"

        editor.choice = "reject_once"
        assert await editor.prompt(session, "[[run touch denied]]") == "end_turn"
        assert editor.of("tool_call_update")[-1].status == "failed"

        editor.choice = None
        waits = {"[[slow 1000]]": editor.text, "[[run touch cancelled]]": lambda: editor.asked}
        for script, begun in waits.items():
            editor.updates.clear()
            editor.asked.clear()
            running = asyncio.create_task(editor.prompt(session, script))
            await editor.until(begun)
            await editor.agent.cancel(session_id=session)
            assert await running == "cancelled"

        editor.asked.clear()
        running = asyncio.create_task(editor.prompt(session, "[[run touch elsewhere]]"))
        await editor.until(lambda: editor.asked)
        team = Team(api, project, session)
        runtime = team.runtime(*team.members())
        (approval,) = runtime.get("/approvals")["approvals"]
        runtime.post("/approval", {"requestId": approval["requestId"], "allow": True})
        assert await running == "end_turn"
        assert {path.name for path in cwd.iterdir()} == {"allowed", "elsewhere"}

        with pytest.raises(acp.RequestError, match=r"The turn of ada failed.*500"):
            await editor.prompt(session, "[[fail 500]]")
        assert await editor.prompt(session, "[[say still here]]") == "end_turn"
        assert editor.text() == "still here"


@pytest.mark.slow
async def test_the_named_agents_answer_by_name_and_a_later_editor_loads_the_session(api):
    project = staffed_project(api, "ada", "bob")
    api.add_agent("cy", "demo")
    options = ("--project", "shop", "--agent", "ada", "--agent", "cy")
    async with editor_of(api, *options) as editor:
        session = await editor.open(api.workspace)
        members = Team(api, project, session).members().values()
        assert {one["member"]["displayName"] for one in members} == {"ada", "cy"}
        await editor.prompt(session, "[[say one two three]]")
        said = ["**ada:** one two three", "**cy:** one two three"]
        assert sorted(editor.text().split("\n\n")) == said

    async with editor_of(api, *options) as editor:
        assert editor.hello.agent_capabilities.load_session
        await editor.agent.load_session(cwd="/", session_id=session, mcp_servers=[])
        assert editor.text("user_message_chunk") == "[[say one two three]]"
        assert sorted(editor.text().strip().split("\n\n")) == said

        file = schema.TextResourceContents(uri="file:///a.txt", text="[[recall three]]")
        blocks = [
            schema.TextContentBlock(text="@cy"),
            schema.EmbeddedResourceContentBlock(resource=file),
        ]
        editor.updates.clear()
        await editor.agent.prompt(session_id=session, prompt=blocks)
        assert editor.text() == "**cy:** remembered"

        post = '[[call project_post {"requestId": "r1", "text": "posted"}]] [[say streamed]]'
        await editor.prompt(session, f"@cy {post}")
        assert sorted(editor.text().split("\n\n")) == ["**cy:** posted", "**cy:** streamed"]

        with pytest.raises(acp.RequestError) as missing:
            await editor.agent.load_session(cwd="/", session_id="ses_000000000000", mcp_servers=[])
        assert missing.value.code == -32002


async def test_a_session_that_cannot_be_made_is_explained_and_leaves_nothing(api):
    project = new_project(api, cwd=str(api.workspace))
    new_project(api, title="other")
    async with editor_of(api) as editor:
        with pytest.raises(acp.RequestError, match="meshkit acp --project"):
            await editor.open("/")
        with pytest.raises(acp.RequestError, match="has no members"):
            await editor.open(api.workspace)
    assert sessions_of(api, project) == []


def test_its_token_is_narrow_and_ends_when_revoked_or_old(api, monkeypatch):
    def issue():
        return {"authorization": f"Bearer {api.ok('POST', '/v1/acp/token')['token']}"}

    headers = issue()
    assert api.get("/v1/workplace/projects", headers=headers).is_success
    assert refusal(api.get("/v1/mesh/agents", headers=headers)) == (403, "FORBIDDEN")
    assert refusal(api.post("/v1/acp/token", headers=headers)) == (403, "FORBIDDEN")
    assert api.delete("/v1/acp/token", headers=headers).json() == {"deleted": True}
    monkeypatch.setattr(_hooks, "_LIFE_SECONDS", -1)
    for ended in (headers, issue()):
        assert refusal(api.get("/v1/workplace/projects", headers=ended)) == (401, "UNAUTHORIZED")
