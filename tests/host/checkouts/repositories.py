"""Repositories as a user makes and reads them, with plain git."""

import os
import subprocess

from meshkit_host._checkouts.cloning import clone
from meshkit_host._checkouts.merging import merge
from meshkit_host._checkouts.repository import Person, require_repository

LINES = "".join(f"line {number}\n" for number in range(1, 21))
FILES = {"cart.py": LINES, "README.md": "A shop\n", "lib/tax.py": "20\n", ".gitignore": "*.env\n"}
ADA = Person("ada", "ada@meshkit.invalid")


def git(folder, *arguments):
    done = subprocess.run(["git", "-C", folder, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.strip()


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def commit(folder, files=(), message="Change it"):
    write(folder, dict(files))
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", message)
    return git(folder, "rev-parse", "HEAD")


def new_repository(folder, files=FILES):
    folder.mkdir(parents=True)
    git(folder, "init", "-qb", "main")
    git(folder, "config", "user.name", "Operator")
    git(folder, "config", "user.email", "operator@example.org")
    commit(folder, files, "Open the shop")
    return folder.resolve()


def contents(folder, *, with_git=False):
    """Every file's bytes and every link's target, by path."""
    found = {}
    for parent, folders, files in os.walk(folder):
        for names in (folders, files):
            if not with_git and ".git" in names:
                names.remove(".git")
        for path in (folder.joinpath(parent, name) for name in (*folders, *files)):
            if path.is_symlink():
                found[str(path.relative_to(folder))] = path.readlink()
            elif path.is_file():
                found[str(path.relative_to(folder))] = path.read_bytes()
    return found


class Pair:
    """The user's repository and a member's clone of it, with no host around them."""

    def __init__(self, shop, home):
        self.shop, self.home = shop, home
        self.clone, self.note = home / "checkouts/ada", home / "checkouts/note"
        clone(self.source, self.clone, "meshkit/cart/ada", ADA)

    @property
    def source(self):
        return require_repository(self.shop, self.home)

    def merge(self, message=None):
        return merge(
            self.source, require_repository(self.clone, self.home), ADA, self.note, message
        )
