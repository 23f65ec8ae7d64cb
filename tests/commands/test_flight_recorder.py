"""`--keep-last`, and what a report says of a job that hung."""

import os
import signal
import time
from pathlib import Path

from capturing import BEHAVE, PAUSE, PRETEND, job_in, needs_cuda_double, reports_in, wait_until
from recording import count, record
from support import BUILD, warpline

CHURN = BUILD / "tests" / "churn"


def numbers(report):
    """Of churn's ranges, which must be consecutive."""
    found = [int(row["name"].split()[1]) for row in report.ranges if row["name"].startswith("item")]
    assert found == list(range(found[0], found[-1] + 1))
    return found


def test_only_the_last_second_is_kept_with_all_its_facts(tmp_path):
    report = record(tmp_path, "--keep-last=1s", CHURN, "outer", "items=3000", "pace=1000", "work")
    kept = numbers(report)
    items = [row for row in report.ranges if row["name"].startswith("item")]
    assert kept[0] > 0 and kept[-1] == 2999 and items[-1]["end"] - items[0]["start"] >= 0.99e9
    assert count(report.ranges)["outer"] == 1 and report.admits("flight recording", "dropped")
    assert count(report.threads)["churner"] == 1 and not report.admits("unfinished")
    assert reports_in(tmp_path) == ["recorded.warp"]
    for command in ["analyze"], ["stats"], ["export", "-t", "html", "-o", tmp_path / "x.html"]:
        warpline(*command, report.path)


def test_a_size_bounds_the_file_throughout(tmp_path):
    steps = ("items=20000", *PAUSE, *("work", "sleep=30") * 25, "ready", "await")
    with job_in(tmp_path, "profile", "--keep-last=1MB", "-o", "x", CHURN, *steps) as job:
        job.go_on()
        size = (tmp_path / "x.warp").stat().st_size
        job.finish()
    kept = numbers(job.report("x"))
    assert kept[0] > 0 and kept[-1] == 499999
    assert max(size, job.report("x").path.stat().st_size) < 3e6


def test_a_backlog_left_at_the_end_keeps_to_the_size(tmp_path):
    steps = ("items=20000", "work", *PAUSE, *["work"] * 49, "ready")
    with job_in(tmp_path, "profile", "--keep-last=1MB", "-o", "x", CHURN, *steps) as job:
        job.process.send_signal(signal.SIGSTOP)
        job.go_on()
        job.process.send_signal(signal.SIGCONT)
        job.finish()
    assert numbers(job.report("x"))[-1] == 999999 and job.report("x").path.stat().st_size < 3e6


def test_so_does_the_backlog_of_a_process_that_outlives_the_recording(tmp_path):
    script = '"$0" items=20000 work ready await $1 ready sleep=60000 <&3 2>&- & read -r _ <"$2"'
    os.mkfifo(gate := tmp_path / "gate")
    with job_in(tmp_path, "profile", "--keep-last=1MB", "--wait=primary", "-o", "x",
                "sh", "-c", f"exec 3<&0; {script}", CHURN, "work " * 49, gate) as job:
        job.process.send_signal(signal.SIGSTOP)
        job.go_on()
        gate.write_text("\n")
        status = Path(f"/proc/{job.pid}/status")
        wait_until(lambda: f"PPid:\t{job.process.pid}\n" in status.read_text())
        job.process.send_signal(signal.SIGCONT)
        job.process.wait(60)
    assert numbers(job.report("x"))[-1] == 999999 and job.report("x").path.stat().st_size < 3e6


@needs_cuda_double
def test_a_signal_saves_a_copy_and_is_kept_from_the_program(tmp_path):
    steps = ("init", "push", "launch=5", *PAUSE, "launch=6", *PAUSE, "launch=7")
    with job_in(tmp_path, "profile", "--keep-last=1h", "-o", "x", PRETEND, *steps) as job:
        for number, kernels in (1, 5), (2, 11):
            job.process.send_signal(signal.SIGUSR1)
            copy = job.await_report(f"x.{number}")
            assert len(copy.kernels) == kernels and copy.admits("a signal asked")
            assert [row["flags"] for row in copy.ranges] == [1] and not copy.admits("unfinished")
            if number == 1:
                job.go_on()
        assert "wrote x.2.warp" in job.finish()
    assert len(job.report("x").kernels) == 18


def test_the_signal_spares_a_server_that_is_not_capturing_yet(tmp_path):
    with job_in(tmp_path, "launch", "--keep-last=5s", BEHAVE, *PAUSE, "sleep=100") as job:
        job.process.send_signal(signal.SIGUSR1)
        job.finish()
    assert job.process.returncode == 0


def test_a_slow_range_saves_whole_and_only_so_often(tmp_path):
    flags = ("--keep-last=1m", "--save-on-slow=outer=400ms", "--max-saves=2", "-o", "x")
    slow = ("push", "sleep=450", "ranges=3", "pop", *PAUSE)
    with job_in(tmp_path, "profile", *flags, BEHAVE, "ranges=1", *slow * 3) as job:
        for number in 1, 2:
            copy = job.await_report(f"x.{number}")
            assert count(copy.ranges) == {"outer": number, "work": 1 + 3 * number}
            assert copy.admits("the range 'outer' took longer than 400")
            job.go_on()
        wait_until(lambda: len(job.report("x").ranges) == 13)
        assert "raise --max-saves" in job.finish()
    assert reports_in(tmp_path) == ["x.1.warp", "x.2.warp", "x.warp"]


def test_a_range_within_its_limit_saves_nothing(tmp_path):
    flags = ("--keep-last=1m", "--save-on-slow=outer=1m")
    assert len(record(tmp_path, *flags, BEHAVE, "push", "sleep=50", "pop").ranges) == 1
    assert reports_in(tmp_path) == ["recorded.warp"]


def test_a_hang_saves_once_and_keeps_what_led_up_to_it(tmp_path):
    flags = ("--keep-last=1s", "--save-on-slow=outer=100ms", "-o", "x")
    with job_in(tmp_path, "profile", *flags, BEHAVE, "ranges=7", "push", *PAUSE) as job:
        copy = job.await_report("x.1")
        time.sleep(2)
        job.order("stop")
        assert "Still open at the end" in job.finish()
    assert reports_in(tmp_path) == ["x.1.warp", "x.warp"]
    for report in copy, job.report("x"):
        assert count(report.ranges) == {"work": 7, "outer": 1}
    (outer,) = [row for row in report.stats("open_trace") if row["Kind"] == "NVTX"]
    assert (outer["Name"], int(outer["Pid"])) == ("outer", job.pid)
    assert int(outer["Open For (ns)"]) > 2e9


@needs_cuda_double
def test_stop_names_the_kernel_that_hangs(tmp_path):
    steps = ("init", *PAUSE, "push", "push_other", "launch=9", "hang", "ready", "sleep=60000")
    with job_in(tmp_path, "launch", PRETEND, *steps) as job:
        job.order("start", "--keep-last=30s")
        job.go_on()
        wait_until(lambda: "usleep" in count(job.report("report1").os_calls))
        said = job.order("stop").stderr
    report = job.report("report1")
    assert len(report.kernels) == 9 and "stuck on stream 7" in said
    still_open = [row["Name"] for row in report.stats("open_trace") if row["Tid"] == str(job.pid)]
    assert still_open == ["r", "other", "usleep"] and "      other" in said


@needs_cuda_double
def test_a_worker_that_crashes_saves_a_copy(tmp_path):
    server = ("sh", "-c", '"$0" init launch=4 ready sleep=60000; read line', PRETEND)
    with job_in(tmp_path, "profile", "--keep-last=30s", "-o", "x", *server) as job:
        wait_until(lambda: len(job.report("x").kernels) == 4)
        os.kill(job.pid, signal.SIGKILL)
        copy = job.await_report("x.1")
    assert len(copy.kernels) == 4 and copy.admits("crashed or was killed")


def test_a_crash_or_a_kill_of_everything_leaves_the_last_moments(tmp_path):
    steps = ("outer", "items=1500", "pace=1000", "work", *PAUSE)
    for name in "crash", "kill":
        with job_in(tmp_path, "profile", "--keep-last=1s", "-o", name, CHURN, *steps) as job:
            if name == "crash":
                os.kill(job.pid, signal.SIGABRT)
                assert "Still open at the end" in job.finish(-signal.SIGABRT)
            else:
                wait_until(lambda: "item 1499" in str(job.report("kill").ranges[-1]))
        report = job.report(name)
        assert numbers(report)[-1] == 1499 and report.admits("unfinished")
        assert report.stats("open_trace")[0]["Name"] == "outer"
