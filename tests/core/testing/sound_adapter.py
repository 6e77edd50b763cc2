"""Adapters that keep every rule, with a method to override for each way of breaking one."""

import sys
import uuid
from pathlib import Path

import meshkit as mk

COMMAND = [sys.executable, "-I", "-S", str(Path(__file__).with_name("sound_agent.py"))]
PROMPTS = {"reply": "hi", "run": "run {command}", "hang": "wait", "steer": "wait", "error": "fail"}
PROMPTS |= {"break": "break", "slash": "/etc/hosts", "compact": "/compact"}


class Driver(mk.Driver):
    def start(self):
        yield mk.Spawn([*self.launch.command, *filter(None, [self.launch.resume])])
        conversation = yield mk.Request("open", {})
        if conversation is None:
            raise mk.ConversationNotFound("there is no such conversation")
        yield mk.ConversationOpened(conversation)
        yield from self.report_servers()

    def report_servers(self):
        for name in self.launch.mcp_servers:
            yield mk.Notice(f"{name} didn't start", severity="warning")

    def send(self, text):
        # A random key that the agent quotes back, which a playback has to cope with.
        turn = str(uuid.uuid4())
        yield mk.Request(turn, {"prompt": text, "id": turn})
        yield mk.TurnStarted(turn)

    def steer(self, turn, text):
        yield mk.Write({"steer": text})

    def interrupt(self, turn):
        yield mk.Write({"cancel": True})

    def receive(self, frame):
        match frame:
            case {"type": "opened"}:
                yield mk.Reply("open", frame["conversation"])
            case {"type": "started"}:
                yield mk.Reply(frame["id"])
            case {"type": "ask"}:
                decision = yield mk.AskApproval(frame["id"], frame["command"])
                yield mk.Write({"allow": self.allows(decision)})
            case {"type": "ended"}:
                yield from self.end(frame["outcome"])

    def allows(self, decision):
        return decision == "allow"

    def end(self, outcome):
        cause = "it was asked to fail" if outcome == "error" else None
        yield mk.TurnEnded(outcome, cause, mk.Usage(110, 100, 10))


class Sound:
    driver = Driver
    env = ()
    features = frozenset({"approvals", "mcp_servers", "resume"})
    prompts = PROMPTS

    def project(self, frame):
        match frame:
            case {"type": "text"}:
                yield mk.Message(frame["id"], frame["text"])
            case {"type": "ask"}:
                yield mk.ToolCall(frame["id"], "shell")
            case {"type": "result"}:
                yield mk.ToolResult(frame["call"])
            case {"type": "retry"}:
                yield mk.Retract(frame["of"])
            case {"type": "compacted"}:
                yield mk.Compaction(frame["id"])

    def stored_parts(self, frame):
        match frame:
            case {"type": "started"}:
                return [mk.TurnStarted(frame["id"])]
            case {"type": "ended"}:
                return [mk.TurnEnded(frame["outcome"])]
        return list(self.project(frame))

    def read(self, path, token, limit):
        return mk.read_jsonl(path, token, limit, opens_turn=lambda f: f["type"] == "started")

    def state(self, launch):
        return launch.home / ".sound"

    @mk.hookimpl
    def meshkit_provider(self):
        return mk.Provider(command=COMMAND, env=self.env, features=self.features)

    @mk.hookimpl
    def meshkit_driver(self, launch):
        return self.driver(launch)

    @mk.hookimpl
    def meshkit_projector(self):
        return self.project

    @mk.hookimpl
    def meshkit_history(self, launch, conversation, token, limit):
        if not isinstance(conversation, Path):
            conversation = launch.home / ".sound" / f"{conversation}.jsonl"
        page = self.read(conversation, token, limit)
        for entry in page.entries:
            entry.parts = self.stored_parts(entry.frame)
        return page

    @mk.hookimpl
    def meshkit_working_roots(self, launch):
        return launch.model_copy(update={"state": (self.state(launch),)})

    @mk.hookimpl
    def meshkit_offline(self, model_url):
        return mk.Offline(env={"MODEL_PORT": model_url.rpartition(":")[2]}, prompts=self.prompts)


class ShellDriver(mk.Driver):
    """Runs each prompt in a shell, whose turn ends at a mark that is printed after it."""

    screen = ""

    def start(self):
        yield mk.Spawn(self.launch.command, terminal=True)

    def send(self, text):
        self.screen = ""
        yield mk.TurnStarted()
        yield mk.Write(f"echo B''EGIN; {text}; echo E''ND\n".encode())

    def resize(self, columns, rows):
        yield mk.Resize(columns, rows)

    def receive(self, frame):
        self.screen += frame["output"]
        if "END" in self.screen:
            text, self.screen = self.screen.partition("BEGIN")[2].partition("END")[0], ""
            yield mk.Message(str(uuid.uuid4()), "".join(filter(str.isalpha, text))[-5:])
            yield mk.TurnEnded()


class Shell:
    driver = ShellDriver

    @mk.hookimpl
    def meshkit_driver(self, launch):
        return self.driver(launch)

    @mk.hookimpl
    def meshkit_offline(self):
        return mk.Offline(command=["sh"], prompts={"reply": "echo hello", "run": "{command}"})
