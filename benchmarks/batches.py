"""Two workers against one, on 1,000 claims: on this machine, and on a Dask cluster."""

from __future__ import annotations

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from itertools import cycle
from pathlib import Path

from benchmarks.measure import Row, seconds
from tests.corpus import read_claims

CLAIMS = 1000
ROUNDS = 3  # single runs differ by a tenth


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "claims.jsonl"
        # Each is scaled by a number of its own, so that no two are the same claim.
        core = cycle(record for record in read_claims("claims") if record["tier"] == "core")
        claims = [
            record | {"formula": f"{scale}*({record['formula']})"}
            for scale, record in zip(range(2, CLAIMS + 2), core, strict=False)
        ]
        path.write_text("\n".join(map(json.dumps, claims)))
        yield compare("--jobs", lambda workers: run(path, "--jobs", str(workers)))
        yield compare("--scheduler", lambda workers: on_cluster(path, workers))


def run(path: Path, *options: str) -> tuple[float, bytes]:
    command = [sys.executable, "-m", "kernproof", "check", "--batch", str(path), "--json", *options]
    start = time.perf_counter()
    output = subprocess.run(command, capture_output=True).stdout
    assert output.count(b"\n") == CLAIMS
    return time.perf_counter() - start, output


def on_cluster(path: Path, workers: int) -> tuple[float, bytes]:
    from distributed import LocalCluster

    place = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=workers, threads_per_worker=1, **place) as cluster:
        return run(path, "--scheduler", cluster.scheduler_address)


def compare(option: str, run_on: Callable[[int], tuple[float, bytes]]) -> Row:
    rounds = [(run_on(1), run_on(2)) for _ in range(ROUNDS)]
    (one, expected), (two, found) = map(min, zip(*rounds, strict=True))
    return Row(
        f"{CLAIMS:,} core claims, `check --batch {option}`",
        f"two workers {seconds(two)}",
        f"one worker {seconds(one)}",
        f"{one / two:.2f} times as fast, {'the same' if found == expected else 'DIFFERENT'} output",
    )
