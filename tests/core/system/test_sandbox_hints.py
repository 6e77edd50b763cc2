"""The notices that say when the sandbox is in the way."""

import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import meshkit as mk
from meshkit._system.sandbox import Hints
from meshkit._system.sandbox.mounts import Mounts
from tests.core.system.homes import write
from tests.support import require_sandbox


@pytest.fixture
def notices(tmp_path):
    require_sandbox()
    with mk.connect_sync("demo", cwd=tmp_path, approvals="allow") as agent:
        yield lambda prompt: [event.text for event in agent.send(prompt) if event.diagnostic]


def test_a_hidden_path_gets_one_notice_with_its_flag(notices):
    notes, spaced = write(Path.home() / "notes"), write(Path.home() / "my files/a")
    assert notices("[[run cat ~/notes]] [[run cat $HOME/notes]]") == [
        f"the sandbox hides '{notes}'; to show it, pass --read {notes}"
    ]
    assert notices(f"[[run cat '{spaced}']]") == [
        f"the sandbox hides '{spaced}'; to show it, pass --read '{spaced}'"
    ]
    assert notices("[[run cat ~/notes ~/missing /etc/passwd; ls /usr/bin > /dev/null]]") == []


def test_a_path_that_only_the_failure_names_gets_a_notice(notices, tmp_path):
    notes = write(Path.home() / "notes")
    write(tmp_path / "build.sh", "cat ~/notes")
    (notice,) = notices("[[run sh build.sh]]")
    assert notice.endswith(f"--read {notes}")


@pytest.mark.parametrize("call", ["run touch {}", "run echo > {}", "write {} text"])
def test_a_refused_write_gets_one_notice_with_its_flag(notices, tmp_path, call):
    path = tmp_path.parent / "new"
    assert notices(f"[[{call.format(path)}]]" * 2) == [
        f"'{path}' is read-only in the sandbox; to allow writing, pass --root {path.parent}"
    ]


def test_a_failed_start_names_the_hidden_path_and_read_mends_it(tmp_path):
    require_sandbox()
    settings = write(Path.home() / "elsewhere/settings")
    agent = Path(__file__).parents[2] / "adapters/acp/sdk_agent.py"
    command = ["sh", "-c", 'cat ~/elsewhere/settings && exec "$0" "$1"', sys.executable, agent]
    options = {"cwd": tmp_path, "command": command}
    with pytest.raises(mk.ProviderExited) as failure, mk.connect_sync("acp", **options):
        pass
    assert str(failure.value).endswith(f"pass --read {settings}")
    with mk.connect_sync("acp", read=[settings], **options) as started:
        assert started.sandbox == "enforced"


@given(st.text("/~.$HOME{}' \n\0\ud800:a") | st.just("/" + "a" * 10_000))
def test_no_output_makes_a_hint_fail(text):
    hints = Hints(Mounts(), Path.home(), Path.home())
    assert hints.for_failed_start(f"No such file: {text}", guess=True) == ""
