"""The documents behind a model: its mixtures, joined with the texts and metadata that the store holds."""

from collections import Counter
from collections.abc import Iterator
from contextlib import nullcontext
from typing import TYPE_CHECKING, Annotated, Any

from fastapi import Path, Query, Request, Response
from fastapi.responses import StreamingResponse

from app.api import encoding
from app.api.answering import finished_model, model_headers
from app.api.routes.models import ModelReference
from app.api.routing import new_router
from app.api.schemas import answers, queries
from app.api.service import service_of
from app.store import corpora, documents
from app.store.database import Database
from app.store.errors import ConflictError
from app.store.models import StoredModel
from nptot_core.table import Table

if TYPE_CHECKING:
    from nptot_core.model import Model

router = new_router("/v1/models/{id}", "evidence")

DocumentId = Annotated[str, Path(description="The document's id, percent-encoded.", examples=["d12"])]
_CELLS_A_BATCH = 100_000
_ROWS_A_SCAN = 10_000


@router.get("/documents", response_model=answers.Evidences)
def list_evidence(
    request: Request, id: ModelReference, query: Annotated[queries.EvidenceQuery, Query()]
) -> Response:
    """Documents with their mixtures. `topic_id`, `from`, `to` and `where` give those behind a point.

    `q` keeps those that hold some words. `text` is null if the model's corpus is not on this service.

        curl 'localhost:8000/v1/models/speeches/documents?topic_id=1&from=1847&to=1847&limit=3'
    """
    stored, model = finished_model(request, id)
    service = service_of(request)
    with service.corpora.using(_searched(service.db, stored)) if query.q else nullcontext() as corpus:
        table = model.documents(
            *(query.topic_id, query.start, query.end, query.conditions),
            *(query.limit, query.offset, query.timezone, corpus),
            event_id=query.event_id,
            q=query.q or None,
        )
    table = _with_texts(service.db, stored, table)
    head = {"model_id": stored.id, **table.meta, "next": query.following(table.meta["total"])}
    return encoding.table_response(request, query, table, head, model_headers(stored))


@router.get("/documents/{document_id:text}", response_model=answers.OneEvidence)
def get_evidence(request: Request, id: ModelReference, document_id: DocumentId) -> Response:
    """One document with its mixture.

    curl localhost:8000/v1/models/speeches/documents/d12
    """
    stored, model = finished_model(request, id)
    row = model.document(document_id)
    table = _with_texts(service_of(request).db, stored, Table.from_rows(row, [row]))
    return encoding.json_response({"model_id": stored.id, **table[0]})


def _searched(db: Database, stored: StoredModel) -> corpora.StoredCorpus:
    if stored.corpus_id is None:
        raise ConflictError("q searches a model's corpus, and this model was imported or its corpus deleted")
    return corpora.get_corpus(db, stored.corpus_id)


def _with_texts(db: Database, stored: StoredModel, table: Table) -> Table:
    corpus_id, version = stored.corpus_id, stored.corpus_version
    held = documents.documents_at(db, corpus_id, table["position"], version) if corpus_id else {}
    found = [held.get(position) for position in table["position"]]
    joined = {name: [each and getattr(each, name) for each in found] for name in ("text", "tokens", "parent")}
    joined["metadata"] = [
        each.metadata if each else own for each, own in zip(found, table["metadata"], strict=True)
    ]
    return Table(table.columns | joined, table.meta)


@router.get("/document-topics", response_model=answers.DocumentTopics)
def get_document_topics(
    request: Request, id: ModelReference, query: Annotated[queries.DocumentTopicsQuery, Query()]
) -> Response:
    """The whole table for a regression, streamed: a row a document, its metadata, and a column a topic.

    curl -o mixtures.csv 'localhost:8000/v1/models/speeches/document-topics?format=csv&use_time=false'
    """
    stored, model = finished_model(request, id)
    table = _RegressionTable(service_of(request).db, stored, model, query.use_time)
    headers = model_headers(stored)
    if query.format == "csv":
        headers |= encoding.download_headers(f"{stored.id}-document-topics.csv")
        return StreamingResponse(table.csv_pieces(), headers=headers, media_type=encoding.CSV)
    pieces = encoding.json_pieces({"model_id": stored.id, **table.meta, "next": None}, table.batches())
    return StreamingResponse(pieces, headers=headers, media_type=encoding.JSON)


class _RegressionTable:
    """A model keeps only categorical metadata, while a regression needs the numbers too."""

    def __init__(self, db: Database, stored: StoredModel, model: "Model", use_time: bool) -> None:
        self._db, self._stored, self._model, self._use_time = db, stored, model, use_time
        corpus_id = stored.corpus_id
        first = model.document_topics(use_time, limit=1)
        self.meta = first.meta
        categorical = model.metadata_columns()
        self._is_ascii = corpus_id is not None and encoding.to_json(categorical).isascii()
        # Any document may bring a new column, and a header has to name them all.
        uses: Counter[str] = Counter()
        for low in range(0, model.n_documents if corpus_id else 0, _ROWS_A_SCAN):
            rows = self._metadata(low, _ROWS_A_SCAN)
            ids = model.result.documents.ids[low : low + _ROWS_A_SCAN]
            self._is_ascii = self._is_ascii and encoding.to_json([rows, ids]).isascii()
            uses.update(name for row in rows for name in row if name not in categorical)
        self._added = encoding.MetadataColumns(uses, model.n_documents, first.columns)
        self._step = _CELLS_A_BATCH // (len(first.columns) + len(self._added)) + 1

    def batches(self) -> Iterator[Table]:
        for low in range(0, self._model.n_documents, self._step):
            own = list(self._model.document_topics(self._use_time, low, self._step).columns.items())
            added = list(self._added.cells(self._metadata(low, self._step) if self._added else []).items())
            place = [name for name, _ in own].index("n_tokens")
            yield Table(dict(own[:place] + added + own[place:]))

    def csv_pieces(self) -> Iterator[bytes]:
        yield encoding.csv_opening(self._is_ascii)
        for number, batch in enumerate(self.batches()):
            yield "".join(batch.csv_chunks(header=number == 0)).encode()

    def _metadata(self, low: int, count: int) -> list[dict[str, Any]]:
        high = min(low + count, self._model.n_documents)
        corpus_id, version = str(self._stored.corpus_id), self._stored.corpus_version
        rows = documents.metadata_between(self._db, corpus_id, low, high, version)
        if len(rows) != high - low:
            raise ConflictError("the corpus was deleted meanwhile: ask again, for the model's own columns")
        return rows
