"""The rules that show what a launch needs show nothing that lies beside it."""

import tempfile
from pathlib import Path

import pytest

from tests.core.system.homes import SECRET, script, write
from tests.core.system.processes import make_launch, output, read_all, running, shell
from tests.core.system.test_sandbox_home import SEARCH, confined, on_path


@pytest.fixture
def home():
    write(Path.home() / ".ssh/key", SECRET)
    return Path.home()


@pytest.mark.parametrize("value", ["{}", "{}/", "~/", "{}/.ssh/..", "{}/..", "/", "{}/.config"])
def test_a_variable_that_names_the_home_or_a_folder_of_many_programs(home, tmp_path, value):
    write(home / ".config/app/key", SECRET)
    env = dict.fromkeys(("ANY", "ANY_PATH", "NVM_DIR", "GEM_HOME"), value.format(home))
    assert output(confined(tmp_path, env), SEARCH) == ""


def test_the_shells_last_directories(home, tmp_path):
    env = dict.fromkeys(("PWD", "OLDPWD"), str(home / ".ssh"))
    assert output(confined(tmp_path, env), SEARCH) == ""


@pytest.mark.anyio
@pytest.mark.parametrize("option", ["instructions", "model", "resume"])
@pytest.mark.parametrize("place", ["~", "/tmp"])
async def test_an_option_that_looks_like_a_path(tmp_path, option, place):
    with tempfile.TemporaryDirectory(dir=Path(place).expanduser()) as folder:
        write(Path(folder, "key"), SECRET)
        launch = confined(tmp_path, **{option: folder})
        argv = [*shell('cat "$1/key"; echo done'), "sh", folder, f"--{option}={folder}"]
        async with running(launch, argv, env={"OPTION": folder}) as process:
            assert await read_all(process) == b"done\n"


def test_credentials_beside_installed_packages(home, tmp_path, monkeypatch):
    for name in (".gem/credentials", "global/etc/npmrc"):
        write(home / name, SECRET)
    write(home / ".gem/gems/one", "gem\n")
    write(home / "global/lib/one", "package\n")
    monkeypatch.setenv("GEM_HOME", str(home / ".gem"))
    monkeypatch.setenv("NPM_CONFIG_PREFIX", str(home / "global"))
    seen = output(confined(tmp_path), f"cat ~/.gem/gems/one ~/global/lib/one; {SEARCH}")
    assert seen == "gem\npackage\n"


def test_a_project_on_the_path_that_looks_like_a_toolchain(home, tmp_path):
    for project in ("migrations", "disguised"):
        write(home / project / ".env", SECRET)
        script(home / project / "bin/tool", "true")
    (home / "migrations/versions").mkdir()
    output(confined(home / "disguised"), "mkdir conda-meta")
    script(home / ".otherenv/shims/other", "cat ~/.otherenv/versions/1")
    write(home / ".otherenv/versions/1", "managed\n")
    env = on_path(home / "migrations/bin", home / "disguised/bin", home / ".otherenv/shims")
    assert output(confined(tmp_path, env), f"other; {SEARCH}") == "managed\n"


def test_a_scripts_neighbours_when_the_home_has_a_package_file(home, tmp_path):
    write(home / "package.json", "{}")
    write(home / "dotfiles/secrets.sh", SECRET)
    server = {"command": "node", "args": [str(write(home / "dotfiles/tools/a.js", "script\n"))]}
    launch = confined(tmp_path, mcp_servers={"a": server})
    assert output(launch, f"cat ~/dotfiles/tools/a.js; {SEARCH}") == "script\n"


def test_untracked_dot_entries_when_working_in_a_home_that_is_a_repository(home):
    write(home / ".vim/vimrc", "tracked\n")
    identity = "-c user.name=Test -c user.email=test@example.com"
    output(make_launch(home), f"git init -q; git add .vim; git {identity} commit -qm first")
    assert output(confined(home), f"git status -s -uno; cat .vim/vimrc; {SEARCH}") == "tracked\n"


def test_a_root_that_holds_the_home(tmp_path):
    write(tmp_path / "users/me/notes", SECRET)
    env = {"HOME": str(tmp_path / "users/me")}
    assert output(confined(tmp_path / "work", env, roots=[tmp_path / "users"]), SEARCH) == ""
