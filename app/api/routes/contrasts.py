"""How groups of documents differ."""

from typing import Annotated

from fastapi import Query, Request, Response

from app.api.answering import answer
from app.api.routes.models import ModelReference
from app.api.routing import new_router
from app.api.schemas import answers, queries

router = new_router("/v1/models/{id}", "groups")


@router.get("/contrasts", response_model=answers.Contrasts)
def get_contrasts(
    request: Request, id: ModelReference, query: Annotated[queries.ContrastsQuery, Query()]
) -> Response:
    """Each topic's share in group A less that in group B at the same times, largest difference first.

    Intervals are clustered by the coarsest column nested in the groups, which the answer names.

        curl 'localhost:8000/v1/models/speeches/contrasts?by=party&group=Democratic&group=Republican'
    """
    return answer(
        request,
        id,
        lambda model: model.contrasts(
            query.by, query.group, query.start, query.end, timezone=query.timezone, **query.design
        ),
        query.format,
    )
