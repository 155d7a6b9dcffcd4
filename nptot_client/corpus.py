"""A corpus on the service."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, Unpack

from nptot_client.errors import JobFailedError
from nptot_client.jobs import Job, Product
from nptot_client.model import Design, RemoteModel, When, Where, conditions, terms
from nptot_client.sources import Source, opened
from nptot_client.transport import address
from nptot_core.table import Table


class RemoteCorpus(Product):
    """Uploaded documents. The counts are None until the file has been read."""

    collection = "corpora"

    version: int = 0
    n_documents: int | None = None
    n_undated: int | None = None
    n_skipped: int | None = None
    n_duplicates: int | None = None
    n_tokens: int | None = None
    options: dict[str, Any]
    detected: dict[str, Any] | None = None

    def fit(
        self, *, name: str | None = None, wait: bool = True, progress: bool | None = None, **settings: Any
    ) -> RemoteModel:
        """Fit a model with any of the fit settings. It takes the corpus's name unless given another."""
        body = {"corpus_id": self.wait(progress=progress).id, "name": name or self.name, **settings}
        answer = self._transport.call("POST", address("models"), body=body)
        model = RemoteModel.received(self._transport, answer)
        return model.wait(progress=progress) if wait else model

    def compare(self, settings: Sequence[Mapping[str, Any]], *, progress: bool | None = None) -> Table:
        """Fit several settings on one split. A row of scores for each; a failed fit's row has its error."""
        body = {"corpus_id": self.wait(progress=progress).id, "settings": settings}
        comparison = self._transport.call("POST", address("comparisons"), body=body)
        for item in comparison["items"]:
            with suppress(JobFailedError):
                Job.fetch(self._transport, item["job_id"]).wait(progress=progress)
        return self._transport.table("GET", address("comparisons", comparison["id"]))

    def append(self, source: Source, *, wait: bool = True, progress: bool | None = None) -> Job:
        """Add documents, read as the first upload was. The job's `result` counts what was new."""
        with opened(source) as content:
            answer = self._transport.call("POST", self._address("documents"), content=content)
        job = Job.fetch(self._transport, answer["job_id"])
        if wait:
            job.wait(progress=progress)
            self.refresh()
        return job

    def documents(self, limit: int | None = None) -> Table:
        return self._transport.pages(self._address("documents"), limit=limit)

    def mentions(
        self,
        q: str | Sequence[str],
        start: When | None = None,
        end: When | None = None,
        interval: str | float = "auto",
        timezone: str | None = None,
        level: float = 0.9,
        where: Where | None = None,
        group_by: str | None = None,
        **design: Unpack[Design],
    ) -> Table:
        """A row for each period, with the share of its documents that hold any term of `q`."""
        window = {"from": start, "to": end, "interval": interval, "timezone": timezone, "level": level}
        selection = {"q": terms(q), "where": conditions(where), "group_by": group_by}
        return self._transport.table("GET", self._address("mentions"), {**window, **selection, **design})

    def search(
        self,
        q: str | Sequence[str] | None,
        start: When | None = None,
        end: When | None = None,
        where: Where | None = None,
        limit: int | None = 20,
        timezone: str | None = None,
    ) -> Table:
        """The documents that hold any term of `q`, earliest first. `limit=None` gives them all."""
        query = {"q": terms(q), "from": start, "to": end, "where": conditions(where), "timezone": timezone}
        return self._transport.pages(self._address("documents"), query, limit)

    def skipped(self, limit: int | None = None) -> Table:
        """The rows that were left out, each with its number and reason."""
        return self._transport.pages(self._address("skipped"), limit=limit)

    def _summary(self) -> str:
        skipped = [f"{self.n_skipped:,} skipped"] if self.n_skipped else []
        return self._described(f"{self.n_documents or 0:,} documents", *skipped)
