"""Starting real programs through the process layer, and finding what is left of them."""

import contextlib
import subprocess
import sys
from pathlib import Path

import anyio
import psutil
import pytest

from meshkit._schema.launch import Launch
from meshkit._system.process import filter_environment, spawn
from tests.support import require_sandbox

BACKENDS = [
    pytest.param("asyncio", id="asyncio"),
    pytest.param(("asyncio", {"use_uvloop": True}), id="uvloop"),
    pytest.param("trio", id="trio"),
]
on_every_loop = pytest.mark.parametrize("anyio_backend", BACKENDS)
in_both_modes = pytest.mark.parametrize("confined", [False, True], ids=["plain", "confined"])

_HOST = """
import sys, anyio
from meshkit._schema.launch import Launch
from meshkit._system.process import make_scratch, remove_scratch, spawn

async def main():
    launch = Launch.model_validate_json(sys.argv[1]).model_copy(update={"scratch": make_scratch()})
    process = await spawn(launch, sys.argv[3:], {}, terminal=sys.argv[2] == "True")
    while data := await process.receive():
        print(data.decode(), end="", flush=True)
    code = await process.close()
    remove_scratch(launch.scratch)
    sys.exit(code)

anyio.run(main)
"""


def make_launch(cwd, *, confined=False, **fields):
    if confined:
        require_sandbox()
    fields.setdefault("env", filter_environment([], {}))
    return Launch(provider="test", cwd=cwd, confined=confined, **fields)


def python(code):
    return [sys.executable, "-S", "-u", "-c", code]


def shell(script):
    return ["sh", "-c", script]


@contextlib.asynccontextmanager
async def running(launch, argv, *, env=None, terminal=False):
    process = await spawn(launch, argv, env or {}, terminal=terminal)
    try:
        yield process
    finally:
        await process.close(grace=0)


async def read_all(process):
    chunks = []
    while data := await process.receive():
        chunks.append(data)
    return b"".join(chunks)


async def read_until(process, marker):
    seen = b""
    while marker not in seen:
        data = await process.receive()
        assert data, f"the output ended after {seen!r}; stderr: {process.stderr_tail}"
        seen += data
    return seen


def run(launch, script):
    """Run a shell script to its end."""

    async def main():
        async with running(launch, shell(script)) as process:
            stdout = (await read_all(process)).decode()
            code = await process.wait()
            return subprocess.CompletedProcess(script, code, stdout, process.stderr_tail)

    return anyio.run(main)


def output(launch, script):
    result = run(launch, f"set -e\n{script}")
    assert result.returncode == 0, result.stderr
    return result.stdout


@contextlib.contextmanager
def host(launch, argv, *, terminal=False, prefix=()):
    """Another Python process that runs the program and prints its output."""
    command = [*prefix, sys.executable, "-c", _HOST, launch.model_dump_json(), str(terminal), *argv]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def working_in(folder: Path):
    """The live processes whose working directory is `folder`."""
    return [p for p in psutil.process_iter(["cwd"]) if p.info["cwd"] == str(folder)]
