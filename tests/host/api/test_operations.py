import logging
import resource
import sqlite3
import sys
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from prometheus_client.parser import text_string_to_metric_families

import meshkit as mk
from meshkit_host._base.logs import JsonFormatter
from meshkit_host._store.database import Database
from meshkit_host._store.tables import all_tables
from tests.host.hosting import in_process, in_thread, refusal, require_sqlite


def test_the_migrations_make_exactly_the_declared_tables(tmp_path):
    with closing(Database(tmp_path / "records.db")) as database:
        database.migrate()
        with database.engine.connect() as connection:
            differences = compare_metadata(MigrationContext.configure(connection), all_tables())
    assert differences == [], "run scripts/new-migration"


def test_records_that_cannot_be_used_are_refused_with_the_cause(home):
    require_sqlite("it damages the file")
    with in_thread(home):
        pass
    with closing(sqlite3.connect(home / "records.db")) as db, db:
        db.execute("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(mk.MeshkitError, match="newer meshkit"), in_thread(home):
        pass
    (home / "records.db").write_text("not a database" * 100)
    with pytest.raises(mk.MeshkitError, match=r"records\.db: file is not"), in_thread(home):
        pass


def test_metrics_count_runtimes_turns_and_requests(api, runtime):
    runtime.run()
    families = text_string_to_metric_families(api.get("/metrics").text)
    values = {(s.name, *s.labels.values()): s.value for f in families for s in f.samples}
    assert values["meshkit_runtimes",] == 1
    assert values["meshkit_turns_total", "completed", "puppet"] == 1
    assert values["meshkit_requests_total", "POST", "/v1/mesh/sessions", "200"] == 1


def test_a_bug_is_a_500_and_its_log_line_quotes_nothing(home, caplog, monkeypatch):
    def break_down(*_):
        raise ValueError("hunter2")

    monkeypatch.setattr("meshkit_host._rules.agents.agents.list_agents", break_down)
    with in_thread(home) as api:
        reply = api.get("/v1/mesh/agents")
    assert refusal(reply) == (500, "INTERNAL")
    (record,) = [record for record in caplog.records if record.levelno == logging.ERROR]
    line = JsonFormatter().format(record)
    assert all(part in line for part in (reply.json()["requestId"], "ValueError", "break_down"))
    assert "hunter2" not in line + reply.text


@pytest.mark.skipif(sys.platform != "linux", reason="it reads another process's limits")
@pytest.mark.parametrize(("hard", "raised"), [(1000, 1000), (2000, 24 * 10 + 1024)])
def test_serve_allows_itself_the_open_files_that_its_runtimes_need(home, hard, raised):
    limited = ["sh", "-c", f'ulimit -Sn 200 && ulimit -Hn {hard} && exec "$@"', "sh"]
    with in_process(home, "--max-runtimes", "10", wrapper=limited) as api:
        assert resource.prlimit(api.process.pid, resource.RLIMIT_NOFILE) == (raised, hard)
