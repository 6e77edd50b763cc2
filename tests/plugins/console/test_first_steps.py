"""From an empty home to the real Claude Code at work, and what its timeline outlasts."""

import re
import signal
from contextlib import ExitStack, suppress

import pytest
from playwright.sync_api import expect

from tests.adapters.real import Real
from tests.core.client.proxy import proxy_to
from tests.host.cli.commands import meshkit
from tests.host.hosting import RuntimeApi, in_process
from tests.support import wait_until


def counted(console):
    """The numbers of the latest answer to `[[slow N]]`, as far as they show."""
    words = console.events("assistant-message").last.inner_text().split()
    return [int(word) for word in words if word.isdecimal()]


def goes_on_counting(console, past):
    numbers = wait_until(lambda: len(found := counted(console)) > past + 3 and found)
    assert numbers == list(range(len(numbers)))
    return len(numbers)


def shown(console):
    """Notices aside: a provider stores other ones than it shows live."""
    rows = console.log.locator(".event:not(.system)")
    return rows.evaluate_all("rows => rows.map(row => row.dataset.event)")


def recorded(runtime):
    hidden = ("system", "turn-start", "tool-result")
    return [event["id"] for event in runtime.history() if event["kind"] not in hidden]


@pytest.mark.timeout(400)
def test_a_newcomer_puts_claude_code_to_work_and_its_timeline_stays_whole(
    visit, home, tmp_path_factory, scripted_model, monkeypatch
):
    claude = Real("claude-code", tmp_path_factory.mktemp("claude"), scripted_model)
    monkeypatch.setenv("PATH", claude.env["PATH"])
    monkeypatch.setenv("MONAD_HOME", str(home))
    with ExitStack() as stack:
        api = stack.enter_context(in_process(home))
        network = stack.enter_context(proxy_to(lambda: api.url))
        link = meshkit("open").stdout.strip()
        console = visit().sign_in(link.replace(api.url, network.url))

        console.press("Create a project")
        console.submit("Create project", Name="shop", Folder=str(claude.cwd))
        console.press("Add an agent")
        console.dialog.get_by_text("Program and environment").click()
        variables = "\n".join(f"{name}={value}" for name, value in claude.env.items())
        console.submit("Add to session", Name="ada", Provider="Claude Code", Environment=variables)
        console.write("[[run echo $((6 * 7)) | tee answer]] [[say It is **done**]]")
        request = console.request("ada wants to use Bash")
        expect(request.locator("pre")).to_have_text("echo $((6 * 7)) | tee answer")
        assert not (claude.cwd / "answer").exists()
        console.press("Allow", request)
        expect(console.log.locator("article").nth(1).locator("p strong")).to_have_text("done")
        assert (claude.cwd / "answer").read_text() == "42\n"

        console.link("ada", console.log).click()
        expect(console.page.locator(".trail")).to_contain_text(re.compile("shop.*General.*ada"))
        expect(console.events("tool-call").locator(".output")).to_have_text("42")
        *_, session, _, runtime_id = console.page.url.split("/")

        console.write("[[slow 3000]]")
        seen = goes_on_counting(console, 0)
        console.page.reload()
        goes_on_counting(console, seen)
        offline = console.page.get_by_text("The host doesn't answer. Reconnecting")
        with network.outage():
            expect(offline).to_be_visible()
            seen = len(counted(console))
            assert seen > 0
        goes_on_counting(console, seen)
        expect(offline).to_be_hidden()
        before = shown(console)
        assert len(before) == len(set(before)) == 6

        api.process.send_signal(signal.SIGKILL)
        api.process.wait()
        api = stack.enter_context(in_process(home))
        console.press("Resume")
        expect(console.button("Stop")).to_be_visible()
        console.write("[[recall answer]]")
        expect(console.events("assistant-message").last).to_have_text("remembered")
        expect(console.events("turn-end").last).to_contain_text("Turn completed")
        runtime = RuntimeApi(api, runtime_id, session)
        # A program may report a turn's end before it has flushed its file.
        with suppress(pytest.fail.Exception):
            wait_until(lambda: shown(console) == recorded(runtime))
        after = shown(console)
        assert after == recorded(runtime)
        assert len(after) == len(set(after))
        # Claude Code stores no text that was still streaming, so only that may be gone.
        assert after[:5] == before[:5]
