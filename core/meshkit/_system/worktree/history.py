"""Asking git about a repository that an agent has written.

git never sees that repository's own directory. It gets a stand-in with our config and no hooks,
which links to the objects and refs. So there is no monitor, filter, helper or remote for it to run.
"""

import hashlib
import io
import os
import re
import shutil
import stat
from collections.abc import Callable, Collection, Iterable
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from meshkit._system.sandbox.git import Git, git_dirs_of
from meshkit._system.worktree.files import Files

_MOST_COMMITS = 1000
_SHARED = ("objects", "refs", "packed-refs", "reftable", "shallow")
_MERGING = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "REBASE_HEAD")
_FORMAT = re.compile(rb"^\s*(objectformat\s*=\s*sha256|refstorage\s*=\s*reftable)", re.I | re.M)
_ID = re.compile(r"\b[0-9a-f]{40}(?:[0-9a-f]{24})?\b")
_CONFIG = b"[core]\nrepositoryformatversion = 1\ncommitGraph = false\n[extensions]\n"


class Entry(NamedTuple):
    mode: int
    blob: str


class History:
    """One work tree's commits and index. Names are relative to `top`.

    `make_folder` gives an empty one that the agent can't reach. Where git fails, the
    answers are those of an empty repository.
    """

    def __init__(self, top: str, git: Git, files: Files, make_folder: Callable[[], Path]) -> None:
        self.top = top
        self._git = git
        self._files = files
        self._make_folder = make_folder
        self._own, self.common_dir = map(str, git_dirs_of(Path(top)))

    def stamp(self) -> str:
        """Changes whenever a ref does. This doesn't run git."""
        paths = [f"{self._own}/HEAD", f"{self.common_dir}/packed-refs", f"{self._own}/reftable"]
        for folder, _, names in os.walk(f"{self.common_dir}/refs"):
            paths += [f"{folder}/{name}" for name in names]
        found = map(self._files.status, [*paths, f"{self.common_dir}/reftable"])
        stamps = [(status.st_ino, status.st_ctime_ns) for status in found if status]
        return hashlib.sha256(repr(stamps).encode()).hexdigest()

    @cached_property
    def refs(self) -> dict[str, str]:
        """What HEAD and each ref point at."""
        lines = self._text("show-ref", "--head").splitlines()
        return {name: target for target, _, name in (line.partition(" ") for line in lines)}

    @property
    def head(self) -> str | None:
        return self.refs.get("HEAD")

    @property
    def tips(self) -> set[str]:
        """The commits of HEAD, branches and tags."""
        return {target for name, target in self.refs.items() if name != "refs/stash"}

    @cached_property
    def merging(self) -> list[str]:
        """The commits that an unfinished merge, rebase, pick or revert is bringing in."""
        texts = (os.fsdecode(self._files.read(f"{self._own}/{name}")) for name in _MERGING)
        return _ID.findall(" ".join(texts))

    def tree(self, commit: str | None, names: Collection[str]) -> dict[str, Entry]:
        """Those of the names that a commit has."""
        if commit is None or not names:
            return {}
        folders = sorted({name.partition("/")[0] for name in names})
        listing = self._text("ls-tree", "-rz", commit, "--", *(f":(literal){f}" for f in folders))
        rows = (row.partition("\t") for row in listing.split("\0") if row)
        found = {name: about.split() for about, _, name in rows if name in names}
        return {name: Entry(int(mode, 8), blob) for name, (mode, _, blob) in found.items()}

    def versions(self, commits: Collection[str], name: str) -> set[str | None]:
        """The blobs that the commits have under a name. None stands for a commit that lacks it."""
        if "\n" in name or not commits:
            return set()
        questions = "".join(f"{commit}\n{commit}:{name}\n" for commit in commits)
        answers = self._text("cat-file", "--batch-check=%(objectname)", given=questions).split("\n")
        pairs = zip(answers[::2], answers[1::2], strict=False)
        return {b if _ID.fullmatch(b) else None for commit, b in pairs if _ID.fullmatch(commit)}

    def changed(
        self, tips: Iterable[str], since: Iterable[str], patterns: list[str]
    ) -> tuple[set[str], bool]:
        """The names that the commits after `since` change, and whether all were looked at."""
        given = "".join([*(f"{tip}\n" for tip in tips), *(f"^{old}\n" for old in since)])
        listing = ("rev-list", "--ignore-missing", f"--max-count={_MOST_COMMITS}", "--stdin")
        commits = self._run(*listing, given=given)
        if not commits:
            return set(), commits is not None
        options = ("--stdin", "-r", "-c", "-z", "--root", "--name-only", "--no-commit-id")
        names = self._run("diff-tree", *options, "--", *patterns, given=commits.decode())
        whole = names is not None and commits.count(b"\n") < _MOST_COMMITS
        return set(os.fsdecode(names or b"").split("\0")) - {""}, whole

    def blobs_of(self, content: bytes) -> set[str]:
        """The ids under which git may have stored a file with this content."""
        pointer = (
            "version https://git-lfs.github.com/spec/v1\n"
            f"oid sha256:{hashlib.sha256(content).hexdigest()}\nsize {len(content)}\n"
        )
        algorithm = "sha256" if len(self.head or "") == 64 else "sha1"
        return {
            hashlib.new(algorithm, b"blob %d\0%b" % (len(form), form)).hexdigest()
            for form in (content, content.replace(b"\r\n", b"\n"), pointer.encode())
        }

    def stored(self, blobs: Collection[str]) -> set[str]:
        """Those of the blobs that the repository has."""
        given = "".join(f"{blob}\n" for blob in blobs)
        answers = self._text("cat-file", "--batch-check=%(objectname)", given=given)
        return set(answers.splitlines()).intersection(blobs)

    def content(self, blob: str) -> bytes | None:
        """A blob's content, unless it may come from a repository that the agent can't read."""
        objects = Path(self.common_dir, "objects")
        borrows = (objects / "info/alternates").exists() or objects.is_symlink()
        if borrows or any(path.is_symlink() for path in objects.rglob("*")):
            return None
        return self._run("cat-file", "blob", blob)

    def staged(self, names: Collection[str]) -> dict[str, tuple[str, str]]:
        """The blobs of those names in the index, each with its state.

        That is "M" in a conflict, "S" outside a sparse checkout, and else "H".
        """
        folders = sorted({f":(literal){name.partition('/')[0]}" for name in names})
        listing = self._text("ls-files", "-stz", "--", *folders) if self._has_index else ""
        rows = (row.partition("\t") for row in listing.split("\0") if row)
        found = {name: about.split() for about, _, name in rows if name in names}
        return {name: (blob, state) for name, (state, _, blob, _) in found.items()}

    def stage(self, entries: dict[str, Entry | None]) -> None:
        """Put these in the index. None takes a name out."""
        nothing = Entry(0, "0" * len(self.head or "0" * 40))
        rows = ((entry or nothing, name) for name, entry in entries.items())
        given = "".join(f"{mode:o} {blob}\t{name}\0" for (mode, blob), name in rows)
        index = f"{self._own}/index"
        with self._files.git_lock(index):
            status = self._copy_index()
            edit = ("update-index", "--no-split-index", "-z", "--index-info")
            if status and self._run(*edit, given=given) is not None:
                content = io.BytesIO((self._stand_in / "index").read_bytes())
                self._files.write(index, content, stat.S_IMODE(status.st_mode))

    @cached_property
    def _has_index(self) -> bool:
        return self._copy_index() is not None

    def _copy_index(self) -> os.stat_result | None:
        if (opened := self._files.open(f"{self._own}/index")) is None:
            return None
        content, status = opened
        with content, (self._stand_in / "index").open("wb") as copy:
            shutil.copyfileobj(content, copy)
        # git compares this time with the files', to know which of them it must read again.
        os.utime(copy.name, ns=(status.st_atime_ns, status.st_mtime_ns))
        for shared in Path(self._own).glob("sharedindex.*"):
            if not (link := self._stand_in / shared.name).is_symlink():
                link.symlink_to(shared)
        return status

    @cached_property
    def _stand_in(self) -> Path:
        own = common = self._make_folder()
        for name in _SHARED:
            if (target := Path(self.common_dir, name)).exists():
                (common / name).symlink_to(target)
        formats = _FORMAT.findall(self._files.read(f"{self.common_dir}/config"))
        (common / "config").write_bytes(_CONFIG + b"\n".join(formats))
        if self._own != self.common_dir:
            (own := common / "worktrees/own").mkdir(parents=True)
            (own / "commondir").write_text("../..")
            (own / "reftable").symlink_to(f"{self._own}/reftable")
        (own / "HEAD").write_bytes(self._files.read(f"{self._own}/HEAD"))
        return own

    def _run(self, *arguments: str, given: str = "") -> bytes | None:
        places = (f"--git-dir={self._stand_in}", f"--work-tree={self.top}", "--no-replace-objects")
        return self._git.run(*places, *arguments, given=os.fsencode(given))

    def _text(self, *arguments: str, given: str = "") -> str:
        return os.fsdecode(self._run(*arguments, given=given) or b"")
