import subprocess
from dataclasses import replace

import pytest

from meshkit import GitFailed
from meshkit.hosting import ConfinedGit
from tests.support import require_sandbox


@pytest.fixture
def git(tmp_path):
    (tree := tmp_path / "tree").mkdir()
    subprocess.run(["git", "init", "-q", tree], check=True)
    return ConfinedGit(write=[tree], cwd=tree)


def test_git_sees_only_what_is_named(git, tmp_path):
    require_sandbox()
    (git.cwd / "closed").mkdir()
    for path in (tmp_path / "outside", git.cwd / "closed/file", git.cwd / "inside"):
        path.write_text("text")
    git = replace(git, hidden=[git.cwd / "closed"])

    assert git.run("hash-object", "inside") == git.run("hash-object", "--stdin", given=b"text")
    for path in (tmp_path / "outside", "closed/file"):
        with pytest.raises(GitFailed, match="No such file"):
            git.run("hash-object", path)


def test_a_folder_that_is_only_read_cannot_be_written(git):
    require_sandbox()
    with pytest.raises(GitFailed, match="Read-only file system"):
        replace(git, read=git.write, write=()).run("config", "user.name", "Someone")


def test_a_repositorys_hooks_and_fsmonitor_do_not_run(git):
    hook = git.cwd / ".git/hooks/post-index-change"
    hook.write_text("#!/bin/sh\ntouch ran\n")
    hook.chmod(0o755)
    git.run("config", "core.fsmonitor", str(hook))
    (git.cwd / "file").touch()

    git.run("add", "file")

    assert git.run("status", "--short") == b"A  file\n"


def test_an_exit_code_fails_unless_it_is_expected(git):
    assert git.run("config", "no.key", ok=(0, 1)) == b""
    with pytest.raises(GitFailed) as failed:
        git.run("config", "no.key")
    assert failed.value.exit_code == 1
