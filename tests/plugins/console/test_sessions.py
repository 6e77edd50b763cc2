"""Organizing projects and sessions, and talking in one."""

import re

import pytest
from playwright.sync_api import expect

from tests.host.teams import Team, new_project
from tests.plugins.console.browsing import link_to
from tests.plugins.projects import staffed_project
from tests.plugins.test_kanban import Task

pytestmark = pytest.mark.slow

MARKUP = '<img src=x onerror="document.title=1"><script>document.title=1</script>'


def test_a_link_signs_in_once_and_the_app_can_be_installed(api, visit):
    link = link_to(api)
    first, second = visit().sign_in(link), visit()
    expect(first.main).to_contain_text("Put a team of agents to work")
    assert first.page.evaluate("document.cookie") == ""
    assert "sign-in" not in first.page.url
    second.page.goto(link)
    expect(second.title).to_have_text("This link is used or has expired")

    devtools = first.page.context.new_cdp_session(first.page)
    obstacles = devtools.send("Page.getInstallabilityErrors")["installabilityErrors"]
    assert {obstacle["errorId"] for obstacle in obstacles} <= {"in-incognito"}
    first.press("Sign out")
    expect(first.title).to_have_text("Sign in to meshkit")
    assert api.ok("DELETE", "/v1/console/sign-ins") == {"browsers": 0}


def test_the_sidebar_creates_orders_archives_and_deletes(api, console):
    nav = console.nav
    console.press("New project")
    expect(console.dialog).to_be_visible()
    new_project(api, title="first")
    expect(console.page).to_have_url(re.compile("#/projects/"))  # The dialog outlasts this move.
    console.submit("Create project", Name="second")
    projects = nav.locator("strong")
    expect(projects).to_have_count(2)
    upper, lower = projects.all_inner_texts()
    console.choose(lower, "Move up", nav)
    expect(projects).to_have_text([lower, upper])

    console.choose("first", "New session", nav)
    console.submit("Create session", Name="draft")
    expect(console.page.locator(".trail")).to_have_text("firstdraft")
    console.main.get_by_role("textbox").fill("half a thought")
    console.page.reload()
    expect(console.main.get_by_role("textbox")).to_have_value("half a thought")

    console.choose("draft", "Archive", nav)
    expect(console.main.get_by_role("textbox")).to_be_disabled()
    console.link("General", nav).click()
    expect(console.link("draft", nav)).to_be_hidden()
    console.press("Show archived")
    console.choose("draft", "Delete", nav)
    console.submit("Delete session")
    expect(console.link("draft", nav)).to_be_hidden()
    console.press("Undo")
    expect(console.link("draft", nav)).to_be_visible()

    gone = console.page.url
    console.choose("second", "Delete", nav)
    console.submit("Delete project")
    expect(projects).to_have_text(["first"])
    console.page.goto(gone)
    expect(console.main).to_contain_text("This isn't here")


def test_members_are_invited_mentioned_by_keyboard_and_removed(api, console):
    team = Team(api)
    team.add("ada")
    api.add_agent("bob", "demo")
    for number in range(130):
        team.post(f"note {number}", generate=False)
    console.go("sessions", team.id)
    console.page.reload()
    messages = console.log.locator("article .verbatim")
    expect(messages.last).to_have_text("note 129")
    assert messages.count() < 130
    console.scroll_back_to(messages.get_by_text("note 0", exact=True))
    expect(messages).to_have_text([f"note {number}" for number in range(130)])

    console.press("Add")
    console.dialog.get_by_label("Who").select_option(label="A new agent…")
    console.dialog.get_by_label("Name").fill("ada")
    console.press("Add to session")
    expect(console.dialog.get_by_role("alert")).to_contain_text("an agent named ada already")
    console.submit("Add to session", Who="bob (demo)")
    keyboard = console.page.keyboard
    console.main.get_by_role("textbox").focus()
    keyboard.type("@")
    expect(console.page.get_by_role("option")).to_have_count(2)
    keyboard.press("ArrowDown")
    keyboard.press("Enter")
    keyboard.insert_text('[[call project_ask {"question": "Tea?", "options": ["Yes", "No"]}]]')
    keyboard.press("Enter")
    console.press("Yes", console.request("bob has a question"))
    expect(console.request("bob has a question")).to_be_hidden()
    expect(console.log.locator(".mention").first).to_have_text("@bob")
    assert [runtime["agentName"] for runtime in team.runtimes()] == ["bob"]

    console.button("Actions for bob").focus()
    keyboard.press("Enter")
    expect(console.button("Remove")).to_be_visible()
    keyboard.press("ArrowUp")
    keyboard.press("Enter")
    console.submit("Remove")
    expect(console.main.locator(".member strong")).to_have_text(["ada"])


def test_markup_stays_text_wherever_it_comes_from(api, console):
    team = Team(api, new_project(api, title=MARKUP), title=MARKUP)
    ada = team.add("ada", agent={"approvals": "ask"})
    team.change(ada, displayName=MARKUP)
    api.ok("POST", f"{team.path}/plan/todos", {"requestId": "idem_000000000000", "text": MARKUP})

    def is_text(place):
        expect(place).to_contain_text(MARKUP)
        console.settle()
        assert console.page.locator("body :is(script, img:not([src='icon.svg']))").count() == 0

    console.go("sessions", team.id)
    for name, kind in [("a.html", "text/html"), ("b.svg", "image/svg+xml"), ("c.md", "text/html")]:
        with console.page.expect_file_chooser() as chooser:
            console.press("Attach files")
        chooser.value.set_files({"name": name, "mimeType": kind, "buffer": MARKUP.encode()})
    console.write(f"[[run echo '{MARKUP}']] [[think {MARKUP}]] [[say {MARKUP}]]")
    is_text(console.main.locator(".request pre"))
    console.press("Allow")
    is_text(console.log.locator("article").nth(1).locator("header"))
    is_text(console.log.locator("article").nth(1).locator(".formatted"))
    is_text(console.nav)
    for name in ("a.html", "b.svg", "c.md"):
        console.log.get_by_role("button", name=name).click()
        is_text(console.dialog)
        console.page.keyboard.press("Escape")

    console.watch(team.runtime(ada))
    is_text(console.events("tool-call").locator(".output"))
    console.press("Show raw frames", console.events("tool-call"))
    expect(console.events("tool-call").locator(".raw").first).to_contain_text("<script>")
    is_text(console.events("assistant-message"))
    console.go("sessions", team.id, "audit")
    console.main.get_by_role("button", name=re.compile("shell.*echo")).click()
    is_text(console.main.locator(".account .formatted").last)
    for place in [("sessions", team.id, "plan"), ("projects", team.project), ("usage",)]:
        console.go(*place)
        is_text(console.main.locator(".body"))
    assert console.page.title() == "Usage · meshkit"


def test_a_card_moves_on_once_its_stage_has_a_document(api, console):
    project = staffed_project(api, "ada")
    task = Task(api, project)
    console.go("projects", project, "board")
    held, roster = [], f"**/v1/projects/{project}/members"
    console.page.route(roster, lambda route: held.append(route), times=1)
    with console.page.expect_request(roster):
        console.press("Assign a host")
    expect(console.dialog.get_by_role("status", name="Loading")).to_be_visible()
    held[0].continue_()
    console.submit("Assign", Host="ada")
    console.press("Start")
    expect(console.main.locator(".notice")).to_contain_text("must publish product-design.md")
    expect(console.button("Move on")).to_be_hidden()
    task.publish("ada", task.folder / "product-design.md")
    console.press("Move on")
    lane = console.main.get_by_role("region", name="Tech design")
    lane.get_by_role("button", name="product-design.md").click()
    expect(console.dialog.get_by_role("heading", name="Design", exact=True)).to_be_visible()


@pytest.mark.parametrize("kind", ["session", "project"])
def test_renaming_leaves_the_folder_as_it_is(api, console, tmp_path, kind):
    (folder := tmp_path / "ends in a space ").mkdir()
    route = "/v1/sessions" if kind == "session" else "/v1/workplace/projects"
    made = api.ok("POST", route, {"title": "Old", "cwd": str(folder)})[f"{kind}Id"]
    for change in ({}, {"Name": "New"}):
        console.choose("Old", "Edit", console.nav)
        console.submit("Save", **change)
    record = api.ok("GET", f"{route}/{made}")[kind]
    assert (record["title"], record["cwd"]) == ("New", str(folder))
