"""A merge that is killed loses nothing, and is finished afterwards."""

import shutil
import threading
from contextlib import suppress

import httpx
import psutil
import pytest

from meshkit.hosting import ConfinedGit
from meshkit_host._base.errors import StateConflict
from meshkit_host._checkouts import advancing
from tests.host.checkouts.repositories import contents, git, new_repository, write
from tests.host.hosting import in_process
from tests.host.teams import Team
from tests.support import wait_until

OWN = {"README.md": "the user's edit\n", "draft.txt": "untracked\n", "keys.env": "ignored\n"}


class Killed(BaseException):
    pass


@pytest.fixture
def cut_off(pair, monkeypatch):
    """Begin a merge that dies as it is about to run a git command. Gives the files due."""
    monkeypatch.setattr(advancing, "_LOCK_PATIENCE", 0)
    write(pair.clone, {"cart.py": "ada's\n", "new/a.py": "a\n", "new/b.py": "b\n"})
    shutil.rmtree(pair.clone / "lib")
    write(pair.shop, OWN)
    due, run = contents(pair.clone) | {k: v.encode() for k, v in OWN.items()}, ConfinedGit.run

    def merge_until(*command):
        def dying(self, *arguments, **options):
            if arguments[: len(command)] == command:
                raise Killed
            return run(self, *arguments, **options)

        with monkeypatch.context() as patch, pytest.raises(Killed):
            patch.setattr(ConfinedGit, "run", dying)
            pair.merge()
        return due

    return merge_until


def assert_whole(pair, due):
    assert contents(pair.shop) == due
    assert git(pair.shop, "status", "--short") == "M README.md\n?? draft.txt"
    assert git(pair.shop, "rev-parse", "HEAD") == git(pair.clone, "rev-parse", "HEAD")
    assert git(pair.clone, "status", "--short") == ""
    assert not pair.note.exists()


@pytest.mark.parametrize(
    "command", ["read-tree -m", "update-ref", "read-tree --reset"], ids=lambda text: text
)
def test_the_next_merge_finishes_it(pair, cut_off, command):
    due = cut_off(*command.split())
    pair.merge()
    assert_whole(pair, due)


def test_half_written_files_and_the_lock_are_mended_but_a_later_edit_is_kept(pair, cut_off):
    due = cut_off("read-tree", "-m")
    shutil.rmtree(pair.shop / "lib")
    write(pair.shop, {".git/index.lock": "", "new/a.py": "a\n", "new/b.py": "", "cart.py": "mine"})

    with pytest.raises(StateConflict) as caught:
        pair.merge()
    assert caught.value.details == {"files": ["cart.py"]}
    assert (pair.shop / "cart.py").read_text() == "mine"

    (pair.shop / "cart.py").unlink()
    pair.merge()
    assert_whole(pair, due)


@pytest.mark.slow
def test_a_host_killed_while_it_writes_the_files_finishes_at_its_next_start(home, tmp_path):
    names = [f"src/{number:04}.py" for number in range(1000)]
    shop = new_repository(
        tmp_path / "shop", dict.fromkeys(names, "old\n") | {".gitignore": "*.env"}
    )
    write(shop, OWN)
    with in_process(home) as api:
        team = Team(api, cwd=str(shop), checkout="own")
        ada = team.add("ada")
        write(clone := team.folder / "checkouts" / team.id / ada, dict.fromkeys(names, "new\n"))

        def merge():
            with suppress(httpx.TransportError):
                api.post(f"{team.path}/members/{ada}/merge", timeout=200)

        def has_begun():
            with suppress(FileNotFoundError):
                return (shop / names[0]).read_text() != "old\n"

        (merging := threading.Thread(target=merge)).start()
        while merging.is_alive() and not has_begun():
            merging.join(0.001)
        children = psutil.Process(api.process.pid).children(recursive=True)
        api.process.kill()
        for child in children:
            with suppress(psutil.NoSuchProcess):
                child.kill()
        merging.join()

    with in_process(home):
        wait_until(lambda: not list(clone.parent.glob("*.json")))
    assert contents(shop) == contents(clone) | {k: v.encode() for k, v in OWN.items()}
    assert git(shop, "status", "--short") == "?? README.md\n?? draft.txt"
    git(shop, "fsck", "--strict")
