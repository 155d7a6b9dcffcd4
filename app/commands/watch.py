"""`nptot watch`: append files to a corpus on the service, update its model, and print what has changed.

Every step can be repeated, and what has been printed is recorded apart from what has been fitted. So a run
may die at any point, and the next one finishes its work.
"""

import argparse
import hashlib
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from io import BufferedReader
from pathlib import Path
from typing import Any, cast

from app.commands import alerts
from app.commands.flags import flag_name, given_settings, spelt_as_flags
from app.commands.terminal import note
from app.commands.watch_state import Memory, Reported, StateFile, locked_state
from nptot_client import Client, JobFailedError, RemoteCorpus, RemoteModel, ServiceError, UnreachableError
from nptot_core.errors import InputError
from nptot_core.table import Row

FAILED = 1
TRY_LATER = 75  # EX_TEMPFAIL of sysexits.h
_BUSY = (429, 502, 503, 504)
# A worker's limit lowers the first, and an update unsets the second.
_SETTINGS_THAT_MOVE = ("threads", "sweeps")


def watch(options: argparse.Namespace) -> int:
    try:
        reading, settings = (
            given.model_dump(mode="json", exclude_unset=True) for given in given_settings(options)
        )
    except InputError as error:
        raise InputError(spelt_as_flags(str(error))) from None
    with Client(options.url) as client, locked_state(options.state_dir, client.url, options.name) as state:
        run = _Run(client, state, options, reading, settings)
        try:
            run.run()
        except ServiceError as error:
            run.complain(error)
            return TRY_LATER if _will_pass(error) else FAILED
    return FAILED if run.has_failed else 0


def _will_pass(error: Exception) -> bool:
    return isinstance(error, UnreachableError) or getattr(error, "status", None) in _BUSY


class _Run:
    def __init__(
        self,
        client: Client,
        state: StateFile,
        options: argparse.Namespace,
        reading: dict[str, Any],
        settings: dict[str, Any],
    ) -> None:
        self.has_failed = False
        self._client, self._state, self._options = client, state, options
        self._name: str = options.name
        self._reading, self._settings = reading, settings
        self._progress = False if options.quiet else None

    def run(self) -> None:
        newest = self._newest_once_settled()
        if newest is not None:
            self._begin_at(newest)
        corpus = self._send_files(self._find_corpus(newest))
        current = None
        if corpus is not None:
            with self._going_on_after_faults():
                current = self._fit(corpus, newest)
        self._print_changes()
        # Last, so that no model is deleted before its changes have been printed.
        if self._options.keep and current is not None:
            current.update(keep=self._options.keep, wait=False)

    def complain(self, error: Exception, about: Path | None = None) -> None:
        self.has_failed = True
        cause = error.strerror if isinstance(error, OSError) else spelt_as_flags(str(error))
        note(f"nptot: {about}: {cause}" if about else f"nptot: {cause}")

    @contextmanager
    def _going_on_after_faults(self, about: Path | None = None) -> Iterator[None]:
        """One bad file must not hold back the alerts of the others."""
        try:
            yield
        except (ServiceError, OSError) as error:
            if _will_pass(error):
                raise
            self.complain(error, about)

    # The corpus and the model

    def _finished_models(self) -> list[Row]:
        """Oldest first."""
        return [row for row in self._client.models(self._name) if row["status"] == "succeeded"][::-1]

    def _newest_once_settled(self) -> RemoteModel | None:
        """A fit that an earlier run left on the service is waited for, and not started a second time."""
        for row in self._client.models(self._name, limit=1):
            with suppress(JobFailedError):
                self._client.model(row["id"]).wait(progress=self._progress)
        models = self._finished_models()
        return self._client.model(models[-1]["id"]) if models else None

    def _find_corpus(self, model: RemoteModel | None) -> RemoteCorpus | None:
        if model is not None and model.corpus_id is not None:
            return self._client.corpus(model.corpus_id)
        for row in self._client.corpora(self._name):
            with suppress(JobFailedError):
                return self._client.corpus(row["id"]).wait(progress=self._progress)
        return None

    def _send_files(self, corpus: RemoteCorpus | None) -> RemoteCorpus | None:
        memory, held = self._state.memory, []
        known = set(memory.appended if corpus and corpus.id == memory.corpus_id else [])
        for path in self._options.files:
            with self._going_on_after_faults(path), _opened(path) as file:
                digest = _digest(file)
                if digest not in known and file.peek(1):
                    with _allowing_no_rows():
                        corpus = self._send(file, path, corpus)
                held += [digest] if digest else []
        if corpus is not None:
            self._state.save(memory.model_copy(update={"corpus_id": corpus.id, "appended": held}))
        return corpus

    def _send(self, file: BufferedReader, path: Path, corpus: RemoteCorpus | None) -> RemoteCorpus:
        if corpus is None:
            corpus = self._client.upload(file, self._name, progress=self._progress, **self._reading)
            n_skipped, known = corpus.n_skipped, []
        else:
            known = corpus.warnings
            n_skipped = (corpus.append(file, progress=self._progress).result or {})["n_skipped"]
        if n_skipped:
            note(f"{path}: skipped {n_skipped:,} of the rows. GET /v1/corpora/{corpus.id}/skipped says why.")
        for notice in corpus.warnings:
            if notice not in known:
                note(f"Warning: {spelt_as_flags(notice.detail)}")
        return corpus

    def _fit(self, corpus: RemoteCorpus, model: RemoteModel | None) -> RemoteModel:
        if model is not None and model.corpus_id == corpus.id and model.job_id is not None:
            self._note_unused_flags(corpus, model)
            return model.update(progress=self._progress)
        model = corpus.fit(name=self._name, progress=self._progress, **self._settings)
        self._begin_at(model)
        note(
            f"Watching {self._name}: {model.n_topics} topics in {corpus.n_documents:,} documents. {model.url}"
        )
        for notice in model.warnings:
            if notice not in corpus.warnings:
                note(f"Warning: {spelt_as_flags(notice.detail)}")
        return model

    def _note_unused_flags(self, corpus: RemoteCorpus, model: RemoteModel) -> None:
        unused = [*_differences(self._reading, corpus.options), *_differences(self._settings, model.settings)]
        if flags := [flag_name(name) for name in unused if name not in _SETTINGS_THAT_MOVE]:
            note(f"Warning: {', '.join(flags)} had no effect, as {self._name} keeps its first settings.")

    # The alerts

    def _begin_at(self, model: RemoteModel) -> None:
        """What a model held before it was first watched is no news."""
        if self._state.memory.reported is None:
            self._state.save(self._having_reported(model.model_dump()))

    def _print_changes(self) -> None:
        models, reported = self._finished_models(), self._state.memory.reported
        if not models or reported is None or models[-1]["id"] == reported.id:
            return
        since = reported.id
        if all(row["id"] != since for row in models):
            # It has been deleted, but each model knows what changed since the one before it.
            models = [
                row for row in models if datetime.fromisoformat(row["created_at"]) >= reported.created_at
            ]
            if not models:
                return
            if models[0]["parent_id"] not in (since, None):
                note(f"Warning: models of {self._name} were deleted, so changes may be missed or repeated.")
            self._print(models[0], None)
            since = models[0]["id"]
        if models[-1]["id"] != since:
            self._print(models[-1], since)

    def _print(self, row: Row, since: str | None) -> None:
        model = self._client.model(row["id"])
        write = alerts.as_json_lines if self._options.json else alerts.for_people
        output = write(model, model.changes(since)).encode(sys.stdout.encoding, "backslashreplace")

        def emit() -> None:
            sys.stdout.buffer.write(output)
            sys.stdout.flush()

        self._state.save(self._having_reported(row), together_with=emit)

    def _having_reported(self, model: Row) -> Memory:
        return self._state.memory.model_copy(update={"reported": Reported.model_validate(model)})


@contextmanager
def _allowing_no_rows() -> Iterator[None]:
    """The service refuses `[]` or a header alone, which is what a collector saves in a quiet hour."""
    try:
        yield
    except JobFailedError as error:
        if not str(error).startswith(("there are no documents", "the file is empty")):
            raise


def _opened(path: Path) -> BufferedReader:
    return cast(BufferedReader, sys.stdin.buffer) if str(path) == "-" else path.open("rb")


def _digest(file: BufferedReader) -> str | None:
    """None for a pipe, which can be read only once."""
    if not file.seekable():
        return None
    digest = hashlib.file_digest(file, "sha256").hexdigest()
    file.seek(0)
    return digest


def _differences(given: dict[str, Any], stored: dict[str, Any]) -> Iterator[str]:
    for name, value in given.items():
        if isinstance(value, dict) and name in ("vocabulary", "priors"):
            yield from _differences(value, stored[name])
        elif value != stored.get(name):
            yield name
