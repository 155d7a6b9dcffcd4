"""Fitting, updating, listing, exporting, importing and deleting models."""

import os
import tempfile
from collections.abc import Iterator
from typing import IO, Annotated, Any

from fastapi import Path, Query, Request, Response
from fastapi.responses import StreamingResponse
from pydantic import Field
from starlette.concurrency import run_in_threadpool

from app.api import uploads
from app.api.answering import finished_model, model_headers
from app.api.encoding import download_headers, json_response, moment, page_response
from app.api.routing import new_router
from app.api.schemas import queries
from app.api.schemas.bodies import NewModel, Reference
from app.api.schemas.common import Page
from app.api.schemas.resources import Model, ModelDetails
from app.api.service import Service, service_of
from app.api.starting import IdempotencyKey, idempotency, start, started_responses
from app.store import corpora, fits, imports, models
from app.store.errors import ConflictError
from app.store.submissions import Submission
from nptot_core.settings import FitSettings

router = new_router("/v1/models", "models")

ModelReference = Annotated[
    Reference,
    Path(description="The model's id, or a name for its newest finished model.", examples=["speeches"]),
]
_RESULTS = (
    "software_version",
    "n_topics",
    "n_time_components",
    "time_range",
    "sweeps",
    "converged",
    "meaning",
)
_VALUES_SHOWN = 200
_MODEL_FILE = "application/zip"
_CHUNK_BYTES = 2**20


class UpdateQuery(queries.Waiting):
    keep: int | None = Field(
        default=None,
        ge=1,
        le=1_000_000,
        description="Once the update has succeeded, delete all but this many of the newest finished models "
        "of its name. By default all are kept.",
    )


def describe(stored: models.StoredModel) -> dict[str, Any]:
    return {
        "id": stored.id,
        "name": stored.name,
        "status": stored.status,
        "job_id": stored.job_id,
        "error": stored.error,
        "created_at": moment(stored.created_at),
        "corpus_id": stored.corpus_id,
        "corpus_version": stored.corpus_version,
        "parent_id": stored.parent_id,
        "comparison_id": stored.comparison_id,
        "settings": stored.settings,
        **{name: stored.summary.get(name) for name in _RESULTS},
        "warnings": stored.summary.get("warnings", []),
    }


def _details(service: Service, reference: str) -> dict[str, Any]:
    stored = models.get_model(service.db, reference)
    details = describe(stored) | {
        "model_id": stored.id,
        "n_documents": None,
        "timezone": None,
        "columns": None,
    }
    if stored.status == "succeeded":
        model = service.models.get(stored)
        columns = {name: values[:_VALUES_SHOWN] for name, values in model.metadata_columns().items()}
        details |= {"n_documents": model.n_documents, "timezone": model.axis.timezone, "columns": columns}
    return details


@router.post("", status_code=202, responses=started_responses(ModelDetails))
async def fit_model(
    request: Request, body: NewModel, query: Annotated[queries.Waiting, Query()], key: IdempotencyKey = None
) -> Response:
    """Fit a corpus. A model with an earlier one's name passes on its topic ids and labels.

    curl 'localhost:8000/v1/models?wait=600' -d '{"corpus_id": "speeches", "name": "speeches"}'
    """
    service = service_of(request)
    settings = FitSettings.model_validate(body.model_dump(exclude={"corpus_id", "name"}, exclude_unset=True))
    once = idempotency(request, key, body.model_dump(mode="json"))
    return await start(
        request,
        "models",
        lambda: fits.create_model(service.db, body.corpus_id, body.name, settings, once),
        lambda submission: _details(service, submission.resource_id),
        query.wait,
    )


@router.get("", response_model=Page[Model])
def list_models(request: Request, query: Annotated[queries.ModelListing, Query()]) -> Response:
    """Newest first.

    curl 'localhost:8000/v1/models?status=succeeded'
    """
    db = service_of(request).db
    corpus_id = corpora.get_corpus(db, query.corpus_id).id if query.corpus_id else None
    page = models.list_models(
        db, query.limit, query.cursor, name=query.name, corpus_id=corpus_id, status=query.status
    )
    return page_response(request, query, Model, [describe(stored) for stored in page.items], page.next)


@router.get("/{id}", response_model=ModelDetails)
async def get_model(
    request: Request, id: ModelReference, query: Annotated[queries.Waiting, Query()]
) -> Response:
    """A model's state, and what a methods section needs.

    curl localhost:8000/v1/models/speeches
    """
    service = service_of(request)
    details = await run_in_threadpool(_details, service, id)
    if query.wait and details["status"] in ("queued", "running"):
        await service.watcher.wait(request, [details["job_id"]], query.wait)
        details = await run_in_threadpool(_details, service, details["id"])
    return json_response(details)


@router.delete("/{id}", status_code=204)
def delete_model(request: Request, id: ModelReference) -> None:
    """Deletes one model and cancels its fit. Its name then means the model before it, if there is one.

    While a name has a fit under way, or a failed or cancelled one after its newest model, a delete by that
    name is a 409 that lists the ids.

        curl -X DELETE localhost:8000/v1/models/speeches
    """
    service = service_of(request)
    service.models.forget(models.delete_model(service.db, id))


@router.post(
    "/{id}/updates",
    status_code=202,
    responses=started_responses(ModelDetails)
    | {200: {"model": ModelDetails, "description": "Nothing was new, so this is the same model."}},
)
async def update_model(
    request: Request,
    id: ModelReference,
    query: Annotated[UpdateQuery, Query()],
    key: IdempotencyKey = None,
) -> Response:
    """Make a new model of the same name that takes in the appended documents, starting from this one.

    curl -X POST 'localhost:8000/v1/models/speeches/updates?wait=600'
    """
    service = service_of(request)
    once = idempotency(request, key, *([] if query.keep is None else [query.keep]))

    def submit() -> Submission:
        # An imported model may have its corpus back, but not the request that an update repeats.
        if (stored := models.get_model(service.db, id)).job_id is None:
            raise ConflictError(
                f"model {stored.id} was imported, so it cannot be updated: fit a corpus under the same name, "
                "which keeps matching topics' ids and labels"
            )
        return fits.create_update(service.db, id, once, query.keep)

    return await start(
        request,
        "models",
        submit,
        lambda submission: _details(service, submission.resource_id),
        query.wait,
    )


@router.get(
    "/{id}/export",
    response_class=StreamingResponse,
    responses={200: {"content": {_MODEL_FILE: {"schema": {"type": "string", "format": "binary"}}}}},
)
def export_model(request: Request, id: ModelReference) -> Response:
    """The file that `nptot_core.load` reads, with the present labels. It holds no document's text.

    curl -o speeches.nptot localhost:8000/v1/models/speeches/export
    """
    stored, model = finished_model(request, id)
    # Written out first, so that a slow client holds neither a thread nor the model.
    file = tempfile.TemporaryFile()  # noqa: SIM115  (closed once it has been sent)
    model.save(file)
    imports.note_corpus(file, stored.corpus_id)
    headers = {"Content-Length": str(file.seek(0, os.SEEK_END)), **model_headers(stored)}
    headers |= download_headers(f"{stored.id}.nptot")
    return StreamingResponse(_read_and_close(file), headers=headers, media_type=_MODEL_FILE)


def _read_and_close(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        while chunk := file.read(_CHUNK_BYTES):
            yield chunk


@router.post(
    "/import",
    status_code=201,
    response_model=ModelDetails,
    openapi_extra={"requestBody": {"required": True, "content": uploads.FILE_BODY}},
)
async def import_model(
    request: Request, query: Annotated[queries.Naming, Query()], key: IdempotencyKey = None
) -> Response:
    """Store an exported model, sent raw or as a multipart `file`. It is ready at once, with no job.

    curl --data-binary @speeches.nptot 'localhost:8000/v1/models/import?name=copy'
    """
    service = service_of(request)
    async with uploads.receive(request, query, digest=bool(key), queued=False) as upload:
        once = idempotency(request, key, upload.options.name, upload.digest)
    submission = await run_in_threadpool(
        imports.import_model, service.db, upload.blob, upload.options.name, once
    )
    details = await run_in_threadpool(_details, service, submission.resource_id)
    return json_response(details, 201, {"Location": f"/v1/models/{submission.resource_id}"})
