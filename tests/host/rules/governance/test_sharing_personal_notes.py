import pytest

import meshkit as mk
from meshkit.client import Audience
from tests.host.rules.governance.launching import Desk


@pytest.mark.slow
def test_a_journal_is_absent_from_a_coding_launch_and_a_designated_preference_is_there(
    desk, scripted_model
):
    journal, notes = Desk(desk.api, desk.client), desk.client.personal_notes
    notes.put("tone", "Use metric units.", preference=True)
    notes.put("journal", "I dreamt of herons.", audiences=[Audience(project_id=journal.project)])
    notes.put("health", "My knee aches.")
    ada = desk.enrol("ada", "pi", scripted_model)
    diarist = journal.client.members.add(journal.id, "ada").member.id
    at_home = journal.sent_with(scripted_model, diarist, "Good evening")
    search = f"grep -rhsE 'metric unit[s]|heron[s]|kne[e] ' {desk.api.home} > found"
    at_work = desk.sent_with(scripted_model, ada, f"[[run {search}]]")

    def has(text):
        return [word for word in ("metric units", "herons", "knee aches") if word in text]

    assert has(at_home) == ["metric units", "herons"]
    assert has(at_work) == has((desk.cwd / "found").read_text()) == ["metric units"]
    assert desk.launch_of(ada).personal_notes == ["tone"]
    assert has(desk.all_that_is_stored()) == []


@pytest.mark.slow
def test_a_note_reaches_only_the_session_and_agent_that_it_is_authorized_for(desk):
    ada, bob = desk.add("ada"), desk.add("bob")
    other = desk.beside(ada)
    only = Audience(project_id=desk.project, session_id=desk.id, agent_name="ada")
    desk.client.personal_notes.put("journal", "I dreamt of herons.", audiences=[only])
    asked = [(desk, ada), (desk, bob), (other, ada)]
    answers = [place.ask(member, "[[recall herons]]") for place, member in asked]
    assert answers == ["remembered", "unknown", "unknown"]

    desk.client.personal_notes.remove("journal")
    assert desk.launch_of(ada).mismatch.changed == ["personal"]
    desk.fresh(ada)
    assert desk.ask(ada, "[[recall herons]]") == "unknown"


def test_an_audience_cannot_name_another_projects_session(desk):
    crossed = Audience(project_id=desk.project, session_id=Desk(desk.api, desk.client).id)
    with pytest.raises(mk.InvalidOption, match="not in the project"):
        desk.client.personal_notes.put("journal", "Private", audiences=[crossed])
    assert desk.client.personal_notes.list() == []
