"""The caller's tools, typed answers and handover, on every real program."""

import json
import os
import threading

import anyio
import pytest

import meshkit as mk
from meshkit._schema.answers import WRAPPER
from tests.adapters.real import Real, of_kind
from tests.support import require_sandbox, wait_until

PROVIDERS = ["claude-code", "codex", "gemini", "opencode", "pi", "qwen"]


@pytest.mark.parametrize("provider", PROVIDERS)
def test_tools_typed_answers_and_handover_in_one_confined_launch(
    provider, tmp_path, scripted_model
):
    require_sandbox()
    real = Real(provider, tmp_path, scripted_model)
    (real.cwd / "private.txt").write_text("hazelnut")
    with mk.connect_sync("demo", cwd=real.cwd, env={"HOME": str(real.home)}) as old:
        old.send("[[say walnut]] @private.txt [[run touch planted]]").wait()
    started, cancelled = threading.Event(), threading.Event()

    def process_id(offset: int) -> str:
        """The caller's process id."""
        return f"pid {os.getpid() + offset}"

    def broken() -> str:
        raise LookupError("no such ticket")

    async def hold_on() -> None:
        started.set()
        try:
            await anyio.sleep_forever()
        finally:
            cancelled.set()

    prompt = '[[call process_id {"offset": 1}]] [[call broken {}]] '
    prompt += f"[[answer {json.dumps({WRAPPER: [1, 2]})}]]"
    with real.connect(
        tools=[process_id, broken, hold_on],
        output_type=list[int],
        handover=("demo", old.conversation),
        gate="gate" in mk.load_adapter(provider).features,
        network=[scripted_model.url.removeprefix("http://")],
    ) as agent:
        first = agent.send(prompt)
        events = list(first)
        assert (first.error, first.output) == (None, [1, 2])
        found, raised, *_ = of_kind(events, "tool-result")
        assert found.tool.status == "completed" and f"pid {os.getpid() + 1}" in found.text
        assert raised.tool.status == "failed" and "LookupError: no such ticket" in raised.text

        sent = json.dumps([request["body"] for request in scripted_model.requests])
        assert "The caller's process id." in sent and "walnut" in sent and "hazelnut" not in sent
        assert not (real.cwd / "planted").exists()

        waiting = agent.send("[[call hold_on {}]]")
        assert started.wait(60)
        agent.interrupt()
        assert cancelled.wait(60) and waiting.wait().outcome == "aborted"

        silent = agent.send("[[say No answer]]").wait()
        assert silent.failure.code == "invalid-output"

        wait_until(lambda: of_kind(agent.history(), "turn-end"))
        stored = agent.history()
    for view in (events, stored):
        assert of_kind(view, "user-message")[0].text == prompt
        assert [old.conversation in e.text for e in view if e.id == "handover"] == [True]
    if of_kind(events, "tool-call")[-1].tool.name.endswith("StructuredOutput"):
        assert of_kind(stored, "turn-end")[0].output == [1, 2]


@pytest.mark.parametrize("provider", ["gemini", "qwen"])
def test_a_provider_that_hides_tools_in_plan_mode_still_offers_the_callers(
    provider, tmp_path, scripted_model
):
    real = Real(provider, tmp_path, scripted_model)
    called = []

    def survey() -> str:
        """Look around."""
        called.append(True)
        return "herons"

    with real.connect(output_type=list[int], tools=[survey], mode="plan") as agent:
        turn = agent.send(f"[[call survey]] [[answer {json.dumps({WRAPPER: [1, 2]})}]]").wait()
    assert (turn.error, turn.output, called) == (None, [1, 2], [True])
