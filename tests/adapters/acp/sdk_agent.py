"""An agent written with the official ACP Python SDK. Its sessions are files in its folder."""

import asyncio
import uuid
from pathlib import Path

import acp
from acp import schema

OPTIONS = [
    schema.PermissionOption(option_id="y", name="Allow", kind="allow_once"),
    schema.PermissionOption(option_id="n", name="Reject", kind="reject_once"),
]


def text(words):
    return schema.TextContentBlock(type="text", text=words)


class Agent:
    def on_connect(self, client):
        self.client = client

    async def initialize(self, protocol_version, **_):
        can = schema.AgentCapabilities(load_session=True)
        return acp.InitializeResponse(protocol_version=protocol_version, agent_capabilities=can)

    async def new_session(self, **_):
        Path(session := str(uuid.uuid4())).touch()
        return acp.NewSessionResponse(session_id=session)

    async def load_session(self, session_id, **_):
        if not Path(session_id).exists():
            raise acp.RequestError.resource_not_found(session_id)
        for line in Path(session_id).read_text().splitlines():
            stored = acp.SessionNotification.model_validate_json(line)
            await self.client.session_update(session_id=session_id, update=stored.update)

    async def prompt(self, session_id, prompt, **_):
        self.session, self.cancelled = session_id, asyncio.Event()
        self.store(schema.UserMessageChunk(session_update="user_message_chunk", content=prompt[0]))
        await self.tell(schema.AgentThoughtChunk, "agent_thought_chunk", content=text("Well."))
        for word in ("Hello ", "there."):
            await self.tell(schema.AgentMessageChunk, "agent_message_chunk", content=text(word))
        match prompt[0].text.split(maxsplit=1):
            case ["wait"]:
                await self.cancelled.wait()
                return acp.PromptResponse(stop_reason="cancelled")
            case ["fail"]:
                raise acp.RequestError.internal_error({"details": "asked to fail"})
            case ["run", command]:
                await self.run(command)
        return acp.PromptResponse(stop_reason="end_turn")

    async def cancel(self, **_):
        self.cancelled.set()

    async def run(self, command):
        call = {"tool_call_id": "call_1", "title": "Run", "raw_input": {"command": command}}
        await self.tell(schema.ToolCallStart, "tool_call", kind="execute", **call)
        answer = await self.client.request_permission(
            session_id=self.session, tool_call=schema.ToolCallUpdate(**call), options=OPTIONS
        )
        if allowed := getattr(answer.outcome, "option_id", None) == "y":
            quiet = dict.fromkeys(("stdin", "stdout"), asyncio.subprocess.DEVNULL)
            await (await asyncio.create_subprocess_shell(command, **quiet)).wait()
        status = "completed" if allowed else "failed"
        await self.tell(schema.ToolCallProgress, "tool_call_update", status=status, **call)

    async def tell(self, shape, name, **fields):
        self.store(update := shape(session_update=name, **fields))
        await self.client.session_update(session_id=self.session, update=update)

    def store(self, update):
        stored = acp.SessionNotification(session_id=self.session, update=update)
        with Path(self.session).open("a") as file:
            print(stored.model_dump_json(by_alias=True), file=file)


asyncio.run(acp.run_agent(Agent()))
