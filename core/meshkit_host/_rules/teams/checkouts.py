"""Where each member of a session works: in the session's folder, or in a clone of its own."""

from pathlib import Path

from meshkit.wire import CheckoutChoice, Model, Session
from meshkit_host._checkouts.cloning import branch_for, clone, require_clonable
from meshkit_host._checkouts.repository import Person
from meshkit_host._rules.audit.log import record
from meshkit_host._rules.audit.session_events import append_event
from meshkit_host._rules.teams.bindings import BoundRow, change_binding, get_bound
from meshkit_host._rules.teams.folders import checkouts_folder, shared_working_folder
from meshkit_host._rules.teams.sessions import get_session
from meshkit_host._store.database import Transaction


class CheckoutPlan(Model):
    """How a member gets its files. It says where a clone would be even if the member has none."""

    source: Path
    """The folder that it shares, or whose repository it clones."""
    clone: Path
    branch: str
    name: str
    own: bool
    read_only: tuple[Path, ...]
    """The folders that it may not change."""

    @property
    def author(self) -> Person:
        # git refuses a name that has only what it would strip.
        name = self.name if any(map(str.isalnum, self.name)) else self.clone.name
        return Person(name, f"{self.clone.name}@meshkit.invalid")

    @property
    def folder(self) -> Path:
        return self.clone if self.own else self.source

    def make_clone(self, home: Path) -> None:
        """Make the member's clone, unless it has one. This blocks."""
        if not self.clone.exists():
            clone(require_clonable(self.source, home), self.clone, self.branch, self.author)


def checkout_of(tx: Transaction, home: Path, bound: BoundRow) -> CheckoutPlan:
    return checkout_in(get_session(tx, bound.session_id), home, bound)


def checkout_in(session: Session, home: Path, bound: BoundRow) -> CheckoutPlan:
    source = Path(shared_working_folder(home, bound, session.cwd))
    kept = dict.fromkeys([source, Path(session.cwd or source)])
    return CheckoutPlan(
        source=source,
        clone=checkouts_folder(home, bound.project_id, session.id) / bound.id,
        branch=branch_for(session.title, bound.display_name),
        name=bound.display_name,
        own=bound.checkout == "own",
        read_only=tuple(kept) if bound.read_only else (),
    )


def choose_checkout(tx: Transaction, bound: BoundRow, choice: CheckoutChoice | None) -> BoundRow:
    """Apply what the choice names to a member's binding, and keep the rest."""
    fields = set(CheckoutChoice.model_fields)
    if not (choice and (values := choice.model_dump(include=fields, by_alias=False))):
        return bound
    change_binding(tx, bound.session_id, bound.id, **values)
    append_event(tx, bound.session_id, "member.updated", {"projectMemberId": bound.id})
    details = choice.model_dump(include=fields)
    record(tx, bound.session_id, "member.checkout", bound.id, member_id=bound.id, details=details)
    return get_bound(tx, bound.session_id, bound.id)
