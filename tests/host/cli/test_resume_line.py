"""The line that `meshkit run` ends with works when it is pasted, and shows no secret."""

import shlex
from pathlib import Path

from tests.host.cli.commands import meshkit


def test_the_line_repeats_every_option_from_any_directory(monkeypatch):
    for folder in "a root", "elsewhere":
        Path(folder).mkdir()
    Path("notes").write_text("plum")
    Path("rules.md").write_text("Speak like a heron.")
    root, notes = Path("a root").resolve(), Path("notes").resolve()
    flags = ["--root", "a root", "--read", "notes", "--env", "KEY=s3cret", "--approve", "all"]
    flags += ["--instructions-file", "rules.md", "--instructions", "The word is hush."]
    first = meshkit("run", "demo", "[[say apple]]", *flags)
    line = shlex.split(first.stderr.partition("To resume: meshkit ")[2])
    assert "s3cret" not in first.stderr
    assert "hush" not in first.stderr
    assert line[line.index("--read") + 1] == str(notes)
    saved = Path(line[line.index("--saved") + 1])
    assert saved.stat().st_mode & 0o077 == 0

    monkeypatch.chdir("elsewhere")
    recalled = "[[recall apple]] [[recall heron]] [[recall hush]]"
    second = meshkit(*line, f"[[run echo $KEY > '{root}/key']] {recalled}")

    assert (root / "key").read_text() == "s3cret\n"
    assert second.stdout.count("remembered") == 3
    assert shlex.split(second.stderr.partition("To resume: meshkit ")[2]) == line
    assert list(saved.parent.iterdir()) == [saved]


def test_a_run_with_nothing_private_saves_nothing():
    assert "--saved" not in meshkit("run", "demo", "hi", "--env", "HOME", "--model", "m").stderr
