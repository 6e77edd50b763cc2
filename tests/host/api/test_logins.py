import sys

import psutil

from tests.host.hosting import in_thread, refusal
from tests.support import wait_until

AGENT = "/v1/mesh/agents/ada"


def start_login(api):
    api.add_agent(command=sys.executable)
    login = api.ok("POST", f"{AGENT}/auth/start")["session"]
    return login, f"/v1/mesh/auth-sessions/{login['id']}", {"controlToken": login["controlToken"]}


def test_a_sign_in_runs_on_a_terminal_and_changes_the_status(api):
    _, path, token = start_login(api)
    assert api.ok("GET", f"{AGENT}/auth/status")["state"] == "unauthenticated"
    with api.events(f"{path}/events", **token) as stream:
        stream.through("Paste the code")
        api.ok("POST", f"{path}/heartbeat", **token)
        api.ok("POST", f"{path}/resize", {"cols": 123, "rows": 40}, **token)
        api.ok("POST", f"{path}/input", {"input": "1234\r"}, **token)
        *_, last = stream
        assert stream.last.event == "mesh.auth"
    assert (last["state"], last["authState"], last["exitCode"]) == ("exited", "authenticated", 0)
    assert "columns 123" in last["outputSnapshot"]
    assert api.ok("GET", f"{AGENT}/auth/status")["state"] == "authenticated"
    assert refusal(api.post(f"{path}/input", json={"input": "x"}, params=token)) == (
        409,
        "CONFLICT",
    )


def test_a_sign_in_needs_its_control_token_and_can_be_stopped(api):
    login, path, token = start_login(api)
    assert refusal(api.get(path, params={"controlToken": "é"})) == (404, "NOT_FOUND")
    api.ok("POST", f"{path}/stop", **token)
    assert api.ok("GET", path, **token)["session"]["state"] == "stopped"
    assert not psutil.pid_exists(login["pid"])


def test_an_abandoned_sign_in_is_ended(home):
    with in_thread(home, login_timeout=0) as api:
        login, _, _ = start_login(api)
        wait_until(lambda: not psutil.pid_exists(login["pid"]))


def test_a_provider_with_no_sign_in_says_so(api):
    api.add_agent(provider="toy")
    assert api.post(f"{AGENT}/auth/start").json()["details"] == {"type": "Unsupported"}
