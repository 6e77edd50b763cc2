"""What the tests of tasks and missions share."""

from contextlib import contextmanager

import pytest

from meshkit.client import HostError, SyncClient
from tests.host.tools.members import Member


def join(desk, name, role="contributor"):
    """A running demo member, whose tools the test can call."""
    member = desk.add(name)
    desk.api.ok("PUT", f"/v1/projects/{desk.project}/members/{member}/role", {"role": role})
    return Member(desk, member).start()


def delegate(desk, holder, *assignees):
    body = {"assignees": [member.id for member in assignees]}
    return desk.api.ok("PUT", f"{desk.path}/delegations/{holder.id}", body)["id"]


@contextmanager
def client_as(desk, role, **fields):
    body = {"name": role, "role": role, **fields}
    secret = desk.api.ok("POST", f"/v1/projects/{desk.project}/tokens", body)["secret"]
    with SyncClient(desk.api.url, token=secret) as client:
        yield client


def latest(desk, task):
    return desk.client.tasks.get(task.session_id, task.id)


def naming(desk, task):
    """The arguments by which a tool names the task as it now is."""
    return {"taskId": task.id, "expectedVersion": latest(desk, task).version}


def last_call(desk, member):
    return desk.calls(member=member)[-1]


def write(desk, member, name):
    """The operator asks the member to write a file. Returns the record of that call."""
    desk.tell(member, f"[[run touch {name}]]")
    call = last_call(desk, member)
    assert (desk.cwd / name).exists() == (call["outcome"] == "completed")
    return call


def inbox(desk):
    items = desk.api.ok("GET", "/v1/inbox")["items"]
    return [(item["awaits"], item["id"]) for item in items if item["kind"] == "work"]


@contextmanager
def refused(code, match=None):
    with pytest.raises(HostError, match=match) as caught:
        yield
    assert caught.value.code == code
