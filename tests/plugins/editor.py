"""An editor, made of the official ACP SDK, that runs `meshkit acp`."""

import sys
from contextlib import asynccontextmanager

import acp
import anyio
from acp import schema

from tests.host.hosting import PATIENCE


class Editor:
    """It picks the permission option of the kind `choice`. With None it never answers."""

    def __init__(self):
        self.updates, self.asked, self.choice = [], [], "allow_once"

    async def session_update(self, session_id, update, **_):
        self.updates.append(update)

    async def request_permission(self, session_id, tool_call, options, **_):
        self.asked.append(tool_call)
        if self.choice is None:
            await anyio.sleep_forever()
        (chosen,) = (option.option_id for option in options if option.kind == self.choice)
        outcome = schema.AllowedOutcome(option_id=chosen, outcome="selected")
        return schema.RequestPermissionResponse(outcome=outcome)

    async def open(self, cwd):
        return (await self.agent.new_session(cwd=str(cwd), mcp_servers=[])).session_id

    async def prompt(self, session, text):
        self.updates.clear()
        blocks = [schema.TextContentBlock(text=text)]
        return (await self.agent.prompt(session_id=session, prompt=blocks)).stop_reason

    def of(self, *kinds):
        return [update for update in self.updates if update.session_update in kinds]

    def text(self, kind="agent_message_chunk"):
        return "".join(update.content.text for update in self.of(kind))

    async def until(self, condition):
        with anyio.fail_after(PATIENCE):
            while not condition():
                await anyio.sleep(0.01)


@asynccontextmanager
async def editor_of(api, *options):
    editor, command = Editor(), (sys.executable, "-m", "meshkit_host.cli", "acp", *options)
    spawning = acp.spawn_agent_process(
        editor, *command, env={"MONAD_HOME": str(api.home)}, transport_kwargs={"stderr": None}
    )
    async with spawning as (editor.agent, editor.process):
        editor.hello = await editor.agent.initialize(
            protocol_version=acp.PROTOCOL_VERSION,
            client_info=schema.Implementation(name="zed", version="1.2"),
        )
        yield editor
