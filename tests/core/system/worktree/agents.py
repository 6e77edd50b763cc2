"""A shell in the sandbox, under the checks that a runtime makes."""

import contextlib
import json
import os
import subprocess
import sys

import anyio

from meshkit._schema.launch import Launch
from meshkit._system.worktree import Guard
from tests.core.system.processes import make_launch, read_until, running, shell

_SHELL = 'while read -r script; do (set -e; eval "$script") 2>&1 </dev/null; echo "<$?>done"; done'


class Agent:
    def __init__(self, guard, process, opening):
        self.guard, self.process, self.opening = guard, process, opening
        self.output = ""
        self.closing = None

    async def run(self, script):
        """Run a script that must succeed, with no check around it."""
        lines = filter(None, map(str.strip, script.splitlines()))
        await self.process.send("; ".join(lines).encode() + b"\n")
        self.output, _, code = (await read_until(self.process, b">done\n")).decode().rpartition("<")
        assert code == "0>done\n", self.output
        return self.output

    async def turn(self, script):
        """The texts of the turn's notices."""
        notices = await self.guard.begin_turn()
        await self.run(script)
        return texts(notices + await self.guard.end_turn())


def texts(notices):
    return [notice.text for notice in notices]


@contextlib.asynccontextmanager
async def agent_in(cwd, **fields):
    guard = Guard()
    launch = cwd if isinstance(cwd, Launch) else make_launch(cwd, confined=True, **fields)
    launch, opening = await guard.open(launch)
    try:
        async with running(launch, shell(_SHELL)) as process:
            await guard.started(process.pid)
            yield (agent := Agent(guard, process, texts(opening)))
    finally:
        closing = texts(await guard.close())
    agent.closing = closing


def outside(cwd, script):
    done = subprocess.run(["sh", "-ec", script], cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def elsewhere(cwd, *scripts, prefix=(), **fields):
    """Run turns in another process, and return their notices. "crash SCRIPT" dies mid-turn."""
    launch = make_launch(cwd, confined=True, **fields).model_dump_json()
    command = [*prefix, sys.executable, "-m", __name__, launch, *scripts]
    done = subprocess.run(command, capture_output=True, text=True)
    assert not done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


async def _main(launch, *scripts):
    async with agent_in(Launch.model_validate_json(launch)) as agent:
        for script in scripts:
            if script.startswith("crash "):
                await agent.guard.begin_turn()
                await agent.run(script.removeprefix("crash "))
                os._exit(1)
            print(json.dumps(await agent.turn(script)), flush=True)


if __name__ == "__main__":
    anyio.run(_main, *sys.argv[1:])
