import subprocess
import sys

TESTS = """
from kernproof.testing import assert_valid_kernel, defaults

def linear(x, z):
    return x * z

def opaque(x, z):
    return 1.0 if x == z else 0.0

def test_both():
    assert (defaults.STACK[-1].seed, defaults.STACK[-1].effort) == (7, 0.05)
    assert_valid_kernel(linear, "R", timeout=60)
    assert_valid_kernel(linear, "R", timeout=60)  # counted once
    assert_valid_kernel(opaque, "R", timeout=60)
"""

UNUSED = """
import sys

def test_nothing_heavy(pytestconfig):
    assert pytestconfig.pluginmanager.has_plugin("kernproof")
    assert not {"numpy", "kernproof.api", "kernproof.claim"} & set(sys.modules)
"""


def run_pytest(folder, source, *options):
    (folder / "test_it.py").write_text(source)
    command = [sys.executable, "-m", "pytest", "-p", "no:jaxtyping", "-p", "no:zarr", *options]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


def test_options_and_summary(tmp_path):
    result = run_pytest(tmp_path, TESTS, "--kernproof-seed=7", "--kernproof-effort=0.05")
    assert result.returncode == 0, result.stdout
    assert "proved       linear on R  (test_it.py::test_both)" in result.stdout
    assert "only fuzzed  opaque on R" in result.stdout
    assert "1 proved, 1 only fuzzed, 0 refuted (seed 7, effort 0.05)" in result.stdout


def test_it_is_loaded_by_its_entry_point_and_costs_nothing(tmp_path):
    result = run_pytest(tmp_path, UNUSED)
    assert result.returncode == 0, result.stdout
    assert "only fuzzed" not in result.stdout
