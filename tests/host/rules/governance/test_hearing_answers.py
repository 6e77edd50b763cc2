"""A person's answer reaches whoever waits for it, however much else waits."""

import pytest

from tests.host.hosting import refusal
from tests.host.rules.governance.working import inbox, join, latest, naming
from tests.support import wait_until


def heard(desk, member):
    """The prompt of the turn that the host's newest notice started."""
    notice = [message for message in desk.messages() if message["role"] == "system"][-1]
    started = [one for one in desk.settle(notice["id"])["deliveries"] if one["startsTurn"]]
    assert [(one["memberInstanceId"], one["state"]) for one in started] == [(member.id, "consumed")]
    return desk.prompts(member.id)[-1]


def turns(desk):
    """How many turns the host's own messages have started."""
    notices = {message["id"] for message in desk.messages() if message["role"] == "system"}
    return sum(one["startsTurn"] for one in desk.deliveries() if one["triggerMessageId"] in notices)


def handed_in(desk, member, **stages):
    task = desk.client.tasks.add(desk.id, "Mend it", assignee=member.id, **stages)
    member.call("task_move", move="finish", evidence="It works", **naming(desk, task))
    return latest(desk, task)


@pytest.mark.slow
def test_every_answer_to_a_task_that_was_handed_in_gives_its_member_a_turn(desk):
    ada, tasks = join(desk, "ada"), desk.client.tasks
    desk.add("bob")
    answers = {
        "passed its checkpoint: Fine": lambda task: tasks.accept(task, "Fine"),
        "was sent back from its checkpoint: Too slow": lambda task: tasks.reject(task, "Too slow"),
        "is cancelled": lambda task: tasks.move(task, "cancel"),
        "is reopened": lambda task: tasks.move(task, "reopen"),
        "is deleted": tasks.remove,
    }
    for news, answer in answers.items():
        answer(handed_in(desk, ada, checkpoint=True))
        assert news in heard(desk, ada)
    assert turns(desk) == len(answers)


def test_neither_a_members_verdict_nor_a_review_before_a_checkpoint_starts_a_turn(desk):
    ada, rita = join(desk, "ada"), join(desk, "rita", "reviewer")
    task = handed_in(desk, ada, review=True)
    rita.call("task_review", accept=False, reason="No", **naming(desk, task))
    desk.client.tasks.accept(handed_in(desk, ada, review=True, checkpoint=True), "Fine")
    assert turns(desk) == 0
    assert "passed its review" in desk.messages()[-1]["text"]


def test_the_proposer_of_a_mission_a_change_or_a_decision_hears_the_answer_and_its_reason(desk):
    cora, ada = join(desk, "cora", "coordinator"), desk.add("ada")

    def answer(path, **body):
        desk.api.ok("POST", f"{desk.path}/{path}", body)
        return heard(desk, cora)

    mission = f"missions/{cora.call('mission_add', title='Tea')['mission']['id']}"
    said = answer(f"{mission}/answer", approve=True, reason="Go", expectedVersion=1)
    assert "mission “Tea” is approved: Go" in said
    cora.call("mission_change", missionId=mission[9:], expectedVersion=2, patch={"goal": "More"})
    said = answer(f"{mission}/answer", approve=False, reason="Enough", expectedVersion=3)
    assert "change to the mission “Tea” is declined: Enough" in said
    for_ada = cora.call("mission_add", title="Cake", ownerId=ada)["mission"]["id"]
    said = answer(f"missions/{for_ada}/close", status="cancelled", expectedVersion=1)
    assert "mission “Cake” is cancelled" in said

    decision = cora.call("decision_add", text="Drop it", deviation=True)["decision"]["id"]
    said = answer(f"decisions/{decision}/answer", approve=True, reason="[[run touch dropped]]")
    assert "decision “Drop it” is approved" in said
    assert (desk.cwd / "dropped").exists()  # The turn has the authority of whoever answered.


def test_the_end_of_a_pause_gives_a_turn_only_to_a_member_that_it_stopped(desk):
    ada, bob, tasks = join(desk, "ada"), desk.add("bob"), desk.client.tasks
    hers, his = (tasks.add(desk.id, "Mend it", assignee=member) for member in (ada.id, bob))
    desk.api.ok("POST", f"{desk.path}/decisions", {"text": "Wait", "affects": [hers.id, his.id]})
    desk.tell(ada.id, "[[run touch early]]")
    tasks.reconcile(latest(desk, his), "It fits")
    assert turns(desk) == 0
    tasks.reconcile(latest(desk, hers), "It still fits")
    assert "no longer paused: It still fits" in heard(desk, ada)


def test_a_member_that_escalated_an_uncertain_action_hears_how_it_was_settled(desk):
    ada, bob = join(desk, "ada"), desk.add("bob")
    desk.resume(bob)
    desk.runtime(bob).post("/input", {"input": "[[run touch half; sleep 100]]"})
    wait_until((desk.cwd / "half").exists)
    desk.stop(bob)
    action = desk.uncertain()
    ada.call("action_escalate", actionId=action["id"], reason="I can't tell")
    assert desk.act_on(action, "resolve", effect="applied", evidence="I looked").is_success
    assert "resolved as applied: I looked" in heard(desk, ada)


def test_a_dismissed_question_is_told_with_the_members_next_turn(desk):
    ada = join(desk, "ada")
    asked = ada.call("project_ask", question="When?")
    desk.api.ok("DELETE", f"{desk.path}/clarifications/{asked['clarificationId']}")
    assert turns(desk) == 0
    desk.tell(ada.id, "Carry on")
    assert "question will get no answer" in desk.prompts(ada.id)[-1]


@pytest.mark.parametrize("meanwhile", ["criteria", "text", "deleted"])
def test_a_request_for_a_task_that_has_changed_is_done_or_closed_as_out_of_date(desk, meanwhile):
    ada, cora, tasks = desk.add("ada"), join(desk, "cora", "coordinator"), desk.client.tasks
    asked = cora.call("task_add", text="Mend it", assigneeId="ada")
    task = tasks.get(desk.id, asked["task"]["id"])
    if meanwhile == "deleted":
        tasks.remove(task)
    else:
        tasks.update(task, **{meanwhile: "Burn it" if meanwhile == "text" else ["It works"]})
    path = f"{desk.path}/access-requests/{asked['request']['id']}/answer"
    reply = desk.api.post(path, json={"allow": True})
    if meanwhile == "criteria":
        assert latest(desk, task).assignment.member_id == ada
        assert "approved and done" in heard(desk, cora)
    else:
        assert refusal(reply) == (409, "OUT_OF_DATE")
        assert "out of date" in heard(desk, cora)
        assert not any(task.assignment for task in tasks.list(desk.id))
    assert desk.api.ok("GET", "/v1/inbox")["items"] == []


def test_reviews_never_crowd_a_checkpoint_out_of_the_inbox(desk, monkeypatch):
    monkeypatch.setattr("meshkit_host._operations.inbox._MOST", 2)
    ada, rita = join(desk, "ada"), join(desk, "rita", "reviewer")
    for_rita = [handed_in(desk, ada, review=True).id for _ in range(3)]
    her_own = handed_in(desk, rita, review=True)
    checkpoint = handed_in(desk, ada, checkpoint=True)
    assert inbox(desk) == [("review", her_own.id), ("checkpoint", checkpoint.id)]
    desk.change(rita.id, lifecycle="disabled")
    waiting = [*(("review", name) for name in for_rita[:2]), ("checkpoint", checkpoint.id)]
    assert inbox(desk) == waiting
