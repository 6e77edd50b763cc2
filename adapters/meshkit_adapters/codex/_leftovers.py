"""What is left to settle when Codex says that a turn is over."""

from collections.abc import Callable
from contextlib import suppress

import meshkit as mk
from meshkit_adapters.codex._bare_calls import cancellation
from meshkit_adapters.codex._live import Thread
from meshkit_adapters.codex._requests import tell

_MOST_PAGES = 100
_KILL_ROUNDS, _KILL_PAUSE = 60, 0.05
# Prints the model's calls and their outputs from the turn $2 of the rollout $1.
_CALLS_OF_TURN = (
    """command -p tail -c 16000000 "$1" | """
    """command -p sed -n "/$2/,"'${/"payload":{"type":"[a-z_]*_call/p;}' """
)


def every_page(call: Callable[..., mk.Request], method: str, **params: object) -> mk.Steps:
    """Return the entries of a list that comes in pages."""
    entries, cursor = [], None
    for _ in range(_MOST_PAGES):
        page = yield call(method, cursor=cursor, **params)
        entries += page["data"]
        if not (cursor := page.get("nextCursor")):
            break
    return entries


class Leftovers:
    """The calls of one thread that its latest turn left open."""

    def __init__(self, call: Callable[..., mk.Request], name: str, thread: Thread) -> None:
        self._call = call
        self._name = name
        self._thread = thread

    def settle(self, turn: mk.Json, *, resumed: bool) -> mk.Steps:
        """Give each a result, but for a command that rightly runs on."""
        if turn.get("status") == "interrupted":
            yield from self._end_commands()
        yield from self._close_undecided()
        if resumed:
            yield from self._read_bare_calls(turn["id"])
        yield from self._thread.close_expected()
        yield from self._forget_lost_commands()

    def _end_commands(self) -> mk.Steps:
        """End the turn's commands, which an interrupt leaves running, and wait until they have."""
        calls, asked = self._thread.calls, self._thread.asked
        with suppress(mk.ProviderRejected):
            # In rounds, since a command that was just approved isn't listed at once.
            for _ in range(_KILL_ROUNDS):
                commands = (call.id for call in calls.values() if call.name == "shell")
                running = {command for command in commands if asked.get(command, True)}
                if not running:
                    return
                for terminal in (yield from self._terminals()):
                    if terminal["itemId"] in running:
                        yield self._call(
                            "thread/backgroundTerminals/terminate",
                            threadId=self._name,
                            processId=terminal["processId"],
                        )
                yield mk.Sleep(_KILL_PAUSE)

    def _close_undecided(self) -> mk.Steps:
        """Decline the calls that were left at the gate. Codex would store nothing of them."""
        thread = self._thread
        calls, thread.undecided = thread.undecided, {}
        for call in calls.values():
            thread.bare.shown.add(call.id)
            yield mk.ToolResult(call.id, status="declined")
            with suppress(mk.ProviderRejected):
                yield tell(self._call, self._name, cancellation(call))

    def _read_bare_calls(self, turn: str) -> mk.Steps:
        """Show the turn's failed scripts, and its other calls that have no item.

        Only a new thread can be made to report these. For another, Codex reads them from its file.
        """
        try:
            path = (yield self._call("thread/read", threadId=self._name))["thread"]["path"]
            ran = yield self._call(
                "command/exec",
                command=["/bin/sh", "-c", _CALLS_OF_TURN, "sh", path, turn],
                cwd="/",
                sandboxPolicy={"type": "dangerFullAccess"},
                disableOutputCap=True,
            )
        except mk.ProviderRejected as exc:
            if exc.code != "not-recorded":
                text = f"If a script failed in this turn, only history shows it: {exc}"
                yield mk.Notice(text, severity="warning", parent=self._thread.parent)
            return
        for line in ran["stdout"].split("\n"):
            if record := mk.parse_record(line.encode()):
                yield from self._thread.see(record["payload"])

    def _forget_lost_commands(self) -> mk.Steps:
        """Stop waiting for commands that don't run, since Codex may never give their results."""
        commands = self._thread.commands
        if unfinished := set(commands):
            with suppress(mk.ProviderRejected):
                unfinished -= {each["itemId"] for each in (yield from self._terminals())}
            for lost in unfinished:
                commands.pop(lost, None)

    def _terminals(self) -> mk.Steps:
        return every_page(self._call, "thread/backgroundTerminals/list", threadId=self._name)
