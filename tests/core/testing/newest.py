"""Installs the newest release of providers, and runs their conformance classes on it."""

import argparse
import json
import os
import re
import subprocess
import sys

from meshkit.testing import leave_network
from tests.core.testing.provider_table import PROGRAMS, suite_of
from tests.isolation import isolated
from tests.support import REPOSITORY, TOOLS

PINNED = re.findall(
    r"^  (\S+)@[0-9.]+$", (REPOSITORY / "scripts/install-providers").read_text(), re.M
)
NPM = "npm install --no-save --no-package-lock --no-audit --no-fund --loglevel error"


def install(provider):
    """Install into a folder of the provider's own. Returns its programs' folder and version."""
    (package,) = (name for name in PINNED if re.search(rf"\b{provider}\b", name))
    prefix = TOOLS / "newest" / provider
    prefix.mkdir(parents=True, exist_ok=True)
    path = os.pathsep.join([str(TOOLS / "node/bin"), os.environ["PATH"]])
    command = [*NPM.split(), "--prefix", prefix, f"{package}@latest"]
    subprocess.run(command, env=os.environ | {"PATH": path}, stdout=sys.stderr, check=True)
    about = json.loads((prefix / "node_modules" / package / "package.json").read_text())
    return prefix / "node_modules/.bin", about["version"]


def check(provider, version):
    """Print what the rules find. Returns whether all were tried and none is broken."""
    report = suite_of(provider)._check()
    print(f"\n== {provider} {version}")
    if isinstance(report, str):
        print(report)
        return False
    passed = sum(result.status == "passed" for result in report.results)
    cut = ", and time ran out" if report.out_of_time else ""
    print(f"{passed} rules passed, {len(report.failures)} broken{cut}", *report.failures, sep="\n")
    print(f"Unknown records: {report['nothing-unknown'].detail or 'none'}", flush=True)
    return not (report.failures or report.out_of_time)


def main():
    parser = argparse.ArgumentParser("nox -s newest --", description=__doc__)
    parser.add_argument("providers", nargs="*", help=", ".join(PROGRAMS))
    providers = parser.parse_args().providers or list(PROGRAMS)
    if unknown := set(providers) - PROGRAMS.keys():
        parser.error(f"{min(unknown)!r} is none of {', '.join(PROGRAMS)}")
    installed = {provider: install(provider) for provider in providers}
    if not leave_network():
        sys.exit("real programs run only in a network namespace, and none can be made")
    path, results = isolated(os.environ, mirrors=TOOLS / "path")["PATH"], []
    for provider, (programs, version) in installed.items():
        os.environ["PATH"] = os.pathsep.join([str(programs), str(TOOLS / "bin"), path])
        results.append(check(provider, version))
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
