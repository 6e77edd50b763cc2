"""Checking an agent's answer against a JSON Schema, in bounded time.

An answer can be made to keep jsonschema busy for ever: through a pattern that backtracks, branches
that recurse, or a long list of unique items. So each keyword runs under one deadline.
"""

import copy
import functools
import time
from collections.abc import Callable, Hashable, Iterator
from itertools import islice
from typing import Any

import jsonschema
import referencing.exceptions
import referencing.jsonschema
import regex

from meshkit._base.errors import InvalidOption
from meshkit._schema.parts import Json

MAX_SECONDS = 2.0
_MAX_PROBLEM_LENGTH = 300
# An escape or a count, or else a brace that is plain text.
_BRACES = regex.compile(r"(\\N\{[^}]*\}|\\.|\{(?:[0-9]+|[0-9]*,[0-9]*)\})|\{", regex.DOTALL)
_Keyword = Callable[[Any, Any, Any, Json], Any]


class JsonSchema:
    """A caller's schema. Making one raises `InvalidOption` if it can't be checked."""

    def __init__(self, schema: Json) -> None:
        named = schema if isinstance(schema.get("$schema"), str) else {}
        self._dialect = jsonschema.validators.validator_for(named, jsonschema.Draft202012Validator)
        self._schema = copy.deepcopy(schema)
        # With a registry of its own, which has no way to retrieve, nothing is ever fetched.
        self._registry: Any = referencing.Registry()
        try:
            self._dialect.check_schema(schema)
            parts = list(self._checked_parts())
        except jsonschema.SchemaError as exc:
            raise InvalidOption(f"output_schema is no valid JSON Schema: {_problem(exc)}") from None
        except referencing.exceptions.Unresolvable as exc:
            raise InvalidOption(
                f"output_schema refers to {exc.ref!r}, which isn't in it; "
                "nothing is fetched, so put that under $defs"
            ) from None
        if {"patternProperties", "unevaluatedProperties"} <= {key for p in parts for key in p}:
            raise InvalidOption(
                "output_schema has both patternProperties and unevaluatedProperties, which can't "
                "be checked in bounded time; use additionalProperties"
            )
        for part in parts:
            part.pop("$schema", None)  # It would bring back the dialect's own keywords.

    def problems(self, answer: Any, most: int) -> list[str]:
        """Return where an answer doesn't fit, and why."""
        keywords = _TimedKeywords(self._dialect.VALIDATORS).by_name()
        timed = jsonschema.validators.extend(self._dialect, keywords)
        errors = timed(self._schema, registry=self._registry).iter_errors(answer)
        try:
            return [_problem(error) for error in islice(errors, most)]
        except TimeoutError:
            return [f"checking it took more than {MAX_SECONDS:g} seconds"]

    def _checked_parts(self) -> Iterator[Json]:
        """Yield the schema, each one inside it, and each that a `$ref` leads to."""
        rules = referencing.jsonschema.specification_with(self._dialect.META_SCHEMA["$schema"])
        root = rules.create_resource(self._schema)
        pending = [(self._registry.resolver_with_root(root), root)]
        seen: set[int] = set()
        targets: list[Any] = []
        while pending or targets:
            if not pending:
                if id((target := targets.pop()).contents) in seen:
                    continue
                self._dialect.check_schema(target.contents)  # No keyword leads to it.
                pending.append((target.resolver, rules.create_resource(target.contents)))
            resolver, resource = pending.pop()
            seen.add(id(part := resource.contents))
            if isinstance(part, dict):
                if "$ref" in part:
                    targets.append(resolver.lookup(part["$ref"]))
                yield part
            pending += ((resolver.in_subresource(each), each) for each in resource.subresources())


class _TimedKeywords:
    """A dialect's keywords for one answer. They raise `TimeoutError` after `MAX_SECONDS` of CPU."""

    def __init__(self, usual: dict[str, _Keyword]) -> None:
        self._usual = usual
        self._deadline = time.thread_time() + MAX_SECONDS

    def by_name(self) -> dict[str, _Keyword]:
        own: dict[str, _Keyword] = {
            "pattern": self._pattern,
            "patternProperties": self._pattern_properties,
            "additionalProperties": self._additional_properties,
            "uniqueItems": self._unique_items,
        }
        return {name: self._timed(keyword) for name, keyword in (self._usual | own).items()}

    def _timed(self, keyword: _Keyword) -> _Keyword:
        def check(*arguments: Any) -> Any:
            self._time_left()
            return keyword(*arguments)

        return check

    def _time_left(self) -> float:
        if (left := self._deadline - time.thread_time()) <= 0:
            raise TimeoutError
        return left

    def _matches(self, pattern: str, text: str) -> bool:
        return _compiled(pattern).search(text, timeout=self._time_left()) is not None

    def _pattern(self, _: Any, pattern: str, value: Any, schema: Json) -> Iterator[Any]:
        if isinstance(value, str) and not self._matches(pattern, value):
            yield jsonschema.ValidationError(f"{value!r} does not match {pattern!r}")

    def _pattern_properties(self, validator: Any, patterns: Json, value: Any, _: Json) -> Any:
        for name in value if isinstance(value, dict) else ():
            for pattern, inner in patterns.items():
                if self._matches(pattern, name):
                    yield from validator.descend(value[name], inner, path=name)

    def _additional_properties(self, validator: Any, inner: Any, value: Any, schema: Json) -> Any:
        if isinstance(value, dict) and (patterns := schema.get("patternProperties")):
            value = {
                k: v for k, v in value.items() if not any(self._matches(p, k) for p in patterns)
            }
        declared = {"properties": schema.get("properties", {})}
        return self._usual["additionalProperties"](validator, inner, value, declared)

    def _unique_items(self, _: Any, wanted: bool, value: Any, schema: Json) -> Iterator[Any]:
        if wanted and isinstance(value, list) and len({*map(self._frozen, value)}) < len(value):
            yield jsonschema.ValidationError(f"{value!r} has non-unique elements")

    def _frozen(self, value: Any) -> Hashable:
        """Return what is equal for values that JSON holds equal, as 1 and 1.0 but not true."""
        self._time_left()
        if isinstance(value, dict):
            return frozenset((name, self._frozen(each)) for name, each in value.items())
        if isinstance(value, list):
            return tuple(map(self._frozen, value))
        return (bool, value) if isinstance(value, bool) else value


@functools.lru_cache
def _compiled(pattern: str) -> "regex.Pattern[str]":
    """Compile a pattern whose plain braces stay plain: `regex` takes `{id}` for a fuzzy match."""
    return regex.compile(_BRACES.sub(lambda found: found[1] or r"\{", pattern))


def _problem(error: Any) -> str:
    """Return where a jsonschema error lies and what it is, as `problems_in` does for pydantic."""
    message = str(error.message)
    if len(message) > _MAX_PROBLEM_LENGTH:  # It quotes the value first, and says the rule last.
        message = f"…{message[-_MAX_PROBLEM_LENGTH:]}"
    return f"{'.'.join(map(str, error.absolute_path))}: {message}".removeprefix(": ")
