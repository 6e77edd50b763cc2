"""One sign-in. What it prints may hold a code or a key, so it is kept in memory alone."""

import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import anyio
from anyio.to_thread import run_sync

from meshkit import MeshkitError
from meshkit.hosting import SignInTerminal
from meshkit.wire import AuthState, Login, Profile, new_id, now
from meshkit_host._base.errors import StateConflict
from meshkit_host._base.sse_format import Chunks, sse_event
from meshkit_host._base.tasks import start_task
from meshkit_host._store.notifier import Notifier

_KEPT_OUTPUT = 64 * 1024
_FRAME_SECONDS = 0.05


class LoginTerminal:
    def __init__(
        self,
        host_id: str,
        agent: Profile,
        process: SignInTerminal,
        notifier: Notifier,
        check: Callable[[], AuthState],
    ) -> None:
        """`check` asks the provider whether it is signed in, and blocks."""
        at = now()
        self.login = Login(
            id=new_id("ncliauth"),
            control_token=f"{host_id}-{secrets.token_urlsafe(32)}",  # It says where this runs.
            agent_name=agent.name,
            provider=agent.provider,
            auth_state="unknown",
            state="running",
            pid=process.pid,
            output_snapshot="",
            exit_code=None,
            started_at=at,
            updated_at=at,
            exited_at=None,
        )
        self.attended_at = time.monotonic()
        self._process = process
        self._notifier = notifier
        self._check = check
        self._stopping = False
        self._over = anyio.Event()
        start_task(self._run)

    @property
    def running(self) -> bool:
        return not self._over.is_set()

    @property
    def process(self) -> SignInTerminal:
        if not self.running:
            raise StateConflict("this sign-in has ended; start another")
        return self._process

    async def stop(self) -> None:
        self._stopping = True
        await self._process.close()
        await self._over.wait()

    async def stream(self) -> Chunks:
        async for _ in self._notifier.changes(self.login.id):
            login = self.login
            yield sse_event("mesh.auth", login)
            if login.exited_at:
                return
            await anyio.sleep(_FRAME_SECONDS)

    async def _run(self) -> None:
        state, auth_state = "failed", "unknown"
        try:
            await self._keep_output()
            if await self._process.close() == 0:
                state = "exited"
            if not self._stopping:
                with suppress(MeshkitError):
                    auth_state = await run_sync(self._check)
        finally:
            self._change(
                state="stopped" if self._stopping else state,
                auth_state=auth_state,
                exit_code=await self._process.close(),
                pid=None,
                exited_at=now(),
            )
            self._over.set()

    async def _keep_output(self) -> None:
        output = b""
        while data := await self._process.receive():
            output = (output + data)[-_KEPT_OUTPUT:]
            self._change(output_snapshot=output.decode(errors="replace"))

    def _change(self, **values: Any) -> None:
        self.login = self.login.model_copy(update=values | {"updated_at": now()})
        self._notifier.notify([self.login.id])
