"""Controls as the app server's requests."""

import importlib.metadata
import uuid
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, ClassVar

import msgspec

import meshkit as mk
from meshkit_adapters.codex import _items
from meshkit_adapters.codex._live import Live
from meshkit_adapters.codex._requests import APPROVALS, REFUSALS
from meshkit_adapters.codex._usage import Meter

_MISSING = ("no rollout found", "invalid thread id", "invalid session id", "thread not found")
_TURN_IS_OVER = ("no active turn", "expected active turn")
_KILL_ROUNDS, _KILL_PAUSE = 60, 0.05
_REPLACING = "These standing instructions replace any that you were given before."


class CodexDriver(mk.JsonRpcDriver):
    envelope: ClassVar[Mapping[str, Any]] = {}

    def __init__(self, launch: mk.Launch, options: mk.Json, inherited: Meter | None) -> None:
        super().__init__(launch)
        self._options = options
        self._inherited = inherited
        self.live = Live()
        self._turn: str | None = None
        self._held_end: mk.TurnEnded | None = None
        self._owed_instructions = launch.instructions if launch.resume else None

    def start(self) -> mk.Steps:
        launch = self.launch
        # Codex's own sandbox lets commands write to TMPDIR, and not to /tmp.
        env = {} if launch.confined else {"TMPDIR": str(launch.scratch)}
        yield mk.Spawn([*launch.command, "app-server", *launch.args], env)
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
        yield mk.ConversationOpened(thread)

    def send(self, text: str) -> mk.Steps:
        return self.send_with_images(text, ())

    def send_with_images(self, text: str, images: Sequence[mk.Image]) -> mk.Steps:
        if self._owed_instructions:
            # A thread that has begun ignores `developerInstructions`.
            content = [{"type": "input_text", "text": f"{_REPLACING}\n\n{self._owed_instructions}"}]
            message = {"type": "message", "role": "developer", "content": content}
            yield self.call("thread/inject_items", threadId=self.live.main, items=[message])
            self._owed_instructions = None
        schema = {"outputSchema": self.launch.output_schema} if self.launch.output_schema else {}
        yield self.call("turn/start", threadId=self.live.main, **_prompt(text, images), **schema)

    def steer(self, turn: str, text: str) -> mk.Steps:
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

    def has_background_work(self) -> bool:
        return any(thread.parent and thread.turn for thread in self.live.threads.values())

    def receive(self, frame: mk.Json) -> mk.Steps | None:
        if frame.get("method") == "item/agentMessage/delta":
            return None
        return super().receive(frame)

    def on_notification(self, method: str, params: mk.Json) -> mk.Steps | None:
        if method == "turn/started" and params["threadId"] == self.live.main:
            return self._turn_started(params["turn"]["id"])
        if method == "turn/completed":
            return self._turn_completed(params["threadId"], params["turn"])
        if method == "serverRequest/resolved":
            return self._withdraw(params["requestId"])
        return None

    def on_request(self, method: str, params: mk.Json) -> mk.Steps:
        if answer := APPROVALS.get(method):
            thread = self.live.thread(params.get("threadId") or self.live.main or "")
            return (yield from answer(thread, params))
        return REFUSALS.get(method)

    def _require_sign_in(self) -> mk.Steps:
        try:
            status = yield self.call("account/read")
        except mk.ProviderRejected:
            return  # The first turn will tell.
        if status and status.get("requiresOpenaiAuth") and not status.get("account"):
            raise mk.ProviderSignedOut(
                f"Codex is not signed in; run `meshkit login {self.launch.provider}`"
            )

    def _open_thread(self) -> mk.Steps:
        options, ref = self._options, self.launch.resume
        if ref is None:
            return (yield self.call("thread/start", **options))
        method = "thread/fork" if self.launch.fork else "thread/resume"
        try:
            return (yield self.call(method, threadId=ref, excludeTurns=True, **options))
        except mk.ProviderRejected as exc:
            if any(words in str(exc) for words in _MISSING):
                raise mk.ConversationNotFound(
                    f"Codex has no conversation {ref!r}; `meshkit history codex` lists those it has"
                ) from exc
            held = "active writer" in str(exc)
            remedy = "; stop the program that has it open, or fork it" if held else ""
            raise mk.ProviderRejected(
                f"Codex can't resume {ref!r}: {exc}{remedy}", code=exc.code, data=exc.data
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
        if ours and self._held_end is end:
            yield from self._release_end()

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
        elif self.launch.output_schema:
            try:
                end.output = msgspec.json.decode(thread.answer)
            except (ValueError, RecursionError):
                end.outcome, end.error = "error", "the answer isn't the JSON that was asked for"
        return end

    def _end_commands(self, name: str) -> mk.Steps:
        """An interrupt leaves the turn's commands running. The turn ends once they have."""
        thread = self.live.thread(name)
        calls, asked = thread.calls, thread.asked
        with suppress(mk.ProviderRejected):
            # In rounds, since a command that was just approved isn't listed at once.
            for _ in range(_KILL_ROUNDS):
                commands = (call.id for call in calls.values() if call.name == "shell")
                running = {command for command in commands if asked.get(command, True)}
                if not running:
                    return
                listed = yield self.call("thread/backgroundTerminals/list", threadId=name)
                for terminal in listed["data"]:
                    if terminal["itemId"] in running:
                        yield self.call(
                            "thread/backgroundTerminals/terminate",
                            threadId=name,
                            processId=terminal["processId"],
                        )
                yield mk.Sleep(_KILL_PAUSE)


def _prompt(text: str, images: Sequence[mk.Image]) -> mk.Json:
    urls = (f"data:{image.media_type};base64,{image.base64}" for image in images)
    return {
        "input": [{"type": "text", "text": text}, *({"type": "image", "url": url} for url in urls)],
        # A thread begun by an older Codex stores this id, and not the item's own.
        "clientUserMessageId": str(uuid.uuid4()),
    }
