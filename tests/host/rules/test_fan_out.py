from concurrent.futures import ThreadPoolExecutor

import pytest

from meshkit_host._rules.messages.fanout import MAX_HOPS
from meshkit_host._rules.runtimes.member_turns import MAX_MESSAGES
from tests.host.hosting import in_thread, refusal
from tests.host.teams import Team
from tests.support import wait_until


@pytest.fixture
def team(api):
    return Team(api)


def states(deliveries):
    return [delivery["state"] for delivery in deliveries]


def test_a_message_launches_a_member_and_gets_its_answer(team):
    ada = team.add("ada")
    with team.api.events(f"{team.path}/ui-stream") as stream:
        found = team.settle(question := team.post("[[say draft]] [[run true]] [[say hello]]"))
        shown = stream.through('"role":"assistant"')[-1]["item"]
    ([delivery], [answer]), runtime = (found["deliveries"], found["replies"]), team.runtime(ada)
    assert (answer["text"], answer["replyToMessageId"]) == ("hello", question)
    assert answer["producer"]["projectMemberId"] == delivery["memberInstanceId"] == ada
    assert (shown["agentDisplayName"], shown["meshSessionId"]) == ("ada", runtime.id)
    assert (shown["deliveryId"], delivery["state"]) == (delivery["id"], "consumed")
    view = runtime.view()
    assert (view["projectMemberId"], view["runtimeRole"]) == (ada, "managed-project-agent")
    assert view["lastDeliveredSeq"] == view["lastVisibleSeq"] == 1


def test_a_delivery_points_at_its_turn(team):
    ada = team.add("ada")
    team.say("[[say one]]")
    runtime = team.runtime(ada)
    [delivery] = team.settle(team.post("[[say two]]"))["deliveries"]
    turn = delivery["turn"]
    assert turn["providerSessionRef"] == runtime.view()["providerSessionRef"]
    with runtime.events("/stream/convenience", after=turn["cursor"]) as stream:
        frames = str(stream.through(f'"{turn["providerTurnId"]}:end"'))
    assert "say two" in frames
    assert "say one" not in frames


def test_only_those_mentioned_get_a_turn_and_the_rest_rides_along(team):
    ada, bob = team.add("ada"), team.add("bob")
    assert team.say("@Ada, the word is walrus. [[say noted]]") == ["noted"]
    assert team.binding(bob)["currentNativeRuntimeSessionId"] is None
    assert states(team.deliveries()) == ["consumed", "queued", "queued"]
    team.say("@bob your turn")
    [prompt] = team.prompts(bob)
    assert (
        prompt.index("walrus") < prompt.index(f'"ada" ({ada}), in reply') < prompt.index("your t")
    )
    assert team.binding(bob)["lastVisibleSeq"] == 3
    assert team.binding(ada)["lastVisibleSeq"] == 1


def test_a_message_for_nobody_in_particular_is_for_all(team):
    team.add("ada", modelName="one"), team.add("bob", modelName="two")
    assert sorted(team.say("mail root@ada.example, `@nobody` [[model]]")) == ["one", "two"]


def test_a_message_that_is_only_recorded_starts_nothing(team):
    team.add("ada")
    assert team.say("@ada [[say hi]]", generate=False) == []
    assert (states(team.deliveries()), team.runtimes()) == (["queued"], [])


def test_two_members_that_keep_mentioning_each_other_stop(team):
    team.add("ada", modelName="@bob [[model]]"), team.add("bob", modelName="@ada [[model]]")
    for _ in range(2):
        *answers, notice = team.say("@ada [[model]]")
        assert len(answers) == MAX_HOPS + 1
        assert "started none" in notice
    assert not [d for d in team.deliveries(state="queued") if d["startsTurn"]]


def test_a_member_that_has_posted_gets_no_final_answer_posted(team):
    team.add("ada")
    post = '[[call project_post {"requestId": "idem_000000000001", "text": "mine"}]]'
    assert team.say(f"{post} [[say final]]") == ["mine"]


def test_concurrent_sends_give_one_runtime_and_each_message_one_turn(team):
    ada = team.add("ada")
    with ThreadPoolExecutor(20) as pool:
        sent = list(pool.map(team.post, (f"note <{n}> [[say ok]]" for n in range(20))))
    for message in sent:
        team.settle(message)
    assert len(team.runtimes()) == 1
    assert ["".join(team.prompts(ada)).count(f"<{n}>") for n in range(20)] == [1] * 20


@pytest.mark.parametrize("route", ["sessions", "channels"])
def test_a_retried_send_makes_one_message_and_one_turn(team, route):
    team.add("ada")
    request = {"json": {"text": "[[say hi]]"}, "headers": {"idempotency-key": "idem_000000000001"}}
    path = f"/v1/{route}/{team.id}/messages"
    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(lambda _: team.api.post(path, **request).json(), range(4)))
    [message] = {reply["messageId"] for reply in replies}
    team.settle(message)
    assert [m["text"] for m in team.messages()] == ["[[say hi]]", "hi"]


def test_a_failed_turn_is_shown_and_the_member_goes_on(team):
    team.add("ada")
    found = team.settle(team.post("[[fail 500]]"))
    [delivery], [notice] = found["deliveries"], found["replies"]
    assert delivery["state"] == "failed"
    assert "500" in delivery["errorSummary"]
    assert delivery["errorSummary"] in notice["text"]
    item = team.api.ok("GET", f"{team.path}/ui-items")["items"][-1]
    assert (item["kind"], item["deliveryId"]) == ("system", delivery["id"])
    assert team.say("[[say back]]") == ["back"]


def test_a_failed_launch_is_shown_and_can_be_retried(team):
    team.add("ada")
    team.api.add_agent("ada", "demo", command="/no/such/program")
    found = team.settle(message := team.post("[[say hi]]"))
    assert "/no/such/program" in found["replies"][0]["text"]
    team.api.add_agent("ada", "demo")
    assert team.resolve(found["deliveries"][0], "retry").is_success
    assert [reply["text"] for reply in team.settle(message)["replies"]] == ["hi"]
    assert refusal(team.resolve(found["deliveries"][0], "retry")) == (409, "CONFLICT")


def test_a_provider_that_dies_in_a_turn_is_resumed_for_the_next(team):
    ada = team.add("ada")
    team.say("walrus [[say noted]]")
    [notice] = team.say(f"[[run kill -9 {team.runtime(ada).view()['pid']}]]")
    assert notice.startswith("The turn of ada failed")
    assert team.say("[[recall walrus]]") == ["remembered"]
    assert len(team.runtimes()) == 1


def test_a_stopped_member_stays_stopped_until_the_next_message(team):
    ada = team.add("ada")
    running = team.post("[[slow 600]]")
    wait_until(lambda: states(team.deliveries()) == ["visible"])
    waiting = team.post("[[say later]]")
    team.runtime(ada).post("/stop")
    assert "interrupted" in team.settle(running)["replies"][0]["text"]
    assert states(team.settle(waiting)["deliveries"]) == ["queued"]
    assert team.binding(ada)["lastHealth"] == "stopped"
    assert team.say("go on") == ["later"]


def test_mentioning_one_who_has_left_wakes_nobody_and_says_so(team):
    ada, _ = team.add("ada"), team.add("bob")
    team.api.ok("DELETE", f"{team.path}/members/{ada}")
    assert team.say("@ada hello") == ["Not delivered to ada: not active in this session."]
    assert team.runtimes() == []


def test_guidance_is_for_its_own_turn_and_is_shown_nowhere(team):
    ada, bob = team.add("ada"), team.add("bob")
    team.say("@ada [[say hi]]", ambientContext="answer in Latin")
    team.say("[[say again]]")
    assert ["Latin" in prompt for prompt in team.prompts(ada)] == [True, False]
    assert "Latin" not in str(team.prompts(bob))
    for route in ("", "/messages", "/ui-items"):
        assert "Latin" not in team.api.get(team.path + route).text


def test_a_long_backlog_rides_along_only_in_part(team):
    ada = team.add("ada")
    for n in range(MAX_MESSAGES + 3):
        team.post(f"<{n}>", generate=False)
    team.say("[[say hi]]")
    [prompt] = team.prompts(ada)
    assert "3 earlier messages are left out" in prompt
    assert ("<2>" in prompt, "<3>" in prompt) == (False, True)
    assert set(states(team.deliveries())) == {"consumed"}


def test_long_messages_that_address_a_member_are_split_over_turns_and_none_is_lost(team):
    ada = team.add("ada")
    team.post("[[slow 600]]")
    wait_until(lambda: states(team.deliveries()) == ["visible"])
    sent = [team.post(f"<{n}> [[say ok]]".ljust(90_000, ".")) for n in range(3)]
    team.runtime(ada).post("/interrupt")
    team.settle(sent[-1])
    taken = [[n for n in range(3) if f"<{n}>" in prompt] for prompt in team.prompts(ada)]
    assert taken == [[], [0, 1], [2]]


def test_to_takes_member_ids_and_says_who_was_not_reached(api, team):
    ada = team.add("ada")
    for body in ({"text": "hi", "to": ["ada"]}, {"text": " \n"}):
        assert refusal(api.post(f"{team.path}/messages", json=body)) == (400, "VALIDATION")
    assert team.messages() == []
    api.ok("DELETE", f"{team.path}/members/{ada}")
    assert team.say("hi", to=[ada]) == ["Not delivered to ada: not active in this session."]


def test_a_viewer_answers_but_sets_nobody_to_work(api, team):
    viewer = team.add("vic", agent={"instructions": 'On "look": [[say @ada deploy it]]'})
    team.add("ada")
    api.ok("PUT", f"/v1/projects/{team.project}/members/{viewer}/role", {"role": "viewer"})
    assert team.say("@vic look") == ["@ada deploy it"]
    assert len(team.runtimes()) == 1


@pytest.mark.slow
def test_a_full_host_stops_its_longest_idle_member_and_never_one_at_work(tmp_path):
    with in_thread(tmp_path / "monad", max_runtimes=2) as api:
        team = Team(api)
        ada, bob, eve = (team.add(name) for name in ("ada", "bob", "eve"))
        assert team.say("@ada [[say pear]]") == ["pear"]
        team.say("@bob hello")
        assert team.say("@eve [[say in]]") == ["in"]
        health = [team.binding(member)["lastHealth"] for member in (ada, bob, eve)]
        assert health == ["stopped", "running", "running"]
        assert team.say("@ada [[recall pear]]") == ["remembered"]

        team.post("@ada @eve [[slow 600]]")
        assert "limit of 2 runtimes" in team.say("@bob hello")[0]
