"""A `terminal` runtime in the browser, with a real shell."""

import re

import pytest
from playwright.sync_api import expect

from tests.host.teams import Team
from tests.plugins.console.browsing import PHONE, link_to
from tests.plugins.console.test_accessibility import check

pytestmark = pytest.mark.slow


def screen_of(console):
    return console.main.locator(".terminal .screen")


def size_shown(console, runtime, *, unlike=None):
    """The size that the page, the host and the program all have, once the page has set it."""
    label = console.main.locator(".keys small").last
    expect(label).to_have_text(re.compile(r"\d+ . \d+"))
    expect(label).not_to_have_text(unlike or re.compile("80 . 24"))
    cols, rows = map(int, re.findall(r"\d+", label.inner_text()))
    assert runtime.get("/size") == {"cols": cols, "rows": rows}
    console.page.keyboard.type("stty size\n")
    expect(screen_of(console)).to_contain_text(f"{rows} {cols}")
    return label.inner_text()


def test_it_takes_single_keys_control_c_at_any_time_and_its_windows_size(api, console, visit):
    api.add_agent("shell", "terminal", command="bash", args=["--norc"], env={"PS1": "$ "})
    console.watch(runtime := api.start("shell"))
    keyboard, screen = console.page.keyboard, screen_of(console)
    expect(screen).to_contain_text("$")
    screen.click()
    wide = size_shown(console, runtime)

    keyboard.type("printf '\\e[31m%s\\e[0m\\n' $((6 * 8))")
    for key in ("ArrowLeft", "ArrowLeft", "Backspace", "7", "Enter"):
        keyboard.press(key)
    expect(screen.locator(".ansi-red")).to_have_text("42")
    keyboard.type('echo ready$?; read -rsn1 key; echo "got <$key>"\n')
    expect(screen).to_contain_text("ready0")
    keyboard.press("y")
    expect(screen).to_contain_text("got <y>")

    keyboard.type("sh -c 'echo first$?; exec sleep 1000'\n")
    expect(screen).to_contain_text("first0")
    keyboard.press("Control+c")
    expect(screen).to_contain_text(re.compile(r"\^C\s+\$"))
    keyboard.type("echo ended$?\n")
    expect(screen).to_contain_text("ended130")
    keyboard.press("Shift+Tab")
    expect(console.main.get_by_label("Keys for the terminal")).not_to_be_focused()

    # What looks like a prompt ends the turn, as a long silence would, while the command goes on.
    console.write("""sh -c 'printf "second$?\\n$ "; exec sleep 1000'""")
    assert runtime.get("/idle", wait=20)["idle"]
    expect(console.main.locator(".health")).to_have_text("Running")
    console.press("Interrupt")
    expect(screen).to_contain_text(re.compile(r"second0\s+\$ \^C\s+\$"))
    console.write("""printf 'src/__init__.py\\n$ '; read line; echo "line<$line>" """)
    assert runtime.get("/idle", wait=20)["idle"]
    console.write("")
    expect(screen).to_contain_text("line<>")

    observer = visit().sign_in(link_to(api, observer=True))
    observer.watch(runtime)
    expect(screen_of(observer)).to_contain_text("line<>")
    expect(observer.main.get_by_label("Keys for the terminal")).to_have_count(0)
    console.page.set_viewport_size(PHONE)
    console.main.get_by_label("Keys for the terminal").focus()
    narrow = size_shown(console, runtime, unlike=wide)
    expect(observer.main.locator(".keys small").last).to_have_text(narrow)
    check(console)
    expect(observer.main.locator(".keys small").last).to_have_text(wide)

    console.press("Stop")
    expect(console.main).to_contain_text("This runtime has stopped")
    expect(screen).to_contain_text("got <y>")
    console.press("Show the turns")
    expect(console.log.locator(".output").last).to_have_text("src/__init__.py")


def test_a_members_card_is_not_idle_while_a_command_outlasts_its_turn(api, console):
    team = Team(api)
    api.add_agent("shell", "terminal", command="bash", args=["--norc"], env={"PS1": "$ "})
    shell = api.ok("POST", f"{team.path}/members", {"name": "shell"})["member"]["id"]
    team.say("hello")  # This starts it.
    runtime = team.runtime(shell)
    runtime.post("/input", {"input": """sh -c 'printf "begun\\n$ "; exec sleep 1000'"""})
    console.go("sessions", team.id)
    expect(console.main.locator(".member .health")).to_have_text("Running")
