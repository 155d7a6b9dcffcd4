from contextlib import closing

import pytest

from nptot_core import Corpus, fit
from nptot_core.vectors import encoding, fetching
from nptot_core.vectors.encoding import FEWEST_TEXTS
from nptot_core.vectors.sentence_encoder import SentenceEncoder
from tests.support.encoders import Hub, headlines, write_encoder


@pytest.fixture(autouse=True)
def _auto_encodes(monkeypatch):
    monkeypatch.setattr(encoding, "FEWEST_TEXTS", FEWEST_TEXTS)


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    return write_encoder(tmp_path_factory.mktemp("encoders") / "tiny")


@pytest.fixture(scope="session")
def records():
    return headlines(600)


@pytest.fixture
def corpus(records):
    return Corpus.from_records(records)


@pytest.fixture(scope="session")
def model(records, encoder):
    return fit(Corpus.from_records(records), encoder=encoder, meaning=True)


@pytest.fixture
def encoded(monkeypatch):
    """The texts that any encoder is given from now on."""
    texts, embed = [], SentenceEncoder.embed
    monkeypatch.setattr(
        SentenceEncoder,
        "embed",
        lambda self, some, threads=1: texts.extend(some) or embed(self, some, threads),
    )
    return texts


@pytest.fixture
def hub(encoder, tmp_path, monkeypatch):
    """A hub on loopback in place of the real one, and an empty cache."""
    from huggingface_hub import constants

    with closing(Hub(encoder)) as hub:
        monkeypatch.setattr(constants, "ENDPOINT", hub.url)
        monkeypatch.setattr(
            constants, "HUGGINGFACE_CO_URL_TEMPLATE", hub.url + "/{repo_id}/resolve/{revision}/{filename}"
        )
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        monkeypatch.setattr(
            constants, "HF_HUB_DISABLE_TELEMETRY", True
        )  # which keeps a file in the real HF_HOME
        monkeypatch.setattr(fetching, "_failures", {})
        yield hub
