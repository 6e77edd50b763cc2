"""The shape that a turn's answer must have: a type that pydantic validates, or a JSON Schema."""

from collections.abc import Callable
from typing import Any

import msgspec
from pydantic import TypeAdapter, ValidationError

from meshkit._base.errors import InvalidOption
from meshkit._runner.tool_fields import MAX_DEPTH, shallow
from meshkit._schema.answers import WRAPPER
from meshkit._schema.fields import problems_in
from meshkit._schema.framing import valid_text
from meshkit._schema.parts import Json

_MAX_PROBLEMS = 10
_MAX_PROBLEMS_LENGTH = 3000
_OF_THE_DOCUMENT = ("$schema", "$id", "$defs", "definitions")
_HOLD_DATA = ("const", "default", "enum", "examples")
_HOLD_SCHEMAS_BY_NAME = ("properties", "patternProperties", "$defs", "definitions")


class Misfit(Exception):
    """An answer doesn't have the shape that was asked for. Its text says where."""

    @property
    def failure(self) -> str:
        """The text of the turn's failure."""
        return valid_text(f"the answer doesn't fit the output schema: {self}")


class AnswerShape:
    """Make one with `of_type` or `of_schema`, which raise `InvalidOption`."""

    def __init__(self, schema: Json, validate: Callable[[Any], Any]) -> None:
        self.schema = schema
        self._validate = validate

    @classmethod
    def of_type(cls, output_type: Any) -> "AnswerShape":
        try:
            adapter = TypeAdapter(output_type)
            schema = adapter.json_schema()
        except Exception as exc:  # What pydantic raises depends on what it was given.
            cause = str(exc).partition("\n")[0].partition(". ")[0]
            raise InvalidOption(f"output_type makes no JSON Schema: {cause}") from exc
        return cls(schema, lambda answer: adapter.validate_json(msgspec.json.encode(answer)))

    @classmethod
    def of_schema(cls, schema: Json) -> "AnswerShape":
        return cls(schema, _schema_validator(schema))

    def validate(self, answer: Any) -> Any:
        """Return the answer, as an instance if there is a type, or raise `Misfit`."""
        if shallow(answer) is not answer:
            raise Misfit(f"it is nested more than {MAX_DEPTH} deep")
        try:
            return self._validate(answer)
        except Misfit:
            raise
        except ValidationError as exc:
            raise Misfit(problems_in(exc)[:_MAX_PROBLEMS_LENGTH]) from exc
        except Exception as exc:  # The caller's validators may raise anything.
            raise Misfit(f"validating it raised {type(exc).__name__}: {exc}") from exc

    @property
    def object_schema(self) -> Json:
        """The schema with an object at its root, which is all that vendors take."""
        schema = self.schema
        if schema.get("type", "object" if "properties" in schema else None) == "object":
            return schema | {"type": "object"}
        moved = _repointed(schema)
        document = {key: moved.pop(key) for key in _OF_THE_DOCUMENT if key in moved}
        return document | {
            "type": "object",
            "properties": {WRAPPER: moved},
            "required": [WRAPPER],
            "additionalProperties": False,
        }


def _repointed(node: Any) -> Any:
    """Return a schema whose references still hold once it lies under `WRAPPER`."""
    if not isinstance(node, dict):
        return list(map(_repointed, node)) if isinstance(node, list) else node
    moved: Json = {}
    for key, value in node.items():
        if key == "$ref" and isinstance(value, str):
            root, _, path = value.partition("/")
            stays = root != "#" or path.partition("/")[0] in _OF_THE_DOCUMENT
            moved[key] = value if stays else f"#/properties/{WRAPPER}{value[1:]}"
        elif key in _HOLD_SCHEMAS_BY_NAME and isinstance(value, dict):
            moved[key] = {name: _repointed(each) for name, each in value.items()}
        else:
            moved[key] = value if key in _HOLD_DATA else _repointed(value)
    return moved


def _schema_validator(schema: Json) -> Callable[[Any], Any]:
    from meshkit._runner.json_schemas import JsonSchema  # It is slow to import.

    if shallow(schema) is not schema:
        raise InvalidOption(f"output_schema is nested more than {MAX_DEPTH} deep")
    checked = JsonSchema(schema)

    def validate(answer: Any) -> Any:
        if problems := checked.problems(answer, _MAX_PROBLEMS):
            raise Misfit("; ".join(problems))
        return answer

    return validate
