"""A project's session over plain HTTP, with demo agents for members."""

from pathlib import Path

from tests.host.hosting import PATIENCE, RuntimeApi


def new_project(api, **fields):
    return api.ok("POST", "/v1/workplace/projects", {"title": "shop", **fields})["projectId"]


class Team:
    def __init__(self, api, project=None, session=None, **fields):
        self.api, self.project = api, project or new_project(api)
        body = {"title": "work", **fields}
        create = f"/v1/projects/{self.project}/sessions"
        self.id = session or api.ok("POST", create, body)["sessionId"]
        self.path = f"/v1/sessions/{self.id}"
        self.scope = {"transcriptTargetId": self.id}

    def on(self, api):
        """The same session, through a host that has restarted."""
        return Team(api, self.project, self.id)

    @property
    def folder(self):
        return Path(self.api.home).resolve() / "workplace" / self.project

    def add(self, name, provider="demo", agent=(), **settings):
        """Add an agent, and bind a new member of it. Returns the member's id."""
        self.api.add_agent(name, provider, {"approvals": "all", **dict(agent)})
        body = {"type": "mesh-agent", "name": name, "settings": settings}
        return self.api.ok("POST", f"{self.path}/members", body)["member"]["id"]

    def bind(self, member):
        return self.api.ok("PUT", f"{self.path}/members/{member}")

    def change(self, member, **fields):
        return self.api.ok("PATCH", f"/v1/projects/{self.project}/members/{member}", fields)

    def members(self):
        listed = self.api.ok("GET", f"{self.path}/members")["members"]
        return {joined["member"]["id"]: joined for joined in listed}

    def binding(self, member):
        return self.members()[member]["binding"]

    def runtime(self, member):
        return RuntimeApi(self.api, self.binding(member)["currentNativeRuntimeSessionId"], self.id)

    def runtimes(self):
        return self.api.ok("GET", "/v1/mesh/sessions", **self.scope)["sessions"]

    def post(self, text, **fields):
        return self.api.ok("POST", f"{self.path}/messages", {"text": text, **fields})["messageId"]

    def fan_out(self, message, **params):
        return self.api.ok("GET", f"{self.path}/messages/{message}/fan-out", **params)

    def settle(self, message):
        found = self.fan_out(message, wait=PATIENCE - 1)
        assert found["settled"], found
        return found

    def say(self, text, **fields):
        """Post, and return the texts of all that came of it."""
        return [reply["text"] for reply in self.settle(self.post(text, **fields))["replies"]]

    def messages(self):
        return self.api.ok("GET", f"{self.path}/messages", limit=200)["messages"]

    def deliveries(self, **params):
        params = self.scope | {"limit": 1000} | params
        return self.api.ok("GET", "/v1/mesh/deliveries", **params)["deliveries"]

    def resolve(self, delivery, resolution):
        path = f"/v1/mesh/deliveries/{delivery['id']}/resolve"
        return self.api.post(path, json={"resolution": resolution}, params=self.scope)

    def prompts(self, member):
        """What the member's provider has stored of its turns' prompts."""
        history = self.runtime(member).history()
        return [event["text"] for event in history if event["kind"] == "user-message"]
