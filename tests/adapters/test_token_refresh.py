"""A token that a program refreshes in the sandbox leaves the plain program signed in."""

import json
import subprocess

import pytest

from tests.adapters.real import PROGRAMS, Real
from tests.adapters.token_vendor import token_vendor
from tests.support import require_sandbox


def put(file, content):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps(content))
    file.chmod(0o600)
    return file


def subscription(real, vendor):
    del real.env["ANTHROPIC_API_KEY"], real.env["ANTHROPIC_BASE_URL"]
    real.env |= {"HTTPS_PROXY": vendor.url, "NODE_EXTRA_CA_CERTS": str(vendor.certificate)}
    tokens = {"accessToken": "expired", "refreshToken": "refresh-0", "expiresAt": 1}
    sign_in = {"claudeAiOauth": tokens | {"scopes": ["user:inference", "user:profile"]}}
    return put(real.home / ".claude/.credentials.json", sign_in)


def console(real, vendor):
    del real.env["ANTHROPIC_API_KEY"]
    real.env["ANTHROPIC_BASE_URL"], folder = vendor.url, real.home / ".config/anthropic"
    profile = {"authentication": {"type": "user_oauth", "client_id": "id"}, "base_url": vendor.url}
    put(folder / "configs/default.json", profile)
    tokens = {"access_token": "expired", "refresh_token": "refresh-0", "expires_at": 1}
    return put(folder / "credentials/default.json", {"type": "oauth_token", **tokens})


def kimi(real, vendor):
    real.env["KIMI_CODE_OAUTH_HOST"], folder = vendor.url, real.home / ".pi/agent"
    put(folder / "models.json", {"providers": {"kimi-coding": {"baseUrl": vendor.url}}})
    put(folder / "settings.json", {"defaultProvider": "kimi-coding"})
    tokens = {"type": "oauth", "access": "expired", "refresh": "refresh-0", "expires": 1}
    return put(folder / "auth.json", {"kimi-coding": tokens})


def google(real, vendor):
    del real.env["GEMINI_API_KEY"], real.env["GOOGLE_GEMINI_BASE_URL"]
    real.env |= {"HTTPS_PROXY": vendor.url, "NODE_EXTRA_CA_CERTS": str(vendor.certificate)}
    real.env |= {"CODE_ASSIST_ENDPOINT": "https://oauth2.googleapis.com"}  # The stand-in's name.
    real.env |= {"GEMINI_CLI_TRUST_WORKSPACE": "true"}
    settings = real.home / ".gemini/settings.json"
    settings.write_text(settings.read_text().replace("gemini-api-key", "oauth-personal"))
    tokens = {"access_token": "expired", "refresh_token": "refresh-0", "expiry_date": 1}
    return put(real.home / ".gemini/oauth_creds.json", tokens)


@pytest.mark.parametrize(
    ("provider", "sign_in", "linked"),
    [
        ("claude-code", subscription, "file"),
        ("claude-code", console, "folder"),
        pytest.param("claude-code", console, "its own folder", marks=pytest.mark.on_demand),
        ("gemini", google, "file"),
        ("pi", kimi, "file"),
    ],
)
def test_a_refreshed_token_is_saved(provider, sign_in, linked, tmp_path, scripted_model):
    require_sandbox()
    real = Real(provider, tmp_path, scripted_model)
    with token_vendor(scripted_model, real.cwd) as vendor:
        file = sign_in(real, vendor)
        moved = {"file": file, "its own folder": file.parent, "folder": file.parents[1]}[linked]
        moved.symlink_to(moved.rename(real.make("home/synced") / moved.name))
        with real.connect(sandbox="require") as agent:
            turn = agent.send("[[say inside]]").wait()
        assert (turn.error, turn.text) == (None, "inside")

        command = [PROGRAMS.get(provider, provider), "-p", "[[say outside]]"]
        plain = subprocess.run(
            command, cwd=real.cwd, env=real.env, input="", capture_output=True, text=True
        )
    assert plain.stdout.strip() == "outside", plain.stderr
    assert vendor.refreshes == 1
    # Google's refresh tokens last, so its library keeps the one that it has.
    assert ("access-1" if provider == "gemini" else "refresh-1") in file.read_text()
