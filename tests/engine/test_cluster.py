import sys

import pytest

from kernproof.engine import cluster, parallel
from kernproof.errors import InputError
from tests.engine import jobs

distributed = pytest.importorskip("distributed")
LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}


def test_results_keep_their_order_across_windows(scheduler, monkeypatch):
    monkeypatch.setattr(parallel, "WINDOW", 8)
    with cluster.connect(scheduler) as client:
        assert list(parallel.on_cluster(abs, range(0, -205, -1), client, str)) == [*range(205)]


def test_an_item_that_kills_its_workers_costs_that_item_alone(loopback_cluster, monkeypatch):
    monkeypatch.setattr(loopback_cluster.scheduler, "allowed_failures", 0)
    monkeypatch.setattr(parallel, "TASKS_PER_THREAD", 1)
    with cluster.connect(loopback_cluster.scheduler_address) as client:
        items = ["a", "poison", "b", "c"]
        results = parallel.on_cluster(jobs.kill_this_dask_worker, items, client, str.upper)
        assert list(results) == ["a", "POISON", "b", "c"]


def test_a_scheduler_without_workers(monkeypatch):
    monkeypatch.setattr(cluster, "WORKER_SECONDS", 0.1)
    with (
        distributed.LocalCluster(n_workers=0, **LOOPBACK) as empty,
        pytest.raises(InputError, match="has no workers"),
        cluster.connect(empty.scheduler_address),
    ):
        pass


def test_a_scheduler_that_is_lost_half_way(monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 1)
    options = {"n_workers": 1, "processes": False, "protocol": "tcp://", **LOOPBACK}
    with (
        distributed.LocalCluster(**options) as doomed,
        pytest.raises(InputError, match="stopped answering"),
        cluster.connect(doomed.scheduler_address) as client,
    ):
        future = client.submit(abs, -1, resources={"never": 1})
        doomed.close()
        cluster.result_of(client, future)


@pytest.mark.parametrize("address", ["", "nonsense://127.0.0.1:1", "tcp://127.0.0.1:port"])
def test_a_bad_address(address):
    with pytest.raises(InputError, match="tcp://host:8786"), cluster.connect(address):
        pass


def test_without_dask(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with (
        pytest.raises(InputError, match=r"kernproof\[dask\]"),
        cluster.connect("tcp://127.0.0.1:1"),
    ):
        pass
