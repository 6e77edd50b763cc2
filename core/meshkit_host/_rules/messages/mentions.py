"""Whom a text mentions."""

import re
from collections.abc import Iterable
from typing import NamedTuple


class Named(NamedTuple):
    id: str
    display_name: str
    agent_name: str


def mentioned(text: str, members: Iterable[Named]) -> set[str]:
    """The ids of those named after an `@`, in any case. The longest name that fits is meant.

    An agent's name serves where no member is shown under it. An email address names nobody.
    """
    if "@" not in text:
        return set()
    by_name: dict[str, set[str]] = {}
    by_agent: dict[str, set[str]] = {}
    for member in members:
        by_name.setdefault(member.id.casefold(), set()).add(member.id)
        by_name.setdefault(member.display_name.strip().casefold(), set()).add(member.id)
        by_agent.setdefault(member.agent_name.casefold(), set()).add(member.id)
    if not (known := by_agent | by_name):
        return set()
    names = "|".join(map(re.escape, sorted(known, key=len, reverse=True)))
    # Only ASCII counts as joined on, since Chinese and Japanese put no spaces between words.
    found = re.findall(rf"(?<![a-z0-9_@/])@({names})(?![a-z0-9_]|-[a-z0-9])", text.casefold())
    return {member_id for name in set(found) for member_id in known[name]}
