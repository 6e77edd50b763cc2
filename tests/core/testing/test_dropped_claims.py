"""An adapter that claims a feature and drops it, or gets a meaning wrong, is caught by that rule.

Each case spoils the demo's adapter, which keeps every rule. Pi's shows the same for a program that
talks to the scripted model.
"""

import dataclasses
import json
from datetime import timedelta

import msgspec
import pytest

import meshkit as mk
from meshkit.testing import check_adapter
from meshkit_adapters import demo, pi
from meshkit_adapters.demo._driver import DemoDriver
from tests.support import provider_path

CASES = []
ON_A_REAL_PROGRAM = ("model", "reasoning-effort", "instructions", "images")


def spoiled(adapter, **hooks):
    """Return the adapter of this module, with other functions for some hooks."""
    own = {name: hook for name, hook in vars(adapter).items() if name.startswith("meshkit_")}
    own |= {name: mk.hookimpl(hook) for name, hook in hooks.items()}
    plugin = type("Spoiled", (), {name: staticmethod(hook) for name, hook in own.items()})
    return mk.Adapter(adapter.__name__.rpartition(".")[2], plugin())


def without(adapter, **options):
    def make_driver(launch):
        return adapter.meshkit_driver(launch.model_copy(update=options))

    return spoiled(adapter, meshkit_driver=make_driver)


def case(rule, says, adapter, name):
    CASES.append(pytest.param(rule, says, adapter, id=f"{rule}-{name}"))


def driver_breaks(rule, says):
    def register(driver):
        case(
            rule, says, spoiled(demo, meshkit_driver=lambda launch: driver(launch)), driver.__name__
        )
        return driver

    return register


def projector_breaks(rule, says, kind):
    """Registers a function that changes each live part of this kind."""

    def register(change):
        def project(frame):
            return [change(p) if isinstance(p, kind) else p for p in demo.project(frame)]

        case(rule, says, spoiled(demo, meshkit_projector=lambda: project), change.__name__)
        return change

    return register


def effects_break(rule, says, kind):
    """Registers a function that changes each effect of this kind that a notification causes."""

    def register(change):
        class Changing(DemoDriver):
            def on_notification(self, method, params):
                for effect in super().on_notification(method, params) or ():
                    yield change(effect) if isinstance(effect, kind) else effect

        case(
            rule,
            says,
            spoiled(demo, meshkit_driver=lambda launch: Changing(launch)),
            change.__name__,
        )
        return change

    return register


def changed(value, **fields):
    replace = dataclasses.replace if dataclasses.is_dataclass(value) else msgspec.structs.replace
    return replace(value, **fields)


for rule, says, options in [
    ("model", "was chosen, and", {"model": None}),
    ("reasoning-effort", "'high' was chosen", {"reasoning_effort": None}),
    ("instructions", "wasn't sent the instructions", {"instructions": None}),
    ("output-schema", "output", {"output_schema": None}),
    ("mcp-servers", "never ran", {"mcp_servers": {}}),
    ("tools", "never ran", {"mcp_servers": {}}),
    ("gate", "the gated read ran without asking", {"gate": False}),
    ("mode", "written in plan mode", {"mode": "default"}),
    ("fork", "no ref of its own", {"fork": False}),
    ("fork", "lost the earlier turns", {"fork": False, "resume": None}),
]:
    case(rule, says, without(demo, **options), f"without-{'-'.join(options)}")


@driver_breaks("gate", "the gated read ran though it was denied")
class AsksAndThenAllowsReads(DemoDriver):
    def _approve(self, params):
        answer = yield from super()._approve(params)
        return answer | {"allowed": answer["allowed"] or params["routine"]}


@driver_breaks("questions", "the caller never got it")
class AnswersByItself(DemoDriver):
    def _ask(self, params):
        yield from ()
        return {"answer": params["options"][-1]}

    def on_request(self, method, params):
        return None if method == "form" else super().on_request(method, params)


@driver_breaks("questions", "didn't reach the model")
class GivesTheFirstOption(DemoDriver):
    def _ask(self, params):
        yield from super()._ask(params)
        return {"answer": params["options"][0]}


@driver_breaks("models", "listed as []")
class ListsNoModels(DemoDriver):
    def list_models(self):
        return (yield from super().list_models())[:0]


@driver_breaks("configure", "was chosen, and")
class KeepsItsModel(DemoDriver):
    def reconfigure(self, *, model=None, **settings):
        return super().reconfigure(**settings)


@driver_breaks("configure", "after a change to plan mode")
class KeepsItsMode(DemoDriver):
    def reconfigure(self, *, mode=None, **settings):
        return super().reconfigure(**settings)


@driver_breaks("compact", "with no compaction")
class CompactsNothing(DemoDriver):
    def compact(self):
        return mk.TurnStarted(), mk.TurnEnded()


@driver_breaks("compact", "the context went from")
class OnlySaysThatItCompacted(DemoDriver):
    def compact(self):
        return mk.TurnStarted(), mk.Compaction("made-up"), mk.TurnEnded()


@driver_breaks("commands", "yet /compact is one")
class ListsNoCommands(DemoDriver):
    def list_commands(self):
        return (yield from super().list_commands())[:0]


@driver_breaks("tool-kinds", "is said to change nothing")
@driver_breaks("approvals", "is said to change nothing")
class VouchesForEveryTool(DemoDriver):
    def _approve(self, params):
        answer = yield mk.AskApproval(params["call"], params["summary"], writes=False)
        return {"allowed": answer == "allow", "reason": None}


@projector_breaks("tool-kinds", "the delete call has the kind 'read'", mk.ToolCall)
@projector_breaks("history-agrees", "'read' live, 'delete' stored", mk.ToolCall)
def takes_a_delete_for_a_read(call):
    return changed(call, kind="read") if call.kind == "delete" else call


@projector_breaks("tool-commands", "is shown as", mk.ToolCall)
def keeps_the_wrapper(call):
    return changed(call, command=call.command and f"sh -c {call.command!r}")


@projector_breaks("tool-paths", "the move of source.txt to target.txt names", mk.ToolCall)
def gives_one_end_of_a_move(call):
    return changed(call, changes=[changed(each, to=None) for each in call.changes or ()])


@projector_breaks("tool-diffs", "the edit did", mk.ToolCall)
@projector_breaks("history-agrees", "the diff of", mk.ToolCall)
def gives_no_diffs(call):
    return changed(call, changes=[changed(each, diff="") for each in call.changes or ()])


@projector_breaks("result-text", "and its text is", mk.ToolResult)
def gives_json_for_text(result):
    return changed(result, text=json.dumps({"output": result.output}))


@projector_breaks("checklists", "the list is", mk.Checklist)
@projector_breaks("history-agrees", "the latest checklist", mk.Checklist)
def leaves_every_item_pending(checklist):
    return changed(checklist, items=[changed(item, status="pending") for item in checklist.items])


@effects_break("typed-failures", "overloaded is reported as rate-limited", mk.TurnEnded)
@effects_break("history-agrees", "the code of", mk.TurnEnded)
def calls_every_failure_a_rate_limit(end):
    return changed(end, code="rate-limited") if end.outcome == "error" else end


@effects_break("typed-failures", "resets in 3600 s is said to", mk.TurnEnded)
def takes_the_wrong_time_zone(end):
    return changed(end, retry_at=end.retry_at and end.retry_at + timedelta(hours=1))


@effects_break("live-usage", "the turn counted 100", mk.Spending)
def counts_the_last_request_alone(spending):
    return changed(spending, usage=mk.Usage(110, 100, 10))


@effects_break("context-use", "and the context is", mk.ContextUse)
def swaps_used_and_size(context):
    return mk.ContextUse(context.size, context.used)


@pytest.mark.slow
@pytest.mark.parametrize(("rule", "says", "adapter"), CASES)
def test_the_rule_catches_it(rule, says, adapter):
    result = check_adapter(adapter, rules=[rule])[rule]
    assert result.status == "failed", result
    assert says in result.detail


@pytest.mark.slow
def test_a_real_program_is_judged_by_what_its_model_was_sent(monkeypatch):
    monkeypatch.setenv("PATH", provider_path("pi"))

    def make_driver(launch):
        dropped = {"model": None, "reasoning_effort": None, "instructions": None}
        driver = pi.meshkit_driver(launch.model_copy(update=dropped))
        send = driver.send_with_images
        driver.send_with_images = lambda text, images: send(text, ())
        return driver

    dropping = spoiled(pi, meshkit_driver=make_driver)
    report = check_adapter(dropping, rules=ON_A_REAL_PROGRAM)
    assert [result.status for result in report.results] == ["failed"] * 4
    assert "the picture 0 times" in report["images"].detail
    assert "'scripted' was asked" in report["model"].detail
