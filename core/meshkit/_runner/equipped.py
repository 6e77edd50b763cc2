"""The part of a provider's process that serves the caller's tools and checks typed answers."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

from anyio.abc import TaskGroup

from meshkit._base.errors import MeshkitError
from meshkit._runner.lifetime import Lifetime
from meshkit._runner.outputs import TurnOpened
from meshkit._runner.recorder import Action
from meshkit._schema.answers import SERVER
from meshkit._schema.parts import TurnEnded

if TYPE_CHECKING:
    from meshkit._runner.answer_shapes import AnswerShape
    from meshkit._runner.own_tools.functions import OwnTool
    from meshkit._runner.own_tools.server import ToolServer
    from meshkit._runner.typed_answers import TypedAnswers
    from meshkit._schema.launch import Launch
    from meshkit._system.tool_socket import ToolSocket


class Equipped(Lifetime):
    """A `Lifetime` with `launch.tools` and typed answers. With neither, it adds nothing."""

    _answers: TypedAnswers | None = None
    _server: ToolServer | None = None
    _socket: ToolSocket | None = None

    @property
    def _answer_shape(self) -> AnswerShape | None:
        """That of `output_type`, of which a reader makes instances."""
        typed = self.launch.output_type is not None
        return self._answers.shape if self._answers and typed else None

    def _assemble(self, launch: Launch) -> None:
        if not self._replaying and needs_equipping(launch):
            from meshkit._runner.own_tools.equipment import equipment_of

            launch, tools, self._answers = equipment_of(self.adapter, launch)
            launch = self._offering(launch, tools) if tools else launch
        super()._assemble(launch)
        self._machine.end_checks.append(self._check_end)

    def _offering(self, launch: Launch, tools: list[OwnTool]) -> Launch:
        from meshkit._runner.own_tools.server import ToolServer
        from meshkit._system.tool_socket import ToolSocket

        assert launch.scratch is not None
        self._server, self._socket = ToolServer(tools), ToolSocket(launch.scratch / "tools")
        name = _unused_name(launch.mcp_servers)
        preapproved = launch.preapproved | {name: tuple(self._server.tools)}
        return self._socket.shown_to(launch.model_copy(update={"preapproved": preapproved}), name)

    def _start_tasks(self, tasks: TaskGroup) -> None:
        super()._start_tasks(tasks)
        if self._socket and self._server:
            tasks.start_soon(self._socket.serve, self._server.attend)

    def _act(self, actions: list[Action]) -> None:
        super()._act(actions)
        if self._server is None:
            return
        if self._answers and any(isinstance(action, TurnOpened) for action in actions):
            self._answers.forget()
        if (turn := self._machine.turn) and turn.interrupted:
            self._server.interrupt()
        else:
            self._server.carry_on()

    def _check_end(self, end: TurnEnded) -> TurnEnded:
        turn = self._machine.turn
        assert turn is not None
        if self._server and turn.interrupted:
            self._server.interrupt()  # A turn can end in the step that interrupts it.
        return self._answers.check(turn, end) if self._answers else end

    def _release(self, failure: MeshkitError | None) -> None:
        if self._socket:
            self._socket.close()
        super()._release(failure)


def needs_equipping(launch: Launch) -> bool:
    return bool(launch.tools) or launch.output_type is not None or launch.output_schema is not None


def _unused_name(servers: Iterable[str]) -> str:
    """Some providers join a server's name and a tool's with one "_", so prefixes clash too."""
    taken = {re.split("[^a-z0-9]", name.lower())[0] for name in servers}
    names = itertools.chain([SERVER], (f"{SERVER}{number}" for number in itertools.count(2)))
    return next(name for name in names if name not in taken)
