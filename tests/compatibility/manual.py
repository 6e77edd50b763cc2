"""What the manual shows, which is what users' programs may rely on."""

import re

from tests.support import REPOSITORY

_PAGES = [REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/**/*.md"))]
_TEXT = "\n".join(page.read_text() for page in _PAGES)

MODULES = re.findall(r"^::: ([\w.]+)$", _TEXT, re.MULTILINE)
"""The modules of the API reference."""
WORDS = set(re.findall(r"[\w-]+", _TEXT))
