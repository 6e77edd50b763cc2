"""The option of every command that opens the records itself."""

from typing import Annotated

import typer

DatabaseOption = Annotated[
    str | None,
    typer.Option(
        metavar="URL",
        envvar="MESHKIT_DATABASE",
        help="A PostgreSQL database, in place of the home's files. "
        "Give a URL with a password in the variable: any user can read a command line.",
    ),
]
