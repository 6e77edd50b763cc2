"""The terminal client: one person, attached to one runtime of a member."""

import signal
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress

import anyio
import anyio.abc

import meshkit as mk
from meshkit import Stream
from meshkit.client import AccessDenied, Conflict, HostUnreachable, RemoteAgent
from meshkit.wire import LaunchStatus, MeshSession
from meshkit_host.cli._chat import Cancelled
from meshkit_host.cli._chat_commands import run_chat_command
from meshkit_host.cli._errors import INTERRUPTED
from meshkit_host.cli._launching.notices import aftermath, describe
from meshkit_host.cli._launching.screen import Screen
from meshkit_host.cli._launching.target import (
    NOT_CONTROLLER,
    NamedMember,
    connection_name,
    release_quietly,
)
from meshkit_host.cli._launching.transcripts import join, report_ending
from meshkit_host.cli._output import note
from meshkit_host.cli._remote.inline_approvals import InlineApprovals, inline_approvals
from meshkit_host.cli._remote.printing import print_fields
from meshkit_host.cli._safety import safe_line
from meshkit_host.cli._signals import on_signals

_SECONDS_BETWEEN_CHECKS = 1.5
_HELP = {
    "/status": "Check its configuration, and who controls it",
    "/take": "Take control, from another connection too",
    "/release": "Give up control, and observe",
    "/model": "List its models. /model NAME [EFFORT] changes to one",
    "/mode": "/mode plan has it only propose, and /mode default ends that",
    "/compact": "Compact its conversation",
    "/fresh": "Replace its conversation, and keep its work",
    "/stop": "Stop it",
    "/detach": "Leave it running. So does Ctrl-D",
    "Ctrl-C": "Interrupt its turn. Pressed again, it detaches",
}


async def attend(
    target: NamedMember, launch: LaunchStatus, *, observe: bool, take_over: bool
) -> int:
    """Follow a runtime on this terminal until the user leaves, and return the exit code."""
    screen, runtime = Screen(), launch.runtime
    while True:
        async with target.client.connect(runtime) as remote:
            attachment = _Attachment(target, remote, screen)
            try:
                await attachment.hold(observe=observe, take_over=take_over)
            finally:
                await release_quietly(target.client, runtime)
                with suppress(OSError):
                    screen.transcript.end_line()
        if attachment.successor is None:
            break
        runtime, observe, take_over = attachment.successor, False, False
    if attachment.ended:
        await report_ending(target, runtime)
    elif attachment.exit_code in (0, INTERRUPTED):
        note(safe_line(f"Detached. It runs on until: {target.command('stop')}"), style="dim")
    return attachment.exit_code


class _Attachment:
    """The prompt shows only between turns, whoever begins them."""

    _approvals: InlineApprovals

    def __init__(self, target: NamedMember, remote: RemoteAgent, screen: Screen) -> None:
        self.exit_code = 0
        self.ended = False
        self.successor: MeshSession | None = None
        self._target = target
        self._launches = target.client.launches
        self._remote = remote
        self._screen = screen
        self._attached = anyio.CancelScope()
        self._acting = anyio.Lock()
        """Held over a typed line or a check, so that neither acts on what the other outdated."""
        self._controller_id: str | None = None
        self._noticed: str | None = None
        self._idle = anyio.Event()
        self._patches = 0
        self._interrupting = False
        self._typed: str | None = None
        self._echoes: set[str] = set()

    async def hold(self, *, observe: bool, take_over: bool) -> None:
        target, runtime = self._target, self._remote.runtime
        recap, frames = await join(self._remote)
        async with (
            inline_approvals(target.client, target.session_id) as self._approvals,
            anyio.create_task_group() as tasks,
        ):
            self._approvals.screen = _Questions(self._screen)
            self._attached = tasks.cancel_scope
            with on_signals(lambda number: self._on_signal(number, tasks)):
                title = f"Attached to {target} ({runtime.provider}, {runtime.id})."
                await self._screen.tell(f"{title} /help lists the commands.", "bold")
                await self._show(tuple(map(mk.Upsert, recap)))
                if not observe:
                    await self._take(take_over=take_over, at_first=True)
                await self._check()
                tasks.start_soon(self._follow, frames)
                tasks.start_soon(self._keep_checking)
                await self._converse()
                self._attached.cancel()

    async def _converse(self) -> None:
        commands: dict[str, Callable[[], Awaitable[None]]] = {
            "/help": self._help,
            "/status": self._status,
            "/take": self._take,
            "/release": self._release,
            "/fresh": self._fresh,
            "/stop": self._remote.stop,
        }
        while self.successor is None:
            await self._idle.wait()
            observing = "" if self._controller_id else " (observing)"
            try:
                line = await self._screen.read(f"{safe_line(str(self._target), 70)}{observing}> ")
            except Cancelled:
                self.exit_code = INTERRUPTED
                return
            if line is None or line.strip() == "/detach":
                return
            if line.strip():
                async with self._acting, self._telling_refusals():
                    await self._obey(line, commands.get(line.strip()))

    async def _obey(self, line: str, command: Callable[[], Awaitable[None]] | None) -> None:
        if not (self._controller_id or line.strip() in ("/help", "/status", "/take")):
            await self._screen.tell("You only observe. /take takes control.", "yellow")
        elif command:
            await command()
        elif (said := await run_chat_command(self._remote, line)) is not None:
            for each in said.splitlines():
                await self._screen.tell(each)
        else:
            self._typed = line.strip()
            self._note_activity(busy=True)
            try:
                await self._remote.send(line)
            except mk.MeshkitError:
                self._note_activity(busy=False)
                raise

    @asynccontextmanager
    async def _telling_refusals(self) -> AsyncIterator[None]:
        try:
            yield
        except HostUnreachable:
            raise
        except mk.MeshkitError as exc:
            await self._screen.tell(f"error: {exc}", "red")

    async def _follow(self, frames: Stream[mk.Frame]) -> None:
        async for frame in frames:
            if isinstance(frame, mk.Patch):
                await self._show(frame.operations)
        async with self._acting:  # /fresh ends this runtime before it has the next.
            self._end()

    def _end(self) -> None:
        self.ended = True
        self._screen.erase_prompt()
        self._attached.cancel()

    async def _show(self, operations: tuple[mk.Operation, ...]) -> None:
        if not operations:
            return
        self._patches += 1
        async with self._screen:
            for operation in operations:
                event = operation.event if isinstance(operation, mk.Upsert) else None
                if not (event and self._is_echo(event)):
                    self._screen.transcript.apply(operation)
                if event and event.kind in ("turn-start", "turn-end") and not event.parent_id:
                    self._note_activity(busy=event.kind == "turn-start")

    def _is_echo(self, event: mk.Event) -> bool:
        """Return whether an event is the line just typed, which the screen has already."""
        said = (event.text or "").rstrip() if event.kind == "user-message" else ""
        if self._typed and said.endswith(self._typed):
            self._typed, self._echoes = None, {event.id}
        return event.id in self._echoes

    def _note_activity(self, *, busy: bool) -> None:
        if not busy:
            self._interrupting = False
            self._idle.set()
        elif self._idle.is_set():
            self._idle = anyio.Event()

    async def _keep_checking(self) -> None:
        while True:
            await anyio.sleep(_SECONDS_BETWEEN_CHECKS)
            async with self._acting:
                await self._check()

    async def _check(self) -> None:
        patches = self._patches
        launch = await self._launches.check(self._remote.runtime)
        activity, controller = launch.runtime.activity, launch.controller
        if (ending := launch.runtime.lifecycle.termination) and ending.with_its_host:
            self._end()  # Its stream would wait for a resume.
        # Not every prompt gets a turn.
        if patches == self._patches and activity.state == "idle":
            self._note_activity(busy=False)
        if self._controller_id and controller and controller.id != self._controller_id:
            self._note_control(None)
            await self._screen.tell(f"{controller.name} has taken control. You observe.", "yellow")
        elif self._controller_id and not controller and launch.runtime.lifecycle.state == "active":
            await self._release()
            await self._screen.tell("Your control has ended. /take takes it again.", "yellow")
        if launch.mismatch and launch.mismatch.id != self._noticed:
            self._noticed = launch.mismatch.id
            await self._screen.tell(launch.mismatch.message, "yellow")

    async def _take(self, *, take_over: bool = True, at_first: bool = False) -> None:
        runtime = self._remote.runtime
        try:
            taken = await self._launches.take_control(
                runtime, connection_name(), take_over=take_over
            )
        except (Conflict, AccessDenied) as exc:
            if not at_first or (isinstance(exc, Conflict) and exc.code != NOT_CONTROLLER):
                raise
            other = (await self._launches.check(runtime)).controller
            why = f"{other.name} has control, and /take takes it" if other else str(exc)
            await self._screen.tell(f"You observe: {why}.", "yellow")
        else:
            self._note_control(taken.id)

    async def _release(self) -> None:
        await self._launches.release_control(self._remote.runtime)
        self._note_control(None)

    def _note_control(self, controller_id: str | None) -> None:
        self._controller_id = controller_id
        self._approvals.watch([self._remote.runtime.id] if controller_id else ())

    async def _help(self) -> None:
        async with self._screen:
            print_fields(_HELP)

    async def _status(self) -> None:
        launch = await self._launches.check(self._remote.runtime)
        revisions = (f"{used.kind} {used.name} {used.number}" for used in launch.revisions)
        more = {
            "session": self._target.place,
            "revisions": ", ".join(revisions),
            "notes": ", ".join(launch.personal_notes),
            "configuration": launch.mismatch.message if launch.mismatch else "unchanged",
        }
        async with self._screen:
            print_fields(describe(launch) | more)

    async def _fresh(self) -> None:
        if not (await self._launches.check(self._remote.runtime)).current:
            raise mk.Unsupported(
                "Fresh replaces the current runtime, and this is an additional one"
            )
        result = await self._launches.fresh(self._target.session_id, self._target.member_id)
        for line in (result.message, *aftermath(result)):
            await self._screen.tell(line)
        self.successor = result.launch.runtime

    def _on_signal(self, number: signal.Signals, tasks: anyio.abc.TaskGroup) -> None:
        can_interrupt = self._controller_id and "interrupt" in self._remote.controls
        at_work = not (self._idle.is_set() or self._interrupting)
        if number == signal.SIGINT and can_interrupt and at_work:
            self._interrupting = True
            tasks.start_soon(self._interrupt)
        else:
            self.exit_code = 128 + number
            self._attached.cancel()

    async def _interrupt(self) -> None:
        # A question may hold the screen until the turn has ended, so nothing is said first.
        async with self._telling_refusals():
            await self._remote.interrupt()


class _Questions:
    """The screen, for an approval: it begins on a line of its own."""

    def __init__(self, screen: Screen) -> None:
        self._screen = screen

    async def __aenter__(self) -> None:
        await self._screen.__aenter__()
        self._screen.transcript.end_line()

    async def __aexit__(self, *_: object) -> None:
        await self._screen.__aexit__()
