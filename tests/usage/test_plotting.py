import io

import numpy as np
import pytest
from matplotlib import pyplot

from nptot_core import Corpus, InputError, fit


@pytest.fixture(scope="module")
def model(planted_file):
    return fit(Corpus.from_file(planted_file), kind="tot-multimodal", n_topics=4, sweeps=30)


def test_each_panel_draws_its_topics_curve(model):
    figure = model.plot(top=3, interval="year")

    assert len(figure.axes) == 3
    for ax in figure.axes:
        topic_id = model.topic_ids[model.labels.index(ax.get_title("left"))]
        assert np.allclose(
            ax.lines[0].get_ydata(), model.curves(topic_ids=[topic_id], interval="year")["share"]
        )
        assert ax.lines[0].get_xdata()[0] == np.datetime64("2000-07-02")


def test_a_stack_adds_up_to_one(model):
    (ax,) = model.plot(top=2, stacked=True).axes

    assert len(ax.collections) == 3
    assert ax.collections[-1].get_paths()[0].vertices[:, 1].max() == pytest.approx(1, abs=1e-4)


def test_groups_get_a_line_each(model):
    (ax,) = model.plot(topic_ids=model.topic_ids[0], group_by="source").axes

    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["outlet-0", "outlet-1"]
    with pytest.raises(InputError, match="where"):
        model.plot(stacked=True, group_by="source")


def test_labels_are_never_formulas(model):
    labels = dict(zip(model.topic_ids, [r"$\broken{$", "_hidden", "$5 and $6", "plain"], strict=True))
    figure, ax = pyplot.subplots()

    assert model.with_labels(labels).plot(ax=ax) is figure

    figure.savefig(io.BytesIO())
    model.with_labels(labels).plot().savefig(io.BytesIO())
    assert {text.get_text() for text in ax.get_legend().get_texts()} == set(labels.values())


def test_a_numeric_axis_is_drawn_in_its_own_units(planted):
    depths = np.linspace(0, 50, 100)
    model = fit(Corpus.from_tokens(planted.token_lists[:100], depths, time_format="number"), sweeps=5)

    drawn = model.plot(top=1).axes[0].lines[0].get_xdata()

    assert 0 <= drawn[0] < 5
    assert 45 < drawn[-1] < 55
