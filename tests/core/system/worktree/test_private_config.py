"""A root's own config: the agent works on a copy, and only harmless keys come back."""

import anyio
import pytest
from hypothesis import given
from hypothesis import strategies as st

from meshkit._system.sandbox.git import Git
from meshkit._system.worktree import config, late_mounts, list_set_aside, restore_set_aside
from tests.core.system.test_sandbox import AS_ORDINARY_USER
from tests.core.system.worktree.agents import agent_in, elsewhere, outside, texts

pytestmark = pytest.mark.anyio
TRACKING = "git push -qu origin main; git checkout -qb x origin/main"
UPSTREAMS = "git rev-parse --abbrev-ref main@{u} x@{u}"


@pytest.fixture
def remote(tree):
    outside(tree, "git init -q --bare ../remote; git remote add origin ../remote")
    return tree.with_name("remote")


@pytest.mark.parametrize("prefix", [(), AS_ORDINARY_USER], ids=["this user", "ordinary user"])
def test_tracking_is_saved(tree, remote, prefix):
    assert elsewhere(tree, TRACKING, roots=(remote,), prefix=prefix) == [[]]
    assert outside(tree, UPSTREAMS) == "origin/main\n" * 2


async def test_other_keys_never_reach_the_real_config(tree, remote):
    before = (tree / ".git/config").read_text()
    script = """
        git config core.fsmonitor planted; git remote set-url origin https://example.com/other
        git config user.name Agent; git config extensions.worktreeConfig true
        git config --worktree core.editor planted
        ! rm .git/config; ! mv .git/config .git/old; ! touch .git/hooks/pre-commit
    """
    async with agent_in(tree) as agent:
        await agent.guard.begin_turn()
        await agent.run(script)
        assert (tree / ".git/config").read_text() == before
        [notice] = texts(await agent.guard.end_turn())
        assert all(key in notice for key in ("core.fsmonitor", "remote.origin.url", "core.editor"))
        assert await agent.turn("! git config --list | grep planted") == []
    show = "git config user.name; git remote get-url origin; git config --list | grep planted || :"
    assert outside(tree, show) == "Agent\n../remote\n"

    restore_set_aside(list_set_aside())
    assert outside(tree, show).split()[1:] == [
        *("https://example.com/other", "core.fsmonitor=planted", "core.editor=planted")
    ]


async def test_a_copy_that_git_cant_read_is_set_aside_whole(tree):
    before = (tree / ".git/config").read_text()
    async with agent_in(tree) as agent:
        [notice] = await agent.turn("echo '[broken' >> .git/config")
        assert "set aside: '.git/config'" in notice
        assert await agent.turn("git status") == []
    assert (tree / ".git/config").read_text() == before


async def test_the_config_is_covered_again_after_the_user_replaces_it(tree):
    async with agent_in(tree) as agent:
        await agent.turn("true")
        outside(tree, "git config user.name Between")
        await agent.guard.begin_turn()
        assert await agent.run("test -L .git/config; git config user.name") == "Between\n"
        outside(tree, "git config user.email during@example.com")
        while await agent.run("test -L .git/config || echo bare"):
            await anyio.sleep(0.05)
        await agent.run("git config core.editor planted; git config pull.rebase true")
        assert "planted" not in (tree / ".git/config").read_text()
        await agent.guard.end_turn()
    assert outside(tree, "git config user.email; git config pull.rebase") == (
        "during@example.com\ntrue\n"
    )


async def test_runtimes_that_share_a_repository_keep_each_others_keys(tree):
    async with agent_in(tree) as first, agent_in(tree) as second:
        await second.guard.begin_turn()
        await second.run("git branch -q --track b main")
        assert await first.turn("git branch -q --track a main") == []
        await second.run("test -L .git/config")
        assert await second.guard.end_turn() == []
        assert await first.turn("git rev-parse a@{u} b@{u}") == []


async def test_where_no_link_can_be_mounted_the_config_stays_read_only(tree, monkeypatch):
    refusal = ["/bin/sh", "-c", "echo 'open_tree: Function not implemented' >&2; exit 1"]
    monkeypatch.setattr(late_mounts, "helper_command", lambda script: (refusal, {}))
    script = "! git config user.name Agent; ! tee -a .git/config"
    async with agent_in(tree) as agent:
        [notice] = await agent.turn(script)
        assert "read-only" in notice
        assert "Function not implemented" in notice
        assert await agent.turn(script) == []


@pytest.mark.parametrize(
    ("url", "plain"),
    [
        *((url, True) for url in ("https://example.com/a", "git@example.com:a", "../a", "/a b")),
        *((url, False) for url in ("ext::id", "evil://a", "-oProxyCommand=id", "ssh://-oX", "")),
    ],
)
def test_a_new_remote_is_harmless_if_no_helper_would_run(url, plain):
    for key in ("remote.a.url", "submodule.a.url", "branch.a.remote"):
        assert (not config.harmful({key: [url]}, {}, "/a/.git/config", [])) == plain


_TEXT = st.text(st.sampled_from('a B"\\#;]\t=é'), max_size=6)
_KEYS = st.dictionaries(
    st.one_of(st.just("user.name"), _TEXT.map("branch.{}.merge".format)),
    st.lists(st.one_of(_TEXT, st.just('a\n[core]\npager="b"')), min_size=1, max_size=2),
    max_size=3,
)


@given(before=_KEYS, after=_KEYS)
def test_writing_a_change_gives_exactly_those_keys(tmp_path_factory, before, after):
    git, folder = Git([]), tmp_path_factory.getbasetemp()
    content = config.with_changes(git, b"# mine", before, folder)
    content = config.with_changes(git, content, config.changes(before, after), folder)
    assert config.parse(git, content) == after
    assert content.startswith(b"# mine")
