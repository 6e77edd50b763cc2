"""Whom a text mentions."""

import re
from collections.abc import Iterable
from typing import NamedTuple

# Only ASCII counts as joined on, since Chinese and Japanese put no spaces between words.
_AT = r"(?<![a-z0-9_@/])@"
_CODE = re.compile(r"```.*?```|`[^`\n]*`", re.DOTALL)
# Not `@types/node`, `@pytest.fixture` or `@cache()`.
_LIKE_A_NAME = re.compile(rf"{_AT}([^\W\d_][\w-]*+)(?![/(@]|\.\w)")
_EVERYONE = {"all", "everyone", "here"}


class Named(NamedTuple):
    """A member, with the names that it can be mentioned by."""

    id: str
    display_name: str
    agent_name: str


class Mentions(NamedTuple):
    """What a text's `@` signs come to."""

    member_ids: set[str]
    unknown: list[str]
    """What looks like a mention, outside code, and is nobody's name. In order, and each once."""
    everyone: bool = False


def find_mentions(text: str, members: Iterable[Named]) -> Mentions:
    """Find the names after each `@`, in any case. The longest name that fits is meant.

    An agent's name serves where no member is shown under it. An email address names nobody.
    """
    by_name: dict[str, set[str]] = {}
    by_agent: dict[str, set[str]] = {}
    for member in members:
        by_name.setdefault(member.id.casefold(), set()).add(member.id)
        by_name.setdefault(member.display_name.strip().casefold(), set()).add(member.id)
        by_agent.setdefault(member.agent_name.casefold(), set()).add(member.id)
    known, text = by_agent | by_name, text.casefold()
    names = "|".join(map(re.escape, sorted(known, key=len, reverse=True))) or "(?!)"
    mention = re.compile(rf"{_AT}({names})(?![a-z0-9_]|-[a-z0-9])")
    member_ids = {member_id for name in set(mention.findall(text)) for member_id in known[name]}
    others = dict.fromkeys(_LIKE_A_NAME.findall(mention.sub(" ", _CODE.sub(" ", text))))
    unknown = [name for name in others if name not in _EVERYONE]
    return Mentions(member_ids, unknown, everyone=len(unknown) < len(others))
