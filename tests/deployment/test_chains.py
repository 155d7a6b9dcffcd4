"""Chains over real workers, on PostgreSQL and Redis. Each case must end in the library's own result."""

from app.store import jobs
from tests.support.processes import wait_until
from tests.support.rows import job_row, set_all


def chain_rows(cluster, fit):
    listed = jobs.list_jobs(cluster.db, 10, parent_id=fit.job_id).items
    return [job_row(cluster.db, job.id) for job in reversed(listed)]


def test_chains_spread_over_workers_and_outlive_the_worker_of_their_fit(cluster, redis_server):
    fit = cluster.fit(chains=3)
    first = cluster.trapped("fit", "hold")
    first.wait_for_log("trap sprung")
    with redis_server.client() as redis:
        assert redis.info("commandstats")["cmdstat_lpush"]["calls"] == 3

    second = cluster.worker()
    wait_until(lambda: cluster.job(fit).progress["n_chains_done"] == 2, "the second worker's chains")
    assert cluster.job(fit).status == "running"
    assert 2 / 3 < cluster.job(fit).progress["fraction"] < 1
    first.kill()
    set_all(cluster.db, "jobs", lease_until=1)

    assert cluster.assert_one_undisturbed_result(fit).attempts == 2
    for row in chain_rows(cluster, fit):
        assert (row.attempts, row.worker.rpartition(":")[2]) == (1, str(second.pid))


def test_a_lone_worker_that_is_stopped_and_then_killed_in_a_further_chain_loses_only_a_step(cluster):
    fit = cluster.fit(chains=3)
    stopped = cluster.trapped("chain", "hold")
    stopped.wait_for_log("trap sprung")
    assert stopped.stop() == 0
    rows = [cluster.job(fit), *chain_rows(cluster, fit)]
    assert [(row.status, row.crashes) for row in rows] == [("queued", 0)] * 3
    assert rows[0].checkpoint_sweep == 60 > rows[1].checkpoint_sweep >= 20

    cluster.kill_at("chain")
    heir = cluster.worker()
    assert cluster.assert_one_undisturbed_result(fit).crashes == 1
    assert [(row.attempts, row.crashes) for row in chain_rows(cluster, fit)] == [(3, 1), (1, 0)]
    assert heir.log.count("resumed from a checkpoint") == 2
