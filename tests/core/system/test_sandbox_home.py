"""What the sandbox hides of a home, and what it shows again."""

import contextlib
import json
import os
import socket
import sys
import tempfile
import tomllib
from pathlib import Path

import anyio
import pytest
from hypothesis import given
from hypothesis import strategies as st

from meshkit._system.process import filter_environment
from meshkit._system.sandbox import bubblewrap
from meshkit._system.sandbox import home as home_module
from meshkit._system.sandbox.redaction import redacted
from tests.core.system.homes import SECRET, link, script, write
from tests.core.system.processes import make_launch, output, read_all, run, running, shell

SEARCH = f"grep -Rs {SECRET} ~/ || true"


@pytest.fixture
def home():
    write(Path.home() / ".ssh/key", SECRET)
    write(Path.home() / "notes", SECRET)
    return Path.home()


def confined(cwd, env=(), **fields):
    cwd.mkdir(parents=True, exist_ok=True)
    return make_launch(cwd, confined=True, env=filter_environment([], dict(env)), **fields)


def on_path(*folders):
    return {"PATH": os.pathsep.join([*map(str, folders), os.environ["PATH"]])}


def test_a_root_in_the_home_shows_without_its_neighbours(home):
    write(home / "code/other/.env", SECRET)
    assert output(confined(home / "code/mine"), f"touch made; ls ..; {SEARCH}") == "mine\n"
    assert (home / "code/mine/made").exists()


@pytest.mark.anyio
async def test_a_secret_that_is_made_later_stays_hidden(home, tmp_path):
    async with running(confined(tmp_path), shell(f"read go; {SEARCH}; echo done")) as process:
        write(home / ".later/token", SECRET)
        await process.send(b"\n")
        assert await read_all(process) == b"done\n"


def test_read_shows_a_path_read_only_and_a_tilde_all_but_meshkits_own(home, tmp_path):
    write(home / ".meshkit/operator.token", SECRET)
    one = confined(tmp_path, read=[home / "notes"])
    assert output(one, SEARCH) == f"{home}/notes:{SECRET}\n"
    assert run(one, "echo >> ~/notes").returncode != 0
    everything = confined(tmp_path, read=["~"])
    assert output(everything, f"grep -Rl {SECRET} ~ | sort") == f"{home}/.ssh/key\n{home}/notes\n"
    assert run(everything, "touch ~/new").returncode != 0


def test_a_home_that_is_a_link_is_hidden_and_still_leads_to_what_is_shown(home, tmp_path):
    alias = link(tmp_path / "alias", home)
    launch = confined(tmp_path / "work", {"HOME": str(alias)}, state=[alias / ".toy"])
    assert output(launch, f"touch ~/.toy/a; {SEARCH}") == ""
    assert (home / ".toy/a").exists()


@pytest.mark.parametrize("value", [None, "", "/", "/nonexistent", "/usr"])
def test_our_home_is_hidden_whatever_the_programs_is(home, tmp_path, value):
    env = {"PATH": os.environ["PATH"]} | ({} if value is None else {"HOME": value})
    launch = make_launch(tmp_path, confined=True, env=env)
    assert output(launch, f"cat {home}/notes || echo hidden") == "hidden\n"


def test_a_launch_starts_when_our_home_is_missing(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "missing"))
    assert output(confined(tmp_path / "work"), "echo started") == "started\n"
    assert not (tmp_path / "missing").exists()


def test_working_in_the_home_keeps_its_dot_entries_hidden_unless_it_is_a_root(home):
    write(home / ".netrc", SECRET)
    write(home / ".gitconfig", f"[user]\nname = Test\n[github]\ntoken = {SECRET}\n")
    commands = f"touch made; git config user.name; mv .ssh moved || {SEARCH}"
    assert output(confined(home), commands) == f"Test\n{home}/notes:{SECRET}\n"
    assert (home / "made").exists()
    assert output(confined(home, roots=[home]), "cat .netrc") == SECRET


def test_working_above_the_home_keeps_it_hidden(tmp_path):
    write(tmp_path / "users/me/notes", SECRET)
    launch = confined(tmp_path, {"HOME": str(tmp_path / "users/me")})
    assert output(launch, f"touch made; mv users moved || {SEARCH}") == ""


def test_xdg_folders_elsewhere_are_hidden_and_their_variables_work(tmp_path, monkeypatch):
    for name in ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_RUNTIME_DIR"):
        monkeypatch.setenv(name, str(write(tmp_path / name / "app/token", SECRET).parents[1]))
    write(tmp_path / "XDG_CONFIG_HOME/git/config", "[user]\nname = Test\n")
    write(tmp_path / "XDG_DATA_HOME/mise/installs/marker", "mise\n")
    monkeypatch.setenv("PYENV_ROOT", str(write(Path.home() / "snakes/version", "3\n").parent))
    monkeypatch.setenv("AWS_PROFILE", "work")
    commands = f"""
        git config user.name; cat $XDG_DATA_HOME/mise/installs/marker $PYENV_ROOT/version
        echo $AWS_PROFILE; grep -rs {SECRET} {tmp_path} || true
    """
    assert output(confined(tmp_path / "work"), commands).split() == ["Test", "mise", "3", "work"]


def test_sockets_in_the_home_and_the_runtime_folder_connect_only_if_granted(tmp_path, monkeypatch):
    (runtime := tmp_path / "run").mkdir()
    monkeypatch.setattr(home_module, "_RUNTIME", (runtime,))
    paths = [Path.home() / "sock", runtime / "sock"]
    code = "import socket; print(socket.socket(socket.AF_UNIX).connect_ex('sock') == 0)"
    commands = "; ".join(f'cd {path.parent}; {sys.executable} -S -c "{code}"' for path in paths)
    with contextlib.ExitStack() as stack:
        for path in paths:
            with contextlib.chdir(path.parent):
                stack.enter_context(socket.create_server("sock", family=socket.AF_UNIX))
        assert output(confined(tmp_path / "work"), commands).split() == ["False", "False"]
        assert output(confined(tmp_path / "work", read=paths), commands).split() == ["True", "True"]


def test_a_subfolder_sees_its_whole_repository_but_not_the_homes(home):
    identity = "-c user.name=Test -c user.email=test@example.com"
    write(home / "repo/other/file")
    outside = make_launch(home)
    output(outside, f"git init -q repo; cd repo; git add .; git {identity} commit -qm first")
    output(outside, f"git init -q; git add notes; git {identity} commit -qm dotfiles")
    assert output(confined(home / "repo/sub"), "git status --short") == ""
    assert output(confined(home / "plain"), "git show HEAD:notes || echo none") == "none\n"


def test_programs_on_the_path_bring_their_installs_but_not_their_projects(home, tmp_path):
    write(home / "project/.env", SECRET)
    write(home / "project/lib/data", "library\n")
    script(home / "project/bin/one", "cat ~/project/lib/data")
    link(home / "interpreters/sh", "/bin/sh")
    write(home / ".local/bin/two", f"#!{home}/interpreters/sh\necho interpreter", 0o755)
    write(home / "global/node_modules/dependency/data", "package\n")
    three = script(home / "global/node_modules/tool/cli", "cat ~/global/node_modules/dep*/data")
    link(home / ".local/bin/three", three)
    link(home / ".local/bin/key", home / ".ssh/key")
    launch = confined(tmp_path, on_path(home, home / "project/bin", home / ".local/bin"))
    seen = output(launch, f"one; two; three; {SEARCH}")
    assert seen.split() == ["library", "interpreter", "package"]


def test_what_the_launch_names_is_shown(home, tmp_path):
    server = {"command": "sh", "args": [str(write(home / "servers/one.sh", "server\n"))]}
    env = {"SSL_CERT_FILE": str(write(home / "certs/ca.pem", "certificate\n")), "OTHER": str(home)}
    launch = confined(tmp_path, env, mcp_servers={"one": server})
    assert output(launch, f"cat ~/servers/* ~/certs/*; {SEARCH}") == "server\ncertificate\n"


def test_a_script_in_a_python_package_brings_the_package_alone(home, tmp_path):
    for name in ("acme/__init__.py", "acme/agent/__init__.py", "acme/agent/main.py"):
        write(home / "checkout" / name)
    write(home / "checkout/acme/data", "data\n")
    write(home / "checkout/.env", SECRET)
    server = {"command": "python", "args": [str(home / "checkout/acme/agent/main.py")]}
    launch = confined(tmp_path, mcp_servers={"one": server})
    assert output(launch, f"cat ~/checkout/acme/data; {SEARCH}") == "data\n"


def test_an_adapter_that_names_nothing_finds_its_programs_settings(home, tmp_path):
    for folder in (".toy", ".config/toy", ".local/share/toy"):
        write(home / folder / "file", "x")
    launch = confined(tmp_path, command=["toy"])
    assert output(launch, f"cat ~/.toy/* ~/.config/toy/* ~/.local/share/toy/*; {SEARCH}") == "xxx"
    write(home / ".env", SECRET)
    assert output(confined(tmp_path, command=["env", "toy"]), SEARCH) == ""


def test_settings_bring_what_they_link_to_and_run(home, tmp_path):
    hook = {"command": "sh $HOME/hooks/check.sh ~/notes"}
    settings = {"hooks": [hook], "deny": [str(script(home / "denied.sh", SECRET))]}
    write(home / "dotfiles/settings.json", f"\ufeff// Mine\r\n{json.dumps(settings)}")
    link(home / ".toy/settings.json", "../dotfiles/settings.json")
    link(home / ".toy/skills/one", write(home / "dotfiles/one/SKILL.md", "skill\n").parent)
    write(home / "hooks/check.sh", "echo hook")
    protected = [home / ".toy/settings.json", home / ".toy/skills"]
    launch = confined(tmp_path, state=[home / ".toy"], protected=protected)
    commands = f"sh ~/hooks/check.sh; cat ~/.toy/skills/one/*; {SEARCH}"
    assert output(launch, commands) == "hook\nskill\n"
    assert run(launch, "echo >> ~/.toy/settings.json || touch ~/.toy/skills/one/new").returncode


@pytest.mark.parametrize("overlays", [True, False])
@pytest.mark.parametrize("read", [[], ["~"]])
def test_caches_are_writable_and_the_real_ones_dont_change(tmp_path, monkeypatch, overlays, read):
    home = Path.home()
    caches = [".cargo/registry", ".m2/repository", ".local/share/uv/tools", ".cache", ".npm"]
    for name in caches:
        write(home / name / "old")
    if not overlays:
        monkeypatch.setattr(bubblewrap, "_can_overlay", lambda *_: False)
    commands = f"cd; for name in {' '.join(caches)}; do touch $name/new; done; ls {caches[2]}"
    assert output(confined(tmp_path, read=read), commands) == "new\nold\n"
    assert list(home.rglob("new")) == []


@pytest.mark.parametrize("where", ["global", "repository"])
@pytest.mark.parametrize("read", [[], ["~"]])
def test_a_commit_that_would_be_signed_goes_through_with_a_notice(tmp_path, where, read):
    write(Path.home() / ".gitconfig", "[user]\nname = Test\nemail = test@example.com\n")
    scope = "--global" if where == "global" else ""
    output(make_launch(tmp_path), f"git init -q; git config {scope} commit.gpgsign true")

    async def commit():
        command = shell("git commit -q --allow-empty -m unsigned")
        async with running(confined(tmp_path, read=read), command) as process:
            return await process.wait(), process.hints.opening

    notice = "the sandbox has no signing key, so the agent's commits are unsigned"
    assert anyio.run(commit) == (0, [notice])


def test_git_keeps_its_settings_and_ignore_file_but_no_credentials(home, tmp_path):
    write(home / "dotfiles/ignore", "*.log\n")
    settings = f"""
        [core]\nexcludesFile = ~/dotfiles/ignore
        [alias]\nquoted = "rev-parse --sq-quote \\"a b\\""
        leak = !curl -H 'Authorization: {SECRET}'
        [url "ssh://git@example.com/"]\ninsteadOf = short:
        [http "https://example.com"]\nextraHeader = {SECRET}
        [credential]\nhelper = !echo {SECRET}
        [sendemail]\nsmtpPass = {SECRET}
    """
    write(home / ".gitconfig", settings)
    commands = (
        "git init -q; touch a.log; git status -s; git quoted; git ls-remote --get-url short:x"
    )
    assert (
        output(confined(tmp_path), f"{commands}; {SEARCH}") == " 'a b'\nssh://git@example.com/x\n"
    )


@pytest.mark.parametrize(
    ("name", "text", "kept"),
    [
        (".npmrc", "\ufeffregistry=https://r/\r\n//r/:_authToken={}\r\n", "registry=https://r/\n"),
        (".npmrc", "; old {0}\n_auth = {0}\nfund=false # {0}", "fund=false\n"),
        ("pip.conf", "[a]\nurls =\n  https://me:{}@r/s\n", "[a]\nurls =\n  https://r/s\n"),
        ("pip.conf", "url = https://r/?key={0}\npassword =\n  {0}\n", "url = https://r/\n"),
        ("a.toml", "[r]\ntoken = '''\n{}'''\nindex = 'x'", '"r" = {"index" = "x"}\n'),
    ],
)
def test_a_copy_of_settings_has_no_credentials(tmp_path, name, text, kept):
    assert redacted(write(tmp_path / name, text.format(SECRET))) == kept


_KEYS = st.text("abc .-é", max_size=3)
_VALUES = st.recursive(
    st.booleans() | st.integers(-9, 9) | st.text('a"\\\n é😀', max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(_KEYS, inner, max_size=2),
)


@given(_VALUES)
def test_a_copy_of_harmless_toml_means_the_same(value):
    text = json.dumps(value, ensure_ascii=False, separators=(",", "="))
    with tempfile.TemporaryDirectory() as folder:
        assert tomllib.loads(redacted(write(Path(folder, "a.toml"), f"a = {text}"))) == {"a": value}
