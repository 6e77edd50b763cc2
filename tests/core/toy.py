"""A small adapter and its program, whose prompt is a JSON list of steps to perform."""

import json
import sys
from pathlib import Path

import meshkit as mk

COMMAND = [sys.executable, "-I", "-S", str(Path(__file__).with_name("toy_program.py"))]


class ToyDriver(mk.Driver):
    def send(self, text):
        yield mk.Write({"prompt": text})
        yield mk.TurnStarted()

    def interrupt(self, turn):
        yield mk.Write({"cancel": True})

    def receive(self, frame):
        match frame:
            case {"ask": call, "command": command}:
                decision = yield mk.AskApproval(call, command)
                yield mk.Write({"answer": decision, "reason": decision.reason})
            case {"end": outcome}:
                usage = mk.Usage(**frame["usage"]) if "usage" in frame else None
                yield mk.TurnEnded(outcome, usage=usage)


def project(frame):
    match frame:
        case {"say": text, "id": name}:
            yield mk.Message(name, text, parent=frame.get("parent"))
        case {"delta": text, "id": name}:
            yield mk.Delta(name, text, parent=frame.get("parent"))
        case {"call": name, "id": call}:
            yield mk.ToolCall(call, name, frame.get("input"))
        case {"result": output, "id": call}:
            yield mk.ToolResult(call, output)
        case {"retract": name}:
            yield mk.Retract(name)
        case {"explode": _}:
            raise KeyError("the projector broke")


class Toy:
    driver = ToyDriver

    @mk.hookimpl
    def meshkit_provider(self):
        return mk.Provider(command=COMMAND)

    @mk.hookimpl
    def meshkit_driver(self, launch):
        return self.driver(launch)

    @mk.hookimpl
    def meshkit_projector(self):
        return project


TOY = mk.Adapter("toy", Toy())
END = {"end": "completed"}


def adapter_with(driver):
    plugin = Toy()
    plugin.driver = driver
    return mk.Adapter("toy", plugin)


def script(*steps):
    """A dict is printed as a frame, and a string runs as Python in the program."""
    return json.dumps(steps)
