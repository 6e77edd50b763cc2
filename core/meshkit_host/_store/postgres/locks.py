"""PostgreSQL's advisory locks, by which writers take turns.

A write to a project shares the host's lock, and then takes the project's. A write to the whole host
has the host's lock alone.
"""

import hashlib
import re

from meshkit_host._store.scopes import WHOLE_HOST

_HOST = int.from_bytes(b"meshkitW")


def for_scope(scope: str) -> str:
    """Return the statements that wait until a transaction may write to the scope."""
    if scope == WHOLE_HOST:
        return f"SELECT pg_advisory_xact_lock({_HOST})"
    # Only a write to the whole host moves a session, so its project is looked up under that lock.
    name = _quoted(scope)
    project = f"coalesce((SELECT project_id FROM sessions WHERE id = {name}), {name})"
    return f"SELECT pg_advisory_xact_lock_shared({_HOST}); {_take(project)}"


def for_name(name: str) -> str:
    return _take(_quoted(name))


def _take(text: str) -> str:
    return f"SELECT pg_advisory_xact_lock(hashtextextended({text}, 0))"


def _quoted(name: str) -> str:
    # Statements that are sent together can't have parameters, and a name may come from a URL.
    if not re.fullmatch(r"\w{1,64}", name, re.ASCII):
        name = hashlib.sha256(name.encode(errors="surrogatepass")).hexdigest()
    return f"'{name}'"
