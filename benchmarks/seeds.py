"""How seeded topics keep to their concepts, and what they cost the other topics.

    python -m benchmarks.seeds speeches.jsonl.gz "Slavery: slave*; Tariff: tariff*" --interval decade
    python -m benchmarks.seeds headlines.jsonl.gz "SPORTS: nfl, nba, olympic*" --tune

A corpus is gzipped JSON Lines of `text` and `timestamp`. A topic that is named after a value of `label` is
also scored on finding those documents, by average precision. It needs the `benchmark` extra.
"""

import argparse
import gzip
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import orjson
from sklearn.metrics import average_precision_score

from app.commands.seeds import by_label, typed_seeds
from nptot_core import Corpus, Model, fit
from nptot_core.corpus.search import find
from nptot_core.result.identity import likeness
from nptot_core.sampler import seeded_topics, seeds

# Each tuned constant, and values on either side of it.
_ALTERNATIVES = [
    (seeds, "WEIGHT", (1.5, 6.0)),
    (seeds, "REACH", (8, 32)),
    (seeds, "LEAST_LIFT", (1.5, 4.0)),
    (seeds, "DOCUMENT_COUNT", (0.25, 4.0)),
    (seeded_topics, "LEAST_NEAR", (0.15, 0.45)),
]
_SAME_THEME = 0.5


def scores(model: Model, corpus: Corpus, labels: Any, interval: str) -> dict[str, list[float]]:
    """For each seeded topic: its share, the part of it in documents that hold a seed, the correlation of its
    curve with their mentions, and the average precision of the topic and of the mentions."""
    found, documents = {}, model.result.documents
    for label, row in model.result.identity.seeded_rows.items():
        terms, tokens = model.settings.seeds[label], documents.counts[:, [row]].toarray()[:, 0]
        held, wanted = find(corpus, terms).held, labels == label
        curve = model.curves(topic_ids=[model.topic_ids[row]], interval=interval)["share"]
        mentions = np.array(corpus.mentions(terms, interval=interval)["observed"], float)
        known = np.isfinite(mentions)
        found[label] = [
            100 * tokens.sum() / documents.lengths.sum(),
            tokens[held].sum() / tokens.sum(),
            np.corrcoef(np.array(curve)[known], mentions[known])[0, 1],
            *(
                average_precision_score(wanted, values) if wanted.any() else np.nan
                for values in (tokens / np.maximum(documents.lengths, 1), held)
            ),
        ]
    return found


def describe(model: Model, plain: Model) -> str:
    alike = likeness(plain.result.identity.themes, model.result.identity.themes).max(axis=1)
    return (
        f"{model.n_topics} topics, perplexity {model.evaluation()['perplexity']:,.0f}, "
        f"{np.mean(alike >= _SAME_THEME):.0%} of the unseeded fit's topics found"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("seeds", type=typed_seeds)
    parser.add_argument("--interval", default="month")
    parser.add_argument("--words-alone", action="store_true")
    parser.add_argument("--vectors", type=np.load, help="a NumPy file of them, in place of the encoder's")
    parser.add_argument("--tune", action="store_true", help="also try other values of each tuned constant")
    given = parser.parse_args()
    with gzip.open(given.corpus) as lines:
        rows = [orjson.loads(line) for line in lines]
    texts, times, labels = ([row.get(name) for row in rows] for name in ("text", "timestamp", "label"))
    corpus, meaning = Corpus.from_texts(texts, times, vectors=given.vectors), not given.words_alone

    def run(title: str) -> tuple[Model, dict[str, list[float]]]:
        model = fit(corpus, meaning=meaning, seeds=by_label(given.seeds), seed=1)
        found = scores(model, corpus, np.array(labels), given.interval)
        print(f"{title}: {describe(model, plain)}; means {np.mean(list(found.values()), axis=0).round(2)}")
        return model, found

    plain = fit(corpus, meaning=meaning)
    print(f"Unseeded, from another random start: {describe(fit(corpus, meaning=meaning, seed=1), plain)}")
    model, found = run("Seeded")
    print("| Topic | Share, % | Beside a seed | Correlation | Precision | Of the mentions | Words |")
    for label, row in model.result.identity.seeded_rows.items():
        words = ", ".join(model.result.identity.themes[row].words[:10])
        print(f"| {label} | {' | '.join(f'{value:.2f}' for value in found[label])} | {words} |")
    print(*(warning.detail for warning in model.warnings if "seeds" in warning.code), sep="\n")
    for module, name, values in _ALTERNATIVES if given.tune else []:
        for value in values:
            with patch.object(module, name, value):
                run(f"{name} = {value}")


if __name__ == "__main__":
    main()
