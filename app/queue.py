"""The broker only wakes a worker. The database says which job is next, and idle workers also poll it."""

import logging
import os
from typing import TYPE_CHECKING, Any

from app.settings import Settings
from app.store.errors import StartupError
from app.store.submissions import Submission

if TYPE_CHECKING:
    from celery import Celery

TASK = "nptot.run_job"
# kombu sends ZRANGE with BYSCORE.
OLDEST_REDIS = (6, 2)
logger = logging.getLogger("nptot.queue")


def create_celery(broker_url: str) -> "Celery":
    # Imported only here, since a service without a broker has no use for it.
    from celery import Celery

    # Celery prefers variables such as CELERY_BROKER_URL, meant for another program, to what it is told.
    for name in [name for name in os.environ if name.startswith("CELERY_")]:
        del os.environ[name]
    celery = Celery("nptot", set_as_current=False, fixups=[])
    celery.conf.update(
        task_serializer="json",
        accept_content=["json"],
        task_ignore_result=True,
        # A busy worker leaves messages to idle ones. A prefetch limit would do that too, but it counts
        # unacknowledged messages, so one acknowledgement lost in an outage would use it up for good.
        worker_disable_prefetch=True,
        worker_prefetch_multiplier=0,
        worker_enable_remote_control=False,
        worker_hijack_root_logger=False,
        task_publish_retry=False,
        broker_url=broker_url,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        broker_channel_error_retry=True,
        broker_transport_options={
            "global_keyprefix": "nptot:",
            "socket_connect_timeout": 1,
            "socket_timeout": 5,
            "socket_keepalive": True,
            "max_retries": 0,
        },
    )
    return celery


class JobQueue:
    """Announces jobs that are already committed, if there is a broker. Thread-safe; calls block briefly."""

    def __init__(self, settings: Settings) -> None:
        self._celery = create_celery(settings.broker_url) if settings.broker_url else None

    def publish(self, submission: Submission) -> None:
        """Never raises: a job that is not announced only starts a little later."""
        if self._celery is None or submission.outcome != "created":
            return
        try:
            for job_id in submission.job_ids:
                self._celery.send_task(TASK, args=[job_id], queue=submission.queue, ignore_result=True)
        except Exception as error:
            logger.warning("the broker did not take a message, so workers will poll for its job: %s", error)

    def is_reachable(self) -> bool:
        try:
            self._server_facts()
        except Exception:
            return False
        return True

    def require_supported(self) -> None:
        """Refuse a Redis that is too old. One that is away may come back, and work goes on without it."""
        try:
            version = str(self._server_facts().get("redis_version", ""))
        except Exception as error:
            logger.warning("cannot use the broker (%s): check NPTOT_BROKER_URL", error)
            return
        if version and tuple(map(int, version.split(".")[:2])) < OLDEST_REDIS:
            oldest = ".".join(map(str, OLDEST_REDIS))
            raise StartupError(f"the broker is Redis {version}: upgrade it to {oldest} or newer")

    def _server_facts(self) -> dict[str, Any]:
        if self._celery is None:
            return {}
        from redis import ResponseError

        with self._celery.connection_for_write() as connection:
            client = connection.ensure_connection(max_retries=0).default_channel.client
            try:
                return dict(client.info("server"))
            except ResponseError:  # a server's access rules may withhold INFO
                return {}

    def close(self) -> None:
        if self._celery is not None:
            self._celery.close()
