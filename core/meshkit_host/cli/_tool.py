"""`meshkit tool`: a member's tools, for a provider that has a shell and no MCP."""

import json
import sys
from typing import Annotated

import typer

from meshkit_host._relay.relay import Relay, ToolFailed
from meshkit_host.cli._errors import CommandError, UsageError
from meshkit_host.cli._output import JsonOption, print_json, print_text


def tool(
    name: Annotated[
        str | None, typer.Argument(metavar="[NAME]", help="Leave it out to list the tools.")
    ] = None,
    arguments: Annotated[
        str, typer.Argument(metavar="[JSON]", help="Its arguments as an object, or - for stdin.")
    ] = "{}",
    schema: Annotated[bool, typer.Option("--schema", help="Describe its arguments.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Call one of the project's tools, from inside a member's runtime. The result is JSON.

    For example: meshkit tool project_post '{"text": "The tests pass."}'
    """
    try:
        relay = Relay()
    except ToolFailed as exc:
        raise UsageError(str(exc)) from None
    try:
        if name is not None and schema:
            print_json(relay.tool(name))
        elif name is not None:
            print_json(json.loads(relay.call(name, _parse(arguments))))
        elif as_json:
            print_json(relay.tools())
        else:
            for each in relay.tools():
                print_text(
                    f"{_signature(each['name'], each['inputSchema'])}: {each['description']}"
                )
    except ToolFailed as exc:
        raise CommandError(str(exc)) from None


def _parse(arguments: str) -> dict[str, object]:
    try:
        parsed = json.loads(sys.stdin.buffer.read() if arguments == "-" else arguments)
    except (ValueError, RecursionError) as exc:
        raise UsageError(f"the arguments are not valid JSON: {exc}") from None
    if not isinstance(parsed, dict):
        raise UsageError('the arguments must be a JSON object, such as {"text": "Hello"}')
    return parsed


def _signature(name: str, schema: dict[str, list[str]]) -> str:
    required = schema.get("required", [])
    names = (each if each in required else f"{each}?" for each in schema["properties"])
    return f"{name}({', '.join(names)})"
