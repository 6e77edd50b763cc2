from meshkit.wire import Producer
from meshkit_host._rules.messages.posting import deliver
from tests.host.hosting import refusal


def post(api, session, text, **fields):
    return api.ok("POST", f"/v1/sessions/{session}/messages", {"text": text, **fields})["messageId"]


def delivered(api, session, texts, **options):
    def write(host):
        producer = Producer(kind="mesh-agent", agent_name="ada")
        with host.database.write() as tx:
            return [deliver(tx, session, "assistant", t, producer, **options).id for t in texts]

    return api.inside(write)


def texts(items):
    return [item["parts"][0]["text"] for item in items]


def test_messages_page_backward_with_each_once(api):
    session = api.new_session()
    path, sent = f"/v1/sessions/{session}/messages", [f"<b>{n}\0\u2028" for n in range(7)]
    for text in sent:
        post(api, session, text)
    page = api.ok("GET", path, limit=3)
    found = page["messages"]
    while "nextCursor" in page:
        page = api.ok("GET", path, limit=3, before=page["nextCursor"])
        found[:0] = page["messages"]
    assert [message["text"] for message in found] == sent
    assert page["messageRevision"] == 7


def test_a_retried_message_is_made_once(api):
    session = api.new_session()
    path = f"/v1/sessions/{session}/messages"
    for _ in range(2):
        api.post(path, json={"text": "hi"}, headers={"idempotency-key": "idem_000000000001"})
    assert len(set(delivered(api, session, ["once", "once"], idempotency_key="turn-1"))) == 1
    assert [message["text"] for message in api.ok("GET", path)["messages"]] == ["hi", "once"]


def test_a_reply_stays_inside_its_session(api):
    foreign = post(api, api.new_session(), "elsewhere")
    body = {"text": "hi", "replyToMessageId": foreign}
    reply = api.post(f"/v1/sessions/{api.new_session()}/messages", json=body)
    assert refusal(reply) == (400, "VALIDATION")


def test_a_branch_copies_through_a_users_message_and_goes_its_own_way(api):
    session = api.new_session(title="trunk")
    (answer,) = delivered(api, session, ["answer"])
    fork = post(api, session, "question", replyToMessageId=answer)
    post(api, session, "later")
    path = f"/v1/sessions/{session}/branch"
    assert refusal(api.post(path, json={"atMessageId": answer})) == (400, "VALIDATION")

    branch = api.ok("POST", path, {"atMessageId": fork})["sessionId"]
    post(api, branch, "instead")
    copied = api.ok("GET", f"/v1/sessions/{branch}/messages")["messages"]
    assert [message["text"] for message in copied] == ["answer", "question", "instead"]
    assert copied[1]["replyToMessageId"] == copied[0]["id"] != answer
    assert api.ok("GET", f"/v1/sessions/{session}/messages")["messages"][-1]["text"] == "later"


def test_ui_items_page_in_each_direction(api):
    session = api.new_session()
    ids, path = delivered(api, session, "abcdefg"), f"/v1/sessions/{session}/ui-items"
    assert texts(api.ok("GET", path, limit=2, before=ids[1])["items"]) == ["a"]
    assert texts(api.ok("GET", path, limit=2, after=ids[1])["items"]) == ["c", "d"]
    around = api.ok("GET", path, limit=3, around=ids[3])
    assert texts(around["items"]) == ["c", "d", "e"]
    assert (around["olderCursor"], around["newerCursor"]) == (ids[2], ids[4])
    assert api.get(path, params={"before": ids[0], "after": ids[0]}).status_code == 400


def test_the_ui_stream_opens_with_a_snapshot_and_attributes_each_item(api):
    session = api.new_session()
    ids, path = delivered(api, session, map(str, range(81))), f"/v1/sessions/{session}/ui-stream"
    with api.events(path) as stream:
        snapshot = next(stream)
        assert (stream.last.event, stream.last.id) == ("snapshot", snapshot["cursor"])
        assert [item["id"] for item in snapshot["items"]] == ids[1:]
        assert (snapshot["hasMore"], snapshot["oldestCursor"]) == (True, ids[1])
        post(api, session, "mine")
        delivered(api, session, map(str, range(250)))
        items = [frame["item"] for frame in stream.through('"249"')]
    assert texts(items) == ["mine", *map(str, range(250))]
    assert (items[0]["producer"], items[1]["agentName"]) == ({"kind": "user"}, "ada")
    assert items == sorted(items, key=lambda item: item["seq"])

    with api.events(path, last_event_id=snapshot["cursor"], after="malformed") as stream:
        again = next(stream)
    assert again["replacesTranscript"]
    assert again["items"] == items[-80:]


def test_a_ui_cursor_is_checked(api):
    ours, theirs = (f"/v1/sessions/{api.new_session()}/ui-stream" for _ in range(2))
    with api.events(theirs, after="evt_000000000000") as stream:
        cursor = next(stream)["cursor"]
    assert refusal(api.get(ours, params={"after": cursor})) == (409, "CURSOR_WRONG_SCOPE")
    assert refusal(api.get(ours, params={"after": "?"})) == (400, "CURSOR_INVALID")
