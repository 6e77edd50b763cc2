"""`meshkit agent`, for what an agent is told."""

import json
import os
from pathlib import Path

import pytest

from tests.host.rules.governance.launching import command, open_desk

SKILL = "---\nname: tea\ndescription: >\n  Brewing\n  green tea\n---\nRead steps/first.md\n"


@pytest.fixture
def desk(tmp_path, monkeypatch):
    with open_desk(tmp_path, monkeypatch) as desk:
        yield desk


@pytest.fixture
def agent(desk, capfd):
    return lambda line, code=0: command(capfd, f"agent {line}", code)


@pytest.fixture
def skill():
    (folder := Path("tea/steps")).mkdir(parents=True)
    (folder / "first.md").write_text("Boil.")
    Path("tea/SKILL.md").write_text(SKILL)
    return Path("tea")


def test_an_agent_is_defined_with_instructions_skills_and_a_ceiling(desk, agent, skill):
    Path("house.md").write_text("Use tabs.")
    (skill / ".env").write_text("KEY=secret")
    assert "meshkit agent skill set" in agent("add ada --provider demo --skill tea", code=2)
    agent("instructions set house house.md")
    stored = json.loads(agent("skill set tea tea --json"))["content"]
    assert stored["description"] == "Brewing green tea"
    assert stored["files"] == {"SKILL.md": SKILL, "steps/first.md": "Boil."}

    options = "--instructions house --skill tea --ceiling viewer --ceiling session.post"
    ceiling = json.loads(agent(f"add ada --provider demo {options} --json"))["ceiling"]
    assert {"session.read", "session.post", "files.write"} & {*ceiling} == {
        "session.read",
        "session.post",
    }
    assert "house" in agent("show ada")
    assert "no permission 'wrte'" in agent("edit ada --ceiling wrte", code=2)
    assert "'ada' uses this" in agent("skill remove tea", code=1)
    edited = json.loads(agent("edit ada --unset skill --unset ceiling --json"))
    assert edited.keys() & {"sharedInstructions", "skills", "ceiling"} == {"sharedInstructions"}
    agent("skill remove tea")
    assert agent("skill list") == ""


def test_a_change_is_proposed_read_approved_and_undone(desk, agent):
    def soul():
        return desk.client.agents.get("ada").adapter_settings.instructions

    Path("old.md").write_text("Answer in Welsh.")
    Path("new.md").write_text("Answer in\u200b Breton.")
    agent("add ada --provider demo --soul old.md")
    assert "can be proposed" in agent("edit ada --soul new.md --model x --propose", code=2)
    assert agent("edit ada --soul new.md --propose") == "Revision 2 of the agent ada is proposed\n"
    assert "-Answer in Welsh.\n+Answer in\\u200b Breton.\n" in agent("diff ada 2")
    assert "Welsh" in soul()
    agent("approve ada 2")
    assert "Breton" in soul()
    agent("restore ada 1")
    assert "Welsh" in soul()
    agent("edit ada --unset soul --propose")
    agent("reject ada 4")
    states = [line.split()[2] for line in agent("revisions ada").splitlines()[1:]]
    assert states == ["approved", "approved", "current", "rejected"]


def test_a_skills_folder_is_refused_unless_it_is_plain_text(desk, agent, skill):
    Path("secret").write_text("KEY=secret")
    odd = skill / "steps" / "second"
    for spoil, complaint in [
        (lambda: odd.symlink_to(Path("secret").absolute()), "is a link"),
        (lambda: odd.symlink_to(Path.cwd()), "is a link"),
        (lambda: os.mkfifo(odd), "special file"),
        (lambda: odd.write_bytes(b"caf\xe9"), "not UTF-8"),
        (lambda: odd.write_text("x" * 1_000_001), "at most"),
        (lambda: (skill / "SKILL.md").write_text("---\n: [\n---\n"), "--description"),
    ]:
        spoil()
        assert complaint in agent("skill set tea tea", code=2)
        odd.unlink(missing_ok=True)
    assert desk.client.definitions.list() == []


def test_a_note_goes_to_nobody_unless_it_is_designated(desk, agent):
    ada = desk.add("ada")
    Path("note.md").write_text("Use metric units.")
    assert "goes to nobody" in agent("personal set diary note.md")
    assert "goes to every member" in agent("personal set units note.md --preference")
    assert "ada in shop/work" in agent("personal set aside note.md --for shop/work --agent ada")
    assert desk.resume(ada).launch.personal_notes == ["aside", "units"]
    assert "  Use metric units.\n" in agent("personal show diary")
    agent("personal remove diary")
    assert [line.split()[0] for line in agent("personal list").splitlines()] == [
        "NAME",
        "aside",
        "units",
    ]
