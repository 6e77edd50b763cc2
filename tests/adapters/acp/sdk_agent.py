"""An agent written with the official ACP Python SDK, which uses all that `acp` claims.

Its model is at MODEL_URL, and its sessions are files in its home.
"""

import asyncio
import json
import os
import uuid
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import urlopen

import acp
from acp import schema
from sdk_tools import SCHEMAS, McpClient, shell

OPTIONS = [
    schema.PermissionOption(option_id="y", name="Allow", kind="allow_once"),
    schema.PermissionOption(option_id="n", name="Reject", kind="reject_once"),
]
CHOICES = {"model": ("small", "large"), "thought_level": ("low", "high"), "mode": ("ask", "plan")}
KINDS = {"bash": "execute", "write": "edit"}
SESSIONS = Path.home() / ".sdk-agent"


def text(words):
    return {"type": "text", "text": words}


class Agent:
    def on_connect(self, client):
        self.client, self.messages, self.cancelled = client, [], False
        self.chosen = {name: values[0] for name, values in CHOICES.items()}
        self.schemas, self.served = dict(SCHEMAS), {}

    async def initialize(self, protocol_version, **_):
        can = schema.AgentCapabilities(load_session=True, prompt_capabilities={"image": True})
        return acp.InitializeResponse(protocol_version=protocol_version, agent_capabilities=can)

    async def new_session(self, mcp_servers, **_):
        SESSIONS.mkdir(exist_ok=True)
        await self.open(str(uuid.uuid4()), mcp_servers)
        return acp.NewSessionResponse(session_id=self.session, config_options=self.options())

    async def load_session(self, session_id, mcp_servers, **_):
        if not (SESSIONS / session_id).exists():
            raise acp.RequestError.resource_not_found(session_id)
        await self.open(session_id, mcp_servers)
        for record in map(json.loads, (SESSIONS / session_id).read_text().splitlines()):
            if "role" in record:
                self.messages.append(record)
            else:
                await self.send(record)
        return acp.LoadSessionResponse(config_options=self.options())

    async def open(self, session, servers):
        self.session = session
        for server in servers:
            for tool, parameters in (await (client := McpClient()).start(server)).items():
                name = f"mcp__{server.name}__{tool}"
                self.schemas[name], self.served[name] = parameters, (client, tool)
        commands = [{"name": "compact", "description": "Forget the earlier turns."}]
        await self.send(
            {"sessionUpdate": "available_commands_update", "availableCommands": commands}
        )

    def options(self):
        return [
            {"type": "select", "id": name, "name": name, "category": name}
            | {"currentValue": self.chosen[name]}
            | {"options": [{"value": value, "name": value} for value in values]}
            for name, values in CHOICES.items()
        ]

    async def set_config_option(self, config_id, value, **_):
        self.chosen[config_id] = value
        return schema.SetSessionConfigOptionResponse(config_options=self.options())

    async def cancel(self, **_):
        self.cancelled = True

    async def prompt(self, prompt, **_):
        self.cancelled = False
        self.store({"sessionUpdate": "user_message_chunk", "content": text(prompt[0].text)})
        if prompt[0].text == "/compact":
            self.messages.clear()
            await self.tell("compaction_update", compactionId=uuid.uuid4().hex, status="completed")
            return acp.PromptResponse(stop_reason="end_turn")
        urls = (f"data:{image.mime_type};base64,{image.data}" for image in prompt[1:])
        pictures = ({"type": "image_url", "image_url": {"url": url}} for url in urls)
        self.remember(role="user", content=[text(prompt[0].text), *pictures])
        try:
            while call := await self.reply():
                self.remember(role="tool", tool_call_id=call["id"], content=await self.use(call))
        except HTTPError as error:
            raise acp.RequestError(error.code, error.read().decode()) from error
        except OSError as error:
            raise acp.RequestError(-32603, "cannot connect to the model") from error
        return acp.PromptResponse(stop_reason="cancelled" if self.cancelled else "end_turn")

    async def reply(self):
        """Streams one reply of the model, and returns the call that it ends with."""
        tools = [{"function": {"name": n, "parameters": p}} for n, p in self.schemas.items()]
        body = {"model": self.chosen["model"], "reasoning_effort": self.chosen["thought_level"]}
        body |= {"messages": self.messages, "tools": tools, "stream": True}
        said, calls = "", []
        with urlopen(
            f"{os.environ['MODEL_URL']}/chat/completions", json.dumps(body).encode()
        ) as stream:
            while not self.cancelled and (line := await asyncio.to_thread(stream.readline)):
                chunk = json.loads(line[6:]) if line.startswith(b"data: {") else {}
                for delta in (choice["delta"] for choice in chunk.get("choices", ())):
                    if thought := delta.get("reasoning_content"):
                        await self.tell("agent_thought_chunk", content=text(thought))
                    if words := delta.get("content"):
                        await self.tell("agent_message_chunk", content=text(words))
                        said += words
                    calls += delta.get("tool_calls", ())
                if usage := chunk.get("usage"):
                    sent, received = usage["prompt_tokens"], usage["completion_tokens"]
                    counts = {"inputTokens": sent, "outputTokens": received}
                    await self.tell("token_usage", usage=counts | {"totalTokens": sent + received})
        self.remember(role="assistant", content=said, tool_calls=calls)
        return calls[0] if calls else None

    async def use(self, call):
        name, arguments = call["function"]["name"], json.loads(call["function"]["arguments"])
        if name == "question":
            return await self.ask(**arguments["questions"][0])
        shown = {"toolCallId": call["id"], "title": name, "kind": KINDS.get(name, "other")}
        await self.tell("tool_call", **shown)
        await self.tell("tool_call_update", toolCallId=call["id"], rawInput=arguments)
        answer = await self.client.request_permission(
            session_id=self.session, tool_call=schema.ToolCallUpdate(**shown), options=OPTIONS
        )
        allowed = getattr(answer.outcome, "option_id", None) == "y"
        output = await self.run(name, arguments) if allowed else "denied"
        content = [{"type": "content", "content": text(output)}]
        status = "completed" if allowed else "failed"
        await self.tell("tool_call_update", toolCallId=call["id"], status=status, content=content)
        return output

    async def run(self, name, arguments):
        if name == "bash":
            return await shell(arguments["command"])
        if name == "write":
            return str(Path(arguments["path"]).write_text(arguments["content"]))
        client, tool = self.served[name]
        return await client.call(tool, arguments)

    async def ask(self, question, options):
        field = {"type": "string", "enum": [option["label"] for option in options]}
        form = schema.ElicitationFormSessionMode(
            session_id=self.session, requested_schema={"properties": {"choice": field}}
        )
        answer = await self.client.create_elicitation(message=question, mode=form)
        return answer.model_dump_json()

    def remember(self, **message):
        self.messages.append(message)
        self.store(message)

    async def tell(self, name, **fields):
        self.store(update := {"sessionUpdate": name, **fields})
        await self.send(update)

    async def send(self, update):
        checked = acp.SessionNotification(session_id=self.session, update=update)
        await self.client.session_update(session_id=self.session, update=checked.update)

    def store(self, record):
        with (SESSIONS / self.session).open("a") as file:
            print(json.dumps(record), file=file)


asyncio.run(acp.run_agent(Agent(), use_unstable_protocol=True))
