"""From the shell, code that hangs or ends the process never reads as a verdict."""

import json
import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="the command does not fork")

KERNELS = """
import atexit, os, signal

def leaves(x, z):
    os._exit(0)

def negative(x, z):
    atexit.register(os._exit, 0)
    return -1.0

def hangs(x, z):
    return sum(range(10**15))  # in C, where neither a signal handler nor a thread runs

def killed(x, z):
    os.kill(os.getpid(), signal.SIGKILL)

__all__ = ["negative", "leaves"]
"""


@pytest.fixture
def shell(tmp_path):
    (tmp_path / "mine.py").write_text(KERNELS)
    (tmp_path / "points.csv").write_text("0.5\n1.5\n")

    def run(line, stdin=""):
        command = [sys.executable, "-m", "kernproof", *line.split()]
        done = subprocess.run(command, cwd=tmp_path, input=stdin, capture_output=True, text=True)
        return done.returncode, done.stdout, done.stderr

    return run


def test_the_time_limit_holds_for_code_that_hangs(shell):
    status, out, _ = shell("check - --timeout 0.1 --json", stdin="mine.py:hangs")
    assert (status, json.loads(out)["status"], "time limit" in out) == (3, "undecided", True)


def test_code_that_ends_the_process_is_an_error(shell):
    status, out, err = shell("check mine.py:leaves --timeout 100")
    assert (status, out, "exited with status 0" in err) == (2, "", True)


def test_a_kill_is_put_down_to_memory(shell):
    status, _, err = shell("gram --kernel mine.py:killed points.csv")
    assert (status, "memory" in err, "MiB" in err) == (2, True, True)


def test_an_audit_goes_on_and_its_status_is_its_own(shell):
    status, out, _ = shell("audit mine.py --dimensions 1 --timeout 100 --json")
    assert (status, json.loads(out)["counts"]) == (1, {"refuted": 1, "left out": 1})


def test_a_library_may_take_longer_than_the_limit_to_load(shell, tmp_path):
    (folder := tmp_path / "site-packages").mkdir()
    (folder / "heavy.py").write_text("import time\ntime.sleep(1.6)\n")
    source = "import sys\nsys.path.append('site-packages')\nimport heavy\n"
    (tmp_path / "user.py").write_text(source)
    status, _, err = shell("audit user.py --timeout 0.1")
    assert (status, "no kernel was found" in err) == (2, True)
