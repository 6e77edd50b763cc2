"""`meshkit providers`: what is installed, signed in and possible."""

import contextlib
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Annotated, Any

import typer

import meshkit as mk
from meshkit import ProgramOptions
from meshkit.hosting import shadowed_packages
from meshkit_host.cli._errors import UsageError
from meshkit_host.cli._launch_flags import Given, as_options, with_launch_flags
from meshkit_host.cli._output import JsonOption, print_json, print_table, print_text
from meshkit_host.cli._safety import safe_line


@dataclass(frozen=True)
class _Broken:
    name: str
    cause: str


_Finding = mk.ProviderStatus | _Broken


@with_launch_flags(["env", "command"])
def providers(
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="[PROVIDER]...", help="Show only these, with their features."),
    ] = None,
    *,
    flags: Given,
    as_json: JsonOption = False,
) -> None:
    """Show each provider: its version, sign-in and controls, and whether roots are enforced."""
    if "command" in flags and len(names or ()) != 1:
        raise UsageError("--command replaces one provider's program; name that provider")
    program = as_options(flags)
    # What a plugin prints on import is no part of the result.
    with contextlib.redirect_stdout(sys.stderr), ThreadPoolExecutor(max_workers=16) as pool:
        checking = pool.submit(mk.sandbox_status)
        adapters = [_load(name) for name in names or mk.provider_names()]
        probed = pool.map(lambda adapter: _probe(adapter, program), adapters)
        findings = [finding for found in probed for finding in (found, *_shadowed(found.name))]
    sandbox = checking.result()
    if as_json:
        for finding in findings:
            print_json(_as_json(finding, sandbox))
        return
    headers = ["provider", "state", "version", "sign-in", "controls", "roots"]
    print_table(headers, [_row(f, sandbox) for f in findings], whole=["provider", "roots"])
    remarks = [remark for f in findings for remark in _remarks(f, features=bool(names))]
    if not sandbox.enforced:
        remarks.append(f"Roots are advisory: {sandbox.reason}. {sandbox.remedy}")
    if remarks:
        print_text("\n".join(["", *map(safe_line, remarks)]))


def _load(name: str) -> mk.Adapter | _Broken:
    try:
        return mk.load_adapter(name)
    except mk.AdapterBroken as exc:
        return _Broken(name, str(exc))


def _probe(adapter: mk.Adapter | _Broken, program: ProgramOptions) -> _Finding:
    if isinstance(adapter, _Broken):
        return adapter
    try:
        return mk.provider_status(adapter, **program)
    except Exception as exc:  # Whatever one adapter does, the others are listed.
        return _Broken(adapter.name, str(exc) if isinstance(exc, mk.MeshkitError) else repr(exc))


def _shadowed(name: str) -> list[_Broken]:
    return [
        _Broken(name, f"{package} offers the name of a built-in provider; rename or uninstall it")
        for package in shadowed_packages(name)
    ]


def _state(status: mk.ProviderStatus) -> str:
    return "installed" if status.installed else "missing" if status.command else "needs-command"


def describe_sign_in(sign_in: mk.SignIn) -> str:
    words = {"authenticated": "signed in", "unauthenticated": "signed out", "unknown": "unknown"}
    return words[sign_in.state] + (f" ({sign_in.method})" if sign_in.method else "")


def _roots(sandbox: mk.SandboxStatus) -> str:
    return "enforced" if sandbox.enforced else "advisory"


def _row(finding: _Finding, sandbox: mk.SandboxStatus) -> list[str | None]:
    if isinstance(finding, _Broken):
        return [finding.name, "broken", None, None, None, None]
    sign_in = describe_sign_in(finding.sign_in) if finding.path else None
    controls = ", ".join(sorted(finding.controls)) or None
    return [finding.name, _state(finding), finding.version, sign_in, controls, _roots(sandbox)]


def _remarks(finding: _Finding, *, features: bool) -> list[str]:
    name = finding.name
    if isinstance(finding, _Broken):
        return [f"{name} is broken: {finding.cause}"]
    remarks = []
    if not finding.command:
        remarks.append(f"{name}: name its program with --command")
    elif not finding.path:
        remarks.append(f"{name}: {finding.install_hint or f'install {finding.command[0]}'}")
    elif finding.sign_in.state == "unauthenticated":
        remarks.append(f"{name}: sign in: meshkit login {name}")
    elif finding.sign_in.detail:
        remarks.append(f"{name}: {finding.sign_in.detail}")
    if features:
        remarks.append(f"{name} supports: {', '.join(sorted(finding.features)) or 'no options'}")
    return remarks


def _as_json(finding: _Finding, sandbox: mk.SandboxStatus) -> dict[str, Any]:
    if isinstance(finding, _Broken):
        return {"name": finding.name, "state": "broken", "installed": False, "error": finding.cause}
    return {
        "name": finding.name,
        "state": _state(finding),
        "installed": finding.path is not None,
        "label": finding.label,
        "path": finding.path,
        "version": finding.version,
        "signIn": finding.sign_in,
        "controls": sorted(finding.controls),
        "features": sorted(finding.features),
        "roots": _roots(sandbox),
        "installHint": finding.install_hint,
    }
