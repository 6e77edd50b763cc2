"""Running a real program to record it."""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, Unpack

from meshkit._adapting.adapter import load_adapter
from meshkit._base.ids import new_id
from meshkit._journal.epoch import Epoch
from meshkit._journal.sqlite import SqliteJournal
from meshkit._reading.turn import Turn, TurnReader
from meshkit._runner.approvals import ApprovalPolicy
from meshkit._runner.options import prepare_launch
from meshkit._runner.questions import QuestionPolicy
from meshkit._schema.options import Options
from meshkit.testing._recording.files import as_recording
from meshkit.testing._recording.tape import Started, TapedRuntime

_OPTIONS = {"model": "model", "effort": "reasoning_effort", "mode": "mode"}
_SETTING = re.compile(rf"/({'|'.join(_OPTIONS)}) +(\S+)")


async def record_run(
    provider: str,
    prompts: Sequence[str],
    file: Path,
    *,
    approvals: ApprovalPolicy,
    secrets: Iterable[str],
    on_turn: Callable[[Turn], None],
    questions: QuestionPolicy = None,
    **options: Unpack[Options],
) -> None:
    """Send each prompt to a real program, and keep the run in `file` for `replay`.

    `/model NAME`, `/effort LEVEL`, `/mode MODE` and `/compact` use those controls, where offered.
    Once the program has started, the file is written however the run ends: faults matter most.
    """
    adapter = load_adapter(provider)
    launch = prepare_launch(adapter, **options)
    with closing(SqliteJournal()) as journal:
        runtime = TapedRuntime(
            adapter, launch, Epoch(journal, new_id("oep")), approvals=approvals, questions=questions
        )
        try:
            await runtime.start()
            for prompt in prompts:
                if (setting := _SETTING.fullmatch(prompt)) and "configure" in runtime.controls:
                    given: dict[str, Any] = {_OPTIONS[setting[1]]: setting[2]}
                    await runtime.configure(**given)
                else:
                    on_turn(await _whole_turn(runtime, prompt))
        finally:
            await runtime.stop()
            if any(isinstance(step, Started) for step in runtime.tape):
                file.write_text(as_recording(runtime, secrets), encoding="utf-8")


async def _whole_turn(runtime: TapedRuntime, prompt: str) -> Turn:
    compacts = prompt == "/compact" and "compact" in runtime.controls
    state = await (runtime.compact() if compacts else runtime.send(prompt))
    return await Turn(lambda: TurnReader(runtime.epoch, state)).wait()
