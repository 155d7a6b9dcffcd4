"""Importing a model file."""

import zipfile
from typing import IO

from sqlalchemy import Connection, insert, select

from app.store import blobs
from app.store.database import Database, Now
from app.store.errors import ConflictError
from app.store.models import read_model
from app.store.results import describe_model, store_rows
from app.store.submissions import Idempotency, Submission, check_name, new_id, submit
from app.store.tables import corpora, models


def note_corpus(file: IO[bytes], corpus_id: str | None) -> None:
    """Name the corpus in a saved model's zip comment. Saving the model again drops the comment."""
    if corpus_id:
        with zipfile.ZipFile(file, "a") as archive:
            archive.comment = corpus_id.encode()


def _noted_corpus(db: Database, upload: str) -> str:
    with blobs.open_blob(db, upload) as file, zipfile.ZipFile(file) as archive:
        noted = archive.comment.decode(errors="replace")
    return noted if noted.isidentifier() else ""


def import_model(
    db: Database, upload: str, name: str | None, idempotency: Idempotency | None = None
) -> Submission:
    """Check an uploaded model file and store it at once, with no job. A bad file raises InputError.

    A model that was exported from here gets its corpus back, if that is still here.
    """
    try:
        model = read_model(db, upload)
        description = describe_model(model)
        noted = _noted_corpus(db, upload)
    except BaseException:
        blobs.discard(db, upload)
        raise

    def create(connection: Connection) -> Submission:
        if check_name(name) and connection.scalar(select(models.c.id).where(models.c.name == name).limit(1)):
            raise ConflictError(
                f"the name {name!r} is in use, and its topic ids would change their meaning: "
                "import under another name, or delete the models of that name first"
            )
        model_id = new_id("model")
        own = select(corpora.c.id).where(corpora.c.id == noted, corpora.c.version >= model.corpus_version)
        connection.execute(
            insert(models).values(
                id=model_id,
                created_at=Now(),
                name=name,
                corpus_id=connection.scalar(own),
                corpus_version=model.corpus_version,
                settings={},
                summary={},
                revision=0,
            )
        )
        store_rows(connection, model_id, upload, description)
        return Submission(model_id)

    return submit(db, idempotency, create, upload)
