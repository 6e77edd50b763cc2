import json
import re
import socket
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import pytest
from standardwebhooks import Webhook

from meshkit_host import Settings
from meshkit_host._operations.lost_key import give_up_secrets
from meshkit_host._store.tables.agents import key_checks
from meshkit_host._store.tables.plugins import plugin_records
from meshkit_host.cli import main
from meshkit_plugins.webhook import _replies
from tests.host.hosting import in_process, in_thread, refusal, stored_bytes
from tests.host.teams import Team
from tests.plugins.projects import sessions_of, staffed_project
from tests.plugins.receiver import Channel
from tests.support import wait_until


@pytest.fixture(autouse=True)
def _short_pauses(monkeypatch):
    monkeypatch.setattr(_replies, "FIRST_PAUSE", 0.05)


@pytest.fixture
def project(api):
    return staffed_project(api, "ada")


@pytest.fixture
def channel(api, project, receiver):
    return Channel(api, project, receiver)


def test_a_signed_message_gets_a_signed_reply_and_guidance_for_that_turn_only(api, receiver):
    project = staffed_project(api, "ada", "bob")
    channel = Channel(api, "shop", receiver, agents=["bob"], guidance="Answer in rhyme.")
    sent = channel.send("[[say in time]]", thread="general")
    receiver.texts_through("in time")
    (attempt,) = receiver.attempts
    reply = Webhook(channel.secret).verify(attempt.body, attempt.headers)
    assert reply == {
        "channel": "chat",
        "thread": "general",
        "sessionId": sent["sessionId"],
        "messageId": attempt.headers["webhook-id"],
        "replyToMessageId": sent["messageId"],
        "sender": "bob",
        "text": "in time",
    }
    (session,) = sessions_of(api, project)
    origin = {"surface": "im", "client": "webhook", "instanceId": "chat", "transport": "channel"}
    assert session["origin"] == origin
    team = Team(api, project, session["id"])
    assert "Answer in rhyme." in team.prompts(*team.members())[0]
    assert "Answer in" not in json.dumps([session, team.messages(), team.deliveries()])
    assert refusal(channel.post(attempt.headers, attempt.body)) == (400, "VALIDATION")


def test_a_request_that_is_unsigned_altered_or_old_does_nothing(api, project, receiver, channel):
    headers, body = channel.sign({"text": "hello"})
    refused = [
        ({}, body),
        ({"authorization": f"Bearer {api.token}"}, body),
        (headers, body.replace("hello", "howdy")),
        (headers | {"webhook-id": "another"}, body),
        (headers | {"webhook-timestamp": str(int(headers["webhook-timestamp"]) + 1)}, body),
        (headers | {"webhook-timestamp": "9" * 5000}, body),
        (headers | {"webhook-signature": "v1,é".encode()}, body),
        channel.sign({"text": "hello"}, age=400),
        channel.sign({"text": "hello"}, age=-400),
        Channel(api, project, receiver, "other").sign({"text": "hello"}),
    ]
    for request in refused:
        assert refusal(channel.post(*request)) == (401, "UNAUTHORIZED")
    assert channel.post(headers, "x" * (2**20 + 1)).status_code == 413
    assert refusal(channel.post(*channel.sign(["hello"]))) == (400, "VALIDATION")
    api.ok("DELETE", "/v1/webhooks/chat")
    assert refusal(channel.post(headers, body)) == (401, "UNAUTHORIZED")
    assert sessions_of(api, project) == []


def test_a_caller_that_hangs_up_in_its_body_is_no_failure_of_the_host(api):
    with socket.create_connection(("127.0.0.1", api.base_url.port)) as caller:
        head = b"POST /v1/webhooks/shop/messages HTTP/1.1\r\nhost: localhost\r\ncontent-length: 2"
        caller.sendall(head + b"\r\n\r\n{")

    def counted():
        return re.findall(r'/v1/webhooks/.*status="(\d+)"', api.get("/metrics").text)

    assert set(wait_until(counted)) == {"400"}


def test_a_repeated_request_makes_one_message_and_one_reply(api, project, receiver, channel):
    request = channel.sign({"text": "[[say once]]"})
    with ThreadPoolExecutor(4) as pool:
        receipts = list(pool.map(lambda _: channel.post(*request).json(), range(4)))
    assert receipts == [receipts[0]] * 4
    receiver.texts_through("once")
    channel.send("[[say next]]")
    assert receiver.texts_through("next") == ["once", "next"]

    (session,) = sessions_of(api, project)
    api.ok("PATCH", f"/v1/sessions/{session['id']}", {"archived": True})
    assert channel.post(*request).json() == receipts[0]
    assert channel.send("[[say anew]]")["sessionId"] != session["id"]
    assert receiver.texts_through("anew") == ["once", "next", "anew"]


def test_a_retry_long_after_its_receipt_has_gone_doubles_nothing(api, receiver, channel):
    sent = channel.send("[[say once]]", id="first")
    receiver.texts_through("once")

    def forget(host):
        with host.database.write() as tx:
            return tx.execute(plugin_records.delete().filter_by(kind="receipts")).rowcount

    assert api.inside(forget) == 1
    assert channel.send("[[say once]]", id="first") == sent
    channel.send("[[say next]]")
    assert receiver.texts_through("next") == ["once", "next"]


def test_replies_are_retried_in_order_with_growing_pauses(receiver, channel):
    receiver.statuses = [500, 302, 429, 404]
    channel.send("[[say first]]")
    wait_until(lambda: receiver.attempts)
    channel.send("[[say second]]")
    assert receiver.texts_through("second") == ["first", "second"]
    tries = receiver.attempts[:5]
    assert len({(one.headers["webhook-id"], one.body) for one in tries}) == 1
    for doublings, (earlier, later) in enumerate(pairwise(tries)):
        assert later.at - earlier.at >= 0.7 * _replies.FIRST_PAUSE * 2**doublings


@pytest.mark.parametrize(("statuses", "patience"), [([413], 3600), ([500, 500], 0.01)])
def test_a_reply_that_is_never_taken_holds_up_no_other(
    api, receiver, channel, monkeypatch, statuses, patience
):
    monkeypatch.setattr(_replies, "GIVE_UP_SECONDS", patience)
    receiver.statuses = list(statuses)
    channel.send("[[say lost]]")
    wait_until(lambda: receiver.attempts)
    channel.send("[[say kept]]")
    assert receiver.texts_through("kept") == ["kept"]
    assert api.ok("GET", "/v1/webhooks")["channels"][0]["givenUp"] == 1


def test_threads_are_separate_and_a_failed_turn_is_reported(receiver, channel):
    failing, other = channel.send("[[fail 500]]", thread="a"), channel.send("hello", thread="b")
    assert failing["sessionId"] != other["sessionId"]
    wait_until(lambda: len(receiver.attempts) == 2)
    replies = {(reply := json.loads(one.body))["thread"]: reply for one in receiver.attempts}
    assert (replies["a"]["sender"], replies["b"]["sender"]) == (None, "ada")
    assert "failed" in replies["a"]["text"]


def test_an_unsent_reply_survives_a_killed_host(home, receiver):
    receiver.status = 503
    with in_process(home) as api:
        channel = Channel(api, staffed_project(api, "ada"), receiver)
        sent = channel.send("[[say late]]", id="first")
        wait_until(lambda: api.ok("GET", "/v1/webhooks")["channels"][0]["lastError"])
    receiver.status = 200
    with in_thread(home) as channel.api:
        assert receiver.texts_through("late") == ["late"]
        assert channel.send("[[say late]]", id="first") == sent
        channel.send("[[say next]]")
        assert receiver.texts_through("next") == ["late", "next"]


def test_commands_add_list_and_remove_channels(api, project, receiver, monkeypatch, capsys):
    monkeypatch.setenv("MONAD_HOME", str(api.home))

    def run(*arguments, code=0):
        assert main(["webhook", *arguments]) == code
        return capsys.readouterr()

    add = ("add", "chat", "--project", "shop", "--reply-url", receiver.url)
    assert "nobody" in run(*add, "--agent", "nobody", code=1).err
    assert "reply-url" in run(*add, "--reply-url", "file:///replies", code=2).err
    secret = run(*add, "--agent", "ada").out.strip()
    assert secret.startswith("whsec_")
    assert "already" in run(*add, code=1).err
    assert run("list").out.splitlines()[1].split()[:3] == ["chat", project, "ada"]
    assert secret not in run("list", "--json").out
    run("remove", "chat")
    assert run("list", "--json").out == ""
    assert "no such channel" in run("remove", "chat", code=1).err


def test_the_threads_next_message_answers_a_members_question(channel, receiver):
    ask = json.dumps({"question": "Which?", "blocking": True})
    sent = channel.send(f"[[call project_ask {ask}]] [[say Thanks]]")
    receiver.texts_through("Which?")
    channel.send("blue")
    assert receiver.texts_through("Thanks") == ["Which?", "Thanks"]
    assert channel.api.ok("GET", f"/v1/sessions/{sent['sessionId']}/clarifications") == {
        "clarifications": []
    }


def test_a_channels_secret_is_encrypted_also_if_an_earlier_release_stored_it(tmp_path, receiver):
    home = tmp_path / "home"

    def decrypt(host):
        with host.database.write() as tx:
            (row,) = tx.rows(plugin_records.select().filter_by(kind="channels"))
            value = tx.cipher.decrypt(row.value["$encrypted"])
            tx.execute(plugin_records.update().filter_by(kind="channels").values(value=value))
            tx.execute(key_checks.delete())

    with in_thread(home, database=None) as api:
        channel = Channel(api, staffed_project(api, "ada"), receiver)
        assert channel.secret.encode() not in stored_bytes(home, None)
        api.inside(decrypt)
    assert channel.secret.encode() in stored_bytes(home, None)

    with in_thread(home, database=None) as api:
        assert channel.secret.encode() not in stored_bytes(home, None)
        channel.api = api
        assert refusal(channel.post(*channel.sign(["well signed"]))) == (400, "VALIDATION")

    (home / "secrets.key").unlink()
    give_up_secrets(Settings(home=home, database=None))
    with in_thread(home, database=None) as api:
        assert api.ok("GET", "/v1/webhooks") == {"channels": []}
