"""Reading history through a provider's protocol, in a process that is stopped straight after."""

from __future__ import annotations

from typing import TYPE_CHECKING

import anyio.to_thread

from meshkit._adapting.adapter import Adapter
from meshkit._adapting.driver import overrides
from meshkit._base.ids import new_id
from meshkit._journal.epoch import Epoch
from meshkit._journal.sqlite import SqliteJournal
from meshkit._runner.options import prepare_launch
from meshkit._runner.provider_process import ProviderProcess

if TYPE_CHECKING:
    from meshkit._schema.launch import Launch


def can_replay(adapter: Adapter, launch: Launch) -> bool:
    return bool(launch.command) and overrides(adapter._driver(launch), "replay")


async def replay(adapter: Adapter, launch: Launch, conversation: str) -> Epoch:
    def prepare() -> Launch:
        if launch.scratch is not None:  # That of a runtime, so it has been prepared already.
            return launch
        return prepare_launch(adapter, cwd=launch.cwd, command=launch.command, env=launch.env)

    prepared = await anyio.to_thread.run_sync(prepare)
    replaying = prepared.model_copy(update={"resume": conversation, "fork": False})
    epoch = Epoch(SqliteJournal(), new_id("oep"))
    process = ProviderProcess(adapter, replaying, epoch, _replaying=True)
    await process.start()
    await process.stop()
    return epoch
