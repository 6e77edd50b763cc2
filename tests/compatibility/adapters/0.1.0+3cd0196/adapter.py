"""The meshkit adapter for acme."""

import sys
from pathlib import Path

import meshkit as mk

# Put the real program here, such as ["acme", "--json"].
COMMAND = [sys.executable, str(Path(__file__).with_name("fake_agent.py"))]


class AcmeDriver(mk.Driver):
    """Turns controls into frames, and frames into turns and approvals. It does no I/O."""

    def send(self, text):
        yield mk.Write({"type": "prompt", "text": text})

    def interrupt(self, turn):
        yield mk.Write({"type": "cancel"})

    def receive(self, frame):
        match frame:
            case {"type": "started", "id": turn}:
                yield mk.TurnStarted(turn)
            case {"type": "ask", "id": call, "command": command}:
                decision = yield mk.AskApproval(call, command)
                yield mk.Write({"type": "answer", "id": call, "allow": decision == "allow"})
            case {"type": "ended", "outcome": outcome}:
                yield mk.TurnEnded(outcome, frame.get("error"))


def project(frame):
    """Turns a frame into what a reader sees."""
    match frame:
        case {"type": "started", "id": turn, "prompt": text}:
            yield mk.UserMessage(f"{turn}:prompt", text)
        case {"type": "text", "id": message, "text": text}:
            yield mk.Delta(message, text)
        case {"type": "ask", "id": call, "command": command}:
            yield mk.ToolCall(call, "shell", {"command": command})
        case {"type": "result", "id": call, "output": output, "status": status}:
            yield mk.ToolResult(call, output, status)
        case {"type": kind} if kind != "ended":
            yield mk.Unknown(kind)


@mk.hookimpl
def meshkit_provider():
    return mk.Provider(command=COMMAND, features=frozenset({"approvals"}))


@mk.hookimpl
def meshkit_driver(launch):
    return AcmeDriver(launch)


@mk.hookimpl
def meshkit_projector():
    return project


@mk.hookimpl
def meshkit_offline():
    """The prompts that put the agent into each situation that `meshkit check` tries."""
    prompts = {"reply": "hello", "hang": "wait", "run": "run {command}", "error": "fail"}
    return mk.Offline(prompts=prompts)
