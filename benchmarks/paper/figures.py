"""Plots after the paper's figures 3 to 11."""

import unicodedata
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import dates
from matplotlib.figure import Figure
from PIL import Image

from benchmarks.paper.cache import Result
from benchmarks.paper.comparison import BASELINES, REGIMES
from nptot_core.result.identity import Theme, likeness

NAMES = {
    "nptot": "npTOT",
    "tot": "TOT",
    "tot-multimodal": "TOT-Multimodal",
    "lda-unimodal": "LDA-Unimodal",
    "lda-multimodal": "LDA-Multimodal",
}
STYLE = {"font.size": 8, "axes.spines.top": False, "axes.spines.right": False, "legend.frameon": False}

_COLOURS = dict(zip(NAMES, ("#0072b2", "#d55e00", "#009e73", "#999999", "#cc79a7"), strict=True))
_MARKERS = dict(zip(NAMES, "*os^v", strict=True))
_SMALLEST_RIVAL = 0.002


def synthetic(results: Sequence[Result], path: Path) -> None:
    """Figure 3, on the first corpus: of the topics without a near twin, the one of median npTOT fit."""
    runs = {r["model"]: r for r in results if (r["seed"], r["reading"]) == (0, results[0]["reading"])}
    truth = runs["npTOT, table"]
    alone = sorted(np.flatnonzero(truth["isolated"]), key=lambda topic: truth["correlations"][topic])
    topic = alone[len(alone) // 2]
    figure, axes = _grid(2, 2, width_ratios=[2, 1])
    for (over_time, over_words), coupling in zip(axes, ("table", "token"), strict=True):
        over_time.fill_between(truth["times"], truth["true_shares"][topic], color="0.85", label="truth")
        over_words.bar(range(len(truth["true_words"][topic])), truth["true_words"][topic], 1, color="0.85")
        for kind in ("tot", "nptot"):
            run = runs[f"{NAMES[kind]}, {coupling}"]
            over_time.plot(run["times"], run["shares"][topic], color=_COLOURS[kind], label=NAMES[kind])
            over_words.plot(run["words"][topic], ".-", color=_COLOURS[kind])
        centre = np.argmax(truth["true_words"][topic])
        over_words.set(
            xlim=(max(centre - 12, -1), centre + 12), title=f"{coupling}: probability of each word"
        )
        over_time.set(title=f"{coupling}: share over time")
    axes[0, 0].legend()
    _save(figure, path)


def themes(corpora: Mapping[str, Sequence[Result]], words: Sequence[str], path: Path) -> list[list[Any]]:
    """Figure 4: the npTOT topic that most uses a word, and its nearest in TOT. Gives their top words."""
    figure, axes = _grid(len(corpora), 2)
    rows = []
    for place, (name, results) in enumerate(corpora.items()):
        word = words[place] if place < len(words) else results[0]["themes"][0]["words"][0]
        for axis, coupling in zip(axes[place], ("table", "token"), strict=True):
            runs = [result for result in results if result["regime"] == coupling]
            ours = next(run for run in runs if run["kind"] == "nptot")
            tots = (run for run in runs if run["kind"] == "tot")
            theirs = min(tots, key=lambda run: abs(run["n_topics"] - ours["n_topics"]))
            topic = _topic_of(ours, word)
            match = int(likeness(_themes(ours), _themes(theirs))[topic].argmax())
            for run, row in ((theirs, match), (ours, topic)):
                _curve(axis, run, row, color=_COLOURS[run["kind"]], label=NAMES[run["kind"]])
                rows.append([name, coupling, NAMES[run["kind"]], ", ".join(run["themes"][row]["words"][:8])])
            axis.set(title=f'{name}, "{word}", {coupling}', ylabel="share")
    axes[0, 0].legend()
    _save(figure, path)
    return rows


def shared_components(result: Result, pairs: Sequence[Sequence[str]], path: Path) -> list[list[Any]]:
    """Figure 5: topics named by a word and its translation, and the component weight they have in common."""
    scripts = np.array([_script(theme["words"][:10]) for theme in result["themes"]])
    weights = np.array(result["topic_weights"])
    figure, axes = _grid(len(pairs), 2, row_height=1.4)
    rows = []
    for words, (over_time, by_component) in zip(pairs, axes, strict=True):
        first, second = topics = [_topic_of(result, word) for word in words]
        for topic, sign, colour in zip(topics, (1, -1), ("#0072b2", "#d55e00"), strict=True):
            _curve(over_time, result, topic, color=colour, label=f"{scripts[topic].title()} script")
            by_component.bar(range(weights.shape[1]), sign * weights[topic], color=colour)
        over_time.set(title=f'"{words[0]}": share over time')
        by_component.set(title="weight of each time component", xticks=[])
        by_component.yaxis.set_major_formatter(lambda value, _: f"{abs(value):.1f}")

        common = np.minimum(weights[first], weights).sum(axis=1)
        rivals = (scripts == scripts[second]) & (np.array(result["sizes"]) >= _SMALLEST_RIVAL)
        rivals[second] = True
        rank = f"{(common[rivals] >= common[second]).sum()} of {rivals.sum()}"
        spelt = [", ".join(result["themes"][topic]["words"][:4]) for topic in topics]
        rows.append([*spelt, f"{common[second]:.2f}", f"{np.median(common[rivals]):.2f}", rank])
    axes[0, 0].legend()
    _save(figure, path)
    return rows


def measure(corpora: Mapping[str, Sequence[Result]], key: str, label: str, path: Path) -> None:
    """Figures 6 to 11: one measure against the number of topics, lower being better."""
    figure, axes = _grid(len(corpora), len(REGIMES))
    for row, (name, results) in zip(axes, corpora.items(), strict=True):
        for axis, regime in zip(row, REGIMES, strict=True):
            for kind in (*BASELINES, "nptot"):
                runs = [run for run in results if (run["regime"], run["kind"]) == (regime, kind)]
                style = {"color": _COLOURS[kind], "marker": _MARKERS[kind], "linewidth": 1}
                counts, values = [run["n_topics"] for run in runs], [abs(run[key]) for run in runs]
                axis.plot(counts, values, markersize=10 if kind == "nptot" else 4, label=NAMES[kind], **style)
            axis.set(title=f"{name}: {regime}")
        row[0].set(ylabel=label)
    for axis in axes[-1]:
        axis.set(xlabel="topics")
    figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=len(NAMES))
    _save(figure, path)


def _grid(n_rows: int, n_columns: int, row_height: float = 1.9, **options: Any) -> tuple[Figure, Any]:
    figure = Figure((8, row_height * n_rows + 0.3), layout="constrained")
    return figure, figure.subplots(n_rows, n_columns, squeeze=False, **options)


def _save(figure: Figure, path: Path) -> None:
    figure.savefig(path, dpi=110)
    # A palette makes the file a third of the size, with no visible loss on line plots.
    Image.open(path).convert("RGB").quantize(64).save(path, optimize=True)


def _curve(axis: Any, run: Result, topic: int, **style: Any) -> None:
    moments = np.array(run["moments"])
    axis.plot(moments if run["numeric"] else moments.astype("datetime64[s]"), run["shares"][topic], **style)
    if not run["numeric"]:
        locator = dates.AutoDateLocator(minticks=3, maxticks=7)
        axis.xaxis.set(
            major_locator=locator, major_formatter=dates.ConciseDateFormatter(locator, show_offset=False)
        )


def _topic_of(run: Result, word: str) -> int:
    """The topic that holds most of a word's tokens."""
    weights = [dict(zip(t["words"], t["weights"], strict=True)).get(word, 0) for t in run["themes"]]
    if not any(weights):
        raise SystemExit(f"no topic has '{word}' among its top words: choose another; the fits are kept")
    return int(np.argmax(np.multiply(weights, run["sizes"])))


def _themes(run: Result) -> list[Theme]:
    return [Theme.model_validate(theme) for theme in run["themes"]]


def _script(words: Sequence[str]) -> str:
    names = [unicodedata.name(word[0], "").partition(" ")[0] for word in words]
    return max(names, key=names.count)
