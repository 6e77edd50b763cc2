"""A tool call's neutral fields, whichever adapter gives the parts."""

import base64
import subprocess

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import meshkit as mk
from meshkit._reading.finals import Finals
from meshkit._runner.projection import Projection


def project(cwd, *parts):
    projection = Projection(source=lambda position: mk.Source(str(position)), cwd=str(cwd))
    for part in parts:
        projection.add(part)
    return [change.operation.event for change in projection.flush()]


def paths_of(cwd, /, **fields):
    (event,) = project(cwd, mk.ToolCall("c", "tool", **fields))
    return [path.removeprefix(f"{cwd}/") for path in event.tool.paths]


@pytest.fixture
def tree(tmp_path):
    (tmp_path / "src").mkdir()
    (tmp_path / "lib/deep").mkdir(parents=True)
    (tmp_path / "src/out").symlink_to("../lib/deep")
    (tmp_path / "in").symlink_to("src/a.py")
    return tmp_path


def test_a_call_that_says_nothing_is_of_the_kind_other_on_the_wire_too(tmp_path):
    (event,) = project(tmp_path, mk.ToolCall("c", "Bash"))
    assert event.to_dict()["tool"] == {"name": "Bash", "callId": "c", "kind": "other"}


def test_paths_are_absolute_with_dots_and_links_resolved(tree):
    assert paths_of(tree, paths=["src/../a", "src/out/b"]) == ["a", "lib/deep/b"]
    assert paths_of(tree, cwd="src", paths=["a"]) == ["src/a"]


def test_dots_after_a_link_name_both_places_that_they_can_mean(tree):
    assert paths_of(tree, paths=["src/out/../a"]) == ["lib/a", "src/a"]


def test_a_move_names_both_ends_and_a_deleted_link_names_itself(tree):
    assert paths_of(tree, changes=[mk.FileChange("src/a", "move", "b")]) == ["src/a", "b"]
    assert paths_of(tree, changes=[mk.FileChange("in", "delete")]) == ["in", "src/a.py"]


@pytest.mark.parametrize("odd", ["", "a\0b", "/proc/self/cwd/a", "//proc/self/cwd", "a" * 5000, 7])
def test_one_path_that_cannot_be_resolved_makes_them_all_unknown(tree, odd):
    assert paths_of(tree, paths=["src/a", odd]) == []


def test_a_repeated_call_keeps_its_fields_and_its_result_shares_them(tree):
    call, result = project(
        tree,
        mk.ToolCall("c", "sh", kind="execute", command="ls", paths=["src"]),
        mk.ToolCall("c", input={"late": True}),
        mk.ToolResult("c", "a.py"),
    )
    for tool in (call.tool, result.tool):
        assert (tool.kind, tool.command, tool.paths) == ("execute", "ls", (f"{tree}/src",))
    assert result.text == "a.py"


def test_mcp_content_gives_text_and_pictures(tmp_path):
    picture = {"type": "image", "mimeType": "image/png", "data": base64.b64encode(b"png").decode()}
    output = {
        "content": [{"type": "text", "text": "one"}, picture, {"type": "text", "text": "two"}]
    }
    (result,) = project(tmp_path, mk.ToolResult("c", output))
    assert (result.text, result.tool.images) == ("one\ntwo", (mk.Image("image/png", b"png"),))
    assert result.to_dict()["tool"]["images"] == [{"mediaType": "image/png", "data": "cG5n"}]


def test_output_streams_in_pieces_or_as_all_so_far(tmp_path):
    pieces = [mk.ToolOutput("c", "a"), mk.ToolOutput("c", "ab", True), mk.ToolOutput("c", "c")]
    (running,) = project(tmp_path, *pieces)
    assert (running.streaming, running.text, running.tool.status) == (True, "abc", None)
    (ended,) = project(tmp_path, *pieces, mk.ToolResult("c"), mk.ToolOutput("c", "late"))
    assert (ended.streaming, ended.text, ended.tool.status) == (False, "abc", "completed")


def test_output_that_an_interrupt_cuts_off_is_a_failed_result(tmp_path):
    result, _ = project(tmp_path, mk.ToolOutput("c", "a"), mk.TurnEnded("aborted"))
    assert (result.streaming, result.text, result.tool.status) == (False, "a", "failed")


def test_a_command_that_goes_on_writing_holds_up_no_later_event(tmp_path):
    events = project(tmp_path, mk.ToolCall("c"), mk.ToolOutput("c", "a"), mk.Message("m", "hi"))
    assert [event.id for event in Finals().take(map(mk.Upsert, events))] == ["c", "m"]


TEXTS = st.lists(st.sampled_from(["a\n", "b\n", "c\r\n", "\n", "\f", "d", "--- x\n"]), max_size=25)


@given(TEXTS.map("".join), TEXTS.map("".join))
@example("x\n" * 9 + "a\nb\n" * 1500 + "y\n" * 9, "x\n" * 9 + "b\nc\n" * 1400 + "y\n" * 9)
def test_git_applies_every_diff(tmp_path_factory, before, after):
    diff = mk.FileChange.between("f", before, after).diff
    assert bool(diff) == (before != after)
    if diff:
        file = tmp_path_factory.mktemp("diff") / "f"
        file.write_bytes(before.encode())
        apply = ["git", "apply", "-p0", "--whitespace=nowarn"]
        subprocess.run(apply, input=diff.encode(), cwd=file.parent, check=True)
        assert file.read_bytes() == after.encode()
