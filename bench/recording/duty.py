"""What a duty cycle adds to the PyTorch loop, and how to lessen that.

As in training.py, but a turn is one step. The plain loop is run with --cuda-detach and without. A
graph keeps CUPTI attached, so it is run under PyTorch's CUPTI and the 12.9 of scripts/fetch-cupti.
WARPLINE_ROUNDS and WARPLINE_TURNS apply here too.
"""

import os
import statistics
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from paired import BUILD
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

OLDER_CUPTI = BUILD / "cupti"

Cycling = Mapping[str, Sequence[str]]  # Each contender's flags.


def median_ratio(rounds: Sequence[Round], name: str, loop: str) -> float:
    """Far steadier than the ratio of sums, but blind to the windows themselves."""
    return statistics.median(turns[name, loop] / turns["plain", loop] for turns in rounds)


def added(
    name: str, step: str, ratio: Ratio
) -> Callable[[Sequence[Round], Sequence[Round]], float]:
    return lambda off, on: 100 * (ratio(on, name, step) / ratio(off, name, step) - 1)


def compare(folder: Path, loop: str, step: str, rounds: int, cycling: Cycling) -> None:
    rounds = int(os.environ.get("WARPLINE_ROUNDS", rounds))
    folder.mkdir()
    commands = {name: launched(name, *CUDA_AND_NVTX, *flags) for name, flags in cycling.items()}
    workers = start_workers({"plain": TRAIN, **commands}, [step] * 10)
    off = take_rounds(workers, rounds, [step])
    for name in cycling:
        workers[name].take_turn("attach")
        order("start", name, "-o", folder / name, *DUTY_CYCLE)
    on = take_rounds(workers, rounds, [step])
    for name in cycling:
        order("stop", name)
    for worker in workers.values():
        worker.finish()

    save_turns(off=off, on=on)
    for name in cycling:
        windows = sum(rows_in(path, "kernels") > 0 for path in folder.glob(f"{name}.*.warp"))
        assert windows, "no window holds a kernel"
        what = f"{loop} in a duty cycle ({name}, {windows} windows)"
        show_cost(what, resampled(added(name, step, overall), off, on))
        show_cost("… its median step", resampled(added(name, step, median_ratio), off, on))


def detaching(folder: Path) -> None:
    cycling: Cycling = {"detached": ("--cuda-detach",), "attached": ()}
    compare(folder / "eager", "the PyTorch loop", "eager 1", 1500, cycling)


def graph_cycle(folder: Path) -> None:
    if not OLDER_CUPTI.exists():
        raise SystemExit("This needs CUPTI 12.9; run scripts/fetch-cupti first.")
    cycling: Cycling = {"cupti-12": ("--cupti", str(OLDER_CUPTI)), "cupti-found": ()}
    compare(folder / "graph", "the loop as a graph", "graph 1", 4000, cycling)
