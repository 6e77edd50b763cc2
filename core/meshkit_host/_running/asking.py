"""Carries a runtime's questions to its session, and what becomes of them there back to it."""

from contextlib import suppress
from functools import partial

from meshkit import AgentQuestion, QuestionExpired
from meshkit.hosting import Listener, Runtime
from meshkit_host._base.errors import RecordNotFound, Refusal
from meshkit_host._base.tasks import start_task, tried_again
from meshkit_host._rules.messages.questions import chosen_in, get_clarification
from meshkit_host._rules.runtimes.agent_questions import close_question, open_question
from meshkit_host._running.gate import CallRefused, RecordWriter
from meshkit_host._store.database import Database, Transaction
from meshkit_host._store.tables.runtimes import RuntimeRow


class Asking(Listener):
    """A reply or a dismissal may commit on any host, so the records are watched for it."""

    def __init__(
        self, row: RuntimeRow, runtime: Runtime, database: Database, write: RecordWriter
    ) -> None:
        self._row = row
        self._runtime = runtime
        self._database = database
        self._write = write

    def question_waiting(self, question: AgentQuestion) -> None:
        def put(tx: Transaction) -> str | None:
            try:
                return open_question(tx, self._row, question)
            except Refusal as refusal:
                raise CallRefused(str(refusal)) from refusal

        try:
            if clarification_id := self._write(put):
                start_task(partial(self._watch, question, clarification_id))
        except CallRefused as refusal:
            start_task(partial(self._answer, question, None, str(refusal)))

    def question_closed(self, question: AgentQuestion) -> None:
        self._write(lambda tx: close_question(tx, self._row, question))

    async def _watch(self, question: AgentQuestion, clarification_id: str) -> None:
        session_id = self._row.session_id
        async for _ in self._database.notifier.changes(session_id):
            if question not in self._runtime.process.questions:
                return
            with tried_again("looking for a question's answer"), suppress(RecordNotFound):
                with self._database.read() as tx:
                    found = get_clarification(tx, session_id, clarification_id)
                if found.status != "pending":
                    chosen = chosen_in(found.answer, question) if found.answer else None
                    await self._answer(question, chosen, "it was dismissed")

    async def _answer(
        self, question: AgentQuestion, chosen: tuple[str, ...] | None, why_not: str
    ) -> None:
        with suppress(QuestionExpired):
            self._runtime.process.answer(question.id, chosen, why_not)
