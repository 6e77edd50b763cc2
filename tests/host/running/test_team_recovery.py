"""A host is killed while it fans messages out, and another takes over its home."""

import os
import random
import threading
import time
from collections import Counter
from contextlib import suppress

import httpx
import pytest

from tests.host.hosting import in_process, in_thread
from tests.host.rules.audit.audited import Audited
from tests.host.teams import Team
from tests.support import wait_until

KILLS = int(os.environ.get("MESHKIT_TEST_KILLS", "4"))
SEED = int(os.environ.get("MESHKIT_TEST_SEED", "5"))
STAGES = ("mesh.turn_ended", "mesh.starting", "mesh.turn_started", "mesh.started")


def note(number):
    """A turn that takes this leaves a line with the number and its member's id."""
    return f"[[run echo {number} $(basename $MONAD_AGENT_WORKSPACE) >> ran]]"


def post_until_killed(team, texts, acknowledged):
    with suppress(httpx.TransportError):
        for text in texts:
            acknowledged[team.post(text)] = text
            time.sleep(0.03)


def refused_commands(team):
    """A kill in mid-command leaves an uncertain action, which bars its member's later commands."""
    return {
        (record["target"].split()[1], record["memberId"])
        for record in team.calls()
        if record["outcome"] == "refused" and "uncertain" in record["reason"]
    }


@pytest.mark.slow
def test_every_acknowledged_message_is_kept_and_no_delivery_runs_twice(home):
    chance, team, acknowledged = random.Random(SEED), None, {}
    for kill in range(KILLS):
        with in_process(home) as api:
            if team is None:
                team = Audited(api, cwd=str(api.workspace))
                members = {team.add("ada"), team.add("bob")}
            team = team.on(api)
            texts = [note(kill * 100 + n) for n in range(8)]
            poster = threading.Thread(target=post_until_killed, args=(team, texts, acknowledged))
            # Each kill follows another stage of a launch, so they are spread over all at any load.
            with api.events(f"{team.path}/mesh-state/stream") as state:
                poster.start()
                state.through(STAGES[kill % len(STAGES)])
                time.sleep(chance.uniform(0, 0.1))
                api.process.kill()
            poster.join()

    with in_thread(home) as api:
        team = team.on(api)
        assert team.say("[[say alive]]") == ["alive", "alive"]
        refused = refused_commands(team)
        pages = [api.ok("GET", f"{team.path}/messages", limit=200)]
        while before := pages[-1].get("nextCursor"):
            pages.append(api.ok("GET", f"{team.path}/messages", limit=200, before=before))
        kept = {m["id"]: m["text"] for page in pages for m in page["messages"]}
        deliveries = [delivery for delivery in team.deliveries() if delivery["startsTurn"]]
    ran = Counter((api.workspace / "ran").read_text().splitlines())
    assert acknowledged.items() <= kept.items()
    assert [list(kept.values()).count(text) for text in acknowledged.values()] == [1] * len(
        acknowledged
    )
    assert set(ran.values()) == {1}
    assert {delivery["state"] for delivery in deliveries} <= {"consumed", "uncertain"}
    for message, text in acknowledged.items():
        own = [delivery for delivery in deliveries if delivery["triggerMessageId"] == message]
        assert sorted(delivery["memberInstanceId"] for delivery in own) == sorted(members)
        for delivery in own:
            number, member = text.split()[2], delivery["memberInstanceId"]
            assert (
                ran[f"{number} {member}"]
                or delivery["state"] == "uncertain"
                or (number, member) in refused
            )


@pytest.mark.slow
def test_what_was_in_flight_waits_for_an_operator_and_what_was_queued_runs(home):
    with in_process(home) as api:
        team = Team(api, cwd=str(api.workspace))
        ada = team.add("ada")
        team.say("walrus [[say noted]]")
        stall = "[[run test -e again || (touch stalled && sleep 600)]]"
        cut, ran = team.post(f"{note(1)} {stall} [[say finished]]"), api.workspace / "ran"
        wait_until((api.workspace / "stalled").exists)
        queued = team.post("[[recall walrus]]")

    with in_thread(home) as api:
        team = team.on(api)
        [answer], found = team.settle(queued)["replies"], team.settle(cut)
        [delivery], [notice] = found["deliveries"], found["replies"]
        assert (answer["text"], delivery["state"]) == ("remembered", "uncertain")
        assert delivery["id"] in notice["text"]
        assert notice["seq"] < answer["seq"]
        assert len(ran.read_text().splitlines()) == 1

        (api.workspace / "again").touch()
        too_soon = team.resolve(delivery, "retry")
        assert (too_soon.status_code, too_soon.json()["code"]) == (409, "ACTION_UNCERTAIN")
        assert team.settle(cut)["deliveries"] == [delivery]
        [action] = api.ok("GET", f"{team.path}/audit/summary")["uncertain"]
        found = {"effect": "partly-applied", "evidence": "It wrote its note, and no more"}
        api.ok("POST", f"{team.path}/audit/actions/{action['id']}/resolve", found)
        assert team.resolve(delivery, "retry").is_success
        assert team.settle(cut)["replies"][-1]["text"] == "finished"
        assert len(ran.read_text().splitlines()) == 2
        assert team.binding(ada)["lastDeliveredSeq"] == 4
