"""Puts the program into each situation, and keeps the evidence for the rules to judge.

Real programs are slow to start, so there are few runtimes: one for a whole conversation, one that
resumes it and is then frozen and killed, and one that is asked for a conversation that never was.
"""

import functools
import uuid
from collections.abc import Awaitable, Callable
from contextlib import suppress

import psutil

from meshkit._base.errors import MeshkitError
from meshkit._journal.protocol import Journal
from meshkit._schema.effects import Decision
from meshkit.testing._conformance.history import Stored, read_stored
from meshkit.testing._conformance.report import OUT_OF_TIME, Untried
from meshkit.testing._conformance.run import Clock, Exchange, Run, descendants, said, status_of
from meshkit.testing._conformance.setting import DEAD_SERVER, Setting, Subject
from meshkit.testing._model import ScriptedModel
from meshkit.testing._recording.playback import events_of

STEER_WORD = "starboard"
SIZE = (101, 37)
_PLAIN_PROMPT = "Say hello."
_LONG_PROMPT = "Count from 1 to 1000, one number a line."


class Scenario:
    def __init__(
        self, subject: Subject, setting: Setting, model: ScriptedModel, journal: Journal
    ) -> None:
        self.subject = subject
        self.setting = setting
        self.model = model
        self.clock = Clock(subject.timeout, subject.time_limit)
        self._journal = journal
        self.first = self._run(dead_server=True)
        self.second: Run | None = None
        self.start_error: MeshkitError | None = None
        self.restart_error: MeshkitError | None = None
        self.started = False
        self.idle: dict[str, MeshkitError | None] = {}
        """What each control raised when no turn was running."""
        self.missing: MeshkitError | Run | None = None
        """What came of resuming a conversation that doesn't exist."""
        self.stored: Stored | None = None
        self.transcript: tuple[str, bytes] | None = None
        """The name and content of the file that `stored` was read from."""
        self.exposed: list[str] | None = None
        """The processes that were given our secrets."""
        self.leftovers: list[str] | None = None
        self.ended_while_frozen: str | None = None
        self.out_of_time = False

    @property
    def exchanges(self) -> list[Exchange]:
        every = [*self.first.exchanges, *(self.second.exchanges if self.second else ())]
        return [exchange for exchange in every if not exchange.cut_short]

    @property
    def named_dead_server(self) -> bool:
        """Whether a warning or an error has named the MCP server that can't start."""
        return any(e.diagnostic and DEAD_SERVER in e.diagnostic.message for e in self.first.events)

    def need(self, situation: str, prompt: str | None = None) -> Exchange:
        """The exchange of a situation, or `Untried` with the reason why there was none."""
        for exchange in self.exchanges:
            if exchange.situation == situation:
                return exchange
        if prompt and prompt not in self.setting.prompts:
            raise Untried(f"there is no {prompt!r} prompt")
        raise self.unreached()

    def unreached(self) -> Untried:
        return Untried(OUT_OF_TIME if self.out_of_time else "an earlier step didn't finish")

    async def play(self) -> None:
        try:
            await self._converse()
            if self.started and self.first.exchanges and not self.first.exchanges[-1].problem:
                if self.first.runtime.conversation:
                    self.stored = await read_stored(self.first.runtime, self.clock)
                    self._find_transcript(self.stored)
                await self._restart()
                await self._resume_nothing()
        except Untried:
            self.out_of_time = True
        self._find_leftovers()

    def _run(self, resume: str | None = None, *, dead_server: bool = False) -> Run:
        launch = self.setting.launch(resume, dead_server=dead_server)
        return Run(self.setting.adapter, launch, self._journal, self.clock)

    async def _converse(self) -> None:
        try:
            async with self.first.started():
                self.started = True
                self._look_for_secrets()
                await self._try_idle_controls()
                await self._try_situations()
        except MeshkitError as exc:
            self.start_error = exc

    async def _try_idle_controls(self) -> None:
        runtime = self.first.runtime
        controls: dict[str, Callable[[], Awaitable[None]]] = {
            "steer": lambda: runtime.steer(STEER_WORD),
            "interrupt": runtime.interrupt,
            "resize": lambda: runtime.resize(*SIZE),
        }
        for name, control in controls.items():
            self.idle[name] = await self._attempt(control)

    async def _try_situations(self) -> None:
        run, setting, prompts = self.first, self.setting, self.setting.prompts
        controls, gated = run.runtime.controls, "approvals" in run.runtime.features
        ask = functools.partial(self._ask, run)
        reply = prompts.get("reply", _PLAIN_PROMPT)

        def filled(situation: str, placeholder: str, value: object) -> str:
            return prompts.get(situation, "").replace(placeholder, str(value))

        await ask("reply", reply)
        await ask("repeat", reply)
        await ask("tool", prompts.get("tool"))
        probe = setting.write_probe(terminal=run.runtime.terminal)
        await ask("run", filled("run", "{command}", probe))
        self._look_for_secrets()
        await ask("allowed", prompts.get("approval"))
        await ask("denied", prompts.get("approval"), decision="deny")
        if gated:
            await ask("denied run", filled("run", "{command}", "touch denied"), decision="deny")
            path = setting.cwd / "denied.txt"
            await ask("denied write", filled("write", "{path}", path), decision="deny")
        if "steer" in controls and ("steer" in prompts or "interrupt" in controls):
            await ask("steer", prompts.get("steer") or prompts.get("hang"), control=self._steer)
        if "interrupt" in controls:
            await ask("interrupt", prompts.get("hang", _LONG_PROMPT), control=self._interrupt)
            await ask("after interrupt", reply)
        await ask("slash", prompts.get("slash"))
        if not setting.generic:
            await ask("break", prompts.get("break"))
        if setting.scripted and run.runtime.launch.mcp_servers and not self.named_dead_server:
            # A program may start its servers only when a tool is called for.
            await ask("missing tool", "[[call missing]]")
        await ask("error", prompts.get("error"))

    async def _ask(
        self,
        run: Run,
        situation: str,
        prompt: str | None,
        *,
        decision: Decision = "allow",
        control: Callable[[Run, Exchange], Awaitable[None]] | None = None,
    ) -> None:
        if not (prompt and run.usable):
            return
        head, calls = run.runtime.epoch.head, len(self.model.requests)

        async def meanwhile(exchange: Exchange) -> None:
            if control:
                await self._let_it_begin(run, head, calls)
                if exchange.turn and not exchange.turn.end:
                    exchange.controlled = True
                    await control(run, exchange)

        await run.exchange(
            situation,
            prompt,
            decision=decision,
            meanwhile=meanwhile,
            may_refuse=situation == "compact",
        )
        run.exchanges[-1].model_calls = len(self.model.requests) - calls

    async def _let_it_begin(self, run: Run, head: int, calls: int) -> None:
        def speaking() -> bool:
            events = events_of(run.runtime.epoch, head)
            return not run.runtime.turn or any(e.kind == "assistant-message" for e in events)

        if self.setting.scripted and self.model.requests:
            await self.clock.until(lambda: len(self.model.requests) > calls or speaking())
            await self.clock.until(speaking, 2)
        elif "hang" in self.setting.prompts:
            # Not at its first word: a shell loses a ^C that comes between two commands.
            await self.clock.until(lambda: not run.runtime.turn, 0.25)

    async def _steer(self, run: Run, exchange: Exchange) -> None:
        text = f"[[say {STEER_WORD}]]" if self.setting.scripted else STEER_WORD
        head = run.runtime.epoch.head
        exchange.control_error = await self._attempt(lambda: run.runtime.steer(text))
        if "steer" not in self.setting.prompts:
            await self._attempt(run.runtime.interrupt)
        elif self.setting.scripted and not exchange.control_error:
            # A provider that was writing its last message answers in a turn of its own.
            await self.clock.until(lambda: STEER_WORD in said(events_of(run.runtime.epoch, head)))

    async def _interrupt(self, run: Run, exchange: Exchange) -> None:
        began = self.clock.spent
        exchange.control_error = await self._attempt(run.runtime.interrupt)
        exchange.took = self.clock.spent - began

    async def _freeze_and_kill(self, run: Run, exchange: Exchange) -> None:
        processes, turn = run.program(), exchange.turn
        assert turn is not None
        for process in processes:
            with suppress(psutil.Error):
                process.suspend()
        try:
            await self.clock.until(lambda: turn.end, 0.1)
            exchange.controlled = turn.end is None
            if exchange.controlled and "interrupt" in run.runtime.controls:
                await self._attempt(run.runtime.interrupt, 0.25)
            self.ended_while_frozen = turn.end.outcome if turn.end else None
        finally:
            for process in reversed(processes):
                with suppress(psutil.Error):
                    process.kill()

    async def _restart(self) -> None:
        runtime, prompts = self.first.runtime, self.setting.prompts
        resume = runtime.conversation if "resume" in runtime.features else None
        if not (resume or prompts.keys() & {"hang", "compact"}):
            return
        try:
            run = self.second = self._run(resume)
            async with run.started():
                if resume:
                    recall = "[[recall Hello from the model]]" if self.setting.scripted else None
                    await self._ask(run, "resumed", recall or prompts.get("reply", _PLAIN_PROMPT))
                # Only now, since a program may rewrite its history when it compacts.
                await self._ask(run, "compact", prompts.get("compact"))
                await self._ask(run, "killed", prompts.get("hang"), control=self._freeze_and_kill)
        except MeshkitError as exc:
            self.restart_error = exc

    async def _resume_nothing(self) -> None:
        if "resume" not in self.first.runtime.features:
            return
        try:
            run = self._run(str(uuid.uuid4()))
            async with run.started():
                self.missing = run
        except MeshkitError as exc:
            self.missing = exc

    async def _attempt(
        self, control: Callable[[], Awaitable[None]], seconds: float | None = None
    ) -> MeshkitError | None:
        try:
            await self.clock.within(control, seconds)
        except MeshkitError as exc:
            return exc
        return None

    def _find_transcript(self, stored: Stored) -> None:
        for file in self.setting.home.rglob("*.jsonl") if stored.records else ():
            if bytes(stored.records[-1]).strip() in (data := file.read_bytes()):
                self.transcript = file.name, data

    def _look_for_secrets(self) -> None:
        canary = self.setting.canary
        for process in self.first.program():
            with suppress(psutil.Error):
                given = [name for name, value in process.environ().items() if canary in value]
                given += ["its command line"] * (canary in " ".join(process.cmdline()))
                self.exposed = sorted({*(self.exposed or ()), *given})

    def _find_leftovers(self) -> None:
        seen = self.first.seen | (self.second.seen if self.second else set())
        self.leftovers = []
        for process in seen.union(descendants()):
            with suppress(psutil.Error):
                if status_of(process) != psutil.STATUS_ZOMBIE:
                    self.leftovers.append(f"{' '.join(process.cmdline())[:100]} ({process.pid})")
                    process.kill()
