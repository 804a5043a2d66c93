import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from kernproof.engine import worker
from kernproof.errors import InputError
from tests.engine import jobs

ROOT = Path(__file__).parents[2]
LONG = 60
linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc, and needs its limits")


def eventually(condition):
    deadline = time.monotonic() + LONG / 2
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def is_gone(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] == "Z"
    except OSError:
        return True


def test_one_worker_serves_job_after_job():
    first = worker.run(os.getpid, timeout=LONG)
    assert first != os.getpid()
    assert worker.run(os.getpid, timeout=LONG) == first


def test_without_a_timeout_the_job_runs_in_the_caller():
    assert worker.run(os.getpid, timeout=None) == os.getpid()


def test_large_messages_and_printing_do_not_disturb_the_pipe():
    text = "k" * 3_000_000
    assert worker.run(jobs.chatter, text, timeout=float("inf")) == text


def test_a_job_that_holds_the_gil_is_killed_even_off_the_main_thread():
    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(worker.run, jobs.huge_power, timeout=0.1)
        with pytest.raises(worker.GaveUpError, match=r"time limit of 0\.1 s"):
            future.result(LONG)
    assert worker.run(abs, -1, timeout=LONG) == 1


def test_what_was_yielded_survives_the_deadline():
    worker.run(jobs.nap, 0, timeout=LONG)
    seen = []
    with pytest.raises(worker.GaveUpError):
        seen.extend(worker.stream(jobs.count_then_hang, timeout=1))
    assert seen == [1, 2]


def test_a_stream_that_is_abandoned_leaves_no_stale_reply():
    items = worker.stream(jobs.count_then_hang, timeout=LONG)
    assert next(items) == 1
    items.close()
    assert worker.run(abs, -7, timeout=LONG) == 7


def test_errors_come_back_whole():
    with pytest.raises(InputError) as caught:
        worker.run(jobs.refuse, timeout=LONG)
    assert str(caught.value) == "no\n  x + ?\n      ^"
    with pytest.raises(RuntimeError, match="LocalError: odd"):
        worker.run(jobs.raise_unpicklable, timeout=LONG)


def test_a_death_is_reported_and_a_repeatable_job_gets_a_second_worker(tmp_path):
    with pytest.raises(worker.WorkerDiedError):
        worker.run(jobs.die, timeout=LONG)
    assert list(
        worker.stream_with_retry(jobs.count_and_die_once, tmp_path / "died", timeout=LONG)
    ) == [1, 2]


@linux
def test_a_worker_that_died_while_idle_is_replaced():
    pid = worker.run(os.getpid, timeout=LONG)
    os.kill(pid, signal.SIGKILL)
    eventually(lambda: is_gone(pid))
    assert worker.run(os.getpid, timeout=LONG) != pid


@linux
def test_memory_is_bounded():
    with pytest.raises(worker.GaveUpError, match="memory"):
        worker.run(bytearray, 3 * 2**30, timeout=LONG)


def test_threads_do_not_wait_for_each_other():
    with ThreadPoolExecutor(3) as pool:
        pids = set(pool.map(lambda _: worker.run(jobs.nap, 0.5, timeout=LONG), range(3)))
    assert len(pids) == 3


def script(code, *arguments, **options):
    start = "import os, sys; from kernproof.engine.worker import run; from tests.engine import jobs"
    command = [sys.executable, "-W", "error", "-c", f"{start}\n{code}", *map(str, arguments)]
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    return subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, **options)


@linux
def test_a_forked_child_gets_its_own_worker_and_leaves_the_parents_alone():
    code = """
mine = run(os.getpid, timeout=60)
import warnings; warnings.filterwarnings("ignore", ".*multi-threaded")
if os.fork() == 0:
    sys.exit(run(os.getpid, timeout=60) == mine)
assert os.wait()[1] == 0
assert run(os.getpid, timeout=60) == mine
"""
    with script(code) as process:
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_files_in_the_working_directory_do_not_shadow_the_workers_modules(tmp_path):
    (tmp_path / "colorsys.py").write_text("raise SystemExit")
    code = """
from importlib.util import find_spec
assert sys.argv[1] not in run(find_spec, "colorsys", timeout=60).origin
"""
    with script(code, tmp_path, cwd=tmp_path) as process:
        assert (process.stderr.read(), process.wait()) == (b"", 0)


@linux
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_no_worker_outlives_its_parent(tmp_path, number):
    marker = tmp_path / "pid"
    code = """
import signal; signal.signal(signal.SIGINT, signal.default_int_handler)
run(jobs.huge_power, sys.argv[1], timeout=600)
"""
    with script(code, marker) as process:
        eventually(marker.exists)
        process.send_signal(number)
        process.wait(LONG)
    eventually(lambda: is_gone(marker.read_text()))
