"""The service as a newcomer meets it: the demo, and a small file with known topics."""

import csv
from contextlib import closing

import matplotlib
import pytest

from nptot_core.planted import plant
from tests.support.processes import wait_until
from tests.support.service import Launcher

matplotlib.use("agg")


@pytest.fixture(scope="session")
def planted():
    return plant(n_topics=4, n_documents=600, document_length=40, n_words=200, peaks=(1, 1), n_sources=2)


@pytest.fixture(scope="session")
def planted_file(planted, tmp_path_factory):
    path = tmp_path_factory.mktemp("planted") / "posts.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, ["id", "timestamp", "text", "source"], extrasaction="ignore")
        writer.writeheader()
        writer.writerows(planted.records())
    return path


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """What `make run` starts, once its model is ready."""
    with closing(Launcher(tmp_path_factory.mktemp("demo"))) as launcher:
        server = launcher.serve("--demo")

        def is_over():
            return "demo has" in server.log or "not loaded" in server.log or server.popen.poll() is not None

        # A full-size fit, perhaps after compiling, needs more patience than the other tests' small ones.
        wait_until(is_over, "the demo", timeout=600, pause=0.25)
        assert "The demo has" in server.log, server.log[-2000:]
        yield server


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    from matplotlib import pyplot

    pyplot.close("all")
