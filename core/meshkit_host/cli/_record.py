"""`meshkit record`."""

import functools
import os
from pathlib import Path
from typing import Annotated, Literal

import anyio
import typer

import meshkit as mk
from meshkit.testing import record_run
from meshkit_host.cli._errors import FAILED, UsageError
from meshkit_host.cli._launch_flags import FLAGS, Given, as_options, with_launch_flags
from meshkit_host.cli._options import ProviderArgument
from meshkit_host.cli._output import JsonOption, note, print_json, print_text


@with_launch_flags(FLAGS)
def record(
    provider: ProviderArgument,
    prompts: Annotated[list[str], typer.Argument(metavar="PROMPT...", help="One for each turn.")],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="By default PROVIDER.recording.jsonl."),
    ] = None,
    approve: Annotated[
        Literal["all", "none"], typer.Option(help="Which tool calls to allow.")
    ] = "none",
    answer: Annotated[
        list[str] | None,
        typer.Option(metavar="TEXT", help="The answer to the agent's next question. Repeatable."),
    ] = None,
    mask: Annotated[
        list[str] | None, typer.Option(metavar="TEXT", help="More text to mask. Repeatable.")
    ] = None,
    *,
    flags: Given,
    force: Annotated[bool, typer.Option("--force", help="Replace the file if it exists.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Record a real run, with secrets and home paths masked, for `meshkit.testing.replay`.

    This uses your own account with the provider.
    """
    file = output or Path(f"{mk.load_adapter(provider).name}.recording.jsonl")
    # Checked first, so that a run that costs money is never lost.
    if file.is_dir() or not os.access(file if file.exists() else file.parent, os.W_OK):
        raise UsageError(f"can't write {file}; name a file in a folder that exists with --output")
    if os.path.lexists(file) and not force:
        raise UsageError(f"{file} exists; name another file with --output, or add --force")
    turns: list[mk.Turn] = []
    answers = iter(answer or ())

    def on_turn(turn: mk.Turn) -> None:
        turns.append(turn)
        note(f"turn {len(turns)}: {turn.outcome}{f': {turn.error}' if turn.error else ''}")

    run = functools.partial(
        record_run,
        provider,
        prompts,
        file,
        approvals="allow" if approve == "all" else "deny",
        questions=(lambda _: next(answers, None)) if answer else None,
        secrets=mask or (),
        on_turn=on_turn,
        **as_options(flags),
    )
    anyio.run(run)
    if as_json:
        print_json({"file": file, "outcomes": [turn.outcome for turn in turns]})
    else:
        print_text(str(file))
    note("Masking knows only the usual kinds of secret. Read the file before you share it.")
    if any(turn.outcome != "completed" for turn in turns):
        raise typer.Exit(FAILED)
