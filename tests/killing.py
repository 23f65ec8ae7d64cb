"""Kills recordings, many at a time. WARPLINE_TORTURE is how many cases of each kind are tried."""

import contextlib
import os
import signal
from concurrent.futures import ThreadPoolExecutor

CASES = int(os.environ.get("WARPLINE_TORTURE", 24))
VICTIMS = ("program", "collector", "both")


def in_parallel(check, cases):
    with ThreadPoolExecutor(6) as pool:
        return list(pool.map(check, cases))


def send_kill(pid):
    with contextlib.suppress(ProcessLookupError):
        os.kill(pid, signal.SIGKILL)


def kill_and_read(job, pid, victim):
    """Returns the rest of the program's output, and warpline's status."""
    send_kill({"program": pid, "collector": job.pid, "both": -job.pid}[victim])
    return job.stdout.read().split(), job.wait()
