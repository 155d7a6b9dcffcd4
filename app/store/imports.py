"""Importing a model file."""

from sqlalchemy import Connection, insert, select

from app.store import blobs
from app.store.database import Database, Now
from app.store.errors import ConflictError
from app.store.models import read_model
from app.store.results import describe_model, store_rows
from app.store.submissions import Idempotency, Submission, check_name, new_id, submit
from app.store.tables import models


def import_model(
    db: Database, upload: str, name: str | None, idempotency: Idempotency | None = None
) -> Submission:
    """Check an uploaded model file and store it at once, with no job. A bad file raises InputError."""
    try:
        model = read_model(db, upload)
        description = describe_model(model)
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
        connection.execute(
            insert(models).values(
                id=model_id,
                created_at=Now(),
                name=name,
                corpus_version=model.corpus_version,
                settings={},
                summary={},
                revision=0,
            )
        )
        store_rows(connection, model_id, upload, description)
        return Submission(model_id)

    return submit(db, idempotency, create, upload)
