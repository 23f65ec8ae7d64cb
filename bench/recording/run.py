"""What recording costs, beside a bare CUPTI client and torch.profiler. Needs a GPU.

Build first with `scripts/build all cuda_programs`. Arguments choose among the parts below.
"""

import itertools
import os
import select
import sys
import tempfile
import time
from pathlib import Path

import table
from paired import BUILD, WARPLINE, estimate, ratio
from recording.duty import detaching, graph_cycle
from recording.training import TRAIN, training
from recording.turns import Command, Worker, compete, program_pid

BARE_CUPTI = BUILD / "bench" / "libbare_cupti.so"
scratch = tempfile.TemporaryDirectory()
numbers = itertools.count()


def under_warpline(command: Command) -> Command:
    report = f"{scratch.name}/{next(numbers)}"
    return [WARPLINE, "profile", "-t", "cuda,nvtx", "-o", report, "-s", "none", *command]


def under_bare_cupti(command: Command, *variables: str) -> Command:
    return ["env", f"CUDA_INJECTION64_PATH={BARE_CUPTI}", *variables, *command]


def compare(what: str, figures: dict[str, list[float]], peer: str, target: float) -> None:
    ours, theirs = (estimate(figures[name]).value for name in ("Warpline", peer))
    share = ratio(figures["Warpline"], figures[peer])
    measured = f"{ours:,.0f} ns against {theirs:,.0f}: {share:.3f}"
    table.row(f"{what}, against {peer}", measured, table.at_most(share, target))


def launches() -> None:
    loop = [BUILD / "bench" / "launch_loop"]
    contenders = {
        "Warpline": lambda: under_warpline(loop),
        "a bare CUPTI client": lambda: under_bare_cupti(loop),
    }
    figures = compete(contenders, count=5000, copies=5, rounds=7)
    compare("an empty launch", figures, "a bare CUPTI client", 1.05)


def ranges_from(threads: int, what: str) -> None:
    loop = [BUILD / "bench" / "range_loop", threads]
    markers = ("BARE_CUPTI_MARKERS=1", "NVTX_INJECTION64_PATH=libcupti.so")
    contenders = {
        "Warpline": lambda: under_warpline(loop),
        "CUPTI's markers": lambda: under_bare_cupti(loop, *markers),
    }
    figures = compete(contenders, count=50000 // threads, copies=5, rounds=5, rest=0.02)
    compare(what, figures, "CUPTI's markers", 0.25)


def ranges() -> None:
    ranges_from(1, "an NVTX push and pop")
    ranges_from(8, "the same from 8 threads")


def size() -> None:
    commands = [under_warpline(TRAIN) for _ in range(3)]
    peer, *workers = map(Worker, [TRAIN, *commands])
    peer.take_turn("profile")
    for worker in (peer, *workers):
        worker.ask("eager 300")
    for worker in (peer, *workers):
        worker.answer()
    delays = []
    for worker in workers:
        program = os.pidfd_open(program_pid(worker))
        assert worker.process.stdin
        worker.process.stdin.close()
        worker.process.stdin = None
        select.select([program], [], [])
        ended = time.perf_counter()
        worker.finish()
        delays.append(time.perf_counter() - ended)
    theirs = peer.take_turn(f"export {scratch.name}/trace.json")
    peer.finish()
    ours = max(Path(f"{command[5]}.warp").stat().st_size for command in commands)
    table.row(
        "the report of 300 steps, against torch.profiler's JSON",
        f"{ours / 1e6:.2f} MB against {theirs / 1e6:.0f}: {theirs / ours:.0f} times smaller",
        table.at_least(theirs / ours, 80),
    )
    delay = estimate([1000 * delay for delay in delays])
    table.row(
        "from the program's exit to Warpline's", f"{delay:.0f} ms", table.at_most(delay, 300, " ms")
    )


PARTS = {
    "training": lambda: training(Path(scratch.name)),
    "detaching": lambda: detaching(Path(scratch.name)),
    "graph_cycle": lambda: graph_cycle(Path(scratch.name)),
    "launches": launches,
    "ranges": ranges,
    "size": size,
}
table.require_gpu()
with scratch:
    for chosen in sys.argv[1:] or PARTS:
        PARTS[chosen]()
