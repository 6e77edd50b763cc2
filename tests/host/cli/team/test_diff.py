from tests.host.cli.commands import HOSTILE, HOSTILE_SPELLED, json_lines, meshkit
from tests.host.cli.team.driving import refusal


def test_diff_and_undo_name_the_files_and_keep_them_text(client, session):
    client.agents.put("ada", provider="demo", settings={"approvals": "all"})
    meshkit("say", "shop/fix", f"@ada [[write file {HOSTILE}]]", "--wait")

    shown = meshkit("diff", "shop/fix").stdout
    [turn] = json_lines(meshkit("diff", "shop/fix", "ada", "--turns", "--json"))
    assert "add file\n" in shown
    assert HOSTILE_SPELLED.partition(r"\r")[0] in shown
    assert "didn't change 'other'" in refusal("undo", "shop/fix", "ada", "--file", "other", code=1)
    done = meshkit("undo", "shop/fix", "ada", "--turn", turn["id"])
    assert "  delete file\n" in done.stdout
    assert "To undo this: meshkit undo shop/fix ada --turn chg_" in done.stderr


def test_run_shows_the_diff_last(tmp_path):
    run = ("run", "demo", "--diff", "--approve", "all", "--cwd", tmp_path)

    assert meshkit(*run, "[[run echo a > file]]").stdout.endswith("add file\n@@ -0,0 +1 @@\n+a\n")
    [change] = json_lines(meshkit(*run, "[[run rm file]]", "--json"))[-1]["changes"]
    assert (change["path"], change["kind"]) == ("file", "delete")
