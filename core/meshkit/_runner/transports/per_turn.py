"""A program that runs once for each turn, and the base of its drivers."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from meshkit._adapting.driver import Driver
from meshkit._base.errors import AdapterBroken, InvalidOption
from meshkit._runner.transports.child import ChildProcess
from meshkit._schema.effects import Spawn, Steps, Write
from meshkit._schema.parts import Json, TurnEnded, TurnStarted
from meshkit._system.process import Deadline, Process, spawn

if TYPE_CHECKING:
    from meshkit._schema.launch import Launch


class ProcessPerTurn(ChildProcess):
    """Runs the command of the driver's `Spawn` anew for each turn. Use it with `PerTurnDriver`.

    All the runs share one sandbox, in which a small program of meshkit's starts them. So /tmp, the
    caches and a server that the agent left running last from turn to turn, as for any other agent.
    """

    async def _start(self, launch: Launch, effect: Spawn, deadline: Deadline | None) -> Process:
        if effect.terminal:
            raise AdapterBroken("a process for each turn can't run on a terminal")
        starter = Path(__file__).with_name("turn_starter.py")
        self.process = await spawn(
            launch, effect.argv, effect.env, deadline=deadline, through=starter
        )
        return self.process


class PerTurnDriver(Driver):
    """A driver for `ProcessPerTurn`. A turn lasts from `run` until the program exits.

    An interrupt sends the program SIGINT, and SIGKILL two seconds later. After the program's own
    records comes `{"meshkit": "exit", "code": ..., "stderr": ..., "interrupted": ...}`.
    """

    def run(self, *args: str, stdin: str = "") -> Steps:
        """Begin a turn: run the program with these further arguments. Yield from it in `send`.

        Give the prompt as `stdin` if the program takes it there. Other users can see arguments.
        """
        if any("\0" in argument for argument in args):
            raise InvalidOption("a NUL character can't be passed to a program; remove it")
        yield Write({"run": args, "stdin": stdin})
        yield TurnStarted()

    def on_frame(self, frame: Json) -> Steps | None:
        """React to a frame that the program wrote."""
        return None

    def on_exit(self, code: int, stderr: str) -> TurnEnded:
        """Return the end of a turn that wasn't interrupted. A negative code is a signal."""
        if code == 0:
            return TurnEnded()
        how = f"was killed by signal {-code}" if code < 0 else f"exited with code {code}"
        last_words = f"\nIts stderr ends:\n{stderr}" if stderr else ""
        return TurnEnded("error", f"{self.launch.provider} {how}{last_words}", code="crashed")

    def interrupt(self, turn: str) -> Steps:
        yield Write({"interrupt": True})

    def receive(self, frame: Json) -> Steps | None:
        return self._end(frame) if frame.get("meshkit") == "exit" else self.on_frame(frame)

    def _end(self, frame: Json) -> Steps:
        end = TurnEnded("error", f"the {self.launch.provider} driver's on_exit raised")
        try:
            end = self.on_exit(frame["code"], frame["stderr"])
        except Exception:
            yield end  # Nothing else would end the turn.
            raise
        yield TurnEnded("aborted", usage=end.usage) if frame["interrupted"] else end
