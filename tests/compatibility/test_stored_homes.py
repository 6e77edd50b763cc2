import json

import pytest

from meshkit.client import SyncClient
from tests.compatibility.stored_home import FOLDER, HOMES, TOKEN, unpack
from tests.host.hosting import in_thread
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


def test_everything_stored_reads_as_it_did(stored, api):
    for route, answer in json.loads((stored / "answers.json").read_text()).items():
        reply = api.get(route).text.replace(str(api.home), str(FOLDER / "home"))
        assert as_far_as(answer, json.loads(reply)) == answer, route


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
