"""The machine's part for what an agent asks of a person. No I/O."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field

from msgspec.structs import replace

from meshkit._base.errors import QuestionExpired
from meshkit._base.ids import new_id
from meshkit._runner.calls import Call
from meshkit._runner.outputs import QuestionClosed
from meshkit._runner.questions import Chosen
from meshkit._schema.effects import AskQuestions
from meshkit._schema.questions import AgentQuestion
from meshkit._schema.shape import copy_as

MAX_OPEN_QUESTIONS = 64


@dataclass
class _Round:
    """The questions of one `AskQuestions`."""

    call: Call
    key: Hashable
    questions: list[AgentQuestion]
    answers: list[Chosen] = field(default_factory=list)

    @property
    def current(self) -> AgentQuestion:
        return self.questions[len(self.answers)]


class OpenQuestions:
    """Asks a driver's questions one after another, and resumes it with all the answers."""

    def __init__(self, outputs: list[object], resume: Callable[[Call, list[Chosen]], None]) -> None:
        self._outputs = outputs
        self._resume = resume
        self._rounds: dict[str, _Round] = {}

    @property
    def waiting(self) -> list[AgentQuestion]:
        return [asked.current for asked in self._rounds.values()]

    def ask(self, call: Call, effect: AskQuestions) -> None:
        if len(self._rounds) >= MAX_OPEN_QUESTIONS or len(effect.questions) > MAX_OPEN_QUESTIONS:
            raise ValueError(f"the agent asked more than {MAX_OPEN_QUESTIONS} questions at once")
        questions = [
            replace(each, id=new_id("ask"), free_text=each.free_text or not each.options)
            for each in copy_as(list[AgentQuestion], effect.questions)
        ]
        self._go_on(_Round(call, call.serving if effect.key is None else effect.key, questions))

    def find(self, name: str) -> AgentQuestion:
        if (asked := self._rounds.get(name)) is None:
            raise QuestionExpired("no such question is open; it was answered, withdrawn or expired")
        return asked.current

    def answer(self, name: str, chosen: Chosen, cause: str | None = None) -> None:
        self._go_on(self._close(self.find(name), chosen, cause))

    def decline_all(self, cause: str) -> None:
        for question in self.waiting:
            asked = self._close(question, None, cause)
            self._resume(
                asked.call, asked.answers + [None] * (len(asked.questions) - len(asked.answers))
            )

    def withdraw(self, key: Hashable) -> list[Call]:
        """Close the questions with this key, and return the calls that must not go on."""
        named = [asked.current for asked in self._rounds.values() if asked.key == key]
        return [self._close(each, None, "the provider withdrew it").call for each in named]

    def drop_all(self, cause: str) -> None:
        for question in self.waiting:
            self._close(question, None, cause)

    def _go_on(self, asked: _Round) -> None:
        if len(asked.answers) == len(asked.questions):
            self._resume(asked.call, asked.answers)
        else:
            self._rounds[asked.current.id] = asked
            self._outputs.append(asked.current)

    def _close(self, question: AgentQuestion, chosen: Chosen, cause: str | None) -> _Round:
        asked = self._rounds.pop(question.id)
        asked.answers.append(chosen)
        self._outputs.append(QuestionClosed(question, chosen, cause))
        return asked
