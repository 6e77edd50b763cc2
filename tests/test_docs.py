"""The code in the README, the docs and the examples runs, and the links lead somewhere."""

import pytest

from tests import pages
from tests.support import REPOSITORY

README = REPOSITORY / "README.md"
PAGES = [README, *sorted(REPOSITORY.glob("docs/**/*.md"))]
EXAMPLES = sorted(REPOSITORY.glob("examples/*.py"))
SLOW = ("meshkit serve", "meshkit check", "pytest")
ARGUMENTS = {"ci_bot.py": """demo '[[say {"approved": true, "remarks": []}]]'"""}


def name(path):
    return str(path.relative_to(REPOSITORY))


def documented_scripts():
    for page in PAGES:
        for script in pages.scripts(page):
            last = script.blocks[-1]
            # The README's set-up commands need the package index; tests/packaging has them.
            if page != README or "python3 -m venv" not in last.code:
                is_slow = any(word in block.code for block in script.blocks for word in SLOW)
                marks = [pytest.mark.slow] if is_slow else []
                yield pytest.param(script, id=f"{name(page)}:{last.line}", marks=marks)


@pytest.mark.parametrize("script", list(documented_scripts()))
def test_documented_code_runs(script, tmp_path):
    pages.run(script, tmp_path)


@pytest.mark.parametrize("example", EXAMPLES, ids=name)
def test_example_runs(example, tmp_path):
    command = f"python '{example}' {ARGUMENTS.get(example.name, '')}"
    pages.run(pages.Script([pages.Block(1, "sh", command)], needs=[]), tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_relative_links_lead_somewhere(page):
    assert pages.broken_links(page) == []
