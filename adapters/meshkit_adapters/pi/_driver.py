"""Controls to Pi's RPC commands."""

import dataclasses
import itertools
import json
import re
from collections.abc import Container, Hashable, Sequence
from importlib import resources
from pathlib import Path
from typing import Any

import meshkit as mk
from meshkit_adapters._efforts import reasoning_effort
from meshkit_adapters.pi import _store
from meshkit_adapters.pi._projector import APPROVAL_DIALOG
from meshkit_adapters.pi._store import Stored, not_found
from meshkit_adapters.pi._transcript import COMPACT, DENIED, LOGIN_REMEDY, TURN_END, Transcript

_EXTENSION = resources.files(__package__).joinpath("extension.js").read_text(encoding="utf-8")
_ANNOUNCEMENTS = ("notify", "setStatus", "setWidget", "setTitle", "set_editor_text")
_EFFORTS = ("off", "minimal", "low", "medium", "high", "xhigh", "max")
_READING_TOOLS = ("read", "grep", "find", "ls")
_SIGNED_OUT = re.compile(r"No API key|No model selected|No models available|Authentication failed")
# Pi's terminal carries these out itself. As prompts they would only be text for the model.
_TERMINAL_COMMANDS = {
    *("settings", "model", "thinking", "scoped-models", "login", "logout", "new", "resume"),
    *("name", "session", "tree", "fork", "clone", "import", "copy", "export", "share", "bug"),
    *("trust", "reload", "hotkeys", "changelog", "quit"),
}
_COMMAND = re.compile(r"\s*/(\S+)")


@mk.hookimpl
def meshkit_driver(launch: mk.Launch) -> mk.Driver:
    stored = _store.find(launch, launch.resume) if launch.resume else None
    if stored:
        stored = dataclasses.replace(stored, path=_store.as_pi_sees(launch, stored.path))
    return PiDriver(launch, _store.as_pi_sees(launch, _store.folder(launch)), stored)


class PiDriver(mk.Driver):
    def __init__(self, launch: mk.Launch, folder: Path, stored: Stored | None) -> None:
        super().__init__(launch)
        self.transcript = Transcript()
        self._folder = folder
        self._stored = stored
        self._ids = itertools.count(1)
        self._running = False
        self._prompt: Hashable = None
        """The key of the prompt whose turn has yet to start."""
        self._released = False
        self._steers_in_flight = 0
        self._unavailable = _TERMINAL_COMMANDS

    def start(self) -> mk.Steps:
        launch, scratch = self.launch, self.launch.scratch or Path()
        settings = {
            "instructions": launch.instructions,
            "mcpServers": {name: _server(server) for name, server in launch.mcp_servers.items()},
        }
        flags = ["--mode", "rpc", "-e", str(scratch / "meshkit.js"), *self._conversation_flags()]
        if launch.model:
            flags += ["--model", launch.model]
        if effort := reasoning_effort(launch, _EFFORTS):
            flags += ["--thinking", effort]
        yield mk.Spawn(
            [*launch.command, *flags, *launch.args],
            env={"MESHKIT_PI_SETTINGS": str(scratch / "meshkit.json")},
            files={"meshkit.js": _EXTENSION, "meshkit.json": json.dumps(settings)},
        )
        ref = (yield self._command("get_state"))["sessionId"]
        if launch.resume and not launch.fork and ref != launch.resume:
            raise not_found(launch.resume)
        commands = (yield self._command("get_commands")).get("commands", ())
        if not any(c["name"] == "meshkit-gate" and c["source"] == "extension" for c in commands):
            raise mk.ProviderRejected(
                "Pi didn't load meshkit's extension, so its tools would run without approval; "
                "update Pi, and check that the command passes its arguments on"
            )
        self._unavailable = _TERMINAL_COMMANDS - {command["name"] for command in commands}
        yield mk.ConversationOpened(ref)

    def send(self, text: str) -> mk.Steps:
        return self.send_with_images(text, ())

    def send_with_images(self, text: str, images: Sequence[mk.Image]) -> mk.Steps:
        _refuse_commands(text, self._unavailable, "works only in Pi's own terminal")
        # A steer that just missed its turn begins another, during which Pi refuses prompts.
        while self._steers_in_flight or self._running:
            yield mk.Sleep(0.05)
        blocks = [{"type": "image", "data": i.base64, "mimeType": i.media_type} for i in images]
        request = self._command("prompt", message=text, images=blocks)
        self._prompt, self._released = request.key, False
        try:
            reply = yield request
        except mk.ProviderRejected as exc:
            self._prompt = None
            if _SIGNED_OUT.match(str(exc)):
                cause = str(exc).partition("\n")[0].rstrip(".")
                raise mk.ProviderSignedOut(f"{cause}; {LOGIN_REMEDY}") from exc
            raise
        if reply.get("disposition") == "handled" and self._prompt and not self._running:
            # An extension's command took the prompt, and the model never sees it.
            self._prompt = None
            yield mk.TurnStarted()
            yield mk.TurnEnded()

    def steer(self, turn: str, text: str) -> mk.Steps:
        _refuse_commands(text, {*self._unavailable, "compact"}, "can't steer a turn")
        self._steers_in_flight += 1
        try:
            reply = yield self._command("prompt", message=text, streamingBehavior="steer")
            self._running |= reply.get("disposition") == "started"
        finally:
            self._steers_in_flight -= 1

    def interrupt(self, turn: str) -> mk.Steps:
        # A steer left in the queue would join the next turn.
        yield mk.Write({"type": "clear_queue"})
        yield mk.Write({"type": "abort"})

    def receive(self, frame: mk.Json) -> mk.Steps | None:
        return None if "assistantMessageEvent" in frame else self._react(frame)

    def _react(self, frame: mk.Json) -> mk.Steps:
        match frame:
            case {"type": "response", "id": str(key), "success": True}:
                yield mk.Reply(key, frame.get("data") or {})
            case {"type": "response", "id": str(key)}:
                error = str(frame.get("error") or "Pi refused the command")
                if key == self._prompt and self._released:
                    yield self._started(None)
                    yield mk.TurnEnded("error", error)
                yield mk.Reply(key, error=error)
            case {"type": "compaction_start"} if self._prompt:
                # Pi compacts before it acknowledges the prompt, which may outlast the timeout.
                self._released = True
                yield mk.Reply(self._prompt, {})
            case {"type": "entry_appended", "entry": {"customType": mark, "data": dict(data)}}:
                if mark == COMPACT and self.transcript.turn is None:
                    yield self._started(self.transcript.open(data))
                    yield from self.transcript.compact(data)
                elif mark == TURN_END and self.transcript.compacting:
                    yield from self.transcript.end(data)
            case {"type": "agent_start"}:
                self._running = True
            case {"type": "message_start", "message": {"role": "user" | "assistant"} as message}:
                if self.transcript.turn is None:
                    yield self._started(self.transcript.open(message))
            case {"type": "agent_settled"}:
                # Not agent_end, which comes again for each retry.
                self._running = False
                if self.transcript.turn is None and self._prompt:
                    yield self._started(None)
                yield from self.transcript.close(aborted=frame.get("aborted") is True)
            case {"type": "extension_ui_request", "id": key}:
                if frame.get("method") not in _ANNOUNCEMENTS:
                    answer = yield from _answer(frame, gate=self.launch.gate)
                    yield mk.Write({"type": "extension_ui_response", "id": key, **answer})

    def has_background_work(self) -> bool:
        return self._released and self._prompt is not None

    def _started(self, turn: str | None) -> mk.TurnStarted:
        prompt, self._prompt = self._prompt, None
        return mk.TurnStarted(turn, unprompted=prompt is None)

    def _command(self, name: str, /, **fields: Any) -> mk.Request:
        key = str(next(self._ids))
        return mk.Request(key, {"id": key, "type": name, **fields})

    def _conversation_flags(self) -> list[str]:
        """Name the conversation by its file. Given an id, Pi may ask a question or start afresh."""
        launch, stored = self.launch, self._stored
        flags = ["--session-dir", str(self._folder)]
        if launch.resume is None:
            return flags
        if stored is None:
            raise not_found(launch.resume)
        if not launch.fork and stored.cwd != launch.cwd:
            raise mk.ConversationNotFound(
                f"the Pi conversation {stored.ref!r} was held in {stored.cwd}; "
                "resume it with that cwd, or fork it to go on here"
            )
        return [*flags, "--fork" if launch.fork else "--session", str(stored.path)]


def _refuse_commands(text: str, names: Container[str], why: str) -> None:
    if (command := _COMMAND.match(text)) and command[1] in names:
        raise mk.Unsupported(f"/{command[1]} {why}; to send it as text, put a word before it")


def _answer(dialog: mk.Json, *, gate: bool) -> mk.Steps:
    """Answer a dialog: the gate's by asking for approval, another extension's by declining."""
    call: mk.Json = {}
    if dialog.get("title") == APPROVAL_DIALOG:
        call = mk.parse_record(str(dialog.get("placeholder")).encode()) or {}
    match call:
        case {"id": str(name), "tool": str(tool), "input": arguments} if name:
            summary = _summary(tool, arguments)
            reads = tool in _READING_TOOLS and not call.get("replaced")
            answer = yield mk.AskApproval(
                name, summary, tool, arguments, writes=not reads, routine=gate and reads
            )
            denial = f"{DENIED}: {answer.reason}" if answer.reason else DENIED
            return {"value": "allow" if answer == "allow" else denial}
    return {"confirmed": False} if dialog.get("method") == "confirm" else {"cancelled": True}


def _summary(tool: str, arguments: Any) -> str:
    match tool, arguments:
        case "bash", {"command": str(command)}:
            return command
    return f"{tool} {json.dumps(arguments, ensure_ascii=False)}"


def _server(server: mk.McpServer) -> mk.Json:
    if server.url:
        return {"url": server.url, "headers": _literals(server.headers)}
    return {"command": server.command, "args": server.args, "env": _literals(server.env)}


def _literals(values: dict[str, str]) -> dict[str, str]:
    """Escape values, in which Pi would expand `$NAME` and run what follows a leading `!`."""
    return {name: re.sub(r"[$!]", r"$\g<0>", value) for name, value in values.items()}
