"""What one complete result of the default set costs: kernel replay, a bare client, and rotation."""

import argparse
import json
import os
import subprocess
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import table
from paired import BUILD, WARPLINE, estimate, interleave, ratio

LOOP = BUILD / "bench" / "step_loop"
REPLAYED, STEPS = 5, 20


def output_of(*command: object, **variables: str) -> str:
    words = [str(word) for word in command]
    return subprocess.check_output(words, text=True, env={**os.environ, **variables})


def read(report: Path, name: str) -> list[dict[str, Any]]:
    dump = output_of(BUILD / "tests" / "dump_report", report, name)
    rows: list[dict[str, Any]] = json.loads(dump)[name]
    return rows


def warpline_cost(report: Path, mode: str, launches: int, steps: int) -> float:
    seconds = output_of(WARPLINE, "kernels", "--quiet", "-f", "-o", report, "--replay-mode", mode,
                        LOOP, launches, steps)
    complete = [row for row in read(report, "results")
                if row["grid_x"] > 1 and row["passes_done"] == row["passes_wanted"] > 0]
    assert len(complete) == launches, f"{mode} completed {len(complete)} results"
    return 1000 * float(seconds) / launches


def bare_cost(metrics: str) -> float:
    seconds, results = output_of(
        LOOP, REPLAYED, 1, BARE_METRICS=metrics,
        CUDA_INJECTION64_PATH=str(BUILD / "bench" / "libbare_replay.so")).split()
    assert int(results) == REPLAYED + 1, f"the bare client completed {results} results"
    return 1000 * float(seconds) / REPLAYED


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--step", type=int, nargs="+", default=[100, 400],
                        help="launches in a step of the loop")
    arguments = parser.parse_args()
    rounds, steps = arguments.rounds, arguments.step
    table.require_gpu()
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder) / "loop.warp"
        warpline_cost(report, "kernel", 1, 1)
        metrics = ",".join(sorted({row["name"] for row in read(report, "result_values")}))
        passes = read(report, "results")[0]["passes_wanted"]
        costs = interleave({
            "bare": lambda: bare_cost(metrics),
            "kernel": lambda: warpline_cost(report, "kernel", REPLAYED, 1),
            **{f"rotate {step}": partial(warpline_cost, report, "rotate", step, STEPS)
               for step in steps},
        }, rounds)
    bare, kernel = (estimate(costs[name]).value for name in ("bare", "kernel"))
    slower = ratio(costs["kernel"], costs["bare"])
    table.row(f"kernel replay against a bare CUPTI client, {passes} passes",
              f"×{slower:.2f}: {kernel:.0f} and {bare:.0f} ms a result", table.at_most(slower, 1.1))
    for step in steps:
        rotate = costs[f"rotate {step}"]
        cheaper = ratio(costs["kernel"], rotate)
        table.row(f"kernel replay against `rotate`, on a step of {step} launches",
                  f"×{cheaper:.1f}: {kernel:.0f} and {estimate(rotate).value:.1f} ms a result",
                  table.at_least(cheaper, 10))


if __name__ == "__main__":
    main()
