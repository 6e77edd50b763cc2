"""Hostile text as HTML: Markdown, records, and a tool's input and command."""

import json
import re
from collections.abc import Sequence
from html import escape

import pygments
from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token
from markdown_it.utils import EnvType, OptionsDict
from pygments.formatters.html import HtmlFormatter
from pygments.lexers import get_lexer_by_name
from pygments.util import ClassNotFound

_MAX_HIGHLIGHTED = 20_000
_REORDERING = re.compile(r"[\u202a-\u202e\u2066-\u2069]")
_FORMATTER = HtmlFormatter(nowrap=True)


def markdown(text: str, names: Sequence[str] = ()) -> str:
    longest_first = sorted((re.escape(escape(name)) for name in names), key=len, reverse=True)
    mention = rf"(?<![\w@])@(?:{'|'.join(longest_first)})(?![\w-])" if names else None
    rendered: str = _MARKDOWN.render(text, {"mention": mention})
    return _REORDERING.sub(lambda mark: visible(mark[0]), rendered)


def record(text: str) -> str:
    """Highlighted if it looks like JSON, and never reformatted."""
    return _block(_highlighted(text, "json" if text.startswith(("{", "[")) else ""))


def tool_input(text: str) -> str:
    """Every argument, with nothing cut or hidden: a person approves what this shows."""
    try:
        return _value(json.loads(text))
    except (ValueError, RecursionError):
        return _block(escape(visible(text)))


def shell(text: str) -> str:
    """A shell command, highlighted, with nothing hidden."""
    return _block(_highlighted(visible(text), "sh"))


def _value(value: object) -> str:
    if isinstance(value, dict) and value:
        rows = (f"<dt>{escape(visible(k))}</dt><dd>{_value(v)}</dd>" for k, v in value.items())
        return f'<dl class="arguments">{"".join(rows)}</dl>'
    if isinstance(value, list) and value and all(isinstance(item, dict) for item in value):
        return "".join(map(_value, value))
    text = visible(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
    return _block(escape(text)) if "\n" in text else f"<code>{escape(text)}</code>"


def _block(content: str) -> str:
    return f"<pre><code>{content}</code></pre>"


def visible(text: str) -> str:
    """A control or direction mark could make a command look like another."""
    return "".join(c if c.isprintable() or c in "\n\t" else f"⟨U+{ord(c):04X}⟩" for c in text)


def _highlighted(code: str, language: str, _attributes: str = "") -> str:
    if len(code) > _MAX_HIGHLIGHTED:
        return escape(code)
    try:
        lexer = get_lexer_by_name(language, stripnl=False, ensurenl=False)
    except ClassNotFound:
        return escape(code)
    return pygments.highlight(code, lexer, _FORMATTER)


class _Renderer(RendererHTML):
    def text(self, tokens: Sequence[Token], idx: int, options: OptionsDict, env: EnvType) -> str:
        text, mention = escape(tokens[idx].content), env["mention"]
        marked = r'<span class="mention">\g<0></span>'
        return re.sub(mention, marked, text, flags=re.IGNORECASE) if mention else text

    def renderToken(
        self, tokens: Sequence[Token], idx: int, options: OptionsDict, env: EnvType
    ) -> str:
        token = tokens[idx]
        if token.type == "link_open":
            token.attrs |= {"target": "_blank", "rel": "noopener noreferrer"}
        if alignment := token.attrs.pop("style", None):  # The page's policy allows no such thing.
            token.attrs["class"] = str(alignment).replace("text-align:", "align-")
        return super().renderToken(tokens, idx, options, env)


# An image would tell its server that the message was read, so it stays a link.
_MARKDOWN = MarkdownIt(
    "js-default", {"breaks": True, "highlight": _highlighted}, renderer_cls=_Renderer
).disable("image")
