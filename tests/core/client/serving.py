"""A host in a process of its own, which can be ended and started again."""

import signal
from contextlib import ExitStack

from meshkit.client import SyncClient
from tests.host.hosting import in_process

TOKEN = "token-of-the-test"


class RestartableHost(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.home = folder / "monad"
        self._start()
        self._api.add_agent("demo", "demo")
        self._api.add_agent("confined", "demo", {"sandbox": "auto"})
        self._api.add_agent("puppet", "puppet")

    def _start(self):
        self.home.mkdir(exist_ok=True)
        (self.home / "operator.token").write_text(TOKEN)
        # A later start happens during a test, whose own HOME is another.
        env = {"HOME": str(self.home.parent)}
        self._api = self.enter_context(in_process(self.home, "--drain-timeout=0", env=env))
        self.url = self._api.url

    def restart(self, how=signal.SIGTERM):
        """It comes back on another port."""
        self._api.process.send_signal(how)
        self._api.process.wait()
        self._start()

    def subscribers(self):
        lines = self._api.get("/metrics").text.splitlines()
        return next(float(line.split()[1]) for line in lines if line.startswith("meshkit_subscr"))

    def client(self, **options):
        return SyncClient(self.url, token=TOKEN, **options)
