"""The subsequence Gram matrix beside strkernels (C), and on one and two cores or workers."""

from __future__ import annotations

import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

import numba
import numpy as np

from benchmarks.measure import DATA, Row, best_time, seconds
from kernproof.kernels import Subsequence
from kernproof.kernels.strings.lanes import LANES
from kernproof.kernels.threads import one_thread
from kernproof.kernels.tiles import StringGram

ORDERS, DECAY = range(1, 6), 0.5
KERNEL = Subsequence(ORDERS, DECAY)
LARGEST_ERROR = 1e-12

MEMORY_SCRIPT = """
import numpy as np
from kernproof.kernels import Subsequence
def peak():
    return int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
k = Subsequence(range(1, 6))
s, t = ("".join(row) for row in np.random.default_rng(0).choice(list("ACGT"), (2, {length})))
k("warm", "up")
before = peak()
k(s, t)
print(peak() - before)
"""


def rows() -> Iterator[Row]:
    dna = ["".join(row) for row in np.random.default_rng(0).choice(list("ACGT"), (96, 200))]
    yield beside_strkernels("96 DNA strings of length 200", dna)
    if sys.platform == "linux":
        yield memory(20_000)
    if (DATA / "trec").exists():
        yield beside_strkernels("500 questions", questions("TREC_10.label"))
        train = questions("train_5500.label")
        yield on_threads(train)
        yield on_workers(train)


def questions(name: str) -> list[str]:
    lines = (DATA / "trec" / name).read_text("latin-1").splitlines()
    return [line.split(" ", 1)[1] for line in lines]


def beside_strkernels(name: str, strings: list[str]) -> Row:
    from strkernels import SubsequenceStringKernel
    from threadpoolctl import threadpool_limits

    peer = SubsequenceStringKernel(normalizer=None, maxlen=max(ORDERS), ssk_lambda=DECAY)
    array = np.array(strings)
    with one_thread(), threadpool_limits(1):
        error = np.abs(KERNEL.gram(strings) / peer(array, array) - 1).max()
        ours = best_time(lambda: KERNEL.gram(strings), repeats=10)
        theirs = best_time(lambda: peer(array, array), repeats=2)
    if not error <= LARGEST_ERROR:
        raise AssertionError(f"the two matrices differ by {error:.1e}")
    lengths = np.array([len(string) for string in strings])
    cells = (lengths.sum() ** 2 + lengths @ lengths) / 2 * len(ORDERS)
    return Row(
        f"Subsequence Gram matrix, orders 1 to 5, one thread: {name}",
        f"{seconds(ours)} ({cells / ours / 1e9:.0f} G cells/s, {LANES} lanes)",
        f"strkernels {seconds(theirs)}",
        f"{theirs / ours:.0f}x as fast, equal to {error:.0e}",
    )


def memory(length: int) -> Row:
    def megabytes(length: int) -> float:
        command = [sys.executable, "-c", MEMORY_SCRIPT.format(length=length)]
        return int(subprocess.run(command, capture_output=True, check=True).stdout) / 1000

    short, long = megabytes(length), megabytes(2 * length)
    return Row(
        f"Peak memory of the subsequence kernel, two strings of length {2 * length:,}",
        f"{long:.0f} MB",
        f"half the length {short:.0f} MB",
        f"{long / short:.1f}x",
    )


def on_threads(strings: list[str]) -> Row:
    cores = numba.get_num_threads()
    work = StringGram(KERNEL.gram, strings)
    one, every = (best_time(lambda n=n: work.compute(jobs=n), repeats=1) for n in (1, cores))
    return Row(
        f"`strings --jobs {cores}`, orders 1 to 5: {len(strings):,} questions",
        seconds(every),
        f"one thread {seconds(one)}",
        f"{one / every:.2f}x as fast",
    )


def on_workers(strings: list[str]) -> Row:
    work = StringGram(KERNEL.gram, strings)
    (one, alone), (two, shared) = (_on_cluster(work.compute, workers) for workers in (1, 2))
    if not np.array_equal(alone, shared):
        raise AssertionError("one worker and two gave different matrices")
    return Row(
        f"`strings --scheduler`, two workers, orders 1 to 5: {len(strings):,} questions",
        seconds(two),
        f"one worker {seconds(one)}",
        f"{one / two:.2f}x as fast, the same bits",
    )


def _on_cluster(compute: Callable[..., Any], workers: int) -> tuple[float, Any]:
    from distributed import Client, LocalCluster

    settings = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=workers, **settings) as cluster, Client(cluster) as client:
        client.run(lambda: KERNEL("warm", "up"))
        times = []
        for _ in range(2):
            start = time.perf_counter()
            matrix = compute(client=client)
            times.append(time.perf_counter() - start)
    return min(times), matrix
