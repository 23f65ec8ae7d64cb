"""Past each limit in docs/recording.md, the program runs on and the report says what it cost."""

import resource

from capturing import BEHAVE
from recording import record
from sql_support import query

NVTX_ALONE = ("-t", "nvtx", "-s", "none")


def ranges_and_unfinished(report):
    (row,) = query(report.path, "SELECT count(*), total(unfinished) FROM ranges")
    return list(row)


def test_too_many_threads_at_once(tmp_path):
    """A limit on the size of files lowers the limit on threads to one that any machine allows."""
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20 << 20, 20 << 20))

    report = record(tmp_path, *NVTX_ALONE, BEHAVE, "at_once=400", preexec_fn=limit)
    assert 200 < len(report.ranges) < 400
    assert report.admits("too many threads", "use fewer threads")


def test_ranges_nested_too_deep(tmp_path):
    for depth, unfinished in ((65_536, 0), (65_537, 32_768)):
        report = record(tmp_path, *NVTX_ALONE, BEHAVE, f"nest={depth}", f"unnest={depth}")
        assert ranges_and_unfinished(report) == [depth, unfinished]


def test_too_many_running_ranges(tmp_path):
    report = record(tmp_path, *NVTX_ALONE, BEHAVE, "start=270000")
    assert ranges_and_unfinished(report) == [270_000] * 2


def test_a_name_for_every_range_does_not_hold_up_the_end(tmp_path):
    said = record(tmp_path, *NVTX_ALONE, BEHAVE, "numbered=110000").result.stderr
    assert "110,000 NVTX events" in said and "request" not in said
    assert "too many to sum here; use 'warpline stats -r nvtx_sum'" in said
    assert "request" in record(tmp_path, *NVTX_ALONE, BEHAVE, "numbered=1000").result.stderr
