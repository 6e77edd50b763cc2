"""Whether Codex is signed in, and what to do if it isn't."""

import meshkit as mk
from meshkit_adapters.codex._home import codex_home, model_provider, user_config

KEY_VARIABLE = "CODEX_API_KEY"
STORE_SETTING = "cli_auth_credentials_store"


@mk.hookimpl
def meshkit_sign_in(launch: mk.Launch) -> mk.SignIn:
    if (config := user_config(launch)) is None:
        path = codex_home(launch) / "config.toml"
        return mk.SignIn("unknown", detail=f"{path} can't be read as TOML")
    name, provider = model_provider(config)
    if name == "openai" or provider.get("requires_openai_auth"):
        return _account(launch)
    # `codex login status` says "Not logged in" even when such a provider works.
    if (variable := provider.get("env_key")) and not launch.env.get(variable):
        detail = f"the model provider {name} needs {variable}; pass that variable with env"
        return mk.SignIn("unauthenticated", detail=detail)
    return mk.SignIn("authenticated", "key", f"the model provider {name}")


def signed_out(launch: mk.Launch) -> str:
    """Return the cause and the remedy to give if the running Codex finds no sign-in."""
    login = f"run `meshkit login {launch.provider}`"
    if launch.confined and (user_config(launch) or {}).get(STORE_SETTING) in ("keyring", "auto"):
        return (
            "Codex keeps its sign-in in the desktop keyring, which the sandbox hides as it holds "
            f'your other secrets too; set {STORE_SETTING} = "file" in '
            f"{codex_home(launch) / 'config.toml'} and {login}, or set {KEY_VARIABLE}"
        )
    return f"Codex is not signed in; {login}"


def _account(launch: mk.Launch) -> mk.SignIn:
    if launch.env.get(KEY_VARIABLE):
        return mk.SignIn("authenticated", "key", KEY_VARIABLE)
    answer = mk.probe(launch, "login", "status")
    # This holds a part of the key, so none of it is passed on.
    said = answer.stdout + answer.stderr
    if answer.returncode == 0 and "using ChatGPT" in said:
        return mk.SignIn("authenticated", "subscription", "ChatGPT")
    if answer.returncode == 0:
        return mk.SignIn("authenticated", "key" if "API key" in said else None)
    if "Not logged in" in said:
        return mk.SignIn("unauthenticated", detail=f"run `meshkit login {launch.provider}`")
    return mk.SignIn("unknown", detail="`codex login status` failed; run it to see why")
