import os
from pathlib import Path

import pytest

from tests.core.system.processes import make_launch, output, run

LAYOUTS = ["main", "main/folder", "tree", "tree/folder", "main/libs/module", "bare-tree"]


@pytest.fixture
def outside(tmp_path):
    """Builds repositories of every layout, and runs scripts beside them with no sandbox."""
    (Path.home() / ".gitconfig").write_text(
        "[user]\nname = Test\nemail = test@example.com\n"
        '[protocol "file"]\nallow = always\n[maintenance]\nauto = false\n'
    )
    launch = make_launch(tmp_path)
    script = """
        for name in main module; do
            git init -q $name; mkdir $name/folder; touch $name/folder/file
            git -C $name add .; git -C $name commit -qm first
        done
        git -C main worktree add -q ../tree
        git clone -q --bare main bare.git; git -C bare.git worktree add -q ../bare-tree
        git -C main submodule add -q ../module libs/module; git -C main commit -qm module
    """
    output(launch, script)
    return lambda script: output(launch, script)


def confined(cwd, **fields):
    return make_launch(cwd, confined=True, **fields)


@pytest.mark.parametrize("cwd", LAYOUTS)
def test_commits_work_but_hooks_and_config_cant_change(tmp_path, outside, cwd):
    launch = confined(tmp_path / cwd)
    work = "git switch -qc topic; touch new; git add new; git commit -qm inside; git gc -q"
    output(launch, work)
    assert outside(f"git -C {cwd} log -1 --format=%s; git -C {cwd} status -s") == "inside\n"

    attempts = """
        common=$(git rev-parse --path-format=absolute --git-common-dir)
        top=$(git rev-parse --show-toplevel)
        touch $common/hooks/pre-commit && echo hook
        mv $common/hooks $common/old && echo moved hooks
        git config core.editor changed && echo config
        echo >> $common/config && echo appended
        mv $top/.git $top/old && echo moved
        echo done
    """
    assert run(launch, attempts).stdout == "done\n"


def test_git_cant_be_pointed_at_other_config(tmp_path, outside):
    outside("git -C main config extensions.worktreeConfig true; rm -r main/.git/hooks")
    before = set(tmp_path.rglob("*"))
    paths = """
        .git/commondir .git/config.worktree .git/hooks/pre-commit .git/worktrees/tree/commondir
        .git/worktrees/tree/config.worktree .git/modules/libs/module/config
        .git/modules/libs/module/hooks/pre-commit
    """.replace("\n", " ")
    script = f"""
        for path in {paths}; do mkdir -p $(dirname $path); echo >> $path && echo $path; done
        git log -1 --format=%s
    """
    assert run(confined(tmp_path / "main"), script).stdout == "module\n"
    assert set(tmp_path.rglob("*")) == before


@pytest.mark.parametrize(
    "forgery",
    [
        "echo gitdir: ../main/.git > .git",
        "echo gitdir: ../main/.git/worktrees/tree > .git",
        "ln -s ../main/.git .git",
        "git init -q; echo ../../main/.git > .git/commondir",
    ],
)
def test_a_pointer_left_by_an_earlier_run_opens_no_other_repository(tmp_path, outside, forgery):
    (tmp_path / "work").mkdir()
    launch = confined(tmp_path / "work")
    output(launch, forgery)
    assert "Read-only" in run(launch, "touch ../main/.git/new").stderr


def test_a_repository_around_a_hidden_folder_stays_out_of_reach(tmp_path):
    home = Path(os.environ["MONAD_HOME"])
    (home / "scope").mkdir(parents=True)
    output(make_launch(home), "git init -q")
    assert output(confined(home / "scope"), "ls -A ..") == "scope\n"


def test_a_bare_repository_stays_bare(tmp_path, outside):
    outside("git clone -q --bare main project/.git")
    assert output(confined(tmp_path / "project"), "git rev-parse --is-bare-repository") == "true\n"
