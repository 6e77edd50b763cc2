"""The hosts of model vendors, for the programs that can use any of them."""

from collections.abc import Container, Iterator

import meshkit as mk

# By the name in a program's saved sign-ins: the variable with the key, and then the hosts.
_VENDORS = {
    "anthropic": ("ANTHROPIC_API_KEY", "api.anthropic.com", "platform.claude.com"),
    "cerebras": ("CEREBRAS_API_KEY", "api.cerebras.ai"),
    "deepseek": ("DEEPSEEK_API_KEY", "api.deepseek.com"),
    "fireworks": ("FIREWORKS_API_KEY", "api.fireworks.ai"),
    "github-copilot": ("COPILOT_GITHUB_TOKEN", "*.githubcopilot.com", "api.github.com"),
    "google": ("GEMINI_API_KEY", "generativelanguage.googleapis.com"),
    "groq": ("GROQ_API_KEY", "api.groq.com"),
    "mistral": ("MISTRAL_API_KEY", "api.mistral.ai"),
    "openai": ("OPENAI_API_KEY", "api.openai.com", "auth.openai.com", "chatgpt.com"),
    "openai-codex": ("", "auth.openai.com", "chatgpt.com"),
    "opencode": ("OPENCODE_API_KEY", "opencode.ai"),
    "openrouter": ("OPENROUTER_API_KEY", "openrouter.ai"),
    "xai": ("XAI_API_KEY", "api.x.ai"),
}


def vendor_urls(launch: mk.Launch, *, signed_in: Container[str]) -> Iterator[str]:
    """Those of the vendors that the launch has a key or a sign-in for."""
    for vendor, (variable, *hosts) in _VENDORS.items():
        if vendor in signed_in or launch.env.get(variable):
            yield from (f"https://{host}" for host in hosts)
