"""Real Dask clusters, for tests and benchmarks."""

from distributed import LocalCluster


def local_cluster(workers):
    """Worker processes of one thread. All listen on free ports of 127.0.0.1, and none has a dashboard."""
    # With no address for the dashboard, the scheduler would still serve its metrics on the fixed port 8787.
    no_dashboard = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    return LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        scheduler_port=0,
        dashboard_address=None,
        scheduler_kwargs=no_dashboard,
    )
