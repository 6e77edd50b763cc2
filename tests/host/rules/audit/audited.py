"""A team with its audit, over plain HTTP, and the host's records as tables."""

import json

from tests.adapters.real import Real
from tests.host.hosting import Api, sql
from tests.host.teams import Team
from tests.postgres import HOMES
from tests.support import require_sandbox, wait_until

READS = {
    "demo": "[[read {}]]",
    "pi": '[[call read {{"path": "{}"}}]]',
    "claude-code": '[[call Read {{"file_path": "{}"}}]]',
}


class Audited(Team):
    def on(self, api):
        return Audited(api, self.project, self.id)

    @property
    def cwd(self):
        """Where its members work."""
        return self.folder / "sessions" / self.id

    def enrol(self, name, provider, model, **settings):
        """A member in the sandbox, whose program is the real one."""
        require_sandbox()
        env = {}
        if provider != "demo":
            (folder := self.api.home.parent / f"{name}-{self.id}").mkdir()
            env = Real(provider, folder, model).env
        settings = {"sandbox": "require", "approvals": "all", **settings}
        self.api.add_agent(name, provider, settings, env=env)
        return self.api.ok("POST", f"{self.path}/members", {"name": name})["member"]["id"]

    def set_role(self, member, role):
        self.api.ok("PUT", f"/v1/projects/{self.project}/members/{member}/role", {"role": role})

    def holder(self, role, **fields):
        """A client with a new token of this project, whose id is its `id`. Close it."""
        body = {"name": f"a {role}", "role": role, **fields}
        issued = self.api.ok("POST", f"/v1/projects/{self.project}/tokens", body)
        client = Api(self.api.url, issued["secret"], self.api.workspace)
        client.id = issued["token"]["id"]
        return client

    def break_the_chain(self, scope=None):
        """The next record's place is now taken, so the database refuses it."""
        shorten = "UPDATE audit_chains SET length = length - 1 WHERE scope = :broken"
        self.sql(shorten, broken=scope or self.id)

    def tell(self, member, text):
        message = self.post(f"@{member} {text}")
        wait_until(lambda: self.fan_out(message, wait=5)["settled"], timeout=120)

    def begin_a_long_command(self, member, name="half"):
        """Returns once it has had some of its effect."""
        self.post(f"@{member} [[run echo once >> {name}; sleep 100]]")
        wait_until((self.cwd / name).exists, timeout=120)

    def records(self, **params):
        return self.api.ok("GET", f"{self.path}/audit", limit=1000, **params)["records"]

    def calls(self, **params):
        return [record for record in self.records(**params) if record["operation"] == "tool.call"]

    def evidence(self, record):
        path = f"{self.path}/audit/evidence"
        found = (self.api.ok("GET", f"{path}/{cited['id']}") for cited in record["evidence"])
        return {name: value for one in found for name, value in one["content"].items()}

    def summary(self):
        return self.api.ok("GET", f"{self.path}/audit/summary")

    def uncertain(self):
        """The one uncertain action, once there is one."""
        (action,) = wait_until(lambda: self.summary()["uncertain"])
        return action

    def act_on(self, action, verb, **body):
        return self.api.post(f"{self.path}/audit/actions/{action['id']}/{verb}", json=body)

    def verify(self, **params):
        return self.api.ok("GET", f"{self.path}/audit/verify", **params)

    def approval(self, member):
        wait_until(lambda: self.binding(member).get("currentNativeRuntimeSessionId"))
        waiting = wait_until(lambda: self.runtime(member).get("/approvals")["approvals"], 120)
        return waiting[0]["requestId"]

    def answer(self, member, approval, *, allow=True):
        body = {"requestId": approval, "allow": allow}
        return self.runtime(member).request("POST", "/approval", body)

    def sql(self, statement, **values):
        """Run it on the host's records. `:scope` is this session."""
        return sql(self.api.home, statement, scope=self.id, **values)

    def drop_the_guard(self):
        """As the database's owner can, before changing a record."""
        guards = ["append_only ON audit_records"] if HOMES.enabled else ["no_update", "no_delete"]
        for guard in guards:
            self.sql(f"DROP TRIGGER audit_records_{guard}")

    def all_that_is_stored(self):
        tables = ("audit_records", "audit_evidence", "open_actions")
        return json.dumps([self.sql(f"SELECT * FROM {table}") for table in tables])


def use(tool, **arguments):
    return f"[[call {tool} {json.dumps(arguments)} ]]"
