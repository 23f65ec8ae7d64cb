"""Kills, full disks, dead collectors and damaged files."""

import os
import resource
import signal
import struct
import time

import pytest
from recording import Recording, count, record, record_and_kill, recording_in_background
from support import BUILD, ROOT, warpline

BEHAVE = BUILD / "tests" / "behave"
FILE_HEADER_BYTES, BLOCK_HEADER_BYTES = 32, 80


def count_of_ranges(path):
    query = "SELECT count(*) FROM NVTX_EVENTS WHERE end IS NOT NULL"
    return int(warpline("query", "-f", "csv", path, query).stdout.split()[1])


@pytest.mark.parametrize("victim", ["program", "group"])
def test_a_kill_keeps_what_ended_and_what_was_running(tmp_path, victim):
    steps = ("push", "ranges=1000", "ready", "await")
    report = record_and_kill(
        tmp_path, victim, BEHAVE, *steps, until=lambda live: len(live.ranges) == 1001
    )
    assert count(report.ranges) == {"outer": 1, "work": 1000}
    assert count(report.ranges, "flags") == {1: 1, 0: 1000}
    assert report.admits("unfinished")
    assert "unfinished" in warpline("stats", "-r", "nvtx_sum", report.path).stderr


def test_a_dead_collector_does_not_harm_the_program(tmp_path):
    steps = ("ranges=1", "ready", "await", "ranges=300000", "fork", "ranges=5", "_exit", "caught")
    with recording_in_background(tmp_path / "x.warp", BEHAVE, *steps) as (job, _):
        os.kill(job.pid, signal.SIGKILL)
        assert job.communicate("\n", timeout=60) == ("0\n", "")


def limit_files_to(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


def test_a_full_disk_does_not_harm_the_program(tmp_path):
    path = tmp_path / "x.warp"
    steps = ("ranges=100", "ready", "await", "ranges=300000", "caught", "_exit=9")
    with recording_in_background(path, BEHAVE, *steps) as (job, _):
        while len(Recording(path).ranges) < 100:
            time.sleep(0.01)
        full = path.stat().st_size + 30000
        resource.prlimit(job.pid, resource.RLIMIT_FSIZE, (full, full))
        output, notes = job.communicate("\n")
    assert (output, job.returncode) == ("0\n", 9)
    assert notes.count("cannot write the report") == 1
    assert 100 <= count_of_ranges(path) < 300000 and Recording(path).admits("disk space")


def test_a_file_size_limit_does_not_harm_the_program(tmp_path):
    report = record(tmp_path, BEHAVE, "ranges=10", "caught", preexec_fn=limit_files_to(100000))
    assert report.result.stdout == "0\n" and report.admits("1 processes were not recorded")


def test_records_that_find_no_room_are_counted_and_never_mispaired(tmp_path):
    path = tmp_path / "x.warp"
    steps = ("ranges=1", "ready", "await", "ranges=100000", "ready", "await", "ranges=10")
    small = limit_files_to(2_000_000)
    with recording_in_background(path, BEHAVE, *steps, preexec_fn=small) as (job, _):
        os.kill(job.pid, signal.SIGSTOP)
        print(file=job.stdin, flush=True)
        job.stdout.readline()
        os.kill(job.pid, signal.SIGCONT)
        while not Recording(path).losses:
            time.sleep(0.01)
        job.communicate("\n")
    report = Recording(path)
    dropped, flags = sum(row["count"] for row in report.losses), count(report.ranges, "flags")
    assert dropped > 100000 and report.admits("records were dropped")
    assert 2 * 100011 - dropped - (2 * flags[0] + flags.get(1, 0)) in (0, 1)


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    only_ranges = ("-t", "nvtx", "-s", "none", BEHAVE, "ranges=50000")
    return record(tmp_path_factory.mktemp("whole"), *only_ranges).path.read_bytes()


def test_a_truncated_report_gives_its_intact_blocks(tmp_path, whole):
    path = tmp_path / "cut.warp"
    path.write_bytes(whole[: len(whole) // 2])
    assert 0 < count_of_ranges(path) < 50000
    missing = len(whole) - len(whole) // 2
    assert f"last {missing:,} bytes are missing" in warpline("stats", path).stderr


def blocks_of(report):
    """Each block's rows, and where its payload begins."""
    offset = FILE_HEADER_BYTES
    while offset < len(report):
        rows, payload_bytes = struct.unpack_from("<12xII", report, offset)
        yield rows, offset + BLOCK_HEADER_BYTES
        offset += BLOCK_HEADER_BYTES + payload_bytes


def test_a_damaged_report_says_what_is_missing(tmp_path, whole):
    # Only ranges fill a block, and where one lies varies with the recorded times.
    rows, payload = max(blocks_of(whole))
    path, damaged = tmp_path / "damaged.warp", bytearray(whole)
    damaged[payload + 100] ^= 0xFF
    path.write_bytes(damaged)
    notes = warpline("stats", "-r", "nvtx_sum", path).stderr
    assert len(Recording(path).ranges) == 50000 - rows
    assert f"{rows:,} rows of ranges between" in notes


def test_a_report_of_format_1_opens_whole():
    report = Recording(ROOT / "tests" / "fixtures" / "format-1.warp")
    assert count(report.kernels, "short_name") == {"tiny": 20, "spin": 10}
    assert count(report.ranges) == {"first part": 1, "second part": 1, "replay": 10}
    assert [copy["bytes"] for copy in report.copies] == [64] * 10
    assert report.devices[0]["name"] == "NVIDIA H200" and report.warnings() == []
