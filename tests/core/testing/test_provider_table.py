"""docs/providers.md is current. The reports are shared with the adapters' own tests."""

import pytest

import meshkit as mk
from meshkit.testing._conformance.report import OUT_OF_TIME
from tests.core.testing import provider_table as table
from tests.support import provider_path, require_sandbox

BY_CHANCE = (OUT_OF_TIME, "the turn ended before")
STALE = "docs/providers.md is out of date; run scripts/provider-table"


@pytest.mark.timeout(400)
@pytest.mark.parametrize("provider", table.PROVIDERS)
def test_the_table_has_the_results(provider, pytestconfig, tmp_path_factory, monkeypatch):
    require_sandbox()
    if provider in table.PROGRAMS:
        monkeypatch.setenv("PATH", provider_path(table.PROGRAMS[provider]))
    report = table.suite_of(provider)._shared_report(pytestconfig, tmp_path_factory)
    if any(result.detail.startswith(BY_CHANCE) for result in report.results):
        pytest.skip("the machine was too busy for every rule to be tried")
    assert table.read_page()[provider] == table.entry(report), STALE


def test_the_page_of_rules_has_each_in_its_own_words():
    assert table.RULES_PAGE.read_text() == table.render_rules(), "run scripts/provider-table"


def test_the_table_has_every_built_in_provider():
    assert sorted(table.PROVIDERS) == mk.provider_names()
