"""The shape that a turn's answer must have: a type that pydantic validates, or a JSON Schema."""

from collections.abc import Callable, Iterator
from itertools import islice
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
_MAX_PROBLEM_LENGTH = 300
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
            raise Misfit(problems_in(exc)[: _MAX_PROBLEMS * _MAX_PROBLEM_LENGTH]) from exc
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
    import jsonschema  # Not before: it is slow to import, and a type doesn't need it.
    import referencing.exceptions
    import referencing.jsonschema

    if shallow(schema) is not schema:
        raise InvalidOption(f"output_schema is nested more than {MAX_DEPTH} deep")
    named = schema if isinstance(schema.get("$schema"), str) else {}
    dialect = jsonschema.validators.validator_for(named, jsonschema.Draft202012Validator)
    # With a registry of its own, which has no way to retrieve, nothing is ever fetched.
    registry: Any = referencing.Registry()
    try:
        dialect.check_schema(schema)
        rules = referencing.jsonschema.specification_with(dialect.META_SCHEMA["$schema"])
        root = rules.create_resource(schema)
        for resolver, reference in _references(registry.resolver_with_root(root), root):
            resolver.lookup(reference)
    except jsonschema.SchemaError as exc:
        raise InvalidOption(f"output_schema is no valid JSON Schema: {_problem(exc)}") from None
    except referencing.exceptions.Unresolvable as exc:
        raise InvalidOption(
            f"output_schema refers to {exc.ref!r}, which isn't in it; "
            "nothing is fetched, so put that under $defs"
        ) from None
    validator = dialect(schema, registry=registry)

    def validate(answer: Any) -> Any:
        if errors := list(islice(validator.iter_errors(answer), _MAX_PROBLEMS)):
            raise Misfit("; ".join(map(_problem, errors)))
        return answer

    return validate


def _references(resolver: Any, resource: Any) -> Iterator[tuple[Any, str]]:
    """Yield each `$ref` of a schema, with the resolver for its place."""
    if isinstance(resource.contents, dict) and "$ref" in resource.contents:
        yield resolver, resource.contents["$ref"]
    for inner in resource.subresources():
        yield from _references(resolver.in_subresource(inner), inner)


def _problem(error: Any) -> str:
    """Return where a jsonschema error lies and what it is, as `problems_in` does for pydantic."""
    message = str(error.message)
    if len(message) > _MAX_PROBLEM_LENGTH:  # It quotes the value first, and says the rule last.
        message = f"…{message[-_MAX_PROBLEM_LENGTH:]}"
    return f"{'.'.join(map(str, error.absolute_path))}: {message}".removeprefix(": ")
