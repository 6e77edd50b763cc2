"""`member add` with its short cuts, and `merge`."""

from pathlib import Path

import meshkit as mk
from tests.host.checkouts.repositories import commit, git, new_repository, write
from tests.host.cli.commands import HOSTILE, HOSTILE_SPELLED, meshkit
from tests.host.cli.team.driving import record, refusal


def test_member_add_makes_what_is_missing_and_merge_says_what_it_did(client, tmp_path):
    shop, project = new_repository(tmp_path / "shop"), client.projects.create("shop").id
    assert "or name a provider" in refusal("member", "add", "shop/cart", "demon", code=1)
    assert client.projects.sessions(project).total == 0

    made = meshkit("member", "add", "shop/cart", "demo", "--checkout", "own", "--cwd", shop).stderr
    assert "Added the agent demo" in made
    assert "Created the session shop/cart" in made
    (checkout,) = client.checkouts.list(client.projects.sessions(project).sessions[0].id)
    write(Path(checkout.folder), {"README.md": "Mine\n", "a\x1b[2J": "1"})
    commit(shop, {"README.md": "Yours\n"})
    assert "conflicts with main in README.md" in refusal("merge", "shop/cart", "demo", code=1)

    git(shop, "reset", "--hard", "HEAD~")
    warning = r"demo has work that isn't merged, in README.md, a\x1b[2J"
    assert warning in refusal("session", "remove", "shop/cart", code=2)
    assert warning in meshkit("member", "remove", "shop/cart", "demo").stderr
    said = meshkit("merge", "shop/cart", "demo", "-m", "Rewrite it").stdout.splitlines()
    head = git(shop, "rev-parse", "--short=12", "HEAD")
    assert said == [f"Merged the work of demo into main ({head})", "  README.md", r"  a\x1b[2J"]
    assert record("merge", "shop/cart", "demo")["commit"] is None


def test_a_takeover_is_shown_and_must_be_confirmed(client, tmp_path):
    project = client.projects.create("shop").id
    with mk.connect_sync("demo", cwd=tmp_path) as agent:
        list(agent.send(f"marmalade {HOSTILE}"))
    adding = ("member", "add", "shop/cart", "demo", "--resume", agent.conversation)

    shown = refusal(*adding, code=2)
    assert "marmalade " + HOSTILE_SPELLED.replace("\\r", " ") in shown
    assert "pass --yes" in shown
    assert client.projects.sessions(project).total == 0

    meshkit(*adding, "--yes")
    assert "remembered" in meshkit("say", "shop/cart", "[[recall marmalade]]", "--wait").stdout
