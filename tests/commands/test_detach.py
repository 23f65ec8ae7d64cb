"""--cuda-detach. The stand-in for CUPTI aborts where the real one would crash or attach again."""

import pytest
from capturing import PAUSE, PRETEND, job_in, needs_cuda_double
from recording import Recording, record
from support import BUILD, warpline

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
        assert job.finish().count("CUPTI is detached") == 3
    for report, size in zip(reports, sizes, strict=True):
        check_launches(report, size)
        assert report.warnings() == []
    correlations = [kernel["correlation"] for report in reports for kernel in report.kernels]
    assert correlations == sorted(set(correlations))


def test_a_duty_cycle_detaches_between_whole_windows(tmp_path):
    flags = ("--cuda-detach", "--duty-cycle=10", "--duty-window=30ms", "-p", "r")
    steps = ("push", "launch=3", "synchronize", "sleep=5", "pop") * 400
    warpline("profile", *flags, PRETEND, "init", *steps, cwd=tmp_path)
    reports = [Recording(path) for path in tmp_path.glob("*.warp")]
    assert len(reports) > 1
    for report in reports:
        check_launches(report, 3 * len(report.ranges))
    # CUPTI numbers only the calls that it is there for.
    assert max(call["correlation"] for report in reports for call in report.calls) < 4 * 400 * 0.8


@pytest.mark.parametrize("is_busy", [False, True])
def test_a_wait_for_less_than_the_device_will_do_if_it_is_idle(tmp_path, monkeypatch, is_busy):
    monkeypatch.setenv("LD_LIBRARY_PATH", str(BUILD / "tests" / "driver"))
    if is_busy:
        monkeypatch.setenv("DOUBLE_BUSY", "1")
    rest = f"await_detach_on_events={1000 if is_busy else 20000}"
    steps = (*PAUSE, "launch=3", *PAUSE, "await_rest", "ready", rest, *PAUSE, "launch=4", *PAUSE)
    with job_in(tmp_path, "launch", "--cuda-detach", PRETEND, "init", *steps) as job:
        capture(job, "first")
        # It is likely to come as the driver is being asked.
        if is_busy:
            job.order("start", "-o", "second")
        job.await_pause()
        if not is_busy:
            job.order("start", "-o", "second")
        job.go_on()
        assert ("CUPTI is attached" in job.finish()) == is_busy
    check_launches(job.report("second"), 4)


@pytest.mark.parametrize("flags", [(), ("-p", "r")], ids=["untriggered", "range"])
def test_a_copy_that_began_while_detached_is_left_alone(tmp_path, flags):
    second = ("push", "await_calm", "launch=4", "pop")
    steps = (*PAUSE, "launch=3", *PAUSE, DETACH, "copy_aside=1500", *PAUSE, *second, *PAUSE, *PAUSE)
    with job_in(tmp_path, "launch", "--cuda-detach", PRETEND, "init", *steps) as job:
        capture(job, "first")
        check_launches(capture(job, "second", *flags), 4)
        job.finish()


def test_threads_that_overlap_put_it_off(tmp_path):
    overlap = ("busy_threads=3", "sleep=200", "end_busy_threads")
    steps = (*PAUSE, *PAUSE, "await_rest", "sleep=1500", *overlap, "await_detach=50", *PAUSE,
             "launch=2", *PAUSE, DETACH, *PAUSE)
    with job_in(tmp_path, "launch", "--cuda-detach", PRETEND, "init", *steps) as job:
        capture(job, "first")
        assert capture(job, "second").admits("found no safe moment")
        assert job.finish() == "CUPTI is attached\nCUPTI is detached\n"


def test_it_stays_attached_after_200_times(tmp_path):
    with job_in(tmp_path, "launch", "--cuda-detach", "-t", "cuda", "-s", "none", PRETEND, "init",
                *(step for _ in range(200) for step in (*PAUSE, "launch=1", *PAUSE, DETACH)),
                *PAUSE, "launch=1", *PAUSE, *STAY, *PAUSE) as job:
        reports = [capture(job, number) for number in range(201)]
        assert job.finish() == "CUPTI is detached\n" * 200 + "CUPTI is attached\n"
    assert reports[-2].warnings() == [] and reports[-1].admits("attached 200 times")
    check_launches(reports[-1], 1)


def test_without_captures_it_says_nothing(tmp_path):
    assert record(tmp_path, "--cuda-detach", PRETEND, "init", "graph").warnings() == []


@pytest.mark.parametrize(
    ("flags", "steps", "reason"),
    [
        ((), ("graph",), "the program uses CUDA graphs"),
        (("--cuda-memory-usage=true",), (), "--cuda-memory-usage"),
        (("--cuda-graph-trace=graph",), (), "--cuda-graph-trace=graph"),
    ],
    ids=["graph", "memory", "whole_graphs"],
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
    assert report.admits("restart the program")
