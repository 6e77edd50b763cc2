"""Reading a skill from a folder, which may have come from anybody."""

import re
from collections.abc import Iterator
from pathlib import Path

import yaml

from meshkit._base.user_files import read_text
from meshkit.client import build
from meshkit.wire import MAX_SKILL_CHARACTERS, MAX_SKILL_FILES, SKILL_FILE, Skill
from meshkit_host.cli._errors import UsageError

_FRONT_MATTER = re.compile(r"---[ \t]*\n(.*?)\n---[ \t]*(\n|$)", re.DOTALL)
_LEFT_OUT = (".", "__pycache__")


def read_skill(folder: Path, description: str | None) -> Skill:
    if not (folder / SKILL_FILE).exists():
        raise UsageError(f"{folder} has no {SKILL_FILE}; give a skill's folder")
    files: dict[str, str] = {}
    for file in _files_in(folder):
        files[file.relative_to(folder).as_posix()] = read_text("the skill's file", file)
        if len(files) > MAX_SKILL_FILES or sum(map(len, files.values())) > MAX_SKILL_CHARACTERS:
            limits = f"{MAX_SKILL_FILES} files and {MAX_SKILL_CHARACTERS:,} characters"
            raise UsageError(f"a skill has at most {limits}; make {folder} smaller")
    return build(Skill, description=description or _described(files[SKILL_FILE]), files=files)


def _files_in(folder: Path) -> Iterator[Path]:
    for entry in sorted(folder.iterdir()):
        if entry.name.startswith(_LEFT_OUT):
            continue
        # A link could put any of the user's files in front of an agent.
        if entry.is_symlink() or not (entry.is_dir() or entry.is_file()):
            raise UsageError(f"{entry} is a link or a special file; put a plain copy in its place")
        yield from _files_in(entry) if entry.is_dir() else [entry]


def _described(text: str) -> str:
    try:
        fields = yaml.safe_load(found[1]) if (found := _FRONT_MATTER.match(text)) else None
    except (yaml.YAMLError, ValueError, RecursionError):
        fields = None
    if isinstance(fields, dict) and isinstance(description := fields.get("description"), str):
        return description.strip()
    raise UsageError(
        f"{SKILL_FILE} has no valid front matter with a description; give --description"
    )
