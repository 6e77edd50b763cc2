"""Neither closing a session nor adopting one changes what it holds."""

import pytest

from tests.host.hosting import refusal
from tests.host.rules.audit.audited import Audited
from tests.host.rules.governance.governed import is_running, try_launch


@pytest.mark.parametrize("closed", ["session", "project"])
def test_archiving_stops_work_keeps_records_and_blocks_launches_until_reopened(team, closed):
    other = Audited(team.api, team.project if closed == "session" else None)
    ada, bob = team.add("ada"), other.add("bob")
    team.tell(ada, "[[run echo apricot > kept]]")
    other.tell(bob, "[[say Here]]")
    path = team.path if closed == "session" else f"/v1/workplace/projects/{team.project}"
    messages, calls, head = team.messages(), team.calls(), team.verify()["head"]

    team.api.ok("PATCH", path, {"archived": True})
    assert (is_running(team, ada), is_running(other, bob)) == (False, True)
    for reply in (
        try_launch(team, ada),
        team.runtime(ada).request("POST", "/resume", {}),
        team.api.try_start("ada", team.id),
        team.api.post(f"{team.path}/messages", json={"text": "Hello"}),
    ):
        assert (reply.status_code, "archived" in reply.text) == (409, True)
    assert (team.messages(), team.calls()) == (messages, calls)
    assert "apricot" in team.prompts(ada)[0]
    assert (team.cwd / "kept").read_text() == "apricot\n"

    team.api.ok("PATCH", path, {"archived": False})
    assert not is_running(team, ada)
    assert team.say("[[recall apricot]]") == ["remembered"]
    assert team.verify(anchor=head)["intact"]


def test_a_standalone_session_is_adopted_only_as_reviewed_and_keeps_its_history(team):
    api = team.api
    old = api.start(session=api.new_session(title="shop/work"))
    old.run({"say": "From before", "id": "m1"})
    path, listing = f"/v1/sessions/{old.session}", f"/v1/projects/{team.project}/sessions"
    api.ok("POST", f"{path}/messages", {"text": "A note"})

    def review():
        return api.ok("GET", f"{path}/adoption", projectId=team.project)

    def adopt(found):
        body = {"projectId": team.project, "reviewed": found["digest"]}
        return api.post(f"{path}/adoption", json=body)

    def held():
        origin = api.ok("GET", path)["session"].get("origin")
        return origin, api.ok("GET", f"{path}/messages"), old.get("/events/raw"), old.view()

    with team.holder("viewer") as viewer:
        assert viewer.get(path).status_code == 404
        assert [one["id"] for one in api.ok("GET", listing)["sessions"]] == [team.id]
        early = review()
        assert (early["readers"], early["messageCount"]) == (["a viewer"], 1)
        assert "is running" in adopt(early).text
        old.post("/stop")
        assert "review it again" in adopt(early).text

        before = held()
        assert adopt(review()).json()["session"]["projectId"] == team.project
        assert held() == before
        assert viewer.get(path).is_success
        assert viewer.get(f"{old.path}/events/raw", params=old.scope).status_code == 403
    adopted = Audited(api, team.project, old.session)
    assert adopted.members() == {}
    assert [one["operation"] for one in adopted.records()] == ["session.adopt"]
    assert refusal(adopt(early)) == (409, "CONFLICT")
