"""Section 5.3: the five models on one 70:30 split, and the time components of a bilingual corpus."""

import hashlib
from collections.abc import Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.paper.cache import Cache, Result
from nptot_core import Corpus, FitSettings, Model, fit, fitting
from nptot_core.corpus import select
from nptot_core.corpus.bags import Bags
from nptot_core.prediction.folding import within_budget
from nptot_core.prediction.scores import score

BASELINES = ("tot", "tot-multimodal", "lda-unimodal", "lda-multimodal")
REGIMES = ("table", "token", "token, 5% rule")
HOLDOUT = 0.3

_CHANGED_TO_STOP = 0.05
_MOST_SWEEPS_UNDER_THE_RULE = 200
_HARMONIC_MEAN_TOKENS = 50_000
_CURVE_POINTS = 300


class Source:
    """A corpus file, read only if a fit needs it."""

    def __init__(self, path: Path) -> None:
        self.path, self.name = path, path.name.partition(".")[0]
        with path.open("rb") as file:
            self.digest = hashlib.file_digest(file, "sha256").hexdigest()

    @cached_property
    def corpus(self) -> Corpus:
        return Corpus.from_file(self.path)


def compare(source: Source, topic_counts: Sequence[int], cache: Cache, threads: int) -> list[Result]:
    """Every model under every regime. LDA's topics never see a date, so one fit serves all three."""
    sizes = [("nptot", None), *((kind, count) for kind in BASELINES for count in topic_counts)]
    results = []
    for regime in REGIMES:
        for kind, count in sizes:
            fitted_as = REGIMES[0] if kind.startswith("lda") else regime
            by_rule = fitted_as == REGIMES[2]
            settings = {"kind": kind, "n_topics": count, "time_coupling": fitted_as.partition(",")[0]}
            settings |= {"holdout": HOLDOUT, "seed": 1}
            run = partial(_run, source, settings | {"threads": threads}, by_rule)
            name = f"{source.name}, {regime}, {kind} {count or ''}"
            result = cache.result(name, [source.digest, settings, by_rule], run)
            results.append(result | {"regime": regime, "kind": kind})
    return results


def describe_bilingual(source: Source, cache: Cache, threads: int) -> Result:
    def run() -> Result:
        model = fit(source.corpus, seed=1, holdout=0, threads=threads)
        components = model.result.topic_curves.components
        return describe(model) | {"topic_weights": components.topic_weights.round(5).tolist()}

    return cache.result(source.name, [source.digest, "bilingual"], run)


def fit_by_the_rule(corpus: Corpus, settings: dict[str, Any]) -> tuple[Model, bool]:
    """Stop once under 5% of tokens change in a sweep. Also says whether that ever happened."""
    job = fitting.prepare(corpus, FitSettings(**settings, sweeps=_MOST_SWEEPS_UNDER_THE_RULE))
    state = fitting.start(job)
    fired = False
    while not (state.finished or fired):
        fitting.step(job, state)
        fired = bool(state.changed < _CHANGED_TO_STOP)
    return fitting.finish(job, state), fired


def describe(model: Model) -> Result:
    """What the figures need: each topic's size, top words and share over the corpus's dates."""
    times = model.result.documents.times
    moments = np.linspace(*np.nanquantile(times.middle, [0.001, 0.999]), _CURVE_POINTS)
    half_step = (moments[1] - moments[0]) / 2
    return {
        "n_topics": model.n_topics,
        "sizes": (model.topic_sizes / model.topic_sizes.sum()).tolist(),
        "themes": [theme.model_dump() for theme in model.result.identity.themes],
        "moments": moments.tolist(),
        "numeric": model.axis.numeric,
        "shares": model.result.topic_curves.share(moments - half_step, moments + half_step)
        .T.round(5)
        .tolist(),
    }


def _run(source: Source, settings: dict[str, Any], by_rule: bool) -> Result:
    model, fired = (
        fit_by_the_rule(source.corpus, settings) if by_rule else (fit(source.corpus, **settings), None)
    )
    training = select(source.corpus, model.settings)
    documents = Bags(training.words, training.offsets, training.times)
    held_out = np.flatnonzero(model.result.documents.held_out)
    sample = documents.take(within_budget(held_out, documents.lengths, _HARMONIC_MEAN_TOKENS))
    harmonic = score(
        model.predictor, sample, model.result.documents.times, "harmonic-mean", settings["threads"]
    )
    return {
        **describe(model),
        **model.result.scores.model_dump(),
        "harmonic_log_likelihood": harmonic.joint_log_likelihood,
        "sweeps": model.sweeps,
        "changed": model.trace[-1]["changed"],
        "rule_fired": fired,
        "n_documents": model.n_documents,
        "n_corpus_tokens": len(documents.words),
        "n_words": len(model.vocabulary),
    }
