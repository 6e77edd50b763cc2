"""The user's links in a provider's state work, and an agent's open nothing."""

import os
import time
from pathlib import Path

import anyio
import pytest

import meshkit as mk
from meshkit._system.sandbox import bubblewrap
from meshkit._system.sandbox.ledger import ledger_folder
from tests.adapters.real import Real
from tests.core.system.homes import SECRET, link, script, write
from tests.core.system.processes import host, output, read_until, run, running, shell, working_in
from tests.core.system.test_sandbox_home import SEARCH, confined, on_path
from tests.support import require_sandbox, wait_until


@pytest.fixture
def home():
    write(Path.home() / ".ssh/key", SECRET)
    return Path.home()


def toy(cwd):
    state = Path.home() / ".toy"
    launch = confined(cwd, state=[state, state / "sessions"], protected=[state / "skills/own"])
    return launch.model_copy(update={"read": (state / "notes",)})  # As a roots hook would.


def notices(launch):
    async def start():
        async with running(launch, ["true"]) as process:
            return process.hints.opening

    return anyio.run(start)


def wait_for_the_file_clock(folder):
    """File times lag the clock by up to a tick."""
    now = time.time_ns()
    wait_until(lambda: write(folder / "clock").stat().st_ctime_ns > now)


@pytest.mark.parametrize("place", ["home", "elsewhere", "elsewhere, with an older bubblewrap"])
def test_linked_state_is_written_where_it_leads(home, tmp_path, place, monkeypatch):
    if "older" in place:
        monkeypatch.setattr(bubblewrap, "_can_overlay", lambda *_: False)
    output(confined(tmp_path / "work", state=[home / ".toy"]), "true")
    wait_for_the_file_clock(tmp_path)
    synced = (home if place == "home" else tmp_path) / "synced"
    (synced / "memory").mkdir(parents=True)
    link(home / ".toy/sessions", synced / "sessions")
    link(home / ".toy/projects/one/memory", synced / "memory")
    link(home / ".toy/auth.json", link(home / "hop", write(synced / "auth.json", "old")))
    commands = """
        cd ~/.toy; touch sessions/a projects/one/memory/a
        mkdir "$(realpath auth.json).lock" "$(realpath sessions).lock"; printf new > auth.json
    """
    output(toy(tmp_path / "work"), commands)
    assert sorted(path.parent.name for path in synced.glob("*/a")) == ["memory", "sessions"]
    assert (synced / "auth.json").read_text() == "new"
    assert notices(toy(tmp_path / "work")) == []


SAVE = 'real=$(realpath ~/.toy/auth.json); printf {} > "$real.tmp"; mv "$real.tmp" "$real"'


@pytest.mark.parametrize("folder", ["~", "~/.config", "~/dotfiles", "elsewhere", "work/inside"])
def test_a_linked_file_is_replaced_by_a_rename_and_nothing_beside_it(home, tmp_path, folder):
    real = write(tmp_path / Path(folder).expanduser() / "auth.json", "old", 0o600)
    link(home / ".toy/auth.json", real)
    launch, before = toy(tmp_path / "work"), set(real.parent.iterdir())
    assert output(launch, f"{SAVE.format('new')}; touch {real.parent}/made; {SEARCH}") == ""
    assert real.read_text() == "new"
    made = {path.name for path in set(real.parent.iterdir()) - before} - {".local"}
    assert made == ({"made"} if folder == "work/inside" else set())
    assert list(ledger_folder().glob("stand-ins-*")) == []


@pytest.mark.anyio
async def test_a_linked_file_keeps_in_step_both_ways_while_the_program_runs(home, tmp_path):
    link(home / ".toy/auth.json", real := write(home / "auth.json", "old"))
    commands = f"""
        printf first > ~/.toy/auth.json; read _; {SAVE.format("second")}
        until grep -q third ~/.toy/auth.json; do sleep 0.02; done
        rm ~/auth.json; ln -s ~/.ssh/key ~/auth.json; echo done
    """
    async with running(toy(tmp_path), shell(commands)) as process:
        wait_until(lambda: real.read_text() == "first")
        await process.send(b"\n")
        wait_until(lambda: real.read_text() == "second")
        write(home / "draft", "third").replace(real)
        await read_until(process, b"done")
    assert real.read_text() == "third"


@pytest.mark.anyio
async def test_a_linked_log_keeps_what_others_add_meanwhile(home, tmp_path):
    link(home / ".toy/history.jsonl", real := write(home / "history.jsonl", ""))
    commands = "echo up; read _; printf b >> ~/.toy/history.jsonl; echo done"
    async with running(toy(tmp_path), shell(commands)) as process:
        await read_until(process, b"up")
        with real.open("ab", buffering=0) as log:
            log.write(b"a")
            await process.send(b"\n")
            await read_until(process, b"done")
            log.write(b"c")
    assert real.read_text() == "abc"


def left_unsaved(home, tmp_path, real):
    """Kill a launcher, and return its stand-in for `real`, with a token that it never saved."""
    link(home / ".toy/auth.json", write(real, "old"))
    with host(confined(tmp_path, state=[home / ".toy"]), shell("echo up; sleep 600")) as parent:
        assert parent.stdout.readline() == "up\n"
    wait_until(lambda: not working_in(tmp_path))
    [stand_in] = ledger_folder().glob("stand-ins-*/*/auth.json")
    return write(stand_in.with_name("draft"), "new").replace(stand_in)


@pytest.mark.parametrize(
    ("since", "kept"), [(None, "new"), ("", "new"), ("signed in again", "signed in again")]
)
def test_the_next_launcher_saves_what_a_killed_one_did_not_unless_there_is_a_later_token(
    home, tmp_path, since, kept
):
    stand_in = left_unsaved(home, tmp_path, real := home / "auth.json")
    if since is not None:
        later = stand_in.stat().st_mtime + 1
        os.utime(write(real, since), (later, later))
    assert output(toy(tmp_path), "cat ~/.toy/auth.json") == real.read_text() == kept
    assert list(ledger_folder().glob("stand-ins-*")) == []


def test_nothing_is_saved_through_a_folder_that_has_become_a_link(home, tmp_path):
    left_unsaved(home, tmp_path, real := home / "dotfiles/toy/auth.json")
    os.utime(other := write(home / ".other/auth.json", "another's"), (0, 0))
    real.parent.rename(home / "dotfiles/moved")
    real.parent.symlink_to(other.parent)
    output(confined(tmp_path), "true")
    assert other.read_text() == "another's"


@pytest.mark.parametrize("folder", [".", ".config"])
def test_a_lock_is_made_beside_a_linked_folder_in_the_home(home, tmp_path, folder):
    (real := home / folder / "sessions").mkdir(parents=True)
    link(home / ".toy/sessions", real)
    assert output(toy(tmp_path), f'mkdir "$(realpath ~/.toy/sessions).lock"; {SEARCH}') == ""
    assert not real.with_suffix(".lock").exists()


@pytest.mark.parametrize("name", ["sessions", "auth.json", "notes", "deep/er/link"])
def test_a_link_that_an_agent_made_opens_nothing_and_is_reported(home, tmp_path, name):
    plant = f"cd ~/.toy; mkdir -p deep/er; ln -s ~/.ssh {name}"
    output(confined(tmp_path, state=[home / ".toy"]), plant)
    assert output(toy(tmp_path), f"touch ~/.toy/{name}/new || {SEARCH}") == ""
    assert [path.name for path in (home / ".ssh").iterdir()] == ["key"]
    (notice,) = notices(toy(tmp_path))
    assert f"doesn't follow '{home}/.toy/{name}'" in notice


def test_a_link_from_a_run_that_crashed_opens_nothing(home, tmp_path):
    plant = shell("ln -s ~/.ssh ~/.toy/x; echo made; sleep 600")
    with host(confined(tmp_path, state=[home / ".toy"]), plant) as parent:
        assert parent.stdout.readline() == "made\n"
    wait_until(lambda: not working_in(tmp_path))
    assert output(toy(tmp_path), SEARCH) == ""


def test_a_link_that_another_projects_agent_made_opens_nothing(home, tmp_path):
    other = home / "other"
    output(confined(other), "ln -s ~/.ssh bin")
    assert output(confined(tmp_path, on_path(other / "bin")), SEARCH) == ""


def test_a_link_or_an_interpreter_in_a_work_tree_reveals_nothing(home, tmp_path):
    link(tmp_path / "linked", home / ".ssh")
    link(tmp_path / ".toy.json", home / ".ssh/key")
    link(tmp_path / "bin/tool", hidden := script(home / "private.sh", SECRET))
    agent = write(tmp_path / "bin/agent", f"#!{hidden}", 0o755)
    env = on_path(tmp_path / "linked", tmp_path / "bin") | {"AGENT": str(agent)}
    assert output(confined(tmp_path, env, protected=[tmp_path / ".toy.json"]), SEARCH) == ""


def test_a_link_to_the_home_or_a_program_grants_nothing(home, tmp_path):
    link(home / ".toy/all", home)
    link(home / ".toy/helper", program := script(tmp_path / "program", "true"))
    assert run(toy(tmp_path / "work"), f"echo >> {program} || cat ~/.ssh/key").returncode != 0


def test_claude_code_saves_a_conversation_through_a_linked_folder(tmp_path, scripted_model):
    require_sandbox()
    real = Real("claude-code", tmp_path, scripted_model)
    (synced := real.home / "synced/projects").mkdir(parents=True)
    link(real.home / ".claude/projects", synced)
    with real.connect() as agent:
        agent.send("[[say Kept]]").wait()
        wait_until(lambda: any(event.text == "Kept" for event in agent.history()))
    assert [path.stem for path in synced.glob("*/*.jsonl")] == [agent.conversation]
    listed = mk.list_conversations("claude-code", **real.program)
    assert [found.ref for found in listed] == [agent.conversation]
