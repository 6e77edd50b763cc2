"""An operator's day with the real Claude Code and Codex, on the scripted model."""

import pytest
from playwright.sync_api import expect

from tests.adapters.real import Real
from tests.core.client.proxy import proxy_to
from tests.host.hosting import in_thread
from tests.host.teams import Team
from tests.plugins.console.browsing import link_to


@pytest.mark.timeout(400)
@pytest.mark.parametrize("provider", ["claude-code", "codex"])
def test_steering_approving_answering_reviewing_and_reading_history_after_a_restart(
    provider, visit, home, tmp_path_factory, scripted_model
):
    real = Real(provider, tmp_path_factory.mktemp(provider), scripted_model)
    fruit, gate = real.cwd / "fruit.txt", real.cwd / "gate"
    fruit.write_text("apple\npear\n")
    with proxy_to(lambda: api.url) as network:
        with in_thread(home) as api:
            team = Team(api, cwd=str(real.cwd))
            api.add_agent("ada", provider, {"approvals": "ask"}, env=real.env)
            ada = api.ok("POST", f"{team.path}/members", {"name": "ada"})["member"]["id"]
            console = visit().sign_in(link_to(api).replace(api.url, network.url))
            console.go("sessions", team.id)
            # Claude Code edits only what it has read. For Codex, reading is a command to approve.
            look = f"[[read {fruit}]]" if provider == "claude-code" else ""
            console.write(f"{look} [[edit {fruit} pear plum]] [[say Edited]]")
            request = console.request("ada wants to use")
            expect(request.locator(".line.removed")).to_have_text("-pear")
            expect(request.locator(".line.added")).to_have_text("+plum")
            assert fruit.read_text() == "apple\npear\n"
            console.press("Allow", request)
            console.watch(team.runtime(ada))
            answers = console.events("assistant-message")
            expect(console.events("turn-end")).to_have_count(1)
            assert fruit.read_text() == "apple\nplum\n"

            console.write("[[ask Which colour? | mauve | ochre]]")
            console.press("ochre", console.request("ada has a question"))
            expect(console.events("turn-end")).to_have_count(2)
            heard = [str(request["body"]) for request in scripted_model.requests]
            assert any(text.count("ochre") > text.count("mauve") for text in heard)

            console.write(f"[[run touch begun; until [ -e {gate} ]; do sleep 0.05; done]]")
            console.press("Allow", request)
            expect(console.button("Steer")).to_be_visible()
            console.write("[[say Steered]]")
            gate.touch()
            expect(answers.last).to_have_text("Steered")
            expect(console.events("turn-end")).to_have_count(3)
            expect(console.main.locator(".context")).to_be_visible()

        with in_thread(home) as api:
            console.page.reload()
            expect(console.button("Resume")).to_be_visible()
            console.scroll_back_to(answers.get_by_text("Edited", exact=True))
            expect(answers.last).to_have_text("Steered")
            edit = console.events("tool-call").filter(has=console.page.locator(".tally"))
            if edit.locator("button.line").get_attribute("aria-expanded") == "false":
                edit.locator("button.line").click()
            expect(edit.locator(".line.added")).to_have_text("+plum")
            console.page.close()
