"""The served curves of default fits against planted truth, and the examples of the manual."""

import re
from pathlib import Path

import numpy as np
import pytest

from nptot_core import fit
from nptot_core.planted import plant
from tests.support.truth import edges, grid


def fitted(planted):
    model = fit(planted.corpus(), threads=1)
    return model, planted.match(model.topic_word, model.vocabulary)[0]


@pytest.mark.parametrize(("n_topics", "n_documents", "seeds"), [(3, 600, range(4)), (12, 2400, range(2))])
def test_shares_correlate_with_the_true_curves(n_topics, n_documents, seeds):
    days = np.arange("2000-01-15", "2020-01-01", 30, dtype="datetime64[D]")
    correlations = []
    for seed in seeds:
        planted = plant(n_topics, n_documents, 75, seed=seed)
        model, rows = fitted(planted)
        truth = planted.share(days.astype("datetime64[s]").astype(float))
        share = model.share(days.astype(str).tolist())[:, rows]
        correlations += [np.corrcoef(share[:, k], truth[:, k])[0, 1] for k in range(n_topics)]
    assert np.mean(correlations) > 0.97


def test_ten_times_the_volume_leaves_shares_flat_to_the_edges():
    planted = plant(4, 4400, 30, peaks=(0, 0), volume=[1, 10], years=10)
    model, rows = fitted(planted)
    assert np.abs(grid(model.curves(interval="month"), "share")[:, rows] - planted.curves[0]).max() < 0.05


def test_yearly_dates_give_smooth_monthly_curves():
    planted = plant(6, 2400, 40, resolution="year")
    model, rows = fitted(planted)
    table = model.curves(interval="month")
    share, truth = grid(table, "share")[:, rows], planted.period_share(*edges(table))
    assert np.abs(np.diff(share, axis=0)).sum() < 1.3 * np.abs(np.diff(truth, axis=0)).sum()
    assert np.abs(share - truth).mean() < 0.03


def test_the_manuals_examples_run(tmp_path, monkeypatch):
    page = (Path(__file__).parents[3] / "docs" / "answers.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    exec("\n".join(re.findall(r"^```python\n(.*?)^```", page, re.MULTILINE | re.DOTALL)), {})
    assert (tmp_path / "speeches.nptot").is_file()
