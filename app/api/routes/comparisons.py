"""Several settings fitted side by side."""

from typing import Annotated, Any

from fastapi import Path, Query, Request, Response
from starlette.concurrency import run_in_threadpool

from app.api.encoding import json_response, moment, page_response
from app.api.routing import new_router
from app.api.schemas import queries
from app.api.schemas.bodies import NewComparison, Reference
from app.api.schemas.common import Page
from app.api.schemas.resources import ComparedModel, Comparison, Scores
from app.api.service import service_of
from app.api.starting import IdempotencyKey, idempotency, start, started_responses
from app.store import comparisons, jobs, models

router = new_router("/v1/comparisons", "comparisons")

ComparisonReference = Annotated[
    Reference, Path(description="The comparison's id or name.", examples=["kinds"])
]


def describe(comparison: comparisons.Comparison) -> dict[str, Any]:
    last_job = comparison.models[-1].job_id if comparison.models else None
    return {
        "id": comparison.id,
        "name": comparison.name,
        "status": comparison.status,
        "corpus_id": comparison.corpus_id,
        "corpus_version": comparison.corpus_version,
        "created_at": moment(comparison.created_at),
        "job_id": next(iter(_unfinished_jobs(comparison)), last_job),
        "items": [_row(stored) for stored in comparison.models],
    }


def _row(stored: models.StoredModel) -> dict[str, Any]:
    scores = stored.summary.get("scores", {})
    return {
        "model_id": stored.id,
        "job_id": stored.job_id,
        "status": stored.status,
        "error": stored.error,
        "kind": stored.settings["kind"],
        "n_topics": stored.summary.get("n_fitted_topics")
        or stored.summary.get("n_topics", stored.settings["n_topics"]),
        **{name: scores.get(name) for name in Scores.model_fields},
        "settings": stored.settings,
    }


def _unfinished_jobs(comparison: comparisons.Comparison) -> list[str]:
    return [fit.job_id for fit in comparison.models if fit.job_id and fit.status in jobs.UNFINISHED]


@router.post("", status_code=202, responses=started_responses(Comparison))
async def compare_settings(
    request: Request,
    body: NewComparison,
    query: Annotated[queries.Waiting, Query()],
    key: IdempotencyKey = None,
) -> Response:
    """Fit each of `settings` as a job of its own, on one split and one vocabulary.

    curl 'localhost:8000/v1/comparisons?wait=600' -d '{"corpus_id": "speeches", "name": "kinds",
      "settings": [{"kind": "nptot"}, {"kind": "tot", "n_topics": 30}]}'
    """
    db = service_of(request).db
    once = idempotency(request, key, body.model_dump(mode="json"))
    return await start(
        request,
        "comparisons",
        lambda: comparisons.create_comparison(db, body.corpus_id, body.name, body.settings, once),
        lambda submission: describe(comparisons.get_comparison(db, submission.resource_id)),
        query.wait,
    )


@router.get("", response_model=Page[Comparison])
def list_comparisons(request: Request, query: Annotated[queries.Paged, Query()]) -> Response:
    """Newest first.

    curl localhost:8000/v1/comparisons
    """
    page = comparisons.list_comparisons(service_of(request).db, query.limit, query.cursor)
    return page_response(request, query, Comparison, [describe(each) for each in page.items], page.next)


@router.get("/{id}", response_model=Comparison)
async def get_comparison(
    request: Request, id: ComparisonReference, query: Annotated[queries.ComparisonQuery, Query()]
) -> Response:
    """The fits' scores side by side, in the order they were asked for.

    curl 'localhost:8000/v1/comparisons/kinds?format=csv'
    """
    service = service_of(request)
    comparison = await run_in_threadpool(comparisons.get_comparison, service.db, id)
    if query.wait and (unfinished := _unfinished_jobs(comparison)):
        await service.watcher.wait(request, unfinished, query.wait)
        comparison = await run_in_threadpool(comparisons.get_comparison, service.db, comparison.id)
    described = describe(comparison)
    if query.format == "csv":
        return page_response(request, query, ComparedModel, described["items"], None)
    return json_response(described)


@router.delete("/{id}", status_code=204)
def delete_comparison(request: Request, id: ComparisonReference) -> None:
    """Deletes its models too. If several comparisons have the name, the answer is a 409 that lists their ids.

    curl -X DELETE localhost:8000/v1/comparisons/kinds
    """
    comparisons.delete_comparison(service_of(request).db, id)
