"""A session takes writes only over the transport that made it."""

import acp
import pytest

from meshkit_host.plugins import Caller, Permission, hookimpl
from tests.host.hosting import in_thread
from tests.host.teams import Team
from tests.plugins.editor import editor_of
from tests.plugins.projects import staffed_project
from tests.plugins.receiver import Channel

pytestmark = pytest.mark.anyio


@pytest.fixture
def anyio_backend():
    return "asyncio"


class EveryPermission:
    """The real ingresses reach few routes. These callers would, so only the guard refuses them."""

    @hookimpl
    async def meshkit_identify(self, request):
        return Caller("test", frozenset(Permission), request.headers["x-transport"])


def guarded_writes(team):
    (member,) = team.members()
    runtime, plan = team.runtime(member).path, f"{team.path}/plan/todos"
    change = {"requestId": "idem_000000000001", "expectedVersion": 0}
    return [
        ("POST", f"{team.path}/messages", {"text": "hello", "generate": False}),
        ("POST", f"/v1/channels/{team.id}/messages", {"text": "hello"}),
        ("POST", f"{runtime}/input", {"input": "hello"}),
        ("POST", f"{runtime}/steer", {"input": "hello"}),
        ("POST", plan, {"requestId": "idem_000000000002", "text": "a task"}),
        ("PATCH", f"{plan}/todo_000000000000", change | {"patch": {"text": "changed"}}),
        ("DELETE", f"{plan}/todo_000000000000", change),
        ("POST", f"{team.path}/branch", {}),
        ("POST", f"{team.path}/members", {"templateId": "ada"}),
        ("PUT", f"{team.path}/members/{member}", None),
        ("DELETE", f"{team.path}/members/{member}", None),
    ]


@pytest.mark.slow
async def test_each_session_refuses_the_other_two_transports_on_every_entry_point(home, receiver):
    with in_thread(home, plugins={"test": EveryPermission()}) as api:
        project = staffed_project(api, "ada")
        channel = Channel(api, project, receiver)
        teams = {
            "http": Team(api, project),
            "channel": Team(api, project, channel.send("[[say ready]]")["sessionId"]),
        }
        teams["http"].say("hello")
        receiver.texts_through("ready")
        async with editor_of(api) as editor:
            teams["acp"] = Team(api, project, await editor.open(api.workspace))
            await editor.prompt(teams["acp"].id, "hello")
            for made_over in ("http", "channel"):
                session = teams[made_over].id
                await editor.agent.load_session(cwd="/", session_id=session, mcp_servers=[])
                with pytest.raises(acp.RequestError, match=f"made over {made_over}"):
                    await editor.prompt(session, "hello")

        for team in (teams["http"], teams["acp"]):
            named = channel.sign({"text": "hello", "sessionId": team.id})
            assert channel.post(*named).status_code == 400
            assert channel.send("hello", thread=team.id)["sessionId"] != team.id

        credentials = {
            transport: {"authorization": "", "x-transport": transport}
            for transport in ("acp", "channel")
        } | {"http": {}}
        for made_over, team in teams.items():
            assert len(team.messages()) == 2
            for method, path, body in guarded_writes(team):
                # Its own transport comes last, since that write takes effect.
                for transport in sorted(credentials, key=made_over.__eq__):
                    reply = api.request(
                        method, path, json=body, params=team.scope, headers=credentials[transport]
                    )
                    guarded = reply.status_code == 403 and f"made over {made_over}" in reply.text
                    assert guarded == (transport != made_over), (transport, path, reply.text)
