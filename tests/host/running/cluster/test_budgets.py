"""A budget holds for the members of all hosts together."""

import pytest

from tests.host.hosting import in_thread
from tests.host.running.budgeting import REQUEST, spend_at_once
from tests.host.teams import Team

pytestmark = pytest.mark.slow


def test_twenty_members_on_two_hosts_pass_a_budget_by_at_most_one_request_each(home, url):
    with (
        in_thread(home, database=url, max_runtimes=19) as first,
        in_thread(home, database=url, max_runtimes=19) as second,
    ):
        assert 0 <= spend_at_once(Team(first), members=20, requests=30) <= 20 * REQUEST
        assert all(api.inside(lambda host: host.runtimes.here()) for api in (first, second))
