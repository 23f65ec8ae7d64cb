"""--cuda-detach. The stand-in for CUPTI aborts where the real one would crash or attach again."""

import pytest
from capturing import PAUSE, PRETEND, job_in, needs_cuda_double
from recording import Recording
from support import warpline

pytestmark = needs_cuda_double

DETACH = "await_detach=20000"
# Enough for several offers, were any made.
STAY = ("await_rest", "await_detach=400")


def capture(job, name, *flags):
    job.order("start", "-o", name, *flags)
    job.go_on()
    job.order("stop")
    job.go_on()
    return job.report(name)


def check_launches(report, number):
    launches = [call["correlation"] for call in report.calls if "LaunchKernel" in call["name"]]
    assert [kernel["correlation"] for kernel in report.kernels] == launches
    assert len(launches) == number and report.losses == []


@pytest.mark.parametrize(
    ("flags", "before", "after"),
    [
        ((), (), ()),
        (("-p", "r"), ("push",), ("pop",)),
        (("-c", "cudaProfilerApi"), ("profiler_start",), ("profiler_stop",)),
    ],
    ids=["untriggered", "range", "profiler_api"],
)
def test_each_capture_attaches_again_and_is_whole(tmp_path, flags, before, after):
    sizes = (300, 20, 1)
    steps = [
        step
        for size in sizes
        for step in (*before, f"launch={size}", *after, *PAUSE, DETACH, "launch=1000", *PAUSE)
    ]
    with job_in(tmp_path, "launch", "--cuda-detach", PRETEND, "init", *PAUSE, *steps) as job:
        reports = [capture(job, size, *flags) for size in sizes]
        assert job.finish() == "CUPTI is detached\n" * 3
    for report, size in zip(reports, sizes, strict=True):
        check_launches(report, size)
        assert report.warnings() == []
    correlations = [kernel["correlation"] for report in reports for kernel in report.kernels]
    assert correlations == sorted(set(correlations))


def test_a_duty_cycle_detaches_between_windows(tmp_path):
    flags = ("--duty-cycle=50", "--duty-window=1s", "--capture-range-end=repeat:2", "-o", "x")
    steps = ("launch=10", DETACH, "launch=1000", "await_capture", "sleep=450", "launch=7")
    result = warpline("profile", "--cuda-detach", *flags, PRETEND, "init", *steps, cwd=tmp_path)
    assert "CUPTI is detached" in result.stderr
    check_launches(Recording(tmp_path / "x.1.warp"), 10)
    check_launches(Recording(tmp_path / "x.2.warp"), 7)


@pytest.mark.parametrize(
    ("flags", "steps", "reason"),
    [
        ((), ("graph",), "the program uses CUDA graphs"),
        ((), ("context_aside=1500", "synchronize"), "two threads"),
        (("--cuda-memory-usage=true",), (), "--cuda-memory-usage"),
        (("--cuda-graph-trace=graph",), (), "--cuda-graph-trace=graph"),
    ],
    ids=["graph", "threads", "memory", "whole_graphs"],
)
def test_it_stays_attached_where_leaving_is_unsafe(tmp_path, flags, steps, reason):
    program = (PRETEND, "init", *PAUSE, *steps, "launch=3", *PAUSE, *STAY, *PAUSE)
    with job_in(tmp_path, "launch", "--cuda-detach", *flags, *program) as job:
        report = capture(job, "x")
        assert job.finish() == "CUPTI is attached\n"
    check_launches(report, 3)
    (warning,) = report.warnings()
    assert "leaves CUPTI attached" in warning and reason in warning


def test_it_stays_attached_unless_asked(tmp_path):
    with job_in(tmp_path, "launch", PRETEND, "init", *PAUSE, "launch=3", *PAUSE, *STAY,
                *PAUSE) as job:
        assert capture(job, "x").warnings() == []
        assert job.finish() == "CUPTI is attached\n"


def test_it_stays_attached_while_a_trigger_is_armed(tmp_path):
    flags = ("--cuda-detach", "-c", "cudaProfilerApi", "--capture-range-end=repeat", "-o", "x")
    steps = ("profiler_start", "launch=4", "profiler_stop", *STAY) * 2
    result = warpline("profile", *flags, PRETEND, "init", *steps, cwd=tmp_path)
    assert result.stderr.count("CUPTI is attached") == 2
    check_launches(Recording(tmp_path / "x.2.warp"), 4)


def test_a_client_that_came_meanwhile_is_named(tmp_path):
    steps = (*PAUSE, "launch=3", *PAUSE, DETACH, "subscribe", "await", "launch=3", *PAUSE, *PAUSE)
    with job_in(tmp_path, "launch", "--cuda-detach", PRETEND, "init", *steps) as job:
        check_launches(capture(job, "first"), 3)
        assert job.pid == 0, "that is what cuptiSubscribe returned"
        report = capture(job, "second")
        job.finish()
    assert report.kernels == [] and report.admits("another CUPTI client", "subscriber slot")
