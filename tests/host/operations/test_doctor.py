import pytest

from meshkit_host import Settings
from meshkit_host._operations.doctor import examine
from tests import postgres
from tests.host.cli.commands import json_lines, meshkit
from tests.host.hosting import in_thread, require_sqlite, sql
from tests.host.teams import Team


@pytest.fixture(autouse=True)
def _at_home(home, monkeypatch):
    monkeypatch.setenv("MONAD_HOME", str(home))
    for name, value in postgres.HOMES.environment(home).items():
        monkeypatch.setenv(name, value)


def found(state="problem", **settings):
    findings = [*examine(Settings(**settings))]
    assert all(bool(finding.remedy) == (finding.state != "ok") for finding in findings)
    wanted = [finding for finding in findings if finding.state == state]
    return "\n".join(f"{each.subject}: {each.detail}; {each.remedy}" for each in wanted)


def test_it_makes_nothing_where_there_is_nothing(home):
    assert found(database=None) == ""
    assert not home.exists()


def test_a_sound_host_passes_and_each_fault_is_found_with_its_remedy(api, home):
    team = Team(api)
    team.add("ada")
    states = {each["subject"]: each["state"] for each in json_lines(meshkit("doctor", "--json"))}
    assert {states[each] for each in ("home", "host", "database", "audit", "agent ada")} == {"ok"}

    api.add_agent("bob", "demo", command="no-such-program")
    sql(home, "DELETE FROM audit_chains WHERE scope = :scope", scope=team.id)
    (home / "operator.token").chmod(0o644)
    done = meshkit("doctor", code=1)
    for words in ("agent bob: the program", f"audit: in {team.id}", "remedy: chmod 600"):
        assert words in done.stdout
    assert done.stderr == "error: 3 problems found\n"


def test_a_host_that_refuses_or_is_gone_is_found(home, monkeypatch):
    with in_thread(home) as api, monkeypatch.context() as patch:
        patch.setenv("MESHKIT_TOKEN", "wrong")
        assert "refuses the token" in found()
    (home / "host.url").write_text(api.url)
    assert "no host answers" in found()


def test_records_of_another_version_are_found_and_left_alone(home):
    with in_thread(home):
        pass
    sql(home, "UPDATE alembic_version SET version_num = '0001'")
    assert "older meshkit; run `meshkit backup`" in found("warning")
    assert sql(home, "SELECT * FROM alembic_version") == [("0001",)]
    sql(home, "UPDATE alembic_version SET version_num = '9999'")
    assert "newer meshkit" in found()


def test_a_damaged_file_is_found(home):
    require_sqlite("it damages the file")
    with in_thread(home):
        pass
    (home / "journal.db").write_text("not a database" * 100)
    assert "journal.db can't be used" in found()


def test_a_server_that_is_unsafe_or_refuses_is_found(home, url):
    home.mkdir(mode=0o700)
    (home / "records.db").touch()
    warnings = found("warning", database=url)
    assert "fsync is off" in warnings and "records.db is not in use" in warnings
    assert "no password" not in warnings
    trusted = url.replace(f"meshkit:{postgres.PASSWORD}", "postgres")
    assert "asked for no password" in found("warning", database=trusted)
    refused = found(database=url.replace(postgres.PASSWORD, "hunter2"))
    assert "password authentication failed" in refused and "hunter2" not in refused
