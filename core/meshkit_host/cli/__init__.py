"""The `meshkit` command, and what its commands share. `_commands.py` says how to add one."""

from meshkit_host.cli._errors import CommandError, UsageError
from meshkit_host.cli._main import main
from meshkit_host.cli._output import JsonOption, note, print_json, print_table, print_text
from meshkit_host.cli._safety import safe, safe_line

__all__ = [
    "CommandError",
    "JsonOption",
    "UsageError",
    "main",
    "note",
    "print_json",
    "print_table",
    "print_text",
    "safe",
    "safe_line",
]
