import pytest

from meshkit._system.process.pace import CHUNK, Pace


def after_a_second_of(writers):
    pace = Pace()
    for writer in range(writers):
        assert pace.pause_after(writer, 100, 10.5) == 0
    return pace


def test_a_few_programs_wait_only_in_a_flood_that_has_not_filled_a_read():
    pace = after_a_second_of(31)
    assert [pace.pause_after(0, size, 11.01) for size in (100, 20_000, CHUNK)] == [0, 0.002, 0]


@pytest.mark.parametrize(("writers", "beat"), [(50, 11.275), (200, 11.425), (5000, 11.725)])
def test_a_crowd_shares_the_reads_on_a_common_beat_until_it_thins_out(writers, beat):
    pace = after_a_second_of(writers)
    for writer, now in enumerate((11.201, 11.215)):
        pace.pause_after(writer, 100, 11.19)
        assert now + pace.pause_after(writer, 100, now) == pytest.approx(beat)
    pace.pause_after(0, 100, 12.01)
    assert pace.pause_after(0, 100, 12.02) == 0


def test_a_slow_writer_in_a_crowd_is_read_at_once():
    pace = after_a_second_of(200)
    assert [pace.pause_after(0, 100, now) for now in (11.3, 11.8)] == [0, 0]


def test_a_crowd_is_forgotten_in_a_silence():
    pace = after_a_second_of(200)
    assert [pace.pause_after(0, 100, now) for now in (12.01, 12.02)] == [0, 0]
