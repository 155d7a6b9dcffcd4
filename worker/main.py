"""A worker process: one job at a time, woken by Celery or by its own poll, with the sweeper beside it."""

import logging
import os
import signal
import socket
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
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
_POLL_SECONDS = 0.04
# With a broker, polling only finds the jobs whose messages were lost.
_POLL_SECONDS_WITH_BROKER = 1.0
# After a task on a thread, Celery asks Redis for the next only at its own next tick, up to a second later.
_DEAF_SECONDS = 1.5
_RETRY_SECONDS = 1.0
_HEALTH_SECONDS = 1.0


def run(settings: Settings, queues: Sequence[str] = QUEUES, name: str | None = None) -> NoReturn:
    """Work until SIGTERM or SIGINT, then hand the running job back and end the process."""
    logs.configure(settings.log_level, settings.log_format)
    db = Database(settings)
    require_current(db)
    with closing(JobQueue(settings)) as queue:
        queue.require_supported()
    runner = Runner(db, name or f"{socket.gethostname()}:{os.getpid()}", queues)
    signals: list[int] = []
    for number in (signal.SIGTERM, signal.SIGINT):
        # A handler that took a lock could interrupt the holder of that lock.
        signal.signal(number, lambda received, _: signals.append(received))

    _warm_up(runner, queues)

    def repeat(name: str, seconds: float, action: Callable[[], None]) -> threading.Thread:
        return _start(name, partial(_repeat, runner, seconds, action))

    logger.info("worker ready", extra={"queues": ",".join(queues)})
    polling = _BrokerPolling(runner)
    poller = repeat("poll", _POLL_SECONDS, polling.poll if settings.broker_url else runner.work)
    if settings.broker_url:
        # Celery outlasts an outage by itself, but gives up on other errors of the broker.
        repeat("broker", 5 * _RETRY_SECONDS, partial(_consume, polling, settings.broker_url, queues))
    pause = min(1.0, settings.lease_seconds / 4)
    repeat("leases", pause, partial(_reclaim_expired, db))
    repeat("garbage", 2 * pause, partial(sweeping.clear_garbage, db))
    repeat("reserve", 2 * pause, db.keep_reserve)
    repeat("stalls", 2 * pause, db.end_stalled_writer)
    repeat("expiry", min(600.0, settings.retention_seconds / 2), partial(sweeping.clear_expired, db))
    if settings.worker_health_file:
        repeat("health", _HEALTH_SECONDS, partial(_report_health, runner, settings.worker_health_file))

    while poller.is_alive() and not signals:
        poller.join(0.1)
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


class _BrokerPolling:
    """Polls seldom, except while Celery may not be listening."""

    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self._due = self._deaf_until = 0.0

    def poll(self) -> None:
        if (now := time.monotonic()) >= self._due or now < self._deaf_until:
            self._due = now + _POLL_SECONDS_WITH_BROKER
            self._runner.work()

    def on_message(self) -> None:
        try:
            self._runner.work()
        finally:
            self._deaf_until = time.monotonic() + _DEAF_SECONDS


def _consume(polling: _BrokerPolling, broker_url: str, queues: Sequence[str]) -> None:
    celery = create_celery(broker_url)

    def run_job(_job_id: str) -> None:
        """The database has the last word, so the messages of deleted jobs hold up no other."""
        with suppress(*UNAVAILABLE):  # the poll reports it
            polling.on_message()

    celery.task(run_job, name=TASK, shared=False)
    celery.set_current()
    celery.set_default()
    # Under prefork a task would never see SIGTERM. Workers have no need to hear of each other.
    celery.WorkController(
        pool_cls="threads",
        concurrency=1,
        queues=list(queues),
        without_mingle=True,
        without_gossip=True,
        without_heartbeat=True,
        ready_callback=lambda _: logger.info("listening to the broker"),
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


def _reclaim_expired(db: Database) -> None:
    for job_id in leases.reclaim_expired(db):
        logger.warning("took back a job whose lease had run out", extra={"job_id": job_id})


def _report_health(runner: Runner, file: Path) -> None:
    if runner.was_able_within(2 * _POLL_SECONDS_WITH_BROKER) and runner.db.obstacle() is None:
        file.touch()


def _repeat(runner: Runner, seconds: float, action: Callable[[], None]) -> None:
    name = threading.current_thread().name
    while True:
        pause = max(seconds, _RETRY_SECONDS)
        try:
            action()
            pause = seconds
        except UNAVAILABLE as error:
            logger.warning("the database failed in the %s thread: %s", name, first_line(error))
        except Exception:
            logger.exception("the %s thread failed", name)
        if runner.shutdown.wait(pause):
            return
