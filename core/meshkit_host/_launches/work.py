"""What a launch takes from the work records, and what Fresh may change in them."""

from meshkit._wire.launches import LaunchRequest
from meshkit_host._access.permissions import Caller
from meshkit_host._deliveries.prompts import quoted
from meshkit_host._errors import Invalid
from meshkit_host._plan.tables import todos
from meshkit_host._store.database import Row, Transaction


def brief(tx: Transaction, runtime: Row) -> str | None:
    own = {"session_id": runtime.session_id, "assignee_project_member_id": runtime.member_id}
    query = todos.select().filter_by(**own).where(todos.c.status != "completed")
    rows = tx.all(query.order_by(todos.c.position))
    listed = [f"Your task {todo.id}, {todo.status}:\n{quoted(todo.text)}" for todo in rows]
    return "\n".join(listed) or None


def decide_work(
    tx: Transaction, caller: Caller, session_id: str, member_id: str, request: LaunchRequest
) -> None:
    if request.work != "continue":
        raise Invalid(f"this host keeps no assignments to {request.work}; change the plan instead")
