"""The hosts of model vendors, for the programs that can use any of them."""

from collections.abc import Container, Iterator

import meshkit as mk

# By the name in a program's saved sign-ins: the variable with the key, and then the hosts.
_VENDORS = {
    "ant-ling": ("ANT_LING_API_KEY", "api.ant-ling.com"),
    "anthropic": ("ANTHROPIC_API_KEY", "api.anthropic.com", "platform.claude.com"),
    "baseten": ("BASETEN_API_KEY", "inference.baseten.co"),
    "cerebras": ("CEREBRAS_API_KEY", "api.cerebras.ai"),
    "deepseek": ("DEEPSEEK_API_KEY", "api.deepseek.com"),
    "fireworks": ("FIREWORKS_API_KEY", "api.fireworks.ai"),
    "github-copilot": ("COPILOT_GITHUB_TOKEN", "*.githubcopilot.com", "api.github.com"),
    "google": ("GEMINI_API_KEY", "generativelanguage.googleapis.com"),
    "google-ai-ultra": ("", "generativelanguage.googleapis.com", "oauth2.googleapis.com"),
    "groq": ("GROQ_API_KEY", "api.groq.com"),
    "huggingface": ("HF_TOKEN", "router.huggingface.co"),
    "kimi-coding": ("KIMI_API_KEY", "api.kimi.com", "auth.kimi.com"),
    "meta": ("META_API_KEY", "api.meta.ai", "auth.meta.com"),
    "minimax": ("MINIMAX_API_KEY", "api.minimax.io"),
    "minimax-cn": ("MINIMAX_CN_API_KEY", "api.minimaxi.com"),
    "mistral": ("MISTRAL_API_KEY", "api.mistral.ai"),
    "moonshotai": ("MOONSHOT_API_KEY", "api.moonshot.ai"),
    "moonshotai-cn": ("MOONSHOT_API_KEY", "api.moonshot.cn"),
    "nvidia": ("NVIDIA_API_KEY", "integrate.api.nvidia.com"),
    "openai": ("OPENAI_API_KEY", "api.openai.com", "auth.openai.com", "chatgpt.com"),
    "openai-codex": ("", "auth.openai.com", "chatgpt.com"),
    "opencode": ("OPENCODE_API_KEY", "opencode.ai"),
    "opencode-go": ("OPENCODE_API_KEY", "opencode.ai"),
    "openrouter": ("OPENROUTER_API_KEY", "openrouter.ai"),
    "qwen-token-plan": ("QWEN_TOKEN_PLAN_API_KEY", "token-plan.maas.qwencloudapi.com"),
    "qwen-token-plan-cn": ("QWEN_TOKEN_PLAN_CN_API_KEY", "token-plan.maas.qianwenaiapi.com"),
    "radius": ("RADIUS_API_KEY", "radius.pi.dev"),
    "together": ("TOGETHER_API_KEY", "api.together.ai"),
    "vercel-ai-gateway": ("AI_GATEWAY_API_KEY", "ai-gateway.vercel.sh"),
    "xai": ("XAI_API_KEY", "api.x.ai", "auth.x.ai"),
    "xiaomi": ("XIAOMI_API_KEY", "api.xiaomimimo.com"),
    "xiaomi-token-plan-ams": ("XIAOMI_TOKEN_PLAN_AMS_API_KEY", "token-plan-ams.xiaomimimo.com"),
    "xiaomi-token-plan-cn": ("XIAOMI_TOKEN_PLAN_CN_API_KEY", "token-plan-cn.xiaomimimo.com"),
    "xiaomi-token-plan-sgp": ("XIAOMI_TOKEN_PLAN_SGP_API_KEY", "token-plan-sgp.xiaomimimo.com"),
    "zai": ("ZAI_API_KEY", "api.z.ai"),
    "zai-coding-cn": ("ZAI_CODING_CN_API_KEY", "open.bigmodel.cn"),
}


def vendor_urls(launch: mk.Launch, *, signed_in: Container[str]) -> Iterator[str]:
    """Give the URLs of the vendors that the launch has a key or a sign-in for."""
    for vendor, (variable, *hosts) in _VENDORS.items():
        if vendor in signed_in or launch.env.get(variable):
            yield from (f"https://{host}" for host in hosts)
