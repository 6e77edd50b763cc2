"""Nothing is lost, doubled or ignored without a word."""

import itertools
from collections.abc import Callable

from meshkit._base.errors import MeshkitError
from meshkit._embedding.catalogue import read_history
from meshkit.testing._conformance.report import Broken, Untried
from meshkit.testing._conformance.rules.turns import ended, require_completed
from meshkit.testing._conformance.run import show
from meshkit.testing._conformance.scenario import Scenario
from meshkit.testing._conformance.setting import DEAD_SERVER, GREETING, RETRIED_ANSWER

_SAVED_WITH: dict[str, Callable[[bytes], bytes]] = {
    "a byte order mark": lambda data: b"\xef\xbb\xbf" + data,
    "CRLF line ends": lambda data: data.replace(b"\n", b"\r\n"),
    "a cut last line": lambda data: data + data.splitlines()[-1][:-2],
}


def retries_answer_once(scenario: Scenario) -> None:
    """If the model's stream breaks, the turn fails or gives the whole answer once.

    The projector keeps the text of the broken attempt. Yield `Retract` for it, and leave it
    streaming until then.
    """
    if scenario.setting.generic:
        raise Untried("the protocol doesn't say when a program asks its model again")
    exchange = ended(scenario, "break", "break")
    if exchange.outcome != "error":
        require_completed(exchange)
        if (text := exchange.text.strip()) != RETRIED_ANSWER:
            raise Broken(f"the answer was {text[:200]!r}, not {RETRIED_ANSWER!r}", exchange.frames)


def slash_is_text(scenario: Scenario) -> None:
    """A prompt that begins with a slash, and names no command, is answered.

    The program takes it for a command that it doesn't have, and ends the turn in silence.
    """
    exchange = ended(scenario, "slash", "slash")
    require_completed(exchange)
    text = exchange.text.strip()
    if not text or (scenario.setting.scripted and text != GREETING):
        raise Broken(f"the answer was {text[:200]!r}", exchange.frames)


def compacts(scenario: Scenario) -> None:
    """A request to compact the context does that, or is refused.

    The driver sends `/compact` on as a prompt, and the model answers it as text.
    """
    exchange = scenario.need("compact", "compact")
    if exchange.problem:
        raise Broken(f"after the compact prompt, {exchange.problem}", exchange.frames)
    compacted = any(event.kind == "context-compaction" for event in exchange.events)
    if not (compacted or exchange.refused or exchange.outcome == "error"):
        raise Broken(f"the turn ended as {exchange.outcome} with no compaction", exchange.frames)


def mcp_failures_are_named(scenario: Scenario) -> None:
    """An MCP server that fails to start is named in a warning.

    The program reports it in a frame that the projector drops, or only when it is asked.
    """
    if DEAD_SERVER not in scenario.first.runtime.launch.mcp_servers:
        raise Untried("the adapter doesn't claim mcp_servers, or has no program of its own")
    ended(scenario, "repeat")
    if not scenario.named_dead_server:
        problem = f"the server {DEAD_SERVER!r} exited at once, and no warning names it"
        raise Broken(problem, show(scenario.first.runtime.tape))


def nothing_unknown(scenario: Scenario) -> None:
    """Ordinary use makes no `unknown` event, live or in history.

    The program has a new kind of record. If it is only bookkeeping, project it to nothing.
    """
    ended(scenario, "reply")
    runs = filter(None, (scenario.first, scenario.second, *scenario.trials.runs))
    sources = {
        "live": [event for run in runs for event in run.events],
        "in history": scenario.stored.events if scenario.stored else [],
    }
    found = {
        f"{(event.text or '')[:80]!r} {where}"
        for where, events in sources.items()
        for event in events
        if event.kind == "unknown"
    }
    if found:
        raise Broken(f"these show as unknown: {', '.join(sorted(found))}")


def saved_transcripts(scenario: Scenario) -> None:
    """A transcript reads the same with a byte order mark, CRLF line ends or a cut last line.

    The history hook parses lines itself. Use `meshkit.read_jsonl` and `meshkit.parse_record`.
    """
    if (transcript := scenario.transcript) is None:
        raise Untried("the conversation isn't stored in a JSON Lines file")
    name, data = transcript
    copy = scenario.setting.outside / name

    def read(saved: bytes) -> list[str]:
        copy.write_bytes(saved)
        events = read_history(scenario.setting.adapter, file=copy)
        return [f"{event.kind} {event.text!r} {event.reason}" for event in events]

    try:
        plain = read(data)
    except MeshkitError as exc:
        raise Untried(f"history can't be read from a file: {exc}") from exc
    for how, save in _SAVED_WITH.items():
        try:
            found = read(save(data))
        except MeshkitError as exc:
            raise Broken(f"with {how}, the file is refused: {exc}") from exc
        for ours, theirs in itertools.zip_longest(plain, found, fillvalue="nothing"):
            if ours != theirs:
                raise Broken(f"with {how}, {ours[:200]} became {theirs[:200]}")
