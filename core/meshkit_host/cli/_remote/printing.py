"""How the team commands show records and messages."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TypeVar

from meshkit import wire
from meshkit_host.cli._output import note, print_json, print_table, print_text
from meshkit_host.cli._safety import safe, safe_line

T = TypeVar("T")


def print_result(record: object, sentence: str, *, as_json: bool) -> None:
    if as_json:
        print_json(record)
    else:
        print_text(safe_line(sentence))


def print_list(
    records: Sequence[T], row: Callable[[T], Mapping[str, object]], *, empty: str, as_json: bool
) -> None:
    if as_json:
        for record in records:
            print_json(record)
    elif records:
        print_rows(map(row, records))
    else:
        note(empty)


def print_rows(rows: Iterable[Mapping[str, object]]) -> None:
    """Print a table. There must be at least one row, and each has the same headers."""
    table = list(rows)
    print_table(list(table[0]), (list(row.values()) for row in table), whole=["id"])


def print_fields(fields: Mapping[str, object]) -> None:
    """Print fields one a line, without those that are empty."""
    width = max(map(len, fields)) + 2
    for name, value in fields.items():
        if value:
            print_text(f"{name:{width}}{safe_line(str(value))}")


def print_message(message: wire.Message) -> None:
    """Print a message with its text indented, so that none can pose as another author's."""
    print_text(f"{safe_line(author(message))}:", style="bold")
    print_indented(message.text)
    for attachment in message.attachments or ():
        print_text(f"  [attached: {safe_line(attachment.name)}]", style="dim")


def print_indented(text: str) -> None:
    for line in safe(text).splitlines():
        print_text(f"  {line}" if line else "")


def author(message: wire.Message) -> str:
    producer = message.producer
    if name := producer.agent_display_name or producer.agent_name:
        return f"@{name}"
    return {"user": "person", "system": "host"}.get(producer.kind, producer.kind)


def summary(record: wire.Project | wire.Session) -> dict[str, object]:
    state = "archived" if record.archived else record.state
    return {"name": record.title, "id": record.id, "state": state, "cwd": record.cwd}
