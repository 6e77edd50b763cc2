import os
import shlex
import sys

import pytest

import meshkit as mk
from tests.host.cli.commands import finish, install_package, json_lines, meshkit, on_terminal

DEMO_CONTROLS = ["commands", "compact", "configure", "interrupt", "models", "steer"]
ADAPTER = """
import meshkit as mk
print("chatter on import")

@mk.hookimpl
def meshkit_provider():
    return mk.Provider({})

@mk.hookimpl
def meshkit_driver(launch):
    return mk.Driver(launch)
"""
SIGN_IN = """
import os, sys
print("terminal:", sys.stdin.isatty(), os.get_terminal_size().columns, sys.argv[1:])
sys.exit(input("Code: ") != "right" if "--login" in sys.argv else 0)
"""
SIGN_IN_COMMAND = ["--command", shlex.join([sys.executable, "-c", SIGN_IN])]


def install_adapter(packages, package, provider, source):
    install_package(packages, package, f"[meshkit.adapters]\n{provider} = {package}\n", source)


def test_each_provider_is_described():
    found = {entry["name"]: entry for entry in json_lines(meshkit("providers", "--json"))}
    assert sorted(found) == mk.provider_names()
    demo, codex = found["demo"], found["codex"]
    assert (demo["installed"], demo["version"]) == (True, "1.0")
    assert (demo["signIn"]["state"], demo["controls"]) == ("authenticated", DEMO_CONTROLS)
    assert demo["roots"] == ("enforced" if mk.sandbox_status().enforced else "advisory")
    assert (codex["state"], codex["version"]) == ("missing", None)
    assert "@openai/codex" in codex["installHint"]


def test_without_bubblewrap_roots_are_advisory_with_the_remedy():
    table = meshkit("providers", "demo", env=os.environ | {"PATH": "/nowhere"}).stdout
    assert (
        " ".join(table.splitlines()[1].split())
        == f"demo installed 1.0 signed in {', '.join(DEMO_CONTROLS)} advisory"
    )
    assert "Roots are advisory" in table


@pytest.mark.slow
def test_broken_plugins_are_listed_with_their_causes_and_harm_no_other(packages):
    install_adapter(packages, "raising", "raising", "raise SystemExit('no \\x1b[2J luck')")
    install_adapter(packages, "future", "future", ADAPTER.format("hook_version=99"))
    for package, provider in [("first", "twin"), ("second", "twin"), ("impostor", "demo")]:
        install_adapter(packages, package, provider, ADAPTER.format(""))

    found = json_lines(meshkit("providers", "--json"))
    causes = {entry["name"]: entry["error"] for entry in found if entry["state"] == "broken"}
    assert causes.keys() == {"raising", "future", "twin", "demo"}
    assert "hook version 99" in causes["future"]
    assert "first and second" in causes["twin"]
    assert "impostor" in causes["demo"]
    assert next(entry for entry in found if entry["name"] == "demo")["state"] == "installed"
    assert r"SystemExit: no \x1b[2J luck" in meshkit("providers").stdout
    assert meshkit("run", "demo", "[[say fine]]").stdout == "fine\n"
    assert "can't be imported" in meshkit("run", "raising", "hi", code=2).stderr


def test_programs_are_asked_at_the_same_time(packages):
    for ours, theirs in ("ab", "ba"):
        meet = f"touch {ours}; until [ -e {theirs} ]; do sleep 0.05; done; echo met"
        install_adapter(packages, ours, ours, ADAPTER.format(f"command=['sh', '-c', {meet!r}]"))
    found = json_lines(meshkit("providers", "a", "b", "--json"))
    assert [entry["version"] for entry in found] == ["met", "met"]


def test_login_lends_the_terminal_to_the_providers_own_sign_in():
    with on_terminal("login", "demo", *SIGN_IN_COMMAND) as child:
        child.expect_exact("terminal: True 100 ['--login']")
        child.expect("Code: ")
        child.sendline("right")
        assert "demo: signed in" in finish(child)


def test_ctrl_c_ends_a_sign_in():
    with on_terminal("login", "demo", "--command", "sh -c 'echo waiting; exec sleep 600'") as child:
        child.expect("waiting")
        child.sendintr()
        finish(child, 130)


def test_login_has_a_pty_even_in_a_pipe_and_reports_a_failure():
    done = meshkit("login", "demo", *SIGN_IN_COMMAND, stdin=b"wrong\n", code=1)
    assert "terminal: True" in done.stderr
    assert "sign-in ended with code 1" in done.stderr


def test_login_is_refused_where_there_is_none():
    assert "has no sign-in" in meshkit("login", "terminal", code=2).stderr
