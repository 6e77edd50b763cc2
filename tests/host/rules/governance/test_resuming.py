"""Resume, on the real programs where it matters what the model gets."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

import meshkit as mk
from meshkit.client import Conflict
from tests.host.rules.governance.launching import real_providers

pytestmark = pytest.mark.timeout(400)


@real_providers
def test_resume_reopens_only_its_own_sessions_conversation_and_never_a_second_process(
    desk, provider, scripted_model
):
    ada = desk.enrol("ada", provider, scripted_model)
    other = desk.beside(ada)
    first = desk.resume(ada)
    assert (first.outcome, first.message) == ("initial", "Starting initial conversation")
    assert scripted_model.requests == []
    desk.tell(ada, "The word here is walnut")
    other.tell(ada, "The word here is quince")

    again = desk.resume(ada)
    assert (again.outcome, again.mesh_session_id) == ("already-active", first.mesh_session_id)
    assert again.launch.runtime.pid == first.launch.runtime.pid
    assert again.launch.controller is None

    desk.stop(ada)
    assert desk.resume(ada).outcome == "resumed"
    sent = desk.sent_with(scripted_model, ada, "Which word was it")
    assert ("walnut" in sent, "quince" in sent) == (True, False)


@real_providers
def test_a_missing_or_damaged_conversation_is_an_error_and_never_a_new_one(
    desk, provider, scripted_model
):
    ada = desk.enrol("ada", provider, scripted_model)
    desk.tell(ada, "The word here is walnut")
    desk.stop(ada)
    runtime, asked = desk.launch_of(ada).runtime, len(scripted_model.requests)
    (file,) = (desk.folder / "runtime").rglob(f"*{runtime.provider_session_ref}.jsonl")
    kept = file.read_bytes()

    for harm in (file.unlink, file.touch, lambda: file.write_bytes(b"\xff\x00 no records\n")):
        harm()
        with pytest.raises(mk.ConversationNotFound, match=r"missing or damaged.*Fresh"):
            desk.resume(ada)
    assert "missing or damaged" in desk.ask(ada, "Are you there")
    assert (desk.live(), len(scripted_model.requests)) == ([], asked)

    file.write_bytes(kept)
    assert desk.resume(ada).mesh_session_id == runtime.id
    assert "walnut" in desk.sent_with(scripted_model, ada, "Which word was it")


def test_codex_gets_a_changed_soul_with_the_first_turn_after_resume(desk, scripted_model):
    ada = desk.enrol("ada", "codex", scripted_model, instructions="Answer in Welsh.")
    assert "Answer in Welsh." in desk.sent_with(scripted_model, ada, "First")
    desk.set_soul("ada", "Answer in Breton.")
    desk.stop(ada)
    assert desk.resume(ada).launch.mismatch is None

    desk.tell(ada, "Second")
    items = scripted_model.requests[-1]["body"]["input"]
    *_, latest = (str(item) for item in items if item.get("role") == "developer")
    assert "replace any that you were given before" in latest
    assert "Answer in Breton." in latest
    assert "Welsh" not in latest
    desk.tell(ada, "Third")
    assert str(scripted_model.requests[-1]["body"]).count("Answer in Breton.") == 1


def test_a_conversation_is_established_by_its_first_turn(desk):
    ada = desk.add("ada")
    for _ in range(2):
        assert desk.resume(ada).outcome == "initial"
        desk.stop(ada)
    desk.tell(ada, "Hello")
    desk.stop(ada)
    assert desk.resume(ada).outcome == "resumed"


def test_a_conversation_is_not_carried_to_another_provider_but_by_fresh(desk):
    ada = desk.add("ada")
    desk.tell(ada, "Hello")
    desk.stop(ada)
    desk.api.add_agent("ada", "puppet")
    with pytest.raises(Conflict, match=r"no longer runs demo.*Fresh"):
        desk.resume(ada)
    assert desk.fresh(ada).launch.runtime.provider == "puppet"


@pytest.mark.slow
def test_twenty_launches_at_once_give_one_runtime(desk):
    ada = desk.add("ada")
    for started in ("initial", "resumed"):
        with ThreadPoolExecutor(20) as pool:
            results = list(pool.map(desk.resume, [ada] * 20))
        assert Counter(one.outcome for one in results) == {started: 1, "already-active": 19}
        assert {one.mesh_session_id for one in results} == {r["id"] for r in desk.runtimes()}
        assert len(desk.runtimes()) == 1
        desk.tell(ada, "Hello")
        desk.stop(ada)
    assert desk.sql("SELECT count(*) FROM runtime_epochs") == [(2,)]


@pytest.mark.slow
def test_each_additional_runtime_has_its_own_conversation_and_folder_and_no_deliveries(desk):
    ada = desk.add("ada")
    desk.tell(ada, "The word here is walnut")
    with pytest.raises(Conflict, match="concurrency is 1"):
        desk.launches.additional(desk.id, ada)
    desk.launches.set_concurrency(desk.id, ada, 3)

    def try_one(_):
        try:
            return desk.launches.additional(desk.id, ada).launch
        except Conflict:
            return None

    with ThreadPoolExecutor(6) as pool:
        extras = list(filter(None, pool.map(try_one, range(6))))
    assert [(extra.operation, extra.current) for extra in extras] == [("additional", False)] * 2
    mark = '[[run touch "$MONAD_RUNTIME_WORKSPACE/mark"]]'
    desk.tell(ada, mark)
    for extra in extras:
        with desk.client.connect(extra.runtime) as agent:
            assert agent.send(f"{mark} [[recall walnut]]").wait().text == "unknown"
        assert len(desk.client.runtimes.inputs(extra.runtime).inputs) == 1
    assert len(list((desk.folder / "runtime").rglob("mark"))) == 3
    assert len(desk.stop(ada)) == 3
    assert desk.live() == []
