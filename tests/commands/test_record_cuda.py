"""The recorder's CUDA side over a stand-in for CUPTI; tests/gpu has the real thing."""

import json
import os

import pytest
from recording import count, record, record_and_kill
from support import BUILD, warpline

PRETEND = BUILD / "tests" / "pretend_cuda"
DOUBLE = BUILD / "tests" / "double"

pytestmark = pytest.mark.skipif(not PRETEND.exists(), reason="needs CUPTI's headers")


def test_kernels_are_named_timed_and_tied_to_their_calls(tmp_path):
    report = record(tmp_path, PRETEND, "init", "getter", "launch=9000")
    assert count(report.calls) == {"cudaLaunchKernel_v7000": 9000}
    assert count(report.kernels) == {"void ns::work<int>(int)": 9000}
    for call, kernel in zip(report.calls, report.kernels):
        assert call["correlation"] == kernel["correlation"] and call["start"] < kernel["start"]
        assert kernel["start"] < call["end"] + 10000 and kernel["end"] - kernel["start"] == 1234
    assert (kernel["short_name"], kernel["lane"], kernel["grid_x"]) == ("work", 7, 3)
    assert report.admits("only CUDA calls that do work") and report.warnings() == []


def test_all_calls_on_request(tmp_path):
    report = record(tmp_path, "--cuda-trace-all-apis", PRETEND, "init", "getter", "launch=1")
    assert len(report.calls) == 2 and report.caveats == []


def test_the_driver_level_leaves_out_runtime_calls(tmp_path):
    report = record(tmp_path, "--cuda-api-level=driver", "--cuda-trace-all-apis", PRETEND, "init",
                    "getter", "context_aside=300", "sleep=500")
    assert count(report.calls) == {"cuDevicePrimaryCtxRetain": 1}


@pytest.mark.parametrize("steps, is_lost", [(("unbegun=2", "launch=1") * 20, False),
                                            (("launch=1", "unbegun=40"), True)])
def test_a_thread_that_cupti_has_lost_is_reported(tmp_path, steps, is_lost):
    warnings = record(tmp_path, PRETEND, "init", *steps).warnings()
    assert ["lost track of a thread" in text for text in warnings] == [True] * is_lost


def test_each_way_out_flushes(tmp_path):
    child = ("fork", "init", "launch=10", "_exit")
    steps = (*child, "init", "launch=20", "fork", "_exit", "exec", "init", "launch=30")
    report = record(tmp_path, PRETEND, *steps)
    assert sorted(count(report.kernels, "process").values()) == [10, 20, 30]
    assert report.warnings() == []


@pytest.mark.parametrize("steps, status", [(["exit_on=15", "raise=15"], 15), (["execle"], 0)])
def test_rarer_ways_out_flush_too(tmp_path, steps, status):
    report = record(tmp_path, PRETEND, "init", "launch=10", *steps, status=status)
    assert len(report.kernels) == 10 and report.warnings() == []


def test_a_launch_after_the_last_flush_is_admitted(tmp_path):
    report = record(tmp_path, PRETEND, "launch_at_exit", "init", "launch=10")
    assert len(report.kernels) == 10 and report.admits("no records", "exit handler")


def test_untimed_kernels_are_counted_not_placed(tmp_path):
    report = record(tmp_path, PRETEND, "init", "launch=2", "untimed", "launch=2")
    assert len(report.kernels) == 4 and min(k["start"] for k in report.kernels) > 0
    assert report.warnings() == ["1 GPU operations are left out because CUPTI gave them no times"]


def test_work_read_early_is_not_recorded_twice(tmp_path):
    report = record(tmp_path, PRETEND, "init", "launch=50", "hang", "sleep=400")
    assert len(report.kernels) == 50 and report.admits("1 GPU operations", "recording ended")


@pytest.mark.parametrize("victim", ["program", "group"])
def test_killed_while_a_kernel_hangs(tmp_path, victim):
    steps = ("init", "launch=1000", "hang", "launch=2", "ready", "await")
    report = record_and_kill(
        tmp_path, victim, PRETEND, *steps, until=lambda live: live.admits("3 GPU operations")
    )
    assert len(report.kernels) == 1000
    assert report.admits("unfinished") and report.admits("3 GPU operations", "stuck on stream 7")


def test_work_that_overtook_a_stall_is_saved(tmp_path):
    steps = ("init", "hang", "stream=8", "launch=40", "ready", "await")
    report = record_and_kill(
        tmp_path, "group", "--cuda-stall-flush=100", PRETEND, *steps,
        until=lambda live: live.admits("--cuda-stall-flush"),
    )
    assert count(report.kernels, "lane") == {8: 40} and report.admits("stuck on stream 7 stalled")


@pytest.mark.parametrize(
    "steps, printed, kernels, words",
    [
        (["subscribe", "init", "launch=3"], "0\n", 0, "holds the one subscriber slot"),
        (["init", "subscribe", "launch=3"], "39\n", 3, "pretend_cuda, was refused"),
        (["init", "launch=3", "finalize", "stolen"], "", 3, "took over"),
        (["init", "launch=3", "stolen"], "", 3, "no records for the last kernels"),
    ],
)
def test_another_client_is_named(tmp_path, steps, printed, kernels, words):
    report = record(tmp_path, PRETEND, *steps)
    assert (report.result.stdout, len(report.kernels)) == (printed, kernels)
    assert report.admits("another CUPTI client", words) and words in report.result.stderr


def test_a_refusal_names_the_driver_setting_and_keeps_the_timeline(tmp_path):
    flags = ("--cuda-memory-usage=true", "-e", "DOUBLE_REFUSES=privileges")
    report = record(tmp_path, *flags, PRETEND, "init", "launch=3")
    assert len(report.kernels) == 3 and report.admits("NVreg_RestrictProfilingToAdminUsers")


def test_choosing_cupti(tmp_path):
    assert len(record(tmp_path, "--cupti", DOUBLE, PRETEND, "init", "launch=3").kernels) == 3
    report = record(tmp_path, "--cupti", __file__, PRETEND, "init", "launch=3")
    assert report.admits("CUDA was not recorded", "cannot load CUPTI")


def test_status_sees_that_cupti_is_too_new_for_the_gpu():
    environment = {**os.environ, "LD_LIBRARY_PATH": str(BUILD / "tests" / "driver")}
    result = warpline("status", "-f", "json", "--cupti", DOUBLE / "libcupti.so.13", env=environment)
    (cupti,) = [check for check in json.loads(result.stdout) if check["Check"] == "CUPTI"]
    assert cupti["Status"] == "failed" and "Name a CUPTI 12" in cupti["Remedy"]
