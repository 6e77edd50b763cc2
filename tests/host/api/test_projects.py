import pytest

from meshkit_host._rules.teams import sessions as session_rules
from tests.host.hosting import refusal
from tests.host.teams import Team, new_project
from tests.support import wait_until

PROJECTS = "/v1/workplace/projects"


def order(api, **params):
    return [project["title"] for project in api.ok("GET", PROJECTS, **params)["projects"]]


def test_a_project_has_no_session_and_takes_no_message(api):
    project = new_project(api)
    assert api.ok("GET", f"/v1/projects/{project}/sessions")["sessions"] == []
    for route in ("sessions", "channels", "projects", "workplace/projects"):
        assert api.post(f"/v1/{route}/{project}/messages", json={"text": "hi"}).status_code == 404


def test_its_sessions_are_listed_under_it_and_have_the_flat_routes(api):
    team = Team(api, new_project(api, cwd="/srv"), origin={"client": "mine", "transport": "acp"})
    Team(api), api.new_session()
    [listed] = api.ok("GET", f"/v1/projects/{team.project}/sessions")["sessions"]
    assert listed == api.ok("GET", team.path)["session"]
    assert (listed["projectId"], listed["cwd"]) == (team.project, "/srv")
    assert listed["origin"] == {"surface": "web", "client": "workplace", "transport": "http"}
    branch = api.ok("POST", f"{team.path}/branch")["sessionId"]
    assert "projectId" not in api.ok("GET", f"/v1/sessions/{branch}")["session"]


def test_a_retried_creation_makes_one_project(api):
    for _ in range(2):
        api.post(PROJECTS, json={"title": "a"}, headers={"idempotency-key": "idem_000000000001"})
    assert order(api) == ["a"]


def test_projects_keep_the_order_that_they_are_given(api):
    a, b, c = (new_project(api, title=title) for title in "abc")
    assert order(api) == ["c", "b", "a"]
    read = api.ok("GET", PROJECTS)["orderRevision"]
    move = {"projectId": a, "beforeProjectId": b, "expectedRevision": read}
    assert api.ok("POST", f"{PROJECTS}/reorder", move)["orderRevision"] > read
    assert order(api) == ["c", "a", "b"]
    assert refusal(api.post(f"{PROJECTS}/reorder", json=move)) == (409, "CONFLICT")
    api.ok("POST", f"{PROJECTS}/reorder", {"projectId": c})
    assert order(api) == ["a", "b", "c"]
    assert order(api, limit=1, offset=1) == ["b"]


def test_a_change_honours_if_match_and_never_reaches_the_origin(api):
    path = f"{PROJECTS}/{new_project(api)}"
    before = api.get(path)
    change = {"title": "new", "origin": {"surface": "im"}}
    request = {"json": change, "headers": {"if-match": before.headers["etag"]}}
    after = api.patch(path, **request).json()["project"]
    assert (after["title"], after["origin"]) == ("new", before.json()["project"]["origin"])
    assert refusal(api.patch(path, **request)) == (412, "PRECONDITION_FAILED")
    twice = [{"id": "t", "name": "ada"}] * 2
    assert refusal(api.patch(path, json={"memberTemplates": twice})) == (400, "VALIDATION")


@pytest.mark.parametrize("subject", ["project", "session"])
def test_archiving_stops_the_work_and_reopening_resumes_it(api, subject):
    team = Team(api)
    ada, path = team.add("ada"), f"{PROJECTS}/{team.project}" if subject == "project" else team.path
    team.say("walrus [[say noted]]")
    api.ok("PATCH", path, {"archived": True})
    assert team.binding(ada)["lastHealth"] == "stopped"
    assert refusal(api.post(f"{team.path}/messages", json={"text": "hi"})) == (409, "CONFLICT")
    assert refusal(team.runtime(ada).request("POST", "/resume")) == (409, "CONFLICT")
    assert order(api, archived=True) == ["shop"] * (subject == "project")
    api.ok("PATCH", path, {"archived": False})
    assert team.say("[[recall walrus]]") == ["remembered"]


def test_deleting_removes_scopes_and_leaves_the_working_directory(api, monkeypatch):
    monkeypatch.setattr(session_rules, "UNDO_SECONDS", 0)
    first = Team(api, cwd=str(api.workspace))
    second, ada = Team(api, first.project), first.add("ada")
    second.bind(ada)
    inner = "$MONAD_SESSION_WORKSPACE/a"
    first.say(f"[[run touch kept; mkdir {inner}; ln -s $PWD {inner}/link; chmod 500 {inner}]]")
    second.post("[[slow 600]]")
    wait_until(lambda: second.deliveries(state="visible"))

    api.ok("DELETE", first.path)
    wait_until(lambda: not list(first.folder.glob(f"*/{first.id}")))
    assert (first.folder / "agents" / ada).is_dir()
    assert (first.folder / "sessions" / second.id).is_dir()

    api.ok("DELETE", f"{PROJECTS}/{first.project}")
    assert api.ok("GET", "/v1/mesh/runtimes")["sessions"] == []
    assert refusal(api.get(second.path)) == (404, "NOT_FOUND")
    wait_until(lambda: not first.folder.exists())
    assert (api.workspace / "kept").exists()


def test_a_deleted_projects_session_cannot_be_brought_back(api):
    team = Team(api)
    api.ok("DELETE", team.path)
    api.ok("DELETE", f"{PROJECTS}/{team.project}")
    assert api.ok("POST", f"{team.path}/undo-delete") == {"undone": False}
