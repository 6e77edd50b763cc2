"""`meshkit new-adapter`."""

import importlib.resources
import importlib.util
import re
import shlex
import shutil
from pathlib import Path
from string import Template
from typing import Annotated, Literal

import typer

import meshkit as mk
from meshkit_host.cli._errors import UsageError
from meshkit_host.cli._output import JsonOption, note, print_json, print_text

_NAME = re.compile(r"[a-z][a-z0-9]*([-_][a-z0-9]+)*")
_LONGEST_NAME = 40
_FILES = {
    "pyproject.toml": "pyproject.toml",
    "README.md": "README.md",
    "$shape/adapter.py": "src/$module/__init__.py",
    "$shape/fake_agent.py": "src/$module/fake_agent.py",
    "test_adapter.py": "tests/test_$module.py",
}


def new_adapter(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The provider's name, such as acme.")],
    directory: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The folder to make. By default ./NAME.")
    ] = None,
    shape: Annotated[
        Literal["stdio", "acp"],
        typer.Option(help="What the agent speaks: JSON lines of its own, or ACP."),
    ] = "stdio",
    as_json: JsonOption = False,
) -> None:
    """Make a package with a working adapter, a fake agent for it, and its tests."""
    module = f"meshkit_{name.replace('-', '_')}"
    _check_name(name, module)
    folder = directory or Path(name)
    try:
        folder.mkdir(parents=True)
    except FileExistsError:
        raise UsageError(f"{folder} exists; remove it, or name another with --directory") from None
    words = {"name": name, "module": module, "Name": re.sub("[-_]", "", name.title())}
    files = [folder / Template(target).substitute(words) for target in _FILES.values()]
    templates = importlib.resources.files(__package__) / "_adapter_template"
    try:
        for source, file in zip(_FILES, files, strict=True):
            stored = templates / f"{Template(source).substitute(shape=shape)}.tmpl"
            template = Template(stored.read_text(encoding="utf-8"))
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(template.substitute(words), encoding="utf-8")
    except BaseException:
        shutil.rmtree(folder)
        raise
    if as_json:
        print_json({"name": name, "directory": folder, "files": files})
        return
    print_text("\n".join(map(str, files)))
    # With no slash, pip would look the name up in the package index.
    path = shlex.quote(str(folder) if folder.is_absolute() else f"./{folder}")
    note(f"\nInstall it beside meshkit, and check it:\n  pip install -e {path}")
    note(f"  meshkit check {name}")


def _check_name(name: str, module: str) -> None:
    if len(name) > _LONGEST_NAME or not _NAME.fullmatch(name):
        raise UsageError(
            f"{name[:60]!r} can't name a provider; use up to {_LONGEST_NAME} lower-case letters, "
            "digits and single dashes, starting with a letter, such as acme-code"
        )
    if name.replace("_", "-") in {taken.replace("_", "-") for taken in mk.provider_names()}:
        raise UsageError(f"a provider named {name} is installed already; choose another name")
    if importlib.util.find_spec(module):
        raise UsageError(f"the package {module} is installed already; choose another name")
