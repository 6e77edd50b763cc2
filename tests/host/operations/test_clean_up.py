from meshkit.wire import now
from tests.host.cli.commands import meshkit
from tests.host.hosting import refusal, said, sql
from tests.host.puppet import say
from tests.host.rules.audit.audited import Audited
from tests.host.teams import Team
from tests.support import wait_until

PATH = "/v1/mesh/clean-up"
LONG_AGO = "2020-01-01T00:00:00.000Z"


def archived(team):
    team.api.ok("PATCH", team.path, {"archived": True})
    return team


def age_everything(api):
    sql(api.home, "UPDATE sessions SET updated_at = :at, activity_at = :at", at=LONG_AGO)
    sql(api.home, "UPDATE runtimes SET updated_at = :at", at=LONG_AGO)


def clean(api, **request):
    cleaned = api.ok("POST", PATH, {"dryRun": False, **request})
    return [[item["id"] for item in cleaned[which]] for which in ("removed", "kept")]


def audited(api):
    records = api.ok("GET", "/v1/mesh/audit")["records"]
    found = [record for record in records if "clean-up" in record["operation"]]
    return [(each["operation"], each.get("target"), each["actor"]["id"]) for each in found]


def test_only_archived_sessions_that_are_idle_go_and_their_audit_stays(api):
    old, elsewhere, in_use = archived(Team(api)), archived(Team(api)), Team(api)
    written_to = archived(Team(api, old.project))
    age_everything(api)
    touch = "UPDATE sessions SET activity_at = :at WHERE id = :id"
    sql(api.home, touch, at=now(), id=written_to.id)
    recent = archived(Team(api, old.project))

    assert sorted(clean(api, archivedDays=30, dryRun=True)[0]) == sorted([old.id, elsewhere.id])
    assert (api.get(old.path).status_code, audited(api)) == (200, [])
    assert clean(api, archivedDays=30, projectId=old.project) == [[old.id], []]
    left = [api.get(t.path).status_code for t in (old, elsewhere, in_use, written_to, recent)]
    assert left == [404, 200, 200, 200, 200]
    assert audited(api) == [
        ("host.clean-up", None, "operator"),
        ("clean-up.session", old.id, "operator"),
    ]
    assert api.ok("GET", f"{old.path}/audit/verify")["intact"]


def test_old_output_goes_unless_it_is_the_only_history(api):
    team = Team(api)
    ada, bob = team.add("ada"), team.add("bob")
    team.say("[[say Hello]]")
    ended, running, journaled = team.runtime(ada), team.runtime(bob), api.start(api.add_agent("cy"))
    journaled.run(say("mine"))
    epochs = [each.get("/connection")["observationEpoch"] for each in (ended, running, journaled)]
    ended.post("/stop")
    journaled.post("/stop")
    assert clean(api, outputDays=1) == [[], []]
    age_everything(api)

    assert clean(api, outputDays=1) == [[ended.id], [journaled.id]]
    kept = api.inside(lambda host: [host.journal.span(epoch)[1] > 0 for epoch in epochs])
    assert kept == [False, True, True]
    assert [said(each.history()) for each in (ended, journaled)] == [["Hello"], ["mine"]]
    assert ("clean-up.output", ended.id, "operator") in audited(api)
    assert clean(api, outputDays=1) == [[], [journaled.id]]
    assert team.say("@ada [[say Again]]")[-1] == "Again"


def test_what_an_uncertain_action_may_need_is_kept(api):
    team = Audited(api)
    ada = team.add("ada")
    team.begin_a_long_command(ada)
    runtime = team.runtime(ada)
    runtime.post("/stop")
    archived(team)
    wait_until(lambda: team.calls()[0]["outcome"] == "uncertain")
    assert clean(api, archivedDays=0, outputDays=0) == [[], [team.id, runtime.id]]


def test_it_takes_the_operator_and_an_exact_request(api):
    team = archived(Team(api))
    issue = {"name": "boss", "role": "owner"}
    token = api.ok("POST", f"/v1/projects/{team.project}/tokens", issue)["secret"]
    request = {"archivedDays": 0, "projectId": team.project, "dryRun": False}
    as_owner = api.post(PATH, json=request, headers={"authorization": f"Bearer {token}"})
    assert refusal(as_owner) == (403, "FORBIDDEN")
    for vague in ({"dryRun": False}, {"archivedDays": 0}, request | {"project": "shop"}):
        assert refusal(api.post(PATH, json=vague)) == (400, "VALIDATION")
    assert refusal(api.post(PATH, json=request | {"projectId": ""})) == (404, "NOT_FOUND")
    assert api.get(team.path).is_success


def test_the_command_asks_first(api, monkeypatch):
    monkeypatch.setenv("MONAD_HOME", str(api.home))
    team = archived(Team(api))
    listed = meshkit("clean-up", "shop", "--archived=0", "--dry-run").stdout
    assert team.id in listed and "Would remove 1 session " in listed
    assert "--yes" in meshkit("clean-up", "--archived=0", code=2).stderr
    assert api.get(team.path).is_success
    assert "Removed 1 session " in meshkit("clean-up", "--archived=0", "--yes").stdout
    assert api.get(team.path).status_code == 404


def test_copies_of_launch_inputs_go_with_the_output_and_their_fingerprint_stays(api):
    team = Team(api)
    ada, bob = (team.add(name, agent={"instructions": "Be brief."}) for name in ("ada", "bob"))
    team.say("[[say Hello]]")
    ended, running = team.runtime(ada), team.runtime(bob)
    before = ended.get("/launch")
    ended.post("/stop")

    assert clean(api, outputDays=0) == [[ended.id], []]
    left = [str(folder) for folder in api.home.resolve().glob("launches/*/*")]
    assert left == [running.get("/launch")["inputsFolder"]]
    after = ended.get("/launch")
    assert (after.get("inputsFolder"), after["fingerprint"]) == (None, before["fingerprint"])
    assert team.say("@ada [[recall Be brief.]]") == ["remembered"]
