"""Two host processes on one database, with a team and a standalone runtime at work on them."""

import shutil
import struct
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil

from tests.host.hosting import in_process
from tests.host.teams import Team
from tests.postgres import Postgres, name_in

LEASE = 4
_HERE = Path(__file__).parent
WITNESS = [sys.executable, "-I", "-S", str(_HERE / "witness.py")]


class Site:
    def __init__(self, home, *, disk_mib):
        self.home, self.workspace = home, home.parent / "workspace"
        self.postgres = Postgres(disk_mib=disk_mib)
        self.url = self.postgres.new_database()
        self.hosts = [None, None]
        self.seen = set()
        """Every process that a host was ever seen to have started."""
        self._stacks = [ExitStack(), ExitStack()]
        self._clock = home.parent / "plugins" / "clock"  # That folder is on the hosts' path.

    def open(self):
        self._clock.parent.mkdir(exist_ok=True)
        self._clock.write_bytes(struct.pack("q", 0))
        shutil.copy(_HERE / "stepped_clock.py", self._clock.with_name("sitecustomize.py"))
        for index in range(2):
            self.start_host(index)
        api = self.hosts[0]
        self.team = Team(api, cwd=str(self.workspace))
        self.members = {}
        for name, sandbox in (("ada", "off"), ("bob", "auto"), ("solo", "off")):
            program = {"command": WITNESS[0], "args": [*WITNESS[1:], name]}
            api.add_agent(name, settings={"sandbox": sandbox, "approvals": "all"}, **program)
        for name in ("ada", "bob"):
            body = {"type": "mesh-agent", "name": name}
            self.members[api.ok("POST", f"{self.team.path}/members", body)["member"]["id"]] = name
        self.solo = self.hosts[1].start("solo")

    def start_host(self, index):
        self._stacks[index].close()
        arguments = ["--database", self.url, "--lease", str(LEASE), "--log-level", "warning"]
        serving = in_process(self.home, *arguments, "--drain-timeout", "2", log=f"{index}.log")
        self.hosts[index] = self._stacks[index].enter_context(serving)

    def step_clock(self, seconds):
        """Move both hosts' time of day, and return how far it now is from the true one."""
        with self._clock.open("r+b") as file:
            offset = struct.unpack("q", file.read())[0] + seconds
            file.seek(0)
            file.write(struct.pack("q", offset))
        return offset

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
