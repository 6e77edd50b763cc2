from concurrent.futures import ThreadPoolExecutor

import pytest

from meshkit.client import Conflict, SyncClient
from meshkit.wire import new_id
from meshkit_host._rules.teams.origin import stamp
from meshkit_host._rules.teams.sessions import create_session
from meshkit_host._rules.work import task_rows
from tests.host.hosting import refusal


class PlanApi:
    def __init__(self, api, session):
        self.api, self.session, self.path = api, session, f"/v1/sessions/{session}/plan"

    def send(self, method, todo=None, **body):
        path = f"{self.path}/todos/{todo['id']}" if todo else f"{self.path}/todos"
        version = {"expectedVersion": todo["version"]} if todo else {}
        return self.api.request(method, path, json={"requestId": new_id("idem"), **version, **body})

    def add(self, text="write it", **body):
        return self.send("POST", text=text, **body).raise_for_status().json()["todo"]

    def todos(self):
        return self.api.ok("GET", self.path)["plan"]["todos"]


@pytest.fixture
def plan(api):
    return PlanApi(api, api.new_session())


def test_todos_keep_their_order_and_each_change_is_on_the_sessions_log(api, plan):
    with api.events(f"/v1/sessions/{plan.session}/mesh-state/stream") as state:
        next(state)
        first, second = plan.add("first\0", origin={"client": "board"}), plan.add("second")
        changed = plan.send("PATCH", first, patch={"status": "completed"}).json()["todo"]
        assert plan.todos() == [changed, second]
        assert plan.send("DELETE", second).json() == {"deleted": True, "todoId": second["id"]}
        events = [frame["event"] for frame in state.through("todo_removed")]
    assert [event["payload"].get("todo") for event in events] == [first, second, changed, None]
    assert plan.todos() == [changed]
    assert (changed["text"], changed["status"], changed["version"]) == ("first\0", "completed", 2)
    assert changed["createdBy"]["source"]["client"] == "board"
    assert changed["updatedBy"]["source"]["client"] == "monad-web"


def test_of_many_changes_to_one_version_only_one_is_made(plan):
    todo = plan.add()
    with ThreadPoolExecutor(8) as pool:
        replies = pool.map(lambda n: plan.send("PATCH", todo, patch={"text": f"{n}"}), range(8))
    assert sorted(reply.status_code for reply in replies) == [200] + [409] * 7
    assert refusal(plan.send("DELETE", todo)) == (409, "CONFLICT")


def test_a_request_id_repeats_its_reply_and_serves_no_other_change(plan):
    adding, removing = new_id("idem"), new_id("idem")
    todo, other = plan.add(requestId=adding), plan.add("other")
    assert plan.add(requestId=adding) == todo
    assert [plan.send("DELETE", todo, requestId=removing).status_code for _ in "12"] == [200, 200]
    assert plan.add(requestId=adding) == todo
    for reply in (
        plan.send("POST", text="else", requestId=adding),
        plan.send("DELETE", other, requestId=removing),
    ):
        assert refusal(reply) == (409, "IDEMPOTENCY_CONFLICT")
    assert plan.todos() == [other]


def test_bad_changes_are_refused(api, plan, monkeypatch):
    todo = plan.add()
    for reply in (
        plan.send("POST", text=""),
        plan.send("POST", text="x" * 4097),
        plan.send("POST", text="x", requestId="mine"),
        plan.send("POST", text="x", assigneeProjectMemberId="pmem_000000000000"),
        plan.send("PATCH", todo, patch={}),
        plan.send("PATCH", todo, patch={"text": None}),
    ):
        assert refusal(reply) == (400, "VALIDATION")
    assert refusal(PlanApi(api, api.new_session()).send("DELETE", todo)) == (404, "NOT_FOUND")
    monkeypatch.setattr(task_rows, "MAX_TODOS", 1)
    assert refusal(plan.send("POST", text="one more")) == (409, "CONFLICT")
    assert plan.todos() == [todo]


def test_another_transports_plan_can_be_read_but_not_changed(api):
    def create(host):
        with host.database.write() as tx:
            return create_session(tx, title="editor", cwd=None, origin=stamp("acp", None))

    plan, todo = PlanApi(api, api.inside(create)), {"id": new_id("todo"), "version": 1}
    for reply in (
        plan.send("POST", text="x"),
        plan.send("PATCH", todo, patch={"text": "x"}),
        plan.send("DELETE", todo),
    ):
        assert refusal(reply) == (403, "FORBIDDEN")
    assert plan.todos() == []


def test_the_client_changes_a_todo_as_last_read(api, plan):
    with SyncClient(api.url, token=api.token) as client:
        todo = client.plan.add(plan.session, "draft")
        done = client.plan.update(todo, status="completed", assignee=None)
        with pytest.raises(Conflict, match="at version 2"):
            client.plan.remove(todo)
        assert client.plan.get(plan.session).todos == [done]
        client.plan.remove(done)
    assert plan.todos() == []
