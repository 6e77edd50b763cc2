"""A pydantic-ai agent in the caller's process. It has no sandbox, so its one tool asks first."""

import asyncio
import os
from contextlib import suppress
from functools import partial
from signal import SIGKILL
from subprocess import DEVNULL, PIPE, STDOUT
from uuid import uuid4

import pydantic_ai as ai
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

import meshkit as mk


async def serve(launch, frames, emit):
    provider = OpenAIProvider(launch.env.get("OPENAI_BASE_URL"), launch.env.get("OPENAI_API_KEY"))
    agent, history = ai.Agent(OpenAIChatModel(launch.model or "gpt-5", provider=provider)), []
    pipes, answers = {"stdin": DEVNULL, "stdout": PIPE, "stderr": STDOUT, "process_group": 0}, {}

    @agent.tool
    async def bash(context: ai.RunContext, command: str) -> str:
        answers[call := context.tool_call_id] = asyncio.Queue()
        await emit({"ask": call, "command": command})
        if not await answers[call].get():
            return "The user declined."
        sh = await asyncio.create_subprocess_shell(command, cwd=launch.cwd, env=launch.env, **pipes)
        try:
            output = (await sh.communicate())[0].decode(errors="replace")
        finally:
            with suppress(ProcessLookupError):
                os.killpg(sh.pid, SIGKILL)
        await emit({"result": call, "output": output})
        return output

    async def stream(_, events):
        async for event in events:
            match event:
                case ai.PartStartEvent(part=ai.TextPart(content=text)):
                    await emit({"say": text, "id": (message := uuid4().hex)})
                case ai.PartDeltaEvent(delta=ai.TextPartDelta(content_delta=text)):
                    await emit({"say": text, "id": message})

    async def answer(prompt):
        try:
            result = await agent.run(prompt, message_history=history, event_stream_handler=stream)
            history[:], end = result.all_messages(), ["completed"]
        except (Exception, asyncio.CancelledError) as exc:
            end = ["error", repr(exc)] if isinstance(exc, Exception) else ["aborted"]
        await emit({"end": end})

    async with provider.client, asyncio.TaskGroup() as tasks:
        async for frame in frames:
            if "prompt" in frame:
                turn = tasks.create_task(answer(frame["prompt"]))
            elif "cancel" in frame:
                turn.cancel()
            else:
                answers[frame["call"]].put_nowait(frame["allow"])


class PydanticAi(mk.Driver):
    def send(self, text):
        if text.split()[:1] == ["/compact"]:
            raise mk.Unsupported("this adapter can't compact a conversation")
        yield from (mk.Write({"prompt": text}), mk.TurnStarted(), mk.UserMessage(uuid4().hex, text))

    def interrupt(self, turn):
        yield mk.Write({"cancel": True})

    def receive(self, frame):
        match frame:
            case {"ask": call, "command": command}:
                answer = yield mk.AskApproval(call, command, "bash", {"command": command})
                yield mk.Write({"call": call, "allow": answer == "allow"})
            case {"result": call, "output": output}:
                yield mk.ToolResult(call, output)
            case {"say": text, "id": message}:
                yield mk.Delta(message, text)
            case {"end": end}:
                yield mk.TurnEnded(*end)


meshkit_driver = mk.hookimpl(lambda launch: PydanticAi(launch))
meshkit_transport = mk.hookimpl(lambda launch: mk.InProcess(partial(serve, launch)))


@mk.hookimpl
def meshkit_provider():
    return mk.Provider(env=["OPENAI_*"], features=frozenset({"approvals", "model"}))


@mk.hookimpl
def meshkit_offline(model_url):
    return mk.Offline(env={"OPENAI_BASE_URL": f"{model_url}/v1", "OPENAI_API_KEY": "dummy"})
