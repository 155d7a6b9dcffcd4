"""Lists models' topics with the measures that mark a background topic, for setting their bounds."""

import argparse

import numpy as np

from nptot_core import load
from nptot_core.result.background import lift_and_spread, topic_substance


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", help="model files")
    parser.add_argument("--top", type=int, default=20, help="how many topics to list, lowest lift first")
    options = parser.parse_args()
    for path in options.models:
        result = load(path).result
        lift, spread = lift_and_spread(result.topic_word, result.top_words, result.documents)
        substance = topic_substance(result.topic_word, result.top_words, result.word_substance)
        print(f"{path}\n  lift  spread substance")
        for row in np.argsort(lift)[: options.top]:
            mark, words = " *"[int(result.background[row])], result.identity.themes[row].words[:8]
            measures = f"{lift[row] / np.median(lift):.2f}  {spread[row]:.2f}   {substance[row]:.2f}"
            print(f"{mark} {measures}  {', '.join(words)}")


if __name__ == "__main__":
    main()
