import fcntl
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from meshkit_host._base.errors import Invalid, RecordNotFound, StateConflict
from meshkit_host._rules.teams import memory
from tests.host.hosting import refusal

# As an agent's own script would: under the lock, read the index and write it back with a line more.
BY_HAND = """
import fcntl, pathlib, sys
shared = pathlib.Path(sys.argv[1])
for n in range(5):
    with open(shared / "MEMORY.md.lock", "a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        index = (shared / "MEMORY.md").read_text()
        (shared / "MEMORY.md").write_text(f"{index}hand {sys.argv[2]}-{n}\\n")
"""


@pytest.fixture
def shared(tmp_path):
    (tmp_path / "shared").mkdir()
    return tmp_path.resolve() / "shared"


async def write(shared, name="note", text="text", summary=None, append=False):
    await memory.write_note(shared, name, text, summary=summary, append=append)


def test_twenty_writers_and_some_by_hand_lose_nothing(ada, bob):
    ada.call("memory_write", name="log", text="start")

    def writer(number):
        member = (ada, bob)[number % 2]
        for n in range(3):
            member.call("memory_write", name=f"note-{number}-{n}", text=f"fact {number}-{n}")
            member.call("memory_write", name="log", text=f"{number}-{n}", append=True)

    with ThreadPoolExecutor(24) as pool:
        command = [sys.executable, "-c", BY_HAND, ada.shared]
        jobs = [pool.submit(writer, number) for number in range(20)]
        jobs += [pool.submit(subprocess.check_call, [*command, str(n)]) for n in range(4)]
    for job in jobs:
        job.result()
    made = [f"{number}-{n}" for number in range(20) for n in range(3)]
    assert sorted(bob.call("memory_read", name="log")["text"].split()) == sorted(["start", *made])
    assert sorted(bob.call("memory_read")["text"].splitlines()) == sorted(
        ["- [log](memories/log.md): start"]
        + [f"- [note-{key}](memories/note-{key}.md): fact {key}" for key in made]
        + [f"hand {number}-{n}" for number in range(4) for n in range(5)]
    )
    assert len(list((ada.shared / "memories").iterdir())) == 61


def test_a_held_lock_stalls_only_the_writers_and_not_for_ever(ada, monkeypatch):
    with (ada.shared / "MEMORY.md.lock").open("w") as lock, ThreadPoolExecutor(45) as pool:
        fcntl.flock(lock, fcntl.LOCK_EX)
        with monkeypatch.context() as patch:
            patch.setattr(memory, "LOCK_PATIENCE", 0.1)
            assert refusal(ada.attempt("memory_write", name="a", text="x")) == (
                409,
                "MEMORY_LOCKED",
            )
        # More than the host has threads, one of which a read needs.
        writes = [pool.submit(ada.call, "memory_write", name=f"n{n}", text="x") for n in range(45)]
        assert ada.call("memory_read") == {"text": ""}
        assert not any(write.done() for write in writes)
        fcntl.flock(lock, fcntl.LOCK_UN)
    assert [write.result() for write in writes] == [{"ok": True}] * 45
    ada.call("memory_delete", name="n0")
    assert len(ada.call("memory_read")["text"].splitlines()) == 44
    assert refusal(ada.attempt("memory_read", name="../../x")) == (400, "VALIDATION")


@pytest.mark.anyio
async def test_an_index_saved_by_hand_keeps_its_other_lines(shared):
    index = shared / "MEMORY.md"
    index.write_bytes(b"\xef\xbb\xbf- [note](memories/note.md): old\r\n\r\ncaf\xe9, cut")
    await write(shared, summary="new\nline")
    await write(shared, text="more", append=True)
    await write(shared, "note-2")
    assert await memory.read_memory(shared, "note") == "text\nmore\n"
    assert index.read_bytes().startswith(b"- [note](memories/note.md): new line\n\r\n")
    await memory.delete_note(shared, "note")
    assert index.read_bytes() == b"\r\ncaf\xe9, cut\n- [note-2](memories/note-2.md): text\n"
    with pytest.raises(RecordNotFound):
        await memory.read_memory(shared, "note")
    with pytest.raises(Invalid, match="limit of 1 MiB"):
        await write(shared, "note-2", "x" * memory.MAX_BYTES, append=True)


@pytest.mark.anyio
@pytest.mark.parametrize("name", ["MEMORY.md", "MEMORY.md.lock", "memories", "memories/note.md"])
@pytest.mark.parametrize("plant", ["link", "fifo"])
async def test_nothing_planted_is_followed_or_waited_for(shared, name, plant):
    (outside := shared.parent / "outside").mkdir()
    (outside / "note.md").write_text("secret")
    (shared / name).parent.mkdir(exist_ok=True)
    if plant == "fifo":
        os.mkfifo(shared / name)
    else:
        (shared / name).symlink_to(outside if name == "memories" else outside / "note.md")
    with pytest.raises(
        StateConflict, match=f"can't use {name.rpartition('/')[2]} in the shared scope"
    ):
        await write(shared, append=True)
    if name != "MEMORY.md.lock":
        with pytest.raises(StateConflict):
            await memory.read_memory(shared, None if name == "MEMORY.md" else "note")
    assert {path.name: path.read_text() for path in outside.iterdir()} == {"note.md": "secret"}
