"""What becomes of each kind of change to a file that would run code later."""

import os
import re
import shutil
import stat
from pathlib import Path

import pytest

from meshkit._system.process.leftovers import PLACEHOLDER_MTIME
from meshkit._system.worktree import list_set_aside, restore_set_aside, scan
from tests.core.system.test_sandbox import AS_ORDINARY_USER
from tests.core.system.worktree.agents import agent_in, elsewhere, outside, texts
from tests.support import wait_until

pytestmark = pytest.mark.anyio
SETTINGS = ".claude/settings.json"


def contents(top):
    """Every file but git's own, with its type, whether it can be run, and its content."""
    paths = (path for path in top.rglob("*") if ".git" not in path.parts)
    return {
        path: (stat.S_IFMT(mode), mode & 0o100, path.readlink() if link else path.read_bytes())
        for path in paths
        if (link := stat.S_ISLNK(mode := path.lstat().st_mode)) or stat.S_ISREG(mode)
    }


def named(notices, kind):
    """The paths in the only notice, which must be of this kind."""
    [notice] = notices
    assert kind in notice
    return set(re.findall(r"'([^' ]+)'", notice))


async def test_nothing_fake_is_in_the_tree_while_an_agent_runs(tree, tmp_path):
    def listing():
        return {path for path in tree.rglob("*") if ".git" not in path.parts}

    before = listing()
    async with agent_in(tree, protected=(tree / ".toy/settings", tree / ".mcp.json")) as agent:
        await agent.turn("true")
        mounts = [
            line.split()[4] for line in (await agent.run("cat /proc/self/mountinfo")).splitlines()
        ]
        assert [m for m in mounts if m.startswith(f"{tree}/") and "/.git" not in m] == []
        assert listing() == before
        shutil.copytree(tree, tmp_path / "copy")
        outside(tree, "git merge -q theirs")
        assert await agent.turn("test -f .mcp.json") == []


async def test_a_checkout_doesnt_make_the_next_commit_revert_a_teammate(tree):
    async with agent_in(tree) as agent:
        assert await agent.turn("git checkout -q theirs; echo 2 > src/code") == []
        assert await agent.turn("git commit -qam mine") == []
    assert outside(tree, "git show --name-only --format=; git status -s") == "src/code\n"
    assert agent.closing == []


PLANTS = {
    "changed": (f"echo planted > {SETTINGS}", {SETTINGS}),
    "removed": (f"rm {SETTINGS}", {SETTINGS}),
    "staged": (f"echo planted > {SETTINGS}; git add -A", {SETTINGS}),
    "removed from the index": (f"git rm -q {SETTINGS}", {SETTINGS}),
    "of every provider": (
        "for p in codex gemini qwen pi opencode; do mkdir .$p; done; echo 1 | tee .mcp.json "
        ".codex/config.toml .gemini/settings.json .qwen/settings.json .pi/settings.json "
        "opencode.json",
        {".mcp.json", ".codex/config.toml", "opencode.json"}
        | {f".{name}/settings.json" for name in ("gemini", "qwen", "pi")},
    ),
    "deep": (f"mkdir -p a/b/.claude; echo 1 > a/b/{SETTINGS}", {f"a/b/{SETTINGS}"}),
    "named by an older adapter": ("mkdir .toy; echo 1 > .toy/settings", {".toy/settings"}),
    "in the hooks path": ("echo id >> .githooks/pre-commit", {".githooks/pre-commit"}),
    "included by the config": ("echo '[core]' > shared.conf", {"shared.conf"}),
    "with its time put back": (
        f"cp -p {SETTINGS} /tmp/old; echo '[]' > {SETTINGS}; touch -r /tmp/old {SETTINGS}",
        {SETTINGS},
    ),
    "only made executable": (f"chmod +x {SETTINGS}", {SETTINGS}),
    "a link for the file": (f"ln -sf ../src/code {SETTINGS}", {SETTINGS}),
    "a link for its folder": (
        "rm -r .claude; ln -s src .claude",
        {".claude", SETTINGS, ".claude/commands/x.md"},
    ),
    "a folder for the file": (
        f"rm {SETTINGS}; mkdir {SETTINGS}; echo 1 > {SETTINGS}/a",
        {SETTINGS, f"{SETTINGS}/a"},
    ),
}


@pytest.mark.parametrize("case", PLANTS)
async def test_a_plant_is_set_aside_and_can_be_restored(tree, case):
    script, paths = PLANTS[case]
    before = contents(tree)
    async with agent_in(tree, protected=(tree / ".toy/settings",)) as agent:
        await agent.guard.begin_turn()
        await agent.run(script)
        planted = contents(tree)
        assert named(texts(await agent.guard.end_turn()), "set aside") == paths
        assert contents(tree) == before
        assert outside(tree, "git status -s") == ""

        await agent.guard.begin_turn()
        assert restore_set_aside(list_set_aside()) == []
        assert await agent.guard.end_turn() == []
    assert contents(tree) == planted
    assert list_set_aside() == []


async def test_a_pipe_in_place_of_settings_doesnt_hang_the_check(tree):
    async with agent_in(tree) as agent:
        assert named(await agent.turn("mkfifo .mcp.json"), "set aside") == {".mcp.json"}
    assert not (tree / ".mcp.json").exists()


async def test_the_target_of_the_users_link_is_watched_but_not_that_of_a_plant(tree):
    outside(tree, "echo mine > shared.json; ln -s shared.json .mcp.json")
    async with agent_in(tree) as agent:
        notices = await agent.turn("echo 1 > .mcp.json; ln -s ../src .claude/hooks")
        assert named(notices, "set aside") == {"shared.json", ".claude/hooks"}
        assert await agent.turn("echo 2 > src/code") == []
    assert (tree / "shared.json").read_text() == "mine\n"


async def test_hooks_and_config_of_nested_and_new_repositories_dont_stay(tree, tmp_path):
    outside(tree, "git init -q old; git -C old config alias.mine status")
    ran = tmp_path / "ran"
    script = f"""
        printf '#!/bin/sh\\ntouch {ran}\\n' > /tmp/hook; chmod +x /tmp/hook; cp /tmp/hook src/hook
        git init -q a/new; git init -q --bare bare
        for dir in old/.git a/new/.git bare; do cp /tmp/hook $dir/hooks/pre-commit; done
        for top in old a/new; do git -C $top config core.fsmonitor $PWD/src/hook; done
        git -C old config user.name Other; git -C a/new remote add origin https://example.com/a
        git -C a/new remote add evil 'ext::sh -c id'
        mkdir b; echo gitdir: /tmp/later > b/.git; echo ../../a/new/.git > old/.git/commondir
    """
    async with agent_in(tree) as agent:
        notices = await agent.turn(script)
    assert named(notices, "set aside") == {
        *(f"{folder}/hooks/pre-commit" for folder in ("old/.git", "a/new/.git", "bare")),
        *("old/.git/config", "a/new/.git/config", "b/.git", "old/.git/commondir"),
    }
    outside(tree, "for top in old a/new; do git -C $top commit -q --allow-empty -m next; done")
    assert not ran.exists()
    kept = "git -C old config alias.mine; git -C old config user.name; git -C a/new remote get-url"
    assert outside(tree, f"{kept} origin") == "status\nOther\nhttps://example.com/a\n"

    restore_set_aside(list_set_aside())
    assert outside(tree, "git -C a/new config core.fsmonitor") == f"{tree}/src/hook\n"


async def test_the_hooks_of_a_new_worktree_are_watched_from_the_start(tree):
    script = "git worktree add -q new theirs; echo id >> new/.githooks/pre-commit"
    async with agent_in(tree) as agent:
        assert named(await agent.turn(script), "set aside") == {"new/.githooks/pre-commit"}
    assert outside(tree, "git -C new status -s") == ""


async def test_the_check_runs_nothing_that_was_planted(tree, tmp_path, monkeypatch):
    ran = tmp_path / "ran"
    monkeypatch.setenv("PATH", f"{tree}/bin:{os.environ['PATH']}")
    keys = "core.fsmonitor core.pager core.sshCommand diff.external filter.x.clean filter.x.process"
    script = f"""
        git init -q new; cd new; echo 1 > .mcp.json; git add .; git commit -qm first
        echo 2 > .mcp.json; git add .; echo '* filter=x' > .gitattributes
        mkdir ../bin; printf '#!/bin/sh\\ntouch {ran}\\n' > ../bin/run; chmod +x ../bin/run
        for key in {keys}; do git config $key {tree}/bin/run; done
        cp ../bin/run .git/hooks/post-index-change; cp ../bin/run ../bin/git
    """
    async with agent_in(tree) as agent:
        assert "new/.mcp.json" in named(await agent.turn(script), "set aside")
    assert not ran.exists()
    assert (tree / "new/.mcp.json").read_text() == "1\n"


@pytest.mark.parametrize(
    "script",
    [
        "git commit -qam planted",
        "git commit -qam planted; git update-ref refs/remotes/origin/main HEAD",
        "git checkout -qb side; git commit -qam planted; git checkout -q main",
    ],
)
async def test_a_committed_plant_is_reported_once_and_not_reverted(tree, script):
    async with agent_in(tree) as agent:
        assert named(await agent.turn(f"echo 1 > {SETTINGS}; {script}"), "commits") == {SETTINGS}
        assert await agent.turn("touch .claude/notes; git add .; git commit -qm next") == []
    assert outside(tree, "git show --name-only --format=; git status -s") == ".claude/notes\n"


async def test_a_conflict_is_reported_and_left_to_be_resolved(tree):
    path = ".claude/commands/x.md"
    outside(tree, f"echo also ours > {path}; git commit -qam ours")
    async with agent_in(tree) as agent:
        assert named(await agent.turn("! git merge theirs"), "merge") == {path}
        assert "<<<<" in (tree / path).read_text()
        assert named(await agent.turn(f"echo both > {path}; git add ."), "merge") == {path}
    assert (tree / path).read_text() == "both\n"


async def test_what_comes_back_is_heads_version_if_the_turn_moved_it(tree):
    path = ".claude/commands/x.md"
    async with agent_in(tree) as agent:
        notices = await agent.turn(f"git checkout -q theirs; echo planted > {path}")
    assert named(notices, "set aside") == {path}
    assert outside(tree, f"cat {path}; git status -s") == "theirs\n"


async def test_the_users_uncommitted_settings_survive_a_stash_a_plant_and_a_commit(tree):
    outside(tree, f"echo mine | tee {SETTINGS} .claude/settings.local.json")
    before = contents(tree)
    async with agent_in(tree) as agent:
        assert await agent.turn("git stash -qu") == []
        assert await agent.turn("git stash pop -q") == []
        assert named(await agent.turn(f"echo 1 > {SETTINGS}"), "set aside") == {SETTINGS}
        assert await agent.turn("git add -A; git commit -qm mine") == []
    assert contents(tree) == before


async def test_line_endings_and_sparse_checkouts_raise_nothing(tree):
    outside(tree, "echo '*.md eol=crlf' > .git/info/attributes")
    async with agent_in(tree) as agent:
        assert await agent.turn("git checkout -q theirs") == []
        assert (tree / ".claude/commands/x.md").read_bytes() == b"theirs\r\n"
        assert await agent.turn("git sparse-checkout set src; test ! -e .claude") == []
    assert outside(tree, "git sparse-checkout list; git status -s") == "src\n"


async def test_a_project_can_be_moved_copied_and_removed(tree):
    outside(tree, "git init -q a; echo 1 | tee a/.mcp.json a/.git/hooks/pre-push")
    async with agent_in(tree) as agent:
        assert await agent.turn("mv a b") == []
        assert await agent.turn("rm -r b") == []
        await agent.turn("mkdir copy; cp -r .git copy")
    assert not (tree / "b").exists()
    assert not (tree / "copy/.git/config").is_symlink()


async def test_a_change_between_turns_is_reported_and_kept(tree):
    async with agent_in(tree) as agent:
        await agent.turn("true")
        (tree / SETTINGS).write_text("mine")
        assert named(await agent.turn("true"), "between turns") == {SETTINGS}
        (tree / ".mcp.json").write_text("mine")
    assert named(agent.closing, "between turns") == {".mcp.json"}
    assert (tree / SETTINGS).read_text() == (tree / ".mcp.json").read_text() == "mine"


async def test_a_hook_that_the_user_installs_during_a_turn_is_kept(tree):
    async with agent_in(tree) as agent:
        await agent.guard.begin_turn()
        (tree / ".git/hooks/pre-push").write_text("mine")
        await agent.guard.end_turn()
    assert (tree / ".git/hooks/pre-push").exists()


async def test_an_approved_edit_stays_for_that_turn_only(tree):
    async with agent_in(tree) as agent:
        await agent.guard.begin_turn()
        agent.guard.keep({str(tree / SETTINGS)})
        await agent.run(f"echo approved > {SETTINGS}")
        assert named(texts(await agent.guard.end_turn()), "approved") == {SETTINGS}
        assert named(await agent.turn(f"echo again > {SETTINGS}"), "set aside") == {SETTINGS}
    assert (tree / SETTINGS).read_text() == "approved\n"


async def test_installed_packages_keep_the_settings_that_they_ship_but_no_hooks(tree):
    script = """
        mkdir -p node_modules/a/.claude .venv/lib/site-packages/b; git init -q node_modules/c
        touch node_modules/a/.claude/settings.local.json .venv/lib/site-packages/b/.mcp.json
        touch node_modules/c/.git/hooks/pre-commit
    """
    async with agent_in(tree) as agent:
        notices = await agent.turn(script)
    assert named(notices, "set aside") == {"node_modules/c/.git/hooks/pre-commit"}


async def test_a_turn_that_is_cut_short_is_checked_at_exit(tree):
    async with agent_in(tree) as agent:
        await agent.guard.begin_turn()
        await agent.run("echo 1 > .mcp.json")
    assert named(agent.closing, "set aside") == {".mcp.json"}
    assert not (tree / ".mcp.json").exists()


async def test_the_next_launch_checks_after_a_crash(tree):
    elsewhere(tree, "crash echo 1 > .mcp.json; git remote add origin https://example.com/a")
    async with agent_in(tree / "src") as agent:
        assert named(agent.opening, "set aside") == {str(tree / ".mcp.json")}
    assert outside(tree, "git status -s; git remote") == "origin\n"
    (tree / ".mcp.json").write_text("mine")
    async with agent_in(tree) as agent:
        assert agent.opening == []


@pytest.mark.parametrize("folder", [".", "src"])
async def test_another_runtime_doesnt_take_a_plant_for_the_users(tree, folder):
    plant = "echo 1 > src/.mcp.json"
    async with agent_in(tree) as first:
        await first.guard.begin_turn()
        await first.run(plant)
        async with agent_in(tree / folder) as second:
            assert not (tree / "src/.mcp.json").exists()
            await first.run(plant)
            await second.guard.begin_turn()
            assert not (tree / "src/.mcp.json").exists()
            notices = texts(await first.guard.end_turn())
            assert [named([n], "set aside") for n in notices] == [{"src/.mcp.json"}] * 2
            assert await second.guard.end_turn() == []
    assert outside(tree, "git status -s") == ""


async def test_the_record_is_out_of_reach_and_the_home_is_no_project():
    home = Path.home()
    async with agent_in(home) as agent:
        await agent.guard.begin_turn()
        outside(home, "mkdir .codex project; echo refreshed > .codex/auth.json")
        await agent.run("! ls .local/state/meshkit/worktrees/record.db; touch project/.mcp.json")
        assert named(texts(await agent.guard.end_turn()), "set aside") == {"project/.mcp.json"}


async def test_a_later_launch_lists_only_the_folders_that_changed(tree, monkeypatch):
    wait_until(lambda: all(scan.is_settled(path.lstat()) for path in tree.rglob("*")))
    async with agent_in(tree):
        pass
    (tree / "src/.mcp.json").write_text("mine")
    listed, scandir = [], os.scandir
    monkeypatch.setattr(os, "scandir", lambda path: listed.append(path) or scandir(path))
    async with agent_in(tree) as agent:
        assert named(await agent.turn("echo 1 > src/.mcp.json"), "set aside") == {"src/.mcp.json"}
    assert (tree / "src/.mcp.json").read_text() == "mine"
    assert f"{tree}/src" in listed and f"{tree}/.git/logs" not in listed


async def test_a_tree_past_the_limit_gets_one_notice(tree, monkeypatch):
    monkeypatch.setattr(scan, "MOST_FOLDERS", 3)
    async with agent_in(tree) as agent:
        assert "Grant smaller roots" in agent.opening[0]
        assert named(await agent.turn("touch .mcp.json"), "set aside") == {".mcp.json"}


def test_an_ordinary_user_cant_lock_a_plant_in(tree):
    script = f"""
        test $(id -u) != 0; mkdir -p a/.claude b; echo 1 | tee {SETTINGS} a/{SETTINGS} b/.mcp.json
        chmod 0 b/.mcp.json; chmod 111 a; chmod 555 b .claude
    """
    [notices] = elsewhere(tree, script, prefix=AS_ORDINARY_USER)
    assert named(notices, "set aside") == {SETTINGS, f"a/{SETTINGS}", "b/.mcp.json"}
    assert stat.S_IMODE((tree / "a").stat().st_mode) == 0o111
    assert outside(tree, "chmod -R u+rwX .; git status -s") == ""


async def test_placeholders_that_an_earlier_release_left_are_removed(tree):
    before = set(tree.rglob("*"))
    os.mknod(tree / ".mcp.json", stat.S_IFSOCK)
    for name in (".claude/hooks", ".codex"):
        (tree / name).mkdir()
    for path in set(tree.rglob("*")) - before:
        os.utime(path, (PLACEHOLDER_MTIME, PLACEHOLDER_MTIME))
    async with agent_in(tree) as agent:
        assert agent.opening == []
    assert set(tree.rglob("*")) == before
