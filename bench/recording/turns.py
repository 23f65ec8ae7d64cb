"""Long-lived processes that take turns at the same work, on the same cores.

One process can be a few per cent slower than its twin for life, so each contender has several,
and the confidence intervals are over those.
"""

import functools
import os
import select
import statistics
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from paired import interleave

Command = Sequence[object]


class Worker:
    def __init__(self, command: Command) -> None:
        words = [str(word) for word in command]
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(words, stdin=pipe, stdout=pipe, stderr=pipe, text=True)

    def ask(self, order: object) -> None:
        print(order, file=self.process.stdin, flush=True)

    def answer(self, patience: float | None = None) -> float:
        assert self.process.stdout
        if not select.select([self.process.stdout], [], [], patience)[0]:
            waits = "\n".join(waits_of(program_pid(self)))
            raise TimeoutError(f"no answer in {patience} s from {self.process.args!r}\n{waits}")
        line = self.process.stdout.readline()
        if not line:
            raise RuntimeError(self.process.communicate()[1])
        return float(line)

    def take_turn(self, order: object, rest: float = 0, patience: float | None = None) -> float:
        time.sleep(rest)
        self.ask(order)
        return self.answer(patience)

    def finish(self) -> None:
        notes = self.process.communicate()[1]
        if self.process.returncode or "warpline: warning" in notes or "warpline: error" in notes:
            raise RuntimeError(notes)


def program_pid(worker: Worker) -> int:
    """The program itself, also when it runs under warpline."""
    pid = worker.process.pid
    if Path(f"/proc/{pid}/comm").read_text() != "warpline\n":
        return pid
    return int(subprocess.check_output(["pgrep", "--newest", "--parent", str(pid)]))


def waits_of(pid: int) -> list[str]:
    """Each thread's name, and where the kernel has it waiting."""
    return [
        f"{(thread / 'comm').read_text().strip()}: {(thread / 'wchan').read_text()}"
        for thread in Path(f"/proc/{pid}/task").iterdir()
    ]


def pin_working_threads(worker: Worker, cores: set[int]) -> None:
    """Leaves the collector and the tools' own threads free, as they would be in real use."""
    pid = program_pid(worker)
    for thread in Path(f"/proc/{pid}/task").iterdir():
        if int(thread.name) == pid or "autograd" in (thread / "comm").read_text():
            os.sched_setaffinity(int(thread.name), cores)


def compete(
    contenders: Mapping[str, Callable[[], Command]],
    count: int,
    copies: int,
    rounds: int,
    rest: float = 0,
) -> dict[str, list[float]]:
    """For each contender, the median figure of each of its processes."""
    workers = {
        f"{name}/{copy}": Worker(command())
        for copy in range(copies)
        for name, command in contenders.items()
    }
    for worker in workers.values():
        worker.ask(count)
    for worker in workers.values():
        worker.answer()
        pin_working_threads(worker, {max(os.sched_getaffinity(0))})
    turns = {name: functools.partial(w.take_turn, count, rest) for name, w in workers.items()}
    figures = interleave(turns, rounds)
    for worker in workers.values():
        worker.finish()
    return {
        name: [statistics.median(figures[f"{name}/{copy}"]) for copy in range(copies)]
        for name in contenders
    }
