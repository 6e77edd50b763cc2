"""Text as HTML. Whatever the text, the HTML holds only our own few elements and attributes."""

import json
import re
from html import escape
from html.parser import HTMLParser

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from meshkit_plugins.console._markup import markdown, record, shell, tool_input
from meshkit_plugins.console._screen import Screen, screen
from tests.host.hosting import in_thread

ELEMENTS = re.compile(r"a|b(lockquote|r)|code|d[dlt]|em|h[1-6r]|li|[ou]l|p|pre|s(pan|trong)?|t\w+")
ATTRIBUTES = {"class", "href", "title", "target", "rel", "start", "tabindex"}
PIECES = [
    *"<>&\"'`*[]()|\\\n @#-\x1b\r\0\u202e",
    *("<script>", "<img src=x onerror=f()>", "</code>", "&lt;", "```html\n", '```" x="\n'),
    *("[a](javascript:f())", "<javascript:f()>", "![a](/b)", '[a](/b "c\\" d=\\"")'),
    *("|a|\n|-:|\n", "\x1b[31m", "\x1b[1;2;3;4H", "\x1b[?1;2m", "@ada", "amp", "span"),
]
hostile = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)


class Checked(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.text = ""
        self.feed(html)
        self.close()

    def handle_starttag(self, tag, attrs):
        assert ELEMENTS.fullmatch(tag), tag
        assert dict(attrs).keys() <= ATTRIBUTES
        assert not dict(attrs).get("href", "").lower().startswith("javascript:")

    def handle_data(self, data):
        self.text += data


@given(hostile, hostile)
def test_no_text_becomes_an_element_or_an_attribute(text, name):
    Checked(markdown(text, [name, "ada"]))
    Checked(record("{" + text))
    Checked(screen(text))
    Checked(shell(text))
    edit = {"old_string": text, "new_string": name}
    Checked(tool_input(json.dumps({name: text, "command": text, "patch": text, "edits": [edit]})))


@given(hostile)
def test_a_command_shows_exactly_with_its_invisible_characters_spelled_out(command):
    shown = Checked(shell(command)).text
    spelled = re.sub(r"⟨U\+(\w+)⟩", lambda found: chr(int(found[1], 16)), shown)
    assert spelled.rstrip("\n") == command.rstrip("\n")
    assert not set(shown) & set("\x1b\r\0\u202e")


def test_every_argument_shows():
    html = tool_input(json.dumps({"file_path": "a.py", "edits": [{"all": True}]}))
    assert Checked(html).text == "file_patha.pyeditsalltrue"


def test_only_a_whole_name_outside_code_is_a_mention():
    html = markdown("@Ada, @ada-2, @adam, x@ada, `@ada`, @a&b", ["ada", "a&b"])
    assert re.findall(r'"mention">(.*?)<', html) == ["@Ada", "@a&amp;b"]


def test_a_terminal_shows_its_last_state_with_colours_and_what_scrolled_away():
    lines = "".join(f"{number}\r\n" for number in range(30))
    html = screen(lines + "10%\r\x1b[32mdone\x1b[0m")
    assert Checked(html).text.split() == [*map(str, range(30)), "done"]
    assert '<span class="ansi-green">done</span>' in html


def test_a_screen_that_shrinks_loses_no_text_and_tells_of_its_modes():
    terminal = Screen(10, 4)
    terminal.feed("0123456789\r\nab\x1b[?2004h\r\n$ ")
    terminal.resize(2, 4)
    assert terminal.state() == {
        "scrolled": ["0123", "4567", "89"],
        "rows": ["ab", '$ <span class="ansi-cursor"> </span>'],
        "applicationKeys": False,
        "takesPaste": True,
    }


def test_a_screen_takes_each_piece_of_output_once_and_in_order(api):
    def feed(step, output):
        piece = {"id": "one", "step": step, "output": output, "cols": 9, "rows": 1}
        return api.post("/v1/console/screen", json=piece)

    feed(0, "\x1b[?25l\x1b[38;5")
    assert feed(1, ";196m<b>").json()["rows"] == ['<span class="ansi-red">&lt;b&gt;</span>']
    assert feed(1, "again").status_code == 409


def ask(api, *texts):
    body = {"texts": [{"format": "markdown", "text": text} for text in texts]}
    return api.post("/v1/console/format", json=body)


def formatters():
    children = psutil.Process().children()
    alive = (child for child in children if child.status() != psutil.STATUS_ZOMBIE)
    return [child for child in alive if child.cmdline()[-1].endswith("._formatter")]


@pytest.mark.slow
def test_the_formatter_outlasts_a_slow_text_and_its_own_death_but_not_the_host(home):
    endless = ("```js\n'" + "\\'" * 9000 + "\n```\n") * 10
    with in_thread(home) as api:
        assert formatters() == []
        html = ask(api, endless, "*next*").json()["html"]
        assert html == [f"<pre>{escape(endless)}</pre>", "<p><em>next</em></p>\n"]
        formatters()[0].kill()
        assert [ask(api, "again").status_code for _ in range(2)] == [503, 200]
    assert formatters() == []
