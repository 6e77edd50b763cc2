"""What a program needs in order to reach a model on Amazon Bedrock or Google Vertex AI.

These credentials open far more than a model, so a launch gets them only if it uses that cloud.
"""

import os
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import meshkit as mk

_AWS_VARIABLES = ("AWS_*",)
_AWS_FILES = ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "AWS_WEB_IDENTITY_TOKEN_FILE")
_AWS_SERVICES = ("bedrock", "bedrock-runtime", "sts", "oidc", "portal.sso")
_GOOGLE_VARIABLES = (
    *("GOOGLE_APPLICATION_CREDENTIALS", "GOOGLE_CLOUD_*", "GCLOUD_PROJECT", "CLOUDSDK_*"),
    "VERTEX_REGION_*",
)


def with_bedrock(launch: mk.Launch, settings: Mapping[str, Any]) -> mk.Launch:
    """Give the launch the user's AWS variables and files.

    `settings` holds the variables that the program's own settings add.
    """
    env = _inherited(_AWS_VARIABLES) | launch.env
    folder = launch.home / ".aws"
    # Single sign-on saves its refreshed tokens in these.
    caches = [cache for name in ("sso", "login") if (cache := folder / name / "cache").is_dir()]
    read = (*launch.read, folder, *_paths(settings, *_AWS_FILES))
    return launch.model_copy(update={"env": env, "read": read, "state": (*launch.state, *caches)})


def with_vertex(launch: mk.Launch, settings: Mapping[str, Any]) -> mk.Launch:
    """Give the launch the user's Google Cloud variables and default credentials."""
    env = _inherited(_GOOGLE_VARIABLES) | launch.env
    read = (
        *launch.read,
        launch.home / ".config/gcloud/application_default_credentials.json",
        *_paths(settings, "GOOGLE_APPLICATION_CREDENTIALS"),
    )
    return launch.model_copy(update={"env": env, "read": read})


def bedrock_urls(env: Mapping[str, Any]) -> Iterator[str]:
    """The URLs of Bedrock and of AWS's sign-in, in the region that `env` names."""
    region = env.get("AWS_REGION") or env.get("AWS_DEFAULT_REGION") or "us-east-1"
    return (f"https://{service}.{region}.amazonaws.com" for service in _AWS_SERVICES)


def vertex_urls(env: Mapping[str, Any]) -> Iterator[str]:
    """The URLs of Vertex AI and of Google's sign-in, in the regions that `env` names."""
    regions = filter(None, map(env.get, ("CLOUD_ML_REGION", "GOOGLE_CLOUD_LOCATION")))
    services = ("aiplatform", "oauth2", *(f"{region}-aiplatform" for region in regions))
    return (f"https://{service}.googleapis.com" for service in services)


def _inherited(patterns: tuple[str, ...]) -> dict[str, str]:
    ours = os.environ.items()
    return {name: value for name, value in ours if any(fnmatchcase(name, p) for p in patterns)}


def _paths(settings: Mapping[str, Any], *names: str) -> list[Path]:
    values = map(settings.get, names)
    return [Path(value) for value in values if isinstance(value, str) and value.startswith("/")]
