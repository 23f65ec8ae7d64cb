"""What a duty cycle adds to the PyTorch loop, with --cuda-detach and without.

As in training.py, but a turn is one step, and no process makes a graph, which
would keep CUPTI attached. WARPLINE_ROUNDS and WARPLINE_TURNS apply here too.
"""

import os
import statistics
from collections.abc import Callable, Sequence
from pathlib import Path

from recording.training import (
    CUDA_AND_NVTX,
    DUTY_CYCLE,
    TRAIN,
    Ratio,
    Round,
    launched,
    order,
    overall,
    resampled,
    rows_in,
    save_turns,
    show_cost,
    start_workers,
    take_rounds,
)

STEP = "eager 1"
CYCLING = {"detached": ("--cuda-detach",), "attached": ()}


def median_ratio(rounds: Sequence[Round], name: str, loop: str) -> float:
    """Far steadier than the ratio of sums, but blind to the windows themselves."""
    return statistics.median(turns[name, loop] / turns["plain", loop] for turns in rounds)


def added(name: str, ratio: Ratio) -> Callable[[Sequence[Round], Sequence[Round]], float]:
    return lambda off, on: 100 * (ratio(on, name, STEP) / ratio(off, name, STEP) - 1)


def detaching(folder: Path) -> None:
    rounds = int(os.environ.get("WARPLINE_ROUNDS", 1500))
    commands = {name: launched(name, *CUDA_AND_NVTX, *flags) for name, flags in CYCLING.items()}
    workers = start_workers({"plain": TRAIN, **commands}, [STEP] * 10)
    off = take_rounds(workers, rounds, [STEP])
    for name in CYCLING:
        workers[name].take_turn("attach")
        order("start", name, "-o", folder / name, *DUTY_CYCLE)
    on = take_rounds(workers, rounds, [STEP])
    for name in CYCLING:
        order("stop", name)
    for worker in workers.values():
        worker.finish()

    save_turns(off=off, on=on)
    for name in CYCLING:
        windows = sum(rows_in(path, "kernels") > 0 for path in folder.glob(f"{name}.*.warp"))
        assert windows, "no window holds a kernel"
        what = f"the PyTorch loop in a duty cycle, {name} between its {windows} windows"
        show_cost(what, resampled(added(name, overall), off, on))
        show_cost("… its median step", resampled(added(name, median_ratio), off, on))
