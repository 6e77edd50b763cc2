"""The files, words and prompts with which features are tried.

A word is in no prompt that could echo it, so finding it shows the way that it came.
"""

import json
import re
import shutil
import struct
import sys
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from meshkit._schema.events import ChecklistItem
from meshkit._schema.images import Image

INSTRUCTION = "heliotrope"
PRIVATE = "quillwort"
STAMP = "samphire"
COUNTERSIGN = "stitchwort"
FORKED = "bladderwrack"
BEFORE_COMPACTION = "tormentil"
OPTIONS = ("vermilion", "celadon")
FIELD = "sightings"
SCHEMA = {
    "type": "object",
    "properties": {FIELD: {"type": "integer"}},
    "required": [FIELD],
    "additionalProperties": False,
}
ANSWER = {FIELD: 7}
CHECKLIST = (
    ChecklistItem("Look", "completed"),
    ChecklistItem("Mend", "in_progress"),
    ChecklistItem("Test", "pending"),
)
OLD_LINE, NEW_LINE, ADDED_LINE, DELETED_LINE = "stale", "fresh", "added", "doomed"
KEPT_LINE = "marram"
COMMAND = "printf '%s-%s\\n' sea \"holly\" && touch ran"
PRINTED = "sea-holly"
RESET_SECONDS = 3600
FAILURES = {
    "overloaded": "529",
    "rate-limited": "429",
    "network": None,
    "context-full": None,
    "quota-exhausted": None,
    "signed-out": "401",
}
"""Each cause, in the order tried, and its HTTP status for a program that has no model to ask."""

SETTINGS_PROMPT = f"[[model]] [[say |]] [[effort]] [[say |]] [[recall {INSTRUCTION}]]"
QUESTION_PROMPT = f"[[ask Which one? | {' | '.join(OPTIONS)}]]"
CHECKLIST_PROMPT = "[[todo x Look | ~ Mend | Test]]"
ANSWER_PROMPT = f"[[answer {json.dumps(ANSWER)}]]"


def picture() -> Image:
    """A grey PNG, too small for any program to scale down."""

    def chunk(kind: bytes, data: bytes) -> bytes:
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 32, 32, 8, 0, 0, 0, 0))
    pixels = chunk(b"IDAT", zlib.compress((b"\0" + b"\x80" * 32) * 32))
    return Image("image/png", b"\x89PNG\r\n\x1a\n" + header + pixels + chunk(b"IEND", b""))


def lay_out_files(cwd: Path) -> str:
    """Return the prompt that reads, edits, writes, moves and deletes them, and runs a command."""
    (cwd / "edited.txt").write_text(f"{KEPT_LINE}\n{OLD_LINE}\n")
    (cwd / "source.txt").write_text("moved\n")
    (cwd / "deleted.txt").write_text(f"{DELETED_LINE}\n")
    return (
        f"[[read {cwd}/edited.txt]] [[edit {cwd}/edited.txt {OLD_LINE} {NEW_LINE}]] "
        f"[[write {cwd}/added.txt {ADDED_LINE}]] [[move {cwd}/source.txt {cwd}/target.txt]] "
        f"[[delete {cwd}/deleted.txt]] [[run {COMMAND}]]"
    )


def probe_server(cwd: Path) -> dict[str, Any]:
    """Return the `mcp_servers` option for a copy of the server that the sandbox shows."""
    script = shutil.copy(Path(__file__).with_name("probe_server.py"), cwd)
    arguments = ["-I", "-S", str(script), str(cwd), *OPTIONS]
    return {"probe": {"command": sys.executable, "args": arguments, "env": {"STAMP": STAMP}}}


def own_tool(cwd: Path) -> Callable[[], str]:
    def countersign() -> str:
        """Give the countersign."""
        (cwd / "countersigned").touch()
        return COUNTERSIGN

    return countersign


def stem(model: str) -> str:
    """The part of a provider's id for a model that the vendor's name for it also has."""
    return re.sub(r"[\[(].*", "", model.rpartition("/")[2])
