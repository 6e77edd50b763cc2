"""Running the real command, through pipes or on a terminal."""

import contextlib
import json
import os
import re
import subprocess
import sysconfig
from pathlib import Path

import pexpect

from tests import forking

MESHKIT = str(Path(sysconfig.get_path("scripts"), "meshkit"))
HOSTILE = "\x1b]0;title\x07\x1b[2J\x9b31m\u202eevil\r[bold]x[/nope]"
HOSTILE_SPELLED = r"\x1b]0;title\x07\x1b[2J\x9b31m\u202eevil\r[bold]x[/nope]"
_OUR_STYLES = re.compile(r"\x1b\[[0-9;]*m")


def meshkit(*arguments, code=0, stdin=b"", **options):
    if options.keys() <= {"cwd"} and not any(name.startswith("PYTHON") for name in os.environ):
        done = forking.run(arguments, stdin, **options)
    else:
        done = subprocess.run([MESHKIT, *arguments], input=stdin, capture_output=True, **options)
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    assert done.returncode == code, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    return done


def json_lines(done):
    return [json.loads(line) for line in done.stdout.split("\n") if line]


def resume_ref(text):
    return re.search(r"--resume (\w+)", text)[1]


@contextlib.contextmanager
def on_terminal(*arguments, program=MESHKIT):
    child = pexpect.spawn(
        program,
        list(map(str, arguments)),
        env=os.environ | {"TERM": "xterm"},
        encoding="utf-8",
        timeout=60,
        dimensions=(24, 100),
    )
    with contextlib.closing(child):
        yield child


def finish(child, code=0):
    """What is left on the terminal, less colours."""
    child.expect(pexpect.EOF)
    child.wait()
    assert child.exitstatus == code, child.before
    assert "Traceback" not in child.before
    return plain(child.before)


def plain(screen):
    return _OUR_STYLES.sub("", screen).replace("\r\n", "\n")


def install_package(folder, name, entry_points, source=""):
    """Lay out an installed package with one module, to be found through PYTHONPATH."""
    metadata = folder / f"{name}-1.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text(entry_points)
    (folder / f"{name}.py").write_text(source)
