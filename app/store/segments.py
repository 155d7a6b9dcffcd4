"""Reading a stored corpus back: its first blob, and the pieces that were appended."""

from collections.abc import Iterable

from app.store import blobs
from app.store.database import Database
from app.store.pieces import Piece
from nptot_core.corpus.joining import join
from nptot_core.corpus.segment import Segment
from nptot_core.corpus.segment_file import read_segment
from nptot_core.searchable import Corpus


def read_corpus(db: Database, first_blob: str, appended: list[Segment]) -> Corpus:
    first, languages = _read(db, first_blob)
    return Corpus.from_segments([first, *appended], None if appended else languages)


def read_for_searching(
    db: Database, first_blob: str, series: list[Piece], version: int, held: Corpus | None
) -> Corpus:
    """The corpus at `version`, unfit for fitting. Of one that is `held`, only what it lacks is read."""
    unread, segments, lacking = list(series), list[Segment](), version - (held.version if held else 0)
    while unread and lacking:
        segments[:0] = read_pieces(db, [unread.pop()])
        lacking -= len(segments[0].sizes)
    # A merged piece may begin before the held corpus ends. All pieces have then been read.
    first, languages = (held.rows, None) if held and not lacking else _read(db, first_blob)
    return Corpus.from_segments(
        [join([first, *segments], for_fitting=False)], None if segments else languages
    )


def read_pieces(db: Database, series: Iterable[Piece]) -> list[Segment]:
    return [_read(db, piece.blob)[0] for piece in series]


def _read(db: Database, blob_id: str) -> tuple[Segment, list[str] | None]:
    with blobs.open_blob(db, blob_id) as file:
        return read_segment(file)
