"""A seeded feed of posts, the ways in which it may arrive, and a corpus in a form that can be compared."""

import random
from datetime import UTC, datetime, timedelta

import numpy as np

WORDS = ["wheat", "rail", "strike", "comet", "harvest", "Bank", "flood", "vote", "storm", "market", "the"]


def posts(seed, n=90, ids=True):
    """Over three days, with repeated texts, equal times, and some rows that have no author or no date."""
    chance = random.Random(seed)
    hours = sorted(chance.randrange(144) / 2 for _ in range(n))
    rows = []
    for number, hour in enumerate(hours):
        row = {
            "timestamp": (datetime(2024, 3, 30, tzinfo=UTC) + timedelta(hours=hour)).isoformat(),
            "text": " ".join(chance.choices(WORDS, k=chance.choice([1, 1, 4, 9]))),
            "author": chance.choice(["ada", "bo", "bo", "cy", "di", f"once{number}", None])
            if number
            else "ada",
            "lang": chance.choice(["en", "en", "en", "fr"]),
            "hour": hour,
        }
        if number and chance.random() < 0.05:
            row["timestamp"] = None
        if chance.random() < 0.5:
            row["vector"] = [chance.random(), 1.0]
        rows.append(row | ({"id": f"post{chance.getrandbits(40)}"} if ids else {"serial": f"s{number}"}))
    return rows


def grown_export(rows, _seed):
    return [rows[:end] for end in (10, 35, 36, 70, len(rows))]


def polled_window(rows, _seed):
    windows = ([row for row in rows if now - 24 <= row["hour"] < now] for now in range(12, 74, 2))
    return [window for window in windows if window]


def out_of_order(rows, seed):
    chance = random.Random(seed)
    shuffled = [rows[0], *chance.sample(rows[1:], len(rows) - 1)]
    return [shuffled[max(0, start - chance.randrange(6)) : start + 15] for start in range(0, len(rows), 15)]


ARRIVALS = [grown_export, polled_window, out_of_order]


def once_each(uploads):
    return list({row.get("id") or row["serial"]: row for upload in uploads for row in upload}.values())


def facts(corpus):
    """All that a fit sees."""
    arrays = {
        "start": corpus.times.start,
        "end": corpus.times.end,
        "tokens": corpus.tokens.ids,
        "marks": corpus.tokens.marks,
        "offsets": corpus.tokens.offsets,
        "fingerprints": corpus.fingerprints,
        "parents": corpus.parents,
        "vectors": corpus.vectors,
    }
    columns = {name: (column.codes.tolist(), column.values) for name, column in corpus.columns.items()}
    listed = {name: repr(np.asarray(array).tolist()) for name, array in arrays.items()}
    return listed | {
        "ids": corpus.ids,
        "words": corpus.words,
        "columns": columns,
        "languages": corpus.languages,
    }
