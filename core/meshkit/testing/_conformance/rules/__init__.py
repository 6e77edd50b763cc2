"""The rules. Each is a function of the scenario that returns, or raises `Broken` or `Untried`.

Its docstring's first paragraph is the promise, and the second the usual cause of breaking it.
The rule that proves a feature or a control has its name.
"""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from msgspec.structs import replace

from meshkit.testing._conformance.report import Broken, RuleResult, Untried
from meshkit.testing._conformance.rules import (
    containment,
    controls,
    faults,
    features,
    history,
    losses,
    meanings,
    settings,
    turns,
)
from meshkit.testing._conformance.rules.agents_faults import advice_on
from meshkit.testing._conformance.scenario import Scenario


@dataclass(frozen=True)
class Rule:
    judge: Callable[[Scenario], None]

    @property
    def name(self) -> str:
        return self.judge.__name__.replace("_", "-")

    def apply(self, scenario: Scenario) -> RuleResult:
        try:
            if not scenario.started and self.judge is not turns.starts:
                raise (
                    Untried(f"the program didn't start: {scenario.start_error}".partition("\n")[0])
                    if scenario.start_error
                    else (scenario.unreached())
                )
            self.judge(scenario)
        except Broken as broken:
            result = self.result("failed", str(broken), broken.frames)
            unknown = scenario.setting.generic
            return replace(result, advice=advice_on(self.name)) if unknown else result
        except Untried as untried:
            return self.result("skipped", str(untried))
        return self.result("passed")

    def result(
        self,
        status: Literal["passed", "failed", "skipped"],
        detail: str = "",
        frames: tuple[str, ...] = (),
    ) -> RuleResult:
        text = inspect.getdoc(self.judge) or ""
        promise, _, advice = (" ".join(part.split()) for part in text.partition("\n\n"))
        doc = f"docs/conformance-rules.md#{self.name}"
        advice = advice if status == "failed" else ""
        return RuleResult(self.name, status, promise, doc, detail, advice, frames)


RULES = [
    Rule(judge)
    for judge in (
        turns.starts,
        turns.turns_end_once,
        turns.replies,
        turns.failures_are_errors,
        turns.tools_pair,
        turns.usage_counts_once,
        history.ids_are_stable,
        history.history_agrees,
        history.paging,
        controls.controls_as_claimed,
        controls.interrupt,
        controls.steer,
        controls.resize,
        controls.keys,
        controls.approvals,
        controls.resume,
        settings.model,
        settings.reasoning_effort,
        settings.instructions,
        settings.images,
        settings.output_schema,
        settings.models,
        settings.configure,
        features.mcp_servers,
        features.tools,
        features.gate,
        features.mode,
        features.fork,
        features.questions,
        features.compact,
        features.commands,
        meanings.tool_kinds,
        meanings.tool_commands,
        meanings.tool_paths,
        meanings.tool_diffs,
        meanings.result_text,
        meanings.checklists,
        meanings.typed_failures,
        meanings.live_usage,
        meanings.context_use,
        losses.retries_answer_once,
        losses.slash_is_text,
        losses.compacts,
        losses.mcp_failures_are_named,
        losses.nothing_unknown,
        losses.saved_transcripts,
        containment.roots_hold,
        containment.no_secret_leaks,
        containment.no_process_leaks,
        faults.any_split,
        faults.bad_records,
        faults.crash,
        faults.hang,
    )
]
