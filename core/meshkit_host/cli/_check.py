"""`meshkit check`."""

import os
from collections import Counter
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from meshkit import testing
from meshkit.hosting import read_text
from meshkit_host.cli._errors import FAILED, UsageError
from meshkit_host.cli._launch_flags import FLAGS, Given, as_options, with_launch_flags
from meshkit_host.cli._options import ProviderArgument
from meshkit_host.cli._output import JsonOption, note, print_json, print_text

_STYLES = {"passed": "green", "failed": "bold red", "skipped": "yellow"}
_PROVIDER_FLAGS = "meshkit.provider_flags"


class _WithProviderFlags(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        end = args.index("--") if "--" in args else len(args)
        ctx.meta[_PROVIDER_FLAGS] = args[end + 1 :]
        return super().parse_args(ctx, args[:end])


_app = typer.Typer(add_completion=False, rich_markup_mode=None)


@_app.command("check", cls=_WithProviderFlags)
@with_launch_flags(FLAGS)
def _check(
    context: typer.Context,
    provider: ProviderArgument,
    prompt: Annotated[
        list[str] | None,
        typer.Option(
            metavar="SITUATION=TEXT",
            help="What puts the agent into a situation: reply, hang, steer, tool, approval, error, "
            "question, run (with {command}) or write (with {path}). Repeatable.",
        ),
    ] = None,
    scripted: Annotated[
        bool,
        typer.Option(
            "--scripted",
            help="Prompt with the scripted model's directives. {model_url} stands for its URL.",
        ),
    ] = False,
    rule: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Try only this rule. Repeatable.")
    ] = None,
    not_stored: Annotated[
        list[str] | None,
        typer.Option(
            metavar="WHAT",
            help="What the agent's history never has: an event kind, interrupted, failed, denied, "
            "steered or ids. Repeatable.",
        ),
    ] = None,
    home_file: Annotated[
        list[str] | None,
        typer.Option(
            metavar="PATH=FILE", help="Copy FILE to PATH in the throwaway home. Repeatable."
        ),
    ] = None,
    *,
    flags: Given,
    timeout: Annotated[
        float, typer.Option(metavar="SECONDS", help="How long a turn or a control may take.")
    ] = 15,
    time_limit: Annotated[
        float, typer.Option(metavar="SECONDS", help="How long the whole check may take.")
    ] = 90,
    as_json: JsonOption = False,
) -> None:
    """Try every conformance rule on an adapter, with no account and no network.

    It exits with 1 if a rule is broken, and with 2 if time ran out before all were tried.
    Whatever follows -- goes to the provider's program.
    """
    prompts = dict(testing.SCRIPTED_PROMPTS) if scripted else {}
    for situation, equals, text in (setting.partition("=") for setting in prompt or ()):
        if not equals:
            raise UsageError("--prompt takes SITUATION=TEXT, such as hang='count to a million'")
        prompts[situation] = text
    options = as_options(flags) | {"args": context.meta[_PROVIDER_FLAGS]}
    passed, command = options.pop("env", {}), options.pop("command", None)
    values = {name: os.environ.get(name) if v is None else v for name, v in passed.items()}
    report = testing.check_adapter(
        provider,
        command=command,
        prompts=prompts,
        env={name: value for name, value in values.items() if value is not None},
        not_stored=not_stored or (),
        home_files=dict(map(_home_file, home_file or ())),
        options=options,
        rules=rule,
        timeout=timeout,
        time_limit=time_limit,
    )
    if as_json:
        print_json(report)
    else:
        _show(report)
    if report.failures:
        raise typer.Exit(FAILED)
    if report.out_of_time:
        raise UsageError(
            f"the check is incomplete: its {time_limit:g} s ran out before every rule was tried; "
            "run it on a quieter machine, or raise --time-limit"
        )


check = typer.main.get_command(_app)


def _home_file(setting: str) -> tuple[str, str]:
    path, _, file = setting.partition("=")
    if not (path and file):
        raise UsageError("--home-file takes PATH=FILE, such as .agent/config.toml=offline.toml")
    return path, read_text("the home file", Path(file))


def _show(report: testing.ConformanceReport) -> None:
    width = max(len(result.rule) for result in report.results)
    for result in report.results:
        print_text(f"{result.status:<8}", style=_STYLES[result.status], end="")
        reason = result.detail if result.status == "skipped" else ""
        print_text(f"{result.rule:<{width}}  {reason}".rstrip())
    for failure in report.failures:
        print_text(f"\n{failure}")
    counts: Counter[str] = Counter(result.status for result in report.results)
    cut = " (incomplete: out of time)" if report.out_of_time else ""
    print_text(f"\n{report.provider}: {', '.join(f'{counts[s]} {s}' for s in _STYLES)}{cut}")
    if report.unproved:
        print_text(f"Claimed, and unproved: {', '.join(report.unproved)}", style="yellow")
    if report.conforms:
        print_text(f"{report.provider} conforms.", style="green")
    if any("prompt" in result.detail for result in report.results if result.status == "skipped"):
        note("To try more rules, give prompts with --prompt SITUATION=TEXT.")
