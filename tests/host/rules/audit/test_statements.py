from meshkit_host._running.hosted import HostedRuntime
from tests.host.store.counting import counting
from tests.host.teams import Team


def test_an_audited_call_takes_at_most_twenty_statements(api, monkeypatch):
    """With those for the usage that is reported beside it. The host's chores don't count."""
    statements, write = [], HostedRuntime._write

    def counting_write(hosted, change):
        def counted(tx):
            with counting(tx, statements):
                return change(tx)

        return write(hosted, counted)

    def statements_for(calls):
        statements.clear()
        assert team.say("[[run true]] " * calls + "[[say done]]") == ["done"]
        return len(statements)

    team = Team(api, cwd=str(api.workspace))
    team.add("ada")
    monkeypatch.setattr(HostedRuntime, "_write", counting_write)
    statements_for(1)
    assert 0 < statements_for(11) - statements_for(1) <= 10 * 20
