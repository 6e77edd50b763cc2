"""Checks beside the test suite, which tox runs. `nox --list` describes them."""

import os
import shutil
from pathlib import Path

import nox

nox.needs_version = ">=2024.4.15"
nox.options.default_venv_backend = "uv|virtualenv"
nox.options.reuse_venv = "yes"
nox.options.sessions = ["lint", "types", "console", "docs", "packaging"]

SOURCE_FOLDERS = ["core", "adapters", "plugins"]
PARALLEL = ["--numprocesses=auto", "--dist=worksteal"]


@nox.session
def lint(session: nox.Session) -> None:
    """Check style, formatting and which package may import which."""
    session.install("ruff==0.17.*", "import-linter==2.*")
    session.run("ruff", "check")
    session.run("ruff", "format", "--check")
    session.run("lint-imports", env={"PYTHONPATH": os.pathsep.join(SOURCE_FOLDERS)})


@nox.session
def types(session: nox.Session) -> None:
    """Check the source with strict mypy, and that it would catch a misspelt column."""
    session.install(
        "-e",
        ".[postgres,pytest]",
        "mypy==2.5.*",
        "types-pexpect",
        "types-psutil",
        "types-Pygments",
        "types-PyYAML",
    )
    session.run("mypy")
    check = Path("core/meshkit_host/_rules/access/deciding.py")
    misspelt = Path(session.create_tmp(), check.name)
    misspelt.write_text(check.read_text().replace("bound.role", "bound.rolle"))
    shadowed = ["mypy", "--shadow-file", str(check), str(misspelt), str(check)]
    report = session.run(*shadowed, silent=True, success_codes=[1])
    if report is not None and 'has no attribute "rolle"' not in report:
        session.error(f"mypy misses a misspelt column in the permission check:\n{report}")


@nox.session
def console(session: nox.Session) -> None:
    """Lint the web console's JavaScript and CSS, and check its types. Needs Node.js."""
    session.install("-e", ".[host]")
    session.run("scripts/check-console", *session.posargs, external=True)


@nox.session
def docs(session: nox.Session) -> None:
    """Build the manual as a site in build/site, and fail on a broken link."""
    session.install("mkdocs==1.6.*", "mkdocstrings-python==2.*", "ruff")
    manual = Path("build/manual")
    shutil.rmtree(manual, ignore_errors=True)
    for folder in ("docs", "examples"):
        shutil.copytree(folder, manual / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for page in Path().glob("*.md"):
        shutil.copy(page, manual)
    session.run("mkdocs", "build", *session.posargs)


@nox.session
def packaging(session: nox.Session) -> None:
    """Install the project in each way that a user does. Needs the package index."""
    session.install("-e", ".[pytest]", "build", "pytest-timeout")
    # The suite's conftest.py would cut the network off.
    session.run("pytest", "--noconftest", "tests/packaging", *session.posargs)


@nox.session
def benchmarks(session: nox.Session) -> None:
    """Measure meshkit beside its peers."""
    session.install("-e", ".[test]", "claude-agent-sdk")
    session.run_install("scripts/install-providers", "--peers", external=True)
    session.run("python", "-m", "benchmarks", *session.posargs)


@nox.session
def newest(session: nox.Session) -> None:
    """Run the conformance rules on each provider's newest release, or as told: `-- pi codex`."""
    session.install("-e", ".[test]")
    session.run("python", "-m", "tests.core.testing.newest", *session.posargs)


@nox.session(python="3.12")
def acp_agents(session: nox.Session) -> None:
    """Run and check Vibe and codex-acp with the `acp` provider. Needs npm."""
    session.install("-e", ".[pytest]")
    folder = Path(session.cache_dir, "acp-agents").absolute()
    if not (folder / "node_modules").exists():
        session.run("python", "-m", "venv", str(folder))
        session.run(str(folder / "bin/pip"), "install", "-q", "mistral-vibe==3.0.2", external=True)
        npm = ["npm", "install", "--prefix", str(folder), "--no-save", "--no-audit", "--no-fund"]
        session.run(*npm, "@zed-industries/codex-acp@0.16.0", external=True)
    session.run("python", "-m", "tests.adapters.acp.strangers", str(folder), *session.posargs)


@nox.session(python=["3.11", "3.12", "3.13"])
def matrix(session: nox.Session) -> None:
    """Run the test suite on each supported Python."""
    session.install("-e", ".[test]")
    session.run("pytest", *PARALLEL, *session.posargs)


@nox.session(python="3.11")
def floors(session: nox.Session) -> None:
    """Run the test suite with the oldest version of each dependency that we allow."""
    project = nox.project.load_toml("pyproject.toml")["project"]
    extras = project["optional-dependencies"]
    allowed = [*project["dependencies"], *extras["host"], *extras["postgres"]]
    allowed = [each for each in allowed if not each.startswith("meshkit")]
    session.install("-e", ".[test]", *(each.replace(">=", "==") for each in allowed))
    session.run("pytest", *PARALLEL, *session.posargs)


@nox.session
def postgresql(session: nox.Session) -> None:
    """Run every test of the host with its records and journal on PostgreSQL."""
    session.install("-e", ".[test]")
    folders = [f"tests/{name}" for name in ("host", "plugins", "core/client")]
    session.run("pytest", *PARALLEL, "--database=postgresql", *folders, *session.posargs)


@nox.session
def on_demand(session: nox.Session) -> None:
    """Run the cases on real providers that CI leaves out for time."""
    session.install("-e", ".[test]")
    session.run("pytest", *PARALLEL, "--on-demand", *session.posargs)


@nox.session
def faults(session: nox.Session) -> None:
    """Put two hosts through 200 faults. MESHKIT_FAULTS and MESHKIT_FAULT_SEED change the run."""
    session.install("-e", ".[test]")
    count = {"MESHKIT_FAULTS": os.environ.get("MESHKIT_FAULTS", "200")}
    session.run("pytest", "tests/faults", "--timeout=0", "-s", *session.posargs, env=count)


@nox.session
def fuzz(session: nox.Session) -> None:
    """Fuzz each parser for ten minutes, or as told: `-- codex -max_total_time=60`."""
    session.install("-e", ".", "atheris")
    flags = [word for word in session.posargs if word.startswith("-")]
    named = [word for word in session.posargs if word not in flags]
    for target in named or sorted(path.name for path in Path("tests/fuzz/seeds").iterdir()):
        session.run("python", "-m", "tests.fuzz", target, "-max_total_time=600", *flags)


@nox.session
def campaign(session: nox.Session) -> None:
    """Run the property tests for long, on new random examples."""
    session.install("-e", ".[test]")
    selection = ["-m", "hypothesis", "--hypothesis-profile=campaign", "--timeout=0"]
    session.run("pytest", *PARALLEL, *selection, *session.posargs)
