"""Reproduce the paper: write its figures as images, and print the tables as Markdown.

python -m benchmarks.paper sotu.jsonl.gz nips.jsonl.gz --results ~/paper
"""

import argparse
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rc_context

from benchmarks.paper import comparison, figures, synthetic
from benchmarks.paper.cache import Cache, Result

_MEASURES = {
    "perplexity": ("perplexity", "perplexity"),
    "likelihood": ("joint_log_likelihood", "−log likelihood a word"),
    "harmonic-mean": ("harmonic_log_likelihood", "−log likelihood a word"),
}


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.paper", description=__doc__)
    parser.add_argument("corpora", nargs="*", type=Path, help="dated texts, in any format that nptot reads")
    parser.add_argument("--bilingual", type=Path, help="a corpus in two scripts, for figure 5")
    parser.add_argument(
        "--pair", nargs=2, action="append", metavar="WORD", help="a word of it, and its translation"
    )
    parser.add_argument(
        "--results", type=Path, required=True, help="keeps each finished fit; empty it to refit"
    )
    parser.add_argument("--images", type=Path, help="where the figures go (default: beside the results)")
    parser.add_argument("--topics", type=int, nargs="+", default=[20, 50, 100], help="the baselines' sizes")
    parser.add_argument("--words", nargs="+", default=[], help="for figure 4, a word of each corpus's theme")
    parser.add_argument("--seeds", type=int, default=5, help="synthetic corpora to generate; 0 for none")
    parser.add_argument("--threads", type=int, default=1)
    options = parser.parse_args(arguments)
    if options.bilingual and not options.pair:
        parser.error("--bilingual needs at least one --pair")
    for path in filter(None, [*options.corpora, options.bilingual]):
        if not path.is_file():
            parser.error(f"no such file: {path}")
    with rc_context(figures.STYLE):
        _reproduce(options)


def _reproduce(options: argparse.Namespace) -> None:
    cache, images = Cache(options.results), options.images or options.results
    images.mkdir(parents=True, exist_ok=True)
    if options.seeds > 0:
        results = synthetic.experiment(options.seeds, cache, options.threads)
        figures.synthetic(results, images / "paper-synthetic.png")
        _print_synthetic(results)

    corpora = {}
    for source in map(comparison.Source, options.corpora):
        corpora[source.name] = comparison.compare(source, options.topics, cache, options.threads)
        _print_comparison(source.name, corpora[source.name])
    if corpora:
        for name, (key, label) in _MEASURES.items():
            figures.measure(corpora, key, label, images / f"paper-{name}.png")
        rows = figures.themes(corpora, options.words, images / "paper-themes.png")
        _print_table("One theme in TOT and npTOT", ["Corpus", "Coupling", "Model", "Top words"], rows)

    if options.bilingual:
        result = comparison.describe_bilingual(comparison.Source(options.bilingual), cache, options.threads)
        rows = figures.shared_components(result, options.pair, images / "paper-components.png")
        columns = ["Topic", "Counterpart", "Weight in common", "Median in that script", "Rank"]
        _print_table("Shared time components", columns, rows)


def _print_synthetic(results: Sequence[Result]) -> None:
    rows = []
    for reading in synthetic.READINGS:
        for model in synthetic.MODELS:
            runs = [run for run in results if (run["reading"], run["model"]) == (reading, model)]
            counts = [run["n_topics"] for run in runs]
            found = np.mean([np.less(run["distances"], synthetic.FOUND_WITHIN).sum() for run in runs])
            correlation = np.nanmean([run["correlations"] for run in runs])
            spread = f"{np.mean(counts):.1f} ({min(counts)}-{max(counts)})"
            rows.append([reading, model, spread, f"{found:.1f}", f"{correlation:.2f}"])
    alone = np.mean([sum(run["isolated"]) for run in results])
    columns = ["Mixtures", "Model", "Topics (range)", "True topics matched", "Curve correlation"]
    _print_table(f"Synthetic: {synthetic.N_TOPICS} topics, {alone:.1f} without a near twin", columns, rows)


def _print_comparison(name: str, results: Sequence[Result]) -> None:
    sizes = "{n_documents:,} documents, {n_corpus_tokens:,} tokens, {n_words:,} words".format(**results[0])
    formats = {
        "Regime": "{regime}",
        "Model": "{name}",
        "Topics": "{n_topics}",
        "Perplexity": "{perplexity:,.0f}",
        "Without the date": "{perplexity_without_time:,.0f}",
        "Left-to-right": "{joint_log_likelihood:.3f}",
        "Harmonic mean": "{harmonic_log_likelihood:.3f}",
        "NPMI": "{coherence:.3f}",
        "Sweeps": "{sweeps}",
        "Changed": "{changed:.1%}",
    }
    rows = [
        [cell.format(**run, name=figures.NAMES[run["kind"]]) for cell in formats.values()] for run in results
    ]
    _print_table(f"{name}: {sizes}", list(formats), rows)


def _print_table(title: str, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    lines = [columns, ["---"] * len(columns), *rows]
    print(f"\n## {title}\n", *("| " + " | ".join(map(str, line)) + " |" for line in lines), sep="\n")


if __name__ == "__main__":
    main()
