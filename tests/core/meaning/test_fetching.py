"""Getting an encoder, and going without one."""

import subprocess
import sys

import pytest

from nptot_core import Corpus, InputError, fit
from nptot_core.vectors import fetching
from nptot_core.vectors.catalogue import ENGLISH, MULTILINGUAL
from nptot_core.vectors.sentence_encoder import open_encoder
from tests.support.encoders import write_encoder


def in_language(records, language):
    return Corpus.from_records(records, language=language)


@pytest.mark.parametrize(
    ("language", "default"), [("en", ENGLISH), ("de", MULTILINGUAL), ("en,ar", MULTILINGUAL)]
)
def test_a_default_is_fetched_once_at_its_revision(hub, records, language, default):
    reports = []
    model = fit(in_language(records, language), sweeps=6, on_progress=reports.append)

    assert (model.meaning["encoder"], model.meaning["revision"]) == (default.name, default.revision)
    files = {
        f"/{default.name}/resolve/{default.revision}/{name}" for name in (default.graph, "tokenizer.json")
    }
    assert {path for method, path in hub.requests if not path.startswith("/api/")} == files
    assert {method for method, _ in hub.requests} <= {"HEAD", "GET"}
    assert list(dict.fromkeys(report.stage for report in reports)) == ["fetching", "encoding", "sampling"]
    fractions = [report.fraction for report in reports]
    assert fractions == sorted(fractions) and fractions[-1] == 1

    hub.requests.clear()
    assert fit(in_language(records, language), sweeps=6).meaning == model.meaning
    assert hub.requests == []


def test_another_model_of_the_hub_is_fetched_by_name(hub, encoder):
    opened = open_encoder("someone/something")

    assert (opened.revision, opened.fingerprint) == (hub.REVISION, open_encoder(encoder).fingerprint)
    hub.requests.clear()
    assert open_encoder("someone/something") is opened
    assert hub.requests == []


@pytest.mark.parametrize("fault", [403, 404, 500, "silent", "stalled"])
def test_without_the_hub_auto_says_so_and_true_fails(hub, records, monkeypatch, fault):
    if isinstance(fault, str):
        monkeypatch.setattr(fetching, "_SECONDS_TO_ANSWER" if fault == "silent" else "_SECONDS_STALLED", 0.3)
    hub.fault, corpus = fault, in_language(records, "en")

    model = fit(corpus, sweeps=6)

    assert model.meaning is None
    (warning,) = [warning for warning in model.warnings if warning.code == "no_encoder"]
    assert "words alone" in warning.detail and ENGLISH.name in warning.detail
    n_requests = len(hub.requests)
    with pytest.raises(InputError, match="Allow access to the hub, or fetch the encoder"):
        fit(corpus, meaning=True)
    assert len(hub.requests) == n_requests


def test_a_hub_that_comes_back_is_used(hub, monkeypatch):
    hub.fault = 404
    with pytest.raises(InputError):
        open_encoder(ENGLISH.name)
    hub.fault = None
    monkeypatch.setattr(fetching, "_SECONDS_BEFORE_ASKING_AGAIN", 0)
    assert open_encoder(ENGLISH.name).dimensions == 16


def test_a_fetch_can_be_cancelled(hub):
    def cancel(fraction):
        raise KeyboardInterrupt

    hub.fault = "stalled"
    with pytest.raises(KeyboardInterrupt):
        open_encoder(ENGLISH.name, cancel)


@pytest.mark.parametrize("broken", ["model.onnx", "tokenizer.json"])
def test_a_damaged_or_incomplete_folder_is_named(tmp_path, broken):
    folder = write_encoder(tmp_path / "mine")
    (folder / broken).write_text("not what it should be")
    with pytest.raises(InputError, match="'mine' cannot be run"):
        open_encoder(folder)
    (folder / broken).unlink()
    with pytest.raises(InputError, match=r"must hold tokenizer\.json and one of"):
        open_encoder(folder)


def test_a_mistyped_folder_is_an_error_even_under_auto(hub, corpus, tmp_path):
    with pytest.raises(InputError, match="neither a folder nor"):
        fit(corpus, encoder=tmp_path / "missing")
    assert hub.requests == []


def test_fitting_imports_no_encoder():
    script = (
        "import sys, nptot_core.fitting\n"
        "print([name for name in ('onnxruntime', 'tokenizers', 'huggingface_hub') if name in sys.modules])"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "[]\n"
