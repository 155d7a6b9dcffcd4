"""Health, readiness, metrics, and what the caller's key allows."""

from collections.abc import Iterator

from fastapi import Request, Response
from prometheus_client import generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4
from prometheus_client.registry import Collector

from app.api.encoding import json_response
from app.api.problems import ProblemError
from app.api.routing import new_router
from app.api.schemas.resources import Access, Health
from app.api.service import Service, service_of
from app.store import jobs, migrate
from app.store.errors import UNAVAILABLE, StartupError
from nptot_core import __version__

router = new_router("", "operation")


@router.get("/healthz", response_model=Health)
async def check_health() -> Response:
    """Whether the process is alive. It asks nothing of the database, and needs no key.

    curl localhost:8000/healthz
    """
    return json_response({"status": "ok", "version": __version__, "checks": {}})


@router.get("/readyz", response_model=Health)
def check_readiness(request: Request) -> Response:
    """503 unless the database answers, is migrated and can store more. It needs no key.

    While the broker is away the status is `degraded`: jobs still run, and start up to a second later.

        curl localhost:8000/readyz
    """
    service = service_of(request)
    try:
        migrate.require_current(service.db)
        obstacle = service.db.obstacle()
    except StartupError:
        # The cause may name the database's host, and this route is open to anyone.
        detail = "the database is not answering, or is not migrated: check it, and run `nptot migrate`"
        raise ProblemError(503, detail) from None
    if obstacle:
        raise ProblemError(503, f"the database can store nothing more, as {obstacle}")
    has_broker = service.queue.is_reachable()
    checks = {"database": "ok", "broker": "ok" if has_broker else "unreachable"}
    return json_response(
        {"status": "ok" if has_broker else "degraded", "version": __version__, "checks": checks}
    )


@router.get(
    "/metrics",
    response_class=Response,
    responses={200: {"content": {"text/plain": {"example": 'nptot_queue_length{queue="fit"} 2.0\n'}}}},
)
def get_metrics(request: Request) -> Response:
    """Prometheus metrics: this process's requests and caches, and the whole service's queue and jobs.

    curl localhost:8000/metrics
    """
    service = service_of(request)
    body = generate_latest(service.metrics.registry) + generate_latest(_State(service))
    return Response(body, media_type=CONTENT_TYPE_PLAIN_0_0_4)


@router.get("/v1/access", response_model=Access)
async def get_access(request: Request) -> Response:
    """Whether the caller may write. It is a 401 if a key is needed.

    curl -H "Authorization: Bearer $KEY" localhost:8000/v1/access
    """
    return json_response({"write": request.scope["may_write"]})


class _State(Collector):
    """Read at each scrape."""

    def __init__(self, service: Service) -> None:
        self._service = service

    def collect(self) -> Iterator[Metric]:
        service = self._service
        n_models, model_bytes = service.models.usage()
        yield GaugeMetricFamily("nptot_cached_models", "Models held in memory.", n_models)
        yield GaugeMetricFamily(
            "nptot_cache_bytes", "Cached models and answers.", model_bytes + service.answers.size
        )
        yield GaugeMetricFamily("nptot_waiting_clients", "Clients that wait or stream.", len(service.watcher))
        try:
            figures = jobs.figures(service.db)
        except UNAVAILABLE:
            figures = None
        yield GaugeMetricFamily("nptot_database_up", "Whether the database answered.", figures is not None)
        if figures is not None:
            yield from _job_metrics(figures)


def _job_metrics(figures: jobs.Figures) -> Iterator[Metric]:
    counts = GaugeMetricFamily("nptot_jobs", "Jobs on record.", labels=["kind", "status"])
    for kind_and_status, count in figures.jobs.items():
        counts.add_metric(kind_and_status, count)
    lengths = GaugeMetricFamily("nptot_queue_length", "Jobs waiting for a worker.", labels=["queue"])
    ages = GaugeMetricFamily("nptot_queue_oldest_seconds", "Age of the oldest waiting job.", labels=["queue"])
    for queue, length in figures.queued.items():
        lengths.add_metric([queue], length)
        ages.add_metric([queue], figures.oldest_queued_seconds[queue])
    yield from (counts, lengths, ages)
    yield GaugeMetricFamily(
        "nptot_tokens_per_second", "Speed of all running fits.", figures.tokens_per_second
    )
