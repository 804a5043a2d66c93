"""Connects to a running Dask cluster, and says plainly when it cannot."""

from __future__ import annotations

import asyncio
import logging
import time
from collections.abc import Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from typing import Any

from kernproof.errors import InputError

CONNECT_SECONDS = 5.0  # twice this, and the imports, stay under the 15 s that we promise
WORKER_SECONDS = 6.0  # for the first worker to join
RESTART_SECONDS = 60.0  # for a cluster that lost every worker to get one back
POLL_SECONDS = 1.0


@contextmanager
def connect(address: str) -> Iterator[Any]:
    """A `distributed.Client`. A cluster that is absent, empty or lost is an InputError."""
    try:
        import distributed
    except ImportError as error:
        raise InputError('a cluster needs Dask: pip install "kernproof[dask]"') from error
    if not address.strip():  # Dask would start a cluster of its own
        raise InputError("the scheduler's address is empty: it looks like tcp://host:8786")
    with _without_dask_logs("distributed"):
        try:
            _require_answer(address)
            client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except OSError as error:
            raise InputError(f"no Dask scheduler answers at {address}") from error
        except (ValueError, TypeError, AssertionError, RuntimeError) as error:
            message = f"cannot reach a scheduler at {address}: {error}"
            raise InputError(message, suggestion="an address looks like tcp://host:8786") from error
        try:
            _require_workers(client, address)
            yield client
        except (CancelledError, distributed.comm.CommClosedError) as error:
            raise _lost(address) from error
        except Exception as error:
            if client.status == "running" or isinstance(error, InputError):
                raise
            raise _lost(address) from error
        finally:
            with suppress(OSError):
                client.close(timeout=POLL_SECONDS)


def _require_answer(address: str) -> None:
    """Dask's own timeout ends at the TCP connection: it waits for ever on a silent listener."""
    from distributed import Security
    from distributed.comm import connect as open_comm

    async def greet() -> None:
        arguments = Security().get_connection_args("client")
        comm = await asyncio.wait_for(open_comm(address, **arguments), CONNECT_SECONDS)
        comm.abort()

    with ThreadPoolExecutor(1) as thread:  # a notebook's own thread already runs a loop
        thread.submit(asyncio.run, greet()).result()


def result_of(client: Any, future: Any) -> Any:
    """`future.result()`, which would wait for ever on a cluster that is frozen or empty."""
    staffed = time.monotonic()
    while True:
        with suppress(TimeoutError):
            future.exception(timeout=POLL_SECONDS)
        if future.done():
            return future.result()
        if count_threads(client):
            staffed = time.monotonic()
        elif time.monotonic() - staffed > RESTART_SECONDS:
            raise InputError("the cluster has lost all of its workers")


def count_threads(client: Any) -> int:
    if client.scheduler is None:
        raise CancelledError
    try:
        return int(sum(client.nthreads(callback_timeout=2 * CONNECT_SECONDS).values()))
    except OSError as error:
        raise CancelledError from error


def _require_workers(client: Any, address: str) -> None:
    try:
        client.wait_for_workers(1, timeout=WORKER_SECONDS)
    except TimeoutError as error:
        advice = f"start one with: dask worker {address}"
        raise InputError(f"the scheduler at {address} has no workers", suggestion=advice) from error
    with suppress(TimeoutError):  # a worker that is too busy to answer is no fault
        # A lambda travels by value, so a worker can run it without kernproof.
        answers = client.run(
            lambda: bool(find_spec("kernproof")),
            on_error="ignore",
            callback_timeout=CONNECT_SECONDS,
        )
        if lacking := [name for name, found in answers.items() if not found]:
            raise InputError(f"kernproof is not installed on the worker at {lacking[0]}")


def _lost(address: str) -> InputError:
    return InputError(f"the scheduler at {address} stopped answering")


@contextmanager
def _without_dask_logs(name: str) -> Iterator[None]:
    """Dask logs a traceback for each failure that we report in a sentence."""
    logger = logging.getLogger(name)
    children = [logger, logging.getLogger(f"{name}.client")]
    levels = [each.level for each in children]
    for each in children:
        each.setLevel(logging.CRITICAL + 1)
    try:
        yield
    finally:
        for each, level in zip(children, levels, strict=True):
            each.setLevel(level)
