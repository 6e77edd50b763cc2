"""Whether an extra of meshkit is installed, and the command that installs it in this copy."""

import importlib.metadata
import importlib.util
import json
import re
import shlex
import sys
from pathlib import Path
from urllib.parse import unquote, urlsplit

from meshkit import MeshkitError

_NAME = re.compile(r"[\w.-]+")


class ExtraMissing(MeshkitError, ImportError):
    """What was asked for comes with an extra that isn't installed."""


def require_extra(extra: str, needed_by: str) -> None:
    """Raise `ExtraMissing`, with the command that installs the extra, unless it is installed."""
    if _missing_packages(extra):
        raise ExtraMissing(
            f"{needed_by} needs the extra meshkit[{extra}]. Install it with:\n"
            f"  {install_command(extra)}"
        )


def blame_the_host_extra(error: BaseException, needed_by: str) -> None:
    """Raise `ExtraMissing` if the error comes of importing what the extra `host` would bring."""
    if isinstance(error, ExtraMissing):
        raise error
    if isinstance(error, ModuleNotFoundError):
        package = (error.name or "").partition(".")[0].replace("_", "-")
        if package in _missing_packages("host"):
            require_extra("host", needed_by)


def _missing_packages(extra: str) -> list[str]:
    """Return the names of the packages that the extra asks for and this environment lacks."""
    names = (_NAME.findall(requirement)[0] for requirement in _requirements(extra))
    return [name for name in names if not any(importlib.metadata.distributions(name=name))]


def install_command(extra: str) -> str:
    """Return a shell command that adds the extra to the environment that is running.

    It never asks an index for the name meshkit, which there may be somebody else's.
    """
    source, prefix = _source(extra), Path(sys.prefix)
    if (prefix / "pipx_metadata.json").exists():
        if source and prefix.name == "meshkit":
            return shlex.join(["pipx", "install", "--force", *source])
        return shlex.join(["pipx", "runpip", prefix.name, "install", *_requirements(extra)])
    if source and _is_a_uv_tool_alone(prefix):
        return shlex.join(["uv", "tool", "install", "--force", *source])
    if importlib.util.find_spec("pip"):
        installer = [sys.executable, "-m", "pip", "install"]
    else:
        installer = ["uv", "pip", "install", "--python", sys.executable]
    return shlex.join([*installer, *(source or _requirements(extra))])


def _requirements(extra: str) -> list[str]:
    declared = (line.partition(";") for line in importlib.metadata.requires("meshkit") or ())
    marker = re.compile(rf"""extra == ['"]{extra}['"]""")
    return [requirement.strip() for requirement, _, when in declared if marker.search(when)]


def _source(extra: str) -> list[str] | None:
    """Return the arguments that install this same copy, if where it came from is still there."""
    if not (record := importlib.metadata.distribution("meshkit").read_text("direct_url.json")):
        return None
    origin = json.loads(record)
    url, folder = origin["url"], origin.get("subdirectory")
    path = Path(unquote(urlsplit(url).path)) if url.startswith("file:") else None
    if path and not path.exists():
        return None
    if vcs := origin.get("vcs_info"):
        url = f"{vcs['vcs']}+{url}@{vcs['commit_id']}"
    elif path and not folder:
        editable = ["--editable"] if origin.get("dir_info", {}).get("editable") else []
        return [*editable, f"{path}[{extra}]"]
    return [f"meshkit[{extra}] @ {url}{f'#subdirectory={folder}' if folder else ''}"]


def _is_a_uv_tool_alone(prefix: Path) -> bool:
    """Return whether this is a uv tool with no other package added.

    Installing a tool again would drop the packages, such as adapters, that came `--with` it.
    """
    if not (receipt := prefix / "uv-receipt.toml").exists():
        return False
    import tomllib  # Every command imports this module, and few come this far.

    wanted = tomllib.loads(receipt.read_text(encoding="utf-8"))["tool"]["requirements"]
    return len(wanted) == 1 and wanted[0]["name"] == "meshkit"
