"""Kills at seeded moments, and writes and allocations that fail in turn."""

import collections
import json
import os
import random
import shutil
import signal
import time

import pytest
from capturing import PRETEND, needs_cuda_double
from killing import CASES, VICTIMS, in_parallel, kill_and_read, send_kill
from recording import Recording, recording_in_background
from support import BUILD, ROOT, WARPLINE, run, warpline

COUNT_ALOUD = BUILD / "tests" / "count_aloud"
THREADS, RANGES_PER_BURST, EXIT_CODE = 3, 10, 7
OPEN = 1

needs_own_allocator = pytest.mark.skipif(
    b"libasan" in WARPLINE.read_bytes(), reason="AddressSanitizer replaces the allocator")


def some_of(count):
    return sorted(random.Random(0).sample(range(1, count + 1), min(count, CASES)))


def counted(bursts):
    return [str(burst) for burst in range(bursts)]


def by_thread(report):
    threads = collections.defaultdict(list)
    for row in report.ranges:
        threads[row["lane"]].append(row)
    return threads


def check_prefix(path, bursts):
    """Each thread's ranges are the first few that it made, and any shortfall is admitted."""
    report = Recording(path)
    for rows in by_thread(report).values():
        assert [row["name"] for row in rows] == counted(len(rows))
        assert not any(row["flags"] & OPEN for row in rows[:-1])
    assert not report.admits("damaged")
    whole = THREADS * RANGES_PER_BURST * bursts
    assert len(report.ranges) == whole or report.admits("unfinished") or report.losses
    return len(report.ranges) / whole


def test_a_kill_at_any_moment_leaves_a_prefix_and_the_output_alone(tmp_path):
    bursts = 500

    def kill(seed):
        chance, path = random.Random(seed), tmp_path / f"{seed}.warp"
        victim = VICTIMS[seed % 3]
        with recording_in_background(path, COUNT_ALOUD, bursts) as (job, pid):
            time.sleep(chance.uniform(0, 0.7))
            earlier = shutil.copy(path, path.with_suffix(".earlier"))
            lines, status = kill_and_read(job, pid, victim)
        assert status in (-signal.SIGKILL, EXIT_CODE)
        assert lines == counted(bursts if victim == "collector" else len(lines))
        share = check_prefix(path, bursts)
        kept = by_thread(Recording(path))
        if victim == "program":
            assert len(kept[pid]) >= RANGES_PER_BURST * len(lines)
        for thread, rows in by_thread(Recording(earlier)).items():
            assert len(kept[thread]) >= sum(not row["flags"] & OPEN for row in rows)
        path.unlink()
        earlier.unlink()
        return share

    assert any(0 < share < 1 for share in in_parallel(kill, range(CASES)))


def kill_among_launches(path, seed):
    """Returns the share of the kernels that the report holds."""
    bursts, launches = 250, 20
    steps = ("ready", "init", *(f"launch={launches}", "ready", "sleep=2") * bursts)
    victim = VICTIMS[seed % 3]
    with recording_in_background(path, PRETEND, *steps) as (job, pid):
        time.sleep(random.Random(seed).uniform(0, 0.7))
        lines, status = kill_and_read(job, pid, victim)
    assert status in (-signal.SIGKILL, 0)
    assert lines == [str(pid)] * (bursts if victim == "collector" else len(lines))
    report = Recording(path)
    for rows in (report.calls, report.kernels):
        assert [row["correlation"] for row in rows] == list(range(1, len(rows) + 1)), seed
    if victim == "program":
        assert len(report.calls) >= launches * len(lines), seed
    assert not report.admits("damaged"), seed
    assert len(report.kernels) == bursts * launches or report.admits("unfinished"), seed
    path.unlink()
    return len(report.kernels) / (bursts * launches)


@needs_cuda_double
def test_a_kill_at_any_moment_leaves_the_first_launches_and_kernels(tmp_path):
    shares = in_parallel(lambda seed: kill_among_launches(tmp_path / f"{seed}.warp", seed),
                         range(CASES))
    assert any(0 < share < 1 for share in shares)


@pytest.mark.parametrize("flags", ["--duty-cycle=80 --duty-window=20ms", "--keep-last=1s"])
def test_a_kill_among_captures_leaves_a_folder_that_opens(tmp_path, flags):
    def kill(seed):
        folder = tmp_path / str(seed)
        with recording_in_background(folder / "x", *flags.split(), COUNT_ALOUD, 5000) as (job, _):
            time.sleep(random.Random(seed).uniform(0, 1.6))
            send_kill(-job.pid)
            assert job.wait() == -signal.SIGKILL
        gaps = ("SELECT count(*), max(name + 0) - min(name + 0) + 1 FROM ranges "
                "GROUP BY process, tid")
        result = warpline("query", "-f", "csv", folder, gaps)
        rows = [line.split(",") for line in result.stdout.split("\n")[1:-1]]
        assert all(found == spanned for found, spanned in rows), (seed, result)
        assert "damaged" not in result.stderr, (seed, result)
        return len(rows)

    assert any(in_parallel(kill, range(CASES // 2)))


def failing(command, folder, inside="warpline", **faults):
    variables = {"LD_PRELOAD": BUILD / "tests" / "libfail_nth.so", "FAIL_IN": inside,
                 **{f"FAIL_{name.upper()}": value for name, value in faults.items()}}
    return run(*command, status=None, cwd=folder,
               env={**os.environ, **{name: str(value) for name, value in variables.items()}})


def calls_made(command, folder, **where):
    failing(command, folder, **where, counts=folder / "counts")
    allocations, writes = (folder / "counts").read_text().split()
    return {"allocation": int(allocations), "write": int(writes)}


@needs_own_allocator
@pytest.mark.parametrize("fault", ["write", "allocation"])
def test_a_failure_in_the_collector_never_reaches_the_program(tmp_path, fault):
    bursts = 5

    def profile(name):
        return [WARPLINE, "profile", "-o", name, COUNT_ALOUD, bursts]

    def fail(number):
        path = tmp_path / f"{number}.warp"
        result = failing(profile(path), tmp_path, **{fault: number})
        if not result.stdout:
            assert result.returncode == 1 and "error: " in result.stderr, (number, result)
            return
        assert result.stdout.split()[1:] == counted(bursts), (number, result)
        assert result.returncode == EXIT_CODE, (number, result)
        if warpline("stats", path, status=None).returncode:
            assert fault == "write" and "cannot write the report" in result.stderr, (number, result)
        else:
            check_prefix(path, bursts)

    in_parallel(fail, some_of(calls_made(profile("whole"), tmp_path)[fault]))


@needs_own_allocator
@needs_cuda_double
def test_a_recorder_out_of_memory_loses_nothing_unsaid(tmp_path):
    def profile(name):
        return [WARPLINE, "profile", "-o", name, PRETEND, "init", "launch=9000"]

    def fail(number):
        path = tmp_path / f"{number}.warp"
        assert failing(profile(path), tmp_path, **where, allocation=number).returncode == 0, number
        report = Recording(path)
        assert len(report.kernels) == 9000 or report.warnings(), number

    where = {"inside": PRETEND.name, "from": "libwarpline"}
    count = calls_made(profile("whole"), tmp_path, **where)["allocation"]
    assert count
    in_parallel(fail, some_of(count))


@needs_own_allocator
@pytest.mark.parametrize("words", ["stats", "analyze", "query", "export -t perfetto -o OUT",
                                   "export -t sqlite -o OUT", "merge -o OUT"])
def test_a_reader_out_of_memory_says_so_or_is_right(tmp_path, words):
    def reading(name):
        given = [name if word == "OUT" else word for word in words.split()]
        query = ["SELECT name, sum(duration) FROM kernels GROUP BY 1"] if words == "query" else []
        return [WARPLINE, *given, ROOT / "tests" / "fixtures" / "format-1.warp", *query]

    def fail(number):
        result = failing(reading(f"out{number}"), tmp_path, allocation=number)
        if result.returncode:
            assert result.returncode == 1 and "memory" in result.stderr, (number, result)
            assert not list(tmp_path.glob(f"out{number}.*")), (number, result)
        else:
            assert result.stdout == expected and "damaged" not in result.stderr, (number, result)

    expected = run(*reading("expected"), cwd=tmp_path).stdout
    in_parallel(fail, some_of(calls_made(reading("counted"), tmp_path)["allocation"]))


@needs_own_allocator
@pytest.mark.parametrize("fault", ["write", "allocation"])
def test_an_import_that_fails_leaves_the_whole_report_or_none(tmp_path, fault):
    events = [{"ph": "X", "name": str(n), "pid": 1, "tid": 1, "ts": n, "dur": 1} for n in range(99)]
    (tmp_path / "trace.json").write_text(json.dumps(events))

    def importing(name):
        return [WARPLINE, "import", "trace.json", "-o", f"out{name}.warp"]

    def fail(number):
        result = failing(importing(number), tmp_path, **{fault: number})
        left = list(tmp_path.glob(f"out{number}.*"))
        assert left if not result.returncode else "error: " in result.stderr, (number, result)
        for path in left:
            assert [row["name"] for row in Recording(path).ranges] == counted(99), number
        return result.returncode

    assert any(in_parallel(fail, some_of(calls_made(importing(""), tmp_path)[fault])))


def profile_onto_small_disk(tmp_path, flags, bursts):
    """What it wrote is then in the folder "kept"."""
    in_namespace = ["unshare", "--user", "--map-root-user", "--mount", "sh", "-c"]
    mount = "mount -t tmpfs -o size=40k none disk"
    (tmp_path / "disk").mkdir()
    if (not shutil.which("unshare")
            or run(*in_namespace, mount, status=None, cwd=tmp_path).returncode):
        pytest.skip("this user may not mount a small disk")
    script = mount + ' && "$@"; code=$?; cp -r disk kept; exit $code'
    result = run(*in_namespace, script, "sh", WARPLINE, "profile", "-o", "disk/x", *flags,
                 COUNT_ALOUD, bursts, status=EXIT_CODE, cwd=tmp_path)
    assert result.stdout.split()[1:] == counted(bursts)
    return result.stderr


def test_a_disk_that_really_fills_keeps_a_prefix(tmp_path):
    assert "No space left" in profile_onto_small_disk(tmp_path, [], 900)
    assert check_prefix(tmp_path / "kept" / "x.warp", 900) < 1
    assert "disk space" in warpline("stats", tmp_path / "kept" / "x.warp").stderr


def test_a_duty_cycle_on_a_full_disk_leaves_no_empty_report(tmp_path):
    said = profile_onto_small_disk(tmp_path, ["--duty-cycle=90", "--duty-window=20ms"], 3000)
    assert 0 < said.count("No space left") <= 2  # While recording, and on finishing a window.
    kept = list((tmp_path / "kept").iterdir())
    assert said.count("wrote disk/x.") == len(kept) > 0
    for path in kept:
        warpline("stats", path)
