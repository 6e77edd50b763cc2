"""The names in the API reference, with their members and arguments, and the hooks."""

import enum
import importlib
import inspect
import re
from contextlib import suppress

import pydantic

from meshkit._adapting import hooks as adapter_hooks
from meshkit.client import Client
from meshkit.client._subject import Subject
from meshkit.wire import Model
from meshkit_host._plugins import hooks as plugin_hooks
from tests.compatibility.manual import MODULES

# Programs are handed these, and only meshkit makes one.
HANDED_OUT = {
    "History",
    "PluginHost",
    "Records",
    "RemoteAgent",
    "ScriptedModel",
    "Stream",
    "SyncAgent",
    "SyncRemoteAgent",
    "SyncStream",
    "SyncTurn",
    "Turn",
}
PROTOCOLS = {"__aenter__", "__aiter__", "__call__", "__enter__", "__iter__", "__len__"}


def things():
    for module in map(importlib.import_module, MODULES):
        for name in module.__all__:
            yield from described(f"{module.__name__}.{name}", getattr(module, name))
    for name, subject in inspect.getmembers(Client("http://localhost", token="none")):
        if isinstance(subject, Subject):
            yield from methods(f"meshkit.client.Client.{name}", type(subject))
    for hooks in (adapter_hooks.Hooks, plugin_hooks.PluginHooks):
        for name, hook in vars(hooks).items():
            if name.startswith("meshkit_"):
                yield f"hook {name}", [*inspect.signature(hook).parameters][1:]


def is_ours(value):
    return getattr(value, "__module__", "").startswith("meshkit")


def described(name, value):
    if not inspect.isclass(value) or not is_ours(value):
        yield name, arguments(value) if inspect.isfunction(value) else []
    elif issubclass(value, Model):
        yield name, []  # Its fields are pinned with the routes.
    elif issubclass(value, enum.Enum):
        yield name, [f".{member.name}={member.value}" for member in value]
    else:
        yield name, [*construction(value), *(f".{member}" for member in attributes(value))]
        yield from methods(name, value)


def construction(cls):
    if issubclass(cls, BaseException):
        return [f"is:{base.__name__}" for base in cls.__mro__[1:] if is_ours(base)]
    if issubclass(cls, pydantic.BaseModel):
        return []
    if cls.__name__ not in HANDED_OUT:
        with suppress(ValueError):  # A protocol has no signature.
            return arguments(cls)
    return []


def own_names(cls):
    for base in filter(is_ours, cls.__mro__):
        names = [*vars(base), *inspect.get_annotations(base), *set_by_init(base)]
        yield from (n for n in names if n in PROTOCOLS or not n.startswith(("_", "model_")))


def set_by_init(cls):
    with suppress(KeyError, OSError, TypeError):  # It has none, or a generated one.
        return re.findall(
            r"^ +self\.(\w+)(?::.*)? = ", inspect.getsource(vars(cls)["__init__"]), re.M
        )
    return []


def attributes(cls):
    return {name for name in own_names(cls) if not inspect.isfunction(getattr(cls, name, None))}


def methods(owner, cls):
    for name in set(own_names(cls)) - attributes(cls):
        yield f"{owner}.{name}", arguments(getattr(cls, name))


def arguments(function):
    traits = ["async"] if inspect.iscoroutinefunction(function) else []
    parameters = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    for place, parameter in enumerate(parameters):
        if parameter.kind is parameter.VAR_KEYWORD:
            annotation = inspect.get_annotations(function, eval_str=True).get(parameter.name)
            unpacked = getattr(annotation, "__args__", ())
            traits += [name for options in unpacked for name in options.__annotations__] or ["**"]
        elif parameter.kind is parameter.VAR_POSITIONAL:
            traits.append("*")
        else:
            named = parameter.kind is parameter.KEYWORD_ONLY
            traits.append(parameter.name if named else f"{place}:{parameter.name}")
            if parameter.default is parameter.empty:
                traits.append(f"needs:{parameter.name}")
    return traits
