"""What broke and when, and what is new since an earlier model."""

from typing import Annotated

from fastapi import Path, Query, Request, Response

from app.api import encoding
from app.api.answering import answer, finished_model, model_headers
from app.api.routes.models import ModelReference
from app.api.routing import new_router
from app.api.schemas import events as schemas

router = new_router("/v1/models/{id}", "events")

EventId = Annotated[int, Path(ge=0, lt=2**31, examples=[0])]


@router.get("/events", response_model=schemas.Events)
def list_events(
    request: Request, id: ModelReference, query: Annotated[schemas.EventsQuery, Query()]
) -> Response:
    """Stories that broke, with the fields of a Grafana annotation.

    They come in time order; with `from`, `to` or `top`, the strongest inside that window come first.

        curl 'localhost:8000/v1/models/speeches/events?from=1800&to=1899&top=10'
    """
    return answer(
        request,
        id,
        lambda model: model.events(
            query.start,
            query.end,
            query.timezone,
            top=query.top,
            where=query.conditions,
            min_sources=query.min_sources,
            order=query.order,
        ),
        query.format,
    )


@router.get("/events/{event_id}", response_model=schemas.OneEvent)
def get_event(
    request: Request, id: ModelReference, event_id: EventId, query: Annotated[schemas.EventQuery, Query()]
) -> Response:
    """One event with its own curve. `documents?event_id=` lists its documents.

    curl localhost:8000/v1/models/speeches/events/0
    """
    return answer(
        request, id, lambda model: model.event(event_id, query.interval, query.level, query.timezone)
    )


@router.get("/changes", response_model=schemas.Changes)
def list_changes(
    request: Request, id: ModelReference, query: Annotated[schemas.ChangesQuery, Query()]
) -> Response:
    """New events, and the topics and sources that came or went, since an earlier model of the same name.

    curl localhost:8000/v1/models/speeches/changes
    """
    # Not cached by its address, since `since` may be a name that moves on.
    stored, model = finished_model(request, id)
    since_id, since = stored.parent_id, None
    if query.since is not None:
        earlier, since = finished_model(request, query.since)
        since_id = earlier.id
    table = model.changes(since)
    head = {"model_id": stored.id, "since": since_id, **table.meta, "next": None}
    return encoding.table_response(request, query, table, head, model_headers(stored))
