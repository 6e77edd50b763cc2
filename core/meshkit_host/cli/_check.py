"""`meshkit check`."""

import os
from collections import Counter
from typing import Annotated

import typer

from meshkit import testing
from meshkit_host.cli._errors import FAILED, UsageError
from meshkit_host.cli._launch_flags import Given, as_options, with_launch_flags
from meshkit_host.cli._options import ProviderArgument
from meshkit_host.cli._output import JsonOption, note, print_json, print_text

_STYLES = {"passed": "green", "failed": "bold red", "skipped": "yellow"}


@with_launch_flags(["env", "command"])
def check(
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
            help="Prompt with the scripted model's directives. {model_url} in --env is its URL.",
        ),
    ] = False,
    rule: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Try only this rule. Repeatable.")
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
    """
    prompts = dict(testing.SCRIPTED_PROMPTS) if scripted else {}
    for situation, equals, text in (setting.partition("=") for setting in prompt or ()):
        if not equals:
            raise UsageError("--prompt takes SITUATION=TEXT, such as hang='count to a million'")
        prompts[situation] = text
    passed = as_options(flags).get("env", {})
    values = {name: os.environ.get(name) if v is None else v for name, v in passed.items()}
    report = testing.check_adapter(
        provider,
        command=flags.get("command"),
        prompts=prompts,
        env={name: value for name, value in values.items() if value is not None},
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
