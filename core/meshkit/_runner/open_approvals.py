"""The machine's part for tool calls that wait for permission. No I/O."""

from collections.abc import Callable, Hashable

from meshkit._base.errors import ApprovalExpired
from meshkit._runner.calls import Call
from meshkit._runner.outputs import ApprovalAnswered, ApprovalAsked
from meshkit._schema.approvals import Answer
from meshkit._schema.effects import AskApproval

MAX_OPEN_APPROVALS = 256


class OpenApprovals:
    """Holds a driver's approvals, and resumes it with each answer."""

    def __init__(
        self,
        outputs: list[object],
        resume: Callable[[Call, Answer], None],
        preapproved: frozenset[str],
    ) -> None:
        self.screen: Callable[[AskApproval], Answer | None] = lambda _: None
        """Answers before any policy does. A yes leaves no trace, and a no shows as denied."""
        self._outputs = outputs
        self._resume = resume
        self._preapproved = preapproved
        self._asked: dict[str, ApprovalAsked] = {}

    @property
    def waiting(self) -> list[ApprovalAsked]:
        return list(self._asked.values())

    def ask(self, call: Call, ask: AskApproval) -> None:
        if not (isinstance(ask.call, str) and ask.call):
            raise TypeError("AskApproval needs the tool call's id as a string")
        verdict = self.screen(ask)
        if verdict == "allow" or (verdict is None and str(ask.tool) in self._preapproved):
            self._resume(call, Answer("allow"))
            return
        asked = ApprovalAsked(ask, call)
        self._asked[asked.id] = asked
        self._outputs.append(asked)
        if len(self._asked) > MAX_OPEN_APPROVALS:
            verdict = Answer("deny", "too many approvals are open")
        if verdict:
            self.answer(asked.id, verdict)

    def find(self, name: str) -> ApprovalAsked:
        """Return the open approval with this id, or about the tool call with this id."""
        by_call = (each for each in self._asked.values() if each.ask.call == name)
        if (asked := self._asked.get(name) or next(by_call, None)) is None:
            raise ApprovalExpired("no such approval is open; it was answered, withdrawn or expired")
        return asked

    def answer(self, name: str, answer: Answer) -> None:
        self._resume(self._close(self.find(name), answer), answer)

    def cancel_all(self, reason: str) -> None:
        """Cancel those that don't outlive their turn."""
        for asked in self.waiting:
            if not asked.ask.outlives_turn:
                self.answer(asked.id, Answer("cancel", reason))

    def withdraw(self, key: Hashable) -> list[Call]:
        """Close the approvals with this key, and return the calls that must not go on."""
        return [
            self._close(asked, Answer("cancel", "the provider withdrew it"))
            for asked in self.waiting
            if key == (asked.call.serving if asked.ask.key is None else asked.ask.key)
        ]

    def drop_all(self, reason: str) -> None:
        for asked in self.waiting:
            self._close(asked, Answer("cancel", reason))

    def _close(self, asked: ApprovalAsked, answer: Answer) -> Call:
        del self._asked[asked.id]
        self._outputs.append(ApprovalAnswered(asked, answer))
        return asked.call
