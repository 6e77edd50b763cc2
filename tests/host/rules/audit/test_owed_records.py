"""What the audit can't take when it is due is written later."""

from tests.host.hosting import in_thread
from tests.host.rules.audit.audited import Audited
from tests.support import wait_until

MEND = "UPDATE audit_chains SET length = length + 1 WHERE scope IN (:scope, :project)"


def late(api, path):
    records = api.ok("GET", f"{path}/audit", limit=1000)["records"]
    return [one["operation"] for one in records if "happenedAt" in (one.get("details") or {})]


def test_a_stop_and_a_revocation_are_recorded_once_and_in_order_even_after_a_restart(home):
    with in_thread(home) as api:
        team = Audited(api)
        ada, project = team.add("ada"), f"/v1/projects/{team.project}"
        team.tell(ada, "[[say Hello]]")
        with team.holder("viewer") as holder:
            team.break_the_chain(), team.break_the_chain(team.project)
            api.ok("DELETE", f"{project}/tokens/{holder.id}")
            assert holder.get(team.path).status_code == 401
        team.runtime(ada).post("/stop")
        assert late(api, team.path) == late(api, project) == []
    team.sql(MEND, project=team.project)
    with in_thread(home) as api:
        wait_until(lambda: not [*(home / "owed-audit").iterdir()])
        assert late(api, team.path) == ["runtime.stop", "runtime.end"]
        assert late(api, project) == ["token.revoke"]
        assert team.on(api).verify()["intact"]


def test_a_record_that_the_home_cannot_keep_either_waits_in_memory(team):
    team.tell(ada := team.add("ada"), "[[say Hello]]")
    (team.api.home / "owed-audit").touch()  # No folder can be made there now.
    team.break_the_chain()
    team.runtime(ada).post("/stop")
    team.sql(MEND, project="")
    wait_until(lambda: late(team.api, team.path) == ["runtime.stop", "runtime.end"])
