"""Agents' secrets are encrypted in the records, with the key in the home."""

import stat
from contextlib import ExitStack

import pytest
from cryptography.fernet import Fernet

import meshkit as mk
from meshkit_host import Settings
from meshkit_host._base.errors import StoreError
from meshkit_host._operations.backups import back_up, restore
from meshkit_host._operations.doctor import examine
from meshkit_host._operations.lost_key import give_up_secrets
from meshkit_host._rules.agents.agents import get_agent
from tests import postgres
from tests.host.cli.commands import meshkit
from tests.host.hosting import in_thread, stored_bytes
from tests.host.teams import Team

SERVERS = {
    "web": {"url": "http://127.0.0.1:9/?key=sesame-url", "headers": {"x-key": "sesame-header"}},
    "local": {"command": "true", "args": ["sesame-arg"], "env": {"KEY": "sesame-server"}},
}


def whole_agent(api, name):
    def read(host):
        with host.database.read() as tx:
            return get_agent(tx, name)

    return api.inside(read)


@pytest.mark.parametrize("kind", ["sqlite", "postgresql"])
def test_no_database_holds_a_secret_and_a_backup_restores_them(kind, tmp_path):
    home, backup = tmp_path / "home", tmp_path / "backup"
    with ExitStack() as held:
        url = None if kind == "sqlite" else held.enter_context(postgres.database())
        api = held.enter_context(in_thread(home, database=url))
        api.add_agent("idle", "demo", {"mcpServers": SERVERS}, args=["--key=sesame-flag"])
        api.add_agent("ada", "demo", {"approvals": "all"}, env={"KEY": "sesame-variable"})
        team = Team(api)
        api.ok("POST", f"{team.path}/members", {"type": "mesh-agent", "name": "ada"})
        team.say("[[run printenv KEY > seen]]")
        assert [file.read_text() for file in home.rglob("seen")] == ["sesame-variable\n"]
        before = [whole_agent(api, name) for name in ("ada", "idle")]
        assert b"printenv" in (stored := stored_bytes(home, url))
        assert b"sesame" not in stored
        assert (home / "secrets.key").read_bytes().strip() not in stored
        assert stat.S_IMODE((home / "secrets.key").stat().st_mode) == 0o600
        back_up(Settings(home=home, database=url), backup)
    assert b"sesame" not in stored_bytes(backup, None)
    restore(Settings(home=tmp_path / "new", database=None), backup)
    with in_thread(tmp_path / "new", database=None) as api:
        assert [whole_agent(api, name) for name in ("ada", "idle")] == before


@pytest.mark.slow
def test_a_missing_or_wrong_key_is_named_and_a_lost_one_can_be_given_up(tmp_path, monkeypatch):
    settings = Settings(home=tmp_path / "home", database=None)
    key = settings.home / "secrets.key"
    with in_thread(settings.home, database=None) as api:
        api.add_agent("ada", "demo", env={"KEY": "sesame"})
        api.add_agent("bob", "demo")
    key.write_bytes(b"\xef\xbb\xbf" + key.read_bytes().strip() + b"\r\n")
    with pytest.raises(mk.InvalidOption, match="isn't lost"):
        give_up_secrets(settings)

    for content, cause in [
        (Fernet.generate_key(), "isn't the key"),
        (b"\xff", "damaged"),
        (None, "missing"),
    ]:
        key.write_bytes(content) if content else key.unlink()
        with pytest.raises(StoreError, match=cause), in_thread(settings.home, database=None):
            pass
        (problem,) = (f for f in examine(settings) if f.state == "problem")
        assert cause in problem.detail and str(key) in problem.detail
        if content:
            with pytest.raises(mk.InvalidOption, match="move this one aside"):
                give_up_secrets(settings)
    assert not key.exists()

    monkeypatch.setenv("MONAD_HOME", str(settings.home))
    assert "Disabled ada" in meshkit("reset-key", "--yes").stdout
    with in_thread(settings.home, database=None) as api:
        agents = api.ok("GET", "/v1/mesh/agents")["agents"]
    assert [(agent["enabled"], agent.get("env")) for agent in agents] == [
        (False, None),
        (True, None),
    ]


def test_hosts_of_one_home_share_the_key_and_one_with_another_home_is_refused(tmp_path, url):
    home, other = tmp_path / "home", tmp_path / "other"
    with in_thread(home, database=url) as first, in_thread(home, database=url) as second:
        first.add_agent("ada", "demo", env={"KEY": "sesame"})
        assert whole_agent(second, "ada").env == {"KEY": "sesame"}
        with pytest.raises(StoreError, match="set MONAD_HOME"), in_thread(other, database=url):
            pass
        with pytest.raises(mk.InvalidOption, match="a host is running"):
            give_up_secrets(Settings(home=other, database=url))
