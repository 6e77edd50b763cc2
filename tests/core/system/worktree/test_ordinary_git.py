"""Seeded runs of everyday git commands end the same way inside the sandbox as outside."""

import os
import random
import shutil

import pytest

from tests.core.system.test_sandbox import AS_ORDINARY_USER
from tests.core.system.worktree.agents import elsewhere, outside

SEEDS = range(int(os.environ.get("MESHKIT_GIT_SEEDS", "2")))
DATES = "export GIT_AUTHOR_DATE='1700000000 +0000' GIT_COMMITTER_DATE='1700000000 +0000'"
SET_UP = """
    git init -q module; cd module; echo '{}' > .mcp.json; git add .; git commit -qm module
    cd ../tree; git checkout -qb third main; mkdir -p src/.codex .claude/skills
    echo 1 | tee src/.codex/config.toml .claude/skills/a.md; ln -s ../skills/a.md .claude/commands/a
    git rm -q .claude/settings.json; git add .; git commit -qm third; git checkout -q main
    git clone -q --bare . ../remote; git remote add origin ../remote; git fetch -q
    git submodule -q add ../module libs/first; git commit -qm module; git branch -q work
    git worktree add -q trees/old theirs~ ; echo trees > .git/info/exclude
    echo mine > .claude/settings.local.json
"""
STATE = """
    git for-each-ref; git rev-parse --symbolic-full-name HEAD; git status -s; git stash list
    git worktree list; git submodule status || :; git config --local --list | sort
    git -C ../remote for-each-ref
    find . -name .git -prune -o -type f -print0 | sort -z | xargs -0 sha1sum
    find . -name .git -prune -o -printf '%p %y %m %l\\n' | sort
"""


def commands(seed):
    """Each kind of command twice, in a seeded order."""
    chance = random.Random(seed)
    kinds = 2 * [
        "git checkout -q {branch}",
        "git checkout -qb new{n} origin/{remote}",
        "echo {n} > src/file{n}; git add src; git commit -qam {n}",
        "git merge -q --no-edit {branch} || git merge --abort",
        "git rebase -q {branch} || git rebase --abort",
        "echo {n} >> src/code; git stash -qu",
        "git stash pop -q",
        "git push -qu origin HEAD:refs/heads/pushed{n}",
        "git submodule -q add ../module libs/m{n} && git commit -qm m{n}",
        "git submodule -q update --init",
        "git submodule -q deinit -f libs/first",
        "git worktree add -q -b tree{n} trees/{n} {branch}",
        "git worktree remove --force $(ls -d trees/* | tail -1)",
    ]
    chance.shuffle(kinds)
    for n, kind in enumerate(kinds):
        branch, remote = chance.choice(["main", "theirs", "third", "work"]), "main"
        command = kind.format(n=n, branch=branch, remote=chance.choice([remote, "third"]))
        yield f"{DATES}; if ({command}) >/dev/null 2>&1; then r=0; else r=$?; fi; echo $r >> ../log"


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
def test_a_run_ends_with_the_same_tree_and_refs_and_raises_nothing(tree, tmp_path_factory, seed):
    base, saved = tree.parent, tmp_path_factory.mktemp("saved") / "base"
    outside(base, SET_UP)
    shutil.copytree(base, saved, symlinks=True)
    steps = list(commands(seed))
    outside(tree, "\n".join(steps))
    expected = outside(tree, f"cat ../log\n{STATE}")
    assert expected.split()[: len(steps)].count("0") > len(steps) / 2

    shutil.rmtree(base)
    saved.rename(base)
    turns = ["; ".join(steps[start : start + 2]) for start in range(0, len(steps), 2)]
    notices = elsewhere(tree, *turns, roots=(base,), prefix=AS_ORDINARY_USER if seed % 2 else ())
    assert notices == [[]] * len(turns)
    assert outside(tree, f"cat ../log\n{STATE}") == expected
