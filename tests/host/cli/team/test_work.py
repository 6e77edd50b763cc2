from tests.host.cli.commands import meshkit
from tests.host.cli.team.driving import record, refusal

PLACE = "shop/fix"


def test_tasks_are_named_by_title_and_show_what_holds_them(client, session):
    first = client.tasks.add(session, "Design\x1b[2J", review=True)
    added = record("task", "add", PLACE, "Build", "--assign", "ada", "--after", first.text)
    assert (added["dependsOn"], added["assignment"]["assignedBy"]) == ([first.id], "operator")
    shown = meshkit("status", PLACE).stdout
    assert "pending, blocked" in shown
    assert "\x1b" not in shown
    assert f"needs {first.id}" in refusal("task", "start", PLACE, "Build", code=1)

    assert record("task", "edit", PLACE, "Build", "--after", "")["blockers"] == []
    stale = refusal("task", "assign", PLACE, "Build", "bob", "--if-version", "1", code=1)
    assert "at version 2" in stale
    client.tasks.add(session, "Build")
    assert "fits 2 tasks" in refusal("task", "cancel", PLACE, "Build", code=2)


def test_a_projects_mission_and_a_decision_pause_what_they_name(client, session):
    mission = record("mission", "add", "shop", "Open", "--owner", "ada")
    assert "sessionId" not in mission
    first, second = (client.tasks.add(session, text, mission=mission["id"]) for text in "ab")
    changed = record("mission", "edit", "shop", "Open", "--goal", "Soon", "--affects", first.id)
    assert changed["paused"] == [first.id]
    assert record("decision", "add", PLACE, "Go cheap", "--affects", "b")["status"] == "approved"
    assert meshkit("mission", "show", PLACE, "Open").stdout.count("pending, paused") == 2
    assert [task.id for task in client.tasks.list(session) if task.pause] == [first.id, second.id]
