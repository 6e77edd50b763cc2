import os
import shutil
import subprocess
from pathlib import Path

import pytest

from meshkit import ChangesError, FileChange
from meshkit._system.sandbox.confined_git import ConfinedGit
from meshkit._system.snapshots import patches, taking
from meshkit.hosting import TrackedFolder
from tests.core.system.snapshots.folders import ADA, BOB, GIT, Workshop
from tests.support import wait_until


def test_a_turns_changes_read_like_a_tool_calls(work):
    work.sh("echo old > edited; echo gone > deleted; seq 20 > moved; echo same > kept")

    turn = work.turn("echo new > edited; rm deleted; mv moved there; printf more > added")

    assert work.diff([turn]) == [
        FileChange.between("added", None, "more"),
        FileChange.between("deleted", "gone\n", None),
        FileChange.between("edited", "old\n", "new\n"),
        FileChange("moved", "move", "there"),
    ]


def test_binary_files_modes_links_and_odd_names_are_described(work):
    work.sh("echo a > program; echo a > link; echo a > z")
    begun = work.begin()
    work.sh(r"printf '\0' > binary; chmod +x program; ln -sf z link; echo 'diff --git a b' > z")
    (work.path / os.fsdecode(b'new\n"line\xff')).write_text("odd\n")

    diffs = {change.path: change.diff for change in work.diff([work.end(begun)])}

    assert diffs["binary"] == "Binary files /dev/null and binary differ\n"
    assert diffs["program"] == "old mode 100644\nnew mode 100755\n"
    assert "-a\n" in diffs["link"]
    assert "+z\n" in diffs["link"]
    assert diffs['new\n"line\\xff'].endswith("+odd\n")
    assert diffs["z"].endswith("-a\n+diff --git a b\n")


def test_what_changes_between_turns_is_no_turns(work):
    first = work.turn("echo 1 > file")
    work.sh("echo 2 >> file; touch users")
    second = work.turn("echo 3 >> file")

    assert second.paths == ["file"]
    assert [c.diff.splitlines()[-1] for c in work.diff([first, second])] == ["+1", "+3"]
    assert "+2" not in "".join(change.diff for change in work.diff([first, second]))


def test_successive_turns_add_up(work):
    turns = [work.turn(script) for script in ("echo 1 > a; touch b", "echo 2 > a; rm b")]

    assert work.diff(turns) == [FileChange.between("a", None, "2\n")]


def test_nested_repositories_are_plain_folders(work):
    work.sh("git init -q empty; git init -q in; git init -q in/in; echo a > in/in/file; touch was")
    work.sh(f"{GIT} -C in/in add .; {GIT} -C in/in commit -qm first; echo '*.o' > in/.gitignore")

    turn = work.turn("echo b > in/in/file; touch in/x.o empty/new; rm was; cp -r in/in was")

    assert turn.paths == ["empty/new", "in/in/file", "was", "was/file"]


def test_ignoring_is_as_the_users_git_has_it(tmp_path):
    (Path.home() / ".gitconfig").write_text("[core]\nexcludesFile = ~/ignored\n")
    (Path.home() / "ignored").write_text("*.swp\n")
    top, work = Workshop(tmp_path, "top"), Workshop(tmp_path, "top/app")
    top.sh(r"git init -q; printf '*.log\r\n/app/dist\n/lib\n**/tmp/x\n' > .gitignore")
    top.sh("echo notes > .git/info/exclude; mkdir app/dist; touch app/dist/kept; git add -f app")

    turn = work.turn("mkdir tmp; touch a.log a.swp notes lib tmp/x dist/new; echo a > dist/kept")

    assert turn.paths == ["dist/kept", "lib"]


def test_ignoring_a_file_hides_no_overwrite_but_ends_its_tracking(work):
    work.sh("echo mine > file")

    assert work.turn("echo file > .gitignore; echo its > file").paths == [".gitignore", "file"]
    assert work.turn("echo again > file").paths == []


def test_hidden_folders_and_the_store_itself_are_left_out(tmp_path):
    (tmp_path / "state").mkdir()
    (tmp_path / "state/token").write_text("secret")
    folder = TrackedFolder(tmp_path / "home", tmp_path)
    begun = folder.begin(hidden=[tmp_path / "state"])
    for name in ("state/token", "home/record", "file"):
        (tmp_path / name).write_text("new")

    assert folder.end(begun).paths == ["file"]


def test_nothing_that_is_planted_runs(work, tmp_path, monkeypatch):
    # With no sandbox, so that a program that ran could leave its mark.
    monkeypatch.setattr(ConfinedGit, "_sandbox", lambda *_: [])
    (plant := tmp_path / "plant").write_text(f"#!/bin/sh\ntouch {tmp_path}/ran\ncat\n")
    plant.chmod(0o755)
    keys = "core.fsmonitor filter.x.clean filter.x.smudge diff.x.textconv diff.external"
    work.sh(
        f"""for top in . nested; do
            git init -q $top; seq 20 > $top/file; git -C $top add file; {GIT} -C $top commit -qm a
        done
        for top in . nested; do
            echo '* filter=x diff=x merge=x' > $top/.gitattributes; echo '*.o' > $top/.gitignore
            for key in {keys} merge.x.driver core.pager; do
                git -C $top config $key {plant}; git config --global $key {plant}
            done
            for hook in post-index-change post-checkout reference-transaction; do
                cp {plant} $top/.git/hooks/$hook
            done
            touch $top/x.o
        done"""
    )

    first = work.turn("sed -i s/^1$/one/ file nested/file", ADA)
    work.turn("sed -i s/^20$/twenty/ file", ADA)
    overwriting = work.turn("seq 20 > nested/file", BOB)
    assert len(work.diff([first])) == 2
    work.undo(first.id)

    assert overwriting.overwrote
    assert not (tmp_path / "ran").exists()
    subprocess.run(["git", "status"], cwd=work.path, input=b"", capture_output=True, check=False)
    assert (tmp_path / "ran").exists()


def test_the_users_repository_is_not_touched(work):
    work.sh(f"git init -q; echo a > file; git add .; {GIT} commit -qm first")
    listing = "find .git -type f -exec sha1sum {} + | sort"
    before = work.sh(listing)

    work.undo(work.turn("echo b > file").id)

    assert work.sh(listing) == before


def test_an_empty_or_unchanged_small_folder_starts_no_git(work, monkeypatch):
    with monkeypatch.context() as patch:
        patch.delattr(ConfinedGit, "run")
        assert work.turn("mkdir folder").edits == []
    work.sh("echo a > file")
    wait_until(lambda: not work.turn(":").edits and taking.latest_in(work.store).fingerprint)
    with monkeypatch.context() as patch:
        patch.delattr(ConfinedGit, "run")
        assert work.turn(":").edits == []

    assert work.turn("echo b > file").paths == ["file"]


def test_a_file_that_is_too_large_is_named_and_a_pipe_is_passed_over(work, monkeypatch):
    monkeypatch.setattr(taking, "MAX_FILE_BYTES", 100)
    work.sh("seq 100 > unchanged; seq 100 > shrinks")

    turn = work.turn("seq 100 > large; echo > shrinks; mkfifo pipe; touch small")

    assert (turn.paths, turn.left_out) == (["small"], ["large", "shrinks"])


def test_a_folder_that_is_too_large_is_said_to_be_so(work, monkeypatch):
    monkeypatch.setattr(taking, "MAX_FILES", 3)
    work.sh("touch 1 2 3 4")
    with pytest.raises(ChangesError, match="too large"):
        work.begin()
    assert "too large" in work.problem

    work.sh("rm 2 3 4")
    flood = work.turn("echo overwritten > 1; touch 5 6 7")

    assert work.problem is None
    assert (flood.paths, flood.left_out) == (["1"], ["5", "6", "7"])


def test_a_home_is_not_tracked(tmp_path):
    with pytest.raises(ChangesError, match="whole home"):
        TrackedFolder(tmp_path, Path.home()).begin()


def test_a_long_diff_still_names_every_file(work, monkeypatch):
    monkeypatch.setattr(patches, "MAX_DIFF_BYTES", 1000)

    changes = work.diff([work.turn("echo a > a; seq 100000 > b; echo c > c")])

    assert [(c.path, c.diff.startswith("Left out")) for c in changes] == [
        ("a", False),
        ("b", True),
        ("c", True),
    ]


def test_a_turn_whose_process_died_is_ended_by_the_next_reader(work):
    work.sh("echo mine > file")
    begun = work.begin(ADA)
    work.sh("echo its > file")
    assert work.turns() == []

    os.close(begun.lock)

    [turn] = work.turns()
    work.undo(turn.id)
    assert work.sh("cat file") == "mine\n"


def test_a_copy_of_the_home_works_on_the_copy_of_a_folder_in_it(tmp_path):
    (folder := tmp_path / "home/session").mkdir(parents=True)
    (folder / "file").write_text("mine")
    begun = (tracked := TrackedFolder(tmp_path / "home", folder)).begin(ADA)
    (folder / "file").write_text("its")
    turn = tracked.end(begun)
    shutil.copytree(tmp_path / "home", tmp_path / "copy")

    [copy] = TrackedFolder.of_group(tmp_path / "copy", ADA.group)
    copy.undo(turn.id)

    assert (tmp_path / "copy/session/file").read_text() == "mine"
    assert (folder / "file").read_text() == "its"


def test_a_git_that_hangs_is_ended(work, monkeypatch):
    monkeypatch.setattr(taking, "_LISTING_TIMEOUT", 0.2)
    work.sh("mkfifo .gitignore; touch file")

    with pytest.raises(ChangesError, match="took more than"):
        work.begin()
