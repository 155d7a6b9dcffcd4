"""kill -9 of a worker that is encoding, and then of one that is sampling with the vectors."""

import nptot_core
from app.store import fits, models, vectors
from app.store.blobs import open_blob
from nptot_core.vectors.encoding import Piece
from tests.support.encoders import headlines, write_encoder
from tests.support.jobs import json_lines, queue_upload, run_queued
from tests.support.samples import assert_same_model


def test_the_model_is_the_librarys_and_no_text_is_encoded_twice(cluster, tmp_path):
    db, records, encoder = cluster.db, headlines(300), write_encoder(tmp_path / "tiny")
    expected = nptot_core.fit(
        nptot_core.Corpus.from_records(records), encoder=encoder, meaning=True, sweeps=40
    )
    cluster.settings |= {"encoder": encoder, "worker_threads": 1}
    corpus_id = queue_upload(db, json_lines(records)).resource_id
    run_queued(db)
    fit = fits.create_model(db, corpus_id, None, nptot_core.FitSettings(meaning=True, sweeps=40))

    def n_stored():
        series = vectors.list_vectors(db, corpus_id, expected.result.meaning.facts.source.fingerprint)
        return sum(len(Piece.open(open_blob(db, piece.blob)).vectors) for piece in series)

    cluster.kill_at("encoding")
    assert 0 < n_stored() < 100
    cluster.kill_at("fit")
    heir = cluster.worker()

    assert cluster.finished(fit).status == "succeeded"
    assert "resumed from a checkpoint" in heir.log
    assert n_stored() == len(records)
    assert_same_model(models.load_model(db, models.get_model(db, fit.resource_id)), expected)
