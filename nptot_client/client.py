"""The way in: uploading, and finding what is already on the service."""

import os
from typing import Any, Self

from nptot_client.corpus import RemoteCorpus
from nptot_client.jobs import Job
from nptot_client.model import RemoteModel
from nptot_client.sources import Source, opened
from nptot_client.transport import Transport, address
from nptot_core.table import Table

DEFAULT_URL = "http://127.0.0.1:8000"


class Client:
    """A connection to an nptot service. NPTOT_URL and NPTOT_API_KEY stand in for arguments left out."""

    def __init__(self, url: str | None = None, api_key: str | None = None, *, timeout: float = 300.0) -> None:
        url = url or os.environ.get("NPTOT_URL") or DEFAULT_URL
        self._transport = Transport(url, api_key or os.environ.get("NPTOT_API_KEY"), timeout)

    @property
    def url(self) -> str:
        return self._transport.url

    def upload(
        self,
        source: Source,
        name: str | None = None,
        *,
        wait: bool = True,
        progress: bool | None = None,
        **options: Any,
    ) -> RemoteCorpus:
        """Send a path, a binary file, a data frame or an iterable of dicts, with any upload options."""
        if isinstance(options.get("language"), list | tuple):
            options["language"] = ",".join(options["language"])
        with opened(source) as content:
            answer = self._transport.call(
                "POST", address("corpora"), {"name": name, **options}, content=content
            )
        corpus = RemoteCorpus.received(self._transport, answer)
        return corpus.wait(progress=progress) if wait else corpus

    def import_model(self, path: str | os.PathLike[str], name: str | None = None) -> RemoteModel:
        """Serve a model file, such as one from `nptot fit --out`."""
        with opened(path) as content:
            answer = self._transport.call(
                "POST", address("models", "import"), {"name": name}, content=content
            )
        return RemoteModel.received(self._transport, answer).wait()

    def corpus(self, reference: str) -> RemoteCorpus:
        """By id or by name."""
        return RemoteCorpus.fetch(self._transport, reference)

    def model(self, reference: str) -> RemoteModel:
        """By id, or the newest finished model of a name."""
        return RemoteModel.fetch(self._transport, reference)

    def job(self, job_id: str) -> Job:
        return Job.fetch(self._transport, job_id)

    def corpora(self, name: str | None = None, limit: int | None = None) -> Table:
        """Newest first, as are `models` and `jobs`."""
        return self._transport.pages(address("corpora"), {"name": name}, limit)

    def models(self, name: str | None = None, limit: int | None = None) -> Table:
        return self._transport.pages(address("models"), {"name": name}, limit)

    def jobs(self, status: str | None = None, limit: int | None = None) -> Table:
        return self._transport.pages(address("jobs"), {"status": status}, limit)

    def close(self) -> None:
        self._transport.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Client {self._transport.url}>"
