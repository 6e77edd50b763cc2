"""One thread looks at each followed file, however many follow it."""

import queue
import threading
from functools import partial

import pytest

from meshkit._system.worktree import lookout
from tests.support import wait_until

PATIENCE = 30


@pytest.fixture(autouse=True)
def _hurry(monkeypatch):
    monkeypatch.setattr(lookout, "_INTERVAL", 0.01)


def test_each_follower_hears_of_a_file_that_is_moved_away_or_put_back(tmp_path, monkeypatch):
    monkeypatch.setattr(lookout, "_ROUNDS", 10**9)
    (file := tmp_path / "settings").touch()
    (spare := tmp_path / "spare").touch()
    heard, watching, before = queue.Queue(), lookout.Lookout(), set(threading.enumerate())
    followers = {name: partial(heard.put, name) for name in ("first", "second")}
    for name, follower in followers.items():
        watching.follow([str(file)], follower)
        assert heard.get(timeout=PATIENCE) == name

    file.rename(tmp_path / "settings~")
    assert {heard.get(timeout=PATIENCE) for _ in followers} == followers.keys()
    watching.unfollow(followers["first"])
    spare.rename(file)
    while heard.get(timeout=PATIENCE) != "second":
        pass

    watching.unfollow(followers["second"])
    wait_until(lambda: set(threading.enumerate()) <= before)


def test_a_follower_that_has_failed_is_called_again_with_no_change(tmp_path):
    calls, watching = [], lookout.Lookout()

    def fail():
        calls.append(None)
        raise OSError

    watching.follow([str(tmp_path)], fail)
    wait_until(lambda: len(calls) > 1)
    watching.unfollow(fail)
