"""How a model's topics rose and fell."""

from typing import TYPE_CHECKING, Annotated

from fastapi import Query, Request, Response
from starlette.concurrency import run_in_threadpool

from app.api.answering import answer, answer_quickly
from app.api.routes.models import ModelReference
from app.api.routing import new_router
from app.api.schemas import answers, queries
from nptot_core.table import Table

if TYPE_CHECKING:
    from nptot_core.model import Model

router = new_router("/v1/models/{id}", "time")


@router.get("/popularity", response_model=answers.Popularity)
async def get_popularity(
    request: Request, id: ModelReference, query: Annotated[queries.PopularityQuery, Query()]
) -> Response:
    """Every topic's share at a time or over a period, largest first.

    curl 'localhost:8000/v1/models/speeches/popularity?at=1847'
    """

    def question(model: "Model") -> Table:
        return model.popularity(query.at, timezone=query.timezone, **query.design)

    # Any other estimator than the default one may have to be made first.
    if query.where or query.cluster_by or query.adjust_for or query.weight_by != "words":
        return await run_in_threadpool(answer, request, id, question, query.format)
    return await answer_quickly(request, id, question, query.format)


@router.get("/curves", response_model=answers.Curves)
def get_curves(
    request: Request, id: ModelReference, query: Annotated[queries.CurvesQuery, Query()]
) -> Response:
    """Flat rows in time order: every topic in every period, with intervals and the observed shares.

    curl 'localhost:8000/v1/models/speeches/curves?interval=decade&top=3'
    """
    return answer(
        request,
        id,
        lambda model: model.curves(
            query.start,
            query.end,
            interval=query.interval,
            timezone=query.timezone,
            topic_ids=query.topic_id or None,
            top=query.top,
            group_by=query.group_by,
            **query.design,
        ),
        query.format,
    )


@router.get("/trends", response_model=answers.Trends)
def get_trends(
    request: Request, id: ModelReference, query: Annotated[queries.TrendsQuery, Query()]
) -> Response:
    """Each topic's change between two windows, largest rise first, with false discoveries controlled.

    The window is the last tenth of the corpus unless given.

        curl 'localhost:8000/v1/models/speeches/trends?from=1845&to=1849'
    """
    return answer(
        request,
        id,
        lambda model: model.trends(
            query.start,
            query.end,
            query.baseline_from,
            query.baseline_to,
            timezone=query.timezone,
            **query.design,
        ),
        query.format,
    )


@router.get("/time-components", response_model=answers.TimeComponents)
def get_time_components(
    request: Request, id: ModelReference, query: Annotated[queries.Rows, Query()]
) -> Response:
    """The components of the sampler's time model, each with the topics that share it.

    curl localhost:8000/v1/models/speeches/time-components
    """
    return answer(request, id, lambda model: model.time_components(), query.format)
