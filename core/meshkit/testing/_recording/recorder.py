"""Running a real program to record it."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Unpack

from meshkit._adapting.adapter import load_adapter
from meshkit._base.ids import new_id
from meshkit._journal.epoch import Epoch
from meshkit._journal.sqlite import SqliteJournal
from meshkit._reading.turn import Turn, TurnReader
from meshkit._runner.approvals import ApprovalPolicy
from meshkit._runner.options import Options, prepare_launch
from meshkit.testing._recording.files import as_recording
from meshkit.testing._recording.tape import Started, TapedRuntime


async def record_run(
    provider: str,
    prompts: Sequence[str],
    file: Path,
    *,
    approvals: ApprovalPolicy,
    secrets: Iterable[str],
    on_turn: Callable[[Turn], None],
    **options: Unpack[Options],
) -> None:
    """Send each prompt to a real program, and keep the run in `file` for `replay`.

    Once the program has started, the file is written however the run ends: faults matter most.
    """
    adapter = load_adapter(provider)
    launch = prepare_launch(adapter, **options)
    with closing(SqliteJournal()) as journal:
        runtime = TapedRuntime(adapter, launch, Epoch(journal, new_id("oep")), approvals=approvals)
        try:
            await runtime.start()
            for prompt in prompts:
                on_turn(await _whole_turn(runtime, prompt))
        finally:
            await runtime.stop()
            if any(isinstance(step, Started) for step in runtime.tape):
                file.write_text(as_recording(runtime, secrets), encoding="utf-8")


async def _whole_turn(runtime: TapedRuntime, prompt: str) -> Turn:
    state = await runtime.send(prompt)
    return await Turn(lambda: TurnReader(runtime.epoch, state)).wait()
