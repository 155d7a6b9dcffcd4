"""Contrasts between groups: few false findings, true ones found and covered, and plain refusals."""

from functools import cache

import numpy as np
import pytest
from scipy import sparse, stats

from nptot_core import InputError
from nptot_core.corpus import Column
from nptot_core.errors import NotFoundError
from nptot_core.estimation.overlap import Members, contrast
from nptot_core.planted import plant
from tests.support.truth import true_model


def column(codes, values=None):
    codes = np.asarray(codes, np.int32)
    return Column(codes, values or [f"v{code}" for code in range(codes.max() + 1)])


@cache
def speeches():
    """Forty speakers who follow one another, each with a mixture of their own."""
    planted = plant(8, 2000, 40, n_words=200, cluster_size=50, length_spread=0.5, seed=4)
    columns = {"speaker": column(planted.clusters), "sitting": column(np.arange(2000) // 10)}
    return planted, true_model(planted, columns=columns)


def split(seed, n_first=20):
    """The model of the speeches, and the name of a new column that splits its speakers at random."""
    planted, model = speeches()
    sides = np.random.default_rng(seed).permutation(40) >= n_first
    name = f"split-{seed}-{n_first}"
    columns = model.result.documents.columns
    for old in [other for other in columns if other.startswith("split")]:
        del columns[old]
    columns[name] = column(sides[planted.clusters], ["a", "b"])
    return model, name


def holds(table, truth=0.0):
    return (np.array(table["lower"]) <= truth) & (truth <= np.array(table["upper"]))


@pytest.mark.parametrize("n_first", [20, 6])
def test_random_splits_of_speakers_seldom_differ(n_first):
    tables = [model.contrasts(by) for model, by in (split(seed, n_first) for seed in range(40))]
    assert {table.meta["cluster_by"] for table in tables} == {"speaker"}
    assert sum(min(table["q_value"]) < 0.05 for table in tables) <= 4
    assert 0.86 < np.mean([holds(table) for table in tables]) < 0.98


def test_finer_clusters_are_used_when_asked_for_with_a_warning():
    model, by = split(0)
    table = model.contrasts(by, cluster_by="documents")
    assert table.meta["cluster_by"] == "documents" and table.meta["n_clusters_a"] > 40
    assert table["difference"] == pytest.approx(model.contrasts(by)["difference"])
    assert min(table["q_value"]) < 0.05
    assert "coarser_clusters" in [warning["code"] for warning in table.meta["warnings"]]


def test_a_column_is_nested_though_one_speaker_changes_sides():
    model, by = split(1)
    codes = model.result.documents.columns[by].codes
    codes[:25] = 1 - codes[:25]
    assert model.contrasts(by).meta["cluster_by"] == "speaker"


def test_the_bands_of_groups_are_clustered_too_but_never_by_the_chosen_column():
    model, by = split(2)

    def width(table):
        return np.subtract(table["upper"], table["lower"]).mean()

    grouped, chosen = (
        model.curves(group_by=by, interval="year"),
        model.curves(where={by: "a"}, interval="year"),
    )
    assert grouped.meta["cluster_by"] == chosen.meta["cluster_by"] == "speaker"
    assert [row["upper"] for row in grouped if row["group"] == "a"] == chosen["upper"]
    assert width(grouped) > 1.3 * width(model.curves(group_by=by, interval="year", cluster_by="documents"))
    assert model.popularity(2010, where={by: "a"}).meta["cluster_by"] == "speaker"
    assert model.curves(where={"speaker": "v3", by: ["a", "b"]}).meta["cluster_by"] == "sitting"
    assert model.curves().meta["cluster_by"] is None


@cache
def feed():
    """The last outlet joins halfway, and gives half of its words to the first topic."""
    planted = plant(6, 6000, 30, n_words=200, n_sources=3, newcomer=True, seed=5)
    columns = {
        "source": column(planted.sources),
        "copy": column(2 - planted.sources),
        "flag": column(np.where(planted.sources == 2, 0, -1)),
        "half": column(planted.start > np.median(planted.start)),
    }
    return planted, true_model(planted, columns=columns)


def test_a_planted_difference_is_found_and_covered():
    planted, model = feed()
    table = model.contrasts("source", "v2")
    late = planted.share(planted.start[planted.sources == 2]).mean(axis=0)
    truth = (np.eye(6)[0] - late) / 2
    assert holds(table, truth[[model.row_of(each) for each in table["topic_id"]]]).sum() >= 5
    assert model.row_of(table[0]["topic_id"]) == 0 and table[0]["q_value"] < 1e-6
    assert table[0]["upper"] - table[0]["lower"] < 0.05
    # Neither another name for the outlets nor a column that only one of them fills is taken for clusters.
    assert (table.meta["cluster_by"], table.meta["group_b"]) == (None, "(rest)")
    assert sum(table["share_a"]) == pytest.approx(1) == sum(table["share_b"])


def test_groups_that_differ_only_in_their_times_do_not_differ():
    planted = plant(6, 6000, 30, n_words=200, seed=6)
    lateness = stats.rankdata(planted.start) / 6000
    late = np.random.default_rng(0).random(6000) < lateness**2
    model = true_model(planted, columns={"side": column(late)})
    pooled = [planted.document_counts[side].sum(axis=0) / (30 * side.sum()) for side in (late, ~late)]
    table = model.contrasts("side")
    assert np.abs(pooled[0] - pooled[1]).max() > 4 * np.abs(table["difference"]).max()
    assert min(table["q_value"]) > 0.05


def test_adjusting_removes_a_difference_that_sources_make():
    planted, _ = feed()
    side = np.random.default_rng(0).random(6000) < np.where(planted.sources == 2, 0.8, 0.3)
    model = true_model(planted, columns={"source": column(planted.sources), "side": column(side)})
    assert min(model.contrasts("side")["q_value"]) < 1e-4
    assert min(model.contrasts("side", adjust_for="source")["q_value"]) > 0.05
    assert min(model.contrasts("side", where={"source": ["v0", "v1"]})["q_value"]) > 0.05


@pytest.mark.parametrize("weight_by", ["words", "documents", "speaker"])
def test_at_one_date_the_shares_are_those_that_popularity_observes(weight_by):
    planted = plant(4, 600, 30, n_words=200, years=3, resolution="year", n_sources=2, length_spread=0.5)
    columns = {"source": column(planted.sources), "speaker": column(np.arange(600) % 7)}
    model = true_model(planted, columns=columns)
    table = model.contrasts("source", ["v1", "v0"], 2001, 2001, weight_by=weight_by)
    for name, value in (("share_a", "v1"), ("share_b", "v0")):
        popular = model.popularity(2001, where={"source": value}, weight_by=weight_by)
        observed = dict(zip(popular["topic_id"], popular["observed"], strict=True))
        assert table[name] == pytest.approx([observed[each] for each in table["topic_id"]], abs=1e-6)


def undated(values, in_a, clusters):
    n = len(values)
    counts = sparse.csr_array(np.column_stack([values, 1 - values]).astype(np.float32))
    members = Members(np.arange(n), np.full(n, np.nan), in_a, np.ones(n), clusters, None, None)
    return contrast(counts, np.ones(n, int), members)


def test_with_equal_clusters_and_no_dates_it_is_students_test_of_their_means():
    values, clusters = np.random.default_rng(0).random(120), np.arange(120) // 10
    found, means = undated(values, clusters < 6, clusters), values.reshape(12, 10).mean(axis=1)
    score = (found.shares[0, 0] - found.shares[1, 0]) / found.error[0]
    assert (score, found.freedom) == pytest.approx(
        (stats.ttest_ind(means[:6], means[6:]).statistic, 10), 1e-4
    )


def test_a_small_group_that_lacks_a_rare_topic_is_not_thereby_different():
    values = (np.arange(20_000) % 50 == 49).astype(float)
    found = undated(values, np.arange(20_000) < 10, np.arange(20_000))
    assert found.shares[0, 0] == 0 and found.error[0] > found.shares[1, 0]


def test_refusals_name_their_cause():
    few, by = split(3, 2)
    with pytest.raises(InputError, match="Too few clusters to compare: 'a' has 2 and 'b' has 38 values of"):
        few.contrasts(by)
    _, model = feed()
    for arguments, options, error, cause in [
        (("half",), {}, InputError, "hardly any documents at the same times"),
        (("source", "v2"), {"adjust_for": "copy"}, InputError, "with the same 'copy'"),
        (("party",), {}, NotFoundError, "by: 'party' is not a metadata column"),
        (("source", "v9"), {}, NotFoundError, "group: no document has 'v9'"),
        (("source",), {"where": {"source": "v1"}}, InputError, "fewer than two values"),
        (("source", ["v1", "v1"]), {}, InputError, "two different values"),
        (("source", "v2"), {"end": 2003}, InputError, "'v2' has no document"),
        (("source", "v2"), {"cluster_by": "source"}, InputError, "Too few clusters"),
        (("source", "v2"), {"cluster_by": "nope"}, NotFoundError, "cluster_by: 'nope'"),
        (("source", "v2"), {"level": 90}, InputError, "level"),
    ]:
        with pytest.raises(error, match=cause):
            model.contrasts(*arguments, **options)


def test_with_no_group_named_the_two_largest_are_compared():
    planted, _ = speeches()
    codes = np.where(np.arange(2000) < 10, 0, 1 + np.arange(2000) % 3 % 2)
    model = true_model(planted, columns={"party": column(codes, ["fringe", "right", "left"])})
    assert model.contrasts("party") == model.contrasts("party", ["left", "right"])
