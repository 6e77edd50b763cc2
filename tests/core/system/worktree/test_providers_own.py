"""A provider's own settings stay as they are, and what it makes in a project stays there."""

from pathlib import Path

import pytest

from meshkit._system.worktree import discard_folder, list_set_aside
from tests.core.system.homes import link, write
from tests.core.system.test_sandbox import AS_ORDINARY_USER
from tests.core.system.worktree.agents import agent_in, elsewhere, outside

pytestmark = pytest.mark.anyio


def test_protected_settings_that_are_links_cannot_be_replaced(tmp_path):
    state, dotfiles = Path.home() / ".toy", Path.home() / "dotfiles"
    link(state / "settings.json", write(dotfiles / "settings.json", "mine"))
    link(state / "deep/hooks", write(dotfiles / "hooks/one", "mine").parent)
    link(state / "dangling.json", dotfiles / "missing")
    protected = [state / name for name in ("settings.json", "deep/hooks", "dangling.json")]
    script = """
        cd ~/.toy; touch new; test "$(cat settings.json deep/hooks/one)" = minemine
        for name in settings.json deep/hooks dangling.json deep; do mv $name moved && exit 1; done
        rm settings.json && exit 1; mv new settings.json && exit 1; ! tee settings.json
    """
    fields = {"state": [state], "protected": protected}
    assert elsewhere(tmp_path, script, prefix=AS_ORDINARY_USER, **fields) == [[]]
    assert all(path.is_symlink() for path in protected)
    assert (state / "settings.json").read_text() == "mine"


async def test_protected_settings_that_the_user_replaces_are_read_only_again(tmp_path):
    settings = write(Path.home() / ".toy/settings.json", "old")
    async with agent_in(tmp_path, state=[settings.parent], protected=[settings]) as agent:
        await agent.turn("true")
        write(settings.with_name("draft"), "new").replace(settings)
        assert await agent.turn(f"rm {settings} && exit 1; ! tee {settings}") == []
    assert settings.read_text() == "new"


async def test_opencodes_install_and_qwens_checkouts_stay_but_hide_no_plant(tree):
    made = """
        mkdir -p .opencode/node_modules/@opencode-ai/plugin; git worktree add -q .qwen/worktrees/a
        (cd .opencode; touch .gitignore package.json package-lock.json node_modules/.lock)
        touch .opencode/node_modules/@opencode-ai/plugin/index.js .qwen/worktrees/a/src/new
    """
    planted = "touch .opencode/a.js .qwen/worktrees/a/.lsp.json; ln -s ~/x .opencode/bun.lock"
    async with agent_in(tree) as agent:
        assert await agent.turn(made) == []
        await agent.turn(planted)
    aside = {str(item.path.relative_to(tree)) for item in list_set_aside()}
    assert aside == {".opencode/a.js", ".opencode/bun.lock", ".qwen/worktrees/a/.lsp.json"}


async def test_discarding_a_folder_forgets_it_and_no_other(tmp_path):
    before = set(Path.home().rglob("*"))
    outside(tmp_path, "git init -q one/work; git init -q two")
    for name in ("one/work", "two"):
        async with agent_in(tmp_path / name) as agent:
            await agent.turn("touch .mcp.json")
    discard_folder(tmp_path / "one")
    assert not (tmp_path / "one").exists()
    assert [item.path for item in list_set_aside()] == [tmp_path / "two/.mcp.json"]
    discard_folder(tmp_path / "two")
    assert set(Path.home().rglob("*")) == before
