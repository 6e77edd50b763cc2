import json
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

import meshkit as mk
from meshkit._adapting import jsonl
from tests.core.toy import END, TOY, Toy, ToyDriver, project, script


def opens_turn(frame):
    return "prompt" in frame


class Stored(Toy):
    @mk.hookimpl
    def meshkit_history(self, conversation, token, limit):
        page = mk.read_jsonl(conversation, token, limit, opens_turn=opens_turn)
        for entry in page.entries:
            entry.parts += project(entry.frame)
        return page


STORED = mk.Adapter("stored", Stored())


def lines(numbers, every=3):
    frames = ({"say": "é", "id": f"m{n}"} | ({} if n % every else {"prompt": 1}) for n in numbers)
    return "".join(json.dumps(frame) + "\n" for frame in frames).encode()


def ids(file):
    return [event.id for event in mk.read_history(STORED, file=file)]


@pytest.mark.anyio
@given(
    st.integers(0, 40), st.integers(1, 9), st.lists(st.integers(1, 7), min_size=1), st.booleans()
)
async def test_paging_loses_and_repeats_nothing_while_the_file_grows(
    tmp_path_factory, count, every, limits, raw
):
    file = tmp_path_factory.getbasetemp() / "growing.jsonl"
    file.write_bytes(lines(range(count), every))
    found, before = [], None
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(jsonl, "_BLOCK", 17)
        for step in range(count + 1):
            history, limit = mk.open_history(STORED, file=file), limits[step % len(limits)]
            page = await (history.raw_page if raw else history.page)(before=before, limit=limit)
            names = (
                [json.loads(r.data)["id"] for r in page.records]
                if raw
                else [event.id for event in page.events]
            )
            found[:0] = names
            if (before := page.next_cursor) is None:
                break
            assert len(names) == limit
            with file.open("ab") as growing:
                growing.write(lines(range(100 + step * 5, 105 + step * 5), every))
    assert found == [f"m{n}" for n in range(count)]


@pytest.mark.parametrize(
    "saved",
    [
        lambda data: b"\xef\xbb\xbf" + data,
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: b"\xef\xbb\xbf\n" + data.replace(b"\n", b"\n \n\n"),
        lambda data: data.rstrip(),
        lambda data: data + b'{"say": "cu',
    ],
)
def test_a_file_as_people_save_it_reads_the_same(tmp_path, saved):
    (file := tmp_path / "h.jsonl").write_bytes(saved(lines(range(5))))
    assert ids(file) == ["m0", "m1", "m2", "m3", "m4"]


def test_a_half_written_record_waits_and_garbage_is_reported(tmp_path):
    second = lines([1])
    (file := tmp_path / "h.jsonl").write_bytes(lines([0]) + second[:9])
    assert ids(file) == ["m0"]
    with file.open("ab") as growing:
        growing.write(second[9:] + b"garbage\n" + lines([2]))
    events = mk.read_history(STORED, file=file)
    assert [e.kind if e.kind == "unknown" else e.id for e in events] == [
        "m0",
        "m1",
        "unknown",
        "m2",
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lines([0]).decode().encode("utf-16"), "UTF-16"),
        (b"just\nsome text\n", "not JSON Lines"),
        (None, "does not exist"),
    ],
)
def test_what_cannot_be_read_is_an_error_and_never_an_empty_page(tmp_path, content, cause):
    if content:
        (tmp_path / "h").write_bytes(content)
    with pytest.raises(mk.HistoryError, match=cause):
        ids(tmp_path / "h")


@pytest.mark.anyio
async def test_the_latest_page_reads_only_the_end_of_a_huge_file(tmp_path, monkeypatch):
    with (file := tmp_path / "h.jsonl").open("wb") as huge:
        huge.write(lines([0]))
        huge.seek(500_000_000)
        huge.write(b"\n" + lines(range(100)))
    sizes, pread = [], os.pread
    monkeypatch.setattr(os, "pread", lambda fd, n, at: sizes.append(n) or pread(fd, n, at))
    page = await mk.open_history(STORED, file=file).page(limit=20)
    assert [event.id for event in page.events] == [f"m{n}" for n in range(80, 100)]
    assert 0 < sum(sizes) < 1_000_000


@pytest.mark.anyio
@pytest.mark.parametrize("token", ["x", '["3",null]', '["../x",null]', '["","no such event"]'])
async def test_a_cursor_from_elsewhere_is_refused(tmp_path, token):
    (file := tmp_path / "h.jsonl").write_bytes(lines(range(9)))
    with pytest.raises(mk.InvalidCursor):
        await mk.open_history(STORED, file=file).page(before=str(mk.ProviderCursor(token)))


def test_the_journal_serves_a_provider_that_keeps_no_history(tmp_path):
    with mk.connect_sync(TOY, cwd=tmp_path) as agent:
        live = list(agent.send(script({"say": "hi", "id": "m"}, END)))
    [listed] = mk.list_conversations(TOY, cwd=tmp_path)
    assert listed.ref == agent.conversation
    assert mk.read_history(TOY, listed.ref) == live
    assert mk.list_conversations(TOY, cwd="/") == []
    with pytest.raises(mk.ConversationNotFound):
        mk.read_history(TOY, "../other")


def test_history_comes_through_the_protocol_where_the_driver_can_replay(tmp_path):
    class Replaying(ToyDriver):
        def replay(self):
            yield from self.start()
            told = script({"say": self.launch.resume, "id": "m"}, {"replayed": True})
            yield mk.Request("replay", {"prompt": told})

        def receive(self, frame):
            if "replayed" in frame:
                yield mk.Reply("replay")

    plugin = Toy()
    plugin.driver = Replaying
    [event] = mk.read_history(mk.Adapter("replaying", plugin), "c1", cwd=tmp_path)
    assert (event.id, event.text) == ("m", "c1")
    assert event.provenance.contract_events[0].cursor is None
