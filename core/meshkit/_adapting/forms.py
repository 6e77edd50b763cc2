"""An MCP server's form, asked as one question for each field."""

import math
from collections.abc import Generator, Hashable, Sequence
from typing import Any

from msgspec.structs import replace

from meshkit._schema.effects import AskQuestions, Effect
from meshkit._schema.parts import Json, Notice
from meshkit._schema.questions import AgentQuestion, QuestionOption

_BOOLEAN = {"Yes": True, "No": False}
_ACCEPT = "Accept"
_NUMBERS = {"integer": "a whole number", "number": "a number"}


def ask_form(
    message: str, schema: Json | None, key: Hashable = None
) -> Generator[Effect | Notice, Any, Json]:
    """Ask for each field of a form, and return MCP's answer to it: `action`, and `content`.

    A driver calls it with `yield from`. A form with no fields asks only for consent. A field that
    needs a number and gets none is asked once more. The form is declined if a required field is.
    """
    fields: Json = (schema or {}).get("properties") or {}
    if not fields:
        consent = AgentQuestion(message, options=_options([_ACCEPT, "Decline"]))
        (chosen,) = yield AskQuestions([consent], key)
        return {"action": "accept", "content": {}} if chosen == (_ACCEPT,) else _declined()
    answers = yield AskQuestions([_question(message, *field) for field in fields.items()], key)
    content: Json = {}
    for (name, field), given in zip(fields.items(), answers, strict=True):
        chosen = given
        if needed := _lacking(field, chosen):
            question = _question(message, name, field)
            again = replace(question, text=f"{question.text}\nThe answer must be {needed}.")
            (chosen,) = yield AskQuestions([again], key)
            if _lacking(field, chosen):
                text = f"The form is declined, since {question.header} must be {needed}"
                yield Notice(text, severity="warning")
                return _declined()
        if chosen is not None:
            content[name] = _value(field, chosen)
    complete = content and content.keys() >= set((schema or {}).get("required") or ())
    return {"action": "accept", "content": content} if complete else _declined()


def _declined() -> Json:
    return {"action": "decline"}


def _options(labels: Sequence[str]) -> tuple[QuestionOption, ...]:
    return tuple(QuestionOption(label) for label in labels)


def _choices(field: Json) -> Json:
    """Return the values that a field offers, by their labels."""
    if field.get("type") == "boolean":
        return _BOOLEAN
    listed = field.get("items") or field
    if titled := listed.get("oneOf") or listed.get("anyOf"):
        return {str(each.get("title", each["const"])): each["const"] for each in titled}
    values = listed.get("enum") or []
    return dict(zip(map(str, listed.get("enumNames") or values), values, strict=False))


def _question(message: str, name: str, field: Json) -> AgentQuestion:
    title, choices = str(field.get("title") or name), _choices(field)
    return AgentQuestion(
        f"{message}\n{field.get('description') or title}",
        title,
        _options(list(choices)),
        multiple=field.get("type") == "array",
        free_text=not choices,
        secret=field.get("format") == "password" or field.get("writeOnly") is True,
    )


def _lacking(field: Json, chosen: Sequence[str] | None) -> str | None:
    """Return what the answer should have been, if it doesn't fit."""
    try:
        if chosen is not None:
            _value(field, chosen)
    except ValueError:
        return _NUMBERS[field["type"]]
    return None


def _value(field: Json, chosen: Sequence[str]) -> Any:
    choices, kind = _choices(field), field.get("type")
    values = [choices.get(text, text) for text in chosen]
    if kind == "array":
        return values
    if choices or kind not in ("integer", "number"):
        return values[0]
    if kind == "integer" or chosen[0].strip().lstrip("+-").isdecimal():
        return int(chosen[0])
    if not math.isfinite(number := float(chosen[0])):
        raise ValueError("JSON has no such number")
    return number
