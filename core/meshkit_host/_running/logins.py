"""The sign-ins of this host."""

import time
from pathlib import Path

from anyio.to_thread import run_sync

from meshkit.hosting import Program
from meshkit.wire import Login, Profile
from meshkit_host._base.comparing import same_secret
from meshkit_host._base.errors import Elsewhere, LimitReached, RecordNotFound
from meshkit_host._base.settings import Settings
from meshkit_host._rules.agents.options import program_options
from meshkit_host._rules.agents.providers import Providers
from meshkit_host._running.cluster import Cluster
from meshkit_host._running.login_terminal import LoginTerminal
from meshkit_host._store.notifier import Notifier

MAX_LOGINS = 8


class Logins:
    def __init__(
        self, settings: Settings, cluster: Cluster, providers: Providers, notifier: Notifier
    ) -> None:
        self._cluster = cluster
        self._timeout = settings.login_timeout
        self._providers = providers
        self._notifier = notifier
        self._terminals: dict[str, LoginTerminal] = {}
        self._starting = 0

    async def start(self, agent: Profile) -> Login:
        """Start the sign-in of an agent's provider, outside the sandbox."""
        running = sum(terminal.running for terminal in self._terminals.values())
        if running + self._starting >= MAX_LOGINS:
            raise LimitReached(f"{MAX_LOGINS} sign-ins are running; stop one")
        self._starting += 1
        try:
            program = await run_sync(self._describe, agent)
            process = await program.start_sign_in()
        finally:
            self._starting -= 1
        terminal = LoginTerminal(
            self._cluster.id,
            agent,
            process,
            self._notifier,
            lambda: self._providers.auth_status(agent).state,
        )
        self._terminals[terminal.login.id] = terminal
        return terminal.login

    def attend(self, login_id: str, control_token: str) -> LoginTerminal:
        """Find one, and note that somebody still cares for it."""
        if (host_id := control_token.partition("-")[0]) in self._cluster.peers:
            raise Elsewhere(host_id)
        terminal = self._terminals.get(login_id)
        if terminal is None or not same_secret(control_token, terminal.login.control_token):
            raise RecordNotFound("there is no such sign-in; check the id and controlToken")
        terminal.attended_at = time.monotonic()
        return terminal

    async def drop_unattended(self) -> None:
        for terminal in list(self._terminals.values()):
            if time.monotonic() - terminal.attended_at > self._timeout:
                await terminal.stop()
                del self._terminals[terminal.login.id]

    async def stop_all(self) -> None:
        for terminal in list(self._terminals.values()):
            await terminal.stop()

    def _describe(self, agent: Profile) -> Program:
        adapter = self._providers.adapter(agent.provider)
        return Program.describe(adapter, **program_options(agent, str(Path.home())))
