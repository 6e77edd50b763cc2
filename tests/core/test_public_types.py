"""A caller can name every type that a public call takes or returns, and can look each call up."""

import importlib
import inspect
import typing

import pytest
from pydantic import BaseModel

import meshkit
import meshkit.client
import meshkit.hosting
import meshkit.testing
import meshkit.wire
from meshkit._schema.effects import Serving

MODULES = [meshkit, meshkit.client, meshkit.testing, meshkit.wire]
PUBLIC = [
    getattr(module, name) for module in (*MODULES, meshkit.hosting) for name in module.__all__
]
# The runner alone yields this member of the union `Steps`; no caller makes or reads one.
PUBLIC.append(Serving)
# Annotations may name these under TYPE_CHECKING alone.
LATE_NAMES = {"Launch": meshkit.Launch, "McpServer": meshkit.McpServer}


def calls(module):
    for name in module.__all__:
        if inspect.isfunction(thing := getattr(module, name)):
            yield name, thing
        elif inspect.isclass(thing) and not issubclass(thing, BaseModel):
            for attribute in vars(thing):
                member = getattr(thing, attribute, None)
                member = member.fget if isinstance(member, property) else member
                if inspect.isfunction(member) and not attribute.startswith("_"):
                    yield f"{name}.{attribute}", member


def classes_in(annotation, seen):
    """Yield the classes that an annotation names, and those in the fields of its models."""
    for part in annotation if isinstance(annotation, list) else typing.get_args(annotation):
        yield from classes_in(part, seen)
    named = typing.get_origin(annotation) or annotation
    if inspect.isclass(named) and named.__module__.startswith("meshkit") and named not in seen:
        seen.add(named)
        yield named
        if issubclass(named, BaseModel):
            yield from classes_in([field.annotation for field in named.model_fields.values()], seen)


@pytest.mark.parametrize("module", MODULES, ids=lambda module: module.__name__)
def test_no_public_call_names_a_private_type(module):
    private = set()
    for name, call in calls(module):
        known = LATE_NAMES | vars(importlib.import_module(inspect.unwrap(call).__module__))
        hints = list(typing.get_type_hints(call, known).values())
        found = classes_in(hints, set())
        private |= {f"{name}: {c.__name__}" for c in found if not any(c is p for p in PUBLIC)}
    assert not private


def test_all_of_the_client_is_documented():
    things = {name: getattr(meshkit.client, name) for name in meshkit.client.__all__}
    own = {name: t for name, t in things.items() if t.__module__.startswith("meshkit.client")}
    # A method that `Agent` describes needn't be described again.
    methods = {
        name: call
        for name, call in calls(meshkit.client)
        if not ("RemoteAgent." in name and hasattr(meshkit.Agent, call.__name__))
    }
    assert [name for name, thing in (own | methods).items() if not thing.__doc__] == []
