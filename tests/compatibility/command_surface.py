"""The commands and flags that the manual shows, with their arguments."""

from typing import Literal, get_args, get_origin

from meshkit_host.cli._commands import built_in_commands, load, plugin_commands
from tests.compatibility.manual import WORDS


def things():
    for name, command in (built_in_commands() | plugin_commands()).items():
        yield from described(f"meshkit {name}", load(command))


def described(name, command):
    if name.split()[-1] not in WORDS:
        return
    yield name, [*traits(command)]
    for word, subcommand in getattr(command, "commands", {}).items():
        yield from described(f"{name} {word}", subcommand)


def traits(command):
    arguments = [p for p in command.params if p.param_type_name == "argument"]
    for parameter in command.params:
        if parameter in arguments:
            names = [f"{arguments.index(parameter)}" + "..." * (parameter.nargs == -1)]
        else:
            takes = "" if parameter.is_flag else "="
            flags = (*parameter.opts, *parameter.secondary_opts)
            names = [flag + takes for flag in flags if flag in WORDS]
        if not names:
            continue
        yield from names
        if get_origin(annotation := parameter.type_descriptor.annotation) is Literal:
            yield from (f"{names[0]}{choice}" for choice in get_args(annotation))
        if parameter.required:
            yield f"needs:{names[0]}"
