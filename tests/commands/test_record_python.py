"""Python samples, the stacks of CUDA calls, and --pytorch. CUDA is played by a stand-in for CUPTI.

WARPLINE_TEST_PYTHONS names other interpreters to try, separated by colons.
"""

import os
import platform
import shutil
import sys
from pathlib import Path

import pytest
from recording import count, record, recording_in_background
from sampling import FORBID, count_with, needs, record_without, stacks, status_of, summary, wait_for
from sql_support import query
from support import BUILD, run

PRETEND = BUILD / "tests" / "pretend_cuda"
DOUBLE = BUILD / "tests" / "double" / "libcupti.so.13"
PYTHONS = [sys.executable, *filter(None, os.environ.get("WARPLINE_TEST_PYTHONS", "").split(":"))]

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs x86-64")
needs_double = pytest.mark.skipif(not PRETEND.exists(), reason="needs CUPTI's headers")


def python_of(version):
    found = [*Path.home().glob(f".pyenv/versions/{version}.*/bin/python")]
    python = found[0] if found else shutil.which(f"python{version}")
    if not python or run(python, "-V", status=None).returncode:
        pytest.skip(f"needs Python {version}")
    return python


WAITS = """import os, threading, time
def nap(seconds):
    time.sleep(seconds)
def größe_计算():
    nap(0.3)
def aside():
    nap(0.3)
thread = threading.Thread(target=aside)
child = os.fork()
if not child:
    nap(0.4)
    os._exit(0)
thread.start()
größe_计算()
print(os.getpid(), thread.native_id, child)
os.wait()
"""


@needs("Python samples")
@pytest.mark.parametrize("python", PYTHONS)
def test_lines_of_threads_and_children(tmp_path, python):
    (tmp_path / "waits.py").write_text(WAITS, encoding="utf-8")
    report = record(tmp_path, "--python-sampling=true", python, tmp_path / "waits.py")
    main, thread, child = map(int, report.result.stdout.split())
    assert count_with(stacks(report, "python_samples"), "nap:3", "größe_计算:5", "<module>:14")
    # Threads are not stopped, so the one sample that meets nap's return may have the next line.
    sql = """SELECT f.line, s.pid, s.tid, sum(period) FROM python_samples s JOIN frames f
             USING (stack) WHERE s.name = 'nap (waits.py:3)' AND depth = 1
             GROUP BY 1, 2, 3 HAVING count(*) > 1"""
    rows = query(report.path, sql)
    assert [row[:3] for row in rows] == [(5, main, main), (7, main, thread), (11, child, child)]
    assert all(0.15e9 < row[3] < 1e9 for row in rows) and report.warnings() == []


LAYERS = """import functools, time
def short():
    sum(range(10_000))
def long():
    sum(range(30_000))
def layer(inner):
    inner()
first, second = short, long
for _ in range(20):
    first, second = functools.partial(layer, first), functools.partial(layer, second)
while time.process_time() < 1:
    first()
    second()
"""


@needs("Python samples")
@pytest.mark.parametrize("python", PYTHONS)
def test_brief_calls_deep_in_a_stack_have_their_own_callers(tmp_path, python):
    report = record(tmp_path, "-s", "none", "--python-sampling=true", python, "-c", LAYERS)
    counted = stacks(report, "python_samples")
    for leaf, root in ("short:3", "<module>:12"), ("long:5", "<module>:13"):
        right = counted[(leaf, *["layer:7"] * 20, root)]
        assert right > 0.85 * count_with(counted, leaf)


REUSES_FRAMES = """import copy, time
def descend(levels):
    return descend(levels - 1) if levels else time.sleep(0.3)
descend(400)
while time.process_time() < 1:
    copy.deepcopy({"a": [1, {"b": (2, [3])}], "c": {"d": [[4], [5]]}})
"""


@needs("Python samples")
def test_only_a_stack_that_is_deep_is_truncated(tmp_path):
    words = ("-s", "none", "--python-sampling=true", python_of("3.10"), "-c", REUSES_FRAMES)
    deep = [s for s in stacks(record(tmp_path, *words), "python_samples") if "[truncated]" in s]
    assert ("descend:3",) * 255 + ("[truncated]",) in deep
    # A sample taken as the descent returns may hold a frame that deepcopy has reused.
    assert [stack for stack in deep if "descend:3" not in stack] == []


@needs("Python samples")
def test_what_cannot_be_sampled_is_said(tmp_path):
    nap = (sys.executable, "-c", "import time; time.sleep(0.2)")
    report = record_without("memory", tmp_path, "--python-sampling=true", *nap)
    assert report.admits("Python was not sampled", "SYS_PTRACE") and report.os_calls
    check = status_of("Python samples", FORBID, "memory")
    assert check["Status"] == "limited" and "SYS_PTRACE" in check["Remedy"]
    assert record(tmp_path, "--python-sampling=true", "true").admits("found no Python")


@needs_double
@pytest.mark.parametrize(
    "value, with_stacks",
    [("all", 3), ("kernel,sync", 3), ("memory", 0), ("kernel:1", 3), ("all:9999999999", 0)],
)
def test_which_calls_get_stacks(tmp_path, value, with_stacks):
    report = record(tmp_path, f"--cudabacktrace={value}", PRETEND, "init", "launch=3")
    assert len(report.calls) == 3 and count_with(stacks(report, "calls"), "main") == with_stacks


@needs_double
def test_stacks_after_fork_and_exec_and_without_samples(tmp_path):
    steps = ("fork", "init", "launch=2", "_exit", "init", "launch=3", "exec", "init", "launch=4")
    report = record(tmp_path, "-s", "none", "--cudabacktrace=all", PRETEND, *steps)
    assert {stack[-1] for stack in stacks(report, "calls")} == {"_start"}
    callers = summary(report.path, "cuda_gpu_caller_sum", "Function")
    assert callers["main"]["Total Time (ns)"] == 9 * 1234


LAUNCHES = """import ctypes, os, sys
cupti = ctypes.CDLL(sys.argv[1], ctypes.RTLD_GLOBAL)
ctypes.CDLL(os.environ["CUDA_INJECTION64_PATH"]).InitializeInjection()
def launch(times):
    for _ in range(times):
        cupti.double_launch(0, 7)
def forward():
    launch(3)
    cupti.double_launch(0, 7)
forward()
"""


@needs_double
@pytest.mark.parametrize("python", PYTHONS)
def test_python_frames_of_launches(tmp_path, python):
    (tmp_path / "model.py").write_text(LAUNCHES)
    report = record(tmp_path, "--python-backtrace=cuda", python, tmp_path / "model.py", DOUBLE)
    assert count_with(stacks(report, "calls"), "launch:6", "forward:8", "<module>:10") == 3
    rows = summary(report.path, "cuda_gpu_caller_sum", "Function")
    assert {name: (row["Operations"], row["Total (%)"]) for name, row in rows.items()} == {
        "launch (model.py:6)": (3, 75),
        "forward (model.py:9)": (1, 25),
        "forward (model.py:8)": (0, 75),
        "<module> (model.py:10)": (0, 100),
    }
    assert count(report.kernels).keys() == {"void ns::work<int>(int)"}


@needs_double
@pytest.mark.parametrize("python", PYTHONS)
def test_launches_from_code_that_takes_the_place_of_freed_code(tmp_path, python):
    script = LAUNCHES.split("def ")[0] + """for i in range(30):
        exec(compile("\\n" * (i % 3) + "cupti.double_launch(0, 7)", f"cell{i // 3}.py", "exec"))"""
    report = record(tmp_path, "--python-backtrace=cuda", python, "-c", script, DOUBLE)
    rows = summary(report.path, "cuda_gpu_caller_sum", "Function")
    callers = {name for name, row in rows.items() if row["Operations"]}
    assert callers == {f"<module> (cell{i // 3}.py:{i % 3 + 1})" for i in range(30)}


@needs("Python samples")
def test_samples_of_code_that_takes_the_place_of_freed_code(tmp_path):
    script = """import os, sys
print(os.getpid(), flush=True)
for i in range(8):
    exec(compile("sys.stdin.readline()", f"job{i}.py", "exec"))"""
    path, words = tmp_path / "a.warp", ("--python-sampling=true", sys.executable, "-c", script)
    with recording_in_background(path, *words) as (job, _):
        for i in range(8):
            wait_for(path, lambda r: f"<module> (job{i}.py:1)" in count(r.python_samples))
            print(file=job.stdin, flush=True)


def test_pytorch_flag_leaves_the_users_sitecustomize_and_an_odd_torch_working(tmp_path):
    (tmp_path / "sitecustomize.py").write_text("mine = 1")
    (tmp_path / "torch.py").write_text("version = 2")
    script = "import sitecustomize, torch; print(sitecustomize.mine, torch.version)"
    words = ("--pytorch=autograd-nvtx", sys.executable, "-c", script)
    result = record(tmp_path, *words, env={**os.environ, "PYTHONPATH": str(tmp_path)}).result
    assert result.stdout == "1 2\n" and "--pytorch does not work with this torch" in result.stderr


@pytest.mark.parametrize(
    "prefix, flags, warns",
    [([], [], False), ([], ["-I"], True), (["env", "PYTHONPATH=."], [], True)],
)
def test_pytorch_flag_warns_when_its_hook_was_skipped(tmp_path, prefix, flags, warns):
    (tmp_path / "torch.py").touch()
    python = (*prefix, sys.executable, *flags, "-c", "import sys; sys.path[:0] = '.'; import torch")
    report = record(tmp_path, "--pytorch=autograd-nvtx", *python, cwd=tmp_path)
    assert report.admits("--pytorch recorded no operators", "PYTHONPATH") == warns


@pytest.mark.parametrize("version", ["2.7", "3.6"])
def test_pytorch_flag_leaves_old_pythons_alone(tmp_path, version):
    python = python_of(version)
    (tmp_path / "sitecustomize.py").write_text("import sys; sys.mine = 1")
    for folder, expected in (tmp_path, "True\n"), ("", "False\n"):
        words = (python, "-B", "-c", "import sys, json; print(hasattr(sys, 'mine'))")
        variables = {**os.environ, "PYTHONPATH": str(folder)}
        result = record(tmp_path, "--pytorch=autograd-nvtx", *words, env=variables).result
        assert result.stdout == expected and "sitecustomize" not in result.stderr
