import json
import sqlite3
from contextlib import ExitStack, closing

import pytest

from meshkit.client import SyncClient
from meshkit_host._operations.moving import move
from meshkit_host._rules.agents.agents import get_agent
from tests import postgres
from tests.compatibility.stored_home import ATTACHMENT, FOLDER, HOMES, SECRETS, TOKEN, unpack
from tests.host.hosting import in_thread, stored_bytes
from tests.support import require_sandbox


@pytest.fixture(params=sorted(HOMES.iterdir()), ids=lambda stored: stored.name)
def stored(request):
    return request.param


@pytest.fixture
def api(stored, tmp_path, monkeypatch):
    monkeypatch.setenv("MESHKIT_TOKEN", TOKEN)
    unpack(stored, tmp_path / "home")
    with in_thread(tmp_path / "home", database=None) as api:
        yield api


def as_far_as(old, new):
    """`new`, without the fields that were added since `old`."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {name: as_far_as(old[name], new[name]) for name in old.keys() & new.keys()}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [*map(as_far_as, old, new)]
    return new


def assert_reads_as_it_did(stored, api):
    for route, answer in json.loads((stored / "answers.json").read_text()).items():
        reply = api.get(route).text.replace(str(api.home), str(FOLDER / "home"))
        assert as_far_as(answer, json.loads(reply)) == answer, route


def cashiers_header(host):
    with host.database.read() as tx:
        return get_agent(tx, "cashier").adapter_settings.mcp_servers["till"].headers["x-key"]


def test_everything_stored_reads_as_it_did(stored, api):
    assert_reads_as_it_did(stored, api)


@pytest.mark.parametrize("stored", [HOMES / "0.2.0"], ids=["0.2.0"])
def test_its_attachment_and_its_secret_are_whole_and_its_turn_can_be_undone(api):
    with SyncClient(api.url, token=TOKEN) as client:
        (project,) = client.projects.list().projects
        (menu,) = (s.id for s in client.projects.sessions(project.id).sessions if s.title == "menu")
        (logo,) = client.attachments.list(menu)
        assert client.attachments.read(menu, logo.id) == ATTACHMENT
    assert api.inside(cashiers_header) == SECRETS["header"]
    (prices,) = api.home.rglob("prices.txt")
    (turn,) = api.ok("GET", f"/v1/sessions/{menu}/diff/turns")["turns"]
    api.ok("POST", f"/v1/sessions/{menu}/diff/undo", {"projectMemberId": turn["projectMemberId"]})
    assert not prices.exists()


def test_what_it_spent_counts_towards_a_new_budget(api):
    with SyncClient(api.url, token=TOKEN) as client:
        (project,) = client.projects.list().projects
        sessions = client.projects.sessions(project.id).sessions
        (budget,) = client.budgets.set_for_project(project.id, max_tokens=1)
    assert budget.tokens == sum(one.usage.total for one in sessions if one.usage) > 0


def test_its_output_replays_its_conversation_resumes_and_its_audit_verifies(api):
    require_sandbox()  # Only there does a member keep its conversations in the home.
    with SyncClient(api.url, token=TOKEN) as client:
        (project,) = client.projects.list().projects
        sessions = client.projects.sessions(project.id).sessions
        (menu,) = (s.id for s in sessions if s.title == "menu")
        (ada,) = (launch.runtime for launch in client.launches.list(menu) if launch.name == "ada")
        stream = f"/v1/mesh/sessions/{ada.id}/stream/convenience"
        with api.events(stream, transcriptTargetId=menu, epoch="latest") as events:
            assert "thé" in json.dumps(events.through('"turn-end"'), ensure_ascii=False)

        asked = client.sessions.post(menu, "@ada [[recall rooibos]]")
        assert [reply.text for reply in client.deliveries.replies(menu, asked)] == ["remembered"]
        assert client.audit.verify(menu).intact


@pytest.mark.parametrize("kind", ["sqlite", "postgresql"])
def test_its_secrets_are_encrypted_and_they_and_its_attachment_are_whole(
    kind, tmp_path, monkeypatch
):
    monkeypatch.setenv("MESHKIT_TOKEN", TOKEN)
    unpack(stored := HOMES / "0.1.0+3cd0196", home := tmp_path / "home")
    with closing(sqlite3.connect(home / "records.db")) as records, records:
        records.execute("PRAGMA secure_delete = OFF")  # As on most systems, free pages keep text.
        records.execute("INSERT INTO agents VALUES ('gone', ?, '')", ["sesame-deleted " * 99_000])
        records.execute("DELETE FROM agents WHERE name = 'gone'")

    with ExitStack() as held:
        url = None if kind == "sqlite" else held.enter_context(postgres.database(migrated=False))
        if url:
            move(home, url)
        assert all(secret.encode() in stored_bytes(home, url) for secret in SECRETS.values())
        api = held.enter_context(in_thread(home, database=url))
        client = held.enter_context(SyncClient(api.url, token=TOKEN))
        assert_reads_as_it_did(stored, api)
        (project,) = client.projects.list().projects
        (menu,) = (s.id for s in client.projects.sessions(project.id).sessions if s.title == "menu")
        (logo,) = client.attachments.list(menu)
        assert client.attachments.read(menu, logo.id) == ATTACHMENT
        assert api.inside(cashiers_header) == SECRETS["header"]
        assert b"sesame" not in stored_bytes(home, url)

        require_sandbox()
        asked = client.sessions.post(menu, "@ada [[run printenv TILL_KEY > seen]]")
        assert list(client.deliveries.replies(menu, asked))
        assert [file.read_text().strip() for file in home.rglob("seen")] == [SECRETS["variable"]]


def test_a_setting_named_mode_that_had_no_effect_still_has_none(tmp_path, monkeypatch):
    monkeypatch.setenv("MESHKIT_TOKEN", TOKEN)
    unpack(HOMES / "0.1.0+3cd0196", home := tmp_path / "home")
    with closing(sqlite3.connect(home / "records.db")) as records, records:
        patch = json.dumps(agent := {"adapterSettings": {"mode": "fast"}})
        records.execute("UPDATE agents SET profile = json_patch(profile, ?)", [patch])
        patch = json.dumps({"agent": agent})
        records.execute("UPDATE runtimes SET plan = json_patch(plan, ?)", [patch])
    with in_thread(home, database=None) as api:
        agents = api.ok("GET", "/v1/mesh/agents")["agents"]
        assert {one["adapterSettings"]["formerMode"] for one in agents} == {"fast"}
        assert api.ok("GET", "/v1/mesh/session-summaries")["sessions"]
