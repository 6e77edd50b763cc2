"""Finding where a turn did away with a colleague's uncommitted change."""

import functools
from collections.abc import Callable, Iterator, Sequence

from meshkit._schema.tracking import Author, Edit, Overwrite, TrackedTurn, Version
from meshkit._system.snapshots.repository import Repository
from meshkit._system.snapshots.store import Store

_TURNS_LOOKED_AT = 200

_History = Sequence[tuple[TrackedTurn, Edit]]


def find_overwrites(store: Store, turn: TrackedTurn) -> list[Overwrite]:
    """Judge a turn that is about to be kept. Only a host's members have colleagues."""
    if turn.author is None or _only_watched(turn):
        return []
    histories: dict[str, list[tuple[TrackedTurn, Edit]]] = {edit.path: [] for edit in turn.edits}
    earlier = store.turns(latest=_TURNS_LOOKED_AT)
    for other in earlier:
        for edit in () if _only_watched(other) else other.edits:
            if edit.path in histories:
                histories[edit.path].append((other, edit))
    repository = Repository(store.folder, store.home)
    committed = functools.cache(lambda: repository.committed(since=earlier[0].started_at))
    found: dict[Author, list[str]] = {}
    for edit in turn.edits:
        for colleague in set(_overwritten(store, turn, edit, histories[edit.path], committed)):
            found.setdefault(colleague, []).append(edit.path)
    return [Overwrite(colleague, paths) for colleague, paths in found.items()]


def _only_watched(turn: TrackedTurn) -> bool:
    """Whether its edits must be those of a turn that it overlapped."""
    return turn.overlapped and not turn.ran_tools


def _overwritten(
    store: Store,
    turn: TrackedTurn,
    edit: Edit,
    history: _History,
    committed: Callable[[], set[str]],
) -> Iterator[Author]:
    assert turn.author is not None
    member = turn.author.member
    # Turns that overlapped have the same edit, and one that the member shares may be its own.
    own = {its.new for other, its in history if other.author and other.author.member == member}
    since = [edit.old]
    for other, its in reversed(history):
        since.append(its.new)
        if other.undoes or not other.author or other.author.member == member:
            continue
        if other.overlapped and its.new in own:
            continue
        meanwhile = turn.overlapped and other.ended_at >= turn.started_at
        if _loses(store, its, its.new if meanwhile else edit.old, edit.new):
            held = since[1:] if meanwhile else since
            if not any(version and version.blob in committed() for version in held):
                yield Author(other.author.group, other.author.member)


def _loses(store: Store, theirs: Edit, found: Version | None, left: Version | None) -> bool:
    """Whether some of their change was in the file as the turn found it, and not as it left it."""

    def lines(version: Version | None) -> set[bytes]:
        return (
            set(map(bytes.strip, store.read_blob(version.blob).splitlines())) if version else set()
        )

    if found == left:
        return False
    if (found, left) == (theirs.new, theirs.old):
        return True
    added = lines(theirs.new) - lines(theirs.old) - {b""}
    return bool(added & lines(found) - lines(left))
