"""Which texts are encoded, and that none is encoded twice."""

import io
from dataclasses import replace

import numpy as np
import pytest

from nptot_core import Corpus, FitSettings, InputError, fit, fitting
from nptot_core.vectors import encoding
from nptot_core.vectors.encoding import Piece
from tests.support.encoders import headlines, write_encoder


def plan(corpus, encoder=None, **settings):
    return fitting.plan_vectors(corpus, FitSettings(**settings), encoder=encoder)


def test_a_refit_and_an_update_encode_only_what_is_new(records, encoder, encoded):
    corpus = Corpus.from_records(records + records[:50])
    model = fit(corpus, encoder=encoder, sweeps=6)
    assert sorted(encoded) == sorted(record["text"] for record in records)
    assert model.meaning["n_documents"] == 650

    encoded.clear()
    fit(corpus, encoder=encoder, sweeps=6, seed=1)
    more = headlines(30, seed=1)
    updated = fitting.update(model, corpus.append(more))
    assert sorted(encoded) == sorted(record["text"] for record in more)
    assert updated.meaning["n_documents"] == 680


def test_another_encoder_does_not_reuse_the_vectors(corpus, encoder, tmp_path):
    fit(corpus, encoder=encoder, sweeps=6)
    assert plan(corpus, encoder).n_missing == 0
    assert plan(corpus, write_encoder(tmp_path / encoder.name, seed=1)).n_missing == 600


def test_stored_pieces_resume_an_encoding(records, encoder, monkeypatch):
    monkeypatch.setattr(encoding, "_SUBWORDS_A_THREAD", 500)

    def run(stored, n_pieces, threads):
        corpus = replace(Corpus.from_records(records), texts=None)
        planned = fitting.plan_vectors(corpus, FitSettings(), encoder=encoder, texts_elsewhere=True)
        for data in stored:
            planned.add(Piece.open(io.BytesIO(data)))
        for _ in range(n_pieces):
            if len(positions := planned.next_positions(threads)):
                file = io.BytesIO()
                planned.encode(positions, [records[place]["text"] for place in positions], threads).save(file)
                stored.append(file.getvalue())
        return planned

    stored = []
    assert 0.2 < run(stored, 3, 1).fraction < 0.4
    resumed, whole = run(stored, 100, 3), run([], 100, 1)
    assert (resumed.fraction, resumed.n_missing) == (1, 0)
    assert sum(len(Piece.open(io.BytesIO(data)).vectors) for data in stored) == 600
    assert np.array_equal(resumed.vectors().present(), whole.vectors().present())


def test_a_large_corpus_encodes_a_sample_that_appends_keep_to(corpus, encoder, monkeypatch):
    monkeypatch.setattr(encoding, "_BUDGET", 200 * 8.5**2)
    sample = plan(corpus, encoder).wanted
    later = plan(corpus.append(headlines(600, seed=1)), encoder).wanted

    assert len(sample) == len(later) == 200
    assert set(later[later < 600]) < set(sample)
    held_out = fit(corpus, encoder=encoder, sweeps=6).result.documents.held_out
    assert held_out[sample].mean() == pytest.approx(held_out.mean(), abs=0.06)


def test_auto_leaves_out_what_an_encoder_would_not_help(hub, records, encoder):
    texts = [record["text"] for record in records]
    cases = [
        (Corpus.from_texts(texts[:49], language="en"), None),
        (Corpus.from_texts(texts, language="sw"), None),
        (Corpus.from_texts(texts, language="en"), "none"),
        (Corpus.from_tokens([text.split() for text in texts]), encoder),
    ]
    for corpus, name in cases:
        planned = plan(corpus, name)
        assert (planned.source, planned.warnings) == (None, [])
    assert plan(Corpus.from_texts(texts, language="en"), meaning=False).source is None
    assert hub.requests == []
    assert plan(cases[0][0], encoder, meaning=True).n_missing == 49


def test_true_needs_texts(corpus, encoder):
    with pytest.raises(InputError, match="tokens has no text to encode"):
        fit(Corpus.from_tokens([["a", "b"]] * 5), meaning=True, encoder=encoder)
    bare = replace(corpus, texts=None)
    with pytest.raises(InputError, match="keep its texts"):
        plan(bare, encoder, meaning=True)
    assert [warning.code for warning in plan(bare, encoder).warnings] == ["no_encoder"]
    with pytest.raises(InputError, match=r"^meaning: give auto, true or false$"):
        fit(corpus, meaning="sometimes")
