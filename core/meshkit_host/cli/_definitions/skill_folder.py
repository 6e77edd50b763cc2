"""Reading a skill from a folder, which may have come from anybody."""

import re
from collections.abc import Iterator
from pathlib import Path

import yaml

from meshkit.client import build
from meshkit.hosting import read_text
from meshkit.wire import MAX_SKILL_CHARACTERS, MAX_SKILL_FILES, SKILL_FILE, Skill
from meshkit_host.cli._errors import UsageError
from meshkit_host.cli._output import note
from meshkit_host.cli._safety import safe_line

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?)\n---[ \t]*(\n|$)", re.DOTALL)
_DESCRIPTION = re.compile(r"^description:[ \t]+([^\s'\"|>].*(?:\n[ \t]+.*)*)", re.MULTILINE)
_LEFT_OUT = (".", "__pycache__")
_TEXT = (".md", ".txt")  # In UTF-16 these look binary, and are refused rather than left out.


def read_skill(folder: Path, description: str | None) -> Skill:
    """Return the skill in a folder. A file that is no text is left out, and named."""
    if not (folder / SKILL_FILE).exists():
        raise UsageError(f"{folder} has no {SKILL_FILE}; give a skill's folder")
    files: dict[str, str] = {}
    for file in _files_in(folder):
        if file.suffix.lower() not in _TEXT and _is_binary(file):
            note(f"warning: {safe_line(str(file))} is left out: a skill holds only text")
            continue
        files[file.relative_to(folder).as_posix()] = read_text("the skill's file", file)
        if len(files) > MAX_SKILL_FILES or sum(map(len, files.values())) > MAX_SKILL_CHARACTERS:
            limits = f"{MAX_SKILL_FILES} files and {MAX_SKILL_CHARACTERS:,} characters"
            raise UsageError(f"a skill has at most {limits}; make {folder} smaller")
    return build(Skill, description=description or _described(files[SKILL_FILE]), files=files)


def _is_binary(file: Path) -> bool:
    with file.open("rb") as opened:
        return b"\0" in (start := opened.read(8192)) or start.startswith(b"%PDF")


def _files_in(folder: Path) -> Iterator[Path]:
    for entry in sorted(folder.iterdir()):
        if entry.name.startswith(_LEFT_OUT):
            continue
        # A link could put any of the user's files in front of an agent.
        if entry.is_symlink() or not (entry.is_dir() or entry.is_file()):
            raise UsageError(f"{entry} is a link or a special file; put a plain copy in its place")
        yield from _files_in(entry) if entry.is_dir() else [entry]


def _described(text: str) -> str:
    front = found[1] if (found := _FRONT_MATTER.match(text)) else ""
    try:
        fields = yaml.safe_load(front)
    except (yaml.YAMLError, ValueError, RecursionError):
        # People write "Use when: ..." unquoted. That is no YAML, but the agent programs take it.
        line = _DESCRIPTION.search(front)
        fields = line and {"description": " ".join(line[1].split())}
    if isinstance(fields, dict) and isinstance(description := fields.get("description"), str):
        return description.strip()
    raise UsageError(
        f"{SKILL_FILE} has no valid front matter with a description; give --description"
    )
