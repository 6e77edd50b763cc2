"""Two host processes on one database, with a team and a standalone runtime at work on them."""

import sys
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil

from tests.host.hosting import in_process
from tests.host.teams import Team
from tests.postgres import Postgres, name_in

LEASE = 4
WITNESS = [sys.executable, "-I", "-S", str(Path(__file__).with_name("witness.py"))]


class Site:
    def __init__(self, home):
        self.home, self.workspace = home, home.parent / "workspace"
        self.postgres = Postgres(disk_mib=256)
        self.url = self.postgres.new_database()
        self.hosts = [None, None]
        self.seen = set()
        """Every process that a host was ever seen to have started."""
        self._stacks = [ExitStack(), ExitStack()]

    def open(self):
        for index in range(2):
            self.start_host(index)
        api = self.hosts[0]
        self.team = Team(api, cwd=str(self.workspace))
        self.members = {}
        for name, sandbox in (("ada", "off"), ("bob", "auto"), ("solo", "off")):
            program = {"command": WITNESS[0], "args": [*WITNESS[1:], name]}
            api.add_agent(name, settings={"sandbox": sandbox}, **program)
        for name in ("ada", "bob"):
            body = {"type": "mesh-agent", "name": name}
            self.members[api.ok("POST", f"{self.team.path}/members", body)["member"]["id"]] = name
        self.solo = self.hosts[1].start("solo")

    def start_host(self, index):
        self._stacks[index].close()
        arguments = ["--database", self.url, "--lease", str(LEASE), "--log-level", "warning"]
        serving = in_process(self.home, *arguments, "--drain-timeout", "2", log=f"{index}.log")
        self.hosts[index] = self._stacks[index].enter_context(serving)

    def processes_of(self, index):
        with suppress(psutil.NoSuchProcess):
            found = psutil.Process(self.hosts[index].process.pid).children(recursive=True)
            self.seen.update(found)
            return found
        return []

    def providers_of(self, index):
        found = []
        for process in self.processes_of(index):
            with suppress(psutil.Error):
                if process.cmdline()[: len(WITNESS)] == WITNESS:
                    found.append(process)
        return found

    def query(self, statement):
        return self.postgres.administer(statement, name_in(self.url))

    def ledger(self, name):
        path = self.workspace / name
        return path.read_text().splitlines() if path.exists() else []

    def close(self):
        for stack in self._stacks:
            stack.close()
        self.postgres.close()
