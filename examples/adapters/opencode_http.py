"""OpenCode, as a server that meshkit starts in the sandbox and talks to over HTTP."""

import json

import meshkit as mk
from meshkit_adapters.opencode import meshkit_hooks as opencode
from meshkit_adapters.opencode import meshkit_offline  # noqa: F401

# This adapter shows neither subagents nor questions, so it turns them off.
PERMISSIONS = json.dumps({"*": "ask", "task": "deny", "question": "deny"})
meshkit_working_roots = opencode.meshkit_working_roots


class OpenCode(mk.HttpDriver):
    def start(self):
        self.replies, self.kinds, self.prompt, self.last = {}, {}, "", None
        argv = [*self.launch.command, "serve", *self.launch.args]
        yield mk.Spawn(argv, {"OPENCODE_PERMISSION": PERMISSIONS})
        if resume := self.launch.resume:
            self.session = (yield self.request("GET", "/session/{}", resume))["id"]
        else:
            self.session = (yield self.request("POST", "/session", body={}))["id"]
        yield mk.ConversationOpened(self.session)

    def send(self, text):
        if text.split()[:1] == ["/compact"]:
            raise mk.Unsupported("this adapter can't compact a conversation")
        self.prompt, body = text, {"parts": [{"type": "text", "text": text}]}
        answer = yield self.request("POST", "/session/{}/message", self.session, body=body)
        self.last = answer["info"]
        yield from self.end_if_caught_up()

    def interrupt(self, turn):
        yield self.request("POST", "/session/{}/abort", self.session)

    def end_if_caught_up(self):
        """The response to a prompt can overtake the events of the turn's last message."""
        if self.last and self.replies.get(self.last["id"]):
            error, self.last = self.last.get("error"), None
            if error and error["name"] != "MessageAbortedError":
                yield mk.TurnEnded("error", error["data"].get("message", error["name"]))
            else:
                yield mk.TurnEnded("aborted" if error else "completed")

    def on_event(self, name, data):
        match data["type"], data["properties"]:
            case "message.updated", {"info": {"role": "assistant", "id": message} as info}:
                if self.prompt and message not in self.replies:
                    yield mk.TurnStarted()  # Not before: until now, an abort would be lost.
                    yield mk.UserMessage(info["parentID"], self.prompt)
                    self.prompt = ""
                if message not in self.replies:
                    self.kinds = {}
                self.replies[message] = "completed" in info["time"]
                yield from self.end_if_caught_up()
            case "message.part.updated", {"part": part} if part["messageID"] in self.replies:
                yield from self.show(part)
            case "message.part.delta", {"partID": part, "delta": text} if part in self.kinds:
                yield mk.Delta(part, text, self.kinds[part])
            case "permission.asked", {"id": key, "permission": tool, "patterns": patterns} as ask:
                call = ask.get("tool", {}).get("callID", key)
                summary = ask["metadata"].get("command") or f"{tool} {' '.join(patterns)}"
                answer = yield mk.AskApproval(call, summary, tool)
                if answer != "cancel":
                    body = {"reply": "once" if answer == "allow" else "reject"}
                    yield self.request("POST", "/permission/{}/reply", key, body=body)

    def show(self, part):
        match part:
            case {"type": "step-start"}:  # After a broken stream, the message starts again.
                yield from map(mk.Retract, self.kinds)
                self.kinds = {}
            case {"type": "text" | "reasoning" as kind, "id": name, "text": ""}:
                self.kinds[name] = "assistant-message" if kind == "text" else kind
            case {"type": "text" | "reasoning" as kind, "id": name, "text": text}:
                yield (mk.Message if kind == "text" else mk.Reasoning)(name, text)
            case {"type": "tool", "callID": call, "state": state} if state["status"] != "pending":
                yield mk.ToolCall(call, part["tool"], state["input"])
                if state["status"] == "completed":
                    yield mk.ToolResult(call, state["output"])
                elif state["status"] == "error":
                    yield mk.ToolResult(call, state["error"], "failed")


@mk.hookimpl
def meshkit_provider():
    features = frozenset({"approvals", "resume"})
    return mk.Provider(command=["opencode"], env=["OPENCODE_*"], features=features)


@mk.hookimpl
def meshkit_transport():
    secret = "OPENCODE_SERVER_PASSWORD"
    return mk.LocalHttp(events="/event", port="--port", secret=secret, user="opencode")


@mk.hookimpl
def meshkit_driver(launch):
    return OpenCode(launch)
