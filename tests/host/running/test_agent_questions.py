"""The questions that a member puts through its provider."""

import pytest

from tests.host.hosting import events, in_thread, stored_bytes
from tests.host.teams import Team
from tests.postgres import HOMES
from tests.support import wait_until

COLOUR = "@ada [[ask Colour? | red | blue]]"
SECRET = "correct-horse-battery"


@pytest.fixture
def team(api):
    team = Team(api)
    team.ada = team.add("ada")
    return team


def pending(team):
    return team.api.ok("GET", f"{team.path}/clarifications")["clarifications"]


def asked(team, text):
    message = team.post(text)
    [question] = wait_until(lambda: pending(team))
    return message, question


def answer(team, question, text, **options):
    path = f"{team.path}/clarifications/{question['id']}/answer"
    return team.api.post(path, json={"answer": text}, **options)


def notices(team):
    runtime = team.runtime(team.ada)
    end = f"live:{runtime.get('/connection')['observationEpoch']}:99999"
    live = events(runtime.get("/events/convenience", before=end, limit=100))
    return [event["text"] for event in live if event["id"].endswith(":answer")]


def test_it_waits_in_the_inbox_for_an_answer_that_fits(team):
    message, question = asked(team, COLOUR)
    [item] = team.api.ok("GET", "/v1/inbox")["items"]
    assert item["clarification"] == question
    assert question["questions"] == [{"question": "Colour?", "options": ["red", "blue"]}]
    assert answer(team, question, "green").status_code == 400
    assert answer(team, question, "Blue").json()["clarification"]["answer"] == "blue"
    team.settle(message)
    assert notices(team) == ["Answered: blue"]
    assert [one["text"] for one in team.messages()][1:3] == ["Colour?\n- red\n- blue", "blue"]
    assert team.messages()[-1]["producer"]["kind"] == "mesh-agent"
    assert len(team.prompts(team.ada)) == 1


def test_a_reply_answers_it_and_a_dismissal_declines_it(team):
    message, question = asked(team, f"{COLOUR} [[ask Why?]]")
    misfit = {"text": "green", "replyToMessageId": question["messageId"]}
    assert team.api.post(f"{team.path}/messages", json=misfit).status_code == 400
    team.post("red", replyToMessageId=question["messageId"])
    [second] = wait_until(lambda: pending(team))
    team.api.ok("DELETE", f"{team.path}/clarifications/{second['id']}")
    team.settle(message)
    assert notices(team) == ["Answered: red", "Not answered, as it was dismissed: Why?"]
    assert len(team.prompts(team.ada)) == 1


@pytest.mark.parametrize("control", ["interrupt", "restart", "stop"])
def test_it_closes_when_nothing_waits_for_it(team, control):
    _, question = asked(team, COLOUR)
    team.runtime(team.ada).post(f"/{control}")
    assert pending(team) == []
    assert answer(team, question, "red").status_code == 409


def test_a_secret_goes_to_the_provider_alone(team, home, caplog):
    message, question = asked(team, "@ada [[secret Password?]]")
    keyed = {"headers": {"idempotency-key": "idem_123456789012"}}
    reply = {"text": SECRET, "replyToMessageId": question["messageId"]}
    assert team.api.post(f"{team.path}/messages", json=reply, **keyed).status_code == 409
    closed = answer(team, question, SECRET, **keyed).json()["clarification"]
    assert (closed["status"], "answer" in closed) == ("answered", False)
    team.settle(message)
    assert str(len(SECRET)) in str(team.runtime(team.ada).history())
    assert team.api.post(f"{team.path}/messages", json=reply).status_code == 409
    assert SECRET.encode() not in stored_bytes(home, HOMES.url(home))
    assert SECRET not in caplog.text


def test_one_who_may_not_post_is_declined_at_once(team):
    team.api.ok("PUT", f"/v1/projects/{team.project}/members/{team.ada}/role", {"role": "viewer"})
    team.say(COLOUR)
    assert notices(team) == ["Not answered, as this member may not post to its session: Colour?"]


@pytest.mark.slow
def test_another_host_answers_it(home, url):
    with in_thread(home, database=url) as first, in_thread(home, database=url) as second:
        team = Team(first)
        team.ada = team.add("ada")
        message, question = asked(team, f"{COLOUR} [[secret Password?]]")
        runtime = team.runtime(team.ada)
        owns = first.inside(lambda host: host.runtimes.find(runtime.id) is not None)
        far = team.on(second if owns else first)
        far.post("red", replyToMessageId=question["messageId"])
        [secret] = wait_until(lambda: pending(far))
        assert runtime.on(far.api).get("/questions")["questions"] == [secret["asked"]]
        assert answer(far, secret, SECRET).is_success
        team.settle(message)
        assert notices(team) == ["Answered: red", "Answered: (secret)"]
        runtime.on(far.api).post("/configure", {"model": "far"})
        assert runtime.on(far.api).post("/compact")["input"]["control"] == "compact"
        assert team.say("@ada [[model]]") == ["far"]
