"""The audit's filters, over HTTP, in the client and in `meshkit audit`."""

import pytest

from meshkit.client import SyncClient
from meshkit_host._rules.audit import searching
from tests.host.cli.commands import meshkit
from tests.host.cli.team.driving import record
from tests.host.rules.audit.audited import Audited

TEXTS = ['Mend the "till"', "ÉCLAIR prices", "100% of C:\\dir", "two\nlines", "mend the door"]


@pytest.fixture
def client(api):
    with SyncClient(api.url, token=api.token) as connected:
        yield connected


def targets(page):
    return [one.target for one in page.records]


def test_each_word_is_found_as_it_was_written_in_any_case(api, client):
    team = Audited(api)
    for text in TEXTS:
        client.tasks.add(team.id, text)
    found = {
        "THE mend": [TEXTS[0], TEXTS[4]],
        '"till"': [TEXTS[0]],
        "éclair": [TEXTS[1]],
        "%": [TEXTS[2]],
        "c:\\dir": [TEXTS[2]],
        "lines": [TEXTS[3]],
        "nlines": [],
        "m_nd": [],
        "actionId": [],
        "act_": [],
        team.records()[-1]["actionId"]: [TEXTS[4]],
    }
    for words, expected in found.items():
        assert targets(client.audit.list(team.id, text=words)) == expected, words


@pytest.mark.parametrize("stretch", [2, 1000])
def test_pages_of_a_search_have_each_match_once_around_a_damaged_record(
    api, client, monkeypatch, stretch
):
    monkeypatch.setattr(searching, "_STRETCH", stretch)
    team = Audited(api)
    for number in range(12):
        client.tasks.add(team.id, f"{'é' if number % 3 else 'e'} {number}")
    broken = client.audit.list(team.id, text="é 7").records[0].seq
    team.drop_the_guard()
    team.sql("UPDATE audit_records SET body = '{' WHERE scope = :scope AND seq = :n", n=broken)

    pages = [client.audit.list(team.id, text="é", limit=2)]
    while before := pages[0].next_before:
        pages.insert(0, client.audit.list(team.id, text="é", limit=2, before=before))

    assert [one for page in pages for one in targets(page)] == [
        f"é {number}" for number in (1, 2, 4, 5, 8, 10, 11)
    ]
    assert [seq for page in pages for seq in page.damaged or ()] == [broken]


def test_the_command_filters_by_member_task_and_outcome(api, client, monkeypatch):
    monkeypatch.setenv("MONAD_HOME", str(api.home))
    team = Audited(api)
    ada = team.add("ada", agent={"approvals": "all"})
    team.add("bob")
    client.tasks.add(team.id, "Paint the door")
    team.tell(ada, "[[run echo one\nnotes]] [[run false]]")  # The prompt quotes each line.

    def listed(*filters):
        return [one.get("target") for one in record("audit", "shop/work", *filters)["records"]]

    assert listed("--member", "ada", "--outcome", "failed", "--outcome", "denied") == ["false"]
    assert listed("--member", "bob", "--search", "echo") == []
    assert listed("--task", "Paint the door") == ["Paint the door"]
    assert listed("--member", "operator", "--search", "paint") == ["Paint the door"]
    assert "echo one ↵ > notes" in meshkit("audit", "shop/work", "--search", "tool.call").stdout
