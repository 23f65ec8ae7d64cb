"""`profile` with a delay, a duration, a trigger or a duty cycle."""

import json
import os
import signal
import sqlite3

import pytest
from capturing import BEHAVE, PAUSE, PRETEND, job_in, needs_cuda_double, reports_in, wait_until
from recording import Recording, count, record
from support import warpline

BY_RANGE = ("-c", "nvtx", "-p", "r"), "push", "pop"
BY_API = ("-c", "cudaProfilerApi"), "profiler_start", "profiler_stop"
QUEUE_STREAM = 98
each_trigger = pytest.mark.parametrize("flags, enter, leave", [BY_RANGE, BY_API])


def rounds(enter, leave, *sizes):
    """Launches as many kernels in each trigger, and 1000 before, between and after."""
    inside = (step for size in sizes for step in (enter, f"launch={size}", leave, "launch=1000"))
    return (PRETEND, "init", "launch=1000", *inside)


def launched(report, beside=None):
    calls = [call for call in report.calls if call["name"] != beside]
    assert [k["correlation"] for k in report.kernels] == [c["correlation"] for c in calls]
    return len(report.kernels)


@needs_cuda_double
def test_a_delay_leaves_out_what_came_before(tmp_path):
    steps = ("init", "push", "launch=5", *PAUSE, "launch=7", "pop")
    with job_in(tmp_path, "profile", "-y", "1.5", "-o", "late", PRETEND, *steps) as job:
        wait_until(lambda: job.state() == "capturing")
        job.finish()
    report = job.report("late")
    assert launched(report) == 7 and report.admits("running when the capture began")
    assert [(row["name"], row["start"]) for row in report.ranges] == [("r", 0)]
    assert report.processes[-1]["name"] == "pretend_cuda"


@needs_cuda_double
def test_threads_that_are_in_a_call_as_a_capture_ends_are_in_the_next(tmp_path):
    capture = ("push", "sleep=150", "pop", "await_rest")
    warpline("profile", "-p", "r", "--capture-range-end=repeat", PRETEND, "init", "busy_threads=3",
             *capture * 4, cwd=tmp_path)
    threads = [len(count(Recording(path).calls, "lane")) for path in tmp_path.glob("*.warp")]
    assert threads == [3] * 4


@needs_cuda_double
@pytest.mark.parametrize("before, within", [
    (("context_aside=300",), ()),
    ((), ("context_aside=300",)),
    (("loading_threads=1",), ()),
    (("copying_thread=300",), ()),
], ids=["a context as it begins", "a context as it ends", "lazy loads", "copies"])
def test_cupti_is_switched_only_when_that_is_safe(tmp_path, before, within):
    capture = (*before, "push", "launch=5", *within, "pop", "await_rest")
    warpline("profile", "-p", "r", "--capture-range-end=repeat", PRETEND, "init", "await_rest",
             *capture * 2, cwd=tmp_path)
    reports = map(Recording, tmp_path.glob("*.warp"))
    assert [launched(report, beside="cuMemcpyDtoH_v2") for report in reports] == [5, 5]


@needs_cuda_double
def test_a_capture_that_begins_during_a_long_copy_has_all_that_follows(tmp_path):
    steps = ("await_rest", "ready", "copy=5000", "launch=5", "copy=100", "launch=2", *PAUSE)
    with job_in(tmp_path, "launch", PRETEND, "init", *steps) as job:
        job.order("start", "-o", "x")
        job.finish()
    assert len(job.report("x").kernels) == 7 and job.report("x").losses == []


@needs_cuda_double
def test_overlapping_copies_after_a_very_long_one_are_waited_for(tmp_path):
    copiers = [f"copying_thread={microseconds}" for microseconds in (170000, 230000, 310000)]
    late = ("copy_aside=2500", *copiers, "push", "pop", "sleep=2000")
    warpline("profile", "-p", "r", "--capture-range-end=repeat", PRETEND, "init", "await_rest",
             *late, "push", "launch=50", "pop", cwd=tmp_path)
    assert len(Recording(tmp_path / "report1.2.warp").kernels) == 50


@needs_cuda_double
def test_a_process_that_joins_a_trigger_late_says_so(tmp_path):
    # The first meets the trigger once the second, which launches all the while, is in its copy.
    first = f"{PRETEND} init await push sleep=3000 pop"
    second = f"{PRETEND} init await_rest busy_threads=1 copy_aside=1900 ready await_capture"
    report = record(tmp_path, "-p", "r", "sh", "-c", f"{second} | {first}")
    assert report.admits("missing from the beginning of the capture")


@needs_cuda_double
def test_a_capture_that_cupti_could_not_join_in_time_says_so(tmp_path):
    report = record(tmp_path, "-p", "r", "--capture-range-end=stop", PRETEND, "init", "await_rest",
                    "context_aside=4000", "push", "launch=100", "await_capture", "launch=5", "pop")
    # Launches are watched at the driver meanwhile, so those that were missed still show as calls.
    assert count(report.calls)["cuLaunchKernel"] == 100
    assert launched(report, beside="cuLaunchKernel") == 5
    assert report.admits("missing from the beginning of the capture")


@needs_cuda_double
def test_the_capture_after_a_late_one_waits_again(tmp_path):
    late = ("context_aside=2600", "push", "launch=3", "pop", "sleep=2000")
    warpline("profile", "-p", "r", "--capture-range-end=repeat", PRETEND, "init", "await_rest",
             *late, "await_rest", "context_aside=100", "push", "launch=100", "pop", cwd=tmp_path)
    report = Recording(tmp_path / "report1.2.warp")
    assert launched(report) == 100 and not report.admits("missing from the beginning")


@needs_cuda_double
def test_a_capture_without_a_trigger_also_waits_for_lazy_loads(tmp_path):
    steps = ("loading_threads=2", "await_rest", *PAUSE, "await_capture", "ready", "await_rest")
    with job_in(tmp_path, "launch", PRETEND, "init", *steps) as job:
        job.order("start", "-o", "loads")
        job.go_on()
        job.order("stop")
        job.finish()
    assert job.report("loads").warnings() == []


@needs_cuda_double
def test_a_window_has_the_kernels_of_its_calls(tmp_path):
    warpline("profile", "--duty-cycle", 50, "--duty-window", "30ms", "-s", "none", PRETEND, "init",
             "busy_threads=6", "sleep=1500", "end_busy_threads", cwd=tmp_path)
    reports = [Recording(path) for path in tmp_path.glob("*.warp")]
    assert sum(len(report.kernels) > 0 for report in reports) > 2
    for report in reports:
        calls = set(count(report.calls, "correlation"))
        kernels = set(count(report.kernels, "correlation"))
        assert calls <= kernels
        # A thread that is held up in a call just past the edge may leave its kernel behind.
        assert len(kernels - calls) <= 6


@needs_cuda_double
def test_queued_kernels_stay_with_their_calls_when_later_windows_open(tmp_path):
    warpline("profile", "--duty-cycle", 50, "--duty-window", "100ms", "-s", "none", PRETEND, "init",
             "await_rest", "await_capture", "sleep=40", f"stream={QUEUE_STREAM}", "launch=20",
             "sleep=1200", cwd=tmp_path)
    reports = [Recording(path) for path in tmp_path.glob("*.warp")]
    assert len(reports) > 3 and all(launched(report) in (0, 20) for report in reports)


@needs_cuda_double
def test_a_duration_finishes_the_report_and_spares_the_program(tmp_path):
    steps = ("init", "push", "launch=5", *PAUSE, "await_rest", "launch=7", "pop")
    with job_in(tmp_path, "profile", "-d", "1", "--export=sqlite", PRETEND, *steps) as job:
        report = job.await_report("report1")
        assert "Recorded 5 kernels" in job.finish()
    (cut,) = report.ranges
    assert launched(report) == 5 and cut["flags"] == 1 and cut["end"] >= 1e9
    assert not report.admits("unfinished")
    with sqlite3.connect(tmp_path / "report1.sqlite") as database:
        counted = database.execute("SELECT count(*) FROM CUPTI_ACTIVITY_KIND_KERNEL").fetchone()
    assert counted == (5,)


@pytest.mark.parametrize("name, number", [("sigterm", 15), ("sigkill", 9), ("14", 14)])
def test_kill_reaches_the_program_and_its_children_alone(tmp_path, name, number):
    steps = ("fork", "sleep=60000", "_exit", "ranges=3", "sleep=60000")
    report = record(tmp_path, "-d", "1", "--kill", name, BEHAVE, *steps, status=-number, timeout=50)
    assert len(report.ranges) == 3 and not report.admits("unfinished")


def test_a_program_that_ends_within_the_delay(tmp_path):
    report = record(tmp_path, "-y", "10m", BEHAVE, "ranges=3", "_exit=3", status=3)
    assert report.ranges == [] and report.admits("nothing was captured", "-y")
    assert "nothing was captured" in report.result.stderr


def test_the_old_report_outlives_a_program_that_cannot_run(tmp_path):
    record(tmp_path, BEHAVE, "ranges=3")
    (tmp_path / "bad").write_text("#!/no/such/interpreter\n")
    (tmp_path / "bad").chmod(0o755)
    assert len(record(tmp_path, "-d", "5", tmp_path / "bad", status=1).ranges) == 3
    assert reports_in(tmp_path) == ["recorded.warp"]


@needs_cuda_double
@each_trigger
@pytest.mark.parametrize("end, kernels", [("stop", 3), ("stop-shutdown", 3), ("none", 2007)])
def test_one_capture_from_a_trigger(tmp_path, flags, enter, leave, end, kernels):
    report = record(tmp_path, *flags, "--capture-range-end", end, *rounds(enter, leave, 3, 4))
    assert launched(report) == kernels and report.warnings() == []
    assert reports_in(tmp_path) == ["recorded.warp"]


@needs_cuda_double
@each_trigger
@pytest.mark.parametrize("end, most", [("repeat", 3), ("repeat:2", 2), ("repeat:1:defer", 1)])
def test_a_report_for_each_trigger(tmp_path, flags, enter, leave, end, most):
    program = rounds(enter, leave, 1, 2, 3)
    warpline("profile", *flags, f"--capture-range-end={end}", *program, cwd=tmp_path)
    names = reports_in(tmp_path)
    assert names == [f"report1.{n}.warp" for n in range(1, most + 1)]
    assert [launched(Recording(tmp_path / name)) for name in names] == [1, 2, 3][:most]
    warpline("profile", *flags, f"--capture-range-end={end}", *program, cwd=tmp_path)
    assert "report2.1.warp" in reports_in(tmp_path)


@needs_cuda_double
@pytest.mark.parametrize("end", ["stop-shutdown", "repeat-shutdown:2"])
def test_shutdown_lets_kill_act(tmp_path, end):
    flags = (*BY_RANGE[0], f"--capture-range-end={end}", "--kill=sigterm", "-o", tmp_path / "x")
    warpline("profile", *flags, *rounds("push", "pop", 5, 5), "sleep=60000", status=-15, timeout=50)
    reports = [Recording(tmp_path / name) for name in reports_in(tmp_path)]
    assert [launched(report) for report in reports] == [5] * (1 + ("repeat" in end))


@needs_cuda_double
def test_stop_mode_never_kills(tmp_path):
    flags = (*BY_RANGE[0], "--capture-range-end=stop", "--kill=sigkill")
    with job_in(tmp_path, "profile", *flags, *rounds("push", "pop", 5), *PAUSE) as job:
        wait_until(lambda: job.state() == "idle")
        job.finish()


def test_a_plain_string_triggers_and_a_typo_lists_what_was_seen(tmp_path):
    steps = (BEHAVE, "ranges=2", "push", "ranges=5", "pop", "ranges=2")
    report = record(tmp_path, "-c", "nvtx", "-p", "outer", *steps)
    assert count(report.ranges) == {"outer": 1, "work": 5}
    report = record(tmp_path, "-c", "nvtx", "-p", "outre", *steps)
    words = "no range 'outre' began; the NVTX ranges seen were 'work', 'outer'"
    assert report.ranges == [] and report.admits(words) and words in report.result.stderr


def test_a_profiler_start_that_never_comes(tmp_path):
    report = record(tmp_path, "-c", "cudaProfilerApi", BEHAVE, "name=0")
    assert report.admits("cudaProfilerStart was not called", '"q"')
    assert "\x1b" not in report.result.stderr


def test_the_first_of_many_quick_triggers_is_taken(tmp_path):
    report = record(tmp_path, "-p", "work", BEHAVE, "push", "ranges=1", "pop", "ranges=100000")
    assert count(report.ranges).get("work") == 1


@needs_cuda_double
def test_a_trigger_in_one_process_captures_the_others(tmp_path):
    worker = ("fork", "init", "await_rest", "ready", "await_capture", "launch=6", "ready", "_exit")
    with job_in(tmp_path, "profile", "-p", "r", PRETEND, *worker, "await", "push", "await") as job:
        job.go_on()
        job.finish()
    assert launched(job.report("report1")) == 6


def test_a_kill_during_a_capture_or_before_it_leaves_a_report(tmp_path):
    for name, pauses in ("before", 0), ("during", 1):
        steps = ("ranges=2", *PAUSE, "push", "ranges=9", *PAUSE)
        with job_in(tmp_path, "profile", "-p", "outer", "-o", name, BEHAVE, *steps) as job:
            if pauses:
                job.go_on()
                wait_until(lambda: len(job.report("during").ranges) == 10)
            os.killpg(job.process.pid, signal.SIGKILL)
        assert job.report(name).admits("unfinished") and len(job.report(name).ranges) == 10 * pauses


@needs_cuda_double
def test_a_duty_cycle_rests_between_whole_windows(tmp_path):
    flags = ("--duty-cycle=50", "--duty-window=1s", "--capture-range-end=repeat:3", "-o", "x")
    steps = ("launch=10", "await_rest", "launch=1000", "await_capture", "sleep=450") * 2
    warpline("profile", *flags, PRETEND, "init", *steps, "launch=10", cwd=tmp_path)
    reports = [Recording(tmp_path / name) for name in reports_in(tmp_path)]
    assert [launched(report) for report in reports] == [10, 10, 10]
    # The program began as the first window did, so its start is how long ago that was.
    began = [-report.processes[0]["start"] for report in reports]
    assert began[0] == 0 and began[1] >= 2e9 and began[2] - began[1] >= 1.99e9


@needs_cuda_double
def test_a_duty_cycle_on_a_range_holds_whole_steps(tmp_path):
    flags = ("--duty-cycle=50%", "--duty-window=50ms", "-p", "r", "-o", "x")
    steps = ("push", "launch=2", "sleep=15", "launch=1", "pop") * 40
    warpline("profile", *flags, PRETEND, "init", *steps, cwd=tmp_path)
    reports = [Recording(tmp_path / name) for name in reports_in(tmp_path)]
    assert len(reports) > 1 and sum(len(report.ranges) for report in reports) < 40
    for report in reports:
        assert launched(report) == 3 * len(report.ranges) > 0 and report.warnings() == []


def capture_each(folder, *flags, sizes=(5, 6, 7)):
    steps = (step for size in sizes for step in ("push", f"launch={size}", "pop", "sleep=300"))
    return warpline("profile", "-p", "r", "--capture-range-end=repeat", "-o", "x", *flags, PRETEND,
                    "init", *steps, cwd=folder)


@needs_cuda_double
def test_the_time_between_captures_is_not_idle(tmp_path):
    capture_each(tmp_path)

    def gpus(path):
        rows = json.loads(warpline("analyze", "--table", "gpus", "-f", "json", path).stdout)
        return [(row["operations"], row["idle_ns"]) for row in rows]

    assert gpus(tmp_path) == [gpus(tmp_path / name)[0] for name in reports_in(tmp_path)]
    assert [operations for operations, _ in gpus(tmp_path)] == [5, 6, 7]
    assert "each is analysed by itself" in warpline("analyze", tmp_path).stderr


@needs_cuda_double
def test_captures_left_by_an_earlier_run_are_named(tmp_path):
    assert "earlier run" not in capture_each(tmp_path).stderr
    assert "earlier run" not in capture_each(tmp_path, "-f", "true").stderr
    said = capture_each(tmp_path, "-f", "true", sizes=[1]).stderr
    assert "an earlier run has left 2 of the numbered reports, from x.2.warp on" in said
    assert launched(Recording(tmp_path / "x.3.warp")) == 7


@needs_cuda_double
@pytest.mark.parametrize("length", [32, 150])
def test_a_capture_that_was_killed_as_it_began_spoils_no_folder(tmp_path, length):
    capture_each(tmp_path, sizes=[5, 6])
    (tmp_path / "x.3.warp").write_bytes((tmp_path / "x.1.warp").read_bytes()[:length])
    result = warpline("query", "-f", "csv", tmp_path, "SELECT count(*) FROM kernels")
    assert result.stdout.split()[1] == "11" and "x.3.warp is cut off" in result.stderr


@pytest.mark.parametrize(
    "flags, words",
    [
        ("-y soon", "such as 500ms"),
        ("-d -1", "-d takes"),
        ("-d 1e400", "-d takes"),
        ("--kill sigfoo", "sigterm"),
        ("-c nvtx", "-p step"),
        ("--capture-range-end=repeat-shutdown", "repeat-shutdown:N"),
        ("--capture-range-end=repeat:0", "repeat[:N]"),
        ("--duty-cycle=0", "percentage"),
        ("--duty-cycle=10 --capture-range-end=stop", "repeat:N"),
        ("--duty-window=1", "needs --duty-cycle"),
        ("--keep-last=200M", "200MB"),
        ("--keep-last=1s --duty-cycle=1", "does not go with"),
        ("--keep-last=1s --save-on-slow=step", "step=500ms"),
        ("--keep-last=1s --save-on-signal=kill", "can be caught"),
        ("--save-on-slow=step=1", "needs --keep-last"),
    ],
)
def test_mistakes_are_refused_before_the_program_runs(tmp_path, flags, words):
    result = warpline("profile", *flags.split(), "touch", "ran", cwd=tmp_path, status=2)
    assert words in result.stderr and list(tmp_path.iterdir()) == []


def test_gpus_are_listed_with_no_program():
    assert "all:" in warpline("profile", "--gpu-metrics-devices=help").stdout


@needs_cuda_double
def test_the_warnings_of_numbered_reports_are_told_once_each(tmp_path):
    captures = (["launch=1"], ["untimed"] * 2, ["launch=1"], ["untimed"] * 11, ["untimed"])
    steps = (step for work in captures for step in ("push", *work, "pop", *PAUSE))
    flags = ("-t", "cuda,nvtx", "-s", "none", "-o", "x", "-p", "r", "--capture-range-end=repeat")
    with job_in(tmp_path, "profile", *flags, PRETEND, "init", *steps) as job:
        for number in range(1, len(captures)):
            job.await_report(f"x.{number}")
            job.go_on()
        job.report("x.1").path.unlink()
        said = job.finish().splitlines()
    assert [line for line in said if not line.startswith("warpline: wrote")] == [
        "warpline: warning: in x.2.warp, and likewise in 2 more: "
        "2 GPU operations are left out because CUPTI gave them no times"
    ]


@needs_cuda_double
@each_trigger
def test_kernels_that_are_stamped_early_are_kept_and_flagged(tmp_path, flags, enter, leave):
    steps = ("sleep=150", enter, "launch=50", leave) * 4
    warpline("profile", *flags, "--capture-range-end=repeat", "-o", "x", PRETEND, "init",
             "stamp_early=90", *steps, cwd=tmp_path)
    reports = [Recording(path) for path in tmp_path.glob("*.warp")]
    assert [launched(report, beside="cuProfilerStart or Stop") for report in reports] == [50] * 4
    early = [report for report in reports if report.kernels[0]["start"] < -1e6]
    assert early and all(report.admits("seem to start before") for report in early)
