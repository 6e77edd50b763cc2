"""A change to what shapes an agent shows as a notice, and reaches only later launches."""

import json
from pathlib import Path

import pytest

from meshkit.client import AgentDefinition, SharedInstructions, Skill
from tests.host.rules.governance.launching import command, real_providers

pytestmark = pytest.mark.timeout(400)


@real_providers
def test_a_changed_soul_shows_in_both_sessions_and_reaches_only_the_one_that_is_relaunched(
    desk, provider, scripted_model
):
    ada = desk.enrol("ada", provider, scripted_model, instructions="Answer in Welsh.")
    other = desk.beside(ada)
    launched = [place.resume(ada).launch for place in (desk, other)]
    task = desk.client.plan.add(desk.id, "Mend the kettle", assignee=ada)
    desk.tell(ada, "Begin")
    desk.client.plan.update(task, status="in_progress")
    assert desk.launch_of(ada).mismatch is None

    desk.set_soul("ada", "Answer in Breton.")
    for place, before in zip((desk, other), launched, strict=True):
        now = place.launch_of(ada)
        assert now.mismatch.changed == ["soul"]
        assert "Fresh is recommended" in now.mismatch.message
        assert (now.fingerprint, now.revisions) == (before.fingerprint, before.revisions)
        assert Path(now.inputs_folder, "SOUL.md").read_text() == "Answer in Welsh."

    def languages(place):
        sent = place.sent_with(scripted_model, ada, "Which language")
        return [name for name in ("Welsh", "Breton") if f"Answer in {name}." in sent]

    renewed = other.fresh(ada).launch
    assert (renewed.mismatch, renewed.revisions[0].number) == (None, 2)
    assert renewed.fingerprint == desk.launch_of(ada).mismatch.current_fingerprint
    assert (languages(desk), languages(other)) == (["Welsh"], ["Breton"])

    desk.stop(ada)
    assert desk.resume(ada).launch.fingerprint == renewed.fingerprint
    assert languages(desk) == ["Breton"]


def test_every_interface_gives_the_same_notice(desk, capfd):
    ada = desk.add("ada")
    runtime = desk.resume(ada).launch.runtime
    desk.set_soul("ada", "Answer in Breton.")
    notice = desk.runtime(ada).get("/launch")["mismatch"]
    assert desk.launches.check(runtime).mismatch.model_dump() == notice
    assert desk.resume(ada).launch.mismatch.model_dump() == notice
    assert (
        json.loads(command(capfd, "status shop/work --json"))["launches"][0]["mismatch"] == notice
    )
    assert command(capfd, "status shop/work").count(notice["message"]) == 1


def test_notices_cover_each_shared_input_block_nothing_and_change_nothing_when_asked(desk):
    client, ada = desk.client, desk.add("ada")

    def define(text):
        client.definitions.revise("house", SharedInstructions(text=text))

    def teach(text, **options):
        skill = Skill(description="Brewing", files={"SKILL.md": "Read steps.md", "steps.md": text})
        client.definitions.revise("tea", skill, **options)

    def edit(settings=(), **fields):
        agent = client.agents.get("ada")
        own = agent.adapter_settings.model_copy(update=dict(settings))
        client.agents.save(agent.model_copy(update={"adapter_settings": own, **fields}))

    define("Use tabs.")
    teach("Boil.")
    client.definitions.revise("ada", AgentDefinition(shared_instructions=["house"], skills=["tea"]))
    launched = desk.resume(ada).launch

    edit(env={"API_KEY": "rotated"})
    teach("Only proposed.", approve=False)
    client.definitions.revise("unused", SharedInstructions(text="For others."))
    client.personal_notes.put("journal", "For nobody.")
    desk.tell(ada, "[[run touch progress]]")
    assert desk.launch_of(ada).mismatch is None

    changes = {
        "soul": lambda: edit({"instructions": "Be brief."}),
        "instructions": lambda: define("Use spaces."),
        "skills": lambda: teach("Simmer."),
        "settings": lambda: edit({"model": "larger"}),
        "role": lambda: client.members.set_role(desk.project, ada, "reviewer"),
        "personal": lambda: client.personal_notes.put("tone", "No emoji.", preference=True),
    }
    for count, change in enumerate(changes.values(), 1):
        change()
        assert desk.launch_of(ada).mismatch.changed == list(changes)[:count]

    recorded, notice = desk.records(), desk.launch_of(ada).mismatch
    assert desk.launches.check(launched.runtime).mismatch == notice
    assert desk.records() == recorded
    desk.tell(ada, '[[run cp "$MONAD_LAUNCH_INPUTS/skills/tea/steps.md" seen]]')
    assert (desk.cwd / "seen").read_text() == "Boil."
    assert (desk.ask(ada, "[[recall tabs]]"), desk.ask(ada, "[[recall spaces]]")) == (
        "remembered",
        "unknown",
    )
    after = desk.launch_of(ada)
    assert (after.runtime.pid, after.mismatch.id) == (launched.runtime.pid, notice.id)


def test_undoing_a_change_ends_its_notice(desk):
    ada = desk.add("ada", agent={"instructions": "Answer in Welsh."})
    desk.resume(ada)
    desk.set_soul("ada", "Answer in Breton.")
    assert desk.set_soul("ada", "Answer in Welsh.").number == 3
    assert desk.launch_of(ada).mismatch is None
