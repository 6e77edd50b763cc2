"""The adapters in examples/adapters keep the rules, on real programs and the scripted model."""

import runpy
from types import SimpleNamespace

import pytest

import meshkit as mk
from meshkit.testing import check_adapter
from tests.support import REPOSITORY, provider_path, require_sandbox

FOLDER = REPOSITORY / "examples/adapters"
ALWAYS = {"replies", "tools-pair", "interrupt", "failures-are-errors", "crash", "hang"}


@pytest.mark.parametrize(
    ("name", "programs", "proves"),
    [
        ("copilot_per_turn", ["copilot"], {"resume", "model", "roots-hold", "no-secret-leaks"}),
        ("opencode_http", ["opencode"], {"resume", "approvals", "roots-hold", "no-secret-leaks"}),
        ("pydantic_ai_in_process", [], {"approvals", "model"}),
    ],
)
def test_example_conforms(name, programs, proves, monkeypatch):
    require_sandbox()
    monkeypatch.setenv("PATH", provider_path(*programs))
    hooks = SimpleNamespace(**runpy.run_path(str(FOLDER / f"{name}.py")))
    report = check_adapter(mk.Adapter(name, hooks), timeout=30, time_limit=280)
    assert report.conforms, "\n\n".join(map(str, [*report.failures, *report.unproved]))
    assert ALWAYS | proves <= {each.rule for each in report.results if each.status == "passed"}


@pytest.mark.parametrize("example", sorted(FOLDER.glob("*.py")), ids=lambda path: path.stem)
def test_example_is_short(example):
    assert len(example.read_text().splitlines()) < 100
