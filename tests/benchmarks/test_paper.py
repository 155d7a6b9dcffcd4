import json

import pytest

from benchmarks.paper import comparison, synthetic
from benchmarks.paper.__main__ import main
from nptot_core.planted import plant

GREEK = str.maketrans("bdfghjklmnprstvzaeioux", "βδφγηξκλμνπρστθζαειουχ")


def write(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return str(path)


def test_the_command_draws_every_figure_and_resumes_without_fitting(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(synthetic, "_DOCUMENT_LENGTH", 30)
    monkeypatch.setattr(synthetic, "READINGS", {"drawn": 3.0})
    quick = comparison.fit
    for module in (comparison, synthetic):
        monkeypatch.setattr(module, "fit", lambda corpus, **settings: quick(corpus, sweeps=24, **settings))
    records = list(plant(3, 150, 20, n_words=90, resolution="year").records())
    greek = [row | {"id": f"g{row['id']}", "text": row["text"].translate(GREEK)} for row in records]
    arguments = [write(tmp_path / "plain.jsonl", records), "--topics", "3", "--seeds", "1"]
    arguments += ["--bilingual", write(tmp_path / "two.jsonl", records + greek), "--results", str(tmp_path)]
    word = max(records[0]["text"].split(), key=records[0]["text"].count)
    arguments += ["--pair", word, word.translate(GREEK)]

    main(arguments)
    tables = capsys.readouterr().out
    assert len(list(tmp_path.glob("paper-*.png"))) == 6
    assert tables.count("| token, 5% rule |") == 5 and "## Shared time components" in tables

    for module in (comparison, synthetic):
        monkeypatch.setattr(module, "_run", lambda *_: pytest.fail("a finished fit was run again"))
    monkeypatch.setattr("benchmarks.paper.figures._save", lambda *_: None)
    main(arguments)
    assert capsys.readouterr().out == tables


def test_the_papers_rule_stops_a_fit_once_few_tokens_change():
    corpus = plant(3, 150, 40, n_words=90).corpus()
    model, fired = comparison.fit_by_the_rule(corpus, {"kind": "tot", "n_topics": 3, "threads": 1})
    quiet = [entry["sweep"] for entry in model.trace if entry["changed"] < 0.05]
    assert fired and quiet[0] <= model.sweeps <= quiet[0] + 4 < 100
