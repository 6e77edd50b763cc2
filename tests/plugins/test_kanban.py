import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.host.hosting import in_thread
from tests.host.rules.audit.audited import Audited
from tests.host.teams import Team
from tests.host.tools.members import Member
from tests.plugins.projects import sessions_of, staffed_project
from tests.support import wait_until

TASKS = "/v1/atoms/workplace-experiences/kanban/api/tasks"


class Task:
    def __init__(self, api, project, title="Checkout", key="one"):
        self.api, self.project = api, project
        reply = create(api, project, title, key)
        assert reply.status_code == 201, reply.text
        self.id = reply.json()["task"]["id"]
        self.team = Team(api, project, reply.json()["task"]["sessionId"])
        self.folder = self.team.folder / "sessions" / self.team.id / "docs" / "kanban" / self.id

    def read(self):
        return next(task for task in board(self.api, self.project) if task["id"] == self.id)

    def post(self, action, **fields):
        known = {"projectId": self.project, "taskId": self.id}
        known["expectedVersion"] = self.read()["version"]
        return self.api.post(f"{TASKS}/{action}", json=known | fields)

    def do(self, action, **fields):
        reply = self.post(action, **fields)
        assert reply.status_code == 200, reply.text
        return reply.json()["task"]

    def refusal(self, action, **fields):
        reply = self.post(action, **fields)
        assert reply.status_code == 400, reply.text
        return reply.json()["error"]

    def hand_to(self, template):
        return self.do("members", templateId=template, role="host")

    def run(self):
        self.do("start")
        wait_until(lambda: self.read()["run"] != "running")

    def publish(self, member, path, **attachment):
        """The member attaches a file with its own tool."""
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text("# Design")
        before = len(self.attachments())
        post = {"requestId": f"r{before}", "attachments": [{"path": str(path), **attachment}]}
        self.team.say(f"@{member} [[call project_post {json.dumps(post)} ]]")
        assert len(self.attachments()) == before + 1
        return self.attachments()[0]

    def attachments(self):
        return self.api.ok("GET", f"{self.team.path}/attachments")["attachments"]

    def todo(self):
        (todo,) = self.api.ok("GET", f"{self.team.path}/plan")["plan"]["todos"]
        return todo


def create(api, project, title, key):
    body = {"projectId": project, "title": title, "idempotencyKey": key}
    return api.post(f"{TASKS}/create", json=body)


def board(api, project):
    return api.ok("GET", TASKS, projectId=project)["tasks"]


@pytest.fixture
def project(api):
    return staffed_project(api, "ada", "bob")


@pytest.fixture
def task(api, project):
    return Task(api, project)


@pytest.mark.slow
def test_a_task_goes_through_every_stage_one_step_at_a_time(task):
    assert "no host" in task.refusal("start")
    host = task.hand_to("ada")["host"]
    assert task.todo()["assigneeProjectMemberId"] == host
    steps = {
        "tech_design": "product-design.md",
        "implementation": "tech-design.md",
        "verify": None,
        "completed": None,
    }
    for destination, document in steps.items():
        assert "no run" in task.refusal("move", destination=destination)
        task.run()
        assert task.todo()["status"] == "in_progress"
        if document:
            assert str(task.folder / document) in task.team.prompts(host)[-1]
            assert document in task.refusal("move", destination=destination)
            assert "one stage forward" in task.refusal("move", destination="completed")
            task.publish("ada", task.folder / document)
        assert "one stage forward" in task.refusal("move", destination="product_design")
        assert task.do("move", destination=destination)["stage"] == destination
    assert (task.todo()["id"], task.todo()["status"]) == (task.id, "completed")
    assert "is completed" in task.refusal("start")
    assert [runtime["agentName"] for runtime in task.team.runtimes()] == ["ada"]


@pytest.mark.slow
def test_only_the_hosts_attachment_from_the_canonical_path_satisfies_a_stage(task):
    name = "product-design.md"
    canonical, session = task.folder / name, task.folder.parents[2]
    task.hand_to("ada")
    task.run()

    def satisfied_by(*publication, **attachment):
        published = task.publish(*publication, **attachment)
        return task.read()["documents"].get("product_design") == published

    task.folder.mkdir(parents=True)
    assert not satisfied_by("ada", session / name)
    assert not satisfied_by("ada", task.folder / ".." / name)
    assert not satisfied_by("ada", task.folder.with_name("todo_000000000000") / name)
    assert not satisfied_by("ada", task.folder / "draft.md", name=name)
    lookalike = task.team.folder / "shared" / canonical.relative_to(task.team.folder)
    assert not satisfied_by("ada", lookalike)

    canonical.symlink_to(session / name)
    assert not satisfied_by("ada", canonical)
    task.folder.rename(moved := session / "moved")
    task.folder.symlink_to(moved)
    canonical.unlink()
    assert not satisfied_by("ada", canonical)
    task.folder.unlink()

    upload = {"name": name, "text": "by a person"}
    task.team.post("", attachments=[upload], generate=False)
    assert name in task.refusal("move", destination="tech_design")

    assert satisfied_by("ada", canonical)
    assert satisfied_by("ada", task.folder / ".." / task.id / name)
    assert task.read()["moveBlocker"] is None


def test_a_colleagues_document_counts_only_while_it_is_the_host(task):
    task.hand_to("ada")
    task.run()
    published = task.publish("bob", task.folder / "product-design.md")
    assert "must publish" in task.refusal("move", destination="tech_design")
    assert task.hand_to("bob")["documents"] == {"product_design": published}
    task.api.ok("DELETE", f"{task.team.path}/members/{published['projectMemberId']}")
    assert (task.read()["host"], task.read()["documents"]) == (None, {})


def test_a_run_that_is_under_way_or_has_failed_lets_nothing_move(api, project):
    task = Task(api, project, "[[slow 1000]] for @bob")
    host = task.hand_to("ada")["host"]
    assert task.do("start")["run"] == "running"
    assert "is running" in task.refusal("start")
    assert "is running" in task.refusal("members", templateId="bob", role="host")
    wait_until(lambda: task.team.deliveries(state="visible"))
    task.team.runtime(host).post("/interrupt")
    wait_until(lambda: task.read()["run"] == "failed")
    assert task.read()["failure"]
    assert "no run" in task.refusal("move", destination="tech_design")
    assert [runtime["agentName"] for runtime in task.team.runtimes()] == ["ada"]


def test_a_run_in_which_nothing_was_allowed_has_failed_and_says_so(api):
    task = Task(api, staffed_project(api, "ada", approvals="none"), "[[run touch made]]")
    task.hand_to("ada")
    task.run()
    assert task.read()["run"] == "failed"
    assert task.read()["failure"].startswith("none of its commands or edits was allowed: ")
    assert task.post("members", templateId="ada", role="host", expectedVersion=0).status_code == 409


def test_requests_that_race_make_one_task_and_one_run(api, project):
    with ThreadPoolExecutor(4) as pool:
        tasks = list(pool.map(lambda _: Task(api, project), range(4)))
        assert len({task.id for task in tasks}) == len(sessions_of(api, project)) == 1
        task = tasks[0]
        version = task.hand_to("ada")["version"]
        starts = pool.map(lambda _: task.post("start", expectedVersion=version), range(4))
        assert sorted(reply.status_code for reply in starts) == [200, 409, 409, 409]
    assert [message["role"] for message in task.team.messages()].count("user") == 1


def test_409_means_a_stale_version_and_400_any_other_refusal(api, project, task):
    task.hand_to("ada")
    assert task.post("move", expectedVersion=0, destination="tech_design").status_code == 409
    assert "no such task" in task.refusal("start", taskId="todo_000000000000")
    assert "no such task" in task.refusal("start", projectId=staffed_project(api, "ada"))
    assert "no such template" in task.refusal("members", templateId="nobody", role="host")
    assert create(api, project, "Another title", "one").status_code == 400
    assert create(api, "prj_000000000000", "Lost", "two").status_code == 400


def test_a_card_follows_its_todo_and_outlives_the_host(home):
    with in_thread(home) as api:
        project = staffed_project(api, "ada")
        kept, dropped = Task(api, project), Task(api, project, key="two")
        host = kept.hand_to("ada")["host"]
        change = {"requestId": "idem_000000000001", "expectedVersion": kept.todo()["version"]}
        path = f"{kept.team.path}/plan/todos/{kept.id}"
        api.ok("PATCH", path, change | {"patch": {"text": "Renamed"}})
        api.ok("DELETE", dropped.team.path)
    with in_thread(home) as api:
        assert [(task["title"], task["host"]) for task in board(api, project)] == [
            ("Renamed", host)
        ]


def test_a_projects_token_uses_the_board_within_its_role_and_its_place(api, project, task):
    other, team = Task(api, project, key="two"), Audited(api, project, task.team.id)
    task.hand_to("ada")
    start = {"projectId": project, "taskId": task.id, "expectedVersion": task.read()["version"]}
    with Audited(api).holder("owner") as stranger:
        assert stranger.get(TASKS, params={"projectId": project}).status_code == 400
        assert stranger.post(f"{TASKS}/start", json=start).status_code == 400
    with team.holder("owner", sessionId=other.team.id) as neighbour:
        assert [one["id"] for one in board(neighbour, project)] == [other.id]
        assert neighbour.post(f"{TASKS}/start", json=start).status_code == 400
    with team.holder("viewer") as viewer:
        assert board(viewer, project) == board(api, project)
        assert viewer.post(f"{TASKS}/start", json=start).status_code == 403
    assert task.read()["run"] == "idle"
    with team.holder("contributor") as contributor:
        assert create(contributor, project, "Mine", "three").status_code == 403
        assert contributor.ok("POST", f"{TASKS}/start", start)["task"]["run"] != "idle"


def edit_in_the_plan(task, route, **body):
    path = f"{task.team.path}/tasks/{task.id}/{route}"
    task.api.ok("POST", path, {"expectedVersion": task.todo()["version"], **body})


def test_the_board_follows_a_task_that_is_cancelled_or_reassigned_in_the_plan(task):
    bob = task.hand_to("bob")["host"]
    ada = task.hand_to("ada")["host"]
    task.run()
    edit_in_the_plan(task, "assign", assigneeId=bob)
    assert (task.read()["host"], task.read()["run"]) == (bob, "idle")
    task.run()
    assert (len(task.team.prompts(ada)), len(task.team.prompts(bob))) == (1, 1)
    edit_in_the_plan(task, "move", move="cancel")
    assert "is cancelled" in task.refusal("start")
    assert "is cancelled" in task.refusal("move", destination="tech_design")
    edit_in_the_plan(task, "move", move="reopen")
    assert "no host" in task.refusal("start")


def test_an_approved_document_outlasts_its_host_until_the_next_host_edits_it(task):
    path = task.folder / "product-design.md"
    bob, ada = (Member(task.team, task.hand_to(name)["host"]).start() for name in ("bob", "ada"))
    task.run()
    task.folder.mkdir(parents=True)

    def publish(member, path):
        path.write_text("# Design")
        member.call("project_post", attachments=[{"path": str(path)}])
        return task.attachments()[0]

    publish(bob, path)
    approved = publish(ada, path)
    task.do("move", destination="tech_design")
    publish(ada, task.folder / "tech-design.md")
    assert task.hand_to("bob")["documents"] == {"product_design": approved}
    edited = publish(bob, path)
    assert task.read()["documents"] == {"product_design": edited}
