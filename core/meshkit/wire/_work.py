"""Missions, tasks and decisions. A task is a todo of the Plan, with all that governs it."""

from typing import Annotated, Literal

from pydantic import Field

from meshkit.wire._access import AccessRequest
from meshkit.wire._base import Label, Maybe, Model, id_pattern
from meshkit.wire._plan import Assignee, TodoText, Version

TaskStatus = Literal[
    "pending", "in_progress", "in_review", "at_checkpoint", "completed", "cancelled"
]
Move = Literal["start", "stop", "finish", "cancel", "reopen"]
MissionStatus = Literal["proposed", "approved", "declined", "completed", "cancelled"]
DecisionStatus = Literal["proposed", "approved", "declined"]

TaskId = Annotated[str, Field(pattern=id_pattern("todo"))]
MissionId = Annotated[str, Field(pattern=id_pattern("msn"))]
TaskIds = Annotated[list[TaskId], Field(max_length=100)]
Statement = Annotated[str, Field(pattern=r"\S", max_length=4096)]
WorkTitle = Annotated[str, Field(pattern=r"\S", max_length=200)]
Criteria = Annotated[
    list[Annotated[str, Field(pattern=r"\S", max_length=1000)]], Field(max_length=20)
]


class Assignment(Model):
    id: str
    task_id: str
    member_id: str
    assigned_by: str
    authorization: str
    set_aside: bool
    """It is still the member's, but no action comes under it until the task is started."""
    created_at: str
    ended_at: Maybe[str] = None
    end_reason: Maybe[str] = None


class Pause(Model):
    reason: str
    by: str
    at: str
    actions: list[str]
    """Those that were under way."""


class Blocker(Model):
    kind: Literal["paused", "uncertain", "prerequisite", "mission"]
    id: str
    """The paused or unfinished task, the uncertain action, or the mission that isn't approved."""
    message: str


class Task(Model):
    id: str
    session_id: str
    text: str
    status: TaskStatus
    version: int
    mission_id: Maybe[str] = None
    criteria: list[str]
    depends_on: list[str]
    review: bool
    """It is completed only once somebody who didn't work on it accepts it."""
    checkpoint: bool
    """It is completed only once an owner accepts it."""
    assignee_id: Maybe[str] = None
    """With no `assignment`, this is only a proposal."""
    assignment: Maybe[Assignment] = None
    submitted_by: Maybe[str] = None
    """Who last handed it in, and so may not review it."""
    recorded_from: Maybe[str] = None
    """The message or input that the host recorded it from."""
    pause: Maybe[Pause] = None
    blockers: list[Blocker]
    """While it has any, nobody may work under it."""
    created_at: str
    updated_at: str


class TaskEvidence(Model):
    id: str
    text: str
    actions: list[str]
    attachments: list[str]
    by: str
    verified: bool
    """Whether a reviewer or an owner has accepted the task on it."""
    created_at: str


class Verdict(Model):
    stage: Literal["review", "checkpoint"]
    accepted: bool
    reason: str
    criteria: list[str]
    evidence_ids: list[str]
    by: str
    authorization: str
    created_at: str


class TaskHistory(Model):
    """Each list is oldest first."""

    task: Task
    assignments: list[Assignment]
    evidence: list[TaskEvidence]
    verdicts: list[Verdict]


class TaskReply(Model):
    task: Task
    request: Maybe[AccessRequest] = None
    """The assignment went beyond the caller's delegation, and waits for the operator."""


class MissionPatch(Model):
    title: Maybe[WorkTitle] = None
    goal: Maybe[Statement] = None
    criteria: Maybe[Criteria] = None
    owner_id: Maybe[Label] = None


class Proposal(Model):
    """A change to an approved mission, which waits for an owner."""

    patch: MissionPatch
    affects: Maybe[list[str]] = None
    reason: Maybe[str] = None
    by: str


class Mission(Model):
    id: str
    project_id: str
    session_id: Maybe[str] = None
    """A project's own mission has none."""
    parent_id: Maybe[str] = None
    title: str
    goal: Maybe[str] = None
    criteria: list[str]
    owner_id: str
    status: MissionStatus
    proposal: Maybe[Proposal] = None
    version: int
    created_at: str
    updated_at: str


class MissionReply(Model):
    mission: Mission
    paused: list[str] = Field(default_factory=list)
    """The tasks that this paused."""


class Decision(Model):
    id: str
    project_id: str
    session_id: Maybe[str] = None
    mission_id: Maybe[str] = None
    task_id: Maybe[str] = None
    text: str
    deviation: bool
    affects: list[str]
    status: DecisionStatus
    by: str
    answered_by: Maybe[str] = None
    reason: Maybe[str] = None
    created_at: str


class DecisionReply(Model):
    decision: Decision


class Work(Model):
    """Oldest first. A session's includes its project's own missions and decisions."""

    missions: list[Mission]
    tasks: list[Task]
    decisions: list[Decision]


class NewTask(Model):
    text: TodoText
    assignee_id: Maybe[Assignee] = None
    mission_id: Maybe[MissionId] = None
    criteria: Criteria = Field(default_factory=list)
    depends_on: TaskIds = Field(default_factory=list)
    review: bool = False
    checkpoint: bool = False


class TaskPatch(Model):
    """A list replaces the one before. A null `missionId` clears it."""

    text: Maybe[TodoText] = None
    mission_id: MissionId | None = None
    criteria: Maybe[Criteria] = None
    depends_on: Maybe[TaskIds] = None
    review: Maybe[bool] = None
    checkpoint: Maybe[bool] = None


class Versioned(Model):
    expected_version: Version


class TaskChange(Versioned):
    patch: TaskPatch


class Assigning(Versioned):
    assignee_id: Assignee | None = None
    """None ends the assignment."""


class Moving(Versioned):
    move: Move
    evidence: Maybe[Statement] = None
    """What was checked, and what that showed."""


class NewEvidence(Versioned):
    text: Statement
    actions: Annotated[list[Label], Field(max_length=20)] = Field(default_factory=list)
    """Ids from the session's audit."""
    attachments: Annotated[list[Label], Field(max_length=20)] = Field(default_factory=list)


class Judgement(Versioned):
    accept: bool
    reason: Statement


class Reconciliation(Versioned):
    reason: Statement
    """Why the task, as it now stands, fits the changed plan."""


class NewMission(Model):
    title: WorkTitle
    goal: Maybe[Statement] = None
    criteria: Criteria = Field(default_factory=list)
    parent_id: Maybe[MissionId] = None
    """One of the project's own missions."""
    owner_id: Maybe[Label] = None
    """A member or a token of the project. The default is the caller."""


class MissionChange(Versioned):
    patch: MissionPatch
    affects: Maybe[TaskIds] = None
    """The tasks to pause. The default is all of the mission's that are unfinished."""
    reason: Maybe[Statement] = None


class Answer(Model):
    approve: bool
    reason: Maybe[Statement] = None


class MissionAnswer(Answer, Versioned):
    pass


class MissionClosing(Versioned):
    status: Literal["completed", "cancelled"]


class NewDecision(Model):
    text: Statement
    mission_id: Maybe[MissionId] = None
    task_id: Maybe[TaskId] = None
    deviation: bool = False
    """It goes beyond the approved plan, or destroys something, so only an owner can approve it."""
    affects: TaskIds = Field(default_factory=list)
    """The tasks that its approval pauses. With any, it is a deviation."""
