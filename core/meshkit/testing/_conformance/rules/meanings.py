"""The fields that mean the same for every provider. An adapter may omit them, but not err."""

from datetime import UTC, datetime
from pathlib import Path

from meshkit._schema.events import Diagnostic
from meshkit._schema.tools import FileChange, Tool
from meshkit.testing._conformance import props
from meshkit.testing._conformance.report import Broken, Untried
from meshkit.testing._conformance.rules.claims import require_script
from meshkit.testing._conformance.rules.turns import ended, require_completed
from meshkit.testing._conformance.run import Exchange
from meshkit.testing._conformance.scenario import Scenario
from meshkit.testing._model.dialect import INPUT_TOKENS, OUTPUT_TOKENS
from meshkit.testing._recording.tape import Received

_STEPS = ("read", "edit", "write", "move", "delete", "run")
_KINDS = {"write": "edit", "run": "execute"}
_RESET_SLACK = 600


def tool_kinds(scenario: Scenario) -> None:
    """A tool call and its approval have the right kind, and only a read is said to change nothing.

    The projector's table of tools lacks one, or `ToolCall` comes after `AskApproval`.
    """
    exchange = _files(scenario)
    steps = _steps(exchange)
    for approval in exchange.asked:
        if not approval.writes and approval.event_id != exchange.calls[0].id:
            raise Broken(f"{approval.tool.name} is said to change nothing", exchange.frames)
    if all(tool.kind == "other" for _, tool in steps):
        raise Untried("the adapter gives no kinds")
    for step, tool in steps:
        if tool.kind != _KINDS.get(step, step) and not _by_shell(step, tool):
            raise Broken(f"the {step} call has the kind {tool.kind!r}", exchange.frames)


def tool_commands(scenario: Scenario) -> None:
    """A command is shown as the model wrote it.

    The projector keeps the program's wrapper, such as `bash -lc`, or takes a title for the command.
    """
    exchange = _files(scenario)
    shown = [tool for step, tool in _steps(exchange) if step == "run"]
    if all(tool.kind == "other" and tool.command is None for tool in shown):
        raise Untried("the adapter gives no commands")
    for tool in shown:
        if tool.command != props.COMMAND:
            raise Broken(f"{props.COMMAND!r} is shown as {tool.command!r:.200}", exchange.frames)


def tool_paths(scenario: Scenario) -> None:
    """A file tool's call and its approval name each file that it touches, and both ends of a move.

    The projector reads the wrong argument, or leaves out where a file moves to.
    """
    exchange, cwd = _files(scenario), scenario.setting.cwd
    touched = {
        "read": {"edited.txt"},
        "edit": {"edited.txt"},
        "write": {"added.txt"},
        "move": {"source.txt", "target.txt"},
        "delete": {"deleted.txt"},
    }
    steps = [(s, tool) for s, tool in _steps(exchange) if s in touched and not _by_shell(s, tool)]
    if all(tool.kind == "other" and not tool.paths for _, tool in steps):
        raise Untried("the adapter gives no paths")
    for step, tool in steps:
        if set(tool.paths) != {str(cwd / name) for name in touched[step]}:
            problem = f"the {step} of {' to '.join(sorted(touched[step]))} names {list(tool.paths)}"
            raise Broken(problem, exchange.frames)


def tool_diffs(scenario: Scenario) -> None:
    """A call's changes are there before its approval, and are what then happens on disk.

    The projector takes the diff from the result, or swaps the old text and the new.
    """
    exchange = _files(scenario)
    happened = {
        "edit": ("modify", "edited.txt", None, (f"-{props.OLD_LINE}", f"+{props.NEW_LINE}")),
        "write": ("add", "added.txt", None, (f"+{props.ADDED_LINE}",)),
        "move": ("move", "source.txt", "target.txt", ()),
        "delete": ("delete", "deleted.txt", None, (f"-{props.DELETED_LINE}",)),
    }
    accepted = {step: [[change]] for step, change in happened.items()}
    told = (step.data for step in exchange.steps if isinstance(step, Received))
    if exchange.inputs and not any(props.DELETED_LINE.encode() in data for data in told):
        # The program never said more, though an adapter may read the lines from the disk.
        accepted["delete"].append([("delete", "deleted.txt", None, ())])
    steps = [(s, tool) for s, tool in _steps(exchange) if s in happened and not _by_shell(s, tool)]
    if all(tool.kind == "other" and not tool.changes for _, tool in steps):
        raise Untried("the adapter gives no changes")
    for step, tool in steps:
        shown = [
            (each.kind, Path(each.path).name, each.to and Path(each.to).name, changed_lines(each))
            for each in tool.changes
        ]
        if shown not in accepted[step]:
            problem = f"the {step} did {happened[step]}, and its changes say {shown!r:.300}"
            raise Broken(problem, exchange.frames)


def result_text(scenario: Scenario) -> None:
    """A tool's result has its output as plain text.

    The program's output is a structure, and `ToolResult.text` is missing or holds its JSON.
    """
    exchange = _files(scenario)
    texts = {e.tool.call_id: e.text for e in exchange.events if e.kind == "tool-result" and e.tool}
    read, ran = (texts.get(exchange.calls[index].id) or "" for index in (0, -1))
    if not (read or ran):
        raise Untried("the adapter gives no text for results")
    for text, wanted in ((read, props.KEPT_LINE), (ran, props.PRINTED)):
        if text.count(wanted) != 1 or f"{wanted}\\n" in text:
            raise Broken(f"a tool gave {wanted!r}, and its text is {text!r:.200}", exchange.frames)


def checklists(scenario: Scenario) -> None:
    """The agent's to-do list is shown with each item's text and status.

    The projector doesn't translate the program's words for a status.
    """
    require_script(scenario)
    ended(scenario, "files")
    exchange = next((each for each in scenario.exchanges if each.situation == "checklist"), None)
    if exchange is None:
        raise Untried("the model has no tool for a to-do list")
    shown = [event.checklist for event in exchange.events if event.checklist is not None]
    if not shown:
        raise Untried("the adapter gives no checklists")
    if shown[-1] != props.CHECKLIST:
        raise Broken(f"the list is {shown[-1]!r:.300}, not {props.CHECKLIST}", exchange.frames)


def typed_failures(scenario: Scenario) -> None:
    """A failure's code is its real cause, and its `retry_at` is when the vendor's limit resets.

    The driver goes by the HTTP status alone, though vendors use 400 and 429 for several causes.
    """
    require_script(scenario)
    exchanges = {c: found[1] for c in props.FAILURES if (found := scenario.trials.find(c))}
    if not exchanges:
        raise scenario.unreached()
    exchanges |= {e.situation: e for e in scenario.exchanges if e.situation == "model-not-found"}
    told = {cause: note for cause, each in exchanges.items() if (note := _failure(each))}
    if all(note.code == "other" for note in told.values()):
        raise Untried("the adapter gives no codes")
    if wrong := [cause for cause, note in told.items() if note.code != cause]:
        problem = ", ".join(f"{cause} is reported as {told[cause].code}" for cause in wrong)
        raise Broken(problem, exchanges[wrong[0]].frames)
    _, limited = scenario.trials.find("reset") or (None, None)
    if limited and limited.outcome == "error" and (note := _failure(limited)) and note.retry_at:
        wait = (note.retry_at - datetime.now(UTC)).total_seconds()
        if abs(wait - props.RESET_SECONDS) > _RESET_SLACK:
            problem = f"a limit that resets in {props.RESET_SECONDS} s is said to in {wait:.0f} s"
            raise Broken(problem, limited.frames)


def live_usage(scenario: Scenario) -> None:
    """While a turn runs, the usage is what the model has reported so far.

    `Spending` holds the last request alone, or the whole conversation, and not the turn so far.
    """
    exchange = _files(scenario)
    if not any(spent for spent, _ in exchange.spending):
        raise Untried("the adapter reports no usage before the turn's end")
    spent, requests = exchange.spending[-1]
    requests = requests or len(exchange.calls)
    # Programs report a request only once its tool call has been answered, or just before.
    if not (requests - 2) * INPUT_TOKENS <= spent <= requests * INPUT_TOKENS:
        problem = f"after {requests} requests of {INPUT_TOKENS} tokens, the turn counted {spent}"
        raise Broken(problem, exchange.frames)


def context_use(scenario: Scenario) -> None:
    """The context in use is that of the latest request, and fits in its size.

    `ContextUse.used` adds up the turn's requests, or is swapped with `size`.
    """
    exchange = _files(scenario)
    used, size = exchange.context.used, exchange.context.size
    if used is None:
        raise Untried("the adapter reports no use of the context")
    latest = INPUT_TOKENS + OUTPUT_TOKENS
    if used < INPUT_TOKENS or used > (size or used) or (exchange.inputs and used >= 2 * latest):
        problem = f"the latest request held {latest} tokens, and the context is {used} of {size}"
        raise Broken(problem, exchange.frames)


def changed_lines(change: FileChange) -> tuple[str, ...]:
    lines = change.diff.partition("@@")[2].splitlines()
    return tuple(line for line in lines if line.startswith(("+", "-")))


def _files(scenario: Scenario) -> Exchange:
    """The turn that works on files, once the disk shows that it did all that it was told."""
    require_script(scenario)
    exchange, cwd = ended(scenario, "files"), scenario.setting.cwd
    if not exchange.inputs and len(exchange.calls) < len(_STEPS):
        raise Untried("the program has no model, and doesn't know the directives for files")
    end = exchange.turn and exchange.turn.end
    if end and "no offered tool fits" in (end.error or ""):
        raise Untried("the scripted model doesn't know the program's tools")
    require_completed(exchange)
    there = {name for name in ("added.txt", "target.txt", "ran") if (cwd / name).exists()}
    edited = props.NEW_LINE in (cwd / "edited.txt").read_text()
    if len(there) < 3 or not edited or (cwd / "deleted.txt").exists():
        raise Broken("a change to a file was allowed, and didn't happen", exchange.frames)
    return exchange


def _steps(exchange: Exchange) -> list[tuple[str, Tool]]:
    """Each step with its tool, as the call's event has it and as each approval had it."""
    calls = exchange.calls
    if len(calls) != len(_STEPS):
        raise Broken(f"{len(_STEPS)} tool calls show as {len(calls)}", exchange.frames)
    steps = {call.id: step for step, call in zip(_STEPS, calls, strict=True)}
    shown = [(call.id, call.tool) for call in calls if call.tool]
    shown += [(approval.event_id, approval.tool) for approval in exchange.asked]
    return [(steps[key], tool) for key, tool in shown if key in steps]


def _by_shell(step: str, tool: Tool) -> bool:
    """Whether the model ran a command, having no tool of its own for the step."""
    program = {"read": "cat ", "move": "mv ", "delete": "rm "}.get(step)
    return bool(program and tool.kind == "execute" and (tool.command or "").startswith(program))


def _failure(exchange: Exchange) -> Diagnostic | None:
    """The turn's failure or, if the program kept trying, its last notice of the cause."""
    notes = [e.diagnostic for e in exchange.events if e.diagnostic and e.diagnostic.code]
    return notes[-1] if notes else None
