"""Giving a member a conversation that was begun in the provider's own program."""

from typing import Literal

from meshkit.wire._base import Label, Model


class TakeoverReview(Model):
    """What a member would come to know. Reading it changes nothing."""

    agent_name: str
    provider: str
    ref: str
    prompt_count: int
    first_prompt: str | None
    last_answer: str | None
    digest: str
    """It changes with the conversation."""


class Takeover(Model):
    ref: Label
    reviewed: Label
    """The review's `digest`."""


class TakenOver(Model):
    mesh_session_id: str
    method: Literal["copy", "handover"]
    """Whether the member has a whole copy, or an account, where the provider can't use a copy."""
