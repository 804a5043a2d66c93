"""Jobs that misbehave. They live apart from the tests so that a worker need not load pytest."""

import os
import signal
import time
from pathlib import Path

from kernproof.engine.outcome import Undecided
from kernproof.errors import InputError


def huge_power(marker=None):
    """Holds the GIL, so no signal handler or thread can end it."""
    if marker:
        Path(f"{marker}.part").write_text(str(os.getpid()))
        os.rename(f"{marker}.part", marker)
    return 9**9**9


def count_then_hang():
    yield from (1, 2)
    time.sleep(600)


def doubt_then_hang(*_):
    yield Undecided("nothing yet", ("a start",))
    huge_power()


def die(*_):
    os.kill(os.getpid(), signal.SIGKILL)


def count_and_die_once(marker):
    yield 1
    if not os.path.exists(marker):
        Path(marker).touch()
        die()
    yield 2


def chatter(value):
    print("noise", flush=True)
    os.write(1, b"more noise")
    return value


def refuse():
    raise InputError("no", "x + ?", (4, 5))


def raise_unpicklable():
    class LocalError(Exception):
        pass

    raise LocalError("odd")


def nap(seconds):
    time.sleep(seconds)
    return os.getpid()


def hang(*_):
    huge_power()


def decide_badly(claim, seed):
    """Hangs on the formula 77, and kills its worker on the formula 88."""
    from kernproof.engine.schedule import decide

    {"77": hang, "88": die}.get(claim.text, int)()
    return decide(claim, seed)


def kill_this_dask_worker(item):
    return die() if item == "poison" else item
