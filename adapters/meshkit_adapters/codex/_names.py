"""Codex's names are in camel case live, and in snake case in a file."""

import functools
import re

import meshkit as mk

_CAPITAL = re.compile(r"(?<!^)(?=[A-Z])")


@functools.lru_cache(maxsize=1024)
def snake(name: str) -> str:
    return _CAPITAL.sub("_", name).lower()


def snake_keys(fields: mk.Json) -> mk.Json:
    return {snake(name): value for name, value in fields.items()}
