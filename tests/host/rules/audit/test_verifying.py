"""Changes to the host's file that verifying finds, and the one that only an anchor finds."""

import hashlib

import pytest

from meshkit_host._rules.audit.log import record

WHERE = "WHERE scope = :scope"
LAST = f"(SELECT max(seq) FROM audit_records {WHERE})"
SECOND, CHANGED = f"{WHERE} AND seq = 2", "record 2 has been changed"
DAMAGE = {
    f"UPDATE audit_records SET body = replace(body, 'operator', 'somebody') {SECOND}": CHANGED,
    f"UPDATE audit_records SET body = 'torn' {SECOND}": CHANGED,
    f"UPDATE audit_records SET action_id = 'act_hidden' {SECOND}": CHANGED,
    f"DELETE FROM audit_records {WHERE} AND seq = 1": "record 1 is missing",
    f"DELETE FROM audit_records {WHERE} AND seq IN (2, 3)": "records 2 to 3 are missing",
    f"DELETE FROM audit_records {WHERE} AND seq = {LAST}": "is missing",
    f"UPDATE audit_chains SET length = length - 1 {WHERE}": "isn't the one that the chain's head",
    f"UPDATE audit_evidence SET body = replace(body, 'once', 'never') {WHERE}": "has been changed",
    f"DELETE FROM audit_evidence {WHERE}": "is missing",
    "DELETE FROM open_actions": "isn't what its records say",
    "UPDATE open_actions SET blocking = false": "isn't what its records say",
}


@pytest.fixture(autouse=True)
def _unguarded(team):
    team.drop_the_guard()


def test_each_kind_of_damage_is_found(team):
    ada = team.add("ada")
    team.begin_a_long_command(ada)
    team.runtime(ada).post("/stop")
    tables = ("audit_records", "audit_chains", "audit_evidence", "open_actions")
    for table in tables:
        team.sql(f"CREATE TABLE saved_{table} AS SELECT * FROM {table}")
    for damage, problem in DAMAGE.items():
        assert team.verify()["problems"] == []
        team.sql(damage)
        verdict = team.verify()
        assert not verdict["intact"], damage
        assert problem in verdict["problems"][0], damage
        for table in tables:
            team.sql(f"DELETE FROM {table}")
            team.sql(f"INSERT INTO {table} SELECT * FROM saved_{table}")


def test_a_record_that_was_hashed_anew_breaks_the_next(team):
    team.add("ada")
    ((body,),) = team.sql(f"SELECT body FROM audit_records {WHERE} AND seq = 1")
    body = body.replace("operator", "somebody")
    forged = {"body": body, "hash": hashlib.sha256(body.encode()).hexdigest()}
    team.sql(f"UPDATE audit_records SET body = :body, hash = :hash {WHERE} AND seq = 1", **forged)
    assert team.verify()["problems"] == ["record 2 doesn't follow from the one before"]


def test_a_cut_that_also_moves_the_head_shows_only_against_an_anchor(team):
    early = team.verify()["head"]
    team.add("ada")
    late = team.verify()["head"]
    length, head = early.split(":")
    team.sql(f"DELETE FROM audit_records {WHERE} AND seq > {length}")
    team.sql(f"UPDATE audit_chains SET length = {length}, head = :head {WHERE}", head=head)
    verdicts = [team.verify(), team.verify(anchor=early), team.verify(anchor=late)]
    assert [verdict["intact"] for verdict in verdicts] == [True, True, False]


def test_a_chain_that_is_gone_altogether_is_missed(team):
    for table in ("audit_records", "audit_chains"):
        team.sql(f"DELETE FROM {table} {WHERE}")
    assert team.verify()["problems"] == ["every record is missing"]


@pytest.mark.parametrize("added", [199, 250])
def test_a_long_chain_is_paged_and_verified_whole(api, team, added):
    def write(host):
        with host.database.write() as tx:
            for number in range(added):
                record(tx, team.id, "test.step", str(number))

    api.inside(write)
    seen, page = [], {"nextBefore": 10_000}
    while before := page.get("nextBefore"):
        page = api.ok("GET", f"{team.path}/audit", limit=70, before=before)
        seen = [one["seq"] for one in page["records"]] + seen
    assert seen == list(range(1, added + 2))
    verdict = team.verify()
    assert (verdict["intact"], verdict["records"]) == (True, added + 1)
