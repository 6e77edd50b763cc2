"""leave_network, in child processes."""

import json
import os
import subprocess
import sys

import pytest

from meshkit.testing import leave_network
from tests.support import require, require_sandbox

# The suite has only loopback, where leave_network has nothing to do. Claiming a second
# interface for the first call makes it move, to a namespace that the kernel then reports.
PRELUDE = """
import ctypes, json, os, socket, subprocess, sys, threading
from unittest import mock
from meshkit.testing import leave_network

def namespace():
    return os.readlink("/proc/self/ns/net")

def leave():
    with mock.patch("socket.if_nameindex", return_value=[(1, "lo"), (2, "eth0")]):
        return leave_network()

def become_ordinary():
    if os.geteuid() == 0:
        os.setgid(65534)
        os.setuid(65534)
        ctypes.CDLL(None).prctl(4, 1)  # PR_SET_DUMPABLE, which a normal start would leave set

"idna".encode("idna")  # load the codec while its file is sure to be readable
before = namespace()
"""
users = pytest.mark.parametrize("user", ["", "become_ordinary()"], ids=["current", "ordinary"])


@pytest.fixture(autouse=True)
def _namespaces_work():
    require(leave_network(), "no network namespace can be made here")


def evaluate(*statements, result):
    program = "\n".join([PRELUDE, *statements, f"print(json.dumps({result}))"])
    return json.loads(subprocess.check_output([sys.executable, "-c", program], cwd="/"))


@users
def test_it_loses_the_old_loopback_and_shares_a_new_one_with_children(user, scripted_model):
    old_port = scripted_model.url.rpartition(":")[2]
    left, old, new = evaluate(
        user,
        "left = leave()",
        f"old = socket.socket().connect_ex(('127.0.0.1', {old_port}))",
        "server = socket.create_server(('127.0.0.1', 0))",
        "connect = f'exec 3<>/dev/tcp/127.0.0.1/{server.getsockname()[1]}'",
        result="[left, os.strerror(old), subprocess.call(['bash', '-c', connect])]",
    )
    assert (left, old, new) == (True, "Connection refused", 0)


@users
def test_bubblewrap_still_starts(user):
    require_sandbox()
    sandbox = ["bwrap", "--ro-bind", "/", "/", "--unshare-pid", "--proc", "/proc", "true"]
    assert evaluate(user, result=f"[leave(), subprocess.call({sandbox})]") == [True, 0]


def test_an_ordinary_user_keeps_their_id_and_gains_no_capability():
    left, user, status = evaluate(
        "become_ordinary()", result="[leave(), os.getuid(), open('/proc/self/status').read()]"
    )
    assert (left, user) == (True, os.getuid() or 65534)
    assert "CapEff:\t0000000000000000" in status


def test_a_second_call_stays_in_the_same_namespace():
    first, again, second = evaluate("leave()", result="[namespace(), leave_network(), namespace()]")
    assert (again, second) == (True, first)


@pytest.mark.parametrize(
    "obstacle",
    [
        "threading.Thread(target=threading.Event().wait, daemon=True).start()",
        "mock.patch('fcntl.ioctl', side_effect=PermissionError).start()",
    ],
    ids=["a second thread", "a late step is denied"],
)
def test_it_changes_nothing_when_it_cannot_finish(obstacle):
    assert evaluate(obstacle, result="[leave(), namespace() == before]") == [False, True]
