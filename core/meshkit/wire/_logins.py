"""A provider's own sign-in, run on a terminal."""

from typing import Literal

from pydantic import Field

from meshkit.wire._agents import AuthState
from meshkit.wire._base import Model

ProcessState = Literal["starting", "running", "exited", "failed", "stopped"]


class Login(Model):
    id: str
    control_token: str = Field(repr=False)
    agent_name: str
    provider: str
    approval_ownership: Literal["provider-owned"] = "provider-owned"
    auth_state: AuthState
    state: ProcessState
    pid: int | None
    output_snapshot: str = Field(repr=False)
    exit_code: int | None
    started_at: str
    updated_at: str
    exited_at: str | None


class LoginReply(Model):
    session: Login
