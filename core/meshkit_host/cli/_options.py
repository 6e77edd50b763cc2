"""Options that several commands take."""

from typing import Annotated, Literal

import typer

from meshkit_host.cli._errors import UsageError

Format = Literal["text", "json", "raw"]
ProviderArgument = Annotated[
    str, typer.Argument(metavar="PROVIDER", help="Such as demo. `meshkit providers` lists them.")
]
RawOption = Annotated[bool, typer.Option("--raw", help="Print the provider's records exactly.")]


def choose_format(*, as_json: bool, raw: bool) -> Format:
    if as_json and raw:
        raise UsageError("give --json or --raw, not both")
    return "json" if as_json else "raw" if raw else "text"
