import csv
import io
import json
from itertools import count

import pytest

from nptot_core.reading import Document, Limits, ReadOptions, open_documents
from nptot_core.times import format_time


class Result:
    def __init__(self, reading):
        items = list(reading)
        self.documents = [item for item in items if isinstance(item, Document)]
        self.skipped = [(item.row, item.code) for item in items if not isinstance(item, Document)]
        self.reasons = [item.reason for item in items if not isinstance(item, Document)]
        self.layout, self.name = reading.layout, reading.name
        self.warnings = {notice.code for notice in reading.warnings}
        self.details = " ".join(notice.detail for notice in reading.warnings)
        self.ids = [document.id for document in self.documents]
        self.texts = [document.text for document in self.documents]
        self.times = [format_time(document.start, self.layout.axis) for document in self.documents]


@pytest.fixture
def read(tmp_path):
    """Reads bytes, text or a JSON value from a file whose name says nothing."""
    numbers = count()

    def read(content, limits=None, layout=None, **options):
        if not isinstance(content, str | bytes):
            content = json.dumps(content)
        path = tmp_path / f"upload-{next(numbers)}"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        with open_documents(path, ReadOptions(**options), Limits(**limits or {}), layout) as reading:
            return Result(reading)

    return read


@pytest.fixture
def as_csv():
    def as_csv(rows, **dialect):
        out = io.StringIO()
        if isinstance(rows[0], dict):
            rows = [list(rows[0]), *(row.values() for row in rows)]
        csv.writer(out, **dialect).writerows(rows)
        return out.getvalue()

    return as_csv
