"""`meshkit demo`."""

import json
import re
import signal
from pathlib import Path

import pytest

from meshkit.client import SyncClient
from tests.host.cli.commands import install_package, meshkit
from tests.host.cli.team.driving import eventually, in_background, read_until, record

PLUGIN = """
from meshkit_host.plugins import hookimpl

@hookimpl
async def meshkit_sign_in_link(url):
    return url + "/from-a-plugin"
"""


@pytest.mark.slow
def test_the_sample_team_really_works_and_leaves_nothing_behind(packages, tmp_path, monkeypatch):
    install_package(packages, "linker", "[meshkit.plugins]\nlinker = linker", PLUGIN)
    monkeypatch.setenv("MONAD_HOME", str(tmp_path / "own"))
    monkeypatch.setenv("MESHKIT_DATABASE", "the demo must not use this")
    before = set(Path.home().rglob("*"))
    with in_background("demo") as demo, in_background("demo", "--json") as second:
        advice = read_until(demo.stderr, "Ctrl-C")
        other = json.loads(second.stdout.readline())
        second.send_signal(signal.SIGHUP)
        assert second.wait() == 0
        assert f"{other['url']}/from-a-plugin" in other["links"]
        assert not Path(other["home"]).parent.exists()

        home = Path(re.search(r"export MONAD_HOME=(\S+)", advice)[1])
        monkeypatch.setenv("MONAD_HOME", str(home))
        status = record("status", "shop/prices")
        assert status["members"][1]["health"] == "needs approval"
        assert [t["status"] for t in status["tasks"]] == ["completed", "in_progress", "pending"]
        prices = Path(status["session"]["cwd"], "prices.csv")
        assert "coffee,-3.20" in prices.read_text()
        assert next(home.rglob("findings.txt")).read_text() == "3:coffee,-3.20\n"

        meshkit("approve", status["approvals"][0]["id"])
        with SyncClient() as client:
            session = status["session"]["id"]
            eventually(lambda: "Thank you" in client.sessions.messages(session).messages[-1].text)
        assert "coffee,3.20" in prices.read_text()
        reply = meshkit("say", "shop/prices", re.search(r'"(@ada .*)"', advice)[1], "--wait").stdout
        assert reply.startswith("@ada:\n  I found the bad price")
        assert "[attached: prices.csv]" in reply

        demo.send_signal(signal.SIGINT)
        links = demo.communicate()[0].splitlines()
        assert demo.returncode == 130
    assert all(link.startswith("http://127.0.0.1:") for link in links)
    assert any(link.endswith("/from-a-plugin") for link in links)
    assert not home.parent.exists()
    assert not (tmp_path / "own").exists()
    assert set(Path.home().rglob("*")) == before
