"""Controls as the app server's requests."""

import importlib.metadata
import re
import uuid
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, ClassVar

import msgspec

import meshkit as mk
from meshkit_adapters.codex import _plans
from meshkit_adapters.codex._gate import Gatekeeper
from meshkit_adapters.codex._leftovers import Leftovers, every_page
from meshkit_adapters.codex._live import Live, Thread
from meshkit_adapters.codex._requests import ANSWERS, REFUSALS, tell
from meshkit_adapters.codex._sign_in import KEY_VARIABLE
from meshkit_adapters.codex._strict import StrictSchema
from meshkit_adapters.codex._usage import Meter, subagent_spending

_MISSING = ("no rollout found", "invalid thread id", "invalid session id", "thread not found")
_TURN_IS_OVER = ("no active turn", "expected active turn")
_REPLACING = "These standing instructions replace any that you were given before."
_COMMAND = re.compile(r"/([\w:-]+)(?:\s|$)")
_COMPACT = mk.Command("compact", "Summarise the conversation, to free the context")


class CodexDriver(mk.JsonRpcDriver):
    """Drives one thread of the app server, and the subagents that it starts."""

    envelope: ClassVar[Mapping[str, Any]] = {}

    def __init__(
        self,
        launch: mk.Launch,
        flags: list[str],
        options: mk.Json,
        inherited: Meter | None,
        signed_out: str,
    ) -> None:
        super().__init__(launch)
        self._flags = flags
        self._options = options
        self._inherited = inherited
        self._signed_out = signed_out
        self.live = Live(str(launch.cwd))
        self._gatekeeper = Gatekeeper(launch, self.live)
        schema = launch.output_schema
        self._schema = None if schema is None else StrictSchema(schema)
        self._effort: str | None = None
        self._compacting = False
        self._turn: str | None = None
        self._held_end: mk.TurnEnded | None = None
        self._owed_instructions = launch.instructions if launch.resume else None

    def start(self) -> mk.Steps:
        launch = self.launch
        # Codex's own sandbox lets commands write to TMPDIR, and not to /tmp.
        env = {} if launch.confined else {"TMPDIR": str(launch.scratch)}
        argv = [*launch.command, "app-server", *self._gatekeeper.flags, *self._flags, *launch.args]
        yield mk.Spawn(argv, env, gate=self._gatekeeper.gate)
        yield self.call(
            "initialize",
            clientInfo={"name": "meshkit", "version": importlib.metadata.version("meshkit")},
            # Ending a command is in the experimental API.
            capabilities={"experimentalApi": True},
        )
        yield self.notify("initialized")
        yield from self._require_sign_in()
        opened = yield from self._open_thread()
        thread, model = opened["thread"]["id"], opened.get("model")
        self._effort = opened.get("reasoningEffort")
        self.live.open(thread, model, self._inherited)
        yield from self._gatekeeper.confirm(self.call)
        # A conversation that is resumed may have been left in plan mode.
        if launch.mode != (opened.get("collaborationMode") or {}).get("mode", "default"):
            yield from self.reconfigure(mode=launch.mode)
        self._gatekeeper.planning = launch.mode == "plan"
        if model:
            yield mk.ModelInUse(model)
        yield mk.ConversationOpened(thread)

    def send(self, text: str) -> mk.Steps:
        return self.send_with_images(text, ())

    def send_with_images(self, text: str, images: Sequence[mk.Image]) -> mk.Steps:
        if _is_compact(text):
            if images or text.strip() != "/compact":
                raise mk.Unsupported("Codex's /compact takes nothing more; send it alone")
            yield from self.compact()
            return
        self._compacting, prompt = False, _prompt(text, images)
        if command := _COMMAND.match(text):
            with suppress(mk.ProviderRejected):
                if skill := (yield from self._skills()).get(command[1]):
                    prompt["input"].append(
                        {"type": "skill", "name": skill["name"], "path": skill["path"]}
                    )
        if self._owed_instructions:
            # A thread that has begun ignores `developerInstructions`.
            yield tell(self.call, self.live.main, f"{_REPLACING}\n\n{self._owed_instructions}")
            self._owed_instructions = None
        if self._schema:
            prompt["outputSchema"] = self._schema.sent
        yield self.call("turn/start", threadId=self.live.main, **prompt)

    def compact(self) -> mk.Steps:
        self._compacting = True
        yield self.call("thread/compact/start", threadId=self.live.main)

    def list_commands(self) -> mk.Steps:
        skills = {_COMPACT.name: _COMPACT}
        for name, skill in (yield from self._skills()).items():
            skills.setdefault(name, mk.Command(name, skill["description"]))
        return list(skills.values())

    def list_models(self) -> mk.Steps:
        return [
            mk.Model(
                each["model"],
                each["displayName"],
                tuple(option["reasoningEffort"] for option in each["supportedReasoningEfforts"]),
            )
            for each in (yield from every_page(self.call, "model/list"))
        ]

    def reconfigure(
        self,
        *,
        model: str | None = None,
        reasoning_effort: str | None = None,
        mode: mk.Mode | None = None,
    ) -> mk.Steps:
        thread = self.live.thread(self.live.main or "")
        model = model or thread.model
        if reasoning_effort:
            yield from self._check_effort(model, reasoning_effort)
        effort = reasoning_effort or self._effort
        changes: mk.Json = {"model": model, "effort": effort}
        if mode:
            # With no instructions of its own, a mode gets those that Codex has for it.
            settings = {"model": model, "reasoning_effort": effort, "developer_instructions": None}
            changes["collaborationMode"] = {"mode": mode, "settings": settings}
        yield self.call("thread/settings/update", threadId=self.live.main, **changes)
        self._gatekeeper.planning = mode == "plan" if mode else self._gatekeeper.planning
        thread.model, self._effort = model, effort
        if model:
            yield mk.ModelInUse(model)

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
        if method == "thread/tokenUsage/updated":
            return self._spent(params["threadId"], params["tokenUsage"])
        if method in ("serverRequest/resolved", mk.Gate.LEFT):
            return self._withdraw(params["requestId"])
        return None

    def on_request(self, method: str, params: mk.Json) -> mk.Steps:
        if method == mk.Gate.ASKS:
            return (yield from self._gatekeeper.answer(params, self.call))
        if answer := ANSWERS.get(method):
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

    def _skills(self) -> mk.Steps:
        """Return the skills that a prompt can name, by their names."""
        listed = yield self.call("skills/list")
        skills = (skill for folder in listed["data"] for skill in folder["skills"])
        return {skill["name"]: skill for skill in skills if skill["enabled"]}

    def _check_effort(self, model: str | None, effort: str) -> mk.Steps:
        """Refuse an effort that a listed model lacks. Codex would pass any word on."""
        for listed in (yield from self.list_models()):
            if listed.id == model and effort not in listed.reasoning_efforts:
                choices = ", ".join(listed.reasoning_efforts)
                raise mk.InvalidOption(
                    f"{model} has no reasoning effort {effort!r}; choose from {choices}"
                )

    def _withdraw(self, request: int | str) -> mk.Steps:
        yield mk.Withdraw(request)

    def _turn_started(self, turn: str) -> mk.Steps:
        yield from self._release_end()
        self._turn = turn
        yield mk.TurnStarted(turn)

    def _turn_completed(self, name: str, turn: mk.Json) -> mk.Steps:
        thread = self.live.thread(name)
        ours = name == self.live.main and turn["id"] == self._turn
        if ours:
            self._turn, self._held_end = None, self._ending(thread, turn)
        end = self._held_end
        yield from Leftovers(self.call, name, thread).settle(turn, resumed=bool(self.launch.resume))
        if ours and thread.plan and self._gatekeeper.planning and turn["status"] == "completed":
            yield from self._offer_plan(thread.plan)
        if ours and self._held_end is end:
            yield from self._release_end()

    def _offer_plan(self, plan: mk.Json) -> mk.Steps:
        yield (call := _plans.leaving(plan))
        approved = (yield mk.AskApproval(call.id, plan["text"], str(call.name))) == "allow"
        try:
            yield tell(
                self.call, self.live.main, _plans.APPROVED if approved else _plans.NOT_APPROVED
            )
            if approved:
                yield from self.reconfigure(mode="default")
        except mk.ProviderRejected as exc:
            yield mk.ToolResult(call.id, str(exc), "failed")
        else:
            yield from _plans.decided(call, approved=approved)

    def _spent(self, name: str, usage: mk.Json) -> mk.Steps:
        thread = self.live.thread(name)
        if thread.parent is None:
            used = (usage.get("last") or {}).get("totalTokens")
            yield mk.ContextUse(used, usage.get("modelContextWindow"))
        if not (thread.turn and (spent := thread.meter.spent)):
            return
        if thread.parent is None:
            yield mk.Spending(spent, thread.model)
        elif self.launch.budget:  # Otherwise the end of the subagent's turn is soon enough.
            yield from subagent_spending(thread.turn["id"], spent, thread.parent, thread.model)

    def _release_end(self) -> mk.Steps:
        end, self._held_end = self._held_end, None
        if end is not None:
            yield end

    def _ending(self, thread: Thread, turn: mk.Json) -> mk.TurnEnded:
        end = mk.TurnEnded(usage=thread.meter.take(), model=thread.model)
        if turn.get("status") == "interrupted":
            end.outcome = "aborted"
        elif turn.get("status") == "failed":
            end.outcome, (end.error, end.code, end.retry_at) = "error", self.live.failure_of(turn)
        elif self._schema and not self._compacting:
            with suppress(ValueError, RecursionError):  # meshkit fails a turn with no output.
                end.output = self._schema.restore(msgspec.json.decode(thread.answer))
        return end


def _is_compact(text: str) -> bool:
    return text.split(maxsplit=1)[:1] == ["/compact"]


def _prompt(text: str, images: Sequence[mk.Image]) -> mk.Json:
    urls = (f"data:{image.media_type};base64,{image.base64}" for image in images)
    return {
        "input": [{"type": "text", "text": text}, *({"type": "image", "url": url} for url in urls)],
        # A thread begun by an older Codex stores this id, and not the item's own.
        "clientUserMessageId": str(uuid.uuid4()),
    }
