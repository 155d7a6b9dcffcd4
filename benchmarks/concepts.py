"""Scores contrasts on random splits of a model's documents, which have no true difference.

python -m benchmarks.concepts --model speeches.nptot --unit president
"""

import argparse

import numpy as np

from nptot_core import InputError, Model, load
from nptot_core.corpus import Column


def score_splits(model: Model, unit: str, n_splits: int) -> None:
    columns, random = model.result.documents.columns, np.random.default_rng(0)
    units, tables = columns[unit], []
    for _ in range(n_splits):
        columns["split"] = Column(
            random.permutation(len(units.values)).astype(np.int32)[units.codes] % 2, ["a", "b"]
        )
        try:
            tables.append(model.contrasts("split"))
        except InputError as error:
            print(error)
    found = sum(min(table["q_value"]) < 0.05 for table in tables)
    covered = np.mean([row["lower"] <= 0 <= row["upper"] for table in tables for row in table])
    print(f"{found} of {len(tables)} splits have a q under 0.05; {covered:.1%} of 90% intervals hold 0")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--model", required=True, help="a saved model")
    parser.add_argument("--unit", required=True, help="the column whose values are split at random")
    parser.add_argument("--splits", type=int, default=200)
    given = parser.parse_args()
    score_splits(load(given.model), given.unit, given.splits)


if __name__ == "__main__":
    main()
