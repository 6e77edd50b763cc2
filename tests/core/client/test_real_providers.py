"""The real programs through HTTP: one client never leaves, and one is cut off again and again."""

import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from meshkit.client import SyncClient
from tests.adapters.real import Real, content, of_kind, wait_for_text
from tests.core.client.proxy import proxy_to
from tests.core.client.serving import TOKEN


def conversation(events):
    """Notices aside: a provider stores other ones than it shows live."""
    return [content(e) for e in events if e.kind != "system" and e.approval != "pending"]


def add_agent(client, real):
    program, *arguments = real.offline.command or [None]
    arguments += real.offline.args
    client.agents.put("real", provider=real.provider, command=program, args=arguments, env=real.env)


@pytest.mark.parametrize(("provider", "seed"), [("claude-code", 1), ("codex", 2)])
def test_a_client_that_is_cut_off_ends_with_the_same_timeline(
    provider, seed, host, proxied, scripted_model, tmp_path
):
    real = Real(provider, tmp_path, scripted_model)
    add_agent(proxied, real)
    with (
        ThreadPoolExecutor() as threads,
        proxy_to(lambda: host.url, seed=seed, prefixes=(b"GET", b"POST")) as bad,
        SyncClient(bad.url, token=TOKEN) as unlucky,
    ):
        with proxied.connect("real", cwd=real.cwd, approvals="allow") as agent:
            stayed, cut_off = (
                threads.submit(list, client.runtimes.follow(agent.runtime))
                for client in (proxied, unlucky)
            )
            with unlucky.connect(agent.runtime) as sender:
                turns = [list(sender.send("[[think hmm]] [[say One \u2028 two]] [[slow 10]]"))]
                turns.append(list(sender.send("[[run echo made > made; cat made]] [[say Ran]]")))
                wait_for_text(interrupted := agent.send("[[slow 600]]"))
                agent.interrupt()
                turns.append(list(interrupted))
                # It misses the end of one epoch and the start of the next.
                with bad.outage():
                    turns.append(list(agent.send("[[say Pineapple]]")))
                    host.restart(signal.SIGKILL)
                    turns.append(list(agent.send("[[recall Pineapple]]")))
                turns.append(list(sender.send("[[run cat made]] [[slow 10]]")))
                host.restart(signal.SIGTERM)
                turns.append(list(sender.send("[[say Last]]")))
        expected = conversation(event for turn in turns for event in turn)
        assert conversation(stayed.result(60)) == expected
        assert conversation(cut_off.result(60)) == expected
    assert bad.cuts >= 10
    assert [turn[-1].reason for turn in turns] == [
        *["completed"] * 2,
        "aborted",
        *["completed"] * 4,
    ]
    assert of_kind(turns[4], "assistant-message")[0].text == "remembered"
    assert "made" in str(of_kind(turns[5], "tool-result")[0].tool.output)
