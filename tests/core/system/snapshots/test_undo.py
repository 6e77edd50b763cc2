import os
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from meshkit import UndoRefused
from meshkit.hosting import undone_in
from tests.core.system.snapshots.folders import ADA, BOB, GIT, Workshop


def test_undo_gives_back_each_byte_and_can_be_undone(work):
    work.sh(r"echo '* text=auto eol=lf ident' > .gitattributes; printf '$Id$\r\n' > crlf")
    work.sh("mkdir -p a/b; echo deep > a/b/file; echo key > key; chmod 600 key; echo f > f")
    before = work.tree()
    turn = work.turn("echo > crlf; rm -r a key f; ln -s /tmp a; mkdir -p f/g; touch f/g/h")
    after = work.tree()

    undo = work.undo(turn.id)
    assert work.tree() == before
    assert (work.path / "key").stat().st_mode & 0o777 == 0o600
    with pytest.raises(UndoRefused, match="undone already"):
        work.undo(turn.id)

    work.undo(undo.id)
    assert work.tree() == after
    assert undone_in(work.turns())[turn.id] == set()


def test_later_work_stays_even_in_the_same_file(work):
    work.sh("seq 20 > file")
    turn = work.turn("sed -i s/^1$/one/ file; touch added")
    work.sh("sed -i s/^20$/twenty/ file; echo later > other")

    work.undo(turn.id)

    assert work.sh("sed -n '1p;$p' file; ls") == "1\ntwenty\nfile\nother\n"


@pytest.mark.parametrize(
    ("script", "later", "blocked"),
    [
        ("echo its > file", "echo later > file", "file"),
        ("touch new", "echo later > new", "new"),
        ("rm file", "echo later > file", "file"),
        ("rm file", "mkdir file; touch file/x.o", "file/x.o"),
        ("rm -r folder", "ln -s .. folder", "folder"),
        ("echo its > file", "rm file; mkfifo file", "file"),
    ],
)
def test_undo_refuses_to_lose_later_work_and_changes_nothing(work, script, later, blocked):
    work.sh("echo mine > file; mkdir folder; touch folder/inner; echo '*.o' > .gitignore")
    turn = work.turn(f"{script}; touch also")
    work.sh(later)
    tree = work.tree()

    with pytest.raises(UndoRefused, match="later work") as refused:
        work.undo(turn.id)

    assert refused.value.paths == (blocked,)
    assert work.tree() == tree
    assert work.undo(turn.id, ["also"]).paths == ["also"]


def test_a_dry_run_changes_nothing(work):
    turn = work.turn("touch file")

    assert work.kinds(work.undo(turn.id, dry_run=True)) == {"file": "delete"}
    assert (work.sh("ls"), work.turns()) == ("file\n", [turn])


def test_an_ignored_file_that_was_moved_into_view_is_moved_back(work):
    work.sh("printf '.env\nbuild/\n' > .gitignore; echo key > .env; mkdir build; echo o > build/o")
    before = work.tree()

    work.undo(work.turn("mv .env settings; mv build out").id)

    assert work.tree() == before


def test_a_turn_that_deleted_its_folder_is_undone(work):
    work.sh("echo mine > file")

    work.undo(work.turn('rm -r "$PWD"').id)

    assert work.sh("cat file") == "mine\n"


def test_turns_that_overlapped_are_undone_only_by_named_files(work):
    begun = work.begin(ADA)
    bobs = work.turn("touch bobs", BOB)
    work.sh("mkdir adas; touch adas/file")
    with pytest.raises(UndoRefused, match="overlapped") as refused:
        work.undo(bobs.id)
    adas = work.end(begun)

    assert refused.value.paths == ("bobs",)
    assert (adas.overlapped, bobs.overlapped, work.turn(":").overlapped) == (True, True, False)
    with pytest.raises(UndoRefused, match="didn't change 'typo'"):
        work.undo(adas.id, ["adas", "typo"])
    work.undo(adas.id, ["./adas/"])
    assert work.sh("ls") == "bobs\n"


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("name", ["part", "ignored"])
def test_turns_in_a_folder_and_in_a_tracked_part_of_it_overlap(work, name, order):
    inner = Workshop(work.path.parent, f"work/{name}")
    work.sh(f"echo ignored > .gitignore; touch {name}/file")
    first, second = (work, inner)[::order]

    begun = first.begin(ADA)
    turns = second.turn("touch made", BOB), first.end(begun)

    assert [turn.overlapped for turn in turns] == [name == "part"] * 2
    assert not second.turn("touch later", BOB).overlapped


@pytest.mark.parametrize("own", ["true", "echo own > other", "echo own > clash"])
def test_a_turn_that_pulled_is_undone_only_by_named_files(work, own):
    commit = f"git add -A; {GIT} commit -qm Change --allow-empty"
    work.sh(f"git init -qb main; {commit}; git switch -qc side; echo 1 | tee theirs clash")
    work.sh(f"{commit}; git switch -q main; {own}; {commit}")
    pulling = work.turn(f"{GIT} pull -q --no-rebase . side || true; touch mine")
    committing = work.turn(f"echo resolved > clash; {commit}")

    work.undo(committing.id)
    with pytest.raises(UndoRefused, match="pulled or merged") as refused:
        work.undo(pulling.id)
    assert refused.value.paths == ("clash", "mine", "theirs")

    work.undo(pulling.id, ["mine"])
    assert {"mine", "theirs"} & work.tree().keys() == {"theirs"}


def test_an_undo_waits_for_its_own_member_and_marks_anothers_turn(work):
    turn = work.turn("touch file", ADA)
    begun = work.begin(ADA)
    with pytest.raises(UndoRefused, match="in a turn"):
        work.undo(turn.id)
    work.end(begun)

    begun = work.begin(BOB)
    work.undo(turn.id)

    assert work.end(begun).overlapped


_KILLED_UNDO = """
import os, signal, sys
from pathlib import Path
from meshkit.hosting import TrackedFolder

home, folder, turn, left = *sys.argv[1:4], int(sys.argv[4])
tracked = TrackedFolder(Path(home), Path(folder))

def count_down(event, _):
    global left
    if event in ("os.rename", "os.remove") and (left := left - 1) < 0:
        os.kill(os.getpid(), signal.SIGKILL)

sys.addaudithook(count_down)
tracked.undo(turn)
"""


def test_a_kill_at_any_step_of_an_undo_loses_nothing(work):
    work.sh("echo mine > edited; echo mine > deleted")
    before = work.tree()
    turn = work.turn("echo its > edited; rm deleted; echo its > added")
    after, partial = work.tree(), 0

    for steps in range(20):
        arguments = [work.home, work.path, turn.id, str(steps)]
        code = subprocess.run([sys.executable, "-c", _KILLED_UNDO, *arguments]).returncode
        if code == 0:
            break
        assert code == -signal.SIGKILL
        latest = work.turns()[-1]
        tree = work.tree()
        assert all(tree.get(n) in (before.get(n), after.get(n)) for n in {*tree, *before, *after})
        partial += tree not in (before, after)
        undos = [latest] if tree != after else []
        if tree != before:
            undos.append(work.undo(turn.id))
        assert work.tree() == before
        for undo in undos:
            work.undo(undo.id)
        assert work.tree() == after

    assert (code, partial, work.tree()) == (0, 2, before)


_paths = st.sampled_from(["a", "b", "x.o", "d", "d/a", "d/x.o", "d/e", "d/e/a", "é f"])
_rules = st.lists(st.sampled_from(["*.o", "d/", "a", "/b", "!x.o", "e", "*"]), max_size=2)
_steps = st.lists(
    st.one_of(
        st.tuples(st.sampled_from(["write", "write", "delete", "chmod"]), _paths, st.none()),
        st.tuples(st.sampled_from(["move", "link"]), _paths, _paths),
        st.tuples(st.just("ignore"), st.sampled_from([".gitignore", "d/.gitignore"]), _rules),
    ),
    min_size=1,
    max_size=8,
)
_WRITE, _IGNORE = ("write", "x.o", None), ("ignore", ".gitignore", ["*.o"])


def _perform(folder, steps, label):
    for number, (action, name, argument) in enumerate(steps):
        path = folder / name
        target = folder / argument if action == "move" else path
        if any(parent.is_symlink() for parent in (*path.parents, *target.parents)):
            continue
        with suppress(OSError):
            target.parent.mkdir(parents=True, exist_ok=True)
            if action == "move":
                path.rename(target)
            elif action == "chmod":
                if not path.is_symlink():
                    path.chmod(0o755)
            elif path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink(missing_ok=True)
            if action == "link":
                path.symlink_to(argument)
            elif action in ("write", "ignore"):
                path.write_text("\n".join([f"# {label} {number}", *(argument or ())]))


def _identities(work, names):
    """What a move keeps. Content won't do, since two links can have one target."""
    found = {name: (work.path / name).lstat() for name in names}
    return {(status.st_ino, status.st_mtime_ns): name for name, status in found.items()}


def _ignored(work):
    """What git itself says is ignored."""
    git = ["git", f"--git-dir={work.path.parent}/judge", "--work-tree=."]
    listed = subprocess.run(
        [*git, "ls-files", "-zoi", "--exclude-standard"], cwd=work.path, capture_output=True
    )
    return set(os.fsdecode(listed.stdout).split("\0")[:-1])


@settings(max_examples=settings.default.max_examples // 3)
@given(_steps, _steps)
@example([_WRITE, _IGNORE], [("ignore", ".gitignore", [])])
@example([("write", "d/a", None)], [("link", "d", "a")])
@example([("link", "x.o", "d"), _IGNORE], [("delete", "x.o", None), ("link", "a", "d")])
@example([_WRITE, _IGNORE], [("delete", "x.o", None), ("write", "a", None), _WRITE])
@example([_WRITE, _IGNORE, ("write", "a", None)], [("move", "x.o", "a"), _WRITE])
@example([("write", "a", None)], [("ignore", ".gitignore", ["*"]), ("write", "a", None)])
@pytest.mark.slow
def test_undo_gives_back_the_earlier_tree_and_loses_no_ignored_file(earlier, steps):
    with tempfile.TemporaryDirectory() as parent:
        work = Workshop(Path(parent))
        subprocess.run(["git", "init", "-q", "--bare", f"{parent}/judge"], check=True)
        _perform(work.path, earlier, "earlier")
        before, ignored_before = work.tree(), _ignored(work)
        identities = _identities(work, ignored_before)
        begun = work.begin()
        _perform(work.path, steps, "turn")
        turn = work.end(begun)
        after, ignored = work.tree(), ignored_before | _ignored(work)
        survivors = [name for one, name in _identities(work, after).items() if one in identities]

        try:
            undo = work.undo(turn.id) if turn.edits else None
        except UndoRefused as refused:
            assert set(refused.paths) <= ignored
            assert work.tree() == after
            return

        tree = work.tree()
        assert {n: tree.get(n) for n in before.keys() - ignored_before} == {
            n: before[n] for n in before.keys() - ignored_before
        }
        only_ignored = {after[name] for name in survivors}
        assert only_ignored <= set(tree.values())
        assert all(name in tree for name in ignored & after.keys() - before.keys())
        strays = tree.keys() - before.keys() - ignored
        assert all(tree[n] in only_ignored or _was_in_ignored_folder(n, begun) for n in strays)
        if undo:
            work.undo(undo.id)
            assert work.tree() == after


def _was_in_ignored_folder(name, begun):
    ignored = begun.beginning.before.ignored
    return any(str(path) in ignored for path in (Path(name), *Path(name).parents))
