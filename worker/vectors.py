"""A fit's sentence vectors: take up those stored with the corpus, then encode and store the rest."""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import numpy as np

from app.settings import Settings
from app.store import blobs, documents, pieces, vectors
from app.store.errors import LeaseLostError
from nptot_core.arrays import Integers
from nptot_core.errors import NotFoundError
from nptot_core.vectors.encoding import Encoding, Piece
from nptot_core.vectors.fetching import EncoderFiles, EncoderUnavailableError
from worker.attempt import HEARTBEAT_SECONDS, Attempt
from worker.memory import memory_in_use, memory_limit

_loaded: set[EncoderFiles] = set()


def require_room_for_encoder(settings: Settings, files: EncoderFiles) -> None:
    """To be called before it is loaded. Under `auto`, the fit then goes on with words alone."""
    if files in _loaded:
        return
    # Measured on both default encoders. A tokenizer's tables are far larger than its file.
    size = 50_000_000 + 2 * files.graph.stat().st_size + 40 * files.tokenizer.stat().st_size
    spare = memory_limit(settings) - memory_in_use()
    if size > spare:
        raise EncoderUnavailableError(
            f"The sentence encoder '{files.name}' needs an estimated {size / 2**20:,.0f} MiB of memory, and "
            f"the worker has {max(spare, 0) / 2**20:,.0f} MiB to spare. Give the worker more "
            "(its container's limit, or NPTOT_WORKER_MEMORY_BYTES)."
        )
    _loaded.add(files)


def neighbour_search_bytes(encoding: Encoding, threads: int) -> int:
    """The most that the vectors, their copies and each thread's block of cosines take in `prepare`."""
    if encoding.source is None:
        return 0
    n_vectors, dimensions = len(encoding.wanted), encoding.source.dimensions
    anchors = min(n_vectors, 16_384)
    cosines = 4 * min(n_vectors * anchors, threads * 2**22)
    return n_vectors * (14 * dimensions + 500) + 20 * anchors * dimensions + cosines


def complete_encoding(
    attempt: Attempt, encoding: Encoding, version: int, threads: int, report: Callable[[], None]
) -> None:
    """Each half second's work is stored as it is done, so an interruption loses no more than that."""
    if encoding.encoder is None:
        return
    stored = _StoredVectors(attempt, encoding, encoding.encoder.fingerprint)
    while True:
        # Asked first: whatever a fit encoded before it moved on is then among what is taken up.
        must_wait = attempt.persist(lambda: vectors.earlier_fit_is_encoding(attempt.db, attempt.lease))
        attempt.persist(stored.take_up)
        if not encoding.n_missing:
            return
        report()
        if must_wait:
            time.sleep(HEARTBEAT_SECONDS)
            continue
        positions = encoding.next_positions(threads)
        texts = attempt.persist(partial(_texts_at, attempt, positions, version))
        attempt.persist(partial(stored.add, encoding.encode(positions, texts, threads)))


def _texts_at(attempt: Attempt, positions: Integers, version: int) -> list[str]:
    found = documents.documents_at(attempt.db, attempt.lease.corpus_id, positions.tolist(), version)
    if len(found) < len(positions):  # the corpus has been deleted, which cancels its jobs
        raise LeaseLostError
    return [found[position].text or "" for position in positions.tolist()]


class _StoredVectors:
    """One encoder's series of pieces, which other fits may be adding to and merging."""

    def __init__(self, attempt: Attempt, encoding: Encoding, encoder: str) -> None:
        self._attempt, self._encoding, self._encoder = attempt, encoding, encoder
        self._seen: set[str] = set()

    def take_up(self) -> None:
        """Give the encoding every piece that it has not had."""
        while unseen := [piece for piece in self._series() if piece.blob not in self._seen]:
            for piece in unseen:
                with suppress(NotFoundError):  # merged into one that the next listing has
                    self._encoding.add(self._read(piece))
                self._seen.add(piece.blob)

    def add(self, made: Piece) -> None:
        merged = pieces.due_for_merging(self._series())
        try:
            parts = [*map(self._read, merged), made]
        except NotFoundError:  # another fit has merged them
            merged, parts = [], [made]
        joined = Piece(*map(np.concatenate, zip(*parts, strict=True)))

        def point(blob_id: str) -> None:
            vectors.add_vectors(self._attempt.db, self._attempt.lease, self._encoder, blob_id, merged)
            if self._seen.issuperset(piece.blob for piece in merged):
                self._seen.add(blob_id)

        self._attempt.store(joined.save, point)

    def _series(self) -> list[pieces.Piece]:
        return vectors.list_vectors(self._attempt.db, self._attempt.lease.corpus_id, self._encoder)

    def _read(self, piece: pieces.Piece) -> Piece:
        with blobs.open_blob(self._attempt.db, piece.blob) as file:
            return Piece.open(file)
