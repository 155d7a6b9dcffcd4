"""A small corpus, and the model that an undisturbed fit of it gives."""

import tempfile
from functools import cache
from pathlib import Path

import numpy as np

import nptot_core
from nptot_core.planted import plant
from tests.support.jobs import json_lines


@cache
def records(n_documents=400):
    return list(plant(n_topics=4, n_documents=n_documents, n_words=200, document_length=30, seed=1).records())


@cache
def undisturbed(n_documents=400, **settings):
    """Fitted by the library alone, with no database or worker."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "sample"
        path.write_bytes(json_lines(records(n_documents)))
        return nptot_core.fit(nptot_core.Corpus.from_file(path), **settings)


def assert_same_model(model, expected):
    assert (model.vocabulary, model.topic_ids) == (expected.vocabulary, expected.topic_ids)
    assert model.sweeps == expected.sweeps
    np.testing.assert_array_equal(model.topic_word, expected.topic_word)
    np.testing.assert_array_equal(model.document_topic.toarray(), expected.document_topic.toarray())
    assert list(model.curves()) == list(expected.curves())
