"""From a file's bytes to a stream of documents."""

from nptot_core.reading.documents import Document, Skipped
from nptot_core.reading.ids import content_id
from nptot_core.reading.options import Layout, Limits, ReadOptions, stored_options
from nptot_core.reading.stream import Reading, open_documents, read_records

__all__ = [
    "Document",
    "Layout",
    "Limits",
    "ReadOptions",
    "Reading",
    "Skipped",
    "content_id",
    "open_documents",
    "read_records",
    "stored_options",
]
