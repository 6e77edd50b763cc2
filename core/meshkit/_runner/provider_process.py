"""One process of a provider, and the controls that reach it."""

from collections.abc import Sequence
from typing import Any, TypeVar

from meshkit._adapting.driver import CONTROLS
from meshkit._base import errors
from meshkit._runner.approvals import APPROVAL_TIMEOUT, as_answer
from meshkit._runner.arguments import check_keys, check_prompt, check_size
from meshkit._runner.budget import Account
from meshkit._runner.calls import Call, TurnState
from meshkit._runner.handing_over import HandingOver
from meshkit._runner.lifetime import TIMEOUT
from meshkit._runner.machine import MAX_QUEUED_TURNS
from meshkit._runner.prices import priced
from meshkit._runner.questions import QuestionReply, as_chosen
from meshkit._runner.recorder import Action
from meshkit._schema.approvals import Answer, Approval, Decision
from meshkit._schema.carryover import Carryover
from meshkit._schema.events import NO_USAGE, Diagnostic, Usage
from meshkit._schema.images import Image
from meshkit._schema.offers import Command, ContextUse, Mode, Model
from meshkit._schema.questions import AgentQuestion
from meshkit._schema.shape import copy_as

T = TypeVar("T")


class ProviderProcess(HandingOver):
    """A provider's program, writing one epoch of the journal. `start` it, and always `stop` it.

    `approvals` is the policy that answers each tool call, or leaves it to `approve` with "ask".
    `before_allow` then sees every yes, whoever gave it, just before the provider does: it returns
    None to let the call run, or the reason to refuse it. If it raises, the process fails.
    When `deadline` passes the program is killed, even if the caller has frozen.
    """

    TIMEOUT = TIMEOUT
    """The default bound, in seconds, on the start and on each control."""
    APPROVAL_TIMEOUT = APPROVAL_TIMEOUT
    """The default number of seconds after which an unanswered approval is denied."""
    MAX_QUEUED = MAX_QUEUED_TURNS
    """How many prompts may wait behind a turn."""

    check_prompt = staticmethod(check_prompt)
    check_answer = staticmethod(as_chosen)
    size = (80, 24)
    """The columns and rows of its terminal, if it is on one."""
    _told_spending: tuple[object, ...] = ()

    @property
    def pid(self) -> int | None:
        """The program's process id, while it runs."""
        process = self._connection.process
        return None if process is None or self.ended else process.pid

    @property
    def on_terminal(self) -> bool:
        """Whether prompts are typed into a terminal, where text may run as a command."""
        return self._ready and self._recorder.terminal

    @property
    def queued(self) -> int:
        """How many prompts wait behind the turn."""
        return self._machine.queued if self._ready else 0

    @property
    def approvals(self) -> list[Approval]:
        """The tool calls that wait for an answer."""
        asked = self._recorder.approvals.values() if self._ready and not self.ended else ()
        return [approval for approval in asked if not approval.routine]

    @property
    def usage(self) -> Usage:
        """What this process has spent, with what the running turn has reported so far."""
        if not self._ready:
            return NO_USAGE
        return self._recorder.projection.usage + priced(*self._running_spending)

    @property
    def context(self) -> ContextUse:
        """How full the model's context is, as the provider last said."""
        return self._machine.context if self._ready else ContextUse()

    @property
    def model(self) -> str | None:
        """The model that is in use, as the provider last said."""
        return self._running_spending[1] if self._ready else None

    @property
    def retrying(self) -> Diagnostic | None:
        """The `code` and `retry_at` of a failed model request that the turn waits to repeat."""
        notice = self._recorder.retry if self.turn else None
        if notice is None:
            return None
        return Diagnostic("warning", "a request failed", code=notice.code, retry_at=notice.retry_at)

    @property
    def questions(self) -> list[AgentQuestion]:
        """The agent's questions that wait for an answer."""
        return self._machine.questions.waiting if self._ready else []

    async def send(self, text: str, images: Sequence[Image] = ()) -> TurnState:
        """Send a prompt. Returns when the provider has taken it, or at once if it has to queue."""
        check_prompt(text)
        if images and "images" not in self.features:
            raise errors.Unsupported(f"{self.adapter.name} doesn't support images")
        self._require_budget()
        self._require_running()
        if self._owed_account and not await self._is_command(text):
            with self._giving_account() as account:
                return await self._begin_turn(self._machine.send(text + account, images))
        return await self._begin_turn(self._machine.send(text, images))

    async def compact(self) -> TurnState:
        """Have the provider compact the conversation, in a turn that queues like a prompt's."""
        self._require("compact")
        return await self._begin_turn(self._machine.compact())

    async def models(self) -> list[Model]:
        """Ask the provider which models it can use."""
        return await self._list("models", list[Model])

    async def commands(self) -> list[Command]:
        """Ask the provider for its slash commands."""
        return await self._list("commands", list[Command])

    async def configure(
        self,
        *,
        model: str | None = None,
        reasoning_effort: str | None = None,
        mode: Mode | None = None,
    ) -> None:
        """Change settings for the next turn. None leaves one as it is.

        While a turn runs this returns at once, and a value that is refused fails the next turn.
        """
        from meshkit._schema.launch import revised_launch

        self._require("configure")
        given = {"model": model, "reasoning_effort": reasoning_effort, "mode": mode}
        settings: dict[str, Any] = {name: each for name, each in given.items() if each is not None}
        if lacking := sorted(settings.keys() - self.features):
            raise errors.Unsupported(f"{self.adapter.name} doesn't support {lacking[0]}")
        launch = revised_launch(self.launch, settings)
        await self._complete(self._machine.configure(settings))
        self.launch = launch

    async def steer(self, text: str) -> None:
        """Add to the turn that is running."""
        check_prompt(text)
        self._require("steer")
        await self._complete(self._machine.control("steer", text))

    async def interrupt(self) -> None:
        """End the running turn, and wait for that. With no turn running, it does nothing."""
        self._require("interrupt")
        if (turn := self._machine.current) is None:
            return
        call = self._machine.control("interrupt")
        self._settle()
        await self._until(
            lambda: turn.end is not None or call.error is not None, "acknowledge the interrupt"
        )
        if turn.end is None and call.error and not isinstance(call.error, errors.NoActiveTurn):
            raise call.error

    async def resize(self, columns: int, rows: int) -> None:
        """Set the size of the program's terminal."""
        check_size(columns, rows)
        self._require("resize")
        await self._complete(self._machine.run("resize", columns, rows))
        self.size = (columns, rows)

    async def press(self, keys: str) -> None:
        """Type keys on the program's terminal, exactly as given. That begins no turn."""
        check_keys(keys)
        self._require("keys")
        await self._complete(self._machine.run("press", keys))

    def approve(
        self, name: str, decision: Decision | Answer | bool, reason: str | None = None
    ) -> Answer:
        """Answer the approval with this id, or that of the tool call with this event id.

        Returns the answer that the provider got, which is a denial if `before_allow` refused.
        """
        given = as_answer(decision, reason)
        if not isinstance(name, str):
            raise errors.InvalidOption("name the approval by its id, or by its tool call's")
        if self.ended or not self._ready:
            raise errors.ApprovalExpired("the runtime has ended, and its approvals with it")
        approval = self._recorder.approvals.get(self._machine.approvals.find(name).id)
        answer = self._answer(name, given)
        checks = self._connection.checks
        if checks and approval and answer == "allow" and not given.automatic:
            checks.approved(approval)
        if failure := self.epoch.failure or (self.failure if self._host.failed else None):
            raise failure
        return answer

    @property
    def _carryover(self) -> Carryover:
        used, remembered = self._account, frozenset(self._deciders.remembered)
        counts = (used.tool_calls, used.seconds, used.overrun)
        return Carryover(
            dict(self.reconfigured), remembered, *counts, dict(self._settings.deferred)
        )

    def _take_over(self, carried: Carryover, spent: Usage) -> None:
        """Begin where the runtime's earlier processes left off."""
        self._deciders.remembered = set(carried.remembered)
        self._account = Account(spent, carried.tool_calls, carried.seconds, carried.overrun)
        self._settings.taken.update(carried.settings)
        self._settings.deferred.update(carried.deferred)
        self.launch = self.launch.model_copy(update=carried.settings)

    def _act(self, actions: list[Action]) -> None:
        super()._act(actions)
        counts = (self._recorder.projection.usage, self._account.tool_calls, self._machine.context)
        running = (self._running_spending, self._recorder.retry)
        if self._ready and (now := (*counts, *running)) != self._told_spending:
            self._told_spending = now
            self._host.call(self._host.listener.spending_changed)

    def answer(self, question: str, reply: QuestionReply, reason: str | None = None) -> None:
        """Answer the question with this id. None declines it, and `reason` says why."""
        if self.ended or not self._ready:
            raise errors.QuestionExpired("the runtime has ended, and its questions with it")
        chosen = as_chosen(self._machine.questions.find(question), reply)
        self._answer_question(question, chosen, None if chosen else reason)
        if self.epoch.failure:
            raise self.epoch.failure

    async def wait_until_idle(self) -> None:
        """Wait until no turn runs and nothing works in the background."""
        while not (self.ended or self._machine.idle):
            await self._progress.wait()

    async def _is_command(self, text: str) -> bool:
        if not (text.startswith("/") and "commands" in self.controls):
            return False
        return text.split()[0] in {f"/{command.name}" for command in await self.commands()}

    async def _begin_turn(self, call: Call) -> TurnState:
        await self._complete(call)
        assert call.turn is not None
        return call.turn

    async def _list(self, control: str, expected: type[T]) -> T:
        self._require(control)
        await self._complete(call := self._machine.run(CONTROLS[control]))
        try:
            return copy_as(expected, call.result)
        except (TypeError, ValueError) as exc:
            where = f"the {self.adapter.name} driver's {call.method}"
            raise errors.AdapterBroken(f"{where} returned something else: {exc}") from exc

    async def _complete(self, call: Call) -> None:
        self._settle()
        try:
            await self._until(lambda: call.done, f"acknowledge the {call.method}")
        except errors.ProviderTimeout as exc:
            if call.method == "send":
                # It may yet answer, and that would be taken for the next prompt's answer.
                self._begin_stop(exc)
                raise
            self._machine.abandon(call, exc)
            self._settle()
        if error := self.epoch.failure or call.error:
            raise error

    def _require(self, control: str) -> None:
        if self._ready and control not in self.controls:
            raise errors.Unsupported(f"{self.adapter.name} doesn't support {control}")
        self._require_running()

    def _require_running(self) -> None:
        if self.ended or self.stopping or not self._ready:
            raise self._gone()
