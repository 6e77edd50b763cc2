"""The root command."""

import importlib.metadata
import logging
import os
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from meshkit_host.cli._commands import (
    SECTIONS,
    Command,
    built_in_commands,
    load,
    plugin_commands,
)
from meshkit_host.cli._economy import claim_process
from meshkit_host.cli._errors import report
from meshkit_host.cli._output import note, print_text
from meshkit_host.cli._safety import safe_line


class _LazyGroup(TyperGroup):
    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        commands = built_in_commands()
        if args[0] not in commands:
            commands |= plugin_commands()
        # Typer suggests one of these after a typing mistake.
        self.commands = {name: TyperCommand(name) for name in commands}
        if command := commands.get(args[0]):
            self.commands[command.name] = load(command)
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, Iterable[Command]] = {**SECTIONS, "Plugins": plugin_commands().values()}
        for title, commands in sections.items():
            if rows := [(safe_line(c.name), safe_line(c.summary)) for c in commands]:
                with formatter.section(title):
                    formatter.write_dl(rows)


_app = typer.Typer(
    cls=_LazyGroup,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


@_app.callback(invoke_without_command=True)
def _root(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Show the version and exit.")] = False,
) -> None:
    """Run any coding agent through one interface, alone or in teams.

    Start with: meshkit run demo "hello"
    """
    if version:
        print_text(f"meshkit {importlib.metadata.version('meshkit')}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        print_text(context.get_help())


class _LogNotes(logging.Handler):
    """Shows warnings as notes, unless a command has set up logging of its own."""

    def emit(self, record: logging.LogRecord) -> None:
        note(f"{record.levelname.lower()}: {record.getMessage()}", style="yellow")


def _stand_in_for_closed_streams() -> None:
    """Open a stand-in for each standard stream that is closed.

    After `<&-` or `2>&-` the stream is None, and the next file opened would take its place.
    """
    for name in ("stdin", "stdout", "stderr"):
        if getattr(sys, name) is None:
            setattr(sys, name, Path(os.devnull).open("r+"))  # noqa: SIM115


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command line, by default that of this process, and return its exit code."""
    _stand_in_for_closed_streams()
    logging.lastResort = _LogNotes(logging.WARNING)
    if arguments is None:
        claim_process()
    root = typer.main.get_group(_app)
    try:
        given = sys.argv[1:] if arguments is None else arguments
        with root.make_context("meshkit", list(given)) as context:
            root.invoke(context)
    except (Exception, KeyboardInterrupt, BaseExceptionGroup) as exc:
        return report(exc)
    return 0
