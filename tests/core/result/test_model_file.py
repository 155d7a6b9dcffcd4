import io

import numpy as np
import orjson
import pytest

from nptot_core import Corpus, InputError, fit, load
from nptot_core.archive import read_archive, write_archive
from nptot_core.corpus import select
from nptot_core.planted import Burst, plant
from nptot_core.result import file as model_file


@pytest.fixture(scope="module")
def planted():
    return plant(4, 800, 25, n_words=200, bursts=[Burst((1,), 0.4, 0.02)], n_sources=2, undated=0.05, seed=1)


@pytest.fixture(scope="module")
def model(planted):
    fitted = fit(Corpus.from_records(planted.records()), sweeps=60, threads=1)
    return fitted.with_labels({fitted.topic_ids[0]: "Renamed"})


@pytest.fixture(scope="module")
def content(model):
    return saved(model)


def saved(model):
    file = io.BytesIO()
    model.save(file)
    return file.getvalue()


def rewritten(content, change, version=model_file.VERSION):
    header, arrays = read_archive(io.BytesIO(content), "model", model_file.VERSION)
    change(header, arrays)
    file = io.BytesIO()
    write_archive(file, "model", header, arrays, version)
    return io.BytesIO(file.getvalue())


def answers(model, planted):
    model, topic_id = model.with_texts(None), model.topic_ids[0]
    return [
        *(model.topics(), model.curves(), model.curves(group_by="source"), model.popularity(2007)),
        *(model.events(), model.trends(), model.time_components(), model.topic(topic_id, 2003, 2006)),
        *(
            model.documents(topic_id)["topics"],
            model.document_topics(),
            model.document_topics(use_time=False),
        ),
        *(model.infer(planted.texts[:3]), model.evaluation(), model.vocabulary_report()),
        *(model.prior([2003]).tolist(), model.settings, model.warnings, model.time_range, repr(model)),
    ]


def test_a_loaded_model_gives_the_same_answers(planted, model, tmp_path):
    model.save(tmp_path / "a.model")
    loaded = load(str(tmp_path / "a.model"))
    assert answers(loaded, planted) == answers(model, planted)
    assert loaded.labels[0] == "Renamed"
    assert saved(loaded) == (tmp_path / "a.model").read_bytes()


def test_the_file_holds_no_documents_words(planted, model, content):
    assert planted.texts[0][:15].encode() not in content
    assert select(model.corpus, model.settings).words[:10].tobytes() not in content


def test_a_failed_save_leaves_the_earlier_file(model, tmp_path, monkeypatch):
    def fail(file, *arguments, **options):
        file.write(b"half")
        raise OSError(28, "No space left on device")

    (tmp_path / "a.model").write_bytes(b"earlier")
    monkeypatch.setattr(model_file, "write_archive", fail)
    with pytest.raises(OSError, match=r"No space.*a\.model"):
        model.save(tmp_path / "a.model")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"earlier"]


def test_cut_off_foreign_and_newer_files_get_plain_errors(planted, content):
    corpus = io.BytesIO()
    planted.corpus().save(corpus)
    newer = rewritten(content, lambda header, arrays: None, version=model_file.VERSION + 1).getvalue()
    cases = {
        "cut off": content[:-200],
        "not an nptot": b"id,text\n",
        "corpus file": corpus.getvalue(),
        "Upgrade": newer,
    }
    for cause, damaged in cases.items():
        with pytest.raises(InputError, match=cause):
            load(io.BytesIO(damaged))


def test_a_missing_or_shortened_array_is_refused(content):
    names = set(read_archive(io.BytesIO(content), "model", model_file.VERSION)[1]) - {"word_dates"}
    for name in names:
        for change in (
            lambda header, arrays, name=name: arrays.pop(name),
            lambda header, arrays, name=name: arrays.update({name: arrays[name][:-1]}),
        ):
            with pytest.raises(InputError, match="inconsistent"):
                load(rewritten(content, change))


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(
            ("counts/indices", 10_000),
            ("counts/indices", -1),
            ("counts/offsets", 10**9),
            ("counts/data", np.nan),
        ),
        *(
            ("timeless/indices", 10_000),
            ("usage/indices", 10**6),
            ("usage/offsets", 0),
            ("usage/firsts", -1e9),
        ),
        *(("topic_word", np.nan), ("topic_word", 0.9), ("topic_sizes", -1), ("lengths", 10**6)),
        *(("start", 1e300), ("end", -1e10), ("columns/0", 10**6), ("clusters", -1), ("curves/sds", 0)),
    ],
)
def test_a_value_out_of_range_is_refused(content, name, value):
    def change(header, arrays):
        arrays[name].flat[2] = value

    with pytest.raises(InputError, match="inconsistent"):
        load(rewritten(content, change))


@pytest.mark.parametrize(
    "change",
    [
        lambda header: header.pop("facts"),
        lambda header: header["documents"]["columns"].append("unstored"),
        lambda header: header["encoder"]["vocabulary"].pop(),
        lambda header: header["facts"]["identity"]["themes"].pop(),
        lambda header: header["edits"]["labels"].update({"0": "a\0b"}),
        lambda header: header["facts"].update(removed=[{"word": "the", "count": 10**30}]),
        lambda header: header["facts"]["scores"].update(n_tokens=10**30),
        lambda header: header["facts"]["identity"]["themes"][0].update(label="a\0b"),
        lambda header: header["facts"]["axis"].update(timezone="Mars/Olympus"),
        lambda header: header["facts"].update(trace=[{"sweep": float("nan")}]),
        lambda header: header["facts"].update(removed=[{"reason": "rare"}]),
    ],
)
def test_an_inconsistent_header_is_refused(content, change):
    with pytest.raises(InputError, match="inconsistent"):
        load(rewritten(content, lambda header, arrays: change(header)))


def test_mutated_files_are_refused_or_answer(planted, content):
    """Header values and arrays are changed as well as bytes, which the zip's checksums would catch."""
    random = np.random.default_rng(0)
    values = [None, -1, 0, 10**30, 1e308, "", "a\0", [], {}, True]

    def mutate(header, arrays):
        if random.random() < 0.4:
            array = arrays[random.choice(sorted(arrays))]
            array.reshape(-1).view(np.uint8)[random.integers(array.nbytes)] = random.integers(256)
            return
        holder = header
        while True:
            key = random.choice(list(holder)) if isinstance(holder, dict) else random.integers(len(holder))
            if not (isinstance(holder[key], dict | list) and holder[key]) or random.random() < 0.15:
                holder[key] = values[random.integers(len(values))]
                return
            holder = holder[key]

    outcomes = []
    for _ in range(150):
        file = bytearray(rewritten(content, mutate).getvalue())
        if random.random() < 0.2:
            file[random.integers(len(file))] ^= 0xFF
        try:
            opened = load(io.BytesIO(file))
        except InputError:
            outcomes.append("refused")
            continue
        served = [opened.topics(), opened.curves(interval="decade"), opened.vocabulary_report()]
        orjson.dumps([[table.meta, table.rows()] for table in served] + [opened.evaluation()])
        outcomes.append("answered")
    assert min(outcomes.count("refused"), outcomes.count("answered")) > 20
