"""Queueing fits and updates. Each pins the version that its corpus has when it is queued."""

from typing import Any

from sqlalchemy import Connection, insert, select, update

from app.store import lineage
from app.store.corpora import StoredCorpus, find_corpus, require_read
from app.store.database import Database, Now
from app.store.errors import ConflictError
from app.store.jobs import UNFINISHED
from app.store.models import MODELS, StoredModel, find_model, keep_newest, require_finished
from app.store.submissions import Idempotency, Kind, Submission, check_name, enqueue, new_id, submit
from app.store.tables import jobs, models
from nptot_core.errors import InputError
from nptot_core.settings import FitSettings


def create_model(
    db: Database,
    corpus_reference: str,
    name: str | None,
    settings: FitSettings,
    idempotency: Idempotency | None = None,
) -> Submission:
    def create(connection: Connection) -> Submission:
        corpus = find_corpus(connection, corpus_reference)
        return queue_fit(db, connection, "fit", corpus, check_name(name), settings.model_dump(mode="json"))

    return submit(db, idempotency, create)


def create_update(
    db: Database, reference: str, idempotency: Idempotency | None = None, keep: int | None = None
) -> Submission:
    """With nothing new, the outcome is "unchanged" and names the model that has, or will have, it all.

    Once that model has finished, only the newest `keep` finished models of its name remain.
    """

    def create(connection: Connection) -> Submission:
        named = find_model(connection, reference)
        require_finished(named)
        if named.corpus_id is None:
            raise ConflictError(
                f"model {named.id} was imported, or its corpus was deleted, so there is nothing to update "
                "it from: fit a corpus under the same name, which keeps matching topics' ids and labels"
            )
        if keep is not None and named.name is None:
            raise InputError(f"keep counts the models of one name, and {named.id} has none: leave it out")
        # Topic ids pass along one line of models, so an update goes on from the newest of its name.
        head = lineage.newest_finished(connection, named.name)
        parent = named if head is None else find_model(connection, head.id)
        if parent.corpus_id != named.corpus_id:
            raise ConflictError(
                f"the name {named.name!r} now means model {parent.id}, of another corpus: update that one"
            )
        corpus = find_corpus(connection, named.corpus_id)
        _require_no_other_corpus(connection, parent)
        if current := _up_to_date(connection, parent, corpus):
            _require_no_append(connection, corpus)
            if reference != named.id:
                _require_no_new_upload(connection, corpus)
            submission = Submission(
                current.id, [current.job_id] if current.job_id else [], "fit", "unchanged"
            )
        else:
            asked = lineage.update_settings(connection, parent.job_id)
            submission = queue_fit(db, connection, "update", corpus, parent.name, asked, parent=parent)
        if keep is not None and submission.resource_id == parent.id:
            keep_newest(connection, parent, keep)
        elif keep is not None:
            connection.execute(update(models).where(models.c.id == submission.resource_id).values(keep=keep))
        return submission

    return submit(db, idempotency, create)


def queue_fit(
    db: Database,
    connection: Connection,
    kind: Kind,
    corpus: StoredCorpus,
    name: str | None,
    settings: dict[str, Any],
    *,
    parent: StoredModel | None = None,
    comparison_id: str | None = None,
) -> Submission:
    model_id = new_id("model")
    job_id = enqueue(
        db,
        connection,
        kind,
        # Fits of one name run in turn, or two of them could give one topic id to different themes.
        lane=model_id if name is None else f"name:{name}",
        corpus_id=corpus.id,
        model_id=model_id,
        options=settings,
        input_blob=require_read(corpus),
        previous_blob=parent.blob if parent else None,
    )
    connection.execute(
        insert(models).values(
            id=model_id,
            created_at=Now(),
            name=name,
            job_id=job_id,
            corpus_id=corpus.id,
            corpus_version=corpus.version,
            parent_id=parent.id if parent else None,
            parent_number=parent.number if parent else None,
            comparison_id=comparison_id,
            settings=settings,
            summary={},
            revision=0,
        )
    )
    return Submission(model_id, [job_id])


def _up_to_date(connection: Connection, parent: StoredModel, corpus: StoredCorpus) -> StoredModel | None:
    if parent.corpus_version == corpus.version:
        return parent
    if parent.name is None:
        successor = (models.c.parent_id == parent.id) & jobs.c.status.in_((*UNFINISHED, "succeeded"))
    else:
        later = (models.c.name == parent.name) & (models.c.number > parent.number)
        successor = later & jobs.c.status.in_(UNFINISHED)
    query = MODELS.where(
        successor, models.c.corpus_id == corpus.id, models.c.corpus_version == corpus.version
    )
    row = connection.execute(query.limit(1)).first()
    return None if row is None else StoredModel(*row)


def _require_no_other_corpus(connection: Connection, parent: StoredModel) -> None:
    """The update would follow that fit, and take the name back to the old corpus."""
    moving = MODELS.where(
        models.c.name == parent.name,
        models.c.number > parent.number,
        models.c.corpus_id != parent.corpus_id,
        jobs.c.status.in_(UNFINISHED),
    )
    if parent.name is not None and (fit := connection.execute(moving.limit(1)).first()):
        raise ConflictError(
            f"the name {parent.name!r} is about to mean model {fit.id}, of another corpus: "
            f"wait for it with GET /v1/jobs/{fit.job_id}?wait=60, then update"
        )


def _require_no_append(connection: Connection, corpus: StoredCorpus) -> None:
    """Saying "nothing new" while documents are on their way would leave them out unnoticed."""
    pending = select(jobs.c.id).where(jobs.c.status.in_(UNFINISHED), jobs.c.lane == corpus.id)
    if job_id := connection.scalar(pending.order_by(jobs.c.number.desc()).limit(1)):
        raise ConflictError(
            f"documents are still being appended to corpus {corpus.id}: "
            f"wait for them with GET /v1/jobs/{job_id}?wait=60, then update"
        )


def _require_no_new_upload(connection: Connection, corpus: StoredCorpus) -> None:
    """Appends by name go to the new upload, so "nothing new" would be the answer for ever."""
    if corpus.name is not None and (newest := find_corpus(connection, corpus.name)).id != corpus.id:
        raise ConflictError(
            f"the model's corpus has nothing new, but its name {corpus.name!r} now means a later upload, "
            f"{newest.id}: fit that under the model's name, which keeps matching topics' ids and labels"
        )
