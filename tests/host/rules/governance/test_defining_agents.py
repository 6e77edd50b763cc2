"""Revisions of definitions, and paths that try to leave their folder."""

import json
from pathlib import Path

import pytest

import meshkit as mk
from meshkit.client import AgentDefinition, Conflict, NotFound, SharedInstructions, Skill
from tests.host.hosting import refusal

ESCAPES = [
    "../out",
    "a/../../out",
    "/out",
    "a//b",
    "a/",
    ".",
    "..\\out",
    "a\0b",
    "SKILL.md/inside",
    "skill.MD",
    "\U0001f375" * 100,
    "\ud800",
]


def test_a_launch_gets_only_an_approved_revision(desk):
    ada, definitions = desk.add("ada"), desk.client.definitions
    welsh, breton = (
        definitions.revise("ada", AgentDefinition(soul=soul), approve=False)
        for soul in ("Welsh", "Breton")
    )
    assert desk.ask(ada, "[[recall Welsh]]") == "unknown"

    definitions.approve("agent", "ada", welsh.number)
    with pytest.raises(Conflict, match="would undo"):
        definitions.approve("agent", "ada", breton.number)
    with pytest.raises(Conflict, match="would undo"):
        definitions.revise("ada", AgentDefinition(soul="Manx"), based_on=1)
    definitions.reject("agent", "ada", breton.number)
    with pytest.raises(Conflict, match="rejected already"):
        definitions.approve("agent", "ada", breton.number)

    assert desk.fresh(ada).launch.revisions[0].number == welsh.number
    assert desk.ask(ada, "[[recall Welsh]]") == "remembered"
    assert desk.client.agents.get("ada").adapter_settings.instructions == "Welsh"


def test_a_lower_ceiling_holds_at_once(desk):
    ada = desk.add("ada")
    desk.tell(ada, "[[run touch before]]")
    desk.client.definitions.revise("ada", AgentDefinition(ceiling=["session.read", "session.post"]))
    desk.tell(ada, "[[run touch after]]")
    assert [(desk.cwd / name).exists() for name in ("before", "after")] == [True, False]


def test_an_agent_names_only_what_is_approved_and_that_cannot_be_removed(desk):
    desk.add("ada")
    definitions, using = desk.client.definitions, AgentDefinition(shared_instructions=["house"])
    definitions.revise("house", SharedInstructions(text="Use tabs."), approve=False)
    with pytest.raises(mk.InvalidOption, match="no approved revision"):
        definitions.revise("ada", using)
    definitions.approve("instructions", "house", 1)
    definitions.revise("ada", using)
    with pytest.raises(Conflict, match="'ada' uses this"):
        definitions.remove("instructions", "house")

    definitions.revise("ada", AgentDefinition())
    definitions.remove("instructions", "house")
    with pytest.raises(NotFound):
        definitions.get("instructions", "house")
    assert definitions.get("instructions", "house", 1).content.text == "Use tabs."


def test_each_launch_has_a_copy_that_it_cannot_change_and_that_no_colleague_sees(desk):
    ada, bob = (desk.enrol(name, "demo", None) for name in ("ada", "bob"))
    files = {"SKILL.md": "Run bin/brew", "bin/brew": "#!/bin/sh\necho brewed"}
    desk.client.definitions.revise("tea", Skill(description="Steeping leaves", files=files))
    desk.client.definitions.revise("ada", AgentDefinition(soul="Be brief.", skills=["tea"]))
    folder = Path(desk.resume(ada).launch.inputs_folder)

    assert desk.ask(ada, "[[recall Steeping leaves]]") == "remembered"
    desk.tell(ada, f"[[run {folder}/skills/tea/bin/brew > tea]]")
    desk.tell(ada, f"[[run cd {folder}; chmod u+w SOUL.md; echo x > SOUL.md; touch new]]")
    assert (desk.cwd / "tea").read_text() == "brewed\n"
    desk.tell(bob, f"[[run cat {folder}/SOUL.md > seen]]")
    assert (desk.cwd / "seen").read_text() == ""
    assert sorted(path.name for path in folder.iterdir()) == ["SOUL.md", "skills"]
    assert (folder / "SOUL.md").read_text() == "Be brief."
    assert desk.fresh(ada).launch.inputs_folder != str(folder)


def test_a_skill_that_could_not_be_copied_into_its_own_folder_is_refused(desk):
    for files in [*({path: "x"} for path in ESCAPES), {"text": "\ud800"}]:
        content = {"kind": "skill", "description": "x", "files": {"SKILL.md": "x", **files}}
        reply = desk.api.post(
            "/v1/definitions/skill/tea/revisions",
            content=json.dumps({"content": content}),
            headers={"content-type": "application/json"},
        )
        assert refusal(reply) == (400, "VALIDATION"), files
    assert desk.client.definitions.list() == []


def test_a_name_that_is_a_path_is_refused(desk):
    client = desk.client
    desk.add("ada")
    for name in ("..", "../out", "/out", "a/b", "a\\b", "a\0b", "tea\n", ".hidden", "x" * 65):
        with pytest.raises((mk.InvalidOption, NotFound)):
            client.definitions.revise(name, Skill(description="x", files={"SKILL.md": "x"}))
        with pytest.raises((mk.InvalidOption, NotFound)):
            client.definitions.revise(name, SharedInstructions(text="x"))
        with pytest.raises((mk.InvalidOption, NotFound)):
            client.personal_notes.put(name, "x", preference=True)
        for field in ("skills", "sharedInstructions"):
            body = {"content": {"kind": "agent", field: [name]}}
            reply = desk.api.post("/v1/definitions/agent/ada/revisions", json=body)
            assert refusal(reply) == (400, "VALIDATION")
    assert [(one.name, one.number) for one in client.definitions.list()] == [("ada", 1)]
    assert client.personal_notes.list() == []
