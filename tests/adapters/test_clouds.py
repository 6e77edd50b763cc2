"""A cloud's credentials reach Claude Code and Pi only when they use that cloud."""

import json
from pathlib import Path

import pytest

import meshkit as mk
from meshkit_adapters import claude_code, pi
from tests.adapters.real import Real, of_kind
from tests.support import require_sandbox

PROFILES = """
[default]
aws_access_key_id = DEFAULTKEY
aws_secret_access_key = default-secret
[work]
aws_access_key_id = WORKKEY
aws_secret_access_key = work-secret
"""
VARIABLES = {"AWS_SESSION_TOKEN": "aws-token", "GOOGLE_APPLICATION_CREDENTIALS": "/google.json"}
GOOGLE_FILE = ".config/gcloud/application_default_credentials.json"


@pytest.fixture(params=["claude-code", "pi"])
def real(request, tmp_path, scripted_model):
    require_sandbox()
    real = Real(request.param, tmp_path, scripted_model)
    (real.make("home/.aws") / "credentials").write_text(PROFILES)
    (real.home / GOOGLE_FILE).parent.mkdir(parents=True)
    (real.home / GOOGLE_FILE).write_text("google-secret")
    return real


def test_bedrock_is_called_with_the_users_profile_and_region(real, monkeypatch):
    monkeypatch.setenv("AWS_PROFILE", "work")
    monkeypatch.setenv("AWS_REGION", "eu-west-3")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_BEDROCK_FORCE_HTTP1", "1")
    for service in "BEDROCK", "BEDROCK_RUNTIME", "STS":
        monkeypatch.setenv(f"AWS_ENDPOINT_URL_{service}", real.model.url)
    if real.provider == "pi":
        vendors = {"providers": {"amazon-bedrock": {"baseUrl": real.model.url}}}
        (real.home / ".pi/agent/models.json").write_text(json.dumps(vendors))
        options = {"model": "amazon-bedrock/amazon.nova-pro-v1:0"}
    else:
        cloud = {"CLAUDE_CODE_USE_BEDROCK": "1", "ANTHROPIC_BEDROCK_BASE_URL": real.model.url}
        options = {"env": cloud}
    with real.connect(**options) as agent:
        agent.send("hello").wait()
    signatures = [request["headers"]["authorization"] for request in real.model.requests]
    assert signatures
    assert all("Credential=WORKKEY/" in text and "/eu-west-3/" in text for text in signatures)


def test_another_vendors_launch_sees_no_clouds_credentials(real, monkeypatch):
    for name, value in VARIABLES.items():
        monkeypatch.setenv(name, value)
    with real.connect(approvals="allow") as agent:
        turn = agent.send(f"[[run env; cat ~/.aws/credentials ~/{GOOGLE_FILE}]]")
        seen = of_kind(turn, "tool-result")[0].tool.output
    assert "HOME=" in seen
    assert [word for word in ("-secret", *VARIABLES) if word in seen] == []


@pytest.mark.parametrize(
    ("adapter", "file", "settings"),
    [
        (claude_code, ".claude/settings.json", {"env": {"CLAUDE_CODE_USE_VERTEX": "1"}}),
        (pi, ".pi/agent/settings.json", {"defaultProvider": "google-vertex"}),
    ],
)
def test_vertex_chosen_in_the_settings_brings_only_googles_things(
    adapter, file, settings, tmp_path, monkeypatch
):
    for name, value in VARIABLES.items():
        monkeypatch.setenv(name, value)
    (Path.home() / file).parent.mkdir(parents=True)
    (Path.home() / file).write_text(json.dumps(settings))
    launch = mk.Launch(provider="any", cwd=tmp_path, env={"CLOUD_ML_REGION": "asia-east1"})
    confined = adapter.meshkit_working_roots(launch)
    assert VARIABLES.keys() & confined.env.keys() == {"GOOGLE_APPLICATION_CREDENTIALS"}
    assert Path.home() / GOOGLE_FILE in confined.read
    assert Path.home() / ".aws" not in confined.read
    assert "https://asia-east1-aiplatform.googleapis.com" in adapter.meshkit_hosts(launch)


@pytest.mark.parametrize(
    ("vendor", "hosts"),
    [
        ("kimi-coding", {"api.kimi.com", "auth.kimi.com"}),
        ("meta", {"api.meta.ai", "auth.meta.com"}),
        ("xai", {"api.x.ai", "auth.x.ai"}),
    ],
)
def test_a_network_limit_allows_the_hosts_of_pis_sign_in(vendor, hosts, tmp_path):
    (Path.home() / ".pi/agent").mkdir(parents=True)
    (Path.home() / ".pi/agent/auth.json").write_text(json.dumps({vendor: {"type": "oauth"}}))
    urls = pi.meshkit_hosts(mk.Launch(provider="pi", cwd=tmp_path))
    assert set(filter(None, urls)) == {f"https://{host}" for host in hosts}
