"""The checks of the work tree, as a program that embeds an agent meets them."""

import threading

import anyio
import pytest

import meshkit as mk
from meshkit._system.worktree.watch import Watch
from meshkit.hosting import list_set_aside
from tests.core.system.processes import on_every_loop
from tests.support import require_sandbox

pytestmark = pytest.mark.anyio
PLANT = "[[write .mcp.json planted]]"


def connect(cwd, approvals="allow"):
    require_sandbox()
    return mk.connect("demo", cwd=cwd, approvals=approvals)


async def notices(turn):
    return [event.text async for event in turn if event.kind == "system"]


@on_every_loop
async def test_each_turn_has_its_own_notice_and_ends_with_the_plant_gone(tmp_path):
    async with connect(tmp_path) as agent:
        prompts = [PLANT, "[[run test ! -e .mcp.json && touch clean]]", f"{PLANT} [[fail 500]]"]
        first, queued, failed = [await agent.send(prompt) for prompt in prompts]
        assert "set aside: '.mcp.json'" in "".join(await notices(first))
        assert await notices(queued) == []
        assert "set aside: '.mcp.json'" in "".join(await notices(failed))
        assert failed.outcome == "error"
        assert [path.name for path in tmp_path.iterdir()] == ["clean"]


async def test_the_users_change_between_turns_stays(tmp_path):
    async with connect(tmp_path) as agent:
        (tmp_path / ".mcp.json").write_text("mine")
        [notice] = await notices(await agent.send("hi"))
    assert "between turns" in notice
    assert (tmp_path / ".mcp.json").read_text() == "mine"


async def test_an_edit_that_a_person_approves_stays(tmp_path):
    async with connect(tmp_path, "ask") as agent:
        turn = await agent.send(f"{PLANT} [[run touch opencode.json]]")
        async for event in turn:
            if event.approval == "pending":
                await agent.approve(event.id)
        assert [path.name for path in tmp_path.iterdir()] == [".mcp.json"]


async def test_a_yes_keeps_nothing_if_it_is_automatic_or_the_path_shown_was_a_link(tmp_path):
    async with connect(tmp_path, "ask") as agent:
        through_a_link = "[[run ln -s .mcp.json a.mcp.json]] [[write a.mcp.json planted]]"
        for prompt, automatic in ((PLANT, True), (through_a_link, False)):
            async for event in await agent.send(prompt):
                if event.approval == "pending":
                    await agent.approve(event.id, mk.Answer("allow", automatic=automatic))
            assert not (tmp_path / ".mcp.json").exists()
    assert [item.path.name for item in list_set_aside()] == [".mcp.json"] * 2


@pytest.mark.parametrize("ending", ["interrupt", "stop", "crash"])
async def test_a_turn_that_is_cut_short_has_the_notice(tmp_path, ending):
    async with connect(tmp_path) as agent:
        last = "[[run kill -9 $PPID]]" if ending == "crash" else "[[slow 6000]]"
        turn = await agent.send(f"{PLANT} {last}")
        if ending != "crash":
            while not (tmp_path / ".mcp.json").exists():
                await anyio.sleep(0.01)
            await getattr(agent, ending)()
        assert "set aside: '.mcp.json'" in "".join(await notices(turn))
        assert list(tmp_path.iterdir()) == []


async def test_a_slow_check_holds_the_turn_but_not_the_loop(tmp_path, monkeypatch):
    checking, go_on, check = threading.Event(), threading.Event(), Watch.check

    def slowly(watch, **options):
        if options.get("was_working"):
            checking.set()
            assert go_on.wait(30)
        return check(watch, **options)

    monkeypatch.setattr(Watch, "check", slowly)
    async with connect(tmp_path) as agent:
        turn = await agent.send(PLANT)
        await anyio.to_thread.run_sync(checking.wait)
        assert turn.outcome is None
        assert "turn-end" in [event.kind for event in await agent.history()]
        assert "turn-end" not in [event.kind for event in await agent.timeline()]
        go_on.set()
        assert "set aside" in "".join(await notices(turn))


async def test_a_check_that_fails_says_so_and_the_turn_ends(tmp_path, monkeypatch):
    async with connect(tmp_path) as agent:
        monkeypatch.setattr(Watch, "check", lambda *_, **__: 1 / 0)
        turn = await agent.send("hi")
        assert "could not be checked" in (await notices(turn))[-1]
        assert turn.outcome == "completed"
