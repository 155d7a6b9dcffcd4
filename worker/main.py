"""A worker process: Celery for one job at a time, with the sweeper beside it."""

import logging
import os
import signal
import socket
import threading
from collections.abc import Callable, Sequence
from functools import partial
from typing import NoReturn

from app import logs
from app.queue import TASK, JobQueue, create_celery
from app.settings import Settings
from app.store import leases, sweeping
from app.store.database import Database
from app.store.errors import UNAVAILABLE
from app.store.migrate import require_current
from app.store.submissions import QUEUES
from nptot_core.corpus import Corpus
from worker.attempt import first_line
from worker.runner import Runner, task_of

logger = logging.getLogger("nptot.worker")

STOP_SECONDS = 20.0


def run(settings: Settings, queues: Sequence[str] = QUEUES, name: str | None = None) -> NoReturn:
    """Work until SIGTERM or SIGINT, then hand the running job back and end the process."""
    logs.configure(settings.log_level, settings.log_format)
    db = Database(settings)
    require_current(db)
    runner = Runner(db, JobQueue(settings), name or f"{socket.gethostname()}:{os.getpid()}")
    signals: list[int] = []
    for number in (signal.SIGTERM, signal.SIGINT):
        # A handler that took a lock could interrupt the holder of that lock.
        signal.signal(number, lambda received, _: signals.append(received))

    _warm_up(runner, queues)
    consumer = _start("consumer", partial(_consume, runner, queues))
    pause = min(1.0, settings.lease_seconds / 4)
    _start("leases", partial(_repeat, runner, pause, partial(_sweep_leases, runner, queues)))
    _start("garbage", partial(_repeat, runner, 2 * pause, partial(sweeping.clear_garbage, db)))
    _start("stalls", partial(_repeat, runner, 2 * pause, db.end_stalled_writer))
    expiry_pause = min(600.0, settings.retention_seconds / 2)
    _start("expiry", partial(_repeat, runner, expiry_pause, partial(sweeping.clear_expired, db)))

    while consumer.is_alive() and not signals:
        consumer.join(0.1)
    try:
        runner.stop(STOP_SECONDS)
        logger.info("worker stopped")
    finally:
        logging.shutdown()
        # Neither a compilation nor a silent broker may delay the exit, and nothing is left to save.
        os._exit(0 if signals else 1)


def _start(name: str, target: Callable[[], None]) -> threading.Thread:
    thread = threading.Thread(target=target, name=name, daemon=True)
    thread.start()
    return thread


def _consume(runner: Runner, queues: Sequence[str]) -> None:
    celery = create_celery(runner.db.settings)

    def run_job(job_id: str) -> None:
        runner.run(job_id)

    celery.task(run_job, name=TASK, shared=False)
    celery.set_current()
    celery.set_default()
    # Under prefork a task would never see SIGTERM. The embedded broker has no fanout for mingle or gossip.
    celery.WorkController(
        pool_cls="threads",
        concurrency=1,
        queues=list(queues),
        without_mingle=True,
        without_gossip=True,
        without_heartbeat=True,
        ready_callback=lambda _: logger.info("worker ready", extra={"queues": ",".join(queues)}),
    ).start()


def _warm_up(runner: Runner, queues: Sequence[str]) -> None:
    """Spare the first job the imports and month names, and compile the kernels in the background."""
    for queue in queues:
        task_of(queue)
    Corpus.from_records([{"text": "The first job of the day", "timestamp": "1 janvier 2000"}])
    if "fit" in queues:
        runner.compiling = _start("compiler", _compile)


def _compile() -> None:
    from nptot_core import fitting

    fitting.warm_up()
    logger.info("kernels ready")


def _sweep_leases(runner: Runner, queues: Sequence[str]) -> None:
    for job_id in leases.reclaim_expired(runner.db):
        logger.warning("took back a job whose lease had run out", extra={"job_id": job_id})
    # Only an idle worker can tell a lost message from one that is waiting its turn.
    if runner.is_idle:
        runner.publish_overdue(list(queues))
    if health_file := runner.db.settings.worker_health_file:
        health_file.touch()


def _repeat(runner: Runner, seconds: float, action: Callable[[], None]) -> None:
    while True:
        try:
            action()
        except UNAVAILABLE as error:
            logger.warning("cannot sweep: %s", first_line(error))
        except Exception:
            logger.exception("the sweep failed")
        if runner.shutdown.wait(seconds):
            return
