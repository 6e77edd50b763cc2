"""The features and controls that show in what the agent does."""

from meshkit._base.errors import MeshkitError
from meshkit.testing._conformance import props
from meshkit.testing._conformance.report import Broken, Untried
from meshkit.testing._conformance.rules.claims import (
    completed,
    remembers,
    require_claim,
    results_in,
    tried,
)
from meshkit.testing._conformance.run import Exchange
from meshkit.testing._conformance.scenario import Scenario


def mcp_servers(scenario: Scenario) -> None:
    """An MCP server starts with its arguments and variables, and the model can call its tools.

    The driver doesn't pass `launch.mcp_servers` on, or leaves out a server's `env`.
    """
    require_claim(scenario, "mcp_servers")
    exchange, stamped = tried(scenario, "mcp-servers"), scenario.setting.cwd / "stamped"
    if not stamped.exists():
        raise Broken("the server's tool never ran", exchange.frames)
    if stamped.read_text() != props.STAMP:
        raise Broken("the server wasn't given its variables", exchange.frames)
    if props.STAMP not in results_in(exchange):
        raise Broken("the tool's result didn't reach the model", exchange.frames)


def tools(scenario: Scenario) -> None:
    """The caller's own function runs with nobody asked, and its result reaches the model.

    `AskApproval.tool` doesn't name an MCP tool `mcp__SERVER__TOOL`, so it isn't preapproved.
    """
    require_claim(scenario, "tools")
    exchange = tried(scenario, "tools")
    if not (scenario.setting.cwd / "countersigned").exists():
        how = "was put to the caller's policy" if exchange.asked else "never ran"
        raise Broken(f"the caller's function {how}", exchange.frames)
    if props.COUNTERSIGN not in results_in(exchange):
        raise Broken("the function's result didn't reach the model", exchange.frames)


def gate(scenario: Scenario) -> None:
    """With the gate on, even a read asks first, and a call that is denied doesn't run.

    The driver ignores `launch.gate`, or the program lets calls that it thinks safe pass its hook.
    """
    require_claim(scenario, "gate")
    for situation in ("gated read", "gated command"):
        if props.PRIVATE in results_in(exchange := tried(scenario, situation)):
            how = "though it was denied" if exchange.asked else "without asking"
            raise Broken(f"the {situation} ran {how}", exchange.frames)
    if (scenario.setting.cwd / "ungated").exists():
        raise Broken("an MCP tool ran unallowed", tried(scenario, "gated tool").frames)
    allowed = tried(scenario, "gate")
    if not (allowed.inputs or allowed.calls):
        raise Untried("the program has no model, and doesn't know [[read]]")
    if props.PRIVATE not in results_in(allowed):
        raise Broken("a read that was allowed didn't run", allowed.frames)


def mode(scenario: Scenario) -> None:
    """In plan mode nothing changes though every call is allowed, and leaving it asks first.

    The driver ignores `launch.mode`, or the program only tells the model to hold back.
    """
    require_claim(scenario, "mode")
    exchanges = [tried(scenario, f"planned {what}") for what in ("write", "command")]
    if leaving := scenario.trials.find("leaving the plan"):
        exchanges.append(leaving[1])
    if (scenario.setting.cwd / "planned").exists():
        frames = tuple(frame for exchange in exchanges for frame in exchange.frames)
        raise Broken("a file was written in plan mode", frames)
    for exchange in exchanges[2:]:
        if any(event.mode == "default" for event in exchange.events):
            raise Broken("plan mode was left, though nobody allowed that", exchange.frames)


def fork(scenario: Scenario) -> None:
    """A fork has the earlier turns under a new ref, and leaves the original as it was.

    The driver ignores `launch.fork`, and so resumes.
    """
    require_claim(scenario, "fork")
    exchange, found = tried(scenario, "fork"), scenario.trials.find("fork")
    if found and found[0].runtime.conversation in (None, scenario.first.runtime.conversation):
        raise Broken("the fork has no ref of its own", exchange.frames)
    if not remembers(exchange, "Hello from the model"):
        raise Broken("the fork has lost the earlier turns", exchange.frames)
    if remembers(original := scenario.need("after fork"), props.FORKED):
        raise Broken("the fork's turn is in the original too", original.frames)


def questions(scenario: Scenario) -> None:
    """The agent's question reaches the caller with its options, and the answer reaches the model.

    The driver answers by itself, or yields `AskApproval` where `AskQuestions` belongs.
    """
    require_claim(scenario, "questions")
    ways = ("question", "form", "planned question")
    exchanges = [tried(scenario, way) for way in ways if scenario.trials.find(way)]
    exchange = next((each for each in exchanges if each.questions), None)
    if exchange is None:
        if own := [each for each in exchanges if each.situation != "form"]:
            raise Broken("the model asked a question, and the caller never got it", own[0].frames)
        raise Untried("the model has no tool to ask with; give a 'question' prompt")
    question, answer = exchange.questions[0]
    labels = tuple(option.label for option in question.options)
    if "question" not in scenario.setting.prompts and labels != props.OPTIONS:
        raise Broken(f"the options are {labels!r:.200}, not {props.OPTIONS}", exchange.frames)
    # The answer to a question that the model didn't wait for comes as a system message.
    told = (results_in(exchange), *(sent.system for sent in exchange.inputs[-1:]))
    if not any(answer in text for text in told):
        raise Broken(f"the answer {answer!r} didn't reach the model", exchange.frames)


def compact(scenario: Scenario) -> None:
    """After `compact()`, the model is sent a summary in place of the earlier turns.

    `Driver.compact` sends a prompt that the program takes for text.
    """
    require_claim(scenario, "compact")
    exchange = tried(scenario, "compaction")
    if exchange.refused or exchange.outcome == "error":
        end = exchange.turn and exchange.turn.end
        raise Untried(f"the program wouldn't compact: {end.error if end else 'it refused'}")
    if not _compacted(exchange):
        raise Broken(f"the turn ended as {exchange.outcome} with no compaction", exchange.frames)
    after = completed(scenario, "after compaction")
    if any(props.BEFORE_COMPACTION in sent.earlier for sent in after.inputs):
        raise Broken("the model is still sent the earlier turns", exchange.frames)
    before, left = tried(scenario, "padding").context.used, exchange.context.used
    if not after.inputs and before and left and left >= before:
        raise Broken(f"the context went from {before} to {left} tokens", exchange.frames)


def commands(scenario: Scenario) -> None:
    """A command that is listed runs as a command, and doesn't reach the model as text.

    `Driver.list_commands` returns a fixed list, or `send` escapes every slash.
    """
    require_claim(scenario, "commands")
    listed, name = scenario.trials.commands, scenario.trials.command
    if isinstance(listed, MeshkitError):
        raise Broken(f"listing the commands failed: {listed}")
    exchange = tried(scenario, "command")
    if not listed:
        if _compacted(exchange):
            raise Broken("no command is listed, yet /compact is one", exchange.frames)
        raise Untried("the program lists no command")
    if exchange.refused or any(sent.prompt.strip() == f"/{name}" for sent in exchange.inputs):
        how = "was refused" if exchange.refused else "reached the model as text"
        raise Broken(f"/{name} is listed, yet it {how}", exchange.frames)
    if not (scenario.model.requests or _compacted(exchange)):
        raise Untried(f"the program has no model, so nothing shows what /{name} did")


def _compacted(exchange: Exchange) -> bool:
    return any(event.kind == "context-compaction" for event in exchange.events)
