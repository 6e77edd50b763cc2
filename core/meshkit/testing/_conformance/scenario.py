"""Puts the program into each situation, and keeps the evidence for the rules to judge.

Real programs are slow to start, so there are few runtimes: one for a whole conversation, three
with the options that `trials` tries, one that resumes the conversation and is then frozen and
killed, and one that is asked for a conversation that never was.
"""

import functools
import uuid
from collections.abc import Awaitable, Callable
from contextlib import suppress

import psutil

from meshkit._base.errors import MeshkitError
from meshkit._journal.protocol import Journal
from meshkit.testing._conformance import props, trials
from meshkit.testing._conformance.history import Stored, read_stored
from meshkit.testing._conformance.report import Untried
from meshkit.testing._conformance.run import Exchange, Run, descendants, said, status_of
from meshkit.testing._conformance.setting import DEAD_SERVER, Setting, Subject
from meshkit.testing._conformance.stage import Stage
from meshkit.testing._model import ScriptedModel
from meshkit.testing._recording.playback import events_of
from meshkit.testing._recording.tape import Wrote

STEER_WORD = "starboard"
SIZE = (101, 37)
KEY = "\x15"  # Ctrl-U, which does nothing on an empty line.
_FILE_RULES = frozenset(
    {"tool-kinds", "tool-commands", "tool-paths", "tool-diffs", "result-text"}
    | {"checklists", "live-usage", "context-use"}
)
_PLAIN_PROMPT = "Say hello."
_LONG_PROMPT = "Count from 1 to 1000, one number a line."


class Scenario(Stage):
    def __init__(
        self, subject: Subject, setting: Setting, model: ScriptedModel, journal: Journal
    ) -> None:
        super().__init__(subject, setting, model, journal)
        self._whole = bool(subject.rules - trials.RULES - _FILE_RULES)
        """Whether a rule is wanted that judges the whole conversation."""
        served = "mcp_servers" in setting.adapter.provider.features and not setting.generic
        dead = {DEAD_SERVER: {"command": "false"}} if served and self._whole else None
        self.first = self.new_run(mcp_servers=dead)
        self.trials = trials.Trials(self, self.first)
        self.second: Run | None = None
        self.start_error: MeshkitError | None = None
        self.restart_error: MeshkitError | None = None
        self.started = False
        self.idle: dict[str, MeshkitError | None] = {}
        """What each control raised when no turn was running."""
        self.pressed: list[bytes] | MeshkitError | None = None
        """What was written to the program for `KEY`."""
        self.missing: MeshkitError | Run | None = None
        """What came of resuming a conversation that doesn't exist."""
        self.stored: Stored | None = None
        self.transcript: tuple[str, bytes] | None = None
        """The name and content of the file that `stored` was read from."""
        self.exposed: list[str] | None = None
        """The processes that were given our secrets."""
        self.leftovers: list[str] | None = None
        self.ended_while_frozen: str | None = None

    @property
    def exchanges(self) -> list[Exchange]:
        every = [*self.first.exchanges, *(self.second.exchanges if self.second else ())]
        return [exchange for exchange in every if not exchange.cut_short]

    @property
    def named_dead_server(self) -> bool:
        """Whether a warning or an error has named the MCP server that can't start."""
        return any(e.diagnostic and DEAD_SERVER in e.diagnostic.message for e in self.first.events)

    @property
    def _reply_prompt(self) -> str:
        return self.setting.prompts.get("reply", _PLAIN_PROMPT)

    def need(self, situation: str, prompt: str | None = None) -> Exchange:
        """The exchange of a situation, or `Untried` with the reason why there was none."""
        for exchange in self.exchanges:
            if exchange.situation == situation:
                return exchange
        if prompt and prompt not in self.setting.prompts:
            raise Untried(f"there is no {prompt!r} prompt")
        raise self.unreached()

    async def play(self) -> None:
        try:
            await self._converse()
            if self.started and self.first.exchanges and not self.first.exchanges[-1].problem:
                if self._whole and self.first.runtime.conversation:
                    self.stored = await read_stored(self.first.runtime, self.clock)
                    self._find_transcript(self.stored)
                if self.setting.scripted:
                    await self.trials.play()
                if self._whole or self.wants("fork"):
                    await self._restart()
                if self.wants("resume"):
                    await self._resume_nothing()
        except Untried:
            self.out_of_time = True
        self._find_leftovers()

    async def _converse(self) -> None:
        try:
            async with self.first.started():
                self.started = True
                self._look_for_secrets()
                await self._try_idle_controls()
                await self.ask(self.first, "reply", self._reply_prompt)
                await self.trials.survey()
                if self.setting.scripted and self.wants("history-agrees", *_FILE_RULES):
                    await self._work_on_files()
                if self._whole:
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
            self.idle[name] = await self.attempt(control)

    async def _work_on_files(self) -> None:
        await self.ask(self.first, "files", props.lay_out_files(self.setting.cwd))
        if self.has_tool_for("todo"):
            await self.ask(self.first, "checklist", props.CHECKLIST_PROMPT)

    async def _try_situations(self) -> None:
        run, setting, prompts = self.first, self.setting, self.setting.prompts
        controls, gated = run.runtime.controls, "approvals" in run.runtime.features
        ask = functools.partial(self.ask, run)
        reply = self._reply_prompt

        def filled(situation: str, placeholder: str, value: object) -> str:
            return prompts.get(situation, "").replace(placeholder, str(value))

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
        if "keys" in controls:
            await self._press(run)
        await ask("slash", prompts.get("slash"))
        if not setting.generic:
            await ask("break", prompts.get("break"))
        if setting.scripted and run.runtime.launch.mcp_servers and not self.named_dead_server:
            # A program may start its servers only when a tool is called for.
            await ask("missing tool", "[[call missing]]")
        await ask("error", prompts.get("error"))
        if setting.scripted and self.model.requests:
            # One typed failure is tried here, so that history has one to agree on.
            await self.provoke(run, "model-not-found", "[[fail model-not-found]]")

    async def _steer(self, run: Run, exchange: Exchange) -> None:
        text = f"[[say {STEER_WORD}]]" if self.setting.scripted else STEER_WORD
        head = run.runtime.epoch.head
        exchange.control_error = await self.attempt(lambda: run.runtime.steer(text))
        if "steer" not in self.setting.prompts:
            await self.attempt(run.runtime.interrupt)
        elif self.setting.scripted and not exchange.control_error:
            # A provider that was writing its last message answers in a turn of its own.
            await self.clock.until(lambda: STEER_WORD in said(events_of(run.runtime.epoch, head)))

    async def _press(self, run: Run) -> None:
        steps, earlier = run.runtime.tape, len(run.runtime.tape)
        error = await self.attempt(lambda: run.runtime.press(KEY))
        self.pressed = error or [step.data for step in steps[earlier:] if isinstance(step, Wrote)]

    async def _interrupt(self, run: Run, exchange: Exchange) -> None:
        began = self.clock.spent
        exchange.control_error = await self.attempt(run.runtime.interrupt)
        exchange.took = self.clock.spent - began

    async def _freeze_and_kill(self, run: Run, exchange: Exchange) -> None:
        processes, turn = run.program(), exchange.turn
        assert turn is not None
        run.runtime.silenced = not processes
        for process in processes:
            with suppress(psutil.Error):
                process.suspend()
        try:
            await self.clock.until(lambda: turn.end, 0.1)
            exchange.controlled = turn.end is None
            if exchange.controlled and "interrupt" in run.runtime.controls:
                await self.attempt(run.runtime.interrupt, 0.25)
            self.ended_while_frozen = turn.end.outcome if turn.end else None
        finally:
            for process in reversed(processes):
                with suppress(psutil.Error):
                    process.kill()
            if not processes:
                run.runtime.cut_off()

    async def _restart(self) -> None:
        runtime, prompts = self.first.runtime, self.setting.prompts
        resume = runtime.conversation if "resume" in runtime.features else None
        if not (resume or prompts.keys() & {"hang", "compact"}):
            return
        try:
            run = self.second = self.new_run(resume=resume)
            async with run.started():
                if resume:
                    recall = "[[recall Hello from the model]]" if self.setting.scripted else None
                    await self.ask(run, "resumed", recall or self._reply_prompt)
                if self.trials.find("fork"):
                    await self.ask(run, "after fork", f"[[recall {props.FORKED}]]")
                if not self._whole:
                    return
                # Only now, since a program may rewrite its history when it compacts.
                await self.ask(run, "compact", prompts.get("compact"))
                await self.ask(run, "killed", prompts.get("hang"), control=self._freeze_and_kill)
        except MeshkitError as exc:
            self.restart_error = exc

    async def _resume_nothing(self) -> None:
        if "resume" not in self.first.runtime.features:
            return
        try:
            run = self.new_run(resume=str(uuid.uuid4()))
            async with run.started():
                self.missing = run
        except MeshkitError as exc:
            self.missing = exc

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
        seen = {process for run in self.runs for process in run.seen}
        self.leftovers = []
        for process in seen.union(descendants()):
            with suppress(psutil.Error):
                if status_of(process) != psutil.STATUS_ZOMBIE:
                    self.leftovers.append(f"{' '.join(process.cmdline())[:100]} ({process.pid})")
                    process.kill()
