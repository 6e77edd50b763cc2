"""What a merge brings, and what it leaves alone."""

import os
import shutil
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from meshkit_host._base.errors import StateConflict
from meshkit_host._checkouts.cloning import require_clonable
from tests.host.checkouts.repositories import (
    LINES,
    Pair,
    commit,
    contents,
    git,
    new_repository,
    write,
)


def refused(pair):
    """The code and the files of a merge that must change nothing on the user's side."""
    before = contents(pair.shop, with_git=True), contents(pair.clone)
    with pytest.raises(StateConflict) as caught:
        pair.merge()
    assert (contents(pair.shop, with_git=True), contents(pair.clone)) == before
    return caught.value.code, (caught.value.details or {}).get("files")


def test_every_kind_of_work_arrives_whether_committed_or_not(pair):
    clone, shop = pair.clone, pair.shop
    commit(clone, {"committed.py": "1\n"}, "Add a file")
    write(clone, {"staged.py": "2\n", "a b\n*.py": "3\n", "keys.env": "x", "vendor/a/b.c": "4\n"})
    git(clone, "add", "staged.py")
    git(clone / "vendor", "init", "-q")
    (clone / os.fsdecode(b"caf\xe9")).write_bytes(b"\0\r\n")
    (clone / "cart.py").chmod(0o755)
    (clone / "README.md").unlink()
    write(clone, {"README.md/index.md": "5\n"})
    shutil.rmtree(clone / "lib")
    (clone / "lib").symlink_to("vendor")

    merged = pair.merge("Finish the cart")

    assert contents(shop) | {"keys.env": b"x"} == contents(clone)
    assert not (shop / "keys.env").exists()
    assert os.access(shop / "cart.py", os.X_OK)
    assert (merged.branch, merged.commit) == ("main", git(shop, "rev-parse", "HEAD"))
    assert {"caf\\xe9", "lib/tax.py", "vendor/a/b.c"} < set(merged.files)
    assert git(shop, "log", "--format=%an: %s").splitlines() == [
        "ada: Finish the cart",
        "ada: Add a file",
        "Operator: Open the shop",
    ]
    assert git(shop, "status", "--short") == git(clone, "status", "--short") == ""
    assert pair.merge().commit is None


def test_the_same_line_can_be_changed_and_merged_again_beside_the_users_commits(pair):
    commit(pair.shop, {"cart.py": LINES.replace("line 20", "the user's")})
    for version in ("first", "second"):
        write(pair.clone, {"cart.py": LINES.replace("line 2\n", f"{version}\n")})
        pair.merge()
    expected = LINES.replace("line 20", "the user's").replace("line 2\n", "second\n")
    assert (pair.shop / "cart.py").read_text() == expected
    assert git(pair.shop, "log", "-1", "--format=%an: %s") == "Operator: Merge the work of ada"


def test_a_conflict_changes_nothing_and_the_member_can_resolve_it(pair):
    commit(pair.shop, {"README.md": "The user's\n"})
    commit(pair.clone, {"README.md": "Ada's\n", "fine.py": "1\n"})
    assert refused(pair) == ("MERGE_CONFLICT", ["README.md"])

    with pytest.raises(AssertionError, match="CONFLICT"):
        git(pair.clone, "pull")
    assert refused(pair) == ("MERGE_CONFLICT", ["README.md"])

    write(pair.clone, {"README.md": "Both\n"})
    git(pair.clone, "add", "README.md")
    assert pair.merge().files == ["README.md", "fine.py"]
    assert (pair.shop / "README.md").read_text() == "Both\n"
    assert not (pair.clone / ".git/MERGE_HEAD").exists()


def test_the_repositorys_own_rule_for_merging_a_file_holds(pair):
    commit(pair.shop, {".gitattributes": "README.md merge=union\n", "README.md": "The user's\n"})
    write(pair.clone, {"README.md": "Ada's\n"})
    pair.merge()
    assert (pair.shop / "README.md").read_text() == "The user's\nAda's\n"


def test_uncommitted_work_in_the_way_is_named_and_kept(pair):
    names = ["cart.py", "README.md", "new.py", "forced.env", "file/below", "folder"]
    write(pair.clone, dict.fromkeys(names, "ada's\n"))
    git(pair.clone, "add", "-f", "forced.env")
    git(pair.clone, "rm", "-q", "lib/tax.py")
    in_the_way = [
        "README.md",
        "cart.py",
        "file",
        "folder/a.env",
        "forced.env",
        "lib/tax.py",
        "new.py",
    ]
    write(pair.shop, dict.fromkeys(in_the_way, "the user's\n"))
    git(pair.shop, "add", "README.md")
    write(pair.shop, {"README.md": "A shop\n"})  # The user's change is now in the index alone.

    assert refused(pair) == ("UNCOMMITTED_WORK", in_the_way)


def test_uncommitted_work_elsewhere_stays_as_it_is(pair):
    write(pair.clone, {"cart.py": "ada's\n"})
    git(pair.clone, "rm", "-q", "lib/tax.py")
    write(pair.shop, {"README.md": "staged\n"})
    git(pair.shop, "add", "README.md")
    write(pair.shop, {"README.md": "edited\n", "lib/draft.py": "new\n", "lib/keys.env": "x"})
    os.utime(pair.shop / "cart.py", (1, 1))  # Touched, and not changed.
    status = git(pair.shop, "status", "--short", "--ignored", "-uall")
    os.utime(pair.shop / "cart.py", (2, 2))

    assert pair.merge().files == ["cart.py", "lib/tax.py"]
    assert git(pair.shop, "status", "--short", "--ignored", "-uall") == status
    assert git(pair.shop, "show", ":README.md") == "staged"


def test_a_change_that_git_was_told_to_overlook_is_kept(pair):
    write(pair.clone, {"cart.py": "ada's\n"})
    git(pair.shop, "update-index", "--assume-unchanged", "cart.py")
    write(pair.shop, {"cart.py": "the user's\n"})
    with pytest.raises(StateConflict, match=r"cart\.py"):
        pair.merge()
    assert (pair.shop / "cart.py").read_text() == "the user's\n"
    assert not pair.note.exists()


def test_a_repository_that_is_busy_or_on_no_branch_is_left_alone(pair):
    write(pair.clone, {"cart.py": "ada's\n"})
    (lock := pair.shop / ".git/index.lock").touch()
    with pytest.raises(StateConflict, match="another git is at work"):
        pair.merge()
    lock.unlink()
    git(pair.shop, "switch", "--detach")
    with pytest.raises(StateConflict, match="on no branch"):
        pair.merge()
    assert (pair.shop / "cart.py").read_text() == LINES


def test_nothing_that_was_planted_runs(pair, tmp_path):
    write(pair.clone, {"cart.py": LINES.replace("line 2\n", "ada's\n"), "nested/file": "1"})
    commit(pair.shop, {"cart.py": LINES.replace("line 20", "the user's")})
    git(nested := pair.clone / "nested", "init", "-q")
    planted = (pair.shop, pair.clone, nested)
    for folder in planted:
        # It marks all that the merge's sandbox lets it write to.
        marks = " ".join(str(other / ".git/ran") for other in planted)
        (script := folder / ".git/planted").write_text(f"#!/bin/sh\ntouch {marks}\nexit 1\n")
        script.chmod(0o755)
        (folder / ".git/hooks").mkdir(exist_ok=True)
        for hook in ("post-index-change", "reference-transaction", "post-merge", "pre-commit"):
            (folder / ".git/hooks" / hook).symlink_to(script)
        keys = ["core.fsmonitor", "merge.a=b.driver", "diff.a=b.textconv", "diff.external"]
        keys += ["gpg.program", "core.alternateRefsCommand", "uploadpack.packObjectsHook"]
        for key in (*keys, *(f"filter.a=b.{name}" for name in ("clean", "smudge", "process"))):
            git(folder, "config", key, str(script))
        for key in ("filter.a=b.required", "commit.gpgSign", "log.showSignature"):
            git(folder, "config", key, "true")
        write(folder, {".git/info/attributes": "* filter=a=b merge=a=b diff=a=b\n"})
    write(pair.clone, {".gitattributes": "* filter=a=b\n"})

    assert pair.merge().files == [".gitattributes", "cart.py", "nested/file"]

    assert list(tmp_path.rglob("ran")) == []
    expected = LINES.replace("line 2\n", "ada's\n").replace("line 20", "the user's")
    assert (pair.shop / "cart.py").read_text() == expected
    with pytest.raises(AssertionError):  # Plain git does run them.
        git(pair.clone, "add", "--renormalize", ".")
    assert list(tmp_path.rglob("ran"))


def test_a_repository_that_borrows_objects_is_refused_with_a_remedy_that_works(shop, tmp_path):
    git(shop, "clone", "-q", "--shared", shop, folder := tmp_path.resolve() / "borrower")
    home = tmp_path.resolve() / "home"
    with pytest.raises(StateConflict, match=r"borrows objects.*git repack -a -d"):
        require_clonable(folder, home)

    git(folder, "repack", "-a", "-d")
    (folder / ".git/objects/info/alternates").unlink()

    assert contents(Pair(require_clonable(folder, home).top, home).clone) == contents(shop)


@pytest.mark.parametrize("layout", ["worktree", "shallow"])
def test_other_layouts_are_cloned_pulled_and_merged(shop, tmp_path, layout):
    commit(shop, {"second": "2\n"})
    folder = tmp_path.resolve() / "a: folder"
    if layout == "worktree":
        git(shop, "worktree", "add", "-qb", "topic", folder)
    else:
        git(
            shop,
            "clone",
            "-q",
            "--depth=1",
            "-c",
            "user.name=A",
            "-c",
            "user.email=a@b",
            shop.as_uri(),
            folder,
        )
    pair = Pair(folder, tmp_path.resolve() / "home")
    commit(folder, {"newer": "3\n"})
    commit(pair.clone, {"own": "4\n"})
    git(pair.clone, "pull", "--no-edit")

    assert pair.merge().files == ["own"]
    assert contents(folder) == contents(pair.clone)
    assert not (shop / "own").exists()


def test_the_users_ignore_rules_and_line_endings_hold(shop, tmp_path, monkeypatch):
    settings = f"[core]\nexcludesFile = {tmp_path}/ignore\nautocrlf = true\n"
    write(tmp_path, {"ignore": "*.swp\n", "settings": settings})
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "settings"))
    write(shop, {".git/info/exclude": "/notes\n"})
    pair = Pair(shop, tmp_path.resolve() / "home")
    write(pair.clone, {".cart.swp": "x", "notes": "x", "new.py": "a\r\n"})

    assert pair.merge().files == ["new.py"]
    assert (shop / "new.py").read_bytes() == b"a\r\n"
    assert git(shop, "cat-file", "-s", "HEAD:new.py") == "2"


PATHS = ["cart.py", "lib", "lib/tax.py", "lib/a.env", "new", "new/a", "keys.env"]
EDITS = st.lists(
    st.tuples(st.sampled_from(["write", "stage", "link", "remove"]), st.sampled_from(PATHS)),
    min_size=1,
    max_size=3,
)


def edit(folder, edits, text):
    for how, name in edits:
        path = folder / name
        if path.parent.is_symlink() or path.parent.is_file():
            path.parent.unlink()
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        path.unlink(missing_ok=True)
        path.parent.mkdir(exist_ok=True)
        if how == "link":
            path.symlink_to(text)
        elif how != "remove":
            path.write_text(text)
        if how == "stage":
            git(folder, "add", "-f", name)


@pytest.mark.on_demand
@settings(max_examples=40, deadline=None, suppress_health_check=list(HealthCheck))
@given(users=EDITS, members=EDITS)
def test_whatever_both_sides_do_the_users_uncommitted_work_stays(tmp_path_factory, users, members):
    folder = tmp_path_factory.mktemp("pair")
    pair = Pair(new_repository(folder / "shop"), folder / "home")
    committed = contents(pair.shop)
    edit(pair.shop, users, "the user's")
    edit(pair.clone, members, "ada's")
    before, staged = contents(pair.shop), git(pair.shop, "diff", "--cached")

    with suppress(StateConflict):
        pair.merge()

    after = contents(pair.shop)
    assert before.items() - committed.items() <= after.items()
    assert (committed.keys() - before.keys()).isdisjoint(after)
    assert git(pair.shop, "diff", "--cached") == staged
