"""Diffs from a tool's arguments."""

import os

import pytest

import meshkit as mk


def body(change):
    return change.diff.split("\n")[2:-1]


@pytest.fixture
def launch(tmp_path):
    (work := tmp_path / "work").mkdir()
    return mk.Launch(provider="any", cwd=work, hidden=(work / "private",))


def test_a_preview_has_the_files_own_lines(launch):
    (launch.cwd / "a").write_bytes(b"x = 1\r\ny = 1\r\n")
    once = mk.FileEdit("a", replacements=[("1\ny", "2\ny")]).preview(launch)
    assert body(once) == ["@@ -1,2 +1,2 @@", "-x = 1\r", "+x = 2\r", " y = 1\r"]
    both = mk.FileEdit("a", replacements=[("1", "2")], everywhere=True).preview(launch)
    assert body(both)[3:] == ["+x = 2\r", "+y = 2\r"]
    assert [mk.FileEdit(name, "new").preview(launch).kind for name in "ab"] == ["modify", "add"]


def test_an_edit_that_does_not_fit_shows_its_passages():
    change = mk.FileEdit("a", replacements=[("old", "new")]).applied_to("other")
    assert (change.kind, body(change)) == ("modify", ["@@ -1 +1 @@", "-old", "+new"])


@pytest.mark.parametrize("name", ["../outside", "link", "private/a", "pipe", "huge", "a\0", "."])
def test_only_an_ordinary_file_in_the_roots_is_read(launch, name):
    (launch.cwd / "private").mkdir()
    for file, times in ("../outside", 1), ("private/a", 1), ("huge", 400_000):
        (launch.cwd / file).write_text("secret" * times)
    (launch.cwd / "link").symlink_to("../outside")
    os.mkfifo(launch.cwd / "pipe")
    edit = mk.FileEdit(name, "new")
    assert edit.preview(launch) == edit.outline()
