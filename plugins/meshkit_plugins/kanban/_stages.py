"""The stages, and what each asks of a task's host."""

import json
from pathlib import Path
from typing import Literal, get_args

Stage = Literal["product_design", "tech_design", "implementation", "verify", "completed"]
STAGES: tuple[Stage, ...] = get_args(Stage)
DOCUMENTS: dict[Stage, str] = {
    "product_design": "product-design.md",
    "tech_design": "tech-design.md",
}
_WORK: dict[Stage, str] = {
    "product_design": "Say who it is for, what it must do, and how to tell that it is done.",
    "tech_design": "Work out how to build what the product design asks for, and how to test it.",
    "implementation": "Build what the two designs describe, with its tests.",
    "verify": "Check the work against the two designs, and report what passes and what doesn't.",
}


def stage_after(stage: Stage) -> Stage | None:
    return None if stage == "completed" else STAGES[STAGES.index(stage) + 1]


def is_before(stage: Stage, other: Stage) -> bool:
    return STAGES.index(stage) < STAGES.index(other)


def documents_folder(session_workspace: Path, task_id: str) -> Path:
    return session_workspace / "docs" / "kanban" / task_id


def brief(title: str, stage: Stage, folder: Path) -> str:
    """The message that starts a stage's run."""
    lines = [
        f"You host the task {json.dumps(title, ensure_ascii=False)}.",
        f"Do its stage {stage}, and no later one. {_WORK[stage]}",
        f"Its documents are in {folder}.",
    ]
    if name := DOCUMENTS.get(stage):
        lines.append(
            f"Write {folder / name}, and publish that very file as an attachment with "
            "project_post. Only your own attachment from that path lets the task move on."
        )
    return "\n".join(lines)
