"""Following words through a corpus, with no model."""

from typing import Annotated

from fastapi import Query, Request, Response

from app.api.encoding import table_response
from app.api.routes.corpora import CorpusReference
from app.api.routing import new_router
from app.api.schemas import answers, queries
from app.api.service import service_of
from app.store import corpora

router = new_router("/v1/corpora/{id}", "words")


@router.get("/mentions", response_model=answers.Mentions)
def get_mentions(
    request: Request, id: CorpusReference, query: Annotated[queries.MentionsQuery, Query()]
) -> Response:
    """The share of documents in each period that hold any of some words, prefixes or phrases.

    curl 'localhost:8000/v1/corpora/speeches/mentions?q=immigra*,civil+war&interval=decade'
    """
    service = service_of(request)
    stored = corpora.get_corpus(service.db, id)
    with service.corpora.using(stored) as corpus:
        table = corpus.mentions(
            *(query.q, query.start, query.end, query.interval, query.timezone),
            group_by=query.group_by,
            **query.design,
        )
    head = {"corpus_id": stored.id, "corpus_version": corpus.version, **table.meta, "next": None}
    return table_response(request, query, table, head)
