from tests.support import wait_until


def recorded(team, operation):
    return [record for record in team.records() if record["operation"] == operation]


def test_stopping_a_member_is_recorded_for_each_runtime_under_the_callers_name(api, team):
    member = f"{team.path}/members/{team.add('ada', 'puppet')}"
    api.ok("PUT", f"{member}/concurrency", {"limit": 2})
    launched = [api.ok("POST", f"{member}/launch", body) for body in ({}, {"additional": True})]
    with team.holder("coordinator") as client:
        client.ok("POST", f"{member}/stop")
    stops = [(one["meshSessionId"], one["actor"]["id"]) for one in recorded(team, "runtime.stop")]
    assert sorted(stops) == sorted((one["meshSessionId"], client.id) for one in launched)
    assert {runtime["lifecycle"]["state"] for runtime in team.runtimes()} == {"terminal"}


def test_resolving_a_delivery_is_recorded_once(api, team):
    ada = team.add("ada", "puppet")
    team.post("@ada The puppet can't read this, and exits")
    (delivery,) = wait_until(lambda: team.deliveries(state="failed"))
    assert [team.resolve(delivery, "done").status_code for _ in range(2)] == [200, 409]
    (record,) = recorded(team, "delivery.resolve")
    assert (record["target"], record["details"]) == (delivery["id"], {"resolution": "done"})
    assert (record["actor"]["id"], record["memberId"]) == ("operator", ada)
