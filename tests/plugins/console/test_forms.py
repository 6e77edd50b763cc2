"""A form or a draft loses nothing and doubles nothing, and says what is wrong beside the field."""

import pytest
from playwright.sync_api import expect

from tests.host.teams import Team
from tests.plugins.projects import sessions_of, staffed_project
from tests.plugins.test_kanban import Task

pytestmark = pytest.mark.slow


def clash(console, other, open_form, confirm, field, mine, theirs, **apart):
    """Two tabs edit one field, and the one that saves first edits `apart` too."""
    for tab in (console, other):
        open_form(tab)
        expect(tab.field(field)).to_be_visible()
    other.submit(confirm, **{field: theirs}, **apart)
    console.refused(confirm, **{field: mine})
    expect(console.field(field)).to_have_accessible_description(
        f"Changed elsewhere to “{theirs}”. Press {confirm} again to replace that."
    )
    console.submit(confirm)


@pytest.mark.timeout(400)
def test_two_tabs_that_edit_one_record_lose_nothing(api, client, console, tmp_path):
    project = staffed_project(api, "ada", "bob")
    card = Task(api, project, "Checkout")
    team, other = card.team, console.another_tab()

    def at(*place, menu=None, action):
        def open_form(tab):
            tab.go(*place)
            tab.choose(menu, action, tab.page) if menu else tab.press(action)

        return open_form

    board = at("projects", project, "board", action="Assign a host")
    clash(console, other, board, "Assign", "Host", "ada", "bob")
    plan = ("sessions", team.id, "plan")
    task = client.tasks.add(team.id, "Mend")
    editing = at(*plan, menu="Mend", action="Edit")
    clash(console, other, editing, "Save", "Task", "Mine", "Theirs", Criteria="It rings")
    assigning = at(*plan, menu="Mine", action="Assign…")
    clash(console, other, assigning, "Assign", "Assignee", "ada", "bob")
    saved, ada = client.tasks.get(team.id, task.id), card.read()["host"]
    assert (saved.text, saved.criteria, saved.assignee_id) == ("Mine", ["It rings"], ada)
    assert client.members.roster(project)[0].member.id == ada

    console.choose("Mine", "Edit")
    expect(console.field("Task")).to_be_visible()
    start = {"move": "start", "expectedVersion": saved.version}
    api.ok("POST", f"{team.path}/tasks/{task.id}/move", start)
    console.submit("Save", Task="Mine, started meanwhile")
    assert client.tasks.get(team.id, task.id).text == "Mine, started meanwhile"

    role = at("projects", project, menu="ada", action="Change role")
    clash(
        console,
        other,
        role,
        "Save",
        "Role",
        "Owner: may do all of these",
        "Viewer: reads, and changes nothing",
    )
    assert client.members.roster(project)[0].role == "owner"

    for subject, read in [
        ("Checkout", lambda: client.sessions.get(team.id)),
        (client.projects.get(project).title, lambda: client.projects.get(project)),
    ]:
        editing, mine = at("inbox", menu=subject, action="Edit"), f"My {subject}"
        clash(console, other, editing, "Save", "Name", mine, "Theirs", Folder=str(tmp_path))
        assert (read().title, read().cwd) == (mine, str(tmp_path))

    editing = at("agents", menu="ada", action="Edit")
    clash(console, other, editing, "Save", "Model", "large", "small", Effort="high")
    settings = client.agents.get("ada").adapter_settings
    assert (settings.model, settings.reasoning_effort) == ("large", "high")

    api.add_agent("ada", "demo", env={"KEY": "older"})
    console.choose("ada", "Edit")
    console.dialog.get_by_text("Program and environment").click()
    api.add_agent("ada", "demo", env={"KEY": "newer"}, ceiling=["session.read"])
    console.refused("Save", Environment="KEY=mine")
    expect(console.dialog.get_by_role("alert")).to_contain_text("changed elsewhere")
    console.submit("Save")
    assert client.agents.get("ada").ceiling == ["session.read"]
    console.choose("ada", "Edit")
    expect(console.field("Model")).to_be_visible()
    client.agents.remove("ada")
    console.refused("Save", Model="small")
    assert [agent.name for agent in client.agents.list()] == ["bob"]


def test_a_lost_reply_makes_one_record_and_a_draft_stays_whole(api, client, console):
    team = Team(api)
    team.post("Tea or coffee?", generate=False)
    page = console.page

    def lose_the_reply(path):
        page.route(f"**{path}", lambda route: (route.fetch(), route.abort()), times=1)

    console.choose("shop", "New session", console.nav)
    lose_the_reply(f"/v1/projects/{team.project}/sessions")
    console.refused("Create session", Name="once")
    console.refused("Create session", Name="twice")
    expect(console.dialog.get_by_role("alert")).to_contain_text("first try did arrive")
    console.submit("Create session", Name="once")
    console.press("New project")
    console.field("Name").fill("bakery")
    console.button("Create project").dblclick()
    expect(console.title).to_have_text("General")
    assert len(sessions_of(api, team.project)) == 2
    assert api.ok("GET", "/v1/sessions")["total"] == 3

    console.go("sessions", team.id)
    box, draft = console.main.get_by_role("textbox"), console.main.locator(".composer")
    console.press("Reply")
    with page.expect_file_chooser() as chooser:
        console.press("Attach files")
    chooser.value.set_files({"name": "order.txt", "mimeType": "text/plain", "buffer": b"Two"})
    box.fill("Tea")
    console.link("Plan").click()
    console.link("Messages").click()
    expect(draft).to_contain_text("order.txt")
    page.reload()
    expect(box).to_have_value("Tea")
    expect(draft).to_contain_text("order.txt")
    expect(draft).to_contain_text("Tea or coffee?")

    held = []
    page.route(f"**{team.path}/messages", lambda route: held.append(route), times=1)
    with page.expect_request(f"**{team.path}/messages"):
        box.press("Enter")
    console.link("Plan").click()
    expect(console.main).to_contain_text("No tasks yet")
    held[0].continue_()
    console.link("Messages").click()
    expect(console.log.get_by_role("button", name="order.txt")).to_be_visible()
    expect(box).to_have_value("")
    expect(draft.locator(".chip, .quotation")).to_have_count(0)


def test_an_error_is_beside_its_field_in_plain_words(api, client, console, tmp_path):
    def is_told(field, words):
        expect(console.field(field)).to_have_attribute("aria-invalid", "true")
        expect(console.field(field)).to_be_focused()
        expect(console.dialog.get_by_role("alert").first).to_contain_text(words)

    console.go("agents")
    console.press("Add agent", console.main)
    console.refused("Add agent", Name=" ")
    is_told("Name", "This can't be empty")
    console.refused("Add agent", Name="a/b", Provider="Demo")
    is_told("Name", "or hold /")
    console.refused("Add agent", Name="ada", Provider="Terminal")
    is_told("Program", "Terminal has no program of its own")
    console.refused("Add agent", Program="python3 -i")
    is_told("Program", "This must be one program's name or path")
    console.refused("Add agent", Program="python3", Environment="MY KEY=abc")
    is_told("Environment", "no space in the name")
    assert console.serious_violations() == []
    with console.page.expect_request(lambda request: request.method == "POST") as sent:
        console.submit("Add agent", Environment='# Mine\nexport KEY="a b"\nPASSED')
    assert sent.value.post_data_json["agent"]["env"] == {"KEY": "a b", "PASSED": None}

    console.press("New project")
    console.refused("Create project", Name="shop", Folder="shop")
    is_told("Folder", "This must be an absolute path")
    console.refused("Create project", Folder=str(tmp_path / "missing"))
    is_told("Folder", "no such folder")
    console.submit("Create project", Folder=str(tmp_path))

    session = api.ok("GET", "/v1/sessions")["sessions"][0]["id"]
    first = client.tasks.add(session, "Order flour")
    client.tasks.add(session, "Bake", depends_on=[first.id])
    console.link("Plan").click()
    expect(console.main.locator(".task .notice")).to_contain_text("“Order flour”")
    expect(console.main).not_to_contain_text("todo_")
