"""Loads that have broken other profilers. WARPLINE_GRAPH_KERNELS sets the length of the longest."""

import csv
import io
import os
import random
import signal
import time

from killing import CASES, VICTIMS, in_parallel, kill_and_read
from recording import PROMISED_DELAY, Recording, record, recording_in_background
from support import BUILD, warpline

STRESS = BUILD / "gpu-tests" / "stress"
NODES, LAUNCHES_PER_THREAD, MEGABYTE = 500, 5000, 1_000_000


def ask(report, query):
    text = warpline("query", "-f", "csv", report.path, query).stdout
    return [[int(cell) for cell in row] for row in list(csv.reader(io.StringIO(text)))[1:]]


def test_graph_kernels_by_the_million(tmp_path):
    launches = int(os.environ.get("WARPLINE_GRAPH_KERNELS", 1_000_000)) // NODES
    report = record(tmp_path, STRESS, "graphs", launches, timeout=400)
    on_gpu, resident = zip(*(map(int, line.split()) for line in report.result.stdout.splitlines()))
    (kernels,) = report.stats("cuda_gpu_kern_sum")
    print(on_gpu, resident, kernels, report.path.stat().st_size)
    assert int(kernels["Instances"]) == launches * NODES and report.warnings() == []
    assert int(kernels["Min (ns)"]) > 0 and float(kernels["Med (ns)"]) < 5000
    ((first, last),) = ask(report, "SELECT min(start), max(end) FROM CUPTI_ACTIVITY_KIND_KERNEL")
    calls = [call for call in report.calls if "Launch" in call["name"] or "Sync" in call["name"]]
    assert calls[0]["start"] < first and calls[-2]["start"] < last < calls[-1]["end"]
    assert resident[-1] - resident[1] < 30 * MEGABYTE
    # The whole GPU's, so nothing else may be running on it.
    assert on_gpu[-1] - on_gpu[1] < 10 * MEGABYTE


def check_launches(report, owner, count):
    rows = ask(report, f"SELECT count(*), sum(start > launch_start) FROM kernels GROUP BY {owner}")
    assert rows == [[LAUNCHES_PER_THREAD] * 2] * count and report.warnings() == []


def test_sixteen_threads_launching_at_once(tmp_path):
    check_launches(record(tmp_path, STRESS, "threads", 16), "tid", 16)


def test_eight_processes_on_one_gpu(tmp_path):
    script = 'for i in 1 2 3 4 5 6 7 8; do "$0" threads 1 & done; wait'
    check_launches(record(tmp_path, "sh", "-c", script, STRESS), "pid", 8)


def kill_among_kernels(path, flags, seed):
    """Returns the longest that a lost kernel had been finished for, in seconds."""
    victim = VICTIMS[seed % 3]
    with recording_in_background(path, *flags, STRESS, "aloud", 1000) as (job, pid):
        time.sleep(random.Random(seed).uniform(0, 1.1))
        killed_at = time.monotonic()
        lines, status = kill_and_read(job, pid, victim)
    assert status in (-signal.SIGKILL, 0), seed
    assert victim != "collector" or lines[-1] == "done", seed
    bursts = [[int(cell) for cell in line.split(",")] for line in lines if line != "done"]
    report = Recording(path)
    kernels = report.kernels
    launches = [call for call in report.calls if "LaunchKernel" in call["name"]]
    assert [kernel["grid_x"] for kernel in kernels] == list(range(1, len(kernels) + 1)), seed
    assert len(launches) >= len(kernels), seed
    for kernel, launch in zip(kernels, launches):
        assert kernel["correlation"] == launch["correlation"], seed
        assert launch["start"] < kernel["start"] < kernel["end"], seed
    if victim == "program" and bursts:
        assert len(launches) >= bursts[-1][0], seed
    lost = [killed_at - when / 1e9 for finished, when in bursts if finished > len(kernels)]
    assert not report.admits("damaged"), seed
    assert ("done" in lines and not lost) or report.admits("unfinished"), seed
    path.unlink()
    return max(lost, default=0)


def test_a_kill_at_any_moment_loses_only_the_last_kernels(tmp_path, cupti_flags):
    ages = in_parallel(
        lambda seed: kill_among_kernels(tmp_path / f"{seed}.warp", cupti_flags, seed), range(CASES))
    print("oldest losses:", sorted(ages)[-5:])
    assert 0 < max(ages) < PROMISED_DELAY
