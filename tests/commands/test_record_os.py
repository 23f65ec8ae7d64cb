"""-t osrt: what it records, and that programs cannot tell that it does."""

import os
import platform
import shutil
import sys

import pytest
from recording import count, record, record_and_kill
from support import BUILD, ROOT, WARPLINE, run

SHIM = BUILD / "lib" / "warpline" / "libwarpline-osrt.so"
EVERY_CALL = ("-t", "osrt", "--osrt-threshold", 0)
OPEN = 1


@pytest.fixture(scope="module")
def block(tmp_path_factory):
    program = tmp_path_factory.mktemp("programs") / "block"
    run("cc", "-D_GNU_SOURCE", ROOT / "tests" / "programs" / "block.c", "-pthread", "-o", program)
    return program


def named(report, name):
    return [row for row in report.os_calls if row["name"] == name]


def unfinished(report):
    return sorted(row["name"] for row in report.os_calls if row["flags"] & OPEN)


def compile_text(folder, name, text, *flags):
    """Skips the test where this kind of program cannot be built."""
    built = run("cc", "-xc", "-", "-o", folder / name, *flags, input=text, status=None)
    if built.returncode:
        pytest.skip(f"cannot build with {flags}")
    return folder / name


def test_calls_have_their_threads_lengths_and_results(tmp_path, block):
    report = record(tmp_path, *EVERY_CALL, block, "plain")
    once = ("usleep", "pthread_mutex_lock", "pthread_join", "write", "open")
    assert count(report.os_calls) == dict.fromkeys(once, 1)
    (nap,), (lock,) = named(report, "usleep"), named(report, "pthread_mutex_lock")
    assert nap["end"] - nap["start"] >= 19_900_000
    assert lock["start"] < nap["start"] < nap["end"] < lock["end"] and lock["lane"] != nap["lane"]
    assert [named(report, name)[0]["result"] for name in ("write", "open")] == [5, -1]
    assert {row["Name"] for row in report.stats("osrt_sum")} == set(once)
    assert "named late" in count(report.threads) and report.warnings() == []


def test_read_write_locks_only_when_they_are_contended(tmp_path, block):
    calls = count(record(tmp_path, *EVERY_CALL, block, "read-write").os_calls)
    assert calls == {"pthread_rwlock_rdlock": 1, "pthread_rwlock_wrlock": 2, "pthread_join": 4}


def test_threshold_and_default_set(tmp_path, block):
    report = record(tmp_path, "--osrt-threshold", 10_000_000, block, "plain")
    assert {"usleep", "pthread_mutex_lock"} <= set(count(report.os_calls))
    assert min(row["end"] - row["start"] for row in report.os_calls) > 9_900_000
    assert record(tmp_path, "--osrt-threshold", 10**12, block, "plain").os_calls == []


def test_nothing_is_preloaded_unless_asked_for(tmp_path):
    maps = record(tmp_path, "-t", "nvtx", "cat", "/proc/self/maps").result.stdout
    assert "libc" in maps and "libwarpline-" not in maps


def test_former_layout_of_condition_variables_is_left_alone(tmp_path, block):
    report = record(tmp_path, *EVERY_CALL, block, "conditions", timeout=30)
    assert [row["result"] for row in named(report, "pthread_cond_wait")] == [0]


def test_cancelled_thread_cleans_up_and_its_call_is_kept(tmp_path, block):
    report = record(tmp_path, *EVERY_CALL, block, "cancel")
    assert report.result.stdout == "cleaned\n" and unfinished(report) == ["read"]


@pytest.mark.parametrize("victim", ["program", "group"])
def test_blocked_calls_are_in_the_report_of_a_killed_job(tmp_path, block, victim):
    def both_hang(report):
        return named(report, "write") and unfinished(report) == ["pthread_join", "read"]

    assert both_hang(record_and_kill(tmp_path, victim, *EVERY_CALL, block, "hang", until=both_hang))


def test_call_that_was_jumped_out_of_is_not_left_open(tmp_path, block):
    report = record(tmp_path, *EVERY_CALL, block, "jump")
    assert count(report.os_calls) == {"usleep": 1}


def test_signal_handlers_that_interrupt_calls_and_malloc(tmp_path, block):
    report = record(tmp_path, *EVERY_CALL, block, "storm", timeout=60)
    assert count(report.os_calls)["writev"] == 20000 and named(report, "write")
    assert report.warnings() == []


def test_fork_vfork_and_clone(tmp_path, block):
    report = record(tmp_path, *EVERY_CALL, block, "children")
    pids = {row["process"]: row["pid"] for row in report.processes}
    assert count(report.os_calls) == {"wait": 2, "usleep": 1}
    assert all(row["lane"] == pids[row["process"]] for row in report.os_calls)


@pytest.mark.parametrize("way", ["unrecoverable", "sandbox", "unwinding"])
def test_program_neither_hangs_nor_dies(tmp_path, block, way):
    assert record(tmp_path, *EVERY_CALL, block, way, timeout=30).os_calls


def behaves_as_unprofiled(folder, *command):
    """Gives the recording. Warpline's own messages follow the program's."""
    alone = run(*command, status=None, cwd=folder)
    report = record(folder, "-t", "osrt,mpi", *command, status=alone.returncode, cwd=folder)
    assert report.result.stdout == alone.stdout != ""
    assert report.result.stderr.startswith(alone.stderr) and "ld.so" not in report.result.stderr
    return report


def test_bash(tmp_path):
    os.mkfifo(tmp_path / "silent")
    script = """trap 'echo caught' USR1; kill -USR1 $$
        read -r -t 0.01 word <> silent; echo "read gave $?"; cat <(echo substituted)
        seq 3 | { sleep 0.01; tac; }; echo "$(ls /proc/self/fd | wc -l) descriptors" >&2
        wait; exit 3"""
    assert named(behaves_as_unprofiled(tmp_path, "bash", "-c", script), "waitpid")


def test_python_with_multiprocessing(tmp_path):
    (tmp_path / "pools.py").write_text(
        "import multiprocessing, subprocess\n"
        "if __name__ == '__main__':\n"
        "    for method in 'fork', 'spawn':\n"
        "        with multiprocessing.get_context(method).Pool(2) as pool:\n"
        "            print(pool.map(abs, range(-9, 0)), subprocess.check_output('pwd'))\n"
    )
    report = behaves_as_unprofiled(tmp_path, sys.executable, "pools.py")
    assert len(count(named(report, "read"), "process")) >= 4


@pytest.mark.skipif(not shutil.which("make"), reason="make is not installed")
def test_make(tmp_path):
    rules = "all: a b\n\t@echo made $^\na b:\n\t@$(MAKE) -s c\nc:\n\t@true"
    (tmp_path / "Makefile").write_text(rules)
    assert behaves_as_unprofiled(tmp_path, "make", "-j2").os_calls


HELLO = '#include <stdio.h>\n#include <unistd.h>\nint main() { usleep(99); puts("hello"); }\n'


@pytest.mark.parametrize("resets_options", [False, True])
def test_address_sanitizer(tmp_path, resets_options):
    own_defaults = 'const char *__asan_default_options() { return "detect_leaks=1"; }'
    text = HELLO + ("" if resets_options else own_defaults)
    program = compile_text(tmp_path, "sanitized", text, "-fsanitize=address")
    prefix = ("env", "ASAN_OPTIONS=detect_leaks=1") if resets_options else ()
    assert named(behaves_as_unprofiled(tmp_path, *prefix, program), "usleep")


def test_thread_sanitizer_still_sees_condition_variables(tmp_path):
    text = """#include <pthread.h>
        #include <stdio.h>
        pthread_mutex_t m; pthread_cond_t c; int ready;
        void *wake(void *p) {
            pthread_mutex_lock(&m); ready = 1; pthread_cond_signal(&c); pthread_mutex_unlock(&m);
            return p;
        }
        int main() {
            pthread_t t; pthread_mutex_lock(&m); pthread_create(&t, 0, wake, 0);
            while (!ready) pthread_cond_wait(&c, &m);
            pthread_mutex_unlock(&m); pthread_join(t, 0); puts("no race");
        }"""
    command = ("setarch", "-R", compile_text(tmp_path, "racing", text, "-fsanitize=thread"))
    if run(*command, status=None).returncode:
        pytest.skip("ThreadSanitizer does not run here")
    behaves_as_unprofiled(tmp_path, *command)


def test_library_that_has_its_own_use_for_libcs_names(tmp_path):
    text = """int pause; double wait(double time) { return time / 2; }
        int connect(int a, int b, int c, int d, int e, int f, int g) { return pause = g; }"""
    library = compile_text(tmp_path, "own.so", text, "-shared", "-fPIC")
    text = """int printf(const char *, ...), connect(int, ...); double wait(double);
        int main() { printf("%g %d\\n", wait(3), connect(1, 2, 3, 4, 5, 6, 7)); }"""
    program = compile_text(tmp_path, "user", text, "-xnone", library)
    assert record(tmp_path, *EVERY_CALL, program).result.stdout == "1.5 7\n"


def test_static_binary(tmp_path):
    program = compile_text(tmp_path, "static", HELLO, "-static")
    assert behaves_as_unprofiled(tmp_path, program).os_calls == []


@pytest.mark.skipif(not os.path.exists("/lib32/libc.so.6"), reason="needs libc6-i386")
def test_32_bit_child(tmp_path):
    if run("/lib32/libc.so.6", status=None).returncode:
        pytest.skip("this kernel runs no 32-bit programs")
    behaves_as_unprofiled(tmp_path, "/lib32/libc.so.6")


def test_users_own_preload_still_sees_the_calls(tmp_path):
    text = '#include <stdio.h>\nint usleep(unsigned time) { return printf("own %u\\n", time); }'
    own = compile_text(tmp_path, "own.so", text, "-shared", "-fPIC")
    program = compile_text(tmp_path, "hello", HELLO)
    report = record(tmp_path, *EVERY_CALL, "-e", f"LD_PRELOAD={own}", program)
    assert report.result.stdout == "own 99\nhello\n" and named(report, "usleep")[0]["result"] == 7


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the versions are x86-64's")
def test_shims_need_no_newer_libc_and_run_without_the_recorder(tmp_path):
    for shim in SHIM, SHIM.with_name("libwarpline-mpi.so"):
        needed = run("nm", "-D", "--undefined-only", shim).stdout.split()
        assert "free" in " ".join(needed)
        assert all(int(word.split(".")[1]) <= 17 for word in needed if "@" in word)
    report = record(tmp_path, "env", "WARPLINE_SHIM_RECORDER=/gone", "echo", "hi")
    assert report.result.stdout == "hi\n"


def test_shim_has_every_function_under_the_version_that_new_programs_ask_for():
    def symbols(library):
        return run("nm", "-D", "--defined-only", "-j", library).stdout.split()

    own = {symbol for symbol in symbols(SHIM) if "@" in symbol}
    names = {symbol.split("@")[0] for symbol in own}
    libc = run("cc", "-print-file-name=libc.so.6").stdout.strip()
    newest = {symbol.replace("@@", "@") for symbol in symbols(libc) if "@@" in symbol}
    wanted = {symbol for symbol in newest if symbol.split("@")[0] in names}
    assert len(wanted) > 80 and wanted <= own


def test_folder_with_a_space_is_named_and_the_job_runs(tmp_path):
    home = tmp_path / "my tools"
    shutil.copytree(SHIM.parent, home / "lib" / "warpline", symlinks=True)
    (home / "bin").mkdir()
    moved = shutil.copy(WARPLINE, home / "bin")
    result = run(moved, "profile", "-o", tmp_path / "spaced", "echo", "hi")
    assert result.stdout == "hi\n" and "ld.so" not in result.stderr
    assert "LD_PRELOAD cannot hold the space" in result.stderr
