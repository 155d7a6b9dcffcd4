"""A model's topics and words."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any

from fastapi import Path, Query, Request, Response

from app.api.answering import answer, finished_model, model_headers
from app.api.encoding import json_response, table_response
from app.api.routes.models import ModelReference
from app.api.routing import new_router
from app.api.schemas import answers, queries
from app.api.schemas.edits import NewMerge, TopicChange
from app.api.service import service_of
from app.store import models

if TYPE_CHECKING:
    from nptot_core.model import Model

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
        lambda model: model.topics(
            query.words, query.q, query.interval, query.timezone, include_hidden=query.include_hidden
        ),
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
    """Rename or hide a topic. Edits show in every answer and export, and pass to later models of the name.

    curl -X PATCH localhost:8000/v1/models/speeches/topics/1 -d '{"label": "Mexican War", "hidden": false}'
    """

    def change(model: "Model") -> dict[str, Any]:
        if "label" in body.model_fields_set:
            model.rename(topic_id, body.label)
        if body.hidden is not None:
            model.hide(topic_id, body.hidden)
        return model.topic(topic_id)

    return json_response(_edit(request, id, change))


@router.post(
    "/merges",
    status_code=201,
    response_model=answers.OneTopic,
    responses={200: {"model": answers.Topics, "description": "With `n_topics`: the topics that remain."}},
)
def merge_topics(request: Request, id: ModelReference, body: NewMerge) -> Response:
    """Join the topics of `topic_ids` into a new one, or join like topics until `n_topics` remain.

    curl localhost:8000/v1/models/speeches/merges -d '{"topic_ids": [2, 3], "label": "War"}'
    """
    topic_ids, n_topics = body.topic_ids or [], body.n_topics
    if n_topics is not None:
        return json_response(
            _edit(request, id, lambda model: {"items": model.reduce(n_topics).rows(), "next": None})
        )
    topic = _edit(request, id, lambda model: model.merge(topic_ids, body.label))
    return json_response(
        topic, 201, {"Location": f"/v1/models/{topic['model_id']}/topics/{topic['topic_id']}"}
    )


@router.delete("/merges/{topic_id}", status_code=204)
def undo_merge(request: Request, id: ModelReference, topic_id: TopicId) -> None:
    """The topics that this one was joined from come back.

    curl localhost:8000/v1/models/speeches/merges -d '{"topic_ids": [0, 1]}'
    curl -X DELETE localhost:8000/v1/models/speeches/merges/1601413549
    """
    _edit(request, id, lambda model: model.unmerge(topic_id))


@router.delete("/merges", status_code=204)
def undo_merges(request: Request, id: ModelReference) -> None:
    """All the fitted topics come back.

    curl -X DELETE localhost:8000/v1/models/speeches/merges
    """
    _edit(request, id, lambda model: model.unmerge())


def _edit(
    request: Request, reference: str, change: Callable[["Model"], dict[str, Any] | None]
) -> dict[str, Any]:
    service = service_of(request)
    stored, model = finished_model(request, reference)
    stored, model, answered = models.edit_model(service.db, stored.id, model, change)
    service.models.keep(stored, model)
    return {"model_id": stored.id, **(answered or {})}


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
