"""A model on the service. Its methods have the names and arguments of `nptot_core.Model`'s."""

import io
import os
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict, Unpack
from urllib.parse import quote

from nptot_client.jobs import Product
from nptot_client.sources import Rows, records
from nptot_core import plotting
from nptot_core.table import Row, Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from nptot_core.model import Model

When = str | int | float | date
Where = str | Sequence[str] | Mapping[str, Any]


class Design(TypedDict, total=False):
    """How to estimate shares. Each names a metadata column; `weight_by` may also be words or documents."""

    cluster_by: str | None
    weight_by: str
    adjust_for: str | None


def conditions(where: Where | None) -> list[str]:
    if where is None or isinstance(where, str):
        return [where] if where else []
    if not isinstance(where, Mapping):
        return list(where)
    return [
        f"{column}:{'' if value is None else value}"
        for column, values in where.items()
        for value in (values if isinstance(values, list | tuple | set) else [values])
    ]


def terms(q: str | Sequence[str] | None) -> str | list[str] | None:
    """The service takes a blank parameter as unset, and would list everything. It refuses a space."""
    return None if q is None else ([q] if isinstance(q, str) else list(q)) if any(q) else " "


class RemoteModel(Product):
    """One fit. It stays this fit when a newer one takes over its name."""

    collection = "models"

    corpus_id: str | None = None
    corpus_version: int | None = None
    parent_id: str | None = None
    settings: dict[str, Any]
    n_topics: int | None = None
    n_time_components: int | None = None
    sweeps: int | None = None
    converged: bool | None = None
    meaning: dict[str, Any] | None = None

    @property
    def url(self) -> str:
        """The model's page in the dashboard."""
        return f"{self._transport.url}/#/models/{quote(self.id)}"

    def _ask(self, question: str, query: Mapping[str, Any] | None = None) -> Table:
        return self._transport.table("GET", self._address(question), query)

    def topics(
        self,
        words: int = 10,
        q: str | None = None,
        interval: str | float = "auto",
        timezone: str | None = None,
        *,
        include_hidden: bool = False,
    ) -> Table:
        """The topics, largest first, or those that match the words of `q`."""
        query = {"words": words, "q": q, "interval": interval, "timezone": timezone}
        return self._ask("topics", {**query, "include_hidden": include_hidden or None})

    def topic(
        self,
        topic_id: int,
        start: When | None = None,
        end: When | None = None,
        words: int = 10,
        timezone: str | None = None,
        interval: str | float = "auto",
    ) -> Row:
        """One topic, with its words within a window."""
        query = {"from": start, "to": end, "words": words, "timezone": timezone, "interval": interval}
        return self._transport.call("GET", self._address("topics", topic_id), query)

    def rename(self, topic_id: int, label: str | None) -> None:
        """Set a topic's label; None restores the automatic one."""
        self._transport.call("PATCH", self._address("topics", topic_id), body={"label": label})

    def merge(self, topic_ids: Iterable[int], label: str | None = None) -> Row:
        """Join topics into one, which takes their place in every answer. Returns it."""
        topic = self._transport.call(
            "POST", self._address("merges"), body={"topic_ids": topic_ids, "label": label}
        )
        self.refresh()
        return topic

    def reduce(self, n_topics: int) -> Table:
        """Join like topics until this many are listed. Returns them."""
        topics = self._transport.table("POST", self._address("merges"), body={"n_topics": n_topics})
        self.refresh()
        return topics

    def unmerge(self, topic_id: int | None = None) -> None:
        """Undo the merge that made this topic, or all merges."""
        self._transport.call("DELETE", self._address("merges", *([] if topic_id is None else [topic_id])))
        self.refresh()

    def hide(self, topic_id: int, hidden: bool = True) -> None:
        """Leave a topic out of lists. It counts under "other", so no other share moves."""
        self._transport.call("PATCH", self._address("topics", topic_id), body={"hidden": hidden})

    def popularity(
        self,
        at: When,
        level: float = 0.9,
        timezone: str | None = None,
        where: Where | None = None,
        **design: Unpack[Design],
    ) -> Table:
        """Each topic's share at a time. A partial date means its whole period."""
        query = {"at": at, "level": level, "timezone": timezone, "where": conditions(where)}
        return self._ask("popularity", {**query, **design})

    def curves(
        self,
        start: When | None = None,
        end: When | None = None,
        interval: str | float = "auto",
        timezone: str | None = None,
        topic_ids: Sequence[int] | None = None,
        top: int | None = None,
        level: float = 0.9,
        where: Where | None = None,
        group_by: str | None = None,
        **design: Unpack[Design],
    ) -> Table:
        """A row for every topic in every period, with its share, interval and observed share."""
        window = {"from": start, "to": end, "interval": interval, "timezone": timezone, "level": level}
        selection = {"topic_id": topic_ids, "top": top, "where": conditions(where), "group_by": group_by}
        return self._ask("curves", {**window, **selection, **design})

    def time_components(self) -> Table:
        return self._ask("time-components")

    def events(
        self,
        start: When | None = None,
        end: When | None = None,
        timezone: str | None = None,
        *,
        top: int | None = None,
        where: Where | None = None,
        min_sources: int | None = None,
        order: str | None = None,
    ) -> Table:
        """Stories that broke, earliest first. With a window or `top`, the strongest inside it come first."""
        selection = {"top": top, "where": conditions(where), "min_sources": min_sources, "order": order}
        return self._ask("events", {"from": start, "to": end, "timezone": timezone, **selection})

    def event(
        self, event_id: int, interval: str | float = "auto", level: float = 0.9, timezone: str | None = None
    ) -> Row:
        """One event with its own curve."""
        query = {"interval": interval, "level": level, "timezone": timezone}
        return self._transport.call("GET", self._address("events", event_id), query)

    def changes(self, since: "RemoteModel | str | None" = None) -> Table:
        """Events, topics and sources that came or went since an earlier model, or since the one before."""
        return self._ask("changes", {"since": since.id if isinstance(since, RemoteModel) else since})

    def trends(
        self,
        start: When | None = None,
        end: When | None = None,
        baseline_start: When | None = None,
        baseline_end: When | None = None,
        level: float = 0.9,
        where: Where | None = None,
        timezone: str | None = None,
        **design: Unpack[Design],
    ) -> Table:
        """What rose and fell between two windows: by default the last tenth, and as long again before it."""
        windows = {"from": start, "to": end, "baseline_from": baseline_start, "baseline_to": baseline_end}
        others = {"level": level, "where": conditions(where), "timezone": timezone}
        return self._ask("trends", {**windows, **others, **design})

    def contrasts(
        self,
        by: str,
        groups: Any = None,
        start: When | None = None,
        end: When | None = None,
        level: float = 0.9,
        where: Where | None = None,
        timezone: str | None = None,
        **design: Unpack[Design],
    ) -> Table:
        """Each topic's share in group A less that in group B, or in all the rest, at the same times."""
        window = {"from": start, "to": end, "timezone": timezone, "level": level}
        return self._ask(
            "contrasts", {"by": by, "group": groups, "where": conditions(where), **window, **design}
        )

    def documents(
        self,
        topic_id: int | None = None,
        start: When | None = None,
        end: When | None = None,
        where: Where | None = None,
        limit: int | None = 20,
        timezone: str | None = None,
        *,
        event_id: int | None = None,
        q: str | Sequence[str] | None = None,
    ) -> Table:
        """The documents of a topic or an event in a period, with their text. `limit=None` gives them all."""
        query = {"topic_id": topic_id, "event_id": event_id, "from": start, "to": end, "timezone": timezone}
        return self._transport.pages(
            self._address("documents"), {**query, "q": terms(q), "where": conditions(where)}, limit
        )

    def document(self, document_id: str) -> Row:
        return self._transport.call("GET", self._address("documents", document_id))

    def document_topics(self, use_time: bool = True) -> Table:
        """A row a document and a column a topic. For a regression on time, set `use_time=False`."""
        return self._ask("document-topics", {"use_time": use_time})

    def vocabulary_report(self, limit: int | None = None) -> Table:
        """The words kept, and those removed with the reason."""
        return self._transport.pages(self._address("vocabulary"), limit=limit)

    def evaluation(self) -> Row:
        """The scores on held-out documents, and the fit's trace."""
        return self._transport.call("GET", self._address("evaluation"))

    def evaluate(self, documents: Rows) -> Row:
        """The same scores on these documents."""
        return self._transport.call("POST", self._address("evaluate"), body={"documents": records(documents)})

    def infer(self, documents: Rows, level: float = 0.9) -> Table:
        """Each document's topics, and its likely date from its words alone."""
        body = {"documents": records(documents)}
        return self._transport.table("POST", self._address("infer"), {"level": level}, body=body)

    def update(
        self, *, keep: int | None = None, wait: bool = True, progress: bool | None = None
    ) -> "RemoteModel":
        """A new model of the same name that takes in the corpus's appended documents.

        With `keep`, only that many of the name's newest models remain once it has succeeded.
        """
        answer = self._transport.call("POST", self._address("updates"), {"keep": keep})
        model = RemoteModel.received(self._transport, answer)
        return model.wait(progress=progress) if wait else model

    def plot(self, topic_ids: int | Sequence[int] | None = None, **options: Any) -> "Figure":
        """Draw the curves, as `nptot_core.plotting.plot` describes."""
        return plotting.plot(self, topic_ids, **options)

    def _export(self) -> bytes:
        with self._transport.stream("GET", self._address("export")) as response:
            return response.read()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the file that `nptot_core.load` and `Client.import_model` read."""
        Path(path).expanduser().write_bytes(self._export())

    def download(self) -> "Model":
        """The model itself, with its arrays, to use with no server."""
        from nptot_core.model import load

        return load(io.BytesIO(self._export()))

    def _summary(self) -> str:
        return self._described(f"{self.n_topics} topics")
