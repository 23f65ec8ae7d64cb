"""`launch`, `start`, `stop` and `sessions list`."""

import os
import signal
import time

from capturing import (
    BEHAVE,
    PAUSE,
    PRETEND,
    job_in,
    needs_cuda_double,
    reports_in,
    sessions,
    wait_until,
)
from recording import Recording, count
from support import BUILD, warpline


@needs_cuda_double
def test_any_number_of_captures(tmp_path):
    steps = (step for size in range(1, 9) for step in (*PAUSE, "push", f"launch={size}", "pop"))
    with job_in(tmp_path, "launch", PRETEND, "init", *steps, *PAUSE) as job:
        for size in 2, 4, 6, 8:
            job.go_on()
            assert job.state() == "idle" and "is capturing" in job.order("start").stderr
            job.go_on()
            stopped = job.order("stop")
            assert stopped.stdout == f"{tmp_path}/report{size // 2}.warp\n"
            assert f"Recorded {size} kernels" in stopped.stderr
            report = job.report(f"report{size // 2}")
            assert (len(report.calls), len(report.ranges), report.warnings()) == (size, 1, [])
            assert report.stats("cuda_gpu_kern_sum")[0]["Name"] == "void ns::work<int>(int)"
            assert report.admits("only CUDA calls that do work")
        assert job.finish() == ""


def test_a_collector_that_was_held_up_keeps_all_that_came_before_stop(tmp_path, monkeypatch):
    monkeypatch.setenv("LD_PRELOAD", str(BUILD / "tests" / "libslow_accept.so"))
    monkeypatch.setenv("ASAN_OPTIONS", "verify_asan_link_order=0", prepend=":")
    with job_in(tmp_path, "launch", BEHAVE, *PAUSE, "ranges=3", *PAUSE) as job:
        job.order("start", "-o", "x")
        # So that the collector is likely to be held up already. It must keep them either way.
        time.sleep(0.03)
        job.go_on()
        job.order("stop")
    assert len(job.report("x").ranges) == 3


def test_stop_is_idempotent_after_the_range_has_ended(tmp_path):
    steps = ("ranges=1", *PAUSE, "push", "ranges=4", "pop", "ranges=9", *PAUSE)
    with job_in(tmp_path, "launch", "-p", "outer", BEHAVE, *steps) as job:
        assert "was not capturing" in job.order("stop").stderr
        assert "is armed" in job.order("start", "-c", "nvtx", "-o", "kept").stderr
        job.go_on()
        assert job.order("stop").stdout == job.order("stop").stdout == f"{tmp_path}/kept.warp\n"
        job.finish()
    assert "no session named" in job.order("stop").stderr
    assert count(job.report("kept").ranges) == {"outer": 1, "work": 4}


def test_a_profile_with_delay_and_duration_is_stopped_early(tmp_path):
    flags = ("-o", "report.nsys-rep", "--delay", "0.1", "--duration", "600")
    steps = (*PAUSE, "ranges=5", *PAUSE)
    with job_in(tmp_path, "profile", *flags, BEHAVE, *steps, is_named=False) as job:
        job.name = f"profile-{job.pid}"
        wait_until(lambda: job.state() == "capturing")
        assert job.name in warpline("sessions", "list").stdout
        job.go_on()
        job.order("stop")
        assert len(job.report("report").ranges) == 5 and job.report("report").warnings() == []
        assert "wrote report.warp" in job.finish()


def test_stop_before_the_trigger_lists_the_ranges(tmp_path):
    with job_in(tmp_path, "launch", BEHAVE, *PAUSE, "push", "ranges=1", *PAUSE) as job:
        job.order("start", "-p", "nope")
        job.go_on()
        assert "seen were 'work', 'outer'" in job.order("stop").stderr


def test_the_report_goes_where_start_was_run_with_its_tables(tmp_path):
    elsewhere = tmp_path / "100% else"
    elsewhere.mkdir()
    with job_in(tmp_path, "launch", BEHAVE, *PAUSE, "ranges=3", *PAUSE) as job:
        job.order("start", "-o", "a_%p", "--stats=true", "--export=sqlite", cwd=elsewhere)
        job.go_on()
        assert ":work" in job.order("stop").stdout
    assert sorted(path.name for path in elsewhere.iterdir()) == [
        f"a_{job.pid}.sqlite",
        f"a_{job.pid}.warp",
    ]


def test_a_refused_start_harms_nothing(tmp_path):
    with job_in(tmp_path, "launch", BEHAVE, *PAUSE, "ranges=3", *PAUSE) as job:
        job.order("start", "-o", "x")
        assert "run 'warpline stop' first" in job.order("start", status=1).stderr
        job.go_on()
        job.order("stop")
        assert "already exists" in job.order("start", "-o", "x", status=1).stderr
        assert "name it with -p" in job.order("start", "-c", "nvtx", status=1).stderr
        assert len(job.report("x").ranges) == 3
        job.order("start", "-o", "x", "-f", "true", "-d", "0.05")
        wait_until(lambda: job.state() == "idle")
        assert job.report("x").ranges == [] and reports_in(tmp_path) == ["x.warp"]
        assert job.name in warpline("start", "--session=no-such", status=1).stderr


def test_flags_of_launch_hold_for_a_bare_start(tmp_path):
    flags = ("-c", "nvtx", "-p", "outer", "-o", "given")
    with job_in(tmp_path, "launch", *flags, BEHAVE, *PAUSE, "ranges=1", "push", "pop") as job:
        job.order("start")
        job.finish()
    assert count(job.report("given").ranges) == {"outer": 1}


def test_a_killed_session_leaves_nothing_to_block_its_name(tmp_path):
    with job_in(tmp_path, "launch", BEHAVE, *PAUSE) as first:
        os.kill(first.process.pid, signal.SIGKILL)
        first.process.wait()
        assert first.name not in [row["Name"] for row in sessions()]
        with job_in(tmp_path, "launch", BEHAVE, *PAUSE, "ranges=2", name=first.name) as second:
            second.order("start")
            second.finish()
    assert len(second.report("report1").ranges) == 2


def test_ranks_of_one_name_start_and_stop_together(tmp_path):
    program = (BEHAVE, *PAUSE, "ranges=2", *PAUSE)
    with job_in(tmp_path, "launch", *program) as first:
        with job_in(tmp_path, "launch", *program, name=first.name) as second:
            first.order("start", "-o", "rank%p")
            first.go_on()
            second.go_on()
            paths = first.order("stop").stdout.split()
    assert [len(Recording(path).ranges) for path in paths] == [2, 2]


def test_several_sessions_need_a_choice(tmp_path):
    with job_in(tmp_path, "launch", BEHAVE, *PAUSE) as first:
        with job_in(tmp_path, "launch", BEHAVE, *PAUSE) as second:
            said = warpline("stop", status=1).stderr
            assert "--session" in said and "the sessions here are" in said
            warpline("start", "--session", second.process.pid, cwd=tmp_path)
            assert (first.state(), second.state()) == ("idle", "capturing")


def test_shutdown_stops_and_then_ends_the_program(tmp_path):
    with job_in(tmp_path, "launch", BEHAVE, *PAUSE, "ranges=2", "ready", "sleep=60000") as job:
        job.order("start")
        job.go_on()
        job.order("shutdown")
        job.finish(-signal.SIGTERM)
    assert len(job.report("report1").ranges) == 2 and job.report("report1").warnings() == []


def test_a_session_that_was_never_started_says_so(tmp_path):
    assert "there is no report" in warpline("launch", "true", cwd=tmp_path).stderr


def test_a_server_that_dies_in_a_capture(tmp_path):
    with job_in(tmp_path, "launch", BEHAVE, "push", *PAUSE, "ranges=2", *PAUSE) as job:
        job.order("start")
        job.go_on()
        os.kill(job.pid, signal.SIGKILL)
        job.finish(-signal.SIGKILL)
    report = job.report("report1")
    assert count(report.ranges) == {"outer": 1, "work": 2} and report.admits("signal 9")
