"""The advice, the roofline and occupancy, on kernels whose faults and work are known."""

import re
from pathlib import Path

import pytest
from kernel_results import DURATION, kernels, page
from support import BUILD

PROGRAMS = Path(__file__).parent / "programs"
COUNT, ROUNDS = 1 << 24, 256
FIRST_ADVICE = {
    "healthy_copy": None,
    "healthy_arithmetic": None,
    "strided": "UncoalescedGlobalAccess",
    "conflicted": "UncoalescedSharedAccess",
    "divergent": "ThreadDivergence",
    "local_array": "LocalMemoryUsage",
    "doubles": "SOLFPRoofline",
    "unfused": "FPInstructions",
    "small_grid": "LaunchConfiguration",
    "crowded_out": "TheoreticalOccupancy",
    "contended": "AtomicContention",
    "uneven": "WorkloadImbalance",
}


@pytest.fixture(scope="module")
def faults(tmp_path_factory):
    report = tmp_path_factory.mktemp("faults") / "faults.warp"
    result = kernels("--set", "detailed", "--section", "regex:TensorRoofline",
                     "--import-source", "yes", "--source-folders", PROGRAMS,
                     "-f", "-o", report, BUILD / "gpu-tests" / "faults")
    return report, result.stderr


def values_of(report, kernel):
    return {row["Metric Name"]: row["Metric Value"] for row in page(report, "raw", "-k", kernel)}


def test_each_fault_comes_first(faults):
    first = {row["Kernel Name"].split("(")[0]: row["Rule"]
             for row in page(faults[0], "advice") if row["First"]}
    assert {name: first.get(name) for name in FIRST_ADVICE} == FIRST_ADVICE


def test_occupancy_is_the_driver_s(faults):
    report, log = faults
    fitting = dict(re.findall(r"fits (\w+) (\d+)", log))
    assert len(fitting) == 14
    for kernel, blocks in fitting.items():
        limits = [value for name, value in values_of(report, kernel).items()
                  if name.startswith("launch__occupancy_limit")]
        assert min(limits) == int(blocks), kernel


@pytest.mark.parametrize("kernel, roof, operations", [
    ("healthy_arithmetic", "fp32", COUNT // 8 * 4 * ROUNDS * 4),
    ("doubles", "fp64", COUNT // 8 * 2 * ROUNDS * 4),
    ("halves", "fp16", COUNT // 8 * ROUNDS * 4),
    ("tensors", "tensor_fp16", COUNT // 16 // 32 * ROUNDS * 2 * 16**3),
    ("healthy_copy", "dram", COUNT * 32),
])
def test_the_roofline_counts_the_work(faults, kernel, roof, operations):
    values = values_of(faults[0], kernel)
    # Rates are for the mean of the passes, and the duration is that of one.
    cycles = values["sm__cycles_elapsed.sum"] / values["launch__sm_count"]
    seconds = cycles / values["gpc__cycles_elapsed.avg.per_second"]
    seconds = values[DURATION] / 1e9 if roof == "dram" else seconds
    assert values[f"derived__{roof}.per_second"] * seconds == pytest.approx(operations, rel=0.06)
    assert 50 < values[f"derived__{roof}.pct_of_peak"] <= 100
