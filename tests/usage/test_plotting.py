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


@pytest.fixture(scope="module")
def with_gaps(planted):
    """One outlet writes in 2000, 2001 and 2005; the other in every year to 2009."""
    years = [2000 + number % 10 for number in range(200)]
    outlets = [
        "rare" if year in (2000, 2001, 2005) and n % 20 < 10 else "daily" for n, year in enumerate(years)
    ]
    metadata = {"outlet": outlets}
    return fit(
        Corpus.from_tokens(planted.token_lists[:200], list(map(str, years)), metadata=metadata), sweeps=5
    )


def test_no_line_is_drawn_without_documents_and_a_lone_period_is_marked(with_gaps):
    (line,) = with_gaps.plot(top=1, interval="year", where={"outlet": "rare"}).axes[0].lines

    assert np.flatnonzero(np.isfinite(line.get_ydata())).tolist() == [0, 1, 5]
    assert np.flatnonzero(line.get_markevery()).tolist() == [5]


def test_a_stack_gives_a_lone_period_its_width(with_gaps):
    (ax,) = with_gaps.plot(top=1, interval="year", where={"outlet": "rare"}, stacked=True).axes

    days = [np.ptp(path.vertices[:, 0]) for path in ax.collections[0].get_paths()]
    assert days == [731, 365]


def test_a_script_without_a_font_is_told_what_to_install(model, monkeypatch):
    monkeypatch.setattr("nptot_core.plotting._FALLBACK_FONTS", ())

    with pytest.warns(UserWarning, match="Noto Sans CJK"):
        model.with_labels(dict.fromkeys(model.topic_ids, "学校")).plot(top=1)
