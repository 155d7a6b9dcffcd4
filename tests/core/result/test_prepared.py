"""A large model's file: what it prepares, and reading it a part at a time."""

import io
import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from nptot_core import Corpus, InputError, archive, fit, load
from nptot_core.errors import NotFoundError
from nptot_core.estimation import designs
from nptot_core.model import Model, load_lazily
from nptot_core.planted import Burst, plant
from nptot_core.result.prepared import FOLDER
from tests.core.result.test_model_file import answers, rewritten, saved
from tests.support.truth import grid


@pytest.fixture(scope="module")
def planted():
    bursts = [Burst((1,), 0.4, 0.01, 30)]
    return plant(
        4,
        4000,
        12,
        n_words=200,
        bursts=bursts,
        resolution="second",
        years=5,
        cluster_size=2,
        n_sources=2,
        undated=0.05,
        seed=1,
    )


@pytest.fixture(scope="module")
def model(planted):
    corpus = Corpus.from_records(planted.records(), timezone="Asia/Kathmandu")
    fitted = fit(corpus, sweeps=30, threads=1, cluster_by="speech", meaning=False)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(designs, "MANY_DOCUMENTS", 0)
        fitted.curves()
        yield fitted


@pytest.fixture(scope="module")
def content(model):
    return saved(model)


@pytest.fixture
def read(monkeypatch):
    """The names of the arrays that have been read."""
    names, read_array = [], archive._Reader.array
    monkeypatch.setattr(
        archive._Reader,
        "array",
        lambda reader, entry: names.append(entry.filename) or read_array(reader, entry),
    )
    return names


def unprepared(header, arrays):
    for name in [name for name in arrays if name.startswith(FOLDER)]:
        del arrays[name]


def test_it_answers_alike_however_it_is_read(planted, model, content):
    expected = answers(model, planted)
    assert len(model.events())
    for opened in (load(io.BytesIO(content)), load_lazily(io.BytesIO(content))):
        assert answers(opened, planted) == expected
        assert saved(opened) == content
    assert saved(load(rewritten(content, unprepared))) == content


def test_stored_sums_change_no_estimate(model, monkeypatch):
    monkeypatch.setattr(designs, "MANY_DOCUMENTS", 10**9)
    plain = Model(model.result)
    for asked in ({"interval": "month"}, {"interval": "week", "timezone": "UTC"}, {"start": "2001-02-03"}):
        for column in ("share", "lower", "upper", "observed"):
            found, expected = (grid(each.curves(**asked), column) for each in (model, plain))
            np.testing.assert_allclose(found, expected, rtol=1e-7, atol=1e-12)


def test_first_events_read_no_dates_of_documents(content, read):
    load_lazily(io.BytesIO(content)).events()
    assert "events/members.npy" in read and not {"start.npy", f"{FOLDER}/sums.npy"} & set(read)


def test_first_curves_and_events_read_no_topics_of_documents_or_words(content, read):
    model = load_lazily(io.BytesIO(content))
    for interval in ("month", "quarter", "year"):
        model.curves(interval=interval, top=2)
    model.popularity("2002-03")
    model.events()
    assert not [
        name for name in read if name.startswith(("counts", "topic_word", "ids", "usage", "timeless"))
    ]
    model.curves(interval="day")
    assert "counts/data.npy" in read


def test_threads_read_each_part_once(planted, model, content, read):
    opened = load_lazily(io.BytesIO(content))
    with ThreadPoolExecutor(3) as pool:
        found = list(pool.map(lambda _: answers(opened, planted), range(3)))
    assert found == [answers(model, planted)] * 3
    assert len(read) == len(set(read))


def test_a_part_that_could_not_be_read_is_tried_again_and_keeps_its_cause(model, content):
    class Vanishing(io.BytesIO):
        is_gone = False

        def seek(self, *arguments):
            if self.is_gone:
                raise NotFoundError("it was deleted")
            return super().seek(*arguments)

    file = Vanishing(content)
    opened, file.is_gone = load_lazily(file), True
    with pytest.raises(NotFoundError, match="it was deleted"):
        opened.trends()
    file.is_gone = False
    assert opened.trends() == model.trends()


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("order", 10**6),
        ("order", 0),
        ("cuts", 0),
        ("cuts", 10**6),
        ("sums", np.nan),
        ("correlations", 2),
        ("event_topics", 999),
    ],
)
def test_unsound_prepared_values_are_refused(content, name, value):
    def change(header, arrays):
        arrays[f"{FOLDER}/{name}"].flat[2] = value

    with pytest.raises(InputError, match="inconsistent"):
        load(rewritten(content, change))


@pytest.mark.parametrize("ids", [b'["a"]', b"{}", b"[" * 100_000, b"[1]", b"\xff"], ids=len)
def test_unsound_ids_are_refused(content, ids):
    with pytest.raises(InputError, match="inconsistent"):
        load(rewritten(content, lambda header, arrays: arrays.update(ids=np.frombuffer(ids, np.uint8))))


def test_a_file_with_its_ids_and_values_in_the_header_opens(content):
    def move(header, arrays):
        names = header["documents"]
        names["ids"] = json.loads(arrays.pop("ids").tobytes())
        values = (json.loads(arrays.pop(f"values/{place}").tobytes()) for place in range(2))
        names["columns"] = dict(zip(names["columns"], values, strict=True))

    assert saved(load(rewritten(content, move))) == content
