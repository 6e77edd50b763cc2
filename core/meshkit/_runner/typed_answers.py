"""Holding each turn to the answer that its launch asks for. No I/O."""

import re
from typing import Self

from msgspec.structs import replace

from meshkit._runner.answer_shapes import AnswerShape, Misfit
from meshkit._runner.calls import TurnState
from meshkit._runner.own_tools.functions import OwnTool, ToolFailed
from meshkit._schema.answers import ANSWER_TOOL, unwrapped
from meshkit._schema.launch import Launch
from meshkit._schema.parts import Json, TurnEnded

INSTRUCTIONS = (
    f"A program reads your answers, and sees only what you pass to the {ANSWER_TOOL} tool. "
    "End your work on every prompt by calling that tool with your final answer."
)
_COMPACTS = re.compile(r"\s*/(compact|compress)(\s|$)")


class TypedAnswers:
    """Checks the answer that a provider gives itself, or takes it through `tool`."""

    def __init__(self, shape: AnswerShape) -> None:
        self.shape = shape
        self._given: Json | None = None
        self._refused: Misfit | None = None

    @classmethod
    def of(cls, launch: Launch) -> Self | None:
        """Return None if the launch asks for no typed answer. Raises `InvalidOption`."""
        if launch.output_type is not None:
            return cls(AnswerShape.of_type(launch.output_type))
        schema = launch.output_schema
        return None if schema is None else cls(AnswerShape.of_schema(schema))

    @property
    def tool(self) -> OwnTool:
        return OwnTool(
            ANSWER_TOOL, INSTRUCTIONS, self.shape.object_schema, self._take, read_only=True
        )

    def forget(self) -> None:
        """Drop what the tool was given, so that it can't count for a later turn."""
        self._given = self._refused = None

    def check(self, turn: TurnState, end: TurnEnded) -> TurnEnded:
        """Return the end with its answer, or as a failure if the turn owes one that fits."""
        given, misfit = end.output if self._given is None else self._given, self._refused
        self.forget()
        if end.outcome == "completed" and given is not None:
            try:
                self.shape.validate(answer := unwrapped(given))
                return replace(end, output=answer)
            except Misfit as exc:
                misfit = exc
        owes = turn.prompt is not None and not _COMPACTS.match(turn.prompt)
        if end.code == "invalid-output" and not owes:
            return replace(end, outcome="completed", error=None, code=None, output=None)
        if end.outcome != "completed" or not owes:
            return replace(end, output=None)
        if turn.interrupted:
            return replace(end, outcome="aborted", output=None)
        cause = misfit.failure if misfit else "the agent gave no answer in the output schema"
        return replace(end, outcome="error", error=cause, code="invalid-output", output=None)

    async def _take(self, arguments: Json) -> str:
        try:
            self.shape.validate(unwrapped(arguments))
        except Misfit as exc:
            self._refused = exc
            raise ToolFailed(f"That doesn't fit, so correct it and call again: {exc}") from exc
        self._given = arguments
        return "The answer is recorded. End your turn."
