"""Arguments that several team commands take."""

import sys
from pathlib import Path
from typing import Annotated, TypeVar

import typer

from meshkit.wire import CheckoutKind
from meshkit_host.cli._errors import CommandError, UsageError
from meshkit_host.cli._output import note

T = TypeVar("T")

ProjectArgument = Annotated[str, typer.Argument(metavar="PROJECT", help="Its name or id.")]
SessionArgument = Annotated[
    str, typer.Argument(metavar="PROJECT/SESSION", help="Names or ids, or a session's id alone.")
]
MemberArgument = Annotated[
    str, typer.Argument(metavar="AGENT", help="The member's name or id, or its agent's name.")
]
NewNameOption = Annotated[str | None, typer.Option("--name", metavar="NAME", help="Rename it.")]
YesOption = Annotated[bool, typer.Option("--yes", "-y", help="Don't ask first.")]
CheckoutOption = Annotated[
    CheckoutKind | None,
    typer.Option(help="shared is the session's folder. own is a git clone for each member."),
]
ArchivedOption = Annotated[bool, typer.Option("--all", help="Include the archived.")]


def directory(path: Path | None) -> str | None:
    """Return an absolute path. A relative one must exist, since it is meant for this machine."""
    if path is None:
        return None
    if not (path.is_absolute() or path.is_dir()):
        raise UsageError(f"{path} is not a directory; create it first")
    return str(path if path.is_absolute() else path.resolve())


def changes(**values: T | None) -> dict[str, T]:
    """Return the fields that were given."""
    return {name: value for name, value in values.items() if value is not None}


def require_a_change(*values: object) -> None:
    if all(value is None for value in values):
        raise UsageError("nothing to change; give an option from --help")


def confirm(consequence: str, *, yes: bool, otherwise: str = "nothing was removed") -> None:
    if yes:
        return
    if not (sys.stdin.isatty() and sys.stderr.isatty()):
        raise UsageError(f"this {consequence}; pass --yes to go ahead")
    note(f"This {consequence}. Go ahead? [y/N] ", style="bold", end="")
    if sys.stdin.buffer.readline().strip().lower() not in (b"y", b"yes"):
        raise CommandError(otherwise)
