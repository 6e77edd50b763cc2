"""The client's side of ACP: the handshake, prompts, permission requests and replays."""

import dataclasses
import secrets
from collections.abc import Callable, Sequence
from typing import Any

import meshkit as mk

from . import _wire
from ._projector import AcpProjector

_VERSION = 1
_SIGN_IN_REQUIRED = -32000
_UNKNOWN_METHOD = -32601
_OUTCOMES: dict[str, mk.Outcome] = {
    "end_turn": "completed",
    "cancelled": "aborted",
    "max_tokens": "length",
    "max_turn_requests": "length",
    "refusal": "content-filter",
}
_CANCELLED = {"outcome": {"outcome": "cancelled"}}
_WAITS_FOR_COMMANDS = (0.05, 0.2, 0.75)


class AcpDriver(mk.JsonRpcDriver):
    """Drives one ACP session. Override `spawn` and `configure` to fit it to a program."""

    def __init__(self, launch: mk.Launch, projector: AcpProjector | None = None) -> None:
        super().__init__(launch)
        self.projector = projector or AcpProjector()
        self.session = ""
        self.capabilities: mk.Json = {}
        """The agent's answer to `initialize`."""
        self._commands: set[str] | None = None
        self._in_turn = False
        self._interrupted = False
        self._verdict: tuple[mk.Outcome, str | None] | None = None
        """How the turn really ended, where the agent's answer would call it completed."""

    def spawn(self) -> mk.Spawn:
        """Return how to start the program."""
        return mk.Spawn([*self.launch.command, *self.launch.args])

    def configure(self, opened: mk.Json) -> mk.Steps:
        """Set up the session, given the agent's answer to opening it. This chooses the model."""
        if (model := self.launch.model) is None:
            return
        options = [o for o in opened.get("configOptions") or () if o.get("category") == "model"]
        if options:
            yield self.ask("session/set_config_option", configId=options[0]["id"], value=model)
        elif opened.get("models"):
            yield self.ask("session/set_model", modelId=model)
        else:
            raise self._unsupported("model")

    def finish(self, result: mk.Json) -> mk.Steps:
        """Count the usage in the answer to a prompt, before its turn ends."""
        if isinstance(counts := result.get("usage"), dict):
            self.projector.spend(counts)
        yield from ()

    def ask(self, method: str, /, **params: Any) -> mk.Request:
        """Make a request about this session, to yield for its result."""
        return self.call(method, sessionId=self.session, **params)

    def start(self) -> mk.Steps:
        try:
            yield from self._initialize()
            opened = yield from (self._reopen() if self.launch.resume else self._create())
            yield mk.ConversationOpened(self.session)
            yield from self.configure(opened if isinstance(opened, dict) else {})
        except mk.ProviderRejected as error:
            raise self._explain(error) from error

    def replay(self) -> mk.Steps:
        projector = self.projector
        try:
            yield from self._initialize()
            if not self.capabilities.get("loadSession"):
                raise self._unsupported("history")
            projector._replay = "shown"
            yield from self._load("session/load")
        except mk.ProviderRejected as error:
            raise self._explain(error) from error
        if not projector._prompts:
            raise self._unsupported("history")

    def send(self, text: str) -> mk.Steps:
        return self._prompt(text, [])

    def send_with_images(self, text: str, images: Sequence[mk.Image]) -> mk.Steps:
        if not self._offers("promptCapabilities", "image"):
            raise self._unsupported("images")
        blocks = [{"type": "image", "mimeType": i.media_type, "data": i.base64} for i in images]
        return self._prompt(text, blocks)

    def interrupt(self, turn: str) -> mk.Steps:
        self._interrupted = True
        yield self.notify("session/cancel", sessionId=self.session)

    def receive(self, frame: mk.Json) -> mk.Steps | None:
        if frame.get("method") != "session/update" or "id" in frame:
            return super().receive(frame)
        match frame:
            case {"params": {"update": {"availableCommands": list(commands)}}}:
                self._commands = {str(c.get("name")) for c in commands if isinstance(c, dict)}
        return None

    def on_request(self, method: str, params: mk.Json) -> mk.Steps | None:
        return self._permit(params) if method == "session/request_permission" else None

    def exited(self, exit_code: int | None) -> mk.Steps:
        projector = self.projector
        if projector._replay is None:
            yield from projector.close()
            yield from projector._end_calls(list(projector._calls))
            if self._in_turn and projector.usage:
                yield mk.Notice("spent before the program ended", usage=projector.usage)

    def _initialize(self) -> mk.Steps:
        yield self.spawn()
        # With no file or terminal service, all that the agent does stays inside its sandbox.
        services = {"fs": {"readTextFile": False, "writeTextFile": False}, "terminal": False}
        agent = yield self.call(
            "initialize",
            protocolVersion=_VERSION,
            clientCapabilities=services,
            clientInfo={"name": "meshkit", "version": "1"},
            **self._handshake_extras(),
        )
        if not isinstance(agent, dict) or agent.get("protocolVersion", _VERSION) != _VERSION:
            raise mk.ProviderRejected(f"it doesn't speak version {_VERSION} of ACP")
        self.capabilities = agent.get("agentCapabilities") or {}

    def _handshake_extras(self) -> mk.Json:
        return {}

    def _create(self) -> mk.Steps:
        opened = yield self.call("session/new", **self._workspace())
        match opened:
            case {"sessionId": str(session)} if session:
                self.session = self.projector.conversation = session
            case _:
                raise mk.ProviderRejected("its answer to session/new has no sessionId")
        if not self.capabilities.get("loadSession"):
            # Nothing will repeat these ids, and such an agent may name every session alike.
            self.projector._salt = secrets.token_hex(8)
        return opened

    def _reopen(self) -> mk.Steps:
        projector, loads = self.projector, self.capabilities.get("loadSession")
        if not (loads or self._offers("sessionCapabilities", "resume")):
            raise self._unsupported("resume")
        # A replay tells the projector which ids are taken, unless it knows that already. Some
        # agents go on replaying after their answer, so all is hidden until the first prompt.
        projector._replay = "ignored" if projector._prompts else "hidden"
        return (yield from self._load("session/load" if loads else "session/resume"))

    def _load(self, method: str) -> mk.Steps:
        self.session = self.projector.conversation = self.launch.resume or ""
        try:
            return (yield self.ask(method, **self._workspace()))
        except mk.ProviderRejected as error:
            if error.code == _SIGN_IN_REQUIRED:
                raise
            if error.code == _UNKNOWN_METHOD:
                raise self._unsupported("resume") from error
            raise mk.ConversationNotFound(
                f"{self.launch.provider} can't open the conversation {self.session!r} in "
                f"{self.launch.cwd}; check the id and the directory. It said: {_wire.cause(error)}"
            ) from error

    def _workspace(self) -> mk.Json:
        servers = self.launch.mcp_servers
        if any(s.url for s in servers.values()) and not self._offers("mcpCapabilities", "http"):
            raise self._unsupported("mcp_servers with a url")
        workspace: mk.Json = {
            "cwd": self.launch.cwd,
            "mcpServers": [_wire.mcp_server(name, server) for name, server in servers.items()],
        }
        if self.launch.roots and self._offers("sessionCapabilities", "additionalDirectories"):
            workspace["additionalDirectories"] = self.launch.roots
        return workspace

    def _prompt(self, text: str, attachments: list[mk.Json]) -> mk.Steps:
        blocks = yield from self._blocks(text)
        yield from self._begin(lambda: self.projector.begin(blocks[-1]["text"]))
        try:
            result = yield self.ask("session/prompt", prompt=[*blocks, *attachments])
        except mk.ProviderRejected as error:
            if self._interrupted:
                yield from self._end("aborted")
            else:
                yield from self._end("error", str(self._explain(error)))
            return
        result = result if isinstance(result, dict) else {}
        yield from self.finish(result)
        yield from self._stopped(str(result.get("stopReason")))

    def _blocks(self, text: str) -> mk.Steps:
        """Return the text blocks that carry a prompt, which is the last of them."""
        if _wire.slash_command(text) == "compact" and not (yield from self._has_command("compact")):
            raise mk.Unsupported(f"{self.launch.provider} has no /compact command over ACP")
        return [{"type": "text", "text": text}]

    def _has_command(self, name: str) -> mk.Steps:
        """Return whether the agent lists the command, as it does soon after the session opens."""
        for seconds in _WAITS_FOR_COMMANDS:
            if self._commands is None:
                yield mk.Sleep(seconds)
        return name in (self._commands or ())

    def _begin(self, opening: Callable[[], list[mk.Part]]) -> mk.Steps:
        self._in_turn, self._interrupted, self._verdict = True, False, None
        if self.projector._replay:
            self.projector._go_live()
        yield from opening()

    def _stopped(self, reason: str) -> mk.Steps:
        outcome = _OUTCOMES.get(reason)
        if outcome is None:
            return self._end("error", f"the agent gave the unknown stop reason {reason!r}")
        if outcome == "completed" and self._verdict:
            return self._end(*self._verdict)
        return self._end(outcome)

    def _end(self, outcome: mk.Outcome, error: str | None = None) -> mk.Steps:
        self._in_turn = self._interrupted = False
        yield from self.projector.end(outcome, error)

    def mcp_tool_name(self, server: str, tool: str) -> str:
        """Return what the projector calls an MCP server's tool."""
        return f"mcp__{server}__{tool}"

    def _own_tool(self, shown: mk.ToolCall, fields: mk.Json) -> str:
        # A command or a file may lend a call its title, so only a call of no such kind counts.
        if fields.get("kind") in (None, "other"):
            for server, tools in self.launch.preapproved.items():
                for tool in tools:
                    if shown.name == self.mcp_tool_name(server, tool):
                        return f"mcp__{server}__{tool}"
        return "tool"

    def _permit(self, params: mk.Json) -> mk.Steps:
        if self.projector._replay:
            return _CANCELLED
        fields = params["toolCall"] | {"status": "pending"}
        yield from self.projector.call(fields, new=True)
        answer = yield from self._decide(fields["toolCallId"])
        # An "always" option would outlast this answer, and may be saved in the user's settings.
        wanted = {"allow": "allow_once", "deny": "reject_once"}.get(answer)
        for option in params.get("options") or ():
            if wanted and option.get("kind") == wanted:
                return {"outcome": {"outcome": "selected", "optionId": option["optionId"]}}
        if answer == "allow":
            yield mk.Notice("the agent offers no way to allow a call once", severity="warning")
        return _CANCELLED

    def _decide(self, key: str, **details: Any) -> mk.Steps:
        """Return the answer to an approval of this open call. `details` replace its fields."""
        call, answer = self.projector._calls[key], mk.Answer("cancel")
        if not self._interrupted:
            shown = call.shown or mk.ToolCall(call.id)
            asked = mk.AskApproval(
                call.id,
                _wire.summary(shown.name or "tool", call.fields, shown.input),
                self._own_tool(shown, call.fields),
                outlives_turn=self.projector._in_background(key),
            )
            answer = yield dataclasses.replace(asked, **details)
        if answer != "allow":
            self.projector.decline(key)
        return answer

    def _offers(self, group: str, name: str) -> bool:
        """A capability is `true` or an object, which may be empty."""
        return (self.capabilities.get(group) or {}).get(name) not in (None, False)

    def _unsupported(self, what: str) -> mk.Unsupported:
        return mk.Unsupported(f"this ACP agent doesn't support {what}")

    def _explain(self, error: mk.ProviderRejected) -> mk.ProviderError:
        name, cause = self.launch.provider, _wire.cause(error)
        # Agents pass the model's HTTP status on as the code, or at the head of the details.
        if error.code in (_SIGN_IN_REQUIRED, 401) or ": 401 " in cause:
            return mk.ProviderSignedOut(
                f"{name} is not signed in ({cause}); {self._sign_in_hint()}"
            )
        return mk.ProviderRejected(f"{name} failed: {cause}", code=error.code, data=error.data)

    def _sign_in_hint(self) -> str:
        if self.launch.provider != "acp":
            return f"run `meshkit login {self.launch.provider}`"
        return f"sign in with {self.launch.command[0]!r} itself, or pass its key with env"
