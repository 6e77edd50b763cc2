"""Puts each open approval and question to the caller's policy."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from meshkit._base.errors import ApprovalExpired, InvalidOption, QuestionExpired
from meshkit._base.tasks import NamedTasks
from meshkit._runner.approvals import (
    APPROVAL_TIMEOUT,
    ApprovalPolicy,
    check_policy,
    decide,
    sameness,
)
from meshkit._runner.questions import Chosen, QuestionPolicy, check_question_policy, reply_to
from meshkit._schema.approvals import Answer, Approval
from meshkit._schema.questions import AgentQuestion


def check_seconds(name: str, seconds: float) -> None:
    if isinstance(seconds, bool) or not (isinstance(seconds, int | float) and seconds > 0):
        raise InvalidOption(f"{name} must be a number of seconds above 0")


def check_deciders(
    approvals: ApprovalPolicy, questions: QuestionPolicy, timeout: float | None
) -> None:
    check_policy(approvals)
    check_question_policy(questions)
    if timeout is not None:
        check_seconds("approval_timeout", timeout)


@dataclass
class Deciders:
    """Each decision has a task that belongs to no runtime, so a callback may stop the runtime."""

    approvals: ApprovalPolicy = "deny"
    questions: QuestionPolicy = None
    timeout: float | None = APPROVAL_TIMEOUT
    remembered: set[str] = field(default_factory=set)
    """The calls that run unasked."""
    _tasks: NamedTasks = field(default_factory=NamedTasks, init=False)

    def __post_init__(self) -> None:
        check_deciders(self.approvals, self.questions, self.timeout)

    def open_approval(
        self,
        approval: Approval,
        answer: Callable[[str, Answer], object],
        leave_waiting: Callable[[Approval], None],
    ) -> None:
        def on_ask(_: Approval) -> None:
            if approval.id in self._tasks:
                leave_waiting(approval)

        async def work() -> None:
            known = bool(self.remembered) and sameness(approval) in self.remembered
            policy: ApprovalPolicy = "allow" if known else self.approvals
            given = await decide(policy, approval, self.timeout, on_ask)
            if approval.id in self._tasks:
                with suppress(ApprovalExpired):
                    answer(approval.id, given)

        self._tasks.start(approval.id, work)

    def close_approval(self, approval: Approval, answer: Answer) -> None:
        self._tasks.cancel(approval.id)
        if answer == "allow" and answer.remember:
            self.remembered.add(sameness(approval))

    def open_question(
        self, question: AgentQuestion, answer: Callable[[str, Chosen, str | None], None]
    ) -> None:
        async def work() -> None:
            chosen, cause = await reply_to(self.questions, question, self.timeout)
            if question.id in self._tasks:
                with suppress(QuestionExpired):
                    answer(question.id, chosen, cause)

        self._tasks.start(question.id, work)

    def close_question(self, question: AgentQuestion) -> None:
        self._tasks.cancel(question.id)

    def close_all(self) -> None:
        self._tasks.cancel_all()
