"""A model's topics and words."""

from typing import Annotated

from fastapi import Path, Query, Request, Response

from app.api.answering import answer, finished_model, model_headers, served_model
from app.api.encoding import json_response, table_response
from app.api.routes.models import ModelReference
from app.api.routing import new_router
from app.api.schemas import answers, queries
from app.api.schemas.bodies import TopicChange
from app.api.service import service_of
from app.store import models

router = new_router("/v1/models/{id}", "topics")

TopicId = Annotated[queries.TopicNumber, Path(examples=[1])]


@router.get("/topics", response_model=answers.Topics)
def list_topics(
    request: Request, id: ModelReference, query: Annotated[queries.TopicsQuery, Query()]
) -> Response:
    """Every topic, largest first, or those that match `q`.

    curl 'localhost:8000/v1/models/speeches/topics?words=5'
    """
    return answer(
        request,
        id,
        lambda model: model.topics(query.words, query.q, query.interval, query.timezone),
        query.format,
    )


@router.get("/topics/{topic_id}", response_model=answers.OneTopic)
def get_topic(
    request: Request, id: ModelReference, topic_id: TopicId, query: Annotated[queries.TopicQuery, Query()]
) -> Response:
    """One topic, with the topics that share its peaks. With `from` or `to`, its words are that period's.

    curl 'localhost:8000/v1/models/speeches/topics/1?from=1840&to=1849'
    """
    return answer(
        request,
        id,
        lambda model: model.topic(
            topic_id, query.start, query.end, query.words, query.timezone, query.interval
        ),
    )


@router.patch("/topics/{topic_id}", response_model=answers.OneTopic)
def rename_topic(request: Request, id: ModelReference, topic_id: TopicId, body: TopicChange) -> Response:
    """The label shows in every answer and export, and passes to later models of the same name.

    curl -X PATCH localhost:8000/v1/models/speeches/topics/1 -d '{"label": "Mexican War"}'
    """
    service = service_of(request)
    stored = models.set_label(service.db, id, topic_id, (body.label or "").strip() or None)
    return json_response({"model_id": stored.id, **served_model(service, stored).topic(topic_id)})


@router.get("/vocabulary", response_model=answers.Vocabulary)
def get_vocabulary(
    request: Request, id: ModelReference, query: Annotated[queries.VocabularyQuery, Query()]
) -> Response:
    """The words kept, and those removed with the reason.

    curl 'localhost:8000/v1/models/speeches/vocabulary?limit=20'
    """
    stored, model = finished_model(request, id)
    table = model.vocabulary_report(offset=query.offset, limit=query.limit)
    head = {"model_id": stored.id, **table.meta, "next": query.following(table.meta["total"])}
    return table_response(request, query, table, head, model_headers(stored))
