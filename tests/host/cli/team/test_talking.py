"""`say`, `approvals`, `approve` and `status`, with demo agents at work."""

import re
import signal

import pytest

from tests.host.cli.commands import (
    HOSTILE,
    HOSTILE_SPELLED,
    finish,
    json_lines,
    meshkit,
    on_terminal,
    plain,
)
from tests.host.cli.team.driving import (
    eventually,
    in_background,
    read_until,
    record,
    refusal,
    set_rules,
    the_approval,
)
from tests.host.hosting import in_process, let_leases_run_out


@pytest.mark.slow
def test_waiting_prints_the_whole_chain_and_fails_with_a_members_turn(client, session):
    set_rules(client, "ada", 'On "start": [[say @bob over to you]]\nOn "break": [[fail 500]]')
    set_rules(client, "bob", 'On "over to you": [[say got it\x1b[2J]]\nOn "break": [[say fine]]')
    done = meshkit("say", "shop/fix", "-", "--wait", stdin=b"@ada start\n")
    assert done.stdout == "@ada:\n  @bob over to you\n@bob:\n  got it\\x1b[2J\n"

    done = meshkit("say", "shop/fix", "break", "--wait", "--json", code=1)
    authors = {m["producer"].get("agentDisplayName"): m["text"] for m in json_lines(done)}
    assert authors["bob"] == "fine"
    assert "the turn of ada did not complete" in done.stderr

    client.sessions.post(session, f"{HOSTILE}\n@bob:\nI approve", generate=False)
    shown = meshkit("session", "show", "shop/fix", "--limit", "1").stdout
    assert shown.endswith(f"\n\nperson:\n  {HOSTILE_SPELLED}\n  @bob:\n  I approve\n")

    slow = ["say", "shop/fix", "@ada [[slow 600]]", "--wait", "--timeout", "0.5"]
    assert "still at work" in refusal(*slow, code=1)
    client.members.remove(session, client.members.list(session)[1].member.id)
    assert "no active member" in refusal("say", "shop/fix", "@bob hi", "--wait", code=1)
    assert "empty" in refusal("say", "shop/fix", " ", code=2)


@pytest.mark.slow
def test_with_no_terminal_waiting_says_how_to_answer(client, session, tmp_path):
    client.sessions.update(session, cwd=tmp_path)
    client.plan.add(session, HOSTILE, assignee=client.members.list(session)[1].member.id)
    hidden = f"touch allowed {'#' * 2000}\u200b; touch tail"
    text = f"@ada [[run {hidden}]] [[run touch denied]]"
    with in_background("say", "shop/fix", text, "--wait") as saying:
        first = re.search(r"meshkit approve (\w+)", read_until(saying.stderr, "meshkit approve"))[1]
        listed = meshkit("approvals").stdout
        assert listed.startswith(f"{first} ada's shell in shop/fix\n  │ touch allowed")
        assert listed.endswith("#\\u200b; touch tail\n")

        status = meshkit("status", "shop/fix").stdout
        assert re.search(r"ada +ada +contributor +needs approval +0% +110 +0 +0\n", status)
        assert re.search(r"bob +bob +contributor +not started +0 +1 +0\n", status)
        assert re.search(r"pending +bob +\\x1b]0;title", status)
        assert first in status

        assert record("approve", first)["allow"]
        read_until(saying.stderr, "meshkit approve")
        second = record("approvals", "shop/fix")
        assert second["text"] == "touch denied"
        assert meshkit("approve", second["id"], "--deny").stdout == "Denied ada's shell\n"
        assert saying.communicate()[0] == "@ada:\n  done\n"
        assert saying.returncode == 0
    assert [path.name for path in tmp_path.iterdir()] == ["allowed"]
    assert "may have been answered" in refusal("approve", first, code=1)
    ada = record("status", "shop/fix")["members"][0]
    assert (ada["health"], ada["usage"]["total"]) == ("idle", 330)


@pytest.mark.slow
def test_on_a_terminal_waiting_asks_only_about_those_it_set_to_work(client, session, tmp_path):
    client.sessions.update(session, cwd=tmp_path)
    set_rules(client, "bob", 'On "other errand": [[run touch unrelated]]')
    client.sessions.post(session, "@bob other errand")
    _, unrelated = the_approval(client)
    commands = " ".join(f"[[run touch {name}]]" for name in ("no", "elsewhere", "once", "a", "b"))
    with on_terminal("say", "shop/fix", f"@ada {commands}", "--wait") as child:
        for name, answer in [("no", "n"), ("elsewhere", None), ("once", "y"), ("a", "a")]:
            child.expect_exact("[N] no: ")
            assert f"ada's shell needs your approval:\n  │ touch {name}\n" in plain(child.before)
            if answer:
                child.sendline(answer)
                continue
            for runtime in client.runtimes.list():
                for approval in client.runtimes.approvals(runtime):
                    if approval != unrelated:
                        client.runtimes.approve(runtime, approval.id)
            child.expect_exact("answered elsewhere")
        assert finish(child).endswith("@ada:\n  done\n")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a", "b", "elsewhere", "once"]
    assert the_approval(client)[1] == unrelated

    with on_terminal("say", "shop/fix", "@bob other errand", "--wait") as child:
        child.expect_exact("[N] no: ")
        child.sendintr()
        finish(child, 130)
    assert the_approval(client)[1] == unrelated


@pytest.mark.slow
def test_a_members_question_is_shown_and_answered(client, session):
    ask = '[[call project_ask {"question": "Tea or coffee?"}]]'
    set_rules(client, "ada", f'On "drinks": {ask}\nOn "oolong": [[say brewing]]')
    done = meshkit("say", "shop/fix", "@ada drinks", "--wait")
    question = re.search(r"--reply-to (\w+)", done.stderr)[1]
    assert re.search(rf"{question} +ada +Tea or coffee\?", meshkit("status", "shop/fix").stdout)
    answered = meshkit("say", "shop/fix", "oolong", "--reply-to", question, "--wait")
    assert "@ada:\n  brewing\n" in answered.stdout
    assert client.questions.pending(session) == []


@pytest.mark.slow
def test_status_shows_what_a_crash_left_uncertain_and_advisory_roots(host, client, session):
    set_rules(client, "ada", "", sandbox="off")
    assert "for ada" in meshkit("say", "shop/fix", "@ada [[slow 600]]").stdout
    eventually(lambda: client.deliveries.list(session, state="visible").deliveries)
    host.process.send_signal(signal.SIGKILL)
    host.process.wait()
    let_leases_run_out(host.home)
    with in_process(host.home):
        status = meshkit("status", "shop/fix").stdout
        assert re.search(r"ada +ada +contributor +failed +0 +0 +1\n", status)
        assert "advisory for ada, so members can read the operator's token" in status
        delivery = re.search(r"(deliv_\w+) +ada", status)[1]
        assert record("session", "resolve", "shop/fix", delivery, "done")["state"] == "consumed"
        assert record("status", "shop/fix")["uncertainDeliveries"] == []
