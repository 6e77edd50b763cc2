"""Which variables a program gets, and where its executable is."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from meshkit._schema.launch import Launch


_PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY")
_BASICS = (
    *("PATH", "HOME", "USER", "LOGNAME", "SHELL", "TERM", "TZ", "VIRTUAL_ENV"),
    *("LANG", "LANGUAGE", "LC_ALL", "LC_COLLATE", "LC_CTYPE", "LC_MESSAGES", "LC_MONETARY"),
    # Not LC_*: people put secrets under that prefix, because ssh forwards it.
    *("LC_NUMERIC", "LC_TIME", "LC_ADDRESS", "LC_IDENTIFICATION", "LC_MEASUREMENT", "LC_NAME"),
    *("LC_PAPER", "LC_TELEPHONE"),
    *_PROXIES,
    *map(str.lower, _PROXIES),
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE"),
    *("CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "PIP_CERT"),
)


def filter_environment(declared: Iterable[str], passed: Mapping[str, str | None]) -> dict[str, str]:
    """Our basic variables, those that match a `declared` pattern, and `passed` over both.

    A passed value of None stands for ours, if we have one.
    """
    patterns = tuple(declared)
    ours = {
        name: value
        for name, value in os.environ.items()
        if name in _BASICS or name in passed or any(fnmatchcase(name, p) for p in patterns)
    }
    return ours | {name: value for name, value in passed.items() if value is not None}


def find_program(launch: Launch, name: str) -> str | None:
    """The absolute path of an executable, by the launch's PATH.

    Relative paths start from our directory, never from the one that the agent writes in.
    Links stay unresolved, since a virtual environment's Python is one.
    """
    found = shutil.which(os.path.expanduser(name), path=launch.env.get("PATH", os.defpath))  # noqa: PTH111
    return str(Path(found).absolute()) if found else None
