import json
from concurrent.futures import ThreadPoolExecutor

from meshkit.client import SyncClient
from meshkit_host._rules.messages.questions import await_until
from meshkit_host._rules.runtimes.member_turns import INBOX_CHARACTERS
from meshkit_host._tools import messages
from tests.host.hosting import refusal
from tests.host.teams import Team
from tests.host.tools.members import started
from tests.support import wait_until


def texts(page):
    return [message["text"] for message in page["messages"]]


def test_a_post_is_the_tokens_members_and_a_retry_makes_no_second(team, ada, bob):
    claims = {"projectMemberId": bob.id, "producer": {"kind": "user"}, "role": "user"}
    posted = ada.call("project_post", requestId="one", text="Mine", **claims)
    assert ada.call("project_post", requestId="one", text="Mine") == posted
    assert team.messages()[-1] == posted["message"]
    assert posted["message"]["producer"]["projectMemberId"] == ada.id
    assert posted["message"]["role"] == "assistant"
    assert refusal(ada.attempt("project_post", requestId="one", text="Else"))[0] == 409
    assert refusal(ada.attempt("project_post", text=" ")) == (400, "VALIDATION")
    bob.call("project_post", requestId="one", text="Mine too")
    first = posted["message"]["id"]
    assert texts(bob.call("project_read", limit=2)) == ["Mine", "Mine too"]
    assert texts(bob.call("project_read", after=first)) == ["Mine too"]
    assert texts(bob.call("project_read", messageId=first)) == ["Mine"]


def test_the_inbox_gives_each_message_once_and_an_ack_clears_what_was_seen(team, ada):
    for text in ("one", "two", "three"):
        team.post(text, generate=False)
    assert ada.call("runtime_info")["pendingInboxCount"] == 3
    seen = ada.call("project_read")["messages"][-3]["seq"]
    assert ada.call("project_inbox_ack", cursor=seen)["pendingInboxCount"] == 2
    inbox = ada.call("project_inbox_check")
    assert [item["message"]["text"] for item in inbox["items"]] == ["two", "three"]
    assert inbox["cursor"] == team.binding(ada.id)["lastVisibleSeq"] == seen + 2
    assert ada.request("POST", "/v1/internal/native-agent/project/inbox").json()["items"] == []


def test_members_see_who_is_running(team, ada):
    sleeper = team.add("bob")
    assert ada.call("session_members")["members"] == [
        {"id": ada.id, "displayName": "ada", "status": "online"},
        {"id": sleeper, "displayName": "bob", "status": "offline"},
    ]


def test_a_direct_message_starts_a_turn_and_only_its_two_members_see_it(api, team, ada, bob):
    eve, public = started(team, "eve"), team.messages()
    (file := ada.private / "aside.txt").write_text("whisper")
    sent = ada.call("agent_send", to="Bob", text="whisper", attachments=[{"path": str(file)}])
    wait_until(lambda: team.deliveries()[-1]["state"] == "consumed")
    assert "> whisper" in team.prompts(bob.id)[-1]
    answer = bob.call("agent_send", to=ada.id, text="heard")["message"]
    assert texts(ada.call("agent_read", **{"with": "bob"})) == ["whisper", "heard"]
    assert texts(bob.call("agent_read", before=answer["id"], **{"with": "ada"})) == ["whisper"]
    attachment = sent["message"]["attachments"][0]["id"]
    assert bob.call("attachment_save", attachmentId=attachment)["path"].endswith("/aside.txt")

    assert team.messages() == public
    shown = [eve.call(tool) for tool in ("project_read", "project_inbox_check")]
    shown += [eve.call("agent_read", **{"with": name}) for name in ("ada", "bob")]
    shown += [api.ok("GET", f"{team.path}/{page}") for page in ("ui-items", "attachments")]
    assert not {"whisper", "aside"} & set(json.dumps(shown).replace(".", '"').split('"'))
    assert refusal(eve.attempt("attachment_save", attachmentId=attachment))[0] == 404
    assert api.get(f"{team.path}/attachments/{attachment}").status_code == 404
    assert refusal(ada.attempt("agent_send", to="ada", text="me"))[0] == 400
    assert refusal(ada.attempt("agent_send", to=Team(api).add("far"), text="hi"))[0] == 404


def test_an_answer_starts_a_turn_for_the_asker_alone(api, team, ada, bob):
    ask = json.dumps({"question": "Which one, @bob?", "options": ["red", "blue"]})
    said = team.say(
        f"@ada [[call project_ask {ask} ]] [[say I have asked]]".replace("@b", r"\u0040b")
    )
    assert said == ["Which one, @bob?\n- red\n- blue", "I have asked"]
    with api.events(f"{team.path}/ui-stream") as ui, SyncClient(api.url, token=api.token) as client:
        item = next(ui)["items"][-1]
        assert item["kind"] == "clarification"
        assert [asked.id for asked in client.questions.pending(team.id)] == [item["id"]]
        client.questions.answer(team.id, item["id"], "blue [[say Blue it is]]")
        assert next(ui)["target"] == {"kind": "clarification", "id": item["id"]}
        answer = next(ui)["item"]
    assert answer["replyToMessageId"] == item["clarification"]["messageId"]
    assert [reply["text"] for reply in team.settle(answer["id"])["replies"]] == ["Blue it is"]
    again = api.post(f"{team.path}/clarifications/{item['id']}/answer", json={"answer": "red"})
    assert refusal(again) == (409, "CONFLICT")


def test_a_blocking_question_takes_a_plain_reply_without_another_turn(api, team, ada):
    with ThreadPoolExecutor(1) as pool:
        asking = pool.submit(ada.call, "project_ask", question="Go on?", blocking=True)
        (asked,) = wait_until(
            lambda: api.ok("GET", f"{team.path}/clarifications")["clarifications"]
        )
        assert team.say("Yes", replyToMessageId=asked["messageId"]) == []
    assert (asking.result()["status"], asking.result()["answer"]) == ("answered", "Yes")


def test_a_question_outlasts_its_wait_and_can_be_dismissed(api, team, ada, monkeypatch):
    monkeypatch.setattr(messages, "ANSWER_PATIENCE", 0.01)
    ask = {"requestId": "q", "questions": [{"question": "When?"}], "blocking": True}
    asked = ada.call("project_ask", **ask)
    assert (asked["requestId"], asked["status"]) == ("q", "pending")
    api.ok("DELETE", f"{team.path}/clarifications/{asked['clarificationId']}")
    assert ada.call("project_ask", **ask) == asked | {"status": "dismissed"}


def test_a_member_keeps_the_plan_and_may_assign_only_within_its_project(api, team, ada):
    outsider = Team(api).add("far")
    refused = ada.attempt("project_plan_add", text="x", assigneeProjectMemberId=outsider)
    assert refusal(refused) == (400, "VALIDATION")
    todo = ada.call("project_plan_add", text="Test", assigneeProjectMemberId=ada.id)["todo"]
    assert todo["assigneeProjectMemberId"] == todo["createdBy"]["projectMemberId"] == ada.id
    first = {"todoId": todo["id"], "expectedVersion": 1}
    freed = ada.call("project_plan_update", patch={"assigneeProjectMemberId": None}, **first)[
        "todo"
    ]
    assert "assigneeProjectMemberId" not in freed
    assert ada.call("project_plan_list")["plan"]["todos"] == [freed]
    assert refusal(ada.attempt("project_plan_delete", **first)) == (409, "CONFLICT")
    ada.call("project_plan_delete", todoId=todo["id"], expectedVersion=2)
    assert api.ok("GET", f"{team.path}/plan")["plan"]["todos"] == []


def test_the_inbox_says_what_is_for_whom_and_gives_no_more_than_a_provider_keeps(team, ada):
    team.post("@ada [[slow 600]]")
    wait_until(lambda: team.deliveries(state="visible"))
    long = "x" * INBOX_CHARACTERS
    team.post("aside", generate=False)
    team.post("@ada urgent", ambientContext="Be brief.")
    team.post(long)
    first, second = ada.call("project_inbox_check"), ada.call("project_inbox_check")
    marks = [(item["addressed"], item.get("operatorGuidance")) for item in first["items"]]
    assert (marks, first["pendingInboxCount"]) == ([(False, None), (True, "Be brief.")], 1)
    assert [item["message"]["text"] for item in second["items"]] == [long]


def test_a_message_from_the_inbox_is_not_answered_by_an_earlier_post(api, team, ada):
    team.post("@ada [[run until [ -e go ]; do sleep 0.02; done]] [[say the answer]]")
    wait_until(lambda: team.deliveries(state="visible"))
    ada.call("project_post", text="progress")
    late = team.post("@ada one more thing")
    ada.call("project_inbox_check")
    (ada.session / "go").touch()
    assert [reply["text"] for reply in team.settle(late)["replies"]] == ["the answer"]


def test_an_answer_also_reaches_whom_it_mentions_and_its_repeat_answers_nothing(
    api, team, ada, bob
):
    def ask(question):
        ada.call("project_ask", question=question)
        return team.messages()[-1]["id"]

    answer = team.post("@bob will [[say ok]]", replyToMessageId=ask("Who?"), key="once")
    replies = team.settle(answer)["replies"]
    assert sorted(reply["producer"]["agentName"] for reply in replies) == ["ada", "bob"]
    assert team.post("@bob will", replyToMessageId=ask("When?"), key="once") == answer
    assert len(api.ok("GET", f"{team.path}/clarifications")["clarifications"]) == 1


def test_an_answer_that_a_dead_runtime_was_waiting_for_starts_a_turn(api, team, ada):
    asked = ada.call("project_ask", question="Go on?")

    def wait_as_a_killed_host_would_leave_it(host):
        with host.database.write() as tx:
            await_until(tx, asked["clarificationId"], "9999")

    api.inside(wait_as_a_killed_host_would_leave_it)
    ada.runtime.post("/stop")
    assert team.say("[[say heard]]", replyToMessageId=team.messages()[-1]["id"]) == ["heard"]
