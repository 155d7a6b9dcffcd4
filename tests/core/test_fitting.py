import io

import numpy as np
import pytest

from nptot_core import Corpus, FitSettings, InputError, fit
from nptot_core.fitting import finish, load_state, prepare, save_state, start, step, update
from nptot_core.planted import plant
from nptot_core.sampler import chain

BASELINES = ["tot", "tot-multimodal", "lda-unimodal", "lda-multimodal"]
YEARS = list(range(2000, 2020))


@pytest.fixture(scope="module")
def planted():
    return plant(4, 900, 50, peaks=(2, 3), undated=0.1)


@pytest.fixture(scope="module")
def corpus(planted):
    return planted.corpus()


def assert_same(first, second):
    assert np.array_equal(first.topic_word, second.topic_word)
    assert np.array_equal(first.prior(YEARS), second.prior(YEARS))
    assert (first.document_topic != second.document_topic).nnz == 0
    assert first.trace == second.trace


def test_the_seed_alone_decides_the_model(corpus):
    model = fit(corpus, threads=1)
    assert_same(fit(corpus, threads=3), model)
    assert fit(corpus, threads=1, seed=1).trace != model.trace


@pytest.mark.parametrize(
    "settings", [{}, {"kind": "tot", "n_topics": 4, "time_coupling": "token", "sweeps": 50}]
)
def test_a_checkpoint_at_every_step_changes_nothing(corpus, settings):
    job = prepare(corpus, FitSettings(**settings))
    state = start(job)
    while not state.finished:
        step(job, state)
        save_state(state, file := io.BytesIO())
        state = load_state(job, file)
    assert_same(finish(job, state), fit(corpus, **settings))


def test_a_large_fit_can_stop_between_passes_of_splits_and_merges(corpus, monkeypatch):
    monkeypatch.setattr(chain, "_MOST_TOKENS_A_CALL", 1)
    job = prepare(corpus, FitSettings(sweeps=60))
    state, pauses = start(job), set()
    while not state.finished:
        step(job, state)
        pauses.add(state.schedule.passes_left)
        save_state(state, file := io.BytesIO())
        state = load_state(job, file)
    assert len(pauses) >= 3
    assert [entry["sweep"] for entry in state.trace] == list(range(6, 61, 6))
    assert_same(finish(job, state), fit(corpus, sweeps=60))


def test_another_fits_checkpoint_is_refused(corpus):
    save_state(start(prepare(corpus, FitSettings())), file := io.BytesIO())
    with pytest.raises(InputError, match="checkpoint file is inconsistent"):
        load_state(prepare(corpus, FitSettings(holdout=0.5)), file)


def test_a_look_at_an_unfinished_fit_does_not_disturb_it(corpus):
    job = prepare(corpus, FitSettings(sweeps=30))
    state = start(job)
    while not state.finished:
        step(job, state)
        assert finish(job, state).sweeps == state.sweep
    assert_same(finish(job, state), fit(corpus, sweeps=30))


def test_progress_rises_to_one_and_the_fit_stops_on_a_plateau(corpus):
    reports = []
    model = fit(corpus, on_progress=reports.append)
    fractions = [report.fraction for report in reports]
    assert fractions == sorted(fractions)
    assert (fractions[-1], reports[-1].sweep, model.converged) == (1, model.sweeps, True)
    assert model.sweeps < 400


@pytest.mark.parametrize("sweeps", [1, 5, 7, 31])
def test_sweeps_is_exact(corpus, sweeps):
    model = fit(corpus, sweeps=sweeps, holdout=0)
    assert model.sweeps == sweeps
    assert model.topic_sizes.sum() == pytest.approx(corpus.n_tokens)


@pytest.mark.parametrize("coupling", ["table", "token"])
@pytest.mark.parametrize("kind", BASELINES)
def test_every_baseline_keeps_its_topics_and_models_time(corpus, kind, coupling):
    model = fit(corpus, kind=kind, n_topics=6, time_coupling=coupling, sweeps=60)
    assert model.topic_word.sum(axis=1) == pytest.approx(np.ones(6), abs=1e-4)
    assert np.ptp(model.prior(YEARS), axis=0).max() > 0.01
    assert (model.n_time_components == 6) == (kind in ("tot", "lda-unimodal"))


def test_lda_finds_its_topics_without_the_dates(planted, corpus):
    shuffled = Corpus.from_tokens(planted.token_lists, planted.times[::-1])
    settings = {"n_topics": 4, "sweeps": 6, "holdout": 0}
    assert np.array_equal(*(fit(c, kind="lda-unimodal", **settings).topic_word for c in (corpus, shuffled)))


def test_mixtures_follow_several_peaks_better_than_one_component(planted, corpus):
    def error(kind):
        model = fit(corpus, kind=kind, n_topics=6)
        rows, _ = planted.match(model.topic_word, model.vocabulary)
        shares = model.result.topic_curves.share(planted.grid, planted.grid + 1)[:, rows]
        return np.abs(shares - planted.curves).mean()

    assert error("tot-multimodal") < 0.7 * error("tot")


def test_fixed_priors_stay_fixed(corpus):
    priors = {"document_concentration": 2.0, "topic_concentration": 3.0, "curve_concentration": 4.0}
    priors |= {"component_concentration": 5.0, "word_smoothing": 0.25}
    assert fit(corpus, sweeps=24, priors=priors).hyperparameters == pytest.approx(priors)


@pytest.mark.parametrize("time", [None, "2020-01-01"])
def test_two_themes_are_found_with_one_date_or_none(time):
    model = fit(Corpus.from_tokens([list("abcabc"), list("defdef")] * 30, [time] * 60), holdout=0)
    assert model.n_topics == 2
    assert np.isfinite(model.prior([time])).all()


def test_one_short_document_is_one_topic():
    assert fit(Corpus.from_tokens([list("abcde")], [2020])).n_topics == 1


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"topics": 5}, "unknown setting 'topics'"),
        ({"n_topics": 5}, "finds the number of topics itself"),
        ({"kind": "tot"}, "set n_topics"),
        ({"sweeps": 0}, "sweeps"),
        ({"priors": {"alpha": 1}}, "unknown setting 'priors.alpha'"),
    ],
)
def test_a_mistaken_setting_is_named(corpus, settings, cause):
    with pytest.raises(InputError, match=cause):
        fit(corpus, **settings)


def test_an_update_refuses_another_corpus(corpus):
    with pytest.raises(InputError, match="model's own corpus"):
        update(fit(corpus, sweeps=6), plant(2, 50, 10).corpus())
