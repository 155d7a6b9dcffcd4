"""The broker only rings a bell: a message holds a job's id, and the database holds the truth about it."""

import logging
from collections.abc import Iterable
from typing import Any

from celery import Celery

from app.settings import Settings
from app.store.database import make_data_dir
from app.store.submissions import Submission

TASK = "nptot.run_job"
logger = logging.getLogger("nptot.queue")


def create_celery(settings: Settings) -> Celery:
    celery = Celery("nptot", set_as_current=False, fixups=[])
    celery.conf.update(
        task_serializer="json",
        accept_content=["json"],
        task_ignore_result=True,
        # With early acks, a short job waits behind a long one while another worker is idle.
        task_acks_late=True,
        worker_prefetch_multiplier=1,
        worker_enable_remote_control=False,
        worker_hijack_root_logger=False,
        task_publish_retry=False,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        broker_channel_error_retry=True,
        worker_cancel_long_running_tasks_on_connection_loss=False,
        **_broker(settings),
    )
    return celery


def _broker(settings: Settings) -> dict[str, Any]:
    if settings.broker_url is None:
        # Left to kombu, this import would race with the queries of other threads, which look for the ORM.
        from app.store.broker import Transport

        make_data_dir(settings)
        return {
            "broker_url": "memory://",  # only a placeholder for the transport named next
            "broker_transport": f"{Transport.__module__}:{Transport.__name__}",
            "broker_transport_options": {"path": str(settings.broker_file)},
        }
    return {
        "broker_url": settings.broker_url,
        "broker_transport_options": {
            "global_keyprefix": "nptot:",
            "socket_connect_timeout": 1,
            "socket_timeout": 5,
            "socket_keepalive": True,
            "max_retries": 0,
        },
    }


class JobQueue:
    """Publishes jobs that are already committed. Thread-safe; its calls block briefly."""

    def __init__(self, settings: Settings) -> None:
        self.celery = create_celery(settings)

    def publish(self, submission: Submission) -> None:
        if submission.outcome == "created":
            self.ring(submission.queue, submission.job_ids)

    def ring(self, queue: str, job_ids: Iterable[str]) -> bool:
        """Never raises: the sweeper publishes again what the broker did not take."""
        try:
            for job_id in job_ids:
                self.celery.send_task(TASK, args=[job_id], queue=queue, ignore_result=True)
        except Exception as error:
            logger.warning("the broker did not take a job, which will be published again: %s", error)
            return False
        return True

    def is_reachable(self) -> bool:
        try:
            with self.celery.connection_for_write() as connection:
                connection.ensure_connection(max_retries=0)
        except Exception:
            return False
        return True

    def close(self) -> None:
        self.celery.close()
