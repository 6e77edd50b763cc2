import pytest

from meshkit.client import NotFound
from tests.host.rules.governance.launching import Desk


@pytest.mark.slow
def test_one_agent_in_two_sessions_keeps_different_files_tasks_and_chats(desk):
    ada = desk.enrol("ada", "demo", None)
    other = desk.beside(ada)
    desk.client.plan.add(desk.id, "Mend the kettle", assignee=ada)
    desk.client.plan.add(other.id, "Paint the fence", assignee=ada)
    for place, word in [(desk, "walnut"), (other, "quince")]:
        place.tell(ada, f'[[run echo {word} | tee notes > "$MONAD_RUNTIME_WORKSPACE/own"]]')

    recall = "[[recall {}]]".format
    for place, known, foreign in [
        (desk, ("walnut", "kettle"), ("quince", "fence")),
        (other, ("quince", "fence"), ("walnut", "kettle")),
    ]:
        assert [place.ask(ada, recall(word)) for word in known] == ["remembered"] * 2
        assert [place.ask(ada, recall(word)) for word in foreign] == ["unknown"] * 2
        own = place.folder / "runtime" / place.id / ada / "own"
        assert (place.cwd / "notes").read_text() == own.read_text() == f"{known[0]}\n"
    desk.tell(ada, f"[[run cat {other.cwd}/notes > taken; echo x > {other.cwd}/notes]]")
    assert (desk.cwd / "taken").read_text() == ""
    assert (other.cwd / "notes").read_text() == "quince\n"

    running = other.live()
    assert desk.stop(ada) == [desk.launch_of(ada).runtime.id]
    assert (desk.live(), other.live()) == ([], running)


def test_a_member_is_launched_and_stopped_only_through_a_session_that_it_is_in(desk):
    ada = desk.add("ada")
    running = desk.resume(ada).launch.runtime
    for elsewhere in (desk.beside(), Desk(desk.api, desk.client)):
        for operation in (elsewhere.resume, elsewhere.fresh, elsewhere.stop):
            with pytest.raises(NotFound):
                operation(ada)
        misplaced = running.model_copy(update={"session_id": elsewhere.id})
        with pytest.raises(NotFound):
            desk.launches.take_control(misplaced, "stranger")
        assert elsewhere.live() == []
    assert desk.live() == [running.id]
