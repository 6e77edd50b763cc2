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


def test_each_follower_hears_of_a_file_that_is_moved_away_or_put_back(tmp_path):
    (file := tmp_path / "settings").touch()
    heard, watching, before = queue.Queue(), lookout.Lookout(), set(threading.enumerate())
    first, second = partial(heard.put, "first"), partial(heard.put, "second")
    watching.follow([str(file)], first)
    assert heard.get(timeout=PATIENCE) == "first"
    watching.follow([str(file)], second)

    file.rename(tmp_path / "settings~")
    assert {heard.get(timeout=PATIENCE) for _ in range(2)} == {"first", "second"}
    watching.unfollow([str(file)], first)
    file.touch(exist_ok=False)
    assert heard.get(timeout=PATIENCE) == "second"

    watching.unfollow([str(file)], second)
    wait_until(lambda: set(threading.enumerate()) <= before)
    assert "first" not in heard.queue
