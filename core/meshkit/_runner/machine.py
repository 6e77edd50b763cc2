"""Runs a driver's generators, and settles their races once for every adapter. No I/O.

Feed it controls, frames and answers, then `drain` what should happen. The rules:

- Only `TurnStarted` and `TurnEnded` move the turn, so a late reply can't reopen it.
- One prompt is with the provider at a time. Others queue until its turn has ended.
- A turn that the provider starts itself never counts as the answer to a prompt.
- Steer and interrupt wait for their turn to start, and never reach a later one.
- An approval or a question is closed exactly once: answered, withdrawn, or cancelled with its turn.
- An interrupted turn opens no wait: an approval or a question that crosses it is cancelled.
- While a turn's end is held, no generator runs, so nothing overtakes that end.
- When the program is gone, every turn has ended and nobody is left waiting.
"""

import itertools
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

import msgspec

from meshkit._adapting.driver import Driver, blame
from meshkit._base.errors import MeshkitError, NoActiveTurn, ProviderRejected, TurnInProgress
from meshkit._base.ids import new_id
from meshkit._runner.calls import Call, SettingChanges, TurnState
from meshkit._runner.ends import failed, with_spending
from meshkit._runner.open_approvals import OpenApprovals
from meshkit._runner.open_questions import OpenQuestions
from meshkit._runner.outputs import Fault, Timer, TurnClosed, TurnOpened
from meshkit._schema import effects
from meshkit._schema.approvals import Answer
from meshkit._schema.effects import AskApproval, Steps, Write
from meshkit._schema.framing import encode_frame, valid_text
from meshkit._schema.images import Image
from meshkit._schema.offers import ContextUse
from meshkit._schema.parts import Json, Notice, TurnEnded, TurnStarted
from meshkit._schema.shape import copy_as

MAX_QUEUED_TURNS = 64


class Machine:
    """One driver's turns, calls, approvals and questions. The module's docstring has its rules."""

    def __init__(
        self,
        driver: Driver,
        preapproved: frozenset[str] = frozenset(),
        settings: SettingChanges | None = None,
    ) -> None:
        self.turn: TurnState | None = None
        self.outputs: list[object] = []
        self.on_hold: Callable[[], None] | None = None
        """If set, each turn's end is held until `release_end`, and this is called."""
        self.held_end: TurnEnded | None = None
        self.preparing = False
        """Whether a snapshot holds the prompt back."""
        self._untold: list[Notice] = []
        self.launch = driver.launch
        self.end_checks: list[Callable[[TurnEnded], TurnEnded]] = []
        """Each has the chance to change a turn's end, as by failing it."""
        self.refusal: Callable[[], MeshkitError | None] = lambda: None
        """Gives the reason, if there is one, not to send a prompt whose time has come."""
        self.reconfigure: Callable[..., Iterable[Any] | None] = driver.reconfigure
        self.model: effects.ModelInUse | None = None
        self.spending: effects.Spending | None = None
        """What no turn's end has reported yet: the running turn's, or work in the background's."""
        self.context = ContextUse()
        self.approvals = OpenApprovals(self.outputs, self._make_runnable, preapproved)
        self.questions = OpenQuestions(self.outputs, self._make_runnable)
        self._settings = settings or SettingChanges()
        self._driver = driver
        self._sending: Call | None = None
        self._queue: deque[Call] = deque()
        self._held: list[Call] = []
        self._requests: dict[Hashable, Call] = {}
        self._waiting: set[Call] = set()
        self._runnable: deque[tuple[Call, Any]] = deque()
        self._sleeps = itertools.count()

    @property
    def current(self) -> TurnState | None:
        """The turn that is running, or about to."""
        return self.turn or (self._sending.turn if self._sending else None)

    @property
    def idle(self) -> bool:
        return self.current is None and not self.works_in_background()

    @property
    def sending(self) -> bool:
        """Whether there is a prompt whose turn has yet to start."""
        return self._sending is not None

    @property
    def awaiting_start(self) -> bool:
        """Whether the provider has a prompt, and no reason not to start its turn."""
        occupied = self.preparing or self.turn or self.approvals.waiting or self.questions.waiting
        return self.sending and not (occupied or self.works_in_background())

    def background_work(self) -> Sequence[str] | None:
        """The names of what the provider runs outside a turn, or None if it runs nothing."""
        try:
            return self._driver.background_work() if self.works_in_background() else None
        except Exception as exc:
            raise blame(self._driver, "background_work", exc) from exc

    def works_in_background(self) -> bool:
        try:
            return self._driver.has_background_work()
        except Exception as exc:
            raise blame(self._driver, "has_background_work", exc) from exc

    @property
    def queued(self) -> int:
        return len(self._queue)

    def drain(self) -> list[object]:
        outputs = self.outputs.copy()
        self.outputs.clear()
        return outputs

    def run(self, method: str, *arguments: object) -> Call:
        """Call a driver method that needs no turn."""
        self._resume(call := Call(method, lambda: getattr(self._driver, method)(*arguments)))
        return call

    def configure(self, settings: dict[str, Any]) -> Call:
        """Change settings now, or before the next prompt if a turn runs."""
        self._settings.deferred |= settings
        call = Call("reconfigure", self._apply_settings, done=self.current is not None)
        if not call.done:
            self._resume(call)
        return call

    def _apply_settings(self) -> Steps:
        settings, self._settings.deferred = self._settings.deferred, {}
        if settings:
            yield from self.reconfigure(**settings) or ()
            self._settings.taken.update(settings)

    def send(self, text: str, images: Sequence[Image] = ()) -> Call:
        driver = self._driver
        return self._enqueue(
            lambda: driver.send_with_images(text, images) if images else driver.send(text), text
        )

    def compact(self) -> Call:
        """Compact the conversation, in a turn of its own that queues like a prompt's."""
        return self._enqueue(self._driver.compact)

    def _enqueue(
        self, begin: Callable[[], Iterable[Any] | None], prompt: str | None = None
    ) -> Call:
        if len(self._queue) >= MAX_QUEUED_TURNS:
            raise TurnInProgress(f"{MAX_QUEUED_TURNS} prompts are queued; wait for a turn to end")

        def steps() -> Steps:
            if refusal := self.refusal():
                raise refusal
            yield from self._apply_settings()
            yield from begin() or ()

        call = Call("send", steps, TurnState(prompt=prompt), done=self.current is not None)
        self._queue.append(call)
        self._advance()
        return call

    def control(self, method: str, *arguments: object) -> Call:
        """Steer or interrupt the current turn."""
        if (turn := self.current) is None:
            raise NoActiveTurn(f"no turn is running to {method}; send a prompt instead")
        call = Call(method, lambda: self._control(method, turn, arguments), turn)
        if turn is self.turn:
            self._resume(call)
        else:
            self._held.append(call)
        return call

    def _control(self, method: str, turn: TurnState, arguments: Sequence[object]) -> Steps:
        if turn is not self.turn:
            raise NoActiveTurn(f"the turn ended before the {method} could reach it")
        before = turn.interrupted
        if method == "interrupt":
            turn.interrupted = True
            # The answers run after the driver's first writes, so the provider stops, not goes on.
            self._cancel_waits_if_interrupted()
        try:
            yield from getattr(self._driver, method)(turn.provider_id, *arguments) or ()
        except Exception:
            if method == "interrupt":  # It was refused, so the turn goes on, and may ask again.
                turn.interrupted = before
            raise

    def receive(self, frame: Json) -> None:
        try:
            steps = self._driver.receive(frame)
        except Exception as exc:
            self.outputs.append(Fault(blame(self._driver, "receive", exc)))
            return
        if steps is not None:
            self._resume(Call("receive", lambda: steps, done=True))

    def approve(self, name: str, answer: Answer) -> None:
        self.approvals.answer(name, answer)
        self._advance()

    def answer(self, name: str, chosen: tuple[str, ...] | None, cause: str | None = None) -> None:
        self.questions.answer(name, chosen, cause)
        self._advance()

    def wake(self, timer: Timer) -> None:
        if timer.call in self._waiting:
            self._resume(timer.call)

    def abandon(self, call: Call, error: MeshkitError) -> None:
        """Give up on a call that the provider never answered."""
        self._forget(call)
        self._finish(call, error)
        self._advance()

    def drop_queue(self, end: TurnEnded) -> None:
        """Have each queued prompt end with `end`, unsent, once the current turn has ended."""
        for call in self._queue:
            call.begin = lambda: (TurnStarted(), end)

    def tell_turn(self, notices: Iterable[Notice]) -> None:
        """Put notices in the turn that is running, or else in the next."""
        (self.outputs if self.turn else self._untold).extend(notices)

    def release_end(self) -> None:
        """End the turn whose end is held, if any, and go on."""
        if end := self.held_end:
            self._close_turn(end)
            self._advance()

    def shut_down(self, error: MeshkitError, end: TurnEnded) -> None:
        """Fail every call with `error` and close every turn with `end`: the program is gone."""
        self.on_hold = None
        self.outputs += self._untold
        self._untold = []
        self.approvals.drop_all("the runtime ended")
        self.questions.drop_all("the runtime ended")
        unstarted = [call for call in (self._sending, *self._queue) if call]
        self._queue.clear()
        for call in (*self._waiting, *self._held):
            self._forget(call)
            if not call.done and call.method != "send":
                call.done, call.error = True, error
        self._end_turn(end)
        for call in unstarted:
            self._sending = call
            self._start_turn(TurnStarted())
            self._end_turn(end)

    def _make_runnable(self, call: Call, value: object) -> None:
        self._runnable.append((call, value))

    def _resume(self, call: Call) -> None:
        self._make_runnable(call, None)
        self._advance()

    def _advance(self) -> None:
        while True:
            while self._runnable and not self.held_end:
                self._step(*self._runnable.popleft())
            if self.current is not None or not self._queue:
                return
            self._sending = self._queue.popleft()
            self._runnable.append((self._sending, None))

    def _step(self, call: Call, value: Any) -> None:
        self._waiting.discard(call)
        try:
            steps = call.generator()
            while call not in self._waiting:
                effect = steps.throw(value) if isinstance(value, Exception) else steps.send(value)
                value = None
                try:
                    if self._perform(call, effect):
                        self._waiting.add(call)
                except (TypeError, ValueError, RecursionError) as exc:
                    value = exc  # Raised at the yield, so the traceback shows the driver's line.
                if self.held_end:
                    self._runnable.appendleft((call, None))
                    return
        except StopIteration as stop:
            call.done, call.result = True, stop.value
        except Exception as exc:
            self._finish(call, blame(self._driver, call.method, exc))

    def _perform(self, call: Call, effect: object) -> bool:
        """Carry out an effect, and return whether the generator must now wait."""
        match effect:
            case Write(frame):
                self.outputs.append(Write(encode_frame(frame)))
            case effects.Request(key, frame):
                self.outputs.append(Write(encode_frame(frame)))
                self._requests[key] = call
                return True
            case effects.Reply(key, value, error):
                if waiting := self._requests.pop(key, None):
                    refusal = ProviderRejected(error) if isinstance(error, str) else error
                    self._runnable.append((waiting, value if refusal is None else refusal))
            case AskApproval():
                self.approvals.ask(call, effect)
                self._cancel_waits_if_interrupted()
                return True
            case effects.AskQuestions():
                self.questions.ask(call, effect)
                self._cancel_waits_if_interrupted()
                return True
            case effects.Spending() if self.turn or self.works_in_background():
                self.spending = spending = copy_as(type(effect), effect)
                if spending.model and not (self.model and self.model.id == spending.model):
                    self.model = effects.ModelInUse(spending.model)
            case effects.ModelInUse():
                self.model = copy_as(type(effect), effect)
            case effects.Spending():
                pass  # Its turn has ended, with the last word on what it spent.
            case ContextUse():
                used, size = msgspec.structs.astuple(copy_as(type(effect), effect))
                known = self.context
                self.context = ContextUse(known.used if used is None else used, size or known.size)
            case effects.Withdraw(key):
                for withdrawn in self.approvals.withdraw(key) + self.questions.withdraw(key):
                    self._forget(withdrawn)
            case effects.Serving(key):
                call.serving = key
            case effects.Sleep(seconds):
                self.outputs.append(Timer(float(seconds), call, next(self._sleeps)))
                return True
            case TurnStarted():
                self._start_turn(effect)
            case TurnEnded():
                self._end_turn(effect)
            case _:
                self.outputs.append(effect)
        return False

    def _finish(self, call: Call, error: MeshkitError) -> None:
        caller_left, call.done = call.done, True
        if not caller_left:
            call.error = error
        if call is self._sending and not caller_left:
            self._sending = None
            self._release_held()
        elif call is self._sending and self.turn is not None:
            # The provider began a turn of its own meanwhile, so this one has to fail after it.
            self._sending = None
            self._queue.appendleft(call)
            call.steps, call.begin = None, lambda: (TurnStarted(), failed(error))
        elif call.method == "send" and call.turn is self.current:
            self._start_turn(TurnStarted())
            self._end_turn(failed(error))
        elif caller_left:
            self.outputs.append(Fault(error))

    def _start_turn(self, started: TurnStarted) -> None:
        if self.turn is not None:
            return
        turn = TurnState(prompted=False)
        if (call := self._sending) and call.turn:
            call.done = True  # Taken, or else queued behind the provider's own turn.
            if not started.unprompted:
                turn, self._sending = call.turn, None
                self._release_held()
        turn.id = turn.provider_id = valid_text(str(started.id or new_id("turn")))
        self.turn = turn
        self.outputs += [TurnOpened(turn), *self._untold]
        self._untold = []

    def _release_held(self) -> None:
        self._runnable += [(call, None) for call in self._held]
        self._held.clear()

    def _end_turn(self, end: TurnEnded) -> None:
        if self.turn is None:
            return
        self._cancel_waits("the turn ended")
        end = with_spending(end, self.spending, self.model)
        for check in self.end_checks:
            end = check(end)
        if self.on_hold:
            self.held_end = end
            self.on_hold()
        else:
            self._close_turn(end)

    def _close_turn(self, end: TurnEnded) -> None:
        assert self.turn is not None
        self.turn.end, self.held_end, self.spending = end, None, None
        self.outputs.append(TurnClosed(self.turn))
        self.turn = None

    def _cancel_waits_if_interrupted(self) -> None:
        if self.turn and self.turn.interrupted:
            self._cancel_waits("the turn was interrupted")

    def _cancel_waits(self, reason: str) -> None:
        self.approvals.cancel_all(reason)
        self.questions.decline_all(reason)

    def _forget(self, call: Call) -> None:
        self._waiting.discard(call)
        self._held = [held for held in self._held if held is not call]
        self._requests = {key: other for key, other in self._requests.items() if other is not call}
