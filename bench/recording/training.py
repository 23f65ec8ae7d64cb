"""What Warpline adds to the PyTorch loop: while it records, between captures, and in a duty cycle.

Six processes take turns on one core: a plain one, one for torch.profiler, three that Warpline
records from the moment it attaches, as `profile` does, and one that it captures now and then. A
process can be a few per cent slower than its twin for life, so the first turns are taken before any
tool has attached CUPTI, and later ratios to the plain one are divided by those. WARPLINE_ROUNDS
sets the turns in a phase, and WARPLINE_TURNS names a CSV file for the time of each.
"""

import csv
import os
import random
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

import table
from paired import WARPLINE, Estimate
from recording.turns import Command, Worker, pin_working_threads

TRAIN = [sys.executable, Path(__file__).with_name("train_loop.py")]
EAGER = "eager 2"
LOOPS = {
    EAGER: "the PyTorch loop",
    "graph 2": "the loop as a graph, waited for at each step",
    "queued 6": "the loop as a graph, waited for every 6 steps",
}
GRAPH_PERIOD = 4  # Graphs vary far less, so they need not take a turn in every round.
LONGEST_TURN = 20  # Seconds. It tells a hang from a slow host.
CUDA_AND_NVTX = ("-t", "cuda,nvtx", "-s", "none")
RECORDED = {
    "warpline": CUDA_AND_NVTX,
    "driver": (*CUDA_AND_NVTX, "--cuda-api-level=driver"),
    "default": (),
}
DUTY_PERCENT, DUTY_WINDOW = 2, "50ms"
DUTY_CYCLE = ("--duty-cycle", DUTY_PERCENT, "--duty-window", DUTY_WINDOW)

Round = dict[tuple[str, str], float]  # By process and loop.
Ratio = Callable[[Sequence[Round], str, str], float]


def take_rounds(
    workers: dict[str, Worker], count: int, loops: Sequence[str] = tuple(LOOPS)
) -> list[Round]:
    chance = random.Random(0)
    return [
        {
            (name, loop): workers[name].take_turn(loop, patience=LONGEST_TURN)
            for loop in (loops if number % GRAPH_PERIOD == 0 else loops[:1])
            for name in chance.sample(list(workers), len(workers))
        }
        for number in range(count)
    ]


def turns_of(rounds: Sequence[Round], name: str, loop: str) -> list[float]:
    return [it[name, loop] for it in rounds if (name, loop) in it]


def undisturbed(rounds: Sequence[Round], name: str, loop: str) -> float:
    """The mean of the fastest tenth, as a shared host's neighbours can slow most turns by half."""
    turns = sorted(turns_of(rounds, name, loop))
    return statistics.mean(turns[: len(turns) // 10 + 1])


def typical(rounds: Sequence[Round], name: str, loop: str) -> float:
    return undisturbed(rounds, name, loop) / undisturbed(rounds, "plain", loop)


def overall(rounds: Sequence[Round], name: str, loop: str) -> float:
    """Rare stalls count too."""
    return sum(turns_of(rounds, name, loop)) / sum(turns_of(rounds, "plain", loop))


def resampled(figure: Callable[..., float], *phases: Sequence[Round]) -> Estimate:
    chance = random.Random(0)
    figures = sorted(
        figure(*(chance.choices(phase, k=len(phase)) for phase in phases)) for _ in range(1000)
    )
    return Estimate(figure(*phases), figures[25], figures[-26])


def added(
    name: str, loop: str, ratio: Ratio = typical
) -> Callable[[Sequence[Round], Sequence[Round]], float]:
    """In per cent, from the rounds before a tool was on and those after."""
    return lambda off, on: 100 * (ratio(on, name, loop) / typical(off, name, loop) - 1)


def show_recording(what: str, name: str, loop: str, off: list[Round], on: list[Round]) -> None:
    ours, theirs = added(name, loop), added("peer", loop)
    share = resampled(lambda *phases: ours(*phases) / theirs(*phases), off, on)
    table.row(
        what,
        f"{ours(off, on):.1f}% against {theirs(off, on):.1f}%: {share:.2f}",
        table.at_most(share, 1 / 3) if loop == EAGER and name != "captured" else "",
    )


def show_cost(what: str, cost: Estimate) -> None:
    table.row(what, f"{cost:+.1f}%", table.at_most(cost, 2, "%"))


def show_default_set(off: list[Round], on: list[Round]) -> None:
    more, less = added("default", EAGER), added("warpline", EAGER)
    cost = resampled(lambda *phases: more(*phases) - less(*phases), off, on)
    what = "the PyTorch loop: time that the default set adds to `-t cuda,nvtx`"
    table.row(what, f"{cost:+.1f}%", table.at_most(cost, 5, "%"))


def save_turns(**phases: list[Round]) -> None:
    path = os.environ.get("WARPLINE_TURNS", os.devnull)
    with open(path, "w", newline="") as file:
        out = csv.writer(file)
        out.writerow(["phase", "round", "process", "loop", "step_ns"])
        for phase, rounds in phases.items():
            for number, turns in enumerate(rounds):
                out.writerows([phase, number, *turn, step] for turn, step in turns.items())


def session(name: str) -> str:
    return f"bench-{name}-{os.getpid()}"


def launched(name: str, *flags: str) -> Command:
    return [WARPLINE, "launch", f"--session-new={session(name)}", *flags, *TRAIN, "late"]


def start_workers(commands: Mapping[str, Command], loops: Iterable[str]) -> dict[str, Worker]:
    workers = {name: Worker(command) for name, command in commands.items()}
    for loop in loops:
        for worker in workers.values():
            worker.ask(loop)
        for worker in workers.values():
            worker.answer()
    for worker in workers.values():
        pin_working_threads(worker, {max(os.sched_getaffinity(0))})
    return workers


def warpline(*words: object) -> str:
    command = [str(word) for word in (WARPLINE, *words)]
    return subprocess.check_output(command, stderr=subprocess.DEVNULL, text=True, timeout=60)


def order(command: str, name: str, *flags: object) -> None:
    warpline(command, f"--session={session(name)}", *flags)


def rows_in(report: Path, view: str) -> int:
    counted = warpline("query", "-f", "csv", report, f"SELECT count(*) FROM {view}")
    return int(counted.split()[1])


def training(folder: Path) -> None:
    rounds = int(os.environ.get("WARPLINE_ROUNDS", 140))
    commands = {
        "plain": TRAIN,
        "peer": TRAIN,
        "captured": launched("captured", *CUDA_AND_NVTX),
        **{name: launched(name, *flags) for name, flags in RECORDED.items()},
    }
    workers = start_workers(commands, LOOPS)
    off = take_rounds(workers, rounds)
    workers["captured"].take_turn("attach")
    waiting = take_rounds({name: workers[name] for name in ("plain", "captured")}, rounds)

    workers["peer"].take_turn("profile")
    for name in (*RECORDED, "captured"):
        order("start", name, "-o", folder / name)
    for name in RECORDED:
        workers[name].take_turn("attach")
    on = take_rounds(workers, rounds)
    for name in (*RECORDED, "captured"):
        order("stop", name)
        assert rows_in(folder / f"{name}.warp", "kernels") > 100 * rounds, "the capture is empty"
    assert rows_in(folder / "default.warp", "cpu_samples") > rounds, "the CPU was not sampled"
    for name in ("peer", *RECORDED):
        workers.pop(name).finish()
    show_default_set(off, on)

    time.sleep(0.5)  # CUPTI comes to rest a little after the capture.
    resting = take_rounds(workers, rounds + 1)[1:]
    order("start", "captured", "-o", folder / "window", *DUTY_CYCLE)
    cycling = take_rounds(workers, rounds)
    order("stop", "captured")
    for worker in workers.values():
        worker.finish()

    save_turns(off=off, waiting=waiting, on=on, resting=resting, cycling=cycling)
    windows = len(list(folder.glob("window.*.warp")))
    assert windows, "no window was recorded"
    for loop in LOOPS:
        step = undisturbed(on, "plain", loop) / 1e6
        what = f"{LOOPS[loop]} ({step:.1f} ms a step): time added, against torch.profiler"
        show_recording(what, "warpline", loop, off, on)
        show_recording("… with `--cuda-api-level=driver`", "driver", loop, off, on)
        show_recording("… in a capture", "captured", loop, off, on)
        show_cost("… before the first capture", resampled(added("captured", loop), off, waiting))
        show_cost("… between captures", resampled(added("captured", loop), off, resting))
        show_cost(
            f"… in a duty cycle of {DUTY_PERCENT}% ({windows} windows of {DUTY_WINDOW})",
            resampled(added("captured", loop, overall), off, cycling),
        )
