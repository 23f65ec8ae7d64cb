"""GPU metrics, context switches and unified memory. Nothing else may be using the GPU."""

import json
from collections.abc import Callable
from pathlib import Path

import pytest
from recording import Recording, record
from sql_support import query
from support import BUILD, Row, warpline

MACHINE = BUILD / "gpu-tests" / "machine"
ADD_MATRICES = BUILD / "examples" / "add_matrices"
FAULTS = ("--cuda-um-cpu-page-faults=true", "--cuda-um-gpu-page-faults=true")
GIBIBYTE, MATRIX_BYTES, UPLOADED_BYTES = 1 << 30, 4 << 20, 1 << 28
ROUNDS = 20
INTERVAL = 100_000

Recorder = Callable[..., Recording]


def findings(report: Recording) -> dict[str, Row]:
    found = json.loads(warpline("analyze", "-f", "json", report.path).stdout)["findings"]
    return {finding["kind"]: finding for finding in found}


def verdict_on(check: str, cupti_flags: list[str]) -> str:
    checks = json.loads(warpline("status", "-f", "json", *cupti_flags).stdout)
    return str(next(row["Status"] for row in checks if row["Check"] == check))


def test_metrics_belong_to_the_kernels_and_ranges_that_caused_them(
    record_with_each_cupti: Recorder, cupti_flags: list[str]
) -> None:
    report = record_with_each_cupti("--gpu-metrics-devices=0", MACHINE, "units", ROUNDS)
    series = {row["Metric"]: row for row in report.stats("gpu_metrics_sum")}
    assert 20 < float(series["Power"]["Avg"]) < 1500
    assert 10 < float(series["Temperature"]["Avg"]) < 110
    assert 500 < float(series["SM Clock"]["Max"]) < 3500
    if "SMs Active" not in series:
        assert report.admits("not sampled", "12.6")
        assert verdict_on("GPU metrics", cupti_flags) != "ok"
        return
    assert report.warnings() == []
    kernels = {row["Name"]: row for row in report.stats("cuda_gpu_kern_metrics_sum:base")}
    reading, multiplying = kernels["read_all"], kernels["multiply_tiles"]
    read = float(reading["DRAM Read (GB/s)"]) * int(reading["Total Time (ns)"])
    assert read == pytest.approx(ROUNDS * GIBIBYTE, rel=0.01)
    assert float(reading["Tensor (%)"]) < 2 and float(multiplying["Tensor (%)"]) > 40
    assert float(multiplying["DRAM Read (%)"]) < 2 and float(reading["DRAM Read (%)"]) > 60
    [upload] = [row for row in report.stats("nvtx_gpu_metrics_sum") if "upload" in row["Range"]]
    received = float(upload["PCIe RX (GB/s)"]) * int(upload["Total Proj Time (ns)"])
    # The bus's own headers count too.
    assert 0.98 * UPLOADED_BYTES < received < 1.25 * UPLOADED_BYTES

    tiles = [kernel for kernel in report.kernels if kernel["short_name"] == "multiply_tiles"]
    busy = [row for row in report.counters if row["name"] == "Tensor Active" and row["value"] > 1]
    assert abs(busy[0]["start"] + INTERVAL / 2 - tiles[0]["start"]) < 0.75 * INTERVAL
    assert abs(busy[-1]["end"] - INTERVAL / 2 - tiles[-1]["end"]) < 0.75 * INTERVAL


def test_at_the_highest_frequency_what_is_not_kept_is_counted(tmp_path: Path) -> None:
    flags = ("--gpu-metrics-devices=0", "--gpu-metrics-frequency=200000", "-t", "none")
    report = record(tmp_path, *flags, "sleep", 0.5)
    sql = "SELECT count(*), max(start) - min(start) FROM counters WHERE name = 'SM Issue'"
    [(kept, length)] = query(report.path, sql)
    dropped = sum(row["count"] for row in report.losses)
    assert kept > 3000 and (kept + dropped) * 5000 >= 0.99 * max(length, 0.49e9)


def test_pm_sampling_shows_the_phases_of_one_kernel(tmp_path: Path) -> None:
    path = tmp_path / "phases.warp"
    warpline("kernels", "--section", "PmSampling", "-o", path, MACHINE, "phases")
    rows = query(
        path,
        "SELECT result, name, sum(value * duration), sum(value * start) / sum(value), "
        "max(start + duration) FROM kernel_samples GROUP BY 1, 2",
    )
    results = {row[0] for row in rows}
    assert len(results) == 2
    for result in results:
        series = {row[1]: row[2:] for row in rows if row[0] == result}
        read, reading_time, length = series["DRAM Read"]
        assert read == pytest.approx(GIBIBYTE, rel=0.02)
        assert reading_time + length / 4 < series["Tensor Active"][1]


def test_two_processes_agree_with_their_own_count_of_gaps(
    record_with_each_cupti: Recorder, cupti_flags: list[str]
) -> None:
    report = record_with_each_cupti("--gpuctxsw=true", MACHINE, "turns")
    if verdict_on("GPU switches", cupti_flags) != "ok":
        assert report.admits("context switches were not recorded", "CUPTI 13.1 or later")
        assert not report.gpu_turns and len(report.kernels) == 4
        return
    lines = [map(int, line.split()) for line in report.result.stdout.splitlines()]
    counted = {pid: (gaps, time) for pid, gaps, time in lines}
    recorded = query(
        report.path,
        "SELECT pid, rival_pid, switches, switched_out FROM kernel_metrics WHERE duration > 5e8",
    )
    assert {row[:2] for row in recorded} == {tuple(counted), tuple(counted)[::-1]}
    for pid, _, switches, time in recorded:
        assert (switches, time) == pytest.approx(counted[pid], rel=0.05)
    assert "twice as long because another process" in findings(report)["shared_gpu"]["evidence"]


def test_managed_matrices_migrate_during_their_kernel(record_with_each_cupti: Recorder) -> None:
    report = record_with_each_cupti(*FAULTS, ADD_MATRICES)
    assert report.result.stdout == "1048576 sums, 0 wrong\n" and report.warnings() == []
    held = query(
        report.path,
        "SELECT sum(bytes) FROM migrations WHERE direction = 'Host-to-Device' "
        "AND kernel LIKE 'add_matrices%' AND allocation IS NOT NULL GROUP BY allocation",
    )
    assert held == [(MATRIX_BYTES,), (MATRIX_BYTES,)]
    [total] = report.stats("um_total_sum")
    assert float(total["Total DtoH Migration Size (MB)"]) == round(MATRIX_BYTES / 1e6, 3)
    assert int(total["Total CPU Page Faults"]) > 0 and int(total["Total GPU PageFaults"]) > 0
    functions = [row["CPU Instruction Address"] for row in report.stats("um_cpu_page_faults_sum")]
    assert sorted(name.split("(")[0] for name in functions) == ["count_wrong", "fill"]
    assert "add_matrices waited for 8" in findings(report)["unified_memory"]["evidence"]


def test_migrations_need_no_flag_and_a_prefetch_ends_the_finding(tmp_path: Path) -> None:
    plain = record(tmp_path, ADD_MATRICES)
    assert "unified_memory" in findings(plain) and not plain.page_faults
    assert query(plain.path, "SELECT count(DISTINCT allocation) FROM migrations") == [(3,)]
    fixed = record(tmp_path, *FAULTS, ADD_MATRICES, "fixed")
    moved = query(fixed.path, "SELECT cause, kernel, sum(bytes) FROM migrations GROUP BY 1, 2")
    assert moved == [("User prefetch", None, 3 * MATRIX_BYTES)]
    assert "unified_memory" not in findings(fixed)


def test_each_short_capture_has_its_own_metrics_turns_and_migrations(
    tmp_path: Path, cupti_flags: list[str]
) -> None:
    if verdict_on("GPU switches", cupti_flags) != "ok":
        pytest.skip("needs CUPTI 13.1 in WARPLINE_TEST_CUPTI")
    trigger = ("-c", "nvtx", "-p", "wanted", "--capture-range-end=repeat")
    flags = ("--gpu-metrics-devices=0", "--gpuctxsw=true", *cupti_flags)
    warpline("profile", *trigger, *flags, MACHINE, "repeats", cwd=tmp_path)
    reports = sorted(tmp_path.glob("*.warp"))
    assert len(reports) == 3
    for path in reports:
        sql = "SELECT count(switched_out), sum(dram_read * duration) FROM kernel_metrics"
        # The reads last 25 samples, and their edges are placed to within three quarters of one.
        assert query(path, sql) == [(11, pytest.approx(10 * GIBIBYTE, rel=0.03))]
        sql = "SELECT sum(bytes) FROM migrations WHERE kernel NOT NULL"
        assert query(path, sql) == [(2 << 20,)]
