import io

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from nptot_core.corpus import Corpus, select
from nptot_core.errors import InputError
from nptot_core.settings import FitSettings

TEXTS = ["wheat fails", "rail ends", "comet seen"]
VECTORS = np.array([[1, 2], [3, 4], [5, 6]])
NONE = [np.nan, np.nan]


@pytest.mark.parametrize(
    ("given", "dtype"),
    [
        (VECTORS.tolist(), np.float32),
        (VECTORS.astype(float), np.float32),
        (pd.DataFrame(VECTORS), np.float32),
        (pd.Series(list(VECTORS)), np.float32),
        (VECTORS.astype(np.float16), np.float16),
        ([VECTORS[0].astype(np.float16), *VECTORS[1:]], np.float32),
    ],
)
def test_vectors_are_kept_and_saved(given, dtype):
    corpus = Corpus.from_texts(TEXTS, vectors=given)
    corpus.save(file := io.BytesIO())
    for vectors in (corpus.vectors, Corpus.open(file).vectors, select(corpus, FitSettings()).vectors):
        assert (vectors.dtype, vectors.tolist()) == (dtype, VECTORS.tolist())


def test_a_document_without_a_vector_has_a_row_of_nan():
    corpus = Corpus.from_tokens([["wheat"]])
    assert corpus.vectors is None and Corpus.from_texts(TEXTS, vectors=[None] * 3).vectors is None
    corpus = corpus.append_texts([*TEXTS, "bank", "vote"], vectors=[None, NONE, [1, 2], [0, 0], np.nan])
    corpus = corpus.append([{"text": "flood", "vector": [3, 4]}]).append_tokens([["storm"]])
    np.testing.assert_array_equal(corpus.vectors, [NONE, NONE, NONE, [1, 2], NONE, NONE, [3, 4], NONE])
    assert "vector" not in corpus.columns


def test_a_pool_has_the_mean_and_a_paragraph_its_text_s_vector():
    authors = {"author": ["ada"] * 3}
    pool = Corpus.from_texts(
        TEXTS, [2020] * 3, metadata=authors, vectors=[[1, 2], None, [5, 6]], pool_by="author"
    )
    assert pool.vectors.tolist() == [[3, 4]]
    assert (
        Corpus.from_texts(["wheat\n\nrail"], vectors=[[1, 2]], split_paragraphs=1).vectors.tolist()
        == [[1, 2]] * 2
    )


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (VECTORS.T, "3 documents but 2 vectors"),
        ([1.0, 2.0, 3.0], "row 1 is not a flat list"),
        (np.ones((3, 2, 2)), "row 1 is not a flat list"),
        ([[1, 2], ["a", "b"], [1, 2]], "row 2 is not a flat list"),
        ([[1, 2], [1, 2], [1, 2, 3]], "row 3 has 3 numbers"),
        ([[1, 2], [1, np.nan], [1, 2]], "row 2 holds NaN"),
        (sparse.csr_array(VECTORS), "dense matrix"),
        ("vectors.npy", "dense matrix"),
    ],
)
def test_wrong_shapes_are_named(given, message):
    with pytest.raises(InputError, match=message):
        Corpus.from_texts(TEXTS, vectors=given)


def test_an_append_must_have_the_corpus_s_dimensions():
    with pytest.raises(InputError, match="3 numbers, but the corpus's have 2"):
        Corpus.from_texts(TEXTS, vectors=VECTORS).append([{"text": "flood", "vector": [1, 2, 3]}])
