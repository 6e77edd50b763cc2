"""The flags of the launch options, made from their declarations."""

import functools
import inspect
from collections.abc import Callable, Iterable, Mapping
from typing import Annotated, Any, TypeVar, get_origin

import typer

from meshkit.hosting import LAUNCH_OPTIONS, Flag

T = TypeVar("T")
FLAGS: Mapping[str, Flag] = {name: o.flag for name, o in LAUNCH_OPTIONS.items() if o.flag}
Given = dict[str, Any]
"""What the flags that were given parsed to, by their options' keywords."""


def with_launch_flags(names: Iterable[str]) -> Callable[[Callable[..., T]], Callable[..., T]]:
    """Give a command the flags of these options, in place of its parameter `flags: Given`."""
    parameters = {name: _parameter(name) for name in names}

    def decorate(command: Callable[..., T]) -> Callable[..., T]:
        @functools.wraps(command)
        def run(**arguments: Any) -> T:
            parsed = {name: arguments.pop(name) for name in parameters}
            given = {name: v for name, v in parsed.items() if v is not None and v is not False}
            return command(flags=given, **arguments)

        signature = inspect.signature(command)
        own = [p.replace(kind=p.KEYWORD_ONLY) for p in signature.parameters.values()]
        at = [p.name for p in own].index("flags")
        own[at : at + 1] = parameters.values()
        run.__signature__ = signature.replace(parameters=own)  # type: ignore[attr-defined]
        return run

    return decorate


def as_options(given: Given) -> Any:
    """Return the `Options` that the flags stand for. This reads the files that they name."""
    return {
        name: convert(value) if (convert := FLAGS[name].convert) else value
        for name, value in given.items()
    }


def _parameter(name: str) -> inspect.Parameter:
    flag, text = FLAGS[name], LAUNCH_OPTIONS[name].summary
    text += " Repeatable." if get_origin(flag.type) is list else ""
    option = typer.Option(flag.name, metavar=flag.metavar, help=text)
    annotation = Annotated[flag.type | None, option]  # type: ignore[name-defined]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )
