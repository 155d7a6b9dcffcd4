"""A body with too many parts is refused before it is parsed."""

import random
import tracemalloc

import orjson
import pytest

from app.api import json_size
from app.api.json_size import check_counts
from app.api.problems import ProblemError
from tests.api.support import problem

MANY = 300_000


def keys():
    return {f"k{number}": 1 for number in range(MANY)}


@pytest.mark.parametrize(
    ("path", "content", "cause"),
    [
        ("/v1/models", keys, "keys"),
        ("/v1/comparisons", lambda: {"settings": [{"priors": keys()}]}, "keys"),
        ("/v1/models/any/infer", keys, "keys"),
        ("/v1/models/any/infer", lambda: {"documents": [{}] * 4 * MANY}, "at most 10,000"),
    ],
)
def test_a_refusal_costs_little_more_memory_than_the_body(open_api, path, content, cause):
    api, sent = open_api(), orjson.dumps(content())
    tracemalloc.start()
    try:
        response = api.post(path, content=sent)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert cause in problem(response, 422)
    assert peak < 6 * len(sent)


def test_bodies_at_their_limits_are_read(open_api):
    api = open_api()
    words = {"corpus_id": "absent", "vocabulary": {"stop_words": ["a"] * 100_000}}
    assert "absent" in problem(api.post("/v1/models", json=words), 404)
    documents = {"documents": [{"tokens": ["a", "b"], "id": "1", "source": "x"}] * 10_000}
    assert "absent" in problem(api.post("/v1/models/absent/infer", json=documents), 404)


@pytest.mark.parametrize("seed", range(20))
def test_counts_are_exact_whatever_the_strings_hold(seed, monkeypatch):
    monkeypatch.setattr(json_size, "_MARKS_A_STEP", 7)
    draw = random.Random(seed)

    def text():
        return "".join(draw.choices('"\\[]{}:, é\n', k=draw.randrange(8)))

    n_items = draw.randrange(2, 30)
    content = orjson.dumps({text(): [{text(): [text(), text()]} for _ in range(n_items)]})
    n_parts = 3 + 3 * n_items
    check_counts(content, n_items, n_parts)
    for limits in ((n_items - 1, n_parts), (n_items, n_parts - 1)):
        with pytest.raises(ProblemError):
            check_counts(content, *limits)
