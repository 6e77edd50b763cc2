"""A runtime's checks cost no more for the others that run in its tree."""

from contextlib import AsyncExitStack
from unittest import mock

import pytest

from meshkit._system.process.leftovers import remove_tree
from meshkit._system.worktree import scan, watch, watchers
from meshkit._system.worktree.record import record_folder
from tests.core.system.worktree.agents import agent_in, elsewhere, outside, texts

pytestmark = pytest.mark.anyio


async def test_equal_members_are_checked_once_and_a_quiet_turn_reads_none(tree, tmp_path):
    async with AsyncExitStack() as running:

        async def launch(name):
            (state := tmp_path / name).mkdir()
            return await running.enter_async_context(agent_in(tree, state=(state,)))

        for name in "abc":
            await launch(name)
        with mock.patch.object(
            watch.Check, "run", autospec=True, side_effect=watch.Check.run
        ) as check:
            agent = await launch("d")
        assert check.call_count == 1
        with mock.patch.object(watchers, "Watcher", wraps=watchers.Watcher) as entry:
            assert await agent.turn("true") == []
            assert entry.call_count == 0
            assert await agent.turn("mkdir -p .claude; echo x > .claude/settings.json")
            assert entry.call_count > 0


def test_removing_a_folder_opens_what_is_read_only_and_follows_no_link(tmp_path):
    (kept := tmp_path / "kept").mkdir()
    (kept / "file").touch()
    (inner := tmp_path / "top/inner").mkdir(parents=True)
    (inner / "link").symlink_to(kept)
    inner.chmod(0o500)
    (tmp_path / "link").symlink_to(kept)
    for name in ("top", "link", "missing"):
        remove_tree(str(tmp_path / name))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["kept", "link"]
    assert (kept / "file").exists()


async def test_a_launch_checks_one_of_the_members_that_differ_only_in_their_own_folders(
    tree, tmp_path
):
    async with AsyncExitStack() as running:

        async def launch(name):
            (own := tmp_path / name).mkdir()
            return await running.enter_async_context(agent_in(tree, roots=(own,)))

        planter, *_ = [await launch(name) for name in "abc"]
        await planter.guard.begin_turn()
        await planter.run("echo x > .claude/settings.json")
        with mock.patch.object(
            watch.Check, "run", autospec=True, side_effect=watch.Check.run
        ) as check:
            await launch("d")
        assert check.call_count == 1
        assert (tree / ".claude/settings.json").read_text() == "{}\n"
        assert "settings.json" in "".join(texts(await planter.guard.end_turn()))


async def test_a_runtime_that_died_elsewhere_is_blamed_for_nothing_after_the_next_check(tree):
    async with agent_in(tree) as agent:
        elsewhere(tree, "crash true")
        await agent.turn("true")
        (tree / ".mcp.json").write_text("{}")
        await agent.turn("true")
        assert (tree / ".mcp.json").exists()


async def test_a_launch_accepts_no_plant_in_a_root_that_only_its_neighbour_has(tree, tmp_path):
    (far := tmp_path / "far").mkdir()
    async with agent_in(tree, roots=(far,)), agent_in(far) as planter:
        await planter.guard.begin_turn()
        await planter.run("echo {} > .mcp.json")
        async with agent_in(tree):
            assert not (far / ".mcp.json").exists()


async def test_a_check_that_reaches_the_limit_of_folders_stands_for_no_other(tmp_path, monkeypatch):
    monkeypatch.setattr(scan, "MOST_FOLDERS", 10)
    (deep := tmp_path / "shared/a/b").mkdir(parents=True)
    for number in range(10):
        (tmp_path / f"large/{number}").mkdir(parents=True)
    shared, large = tmp_path / "shared", (tmp_path / "large",)
    async with (
        agent_in(shared, roots=large),
        agent_in(shared) as planter,
        agent_in(shared, roots=large),
    ):
        await planter.guard.begin_turn()
        await planter.run("echo {} > a/b/.mcp.json")
        async with agent_in(shared):
            assert not (deep / ".mcp.json").exists()


async def test_a_link_to_the_private_config_of_an_unrelated_runtime_reveals_nothing(tree, tmp_path):
    outside(tmp_path, "git init -q far; git -C far remote add origin https://plum@example.com/far")
    async with agent_in(tmp_path / "far"):
        [copy] = record_folder().glob("runs/*/copies/0")
        async with agent_in(tree) as agent:
            await agent.turn(f"git init -q inner; ln -sf {copy} inner/.git/config")
            assert "plum" not in await agent.run("cat inner/.git/config || true")
