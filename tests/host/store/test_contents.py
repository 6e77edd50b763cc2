"""Attachments' contents: one file each, shared, and gone with their last attachment."""

import base64
import errno
import hashlib
import os
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from meshkit_host import Settings
from meshkit_host._base.errors import OutcomeUnknown, StoreError
from meshkit_host._operations.backups import back_up, restore
from meshkit_host._operations.doctor import examine
from meshkit_host._rules.messages import posting
from meshkit_host._rules.teams import sessions
from meshkit_host._store import contents
from meshkit_host._store.database import Database
from tests.host.hosting import in_thread, refusal, sql, stored_bytes
from tests.host.teams import Team
from tests.host.tools.members import started
from tests.postgres import HOMES
from tests.support import require_sandbox, wait_until

MENU = b"rooibos \xff\0" * 100


@pytest.fixture(autouse=True)
def _no_undo(monkeypatch):
    monkeypatch.setattr(sessions, "UNDO_SECONDS", 0)


def digest(content):
    return hashlib.sha256(content).hexdigest()


def on_disk(home):
    return {file.name for file in home.glob("attachments/*") if file.is_file()}


def notes(home):
    return [*home.glob("attachments/notes/*")]


def try_attach(api, session, *files):
    uploads = [{"name": "menu", "dataBase64": base64.b64encode(one).decode()} for one in files]
    body = {"text": "", "attachments": uploads, "generate": False}
    return api.post(f"/v1/sessions/{session}/messages", json=body)


def attach(api, session, content=MENU):
    assert try_attach(api, session, content).is_success
    return api.ok("GET", f"/v1/sessions/{session}/attachments")["attachments"][0]["id"]


def download(api, session, attachment):
    return api.get(f"/v1/sessions/{session}/attachments/{attachment}")


def remove(api, session):
    """Delete a session, and wait until the contents that it had have been looked at."""
    api.ok("DELETE", f"/v1/sessions/{session}")
    wait_until(lambda: not sql(api.home, "SELECT 1 FROM sessions WHERE id = :id", id=session))
    wait_until(lambda: not notes(api.home))


def test_a_content_is_kept_once_and_goes_with_its_last_attachment(api):
    first = api.new_session()
    menu = attach(api, first)
    attach(api, first)
    branch = api.ok("POST", f"/v1/sessions/{first}/branch")["sessionId"]
    attach(api, first, b"only in the first")
    assert on_disk(api.home) == {digest(MENU), digest(b"only in the first")}
    assert b"rooibos" not in stored_bytes(api.home, HOMES.url(api.home))

    remove(api, first)
    assert on_disk(api.home) == {digest(MENU)}
    assert download(api, branch, menu).content == MENU
    remove(api, branch)
    assert on_disk(api.home) == set()


def test_a_refused_message_leaves_nothing_and_takes_nothing_away(api):
    attach(api, session := api.new_session())
    api.ok("PATCH", f"/v1/sessions/{session}", {"state": "cancelled"})
    assert refusal(try_attach(api, session, MENU, b"unwanted")) == (409, "CONFLICT")
    wait_until(lambda: not notes(api.home))
    assert on_disk(api.home) == {digest(MENU)}


def test_a_content_stays_while_its_commit_may_yet_be_made(api, monkeypatch):
    def lose_the_reply(*_):
        assert on_disk(api.home) == {digest(MENU)}
        raise OutcomeUnknown("the database went away")

    monkeypatch.setattr(posting, "post", lose_the_reply)
    assert refusal(try_attach(api, api.new_session(), MENU)) == (503, "OUTCOME_UNKNOWN")
    [note] = notes(api.home)
    records = note.suffix[1:].partition("-")[0]
    contents.let_go(api.home, records, [digest(MENU)])
    contents.collect(api.home, records, lambda _: ())
    assert on_disk(api.home) == {digest(MENU)}


def test_collecting_and_adding_never_overlap(tmp_path, monkeypatch):
    def add_meanwhile(digests):
        with pytest.raises(StoreError, match="has locked"), contents.kept(tmp_path):
            pass
        return ()

    with contents.kept(tmp_path):
        contents.settle([contents.add(tmp_path, "ours", [MENU])])
        contents.collect(tmp_path, "ours", lambda _: ())
        assert on_disk(tmp_path) == {digest(MENU)}
    monkeypatch.setattr(contents, "_LOCK_SECONDS", 0)
    contents.collect(tmp_path, "ours", add_meanwhile)
    assert on_disk(tmp_path) == set()


def test_what_a_crash_left_is_collected_and_what_other_records_name_is_not(tmp_path, monkeypatch):
    contents.settle([contents.add(tmp_path, "ours", [MENU])])
    contents.collect(tmp_path, "ours", lambda digests: digests)
    monkeypatch.setattr(contents, "_COMMIT_SECONDS", -60)
    contents.add(tmp_path, "ours", [b"its host died before the commit"])
    (tmp_path / "attachments/notes/draft.ours-0").write_bytes(b"half of an upl")
    contents.collect(tmp_path, "ours", lambda _: ())
    assert (on_disk(tmp_path), notes(tmp_path)) == ({digest(MENU)}, [])


@pytest.mark.slow
def test_a_host_on_other_records_removes_no_content_that_is_still_noted(home, url):
    home.mkdir()
    with contents.kept(home), in_thread(home, database=url) as api:
        attach(api, api.new_session())
    assert len(notes(home)) == 1
    with in_thread(home, database=None) as stray:
        attach(stray, own := stray.new_session(), b"its own")
        stray.ok("DELETE", f"/v1/sessions/{own}")
        wait_until(lambda: digest(b"its own") not in on_disk(home))
    assert on_disk(home) == {digest(MENU)}


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can make another user's file")
def test_a_lock_that_root_makes_belongs_to_the_homes_owner(tmp_path):
    os.chown(tmp_path, 1234, -1)
    with contents.kept(tmp_path):
        assert (tmp_path / "attachments.lock").stat().st_uid == 1234


def test_a_missing_or_damaged_file_is_named_and_attaching_it_again_mends_it(api, tmp_path):
    def problems():
        found = [one for one in examine(settings) if one.subject == "attachments"]
        return [one.detail for one in found if one.state != "ok"]

    settings = Settings(home=api.home, database=HOMES.url(api.home))
    menu = attach(api, session := api.new_session())
    file = api.home / "attachments" / digest(MENU)
    for cause, harm in (
        ("damaged", lambda: file.write_bytes(MENU[::-1])),
        ("missing", file.unlink),
    ):
        harm()
        refused = download(api, session, menu)
        assert refusal(refused) == (409, "ATTACHMENT_DAMAGED")
        assert f"'menu', attachments/{file.name} in the host's home, is {cause}" in refused.text
        assert problems() == [f"the content of 'menu' in the session 'work', {file}, is {cause}"]
        left_out = back_up(settings, tmp_path / cause).unreadable
        assert left_out == [f"attachments/{file.name}"]
        attach(api, session)
        assert (download(api, session, menu).content, problems()) == (MENU, [])


def test_a_member_sees_no_content_but_its_own_copy_and_changes_only_that(api):
    require_sandbox()
    team = Team(api)
    ada = started(team, "ada", agent={"sandbox": "auto"})
    menu = attach(api, team.id)
    foreign = attach(api, api.new_session(), b"another session's")
    file = api.home / "attachments" / digest(b"another session's")
    assert refusal(ada.attempt("attachment_save", attachmentId=foreign)) == (404, "NOT_FOUND")
    refused = ada.attempt("project_post", attachments=[{"path": str(file)}])
    assert refusal(refused) == (403, "FORBIDDEN")

    copy = Path(ada.call("attachment_save", attachmentId=menu)["path"])
    team.say(f"[[run (ls {file.parent}; cat {file}; echo mine) > {copy}]]")
    assert copy.read_text() == "mine\n"
    assert download(api, team.id, menu).content == MENU


def test_a_backup_has_the_contents_that_its_records_name(api, tmp_path, empty_url):
    menu = attach(api, session := api.new_session())
    contents.add(api.home, "ours", [b"on its way in"])
    back_up(Settings(home=api.home, database=HOMES.url(api.home)), tmp_path / "backup")
    restore(new := Settings(home=tmp_path / "new", database=empty_url), tmp_path / "backup")
    assert on_disk(new.home) == {digest(MENU)}
    with in_thread(new.home, database=empty_url) as restored:
        assert download(restored, session, menu).content == MENU


def test_a_backup_whose_content_has_changed_is_refused(api, tmp_path):
    attach(api, api.new_session())
    back_up(Settings(home=api.home, database=HOMES.url(api.home)), backup := tmp_path / "backup")
    (backup / "home/attachments" / digest(MENU)).write_bytes(MENU[::-1])
    with pytest.raises(StoreError, match=f"{digest(MENU)} has changed since the backup"):
        restore(Settings(home=tmp_path / "new"), backup)
    assert on_disk(tmp_path / "new") == set()


def old_records(home, files):
    """Make records of before the contents left them, with each file in two sessions."""
    home.mkdir()
    with closing(Database(home / "records.db")) as database, database.backend.migration() as db:
        database.upgrade(db, "0011")
        for session in ("ses_aaaaaaaaaaaa", "ses_bbbbbbbbbbbb"):
            db.exec_driver_sql(
                "INSERT INTO sessions (id, title, state, archived, created_at, updated_at,"
                " last_event_seq, last_message_seq) VALUES (?, 'old', 'active', 0, '', '', 0, 0)",
                (session,),
            )
            db.exec_driver_sql(
                "INSERT INTO attachments"
                " VALUES (?, ?, ?, 'f', 'a/b', ?, ?, NULL, NULL, NULL, '', ?)",
                [(session, f"att_{n}", n, len(f), digest(f), f) for n, f in enumerate(files)],
            )


def test_a_migration_that_fails_is_repeated_and_the_records_then_shrink(home, monkeypatch):
    def fill_up(descriptor):
        if len(on_disk(home)) == 2:
            os.truncate(f"/proc/self/fd/{descriptor}", 0)
            raise OSError(errno.ENOSPC, "No space left on device")

    old_records(home, files := [b"", MENU * 1000, MENU * 2000])
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fill_up)
        with pytest.raises(StoreError, match="make room"), in_thread(home, database=None):
            pass
    with closing(sqlite3.connect(home / "records.db")) as records:
        assert records.execute("SELECT count(content) FROM attachments").fetchall() == [(6,)]

    with in_thread(home, database=None) as api:
        for number, content in enumerate(files):
            assert download(api, "ses_bbbbbbbbbbbb", f"att_{number}").content == content
    assert on_disk(home) == set(map(digest, files))
    assert b"rooibos" not in stored_bytes(home, None)
    assert (home / "records.db").stat().st_size < len(files[2])
