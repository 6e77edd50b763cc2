"""The budget options of the `edit` commands, and what `status` shows of them."""

import re

import pytest

from meshkit_host.cli._errors import UsageError
from meshkit_host.cli._team.budgets import limits_from
from tests.host.cli.commands import meshkit
from tests.host.cli.team.driving import record


def test_budgets_are_set_shown_and_removed(client, session):
    shown = meshkit("project", "edit", "shop", "--max-tokens", "5000", "--max-cost", "2.5").stdout
    assert re.search(r"project shop +all +0 tokens +5,000 tokens, \$2.50", shown)
    record("member", "edit", "shop/fix", "bob", "--max-tokens", "0", "--per", "day")
    shown = meshkit("status", "shop/fix").stdout
    assert re.search(r"bob: over budget until \d{4}-.*: the member bob has spent", shown)
    meshkit("project", "edit", "shop", "--max-cost", "none")
    limits = [
        (one.name, one.per, one.max_tokens, one.max_cost_usd) for one in client.budgets.list()
    ]
    assert limits == [("bob", "day", 0, None), ("shop", "all", 5000, None)]


@pytest.mark.parametrize(
    "given",
    [("1.5", None, None), ("-1", None, None), ("", None, None), (None, None, "day")]
    + [(None, cost, None) for cost in ("nan", "inf", "$5")],
)
def test_what_is_no_limit_is_a_usage_error(given):
    with pytest.raises(UsageError, match="--max-"):
        limits_from(*given)


def test_say_stops_waiting_at_a_spent_budget(client, session):
    record("member", "edit", "shop/fix", "bob", "--max-tokens", "0")
    said = meshkit("say", "shop/fix", "[[say hi]]", "--wait", code=1)
    assert "@ada:\n  hi\n" in said.stdout
    assert "the message waits for bob, since the member bob has spent" in said.stderr
