from pathlib import Path

import pytest

import meshkit as mk


@pytest.mark.parametrize(
    ("provider", "bare", "key", "saved"),
    [
        ("gemini", "unauthenticated", "GEMINI_API_KEY", ".gemini/oauth_creds.json"),
        ("qwen", "unauthenticated", "OPENAI_API_KEY", ".qwen/oauth_creds.json"),
        ("opencode", "unknown", "OPENAI_API_KEY", ".local/share/opencode/auth.json"),
    ],
)
def test_the_status_tells_a_key_from_a_subscription_and_shows_neither(provider, bare, key, saved):
    def status(**env):
        return mk.provider_status(provider, command="true", env=env).sign_in

    assert status().state == bare
    by_key = status(**{key: "hunter2"})
    (path := Path.home() / saved).parent.mkdir(parents=True)
    path.write_text('{"vendor": {"type": "oauth", "access": "hunter2"}}')
    assert (by_key.method, status().method) == ("key", "subscription")
    assert "hunter2" not in by_key.detail + status().detail
