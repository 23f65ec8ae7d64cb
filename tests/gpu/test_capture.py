"""Captures of part of a run: nothing of theirs is lost, and nothing else gets in."""

import importlib.util
import signal
import sys
from pathlib import Path

import pytest
from capturing import job_in, wait_until
from recording import Recording, count
from support import BUILD, warpline

CAPTURES = BUILD / "gpu-tests" / "captures"
UPHEAVAL = BUILD / "gpu-tests" / "upheaval"
STEPS = BUILD / "gpu-tests" / "steps"
SERVER = Path(__file__).parent / "programs" / "torch_server.py"
LOADER = SERVER.with_name("torch_loader.py")
ON_RANGE = ("-c", "nvtx", "-p", "wanted", "--capture-range-end", "repeat")
DETACHING = ("--cuda-detach", "--duty-cycle", 5, "--duty-window", "20ms")
ON_API = ("-c", "cudaProfilerApi", "--capture-range-end", "repeat")
REMARKS = ("were running when the capture began", "still running", "CPU", "shown by address",
           "seem to start before")
needs_torch = pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="needs torch")


def numbered(folder, *arguments):
    result = warpline("profile", "-s", "none", "-o", folder / "part", *arguments)
    paths = sorted(folder.glob("part.*.warp"), key=lambda path: int(path.suffixes[0][1:]))
    return [Recording(path) for path in paths], result.stdout


def launches(report):
    """Not those that a stream capture took, which run nothing."""
    ran, pending, is_building = {}, {}, False
    for call in sorted(report.calls, key=lambda call: call["start"]):
        if "BeginCapture" in call["name"]:
            ran, pending, is_building = ran | pending, {}, True
        elif "EndCapture" in call["name"]:
            pending, is_building = {}, False
        elif "Launch" in call["name"] and not is_building:
            pending[call["correlation"]] = call
    return ran | pending


def check_whole(report, *remarks):
    assert {kernel["correlation"] for kernel in report.kernels} == set(launches(report))
    assert all(kernel["end"] > kernel["start"] for kernel in report.kernels)
    assert report.devices and all("shown by address" in loss["name"] for loss in report.losses)
    remarks += REMARKS
    assert [text for text in report.warnings() if not any(it in text for it in remarks)] == []


@pytest.mark.parametrize("trigger", ["api", "push", "start"])
def test_fifty_kernels_in_every_round_after_idling(tmp_path, cupti_flags, trigger):
    flags = ON_API if trigger == "api" else ON_RANGE
    reports, _ = numbered(tmp_path, *cupti_flags, *flags, CAPTURES, "rounds", trigger)
    assert [count(report.kernels, "short_name") for report in reports] == [{"spin": 50}] * 5
    for report in reports:
        check_whole(report)
        assert "whole run" in count(report.ranges)


@pytest.mark.parametrize("level", ["node", "graph"])
def test_graphs_that_are_older_than_the_capture(tmp_path, cupti_flags, level):
    flags = (*cupti_flags, *ON_RANGE, "--cuda-graph-trace", level)
    reports, output = numbered(tmp_path, *flags, CAPTURES, "graphs")
    assert int(output) == 7 * 10 * 3 + 6 * 10 * 1000
    assert len(reports) == 3
    for report in reports:
        work = report.kernels if level == "node" else report.graph_runs
        sizes = count(work, "correlation")
        assert list(sizes.values()) == ([3, 1] if level == "node" else [1, 1]) * 10
        assert all("GraphLaunch" in launches(report)[it]["name"] for it in sizes)
        assert report.losses == []


def test_windows_that_open_and_close_on_busy_threads(tmp_path, cupti_flags):
    flags = (*cupti_flags, "--duty-cycle", 30, "--duty-window", "30ms")
    reports, _ = numbered(tmp_path, *flags, CAPTURES, "threads")
    busy = [report for report in reports if len(count(launches(report).values(), "lane")) == 4]
    first = reports.index(busy[0])
    assert len(busy) >= 5 and reports[first:first + len(busy)] == busy
    assert len(reports) - first - len(busy) <= 3
    for report in busy:
        check_whole(report)


@pytest.mark.parametrize("parts", ["resets", "streams threads graphs modules", "lazy_loads " * 2])
def test_windows_that_open_and_close_during_upheavals(tmp_path, cupti_flags, parts):
    if "lazy_loads" in parts and "12.4." in warpline("status", *cupti_flags).stdout:
        pytest.skip("CUPTI 12.4 loads a CUkernel before its callback, where nothing can see it")
    flags = (*cupti_flags, "--duty-cycle", 20, "--duty-window", "10ms")
    reports, wrong = numbered(tmp_path, *flags, UPHEAVAL, 2000, *parts.split())
    assert wrong == "0\n" and len(reports) > 3
    assert not any(report.admits("lost track") for report in reports)
    assert any(report.kernels for report in reports)


def test_a_window_after_a_long_rest_waits_for_lazy_loads(tmp_path):
    reports, wrong = numbered(tmp_path, "--duty-cycle", 5, "--duty-window", "50ms", UPHEAVAL, 5000,
                              "lazy_loads", "graphs")
    assert wrong == "0\n" and sum(bool(report.kernels) for report in reports) >= 2


def test_a_deep_queue_stays_with_the_window_that_launched_it(tmp_path):
    reports, _ = numbered(tmp_path, "--duty-cycle", 50, "--duty-window", "30ms", CAPTURES, "queue")
    busy = [report for report in reports if len(report.kernels) > 3]
    assert busy and max(kernel["start"] for report in busy for kernel in report.kernels) > 100e6
    for report in busy:
        check_whole(report)


@pytest.mark.parametrize("way", ["alone", "in_turn"])
def test_windows_with_cupti_detached_in_between(tmp_path, cupti_flags, way):
    reports, output = numbered(tmp_path, *cupti_flags, *DETACHING, "-p", "step", STEPS, 3000, way)
    steps, wrong = map(int, output.split())
    assert wrong == 0 and len(reports) >= 3
    for report in reports:
        check_whole(report)
        assert len(report.kernels) == 20 * len(report.ranges) == 20 * len(report.copies) > 0
        assert len(report.devices) == len(report.contexts) == 1
        priorities = {stream["lane"]: stream["priority"] for stream in report.streams}
        assert {priorities[kernel["lane"]] for kernel in report.kernels} == {-1}
    # CUPTI numbers only the calls that it is there for.
    correlations = [number for report in reports for number in sorted(launches(report))]
    assert correlations == sorted(set(correlations)) and correlations[-1] < 20 * steps / 2


def test_a_graph_keeps_cupti_attached(tmp_path, cupti_flags):
    reports, output = numbered(tmp_path, *cupti_flags, *DETACHING, STEPS, 5000, "graph_later")
    assert output.split()[1] == "0"
    with_graphs = [it for it in reports if any(kernel["graph_node"] for kernel in it.kernels)]
    assert len(with_graphs) >= 2 and not reports[0].admits("leaves CUPTI attached")
    for report in with_graphs:
        check_whole(report, "leaves CUPTI attached")
        assert report.admits("leaves CUPTI attached", "CUDA graphs")


def test_a_kernel_that_waits_for_the_program_is_not_waited_for(tmp_path):
    reports, output = numbered(tmp_path, *DETACHING, "-p", "step", STEPS, 3000, "waiter")
    assert output.split()[1] == "0" and len(reports) >= 3


def test_busy_threads_keep_cupti_attached(tmp_path):
    reports, _ = numbered(tmp_path, *DETACHING, CAPTURES, "threads")
    busy = [launches(report) for report in reports if len(report.kernels) > 100]
    # CUPTI numbers only the calls that it is there for, and a rest is 19 windows long.
    assert len(busy) > 1 and min(busy[1]) - max(busy[0]) > 5 * min(map(len, busy[:2]))


@pytest.mark.parametrize("flags", [(), ("--cuda-detach",)], ids=["attached", "detached"])
def test_windows_that_open_during_long_copies(tmp_path, flags):
    reports, _ = numbered(tmp_path, *flags, "--duty-cycle", 50, "--duty-window", "300ms", CAPTURES,
                          "copies")
    assert sum(bool(report.kernels) for report in reports) >= 3
    for report in reports:
        check_whole(report)


@needs_torch
@pytest.mark.parametrize("flags", [(), ("--cuda-detach",)], ids=["attached", "detached"])
def test_a_pytorch_job_survives_hundreds_of_windows(tmp_path, flags):
    reports, output = numbered(tmp_path, *flags, "--duty-cycle", 50, "--duty-window", "10ms",
                               "-t", "cuda", sys.executable, LOADER, 10)
    _, first_loss, last_loss = map(float, output.split())
    assert last_loss < first_loss
    for report in sorted(reports, key=lambda it: it.path.stat().st_size)[-20:]:
        assert report.kernels
        check_whole(report, "attached 200 times")


@needs_torch
def test_three_captures_from_a_pytorch_server(tmp_path):
    with job_in(tmp_path, "launch", sys.executable, SERVER) as job:

        def serve(requests):
            print(requests, file=job.process.stdin, flush=True)
            return int(job.process.stdout.readline())

        for requests in (10, 20, 30):
            serve(7)
            job.order("start", "-o", requests)
            total = serve(requests)
            job.order("stop")
        assert total == 3 * (3 * 7 + 60)
        job.finish()
    for requests in (10, 20, 30):
        report = job.report(requests)
        assert sorted(count(report.kernels).values()) == [requests, 3 * requests]
        assert count(report.ranges) == {"serving": 1, "request": requests}
        assert len(report.copies) == 1
        check_whole(report)


def test_flight_recording_of_a_hung_kernel(tmp_path):
    command = ("--keep-last", "30s", BUILD / "gpu-tests" / "endings", "hang")
    with job_in(tmp_path, "profile", "-o", "flight", *command) as job:
        wait_until(lambda: job.report("flight").admits("hang on stream"))
        job.process.send_signal(signal.SIGUSR1)
        report = job.await_report("flight.1")
    assert count(report.kernels, "short_name") == {"tiny": 10000}
    assert [call["name"] for call in report.calls if call["flags"]] == [
        "cudaDeviceSynchronize_v3020"
    ]
    assert report.admits("not yet timed", "hang")
