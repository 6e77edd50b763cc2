"""Order comes from sequence numbers, so neither a queue nor a clock that steps upsets it."""

import time
from types import SimpleNamespace

import pytest

from meshkit._base import ids
from tests.host.rules.governance.working import join, naming, write


@pytest.fixture
def step_back(monkeypatch):
    """Sets the host's clock back by an hour, each time that it is called."""
    behind = []
    clock = SimpleNamespace(**vars(time))
    clock.time_ns = lambda: time.time_ns() - sum(behind)
    monkeypatch.setattr(ids, "time", clock)
    return lambda: behind.append(3600 * 10**9)


@pytest.mark.parametrize("queued", [True, False], ids=["sent before", "clock stepped"])
def test_a_request_that_follows_a_denied_one_is_asked_about_in_its_turn(desk, step_back, queued):
    ada = desk.add("ada", agent={"approvals": "ask"})
    first, instead = desk.post("[[run touch wrong]]"), "No, do this instead: [[run touch right]]"
    approval = desk.approval(ada)
    second = desk.post(instead) if queued else None
    desk.answer(ada, approval, allow=False)
    desk.settle(first)
    step_back()
    second = second or desk.post(instead)
    desk.answer(ada, desk.approval(ada))
    desk.settle(second)
    assert [call["outcome"] for call in desk.calls()] == ["denied", "completed"]


def test_a_task_lost_in_mid_turn_stops_its_member_whatever_the_clock_says(desk, step_back):
    ada, tasks = desk.add("ada"), desk.client.tasks
    task = tasks.add(desk.id, "Mend it", assignee=ada)
    message = desk.begin_a_command(ada)
    step_back()
    tasks.assign(task, None)
    desk.let_the_command_end()
    desk.settle(message)
    assert "no longer yours" in desk.calls()[-1]["reason"]
    step_back()
    assert write(desk, ada, "other")["outcome"] == "completed"


def test_a_member_works_under_the_task_that_it_started_last(desk, step_back):
    ada = join(desk, "ada")
    for text in ("First", "Second"):
        task = desk.client.tasks.add(desk.id, text, assignee=ada.id)
        ada.call("task_move", move="start", **naming(desk, task))
        step_back()
    assert write(desk, ada.id, "file")["taskId"] == task.id


def test_lists_keep_the_order_in_which_things_were_made(desk, step_back):
    ada, api, names = join(desk, "ada"), desk.api, ["one", "two", "three"]
    project = f"/v1/projects/{desk.project}"
    for name in names:
        step_back()
        api.ok("POST", f"{project}/sessions", {"title": name})
        api.ok("POST", f"{project}/tokens", {"name": name})
        ada.call("project_ask", question=name)
    sessions = api.ok("GET", f"{project}/sessions")["sessions"]
    assert [session["title"] for session in sessions] == [*names[::-1], "work"]
    assert [token["name"] for token in api.ok("GET", f"{project}/tokens")["tokens"]] == names
    asked = api.ok("GET", f"{desk.path}/clarifications")["clarifications"]
    assert [one["questions"][0]["question"] for one in asked] == names
    with api.events(f"{desk.path}/ui-stream") as events:
        items = sorted(next(events)["items"], key=lambda item: item["seq"])[-6:]
    assert [item["kind"] for item in items] == ["message", "clarification"] * 3
    assert [item["parts"][0]["text"] for item in items[::2]] == names
