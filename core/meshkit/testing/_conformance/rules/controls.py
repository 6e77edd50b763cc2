"""What is claimed works, and the rest is refused."""

from meshkit._base.errors import ConversationNotFound, NoActiveTurn, ProviderRejected, Unsupported
from meshkit.testing._conformance.report import Broken, Untried
from meshkit.testing._conformance.rules.turns import ended, require_completed
from meshkit.testing._conformance.run import Exchange, Run, said, show
from meshkit.testing._conformance.scenario import KEY, SIZE, STEER_WORD, Scenario
from meshkit.testing._recording.tape import Wrote

# A turn that completes this soon after an interrupt may simply have got there first.
_RACE_SECONDS = 1.5


def controls_as_claimed(scenario: Scenario) -> None:
    """The agent offers each control that is claimed, and refuses those that it lacks.

    A control follows from the driver's method of that name: one is missing, or `meshkit_controls`
    leaves it out.
    """
    offered, claimed = scenario.first.runtime.controls, scenario.subject.controls
    if claimed is not None and not set(claimed) <= offered:
        raise Broken(f"the test claims {sorted(claimed)}, and the agent offers {sorted(offered)}")
    if len(scenario.idle) < 3:
        raise scenario.unreached()
    for control, error in scenario.idle.items():
        if (control in offered) == isinstance(error, Unsupported):
            how = "is offered, yet refused" if control in offered else "isn't refused"
            raise Broken(f"{control} {how}: {error or 'it returned'}", _opening(scenario))


def interrupt(scenario: Scenario) -> None:
    """An interrupt ends the turn as aborted, and the next prompt gets its own answer.

    The program ignores the request, or the driver doesn't tell an aborted turn from another.
    """
    exchange = _controlled(scenario, "interrupt")
    if error := exchange.control_error or exchange.problem:
        raise Broken(f"the interrupt didn't end the turn: {error}", exchange.frames)
    if exchange.outcome != "aborted":
        if "hang" not in scenario.setting.prompts and exchange.took < _RACE_SECONDS:
            raise Untried("the turn ended too soon to tell; give a 'hang' prompt")
        raise Broken(f"the interrupted turn ended as {exchange.outcome}", exchange.frames)
    before, after = scenario.need("reply"), scenario.need("after interrupt")
    if before.outcome == "completed":
        require_completed(after)
        if before.text and not after.text:
            raise Broken("the next prompt got no answer", exchange.frames + after.frames)


def steer(scenario: Scenario) -> None:
    """A steer reaches the agent once: in the running turn or, if too late for that, in the next.

    The driver doesn't write it, or misses the turn that the provider starts for it.
    """
    exchange = _controlled(scenario, "steer")
    if isinstance(exchange.control_error, NoActiveTurn):
        raise Untried("the turn ended before the steer")
    if error := exchange.control_error or exchange.problem:
        raise Broken(f"the steer failed: {error}", exchange.frames)
    if scenario.setting.scripted:
        count = exchange.text.count(STEER_WORD)
    else:
        count = sum(isinstance(s, Wrote) and STEER_WORD.encode() in s.data for s in exchange.steps)
    if count != 1:
        raise Broken(f"the steer reached the agent {count} times", exchange.frames)
    turns = [event for event in exchange.events if event.kind in ("turn-start", "turn-end")]
    if len(turns) not in (2, 4) or any(e.reason == "error" for e in turns):
        ends = [event.reason for event in turns if event.reason]
        raise Broken(f"the steer led to turns that ended as {ends}", exchange.frames)
    last = exchange.events[exchange.events.index(turns[-1]) :]
    if scenario.setting.scripted and said(last):
        raise Broken("the steer was answered outside any turn", exchange.frames)


def resize(scenario: Scenario) -> None:
    """A resize reaches the program's terminal.

    `Driver.resize` doesn't yield `Resize`, or swaps columns and rows.
    """
    _require_control(scenario, "resize")
    if error := scenario.idle.get("resize"):
        raise Broken(f"the resize failed: {error}", _opening(scenario))
    exchange, measured = ended(scenario, "run", "run"), scenario.setting.cwd / "size"
    if not (measured.exists() and (size := measured.read_text().split()[::-1])):
        raise Untried("the program's commands have no terminal to measure")
    if size != [*map(str, SIZE)]:
        problem = f"the terminal is {' by '.join(size)} after a resize to {SIZE[0]} by {SIZE[1]}"
        raise Broken(problem, exchange.frames)


def keys(scenario: Scenario) -> None:
    """A key is written to the program's terminal as it is, with nothing added.

    `Driver.press` yields no `Write`, or treats the keys as it does a prompt.
    """
    _require_control(scenario, "keys")
    if (pressed := scenario.pressed) is None:
        raise scenario.unreached()
    if not isinstance(pressed, list):
        raise Broken(f"pressing a key failed: {pressed}")
    if (written := b"".join(pressed)) != KEY.encode():
        raise Broken(f"Ctrl-U was written as {written!r}")


def approvals(scenario: Scenario) -> None:
    """A tool that writes asks first: it runs if it is allowed, and not if it is denied.

    The program starts in a mode that approves by itself, or the driver sends the same answer
    whatever the decision.
    """
    prompts, cwd = scenario.setting.prompts, scenario.setting.cwd
    gated = "approvals" in scenario.first.runtime.features
    if "approval" in prompts:
        for exchange in (ended(scenario, "allowed"), ended(scenario, "denied")):
            if not exchange.asked:
                raise Broken("the 'approval' prompt asked for no approval", exchange.frames)
        require_completed(scenario.need("allowed"))
    elif not gated:
        raise Untried("the adapter doesn't claim approvals")
    elif not prompts.keys() & {"run", "write"}:
        raise Untried("there is no 'approval' or 'run' prompt")
    for prompt, name in (("run", "denied"), ("write", "denied.txt")):
        if gated and prompt in prompts:
            exchange = ended(scenario, f"denied {prompt}")
            if not all(approval.writes for approval in exchange.asked):
                raise Broken("a tool that writes is said to change nothing", exchange.frames)
            if (cwd / name).exists():
                how = "though it was denied" if exchange.asked else "without asking"
                raise Broken(f"a tool wrote a file {how}", exchange.frames)
    if gated and "run" in prompts and not (cwd / "probed").exists():
        raise Broken("a command that was allowed didn't run", scenario.need("run").frames)


def resume(scenario: Scenario) -> None:
    """A resume carries on the same conversation, and fails if there is no such conversation.

    The driver doesn't pass `launch.resume` on, or starts afresh when the provider refuses it.
    """
    first = scenario.first.runtime
    if "resume" not in first.features:
        raise Untried("the adapter doesn't claim resume")
    if ended(scenario, "reply").outcome != "completed":
        raise Untried("no turn completed")
    if first.conversation is None:
        raise Broken("the driver never yielded ConversationOpened", scenario.need("reply").frames)
    if isinstance(scenario.restart_error, Unsupported):
        raise Untried(f"this program can't resume: {scenario.restart_error}")
    if scenario.second is None:
        raise scenario.unreached()
    second = scenario.second.runtime
    if scenario.restart_error:
        raise Broken(f"the resume failed: {scenario.restart_error}", show(second.tape))
    require_completed(exchange := scenario.need("resumed"))
    if second.conversation != first.conversation:
        problem = f"resuming {first.conversation!r} opened {second.conversation!r}"
        raise Broken(problem, show(second.tape))
    if scenario.setting.scripted and exchange.text.strip() != "remembered":
        raise Broken("the resumed conversation has lost its earlier turns", exchange.frames)
    match scenario.missing:
        case None:
            raise scenario.unreached()
        case Run() as run:
            raise Broken("a conversation that doesn't exist was resumed", show(run.runtime.tape))
        case error if not isinstance(error, ConversationNotFound | ProviderRejected):
            problem = f"a missing conversation raised {type(error).__name__}: {error}"
            raise Broken(f"{problem}; raise ConversationNotFound")


def _require_control(scenario: Scenario, control: str) -> None:
    if control not in scenario.first.runtime.controls:
        raise Untried(f"the adapter doesn't claim {control}")


def _controlled(scenario: Scenario, control: str) -> Exchange:
    _require_control(scenario, control)
    exchange = scenario.need(control, "steer" if control == "steer" else None)
    if not exchange.controlled and not exchange.problem:
        raise Untried(f"the turn ended before the {control}")
    return exchange


def _opening(scenario: Scenario) -> tuple[str, ...]:
    return show(scenario.first.runtime.tape[:16])
