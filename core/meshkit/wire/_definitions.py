"""What agents are told and may do, in revisions, and the user's personal notes."""

from pathlib import PurePosixPath
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from meshkit.wire._agents import AgentName, DefinitionNames
from meshkit.wire._base import NO_NUL, Label, Maybe, Model, PermissionNames, SessionId, id_pattern

DefinitionKind = Literal["agent", "instructions", "skill"]
RevisionState = Literal["proposed", "approved", "rejected"]
MAX_SKILL_FILES = 200
MAX_SKILL_CHARACTERS = 1_000_000
SKILL_FILE = "SKILL.md"
_MAX_PATH_BYTES = 200
_Text = Annotated[str, Field(pattern=NO_NUL, min_length=1, max_length=100_000)]
_SkillPath = Annotated[str, Field(pattern=r"^[^\\\x00-\x1f]+$", max_length=_MAX_PATH_BYTES)]
_SkillText = Annotated[str, Field(pattern=NO_NUL)]


class AgentDefinition(Model):
    """The part of an agent that is kept in revisions. The agent shows the approved one."""

    kind: Literal["agent"] = "agent"
    soul: Maybe[Annotated[str, Field(pattern=NO_NUL)]] = None
    """The agent's `adapterSettings.instructions`."""
    shared_instructions: Maybe[DefinitionNames] = None
    skills: Maybe[DefinitionNames] = None
    ceiling: Maybe[PermissionNames] = None


class SharedInstructions(Model):
    kind: Literal["instructions"] = "instructions"
    text: _Text


class Skill(Model):
    """A folder of text files. An agent is told its description, and reads the rest at need."""

    kind: Literal["skill"] = "skill"
    description: Annotated[str, Field(pattern=NO_NUL, min_length=1, max_length=1024)]
    files: Annotated[dict[_SkillPath, _SkillText], Field(max_length=MAX_SKILL_FILES)]

    @model_validator(mode="after")
    def _is_a_folder(self) -> Self:
        if SKILL_FILE not in self.files:
            raise ValueError(f"a skill needs a {SKILL_FILE}")
        if sum(map(len, self.files.values())) > MAX_SKILL_CHARACTERS:
            raise ValueError(f"a skill has at most {MAX_SKILL_CHARACTERS:,} characters")
        # Some file systems ignore case.
        if len(folded := {name.casefold() for name in self.files}) < len(self.files):
            raise ValueError("two of its paths differ only in case")
        for name in self.files:
            if {"", ".", ".."} & set(name.split("/")):
                raise ValueError(f"{name!r} must be a plain path inside the skill's folder")
            if len(name.encode()) > _MAX_PATH_BYTES:
                raise ValueError(f"a path has at most {_MAX_PATH_BYTES} bytes")
            if any(str(folder) in folded for folder in PurePosixPath(name.casefold()).parents):
                raise ValueError(f"{name!r} is inside a file")
        return self


Content = Annotated[AgentDefinition | SharedInstructions | Skill, Field(discriminator="kind")]


class NewRevision(Model):
    content: Content
    approve: bool = True
    """If false, it is only proposed, and no launch gets it until somebody approves it."""
    based_on: Maybe[int] = None
    """The revision that was edited, or 0 for none. If that is no longer current, it is refused."""


class RevisionRef(Model):
    kind: DefinitionKind
    name: str
    number: int


class Revision(RevisionRef):
    state: RevisionState
    current: bool
    """Whether it is the one that launches get."""
    based_on: int
    sha256: str
    author: str
    created_at: str
    decided_by: Maybe[str] = None
    decided_at: Maybe[str] = None
    removal: bool = False
    """It has no content, and records that the definition was removed."""
    content: Maybe[Content] = None
    """Left out of lists."""


class RevisionList(Model):
    revisions: list[Revision]


class Audience(Model):
    """The members of one project, or only those of one session or agent there."""

    project_id: Annotated[str, Field(pattern=id_pattern("prj"))]
    session_id: Maybe[SessionId] = None
    agent_name: Maybe[AgentName] = None


class NoteBody(Model):
    text: Annotated[str, Field(pattern=NO_NUL, min_length=1, max_length=20_000)]
    preference: bool = False
    """Designates it a general preference, which every member gets."""
    audiences: list[Audience] = Field(default_factory=list, max_length=100)
    """Who else may have it. By default, nobody."""


class PersonalNote(NoteBody):
    name: Label
    updated_at: str


class PersonalNoteList(Model):
    notes: list[PersonalNote]
