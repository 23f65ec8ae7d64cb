"""Past each limit in docs/limits.md a file is refused, within a cap on memory."""

import gzip
import json
import resource
import shutil

import pytest
from support import BUILD, ROOT, WARPLINE, make_report, run, warpline

CAP = 1_000_000_000
EVENT = b'{"ph":"X","name":"a","pid":1,"tid":1,"ts":1,"dur":1'
MEBIBYTE = 1 << 20


def cap_memory():
    # AddressSanitizer reserves terabytes.
    if b"libasan" not in WARPLINE.read_bytes():
        resource.setrlimit(resource.RLIMIT_AS, (CAP, CAP))


def refusal(path):
    errors = warpline("stats", path, status=1, preexec_fn=cap_memory).stderr
    assert "past the limit" in errors and errors.count("\n") == 1
    return errors


def repeated(path, head, unit, mebibytes):
    """Gzip members may follow one another, so a huge file is cheap to make."""
    mebibyte = gzip.compress(unit * (MEBIBYTE // len(unit)))
    path.write_bytes(gzip.compress(head) + mebibyte * mebibytes)
    return path


@pytest.mark.parametrize("head, unit, cause", [
    pytest.param(b'[{"args":', b"[", "nested more than 64", id="nesting"),
    pytest.param(b'[{"name":"', b"a", "more than 16 MiB", id="name"),
    pytest.param(b'[{"args":[', b"1,", "500000 values", id="values"),
    pytest.param(b"[", b'{"ph":"B","name":"a","pid":1,"tid":1,"ts":1},', "not ended", id="open"),
    pytest.param(b"[", EVENT + b"}," + b" " * 50000, "200 times its size", id="json bomb"),
    pytest.param(b"SQLite format 3\0", b"\0", "200 times its size", id="sqlite bomb"),
])
def test_a_trace_of_gigabytes(tmp_path, head, unit, cause):
    assert cause in refusal(repeated(tmp_path / "trace.gz", head, unit, 4000))


@pytest.mark.parametrize("key, limit, cause", [
    (b"pid", 50_000, "50,000 processes"), (b"tid", 200_000, "200,000 threads")])
def test_a_trace_of_too_many(tmp_path, key, limit, cause):
    event = EVENT.replace(b'"%s":1' % key, b'"%s":%%d' % key) + b"}"
    path = tmp_path / "trace.json"
    path.write_bytes(b"[" + b",".join(event % number for number in range(limit + 1)) + b"]")
    errors = refusal(path)
    assert cause in errors and "TMPDIR" not in errors


def test_a_report_whose_names_unpack_without_end(tmp_path):
    run(BUILD / "tests" / "make_bomb", tmp_path / "bomb.warp")
    assert "1000 times its size" in refusal(tmp_path / "bomb.warp")


def test_times_at_both_ends_of_the_limit_are_kept(tmp_path):
    events = [{"ph": "X", "name": "a", "pid": 1, "tid": 1, "ts": sign * 45 * 10**14, "dur": 1}
              for sign in (-1, 1)]
    (tmp_path / "wide.json").write_text(json.dumps(events))
    result = warpline("query", "-f", "csv", tmp_path / "wide.json", "SELECT count(*) FROM ranges")
    assert result.stdout.split()[1] == "2" and "damaged" not in result.stderr


def test_more_files_than_may_be_open_are_refused_with_a_remedy(tmp_path):
    for number in range(40):
        shutil.copy(ROOT / "tests" / "fixtures" / "format-1.warp", tmp_path / f"{number}.warp")
    result = run("sh", "-c", 'ulimit -n 20; exec "$0" stats "$1"', WARPLINE, tmp_path, status=1)
    assert "ulimit -n" in result.stderr


def test_high_process_numbers_cost_nothing(tmp_path):
    numbers = [0, 7, 4_000_000, 4_194_303]
    for name in "abc":
        make_report(
            tmp_path / f"{name}.warp",
            processes=[{"process": number, "pid": number + 1} for number in numbers],
            kernels=[{"process": number, "start": 0, "end": number + 1} for number in numbers],
        )
    sql = "SELECT count(DISTINCT process), max(process), sum(pid = duration) FROM kernels"
    assert warpline("query", "-f", "csv", tmp_path, sql).stdout.split()[-1] == "12,11,12"
