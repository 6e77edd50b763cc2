from pathlib import Path

import pytest

from tests.core.system.worktree.agents import outside


@pytest.fixture(autouse=True)
def _git_identity(_fresh_home):
    (Path.home() / ".gitconfig").write_text(
        "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n"
        '[protocol "file"]\nallow = always\n[maintenance]\nauto = false\n'
    )


@pytest.fixture
def tree(tmp_path):
    """A repository that tracks settings and hooks, which its branch `theirs` changes."""
    script = """
        git init -q tree; cd tree; mkdir -p .claude/commands .githooks src
        echo ours > .claude/commands/x.md; echo '{}' > .claude/settings.json; echo 1 > src/code
        printf '#!/bin/sh\\n' > .githooks/pre-commit; chmod +x .githooks/pre-commit
        git add .; git commit -qm first; git config core.hooksPath .githooks
        git config include.path ../shared.conf
        git checkout -qb theirs; echo theirs > .claude/commands/x.md; echo '{}' > .mcp.json
        echo '# theirs' >> .githooks/pre-commit; git add .; git commit -qm theirs
        git checkout -q main
    """
    outside(tmp_path, script)
    return tmp_path / "tree"
