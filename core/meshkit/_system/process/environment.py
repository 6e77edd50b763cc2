"""Which variables a program gets, and where its executable is."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING

from meshkit._system.sandbox.toolchains import FOLDER_VARIABLES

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
    # These only name folders, versions, people, profiles or regions.
    *FOLDER_VARIABLES,
    *("XDG_CONFIG_DIRS", "XDG_DATA_DIRS", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_NOSYSTEM"),
    *("GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_COMMITTER_NAME", "GIT_COMMITTER_EMAIL", "EMAIL"),
    *("PYENV_VERSION", "RBENV_VERSION", "NODENV_VERSION", "GOENV_VERSION", "RUSTUP_TOOLCHAIN"),
    *("NVM_BIN", "NVM_INC", "FNM_MULTISHELL_PATH", "N_PREFIX", "NPM_CONFIG_PREFIX", "MISE_ENV"),
    *("CONDA_PREFIX", "CONDA_DEFAULT_ENV", "CONDA_EXE", "UV_PYTHON", "GEM_HOME", "GEM_PATH"),
    *("JAVA_HOME", "GOROOT", "GOBIN", "GOTOOLCHAIN", "DOTNET_ROOT", "ANDROID_HOME", "MAVEN_HOME"),
    *("AWS_PROFILE", "AWS_REGION", "AWS_DEFAULT_REGION", "CLOUD_ML_REGION"),
    *("GOOGLE_CLOUD_PROJECT", "GOOGLE_CLOUD_LOCATION", "CLOUDSDK_ACTIVE_CONFIG_NAME"),
)
_VERSIONS = ("ASDF_*_VERSION", "MISE_*_VERSION")


def filter_environment(declared: Iterable[str], passed: Mapping[str, str | None]) -> dict[str, str]:
    """Our basic variables, those that match a `declared` pattern, and `passed` over both.

    A passed value of None stands for ours, if we have one.
    """
    patterns = (*_VERSIONS, *declared)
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
