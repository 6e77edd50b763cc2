import base64
import os
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from meshkit.client import SyncClient, Upload
from meshkit.wire import MAX_BYTES, FileReference
from meshkit_host._base.errors import Forbidden, Invalid
from meshkit_host._rules.messages import intake
from meshkit_host._rules.messages.intake import Reach, from_paths, from_uploads
from tests.host.hosting import refusal

PAGE = b"<script>alert(1)</script>\xff\0"


@pytest.fixture
def root(tmp_path):
    """A working directory with a hidden folder in it, and a scope in that."""
    for folder in ("root/docs", "root/hidden/scope", "root-beside"):
        (tmp_path / folder).mkdir(parents=True)
        (tmp_path / folder / "file").write_text(folder)
    (tmp_path / "root/hidden/secret").write_text("secret")
    return tmp_path.resolve() / "root"


def attach(root, *paths):
    reach = Reach(roots=[root, root / "hidden/scope"], closed=[root / "hidden"])
    return from_paths([FileReference(path=f"{root}/{path}") for path in paths], reach)


def test_a_path_that_stays_inside_is_recorded_as_the_real_one(root):
    (root / "link").symlink_to("hidden/scope")
    files = attach(root, "link/file", "docs/../docs/file")
    assert [(file.path, *file.pieces) for file in files] == [
        (f"{root}/hidden/scope/file", b"root/hidden/scope"),
        (f"{root}/docs/file", b"root/docs"),
    ]


@pytest.mark.parametrize(
    "path",
    [
        "../root-beside/file",
        "hidden/secret",
        "hidden/missing",
        "link",
        "scope/../secret",
        "up/file",
    ],
)
def test_a_path_that_leads_out_is_refused(root, path):
    (root / "link").symlink_to("hidden/secret")
    (root / "scope").symlink_to("hidden/scope")
    (root / "up").symlink_to("../root-beside")
    with pytest.raises(Forbidden, match="outside your working directory"):
        attach(root, path)


@pytest.mark.parametrize("path", ["fifo", "docs", "missing", "loop", "closed", "x" * 300, "odd"])
def test_what_is_no_readable_file_is_refused_at_once(root, path):
    os.mkfifo(root / "fifo")
    (root / "loop").symlink_to("loop")
    (root / "closed").touch(mode=0)
    (root / "not\udcffutf8").touch()
    (root / "odd").symlink_to("not\udcffutf8")
    with pytest.raises(Invalid):
        attach(root, path)


@pytest.mark.parametrize(
    ("swapped", "target"), [("docs", "root-beside"), ("docs/file", "root-beside/file")]
)
def test_a_link_swapped_in_after_the_check_is_not_followed(root, monkeypatch, swapped, target):
    holds = Reach.holds

    def check_then_swap(reach, path):
        (root / swapped).rename(root / "away")
        (root / swapped).symlink_to(root.parent / target)
        return holds(reach, path)

    monkeypatch.setattr(Reach, "holds", check_then_swap)
    with pytest.raises(Invalid, match="can't attach"):
        attach(root, "docs/file")


def test_the_limit_counts_all_of_a_messages_files(root):
    (root / "half").touch()
    os.truncate(root / "half", MAX_BYTES // 2)
    assert len(attach(root, "half", "half")) == 2
    with pytest.raises(Invalid, match="20 MiB in all"):
        attach(root, "half", "half", "docs/file")


def decoded_in_pieces(text, size):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(intake, "_PIECE", size)
        (file,) = from_uploads([Upload(name="x", data_base64=text)])
        return b"".join(file.pieces)


@given(st.binary(max_size=200), st.sampled_from(["", "\n", "\r\n"]), st.integers(1, 90))
def test_base64_gives_the_same_wherever_it_is_cut(content, line_end, size):
    text = base64.encodebytes(content).decode().replace("\n", line_end)
    assert decoded_in_pieces(text, size) == content


@pytest.mark.parametrize("text", ["YQ==YQ==", "YWJjYQ", "YWJjY", "YWJj YWJj", "YWJjé===", "=YWJ"])
def test_bad_base64_is_refused_wherever_it_is_cut(text):
    for size in range(1, 10):
        with pytest.raises(Invalid, match="not valid base64"):
            decoded_in_pieces(text, size)


def test_a_members_file_is_kept_as_it_was_with_its_path_and_publisher(api, team, ada, bob):
    (file := ada.session / "design.md").write_text("first")
    post = {"requestId": "r", "attachments": [{"path": f"{ada.session}/../{team.id}/design.md"}]}
    posted = ada.call("project_post", **post)
    file.unlink()
    assert ada.call("project_post", **post) == posted
    (kept,) = posted["message"]["attachments"]
    assert (kept["path"], kept["projectMemberId"], kept["size"]) == (str(file), ada.id, 5)
    listed = f"{team.path}/attachments"
    assert api.ok("GET", listed, name="design.md", member=ada.id)["attachments"] == [kept]
    assert api.ok("GET", listed, member=bob.id)["attachments"] == []
    assert api.get(f"{listed}/{kept['id']}").text == "first"
    for path in (bob.private / ".token", api.home / "operator.token", api.home / "host.url"):
        refused = ada.attempt("project_post", attachments=[{"path": str(path)}])
        assert refusal(refused) == (403, "FORBIDDEN")


def test_a_persons_file_reaches_a_member_and_is_never_served_as_a_page(api, team, ada):
    name = 'é "x"; .html'
    upload = Upload(name=name, data_base64=base64.encodebytes(PAGE).decode())
    with SyncClient(api.url, token=api.token) as client:
        team.settle(message := client.sessions.post(team.id, "", attachments=[upload]))
        (kept,) = client.attachments.list(team.id)
        branch = client.sessions.branch(team.id, at=message)
        assert client.attachments.read(branch.id, kept.id) == PAGE
    assert (kept.name, kept.mime, kept.path) == (name, "text/html", None)
    headers = api.get(f"{team.path}/attachments/{kept.id}").headers
    assert headers["content-type"] == "application/octet-stream"
    assert headers["content-disposition"].endswith("''%C3%A9%20%22x%22%3B%20.html")
    assert headers["content-disposition"].startswith("attachment;")
    assert headers["x-content-type-options"] == "nosniff"
    assert "sandbox" in headers["content-security-policy"]
    assert api.get(f"/v1/sessions/{api.new_session()}/attachments/{kept.id}").status_code == 404

    assert kept.id in team.prompts(ada.id)[-1]
    (ada.private / "attachments").symlink_to(api.home)
    assert refusal(ada.attempt("attachment_save", attachmentId=kept.id)) == (409, "CONFLICT")
    (ada.private / "attachments").unlink()
    assert Path(ada.call("attachment_save", attachmentId=kept.id)["path"]).read_bytes() == PAGE


def test_a_bad_upload_makes_no_message(api, team):
    for uploads in (
        [{"name": "../x", "text": "x"}],
        [{"name": "x", "text": "x", "mime": "text/html\r\nset-cookie: a"}],
        [{"name": "x", "dataBase64": "not base64!"}],
        [{"name": "x"}],
        [{"name": "x", "text": "x"}] * 11,
        [{"name": "x", "text": "x" * (MAX_BYTES + 1)}],
        [],
    ):
        reply = api.post(f"{team.path}/messages", json={"text": "", "attachments": uploads})
        assert refusal(reply) == (400, "VALIDATION")
    assert team.messages() == []
