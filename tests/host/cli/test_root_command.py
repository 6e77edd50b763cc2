import importlib.metadata
import os
import subprocess
from pathlib import Path

import pytest

from meshkit_host.cli import main
from meshkit_host.cli._commands import built_in_commands
from tests.host.cli.commands import MESHKIT, install_package, meshkit

PLUGIN = """
import typer
from meshkit_host.cli import CommandError, print_text

group = typer.Typer()

@group.command()
def greet(name: str):
    print_text(f"Hello {name}")

def refuse():
    raise CommandError("not \\x1b[2J today")
"""


def test_the_version_is_the_installed_one():
    assert meshkit("--version").stdout == f"meshkit {importlib.metadata.version('meshkit')}\n"


def test_help_lists_every_command():
    listed = {line.split()[0] for line in meshkit("--help").stdout.splitlines() if line}
    assert listed >= built_in_commands().keys()


@pytest.mark.parametrize("name", built_in_commands())
def test_every_command_loads_and_has_help(name, capsys):
    assert main([name, "--help"]) == 0
    assert capsys.readouterr().out.startswith(f"Usage: meshkit {name}")


@pytest.mark.parametrize(
    ("arguments", "also_unused"),
    [(["--help"], {"pydantic", "msgspec", "anyio"}), (["run", "demo", "[[say hi]]"], set())],
)
def test_no_web_stack_is_imported(arguments, also_unused):
    timings = meshkit(*arguments, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    imported = {line.rpartition("|")[2].strip() for line in timings.splitlines()}
    assert "typer" in imported
    assert not imported & {"fastapi", "starlette", "uvicorn", "sqlalchemy", "httpx", *also_unused}


def test_a_mistyped_command_gets_a_suggestion():
    assert "Did you mean 'history'?" in meshkit("histroy", code=2).stderr


def test_plugins_add_commands_but_replace_none(packages):
    offers = "[meshkit.commands]\nextra = extra:group\nrefuse = extra:refuse\nrun = extra:refuse\n"
    install_package(packages, "extra", offers, PLUGIN)
    install_package(packages, "faulty", "[meshkit.commands]\nfaulty = faulty:x\n", "1 / 0")

    assert "From extra." in meshkit("--help").stdout
    assert meshkit("extra", "greet", "[b]you").stdout == "Hello [b]you\n"
    assert "greet" in meshkit("extra", code=2).stderr
    assert meshkit("refuse", code=1).stderr == "error: not \\x1b[2J today\n"
    assert "ZeroDivisionError" in meshkit("faulty", code=2).stderr
    assert "PROVIDER" in meshkit("run", "--help").stdout


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_gives_one_message():
    with Path("/dev/full").open("w") as full:
        done = subprocess.run([MESHKIT, "--version"], stdout=full, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (1, b"error: No space left on device\n")
