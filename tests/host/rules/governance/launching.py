"""What the tests of launching share."""

import json
from contextlib import contextmanager

import pytest

from meshkit.client import AgentDefinition, SyncClient
from meshkit_host.cli import main
from tests.host.hosting import in_thread, migrated
from tests.host.rules.audit.audited import Audited
from tests.support import wait_until

real_providers = pytest.mark.parametrize("provider", ["pi", "claude-code"])


class Desk(Audited):
    """A session, with the operator's typed client."""

    def __init__(self, api, client, project=None, title="work"):
        super().__init__(api, project, title=title)
        self.client, self.launches = client, client.launches

    def beside(self, *members):
        """A second session of the project, with these members."""
        other = Desk(self.api, self.client, self.project, "other")
        for member in members:
            other.bind(member)
        return other

    def resume(self, member):
        return self.launches.resume(self.id, member)

    def fresh(self, member, **options):
        return self.launches.fresh(self.id, member, **options)

    def stop(self, member):
        return self.launches.stop(self.id, member)

    def launch_of(self, member):
        listed = self.launches.list(self.id)
        return next(s for s in listed if s.current and s.runtime.project_member_id == member)

    def live(self):
        return [runtime.id for runtime in self.client.runtimes.list(session=self.id)]

    def ask(self, member, text):
        """Its answer."""
        (answer,) = self.say(f"@{member} {text}")
        return answer

    def sent_with(self, model, member, text):
        """All that the model was sent for a turn with this text."""
        before = len(model.requests)
        self.tell(member, text)
        bodies = [json.dumps(request["body"]) for request in model.requests[before:]]
        assert any(text in body for body in bodies), self.messages()[-1]
        return "\n".join(bodies)

    def set_soul(self, agent, soul):
        return self.client.definitions.revise(agent, AgentDefinition(soul=soul))

    def begin_a_command(self, member):
        """It runs until the test calls `let_the_command_end`. Returns the message."""
        command = "touch began; until test -e go; do sleep 0.05; done; touch ended"
        message = self.post(f"@{member} [[run {command}]] [[run touch next]]")
        wait_until((self.cwd / "began").exists, timeout=120)
        return message

    def let_the_command_end(self):
        if self.cwd.exists():  # It doesn't if the test was skipped for want of a provider.
            (self.cwd / "go").touch()


def command(capfd, line, code=0):
    """Run it in this process, for speed. Returns its stdout, or its stderr if it must fail."""
    capfd.readouterr()
    exit_code = main(line.split())
    out, errors = capfd.readouterr()
    assert exit_code == code, errors
    return errors if code else out


@contextmanager
def open_desk(tmp_path, monkeypatch):
    """shop/work, on a host that commands find."""
    with (
        in_thread(migrated(tmp_path / "home")) as api,
        SyncClient(api.url, token=api.token) as client,
    ):
        monkeypatch.setenv("MESHKIT_URL", api.url)
        monkeypatch.setenv("MESHKIT_TOKEN", api.token)
        yield Desk(api, client)
