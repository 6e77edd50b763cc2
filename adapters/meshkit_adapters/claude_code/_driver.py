"""Speaks Claude Code's stream-json protocol.

Not every turn answers a prompt: a steer that came too late, and a background task that ended,
each start one. The program says which input it takes up, by the uuid that we gave it, and only
that starts the caller's turn.
"""

import itertools
from collections.abc import Sequence
from uuid import uuid4

import meshkit as mk

from . import _messages as messages
from . import _permissions, _program, _store
from ._calls import Calls
from ._failures import failure
from ._messages import field
from ._offers import Offers
from ._requests import HOOKS, Requests
from ._spending import Spending

_OWN_CONVERSATION_FLAGS = ("--session-id", "--continue", "-c", "--resume", "-r")
_MESSAGE_EDGES = ("message_start", "message_delta")
_SECONDS_FOR_A_FOLLOW_UP = 3.0


@mk.hookimpl
def meshkit_driver(launch: mk.Launch) -> mk.Driver:
    return ClaudeDriver(launch, _permissions.settings(launch))


class ClaudeDriver(mk.Driver):
    def __init__(self, launch: mk.Launch, settings: mk.Json) -> None:
        super().__init__(launch)
        self._settings = settings
        self.calls = Calls(launch)
        self._requests = Requests(
            launch,
            lambda: self._turn,
            lambda: mk.Write(self._request("interrupt").frame),
            self.calls.is_open,
        )
        self._request_ids = itertools.count(1)
        self._handshake: str | None = None
        self._conversation: str | None = None
        self._turn: str | None = None
        self._unread: dict[str, str] = {}
        """Prompts and steers that the program hasn't taken up, by uuid."""
        self._prompt: str | None = None
        """The one of those whose caller waits for a turn."""
        self._answering = False
        """Whether the open turn is a caller's."""
        self._tracks_input = False
        """Whether the program reports each input's progress. If not, we go by order."""
        self._notified = False
        """Whether a background task has ended since the last reply."""
        self._error: mk.TurnEnded | None = None
        self._command_failure: str | None = None
        self._tasks: list[str] = []
        """What runs in the background."""
        self._follow_up: object = None
        """Set while the program is about to answer a background task's end."""
        self._spending = Spending()
        self._offers = Offers({})

    def start(self) -> mk.Steps:
        launch, new = self.launch, None
        if launch.resume:
            _store.check_ref(launch.resume)
        if (launch.fork or not launch.resume) and not _program.passes(
            launch, *_OWN_CONVERSATION_FLAGS
        ):
            new = str(uuid4())
        yield _program.spawn(launch, new, self._settings)
        request = self._request("initialize", hooks=HOOKS)
        self._handshake = str(request.key)
        self._offers = Offers((yield request))
        self._handshake = None
        yield from self._offers.announce(launch.model)
        if launch.mode == "plan":
            yield from self.reconfigure(mode="plan")
        yield from self._open_conversation(new or launch.resume)

    def send(self, text: str) -> mk.Steps:
        return self.send_with_images(text, ())

    def send_with_images(self, text: str, images: Sequence[mk.Image]) -> mk.Steps:
        self._prompt = str(uuid4())
        yield self._input(self._prompt, text, images)

    def steer(self, turn: str, text: str) -> mk.Steps:
        yield self._input(str(uuid4()), text, ())

    def interrupt(self, turn: str) -> mk.Steps:
        yield self._request("interrupt")

    def compact(self) -> mk.Steps:
        return self.send("/compact")

    def list_models(self) -> mk.Steps:
        yield from ()
        return self._offers.models()

    def list_commands(self) -> mk.Steps:
        yield from ()
        return self._offers.commands()

    def reconfigure(
        self,
        *,
        model: str | None = None,
        reasoning_effort: str | None = None,
        mode: mk.Mode | None = None,
    ) -> mk.Steps:
        _program.check_effort(self.launch.model_copy(update={"reasoning_effort": reasoning_effort}))
        if model:
            yield self._request("set_model", model=model)
            yield from self._offers.announce(model)
        if reasoning_effort:
            yield self._request("apply_flag_settings", settings={"effortLevel": reasoning_effort})
        if mode:
            wanted = "plan" if mode == "plan" else self._offers.usual_mode
            yield self._request("set_permission_mode", mode=wanted)
            self._requests.planning = mode == "plan"

    def background_work(self) -> Sequence[str]:
        return self._tasks

    def has_background_work(self) -> bool:
        return bool(self._tasks or self._follow_up)

    def receive(self, frame: mk.Json) -> mk.Steps | None:
        if frame.get("type") == "stream_event" and frame["event"]["type"] not in _MESSAGE_EDGES:
            return None
        return self._react(frame)

    def _input(self, name: str, text: str, images: Sequence[mk.Image]) -> mk.Write:
        self._unread[name] = text
        pictures = [
            {
                "type": "image",
                "source": {"type": "base64", "media_type": i.media_type, "data": i.base64},
            }
            for i in images
        ]
        content = [*pictures, {"type": "text", "text": text}] if pictures else text
        frame: mk.Json = {"type": "user", "uuid": name}
        frame["message"] = {"role": "user", "content": content}
        if self._offers.lacks_command(text):
            frame["client_composed"] = True  # Or a command of its terminal would be refused.
        return mk.Write(frame)

    def _request(self, subtype: str, **fields: object) -> mk.Request:
        key = f"meshkit-{next(self._request_ids)}"
        request = {"subtype": subtype, **fields}
        return mk.Request(key, {"type": "control_request", "request_id": key, "request": request})

    def _open_conversation(self, ref: object) -> mk.Steps:
        if isinstance(ref, str) and ref != self._conversation:
            self._conversation = ref
            yield mk.ConversationOpened(ref)

    def _react(self, frame: mk.Json) -> mk.Steps:
        match frame:
            case {"type": "control_request", "request_id": key}:
                yield from self._requests.serve(key, field(frame, "request"))
            case {"type": "control_cancel_request", "request_id": key}:
                yield mk.Withdraw(key)
            case {"type": "control_response", "response": {"request_id": str(key)} as response}:
                error = str(response.get("error")) if response.get("subtype") == "error" else None
                yield mk.Reply(key, field(response, "response"), error)
            case {"parent_tool_use_id": str(), "type": "assistant"}:
                self._spending.note_reply(frame)
                yield self._spending.so_far()
            case {"parent_tool_use_id": str()}:
                pass
            case {"type": "command_lifecycle", "command_uuid": str(name)}:
                yield from self._follow_input(name, frame.get("state"))
            case {"type": "system", "subtype": "init"}:
                yield from self._take_up(_inputs(frame))
                yield from self._open_conversation(frame.get("session_id"))  # /clear changes it.
                if self._turn is None:
                    self._follow_up = object()  # Its turn starts only when the model answers.
            case {"type": "system", "subtype": "background_tasks_changed", "tasks": list(tasks)}:
                self._tasks = [_task_name(task) for task in tasks if not task.get("ambient")]
            case {"type": "system", "subtype": "commands_changed"}:
                self._offers.update(commands=frame.get("commands"))
            case {"type": "system", "subtype": "status", "permissionMode": str(mode)}:
                self._requests.planning = mode == "plan"
            case {"subtype": "compact_boundary", "compact_metadata": {"post_tokens": int(used)}}:
                yield mk.ContextUse(used)
            case {"type": "system", "subtype": "task_notification"}:
                self._notified = True
                if not (self._turn or self._follow_up or frame.get("ambient")):
                    yield from self._expect_follow_up()
            case {"type": "user", "isReplay": True, "uuid": str(name)}:
                # Inputs that are about to merge into one message are also echoed one by one.
                if self._turn or not self._tracks_input:
                    yield from self._take_up([name])
            case {"type": "stream_event", "event": {"type": "message_start"} as event}:
                yield from self._spending.note_stream(event)
                if self._turn is None:
                    yield from self._note_reply(event)
            case {"type": "stream_event", "event": event}:
                yield from self._spending.note_stream(event)
                yield self._spending.so_far()
            case {"type": "assistant"}:
                yield from self._note_reply(frame)
                self._spending.note_reply(frame)
            case {"type": "user"} if messages.text_of(frame).startswith(messages.INTERRUPTED):
                yield from self._note_reply(frame)
            case {"type": "result"} if self._handshake:
                yield self._refuse_start(self._handshake, frame)
            case {"type": "result"}:
                yield from self._end_turn(frame)

    def _expect_follow_up(self) -> mk.Steps:
        """Stay busy until the program reacts to a task's end. To some ends it never does."""
        self._follow_up = waiting = object()
        yield mk.Sleep(_SECONDS_FOR_A_FOLLOW_UP)
        if self._follow_up is waiting:
            self._follow_up = None

    def _follow_input(self, name: str, state: object) -> mk.Steps:
        self._tracks_input = True
        if state == "started" and self._turn is None and [name] == [*self._unread]:
            # Nothing can merge with it, so don't wait for `init`, which /compact sends late.
            yield from self._take_up([name])
        elif state not in ("cancelled", "discarded", "refused") or name not in self._unread:
            return
        elif name != self._prompt:
            del self._unread[name]
            yield mk.Notice(f"a steer was {state}; send it again", severity="warning")
        else:
            yield from self._take_up([name])
            yield from self._close_turn(
                mk.TurnEnded("error", f"the prompt was {state}; send it again")
            )

    def _take_up(self, names: list[str]) -> mk.Steps:
        """Inputs that the program takes up together become one message, under the last uuid."""
        names = [name for name in names if name in self._unread]
        if not names:
            return
        if self._prompt in names:
            # It may have joined a turn that the program began just then. The rest is its answer.
            yield mk.Spending(mk.Usage(0, 0, 0))  # The result will count it all, in the new turn.
            yield from self._close_turn(mk.TurnEnded())
            yield from self._open_turn(names[-1], prompted=True)
            yield self._spending.so_far()
        elif self._turn is None:
            yield from self._open_turn(names[-1], prompted=False)
        yield mk.UserMessage(names[-1], "\n".join(map(self._unread.pop, names)))

    def _note_reply(self, frame: mk.Json) -> mk.Steps:
        self._notified = False
        self._error = messages.api_error(frame) if messages.is_api_error(frame) else None
        self._command_failure = messages.command_failure(frame)
        if self._turn is None and self._prompt and not self._tracks_input:
            yield from self._take_up([self._prompt])
        elif self._turn is None:
            yield from self._open_turn(messages.reply_id(frame), prompted=False)

    def _open_turn(self, name: str | None, *, prompted: bool) -> mk.Steps:
        self._turn, self._answering = name or str(uuid4()), prompted
        if prompted:
            self._prompt = None
        yield mk.TurnStarted(self._turn, unprompted=not prompted)

    def _close_turn(self, end: mk.TurnEnded) -> mk.Steps:
        if self._turn is not None:
            self._turn, self._answering = None, False
            self._error = self._command_failure = None
            yield end

    def _end_turn(self, result: mk.Json) -> mk.Steps:
        named = _inputs(result)
        empty = not (result.get("result") or result.get("is_error"))
        leftover = not named and (messages.is_injected(result) or (self._notified and empty))
        self._notified, self._follow_up = False, None
        yield from self._spending.note_result(result)
        # A background task's end can bring a result of its own, with no turn behind it.
        if leftover and (self._turn is None or (self._answering and not self._tracks_input)):
            return
        if self._turn is None:
            guessed = [self._prompt] if self._prompt and not self._tracks_input else []
            yield from self._take_up(named or guessed)
        if self._turn is None:
            yield from self._open_turn(messages.reply_id(result), prompted=False)
        end = _ending(result, self._error)
        if self._command_failure and end.outcome == "completed":
            end = mk.TurnEnded("error", self._command_failure)
        yield from self._close_turn(self._spending.charge(end))

    def _refuse_start(self, handshake: str, result: mk.Json) -> mk.Reply:
        cause = str(_failure(result).error)
        if self.launch.resume and "No conversation found" in cause:
            return mk.Reply(handshake, error=_store.not_found(self.launch.resume))
        return mk.Reply(handshake, error=f"Claude Code refused to start: {cause}")


def _task_name(task: mk.Json) -> str:
    return str(task.get("description") or task.get("task_type") or task.get("task_id"))


def _inputs(frame: mk.Json) -> list[str]:
    names = frame.get("user_message_uuids")
    return [name for name in names if isinstance(name, str)] if isinstance(names, list) else []


def _failure(result: mk.Json) -> mk.TurnEnded:
    errors = result.get("errors")
    listed = "; ".join(map(str, errors)) if isinstance(errors, list) else None
    # Where there are errors, `result` is the model's answer.
    return failure(result, str(listed or result.get("result") or result.get("subtype")))


def _ending(result: mk.Json, error: mk.TurnEnded | None) -> mk.TurnEnded:
    if str(result.get("terminal_reason")).startswith("aborted"):
        return mk.TurnEnded("aborted")
    if result.get("is_error") or str(result.get("subtype")).startswith("error"):
        return error or _failure(result)
    outcome = messages.STOP_OUTCOMES.get(str(result.get("stop_reason")), "completed")
    return mk.TurnEnded(outcome, output=result.get("structured_output"))
