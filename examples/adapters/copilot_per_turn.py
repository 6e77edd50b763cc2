"""GitHub Copilot, with a process for each turn. Sign in by setting COPILOT_GITHUB_TOKEN."""

from uuid import uuid4

import meshkit as mk

FOLDER = ".copilot-per-turn"  # Not ~/.copilot, whose settings an agent mustn't write.


class Copilot(mk.PerTurnDriver):
    def start(self):
        launch = self.launch
        session = launch.resume or str(uuid4())
        argv = [*launch.command, "--output-format=json", f"--session-id={session}", *launch.args]
        if launch.model:
            argv.append(f"--model={launch.model}")
        if launch.confined:  # It can't ask in this mode, so tools run only in the sandbox.
            argv += ["--allow-all-tools", "--allow-all-paths"]
        yield mk.Spawn(argv, {"COPILOT_HOME": str(launch.home / FOLDER)})
        yield mk.ConversationOpened(session)

    def send(self, text):
        if text.split()[:1] == ["/compact"]:
            raise mk.Unsupported("this adapter can't compact a conversation")
        self.error, self.unfinished = None, set()
        yield from self.run(stdin=text)

    def on_frame(self, frame):
        match frame.get("type"), frame.get("data"):
            case "user.message", {"content": text}:
                yield mk.UserMessage(frame["id"], text)
            case "model.call_start", _:  # After a broken stream, the answer starts again.
                yield from map(mk.Retract, self.unfinished)
                self.unfinished = set()
            case "assistant.reasoning_delta", {"reasoningId": name, "deltaContent": text}:
                self.unfinished.add(name)
                yield mk.Delta(name, text, "reasoning")
            case "assistant.message_delta", {"messageId": name, "deltaContent": text}:
                self.unfinished.add(name)
                yield mk.Delta(name, text)
            case "assistant.message", {"messageId": name, "content": text}:
                self.unfinished = set()
                if text:
                    yield mk.Message(name, text)
            case "tool.execution_start", {"toolCallId": call, "toolName": tool} as data:
                yield mk.ToolCall(call, tool, data.get("arguments"))
            case "tool.execution_complete", {"toolCallId": call, "success": True} as data:
                yield mk.ToolResult(call, data["result"]["content"])
            case "tool.execution_complete", {"toolCallId": call} as data:
                yield mk.ToolResult(call, data["error"]["message"], "failed")
            case "session.error", {"message": message}:
                self.error = message

    def on_exit(self, code, stderr):
        return mk.TurnEnded("error", self.error) if self.error else super().on_exit(code, stderr)


@mk.hookimpl
def meshkit_provider():
    features = frozenset({"model", "resume"})
    return mk.Provider(command=["copilot"], env=["COPILOT_*"], features=features)


@mk.hookimpl
def meshkit_transport():
    return mk.ProcessPerTurn()


@mk.hookimpl
def meshkit_driver(launch):
    # Given an id that it doesn't know, Copilot would start afresh.
    stored = (launch.home / FOLDER).glob("session-state/*")
    if launch.scratch and launch.resume and launch.resume not in {path.name for path in stored}:
        raise mk.ConversationNotFound(f"Copilot has no session {launch.resume!r}")
    return Copilot(launch)


@mk.hookimpl
def meshkit_working_roots(launch):
    return launch.model_copy(update={"state": (*launch.state, launch.home / FOLDER)})


@mk.hookimpl
def meshkit_offline(model_url):
    env = {"COPILOT_OFFLINE": "true", "COPILOT_AUTO_UPDATE": "false", "COPILOT_MODEL": "scripted"}
    return mk.Offline(env=env | {"COPILOT_PROVIDER_BASE_URL": f"{model_url}/v1"})
