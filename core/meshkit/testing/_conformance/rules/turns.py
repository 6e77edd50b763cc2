"""Starting, and what a turn holds."""

from meshkit._schema.events import Event
from meshkit.testing._conformance.report import Broken, Untried
from meshkit.testing._conformance.run import Exchange, show
from meshkit.testing._conformance.scenario import Scenario
from meshkit.testing._conformance.setting import GREETING

SPOKEN = ("user-message", "assistant-message", "reasoning", "tool-call", "tool-result")
_JUDGED_ELSEWHERE = ("interrupt", "steer", "compact", "killed")
_TOKENS_IN, _TOKENS_OUT = 100, 10


def describe(event: Event) -> str:
    what = event.tool.name if event.tool else event.reason or event.text
    return f"{event.kind} {event.id!r}" + (f" ({what[:80]!r})" if what else "")


def ended(scenario: Scenario, situation: str, prompt: str | None = None) -> Exchange:
    exchange = scenario.need(situation, prompt)
    if exchange.problem:
        raise Untried(f"the {situation} turn didn't end")
    return exchange


def require_completed(exchange: Exchange) -> None:
    if exchange.outcome != "completed":
        end = exchange.turn.end if exchange.turn else None
        cause = f": {end.error}" if end and end.error else ""
        how = exchange.problem or f"it ended as {exchange.outcome}{cause}"
        raise Broken(f"the {exchange.situation} turn didn't complete; {how}", exchange.frames)


def starts(scenario: Scenario) -> None:
    """The program starts and finishes its handshake.

    `Driver.start` waits for a reply that `receive` never yields, or the program wants a setting
    that `meshkit_offline` doesn't write.
    """
    if scenario.start_error:
        raise Broken(f"the start failed: {scenario.start_error}", show(scenario.first.runtime.tape))
    if not scenario.started:
        raise scenario.unreached()


def turns_end_once(scenario: Scenario) -> None:
    """Each prompt makes one turn, which ends once, after all that belongs to it.

    The driver yields `TurnEnded` on success only, or on a frame that isn't the turn's last.
    """
    scenario.need("reply")
    for exchange in scenario.exchanges:
        if exchange.situation in _JUDGED_ELSEWHERE:
            continue
        where = f"after the {exchange.situation} prompt"
        if exchange.problem:
            raise Broken(f"{where}, {exchange.problem}", exchange.frames)
        kinds = [event.kind for event in exchange.events]
        if (count := kinds.count("turn-end")) != 1:
            raise Broken(f"{where}, {count} turns ended", exchange.frames)
        # A terminal's turn ends when it falls quiet, and it may always print more.
        if not scenario.first.runtime.terminal:
            for event in exchange.events[kinds.index("turn-end") :]:
                if event.kind in SPOKEN and not event.parent_id:
                    late = f"{where}, {describe(event)} came after the turn's end"
                    raise Broken(late, exchange.frames)


def replies(scenario: Scenario) -> None:
    """A plain prompt completes, with the assistant's answer in it once.

    The projector misses the frame that has the text, or gives the deltas and the whole message
    different ids.
    """
    for situation in ("reply", "repeat"):
        exchange = ended(scenario, situation)
        if "reply" not in scenario.setting.prompts and not exchange.text:
            raise Untried("there is no 'reply' prompt, and a plain one got no answer")
        require_completed(exchange)
        text = exchange.text.strip()
        if not text or (scenario.setting.scripted and text != GREETING):
            wanted = repr(GREETING) if scenario.setting.scripted else "some text"
            raise Broken(f"the answer was {text[:200]!r}, not {wanted}", exchange.frames)


def failures_are_errors(scenario: Scenario) -> None:
    """A turn that the model fails ends as an error, with its cause.

    The driver takes the outcome from the frame's type, and misses the field that marks a failure.
    """
    exchange = ended(scenario, "error", "error")
    end = exchange.turn.end if exchange.turn else None
    if not (end and end.outcome == "error" and end.error):
        how = "with no cause" if exchange.outcome == "error" else f"as {exchange.outcome}"
        raise Broken(f"the failed turn ended {how}", exchange.frames)


def tools_pair(scenario: Scenario) -> None:
    """Each tool call that ran has a result, and each result follows its call.

    `ToolResult.call` isn't the `ToolCall`'s id, or `AskApproval` names the request, not the call.
    """
    paired = 0
    for exchange in scenario.exchanges:
        waiting: dict[str | None, Event] = {}
        for event in exchange.events:
            if event.kind == "tool-call":
                waiting[event.id] = event
            elif event.kind == "tool-result" and event.tool:
                if waiting.pop(event.tool.call_id, None) is None:
                    raise Broken(f"{describe(event)} follows no call", exchange.frames)
                paired += 1
        # A question alone makes a call's event, for an agent that never shows its tools.
        if exchange.outcome == "completed" and exchange.situation in ("tool", "run"):
            for call in waiting.values():
                raise Broken(f"{describe(call)} has no result", exchange.frames)
    if paired:
        return
    if scenario.first.runtime.terminal:
        raise Untried("a terminal shows no tool calls")
    exchange = ended(scenario, "run" if "run" in scenario.setting.prompts else "tool", "tool")
    if exchange.situation == "run" and "tool" in scenario.setting.prompts:
        exchange = ended(scenario, "tool")
    raise Broken(f"the {exchange.situation} turn shows no tool call and result", exchange.frames)


def usage_counts_once(scenario: Scenario) -> None:
    """A turn's usage is its own, and no more than the model reported.

    The provider gives a running total, or repeats a message's usage on each of its blocks.
    """
    exchange = ended(scenario, "repeat")
    if not exchange.model_calls:
        raise Untried("the program doesn't use the scripted model")
    usages = [event.usage for event in exchange.events if event.usage]
    if not usages:
        raise Untried("the adapter reports no usage")
    counted = sum(usage.input for usage in usages), sum(usage.output for usage in usages)
    spent = exchange.model_calls * _TOKENS_IN, exchange.model_calls * _TOKENS_OUT
    if counted[0] > spent[0] or counted[1] > spent[1]:
        problem = f"the second turn counts {counted} tokens in and out; the model gave {spent}"
        raise Broken(problem, exchange.frames)
