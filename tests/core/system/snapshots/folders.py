"""A tracked folder in which a turn is a shell script."""

import os
import subprocess

from meshkit.hosting import Author, TrackedFolder

ADA, BOB = Author("session", "ada"), Author("session", "bob")
GIT = "git -c user.name=Test -c user.email=test@example.com -c maintenance.auto=false"


class Workshop(TrackedFolder):
    def __init__(self, parent, name="work"):
        (parent / name).mkdir(parents=True, exist_ok=True)
        self.home = parent / "home"
        super().__init__(self.home, parent / name)

    def sh(self, script):
        return subprocess.check_output(["sh", "-ec", script], cwd=self.path, text=True)

    def turn(self, script, author=None):
        begun = self.begin(author)
        self.sh(script)
        return self.end(begun)

    def kinds(self, *turns):
        return {change.path: change.to or change.kind for change in self.diff(turns)}

    def tree(self):
        return tree_of(self.path)

    @property
    def store(self):
        return self._store


def tree_of(folder):
    """Each file's content and whether it is a program, and each link's target."""
    found = {}
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if name != ".git"]
        for path in (folder / parent / name for name in (*folders, *files)):
            name = str(path.relative_to(folder))
            if path.is_symlink():
                found[name] = os.readlink(path)  # noqa: PTH115 - A Path would drop "./".
            elif path.is_file():
                found[name] = path.read_bytes(), bool(path.stat().st_mode & 0o100)
    return found
