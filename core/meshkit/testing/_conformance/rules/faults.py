"""What is survived. Most of this plays the first runtime's tape back, changed."""

import itertools
from collections.abc import Sequence

from meshkit._schema.events import Event
from meshkit.testing._conformance.report import Broken, Untried
from meshkit.testing._conformance.rules.history import COMPARED
from meshkit.testing._conformance.rules.turns import ended
from meshkit.testing._conformance.run import show
from meshkit.testing._conformance.scenario import Scenario
from meshkit.testing._recording.playback import Playback
from meshkit.testing._recording.tape import Called, Exited, Received, Step

_BAD_LINES = (
    b'{"type":"never_seen"}\n',
    b'{"jsonrpc":"2.0","method":"never/seen","params":{}}\n',
    b"{}\n",
    b"Loaded cached credentials.\n",
    b'{"type":"cut","text":"half a rec\n',
    b"42\n\n\xff\xfe\x00\n",
    b'{"type":"never_seen","note":"\\udcb2"}\r\n',
)
_BAD_OUTPUT = (b"\x1b[?9999h", b"\x1b]9999;never seen\x07", b"\x00")


def any_split(scenario: Scenario) -> None:
    """However the output is split into reads, it gives the same events.

    On a terminal, the projector treats a read as a whole line or a whole escape sequence.
    Elsewhere, the adapter keeps state outside its driver and projector.
    """
    tape, expected = _baseline(scenario)
    for piece in (1, 7):
        _require_same(expected, _play(scenario, tape, piece), f"in reads of {piece} bytes", tape)


def bad_records(scenario: Scenario) -> None:
    """Unknown, malformed and cut records change nothing else.

    The driver or the projector takes a frame that it doesn't know for the end of something.
    """
    tape, expected = _baseline(scenario)
    terminal = scenario.first.runtime.terminal
    junk = b"".join(_BAD_OUTPUT if terminal else _BAD_LINES)
    spoiled: list[Step] = []
    gaps = itertools.count()
    stride = sum(isinstance(step, Received) for step in tape) // 100 + 1
    for step in tape:
        spoiled.append(step)
        if isinstance(step, Received) and step.data.endswith(b"\n") and next(gaps) % stride == 0:
            spoiled.append(Received(step.at, junk))
    if len(spoiled) == len(tape):
        raise Untried("the program wrote no whole line")
    found = _play(scenario, spoiled)
    if terminal:  # There, whatever is printed may be shown as text.
        expected, found = ([s for s in run if s[0] == "turn-end"] for run in (expected, found))
    _require_same(expected, found, "with bad records in between", spoiled)


def crash(scenario: Scenario) -> None:
    """A program that dies in a turn, even in the middle of a record, ends it as an error.

    `Driver.exited` ends the turn as completed whatever the exit code.
    """
    tape, _ = _baseline(scenario)
    sent = next(i for i, s in enumerate(tape) if isinstance(s, Called) and s.method == "send")
    answer = next((step for step in tape[sent:] if isinstance(step, Received)), Received(0, b""))
    at = tape[sent].at
    for last_words in (b"", answer.data[: len(answer.data.rstrip()) // 2]):
        cut = [*tape[: sent + 1], Received(at, last_words), Exited(at, -9)]
        outcomes = _outcomes(_play(scenario, cut))
        if outcomes[-1:] != ["error"]:
            raise Broken(f"the turn of a killed program ended as {outcomes}", show(cut))
    for killed in (e for e in scenario.exchanges if e.situation == "killed" and e.controlled):
        if not scenario.ended_while_frozen and killed.outcome not in ("error", "aborted"):
            how = killed.problem or f"the turn ended as {killed.outcome}"
            raise Broken(f"the program was killed, and {how}", killed.frames)


def hang(scenario: Scenario) -> None:
    """A frozen program blocks nothing, and its turn isn't reported as over.

    `Driver.interrupt` yields `TurnEnded` without waiting for the provider, or the adapter sleeps
    or does I/O where it should yield an effect.
    """
    exchange = scenario.need("killed", "hang")
    if not exchange.controlled:
        raise Untried("the turn ended before the program could be frozen")
    # Silence is all that tells the end of a terminal's turn.
    if (
        scenario.ended_while_frozen in ("completed", "aborted")
        and not scenario.first.runtime.terminal
    ):
        problem = f"the turn ended as {scenario.ended_while_frozen} while the program was frozen"
        raise Broken(problem, exchange.frames)


Summary = tuple[object, ...]


def _baseline(scenario: Scenario) -> tuple[list[Step], list[Summary]]:
    ended(scenario, "reply")
    tape = scenario.first.runtime.tape
    played = _play(scenario, tape)
    live = [exchange.outcome for exchange in scenario.first.exchanges if exchange.outcome]
    if _outcomes(played)[:1] != live[:1]:
        raise Untried("the driver doesn't do the same when the run is played back")
    return tape, played


def _play(scenario: Scenario, tape: Sequence[Step], piece: int | None = None) -> list[Summary]:
    runtime = scenario.first.runtime
    playback = Playback(runtime.adapter, runtime.first_launch, tape)
    events = playback.run(piece=piece)
    return [_summary(event, playback.renamed) for event in events if event.kind in COMPARED]


def _summary(event: Event, renamed: dict[str, str]) -> Summary:
    """All but the ids, which a driver may make up anew each time."""
    tool = event.tool and (event.tool.name, event.tool.input, event.tool.output, event.tool.status)
    content = repr([part for part in (event.text, tool, event.approval, event.usage) if part])
    for old, new in renamed.items():
        content = content.replace(new, old)
    return event.kind, event.reason, content


def _outcomes(summaries: list[Summary]) -> list[object]:
    return [reason for kind, reason, _ in summaries if kind == "turn-end"]


def _require_same(
    expected: list[Summary], found: list[Summary], how: str, tape: list[Step]
) -> None:
    def words(summary: Summary | None) -> str:
        return " ".join(str(part)[:200] for part in summary if part) if summary else "nothing"

    turn = 0
    for ours, theirs in itertools.zip_longest(expected, found):
        if ours != theirs:
            sends = [i for i, s in enumerate(tape) if isinstance(s, Called) and s.method == "send"]
            start, end = [*sends, len(tape), len(tape)][min(turn, len(sends)) :][:2]
            raise Broken(f"{how}, {words(ours)} became {words(theirs)}", show(tape[start:end]))
        turn += ours[0] == "turn-end"
