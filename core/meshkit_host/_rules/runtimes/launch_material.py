"""What a launch is given of its agent's definition, the fingerprint of that, and its own copy."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from meshkit import LaunchError
from meshkit.wire import SKILL_FILE, Model, Part, Profile, RevisionRef, SharedInstructions, Skill
from meshkit_host._rules.agents.options import approval_mode, settings_of
from meshkit_host._rules.agents.revisions import (
    definition_of,
    digest,
    find_current,
    get_revision,
    named_by,
)
from meshkit_host._store.database import Transaction

FOLDER_VARIABLE = "MONAD_LAUNCH_INPUTS"
_NOT_SETTINGS = {"instructions", "approvals", "mcp_servers"}


class Inputs(Model):
    revisions: list[RevisionRef]
    shared: dict[str, str]
    """Shared instructions, by name."""
    skills: dict[str, str]
    """Descriptions, by name."""
    personal: dict[str, str]
    parts: dict[Part, str]
    """A digest of each part. The same content gives the same, in whichever revision."""

    @property
    def fingerprint(self) -> str:
        return digest(self.parts)

    def paragraphs(self, folder: Path) -> Iterator[str]:
        """Return the paragraphs that follow the soul in a launch's instructions."""
        yield from self.shared.values()
        if self.skills:
            listed = (
                f"- {name}: {' '.join(gist.split())} ({folder / 'skills' / name / SKILL_FILE})"
                for name, gist in self.skills.items()
            )
            heading = "You have these skills. When one fits the work, read its file and follow it."
            yield "\n".join([heading, *listed])
        if self.personal:
            yield "The user has shared these preferences and notes with you."
            yield from self.personal.values()


def gather(
    tx: Transaction,
    agent: Profile,
    *,
    role: object = None,
    personal: Mapping[str, str] | None = None,
) -> Inputs:
    """From the approved revisions. `role` is whatever describes a member's part."""
    definition = definition_of(agent)
    named = [("agent", agent.name), *named_by(definition)]
    rows = [row for kind, name in named if (row := find_current(tx, kind, name))]
    skills = [row for row in rows if row.kind == "skill"]
    shared = {
        row.name: content.text
        for row in rows
        if row.kind == "instructions"
        and isinstance(content := get_revision(tx, row.kind, row.name).content, SharedInstructions)
    }
    parts: dict[Part, object] = {
        "soul": definition.soul,
        "instructions": list(shared.values()),
        "skills": {row.name: row.sha256 for row in skills},
        "settings": _settings(agent),
        "role": role,
        "personal": personal or {},
    }
    return Inputs(
        revisions=[RevisionRef.model_validate(row._asdict()) for row in rows],
        shared=shared,
        skills={row.name: row.description or "" for row in skills},
        personal=dict(personal or {}),
        parts={part: digest(content) for part, content in parts.items()},
    )


def launches_folder(home: Path, session_id: str) -> Path:
    return home.resolve() / "launches" / session_id


def has_files(agent: Profile, inputs: Inputs) -> bool:
    return bool(definition_of(agent).soul or inputs.shared or inputs.skills or inputs.personal)


def write_copy(tx: Transaction, agent: Profile, inputs: Inputs, folder: Path) -> None:
    """The folder is new, and in a place where no sandboxed runtime can write."""
    files = {"SOUL.md": soul} if (soul := definition_of(agent).soul) else {}
    files |= {f"instructions/{name}.md": text for name, text in inputs.shared.items()}
    files |= {f"personal/{name}.md": text for name, text in inputs.personal.items()}
    for used in (used for used in inputs.revisions if used.kind == "skill"):
        skill = get_revision(tx, used.kind, used.name, used.number).content
        assert isinstance(skill, Skill)
        files |= {f"skills/{used.name}/{path}": text for path, text in skill.files.items()}
    try:
        folder.mkdir(mode=0o700, parents=True)
        for name, text in files.items():
            (file := folder / name).parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(text.encode())
            file.chmod(0o500 if text.startswith("#!") else 0o400)
    except OSError as exc:
        raise LaunchError(f"can't copy the launch's inputs to {folder}: {exc.strerror}") from exc


def _settings(agent: Profile) -> dict[str, Any]:
    """Credentials live in variables, headers and a URL's user and query, so none of those count."""
    settings = settings_of(agent)
    effective = type(settings).model_fields.keys() - _NOT_SETTINGS
    servers = {
        name: [server.command, server.args, _address(server.url or "")]
        for name, server in (settings.mcp_servers or {}).items()
    }
    return {
        **settings.model_dump(mode="json", include=effective),
        "program": [agent.provider, agent.command, agent.args or []],
        "approvals": approval_mode(agent),
        "sandbox": settings.sandbox or "auto",
        "servers": servers,
    }


def _address(url: str) -> str:
    scheme, _, rest = url.partition("?")[0].partition("://")
    authority, _, path = rest.partition("/")
    return f"{scheme}://{authority.rpartition('@')[2]}/{path}"
