"""Noticing a prompt that is met with silence, when no caller is waiting in `send`."""

import anyio

from meshkit._base.tasks import Signal
from meshkit._journal.epoch import Epoch
from meshkit._runner.machine import Machine

_INTERVAL = 1.0


async def until_a_prompt_is_ignored(
    machine: Machine, epoch: Epoch, sending: Signal, timeout: float
) -> None:
    """Return once the provider has had a prompt for `timeout` seconds, and written nothing."""
    seen, since = None, 0.0
    while True:
        while not machine.sending:
            await sending.wait()
        await anyio.sleep(min(_INTERVAL, timeout))
        state = (machine.current, epoch.head)
        if state != seen or not machine.awaiting_start:
            seen, since = state, anyio.current_time()
        elif anyio.current_time() - since >= timeout:
            return
