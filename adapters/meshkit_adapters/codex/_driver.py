"""Controls as the app server's requests."""

import importlib.metadata
import uuid
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, ClassVar

import msgspec

import meshkit as mk
from meshkit_adapters.codex import _items
from meshkit_adapters.codex._bare_calls import cancellation
from meshkit_adapters.codex._gate import Gatekeeper
from meshkit_adapters.codex._live import Live
from meshkit_adapters.codex._requests import APPROVALS, REFUSALS
from meshkit_adapters.codex._sign_in import KEY_VARIABLE, STORE_SETTING
from meshkit_adapters.codex._usage import Meter

_MISSING = ("no rollout found", "invalid thread id", "invalid session id", "thread not found")
_TURN_IS_OVER = ("no active turn", "expected active turn")
_MOST_PAGES = 100
_KILL_ROUNDS, _KILL_PAUSE = 60, 0.05
_REPLACING = "These standing instructions replace any that you were given before."
# Prints the model's calls and their outputs from the turn $2 of the rollout $1.
_CALLS_OF_TURN = (
    """command -p tail -c 16000000 "$1" | """
    """command -p sed -n "/$2/,"'${/"payload":{"type":"[a-z_]*_call/p;}' """
)


class CodexDriver(mk.JsonRpcDriver):
    """Drives one thread of the app server, and the subagents that it starts."""

    envelope: ClassVar[Mapping[str, Any]] = {}

    def __init__(
        self, launch: mk.Launch, options: mk.Json, inherited: Meter | None, signed_out: str
    ) -> None:
        super().__init__(launch)
        self._options = options
        self._inherited = inherited
        self._signed_out = signed_out
        self.live = Live()
        self._gatekeeper = Gatekeeper(launch, self.live)
        self._compacting = False
        self._turn: str | None = None
        self._held_end: mk.TurnEnded | None = None
        self._owed_instructions = launch.instructions if launch.resume else None

    def start(self) -> mk.Steps:
        launch = self.launch
        # Codex's own sandbox lets commands write to TMPDIR, and not to /tmp.
        env = {} if launch.confined else {"TMPDIR": str(launch.scratch)}
        flags = self._gatekeeper.flags
        if launch.env.get(KEY_VARIABLE):
            flags += ["-c", f'{STORE_SETTING}="ephemeral"']  # Or signing in would store the key.
        argv = [*launch.command, "app-server", *flags, *launch.args]
        yield mk.Spawn(argv, env, gate=self._gatekeeper.gate)
        yield self.call(
            "initialize",
            clientInfo={"name": "meshkit", "version": importlib.metadata.version("meshkit")},
            # Ending a command is in the experimental API.
            capabilities={"experimentalApi": True},
        )
        yield self.notify("initialized")
        yield from self._require_sign_in()
        thread = (yield from self._open_thread())["thread"]["id"]
        self.live.open(thread, self._inherited)
        yield from self._gatekeeper.confirm(self.call)
        yield mk.ConversationOpened(thread)

    def send(self, text: str) -> mk.Steps:
        return self.send_with_images(text, ())

    def send_with_images(self, text: str, images: Sequence[mk.Image]) -> mk.Steps:
        self._compacting = _is_compact(text)
        if self._compacting:
            if images or text.strip() != "/compact":
                raise mk.Unsupported("Codex's /compact takes nothing more; send it alone")
            yield self.call("thread/compact/start", threadId=self.live.main)
            return
        if self._owed_instructions:
            # A thread that has begun ignores `developerInstructions`.
            yield self._tell(self.live.main, f"{_REPLACING}\n\n{self._owed_instructions}")
            self._owed_instructions = None
        prompt = _prompt(text, images)
        if self.launch.output_schema is not None:
            prompt["outputSchema"] = self.launch.output_schema
        yield self.call("turn/start", threadId=self.live.main, **prompt)

    def steer(self, turn: str, text: str) -> mk.Steps:
        if _is_compact(text):
            raise mk.Unsupported("Codex can't compact during a turn; send /compact as a prompt")
        try:
            yield self.call(
                "turn/steer", threadId=self.live.main, expectedTurnId=turn, **_prompt(text, ())
            )
        except mk.ProviderRejected as exc:
            if self._turn != turn or str(exc).startswith(_TURN_IS_OVER):
                message = "the turn ended before the steer could reach it; send it as a prompt"
                raise mk.NoActiveTurn(message) from exc
            raise

    def interrupt(self, turn: str) -> mk.Steps:
        try:
            yield self.call("turn/interrupt", threadId=self.live.main, turnId=turn)
        except mk.ProviderRejected as exc:
            if self._turn == turn and not str(exc).startswith(_TURN_IS_OVER):
                raise
        for name, thread in list(self.live.threads.items()):
            if thread.parent and thread.turn and thread.turn.get("rootTurnId") == turn:
                with suppress(mk.ProviderRejected):
                    yield self.call("turn/interrupt", threadId=name, turnId=thread.turn["id"])

    def background_work(self) -> list[str]:
        work = []
        for name, thread in self.live.threads.items():
            if thread.parent and thread.turn:
                work.append(f"the subagent {thread.label or name}")
            elif thread.turn is None:
                work += [f"the command `{command}`" for command in thread.commands.values()]
        return work

    def receive(self, frame: mk.Json) -> mk.Steps | None:
        if frame.get("method") == "item/agentMessage/delta":
            return None
        return super().receive(frame)

    def on_notification(self, method: str, params: mk.Json) -> mk.Steps | None:
        if method == "turn/started" and params["threadId"] == self.live.main:
            return self._turn_started(params["turn"]["id"])
        if method == "turn/completed":
            return self._turn_completed(params["threadId"], params["turn"])
        if method in ("serverRequest/resolved", mk.Gate.LEFT):
            return self._withdraw(params["requestId"])
        return None

    def on_request(self, method: str, params: mk.Json) -> mk.Steps:
        if method == mk.Gate.ASKS:
            return (yield from self._gatekeeper.answer(params, self.call))
        if answer := APPROVALS.get(method):
            thread = self.live.thread(params.get("threadId") or self.live.main or "")
            return (yield from answer(thread, params))
        return REFUSALS.get(method)

    def _require_sign_in(self) -> mk.Steps:
        try:
            status = yield self.call("account/read")
        except mk.ProviderRejected:
            return  # The first turn will tell.
        if not status or not status.get("requiresOpenaiAuth") or status.get("account"):
            return
        if not (key := self.launch.env.get(KEY_VARIABLE)):
            raise mk.ProviderSignedOut(self._signed_out)
        # Unlike `codex exec`, the app server doesn't look at the variable.
        yield self.call("account/login/start", type="apiKey", apiKey=key)

    def _open_thread(self) -> mk.Steps:
        gated = yield from self._gatekeeper.thread_config(self.call)
        options = self._options | {"config": self._options.get("config", {}) | gated}
        if (ref := self.launch.resume) is None:
            return (yield self.call("thread/start", experimentalRawEvents=True, **options))
        method = "thread/fork" if self.launch.fork else "thread/resume"
        try:
            return (yield self.call(method, threadId=ref, excludeTurns=True, **options))
        except mk.ProviderRejected as exc:
            if any(words in str(exc) for words in _MISSING):
                raise mk.ConversationNotFound(
                    f"Codex has no conversation {ref!r}; `meshkit history codex` lists those it has"
                ) from exc
            if "active writer" in str(exc):
                raise mk.ConversationInUse(
                    f"another Codex has the conversation {ref!r} open; stop that one, or fork it"
                ) from exc
            raise mk.ProviderRejected(
                f"Codex can't resume {ref!r}: {exc}", code=exc.code, data=exc.data
            ) from exc

    def _withdraw(self, request: int | str) -> mk.Steps:
        yield mk.Withdraw(request)

    def _turn_started(self, turn: str) -> mk.Steps:
        yield from self._release_end()
        self._turn = turn
        yield mk.TurnStarted(turn)

    def _turn_completed(self, thread: str, turn: mk.Json) -> mk.Steps:
        ours = thread == self.live.main and turn["id"] == self._turn
        if ours:
            self._turn, self._held_end = None, self._ending(thread, turn)
        end = self._held_end
        if turn.get("status") == "interrupted":
            yield from self._end_commands(thread)
        yield from self._close_undecided(thread)
        if self.launch.resume:
            yield from self._read_bare_calls(thread, turn["id"])
        yield from self.live.thread(thread).close_expected()
        yield from self._forget_lost_commands(thread)
        if ours and self._held_end is end:
            yield from self._release_end()

    def _close_undecided(self, name: str) -> mk.Steps:
        """Decline the calls that were left at the gate. Codex would store nothing of them."""
        thread = self.live.thread(name)
        calls, thread.undecided = thread.undecided, {}
        for call in calls.values():
            thread.bare.shown.add(call.id)
            yield mk.ToolResult(call.id, status="declined")
            with suppress(mk.ProviderRejected):
                yield self._tell(name, cancellation(call))

    def _tell(self, thread: str | None, text: str) -> mk.Request:
        """Add a developer message to the conversation, without starting a turn."""
        content = [{"type": "input_text", "text": text}]
        message = {"type": "message", "role": "developer", "content": content}
        return self.call("thread/inject_items", threadId=thread, items=[message])

    def _release_end(self) -> mk.Steps:
        end, self._held_end = self._held_end, None
        if end is not None:
            yield end

    def _ending(self, name: str, turn: mk.Json) -> mk.TurnEnded:
        thread = self.live.thread(name)
        end = mk.TurnEnded(usage=thread.meter.take())
        if turn.get("status") == "interrupted":
            end.outcome = "aborted"
        elif turn.get("status") == "failed":
            end.outcome, end.error = "error", _items.failure(turn.get("error"))
        elif self.launch.output_schema is not None and not self._compacting:
            try:
                end.output = msgspec.json.decode(thread.answer)
            except (ValueError, RecursionError):
                end.outcome, end.error = "error", "the answer isn't the JSON that was asked for"
        return end

    def _end_commands(self, name: str) -> mk.Steps:
        """End the turn's commands, which an interrupt leaves running, and wait until they have."""
        thread = self.live.thread(name)
        calls, asked = thread.calls, thread.asked
        with suppress(mk.ProviderRejected):
            # In rounds, since a command that was just approved isn't listed at once.
            for _ in range(_KILL_ROUNDS):
                commands = (call.id for call in calls.values() if call.name == "shell")
                running = {command for command in commands if asked.get(command, True)}
                if not running:
                    return
                for terminal in (yield from self._terminals(name)):
                    if terminal["itemId"] in running:
                        yield self.call(
                            "thread/backgroundTerminals/terminate",
                            threadId=name,
                            processId=terminal["processId"],
                        )
                yield mk.Sleep(_KILL_PAUSE)

    def _forget_lost_commands(self, name: str) -> mk.Steps:
        """Stop waiting for commands that don't run, since Codex may never give their results."""
        commands = self.live.thread(name).commands
        if unfinished := set(commands):
            with suppress(mk.ProviderRejected):
                unfinished -= {each["itemId"] for each in (yield from self._terminals(name))}
            for lost in unfinished:
                commands.pop(lost, None)

    def _terminals(self, name: str) -> mk.Steps:
        """Return the thread's running commands, from every page."""
        terminals, cursor = [], None
        for _ in range(_MOST_PAGES):
            page = yield self.call("thread/backgroundTerminals/list", threadId=name, cursor=cursor)
            terminals += page["data"]
            if not (cursor := page.get("nextCursor")):
                break
        return terminals

    def _read_bare_calls(self, name: str, turn: str) -> mk.Steps:
        """Show the turn's failed scripts, and its other calls that have no item.

        Only a new thread can be made to report these. For another, Codex reads them from its file.
        """
        thread = self.live.thread(name)
        try:
            path = (yield self.call("thread/read", threadId=name))["thread"]["path"]
            ran = yield self.call(
                "command/exec",
                command=["/bin/sh", "-c", _CALLS_OF_TURN, "sh", path, turn],
                cwd="/",
                sandboxPolicy={"type": "dangerFullAccess"},
                disableOutputCap=True,
            )
        except mk.ProviderRejected as exc:
            if exc.code != "not-recorded":
                text = f"If a script failed in this turn, only history shows it: {exc}"
                yield mk.Notice(text, severity="warning", parent=thread.parent)
            return
        for line in ran["stdout"].split("\n"):
            if record := mk.parse_record(line.encode()):
                yield from thread.see(record["payload"])


def _is_compact(text: str) -> bool:
    return text.split(maxsplit=1)[:1] == ["/compact"]


def _prompt(text: str, images: Sequence[mk.Image]) -> mk.Json:
    urls = (f"data:{image.media_type};base64,{image.base64}" for image in images)
    return {
        "input": [{"type": "text", "text": text}, *({"type": "image", "url": url} for url in urls)],
        # A thread begun by an older Codex stores this id, and not the item's own.
        "clientUserMessageId": str(uuid.uuid4()),
    }
