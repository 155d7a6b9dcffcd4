import numpy as np

from nptot_core.planted import Burst, plant


def test_a_seed_fixes_the_corpus_and_its_truth_whatever_the_size():
    one, again, larger = plant(seed=1), plant(seed=1), plant(n_documents=3000, seed=1)
    assert np.array_equal(one.words, again.words) and one.times == again.times
    assert np.array_equal(one.curves, larger.curves) and np.array_equal(one.topic_word, larger.topic_word)
    assert not np.array_equal(one.words, plant(seed=2).words)


def test_documents_follow_the_true_topics_and_curves():
    planted = plant(4, 20_000, 20, bursts=[Burst((1,), 0.5)], volume="growing")
    counts = planted.document_counts.toarray()
    assert np.array_equal(counts.sum(axis=1), np.diff(planted.offsets))
    expected = counts.sum(axis=0) @ planted.topic_word
    assert np.abs(np.bincount(planted.words, minlength=1500) - expected).sum() < 0.05 * expected.sum()
    edges = np.linspace(planted.grid[0], planted.grid[-1], 6)
    for start, end, truth in zip(edges, edges[1:], planted.period_share(edges[:-1], edges[1:]), strict=False):
        inside = counts[(start <= planted.start) & (planted.start < end)].sum(axis=0)
        assert np.abs(inside / inside.sum() - truth).max() < 0.04


def test_clusters_share_a_date_and_a_newcomer_starts_late():
    planted = plant(3, 1000, 5, cluster_size=10, n_sources=2, newcomer=True, resolution="year", undated=0.2)
    records = list(planted.records())
    assert len({(row["speech"], row["timestamp"], row["source"]) for row in records}) == 100
    assert min(row["timestamp"] or "9" for row in records if row["source"] == "outlet-1") == "2010"
    assert None in planted.times and [row["text"] for row in records] == planted.texts


def test_match_finds_topics_through_another_vocabulary():
    planted = plant(5, 10, 5)
    rows, distances = planted.match(planted.topic_word[::-1, ::-1], planted.vocabulary[::-1])
    assert rows.tolist() == [4, 3, 2, 1, 0] and np.allclose(distances, 0)
