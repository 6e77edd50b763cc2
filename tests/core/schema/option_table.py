"""The manual's table of launch options. `scripts/option-table` writes it."""

import re
from typing import get_args

from meshkit._schema.options import LAUNCH_OPTIONS
from meshkit.wire import AdapterSettings
from tests.support import REPOSITORY

PAGE = REPOSITORY / "docs/embedding.md"
HEADING = "| Option | Flag | Agent's setting | Meaning |\n"


def row(name, option):
    flag, setting = option.flag, AdapterSettings.model_fields.get(name)
    value = flag and (flag.metavar or "\\|".join(get_args(flag.type)))
    cells = [
        f"`{name}`",
        f"`{flag.name} {value}".strip() + "`" if flag else "",
        f"`{setting.alias}`" if setting else "",
        f"{option.summary} {option.details}".strip(),
    ]
    return f"| {' | '.join(cells)} |\n"


def current_page():
    rows = [HEADING, "| --- | --- | --- | --- |\n", *(row(*o) for o in LAUNCH_OPTIONS.items())]
    table = re.compile(re.escape(HEADING) + r"(\|.*\n)*")
    page, found = table.subn(lambda _: "".join(rows), PAGE.read_text())
    assert found == 1
    return page


if __name__ == "__main__":
    PAGE.write_text(current_page())
