import pytest

from nptot_core.sampler import rounds


@pytest.fixture(params=["dense", "sparse"])
def either_word_step(request, monkeypatch):
    if request.param == "sparse":
        monkeypatch.setattr(rounds, "MOST_DENSE_TOPICS", 0)
