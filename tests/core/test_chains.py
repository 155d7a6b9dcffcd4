"""Several chains: stability, intervals that hold their variation, and what becomes of them afterwards."""

import io
import pickle
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy import sparse, stats

from nptot_core import Corpus, FitSettings, Model, fit, fitting, load
from nptot_core.archive import read_archive, write_archive
from nptot_core.errors import InputError
from nptot_core.estimation import pooling
from nptot_core.fitting import update
from nptot_core.planted import plant
from nptot_core.result.chains import SparseTopics
from tests.support.samples import assert_same_model

# More topics than there are themes, so that each chain divides some theme in its own way.
TOO_MANY = {"kind": "tot-multimodal", "n_topics": 9, "sweeps": 60}
QUESTIONS = {
    "curves": lambda model, **design: model.curves(interval="year", **design),
    "groups": lambda model, **design: model.curves(interval="year", group_by="source", top=2, **design),
    "popularity": lambda model, **design: model.popularity("2010", **design),
    "trends": lambda model, **design: model.trends("2010", "2019", **design),
    "contrasts": lambda model, **design: model.contrasts("source", ["outlet-0"], **design),
}
DESIGN = {
    "where": {"source": ["outlet-0", "outlet-1"]},
    "cluster_by": "speech",
    "weight_by": "documents",
    "adjust_for": "desk",
}


@cache
def records():
    rows = plant(6, 1200, 40, n_words=400, n_sources=3, cluster_size=4, length_spread=0.5, seed=3).records()
    return [row | {"desk": f"desk-{place % 2}"} for place, row in enumerate(rows)]


@cache
def corpus():
    return Corpus.from_records(records())


@cache
def _fitted(**settings):
    return fit(corpus(), **TOO_MANY | settings).result


def fitted(**settings):
    return Model(_fitted(**settings))


def saved(model):
    file = io.BytesIO()
    model.save(file)
    return file.getvalue()


def with_chains(model, *changes):
    """With further chains made from the first, each by a (K, K') matrix that deals out its topics."""
    own = model.result.as_chain()

    def dealt(matrix):
        sizes, curves = own.topic_sizes @ matrix, own.topic_curves
        words = (matrix.T * own.topic_sizes) @ model.topic_word / sizes[:, None]
        return replace(
            own,
            counts=sparse.csr_array((own.counts @ matrix).astype(np.float32)),
            topics=SparseTopics.of(words.astype(np.float32)),
            topic_sizes=sizes,
            topic_curves=replace(curves, weights=curves.weights @ matrix, joint=curves.joint @ matrix),
        )

    return fitting.join(model, [dealt(matrix) for matrix in changes])


def stability(model):
    found = {topic["topic_id"]: topic["stability"] for topic in model.topics()}
    return np.array([found[topic_id] for topic_id in model.topic_ids])


def widths(table):
    return np.array(table["upper"]) - np.array(table["lower"])


def test_one_chain_has_no_stability_and_stores_nothing_for_chains():
    assert set(fitted().topics()["stability"]) == {None}
    header, arrays = read_archive(io.BytesIO(saved(fitted())), "model", 99)
    assert not [name for name in [*header, *arrays] if name.startswith("chains")]


@pytest.mark.parametrize("chains", [0, 11, 2.5])
def test_the_number_of_chains_is_limited(chains):
    with pytest.raises(InputError, match="chains"):
        fit(corpus(), chains=chains)


@pytest.mark.parametrize("design", [{}, DESIGN])
@pytest.mark.parametrize("question", QUESTIONS)
@pytest.mark.parametrize("merged", [False, True])
def test_chains_widen_every_interval_and_move_no_estimate(question, design, merged):
    models = fitted(), fitted(chains=4)
    for model in models if merged else ():
        model.merge(model.topic_ids[:2])
        model.hide(model.topic_ids[-1])
    one, four = (QUESTIONS[question](model, **design) for model in models)
    for column in set(one.columns) - {"lower", "upper", "q_value", "direction"}:
        np.testing.assert_equal(list(one[column]), list(four[column]))
    assert (widths(four) > widths(one) * 0.95).all()
    assert widths(four).mean() > 1.02 * widths(one).mean()


@pytest.mark.parametrize("question", QUESTIONS)
def test_chains_that_agree_but_for_order_add_nothing(question):
    agreeing = with_chains(fitted(), np.eye(9)[::-1], np.roll(np.eye(9), 3, axis=0))
    np.testing.assert_allclose(stability(agreeing), 1, atol=1e-3)
    one, three = (QUESTIONS[question](model, **DESIGN) for model in (fitted(), agreeing))
    for column in {"lower", "upper", "q_value"} & set(one.columns):
        np.testing.assert_allclose(three[column], one[column], atol=1e-5)


def test_topics_that_another_chain_joins_are_unstable_until_they_are_merged():
    one = fitted(n_topics=6)
    joining = np.eye(5)[[0, 0, 1, 2, 3, 4]]
    model = with_chains(one, joining, joining)
    assert (stability(model)[:2] < 0.85).all()
    assert (stability(model)[2:] > 0.999).all()
    growth = (widths(model.curves()) / widths(one.curves())).reshape(-1, 6).mean(axis=0)
    assert (growth[:2] > 3).all()
    assert (growth[2:] < 1.1).all()

    assert model.merge(model.topic_ids[:2])["stability"] > 0.999
    one.merge(one.topic_ids[:2])
    assert widths(model.curves()).mean() < 1.1 * widths(one.curves()).mean()
    model.unmerge()
    assert (stability(model)[:2] < 0.85).all()
    assert model.merge(model.topic_ids)["stability"] > 0.999


def test_a_theme_of_reduce_faces_the_chains_own_themes_and_a_merge_by_hand_its_members(monkeypatch):
    reduced, by_hand = (with_chains(fitted(n_topics=6), np.eye(6), np.eye(6)) for _ in range(2))
    reduced.reduce(3)
    np.testing.assert_allclose(stability(reduced), 1, atol=1e-3)

    def otherwise(result, n_themes):
        return [[[row] for row in range(6)]] * 2

    monkeypatch.setattr("nptot_core.answers.view.themes_of_chains", otherwise)
    reduced = Model(by_hand.result, reduced.edits)
    for topic in reduced.topics():
        if topic["members"]:
            assert topic["stability"] < 0.95 < 0.999 < by_hand.merge(topic["members"])["stability"]
    assert widths(reduced.curves()).mean() > 2 * widths(by_hand.curves()).mean()


def test_a_difference_that_chains_dispute_is_not_called():
    one = fitted(n_topics=6)
    trends = one.trends("2010", "2019")
    rising, falling = trends[0], trends[-1]
    assert (rising["direction"], falling["direction"]) == ("rising", "falling")
    joining = np.eye(6)
    joining[one.row_of(falling["topic_id"])] = joining[one.row_of(rising["topic_id"])]
    disputed = with_chains(one, joining[:, joining.any(axis=0)]).trends("2010", "2019")
    assert disputed[0]["direction"] == disputed[-1]["direction"] == "steady"
    assert min(disputed[0]["q_value"], disputed[-1]["q_value"]) > 0.05


def test_real_themes_are_stable_and_those_of_noise_are_not():
    assert np.median(stability(fitted(n_topics=6, chains=3))) > 0.95
    random = np.random.default_rng(0)
    noise = Corpus.from_tokens(random.integers(300, size=(400, 30)).astype(str).tolist(), range(1600, 2000))
    assert stability(fit(noise, chains=3, **TOO_MANY)).max() < 0.5


def test_a_fresh_seeds_estimates_lie_inside_the_bands_of_several_chains_and_not_of_one():
    def grid(model, column):
        return np.reshape(model.curves(interval="year")[column], (-1, 9))

    def covered(model):
        inside = []
        for fresh in (fitted(seed=seed) for seed in (1, 2, 3)):
            likest = (np.sqrt(model.topic_word) @ np.sqrt(fresh.topic_word).T).argmax(axis=1)
            shares = grid(fresh, "share")[:, likest]
            inside.append((grid(model, "lower") <= shares) & (shares <= grid(model, "upper")))
        return np.mean(inside)

    assert covered(fitted()) < 0.8 < 0.85 < covered(fitted(chains=4))


@pytest.mark.parametrize("level", [0.5, 0.9, 0.999])
def test_the_interval_is_rubins(level):
    deviations, error = np.array([[0.1, 3.0], [-0.4, 1.0], [0.2, -2.0]]), 0.3
    reach = np.full(2, stats.norm.ppf((1 + level) / 2) * error)
    between = (deviations**2).mean(axis=0)
    freedom = 3 * (1 + error**2 / between) ** 2
    expected = stats.t.interval(level, freedom, 5, np.sqrt(error**2 + between))
    found = pooling.widened(np.full(2, 5.0), (5 - reach, 5 + reach), deviations, level)
    np.testing.assert_allclose(found, expected, rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("with_vectors", [False, True])
def test_no_two_chains_start_alike_within_a_fit_or_across_seeds(with_vectors):
    vectors = np.random.default_rng(0).normal(size=(len(records()), 8)) if with_vectors else None
    own = Corpus.from_texts([row["text"] for row in records()], vectors=vectors)

    def starts(seed):
        settings = FitSettings(seed=seed, chains=3, meaning=with_vectors)
        job = fitting.prepare(own, settings, encoding=fitting.plan_vectors(own, settings))
        for each in (job, fitting.of_chain(job, 1), fitting.of_chain(job, 2)):
            topics = fitting.start(each).z[each.problem.layout.offsets[:-1].astype(int)]
            in_order = topics[np.argsort(each.problem.documents)]
            yield (in_order[:, None] == in_order).tobytes()

    assert len({*starts(0), *list(starts(1))[1:]}) == 5


def test_progress_runs_through_the_chains_and_threads_change_nothing():
    seen = []
    model = fit(corpus(), chains=4, threads=1, on_progress=seen.append, **TOO_MANY)
    assert [now.fraction for now in seen] == sorted(now.fraction for now in seen)
    assert {now.chain: now.fraction for now in seen} == pytest.approx({0: 0.25, 1: 0.5, 2: 0.75, 3: 1})
    assert_same_model(model, fitted(chains=4))


def test_chains_survive_a_file_and_a_pickle():
    model = fitted(chains=4)
    model.merge(model.topic_ids[:3])
    model.reduce(4)
    for copy in (load(io.BytesIO(saved(model))), pickle.loads(pickle.dumps(model))):
        assert_same_model(copy, model)
        assert (copy.settings.chains, list(stability(copy))) == (4, list(stability(model)))


@pytest.mark.parametrize("name", ["counts/indices", "counts/data", "above/indices", "floors", "curves/sds"])
def test_a_damaged_chain_is_refused(name):
    header, arrays = read_archive(io.BytesIO(saved(fitted(chains=4))), "model", 99)
    arrays[f"chains/2/{name}"] = arrays[f"chains/2/{name}"] + 1000 * (-1 if "curves" in name else 1)
    write_archive(file := io.BytesIO(), "model", header, arrays)
    with pytest.raises(InputError, match="inconsistent"):
        load(file).curves()


@pytest.mark.parametrize("with_vectors", [False, True])
def test_an_update_continues_every_chain_so_that_a_new_theme_has_a_stability(with_vectors):
    planted, random = plant(4, 500, 30, n_words=200, seed=2), np.random.default_rng(0)
    virus = np.char.add("virus", random.choice(list("abcdefghijkl"), (120, 30))).tolist()
    mixtures = np.pad(planted.document_counts.toarray(), ((0, 120), (0, 1)))
    mixtures[500:, -1] = 30
    vectors = mixtures + random.normal(size=mixtures.shape)
    old, new = ({"vectors": part} if with_vectors else {} for part in np.split(vectors, [500]))
    before = Corpus.from_tokens(planted.token_lists, planted.times, **old)
    after = before.append_tokens(virus, ["2020-03-01"] * 120, **new)
    model = fit(before, chains=3, meaning=with_vectors)

    updated = update(load(io.BytesIO(saved(model))), after)
    assert_same_model(load(io.BytesIO(saved(updated))), update(model, after))
    assert updated.settings.chains == 3
    (added,) = updated.topics(q="virusa").rows()[:1]
    assert added["new"]
    assert added["stability"] > 0.9
    first, second = (chain.counts.toarray() for chain in updated.result.chains)
    assert first.shape != second.shape or not np.allclose(first[:500], second[:500])


def test_every_chain_keeps_the_seeded_topic_through_an_update():
    seeds = {"Mine": [entry["word"] for entry in fitted(n_topics=6).topics(words=3)[0]["words"]]}
    before = Corpus.from_records(records()[:1100])
    model = update(fit(before, chains=3, seeds=seeds, sweeps=40), before.append(records()[1100:]))
    assert [list(chain.identity.seeded_rows) for chain in model.result.chains] == [["Mine"]] * 2
    assert {topic["label"]: topic["stability"] for topic in model.reduce(3)}["Mine"] > 0.9


def test_a_refit_has_the_chains_that_it_asks_for():
    assert set(fit(corpus(), previous=fitted(chains=4), **TOO_MANY).topics()["stability"]) == {None}
    refit = fit(corpus(), previous=fitted(), chains=4, **TOO_MANY)
    assert list(stability(refit)) == list(stability(fitted(chains=4)))


def test_an_update_with_nothing_new_prepares_nothing(monkeypatch):
    monkeypatch.delattr(fitting, "prepare")
    model = fitted(chains=4)
    assert update(model, corpus()) is model
