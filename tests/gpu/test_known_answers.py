import json
import os

import pytest
from recording import count, record, record_and_kill
from support import BUILD, warpline

PROGRAMS = BUILD / "gpu-tests"
LONG_RUN_SECONDS = int(os.environ.get("WARPLINE_LONG_RUN", 20))
PAGEABLE, PINNED, DEVICE = 0, 1, 2


def by_correlation(rows):
    return {row["correlation"]: row for row in rows}


def test_status_finds_the_gpu():
    checks = json.loads(warpline("status", "-f", "json").stdout)
    passed = {check["Check"] for check in checks if check["Status"] == "ok"}
    assert passed >= {"recorder", "driver", "GPU", "CUPTI"}


def test_arrays(record_with_each_cupti, cupti_flags):
    report = record_with_each_cupti(BUILD / "examples" / "arrays")
    assert report.result.stdout == "9999999 quotients, 0 wrong\n"
    assert [(k["short_name"], k["grid_x"], k["block_x"]) for k in report.kernels] == [
        (f"{name}_arrays", 39063, 256) for name in ("add", "sub", "mul", "div")
    ]
    assert [(c["kind"], c["source_kind"], c["bytes"], c["copy_count"]) for c in report.copies] == [
        (1, PAGEABLE, 39999996, 1),
        (1, PAGEABLE, 39999996, 1),
        (2, DEVICE, 39999996, 1),
    ]
    calls = by_correlation(report.calls)
    assert all("cudaLaunchKernel" in calls[k["correlation"]]["name"] for k in report.kernels)
    assert all("cudaMemcpy" in calls[c["correlation"]]["name"] for c in report.copies)
    assert report.devices[0]["sm_count"] > 0 and "NVIDIA" in report.devices[0]["name"]
    assert [c["null_stream"] for c in report.contexts] == [report.kernels[0]["lane"]]
    used = {setting["name"]: setting["value"] for setting in report.settings}["cupti"]
    assert not cupti_flags or os.path.realpath(cupti_flags[1]) in used
    assert report.warnings() == []


def check_timing(report):
    calls = by_correlation(report.calls)
    waits = [call for call in report.calls if "DeviceSynchronize" in call["name"]]
    spins = [kernel for kernel in report.kernels if kernel["short_name"] == "spin"]
    leads = [k["start"] - calls[k["correlation"]]["start"] for k in spins]
    tails = [wait["end"] - k["end"] for k, wait in zip(spins, waits)]
    errors = []
    for known, kernel in zip(report.ranges, spins[:4] + spins[-4:]):
        errors.append(kernel["end"] - kernel["start"] - int(known["name"]))
        assert abs(errors[-1]) <= int(known["name"]) / 100 + 2000
    print(f"{len(spins)} kernels; errors {errors}; least lead {min(leads)}, tail {min(tails)} ns")
    assert len(errors) == 8 and len(spins) == len(waits)
    assert min(leads) > 0 and min(tails) > 0
    assert report.warnings() == []


def test_timing(record_with_each_cupti):
    check_timing(record_with_each_cupti(PROGRAMS / "timing", 0))


def test_timing_after_a_long_run(tmp_path):
    check_timing(record(tmp_path, PROGRAMS / "timing", LONG_RUN_SECONDS, timeout=None))


def test_graph_by_node(record_with_each_cupti):
    report = record_with_each_cupti(PROGRAMS / "features", "graph")
    launches = [call["correlation"] for call in report.calls if "GraphLaunch" in call["name"]]
    assert len(launches) == 10
    assert count(report.kernels, "correlation") == dict.fromkeys(launches, 3)
    assert count(report.copies, "correlation") == dict.fromkeys(launches, 1)
    operations = {row["Range"]: row["Total GPU Ops"] for row in report.stats("nvtx_gpu_proj_sum")}
    assert operations == {":replay": "40", ":first part": "20", ":second part": "20"}
    assert report.warnings() == []


def test_graph_whole(record_with_each_cupti):
    report = record_with_each_cupti("--cuda-graph-trace=graph", PROGRAMS / "features", "graph")
    launches = [call["correlation"] for call in report.calls if "GraphLaunch" in call["name"]]
    assert [run["correlation"] for run in report.graph_runs] == launches and len(launches) == 10
    assert all(run["end"] - run["start"] > 50000 for run in report.graph_runs)
    assert report.kernels == [] and report.warnings() == []


def test_streams_and_events(record_with_each_cupti):
    report = record_with_each_cupti(PROGRAMS / "features", "streams")
    (fill,), (kernel,), (copy,) = report.memsets, report.kernels, report.copies
    assert (fill["bytes"], fill["value"] & 255, fill["memory_kind"]) == (256, 7, DEVICE)
    shape = [kernel[f"{part}_{axis}"] for part in ("grid", "block") for axis in "xyz"]
    assert shape == [2, 3, 4, 8, 4, 2]
    assert (kernel["static_shared"], kernel["dynamic_shared"]) == (256, 1024)
    assert (copy["bytes"], copy["target_kind"], copy["lane"]) == (512, PINNED, kernel["lane"])
    first, second = fill["lane"], kernel["lane"]
    assert [(sync["kind"], sync["lane"], sync["cuda_event"]) for sync in report.syncs] == [
        (5, first, 1),
        (2, second, 1),
        (1, -1, 1),
        (3, second, 0),
        (4, -1, 0),
    ]
    assert {sync["context"] for sync in report.syncs} == {kernel["context"]}
    streams = {stream["lane"]: (stream["kind"], stream["priority"]) for stream in report.streams}
    assert (streams[first], streams[second]) == ((2, 0), (1, -1))
    assert [call["result"] for call in report.calls if call["result"]] == [2]
    assert not any("GetDevice" in call["name"] for call in report.calls)


def test_all_calls(record_with_each_cupti):
    report = record_with_each_cupti("--cuda-trace-all-apis", PROGRAMS / "features", "streams")
    assert count(report.calls)["cudaGetDevice_v3020"] == 1
    assert len(report.kernels) == 1 and report.caveats == []


def test_driver_calls_alone(record_with_each_cupti):
    report = record_with_each_cupti("--cuda-api-level=driver", BUILD / "examples" / "arrays")
    calls = by_correlation(report.calls)
    assert [calls[k["correlation"]]["name"][:8] for k in report.kernels] == ["cuLaunch"] * 4
    assert [calls[c["correlation"]]["name"][:8] for c in report.copies] == ["cuMemcpy"] * 3
    assert not any(name.startswith("cuda") for name in count(report.calls))
    assert report.warnings() == []


def test_allocations_and_pools(record_with_each_cupti):
    report = record_with_each_cupti("--cuda-memory-usage=true", PROGRAMS / "features", "memory")
    assert [(a["bytes"], a["released"], a["pool"] != 0) for a in report.allocations] == [
        (1 << 20, 0, False),
        (3 << 20, 0, True),
        (3 << 20, 1, True),
        (1 << 20, 1, False),
    ]
    assert report.pools[0]["operation"] == 1
    assert report.pools[0]["address"] == report.allocations[1]["pool"]


def test_threads_launching_at_once(record_with_each_cupti):
    report = record_with_each_cupti(PROGRAMS / "features", "threads")
    joined = warpline(
        "query", "-f", "csv", report.path,
        "SELECT count(*), count(DISTINCT correlationId) FROM CUPTI_ACTIVITY_KIND_KERNEL "
        "JOIN CUPTI_ACTIVITY_KIND_RUNTIME USING (correlationId) GROUP BY globalTid, streamId",
    )
    assert joined.stdout.splitlines()[1:] == ["20000,20000"] * 8
    assert report.warnings() == []


def test_fork_exec_spawn_and_underscore_exit(record_with_each_cupti):
    report = record_with_each_cupti(PROGRAMS / "endings", "family")
    assert sorted(count(report.kernels, "process").values()) == [100, 200, 300, 300, 400]
    assert report.warnings() == []


def test_contexts_that_the_program_ends(record_with_each_cupti):
    report = record_with_each_cupti(PROGRAMS / "endings", "reset")
    assert list(count(report.kernels, "context").values()) == [100, 200]
    assert report.warnings() == []


@pytest.mark.parametrize("victim", ["program", "group"])
def test_killed_while_a_kernel_hangs(tmp_path, cupti_flags, victim):
    report = record_and_kill(tmp_path, victim, *cupti_flags, PROGRAMS / "endings", "hang")
    assert count(report.kernels, "short_name") == {"tiny": 10000}
    assert report.admits("unfinished") and report.admits("1 GPU operations", "hang on stream")
    assert [call["name"] for call in report.calls if call["flags"]] == [
        "cudaDeviceSynchronize_v3020"
    ]


def test_work_that_overtook_a_hung_kernel(tmp_path, cupti_flags):
    program = ("--cuda-stall-flush=200", PROGRAMS / "endings", "overtake")
    report = record_and_kill(tmp_path, "group", *cupti_flags, *program, after=1)
    assert count(report.kernels, "short_name") == {"tiny": 10500}
    assert report.admits("hang on stream", "stalled")


def test_client_that_came_first(tmp_path):
    report = record(tmp_path, PROGRAMS / "rival", "before")
    print(report.result.stdout, report.caveats)
    assert report.result.stdout == "subscribed with 0\n"
    assert report.admits("another CUPTI client")


def test_client_that_came_second(tmp_path):
    report = record(tmp_path, PROGRAMS / "rival", "after")
    assert report.result.stdout == "subscribed with 39\n"
    assert len(report.kernels) == 11 and report.admits("another CUPTI client", "rival")
