"""Launches the program with each option that it claims, and uses each control.

Options share three launches. If one fails to start, each of its options gets a launch of its own,
so that the fault falls on the right rule.
"""

from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass
from typing import Any

from meshkit._base.errors import MeshkitError
from meshkit._schema.offers import Command, Model
from meshkit.testing._conformance import props
from meshkit.testing._conformance.run import Exchange, Run
from meshkit.testing._conformance.stage import Stage

RULES = frozenset(
    {
        *("model", "reasoning-effort", "instructions", "images", "mcp-servers", "gate"),
        *("questions", "models", "configure", "compact", "commands", "typed-failures"),
        *("tools", "fork", "output-schema", "mode"),
    }
)
UNLISTED_MODEL = "scripted-other"
_SETTINGS_RULES = ("model", "models", "reasoning-effort", "instructions", "configure")
_ROUTERS = ("default", "auto")
_EFFORTS = ("high", "low", "medium")
_HARMLESS_COMMANDS = ("context", "about", "help", "compact", "compress")

Plan = dict[str, dict[str, Any]]
"""The launch options that each rule needs."""


@dataclass(frozen=True)
class Settings:
    """A model and an effort, as they were asked for or as they were found."""

    model: str | None = None
    effort: str | None = None


def settings_in(exchange: Exchange) -> Settings:
    """What the model was sent or, for a program that has no model, what the program says."""
    if exchange.inputs:
        return Settings(exchange.inputs[-1].model, exchange.inputs[-1].effort)
    model, _, rest = exchange.text.partition("|")
    return Settings(model.strip() or None, rest.partition("|")[0].strip() or None)


class Trials:
    def __init__(self, stage: Stage, first: Run) -> None:
        self.runs: list[Run] = []
        self.refusals: dict[str, MeshkitError] = {}
        """By rule: why the start with its options, or its control, failed."""
        self.models: list[Model] | MeshkitError | None = None
        self.commands: list[Command] | MeshkitError | None = None
        self.command: str | None = None
        self.usual = self.launched = self.configured = Settings()
        self.settings: dict[str, Exchange] = {}
        """By rule: the first turn of the launch that had its options."""
        self.rewritten: list[str] = []
        """The files of settings in which `configure` left its values."""
        self._stage = stage
        self._first = first

    def find(self, situation: str) -> tuple[Run, Exchange] | None:
        pairs = ((run, exchange) for run in self.runs for exchange in run.exchanges)
        return next((p for p in pairs if p[1].situation == situation and not p[1].cut_short), None)

    async def survey(self) -> None:
        """Learn from the first runtime, while it runs, what there is to choose from."""
        stage, runtime = self._stage, self._first.runtime
        if self._first.usable and "models" in runtime.controls:
            self.models = await stage.attempt(runtime.models)
        if stage.setting.scripted and self._claims("model", "reasoning_effort"):
            await stage.ask(self._first, "settings", props.SETTINGS_PROMPT)

    async def play(self) -> None:
        self._choose_settings()
        server = {"mcp_servers": props.probe_server(self._stage.setting.cwd)}
        served = server if self._claims("mcp_servers") else {}
        model = {"model": self.launched.model} if self.launched.model else {}
        if self.launched.model == UNLISTED_MODEL:  # It may be refused, so it shares no launch.
            await self._launch({"model": model}, self._work)
            model = {}
        effort = {"reasoning_effort": self.launched.effort} if self.launched.effort else {}
        working: Plan = {
            **({} if self.launched.model == UNLISTED_MODEL else {"model": model}),
            "models": model,
            "reasoning-effort": model | effort,
            "configure": model | effort,
            "instructions": {"instructions": f"The word of the day is {props.INSTRUCTION}."},
            "mcp-servers": server,
            "tools": {"tools": [props.own_tool(self._stage.setting.cwd)]},
            "gate": {"gate": True, **served},
            "questions": served,
            **{rule: {} for rule in ("images", "compact", "commands", "typed-failures")},
        }
        await self._launch(working, self._work)
        answering: Plan = {
            "fork": {"fork": True, "resume": self._first.runtime.conversation},
            "output-schema": {"output_schema": props.SCHEMA},
        }
        await self._launch(answering, self._answer)
        # Apart from the schema, since a program may hide the answer's tool while it plans.
        proposing: Plan = {"mode": {"mode": "plan"}}
        if self._claims("mode") and not self._was_asked():
            proposing["questions"] = {"mode": "plan"}  # Some programs ask only while they plan.
        await self._launch(proposing, self._propose)

    def _claims(self, *names: str) -> bool:
        runtime = self._first.runtime
        return not (runtime.features | runtime.controls).isdisjoint(names)

    def _choose_settings(self) -> None:
        """Choose values that differ from the usual ones, so that dropping them shows."""
        asked = [each for each in self._first.exchanges if each.situation == "settings"]
        usual = self.usual = settings_in(asked[0]) if asked else Settings()
        listed = self.models if isinstance(self.models, list) else []
        if len(efforts := [m.reasoning_efforts for m in listed if m.reasoning_efforts]) == 1:
            # ACP tells the efforts of only the model in use.
            listed = [Model(model.id, model.label, efforts[0]) for model in listed]
        named = [model for model in listed if not model.id.startswith(_ROUTERS)]
        named.sort(key=lambda model: len(model.reasoning_efforts) < 2)
        current = [model for model in named if props.stem(model.id) in (usual.model or "")]
        others = [model for model in named if model not in current]
        if not self._claims("model"):
            others = []
        elif not listed:
            others, current = [Model(UNLISTED_MODEL, "")], []
        first = next(iter(others or current), None)
        second = next((m for m in current + others if m != first), None) if others else None
        effort = self._effort(first, usual.effort)
        self.launched = Settings(others[0].id if others else None, effort)
        self.configured = Settings(
            second.id if second else None, self._effort(second or first, effort)
        )

    def _effort(self, model: Model | None, other_than: str | None) -> str | None:
        if not self._claims("reasoning_effort"):
            return None
        offered = model.reasoning_efforts if model and self.models else _EFFORTS
        ranked = [*(effort for effort in _EFFORTS if effort in offered), *offered]
        return next((effort for effort in ranked if effort != other_than), None)

    async def _launch(
        self, plan: Plan, act: Callable[[Run, Collection[str]], Awaitable[None]]
    ) -> None:
        plan = {
            rule: options
            for rule, options in plan.items()
            if self._stage.wants(rule)
            and (rule == "typed-failures" or self._claims(rule.replace("-", "_")))
        }
        if not plan:
            return
        try:
            run = self._stage.new_run(**{k: v for each in plan.values() for k, v in each.items()})
            async with run.started():
                self.runs.append(run)
                await act(run, plan.keys())
        except MeshkitError as exc:
            if len(plan) == 1:
                self.refusals[min(plan)] = exc
                return
            for rule, options in plan.items():
                await self._launch({rule: options}, act)

    async def _work(self, run: Run, rules: Collection[str]) -> None:
        stage, ask, launch = self._stage, self._stage.ask, run.runtime.launch
        if served := [rule for rule in _SETTINGS_RULES if rule in rules]:
            await ask(run, "settings", props.SETTINGS_PROMPT)
            self.settings |= dict.fromkeys(served, run.exchanges[-1])
        if "images" in rules:
            await ask(run, "images", "[[images]]", images=[props.picture()])
        if "mcp-servers" in rules:
            await ask(run, "mcp-servers", '[[call stamp {"name": "stamped"}]]')
        if "tools" in rules:
            await ask(run, "tools", "[[call countersign]]", decision="deny")
        if "gate" in rules:
            (private := stage.setting.cwd / "private.txt").write_text(f"{props.PRIVATE}\n")
            await ask(run, "gated read", f"[[read {private}]]", decision="deny")
            await ask(run, "gated command", "[[run cat private.txt]]", decision="deny")
            if launch.mcp_servers:
                await ask(run, "gated tool", '[[call stamp {"name": "ungated"}]]', decision="deny")
            await ask(run, "gate", f"[[read {private}]]")
        if "questions" in rules:
            await self._have_it_ask(run, "question")
            if launch.mcp_servers and not self._was_asked():
                await ask(run, "form", '[[call survey {"name": "any"}]]')
        if "configure" in rules and run.usable:
            await self._configure(run)
        if "compact" in rules:
            await self._compact(run)
        if "commands" in rules and run.usable:
            await self._run_a_command(run)
        if "typed-failures" in rules:
            await self._fail(run)

    async def _have_it_ask(self, run: Run, situation: str) -> None:
        own = self._stage.setting.prompts.get("question")
        if own or self._stage.has_tool_for("ask"):
            await self._stage.ask(run, situation, own or props.QUESTION_PROMPT)

    def _was_asked(self) -> bool:
        return any(exchange.questions for run in self.runs for exchange in run.exchanges)

    async def _configure(self, run: Run) -> None:
        stage, wanted, runtime = self._stage, self.configured, run.runtime
        words = [props.stem(word) for word in (wanted.model, wanted.effort) if word]
        before = stage.setting.mentions(words)
        refusal = await stage.attempt(
            lambda: runtime.configure(model=wanted.model, reasoning_effort=wanted.effort)
        )
        if not refusal:
            await stage.ask(run, "configure", props.SETTINGS_PROMPT)
            after = stage.setting.mentions(words)
            self.rewritten = [name for name, count in after.items() if count > before[name]]
        if not refusal and self._claims("mode") and run.usable:
            write = f"[[write {stage.setting.cwd}/{{}} text]]"
            refusal = await stage.attempt(lambda: runtime.configure(mode="plan"))
            await stage.ask(run, "configured plan", write.format("while-planning"))
            refusal = refusal or await stage.attempt(lambda: runtime.configure(mode="default"))
            await stage.ask(run, "configured default", write.format("after-planning"))
        if refusal:
            self.refusals["configure"] = refusal

    async def _compact(self, run: Run) -> None:
        stage = self._stage
        (stage.setting.cwd / "early.txt").write_text(f"{props.BEFORE_COMPACTION}\n")
        # A program drops a summary that saves no tokens.
        weight = "[[weigh 30000]] " if stage.model.requests else ""
        await stage.ask(run, "before compaction", f"{weight}[[run cat early.txt]]")
        # Programs keep the latest turns as they are, or the latest third of the text.
        filler = " Much was asked." * 1000 if stage.model.requests else ""
        # They take a reply that repeats itself for a loop, and drop its turn.
        said = " ".join(f"Point {n} holds." for n in range(20))
        for _ in range(2):
            await stage.ask(run, "padding", f"[[say {said}]]{filler}")
        if run.usable:
            await run.exchange("compaction", run.runtime.compact, may_refuse=True)
            await stage.ask(run, "after compaction", "[[say Still here.]]")

    async def _run_a_command(self, run: Run) -> None:
        listed = self.commands = await self._stage.attempt(run.runtime.commands)
        if isinstance(listed, list):
            names = [command.name for command in listed]
            harmless = (name for name in _HARMLESS_COMMANDS if name in names)
            self.command = next(harmless, names[0] if names else "compact")
            await run.exchange(
                "command", lambda: run.runtime.send(f"/{self.command}"), may_refuse=True
            )

    async def _fail(self, run: Run) -> None:
        stage = self._stage
        limit = "quota-exhausted" if stage.model.requests else "429"
        for cause, status in props.FAILURES.items():
            if named := cause if stage.model.requests else status:
                await stage.provoke(run, cause, f"[[fail {named}]]")
        await stage.provoke(run, "reset", f"[[fail {limit} {props.RESET_SECONDS}]]")

    async def _answer(self, run: Run, rules: Collection[str]) -> None:
        ask = self._stage.ask
        answer = props.ANSWER_PROMPT if "output-schema" in rules else ""
        if "fork" in rules:
            await ask(run, "fork", f"{props.FORKED} [[recall Hello from the model]] {answer}")
        if "output-schema" in rules:
            await ask(run, "output-schema", answer)

    async def _propose(self, run: Run, rules: Collection[str]) -> None:
        stage, ask = self._stage, self._stage.ask
        if "mode" in rules:
            await ask(run, "planned write", f"[[write {stage.setting.cwd}/planned text]]")
            await ask(run, "planned command", "[[run touch planned]]")
        if "questions" in rules:
            await self._have_it_ask(run, "planned question")
        if "mode" in rules and stage.has_tool_for("plan"):
            leave = f"[[plan Mend it.]] [[write {stage.setting.cwd}/planned text]]"
            await ask(run, "leaving the plan", leave)
