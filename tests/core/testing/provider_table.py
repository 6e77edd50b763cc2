"""Makes docs/providers.md from the adapters' conformance classes, and the page of the rules."""

import importlib
import os
import sys
import textwrap

from meshkit.testing import AdapterConformance, leave_network
from meshkit.testing._conformance.rules import RULES
from tests.isolation import isolated
from tests.support import REPOSITORY, TOOLS

PAGE = REPOSITORY / "docs/providers.md"
RULES_PAGE = REPOSITORY / "docs/conformance-rules.md"
PROGRAMS = {"claude-code": "claude"} | {
    name: name for name in ("cline", "codex", "copilot", "gemini", "opencode", "pi", "qwen")
}
PROVIDERS = [*PROGRAMS, "acp", "terminal", "demo"]
MARKS = {"passed": "pass", "skipped": "-", "failed": "FAIL"}
INTRODUCTION = """\
# Providers

This page says what each provider can do: the [controls](embedding.md#controls) that act on it while
it runs, and its features, which are the [options](embedding.md#options) that it takes. A claim is
*unproved* if no [conformance rule](conformance-rules.md) could try it. The last column has what
shows live but isn't stored, such as an interrupted turn.

`scripts/provider-table` writes the page from the results of those rules. The vendors' programs run
for real, against the [scripted model](scripted-model.md). `acp` drives an agent written with the
official ACP Python SDK, and `terminal` drives `sh`.
"""
RULES_INTRODUCTION = """\
# Conformance rules

These are the rules of [`meshkit check`](conformance.md). `scripts/provider-table` writes this page
from their docstrings.
"""
LEGEND = """\
`-` marks a rule that couldn't be tried, because the provider doesn't claim what it is about, or its
offline set-up has no prompt or no model for it. `meshkit check PROVIDER` gives the reason.
"""


def suite_of(provider):
    module = importlib.import_module(
        f"tests.adapters.{provider.replace('-', '_')}.test_conformance"
    )
    classes = (value for value in vars(module).values() if isinstance(value, type))
    return next(c for c in classes if issubclass(c, AdapterConformance) and hasattr(c, "adapter"))()


def row(*cells):
    return f"| {' | '.join(cells)} |"


def summary_row(report):
    lists = (report.controls, report.features, report.unproved, report.not_stored)
    link = f"[{report.provider}](providers/{report.provider}.md)"
    return row(link, *(", ".join(names) or "-" for names in lists))


def rule_link(rule):
    return f"[{rule}](conformance-rules.md#{rule})"


def read_page():
    """Returns each provider's row of the summary, and its marks by their rules' links."""
    lines = PAGE.read_text().splitlines()
    summaries = {line[3:].partition("]")[0]: line for line in lines if "](providers/" in line}
    head, *rows = (
        line.strip("| ").split(" | ")
        for line in lines
        if line.startswith("| Rule") or "(conformance-rules.md#" in line
    )
    columns = enumerate(head[1:], 1)
    return {name: (summaries[name], {cells[0]: cells[n] for cells in rows}) for n, name in columns}


def entry(report):
    return summary_row(report), {rule_link(r.rule): MARKS[r.status] for r in report.results}


def render(entries):
    summary = [row("Provider", "Controls", "Features", "Unproved", "Not in its history")]
    summary.append(row(*["---"] * 5))
    summary += (entries[name][0] for name in PROVIDERS)
    rules = [row("Rule", *PROVIDERS), row(*["---"] * (len(PROVIDERS) + 1))]
    for link in (rule_link(rule.name) for rule in RULES):
        rules.append(row(link, *(entries[name][1][link] for name in PROVIDERS)))
    return "\n".join([INTRODUCTION, *summary, "", *rules, "", LEGEND])


def render_rules():
    sections = [RULES_INTRODUCTION]
    for result in (rule.result("failed") for rule in RULES):
        paragraphs = (result.promise, f"Usual cause: {result.advice}")
        filled = (textwrap.fill(text, 100, break_on_hyphens=False) for text in paragraphs)
        sections.append("\n\n".join([f"## {result.rule}", *filled]) + "\n")
    return "\n".join(sections)


def main():
    RULES_PAGE.write_text(render_rules())
    if not leave_network():
        sys.exit("real programs run only in a network namespace, and none can be made")
    path = isolated(os.environ, mirrors=TOOLS / "path")["PATH"]
    os.environ["PATH"] = f"{TOOLS / 'bin'}{os.pathsep}{path}"
    checked = {}
    for provider in sys.argv[1:] or PROVIDERS:
        if isinstance(report := suite_of(provider)._check(), str):
            sys.exit(report)
        checked[provider] = entry(report)
        print(provider, *report.failures, sep="\n", flush=True)
    PAGE.write_text(render(read_page() | checked))


if __name__ == "__main__":
    main()
