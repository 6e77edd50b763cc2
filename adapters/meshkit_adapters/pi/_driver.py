"""Controls to Pi's RPC commands."""

import dataclasses
import itertools
import json
import re
from collections.abc import Hashable, Sequence
from importlib import resources
from pathlib import Path
from typing import Any

import meshkit as mk
from meshkit_adapters._efforts import reasoning_effort
from meshkit_adapters.pi import _store
from meshkit_adapters.pi._dialogs import Dialogs
from meshkit_adapters.pi._failures import LOGIN_REMEDY
from meshkit_adapters.pi._store import Stored, not_found
from meshkit_adapters.pi._transcript import COMPACT, TURN_END, Transcript

_EXTENSION = resources.files(__package__).joinpath("extension.js").read_text(encoding="utf-8")
_ANNOUNCEMENTS = ("notify", "setStatus", "setWidget", "setTitle", "set_editor_text")
_EFFORTS = ("off", "minimal", "low", "medium", "high", "xhigh", "max")
_SIGNED_OUT = re.compile(r"No API key|No model selected|No models available|Authentication failed")
_OWN_COMMAND = "meshkit-gate"
_COMPACT = mk.Command("compact", "Summarize the conversation to free its context")
_LONGEST_TIMER = 2_000_000


@mk.hookimpl
def meshkit_driver(launch: mk.Launch) -> mk.Driver:
    stored = _store.find(launch, launch.resume) if launch.resume else None
    if stored:
        stored = dataclasses.replace(stored, path=_store.as_pi_sees(launch, stored.path))
    return PiDriver(launch, _store.as_pi_sees(launch, _store.folder(launch)), stored)


class PiDriver(mk.Driver):
    def __init__(self, launch: mk.Launch, folder: Path, stored: Stored | None) -> None:
        super().__init__(launch)
        self.transcript = Transcript(launch.cwd, launch.home)
        self._folder = folder
        self._stored = stored
        self._ids = itertools.count(1)
        self._running = False
        self._prompt: Hashable = None
        """The key of the prompt whose turn has yet to start."""
        self._released = False
        self._steers_in_flight = 0
        self._dialogs = Dialogs(launch)

    def start(self) -> mk.Steps:
        launch, scratch = self.launch, self.launch.scratch or Path()
        settings = {
            "instructions": launch.instructions,
            "mcpServers": {name: _server(launch, name) for name in launch.mcp_servers},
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
        state = yield self._command("get_state")
        ref = state["sessionId"]
        if launch.resume and not launch.fork and ref != launch.resume:
            raise not_found(launch.resume)
        commands = (yield self._command("get_commands")).get("commands", ())
        if not any(c["name"] == _OWN_COMMAND and c["source"] == "extension" for c in commands):
            raise mk.ProviderRejected(
                "Pi didn't load meshkit's extension, so its tools would run without approval; "
                "update Pi, and check that the command passes its arguments on"
            )
        yield from _announce(state.get("model") or {})
        if launch.mode == "plan":
            yield from self.reconfigure(mode="plan")
        yield mk.ConversationOpened(ref)

    def send(self, text: str) -> mk.Steps:
        return self.send_with_images(text, ())

    def send_with_images(self, text: str, images: Sequence[mk.Image]) -> mk.Steps:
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
        if text.split()[:1] == ["/compact"]:
            raise mk.Unsupported("/compact can't steer a turn; send it once the turn has ended")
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

    def compact(self) -> mk.Steps:
        return self.send("/compact")

    def list_models(self) -> mk.Steps:
        models = (yield self._command("get_available_models"))["models"]
        return [mk.Model(_full_name(m), m.get("name") or m["id"], _efforts(m)) for m in models]

    def list_commands(self) -> mk.Steps:
        listed = (yield self._command("get_commands"))["commands"]
        commands = (mk.Command(each["name"], each.get("description") or "") for each in listed)
        return [_COMPACT, *(command for command in commands if command.name != _OWN_COMMAND)]

    def reconfigure(
        self,
        *,
        model: str | None = None,
        reasoning_effort: str | None = None,
        mode: mk.Mode | None = None,
    ) -> mk.Steps:
        if model or reasoning_effort:
            yield from self._switch_model(model, reasoning_effort)
        if mode:
            yield self._command("prompt", message=f"/{_OWN_COMMAND} {mode}")
            self._dialogs.planning = mode == "plan"

    def _switch_model(self, name: str | None, effort: str | None) -> mk.Steps:
        """Check both first, since Pi would round an effort to the nearest that the model has."""
        model = (yield self._command("get_state")).get("model") or {}
        if name:
            offered = (yield self._command("get_available_models"))["models"]
            model = _choose(offered, name, model.get("provider"))
        reasoning_effort(
            self.launch.model_copy(update={"reasoning_effort": effort}), _efforts(model)
        )
        if name:
            yield self._command("set_model", provider=model["provider"], modelId=model["id"])
            yield from _announce(model)
        if effort:
            yield self._command("set_thinking_level", level=effort)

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
            case {"type": "message_end", "message": {"role": "assistant"} as message}:
                yield from filter(None, [self.transcript.spending])
                yield mk.ContextUse((message.get("usage") or {}).get("totalTokens") or None)
            case {"type": "compaction_end", "result": {"estimatedTokensAfter": int(used)}}:
                yield mk.ContextUse(used)
            case {"type": "agent_settled"}:
                # Not agent_end, which comes again for each retry.
                self._running = False
                if self.transcript.turn is None and self._prompt:
                    yield self._started(None)
                yield from self.transcript.close(aborted=frame.get("aborted") is True)
            case {"type": "extension_ui_request", "id": key}:
                if frame.get("method") not in _ANNOUNCEMENTS:
                    answer = yield from self._dialogs.answer(frame)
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


def _full_name(model: mk.Json) -> str:
    return f"{model['provider']}/{model['id']}"


def _efforts(model: mk.Json) -> tuple[str, ...]:
    """The two highest are there only if the model names them, and the rest unless it says null."""
    named = dict.fromkeys(_EFFORTS[:-2], True) | (model.get("thinkingLevelMap") or {})
    levels = _EFFORTS if model.get("reasoning") else ("off",)
    return tuple(level for level in levels if named.get(level) is not None)


def _choose(models: list[mk.Json], name: str, vendor: object) -> mk.Json:
    """Find a model by its full name, or else by its id, first among those of the present vendor."""
    fitting = [model for model in models if name in (_full_name(model), model["id"])]
    if not fitting:
        raise mk.InvalidOption(f"Pi has no model {name!r}; `meshkit models pi` lists them")
    return min(fitting, key=lambda model: (_full_name(model) != name, model["provider"] != vendor))


def _announce(model: mk.Json) -> mk.Steps:
    if name := model.get("id"):
        yield mk.ModelInUse(name, priced=any((model.get("cost") or {}).values()))
        yield mk.ContextUse(size=model.get("contextWindow"))


def _server(launch: mk.Launch, name: str) -> mk.Json:
    server = launch.mcp_servers[name]
    entry: mk.Json = {"timeout": _LONGEST_TIMER} if name in launch.preapproved else {}
    if server.url:
        return entry | {"url": server.url, "headers": _literals(server.headers)}
    return entry | {"command": server.command, "args": server.args, "env": _literals(server.env)}


def _literals(values: dict[str, str]) -> dict[str, str]:
    """Escape values, in which Pi would expand `$NAME` and run what follows a leading `!`."""
    return {name: re.sub(r"[$!]", r"$\g<0>", value) for name, value in values.items()}
