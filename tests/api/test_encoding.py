import json

import numpy as np
import pytest

from app.api.encoding import json_pieces
from nptot_core.table import Table

TEXTS = ["", ",", 'a "b",\n  c', "\\", "},{", "北京 😀", "\0", None]


@pytest.mark.parametrize("n_rows", [1, 29, 30, 31, 7000])
def test_arrays_are_encoded_as_their_rows_are(n_rows):
    random = np.random.default_rng(n_rows)
    table = Table(
        {
            'an "odd",\nname': np.array(TEXTS, object)[random.integers(len(TEXTS), size=n_rows)],
            "share": random.choice([0, 1e-9, -0.3, 1e300, np.nan, np.inf], 2 * n_rows)[::2],
            "single": random.random(n_rows, np.float32),
            "topic_id": np.array([7, None], object)[random.integers(2, size=n_rows)],
            "count": random.integers(-5, 10**12, n_rows),
            "partial": random.random(n_rows) < 0.5,
        }
    )
    assert json.loads(b"".join(json_pieces({"a": 1}, [table]))) == {"a": 1, "items": table.rows()}
