"""`meshkit run`: its options, checked before anything starts."""

import os
import sys
from pathlib import Path
from typing import Annotated, Any

import anyio
import typer
from typer.core import TyperCommand

import meshkit as mk
from meshkit import ProgramOptions
from meshkit.hosting import read_text
from meshkit_host.cli._asking import find_keyboard
from meshkit_host.cli._conversation import Approve, RunRequest, converse
from meshkit_host.cli._errors import UsageError
from meshkit_host.cli._launch_flags import FLAGS, Given, as_options, with_launch_flags
from meshkit_host.cli._options import ProviderArgument, RawOption, choose_format
from meshkit_host.cli._output import JsonOption, note
from meshkit_host.cli._resuming import SAVED, with_saved
from meshkit_host.cli._safety import safe_line

_PROVIDER_FLAGS = "meshkit.provider_flags"
_TIMEOUT = 60


class _WithProviderFlags(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        own, ctx.meta[_PROVIDER_FLAGS] = with_saved(args)
        return super().parse_args(ctx, own)

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return ["PROVIDER [PROMPT | -] [OPTIONS] [-- FLAGS]"]


def _option(name: str, metavar: str | None, text: str) -> Any:
    return typer.Option(name, metavar=metavar, help=text)


_app = typer.Typer(add_completion=False, rich_markup_mode=None)


@_app.command("run", cls=_WithProviderFlags)
@with_launch_flags(FLAGS)
def _run(
    context: typer.Context,
    provider: ProviderArgument,
    prompt: Annotated[
        str | None, typer.Argument(metavar="PROMPT", help="What to ask, or - to read stdin.")
    ] = None,
    *,
    flags: Given,
    latest: Annotated[
        bool, _option("--continue", None, "Carry on the directory's latest conversation.")
    ] = False,
    approve: Annotated[
        Approve | None, _option("--approve", None, "Which tools run: ask on a terminal, else none.")
    ] = None,
    instructions_file: Annotated[
        Path | None, _option("--instructions-file", "FILE", "Instructions, from a file.")
    ] = None,
    images: Annotated[
        list[Path] | None, _option("--image", "FILE", "Send a picture too. Repeatable.")
    ] = None,
    max_tokens: Annotated[
        int | None, _option("--max-tokens", "N", "Stop after so many tokens.")
    ] = None,
    max_cost: Annotated[
        float | None, _option("--max-cost", "USD", "Stop at this cost, in US dollars.")
    ] = None,
    max_tool_calls: Annotated[
        int | None, _option("--max-tool-calls", "N", "Stop after so many tool calls.")
    ] = None,
    max_seconds: Annotated[
        float | None, _option("--max-seconds", "SECONDS", "Stop once turns have run so long.")
    ] = None,
    diff: Annotated[
        bool, _option("--diff", None, "At the end, show what it changed in the directory.")
    ] = False,
    timeout: Annotated[
        float, _option("--timeout", "SECONDS", "The longest wait for the start or a control.")
    ] = _TIMEOUT,
    saved: Annotated[  # `with_saved` has read it by now. This puts it in the help.
        Path | None, _option(SAVED, "FILE", "The private options of a line that resumes a run.")
    ] = None,
    as_json: JsonOption = False,
    raw: RawOption = False,
) -> None:
    """Send an agent a prompt. With no PROMPT on a terminal, chat with it.

    The answer goes to stdout, and progress to stderr. Ctrl-C interrupts the turn; a second one
    stops the agent. Whatever follows -- goes to the provider's program.
    """
    if saved:
        raise UsageError(f"give {SAVED} only once")
    form = choose_format(as_json=as_json, raw=raw)
    adapter = mk.load_adapter(provider)
    options: mk.Options = as_options(flags) | {"args": context.meta[_PROVIDER_FLAGS]}
    if "fork" in flags and "resume" not in flags and not latest:
        raise UsageError("--fork copies a conversation; name one with --resume or --continue")
    if not timeout > 0:
        raise UsageError("--timeout must be more than 0")
    budget = mk.Budget(max_tokens, max_cost, max_tool_calls, max_seconds)
    if budget != mk.Budget():
        options["budget"] = budget
    if diff:
        options["track_changes"] = True
    _warn_of_no_effect(adapter, options, approve)
    if instructions_file:
        from_file = read_text("the instructions file", instructions_file).strip()
        both = [from_file, options.get("instructions")]
        options["instructions"] = "\n\n".join(filter(None, both))
    if latest:
        options["resume"] = _latest(provider, options)
    repeated = {
        "--cwd": Path(),
        **{
            FLAGS[name].name: flags[name]
            for name in flags
            if name not in ("resume", "fork", "handover")
        },
        "--instructions-file": instructions_file,
        "--approve": approve,
        "--max-tokens": max_tokens,
        "--max-cost": max_cost,
        "--max-tool-calls": max_tool_calls,
        "--max-seconds": max_seconds,
        "--diff": diff or None,
        "--timeout": None if timeout == _TIMEOUT else timeout,
        "--": context.meta[_PROVIDER_FLAGS],
    }
    keyboard = _keyboard(approve, piped_prompt=prompt == "-")
    request = RunRequest(
        adapter=adapter,
        options=options,
        images=[mk.Image.from_file(path) for path in images or ()],
        approve=approve or ("none" if keyboard is None else "ask"),
        keyboard=keyboard,
        prompt=_prompt(prompt),
        form=form,
        timeout=timeout,
        repeated=[(name, value) for name, value in repeated.items() if value is not None],
    )
    raise typer.Exit(anyio.run(converse, request))


run = typer.main.get_command(_app)


def _warn_of_no_effect(adapter: mk.Adapter, options: mk.Options, approve: Approve | None) -> None:
    if approve not in (None, "all") and "approvals" not in adapter.provider.features:
        note(f"warning: --approve {approve} has no effect: {adapter.name} never asks for approval")
    for name, value in (options.get("env") or {}).items():
        if value is None and name not in os.environ:
            note(f"warning: --env {safe_line(name)} has no effect: that variable isn't set")


def _prompt(given: str | None) -> str | None:
    if given is None:
        if not (sys.stdin.isatty() and sys.stderr.isatty()):
            raise UsageError("a chat needs a terminal; give a PROMPT, or - to read it from stdin")
        return None
    if given == "-":
        given = read_text("the prompt", None).rstrip("\n")
    if not given.strip():
        raise UsageError("the prompt is empty")
    try:
        given.encode()
    except UnicodeEncodeError:
        raise UsageError("the prompt is not UTF-8 text, or the locale isn't UTF-8") from None
    return given


def _keyboard(approve: Approve | None, *, piped_prompt: bool) -> int | None:
    """Return the terminal at which a person attends the run, if one does."""
    keyboard = find_keyboard()
    if approve == "ask" and keyboard is None:
        raise UsageError("--approve ask needs a terminal; use --approve all or --approve none")
    return keyboard if approve == "ask" or piped_prompt or sys.stdin.isatty() else None


def _latest(provider: str, options: mk.Options) -> str:
    if "resume" in options:
        raise UsageError("give --resume or --continue, not both")
    program: Any = {k: v for k, v in options.items() if k in ProgramOptions.__annotations__}
    if not (conversations := mk.list_conversations(provider, **program)):
        cwd = Path(options.get("cwd", ".")).resolve()
        raise mk.ConversationNotFound(
            f"{provider} has no conversation in {cwd} to continue; "
            "leave out --continue to start one"
        )
    return conversations[0].ref
