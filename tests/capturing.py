"""Drives a program that is recorded in captures, one stretch of its steps at a time."""

import contextlib
import json
import os
import signal
import subprocess
import time
import uuid

import pytest
from recording import Recording
from support import BUILD, WARPLINE, warpline

BEHAVE = BUILD / "tests" / "behave"
PRETEND = BUILD / "tests" / "pretend_cuda"
# Among a program's steps: it stays there until the test lets it go on.
PAUSE = ("ready", "await")

needs_cuda_double = pytest.mark.skipif(not PRETEND.exists(), reason="needs CUPTI's headers")


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


def sessions():
    return json.loads(warpline("sessions", "list", "-f", "json").stdout)


def reports_in(folder):
    return sorted(path.name for path in folder.iterdir() if ".warp" in path.name)


class Job:
    def __init__(self, folder, name, process):
        self.folder, self.name, self.process = folder, name, process
        self.pid = int(process.stdout.readline())

    def go_on(self):
        """To the next pause."""
        print(file=self.process.stdin, flush=True)
        self.await_pause()

    def await_pause(self):
        self.pid = int(self.process.stdout.readline())

    def finish(self, status=0):
        """Lets it run to its end, and returns what warpline said."""
        _, said = self.process.communicate(timeout=60)
        assert self.process.returncode == status and "Sanitizer" not in said, said
        return said

    def order(self, command, *flags, **options):
        options.setdefault("cwd", self.folder)
        return warpline(command, f"--session={self.name}", *flags, **options)

    def state(self):
        return next(row["State"] for row in sessions() if row["Name"] == self.name)

    def report(self, name):
        return Recording(self.folder / f"{name}.warp")

    def await_report(self, name):
        """Once it is finished."""
        path = self.folder / f"{name}.warp"
        wait_until(lambda: path.exists() and any(path.read_bytes()[24:32]))
        return Recording(path)


@contextlib.contextmanager
def job_in(folder, command, *arguments, name=None, is_named=True):
    """Runs `profile` or `launch` as far as the program's first pause."""
    name = name or f"test-{uuid.uuid4().hex}"
    words = (WARPLINE, command, *[f"--session-new={name}"] * is_named, *arguments)
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(
        [str(word) for word in words], cwd=folder, text=True, start_new_session=True, **pipes
    ) as process:
        try:
            yield Job(folder, name, process)
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
