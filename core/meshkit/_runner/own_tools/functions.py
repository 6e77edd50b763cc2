"""A caller's function as a tool: its schema from the annotations, and its arguments validated."""

import functools
import inspect
import logging
import re
import sys
import typing
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec
from pydantic import PydanticUserError, TypeAdapter, ValidationError

from meshkit._base.callbacks import CallbackFailed, call_back
from meshkit._base.errors import InvalidOption
from meshkit._schema.answers import ANSWER_TOOL
from meshkit._schema.fields import problems_in
from meshkit._schema.parts import Json

# Vendors take 64 characters, and providers put the server's name in front.
_NAME = re.compile(r"[A-Za-z0-9_-]{1,48}")
log = logging.getLogger("meshkit")


class ToolFailed(Exception):
    """Its text is the call's failed result, which the model reads."""


@dataclass(frozen=True)
class OwnTool:
    """A tool as the model is offered it. `run` takes its arguments, and may raise `ToolFailed`."""

    name: str
    description: str | None
    schema: Json
    run: Callable[[Json], Awaitable[object]]
    read_only: bool = False
    """Whether it is known to change nothing. Some providers offer no other tool in plan mode."""


def as_tools(functions: Sequence[Callable[..., Any]]) -> list[OwnTool]:
    """Return the functions as tools, or raise `InvalidOption` for one that can't be."""
    tools: dict[str, OwnTool] = {}
    for tool in map(_as_tool, functions):
        if tool.name in (*tools, ANSWER_TOOL):
            raise InvalidOption(f"tools: the name {tool.name!r} is taken; rename that function")
        tools[tool.name] = tool
    return list(tools.values())


def _as_tool(function: Callable[..., Any]) -> OwnTool:
    inner = function.func if isinstance(function, functools.partial) else function
    name = getattr(function, "__name__", None) or getattr(inner, "__name__", type(inner).__name__)
    if not _NAME.fullmatch(name):
        raise InvalidOption(
            f"tools: {name!r} can't be a tool's name; "
            "define a function whose name has up to 48 ASCII letters, digits and underscores"
        )
    if inspect.isgeneratorfunction(inner) or inspect.isasyncgenfunction(inner):
        raise InvalidOption(f"tools: {name} is a generator; return its whole result")
    try:
        parameters = _open_parameters(function)
        arguments = _validator(parameters, _globals_of(inner))
        schema = arguments.json_schema()
    except (PydanticUserError, NameError, TypeError, ValueError) as exc:
        cause = str(exc).partition("\n")[0].partition(". ")[0]
        raise InvalidOption(f"tools: the parameters of {name} make no schema: {cause}") from exc
    positional = [each.name for each in parameters if each.kind is each.POSITIONAL_ONLY]

    async def run(given: Json) -> object:
        try:
            keywords = arguments.validate_json(msgspec.json.encode(given))
        except Exception as exc:  # The caller's validators may raise anything.
            problems = problems_in(exc) if isinstance(exc, ValidationError) else _described(exc)
            raise ToolFailed(f"The arguments don't fit: {problems}") from exc
        leading = [keywords.pop(each) for each in positional]
        try:
            return await call_back(functools.partial(function, *leading, **keywords))
        except CallbackFailed as exc:
            log.info("the tool %s raised", name, exc_info=exc.__cause__)
            raise ToolFailed(_described(exc.__cause__ or exc)) from exc

    return OwnTool(name, inspect.getdoc(inner), schema, run)


def _open_parameters(function: Callable[..., Any]) -> list[inspect.Parameter]:
    """Return those that the model fills in, which leaves out what a partial has bound."""
    bound = function.keywords if isinstance(function, functools.partial) else {}
    parameters = inspect.signature(function).parameters.values()
    for each in parameters:
        if each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
            raise TypeError(f"name each one, in place of {each}")
    return [each for each in parameters if each.name not in bound]


def _globals_of(function: Callable[..., Any]) -> dict[str, Any]:
    module = sys.modules.get(getattr(function, "__module__", ""))
    return getattr(inspect.unwrap(function), "__globals__", vars(module) if module else {})


def _validator(parameters: list[inspect.Parameter], names: dict[str, Any]) -> TypeAdapter[Json]:
    """pydantic validates a function's arguments only by calling it, so it gets a stand-in."""

    def stand_in(**keywords: Any) -> Json:
        return keywords

    stand_in.__annotations__ = {p.name: p.annotation for p in parameters if p.annotation != p.empty}
    stand_in.__annotations__ = typing.get_type_hints(stand_in, names, include_extras=True)
    by_name = [each.replace(kind=each.KEYWORD_ONLY) for each in parameters]
    stand_in.__signature__ = inspect.Signature(by_name)  # type: ignore[attr-defined]
    return TypeAdapter(stand_in)  # type: ignore[arg-type]


def _described(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".removesuffix(": ")
